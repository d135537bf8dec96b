//! Running a command on a task's files, and keeping the result.

use std::io::Write;

use scholion_model::{Check, Checkpoint, Error, EventKind, Result, Step, Task, limits, text};
use serde::Serialize;

use crate::process::Run;
use crate::{Engine, TaskView, new_id};

#[derive(Debug, Serialize)]
pub struct ValidateReply {
    pub task: TaskView,
    pub passed: bool,
    pub check: Check,
}

impl Engine {
    /// Anyone may, a reviewer too. A single argument with spaces in it is run by the shell.
    pub fn validate(&self, command: &[String], echo: &mut dyn Write) -> Result<ValidateReply> {
        let (program, args) = command
            .split_first()
            .ok_or_else(|| Error::bad_input("there is no command", "av validate -- cargo test"))?;
        let is_script = args.is_empty() && program.contains(char::is_whitespace);
        let line = if is_script {
            program.clone()
        } else {
            command.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")
        };
        limits::check_text("the command", &line)?;
        let place = self.place()?;
        let task = self.require_task(&place, None)?;
        task.state_after(Step::Write)?;
        let mut site = self.site(&place, Some(task.clone()))?;
        let (checkpoint, _) = self.save_now(&self.lock_task(&task)?, &mut site, "validate")?;

        let root = site.checkout.root.clone();
        let folder = self.caller.folder.as_deref().filter(|folder| folder.starts_with(&root)).unwrap_or(&root);
        let run = if is_script {
            Run::of("sh", &["-c".to_owned(), line.clone()], folder, echo)
        } else {
            Run::of(program, args, folder, echo)
        }?;
        let check = self.store_check(&task, &checkpoint, &line, run, false)?;
        if self.check_owner(&self.reload(&task)?, Step::Write).is_ok() {
            self.write_as_owner(&task, Step::Write, |_| Ok(()))?;
        }
        if site.checkout.status()?.stamp != site.status.stamp {
            self.warn(format!(
                "files changed while it ran; the result is for checkpoint {} as it was before",
                checkpoint.number
            ));
        }
        Ok(ValidateReply { task: self.task_view(&self.reload(&task)?)?, passed: check.passed(), check })
    }

    pub(crate) fn store_check(
        &self,
        task: &Task,
        checkpoint: &Checkpoint,
        command: &str,
        run: Run,
        on_merge: bool,
    ) -> Result<Check> {
        let check = Check {
            id: new_id(),
            task_id: task.id.clone(),
            checkpoint: checkpoint.number,
            tree: checkpoint.tree.clone(),
            on_merge,
            command: command.to_owned(),
            exit_code: run.exit_code,
            output: run.output,
            author: self.agent().to_owned(),
            created_at: self.store.now(),
        };
        let detail = format!("`{}` {}", text::cut_at_word(&text::one_line(command), 100), check.outcome());
        self.store
            .write(|| self.store.add_check(&check).and_then(|_| self.log_event(task, EventKind::Checked, &detail)))?;
        Ok(check)
    }

    /// A line for the latest run of each command on exactly these files.
    pub(crate) fn check_lines(&self, checkpoint: &Checkpoint) -> Result<Vec<String>> {
        let mut checks = self.store.checks(&checkpoint.task_id)?;
        let earlier = checks.iter().filter(|check| check.tree != checkpoint.tree).count();
        checks.retain(|check| check.tree == checkpoint.tree);
        let is_latest = |at: usize| {
            checks[at + 1..]
                .iter()
                .all(|later| (&later.command, later.on_merge) != (&checks[at].command, checks[at].on_merge))
        };
        let line = |check: &Check| {
            let place = if check.on_merge { ", merged with trunk" } else { "" };
            let output =
                if check.passed() { String::new() } else { format!(": {}", crate::process::last_lines(&check.output)) };
            text::one_line(&format!(
                "- `{}` {} (run by {}{place}){output}",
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
