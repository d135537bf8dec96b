//! Replies as text, where it reads the same to an agent in a shell and to one that calls a tool.

use std::fmt::{Display, Formatter, Result};

use scholion_model::{short, text};

use crate::ops::audit::AuditReply;
use crate::ops::checkpoint::CheckpointReply;
use crate::ops::convention::ConventionListReply;
use crate::ops::finish::FinishReply;
use crate::ops::log::{CommitView, LogReply};
use crate::ops::merge::MergeReply;
use crate::ops::record::RecordReply;
use crate::ops::search::RecordsReply;
use crate::ops::status::StatusReply;
use crate::ops::sync::SyncReply;
use crate::ops::task_show::TaskListReply;
use crate::ops::undo::UndoReply;
use crate::ops::validate::ValidateReply;
use crate::ops::why::{Origin, WhyReply};
use crate::records::index::IndexReply;
use crate::repos::changes::ChangeView;
use crate::workspaces::task_view::TaskView;

const MOST_LISTED: usize = 12;

impl TaskView {
    pub fn workspace_line(&self) -> String {
        self.workspace.as_ref().map_or(String::new(), |path| format!("Workspace: {}\n", text::shell_word(path)))
    }
}

pub fn describe_changes(files: &[ChangeView], most: usize) -> String {
    let lines = files
        .iter()
        .take(most)
        .map(|file| text::one_line(&format!("- {}: {}", file.path, text::listed(&file.parts, most))) + "\n");
    let rest = files.len().saturating_sub(most);
    lines.chain((rest > 0).then(|| format!("- and {rest} more: av diff --stat\n"))).collect()
}

/// Names the repo only when the list spans several.
fn task_lines(tasks: &[TaskView]) -> String {
    let spans_repos = tasks.iter().any(|task| task.repo != tasks[0].repo);
    text::table(tasks.iter().map(|task| {
        let name = if spans_repos { format!("{}/{}", task.repo, task.slug) } else { task.slug.clone() };
        [name, task.standing(), task.active_at.minute(), text::cut_at_word(&task.title, 60).into_owned()]
    }))
}

impl Display for IndexReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}, {}", text::counted(self.files, "file"), text::counted(self.symbols, "symbol"))
    }
}

impl Display for TaskListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.tasks.is_empty() {
            true => writeln!(f, "No such tasks. Start one: av task start --title T --goal G"),
            false => f.write_str(&task_lines(&self.tasks)),
        }
    }
}

impl Display for StatusReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (repo, records) = (&self.repo.name, text::counted(self.records, "record"));
        let mut out = match (&self.task, &self.branch) {
            (Some(task), _) => {
                format!(
                    "Task {repo}/{} ({}, generation {}): {records}\n{}",
                    task.slug,
                    task.standing(),
                    task.generation,
                    task.workspace_line()
                )
            }
            (None, Some(branch)) => format!("Repo {repo}, branch {branch}, no task: {records} written here\n"),
            (None, None) => format!("Repo {repo}, detached HEAD, no task: {records} written here\n"),
        };
        out += &match self.changes.is_empty() {
            true => "No changes\n".to_owned(),
            false => format!("Changed:\n{}", describe_changes(&self.changes, MOST_LISTED)),
        };
        if !self.repeats.is_empty() {
            out += "This was tried before, and failed:\n";
            out.extend(self.repeats.iter().map(|record| record.line() + "\n"));
        }
        if !self.unexplained.is_empty() {
            out += &format!("No record says why: {}\n", text::listed(&self.unexplained, 5));
        }
        if self.task.is_none() && !self.tasks.is_empty() {
            out += &format!(
                "Unfinished tasks:\n{}",
                task_lines(&self.tasks[self.tasks.len().saturating_sub(MOST_LISTED)..])
            );
        }
        if self.tasks.len() > if self.task.is_none() { MOST_LISTED } else { 0 } {
            out += &format!("{} in this repo: av task list\n", text::counted(self.tasks.len(), "other task"));
        }
        f.write_str(&out)
    }
}

impl Display for RecordReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let what = match self.records.as_slice() {
            [record] if !record.anchors.is_empty() => format!("{} @ {}", record.id, text::listed(&record.anchors, 3)),
            records => text::listed(&records.iter().map(|record| &record.id).collect::<Vec<_>>(), 5),
        };
        let verb = if self.spooled { "Spooled" } else { "Recorded" };
        match (&self.task, &self.branch) {
            (Some(task), _) => writeln!(f, "{verb} {what} in task {}", task.slug),
            (None, Some(branch)) => writeln!(f, "{verb} {what} in repo {}, branch {branch}, with no task", self.repo),
            (None, None) => writeln!(f, "{verb} {what} in repo {}, with no task", self.repo),
        }
    }
}

impl Display for RecordsReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        match (self.records.is_empty(), self.truncated) {
            (_, true) => writeln!(f, "More match: add words, or raise --limit"),
            (true, false) => writeln!(f, "No record matches"),
            (false, false) => Ok(()),
        }
    }
}

impl Display for AuditReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        let (Self { disputed, gone, changed, .. }, all) = (self, text::counted(self.checked, "record"));
        if self.in_doubt() == 0 {
            return writeln!(f, "Of {all}, none is changed, gone or disputed");
        }
        writeln!(f, "Of {all}: {changed} changed, {gone} gone, {disputed} disputed")?;
        writeln!(
            f,
            "See each with `av expand ID`; then `av confirm ID`, or replace it with `av record --supersedes ID`"
        )
    }
}

impl Display for WhyReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for Origin { commit, subject, author, time, task } in &self.origins {
            let commit = commit.as_deref().map_or("Uncommitted", short);
            let task = task.as_ref().map(|task| match text::cut_at_word(&task.goal, 400) {
                goal if goal.is_empty() || goal == task.title => format!(" (task {})", task.slug),
                goal => format!(" (task {}: {goal})", task.slug),
            });
            writeln!(
                f,
                "{}",
                text::one_line(&format!("{commit} {} {author}: {subject}{}", time.date(), task.unwrap_or_default()))
            )?;
        }
        f.write_str(if self.records.is_empty() { "No record is on this code\n" } else { scholion_pack::NOTICE })?;
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        if self.truncated { writeln!(f, "There are more: name a symbol, or raise --limit") } else { Ok(()) }
    }
}

impl Display for ConventionListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.conventions.is_empty() {
            return writeln!(f, "No conventions. Add one with `av convention add`");
        }
        f.write_str(&text::table(self.conventions.iter().map(|rule| {
            [
                rule.id.clone(),
                rule.glob.clone(),
                if rule.required { "required" } else { "" }.to_owned(),
                rule.summary.clone(),
            ]
        })))
    }
}

impl Display for LogReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.commits.iter().try_for_each(|CommitView { id, author, time, subject, task }| {
            let task = task.as_ref().map_or(String::new(), |slug| format!(" (task:{slug})"));
            writeln!(f, "{}", text::one_line(&format!("{} {} {author}: {subject}{task}", short(id), time.date())))
        })
    }
}

impl Display for CheckpointReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (saved, same) = (&self.checkpoint, if self.changed { "" } else { " already holds these files" });
        writeln!(f, "Checkpoint {} ({}) of {}{same}", saved.number, short(&saved.commit), self.task.slug)
    }
}

impl Display for ValidateReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (check, how) = (&self.check, if self.check.is_reported { ", as you report" } else { "" });
        writeln!(f, "The check {}{how}, at checkpoint {} of {}", check.outcome(), check.checkpoint, self.task.slug)?;
        f.write_str(&self.seen_before)
    }
}

impl Display for FinishReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let verb = if self.task.state == scholion_model::TaskState::Abandoned { "Abandoned" } else { "Closed" };
        let kept = self
            .checkpoint
            .as_ref()
            .map_or(String::new(), |commit| format!(", and its files as commit {}", short(commit)));
        writeln!(f, "{verb} {}. Its records are kept{kept}", self.task.slug)?;
        go_to(f, self.go_to.as_deref())
    }
}

impl Display for MergeReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let how = self
            .commit
            .as_ref()
            .map_or(", which already held its change".to_owned(), |commit| format!(" as {}", short(commit)));
        writeln!(f, "Merged {} into {}{how}", self.task.slug, self.trunk)?;
        go_to(f, self.go_to.as_deref())
    }
}

impl Display for SyncReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (slug, base) = (&self.task.slug, short(&self.base));
        match (self.changed, self.conflicts.is_empty()) {
            (false, _) => writeln!(f, "Task {slug} already has all of trunk ({base})"),
            (true, true) => writeln!(f, "Synced {slug} with trunk ({base})"),
            (true, false) => {
                let (files, pack) =
                    (text::listed(&self.conflicts, 8), self.pack.as_ref().map_or("", |pack| &pack.text));
                write!(f, "Synced {slug} with trunk ({base}), with conflicts in {files}\n\n{pack}")
            }
        }
    }
}

impl Display for UndoReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (slug, trunk, commit) = (&self.task.slug, &self.trunk, short(&self.commit));
        write!(
            f,
            "Took {slug} off {trunk} with {commit}. It is in review again, not approved\n{}",
            self.task.workspace_line()
        )
    }
}

fn go_to(f: &mut Formatter<'_>, folder: Option<&str>) -> Result {
    folder.map_or(Ok(()), |folder| writeln!(f, "This folder is gone: cd {}", text::shell_word(folder)))
}
