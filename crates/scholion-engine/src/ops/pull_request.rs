//! A task as the description of a pull request.

use schemars::JsonSchema;
use scholion_model::{Kind, Result, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::packs::check_results;
use crate::records::questions;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::changes::{ChangeView, compare};
use crate::repos::files::Files;
use crate::repos::{location, message};
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, saved, task_view};

const MOST_FILES: usize = 50;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PullRequestReply {
    pub task: TaskView,
    pub title: String,
    /// Markdown. Its last line is the trailer by which the task is known when it turns up on trunk.
    pub text: String,
}

pub(crate) fn pull_request(cx: &Context, name: Option<&str>) -> Result<PullRequestReply> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, name)?;
    let (working_copy, checkpoint) = saved::save(cx, &location, &task)?;
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let (base, files) = (disk.at(&checkpoint.base), disk.at(&checkpoint.tree));
    let reader = Reader::new(cx, &working_copy, &files);
    let records = lookup::own_records(cx, &working_copy)?
        .iter()
        .map(|own| reader.show(&own.record))
        .collect::<Result<Vec<_>>>()?;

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
    for (heading, kind) in [("Decisions", Kind::Decision), ("Tried and dropped", Kind::Attempt), ("Notes", Kind::Note)]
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
    let changed = compare(working_copy.checkout.changes(&checkpoint.base, &checkpoint.tree)?, &base, &files)?;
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
    let open = questions::of_task(cx, &task)?.into_iter().filter(|question| question.answer.is_none());
    section("Open questions", open.map(|question| format!("- {}", question.text)).collect());
    section("Checks", check_results::check_lines(cx, &checkpoint)?);
    text += &message::trailer(&task);
    Ok(PullRequestReply { task: task_view::task_view(cx, &task)?, title: task.title, text })
}
