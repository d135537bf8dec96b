//! The replies about agents, the backlog and events.

use std::fmt::{Display, Formatter, Result};

use scholion_model::routing::JobKind;
use scholion_model::{TaskState, text};

use crate::ops::backlog::{BacklogItem, BacklogReply};
use crate::ops::events::EventView;
use crate::ops::next::{Job, NextReply};
use crate::ops::profiles::{AgentListReply, AgentReply, AgentView};

impl Display for AgentListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&match self.agents.is_empty() {
            true => "No profiles, so every agent takes untagged work. Add one with `av agent set`\n".to_owned(),
            false => text::table(self.agents.iter().map(row)),
        })
    }
}

impl Display for AgentReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&text::table([row(&self.agent)]))
    }
}

impl BacklogReply {
    pub fn describe(&self) -> String {
        let Some(first) = self.items.first() else {
            return "The backlog is empty. Add to it with `av post`\n".to_owned();
        };
        let spans_repos = self.items.iter().any(|item| item.task.repo != first.task.repo);
        text::table(self.items.iter().map(|item| {
            let task = &item.task;
            let name = if spans_repos { format!("{}/{}", task.repo, task.slug) } else { task.slug.clone() };
            let needs = if task.needs.is_empty() { String::new() } else { format!("needs {}", task.needs.join(",")) };
            [
                name,
                if task.state == TaskState::HandedOff { "handoff" } else { "" }.to_owned(),
                needs,
                item.status.clone(),
            ]
        }))
    }
}

impl Display for BacklogItem {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "Posted {}: {}", self.task.slug, self.status)
    }
}

impl Display for EventView {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { at, agent, kind, repo, task, detail, .. } = self;
        let colon = if detail.is_empty() { "" } else { ": " };
        let line = format!("{} {agent} {kind} {repo}/{task}{colon}{detail}", at.minute());
        writeln!(f, "{}", text::one_line(&line))
    }
}

impl NextReply {
    pub fn describe(&self, dry_run: bool) -> String {
        let Some(Job { kind, task }) = &self.job else { return "No job for you right now\n".to_owned() };
        if dry_run {
            return format!("Next would be {kind}: {}/{}\n", task.repo, task.slug);
        }
        let name = text::shell_word(&format!("{}/{}", task.repo, task.slug));
        let submit = "When it is done: av submit --record \"decision: WHY @ path:Symbol\"";
        let orders = match kind {
            JobKind::Merge => return format!("Merge {name}, which is approved: av merge {name}\n"),
            JobKind::Review => {
                format!(
                    "Review {name}, then: `av review {name} --approve`, or `av review {name} --request-changes --summary \"…\"`"
                )
            }
            JobKind::Returned => format!("Your task {name} came back. When it is fixed: av submit"),
            JobKind::Handoff | JobKind::Lapsed => format!("Claimed {name} (generation {}). {submit}", task.generation),
            JobKind::Backlog => format!("Started {name}. {submit}"),
        };
        let text = self.pack.as_ref().or(self.bundle.as_ref()).map_or("", |pack| &pack.text);
        format!("{orders}\n{}\n{text}", task.workspace_line())
    }
}

fn row(AgentView { profile, open }: &AgentView) -> [String; 5] {
    let tags = |label: &str, tags: &[String]| {
        if tags.is_empty() { String::new() } else { format!("{label} {}", tags.join(",")) }
    };
    let cap = profile.max_open.map_or(String::new(), |cap| format!("/{cap}"));
    [
        profile.name.clone(),
        format!("cost {}", profile.cost),
        format!("open {open}{cap}"),
        tags("best", &profile.best),
        tags("can", &profile.can),
    ]
}
