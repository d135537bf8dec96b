//! The replies about records and conventions.

use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Result};

use scholion_model::{short, text};

use crate::ops::audit::AuditReply;
use crate::ops::convention::{ConventionListReply, ConventionReply};
use crate::ops::record::RecordReply;
use crate::ops::search::RecordsReply;
use crate::ops::transfer::import::ImportReply;
use crate::ops::transfer::memory_ref::ExchangeReply;
use crate::ops::transfer::purge::PurgeReply;
use crate::ops::why::{Origin, WhyReply};

impl Display for RecordReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let what = match self.records.as_slice() {
            [record] if !record.anchors.is_empty() => format!("{} @ {}", record.id, text::listed(&record.anchors, 3)),
            records => text::listed(&records.iter().map(|record| &record.id).collect::<Vec<_>>(), 5),
        };
        let verb = if self.spooled { "Spooled" } else { "Recorded" };
        match (&self.task, &self.branch) {
            (Some(task), _) => writeln!(f, "{verb} {what} in task {}", task.slug),
            (None, Some(branch)) => writeln!(f, "{verb} {what} in repo {}, branch {branch}, with no task", self.repo),
            (None, None) => writeln!(f, "{verb} {what} in repo {}, with no task", self.repo),
        }
    }
}

impl Display for RecordsReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        match (self.records.is_empty(), self.truncated) {
            (_, true) => writeln!(f, "More match: add words, or raise --limit"),
            (true, false) => writeln!(f, "No record matches"),
            (false, false) => Ok(()),
        }
    }
}

impl Display for AuditReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        let (Self { disputed, gone, changed, .. }, all) = (self, text::counted(self.checked, "record"));
        if self.in_doubt() == 0 {
            return writeln!(f, "Of {all}, none is changed, gone or disputed");
        }
        writeln!(f, "Of {all}: {changed} changed, {gone} gone, {disputed} disputed")?;
        writeln!(
            f,
            "See each with `av expand ID`; then `av confirm ID`, or replace it with `av record --supersedes ID`"
        )
    }
}

impl Display for WhyReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for Origin { commit, subject, author, time, task } in &self.origins {
            let commit = commit.as_deref().map_or("Uncommitted", short);
            let task = task.as_ref().map(|task| match text::cut_at_word(&task.goal, 400) {
                goal if goal.is_empty() || goal == task.title => format!(" (task {})", task.slug),
                goal => format!(" (task {}: {goal})", task.slug),
            });
            writeln!(
                f,
                "{}",
                text::one_line(&format!("{commit} {} {author}: {subject}{}", time.date(), task.unwrap_or_default()))
            )?;
        }
        f.write_str(if self.records.is_empty() { "No record is on this code\n" } else { scholion_pack::NOTICE })?;
        self.records.iter().try_for_each(|record| writeln!(f, "{}", record.line()))?;
        if self.truncated { writeln!(f, "There are more: name a symbol, or raise --limit") } else { Ok(()) }
    }
}

impl Display for ConventionListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.conventions.is_empty() {
            return writeln!(f, "No conventions. Add one with `av convention add`");
        }
        f.write_str(&text::table(self.conventions.iter().map(|rule| {
            [
                rule.id.clone(),
                rule.glob.clone(),
                if rule.required { "required" } else { "" }.to_owned(),
                rule.summary.clone(),
            ]
        })))
    }
}

impl ImportReply {
    pub fn describe(&self, dry_run: bool, history: bool) -> String {
        let lines: String = self.records.iter().filter(|_| dry_run).map(|record| record.line() + "\n").collect();
        let (verb, added) = (if dry_run { "Would import" } else { "Imported" }, text::tally(&self.added));
        let skipped = if self.skipped == 0 { String::new() } else { format!("; {} already here", self.skipped) };
        let is_empty = self.added.is_empty() && self.skipped == 0;
        let why = if is_empty && history { ": no revert in the history is still in force" } else { "" };
        format!("{lines}{verb} {added}{skipped}{why}\n")
    }
}

impl PurgeReply {
    pub fn describe(&self, dry_run: bool) -> String {
        let counts = BTreeMap::from([
            ("backup", self.backups),
            ("receipt", self.receipts),
            ("other text", self.others + self.rewritten),
        ]);
        let mut parts = self.purged.clone();
        parts.extend((parts.is_empty() || counts.values().any(|count| *count > 0)).then(|| text::tally(&counts)));
        let remotes: String = self.remotes.iter().map(|remote| format!(", also on {remote}")).collect();
        let copies: String = self.unreachable.iter().map(|copy| text::one_line(&format!("- {copy}")) + "\n").collect();
        format!(
            "{} {}{remotes}\nCopies may remain in:\n{copies}",
            if dry_run { "Would purge" } else { "Purged" },
            parts.join(", ")
        )
    }
}

impl ExchangeReply {
    pub fn describe_push(&self, dry_run: bool) -> String {
        self.describe(["Pushed", "Would push", "to"], dry_run)
    }

    pub fn describe_pull(&self, dry_run: bool) -> String {
        self.describe(["Pulled", "Would pull", "from"], dry_run)
    }

    fn describe(&self, [did, would, way]: [&str; 3], dry_run: bool) -> String {
        let listed = self.records.iter().chain(&self.conventions).filter(|_| dry_run).map(|item| {
            let kind = item.kind.map_or(String::new(), |kind| format!(" {kind}"));
            text::one_line(&format!("- {}{kind}: {}", item.id, item.summary)) + "\n"
        });
        let code = if dry_run && !self.records.is_empty() {
            "A record goes with its body, its error, its kept diff and the code under its anchors\n"
        } else {
            ""
        };
        format!(
            "{}{} {} {way} {}\n{code}",
            listed.collect::<String>(),
            if dry_run { would } else { did },
            text::tally(&self.counts),
            self.remote
        )
    }
}

impl ConventionReply {
    pub fn describe_removal(&self) -> String {
        format!("Removed {}\n", self.convention.id)
    }
}

impl ConventionReply {
    pub fn describe_addition(&self) -> String {
        format!("Added {}\n", self.convention.id)
    }
}
