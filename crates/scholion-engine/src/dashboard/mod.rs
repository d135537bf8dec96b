//! What the person who steers the agents sees, a page at a time. Nothing here changes a task or a ledger.

pub(crate) mod board;
pub(crate) mod changes;
pub(crate) mod details;
pub(crate) mod freshness;
pub(crate) mod inbox;
pub(crate) mod inspector;
pub(crate) mod listing;
pub(crate) mod memory;
pub(crate) mod paged;
pub(crate) mod questions;
pub(crate) mod refresh;
pub(crate) mod task;
pub(crate) mod teams;
pub(crate) mod usage;
pub(crate) mod viewer;
