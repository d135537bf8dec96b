//! A task as the description of a pull request.

use schemars::JsonSchema;
use scholion_model::{Kind, Result, text};
use serde::{Deserialize, Serialize};

use crate::changes::compare;
use crate::files::Files;
use crate::landing::message;
use crate::memory::Reader;
use crate::{ChangeView, Engine, TaskView};

const MOST_FILES: usize = 50;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestReply {
    pub task: TaskView,
    pub title: String,
    /// Markdown. Its last line is the trailer by which the task is known when it turns up on trunk.
    pub text: String,
}

impl Engine {
    pub fn pull_request(&self, name: Option<&str>) -> Result<PullRequestReply> {
        let place = self.place()?;
        let task = self.require_task(&place, name)?;
        let (site, checkpoint) = self.saved_site(&place, &task)?;
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let (base, files) = (disk.at(&checkpoint.base), disk.at(&checkpoint.tree));
        let reader = Reader::new(self, &site, &files);
        let records =
            self.own_records(&site)?.iter().map(|own| reader.show(&own.record)).collect::<Result<Vec<_>>>()?;

        let mut text = format!("# {}\n\n", task.title);
        if !task.goal.is_empty() {
            text += &format!("{}\n\n", message::without_trailers(&task.goal));
        }
        let mut section = |heading: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                text += &format!(
                    "## {heading}\n\n{}\n",
                    lines.iter().map(|line| text::one_line(line) + "\n").collect::<String>()
                );
            }
        };
        for (heading, kind) in
            [("Decisions", Kind::Decision), ("Tried and dropped", Kind::Attempt), ("Notes", Kind::Note)]
        {
            let line = |record: &scholion_pack::ShownRecord| {
                let places = record.anchors.iter().map(|anchor| format!(" `{anchor}`"));
                format!(
                    "- {}{}",
                    record.summary,
                    places.chain(record.labels().iter().map(|label| format!(" ({label})"))).collect::<String>()
                )
            };
            section(heading, records.iter().rev().filter(|record| record.kind == kind).map(line).collect());
        }
        let changed = compare(site.checkout.changes(&checkpoint.base, &checkpoint.tree)?, &base, &files)?;
        let lines = changed
            .iter()
            .take(MOST_FILES)
            .map(ChangeView::of)
            .map(|file| format!("- `{}`: {}", file.path, text::listed(&file.parts, 10)));
        section(
            "Changes",
            lines
                .chain((changed.len() > MOST_FILES).then(|| format!("- and {} more", changed.len() - MOST_FILES)))
                .collect(),
        );
        section("Checks", self.check_lines(&checkpoint)?);
        text += &message::trailer(&task);
        Ok(PullRequestReply { task: self.task_view(&task)?, title: task.title, text })
    }
}
