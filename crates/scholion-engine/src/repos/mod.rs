//! Finding the caller's repo, its config and its trunk, and reading a working copy.

pub(crate) mod changes;
pub(crate) mod config;
pub(crate) mod files;
pub(crate) mod globs;
pub(crate) mod location;
pub(crate) mod markers;
pub(crate) mod message;
pub(crate) mod parts;
pub(crate) mod secret_scan;
pub(crate) mod trunk;
pub(crate) mod trunk_tip;
pub(crate) mod upstream;
pub(crate) mod working_copy;
