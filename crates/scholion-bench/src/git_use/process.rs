//! Running a command that may fail or hang.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::fault::broken;
use crate::lab::Result;

/// Far more than any command needs in so small a repo, even in a debug build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Ended {
    /// It is `None` if a signal ended it.
    pub(super) code: Option<i32>,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl Ended {
    pub(super) fn is_ok(&self) -> bool {
        self.code == Some(0)
    }
}

pub(super) fn run(command: &mut Command, input: &str) -> Result<Ended> {
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
    let (group, stdin) = (Pid::from_raw(child.id() as i32), child.stdin.take());
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    if let Some(mut stdin) = stdin {
        // A command that ends without reading says why by its exit code.
        let _ = stdin.write_all(input.as_bytes());
    }
    let Ok(output) = receiver.recv_timeout(PATIENCE) else {
        killpg(group, Signal::SIGKILL)?;
        return broken("a command hangs", format!("{:?}", command.get_args().collect::<Vec<_>>()));
    };
    let output = output?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Ended { code: output.status.code(), stdout, stderr })
}
