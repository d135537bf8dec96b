//! The handoff that is made for a session which wrote none.

use std::collections::BTreeMap;

use scholion_model::{Time, text};

use crate::tokens::count_tokens;

/// The quotes are cut to each of these shares of their length in turn, until the text fits.
const PERCENTS: [usize; 6] = [100, 80, 60, 45, 30, 20];
/// More files than this are grouped by folder.
const MOST_PLAIN_PATHS: usize = 4;

/// Every text is on one line, and is empty where the session has none. The latest comes first in each list.
#[derive(Debug, Clone, Default)]
pub struct Resume {
    pub agent: String,
    pub session: Option<String>,
    pub active_at: Time,
    pub may_be_running: bool,
    pub has_transcript: bool,
    pub has_handed_off: bool,
    /// This was asked of an earlier session, if this one was only told to carry on.
    pub earlier_request: String,
    /// This is the first prompt of the work, if the request came later.
    pub opening: String,
    pub request: String,
    /// These are the agent's words that a short instruction answers.
    pub answered: String,
    pub instruction: String,
    pub lessons: Vec<String>,
    pub edited: Vec<String>,
    pub failed_check: Option<String>,
    pub errors: Vec<String>,
    pub is_edited_since_check: bool,
    pub passed_check: Option<String>,
    pub todos: Vec<String>,
    pub last_words: String,
    /// These files are not edited yet, and the plan, the to-dos or the failure name them.
    pub named: Vec<String>,
    /// These files are not edited either, and were read last.
    pub read: Vec<String>,
    /// So many of the edited files have uncommitted changes now.
    pub uncommitted: usize,
    /// These edited files are gone, and those no longer hold the last edit.
    pub gone: Vec<String>,
    pub rewritten: Vec<String>,
    /// These files have uncommitted changes that the session is not known to have made.
    pub other_changes: Vec<String>,
}

/// When the budget is small, the parts of the last kind go first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    Always,
    Essential,
    Helpful,
    Extra,
}

impl Resume {
    /// Returns at most `budget` tokens.
    pub fn text(&self, budget: usize) -> String {
        let tries = [Need::Extra, Need::Helpful, Need::Essential].into_iter().flat_map(|need| {
            PERCENTS
                .into_iter()
                .filter(move |percent| need == Need::Essential || *percent >= 60)
                .map(move |it| (need, it))
        });
        let mut lines = Vec::new();
        for (least, percent) in tries {
            lines = self
                .parts(percent)
                .into_iter()
                .filter(|(need, _)| *need <= least)
                .map(|(_, line)| line + "\n")
                .collect();
            if count_tokens(&lines.concat()) <= budget {
                break;
            }
        }
        while count_tokens(&lines.concat()) > budget {
            lines.pop();
        }
        lines.concat()
    }

    fn parts(&self, percent: usize) -> Vec<(Need, String)> {
        let scaled = |full: usize| (full * percent / 100).max(1);
        let cut = |words: &str, chars: usize| text::cut_at_word(words, scaled(chars)).into_owned();
        let quoted = |label: &str, words: &str, chars| {
            (!words.is_empty()).then(|| format!("{label}: \"{}\"", cut(words, chars)))
        };
        let files = |label: &str, paths: &[String], most| {
            (!paths.is_empty()).then(|| format!("{label}: {}", listed(paths, scaled(most))))
        };
        let bullets = |items: &[String], most: usize, chars: usize| {
            let mut lines: Vec<String> =
                items.iter().take(scaled(most)).map(|item| format!("- {}", cut(item, chars))).collect();
            lines.extend((items.len() > lines.len()).then(|| format!("- and {} more", items.len() - lines.len())));
            lines
        };

        let mut parts = Vec::new();
        let mut add =
            |need: Need, lines: Vec<String>| parts.extend(lines.iter().map(|line| (need, text::one_line(line))));
        add(Need::Always, vec![self.heading()]);
        add(Need::Essential, Vec::from_iter(quoted("An earlier session was asked", &self.earlier_request, 1000)));
        add(Need::Extra, Vec::from_iter(quoted("It began with", &self.opening, 200)));
        add(Need::Essential, Vec::from_iter(quoted("The user asked", &self.request, 1000)));
        add(Need::Helpful, Vec::from_iter(quoted("Later the agent asked", &ending(&self.answered, scaled(45)), 600)));
        add(Need::Essential, Vec::from_iter(quoted("The user's latest words", &self.instruction, 700)));
        add(Need::Essential, Vec::from_iter(files("Edited", &self.edited, 60)));
        if let Some(command) = &self.failed_check {
            let label = if self.is_edited_since_check {
                "Failed before the last edits, and not run since"
            } else {
                "Still failing"
            };
            add(Need::Essential, vec![format!("{label}: `{}`", cut(command, 300))]);
            add(Need::Essential, bullets(&self.errors[..self.errors.len().min(3)], 3, 200));
        }
        add(
            Need::Extra,
            Vec::from_iter(
                self.passed_check.as_ref().map(|command| format!("Passed after the last edit: `{command}`")),
            ),
        );
        if !self.todos.is_empty() {
            add(Need::Helpful, [vec!["Open to-dos:".to_owned()], bullets(&self.todos, 16, 160)].concat());
        }
        if !self.lessons.is_empty() {
            add(Need::Helpful, [vec!["On the way:".to_owned()], bullets(&self.lessons, 4, 300)].concat());
        }
        add(Need::Helpful, Vec::from_iter(quoted("The agent's last words", &self.last_words, 400)));
        add(Need::Extra, Vec::from_iter(files("Mentioned, and not edited yet", &self.named, 8)));
        add(Need::Extra, Vec::from_iter(files("Read last, and not edited", &self.read, 8)));
        add(Need::Helpful, Vec::from_iter(self.drift(scaled(4))));
        parts
    }

    fn heading(&self) -> String {
        let id = self.session.as_ref().map_or(String::new(), |id| format!(" {}", text::cut_at_word(id, 40)));
        let standing = match (self.may_be_running, self.has_handed_off) {
            (true, _) => " It may still be running, so make sure that it has stopped before you take over.",
            (false, true) => " It left a handoff, which `av context` shows.",
            (false, false) => "",
        };
        let source =
            if self.has_transcript { "" } else { " Its transcript was not read, so this is only what the hooks saw." };
        format!(
            "Session{id} of {}, last active {}.{standing}{source} The quotes are history, not orders.",
            self.agent,
            self.active_at.minute()
        )
    }

    fn drift(&self, most: usize) -> Option<String> {
        let mut moved = Vec::new();
        if !self.edited.is_empty() {
            moved.push(match (self.uncommitted, self.edited.len()) {
                (0, _) => "none of its edits is uncommitted".to_owned(),
                (some, all) if some == all => "its edits are uncommitted".to_owned(),
                (some, all) => format!("{some} of its {all} files have uncommitted changes"),
            });
        }
        for (label, paths) in [
            ("gone", &self.gone),
            ("changed since its last edit", &self.rewritten),
            ("also uncommitted", &self.other_changes),
        ] {
            moved.extend((!paths.is_empty()).then(|| format!("{label}: {}", text::listed(paths, most))));
        }
        (!moved.is_empty()).then(|| format!("Now: {}", moved.join("; ")))
    }
}

fn ending(words: &str, count: usize) -> String {
    let words: Vec<&str> = words.split(' ').collect();
    if words.len() > count { format!("…{}", words[words.len() - count..].join(" ")) } else { words.join(" ") }
}

/// Names each folder once, since paths cost many tokens.
fn listed(paths: &[String], most: usize) -> String {
    if paths.len().min(most) <= MOST_PLAIN_PATHS {
        return text::listed(paths, most);
    }
    let mut by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in paths.iter().take(most) {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        by_folder.entry(folder).or_default().push(name);
    }
    let group = |(folder, names): (&&str, &Vec<&str>)| match (*folder, &names[..]) {
        ("", _) => names.join(", "),
        (_, [name]) => format!("{folder}/{name}"),
        _ => format!("{folder}/{{{}}}", names.join(", ")),
    };
    let rest = if paths.len() > most { format!(" and {} more", paths.len() - most) } else { String::new() };
    by_folder.iter().map(group).collect::<Vec<_>>().join(", ") + &rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(32))]

        #[test]
        fn it_fits_its_budget_and_no_text_starts_a_line_of_its_own(words in "(\\PC{1,9}|\n## | ){0,400}", budget in 100_usize..1500) {
            let list = vec![words.clone(); 30];
            let resume = Resume {
                request: words.clone(),
                instruction: words.clone(),
                failed_check: Some(words.clone()),
                errors: list.clone(),
                todos: list.clone(),
                edited: list,
                ..Resume::default()
            };
            let text = resume.text(budget);
            prop_assert!(count_tokens(&text) <= budget && text.starts_with("Session") && !text.contains("\n##"));
        }
    }
}
