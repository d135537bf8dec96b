//! Starting the process that does a hook's slow work.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use scholion_engine::Caller;

/// Checkpoints the task, if there is one, and brings the index up to date.
pub(super) fn in_background(caller: &Caller, task: Option<&str>) -> Option<Child> {
    start(caller, task.map(|id| format!("--task={id}")))
}

pub(super) fn capture_in_background(caller: &Caller) {
    start(caller, Some("--capture".to_owned()));
}

/// It runs in a group of its own and with no pipe of ours, so that the client neither waits for it nor kills it.
fn start(caller: &Caller, flag: Option<String>) -> Option<Child> {
    let mut command = Command::new(std::env::current_exe().ok()?);
    command.args(["hook", "any", "--background", "--agent", &caller.writer.agent]).args(flag);
    command.current_dir(caller.folder.as_deref().filter(|folder| folder.exists()).unwrap_or("/".as_ref()));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().ok()
}
