//! Erasing what should never have been stored.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use scholion_model::{Convention, Error, IoContext, Record, Result, Task, is_hex, short, text};
use scholion_store::backups_of;
use serde::Serialize;

use super::line::Line;
use crate::Engine;

const MASK: &str = "[purged]";
/// Anything shorter is in most records.
const LEAST_CHARS: usize = 4;

#[derive(Debug, Default)]
pub struct PurgeRequest {
    /// Of records or conventions.
    pub ids: Vec<String>,
    /// Whatever holds this, in any repo and in any case of its ASCII letters.
    pub text: Option<String>,
    pub dry_run: bool,
}

/// It names what was erased, and never quotes it.
#[derive(Debug, Default, Serialize)]
pub struct PurgeReply {
    /// The ids of the records and conventions.
    pub purged: Vec<String>,
    /// How many disputes, confirmations and pieces of anchored code went by themselves.
    pub others: usize,
    /// How many tasks, events, checks and prompts had it taken out.
    pub rewritten: usize,
    pub receipts: usize,
    pub backups: usize,
    /// The remotes whose memory ref it was taken from.
    pub remotes: Vec<String>,
    /// Where copies may remain.
    pub unreachable: Vec<String>,
}

impl Engine {
    pub fn purge(&self, request: &PurgeRequest) -> Result<PurgeReply> {
        self.require_writable("")?;
        let needle = request.text.as_deref().map(|text| text.trim().to_ascii_lowercase());
        if needle.as_ref().map_or(request.ids.is_empty(), |needle| needle.chars().count() < LEAST_CHARS) {
            return Err(Error::bad_input(
                "that is too little to purge by",
                "give an id, or --match with at least 4 characters",
            ));
        }
        let needle = needle.as_deref();
        let is_doomed = |line: &Line| needle.is_some_and(|needle| line.texts().iter().any(|text| holds(text, needle)));
        let (mut reply, mut retitled) = (PurgeReply::default(), Vec::new());
        self.store.write_unless(request.dry_run, || {
            let mut lines = request.ids.iter().map(|id| self.line_named(id)).collect::<Result<Vec<_>>>()?;
            for repo in self.store.repos()?.iter().filter(|_| needle.is_some()) {
                self.each_memory_line(repo, &mut BTreeSet::new(), &mut |line| {
                    lines.extend(Some(line).filter(is_doomed));
                    Ok(())
                })?;
            }
            self.erase_lines(&lines, &mut reply)?;
            needle.map_or(Ok(()), |needle| self.erase_text(needle, &mut reply).map(|tasks| retitled = tasks))
        })?;
        // A mistyped purge must not cost the backups, and one that was cut short must still reach them.
        let is_found = !reply.purged.is_empty() || reply.others + reply.rewritten + reply.receipts > 0;
        let backups = self.backups_holding(needle.filter(|_| !is_found));
        reply.backups = backups.len();
        if !request.dry_run {
            // A task's jj store describes each checkpoint by the task's title.
            retitled
                .iter()
                .try_for_each(|task| self.lock_checkpoints(task).map(|store| _ = store.discard_unless_used()))?;
            reply.unreachable = if is_found { self.scrub()? } else { self.scrub_store(&backups)? };
        }
        self.purge_elsewhere(request, &is_doomed, &mut reply)?;
        Ok(reply)
    }

    fn line_named(&self, id: &str) -> Result<Line> {
        match id.trim().strip_prefix("cnv:").filter(|prefix| prefix.len() >= 4 && is_hex(prefix)) {
            Some(prefix) => {
                let mut found = self.store.conventions(&self.caller_repo()?.id)?;
                found.retain(|rule| rule.id.starts_with(prefix));
                found
                    .pop()
                    .filter(|_| found.is_empty())
                    .map_or_else(|| self.convention_named(id), Ok)
                    .map(Line::Convention)
            }
            None => Ok(Line::Record(self.record_named(id)?.record)),
        }
    }

    fn erase_lines(&self, lines: &[Line], reply: &mut PurgeReply) -> Result<()> {
        for line in lines {
            match line {
                Line::Record(Record { id, .. }) => reply.purged.push(self.store.record_label(id)?),
                Line::Convention(rule) => reply.purged.push(Convention::label(&rule.id)),
                _ => reply.others += 1,
            }
        }
        for line in lines {
            let [rewritten, receipts] = line.ids().first().map_or(Ok([0, 0]), |id| self.erase_traces(id))?;
            (reply.rewritten, reply.receipts) = (reply.rewritten + rewritten, reply.receipts + receipts);
            line.ids().first().map_or(Ok(false), |id| self.store.erase(id))?;
        }
        for line in lines {
            if let Line::Record(Record { supersedes: Some(old), .. }) = line
                && self.store.record(old)?.is_some()
                && self.store.superseded_by(old)?.is_none()
            {
                self.warn(format!(
                    "{} is current again, since what superseded it is purged",
                    self.store.record_label(old)?
                ));
            }
        }
        self.close_gaps()
    }

    /// For a tombstone from elsewhere. Returns whether it was new.
    ///
    /// After the last one, call [`Self::close_gaps`] in the transaction and [`Self::scrub_or_warn`] outside it.
    pub(super) fn erase(&self, id: &str) -> Result<bool> {
        self.erase_traces(id).and_then(|_| self.store.erase(id))
    }

    pub(super) fn close_gaps(&self) -> Result<()> {
        self.store.repos()?.iter().try_for_each(|repo| self.store.close_gaps(&repo.id))
    }

    /// What quotes the thing with this id, or is kept for it alone. Returns how many events and receipts that is.
    fn erase_traces(&self, id: &str) -> Result<[usize; 2]> {
        let mut events = 0;
        if let Some(record) = self.store.record(id)? {
            let quotes = [format!("{}: {}", record.kind, record.summary), record.summary.clone()];
            events = record.task_id.as_ref().map_or(Ok(0), |task| self.store.mask_events(task, &quotes, MASK))?;
            let confirmations = self.store.confirmations_of(id)?.into_iter().map(Line::Confirmation);
            for hash in confirmations.chain([Line::Record(record)]).flat_map(|line| line.snippets()) {
                self.store.release_snippet(&hash, id)?;
            }
        }
        let record_id = self.store.disputed_by(id)?;
        Ok([events, self.store.remove_receipts(&format!(":{}", short(record_id.as_deref().unwrap_or(id))))?])
    }

    /// From all that belongs to no record. Returns the tasks that held it.
    fn erase_text(&self, needle: &str, reply: &mut PurgeReply) -> Result<Vec<Task>> {
        for hash in self.store.snippets_where(&|text| holds(text, needle))? {
            reply.others += usize::from(self.store.erase(&hash)?);
        }
        let rewritten = self.store.rewrite_free_text(&|text| holds(text, needle).then(|| masked(text, needle)))?;
        let in_json = serde_json::to_string(needle).map_err(Error::unexpected)?;
        reply.rewritten += rewritten.len();
        reply.receipts += self.store.remove_receipts(&in_json[1..in_json.len() - 1])?;
        let mut tasks = self.store.tasks()?;
        tasks.retain(|task| rewritten.contains(&("tasks", task.id.clone())));
        for task in &tasks {
            // A slug may hold only the start of it, so one that the title no longer gives is replaced.
            if !task.slug.starts_with(&text::slug(&task.title)) {
                reply.receipts += self.store.remove_receipts(&task.slug)?;
                let slug = self.free_slug(&task.repo_id, &text::slug(&task.title), |_| true)?;
                self.warn(format!("task {} is now named {slug}", short(&task.id)));
                self.store.save_task(&Task { slug, ..task.clone() })?;
            }
        }
        Ok(tasks)
    }

    /// For an import or a pull, whose reply has no list of copies. Call it outside any transaction.
    pub(super) fn scrub_or_warn(&self) -> Result<()> {
        self.scrub()?.iter().for_each(|copy| self.warn(format!("purged text may remain in {copy}")));
        Ok(())
    }

    /// Clears deleted text from the store's free pages and log, the indexes and the backups. Returns what it could not.
    fn scrub(&self) -> Result<Vec<String>> {
        self.store.repos()?.iter().try_for_each(|repo| self.reset_indexes(repo))?;
        self.scrub_store(&self.backups_holding(None))
    }

    fn scrub_store(&self, backups: &[PathBuf]) -> Result<Vec<String>> {
        backups.iter().try_for_each(|backup| fs::remove_file(backup).doing("remove", backup))?;
        let mut remains = Vec::from_iter(self.store.scrub()?.map(str::to_owned));
        let own = self.settings.store_path();
        remains.extend((self.is_shared() && own.exists()).then(|| format!("{}, which is not in use", own.display())));
        Ok(remains)
    }

    /// All of them if there is no `needle`.
    fn backups_holding(&self, needle: Option<&str>) -> Vec<PathBuf> {
        let all = backups_of(&self.settings.store_path())
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let has =
            |path: &PathBuf, needle| fs::read(path).is_ok_and(|bytes| holds(&String::from_utf8_lossy(&bytes), needle));
        all.filter(|path| needle.is_none_or(|needle| has(path, needle))).collect()
    }

    fn purge_elsewhere(
        &self,
        request: &PurgeRequest,
        is_doomed: &dyn Fn(&Line) -> bool,
        reply: &mut PurgeReply,
    ) -> Result<()> {
        let place = self.place()?;
        for repo in self.registered_repos()? {
            let checkout = self.home_checkout(&place, &repo);
            for remote in self.store.memory_remotes(&self.machine, &repo.id)? {
                match checkout
                    .clone()
                    .and_then(|checkout| self.publish(&repo, &checkout, &remote, &[], is_doomed, request.dry_run))
                {
                    Ok(sent) if sent.counts.is_empty() && (!request.dry_run || reply.purged.is_empty()) => {}
                    Ok(_) => {
                        reply.unreachable.push(format!(
                            "{remote} until git collects its garbage, and other machines until they pull"
                        ));
                        reply.remotes.push(remote);
                    }
                    Err(error) => reply.unreachable.push(format!(
                        "the memory ref on {remote} ({error}); run `av memory push` when it can be reached"
                    )),
                }
            }
            let (Some(text), Ok(checkout)) = (request.text.as_deref().map(str::trim), checkout) else { continue };
            let commits: Vec<String> =
                checkout.commits_saying(text, None)?.iter().map(|commit| short(&commit.id).to_owned()).collect();
            reply.unreachable.extend(
                (!commits.is_empty())
                    .then(|| format!("the messages of commits in {}: {}", repo.name, text::listed(&commits, 5))),
            );
            let tasks = self.store.unfinished_tasks()?.into_iter().filter(|task| task.repo_id == repo.id && !task.here);
            let workspaces = tasks.filter_map(|task| self.find_workspace(&place, &repo, &task).ok().flatten());
            for checkout in [checkout].into_iter().chain(workspaces) {
                let (files, root) = (checkout.files_holding(text)?, checkout.root.display().to_string());
                reply
                    .unreachable
                    .extend((!files.is_empty()).then(|| format!("files in {root}: {}", text::listed(&files, 5))));
                if [text.to_owned(), text::slug(text)].iter().any(|form| holds(&root, &form.to_ascii_lowercase())) {
                    reply
                        .unreachable
                        .push(format!("the name of the folder {root} and the store's note of it, until its task ends"));
                }
            }
        }
        reply.unreachable.push(
            "git's history and checkpoints if a file held it, what `export` and `handoff --export` wrote, and agents' transcripts".to_owned(),
        );
        Ok(())
    }
}

fn holds(text: &str, needle: &str) -> bool {
    text.to_ascii_lowercase().contains(needle)
}

fn masked(text: &str, needle: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.to_ascii_lowercase().match_indices(needle) {
        kept.extend([&text[from..at], MASK]);
        from = at + needle.len();
    }
    kept + &text[from..]
}
