//! Saving a task's files, and bringing an earlier state back.

use schemars::JsonSchema;
use scholion_code::fingerprint_bytes;
use scholion_model::{Checkpoint, Error, EventKind, Result, Step, Task, is_hex, text};
use scholion_vcs::{Change, Checkout, Head, Reason, Snapshot, Status, TaskStore};
use serde::{Deserialize, Serialize};

use super::{LockedTask, snapshot};
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, TaskView};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckpointRequest {
    pub message: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointReply {
    pub task: TaskView,
    pub checkpoint: Checkpoint,
    /// False if the last checkpoint already held these files.
    pub changed: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointListReply {
    pub task: TaskView,
    /// Oldest first.
    pub checkpoints: Vec<Checkpoint>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RestoreReply {
    pub task: TaskView,
    pub restored: Checkpoint,
    /// The files as they were just before.
    pub saved: Checkpoint,
}

impl Engine {
    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<CheckpointReply> {
        let (task, mut site) = self.owned_site(Step::Write)?;
        let lock = self.lock_checkpoints(&task)?;
        let before = self.store.last_checkpoint(&task.id)?;
        let message = text::one_line(&self.redacted(request.message.as_deref().unwrap_or("checkpoint")));
        let (checkpoint, _) = self.save_now(&lock, &mut site, &text::cut_at_word(&message, 200))?;
        self.warn_of_stray_edits(&site)?;
        let (task, ()) = self.write_as_owner(&task, Step::Write, |_| Ok(()))?;
        Ok(CheckpointReply { task: self.task_view(&task)?, changed: before.as_ref() != Some(&checkpoint), checkpoint })
    }

    pub fn list_checkpoints(&self) -> Result<CheckpointListReply> {
        let task = self.require_task(&self.place()?, None)?;
        Ok(CheckpointListReply { task: self.task_view(&task)?, checkpoints: self.store.checkpoints(&task.id)? })
    }

    /// Makes the files match a checkpoint, named by number or by commit. What they held is checkpointed first.
    pub fn restore(&self, name: &str) -> Result<RestoreReply> {
        let (task, mut site) = self.owned_site(Step::Write)?;
        let restored = self.checkpoint_named(&task, name)?;
        if site.checkout.commit_of(&restored.commit)?.is_none() {
            let message = format!("git no longer has checkpoint {}", restored.number);
            return Err(Error::not_found(
                message,
                "its ref was deleted, or it is on another machine; choose a newer one",
            ));
        }
        let locked = LockedTask::acquire(self, &self.place()?, &task)?;
        let (saved, snapshot) = self.save_now(&locked.store, &mut site, "before restore")?;
        // A claim waits for the task's lock before it reads the files.
        self.check_owner(&self.reload(&task)?, Step::Write)?;
        // Older files on a newer base would read as undoing trunk's commits.
        let goes_back = restored.base != saved.base && !task.here;
        let head = if goes_back { Head::Detaches(&restored.head) } else { Head::Stays };
        locked.switch_files(self, &mut site, &snapshot, &restored.tree, head)?;
        if task.here && restored.head != saved.head {
            let (older, newer) = (restored.number, saved.number);
            self.warn(format!(
                "the files now lack what was committed after checkpoint {older}; `av restore {newer}` undoes this"
            ));
        }
        if goes_back {
            site.task = Some(self.update_seated(&task, |task| {
                task.base = Some(restored.base.clone());
                task.conflicts.iter_mut().for_each(|conflicts| conflicts.is_synced = conflicts.to == restored.base);
                Ok(())
            })?);
        }
        self.save_now(&locked.store, &mut site, &format!("restored {}", restored.number))?;
        let detail = format!("checkpoint {}", restored.number);
        let (task, ()) =
            self.write_as_owner(&task, Step::Write, |task| self.log_event(task, EventKind::Restored, &detail))?;
        Ok(RestoreReply { task: self.task_view(&task)?, restored, saved })
    }

    fn checkpoint_named(&self, task: &Task, name: &str) -> Result<Checkpoint> {
        let name = name.trim().trim_start_matches('#');
        let all = self.store.checkpoints(&task.id)?;
        let by_number = all.iter().find(|checkpoint| checkpoint.number.to_string() == name);
        let by_commit =
            all.iter().rfind(|checkpoint| name.len() >= 4 && is_hex(name) && checkpoint.commit.starts_with(name));
        by_number.or(by_commit).cloned().ok_or_else(|| {
            Error::not_found(
                format!("task {} has no checkpoint `{}`", task.slug, text::one_line(name)),
                "list them with `av restore`",
            )
        })
    }

    /// The current task and its unread site, for a step that only its owner may take.
    pub(crate) fn owned_site(&self, step: Step) -> Result<(Task, Site)> {
        let place = self.place()?;
        let task = self.require_task(&place, None)?;
        self.warn_of_unlanded_work(&place, &task);
        self.check_owner(&task, step).and_then(|()| self.require_seat(&task))?;
        Ok((task.clone(), self.unread_site(&place, Some(task))?))
    }

    /// Checkpoints the site's task if its files may have changed. A failure is only a warning.
    ///
    /// Saving files harms no claim, so it is done for whoever looks at them.
    pub(crate) fn autosave(&self, site: &Site, reason: &str) -> Result<()> {
        let Some(task) = site.task.as_ref().filter(|task| task.has_files() && !self.is_read_only) else {
            return Ok(());
        };
        let is_saved = || {
            let has_jj = task.here || site.checkout.root.join(".jj").exists();
            Ok::<_, Error>(has_jj && self.is_saved(task, &site.status)? && self.has_refs(&site.checkout, task)?)
        };
        if is_saved()? || self.has_copy(task)? {
            return Ok(());
        }
        let save = || -> Result<()> {
            let lock = self.lock_checkpoints(task)?;
            // While this process waited, another may have saved, restored or ended the task.
            if is_saved()? || !self.reload(task)?.has_files() {
                return Ok(());
            }
            if site.checkout.commit_of("HEAD")? == site.status.head {
                self.save_tree(&lock, site, &snapshot(self, site)?.tree, reason)?;
            }
            Ok(())
        };
        if let Err(error) = save() {
            self.warn(format!("no checkpoint was taken: {error}"));
        }
        Ok(())
    }

    /// Whether the files look just as they did at the last checkpoint.
    pub(crate) fn is_saved(&self, task: &Task, status: &Status) -> Result<bool> {
        Ok(self.store.workspace(&self.machine, &task.id)?.and_then(|row| row.stamp) == Some(stamp(status)))
    }

    /// Whether the refs that keep the task's checkpoints from git's garbage collection are in place.
    fn has_refs(&self, checkout: &Checkout, task: &Task) -> Result<bool> {
        let has_earlier = || Ok::<_, Error>(self.store.last_checkpoint(&task.id)?.is_some_and(|last| last.number > 1));
        Ok(checkout.has_task_ref(&task.id)? && (!has_earlier()? || checkout.has_history_ref(&task.id)?))
    }

    /// Makes sure that git keeps `last` and the checkpoints before it, whatever has happened to the task's refs.
    pub(crate) fn keep_checkpoints(&self, lock: &TaskStore, checkout: &Checkout, last: &Checkpoint) -> Result<()> {
        if last.number > 1 && !checkout.has_history_ref(&last.task_id)? {
            self.add_to_history(lock, checkout, last)?;
        }
        lock.point_at(checkout, &last.commit, self.agent())
    }

    /// Call it before the task's ref moves on from `last`. A history that is missing is made again.
    pub(crate) fn add_to_history(&self, lock: &TaskStore, checkout: &Checkout, last: &Checkpoint) -> Result<()> {
        let commits = match checkout.has_history_ref(&last.task_id)? {
            true => vec![last.commit.clone()],
            false => self.store.checkpoints(&last.task_id)?.into_iter().map(|saved| saved.commit).collect(),
        };
        lock.add_to_history(checkout, &commits, self.agent())
    }

    /// The task's checkpoint as of now, and a site in whose repo to read it. No missing workspace is made for this.
    pub(crate) fn saved_site(&self, place: &Place, task: &Task) -> Result<(Site, Checkpoint)> {
        if !self.is_read_only {
            return self.saved_site_locked(&self.lock_checkpoints(task)?, place, task);
        }
        let workspace = self.find_workspace(place, &self.repo_of(task)?, task)?.filter(|_| task.has_files());
        if workspace.map(|workspace| self.is_saved(task, &workspace.status()?)).transpose()? == Some(false) {
            self.warn("no checkpoint can be taken from this sandbox, so edits since the last one are not shown");
        }
        self.last_saved_site(place, task.clone())
    }

    pub(crate) fn saved_site_locked(&self, lock: &TaskStore, place: &Place, task: &Task) -> Result<(Site, Checkpoint)> {
        let (repo, task) = (self.repo_of(task)?, self.reload(task)?);
        let is_here = task.has_files() && !self.is_seated_elsewhere(&task)?;
        if let Some(workspace) = self.find_workspace(place, &repo, &task)?.filter(|_| is_here) {
            self.catch_up_locked(lock, &repo, &task, &workspace)?;
            let mut site = Site::new(repo, Some(task), workspace, Status::default());
            let checkpoint = self.save_if_changed(lock, &mut site, "edits")?;
            return Ok((site, checkpoint));
        }
        self.last_saved_site(place, task)
    }

    fn last_saved_site(&self, place: &Place, task: Task) -> Result<(Site, Checkpoint)> {
        let repo = self.repo_of(&task)?;
        let none = || Error::wrong_state(format!("task {} has not been started", task.slug), "see `av backlog`");
        self.store.last_checkpoint(&task.id)?.ok_or_else(none)?;
        let home = self.home_checkout(place, &repo)?;
        let checkpoint = self.newest_at_hand(&home, &repo, &task)?.ok_or_else(|| not_pushed(&task))?;
        Ok((Site::new(repo, Some(task), home, Status::clean(&checkpoint.head)), checkpoint))
    }

    /// Looks at the files afresh, and checkpoints them unless they look as they did at the last checkpoint.
    pub(crate) fn save_if_changed(&self, lock: &TaskStore, site: &mut Site, reason: &str) -> Result<Checkpoint> {
        site.look_again()?;
        if let Some(task) = &site.task
            && self.is_saved(task, &site.status)?
            && self.has_refs(&site.checkout, task)?
            && let Some(last) = self.checkpoint_here(task)?
        {
            return Ok(last);
        }
        self.save_tree(lock, site, &snapshot(self, site)?.tree, reason)
    }

    /// Looks at the files afresh and checkpoints them.
    pub(crate) fn save_now(&self, lock: &TaskStore, site: &mut Site, reason: &str) -> Result<(Checkpoint, Snapshot)> {
        site.look_again()?;
        let snapshot = snapshot(self, site)?;
        self.warn_of_left_out(&snapshot);
        Ok((self.save_tree(lock, site, &snapshot.tree, reason)?, snapshot))
    }

    /// Caches and packages are expected, and are named only when the work is handed in.
    pub(crate) fn warn_of_left_out(&self, snapshot: &Snapshot) {
        let notable = snapshot.left_out.iter().filter(|left| left.reason != Reason::Generated);
        let notable: Vec<String> = notable.map(ToString::to_string).collect();
        if !notable.is_empty() {
            self.warn(format!("left on disk and not checkpointed: {}", text::listed(&notable, 8)));
        }
    }

    /// Records `tree` as the files of the site's task, unless the last checkpoint is just that.
    ///
    /// For a copy of another machine's files it records nothing, and returns the checkpoint that the copy is of.
    pub(crate) fn save_tree(&self, lock: &TaskStore, site: &Site, tree: &str, reason: &str) -> Result<Checkpoint> {
        let task = site.task.as_ref().ok_or_else(|| Error::bad_input("only a task has checkpoints", "start one"))?;
        if self.has_copy(task)? {
            let original = self.checkpoint_here(task)?.ok_or_else(|| not_pushed(task))?;
            if original.tree != tree {
                self.warn(format!("task {} is on another machine, so the edits here are no part of it", task.slug));
            }
            return Ok(original);
        }
        let head = site.head()?;
        let last = self.store.last_checkpoint(&task.id)?;
        let base = site.base()?.unwrap_or(head);
        let mut same = last
            .clone()
            .filter(|last| (last.tree.as_str(), last.head.as_str(), last.base.as_str()) == (tree, head, base));
        match (&same, &last) {
            (Some(_), _) if self.has_refs(&site.checkout, task)? => {}
            // Someone has deleted the refs, and git may have collected the checkpoint since.
            (Some(saved), _) if site.checkout.commit_of(&saved.commit)?.is_some() => {
                self.keep_checkpoints(lock, &site.checkout, saved)?
            }
            (_, Some(last)) => {
                self.add_to_history(lock, &site.checkout, last)?;
                same = None;
            }
            (_, None) => {}
        }
        let change =
            Change { parent: head, tree, description: &task.title, agent: self.agent(), is_workspace: !task.here };
        let checkpoint = match same {
            Some(same) if task.here || (site.checkout.root.join(".jj").exists() && !lock.is_outdated()) => same,
            Some(same) => {
                // Recording is what brings `.jj` back, and what upgrades the store.
                lock.record(&site.checkout, &change)?;
                lock.point_at(&site.checkout, &same.commit, self.agent()).map(|()| same)?
            }
            None => Checkpoint {
                task_id: task.id.clone(),
                number: last.as_ref().map_or(1, |last| last.number + 1),
                commit: lock.record(&site.checkout, &change)?,
                tree: tree.to_owned(),
                head: head.to_owned(),
                base: base.to_owned(),
                author: self.agent().to_owned(),
                reason: reason.to_owned(),
                created_at: self.store.now(),
            },
        };
        let remember =
            || self.remember_workspace(task, &site.checkout, Some(stamp(&site.status)), Some(checkpoint.number));
        if last.as_ref() == Some(&checkpoint) {
            remember()?;
        } else {
            let recheck = self.recheck_approval(&site.checkout, task, &checkpoint)?;
            self.store.write(|| {
                // Another machine may have claimed it since this began.
                self.require_seat(task).and_then(|()| self.take_seat(task))?;
                self.store.add_checkpoint(&checkpoint).and_then(|_| recheck()).and_then(|()| remember())
            })?;
        }
        Ok(checkpoint)
    }
}

fn not_pushed(task: &Task) -> Error {
    Error::not_found(
        format!("the files of task {} are only on another machine", task.slug),
        "they travel with a handoff or a submit",
    )
}

fn stamp(status: &Status) -> String {
    // Raise it when the rules for what a checkpoint holds change, so that unchanged files are looked at again.
    const RULES: u32 = 2;
    fingerprint_bytes(format!("{RULES} {}", status.stamp).as_bytes())
}
