//! Every reply as text. The CLI and the MCP tools print these, and word no reply of the engine's themselves.

pub(crate) mod pickup;
pub(crate) mod records;
pub(crate) mod sessions;
pub(crate) mod tasks;
pub(crate) mod teams;
pub(crate) mod tools;
pub(crate) mod upkeep;
