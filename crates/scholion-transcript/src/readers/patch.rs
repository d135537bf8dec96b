//! The patches that Codex applies.

use super::format::full_path;
use crate::event::Edit;

/// Returns one edit for each hunk, and one for each file that is added or deleted.
pub(super) fn edits(patch: &str, folder: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines().take_while(|line| *line != "*** End Patch") {
        let whole_file = line.strip_prefix("*** Add File: ").or(line.strip_prefix("*** Delete File: "));
        if let Some(path) = whole_file.or(line.strip_prefix("*** Update File: ")) {
            let path = full_path(folder, path.trim());
            edits.push(Edit { path, is_whole_file: whole_file.is_some(), ..Edit::default() });
            continue;
        }
        let Some(edit) = edits.last_mut() else { continue };
        if let Some(path) = line.strip_prefix("*** Move to: ") {
            edit.path = full_path(folder, path.trim());
        } else if line.starts_with("@@") && edit.old != edit.new {
            let path = edit.path.clone();
            edits.push(Edit { path, ..Edit::default() });
        } else if let Some(added) = line.strip_prefix('+') {
            edit.new.extend([added, "\n"]);
        } else if let Some(removed) = line.strip_prefix('-') {
            edit.old.extend([removed, "\n"]);
        } else if let Some(kept) = line.strip_prefix(' ').or(line.is_empty().then_some("")) {
            edit.old.extend([kept, "\n"]);
            edit.new.extend([kept, "\n"]);
        }
    }
    edits
}
