mod findings;

use std::path::PathBuf;

use scholion_engine::{InitReply, InitRequest};
use scholion_model::{Error, IoContext, Result, text};
use serde::Serialize;

use self::findings::Findings;
use super::serve::Listening;
use super::up::Server;
use super::{Invocation, up};
use crate::environment::variable;
use crate::settings;
use crate::wiring::{Client, Outcome, Program, Setup, Wiring};

/// Register this git repo, wire Claude Code or the clients you name, learn from past sessions, and start the server
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repo's name in Scholion [default: its folder's]
    #[arg(long)]
    name: Option<String>,
    /// The branch that tasks start from, such as develop or origin/main [default: detected]
    #[arg(long, value_name = "BRANCH")]
    trunk: Option<String>,
    /// Share the memory of a registered repo that this is a clone of
    #[arg(long, value_name = "ID")]
    join: Option<String>,
    /// Wire this client's MCP server and hooks; repeat for more
    #[arg(long = "for", value_name = "CLIENT", value_delimiter = ',', conflicts_with = "no_wire")]
    clients: Vec<Client>,
    /// The settings file for `--for mcp-json`
    #[arg(long, value_name = "FILE")]
    path: Option<PathBuf>,
    /// Leave agent clients' settings alone
    #[arg(long)]
    no_wire: bool,
    /// Start no server
    #[arg(long)]
    no_serve: bool,
}

#[derive(Serialize)]
struct Reply {
    #[serde(flatten)]
    registered: InitReply,
    wiring: Vec<Outcome>,
    /// What only the user can do.
    steps: Vec<String>,
    server: Option<Server>,
    /// These clients are installed, and not wired.
    unwired: Vec<Client>,
    #[serde(flatten)]
    findings: Findings,
    next: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    if args.clients.contains(&Client::McpJson) != args.path.is_some() {
        return Err(Error::bad_input(
            "--for mcp-json and --path go together",
            "av --agent NAME init --for mcp-json --path FILE",
        ));
    }
    let request = InitRequest { path: None, name: args.name, trunk: args.trunk, join: args.join };
    let registered = av.admin()?.init(&request)?;
    if !av.output.json {
        av.output.data(text::printable(&format!("{registered}{}", announce_wiring(args.no_wire))))?;
    }
    let (wiring, steps, server, unwired, findings, next) = Default::default();
    let mut reply = Reply { registered, wiring, steps, server, unwired, findings, next };
    // The repo is registered whatever goes wrong from here on.
    let warn = |what: &str, error: Error| av.warn(format!("{what}: {error}; {}", error.hint));
    crate::local_disk::check(&av.config()?.engine.home)
        .unwrap_or_else(|error| av.warn(format!("{error}; {}", error.hint)));
    if !args.no_wire {
        wire(av, &args.clients, args.path, &mut reply).unwrap_or_else(|error| warn("no client was wired", error));
    }
    if !args.no_serve && av.config()?.url.is_none() {
        reply.server = up::start(av, Listening::default())
            .map_err(|error| warn("the CLI and the hooks work, but there is no server", error))
            .ok();
    }
    if let Ok(checkout) = av.engine()?.wiring_site() {
        reply.findings = findings::find(av, &checkout.root, reply.registered.capture);
    }
    reply.next = reply.next_step();
    let description = reply.describe();
    // These steps are in the JSON only, since the text's last line says the same.
    let step = |client: &Client| format!("Found {0}; to wire it: av init --for {0}", client.name());
    reply.steps.extend(reply.unwired.iter().map(step));
    av.reply(&reply, |_| description)
}

fn announce_wiring(is_left_out: bool) -> String {
    if is_left_out {
        return String::new();
    }
    let found: Vec<&str> = Client::known().filter(|client| client.is_installed()).map(Client::name).collect();
    let found = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
    format!("Agent clients found: {found}. Wiring adds entries to a client's settings; `av uninstall` takes them out\n")
}

impl Reply {
    fn next_step(&self) -> String {
        if !self.unwired.is_empty() {
            let names = self.unwired.iter().map(|client| client.name()).collect::<Vec<_>>().join(",");
            return format!("`av init --for {names}` wires the rest of your clients");
        }
        match self.findings.import_command() {
            Some(command) => format!("`{command}` puts those notes on the code that they mention"),
            None if self.wiring.is_empty() => "`av context --goal TEXT` prints what matters for a goal".to_owned(),
            None => "start your agent here, and work as usual".to_owned(),
        }
    }

    /// This follows what was printed once the repo was registered.
    fn describe(&self) -> String {
        let wired = self.wiring.iter().filter(|outcome| outcome.changed || outcome.problem.is_none()).map(|outcome| {
            let verb = if outcome.changed { "Wired" } else { "Already wired" };
            format!("{verb} {}: {} in {}\n", outcome.client.name(), outcome.what, outcome.file.display())
        });
        let server = self.server.iter().map(|server| format!("Serving on {}; `av down` stops it\n", server.url));
        let steps = self.steps.iter().map(|step| format!("{step}\n"));
        let done: String = wired.chain(server).chain(steps).collect();
        format!("{done}{}Next: {}\n", self.findings.describe(), self.next)
    }
}

fn wire(av: &Invocation, clients: &[Client], path: Option<PathBuf>, reply: &mut Reply) -> Result<()> {
    let (settings, checkout) = (&av.config()?.engine, av.engine()?.wiring_site()?);
    let (program, mut wiring) = (Program::find(settings)?, Wiring::open(&settings.home)?);
    let setup = Setup { program: &program, checkout: &checkout };
    // Clients ignore a folder that is not there when they start.
    std::fs::create_dir_all(&checkout.workspaces).doing("create", &checkout.workspaces)?;
    let mut wanted: Vec<(Client, bool)> = clients.iter().map(|&client| (client, true)).collect();
    // With no client named, whatever is wired already is brought up to date too.
    for client in Client::known().filter(|_| clients.is_empty()) {
        let earlier = wiring.earlier(&setup, client).or((client == Client::Claude).then_some(false));
        wanted.extend(earlier.map(|with_mcp| (client, with_mcp)));
    }
    let had_access_everywhere = wiring.with_access_everywhere();
    for (client, with_mcp) in wanted {
        let (outcomes, faults) = wiring.wire(&setup, client, with_mcp);
        faults.iter().for_each(|fault| av.warn(format!("{fault}; {}", fault.hint)));
        let has_changed_hooks = outcomes.iter().any(|outcome| outcome.changed && outcome.what == "hooks");
        reply.steps.extend(setup.step_left(client).filter(|_| !clients.is_empty() || has_changed_hooks));
        reply.wiring.extend(outcomes);
        if had_access_everywhere.contains(&client) {
            let name = client.name();
            reply.steps.push(format!(
                "Run `av init` in your other repos too: {name} now has access to each one's workspaces only there"
            ));
        }
    }
    if let Some(path) = path {
        let agent = av.globals.agent.clone().or_else(|| variable("AV_AGENT"));
        let file = std::path::absolute(&path).doing("find", &path)?;
        reply.wiring.push(wiring.apply(&setup.mcp_json(file, agent.as_deref())));
    }
    for Outcome { client, what, problem, .. } in &reply.wiring {
        problem.iter().for_each(|problem| av.warn(format!("{}'s {what}: {problem}", client.name())));
    }
    if av.config()?.is_database_unsaved {
        let file = settings::path().unwrap_or_default();
        reply.steps.push(format!(
            "Set database_url in {}: clients may not pass AV_DATABASE_URL on to hooks and MCP",
            file.display()
        ));
    }
    if !program.is_on_path {
        reply.steps.push("Put `av` on the PATH: agents are told to run it by that name".to_owned());
    }
    let is_unwired = |client: &Client| client.is_installed() && !wiring.has(*client, Some(&checkout.root));
    reply.unwired = Client::known().filter(is_unwired).collect();
    Ok(())
}
