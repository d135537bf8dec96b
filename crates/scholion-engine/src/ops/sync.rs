//! Bringing trunk, or the task's parent, into its workspace, with what reviewers have pushed to its branch.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Conflicts, Error, EventKind, Result, Step, Task, TaskState, short, text};
use scholion_pack::Pack;
use scholion_vcs::{Head, NewCommit, Snapshot};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::packs::build;
use crate::packs::build::ContextRequest;
use crate::repos::config::LocalRepo;
use crate::repos::files::Files;
use crate::repos::markers::marker_count;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, trunk_tip};
use crate::workspaces::checks::upstream_commits_in;
use crate::workspaces::committing::Hooks;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::incoming::Incoming;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{
    branches, checkpoints, fence, incoming, landed, own_commits, prepare, sharing, stack, task_view,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SyncReply {
    pub task: TaskView,
    /// The commit of trunk, or of its parent's work, that the task now starts from.
    pub base: String,
    /// It is false if the task had all of it already.
    pub changed: bool,
    pub conflicts: Vec<String>,
    /// Given when there are conflicts: it lists them with the other side's decisions.
    pub pack: Option<Pack>,
    /// These are the branches whose new commits came in, and then trunk or the parent task if the base has moved.
    #[serde(default)]
    pub brought_in: Vec<String>,
}

/// One sync, with the task's files as its last step left them.
struct Syncing<'a> {
    cx: &'a Context,
    local: &'a LocalRepo,
    locked: &'a LockedTask,
    working_copy: WorkingCopy,
    saved: (Checkpoint, Snapshot),
    brought_in: Vec<String>,
    conflicts: Vec<String>,
}

/// The files are checkpointed first, so `restore` undoes it. It stops at the first step that conflicts.
pub(crate) fn sync(cx: &Context) -> Result<SyncReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let (task, mut working_copy) = prepare::as_owner(cx, Step::Sync)?;
    check_syncable(&working_copy, &task)?;
    let local = config::local_repo_of(cx, &location, &task)?;
    let (trunk, tip) = trunk_tip::fetch_trunk(cx, &local)?;
    incoming::fetch(cx, &local, &task, &working_copy.checkout)?;
    let parent = stack::followed(cx, &task)?;
    let parents_work = parent.as_ref().map(|parent| stack::work_of(cx, &location, parent)).transpose()?;

    let locked = LockedTask::acquire(cx, &location, &task)?;
    let task = &locked.task;
    fence::check_owner(cx, task, Step::Sync)?;
    check_syncable(&working_copy, task)?;
    let saved = checkpoints::save_now(cx, &locked.store, &mut working_copy, "before sync")?;
    let checkout = working_copy.checkout.clone();
    let mut sync = Syncing {
        cx,
        local: &local,
        locked: &locked,
        working_copy,
        saved,
        brought_in: Vec::new(),
        conflicts: Vec::new(),
    };
    for incoming in incoming::find(cx, &local, task, &checkout, &sync.saved.0)? {
        if sync.conflicts.is_empty() {
            sync.take_in(&incoming)?;
        }
    }
    match parent.zip(parents_work) {
        _ if !sync.conflicts.is_empty() => {
            cx.warn("once these conflicts are resolved, run `av sync` again for the rest")
        }
        Some((parent, work)) => {
            let base = stack::new_base(cx, &checkout, &parent, &work, [&sync.saved.0.head, &tip])?;
            sync.move_base(&format!("task {}", parent.slug), &base, false)?
        }
        None => sync.move_base(&trunk, &tip, true)?,
    }

    let Syncing { mut working_copy, saved: (after, _), brought_in, conflicts, .. } = sync;
    let (task, ()) = fence::write_as_owner(cx, task, Step::Write, |_| Ok(()))?;
    if task.state == TaskState::InReview {
        sharing::push_or_warn(cx, &working_copy.repo, &task, &after);
    }
    drop(locked);
    if let Some(fault) = upstream_commits_in(&local, &after)? {
        cx.warn(format!("{}; {}", fault.message, fault.hint));
    }
    working_copy.task = Some(task.clone());
    let pack = (!conflicts.is_empty())
        .then(|| build::pack_or_warning(cx, &working_copy, &ContextRequest::default()))
        .flatten();
    let changed = !brought_in.is_empty();
    Ok(SyncReply { task: task_view::task_view(cx, &task)?, base: after.base, changed, conflicts, pack, brought_in })
}

impl Syncing<'_> {
    fn take_in(&mut self, Incoming { name, from, to, is_exported, is_rewritten }: &Incoming) -> Result<()> {
        let head = match is_exported {
            true => self
                .locked
                .store
                .add_to_history(&self.working_copy.checkout, std::slice::from_ref(to), self.cx.agent())
                .map(|()| None)?,
            // A merge would put the commits that were taken off the branch back on it.
            false if *is_rewritten => Some(self.replayed_head(from, to)?.ok_or_else(|| {
                let message = format!("{name} was force-pushed, and the task's later commits do not apply to it");
                Error::new(Code::Conflict, message, "run `git pull --rebase`, then `av sync` again")
            })?),
            false => Some(self.merged_head(name, from, to)?),
        };
        let conflicts = self.merge_files(name, [from, to], head.as_deref())?;
        if *is_rewritten {
            self.cx.warn(format!("{name} was force-pushed, and the task now follows it; it was at {}", short(from)));
        }
        self.finish_step(Some((name, to)), conflicts, |task| {
            if let Some(exported) = task.exported.as_mut().filter(|_| *is_exported) {
                (exported.synced, exported.is_synced_since) = (Some(to.clone()), true);
            }
        })
    }

    fn move_base(&mut self, name: &str, to: &str, is_trunk: bool) -> Result<()> {
        let (checkout, task) = (&self.working_copy.checkout, &self.locked.task);
        let from = stack::real_base(self.cx, checkout, task, &self.saved.0)?;
        // A parent's checkpoint is a new commit each time, even when its files are the same.
        let is_there = from == to
            || (!is_trunk && from == self.saved.0.base && checkout.tree_of(&from)? == checkout.tree_of(to)?);
        if is_there {
            return self.finish_step(None, None, |task| task.base = Some(from));
        }
        let ended = stack::ended_parent(self.cx, checkout, task, to)?;
        let dropped = ended.filter(|parent| parent.state == TaskState::Abandoned);
        let head = match self.rebased_head(&from, to)? {
            Some(head) => head,
            None => self.merged_head(name, &from, to)?,
        };
        let conflicts = self.merge_files(name, [&from, to], Some(&head))?;
        dropped.iter().for_each(|parent| {
            self.cx.warn(format!("task {} was abandoned, so its code is gone from this task", parent.slug))
        });
        self.finish_step(Some((name, to)), conflicts, |task| {
            task.base = Some(to.to_owned());
            task.approval.take_if(|_| dropped.is_some());
        })
    }

    /// Moves a stacked task's commits, so that its branch keeps no old version of its parent. Pushed ones stay put.
    fn rebased_head(&self, from: &str, to: &str) -> Result<Option<String>> {
        let (checkout, task) = (&self.working_copy.checkout, &self.locked.task);
        if task.parent.is_none()
            || checkout.is_ancestor(from, to)?
            || !branches::is_on_own_branch(task, checkout, self.working_copy.status.branch.as_ref())?
            || !branches::pushed(&self.local.repo, task, checkout)?.is_empty()
        {
            return Ok(None);
        }
        self.replayed_head(from, to)
    }

    /// Returns the task's commits since `from` as they are on top of `to`, if all of them apply there.
    fn replayed_head(&self, from: &str, to: &str) -> Result<Option<String>> {
        let (cx, checkout, last) = (self.cx, &self.working_copy.checkout, &self.saved.0);
        let since = checkout.commits(&last.head, &[from.to_owned()])?;
        let mut commits = own_commits::since_base(cx, checkout, &last.head, last)?;
        commits.retain(|commit| since.iter().any(|it| it.id == commit.id));
        if commits.iter().any(|commit| commit.parents.len() != 1) {
            return Ok(None);
        }
        let (replayed, rest) = own_commits::replayed(cx, checkout, to, &commits)?;
        let expected = checkout.merge(from, &last.head, to)?.clean();
        let top = replayed.last().map_or_else(|| checkout.tree_of(to), |last| Ok(last.tree.clone()))?;
        if !rest.is_empty() || expected != Some(top) {
            return Ok(None);
        }
        replayed.iter().try_fold(to.to_owned(), |top, new| checkout.commit(new, &[&top], cx.agent())).map(Some)
    }

    /// Returns `to` itself, or a merge with it where the agent has made commits of its own.
    fn merged_head(&self, name: &str, from: &str, to: &str) -> Result<String> {
        let (checkout, head) = (&self.working_copy.checkout, &self.saved.0.head);
        if head == from {
            // A branch that has been pushed only ever moves forward.
            let is_forward = checkout.is_ancestor(from, to)?;
            if is_forward || branches::pushed(&self.local.repo, &self.locked.task, checkout)?.is_empty() {
                return Ok(to.to_owned());
            }
        }
        let tree = checkout.with_labels(&checkout.merge(from, head, to)?, [&self.label(), name], &self.cx.scratch())?;
        let new = NewCommit { tree, author: None, message: format!("Merge branch '{}'\n", name.replace(' ', "/")) };
        // Git runs no `pre-commit` hook for a merge either.
        let hooks = Hooks::of(self.local, false)?.without_pre_commit();
        hooks.commit(self.cx, self.local, &self.locked.task, new, &[head, to]).map_err(|error| match error.code {
            Code::CheckFailed => Error { hint: "nothing has moved; merge or rebase with git instead".into(), ..error },
            _ => error,
        })
    }

    /// Brings the change from one commit to another into the files, and returns its conflicts.
    fn merge_files(&mut self, name: &str, [from, to]: [&str; 2], head: Option<&str>) -> Result<Option<Conflicts>> {
        let (checkout, (last, snapshot)) = (self.working_copy.checkout.clone(), &self.saved);
        let merged = checkout.merge(from, &last.commit, to)?;
        let tree = checkout.with_labels(&merged, [&self.label(), name], &self.cx.scratch())?;
        self.locked.switch_files(
            self.cx,
            &mut self.working_copy,
            snapshot,
            &tree,
            head.map_or(Head::Stays, Head::Advances),
        )?;
        let disk = Files::on_disk(&checkout, None);
        let is_unmarked = |path: &&String| disk.get(path).is_ok_and(|file| marker_count(&file) == 0);
        let unmarked = merged.conflicts.iter().filter(is_unmarked).cloned().collect();
        let conflicts = Conflicts { is_synced: true, unmarked, ..Conflicts::new(merged.conflicts, from, to) };
        Ok(Some(conflicts).filter(|conflicts| !conflicts.paths.is_empty()))
    }

    /// Stores what a step has brought in, if anything, and checkpoints the files.
    fn finish_step(
        &mut self,
        brought: Option<(&str, &str)>,
        conflicts: Option<Conflicts>,
        update: impl FnOnce(&mut Task),
    ) -> Result<()> {
        let cx = self.cx;
        self.conflicts = conflicts.as_ref().map_or(Vec::new(), |conflicts| conflicts.paths.clone());
        self.brought_in.extend(brought.map(|(name, _)| name.to_owned()));
        // The files have changed whoever owns them now, so this is stored without asking the claim again.
        self.working_copy.task = Some(fence::update_task_here(cx, &self.locked.task, |task| {
            let state = if conflicts.is_some() {
                TaskState::Conflicted
            } else {
                task.state_after(Step::Sync).unwrap_or(task.state)
            };
            task.enter(state, cx.store.now());
            task.conflicts = conflicts;
            update(task);
            match brought {
                None => Ok(()),
                Some(_) if !self.conflicts.is_empty() => {
                    fence::log_event(cx, task, EventKind::Conflicted, &text::listed(&self.conflicts, 20))
                }
                Some((name, commit)) => {
                    fence::log_event(cx, task, EventKind::Synced, &format!("with {name} at {}", short(commit)))
                }
            }
        })?);
        self.saved = checkpoints::save_now(cx, &self.locked.store, &mut self.working_copy, "sync")?;
        Ok(())
    }

    fn label(&self) -> String {
        format!("task {}", self.locked.task.slug)
    }
}

fn check_syncable(working_copy: &WorkingCopy, task: &Task) -> Result<()> {
    if task.here {
        return Err(Error::wrong_state(
            format!("task {} works in a checkout of yours", task.slug),
            "use `git pull` or `git merge` there",
        ));
    }
    let disk = Files::on_disk(&working_copy.checkout, None);
    let mut marked: Vec<&String> =
        task.conflicts.iter().filter(|old| old.is_synced).flat_map(|old| &old.paths).collect();
    marked.retain(|path| disk.get(path).is_ok_and(|file| marker_count(&file) > 0));
    if marked.is_empty() {
        return Ok(());
    }
    let message = format!("the last sync's conflict markers are still in {}", text::listed(&marked, 20));
    Err(Error::new(Code::Conflict, message, "resolve them first, or go back with `av restore`"))
}
