//! Where the caller stands, at a glance.

use schemars::JsonSchema;
use scholion_model::{Record, Result, claim};
use scholion_pack::{ChangedFile, ShownRecord};
use serde::{Deserialize, Serialize};

use crate::changes::changed_files;
use crate::files::Files;
use crate::memory::Reader;
use crate::{Engine, RepoView, TaskView};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusReply {
    pub agent: String,
    pub repo: RepoView,
    pub branch: Option<String>,
    pub task: Option<TaskView>,
    /// The number of the task's last checkpoint.
    pub checkpoint: Option<i64>,
    /// Since the task's base, or since the branch left trunk.
    pub changes: Vec<ChangeView>,
    /// How many records the task or the branch has.
    pub records: usize,
    /// Changed symbols that none of those records is anchored on.
    pub unexplained: Vec<String>,
    /// The dead ends whose failed change is among the changes.
    pub repeats: Vec<ShownRecord>,
    /// The repo's other unfinished tasks.
    pub tasks: Vec<TaskView>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeView {
    pub path: String,
    /// Each changed symbol with its lines added and removed, or a remark on the whole file.
    pub parts: Vec<String>,
}

impl Engine {
    pub fn status(&self) -> Result<StatusReply> {
        let site = self.noticed_site()?;
        self.autosave(&site, "status")?;
        self.warn_of_stray_edits(&site)?;
        if let Some(task) = site.task.as_ref().filter(|task| task.has_files())
            && let Err(lost) = claim::check_write(task, &self.store.bindings(&task.id)?, &self.caller.writer)
        {
            self.warn(lost.message);
        }
        if let Some(task) = site.task.as_ref().filter(|task| task.state.is_finished() && !task.here) {
            self.warn_of_unlanded_work(&self.place()?, task);
            if site.checkout.task_id().is_some() && !self.is_saved(task, &site.status)? {
                self.warn(format!("task {} is {}, so edits made here since are not on trunk", task.slug, task.state));
            }
        }
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let changed = changed_files(&site, &disk)?;
        let repeats = Reader::new(self, &site, &disk).repeats(&changed)?;
        let records: Vec<Record> = self.own_records(&site)?.into_iter().map(|own| own.record).collect();
        let mut others = self.store.unfinished_tasks()?;
        others
            .retain(|other| other.repo_id == site.repo.id && site.task.as_ref().is_none_or(|task| task.id != other.id));
        let last = site.task.as_ref().map(|task| self.store.last_checkpoint(&task.id)).transpose()?.flatten();
        Ok(StatusReply {
            agent: self.agent().to_owned(),
            task: site.task.as_ref().map(|task| self.task_view(&self.reload(task)?)).transpose()?,
            checkpoint: last.map(|last| last.number),
            unexplained: unexplained(&changed, &records),
            changes: changed.iter().map(ChangeView::of).collect(),
            records: records.len(),
            repeats,
            tasks: others.iter().map(|task| self.task_view(task)).collect::<Result<_>>()?,
            branch: site.status.branch,
            repo: self.repo_view(site.repo)?,
        })
    }
}

impl ChangeView {
    pub(crate) fn of(file: &ChangedFile) -> Self {
        let parts = file
            .parts
            .iter()
            .map(|part| part.symbol.as_ref().map_or(part.note.clone(), |name| format!("{name} ({})", part.note)));
        Self { path: file.path.clone(), parts: parts.collect() }
    }
}

/// The changed symbols, as anchors, that no record covers.
pub(crate) fn unexplained(changed: &[ChangedFile], records: &[Record]) -> Vec<String> {
    let is_covered = |path: &str, name: &str| {
        records.iter().flat_map(|record| &record.anchors).any(|anchor| anchor.covers(path, Some(name)))
    };
    let symbols =
        changed.iter().flat_map(|file| file.parts.iter().filter_map(|part| Some((&file.path, part.symbol.as_ref()?))));
    symbols.filter(|(path, name)| !is_covered(path, name)).map(|(path, name)| format!("{path}:{name}")).collect()
}
