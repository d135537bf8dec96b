use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use scholion_engine::{Job, NextRequest};
use scholion_model::{Error, IoContext, Result};
use serde::Serialize;

use super::Invocation;

const POLL: Duration = Duration::from_millis(500);
const LONGEST_BACK_OFF_SECS: u64 = 300;
/// How long the command gets to finish after it is asked to stop.
const GRACE: Duration = Duration::from_secs(5);

/// Start a command whenever there is a job for this agent, one run at a time
///
/// The command gets AV_AGENT, and is expected to run `av next` and do that job. After a run that fails, or that
/// leaves the job as it was, the wait doubles from 1 second up to 5 minutes.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Stop after this many runs
    #[arg(long, value_name = "N")]
    max_runs: Option<usize>,
    /// The command and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

#[derive(Serialize)]
struct Reply {
    runs: usize,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let (sender, stop) = mpsc::channel();
    ctrlc::set_handler(move || _ = sender.send(())).map_err(Error::unexpected)?;
    let peek = || av.call(&NextRequest { dry_run: true, ..NextRequest::default() }).map(|reply| reply.job);
    let (mut runs, mut failures, mut next) = (0, 0, peek()?);
    av.output.remark(&format!("Watching for {}'s jobs; Ctrl-C stops", av.agent()));
    av.flush_warnings();
    while args.max_runs.is_none_or(|most| runs < most) {
        let mut pause = POLL;
        if let Some(job) = next {
            av.output.remark(&format!("Starting for {}: {}/{}", job.kind, job.task.repo, job.task.slug));
            runs += 1;
            let Some(status) = wait(start(av, &args.command)?, &stop)? else { break };
            let is_stuck = peek().ok().flatten().is_some_and(|after| is_same(&job, &after));
            failures = if status.success() && !is_stuck { 0 } else { failures + 1 };
            pause = Duration::from_secs(if failures == 0 {
                0
            } else {
                2_u64.saturating_pow(failures - 1).min(LONGEST_BACK_OFF_SECS)
            });
            if failures > 0 {
                let fault =
                    if status.success() { "left its job undone".to_owned() } else { format!("failed ({status})") };
                av.output.remark(&format!("The command {fault}; waiting {} s", pause.as_secs()));
            }
        }
        if args.max_runs == Some(runs) || stop.recv_timeout(pause).is_ok() {
            break;
        }
        next = match peek() {
            Ok(job) => job,
            // Ctrl-C reaches a running git too.
            Err(_) if stop.recv_timeout(POLL).is_ok() => break,
            Err(error) => {
                av.output.remark(&format!("warning: {error}; trying again"));
                if stop.recv_timeout(GRACE).is_ok() {
                    break;
                }
                None
            }
        };
        // The same warning would come with every poll.
        av.take_warnings();
    }
    av.reply(&Reply { runs }, |_| String::new())
}

fn is_same(before: &Job, after: &Job) -> bool {
    (before.kind, &before.task.id, before.task.generation) == (after.kind, &after.task.id, after.task.generation)
}

/// The child, and the process or process group to signal.
fn start(av: &Invocation, words: &[String]) -> Result<(Child, Pid)> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env("AV_AGENT", av.agent()).env_remove("AV_TASK").env_remove("AV_SESSION");
    if av.output.json {
        command.stdout(std::io::stderr());
    }
    // A group lets us stop its children too, but only our own group may read from the terminal.
    let has_group = !std::io::stdin().is_terminal();
    if has_group {
        command.process_group(0);
    }
    let child = command.spawn().map_err(|error| {
        Error::bad_input(format!("cannot run `{}`: {error}", words[0]), "check its name and the PATH")
    })?;
    let id = child.id() as i32;
    Ok((child, Pid::from_raw(if has_group { -id } else { id })))
}

/// It is `None` if we were told to stop, once the child has ended.
fn wait((mut child, target): (Child, Pid), stop: &Receiver<()>) -> Result<Option<ExitStatus>> {
    let mut stopping: Option<Instant> = None;
    loop {
        let ended = child.try_wait().doing("wait for", "the command".as_ref())?;
        let is_told = stop.recv_timeout(Duration::from_millis(if ended.is_some() { 1 } else { 50 })).is_ok();
        if ended.is_some() {
            return Ok(ended.filter(|_| stopping.is_none() && !is_told));
        }
        // It may have ended just now, so a failed signal is no error.
        match stopping {
            None if is_told => (stopping, _) = (Some(Instant::now()), kill(target, Signal::SIGTERM)),
            Some(since) if is_told || since.elapsed() > GRACE => _ = kill(target, Signal::SIGKILL),
            _ => {}
        }
    }
}
