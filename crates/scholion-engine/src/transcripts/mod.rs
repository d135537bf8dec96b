//! Learning from agents' transcripts, and telling where a session stopped. The transcripts are only ever read.

pub(crate) mod capture;
pub(crate) mod consent;
pub(crate) mod edited_code;
pub(crate) mod found;
pub(crate) mod last_session;
pub(crate) mod lessons;
pub(crate) mod paths;
pub(crate) mod resume;
