//! The messages of the commits that Scholion makes on the user's branches.

use scholion_model::{Task, text};

const TASK: &str = "Av-Task:";
const UNDO: &str = "Av-Undo:";

pub(crate) fn trailer(task: &Task) -> String {
    format!("{TASK} {}\n", task.id)
}

pub(crate) fn of_task(task: &Task) -> String {
    let goal = Some(without_trailers(&task.goal)).filter(|goal| !goal.is_empty() && *goal != task.title);
    let owner = task.owner.iter().map(|owner| format!("Av-Agent: {owner}\n"));
    let reviewer = task.approval.iter().map(|approval| format!("Av-Reviewer: {}\n", approval.reviewer));
    let people: String = owner.chain(reviewer).collect();
    format!(
        "{}\n\n{}{people}{}",
        without_trailers(&task.title),
        goal.map_or(String::new(), |goal| goal + "\n\n"),
        trailer(task)
    )
}

pub(crate) fn of_undo(task: &Task) -> String {
    let reverts = task.landed.as_ref().map_or(String::new(), |commit| format!("This reverts commit {commit}.\n\n"));
    format!("Revert \"{}\"\n\n{reverts}{UNDO} {}\n", task.title, task.id)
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
        assert_eq!(tasks_in(&of_undo(&task)).count(), 0);
    }
}
