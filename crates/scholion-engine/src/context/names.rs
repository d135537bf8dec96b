//! New ids, and names and paths as text.

use std::path::Path;

use scholion_model::Result;

pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Returns the name that `typed` is most likely a slip for, or the start of.
pub(crate) fn alike<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes the product of the lengths.
    let is_short = |name: &&str| (3..=100).contains(&name.len());
    let (typed, names) = (Some(typed).filter(is_short)?, names.filter(is_short).take(10_000).collect::<Vec<_>>());
    let started = names.iter().find(|name| name.starts_with(typed)).copied();
    similar::get_close_matches(typed, &names, 1, 0.8).pop().or(started)
}

/// Paths are stored and shown as text.
pub(crate) fn path_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        scholion_model::Error::bad_input(format!("{} is not a UTF-8 path", path.display()), "rename the folder")
    })
}

/// `name` is the client's own id for the session.
pub(crate) fn session_id(machine: &str, repo_id: &str, agent: &str, name: &str) -> String {
    scholion_code::fingerprint_bytes([machine, repo_id, agent, name].join("\0").as_bytes())
}
