//! Bringing trunk into a task's workspace.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Conflicts, Error, EventKind, Result, Step, Task, TaskState, short, text};
use scholion_pack::Pack;
use scholion_vcs::Head;
use serde::{Deserialize, Serialize};

use super::marker_count;
use crate::files::Files;
use crate::site::Site;
use crate::tasks::LockedTask;
use crate::{ContextRequest, Engine, TaskView};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SyncReply {
    pub task: TaskView,
    /// The commit of trunk that the task now starts from.
    pub base: String,
    /// False if it was there already.
    pub changed: bool,
    pub conflicts: Vec<String>,
    /// Given when there are conflicts: it lists them with the other side's decisions.
    pub pack: Option<Pack>,
}

impl Engine {
    /// The files are checkpointed first, so `restore` undoes it.
    pub fn sync(&self) -> Result<SyncReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let (task, mut site) = self.owned_site(Step::Sync)?;
        let local = self.local_of(&place, &task)?;
        let (trunk, tip) = self.fetch_trunk(&local)?;
        let locked = LockedTask::acquire(self, &place, &task)?;
        let task = locked.task.clone();
        self.check_owner(&task, Step::Sync)?;
        self.check_syncable(&site, &task)?;
        let (before, snapshot) = self.save_now(&locked.store, &mut site, "before sync")?;

        let changed = before.base != tip;
        let mut conflicts = None;
        if changed {
            let merged = site.checkout.merge(&before.base, &before.commit, &tip)?;
            let head = self.synced_head(&site, &before, &trunk, &tip)?;
            locked.switch_files(self, &mut site, &snapshot, &merged.tree, Head::Advances(&head))?;
            let disk = Files::on_disk(&site.checkout, None);
            let unmarked = merged
                .conflicts
                .iter()
                .filter(|path| disk.get(path).is_ok_and(|file| marker_count(&file) == 0))
                .cloned()
                .collect();
            conflicts =
                Some(Conflicts { is_synced: true, unmarked, ..Conflicts::new(merged.conflicts, &before.base, &tip) });
        }
        let conflicts = conflicts.filter(|conflicts| !conflicts.paths.is_empty());
        let paths = conflicts.as_ref().map_or(Vec::new(), |conflicts| conflicts.paths.clone());
        // The files have changed whoever owns them now, so this is stored without asking the claim again.
        site.task = Some(self.update_seated(&task, |task| {
            let state = if conflicts.is_some() {
                TaskState::Conflicted
            } else {
                task.state_after(Step::Sync).unwrap_or(task.state)
            };
            task.enter(state, self.store.now());
            (task.base, task.conflicts) = (Some(tip.clone()), conflicts);
            match (changed, paths.is_empty()) {
                (false, _) => Ok(()),
                (true, true) => self.log_event(task, EventKind::Synced, &format!("with {trunk} at {}", short(&tip))),
                (true, false) => self.log_event(task, EventKind::Conflicted, &text::listed(&paths, 20)),
            }
        })?);
        let (after, _) = self.save_now(&locked.store, &mut site, "sync")?;
        let (task, ()) = self.write_as_owner(&task, Step::Write, |_| Ok(()))?;
        if task.state == TaskState::InReview {
            self.push_or_warn(&site.repo, &task, &after);
        }
        drop(locked);
        site.task = Some(task.clone());
        let pack = (!paths.is_empty()).then(|| self.pack_or_warning(&site, &ContextRequest::default())).flatten();
        Ok(SyncReply { task: self.task_view(&task)?, base: tip, changed, conflicts: paths, pack })
    }

    fn check_syncable(&self, site: &Site, task: &Task) -> Result<()> {
        if task.here {
            return Err(Error::wrong_state(
                format!("task {} works in a checkout of yours", task.slug),
                "use `git pull` or `git merge` there",
            ));
        }
        let disk = Files::on_disk(&site.checkout, None);
        let mut marked: Vec<&String> =
            task.conflicts.iter().filter(|old| old.is_synced).flat_map(|old| &old.paths).collect();
        marked.retain(|path| disk.get(path).is_ok_and(|file| marker_count(&file) > 0));
        if marked.is_empty() {
            return Ok(());
        }
        let message = format!("the last sync's conflict markers are still in {}", text::listed(&marked, 20));
        Err(Error::new(Code::Conflict, message, "resolve them first, or go back with `av restore`"))
    }

    /// Trunk itself, or a merge with it where the agent has made commits of its own.
    fn synced_head(&self, site: &Site, before: &Checkpoint, trunk: &str, tip: &str) -> Result<String> {
        if before.head == before.base {
            return Ok(tip.to_owned());
        }
        let tree = site.checkout.merge(&before.base, &before.head, tip)?.tree;
        site.checkout.commit(&tree, &[&before.head, tip], &format!("Merge {trunk}\n"), self.agent())
    }
}
