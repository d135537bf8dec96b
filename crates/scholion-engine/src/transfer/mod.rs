//! Memory on its way in and out: exports, imports, the ref on a remote, and purging.

mod export;
mod import;
mod line;
mod mentions;
mod notes;
mod purge;
mod remote;
mod reverts;

pub use export::MarkdownReply;
pub use import::{ImportFile, ImportReply, ImportRequest};
pub use purge::{PurgeReply, PurgeRequest};
pub use remote::{ExchangeReply, ExchangeRequest};
