//! Running a command on a task's files, and keeping the result.

use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Check, Checkpoint, Error, EventKind, Result, Step, Task, limits, text};
use serde::{Deserialize, Serialize};

use crate::process::Run;
use crate::{Engine, TaskView, new_id};

/// The result of a command that the caller ran by itself. Nothing in it is run here.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportRequest {
    pub command: String,
    /// Absent if a signal ended it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub exit_code: Option<i64>,
    /// The end of what it printed.
    #[serde(default)]
    pub output: String,
}

impl ReportRequest {
    /// Runs the command in `folder`. A single argument with spaces in it is run by the shell.
    pub fn by_running(command: &[String], folder: &Path, echo: &mut dyn Write) -> Result<Self> {
        let (program, args) = command
            .split_first()
            .ok_or_else(|| Error::bad_input("there is no command", "av validate -- cargo test"))?;
        let is_script = args.is_empty() && program.contains(char::is_whitespace);
        let words = || command.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
        let line = if is_script { program.clone() } else { words() };
        limits::check_text("the command", &line)?;
        let Run { exit_code, output } = match is_script {
            true => Run::of("sh", &["-c".to_owned(), line.clone()], folder, echo),
            false => Run::of(program, args, folder, echo),
        }?;
        Ok(Self { command: line, exit_code, output })
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ValidateReply {
    pub task: TaskView,
    pub passed: bool,
    pub check: Check,
    /// For a failure: the records that were written about the same error, as text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub seen_before: String,
}

/// Where a check's result comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Workspace,
    MergedTree,
    Report,
}

impl Engine {
    /// Anyone may, a reviewer too.
    pub fn validate(&self, command: &[String], echo: &mut dyn Write) -> Result<ValidateReply> {
        self.require_writable("validate")?;
        self.check_task(Source::Workspace, |root| {
            let folder = self.caller.folder.as_deref().filter(|folder| folder.starts_with(root)).unwrap_or(root);
            ReportRequest::by_running(command, folder, echo)
        })
    }

    pub fn report_check(&self, request: &ReportRequest) -> Result<ValidateReply> {
        limits::check_text("the command", &request.command).and(limits::check_text("the output", &request.output))?;
        if request.command.trim().is_empty() {
            return Err(Error::bad_input("there is no command", "name the command that you ran"));
        }
        let (command, output) = (text::printable(&request.command), text::printable(&request.output));
        self.check_task(Source::Report, |_| Ok(ReportRequest { command, output, exit_code: request.exit_code }))
    }

    fn check_task(&self, source: Source, run: impl FnOnce(&Path) -> Result<ReportRequest>) -> Result<ValidateReply> {
        let place = self.place()?;
        let task = self.require_task(&place, None)?;
        task.state_after(Step::Write)?;
        let mut site = self.unread_site(&place, Some(task.clone()))?;
        let (checkpoint, snapshot) = self.save_now(&self.lock_checkpoints(&task)?, &mut site, "validate")?;
        self.warn_of_stray_edits(&site)?;
        if snapshot.tree != checkpoint.tree {
            let message =
                format!("the files here differ from those of task {}, so a check would say nothing of it", task.slug);
            return Err(Error::wrong_state(message, "undo the edits here, or claim the task"));
        }
        let ReportRequest { command, exit_code, output } = run(&site.checkout.root)?;
        let check = self.store_check(&task, &checkpoint, &command, Run { exit_code, output }, source)?;
        if self.check_owner(&self.reload(&task)?, Step::Write).is_ok() {
            self.write_as_owner(&task, Step::Write, |_| Ok(()))?;
        }
        if site.checkout.status()?.stamp != site.status.stamp {
            self.warn(format!(
                "files changed while it ran; the result is for checkpoint {} as it was before",
                checkpoint.number
            ));
        }
        let seen_before = if check.passed() { String::new() } else { self.recall_for_output(&site, &check.output)? };
        Ok(ValidateReply { task: self.task_view(&self.reload(&task)?)?, passed: check.passed(), check, seen_before })
    }

    pub(crate) fn store_check(
        &self,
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
            command: self.redacted(command),
            exit_code: run.exit_code,
            output: self.redacted(&run.output),
            author: self.agent().to_owned(),
            created_at: self.store.now(),
        };
        let detail = format!("`{}` {}", text::cut_at_word(&text::one_line(&check.command), 100), check.outcome());
        self.store
            .write(|| self.store.add_check(&check).and_then(|_| self.log_event(task, EventKind::Checked, &detail)))?;
        Ok(check)
    }

    /// A line for the latest run of each command on exactly these files.
    pub(crate) fn check_lines(&self, checkpoint: &Checkpoint) -> Result<Vec<String>> {
        let mut checks = self.store.checks(&checkpoint.task_id)?;
        let earlier = checks.iter().filter(|check| check.tree != checkpoint.tree).count();
        checks.retain(|check| check.tree == checkpoint.tree);
        let is_latest = |at: usize| !checks[at + 1..].iter().any(|later| later.hides(&checks[at]));
        let line = |check: &Check| {
            let (verb, place) = match (check.is_reported, check.on_merge) {
                (true, _) => ("reported", ", not verified"),
                (_, true) => ("run", ", merged with trunk"),
                _ => ("run", ""),
            };
            let output =
                if check.passed() { String::new() } else { format!(": {}", crate::process::last_lines(&check.output)) };
            text::one_line(&format!(
                "- `{}` {} ({verb} by {}{place}){output}",
                text::cut_at_word(&check.command, 200),
                check.outcome(),
                check.author
            ))
        };
        let mut lines: Vec<String> =
            (0..checks.len()).filter(|&at| is_latest(at)).map(|at| line(&checks[at])).collect();
        if lines.is_empty() {
            let earlier = if earlier == 0 { String::new() } else { format!(" ({earlier} before the last edits)") };
            lines.push(format!("None has run on these files{earlier}"));
        }
        Ok(lines)
    }
}
