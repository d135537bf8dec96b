//! What the message of a commit that undoes another says.

use scholion_model::{is_hex, record, text};

use crate::ops::transfer::notes::{summary_of, within_limit};
use crate::ops::transfer::revert_reason::{
    ends_a_workaround, from_the_cause, names_a_cause, names_an_accident, with_short_links,
};

/// A change that is only about these is routine, and its undoing teaches nothing about the code.
const ROUTINE: &str = "bump bumps release releases prepare changelog deps dependency dependencies version lockfile";
const BECAUSE: [&str; 4] = [" as ", " because ", " since ", " due to "];

/// What a revert's message says.
#[derive(Debug, PartialEq)]
pub(super) struct Revert {
    /// The subject of what it undid, or its own if it quotes none.
    pub(super) subject: String,
    pub(super) is_quoted: bool,
    pub(super) commits: Vec<String>,
    pub(super) reason: String,
}

impl Revert {
    pub(super) fn read(message: &str) -> Option<Self> {
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        let lower = subject.to_ascii_lowercase();
        let starts_so = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            matches!(words.next(), Some("revert" | "reverts" | "reverted")) && words.next() != Some("to")
        };
        let (mut commits, mut reason, mut says_so) = (Vec::new(), Vec::new(), false);
        for paragraph in body.split("\n\n").map(str::trim) {
            let mut rest =
                paragraph.lines().filter(|line| !is_trailer(line) && !is_label(line)).collect::<Vec<_>>().join(" ");
            while let Some((before, after)) = rest.split_once("This reverts commit ") {
                let (id, after) = after.trim_start().split_at(
                    after.trim_start().find(|c: char| !c.is_alphanumeric()).unwrap_or(after.trim_start().len()),
                );
                commits.extend((id.len() >= 7 && is_hex(id)).then(|| id.to_owned()));
                let after = after
                    .strip_prefix(", reversing changes made to ")
                    .map_or(after, |after| after.trim_start_matches(char::is_alphanumeric));
                (rest, says_so) = (format!("{before} {}", after.trim_start_matches(['.', ',', ' '])), true);
            }
            // A link, a heading or a form's checkbox is no reason.
            let telling = rest
                .split(' ')
                .filter(|word| word.len() > 1 && word.chars().all(|c| c.is_alphabetic() || ",.:'".contains(c)));
            let is_link = (telling.count() < 3 && !names_a_cause(&rest))
                || rest.starts_with(['#', '<'])
                || (rest.starts_with("* ") && subject.starts_with(&rest[2..]))
                || rest.contains("[ ]")
                || rest.contains("[x]")
                || rest.starts_with("This reverts commits");
            reason.extend(
                Some(with_short_links(&text::one_line(&rest)))
                    .filter(|rest| !rest.is_empty() && !is_link && !rest.starts_with("* Revert")),
            );
        }
        if lower.starts_with("reapply \"") {
            return Some(Self {
                subject: format!("Revert {}", &subject["reapply ".len()..]),
                is_quoted: true,
                commits,
                reason: String::new(),
            });
        }
        let is_subject = starts_so(&lower)
            || lower.split_once(": ").is_some_and(|(scope, rest)| !scope.contains(' ') && starts_so(rest));
        // A squashed series may have reverted one of its own commits.
        if !(is_subject || (says_so && !body.contains("* Revert"))) {
            return None;
        }
        let quoted = subject.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"')).filter(|_| is_subject);
        // What follows the quote may only name more changes, as "and its follow-ups" does.
        let after = quoted.map_or("", |(_, after)| without_number(after).trim_start());
        let is_why = after.starts_with([':', ',', '-', '(']) || says_why(&format!(" {after}")) || names_a_cause(after);
        if is_why && after.contains(' ') {
            reason.insert(0, after.trim_start_matches([':', ',', '-', ' ']).to_owned());
        }
        reason.retain(|paragraph| !from_the_cause(paragraph).is_empty());
        Some(Self {
            subject: quoted.map_or(subject, |(inner, _)| inner).to_owned(),
            is_quoted: quoted.is_some(),
            commits,
            reason: reason.join("\n"),
        })
    }

    /// A subject such as "revert #42" says nothing, and one that describes the fix would read as what failed. Each is
    /// replaced by the subject of what it undid, if that is among these ids and subjects.
    pub(super) fn naming_its_change(self, subjects: &[(String, String)]) -> Self {
        let words: Vec<&str> = without_number(&self.subject).split([' ', ',', '.', '(', ')']).collect();
        let is_named = |(id, subject): &&(String, String)| {
            let points_to_it = |word: &&str| match word.starts_with('#') {
                true => subject.ends_with(&format!("({word})")),
                false => word.len() >= 7 && id.starts_with(word),
            };
            words.iter().any(points_to_it) || self.commits.first().is_some_and(|named| id.starts_with(named))
        };
        let after_verb = self
            .subject
            .to_lowercase()
            .split_once("revert")
            .map(|(_, rest)| without_number(rest).split_whitespace().count());
        if self.is_quoted || (after_verb.is_some_and(|count| count > 2) && !self.reason.is_empty()) {
            return self;
        }
        let Some((_, undone)) = subjects.iter().find(is_named) else { return self };
        let is_telling = after_verb.is_none() && !is_routine(&self.subject);
        let own = is_telling.then(|| format!("{}.", self.subject.trim_end_matches('.')));
        let because = BECAUSE.iter().find_map(|word| self.subject.split_once(word));
        let said = own.or(because.map(|(_, why)| why.to_owned())).into_iter().chain([self.reason]);
        Self {
            subject: undone.clone(),
            is_quoted: true,
            reason: said.collect::<Vec<_>>().join(" ").trim().to_owned(),
            commits: self.commits,
        }
    }

    pub(super) fn gives_a_reason(&self) -> bool {
        !self.reason.is_empty() || (!self.is_quoted && says_why(&self.subject))
    }

    /// Returns whether it gives no reason, and either tidies up or does not say which change it undid.
    pub(super) fn says_nothing(&self) -> bool {
        let subject = self.unwrapped().1.to_lowercase();
        let is_tidying = ["chore", "style", "ci", "docs", "wip", "merge"]
            .contains(&subject.split([':', '(', ' ']).next().unwrap_or(""));
        self.reason.is_empty() && (is_tidying || (!self.is_quoted && self.commits.is_empty() && !says_why(&subject)))
    }

    /// Returns how many times over the subject undoes a change, and that change's own subject. An even count brings
    /// it back, as `Reapply "…"` does.
    pub(super) fn unwrapped(&self) -> (usize, &str) {
        let (mut count, mut subject) = (1, self.subject.as_str());
        while let Some((verb, rest)) = subject.split_once(" \"").filter(|_| self.is_quoted) {
            count += match verb.to_lowercase().trim_end_matches(':') {
                "revert" => 1,
                "reapply" => 2,
                _ => break,
            };
            subject = rest.rsplit_once('"').map_or(rest, |(inner, _)| inner);
        }
        (count, subject)
    }

    pub(super) fn is_routine(&self) -> bool {
        is_routine(self.unwrapped().1)
            || names_an_accident(&self.reason)
            || ends_a_workaround(&format!("{} {}", self.subject, self.reason))
    }

    pub(super) fn summary_and_body(&self) -> (String, String) {
        let subject = text::cut_at_word(self.unwrapped().1.trim(), if self.reason.is_empty() { 150 } else { 90 });
        let what = if self.is_quoted { format!("\"{subject}\" was reverted") } else { subject.into_owned() };
        let summary = summary_of(&text::one_line(&if self.reason.is_empty() {
            what
        } else {
            format!("{what}: {}", from_the_cause(&self.reason))
        }));
        let commits = self.commits.iter().map(|id| format!("\n{}{id}", record::REVERTED_COMMIT)).collect::<String>();
        let reason = if summary.ends_with(&self.reason) { "" } else { &self.reason };
        (summary, within_limit(format!("{reason}{commits}").trim()))
    }
}

/// Recognises the roll-back of a release, of a dependency's new version, or of what was never meant to stay.
fn is_routine(subject: &str) -> bool {
    let subject = without_number(subject).to_lowercase();
    let words: Vec<&str> =
        subject.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|it| !it.is_empty()).collect();
    let is_version =
        |word: &&str| word.contains('.') && word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let is_routine = |word: &&str| ROUTINE.split(' ').any(|known| known == *word);
    let is_upgrade = words.iter().any(|word| ["update", "upgrade", "pin", "downgrade"].contains(word));
    let has_version = words.iter().any(is_version);
    (has_version && (is_upgrade || words.len() <= 2 || words.iter().any(is_routine)))
        || words.iter().any(|word| ["deps", "bump", "changelog", "lockfile", "temporarily"].contains(word))
}

fn says_why(subject: &str) -> bool {
    BECAUSE.iter().any(|word| subject.contains(word))
}

/// Recognises a heading of a message's template, such as `Motivation:`.
fn is_label(line: &str) -> bool {
    line.trim().strip_suffix(':').is_some_and(|word| word.starts_with(char::is_uppercase) && !word.contains(' '))
}

fn is_trailer(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(key, _)| {
        !key.contains(' ') && (key.to_lowercase().ends_with("-by") || matches!(key, "Change-Id" | "Av-Task"))
    })
}

/// Returns the subject without the number of a pull request at its end.
pub(super) fn without_number(subject: &str) -> &str {
    subject
        .rsplit_once(" (#")
        .filter(|(_, number)| number.trim_end_matches(')').parse::<u32>().is_ok())
        .map_or(subject, |(start, _)| start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revert_is_told_by_its_message_and_gives_its_reason() {
        let summary = |message: &str| Revert::read(message).map(|revert| revert.summary_and_body().0);
        for (message, expected) in [
            (
                "Revert \"Cache fees\" (#9)\n\nThis reverts commit 0123abcd.\n\nIt served\nstale rates.\n\nSigned-off-by: A",
                Some("\"Cache fees\" was reverted: It served stale rates."),
            ),
            (
                "Revert \"Cache fees\"\n\nThis reverts commit 0123abcd, reversing\nchanges made to 4567abcd.",
                Some("\"Cache fees\" was reverted"),
            ),
            ("fees: revert the cache\n\nReason: too slow", Some("fees: revert the cache: Reason: too slow")),
            (
                "Drop the cache\n\nThis reverts commit 0123abcd because it leaks.",
                Some("Drop the cache: because it leaks."),
            ),
            (
                "Revert \"Reapply \"Cache fees\"\"\n\nReverts shop/shop#9\n\nIt is stale again.",
                Some("\"Cache fees\" was reverted: It is stale again."),
            ),
            (
                "Revert \"Cache fees\" and its follow-ups\n\nReverts the cache from #7.",
                Some("\"Cache fees\" was reverted"),
            ),
            ("Revert \"Cache fees\"\n\nMotivation:\nIt leaks.", Some("\"Cache fees\" was reverted: It leaks.")),
            ("fix: revert to the default on error", None),
            ("Add a revert button", None),
            ("Add fees (#3)\n\n* Revert \"Try it\"\n\nThis reverts commit 0123abcd.", None),
        ] {
            assert_eq!(summary(message).as_deref(), expected, "{message}");
        }
    }

    #[test]
    fn a_revert_that_only_points_at_a_change_is_given_its_subject() {
        let subjects = [("0123abcd99".to_owned(), "Cache fees (#7)".to_owned())];
        let read = |message: &str| Revert::read(message).unwrap().naming_its_change(&subjects);
        for (message, reason) in [
            ("fix: revert PR #7 (#9)", ""),
            ("Revert 0123abc as it leaks", ": it leaks"),
            ("Prepare release 1.4.1\n\nThis reverts commit 0123abcd.", ""),
            ("Read fees afresh\n\nThis reverts commit 0123abcd.", ": Read fees afresh."),
        ] {
            assert_eq!(read(message).summary_and_body().0, format!("\"Cache fees (#7)\" was reverted{reason}"));
        }
        assert!(read("revert the typing changes").says_nothing() && !read("revert #7").says_nothing());
    }

    #[test]
    fn a_release_or_a_new_version_of_a_dependency_is_routine() {
        let is_routine = |subject: &&str| Revert::read(&format!("Revert \"{subject}\"")).unwrap().is_routine();
        assert!(
            ["v1.2.0", "chore: prepare release 0.4.1", "Update mio to 0.8 (#42)", "build(deps): hono"]
                .iter()
                .all(is_routine)
        );
        assert!(Revert::read("Revert \"Cache fees\"\n\nIt went to the wrong branch.").unwrap().is_routine());
        let undone = |reason| Revert::read(&format!("Revert \"A workaround for rounding\"\n\n{reason}")).unwrap();
        assert!(undone("It is no longer needed.").is_routine() && !undone("It broke refunds.").is_routine());
        assert!(!["Release the lock before sleeping", "Wait 0.5 seconds between tries"].iter().any(is_routine));
    }
}
