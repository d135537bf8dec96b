//! Storing what an agent has decided, tried or noticed.

use schemars::JsonSchema;
use scholion_model::{Result, Step};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::draft::NewRecord;
use crate::records::reader::Reader;
use crate::records::storing::keep_text_hint;
use crate::records::{draft, index, spool, storing, vectors};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, prepare, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordRequest {
    /// They are stored all or nothing.
    pub records: Vec<NewRecord>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecordReply {
    pub records: Vec<ShownRecord>,
    /// They went to this task, or else to the repo.
    pub task: Option<TaskView>,
    pub repo: String,
    pub branch: Option<String>,
    /// They wait in the workspace, because of a sandbox or an outage.
    pub spooled: bool,
}

/// Stores the records in the caller's task, or in its repo if it has none.
pub(crate) fn record(cx: &Context, request: &RecordRequest) -> Result<RecordReply> {
    let location = location::locate(cx)?;
    let task = current_task::current_task(cx, &location)?;
    if let Some(task) = &task {
        fence::check_owner(cx, task, Step::Write).map_err(keep_text_hint)?;
    }
    let mut working_copy = prepare::workspace(cx, &location, task.clone())?;
    match &request.records[..] {
        [only] if !only.keep_diff && !cx.is_read_only => working_copy.read_head()?,
        _ => working_copy.refresh()?,
    }
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let (records, snippets) = draft::prepare_records(cx, &working_copy, &disk, &request.records)?;
    let (task, records) = if cx.is_read_only {
        spool::spool(cx, &working_copy, &records, &snippets, None)?;
        (task, records)
    } else {
        storing::write_records(cx, task.as_ref(), &records, &snippets)?
    };
    checkpoints::autosave(cx, &working_copy, "record")?;
    if records.len() > 1 && !cx.is_read_only {
        // A batch is indexed now, so that the next pack does not wait for it. If this fails, that pack tries again.
        drop(disk);
        drop(index);
        let _ = index::with_indexes(cx, &working_copy.repo, |indexes| {
            index::record_view(cx, indexes, &working_copy.repo).map(drop)
        });
        vectors::embed_ahead(cx, &working_copy.repo);
    }
    let show = |record| Reader::show_new(cx, record, task.as_ref());
    Ok(RecordReply {
        records: cx.store.read(|| records.iter().map(show).collect())?,
        task: task.map(|task| task_view::task_view(cx, &task)).transpose()?,
        repo: working_copy.repo.name.clone(),
        branch: working_copy.status.branch.clone().filter(|_| working_copy.task.is_none()),
        spooled: cx.is_read_only,
    })
}
