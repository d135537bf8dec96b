//! Which job an agent gets next. The same board and the same agent always give the same answer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::review::may_review;
use crate::{Profile, Task, TaskState, Time, named_enum};

pub const DEFAULT_RESERVE_SECS: i64 = 600;

named_enum! {
    /// In the order they are offered.
    pub enum JobKind {
        Merge = "merge",
        Review = "review",
        /// The agent's own task, sent back or in conflict.
        Returned = "returned",
        Handoff = "handoff",
        Lapsed = "lapsed",
        Backlog = "backlog",
    }
}

/// Everything that routing goes by.
#[derive(Debug, Clone, Default)]
pub struct Board {
    pub now: Time,
    pub reserve_secs: i64,
    pub profiles: Vec<Profile>,
    /// The unfinished tasks of every repo, since a cap spans repos, and the finished ones that they wait on.
    pub tasks: Vec<Task>,
    /// For each task in review, who has owned it.
    pub owners: BTreeMap<String, BTreeSet<String>>,
    /// Agents with a profile, and those that have owned a task.
    pub known: BTreeSet<String>,
    /// The repos to offer jobs from, and whether their tasks are merged here and not on a forge.
    pub repos: BTreeMap<String, bool>,
}

/// This is where an item of the backlog or a handoff stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing<'a> {
    /// These tasks have not merged.
    Waiting(Vec<&'a Task>),
    Reserved {
        agent: String,
        until: Time,
    },
    /// It is free for any agent that can do it.
    Free,
}

impl Board {
    /// Returns the first job that applies, and of several such the one that has waited longest.
    pub fn next_for(&self, agent: &str) -> Option<(JobKind, &Task)> {
        let jobs = self.tasks.iter().filter_map(|task| Some((self.job_in(task, agent)?, task)));
        jobs.min_by_key(|(kind, task)| (*kind, task.state_at, task.created_at, &task.id))
    }

    /// Returns the job that `task` has for `agent`, if any.
    pub fn job_in(&self, task: &Task, agent: &str) -> Option<JobKind> {
        let merges_here = *self.repos.get(&task.repo_id)? && !task.here;
        let is_own = task.owner.as_deref() == Some(agent);
        let may_start = || self.profile(agent).covers(&task.needs) && !self.is_at_cap(agent);
        let is_offered = || match self.standing(task) {
            Standing::Waiting(_) => false,
            Standing::Reserved { agent: holder, .. } => holder == agent,
            Standing::Free => true,
        };
        let (kind, applies) = match task.state {
            TaskState::InReview | TaskState::Open | TaskState::Conflicted if task.is_returned && is_own => {
                (JobKind::Returned, true)
            }
            // Its check failed on the merged tree, and would only fail again.
            TaskState::InReview if task.is_returned => return None,
            TaskState::InReview if task.approval.is_some() => (JobKind::Merge, merges_here && is_offered()),
            TaskState::InReview => (JobKind::Review, self.may_review(task, agent) && is_offered()),
            TaskState::Open | TaskState::Conflicted => {
                (JobKind::Lapsed, task.is_lapsed(self.now) && (is_own || may_start()))
            }
            TaskState::HandedOff => (JobKind::Handoff, may_start() && is_offered()),
            TaskState::Queued => (JobKind::Backlog, may_start() && is_offered()),
            TaskState::Merged | TaskState::Abandoned => return None,
        };
        applies.then_some(kind)
    }

    pub fn standing(&self, task: &Task) -> Standing<'_> {
        let comes_first = |other: &&Task| match task.state {
            TaskState::Queued => task.after.contains(&other.id),
            TaskState::InReview => {
                task.approval.is_some() && task.parent.as_ref() == Some(&other.id) && !other.state.is_finished()
            }
            _ => false,
        };
        let before = self.tasks.iter().filter(comes_first);
        let waiting: Vec<&Task> = before.clone().filter(|other| other.state != TaskState::Merged).collect();
        if !waiting.is_empty() {
            return Standing::Waiting(waiting);
        }
        let holder = match task.state {
            TaskState::InReview => task.handed_out.clone().map(|out| (out.agent, out.at)),
            _ => self
                .best_fit(task)
                .map(|agent| (agent, before.map(|other| other.state_at).fold(task.state_at, Time::max))),
        };
        match holder.map(|(agent, since)| (agent, since.plus_secs(self.reserve_secs))) {
            Some((agent, until)) if self.now < until => Standing::Reserved { agent, until },
            _ => Standing::Free,
        }
    }

    /// Returns the preferred agent, then the most `best` tags, the cheapest, and the first by name. Full ones do not
    /// count.
    fn best_fit(&self, task: &Task) -> Option<String> {
        let candidates = self.profiles.iter().cloned().chain(task.prefer.as_deref().map(|name| self.profile(name)));
        let able = candidates.filter(|profile| profile.covers(&task.needs) && !self.is_at_cap(&profile.name));
        let fit = |profile: Profile| {
            let best = task.needs.iter().filter(|tag| profile.best.contains(tag)).count();
            (task.prefer.as_ref() != Some(&profile.name), Reverse(best), profile.cost, profile.name)
        };
        able.map(fit).min().map(|(.., name)| name)
    }

    pub fn may_review(&self, task: &Task, agent: &str) -> bool {
        may_review(agent, self.owners.get(&task.id).unwrap_or(&BTreeSet::new()), task.owner.as_deref(), &self.known)
    }

    pub fn profile(&self, agent: &str) -> Profile {
        self.profiles.iter().find(|profile| profile.name == agent).cloned().unwrap_or_else(|| Profile::blank(agent))
    }

    /// Tasks in review and tasks handed off do not count.
    pub fn open_count(&self, agent: &str) -> usize {
        self.tasks.iter().filter(|task| task.state.is_held() && task.owner.as_deref() == Some(agent)).count()
    }

    pub fn is_at_cap(&self, agent: &str) -> bool {
        self.profile(agent).max_open.is_some_and(|cap| self.open_count(agent) >= cap as usize)
    }
}

/// Returns whether `task` waits, through any chain of `after`, on itself.
pub fn waits_on_itself(task: &Task, all: &[Task]) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(&task.after));
    while let Some(id) = pending.pop() {
        if *id == task.id {
            return true;
        }
        if seen.insert(id) {
            pending.extend(all.iter().filter(|other| other.id == *id).flat_map(|other| &other.after));
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    use super::*;
    use crate::task::tests::task;
    use crate::{Approval, HandedOut};

    const AGENTS: [&str; 4] = ["a", "b", "c", "d"];

    fn tags() -> impl Strategy<Value = Vec<String>> {
        subsequence(vec!["rust".to_owned(), "sql".to_owned()], 0..=2)
    }

    fn name() -> impl Strategy<Value = String> {
        select(&AGENTS[..]).prop_map(str::to_owned)
    }

    fn any_task() -> impl Strategy<Value = Task> {
        let routing = (tags(), prop::option::of(name()), prop::option::of(0..8_usize), prop::option::of(name()));
        (select(TaskState::ALL), name(), 0..20_000_i64, any::<[bool; 3]>(), routing).prop_map(
            |(state, owner, at, [approved, returned, rarely], (needs, prefer, after, reader))| {
                let approval = Approval { reviewer: "x".into(), base: "".into(), commit: "".into(), tree: "".into() };
                Task {
                    owner: (state != TaskState::Queued).then_some(owner),
                    state_at: Time(at),
                    active_at: Time(at),
                    approval: approved.then_some(approval),
                    is_returned: returned && rarely,
                    needs,
                    prefer,
                    after: after.iter().map(usize::to_string).collect(),
                    handed_out: reader.map(|agent| HandedOut { agent, at: Time(at) }),
                    ..task(state)
                }
            },
        )
    }

    fn board() -> impl Strategy<Value = Board> {
        let profile = prop::option::of((tags(), tags(), 1..4_u32, prop::option::of(0..3_u32)));
        (prop::collection::vec(any_task(), 0..8), prop::array::uniform4(profile), any::<bool>()).prop_map(
            |(tasks, profiles, merges)| {
                let tasks: Vec<Task> =
                    tasks.into_iter().enumerate().map(|(at, task)| Task { id: at.to_string(), ..task }).collect();
                let profile = |(name, row): (&str, Option<_>)| {
                    row.map(|(best, can, cost, max_open)| Profile { name: name.into(), best, can, cost, max_open })
                };
                Board {
                    now: Time(20_000),
                    reserve_secs: 10,
                    profiles: AGENTS.into_iter().zip(profiles).filter_map(profile).collect(),
                    owners: tasks.iter().map(|task| (task.id.clone(), task.owner.iter().cloned().collect())).collect(),
                    known: AGENTS.map(str::to_owned).into(),
                    repos: [(task(TaskState::Open).repo_id, merges)].into(),
                    tasks,
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_job_breaks_a_rule(board in board()) {
            for agent in AGENTS {
                let Some((kind, task)) = board.next_for(agent) else { continue };
                let is_own = task.owner.as_deref() == Some(agent);
                let is_new_work = matches!(kind, JobKind::Handoff | JobKind::Backlog) || (kind == JobKind::Lapsed && !is_own);
                let profile = board.profile(agent);
                let open = board.tasks.iter().filter(|t| t.state.is_held() && t.owner.as_deref() == Some(agent)).count() as u32;
                prop_assert!(!is_new_work || task.needs.iter().all(|tag| profile.can.contains(tag) || profile.best.contains(tag)));
                prop_assert!(!is_new_work || profile.max_open.is_none_or(|cap| open < cap));
                prop_assert!(kind != JobKind::Review || (!is_own && task.approval.is_none()));
                prop_assert!(kind != JobKind::Merge || (task.approval.is_some() && board.repos[&task.repo_id]));
                prop_assert!(kind != JobKind::Returned || is_own);
                let is_blocked = board.tasks.iter().any(|other| task.after.contains(&other.id) && other.state != TaskState::Merged);
                prop_assert!(kind != JobKind::Backlog || !is_blocked);
                prop_assert!(board.tasks.iter().filter_map(|other| board.job_in(other, agent)).all(|other| other >= kind));
            }
        }

        #[test]
        fn the_order_of_the_lists_does_not_matter(board in board()) {
            let mut reversed = board.clone();
            reversed.tasks.reverse();
            reversed.profiles.reverse();
            for agent in AGENTS {
                prop_assert_eq!(board.next_for(agent), reversed.next_for(agent));
            }
        }

        #[test]
        fn a_reserved_item_goes_to_its_holder_alone_and_later_to_all_who_can(board in board()) {
            let later = Board { now: board.now.plus_secs(board.reserve_secs), ..board.clone() };
            for task in board.tasks.iter().filter(|task| matches!(task.state, TaskState::Queued | TaskState::HandedOff)) {
                let Standing::Reserved { agent: holder, .. } = board.standing(task) else { continue };
                for agent in AGENTS {
                    prop_assert_eq!(board.job_in(task, agent).is_some(), agent == holder);
                    prop_assert_eq!(later.job_in(task, agent).is_some(), board.profile(agent).covers(&task.needs) && !board.is_at_cap(agent));
                }
            }
        }
    }

    #[test]
    fn the_best_fit_is_preferred_then_best_then_cheapest_then_first_by_name() {
        let rust = vec!["rust".to_owned()];
        let profile = |name: &str, is_best: bool, cost| {
            let (best, can) = if is_best { (rust.clone(), Vec::new()) } else { (Vec::new(), rust.clone()) };
            Profile { name: name.into(), best, can, cost, max_open: None }
        };
        let profiles = vec![
            profile("z", false, 9),
            profile("y", true, 5),
            profile("x", false, 1),
            profile("b", false, 2),
            profile("c", false, 2),
        ];
        let mut board = Board { profiles, ..Board::default() };
        let item = Task { needs: rust.clone(), prefer: Some("z".into()), ..task(TaskState::Queued) };
        for at in 0..board.profiles.len() {
            assert_eq!(board.best_fit(&item).as_ref(), Some(&board.profiles[at].name));
            board.profiles[at].max_open = Some(0);
        }
        assert_eq!(board.best_fit(&item), None);
    }
}
