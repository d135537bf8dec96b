//! What an import has read, before it is checked and anchored.

use scholion_model::FailedPart;

use crate::records::draft::NewRecord;

pub(crate) struct Draft {
    pub(crate) new: NewRecord,
    pub(crate) source: String,
    /// Text that may mention its code; the first that does is used.
    pub(crate) mentions: Vec<String>,
    pub(crate) diff: Vec<FailedPart>,
}
