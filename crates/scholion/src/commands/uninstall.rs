use std::process::ExitCode;

use scholion_engine::UninstallReply;
use scholion_model::{Result, text};
use scholion_server::Daemon;
use serde::Serialize;

use super::Invocation;
use crate::wiring::{Outcome, Wiring};

/// Take our entries out of agent clients' settings, for every repo or for --repo; the memory is kept
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also stop the server, save unfinished work as git branches, and remove our worktrees, refs and repo id
    #[arg(long)]
    all: bool,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Reply {
    wiring: Vec<Outcome>,
    /// The URL of the server that was stopped.
    server: Option<String>,
    #[serde(flatten)]
    left: UninstallReply,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let settings = &av.config()?.engine;
    let checkout = av.globals.repo.as_ref().map(|_| av.admin()?.wiring_site()).transpose()?;
    let wiring = Wiring::open(&settings.home)?
        .remove(checkout.as_ref().map(|checkout| checkout.root.as_path()), args.dry_run)?;
    let mut reply = Reply { wiring, server: None, left: UninstallReply::default() };
    if args.all && checkout.is_none() {
        let daemon = Daemon::of(settings);
        reply.server = if args.dry_run { daemon.running() } else { daemon.down() }?.map(|server| server.url);
    }
    if args.all {
        reply.left = av.admin()?.leave(args.dry_run)?;
    }
    if !reply.left.kept.is_empty() || reply.wiring.iter().any(|outcome| outcome.problem.is_some()) {
        av.exit_with(ExitCode::FAILURE);
    }
    av.reply(&reply, |Reply { wiring, server, left }| {
        let unwired = wiring
            .iter()
            .filter(|outcome| outcome.changed)
            .map(|outcome| format!("remove our {} from {}", outcome.what, outcome.file.display()));
        let done: Vec<String> = unwired
            .chain(server.iter().map(|url| format!("stop the server on {url}")))
            .chain(left.branches.iter().map(|(task, branch)| format!("save {task} as branch {branch}")))
            .chain(left.workspaces.iter().map(|path| format!("remove the workspace {path}")))
            .chain(left.repos.iter().map(|repo| format!("remove our refs and id from {repo}")))
            .collect();
        let kept: Vec<String> =
            wiring.iter().filter_map(|outcome| outcome.problem.clone()).chain(left.kept.iter().cloned()).collect();
        let list = |heading: &str, lines: &[String]| match lines {
            [] => String::new(),
            _ => lines.iter().fold(format!("{heading}\n"), |list, line| format!("{list}- {}\n", text::one_line(line))),
        };
        let heading = if args.dry_run { "To do:" } else { "Done:" };
        let nothing = if done.is_empty() { "Nothing to remove. " } else { "" };
        format!(
            "{}{}{nothing}The memory stays in {}\n",
            list(heading, &done),
            list("Left as it is:", &kept),
            settings.home.display()
        )
    })
}
