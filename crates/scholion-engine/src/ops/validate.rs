//! Running a command on a task's files, and keeping the result.

use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Check, Checkpoint, Error, EventKind, Result, Step, Task, limits, text};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::new_id;
use crate::context::process::{BROKEN_PIPE, Environment, Run, has_pipe};
use crate::packs::alerts;
use crate::repos::location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, locks, outside_edits, prepare, task_view};
use crate::workspaces::{other_checkout, ports};

/// The result of a command that the caller ran by itself. Nothing in it is run here.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportRequest {
    pub command: String,
    /// It is absent if a signal ended it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub exit_code: Option<i64>,
    /// The end of what it printed.
    #[serde(default)]
    pub output: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValidateReply {
    pub task: TaskView,
    pub passed: bool,
    pub check: Check,
    /// After a failure, this shows the records that were written about the same error.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub seen_before: String,
}

impl ReportRequest {
    /// Runs the command in `folder`. A single argument with spaces in it is run by the shell.
    pub fn by_running(command: &[String], folder: &Path, echo: &mut dyn Write) -> Result<Self> {
        Self::by_running_with_port(command, folder, None, echo)
    }

    /// Like [`Self::by_running`], with the task's port in `AV_PORT`.
    pub fn by_running_with_port(
        command: &[String],
        folder: &Path,
        port: Option<u32>,
        echo: &mut dyn Write,
    ) -> Result<Self> {
        let environment = Environment { folder, port };
        let (program, args) = command
            .split_first()
            .ok_or_else(|| Error::bad_input("there is no command", "av validate -- cargo test"))?;
        let is_script = args.is_empty() && program.contains(char::is_whitespace);
        let words = || command.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
        let line = if is_script { program.clone() } else { words() };
        limits::check_text("the command", &line)?;
        let Run { exit_code, output } = match (program.as_str(), args) {
            _ if is_script => Run::of_check("sh", &line, environment, echo),
            ("sh" | "bash" | "zsh", [flag, script]) if flag == "-c" => {
                Run::of_check(program, script, environment, echo)
            }
            _ => Run::of(program, args, environment, echo),
        }?;
        Ok(Self { command: line, exit_code, output })
    }
}

/// This is where a check's result comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Workspace,
    MergedTree,
    Report,
}

/// Anyone may, a reviewer too.
pub(crate) fn validate(cx: &Context, command: &[String], echo: &mut dyn Write) -> Result<ValidateReply> {
    cx.require_writable("validate")?;
    check_task(cx, Source::Workspace, |task, workspace| {
        let root = &*workspace.root;
        let folder = cx.caller.folder.as_deref().filter(|folder| folder.starts_with(root)).unwrap_or(root);
        other_checkout::warn_if_environment_leads_there(cx, workspace);
        ReportRequest::by_running_with_port(command, folder, ports::port_of(cx, task)?, echo)
    })
}

pub(crate) fn report_check(cx: &Context, request: &ReportRequest) -> Result<ValidateReply> {
    limits::check_text("the command", &request.command).and(limits::check_text("the output", &request.output))?;
    if request.command.trim().is_empty() {
        return Err(Error::bad_input("there is no command", "name the command that you ran"));
    }
    let (command, output) = (text::printable(&request.command), text::printable(&request.output));
    check_task(cx, Source::Report, |_, _| Ok(ReportRequest { command, output, exit_code: request.exit_code }))
}

fn check_task(
    cx: &Context,
    source: Source,
    run: impl FnOnce(&Task, &Checkout) -> Result<ReportRequest>,
) -> Result<ValidateReply> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, None)?;
    task.state_after(Step::Write)?;
    let mut working_copy = prepare::workspace(cx, &location, Some(task.clone()))?;
    let (checkpoint, snapshot) =
        checkpoints::save_now(cx, &locks::lock_checkpoints(cx, &task)?, &mut working_copy, "validate")?;
    outside_edits::warn_of_outside_edits(cx, &working_copy)?;
    if snapshot.tree != checkpoint.tree {
        let message =
            format!("the files here differ from those of task {}, so a check would say nothing of it", task.slug);
        return Err(Error::wrong_state(message, "undo the edits here, or claim the task"));
    }
    let ReportRequest { command, exit_code, output } = run(&task, &working_copy.checkout)?;
    if has_pipe(&command) && exit_code == Some(BROKEN_PIPE) {
        cx.warn("the pipe cut a command short, so its result is not known; run it without the pipe");
    } else if has_pipe(&command) && exit_code == Some(0) && source == Source::Report && !command.contains("pipefail") {
        cx.warn("a pipe gives only its last command's exit code; report that of the check itself");
    }
    let check = store_check(cx, &task, &checkpoint, &command, Run { exit_code, output }, source)?;
    if fence::check_owner(cx, &fence::reload(cx, &task)?, Step::Write).is_ok() {
        fence::write_as_owner(cx, &task, Step::Write, |_| Ok(()))?;
    }
    if working_copy.checkout.status()?.stamp != working_copy.status.stamp {
        cx.warn(format!(
            "files changed while it ran; the result is for checkpoint {} as it was before",
            checkpoint.number
        ));
    }
    let seen_before =
        if check.passed() { String::new() } else { alerts::recall_for_output(cx, &working_copy, &check.output)? };
    Ok(ValidateReply {
        task: task_view::task_view(cx, &fence::reload(cx, &task)?)?,
        passed: check.passed(),
        check,
        seen_before,
    })
}

pub(crate) fn store_check(
    cx: &Context,
    task: &Task,
    checkpoint: &Checkpoint,
    command: &str,
    run: Run,
    source: Source,
) -> Result<Check> {
    let check = Check {
        id: new_id(),
        task_id: task.id.clone(),
        checkpoint: checkpoint.number,
        tree: checkpoint.tree.clone(),
        on_merge: source == Source::MergedTree,
        is_reported: source == Source::Report,
        command: cx.redacted(command),
        exit_code: run.exit_code,
        output: cx.redacted(&run.output),
        author: cx.agent().to_owned(),
        created_at: cx.store.now(),
    };
    let how = match source {
        Source::Workspace => "",
        Source::MergedTree => " merged with trunk",
        Source::Report => ", as reported",
    };
    let command = text::cut_at_word(&text::one_line(&check.command), 100).into_owned();
    let detail = format!("`{command}` {} at checkpoint {}{how}", check.outcome(), check.checkpoint);
    cx.store
        .write(|| cx.store.add_check(&check).and_then(|_| fence::log_event(cx, task, EventKind::Checked, &detail)))?;
    Ok(check)
}
