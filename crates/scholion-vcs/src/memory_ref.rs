//! The one ref on a remote that holds a repo's memory.
//!
//! Its objects never enter the user's repo. A commit that only adds files has the last one as its parent, so that git
//! sends only those. Any other has no parent, so that purged text stays in no history.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result, limits, text};
use tempfile::TempDir;

use crate::git::{Git, entries, lossy};
use crate::{Checkout, FileLock};

pub const MEMORY_REF: &str = "refs/scholion/memory";

/// The ref as it was when it was fetched.
pub struct RemoteMemory<'a> {
    checkout: &'a Checkout,
    remote: &'a str,
    /// This holds the ref's objects, and the commit that they are whole up to.
    folder: PathBuf,
    tip: Option<String>,
    /// Each file's name has its blob's id and size.
    files: BTreeMap<String, (String, u64)>,
    _lock: FileLock,
}

impl<'a> RemoteMemory<'a> {
    /// `remote` is a name or a URL. What `folder` has from an earlier fetch or push is not fetched again.
    pub fn fetch(checkout: &'a Checkout, remote: &'a str, folder: &Path) -> Result<Self> {
        let _lock = FileLock::acquire(&folder.with_extension("lock"))?;
        let mut memory = Self { checkout, remote, folder: folder.to_owned(), tip: None, files: BTreeMap::new(), _lock };
        let mut was_damaged = false;
        for _ in 0..10 {
            let known = fs::read_to_string(folder.join("tip")).ok();
            let known = known.filter(|known| memory.git("cat-file -e").arg(known).run().is_ok());
            memory.tip = memory.remote_tip()?;
            if known.is_none() || memory.tip.is_none() {
                memory.clear()?;
            }
            let Some(tip) = memory.tip.clone() else { return Ok(memory) };
            if known.as_ref() == Some(&tip) || memory.fetch_objects(&tip, known.as_deref())? {
                match memory.list_files(&tip) {
                    // Git does not copy an object that the user's repo has, and a `git gc` there may since have pruned it.
                    Err(error) if error.code == Code::GitFailed && !was_damaged => {
                        was_damaged = true;
                        memory.clear()?;
                    }
                    listed => return listed.map(|()| memory),
                }
            }
        }
        Err(Error::new(Code::GitFailed, format!("{MEMORY_REF} kept moving on {remote}"), "run the command again"))
    }

    /// Returns false if the fetch must be made again.
    fn fetch_objects(&self, tip: &str, known: Option<&str>) -> Result<bool> {
        let fetch = "-c fetch.writeCommitGraph=false fetch -q --no-tags --no-write-fetch-head --no-auto-maintenance --no-recurse-submodules --no-filter --refmap=";
        let fetch = self.git(fetch).args(known.map(|known| format!("--negotiation-tip={known}")));
        fetch.args(["--end-of-options", self.remote, MEMORY_REF]).run().map_err(|error| self.unreachable(error))?;
        // Someone may have pushed since the tip was listed.
        if self.git("cat-file -e").arg(tip).optional()?.is_none() {
            return Ok(false);
        }
        // If the ref has started afresh, the older objects may hold what was purged.
        if let Some(known) = known
            && self.git("merge-base --is-ancestor").args([known, tip]).optional()?.is_none()
        {
            return self.clear().map(|()| false);
        }
        self.note_tip(tip).map(|()| true)
    }

    fn list_files(&mut self, tip: &str) -> Result<()> {
        let (listed, mut bytes) = (self.git("ls-tree -z -l --full-tree").arg(tip).bytes()?, 0_u64);
        self.files.clear();
        for entry in entries(&listed).map(lossy) {
            let Some((about, name)) = entry.split_once('\t') else { continue };
            let [_, "blob", id, size] = *about.split_whitespace().collect::<Vec<_>>() else { continue };
            let size = size.parse().map_err(|_| incomplete())?;
            bytes = bytes.saturating_add(size);
            self.files.insert(name.to_owned(), (id.to_owned(), size));
        }
        if bytes > limits::BULK_BYTES {
            return Err(limits::exceeded("the remote's memory", "4 GiB", "share it through PostgreSQL instead"));
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Returns a file's text, which is empty if there is no such file.
    pub fn read(&self, name: &str) -> Result<String> {
        self.files.get(name).map_or(Ok(String::new()), |(id, _)| Ok(lossy(&self.git("cat-file blob").arg(id).bytes()?)))
    }

    /// Writes each file whose name ends so, between line breaks.
    pub fn copy_to(&self, ending: &str, out: &mut File) -> Result<()> {
        let blobs = self.files.iter().filter(|(name, _)| name.ends_with(ending)).map(|(_, blob)| blob);
        let ids: String = blobs.clone().map(|(id, _)| format!("{id}\n")).collect();
        let git = self.git("-c core.packedGitLimit=32m -c core.packedGitWindowSize=8m cat-file --batch=").input(ids);
        let (copied, output) = git.stream(|pipe| io::copy(pipe, out))?;
        if output.code != Some(0) {
            return Err(output.error());
        }
        // Git says that an object is missing in its place, and a purge would then push a memory without that file.
        if copied == blobs.map(|(_, size)| size + 2).sum::<u64>() { Ok(()) } else { Err(incomplete()) }
    }

    /// Pushes these files, each a name and where it is now: beside those that the ref has, or in their place.
    ///
    /// Returns false if someone else has pushed since the fetch. Nothing is changed then.
    pub fn push(&self, files: &[(String, PathBuf)], keeps_others: bool, agent: &str) -> Result<bool> {
        let paths: String = files.iter().map(|(_, path)| format!("{}\n", path.display())).collect();
        let ids = self.git("hash-object -w --no-filters --stdin-paths").input(paths).line()?;
        let kept = self.files.iter().filter(|_| keeps_others).map(|(name, (id, _))| (name, id.as_str()));
        let mut all: BTreeMap<&String, &str> = kept.collect();
        all.extend(files.iter().map(|(name, _)| name).zip(ids.lines()));
        let listing: String = all.iter().map(|(name, id)| format!("100644 blob {id}\t{name}\0")).collect();
        let tree = self.git("mktree -z").input(listing).line()?;
        let parent = self.tip.iter().filter(|_| keeps_others).flat_map(|tip| ["-p", tip]);
        let commit = self.git("commit-tree --no-gpg-sign").args(parent).args(["-m", "Scholion's memory", &tree]);
        let commit = commit.acting_as(agent).line()?;
        // The user's pre-push hook is about code, of which this has none. A search for deltas would only take memory.
        let push =
            "-c pack.window=0 push -q --no-verify --no-follow-tags --no-signed --recurse-submodules=no --porcelain";
        let lease = format!("--force-with-lease={MEMORY_REF}:{}", self.tip.as_deref().unwrap_or(""));
        let output = self
            .git(push)
            .args([&lease, "--end-of-options", self.remote, &format!("{commit}:{MEMORY_REF}")])
            .output()?;
        if output.code == Some(0) {
            return if keeps_others { self.note_tip(&commit) } else { self.clear() }.map(|()| true);
        }
        let is_race = self.remote_tip()? != self.tip || output.stderr.contains("cannot lock ref");
        if is_race { Ok(false) } else { Err(output.error()) }
    }

    fn remote_tip(&self) -> Result<Option<String>> {
        let listed = self.checkout.git("ls-remote --end-of-options").args([self.remote, MEMORY_REF]).line();
        let listed = listed.map_err(|error| self.unreachable(error))?;
        Ok(listed.lines().find_map(|line| line.strip_suffix(MEMORY_REF)?.strip_suffix('\t')).map(str::to_owned))
    }

    fn unreachable(&self, error: Error) -> Error {
        Error { hint: format!("check that `git ls-remote {}` works", text::shell_word(self.remote)), ..error }
    }

    fn note_tip(&self, tip: &str) -> Result<()> {
        fs::write(self.folder.join("tip"), tip).doing("write in", &self.folder)
    }

    fn clear(&self) -> Result<()> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).doing("remove", &self.folder)?;
        }
        fs::create_dir_all(&self.folder).doing("create", &self.folder)
    }

    fn git(&self, words: &'static str) -> Git {
        let own = format!(
            "\"{}\"",
            self.checkout.common_dir.join("objects").display().to_string().replace('\\', "\\\\").replace('"', "\\\"")
        );
        self.checkout.git(words).env("GIT_OBJECT_DIRECTORY", &self.folder).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", own)
    }
}

fn incomplete() -> Error {
    Error::new(Code::GitFailed, format!("a file of {MEMORY_REF} was not fetched whole"), "run the command again")
}

/// A [`RemoteMemory`] that is small enough to read and to replace whole. It keeps nothing on disk.
pub struct MemoryRef<'a> {
    memory: RemoteMemory<'a>,
    scratch: TempDir,
    /// The files are keyed by name.
    pub files: BTreeMap<String, String>,
}

impl<'a> MemoryRef<'a> {
    /// `remote` is a name or a URL. `scratch` is a folder for the objects.
    pub fn fetch(checkout: &'a Checkout, remote: &'a str, scratch: &Path) -> Result<Self> {
        let scratch =
            fs::create_dir_all(scratch).and_then(|()| tempfile::tempdir_in(scratch)).doing("write in", scratch)?;
        let memory = RemoteMemory::fetch(checkout, remote, &scratch.path().join("objects"))?;
        let files = memory.names().map(|name| Ok((name.to_owned(), memory.read(name)?))).collect::<Result<_>>()?;
        Ok(Self { memory, scratch, files })
    }

    /// Makes `files` the remote's memory. False if someone else has pushed since the fetch; nothing is replaced then.
    pub fn replace(&self, files: &BTreeMap<String, String>, agent: &str) -> Result<bool> {
        let mut written = Vec::new();
        for (name, content) in files {
            let path = self.scratch.path().join(format!("file-{}", written.len()));
            fs::write(&path, content).doing("write", &path)?;
            written.push((name.clone(), path));
        }
        self.memory.push(&written, false, agent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn only_a_push_that_adds_has_a_parent_and_a_lost_race_changes_nothing() {
        let (repo, remote) = (Scratch::with(&[("a", "first\n")]), Scratch::with(&[]));
        let (url, folder) = (remote.checkout.root.to_str().unwrap(), repo.scratch().join("memory"));
        let commits = || remote.git(&["rev-list", "--count", MEMORY_REF]).trim().to_owned();
        for name in ["one", "two"] {
            let memory = RemoteMemory::fetch(&repo.checkout, url, &folder).unwrap();
            assert!(memory.push(&[(name.to_owned(), repo.checkout.root.join("a"))], true, "codex").unwrap());
        }
        let [whole, late] = [(); 2].map(|()| MemoryRef::fetch(&repo.checkout, url, &repo.scratch()).unwrap());
        assert_eq!((Vec::from_iter(whole.files.keys().map(String::as_str)), &*commits()), (vec!["one", "two"], "2"));
        assert!(whole.replace(&BTreeMap::from([("three".into(), "third".into())]), "codex").unwrap());
        assert!(!late.replace(&late.files, "codex").unwrap());
        let memory = RemoteMemory::fetch(&repo.checkout, url, &folder).unwrap();
        assert_eq!((Vec::from_iter(memory.names()), &*commits()), (vec!["three"], "1"));
    }
}
