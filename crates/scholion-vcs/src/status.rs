//! What differs between a checkout's files and its `HEAD`, and which of that belongs in a checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use scholion_model::{Result, limits};

use crate::git::{entries, lossy, to_path};
use crate::{Checkout, LeftOut, Reason, generated};

#[derive(Debug, Clone, Default)]
pub struct Status {
    /// It is `None` before the first commit.
    pub head: Option<String>,
    /// It is `None` when `HEAD` is detached.
    pub branch: Option<String>,
    /// Every path that is edited, added, deleted or untracked, in order.
    pub changed: Vec<PathBuf>,
    /// A commit would delete these paths, which are in order. One that `git rm --cached` took out is still on disk.
    pub deleted: Vec<PathBuf>,
    /// These paths were never added to git.
    pub untracked: Vec<PathBuf>,
    /// These paths have a conflict that git is waiting to have resolved.
    pub unmerged: Vec<PathBuf>,
    /// These files have one mode in `HEAD` and another on disk, which are given in that order.
    pub modes: BTreeMap<PathBuf, [String; 2]>,
    /// What is on disk and stays out of a checkpoint.
    pub left_out: Vec<LeftOut>,
    /// Differs whenever a snapshot would.
    pub stamp: String,
    /// Whether some file was staged and then changed again.
    pub(crate) has_staged_version: bool,
    /// The tracked files that are newer on disk than in the index.
    pub(crate) edited: Vec<PathBuf>,
    /// The files that a sparse checkout lacks, although its index does not say so.
    pub(crate) sparse: Vec<PathBuf>,
}

/// One line of `git status` about a tracked file.
struct Entry<'a> {
    line: &'a [u8],
    path: &'a Path,
    /// These are git's letters for how the index differs from `HEAD`, and the disk from the index.
    staged: u8,
    unstaged: u8,
    /// For a submodule, this says whether its commit, its tracked files and its untracked files have changed.
    submodule: Option<&'a [u8]>,
    in_head: &'a [u8],
    in_index: &'a [u8],
}

impl Checkout {
    /// Leaves the index alone, so that it never gets in the way of the user's own git.
    pub fn status(&self) -> Result<Status> {
        self.read_status("0")
    }

    /// Lets git refresh the index, without which a new worktree is read whole on every call.
    pub fn refresh_status(&self) -> Result<Status> {
        self.read_status("1")
    }

    fn read_status(&self, optional_locks: &str) -> Result<Status> {
        let listed = self
            .git("status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignore-submodules=none")
            .env("GIT_OPTIONAL_LOCKS", optional_locks)
            .without_hooks()
            .bytes()?;
        let (mut status, mut tracked, mut untracked) = (Status::default(), Vec::new(), Vec::new());
        for line in entries(&listed) {
            let field_count = match line[0] {
                b'#' => 3,
                b'1' => 9,
                b'u' => 11,
                _ => 2,
            };
            match *line.splitn(field_count, |&byte| byte == b' ').collect::<Vec<_>>() {
                [b"#", b"branch.oid", id] if id != b"(initial)" => status.head = Some(lossy(id)),
                [b"#", b"branch.head", name] if name != b"(detached)" => status.branch = Some(lossy(name)),
                // Our own folder can be caught before its ignore file is written.
                [b"?", path] if !path.starts_with(b".jj/") => untracked.push(to_path(path).to_owned()),
                [b"1", &[staged, unstaged], submodule, old_mode, _, new_mode, in_head, in_index, path] => {
                    let (path, submodule) = (to_path(path), submodule.strip_prefix(b"S"));
                    if old_mode != new_mode {
                        status.modes.insert(path.to_owned(), [old_mode, new_mode].map(lossy));
                    }
                    tracked.push(Entry { line, path, staged, unstaged, submodule, in_head, in_index });
                }
                [b"u", .., path] => {
                    status.note_change(&self.root, to_path(path), line);
                    status.edited.push(to_path(path).to_owned());
                    status.unmerged.push(to_path(path).to_owned());
                }
                _ => {}
            }
        }
        let missing: Vec<PathBuf> =
            tracked.iter().filter(|entry| entry.unstaged == b'D').map(|entry| entry.path.to_owned()).collect();
        status.sparse = self.outside_sparse_patterns(&missing, &std::env::temp_dir())?;
        status.sparse.sort();
        for entry in &tracked {
            self.add_tracked(&mut status, entry)?;
        }
        untracked.extend(self.renamed_by_case(&missing, &untracked)?);
        self.add_untracked(&mut status, untracked, &taken_out(&tracked));
        status.deleted.sort();
        status.changed.sort();
        status.changed.dedup();
        status.stamp.push_str(status.head.as_deref().unwrap_or(""));
        Ok(status)
    }

    fn add_tracked(&self, status: &mut Status, entry: &Entry<'_>) -> Result<()> {
        let path = entry.path.to_owned();
        let is_sparse = status.sparse.binary_search(&path).is_ok();
        if is_sparse && entry.staged == b'.' {
            return Ok(());
        }
        status.note_change(&self.root, &path, entry.line);
        status.has_staged_version |= entry.staged != b'.' && entry.unstaged != b'.';
        if !is_sparse && (entry.staged == b'D' || entry.unstaged == b'D') {
            status.deleted.push(path);
            return Ok(());
        }
        let mut is_edited = entry.unstaged != b'.' && !is_sparse;
        if let Some([commit, files @ ..]) = entry.submodule {
            if files != b".." {
                status.left_out.push(LeftOut::new(&path, Reason::InSubmodule));
            }
            if *commit == b'C' && self.is_submodule_left_behind(&path, &lossy(entry.in_index))? {
                status.left_out.push(LeftOut::new(&path, Reason::OldSubmodule));
                is_edited = false;
            }
        }
        if is_edited {
            status.edited.push(path);
        }
        Ok(())
    }

    fn add_untracked(&self, status: &mut Status, untracked: Vec<PathBuf>, taken_out: &BTreeSet<&Path>) {
        let once_ignored = if untracked.is_empty() { BTreeSet::new() } else { self.once_ignored() };
        let mut package_folders: BTreeMap<PathBuf, bool> = BTreeMap::new();
        for path in untracked {
            let mut holds_packages = |folder: &&Path| {
                let judge = || generated::holds_packages(&self.root.join(folder));
                *package_folders.entry(folder.to_path_buf()).or_insert_with(judge)
            };
            let folders: Vec<&Path> = path.ancestors().skip(1).filter(|folder| *folder != Path::new("")).collect();
            if let Some(folder) = folders.into_iter().rev().find(&mut holds_packages) {
                let left_out = LeftOut::new(&folder.join(""), Reason::Generated);
                if status.left_out.last() != Some(&left_out) {
                    status.left_out.push(left_out);
                }
                continue;
            }
            let reason = if taken_out.contains(path.as_path()) {
                Some(Reason::TakenOut)
            } else if once_ignored.contains(&path) {
                Some(Reason::OnceIgnored)
            } else {
                self.reason_to_leave_out(&path)
            };
            match reason {
                Some(reason) => status.left_out.push(LeftOut::new(&path, reason)),
                None => {
                    status.note_change(&self.root, &path, path.as_os_str().as_encoded_bytes());
                    status.deleted.retain(|deleted| *deleted != path);
                    status.untracked.push(path);
                }
            }
        }
    }

    fn reason_to_leave_out(&self, path: &Path) -> Option<Reason> {
        let full = self.root.join(path);
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            Some(Reason::NestedRepo)
        } else if full.read_link().is_ok_and(|target| leads_outside(path, &target)) {
            Some(Reason::LinkOutside)
        } else if full.symlink_metadata().is_ok_and(|meta| meta.len() > limits::UNTRACKED_FILE_BYTES) {
            Some(Reason::TooLarge)
        } else {
            generated::is_build_product(&full).then_some(Reason::Generated)
        }
    }

    /// With `core.ignoreCase`, git reports the old name of such a rename as deleted and never lists the new one.
    fn renamed_by_case(&self, missing: &[PathBuf], listed: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut folders = BTreeMap::new();
        let mut found: Vec<PathBuf> = Vec::new();
        for old in missing {
            let new = self.spelling_on_disk(old, &mut folders);
            found.extend(new.filter(|new| new != old && !listed.contains(new)));
        }
        if found.is_empty() || !self.is_set("core.ignoreCase")? {
            return Ok(Vec::new());
        }
        let ignored = self.ignored_among(&found)?;
        found.retain(|path| !ignored.contains(path));
        Ok(found)
    }

    /// `folders` remembers the names in each folder by their lower case.
    fn spelling_on_disk(
        &self,
        path: &Path,
        folders: &mut BTreeMap<PathBuf, BTreeMap<String, PathBuf>>,
    ) -> Option<PathBuf> {
        let lower = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase();
        let mut found = PathBuf::new();
        for part in path {
            let names = folders.entry(found.clone()).or_insert_with(|| {
                let entries = self.root.join(&found).read_dir().into_iter().flatten().flatten();
                entries.map(|entry| (lower(&entry.file_name()), entry.file_name().into())).collect()
            });
            found.push(names.get(&lower(part))?);
        }
        self.root.join(&found).symlink_metadata().is_ok_and(|meta| !meta.is_dir()).then_some(found)
    }
}

impl Status {
    /// Returns the state of a workspace that was checked out a moment ago.
    pub fn clean(head: &str) -> Self {
        Self { head: Some(head.to_owned()), stamp: head.to_owned(), ..Self::default() }
    }

    /// Keeps a file that was never added out of the next snapshot.
    pub fn leave_out(&mut self, path: &Path, reason: Reason) {
        self.untracked.retain(|untracked| untracked != path);
        self.left_out.push(LeftOut::new(path, reason));
    }

    fn note_change(&mut self, root: &Path, path: &Path, line: &[u8]) {
        let full = root.join(path);
        let seen = full.symlink_metadata().ok().map(|m| (m.len(), m.mode(), m.ino(), m.ctime(), m.ctime_nsec()));
        // A submodule's folder looks the same whichever commit it has checked out.
        let inner = Checkout::at(&full).and_then(|inner| inner.commit_of("HEAD").ok());
        let _ = writeln!(self.stamp, "{} {seen:?} {inner:?}", line.escape_ascii());
        self.changed.push(path.to_owned());
    }
}

/// Returns the paths that `git rm` took out of the index. After `git mv`, a file under the old name is simply a new
/// one.
fn taken_out<'a>(tracked: &[Entry<'a>]) -> BTreeSet<&'a Path> {
    let added: BTreeSet<&[u8]> =
        tracked.iter().filter(|entry| entry.staged == b'A').map(|entry| entry.in_index).collect();
    let removed = tracked.iter().filter(|entry| entry.staged == b'D' && !added.contains(entry.in_head));
    removed.map(|entry| entry.path).collect()
}

/// Returns whether a link at `path` leads out of the checkout, where it would mean nothing on another machine.
fn leads_outside(path: &Path, target: &Path) -> bool {
    let mut depth = path.components().count() - 1;
    for component in target.components() {
        match component {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            _ => return true,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use crate::testing::Scratch;

    /// What a checkpoint would change, as `git diff --name-status` puts it, and what it would leave out.
    fn checkpoint(repo: &Scratch) -> (String, Vec<String>) {
        let snapshot = repo.checkout.snapshot(&repo.checkout.status().unwrap(), &repo.scratch()).unwrap();
        let changes = repo.git(&["diff-tree", "-r", "--name-status", "HEAD", &snapshot.tree]);
        (changes.replace('\t', " "), snapshot.left_out.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn a_file_taken_out_of_the_index_is_deleted_whether_or_not_it_is_ignored() {
        let repo = Scratch::with(&[("ignored.ini", "1"), ("plain.ini", "2"), ("moved.py", "3")]);
        repo.git(&["rm", "-q", "--cached", "ignored.ini", "plain.ini"]);
        repo.git(&["mv", "moved.py", "there.py"]);
        repo.write(".git/info/exclude", "ignored.ini").write("ignored.ini", "secret").write("moved.py", "new");
        let (changes, left_out) = checkpoint(&repo);
        assert_eq!(changes, "D ignored.ini\nM moved.py\nD plain.ini\nA there.py");
        assert_eq!(left_out, ["plain.ini (taken out of git)"]);
    }

    #[test]
    fn a_rename_that_changes_only_case_is_a_rename() {
        let repo = Scratch::with(&[("Notes.md", "1"), ("Docs/a.md", "2")]);
        repo.git(&["config", "core.ignoreCase", "true"]);
        repo.git(&["mv", "Notes.md", "NOTES.md"]);
        assert_eq!(checkpoint(&repo).0, "A NOTES.md\nD Notes.md");
        let root = &repo.checkout.root;
        let tells_case = !root.join("docs").exists();
        fs::rename(root.join("Docs"), root.join("docs")).unwrap();
        let folder = if tells_case { ["D Docs/a.md\n", "\nA docs/a.md"] } else { ["", ""] };
        assert_eq!(checkpoint(&repo).0, folder.join("A NOTES.md\nD Notes.md"));
    }

    #[test]
    fn a_file_outside_a_sparse_checkout_is_not_deleted() {
        let repo = Scratch::with(&[("in/a", "1"), ("in/b", "2"), ("out/c", "3"), ("out/d", "4")]);
        repo.write("out/d", "staged").git(&["add", "out/d"]);
        repo.git(&["sparse-checkout", "set", "in"]);
        repo.git(&["update-index", "--no-skip-worktree", "out/c"]);
        fs::remove_file(repo.checkout.root.join("in/b")).unwrap();
        assert_eq!(checkpoint(&repo).0, "D in/b\nM out/d");
    }

    #[test]
    fn packages_build_products_and_links_to_this_machine_stay_out() {
        let repo = Scratch::with(&[("a.py", "1")]);
        repo.write("web/node_modules/x/a.js", "1").write("web/node_modules/y/b.js", "2").write("build/notes.md", "3");
        repo.write("env/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55").write("main.o", b"\x7fELF");
        for (link, target) in [("absolute", "/usr"), ("above", "web/../../x"), ("web/inside", "../a.py")] {
            symlink(target, repo.checkout.root.join(link)).unwrap();
        }
        let (changes, left_out) = checkpoint(&repo);
        assert_eq!(changes, "A build/notes.md\nA web/inside");
        let names: Vec<&str> = left_out.iter().filter_map(|line| line.split(' ').next()).collect();
        assert_eq!(names, ["above", "absolute", "env/", "main.o", "web/node_modules/"]);
    }
}
