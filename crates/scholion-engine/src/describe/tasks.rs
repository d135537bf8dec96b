//! The replies about tasks, their files and their way to trunk.

use std::fmt::{Display, Formatter, Result};

use scholion_model::record::describe_branch;
use scholion_model::{TaskState, Verdict, short, text};

use crate::ops::branch::BranchReply;
use crate::ops::checkpoint::{CheckpointListReply, CheckpointReply};
use crate::ops::claim::ClaimReply;
use crate::ops::finish::FinishReply;
use crate::ops::handoff::HandoffReply;
use crate::ops::log::{CommitView, LogReply};
use crate::ops::merge::MergeReply;
use crate::ops::restore::RestoreReply;
use crate::ops::review::ReviewReply;
use crate::ops::setup::SetupReply;
use crate::ops::start::StartReply;
use crate::ops::status::StatusReply;
use crate::ops::submit::SubmitReply;
use crate::ops::sync::SyncReply;
use crate::ops::task_show::{TaskListReply, TaskShowReply};
use crate::ops::undo::UndoReply;
use crate::ops::validate::ValidateReply;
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
            (None, bookmark) if let Some(change) = &self.jj_change => {
                let bookmark = bookmark.as_ref().map_or(String::new(), |name| format!(" on {name}"));
                format!("Repo {repo}, jj change {change}{bookmark}, no task: {records} written here\n")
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
        let verb = if self.task.state == TaskState::Abandoned { "Abandoned" } else { "Closed" };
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
        let followed = self.task.parent.as_ref().map_or("trunk".to_owned(), |parent| format!("task {parent}"));
        let sources = if self.brought_in.is_empty() { followed.clone() } else { self.brought_in.join(" and ") };
        match (self.changed, self.conflicts.is_empty()) {
            (false, _) => writeln!(f, "Task {slug} already has all of {followed} ({base})"),
            (true, true) => writeln!(f, "Synced {slug} with {sources}; it starts from {base}"),
            (true, false) => {
                let (files, pack) =
                    (text::listed(&self.conflicts, 8), self.pack.as_ref().map_or("", |pack| &pack.text));
                write!(f, "Synced {slug} with {sources}, with conflicts in {files}\n\n{pack}")
            }
        }
    }
}

impl Display for SetupReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let ran = self
            .command
            .as_ref()
            .map_or("the config has no setup command".to_owned(), |it| format!("ran `{}`", text::one_line(it)));
        let port = self.port.map_or(String::new(), |port| format!(". Its AV_PORT is {port}"));
        writeln!(f, "Set {} up: copied {}, and {ran}{port}", self.task.slug, text::counted(self.copied, "file"))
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

impl Display for ClaimReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { task, bundle } = self;
        write!(f, "Claimed {} (generation {})\n{}\n{}", task.slug, task.generation, task.workspace_line(), bundle.text)
    }
}

impl Display for StartReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let pack = self.pack.as_ref().map_or("", |pack| &pack.text);
        let branch = self.branch.as_ref().map_or(String::new(), |name| format!(" on branch {name}"));
        write!(f, "Started {}{branch}\n{}\n{pack}", self.task.slug, self.task.workspace_line())
    }
}

impl Display for BranchReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (slug, branch, commit) = (&self.task.slug, text::shell_word(&self.branch), short(&self.commit));
        f.write_str(&match self.changed {
            true => format!("Put {slug} on branch {branch} as {commit}\nNext: git push -u origin {branch}; `av bundle --pr` prints a description\n"),
            false => format!("Branch {branch} ({commit}) already holds {slug}\n"),
        })
    }
}

impl Display for SubmitReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let slug = &self.task.slug;
        let next = match &self.task.approved_by {
            Some(reviewer) => format!("The approval by {reviewer} still holds: av merge {slug}"),
            None => format!("Another agent reviews it with `av next` or `av bundle {slug}`"),
        };
        let unexplained = self.unexplained_line();
        write!(f, "Submitted {slug}. {next}\n{unexplained}")
    }
}

impl SubmitReply {
    pub(super) fn unexplained_line(&self) -> String {
        if self.unexplained.is_empty() {
            String::new()
        } else {
            format!("No record says why: {}\n", text::listed(&self.unexplained, 8))
        }
    }
}

impl Display for RestoreReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(
            f,
            "Restored checkpoint {} of {}. To go back: av restore {}",
            self.restored.number, self.task.slug, self.saved.number
        )
    }
}

impl Display for CheckpointListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let rows = self.checkpoints.iter().map(|saved| {
            [
                saved.number.to_string(),
                short(&saved.commit).to_owned(),
                saved.created_at.minute(),
                saved.author.clone(),
                saved.reason.clone(),
            ]
        });
        f.write_str(&(text::table(rows) + "Bring one back with `av restore N`\n"))
    }
}

impl ReviewReply {
    pub fn describe(&self, verdict: Verdict) -> String {
        let (slug, owner) = (&self.task.slug, self.task.owner.as_deref().unwrap_or("its owner"));
        match verdict {
            Verdict::Approved if self.task.here => {
                format!("Approved {slug}. It lands through git, and then: av task close {slug}\n")
            }
            Verdict::Approved if let Some(parent) = &self.task.parent => {
                format!("Approved {slug}. Once {parent} has landed: av merge {slug}\n")
            }
            Verdict::Approved => format!("Approved {slug}. To land it: av merge {slug}\n"),
            Verdict::ChangesRequested => format!("Sent {slug} back to {owner}\n"),
        }
    }
}

impl TaskShowReply {
    pub fn describe(&self) -> String {
        let task = &self.task;
        let mut out = format!(
            "{}/{} ({}, generation {}): {}\n",
            task.repo,
            task.slug,
            task.standing(),
            task.generation,
            text::one_line(&task.title)
        );
        out += &text::quoted(&task.goal);
        out += &format!("Id: {}\n{}", task.id, task.workspace_line());
        if let Some(last) = &self.checkpoint {
            out += &format!("Checkpoint {}: {}, {}\n", last.number, short(&last.commit), last.created_at.minute());
        }
        if !self.records.is_empty() {
            out += &self.records.iter().fold("Records:\n".to_owned(), |list, record| list + &record.line() + "\n");
        }
        out += "History:\n";
        for event in &self.history {
            out +=
                &(text::one_line(&format!("- {} {} {} {}", event.at.minute(), event.agent, event.kind, event.detail))
                    + "\n");
        }
        out
    }
}

impl HandoffReply {
    pub fn headline(&self) -> String {
        match (&self.task, &self.branch) {
            (Some(task), _) => format!("Handed off {0}. The next agent takes it with: av claim {0}", task.slug),
            (None, Some(branch)) => {
                format!("Left a handoff on {}, with no task; `av context` there shows it", describe_branch(branch))
            }
            (None, None) => {
                "Left a handoff for this detached HEAD, with no task; `av context` here shows it".to_owned()
            }
        }
    }
}

/// Names the repo only when the list spans several.
fn task_lines(tasks: &[TaskView]) -> String {
    let spans_repos = tasks.iter().any(|task| task.repo != tasks[0].repo);
    text::table(tasks.iter().map(|task| {
        let name = if spans_repos { format!("{}/{}", task.repo, task.slug) } else { task.slug.clone() };
        [name, task.standing(), task.active_at.minute(), text::cut_at_word(&task.title, 60).into_owned()]
    }))
}

fn go_to(f: &mut Formatter<'_>, folder: Option<&str>) -> Result {
    folder.map_or(Ok(()), |folder| writeln!(f, "This folder is gone: cd {}", text::shell_word(folder)))
}
