//! What an agent is told, unasked, at each point of its session.

pub(crate) mod activity;
pub(crate) mod advice;
pub(crate) mod background;
pub(crate) mod briefing;
pub(crate) mod commands;
pub(crate) mod edits;
pub(crate) mod event;
pub(crate) mod fixes;
pub(crate) mod learning;
pub(crate) mod missed;
pub(crate) mod named_files;
pub(crate) mod prompts;
pub(crate) mod recall;
pub(crate) mod reminder;
