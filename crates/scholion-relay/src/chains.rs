//! A store's records as one chain of revisions for each task.

use std::collections::{BTreeMap, BTreeSet};

use crate::outcome::Result;
use crate::{Code, Record};

pub(crate) const MOST_RECORDS: usize = 512;

/// A record and the bytes of its file.
pub(crate) struct Stored {
    pub(crate) record: Record,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) struct Chains {
    pub(crate) by_id: BTreeMap<String, Stored>,
    /// The id of each task's current revision.
    tips: BTreeMap<String, String>,
}

impl Chains {
    /// Takes each file's id and bytes. One bad file or broken chain fails all, since any answer might then be wrong.
    pub(crate) fn read(files: impl Iterator<Item = Result<(String, Vec<u8>)>>) -> Result<Self> {
        let mut by_id = BTreeMap::new();
        for file in files {
            let (id, bytes) = file?;
            let invalid = |fault: &str| Code::StoreInvalid.because(format!("record {id}: {fault}"));
            let record = Record::read(&bytes).map_err(|fault| invalid(&fault))?;
            if record.id() != id || record.created_at.is_none() {
                return Err(invalid("it lacks its own id or its time"));
            }
            by_id.insert(id, Stored { record, bytes });
        }
        let records = || by_id.values().map(|stored| &stored.record);
        let followed: BTreeSet<&str> = records().filter_map(|record| record.predecessor.as_deref()).collect();
        let (mut tips, mut reached) = (BTreeMap::new(), BTreeSet::new());
        let broken = |id: &str| Code::StoreInvalid.because(format!("the chain of revisions is broken at record {id}"));
        for tip in records().filter(|record| !followed.contains(record.id())) {
            if tips.insert(tip.task_key.clone(), tip.id().to_owned()).is_some() {
                return Err(broken(tip.id()));
            }
            let mut next = Some(tip.id());
            while let Some(id) = next {
                let record = by_id.get(id).map(|stored| &stored.record);
                let is_link = |record: &&Record| {
                    (&record.task_key, &record.project_key) == (&tip.task_key, &tip.project_key) && reached.insert(id)
                };
                next = record.filter(is_link).ok_or_else(|| broken(id))?.predecessor.as_deref();
            }
        }
        // What no tip leads to is in a cycle.
        match by_id.keys().find(|id| !reached.contains(id.as_str())) {
            Some(id) => Err(broken(id)),
            None => Ok(Self { by_id, tips }),
        }
    }

    pub(crate) fn current(&self, task_key: &str) -> Option<&Record> {
        self.by_id.get(self.tips.get(task_key)?).map(|stored| &stored.record)
    }

    pub(crate) fn all_current(&self) -> impl Iterator<Item = &Record> {
        self.tips.keys().filter_map(|task_key| self.current(task_key))
    }

    pub(crate) fn is_current(&self, record: &Record) -> bool {
        self.tips.get(&record.task_key).is_some_and(|tip| tip == record.id())
    }

    pub(crate) fn check_successor(&self, record: &Record) -> Result<()> {
        let fault = match self.current(&record.task_key) {
            None if record.predecessor.is_some() => {
                "the task has no record yet, so `predecessor` must be null".to_owned()
            }
            Some(current) if record.predecessor != current.record_id => {
                format!("`predecessor` is not the task's current revision, {}", current.id())
            }
            Some(current) if record.project_key != current.project_key => {
                "`project_key` differs from the predecessor's".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Code::Conflict.because(fault))
    }
}
