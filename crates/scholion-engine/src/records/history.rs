//! Whether the code that a record was written about has ever reached a reader.
//!
//! Code that has not is neither changed nor gone. A change that has, and is no longer there, was taken back.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use scholion_model::{Anchor, Freshness, Record, Result, Task, TaskState, Unseen};

use crate::context::Context;
use crate::records::code_now::{code_now, verdict};
use crate::repos::files::Files;
use crate::repos::trunk::trunk_tip;
use crate::repos::working_copy::WorkingCopy;

/// A change is committed soon after its record is written, so only the next few versions of its file are read.
const MOST_VERSIONS: usize = 8;
const MOST_LISTED: usize = 400;

pub(crate) struct History<'a> {
    cx: &'a Context,
    working_copy: &'a WorkingCopy,
    files: &'a Files<'a>,
    head: OnceCell<Option<String>>,
    trunk: OnceCell<Option<String>>,
    upstream: OnceCell<Option<String>>,
    /// Each commit has the newest one that it shares with the reader.
    forks: RefCell<BTreeMap<String, Option<String>>>,
    commits: RefCell<BTreeMap<String, Rc<Files<'a>>>>,
}

impl<'a> History<'a> {
    pub(crate) fn new(cx: &'a Context, working_copy: &'a WorkingCopy, files: &'a Files<'a>) -> Self {
        let (head, trunk, upstream, forks, commits) = Default::default();
        Self { cx, working_copy, files, head, trunk, upstream, forks, commits }
    }

    /// Returns where the anchor's code is, if the reader lacks it only for being behind or on another branch.
    pub(crate) fn whereabouts(&self, record: &Record, task: Option<&Task>, anchor: &Anchor) -> Result<Option<Unseen>> {
        let (checkout, Some(made_at)) = (&self.working_copy.checkout, &anchor.head) else { return Ok(None) };
        if self.has(made_at)? && !anchor.is_on_a_change() {
            return Ok(None);
        }
        let found = if let Some(trunk) = self.trunk()?
            && self.is_ahead(trunk, anchor)?
            && (self.holds(trunk, anchor)? || self.brought_after_fork(trunk, task, made_at)?)
        {
            Some(if self.is_on_trunk() { Unseen::NotPulled } else { Unseen::OnTrunk })
        } else if let Some(upstream) = self.upstream()?
            && self.is_ahead(upstream, anchor)?
            && (self.holds(upstream, anchor)? || self.brought_after_fork(upstream, task, made_at)?)
        {
            Some(Unseen::NotPulled)
        } else if self.is_ahead(made_at, anchor)? {
            // A commit that no branch holds was dropped, unless it is a task's.
            (task.is_some() || checkout.is_on_a_branch(made_at)?).then_some(Unseen::OnAnotherBranch)
        } else if self.fork(made_at)?.is_none() && checkout.commit_of(made_at)?.is_none() {
            self.is_untouched_since(record, anchor)?.then_some(Unseen::NotPulled)
        } else {
            None
        };
        Ok(if found.is_some() && !self.has_had(record, task, anchor)? { found } else { None })
    }

    /// Returns whether a reader who has the code as it was before a decision's change once had that change.
    pub(crate) fn is_taken_back(&self, record: &Record, task: Option<&Task>, anchor: &Anchor) -> Result<bool> {
        if let Some(task) = task {
            return Ok(self.working_copy.live_task().is_some_and(|own| own.id == task.id));
        }
        for anchor in anchor.earlier.iter().chain([anchor]).filter(|anchor| anchor.is_on_a_change()) {
            if self.has_had(record, None, anchor)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the code at `commit` is as the anchor's writer had it.
    pub(crate) fn holds(&self, commit: &str, anchor: &Anchor) -> Result<bool> {
        Ok(verdict(self.cx, &self.at(commit), anchor, true)? == Freshness::Fresh)
    }

    pub(crate) fn trunk(&self) -> Result<Option<&str>> {
        once(&self.trunk, || trunk_tip(&self.working_copy.checkout, &self.working_copy.repo))
    }

    /// Returns whether the reader's own commits have held the anchor's code as it was written.
    fn has_had(&self, record: &Record, task: Option<&Task>, anchor: &Anchor) -> Result<bool> {
        let (checkout, Some(head), Some(made_at)) = (&self.working_copy.checkout, self.head()?, &anchor.head) else {
            return Ok(false);
        };
        if landing_of(task).map_or(Ok(false), |landing| self.has(landing))?
            || (self.has(made_at)? && self.holds(made_at, anchor)?)
        {
            return Ok(true);
        }
        let since = if head == made_at {
            Vec::new()
        } else {
            checkout.commits_changing(head, Some(made_at), MOST_LISTED, &anchor.path)?
        };
        let own_branch =
            record.branch.as_ref().filter(|name| task.is_none() && checkout.branch_hint().as_ref() == Some(name));
        for (commit, _) in since.iter().rev().take(MOST_VERSIONS) {
            // On the writer's own branch, the change may have been edited further before it was committed.
            let is_edited = own_branch.is_some()
                && self.has(made_at)?
                && verdict(self.cx, &self.at(commit), anchor, false)? == Freshness::Changed;
            if is_edited || self.holds(commit, anchor)? {
                return Ok(true);
            }
        }
        // A reset leaves the commit only in the branch's log.
        let dropped = own_branch.map(|name| checkout.past_tips(name, record.created_at, MOST_VERSIONS, &anchor.path));
        for commit in dropped.transpose()?.unwrap_or_default() {
            if self.holds(&commit, anchor)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the reader lacks `commit`, and has not touched the anchor's code since the two parted.
    fn is_ahead(&self, commit: &str, anchor: &Anchor) -> Result<bool> {
        self.fork(commit)?.filter(|fork| fork != commit).map_or(Ok(false), |fork| self.is_as_at(&fork, anchor))
    }

    /// Returns whether `tip` has a commit that the reader lacks and that the record was written at or landed in.
    fn brought_after_fork(&self, tip: &str, task: Option<&Task>, made_at: &str) -> Result<bool> {
        for commit in landing_of(task).into_iter().chain([made_at]) {
            if !self.has(commit)? && self.working_copy.checkout.is_ancestor(commit, tip)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Code that was last edited before the record was written cannot have changed since.
    fn is_untouched_since(&self, record: &Record, anchor: &Anchor) -> Result<bool> {
        let Some(head) = self.head()? else { return Ok(false) };
        let last = self.working_copy.checkout.commits_changing(head, None, 1, &anchor.path)?.pop();
        // Git keeps whole seconds.
        Ok(last.is_none_or(|(_, time)| time.plus_secs(1) <= record.created_at) && self.is_as_at(head, anchor)?)
    }

    fn is_as_at(&self, commit: &str, anchor: &Anchor) -> Result<bool> {
        Ok(code_now(self.cx, &self.at(commit), anchor)?.fingerprints
            == code_now(self.cx, self.files, anchor)?.fingerprints)
    }

    fn has(&self, commit: &str) -> Result<bool> {
        Ok(self.fork(commit)?.is_some_and(|fork| fork == commit))
    }

    fn fork(&self, commit: &str) -> Result<Option<String>> {
        let Some(head) = self.head()? else { return Ok(None) };
        // A commit that this clone lacks shares nothing with it.
        let checkout = &self.working_copy.checkout;
        let find = |commit: &String| checkout.merge_base(&checkout.commit_of(commit).ok()??, head).ok()?;
        Ok(self.forks.borrow_mut().entry(commit.to_owned()).or_insert_with_key(find).clone())
    }

    fn at(&self, commit: &str) -> Rc<Files<'a>> {
        self.commits.borrow_mut().entry(commit.to_owned()).or_insert_with(|| Rc::new(self.files.at(commit))).clone()
    }

    /// A hook's working copy has not looked at its files, and so does not know its commit or its branch.
    fn head(&self) -> Result<Option<&str>> {
        let (known, checkout) = (&self.working_copy.status.head, &self.working_copy.checkout);
        once(&self.head, || if known.is_some() { Ok(known.clone()) } else { checkout.commit_of("HEAD") })
    }

    fn is_on_trunk(&self) -> bool {
        let trunk = &self.working_copy.repo.trunk;
        self.working_copy
            .checkout
            .branch_hint()
            .is_some_and(|name| *trunk == name || trunk.ends_with(&format!("/{name}")))
    }

    /// Returns the tip of the remote branch that the reader's follows, or else of the one that trunk follows.
    fn upstream(&self) -> Result<Option<&str>> {
        let checkout = &self.working_copy.checkout;
        once(&self.upstream, || {
            let own = checkout.branch_hint().map(|_| checkout.commit_of("@{upstream}")).transpose()?.flatten();
            if own.is_some() {
                Ok(own)
            } else {
                checkout.commit_of(&format!("{}@{{upstream}}", self.working_copy.repo.trunk))
            }
        })
    }
}

fn landing_of(task: Option<&Task>) -> Option<&str> {
    task.filter(|task| task.state == TaskState::Merged)?.landed.as_deref()
}

fn once(cell: &OnceCell<Option<String>>, find: impl FnOnce() -> Result<Option<String>>) -> Result<Option<&str>> {
    if cell.get().is_none() {
        let _ = cell.set(find()?);
    }
    Ok(cell.get().and_then(Option::as_deref))
}
