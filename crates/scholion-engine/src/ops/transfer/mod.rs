//! Memory on its way in and out: exports, imports, the ref on a remote, and purging.

pub(crate) mod draft;
pub(crate) mod erase;
pub(crate) mod export;
pub(crate) mod import;
pub(crate) mod import_line;
pub(crate) mod large_import;
pub(crate) mod line;
pub(crate) mod line_file;
pub(crate) mod memory_ref;
pub(crate) mod mentions;
pub(crate) mod notes;
pub(crate) mod publish;
pub(crate) mod purge;
pub(crate) mod reimport;
pub(crate) mod revert_message;
pub(crate) mod revert_reason;
pub(crate) mod reverts;
pub(crate) mod sessions;
