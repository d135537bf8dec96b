//! The replies about records and conventions.

use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Result};

use scholion_model::record::describe_branch;
use scholion_model::{short, text};
use scholion_pack::ShownRecord;

use crate::ops::audit::{AuditAdvice, AuditReply, Concern};
use crate::ops::convention::{ConventionListReply, ConventionReply};
use crate::ops::questions::{QuestionView, QuestionsReply};
use crate::ops::record::RecordReply;
use crate::ops::records::RecordListReply;
use crate::ops::search::RecordsReply;
use crate::ops::transfer::import::ImportReply;
use crate::ops::transfer::memory_ref::ExchangeReply;
use crate::ops::transfer::purge::PurgeReply;
use crate::ops::why::{Origin, WhyReply};

/// An audit prints so many duplicates, and so many captured records.
const MOST_TO_TIDY: usize = 20;

impl Display for RecordReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let what = match self.records.as_slice() {
            [record] if !record.anchors.is_empty() => format!("{} @ {}", record.id, text::listed(&record.anchors, 3)),
            records => text::listed(&records.iter().map(|record| &record.id).collect::<Vec<_>>(), 5),
        };
        let verb = if self.spooled { "Spooled" } else { "Recorded" };
        match (&self.task, &self.branch) {
            (Some(task), _) => writeln!(f, "{verb} {what} in task {}", task.slug),
            (None, Some(branch)) => {
                writeln!(f, "{verb} {what} in repo {}, {}, with no task", self.repo, describe_branch(branch))
            }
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

impl Display for RecordListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for record in &self.records {
            let task = record.task.as_ref().map_or(String::new(), |slug| format!(" in {slug}"));
            writeln!(f, "{} ({}{task}, {})", record.line(), text::one_line(&record.author), record.observed_at.date())?;
        }
        if self.records.is_empty() && self.more == 0 {
            writeln!(f, "{}", if self.page > 1 { "There is no such page" } else { "No record matches" })?;
        }
        if self.more > 0 {
            writeln!(f, "Up to {} more: --page {}", self.more, self.page + 1)?;
        }
        if self.ended > 0 { writeln!(f, "{} superseded or retired: --all", self.ended) } else { Ok(()) }
    }
}

impl QuestionsReply {
    pub fn lines(&self) -> String {
        let line = |QuestionView { id, text, author, created_at, task, branch }: &QuestionView| {
            let work = task
                .as_ref()
                .map(|slug| format!(" in task {slug}"))
                .or(branch.as_ref().map(|name| format!(" on {name}")));
            text::one_line(&format!("- {id} {text} ({author}{}, {})", work.unwrap_or_default(), created_at.date()))
                + "\n"
        };
        self.questions.iter().map(line).collect()
    }
}

impl Display for QuestionsReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.questions.is_empty() {
            true => writeln!(f, "No question is open"),
            false => writeln!(f, "{}To answer one: av answer ID \"TEXT\"", self.lines()),
        }
    }
}

impl Display for AuditReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let advice: BTreeMap<&str, &AuditAdvice> = self.advice.iter().map(|advice| (&*advice.id, advice)).collect();
        let write = |f: &mut Formatter<'_>, record: &ShownRecord| {
            writeln!(f, "{}", record.line())?;
            let Some(AuditAdvice { concern, detail, command, .. }) = advice.get(&*record.id) else { return Ok(()) };
            if !detail.is_empty() {
                writeln!(
                    f,
                    "  {}{}",
                    if *concern == Concern::Changed { "Changed: " } else { "" },
                    text::one_line(detail)
                )?;
            }
            writeln!(f, "  If it {}: {command}", if command.starts_with("av confirm") { "holds" } else { "can go" })
        };
        self.records.iter().try_for_each(|record| write(f, record))?;
        // With `--all`, the first list has these too.
        let others = [
            ("Nearly the same as a newer record:", &self.duplicates, ""),
            ("Captured, and waiting:", &self.captured, "; av records --captured lists them"),
        ];
        for (heading, records, way) in
            others.into_iter().filter(|it| !it.1.is_empty() && self.records.len() < self.checked)
        {
            writeln!(f, "{heading}")?;
            records.iter().take(MOST_TO_TIDY).try_for_each(|record| write(f, record))?;
            if records.len() > MOST_TO_TIDY {
                writeln!(f, "And {} more{way}", records.len() - MOST_TO_TIDY)?;
            }
        }
        let (Self { disputed, gone, changed, .. }, all) = (self, text::counted(self.checked, "record"));
        match self.in_doubt() {
            0 => writeln!(f, "Of {all}, none is changed, gone or disputed"),
            _ => writeln!(f, "Of {all}: {changed} changed, {gone} gone, {disputed} disputed"),
        }?;
        let ways = "`av expand ID` shows one whole. `av confirm ID` keeps it, `av retire ID` ends it, and `av record --supersedes ID` replaces it";
        if self.advice.is_empty() { Ok(()) } else { writeln!(f, "{ways}") }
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
        if self.truncated { writeln!(f, "{} more: --page {}", self.more, self.page + 1) } else { Ok(()) }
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
        let is_empty = self.added.is_empty() && self.skipped == 0 && self.left_out.is_empty();
        let why = if is_empty && history { ": the history has no revert" } else { "" };
        let edited = self.records.iter().filter(|record| record.supersedes.is_some()).count();
        let edited = if edited == 0 { String::new() } else { format!("; {edited} in place of an earlier import") };
        let left_out = if self.left_out.is_empty() {
            String::new()
        } else {
            format!("Left out {}\n", text::tally(&self.left_out))
        };
        let has_loaded = self.left_out.contains_key("always-loaded file");
        let hint = if has_loaded {
            "A client gives an always-loaded file to every session; to import one anyway, name it\n"
        } else {
            ""
        };
        format!("{lines}{verb} {added}{edited}{skipped}{why}\n{left_out}{hint}")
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
