//! The entries that wire each client, and the files that they go in.
//!
//! Only files that load inside a task's workspace too are used: Claude Code's local settings, and the others'
//! user-level ones.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use scholion_engine::{Settings, WiringSite};
use scholion_model::{Error, IoContext, Result, text};
use scholion_server::harmless_tools;
use serde_json::{Value, json};

use super::document::Document;
use super::entry::{Entry, Plan};
use crate::clients::Client;
use crate::settings::{client_folder, variable};

/// None runs a command that the agent supplies, moves trunk or destroys anything.
const HARMLESS: &[&str] = &[
    "record",
    "context",
    "handoff",
    "search",
    "why",
    "expand",
    "dispute",
    "confirm",
    "audit",
    "status",
    "checkpoint",
    "claim",
    "pickup",
    "resume",
    "submit",
    "bundle",
    "review",
    "diff",
    "log",
    "show",
    "backlog",
    "task list",
    "task show",
    "convention list",
];
const CLAUDE_SETTINGS: &str = ".claude/settings.local.json";

/// What the entries have to say of this machine.
pub(crate) struct Setup {
    program: String,
    /// Settings that came from variables, which a client may strip. Never the token.
    variables: Vec<(&'static str, String)>,
    workspace_root: String,
    pub(crate) is_on_path: bool,
}

impl Setup {
    pub(crate) fn find(settings: &Settings) -> Result<Self> {
        let own = std::env::current_exe().doing("find", "this program".as_ref())?;
        let own = Some(own.with_file_name("av")).filter(|short| short.exists()).unwrap_or(own);
        // A link on the PATH outlives an upgrade, and the file behind it may not.
        let linked = on_path("av").filter(|found| found.canonicalize().ok() == own.canonicalize().ok());
        let given =
            [("AV_HOME", "XDG_DATA_HOME", &settings.home), ("AV_WS_ROOT", "AV_WS_ROOT", &settings.workspace_root)];
        let given = given.into_iter().filter(|(name, other, _)| variable(name).or(variable(other)).is_some());
        Ok(Self {
            is_on_path: on_path("av").is_some(),
            program: linked.unwrap_or(own).display().to_string(),
            variables: given.map(|(name, _, path)| (name, path.display().to_string())).collect(),
            workspace_root: settings.workspace_root.display().to_string(),
        })
    }

    fn server(&self, agent: Option<&str>) -> Value {
        let args: Vec<&str> = agent.into_iter().flat_map(|agent| ["--agent", agent]).chain(["mcp"]).collect();
        let mut server = json!({ "command": self.program, "args": args });
        self.variables.iter().for_each(|(name, value)| server["env"][name] = json!(value));
        server
    }

    /// Gemini drops the user's prompt if a hook's program is missing, which `|| true` prevents.
    fn hook_command(&self, client: Client) -> String {
        let variables: String =
            self.variables.iter().map(|(name, value)| format!("{name}={} ", text::shell_word(value))).collect();
        format!("{variables}{} hook {} || true", text::shell_word(&self.program), client.name())
    }

    fn hooks(&self, client: Client) -> Vec<Entry> {
        let Some(facts) = client.facts() else { return Vec::new() };
        let hook = |event: &&str| {
            let (event, matcher) =
                event.split_once(' ').map_or((*event, None), |(event, matcher)| (event, Some(matcher)));
            let timeout = facts.timeout_per_second * if event == "SessionEnd" { 3 } else { 10 };
            let mut group =
                json!({ "hooks": [{ "type": "command", "command": self.hook_command(client), "timeout": timeout }] });
            matcher.into_iter().for_each(|matcher| group["matcher"] = json!(matcher));
            item(&["hooks", event], group)
        };
        facts.events.iter().map(hook).collect()
    }

    /// Hooks and the CLI, which put no tool schemas in its context.
    pub(crate) fn claude_without_mcp(&self, checkout: &WiringSite) -> Result<Vec<Plan>> {
        if checkout.is_tracked(CLAUDE_SETTINGS)? {
            let hint = format!("run `git rm --cached {CLAUDE_SETTINGS}`, then `av init` again");
            return Err(Error::bad_input(format!("git tracks {CLAUDE_SETTINGS}, so it was left alone"), hint));
        }
        let mut entries = self.hooks(Client::Claude);
        entries.extend(HARMLESS.iter().map(|command| item(&["permissions", "allow"], format!("Bash(av {command}:*)"))));
        entries.push(item(&["permissions", "additionalDirectories"], &*self.workspace_root));
        let ignore = vec![item(&[], format!("/{CLAUDE_SETTINGS}"))];
        Ok(vec![
            Client::Claude.plan("ignore rule", checkout.exclude_file.clone(), ignore).within(checkout),
            Client::Claude.plan("hooks and permissions", checkout.root.join(CLAUDE_SETTINGS), entries).within(checkout),
        ])
    }

    pub(crate) fn mcp_json(&self, file: PathBuf, agent: Option<&str>) -> Plan {
        Client::McpJson.plan("MCP server", file, vec![set(&["mcpServers", "av"], self.server(agent))])
    }

    pub(crate) fn plans(&self, client: Client, checkout: &WiringSite) -> Result<Vec<Plan>> {
        let plan = |what: &str, file: &str, entries| Ok(client.plan(what, client.folder()?.join(file), entries));
        match client {
            Client::Claude => {
                let file = variable("CLAUDE_CONFIG_DIR")
                    .map_or_else(user_home, |folder| Ok(folder.into()))?
                    .join(".claude.json");
                let server =
                    set(&["projects", &checkout.root.display().to_string(), "mcpServers", "av"], self.server(None));
                let allowed =
                    harmless_tools().map(|tool| item(&["permissions", "allow"], format!("mcp__av__{tool}"))).collect();
                let mcp = [
                    client.plan("MCP server", file, vec![server]),
                    client.plan("MCP permissions", checkout.root.join(CLAUDE_SETTINGS), allowed),
                ];
                Ok(self
                    .claude_without_mcp(checkout)?
                    .into_iter()
                    .chain(mcp.map(|plan| plan.within(checkout)))
                    .collect())
            }
            Client::Codex => {
                let mut server = self.server(None);
                server["env_vars"] = json!(["AV_AGENT", "AV_TASK"]);
                let config = vec![
                    set(&["mcp_servers", "av"], server),
                    item(&["sandbox_workspace_write", "writable_roots"], &*self.workspace_root),
                ];
                let rule = |command: &&str| {
                    let words: Vec<&str> = ["av"].into_iter().chain(command.split(' ')).collect();
                    item(&[], format!("prefix_rule(pattern = {}, decision = \"allow\")", json!(words)))
                };
                [
                    plan("MCP server and workspace root", "config.toml", config),
                    plan("hooks", "hooks.json", self.hooks(client)),
                    plan("permissions", "rules/av.rules", HARMLESS.iter().map(rule).collect()),
                ]
                .into_iter()
                .collect()
            }
            Client::Gemini => {
                let mut entries = self.hooks(client);
                entries.push(set(&["mcpServers", "av"], self.server(None)));
                entries.push(item(&["context", "includeDirectories"], &*self.workspace_root));
                let allowed = HARMLESS
                    .iter()
                    .map(|command| format!("run_shell_command(av {command})"))
                    .chain(harmless_tools().map(|tool| format!("mcp_av_{tool}")));
                entries.extend(allowed.map(|name| item(&["tools", "allowed"], name)));
                Ok(vec![plan("hooks, MCP server and permissions", "settings.json", entries)?])
            }
            Client::Cursor => {
                let hooks = client.facts().into_iter().flat_map(|facts| facts.events).map(|event| {
                    item(&["hooks", event], json!({ "command": self.hook_command(client), "timeout": 10 }))
                });
                let hooks = [set(&["version"], 1)].into_iter().chain(hooks).collect();
                Ok(vec![
                    plan("MCP server", "mcp.json", vec![set(&["mcpServers", "av"], self.server(None))])?,
                    plan("hooks", "hooks.json", hooks)?,
                ])
            }
            Client::Grok => Ok(vec![
                plan("MCP server", "config.toml", vec![set(&["mcp_servers", "av"], self.server(Some("grok")))])?,
                plan("hooks", "hooks/av.json", self.hooks(client))?,
            ]),
            Client::McpJson => Ok(Vec::new()),
        }
    }

    /// Says what only the user can do to finish the wiring.
    pub(crate) fn step_left(&self, client: Client) -> Option<String> {
        Some(client.facts()?.step_left?.replace("WORKSPACES", &self.workspace_root))
    }
}

impl Client {
    pub(crate) fn is_installed(self) -> bool {
        on_path(self.name()).is_some() || self.folder().is_ok_and(|folder| folder.is_dir())
    }

    pub(crate) fn command_to_wire(self, file: &Path) -> String {
        match self {
            Self::McpJson => {
                format!("av --agent NAME init --for mcp-json --path {}", text::shell_word(&file.display().to_string()))
            }
            _ => format!("av init --for {}", self.name()),
        }
    }

    /// Returns whether an item of a list of hooks runs us and nothing else.
    pub(super) fn is_own_hook(self, item: &Value) -> bool {
        let ends = ["av", "scholion"].map(|name| format!("/{name} hook {} || true", self.name()));
        item["hooks"][1].is_null()
            && command_in(item).is_some_and(|command| ends.iter().any(|end| command.replace('\'', "").ends_with(end)))
    }

    /// Codex skips a hook that its user has not approved, and says nothing.
    pub(super) fn check_trust(self, file: &Path, document: &Document, entries: &[Entry]) -> Result<()> {
        if self != Self::Codex || !file.ends_with("hooks.json") {
            return Ok(());
        }
        let approved = Document::read(&file.with_file_name("config.toml"))?
            .get(&["hooks".to_owned(), "state".to_owned()])
            .unwrap_or_default();
        let plain = |key: &str| key.to_lowercase().replace('_', "");
        let is_approved = |entry: &Entry| {
            let position = document
                .get(&entry.at)
                .and_then(|groups| groups.as_array()?.iter().position(|group| *group == entry.value));
            let key = plain(&format!("{}:{}:{}:0", file.display(), entry.at[1], position.unwrap_or(0)));
            approved.as_object().is_some_and(|approved| approved.keys().any(|known| plain(known) == key))
        };
        if entries.iter().all(is_approved) {
            return Ok(());
        }
        Err(Error::bad_input(
            "Codex has not been told to trust our hooks, so it skips them",
            "start codex and approve them in /hooks",
        ))
    }

    fn folder(self) -> Result<PathBuf> {
        let home = user_home()?;
        Ok(self.facts().and_then(|facts| client_folder(facts, Some(&home))).unwrap_or(home))
    }

    fn plan(self, what: &str, file: PathBuf, entries: Vec<Entry>) -> Plan {
        Plan { client: self, what: what.to_owned(), file, repo: None, entries }
    }
}

impl Plan {
    fn within(self, checkout: &WiringSite) -> Self {
        Self { repo: Some(checkout.root.clone()), ..self }
    }
}

/// Returns the program that a hook or a server entry runs.
pub(super) fn program_in(entry: &Value) -> Option<PathBuf> {
    let command = command_in(entry)?;
    if entry.get("args").is_some() {
        return Some(command.into());
    }
    shlex::split(command)?.into_iter().find(|word| word.starts_with('/')).map(PathBuf::from)
}

fn command_in(entry: &Value) -> Option<&str> {
    entry["command"].as_str().or(entry["hooks"][0]["command"].as_str())
}

fn item(at: &[&str], value: impl Into<Value>) -> Entry {
    Entry { is_item: true, ..set(at, value) }
}

fn set(at: &[&str], value: impl Into<Value>) -> Entry {
    Entry { at: at.iter().map(|key| (*key).to_owned()).collect(), value: value.into(), is_item: false }
}

fn user_home() -> Result<PathBuf> {
    dirs::home_dir().ok_or_else(|| Error::bad_input("there is no home folder", "set HOME"))
}

fn on_path(name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.is_absolute() && path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
    };
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}
