//! Saying that a record is wrong, or that it still holds.

use schemars::JsonSchema;
use scholion_model::{
    Anchor, AnchorSpec, Confirmation, Dispute, Error, Freshness, Kind, Record, Result, Time, limits, text,
};
use scholion_pack::ShownDispute;
use scholion_store::Cue;
use serde::{Deserialize, Serialize};

use super::{Reader, RecordsReply, Resolver, Snippets};
use crate::files::Files;
use crate::site::Site;
use crate::{Engine, new_id};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DisputeRequest {
    pub id: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConfirmRequest {
    pub id: String,
    /// In place of the record's own.
    #[serde(default)]
    pub anchors: Vec<String>,
}

/// New anchors for some records, ready to be stored.
#[derive(Default)]
pub(crate) struct Renewals {
    records: Vec<(Record, Vec<Anchor>)>,
    snippets: Snippets,
}

impl Engine {
    /// Anyone may dispute any record. The record stays, and is never again shown without the dispute.
    pub fn dispute(&self, request: &DisputeRequest) -> Result<RecordsReply> {
        limits::check_text("the reason", &request.reason)?;
        let reason = text::one_line(&self.redacted(&request.reason));
        if reason.is_empty() {
            return Err(Error::bad_input("the reason is empty", "say what is wrong with --reason"));
        }
        let record = self.record_named(&request.id)?.record;
        let site = self.site_in_repo(&record.repo_id)?;
        self.store.write(|| {
            let is_said = |said: &ShownDispute| {
                said.author == self.agent() && said.reason == reason && said.answered_by.is_none()
            };
            if !self.shown_disputes(&record)?.iter().any(is_said) {
                let (record_id, author, created_at) =
                    (record.id.clone(), self.agent().to_owned(), self.after_corrections(&record)?);
                self.store.add_dispute(&Dispute { id: new_id(), record_id, reason, author, created_at })?;
            }
            Ok(())
        })?;
        self.show_corrected(&site, &record.id)
    }

    /// Ties the record to its code as the caller has it now.
    pub fn confirm(&self, request: &ConfirmRequest) -> Result<RecordsReply> {
        limits::check_anchors(request.anchors.len())?;
        let record = self.record_named(&request.id)?.record;
        if let Some(newer) = self.store.superseded_by(&record.id)? {
            let newer = self.store.record_label(&newer)?;
            return Err(Error::wrong_state(
                format!("it is superseded by {newer}"),
                format!("to bring it back, record it again with --supersedes {newer}"),
            ));
        }
        let site = self.site_in_repo(&record.repo_id)?;
        let (anchors, snippets) = self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let (reader, mut resolver) = (Reader::new(self, &site, &disk), Resolver::new(self, &site, &disk)?);
            let mut specs = request.anchors.iter().map(|typed| resolver.resolve(typed)).collect::<Result<Vec<_>>>()?;
            if specs.is_empty() {
                specs = self.places_to_confirm(&reader, &record)?;
            }
            Ok((specs.iter().map(|spec| resolver.anchor(spec)).collect::<Result<Vec<_>>>()?, resolver.snippets))
        })?;
        self.store
            .write(|| self.store_snippets(&snippets).and_then(|()| self.add_confirmation(&record, anchors, false)))?;
        self.show_corrected(&site, &record.id)
    }

    fn places_to_confirm(&self, reader: &Reader<'_>, record: &Record) -> Result<Vec<AnchorSpec>> {
        let places = reader.locate(record)?;
        if reader.show_at(record, &places)?.is_elsewhere() {
            return Err(Error::wrong_state(
                "its code is only on another branch",
                "confirm it there, or name other code with --anchor",
            ));
        }
        let mut specs = Vec::new();
        for place in places {
            if place.freshness != Freshness::Gone {
                specs.push(place.spec);
            } else if reader.files.get(&place.spec.path)?.exists() {
                self.warn(format!("{} is gone, so the whole file is used", place.spec));
                specs.push(AnchorSpec { symbol: None, line: None, ..place.spec });
            } else {
                self.warn(format!("{} is gone, and no longer an anchor; name other code with --anchor", place.spec));
            }
        }
        Ok(specs)
    }

    /// The task's records whose code it has since edited or moved. Whoever hands the work in confirms them.
    pub(crate) fn renewals(&self, site: &Site) -> Result<Renewals> {
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let (reader, mut resolver) = (Reader::new(self, site, &disk), Resolver::new(self, site, &disk)?);
        let mut records = Vec::new();
        for record in self.own_records(site)?.into_iter().map(|own| own.record).filter(Record::is_lesson) {
            let mut anchors = Vec::new();
            for old in &record.anchors {
                // Judged as it will be once the task has merged.
                let place = reader.locate_anchor(old, record.kind == Kind::Decision)?;
                // A decision about deleted code is void; a dead end often ends in just that.
                let is_kept = place.freshness == Freshness::Fresh
                    || (place.freshness == Freshness::Gone && record.kind != Kind::Attempt);
                anchors.push(if is_kept || old.line.is_some() { old.clone() } else { resolver.anchor(&place.spec)? });
            }
            if anchors != record.anchors {
                records.push((record, anchors));
            }
        }
        Ok(Renewals { records, snippets: resolver.snippets })
    }

    /// Call it inside a transaction.
    pub(crate) fn store_renewals(&self, renewals: &Renewals) -> Result<()> {
        self.store_snippets(&renewals.snippets)?;
        renewals.records.iter().try_for_each(|(record, anchors)| self.add_confirmation(record, anchors.clone(), true))
    }

    pub(super) fn add_confirmation(&self, record: &Record, anchors: Vec<Anchor>, is_automatic: bool) -> Result<()> {
        let (record_id, author, created_at) =
            (record.id.clone(), self.agent().to_owned(), self.after_corrections(record)?);
        self.store_confirmation(
            record,
            &Confirmation { id: new_id(), record_id, anchors, is_automatic, author, created_at },
        )
        .map(drop)
    }

    /// Returns whether it was new.
    pub(crate) fn store_confirmation(&self, record: &Record, confirmation: &Confirmation) -> Result<bool> {
        confirmation.anchors.iter().try_for_each(|anchor| self.store.add_cue(record, Cue::Confirmed, &anchor.path))?;
        self.store.add_confirmation(confirmation)
    }

    /// Now, or later if another machine's clock runs ahead: corrections take effect in the order of their times.
    fn after_corrections(&self, record: &Record) -> Result<Time> {
        let disputed = self.store.disputes_of(&record.id)?.pop().map(|last| last.created_at);
        let confirmed = self.store.confirmations_of(&record.id)?.pop().map(|last| last.created_at);
        Ok(disputed.max(confirmed).map_or(self.store.now(), |last| self.store.now().max(Time(last.0 + 1))))
    }

    pub(crate) fn shown_disputes(&self, record: &Record) -> Result<Vec<ShownDispute>> {
        let show = |dispute: Dispute| {
            let confirmations = self.store.confirmations_of(&record.id)?;
            let answer =
                confirmations.into_iter().rfind(|later| !later.is_automatic && later.created_at > dispute.created_at);
            Ok(ShownDispute {
                author: dispute.author,
                reason: dispute.reason,
                answered_by: answer.map(|answer| answer.author),
            })
        };
        self.store.disputes_of(&record.id)?.into_iter().map(show).collect()
    }

    fn show_corrected(&self, site: &Site, id: &str) -> Result<RecordsReply> {
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let shown = Reader::new(self, site, &disk).show(&self.record_named(id)?.record)?;
        Ok(RecordsReply { records: vec![shown], truncated: false })
    }

    /// The caller's own site if it is in that repo, or else the repo's checkout.
    pub(crate) fn site_in_repo(&self, repo_id: &str) -> Result<Site> {
        let mut place = self.place()?;
        if place.repo.as_ref().is_none_or(|repo| repo.id != repo_id) {
            (place.repo, place.checkout) = (self.repo_with_id(repo_id)?, None);
        }
        self.site(&place, self.current_task(&place)?.filter(|task| task.repo_id == repo_id))
    }
}
