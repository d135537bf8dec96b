//! The messages of the commits that Scholion makes on the user's branches.

use std::collections::BTreeSet;

use scholion_model::{Error, Result, Task, limits, text};
use scholion_vcs::{Author, Commit};

const TASK: &str = "Av-Task:";
const UNDO: &str = "Av-Undo:";
const AGENT: &str = "Av-Agent:";
const REVIEWER: &str = "Av-Reviewer:";
const CO_AUTHOR: &str = "Co-authored-by:";

pub(crate) fn trailer(task: &Task) -> String {
    format!("{TASK} {}\n", task.id)
}

pub(crate) fn check_given(message: Option<&str>) -> Result<()> {
    let Some(message) = message else { return Ok(()) };
    limits::check_text("the message", message)?;
    if text::one_line(message).is_empty() {
        return Err(Error::bad_input("the message is empty", "leave --message out to have one made"));
    }
    Ok(())
}

/// Returns the task's title and goal, with its trailers.
pub(crate) fn of_task(task: &Task) -> String {
    joined(&description(task), own_trailers(task))
}

/// Returns the message of one of the task's own commits, with the task's trailers.
pub(crate) fn of_commit(task: &Task, message: &str) -> String {
    let (text, trailers) = split(message);
    joined(&text, [trailers, own_trailers(task)].concat())
}

/// What goes into the message of a commit that stands for several.
pub(crate) struct Squash<'a> {
    pub(crate) commits: &'a [Commit],
    /// The commits are all of the change, with no uncommitted edits beside them.
    pub(crate) is_whole: bool,
    /// This takes the place of all that they said.
    pub(crate) given: Option<&'a str>,
    /// The others who wrote a commit become co-authors.
    pub(crate) author: &'a Author,
}

pub(crate) fn of_squash(task: &Task, Squash { commits, is_whole, given, author }: Squash<'_>) -> String {
    let (mut texts, trailers): (Vec<String>, Vec<Vec<String>>) =
        commits.iter().map(|commit| split(&commit.message)).unzip();
    let mut trailers = trailers.concat();
    let others =
        commits.iter().map(|commit| &commit.author).filter(|other| !other.email.eq_ignore_ascii_case(&author.email));
    trailers.extend(others.map(|other| format!("{CO_AUTHOR} {} <{}>", other.name, other.email)));
    texts.retain(|text| !text.is_empty() && *text != description(task) && !text.starts_with("fixup! "));
    let text = match (given, texts.as_slice()) {
        (Some(given), _) => {
            let (text, given_trailers) = split(given);
            trailers.retain(|line| value(line, CO_AUTHOR).is_some());
            trailers.splice(0..0, given_trailers);
            text
        }
        (None, [only]) if is_whole && commits.len() == 1 => only.clone(),
        (None, texts) => texts.iter().fold(description(task), |all, text| format!("{all}\n\n* {text}")),
    };
    joined(&text, [trailers, own_trailers(task)].concat())
}

pub(crate) fn of_undo(task: &Task, given: Option<&str>, reason: Option<&str>) -> String {
    let reverts = task.landed.as_ref().map(|commit| format!("This reverts commit {commit}."));
    let start = given.map_or_else(|| format!("Revert \"{}\"", task.title), without_trailers);
    let paragraphs = [start].into_iter().chain(reverts).chain(reason.map(without_trailers));
    joined(&paragraphs.collect::<Vec<_>>().join("\n\n"), vec![format!("{UNDO} {}", task.id)])
}

/// Puts back any of our trailers that a hook has taken out of a message, since a landing is known by them.
pub(crate) fn keeping_trailers(before: &str, after: &str) -> String {
    let is_lost =
        |line: &&str| [TASK, UNDO].iter().any(|key| value(line, key).is_some()) && !after.lines().any(|it| it == *line);
    let lost: Vec<String> = before.lines().filter(is_lost).map(str::to_owned).collect();
    if lost.is_empty() {
        return format!("{}\n", after.trim_end());
    }
    let (text, trailers) = split(after);
    joined(&text, [trailers, lost].concat())
}

fn description(task: &Task) -> String {
    let goal = Some(without_trailers(&task.goal)).filter(|goal| !goal.is_empty() && *goal != task.title);
    [without_trailers(&task.title)].into_iter().chain(goal).collect::<Vec<_>>().join("\n\n")
}

fn own_trailers(task: &Task) -> Vec<String> {
    let owner = task.owner.iter().map(|owner| format!("{AGENT} {owner}"));
    let reviewer = task.approval.iter().map(|approval| format!("{REVIEWER} {}", approval.reviewer));
    owner.chain(reviewer).chain([format!("{TASK} {}", task.id)]).collect()
}

/// Returns a message's text, and those of its trailers that are not ours.
fn split(message: &str) -> (String, Vec<String>) {
    let is_trailer = |line: &str| {
        line.split_once(": ")
            .is_some_and(|(key, _)| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
    };
    let message = text::printable(message.trim());
    let (text, last) =
        message.rsplit_once("\n\n").filter(|(_, last)| last.lines().all(is_trailer)).unwrap_or((&message, ""));
    let is_ours = |line: &&str| [TASK, UNDO, AGENT, REVIEWER].iter().any(|key| value(line, key).is_some());
    (without_trailers(text), last.lines().filter(|line| !is_ours(line)).map(str::to_owned).collect())
}

/// Forges read trailers only in the last paragraph, and Gerrit refuses a second `Change-Id`.
fn joined(text: &str, mut trailers: Vec<String>) -> String {
    let mut seen = BTreeSet::new();
    trailers.retain(|line| {
        seen.insert(if value(line, "Change-Id:").is_some() { String::new() } else { line.to_lowercase() })
    });
    format!("{text}\n\n{}\n", trailers.join("\n"))
}

/// Quotes any line that would pass for a trailer of ours, and so say that some other task has landed.
pub(crate) fn without_trailers(text: &str) -> String {
    let quote = |line: &str| {
        format!("{}{line}\n", if [TASK, UNDO].iter().any(|key| value(line, key).is_some()) { "> " } else { "" })
    };
    text::printable(text).lines().map(quote).collect::<String>().trim_end().to_owned()
}

/// Returns the ids of the tasks that a message says it lands. A forge may put the trailer anywhere in a squashed
/// message.
pub(crate) fn tasks_in(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| value(line, TASK))
}

pub(crate) fn undone_in(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| value(line, UNDO))
}

fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (start, rest) = line.trim().split_at_checked(key.len())?;
    start.eq_ignore_ascii_case(key).then(|| rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_cannot_land_another_task() {
        let task =
            Task { id: "1".into(), title: "Av-Task: 2".into(), goal: "Do it\n  av-task: 3".into(), ..Task::default() };
        assert_eq!(tasks_in(&of_task(&task)).collect::<Vec<_>>(), ["1"]);
        assert_eq!(tasks_in(&of_undo(&task, Some("Av-Task: 7"), Some("Av-Task: 4"))).count(), 0);
        assert_eq!(tasks_in(&of_commit(&task, "Round\n\nAv-Task: 5\nmore\n\nAv-Task: 6")).collect::<Vec<_>>(), ["1"]);
    }

    #[test]
    fn a_squash_keeps_what_its_commits_said_and_who_wrote_them() {
        let task = Task { id: "1".into(), title: "Round lines".into(), ..Task::default() };
        let author = |name: &str| Author { name: name.into(), email: format!("{name}@example.com"), date: None };
        let commits = [
            ("claude", "fix: round\n\nTills have no cents.\n\nChange-Id: I1"),
            ("codex", "test: 0.05\n\nChange-Id: I2"),
        ]
        .map(|(name, message)| Commit { author: author(name), message: message.into(), ..Commit::default() });
        let squash =
            |commits, is_whole, given| of_squash(&task, Squash { commits, is_whole, given, author: &author("claude") });
        let co_author = "Co-authored-by: codex <codex@example.com>";

        assert_eq!(
            squash(&commits[..1], true, None),
            "fix: round\n\nTills have no cents.\n\nChange-Id: I1\nAv-Task: 1\n"
        );
        assert!(squash(&commits[..1], false, None).starts_with("Round lines\n\n* fix: round\n"));
        assert_eq!(
            squash(&commits, true, None),
            format!(
                "Round lines\n\n* fix: round\n\nTills have no cents.\n\n* test: 0.05\n\nChange-Id: I1\n{co_author}\nAv-Task: 1\n"
            )
        );
        assert_eq!(
            squash(&commits, true, Some("feat: coins\n\nRefs: 7")),
            format!("feat: coins\n\nRefs: 7\n{co_author}\nAv-Task: 1\n")
        );
    }

    #[test]
    fn a_hook_cannot_take_the_tasks_trailer_out() {
        assert_eq!(keeping_trailers("Round\n\nAv-Task: 1\n", "SHOP-7 Round\n"), "SHOP-7 Round\n\nAv-Task: 1\n");
    }
}
