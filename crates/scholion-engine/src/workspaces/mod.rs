//! A task's lock, files and checkpoints, which machine has them, and whether they have landed.

pub(crate) mod approvals;
pub(crate) mod checkpoints;
pub(crate) mod checks;
pub(crate) mod create;
pub(crate) mod current_task;
pub(crate) mod fence;
pub(crate) mod folders;
pub(crate) mod gate;
pub(crate) mod landed;
pub(crate) mod locks;
pub(crate) mod machines;
pub(crate) mod outdated;
pub(crate) mod outside_edits;
pub(crate) mod prepare;
pub(crate) mod proof;
pub(crate) mod provision;
pub(crate) mod push;
pub(crate) mod read;
pub(crate) mod reconnect;
pub(crate) mod removal;
pub(crate) mod saved;
pub(crate) mod sharing;
pub(crate) mod snapshot;
pub(crate) mod task_view;
pub(crate) mod trash;
pub(crate) mod unlanded;
