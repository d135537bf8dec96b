//! A checkout's files as a git tree, built in a private index so that the user's own stays as it is.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result, text};
use tempfile::TempDir;

use crate::git::{Git, entries, lossy};
use crate::{Checkout, Status, TaskStore};

pub struct Snapshot {
    pub tree: String,
    checkout: Checkout,
    scratch: TempDir,
}

impl Checkout {
    /// Writes the files to git's objects. `scratch` is a folder for the private index.
    pub fn snapshot(&self, status: &Status, scratch: &Path) -> Result<Snapshot> {
        fs::create_dir_all(scratch).doing("create", scratch)?;
        let scratch = tempfile::tempdir_in(scratch).doing("write in", scratch)?;
        let mut snapshot = Snapshot { tree: String::new(), checkout: self.clone(), scratch };
        let index = self.git_dir.join("index");
        copy_index(&index, &snapshot.index()).doing("copy", &index)?;
        // Deletions go first: a folder may have become a file or a link.
        if !status.deleted.is_empty() {
            snapshot.git("update-index --force-remove -z --stdin").input(joined(&status.deleted)).run()?;
        }
        let others: Vec<_> = status.changed.iter().filter(|path| status.deleted.binary_search(path).is_err()).collect();
        if !others.is_empty() {
            let add = snapshot.git("-c core.safecrlf=false update-index --add --remove --replace -z --stdin");
            add.input(joined(&others)).run()?;
        }
        snapshot.tree = snapshot.git("write-tree").line()?;
        Ok(snapshot)
    }
}

/// Where `HEAD` goes when the files are switched.
pub enum Head<'a> {
    Stays,
    /// To this commit, with its branch if it has one. What was staged stays so where git can carry it over.
    Advances(&'a str),
    /// To this commit, with the index reset to it.
    Detaches(&'a str),
}

impl Snapshot {
    /// Makes the files match `tree`. Refuses to overwrite anything that this snapshot does not hold.
    ///
    /// Git finishes even if this process is killed: files without their `HEAD` would read as the agent's edits.
    pub fn switch_to(self, tree: &str, head: Head<'_>, agent: &str, lock: &TaskStore) -> Result<()> {
        let listed = self.git("diff-tree -r -z --no-renames --name-status").args([&self.tree, tree]).bytes()?;
        let fields: Vec<&[u8]> = entries(&listed).collect();
        let paths =
            |kind: &'static [u8]| fields.chunks_exact(2).filter(move |row| row[0] == kind).map(|row| lossy(row[1]));
        // Git would overwrite ignored files without a word.
        let added: Vec<String> = paths(b"A").collect();
        let in_the_way = self.checkout.files_in_the_way(&added, &paths(b"D").collect::<Vec<_>>());
        if !in_the_way.is_empty() {
            let message = format!("files that git does not track are in the way: {}", text::listed(&in_the_way, 8));
            return Err(Error::new(Code::Conflict, message, "move them aside, then run the command again"));
        }
        self.git("update-index -q --refresh").output()?;
        let (then, commit) = match head {
            Head::Stays => ("true", ""),
            Head::Advances(commit) => (
                r#"{ git read-tree -m -i HEAD "$4" 2>/dev/null || git read-tree --reset -i "$3"; } && git update-ref -m scholion HEAD "$4""#,
                commit,
            ),
            Head::Detaches(commit) => {
                (r#"git update-ref --no-deref -m scholion HEAD "$4" && git reset -q --mixed"#, commit)
            }
        };
        let script = format!(r#"GIT_INDEX_FILE="$1" git read-tree -m -u --no-recurse-submodules "$2" "$3" && {then}"#);
        let git = Git::script(&self.checkout.root, "read-tree", &script, &lock.lock);
        git.arg(self.index()).args([&self.tree, tree, commit]).acting_as(agent).run()
    }

    fn index(&self) -> PathBuf {
        self.scratch.path().join("index")
    }

    fn git(&self, words: &'static str) -> Git {
        self.checkout.git(words).env("GIT_INDEX_FILE", self.index())
    }
}

impl Checkout {
    /// Has git track the ignored files that `tree` adds to `HEAD`. They were added by force, and the next snapshot
    /// would drop them.
    pub fn track_ignored(&self, tree: &str) -> Result<()> {
        let added = self.git("diff-tree -r -z --no-renames --name-only --diff-filter=A HEAD").arg(tree).bytes()?;
        let ignored = self.ignored_among(&entries(&added).map(lossy).collect::<Vec<_>>())?;
        if ignored.is_empty() {
            return Ok(());
        }
        self.git("-c core.safecrlf=false update-index --add -z --stdin").input(joined(&ignored)).run()
    }

    /// What is on disk where `added` files are about to go, apart from what `deleted` will clear away.
    fn files_in_the_way(&self, added: &[String], deleted: &[String]) -> Vec<String> {
        let mut found = Vec::new();
        for path in added {
            let is_file = |path: &&Path| self.root.join(path).symlink_metadata().is_ok_and(|meta| !meta.is_dir());
            match Path::new(path).ancestors().filter(is_file).last() {
                Some(file) => found.push(file.to_owned()),
                None => self.collect_files(Path::new(path), &mut found),
            }
        }
        let mut found: Vec<String> = found.iter().map(|path| path.display().to_string()).collect();
        found.retain(|path| !deleted.contains(path));
        found.dedup();
        found
    }

    fn collect_files(&self, folder: &Path, found: &mut Vec<PathBuf>) {
        for entry in self.root.join(folder).read_dir().into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.collect_files(&path, found);
            } else {
                found.push(path);
            }
        }
    }
}

/// Keeps the modification time, by which git tells which entries it may trust without reading the file.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut source = match File::open(from) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let mut copy = File::create(to)?;
    std::io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}

fn joined(paths: &[impl AsRef<Path>]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_ref().as_os_str().as_bytes().iter().copied().chain([0])).collect()
}
