//! The dead ends that git's history already holds.

use std::collections::BTreeMap;

use scholion_model::{FailedPart, Kind, Result, is_hex, record, short, text};
use scholion_vcs::LogEntry;

use crate::context::Context;
use crate::ops::transfer::notes::{summary_of, within_limit};
use crate::records::draft::NewRecord;
use crate::records::{index, kept_diff};
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// A record that has yet to be checked and anchored.
pub(crate) struct Draft {
    pub(crate) new: NewRecord,
    pub(crate) source: String,
    /// Text that may mention its code; the first that does is used.
    pub(crate) mentions: Vec<String>,
    pub(crate) diff: Vec<FailedPart>,
}

/// What a revert's message says.
#[derive(Debug, PartialEq)]
struct Revert {
    /// The subject of what it undid, or its own if it quotes none.
    subject: String,
    is_quoted: bool,
    commits: Vec<String>,
    reason: String,
}

/// The oldest comes first. A change that was later applied again is no dead end, and nor is the undoing of a revert.
pub(crate) fn reverts(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<Draft>> {
    let (checkout, head) = (&working_copy.checkout, working_copy.head()?);
    let mut saying: Vec<LogEntry> = checkout.commits_saying("revert", Some(head))?;
    saying.retain(|commit| commit.parents.len() == 1);
    let reverts: Vec<(&LogEntry, Revert)> =
        saying.iter().filter_map(|commit| Some((commit, Revert::read(&commit.message)?))).collect();
    let subjects = if reverts.is_empty() { Vec::new() } else { checkout.subjects(head)? };
    // How far from the head each commit is, and each subject at its latest.
    let ages: BTreeMap<&str, usize> = subjects
        .iter()
        .enumerate()
        .rev()
        .flat_map(|(age, (id, subject))| [(&**id, age), (without_number(subject), age)])
        .collect();
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(checkout, index.as_ref());
    let (mut drafts, mut applied_again, known) = (Vec::new(), 0, cx.store.sources(&working_copy.repo.id)?);
    for (commit, revert) in reverts.iter().rev() {
        let is_named_by = |other: &Revert, id: &str| other.commits.iter().any(|named| id.starts_with(named));
        if Revert::read(&revert.subject).is_some_and(|_| revert.is_quoted)
            || commit.message.starts_with("Reapply")
            || reverts.iter().any(|(other, _)| is_named_by(revert, &other.id))
        {
            continue;
        }
        let is_back = revert.is_quoted
            && ages.get(without_number(&revert.subject)).is_some_and(|age| Some(age) < ages.get(&*commit.id));
        if is_back || reverts.iter().any(|(_, other)| is_named_by(other, &commit.id)) {
            applied_again += 1;
            continue;
        }
        let (parent, source) = (&commit.parents[0], format!("commit {}", short(&commit.id)));
        // One that was imported before will be passed over, so its diff is not needed.
        let changes = if known.contains(&source) { Vec::new() } else { checkout.changes(&commit.id, parent)? };
        let changed = compare(changes, &disk.at(&commit.id), &disk.at(parent))?;
        let (summary, body) = revert.summary_and_body();
        drafts.push(Draft {
            new: NewRecord {
                kind: Kind::Attempt.to_string(),
                summary,
                body,
                observed_at: Some(commit.time.min(cx.store.now())),
                ..NewRecord::default()
            },
            source,
            mentions: vec![changed.iter().map(|file| &*file.path).collect::<Vec<_>>().join(" ")],
            diff: kept_diff::within_limit(cx, &changed, &[]),
        });
    }
    if applied_again > 0 {
        cx.warn(format!("left out {} whose change was applied again later", text::counted(applied_again, "revert")));
    }
    if !checkout.shallow_mark().is_empty() {
        cx.warn("this clone is shallow, so older reverts are missing; `git fetch --unshallow` gets them");
    }
    Ok(drafts)
}

impl Revert {
    fn read(message: &str) -> Option<Self> {
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        let lower = subject.to_ascii_lowercase();
        let starts_so = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            matches!(words.next(), Some("revert" | "reverts" | "reverted")) && words.next() != Some("to")
        };
        let (mut commits, mut reason, mut says_so) = (Vec::new(), Vec::new(), false);
        for paragraph in body.split("\n\n").map(str::trim) {
            let mut rest = paragraph.lines().filter(|line| !is_trailer(line)).collect::<Vec<_>>().join(" ");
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
            let is_link = rest.starts_with("Reverts ") && rest.split(' ').count() == 2;
            reason.extend(
                Some(text::one_line(&rest))
                    .filter(|rest| !rest.is_empty() && !is_link && !rest.starts_with("* Revert")),
            );
        }
        let is_subject = starts_so(&lower)
            || lower.split_once(": ").is_some_and(|(scope, rest)| !scope.contains(' ') && starts_so(rest));
        // A squashed series may have reverted one of its own commits.
        if !(is_subject || (says_so && !body.contains("* Revert"))) {
            return None;
        }
        let quoted = subject.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"')).filter(|_| is_subject);
        if let Some(why) = quoted
            .map(|(_, after)| without_number(after).trim_start_matches([':', ',', '-', ' ']))
            .filter(|why| why.contains(' '))
        {
            reason.insert(0, why.to_owned());
        }
        Some(Self {
            subject: quoted.map_or(subject, |(inner, _)| inner).to_owned(),
            is_quoted: quoted.is_some(),
            commits,
            reason: reason.join("\n"),
        })
    }

    fn summary_and_body(&self) -> (String, String) {
        let subject = text::cut_at_word(&self.subject, if self.reason.is_empty() { 150 } else { 90 });
        let what = if self.is_quoted { format!("\"{subject}\" was reverted") } else { subject.into_owned() };
        let summary = summary_of(&text::one_line(&if self.reason.is_empty() {
            what
        } else {
            format!("{what}: {}", self.reason)
        }));
        let commits = self.commits.iter().map(|id| format!("\n{}{id}", record::REVERTED_COMMIT)).collect::<String>();
        let reason = if summary.ends_with(&self.reason) { "" } else { &self.reason };
        (summary, within_limit(format!("{reason}{commits}").trim()))
    }
}

fn is_trailer(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(key, _)| {
        !key.contains(' ') && (key.to_lowercase().ends_with("-by") || matches!(key, "Change-Id" | "Av-Task"))
    })
}

/// Returns the subject without the number of a pull request at its end.
fn without_number(subject: &str) -> &str {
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
            ("fix: revert to the default on error", None),
            ("Add a revert button", None),
            ("Add fees (#3)\n\n* Revert \"Try it\"\n\nThis reverts commit 0123abcd.", None),
        ] {
            assert_eq!(summary(message).as_deref(), expected, "{message}");
        }
    }
}
