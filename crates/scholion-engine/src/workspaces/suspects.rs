//! Which tasks trunk's new commits could have landed. It starts no git process, so it can be asked of every task.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use scholion_model::{Result, Task};
use scholion_vcs::{Blob, Checkout, LogEntry};

use crate::context::Context;

/// So many of a task's files, and so many of the new commits from each end, are searched for the task's lines.
const MOST_FILES: usize = 3;
const MOST_COMMITS: usize = 6;
/// With more new commits than this, any file may have been touched.
const MOST_COMPARED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspicion {
    /// The new commits touch none of its files.
    None,
    /// They touch its files but lack its lines, so at most a reviewer's reworking of it has landed.
    Slight,
    Strong,
}

pub(crate) struct NewCommits<'a> {
    pub(crate) home: &'a Checkout,
    pub(crate) tip: &'a str,
    /// Trunk was searched up to this commit before.
    pub(crate) seen: Option<&'a str>,
    pub(crate) commits: &'a [LogEntry],
    pub(crate) paths: OnceCell<Option<BTreeSet<String>>>,
}

impl NewCommits<'_> {
    /// `head` is where the task's workspace is, if that is not its base.
    pub(crate) fn suspicion(&self, cx: &Context, task: &Task, head: Option<&str>) -> Result<Suspicion> {
        let Some(last) = cx.store.last_checkpoint(&task.id)? else { return Ok(Suspicion::Strong) };
        let mut versions = vec![last.commit.as_str()];
        versions.extend(task.exported.iter().map(|exported| &*exported.checkpoint));
        if let Some(head) = head {
            // Its commits may have been merged as they are.
            let is_on_trunk = self.home.is_ancestor(head, self.tip)?;
            if is_on_trunk && !self.seen.map_or(Ok(false), |seen| self.home.is_ancestor(head, seen))? {
                return Ok(Suspicion::Strong);
            }
            versions.extend((!is_on_trunk).then_some(head));
        }
        // The files that were handed in may differ from the latest ones, so a task that has gone on is never cleared.
        let has_gone_on = last.created_at > task.state_at && !task.state.is_held();
        let mut highest = if has_gone_on { Suspicion::Slight } else { Suspicion::None };
        for version in versions {
            highest = highest.max(self.of_change(&last.base, version)?);
        }
        Ok(highest)
    }

    fn of_change(&self, base: &str, version: &str) -> Result<Suspicion> {
        let Some(mut paths) = self.home.changed_paths(&[(version, base)])?.pop().flatten() else {
            return Ok(Suspicion::Strong);
        };
        let touched = self.paths.get_or_init(|| self.touched());
        paths.retain(|path| touched.as_ref().is_none_or(|touched| touched.contains(path)));
        if paths.is_empty() {
            return Ok(Suspicion::None);
        }
        let (newest, oldest) = (self.commits.iter().take(MOST_COMMITS), self.commits.iter().rev().take(MOST_COMMITS));
        let commits: BTreeSet<&str> = newest.chain(oldest).map(|commit| &*commit.id).collect();
        for path in paths.iter().take(MOST_FILES) {
            let added = &self.lines(version, path)? - &self.lines(base, path)?;
            let has_them = |commit: &&str| self.lines(commit, path).map_or(true, |lines| added.is_subset(&lines));
            if !commits.iter().any(has_them) {
                return Ok(Suspicion::Slight);
            }
        }
        Ok(Suspicion::Strong)
    }

    /// Returns the paths that any new commit changes, even one that a later commit renames, or `None` if not known.
    fn touched(&self) -> Option<BTreeSet<String>> {
        let mut spans = vec![(self.tip, self.seen.filter(|_| self.commits.len() <= MOST_COMPARED)?)];
        spans.extend(self.commits.iter().filter_map(|commit| Some((&*commit.id, &**commit.parents.first()?))));
        let each: Option<Vec<Vec<String>>> = self.home.changed_paths(&spans).ok()?.into_iter().collect();
        Some(each?.into_iter().flatten().collect())
    }

    fn lines(&self, commit: &str, path: &str) -> Result<BTreeSet<Vec<u8>>> {
        let Some(Blob::Bytes(bytes)) = self.home.read_at(commit, &[path])?.pop() else { return Ok(BTreeSet::new()) };
        Ok(bytes.split(|byte| *byte == b'\n').map(|line| line.trim_ascii().to_vec()).collect())
    }
}
