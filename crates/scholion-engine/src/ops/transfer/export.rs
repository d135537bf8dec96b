//! Everything people wrote, as JSON Lines or as a notes file.
//!
//! Local paths, ledgers, receipts and the index stay behind. Code is in git, and travels with the repo.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use schemars::JsonSchema;
use scholion_model::{Code, Error, Repo, Result, Role, text};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::audit;
use crate::ops::audit::AuditRequest;
use crate::ops::transfer::line::{FORMAT, Line};
use crate::records::conventions;
use crate::records::private::PrivatePaths;
use crate::repos::location;
use crate::workspaces::current_task;

const PAGE: usize = 1000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarkdownReply {
    pub markdown: String,
}

/// Writes every repo, or the one named with `--repo`. Each line comes after those it refers to.
pub(crate) fn export(cx: &Context, out: &mut dyn Write) -> Result<()> {
    let mut emit = |line: Line| {
        let written =
            serde_json::to_writer(&mut *out, &line).map_err(std::io::Error::from).and_then(|()| writeln!(out));
        written.map_err(|error| {
            Error::new(Code::Failed, format!("cannot write the export: {error}"), "check where it goes")
        })
    };
    cx.store.read(|| {
        let repos = location::named_or_all_repos(cx)?;
        let mut tasks = cx.store.tasks()?;
        tasks.retain(|task| repos.iter().any(|repo| repo.id == task.repo_id));
        let task_ids: BTreeSet<String> = tasks.iter().map(|task| task.id.clone()).collect();
        emit(Line::Export { format: FORMAT })?;
        repos.iter().cloned().map(Line::Repo).try_for_each(&mut emit)?;
        cx.store.profiles()?.into_iter().map(Line::Agent).try_for_each(&mut emit)?;
        // Without them, a server on the new store would let everyone in.
        if cx.caller.repo.is_none() && cx.require_role(Role::Admin).is_ok() {
            cx.store.tokens()?.into_iter().map(Line::Token).try_for_each(&mut emit)?;
        }
        for task in tasks {
            let (checkpoints, checks) = (cx.store.checkpoints(&task.id)?, cx.store.checks(&task.id)?);
            emit(Line::Task(task))?;
            checkpoints
                .into_iter()
                .map(Line::Checkpoint)
                .chain(checks.into_iter().map(Line::Check))
                .try_for_each(&mut emit)?;
        }
        let events = cx.store.events()?.into_iter().filter(|event| task_ids.contains(&event.task_id));
        events.map(Line::Event).try_for_each(&mut emit)?;
        cx.store.tombstones()?.into_iter().try_for_each(|id| emit(Line::Tombstone { id }))?;
        let mut snippets = BTreeSet::new();
        repos.iter().try_for_each(|repo| each_memory_line(cx, repo, &mut snippets, &mut emit))
    })
}

/// Visits a repo's conventions, and its records with all that belongs to them. A snippet in `written` is left out,
/// and so is the text of private files.
pub(crate) fn each_memory_line(
    cx: &Context,
    repo: &Repo,
    written: &mut BTreeSet<String>,
    visit: &mut dyn FnMut(Line) -> Result<()>,
) -> Result<()> {
    let private = PrivatePaths::of(cx, Some(&repo.id))?;
    each_line_but_snippets(cx, repo, &private, &mut |line| {
        for hash in private.public_snippets(line.anchors()).into_iter().filter(|hash| written.insert(hash.clone())) {
            cx.store.snippet(&hash)?.map_or(Ok(()), |text| visit(Line::Snippet { hash, text }))?;
        }
        visit(line)
    })
}

pub(crate) fn each_line_but_snippets(
    cx: &Context,
    repo: &Repo,
    private: &PrivatePaths,
    visit: &mut dyn FnMut(Line) -> Result<()>,
) -> Result<()> {
    cx.store.conventions(&repo.id)?.into_iter().map(Line::Convention).try_for_each(&mut *visit)?;
    let count = cx.store.record_count(&repo.id)?;
    for from in (0..count).step_by(PAGE) {
        let mut visit_page = || {
            for mut record in cx.store.records_from(&repo.id, from, PAGE)?.into_iter().map(|found| found.record) {
                private.withhold(&mut record.diff);
                let disputes = cx.store.disputes_of(&record.id)?.into_iter().map(Line::Dispute);
                let confirmations = cx.store.confirmations_of(&record.id)?.into_iter().map(Line::Confirmation);
                let retirements = cx.store.retirements_of(&record.id)?.into_iter().map(Line::Retirement);
                let mut lines =
                    [Line::Record(record)].into_iter().chain(disputes).chain(confirmations).chain(retirements);
                lines.try_for_each(&mut *visit)?;
            }
            Ok::<_, Error>(())
        };
        cx.store.remembering(&mut visit_page)?;
        (cx.bulk_progress)((from as usize + PAGE).min(count as usize), count as usize);
    }
    Ok(())
}

/// Returns the caller's repo's conventions and current records, by the file that each is about.
pub(crate) fn export_markdown(cx: &Context) -> Result<MarkdownReply> {
    let repo = current_task::caller_repo(cx)?;
    let mut markdown = format!("# Notes on {}\n", repo.name);
    let rules = conventions::conventions(cx, &repo)?;
    markdown += if rules.is_empty() { "" } else { "\n## Conventions\n\n" };
    for rule in rules {
        let required = if rule.required { ", required" } else { "" };
        markdown += &(text::one_line(&format!("- {} (`{}`{required})", rule.summary, rule.glob)) + "\n");
    }
    let mut by_file: BTreeMap<Option<String>, Vec<ShownRecord>> = BTreeMap::new();
    // A notes file is made to be committed, so what was only captured stays out of it.
    for record in audit::audit(cx, &AuditRequest { all: true })?.records.into_iter().filter(|it| it.captured.is_none())
    {
        let path = record.anchors.first().map(|anchor| anchor.split(':').next().unwrap_or(anchor).to_owned());
        by_file.entry(path).or_default().push(record);
    }
    for (path, mut records) in by_file {
        records.sort_by_key(|record| (record.kind, record.created_at));
        markdown += &format!("\n## {}\n\n", text::one_line(path.as_deref().unwrap_or("General")));
        markdown.extend(records.iter().map(note));
    }
    Ok(MarkdownReply { markdown })
}

fn note(record: &ShownRecord) -> String {
    let kind = record.kind.in_words();
    let anchors = record.anchors.iter().map(|anchor| format!("`{anchor}`"));
    let about: Vec<String> =
        anchors.chain([record.author.clone(), record.observed_at.date()]).chain(record.labels()).collect();
    let line = format!("- **{}{}:** {} ({})", kind[..1].to_uppercase(), &kind[1..], record.summary, about.join(", "));
    let detail = [&record.body].into_iter().chain(&record.error).map(|detail| text::quoted(detail)).collect::<String>();
    detail.lines().fold(text::one_line(&line) + "\n", |note, line| format!("{note}  {line}\n"))
}
