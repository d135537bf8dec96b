use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::Pid;
use scholion_engine::{ContextRequest, StatusRequest};
use scholion_model::{Error, IoContext, Result};

use super::Invocation;

/// Run an agent that has no hooks: its pack is in the file $AV_CONTEXT_FILE, and its task is checkpointed afterwards
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The most tokens for the pack [default: 800]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Rank for this goal instead of the task's
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    // The command starts cold, whatever this session was sent.
    let pack =
        av.call(&ContextRequest { budget: args.budget, goal: args.goal, fresh: true, ..ContextRequest::default() })?;
    av.flush_warnings();
    let file = tempfile::Builder::new()
        .prefix("av-context-")
        .suffix(".md")
        .tempfile()
        .doing("write in", &std::env::temp_dir())?;
    std::fs::write(&file, pack.text).doing("write", file.path())?;

    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).env("AV_CONTEXT_FILE", file.path()).env("AV_AGENT", av.agent());
    command.envs(
        [("AV_TASK", &av.globals.task), ("AV_SESSION", &av.globals.session)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?))),
    );
    let mut child = command.spawn().map_err(|error| {
        Error::bad_input(format!("cannot run `{}`: {error}", args.command[0]), "check its name and the PATH")
    })?;
    outlast(Pid::from_raw(child.id() as i32))?;
    let status = child.wait().doing("wait for", "the command".as_ref())?;

    // It checkpoints the task, if there is one, whoever owns it by now.
    if let Err(error) = av.call(&StatusRequest {}) {
        av.warn(format!("no checkpoint was taken: {error}"));
    }
    av.exit_with(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8));
    Ok(())
}

/// Keeps us alive for the checkpoint. The terminal sends Ctrl-C to the command as well, so only a request to
/// terminate is passed on.
fn outlast(child: Pid) -> Result<()> {
    static IGNORED: [Signal; 3] = [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGHUP];
    let signals: SigSet = IGNORED.into_iter().chain([Signal::SIGTERM]).collect();
    signals.thread_block().map_err(Error::unexpected)?;
    std::thread::spawn(move || {
        while let Ok(signal) = signals.wait() {
            if !IGNORED.contains(&signal) {
                let _ = kill(child, signal);
            }
        }
    });
    Ok(())
}
