//! Records as one reader sees them: against its files, and from its task or branch.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use scholion_code::{FINGERPRINT_VERSION, Outline};
use scholion_model::{Anchor, Form, Freshness, Kind, Record, Result, Task, TaskState, short};
use scholion_pack::{ShownDispute, ShownRecord};

use super::anchors::{excerpt, line_fingerprint};
use crate::Engine;
use crate::files::Files;
use crate::site::{Site, trunk_tip};

pub(crate) struct Reader<'a> {
    engine: &'a Engine,
    site: &'a Site,
    files: &'a Files<'a>,
    trunk: OnceCell<Option<String>>,
    /// By branch and commit.
    landed: RefCell<BTreeMap<[Option<String>; 2], bool>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(engine: &'a Engine, site: &'a Site, files: &'a Files<'a>) -> Self {
        Self { engine, site, files, trunk: OnceCell::new(), landed: RefCell::default() }
    }

    /// A record that was written a moment ago, of which nothing can be in doubt.
    pub(crate) fn show_new(engine: &Engine, record: &Record, task: Option<&Task>) -> Result<ShownRecord> {
        Ok(ShownRecord {
            id: engine.store.record_label(&record.id)?,
            kind: record.kind,
            summary: record.summary.clone(),
            body: record.body.clone(),
            anchors: record.anchors.iter().map(Anchor::to_string).collect(),
            main_anchor: 0,
            freshness: Freshness::Fresh,
            author: record.author.clone(),
            task: task.map(|task| task.slug.clone()),
            branch: record.branch.clone(),
            not_on_trunk: None,
            created_at: record.created_at,
            observed_at: record.observed_at,
            supersedes: record.supersedes.as_ref().map(|id| engine.store.record_label(id)).transpose()?,
            superseded_by: None,
            disputes: Vec::new(),
            verdict: record.verdict,
        })
    }

    pub(crate) fn show(&self, record: &Record) -> Result<ShownRecord> {
        let store = &self.engine.store;
        let task = record.task_id.as_ref().map(|id| store.task(id)).transpose()?.flatten();
        let disputes = store.disputes_of(&record.id)?.into_iter();
        Ok(ShownRecord {
            freshness: Freshness::of_all(&self.verdicts(record, task.as_ref())?),
            not_on_trunk: self.unlanded_work(record, task.as_ref())?,
            superseded_by: store.superseded_by(&record.id)?.map(|id| store.record_label(&id)).transpose()?,
            disputes: disputes.map(|dispute| ShownDispute { author: dispute.author, reason: dispute.reason }).collect(),
            ..Self::show_new(self.engine, record, task.as_ref())?
        })
    }

    /// One for each anchor.
    pub(crate) fn verdicts(&self, record: &Record, task: Option<&Task>) -> Result<Vec<Freshness>> {
        let landed = record.kind == Kind::Decision && task.is_some_and(|task| task.state == TaskState::Merged);
        record.anchors.iter().map(|anchor| self.verdict(anchor, landed)).collect()
    }

    fn verdict(&self, anchor: &Anchor, landed: bool) -> Result<Freshness> {
        if anchor.line.is_some() {
            // The line may have shifted, so any line that reads the same will do.
            let file = self.files.get(&anchor.path)?;
            let lines: Vec<String> = file.text().into_iter().flat_map(str::lines).map(line_fingerprint).collect();
            return Ok(anchor.freshness(&lines, landed));
        }
        let Some(current) = excerpt(self.files, &anchor.spec())? else { return Ok(anchor.freshness(&[], landed)) };
        if anchor.version == FINGERPRINT_VERSION {
            return Ok(anchor.freshness(&[current.fingerprint], landed));
        }
        // Fingerprints of another version cannot be compared, so both sides are made again from their text.
        let from_text = |text: &str| Outline::of(&anchor.path, text).excerpt(text, None).map(|whole| whole.fingerprint);
        let renew = |form: &Option<Form>| -> Result<Option<Form>> {
            let Some(Form { snippet: Some(hash), .. }) = form else { return Ok(form.clone()) };
            let fingerprint = self.engine.store.snippet(hash)?.and_then(|text| from_text(&text));
            Ok(fingerprint.map(|fingerprint| Form { fingerprint, snippet: None }).or_else(|| form.clone()))
        };
        let renewed = Anchor { written: renew(&anchor.written)?, base: renew(&anchor.base)?, ..anchor.clone() };
        Ok(renewed
            .freshness(&from_text(&current.text).into_iter().chain([current.fingerprint]).collect::<Vec<_>>(), landed))
    }

    fn unlanded_work(&self, record: &Record, task: Option<&Task>) -> Result<Option<String>> {
        if let Some(task) = task {
            let is_own = self.site.task.as_ref().is_some_and(|own| own.id == task.id);
            let state = if task.state == TaskState::Abandoned { "abandoned task" } else { "task" };
            return Ok((!is_own && task.state != TaskState::Merged).then(|| format!("{state} {}", task.slug)));
        }
        let is_own = match &record.branch {
            Some(_) => record.branch == self.site.status.branch,
            None => {
                self.site.task.is_none() && self.site.status.branch.is_none() && record.head == self.site.status.head
            }
        };
        if record.base.is_none() || is_own || self.has_landed(record)? {
            return Ok(None);
        }
        Ok(Some(match &record.branch {
            Some(branch) => format!("branch {branch}"),
            None => format!("work on top of {}", short(record.head.as_deref().unwrap_or(""))),
        }))
    }

    /// Whether trunk has the branch's commits or, after a squash, the code that the record was written about.
    fn has_landed(&self, record: &Record) -> Result<bool> {
        let checkout = &self.site.checkout;
        if self.trunk.get().is_none() {
            let _ = self.trunk.set(trunk_tip(checkout, &self.site.repo)?);
        }
        let Some(Some(trunk)) = self.trunk.get() else { return Ok(false) };
        let key = [record.branch.clone(), record.head.clone()];
        if !self.landed.borrow().contains_key(&key) {
            let tip = record
                .branch
                .as_ref()
                .map(|branch| checkout.tip_of(branch))
                .transpose()?
                .flatten()
                .or(record.head.clone());
            let landed =
                tip.filter(|tip| Some(tip) != record.base.as_ref()).map(|tip| checkout.is_ancestor(&tip, trunk));
            self.landed.borrow_mut().insert(key.clone(), landed.transpose()?.unwrap_or(false));
        }
        if self.landed.borrow().get(&key) == Some(&true) {
            return Ok(true);
        }
        let Some(edited) =
            record.anchors.iter().find(|anchor| anchor.written.is_some() && anchor.written != anchor.base)
        else {
            return Ok(false);
        };
        let on_trunk = self.files.at(trunk);
        Ok(Reader::new(self.engine, self.site, &on_trunk).verdict(edited, true)? == Freshness::Fresh)
    }
}
