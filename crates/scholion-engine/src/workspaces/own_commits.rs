//! Which of the commits in a workspace are the task's own, and which it has only pulled.

use std::collections::{BTreeMap, BTreeSet};

use scholion_model::{Checkpoint, Error, Result, Task, TaskState, short};
use scholion_vcs::{Checkout, Commit, NewCommit};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::message::{self, Squash, tasks_in};
use crate::workspaces::{branches, stack};

pub(crate) struct History {
    /// The oldest comes first, and merges are left out. Those that reviewers pushed to its branch count too.
    pub(crate) own: Vec<Commit>,
    /// These are the last commits of each line of other people's work that the task has pulled.
    pub(crate) pulled: Vec<String>,
    /// These came from the branch that `task branch` made, and are in the task's files but not under its `HEAD`.
    pub(crate) reviewers: Vec<Commit>,
}

/// Returns the task's commits since any base that it has had, the oldest first.
pub(crate) fn since_base(cx: &Context, checkout: &Checkout, tip: &str, last: &Checkpoint) -> Result<Vec<Commit>> {
    if tip == last.base {
        return Ok(Vec::new());
    }
    let bases: BTreeSet<String> = cx.store.checkpoints(&last.task_id)?.into_iter().map(|saved| saved.base).collect();
    checkout.commits(tip, &Vec::from_iter(bases))
}

/// `checkout` is the task's workspace if it has one here. Refuses commits of another task that has not landed.
pub(crate) fn history(
    cx: &Context,
    local: &LocalRepo,
    task: &Task,
    checkout: &Checkout,
    last: &Checkpoint,
) -> Result<History> {
    let commits = since_base(cx, checkout, &last.head, last)?;
    let mut reviewers = Vec::new();
    if let Some(synced) = task.exported.as_ref().and_then(|exported| exported.synced.as_ref()) {
        reviewers = since_base(cx, checkout, synced, last)?;
        reviewers.retain(|it| {
            it.parents.len() == 1 && tasks_in(&it.message).next().is_none() && commits.iter().all(|own| own.id != it.id)
        });
    }
    if commits.is_empty() {
        return Ok(History { own: commits, pulled: Vec::new(), reviewers });
    }
    let mut logs: Vec<String> =
        checkout.branches_of(&task.id)?.iter().map(|(name, _)| format!("refs/heads/{name}")).collect();
    logs.extend(checkout.task_id().filter(|id| *id == task.id).map(|_| "HEAD".to_owned()));
    let mut made = BTreeSet::new();
    for log in &logs {
        made.extend(checkout.commits_made_on(log)?);
    }
    let mut pulled: Vec<&Commit> = commits.iter().filter(|commit| !made.contains(&commit.id)).collect();
    if !pulled.is_empty() {
        require_no_other_task(cx, task, checkout, &pulled)?;
        let mut sources = others_tips(cx, local, task, checkout, &logs)?;
        sources.push(last.base.clone());
        let unshared: BTreeSet<String> =
            checkout.commits(&last.head, &sources)?.into_iter().map(|commit| commit.id).collect();
        pulled.retain(|commit| !unshared.contains(&commit.id));
    }
    let is_last = |commit: &&&Commit| pulled.iter().all(|later| !later.parents.contains(&commit.id));
    let is_own = |commit: &&Commit| commit.parents.len() == 1 && pulled.iter().all(|other| other.id != commit.id);
    Ok(History {
        own: commits.iter().filter(is_own).cloned().collect(),
        pulled: pulled.iter().filter(is_last).map(|commit| commit.id.clone()).collect(),
        reviewers,
    })
}

/// Returns the tips of branches that are not this task's, and of what it pulled from anywhere but its own branches.
fn others_tips(
    cx: &Context,
    local: &LocalRepo,
    task: &Task,
    checkout: &Checkout,
    logs: &[String],
) -> Result<Vec<String>> {
    let own_tips = branches::pull_request_tips(&local.repo, task, checkout)?;
    let mut names: Vec<String> = checkout.task_branches()?.into_iter().map(|(name, _)| name).collect();
    names.extend(cx.store.unfinished_tasks()?.into_iter().filter_map(|task| Some(task.exported?.branch)));
    names.extend(logs.iter().find(|log| *log == "HEAD").map(|_| checkout.branch()).transpose()?.flatten());
    let is_a_tasks = |full: &str| {
        let name = full.strip_prefix("refs/heads/").or_else(|| full.splitn(4, '/').nth(3)).unwrap_or(full);
        names.iter().any(|known| known == name) || branches::has_made_name(task, name)
    };
    let all = checkout.all_branches()?.into_iter();
    let mut tips: Vec<String> =
        all.filter(|(full, tip)| !is_a_tasks(full) && !own_tips.contains(tip)).map(|(_, tip)| tip).collect();
    for log in logs {
        for commit in checkout.pulls_to(log)?.into_iter().map(|pull| pull.commit) {
            tips.extend((checkout.newest_shared(&commit, &own_tips)?.as_ref() != Some(&commit)).then_some(commit));
        }
    }
    Ok(tips)
}

/// Another task's work lands through its own review, or not at all.
fn require_no_other_task(cx: &Context, task: &Task, checkout: &Checkout, commits: &[&Commit]) -> Result<()> {
    let mut makers = BTreeMap::new();
    for (name, id) in checkout.task_branches()? {
        makers.extend(
            checkout.commits_made_on(&format!("refs/heads/{name}"))?.into_iter().map(|commit| (commit, id.clone())),
        );
    }
    for commit in commits {
        let ids = tasks_in(&commit.message).chain(makers.get(&commit.id).map(String::as_str));
        for id in ids.filter(|id| *id != task.id) {
            let Some(other) = cx.store.task(id)?.filter(|other| other.state != TaskState::Merged) else { continue };
            let (commit, slug) = (short(&commit.id), &other.slug);
            let message = format!("task {} holds commit {commit} of task {slug}, which has not landed", task.slug);
            let hint = match other.state {
                TaskState::Abandoned => "take that commit out with `git rebase`, and submit again".to_owned(),
                _ if stack::below(cx, task)?.iter().any(|parent| parent.id == other.id) => {
                    "run `av sync` first".to_owned()
                }
                _ => format!("land {slug} first, or take that commit out with `git rebase`"),
            };
            return Err(Error::wrong_state(message, hint));
        }
    }
    Ok(())
}

/// Returns one commit that stands for `commits`. Whoever wrote the first of them is its author.
pub(crate) fn squashed(cx: &Context, checkout: &Checkout, task: &Task, tree: &str, squash: Squashed<'_>) -> NewCommit {
    let Squashed { own, reviewers, is_whole, given } = squash;
    let author = own
        .first()
        .map_or_else(|| checkout.user(cx.agent()), |first| scholion_vcs::Author { date: None, ..first.author.clone() });
    let commits = &[own, reviewers].concat();
    let message = message::of_squash(
        task,
        Squash { commits, is_whole: is_whole && reviewers.is_empty(), given, author: &author },
    );
    NewCommit { tree: tree.to_owned(), author: Some(author), message }
}

#[derive(Default)]
pub(crate) struct Squashed<'a> {
    pub(crate) own: &'a [Commit],
    pub(crate) reviewers: &'a [Commit],
    /// Nothing is in the change but what the commits hold.
    pub(crate) is_whole: bool,
    pub(crate) given: Option<&'a str>,
}

/// Returns each of `commits` as it would be on top of `onto`, until one conflicts, and those from that one on.
pub(crate) fn replayed<'a>(
    cx: &Context,
    checkout: &Checkout,
    onto: &str,
    commits: &'a [Commit],
) -> Result<(Vec<NewCommit>, &'a [Commit])> {
    let (mut top, mut made) = (onto.to_owned(), Vec::new());
    for (at, commit) in commits.iter().enumerate() {
        let Some(tree) = checkout.merge(&commit.parents[0], &top, &commit.id)?.clean() else {
            return Ok((made, &commits[at..]));
        };
        if tree != checkout.tree_of(&top)? {
            top = checkout.commit_as(&tree, &[&top], "A step of a rebase", cx.agent())?;
            made.push(NewCommit { tree, author: Some(commit.author.clone()), message: commit.message.clone() });
        }
    }
    Ok((made, &[]))
}
