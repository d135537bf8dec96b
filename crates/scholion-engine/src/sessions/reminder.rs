//! Asking an agent, once, to record why it changed what it did.

use std::collections::BTreeSet;

use scholion_code::fingerprint_bytes;
use scholion_model::{Record, Result, Session, short, text};
use scholion_pack::{ChangedFile, ChangedPart};
use scholion_store::Written;
use scholion_vcs::FileChange;

use crate::Engine;
use crate::changes::{changed_files, compare};
use crate::files::Files;
use crate::place::Place;
use crate::site::Site;
use crate::tasks::unexplained;

const MOST_NAMED: usize = 8;

impl Engine {
    pub(super) fn remind(&self, place: &Place) -> Result<Option<String>> {
        let Some(repo) = &place.repo else { return Ok(None) };
        let session = self.own_session(&repo.id)?.unwrap_or_default();
        let task = self.task_in_hand(place)?;
        // An agent that cannot write to the task is not asked to.
        if session.was_reminded
            || task.as_ref().map(|task| Ok(!self.holds(task) || self.lost_claim(task)?.is_some())).transpose()?
                == Some(true)
        {
            return Ok(None);
        }
        let site = self.site(place, task)?;
        let mut records = self.own_records(&site)?;
        if let Some(session) = &self.caller.writer.session {
            records.extend(self.records_written(Written::BySession { repo_id: &repo.id, session }, 200)?);
        }
        // Trunk's older records are about earlier work on the same code.
        records.retain(|own| !site.is_on_trunk() || own.record.created_at >= session.started_at);
        let records: Vec<Record> = records.into_iter().map(|own| own.record).collect();
        let symbols = unexplained(&self.changes_of(&site, &session)?, &records);
        let Some(first) = symbols.first() else { return Ok(None) };

        // Stored first: a reminder that is not remembered would come at every stop.
        let mut is_first = false;
        let is_stored =
            self.update_session(&site, |session| is_first = !std::mem::replace(&mut session.was_reminded, true));
        Ok((is_stored && is_first).then(|| {
            format!(
                "Scholion: no record says why you changed {}. If there is a reason or a dead end that the code does not show, keep it for the next agent, then finish: av record --kind decision|attempt --anchor {} --summary \"what and why\"",
                text::listed(&symbols, MOST_NAMED),
                text::shell_word(&text::one_line(first)),
            )
        }))
    }

    /// What differs now and did not when the session came, and what it has edited and committed since.
    fn changes_of(&self, site: &Site, session: &Session) -> Result<Vec<ChangedFile>> {
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let mut changed = changed_files(site, &disk)?;
        if let Some(head) =
            session.head.as_ref().filter(|head| site.is_on_trunk() && site.status.head.as_ref() != Some(head))
        {
            // It may have edited them in a workspace, and they are here because that task has merged.
            let edited = session.edited.iter().filter(|_| session.task_id.is_none());
            let committed =
                edited.filter(|path| changed.iter().all(|file| file.path != **path)).map(|path| FileChange::edit(path));
            changed.extend(compare(committed.collect(), &disk.at(head), &disk)?);
        }
        let found: BTreeSet<&String> = session.found.iter().collect();
        for file in &mut changed {
            file.parts.retain(|part| !found.contains(&mark(&file.path, part)));
        }
        Ok(changed)
    }

    /// Notes the changes that were there when the caller's session came to the site.
    pub(crate) fn note_found_changes(&self, site: &Site) -> Result<()> {
        if self.own_session(&site.repo.id)?.is_none() {
            return Ok(());
        }
        let index = self.outline_cache(&site.repo);
        let changed = changed_files(site, &Files::on_disk(&site.checkout, index.as_ref()))?;
        let marks = changed
            .iter()
            .flat_map(|file| file.parts.iter().filter(|part| part.symbol.is_some()).map(|part| mark(&file.path, part)));
        self.update_session(site, |session| session.found.extend(marks));
        Ok(())
    }
}

fn mark(path: &str, part: &ChangedPart) -> String {
    short(&fingerprint_bytes([path, part.symbol.as_deref().unwrap_or(""), &part.diff].join("\0").as_bytes())).to_owned()
}
