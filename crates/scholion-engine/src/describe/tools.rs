//! The replies that an MCP tool words otherwise, since its caller has tools and a handle in place of commands.

use scholion_model::Verdict;
use scholion_model::routing::JobKind;
use scholion_pack::Pack;

use crate::ops::claim::ClaimReply;
use crate::ops::handoff::HandoffReply;
use crate::ops::next::{Job, NextReply};
use crate::ops::review::ReviewReply;
use crate::ops::start::StartReply;
use crate::ops::submit::SubmitReply;
use crate::workspaces::task_view::TaskView;

impl StartReply {
    pub fn describe_for_tool(&self) -> String {
        taken("Started", &self.task, self.pack.as_ref())
    }
}

impl ClaimReply {
    pub fn describe_for_tool(&self) -> String {
        taken("Claimed", &self.task, Some(&self.bundle))
    }
}

impl NextReply {
    pub fn describe_for_tool(&self) -> String {
        let Some(Job { kind, task }) = &self.job else { return self.describe(false) };
        let (name, pack) = (format!("{}/{}", task.repo, task.slug), self.pack.as_ref().or(self.bundle.as_ref()));
        match kind {
            JobKind::Merge => format!("Merge {name}, which is approved: call merge with task {name}\n"),
            JobKind::Review => format!(
                "Review {name}, then call post_review with task {name}\n\n{}",
                pack.map_or("", |pack| &pack.text)
            ),
            JobKind::Returned => taken("Fix and submit again your task", task, pack),
            JobKind::Handoff | JobKind::Lapsed => taken("Claimed", task, pack),
            JobKind::Backlog => taken("Started", task, pack),
        }
    }
}

impl HandoffReply {
    pub fn describe_for_tool(&self) -> String {
        match &self.task {
            Some(task) => format!("Handed off {}\n\n{}", task.slug, self.bundle.text),
            None => format!("Left a handoff on this branch\n\n{}", self.bundle.text),
        }
    }
}

impl SubmitReply {
    pub fn describe_for_tool(&self) -> String {
        let next = match &self.task.approved_by {
            Some(reviewer) => format!("The approval by {reviewer} still holds"),
            None => "Another agent reviews it".to_owned(),
        };
        format!("Submitted {}. {next}\n{}", self.task.slug, self.unexplained_line())
    }
}

impl ReviewReply {
    pub fn describe_for_tool(&self, verdict: Verdict) -> String {
        match verdict {
            Verdict::Approved => format!("Approved {}. To land it, call merge\n", self.task.slug),
            Verdict::ChangesRequested => self.describe(verdict),
        }
    }
}

/// Later calls pass the handle as `task`, so that a write after another agent's claim is refused.
fn taken(verb: &str, task: &TaskView, pack: Option<&Pack>) -> String {
    let TaskView { repo, slug, generation, .. } = task;
    let (workspace, pack) = (task.workspace_line(), pack.map_or("", |pack| &pack.text));
    format!(
        "{verb} {slug} (generation {generation})\nHandle, to pass as `task`: {repo}/{slug}@{generation}\n{workspace}\n{pack}"
    )
}
