//! What a person needs to judge a record, beyond what an agent is shown of it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use scholion_model::{Anchor, FailedPart, Freshness, Record, Result};

use crate::context::version::Version;
use crate::records::changed_since::change_since;
use crate::records::code_now::{is_folder, spans};
use crate::records::corrections;
use crate::records::private::PrivatePaths;
use crate::records::reader::{Located, Reader};

/// Each is under the id that its record is shown with.
pub type Details = BTreeMap<String, RecordDetails>;

#[derive(Default)]
pub struct RecordDetails {
    pub version: Version,
    pub anchors: Vec<AnchorDetails>,
    /// This is the change that failed, without its private files.
    pub kept_diff: Vec<FailedPart>,
}

pub struct AnchorDetails {
    /// This is the anchor as it is typed, at the place where its code is now.
    pub name: String,
    pub path: String,
    pub line: Option<u32>,
    pub freshness: Freshness,
    pub has_file: bool,
    pub is_folder: bool,
    /// This is a diff from the code that it kept. It is empty if there is none to show.
    pub change: String,
}

/// Gathers the details of a page's records, against the files that a confirmation would be of.
pub(crate) struct DetailReader<'a> {
    reader: &'a Reader<'a>,
    private: OnceCell<PrivatePaths>,
    details: RefCell<Details>,
}

impl<'a> DetailReader<'a> {
    pub(crate) fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, private: OnceCell::new(), details: RefCell::default() }
    }

    pub(crate) fn add(&self, record: &Record) -> Result<()> {
        let (cx, places) = (self.reader.cx, self.reader.locate(record)?);
        let mut kept_diff = record.diff.clone();
        if !kept_diff.is_empty() {
            self.private()?.withhold(&mut kept_diff);
        }
        let anchors = record.anchors.iter().zip(&places).map(|(anchor, located)| self.of_anchor(anchor, located));
        let details = RecordDetails {
            version: corrections::version(cx, record, Some(&self.reader.code_at(&places)?))?,
            anchors: anchors.collect::<Result<_>>()?,
            kept_diff,
        };
        self.details.borrow_mut().insert(cx.store.record_label(&record.id)?, details);
        Ok(())
    }

    /// Returns those that were added since it was last called.
    pub(crate) fn take(&self) -> Details {
        self.details.take()
    }

    fn of_anchor(&self, anchor: &Anchor, Located { spec, freshness, .. }: &Located) -> Result<AnchorDetails> {
        let files = self.reader.files;
        let mut change = String::new();
        if *freshness == Freshness::Changed {
            let private = self.private()?;
            if !private.contains(&anchor.path) && !private.contains(&spec.path) {
                change = change_since(self.reader.cx, files, anchor, spec)?.diff;
            }
        }
        Ok(AnchorDetails {
            name: spec.to_string(),
            path: spec.path.clone(),
            line: spans(files, spec)?.first().map(|[first, _]| *first),
            freshness: *freshness,
            has_file: files.get(&spec.path)?.exists(),
            is_folder: is_folder(files, &spec.path),
            change,
        })
    }

    fn private(&self) -> Result<&PrivatePaths> {
        if let Some(known) = self.private.get() {
            return Ok(known);
        }
        let paths = PrivatePaths::of(self.reader.cx, Some(&self.reader.working_copy.repo.id))?;
        Ok(self.private.get_or_init(|| paths))
    }
}
