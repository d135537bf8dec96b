//! Which files differ between two commits or trees.

use std::collections::BTreeMap;

use gix::object::Kind;
use scholion_model::Result;

use crate::Checkout;
use crate::direct::{Difference, OpenRepo, mode_of};
use crate::git::{Git, entries, lossy};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileChange {
    /// It is `None` for a new file.
    pub old_path: Option<String>,
    /// It is `None` for a deleted file.
    pub new_path: Option<String>,
    /// These are git's old and new mode, such as `100644`, if they differ. A new file's old mode is all zeros.
    pub modes: Option<[String; 2]>,
    /// Git has found that the bytes differ. Otherwise they may or may not.
    pub has_other_bytes: bool,
}

impl FileChange {
    pub fn edit(path: &str) -> Self {
        Self { old_path: Some(path.to_owned()), new_path: Some(path.to_owned()), ..Self::default() }
    }

    /// Returns the changes that `first` and then `second` make together. Only their paths are kept.
    pub fn in_turn(first: &[Self], second: &[Self]) -> Vec<Self> {
        let mut later: BTreeMap<&str, &Self> =
            second.iter().filter_map(|it| Some((it.old_path.as_deref()?, it))).collect();
        let mut paths = Vec::new();
        for Self { old_path, new_path, .. } in first {
            let next = new_path.as_deref().and_then(|path| later.remove(path));
            paths.push((old_path.clone(), next.map_or(new_path, |next| &next.new_path).clone()));
        }
        let rest = later.into_values().chain(second.iter().filter(|change| change.old_path.is_none()));
        paths.extend(rest.map(|change| (change.old_path.clone(), change.new_path.clone())));
        paths.retain(|paths| *paths != (None, None));
        paths.into_iter().map(|(old_path, new_path)| Self { old_path, new_path, ..Self::default() }).collect()
    }

    pub fn path(&self) -> &str {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or_default()
    }
}

impl Checkout {
    /// Returns the files that differ between two commits or trees, with renames found.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>> {
        match self.direct(|open| without_renames(open, [open.tree(from)?, open.tree(to)?])) {
            Some(changes) => Ok(changes),
            None => Ok(read_changes(&self.git("diff-tree -r -z -M --raw").args([from, to]).bytes()?)),
        }
    }

    /// Like [`Self::changes`], up to the tracked files on disk if there is no `to`. Empty if this clone lacks `from`.
    ///
    /// Between commits, any number of calls start one git process at most.
    pub fn changes_since(&self, from: &str, to: Option<&str>) -> Result<Vec<FileChange>> {
        let between_trees = |open: &OpenRepo| {
            let [Some(from), Some(to)] = [open.peeled(from, Kind::Tree)?, open.peeled(to?, Kind::Tree)?] else {
                return Some(Vec::new());
            };
            without_renames(open, [from, to]).or_else(|| self.with_renames(open, &format!("{from} {to}")))
        };
        if let Some(changes) = to.and_then(|_| self.direct(between_trees)) {
            return Ok(changes);
        }
        let git = self.git(if to.is_some() { "diff-tree -r" } else { "diff-index" });
        Ok(read_changes(&git.args(["-z", "-M", "-l300", "--raw", from]).args(to).arg("--").output()?.stdout))
    }

    fn with_renames(&self, open: &OpenRepo, trees: &str) -> Option<Vec<FileChange>> {
        // A process whose folder is a workspace would count as someone at work there.
        let start = || Git::new(&self.common_dir, "--git-dir=. diff-tree --stdin -r -z -M -l300 --raw").converse();
        let mut git = open.renames.take().or_else(start)?;
        let answer = git.ask(trees)?;
        open.renames.replace(Some(git));
        // Git starts with the question.
        Some(read_changes(answer.get(trees.len() + 1..)?))
    }

    /// Returns the paths that differ for each (commit, base), or `None` if this clone lacks the commit.
    pub fn changed_paths(&self, spans: &[(&str, &str)]) -> Result<Vec<Option<Vec<String>>>> {
        if let Some(all) =
            self.direct(|open| spans.iter().map(|(commit, base)| open.changed_paths(base, commit)).collect())
        {
            return Ok(all);
        }
        let request: String = spans.iter().map(|(commit, base)| format!("{commit} {base}\n")).collect();
        let git = self.git("diff-tree --stdin --always -r -z --no-renames --name-only --format=%x00%x01%H");
        // Git passes over a commit that it lacks.
        let listed = lossy(&git.input(request).output()?.stdout);
        let entries: Vec<&str> = listed.split("\0\u{1}").collect();
        let changed = |commit: &str| {
            let paths = entries.iter().find_map(|entry| entry.strip_prefix(commit))?.split('\0');
            Some(paths.map(|path| path.trim_start_matches('\n').to_owned()).filter(|path| !path.is_empty()).collect())
        };
        Ok(spans.iter().map(|(commit, _)| changed(commit)).collect())
    }
}

/// Returns `None` if one file has gone and another has come, since only git tells whether that is a rename.
fn without_renames(open: &OpenRepo, trees: [gix::ObjectId; 2]) -> Option<Vec<FileChange>> {
    let differences = open.differences(trees.map(Some))?;
    let lacks_some = |side: usize| differences.iter().any(|(_, versions)| versions[side].is_none());
    if lacks_some(0) && lacks_some(1) {
        return None;
    }
    let change = |(path, [old, new]): &Difference| {
        let modes = [*old, *new].map(mode_of);
        FileChange {
            old_path: old.map(|_| lossy(path)),
            new_path: new.map(|_| lossy(path)),
            modes: (modes[0] != modes[1]).then_some(modes),
            has_other_bytes: new.is_some_and(|(_, id)| old.is_none_or(|(_, old_id)| old_id != id)),
        }
    };
    Some(differences.iter().map(change).collect())
}

pub(crate) fn read_changes(listed: &[u8]) -> Vec<FileChange> {
    let mut fields = entries(listed);
    let mut changes = Vec::new();
    while let (Some(about), Some(path)) = (fields.next().map(lossy), fields.next().map(lossy)) {
        let about: Vec<&str> = about.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, kind] = about[..] else { continue };
        let (old_path, new_path) = match kind.bytes().next().unwrap_or(b'M') {
            b'A' => (None, Some(path)),
            b'D' => (Some(path), None),
            b'R' => (Some(path), fields.next().map(lossy)),
            _ => (Some(path.clone()), Some(path)),
        };
        let modes = (old_mode != new_mode).then(|| [old_mode, new_mode].map(str::to_owned));
        // Git gives a file on disk an id of zeros, without reading it.
        let has_other_bytes = old_id != new_id && new_id.contains(|c| c != '0');
        changes.push(FileChange { old_path, new_path, modes, has_other_bytes });
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_in_turn_follow_each_file_to_its_last_name() {
        let changes = |pairs: &[(&str, &str)]| -> Vec<FileChange> {
            let path = |path: &str| Some(path.to_owned()).filter(|path| !path.is_empty());
            pairs
                .iter()
                .map(|(old, new)| FileChange { old_path: path(old), new_path: path(new), ..FileChange::default() })
                .collect()
        };
        let (first, second) =
            (changes(&[("a", "b"), ("", "c"), ("d", "")]), changes(&[("b", "e"), ("c", ""), ("f", "f"), ("", "g")]));
        assert_eq!(FileChange::in_turn(&first, &second), changes(&[("a", "e"), ("d", ""), ("f", "f"), ("", "g")]));
    }
}
