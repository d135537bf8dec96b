//! The one ref on a remote that holds a repo's memory.
//!
//! Its commit has no parent, and its objects never enter the user's repo, so that purged text stays in no history.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use scholion_model::{Code, Error, IoContext, Result, limits, text};
use tempfile::TempDir;

use crate::Checkout;
use crate::git::{Git, entries, lossy};

pub const MEMORY_REF: &str = "refs/scholion/memory";

/// The ref as it was when it was fetched.
pub struct MemoryRef<'a> {
    checkout: &'a Checkout,
    remote: &'a str,
    objects: TempDir,
    tip: Option<String>,
    /// The files are keyed by name.
    pub files: BTreeMap<String, String>,
}

impl<'a> MemoryRef<'a> {
    /// `remote` is a name or a URL. `scratch` is a folder for the objects.
    pub fn fetch(checkout: &'a Checkout, remote: &'a str, scratch: &Path) -> Result<Self> {
        fs::create_dir_all(scratch).doing("create", scratch)?;
        let objects = tempfile::tempdir_in(scratch).doing("write in", scratch)?;
        let mut memory = Self { checkout, remote, objects, tip: None, files: BTreeMap::new() };
        let unreachable = |error: Error| Error {
            hint: format!("check that `git ls-remote {}` works", text::shell_word(remote)),
            ..error
        };
        for _ in 0..10 {
            let listed =
                memory.git("ls-remote --end-of-options").args([remote, MEMORY_REF]).line().map_err(unreachable)?;
            memory.tip =
                listed.lines().find_map(|line| line.strip_suffix(MEMORY_REF)?.strip_suffix('\t')).map(str::to_owned);
            let Some(tip) = memory.tip.clone() else { return Ok(memory) };
            let fetch = "-c fetch.writeCommitGraph=false fetch -q --no-tags --no-write-fetch-head --no-auto-maintenance --no-recurse-submodules --no-filter --refmap= --end-of-options";
            memory.git(fetch).args([remote, MEMORY_REF]).run().map_err(unreachable)?;
            // Someone may have pushed between the two calls.
            if memory.git("cat-file -e").arg(&tip).optional()?.is_some() {
                memory.files = memory.read_files(&tip)?;
                return Ok(memory);
            }
        }
        Err(Error::new(Code::GitFailed, format!("{MEMORY_REF} kept moving on {remote}"), "run the command again"))
    }

    fn read_files(&self, tip: &str) -> Result<BTreeMap<String, String>> {
        let listed = self.git("ls-tree -z -l --full-tree").arg(tip).bytes()?;
        let blob = |entry: String| {
            let (about, name) = entry.split_once('\t')?;
            let [_, "blob", id, size] = *about.split_whitespace().collect::<Vec<_>>() else { return None };
            Some((name.to_owned(), id.to_owned(), size.parse::<usize>().ok()?))
        };
        let blobs: Vec<_> = entries(&listed).map(lossy).filter_map(blob).collect();
        if blobs.iter().map(|(.., size)| size).sum::<usize>() > limits::INPUT_BYTES {
            return Err(limits::exceeded(
                "the remote's memory",
                "256 MiB",
                "move it with `av export` and `av import`, in parts",
            ));
        }
        let all = self
            .git("cat-file --batch=")
            .input(blobs.iter().map(|(_, id, _)| format!("{id}\n")).collect::<String>())
            .bytes()?;
        // Each comes between two line breaks.
        let mut rest = &all[..];
        let read = |(name, _, size): (String, String, usize)| {
            let content = lossy(rest.get(1..=size).unwrap_or_default());
            rest = rest.get(size + 2..).unwrap_or_default();
            (name, content)
        };
        Ok(blobs.into_iter().map(read).collect())
    }

    /// Makes `files` the remote's memory. False if someone else has pushed since the fetch; nothing is replaced then.
    pub fn replace(&self, files: &BTreeMap<String, String>, agent: &str) -> Result<bool> {
        let mut paths = String::new();
        for (number, content) in files.values().enumerate() {
            let path = self.objects.path().join(format!("file-{number}"));
            fs::write(&path, content).doing("write", &path)?;
            paths += &format!("{}\n", path.display());
        }
        let ids = self.git("hash-object -w --no-filters --stdin-paths").input(paths).line()?;
        let listing: String =
            ids.lines().zip(files.keys()).map(|(id, name)| format!("100644 blob {id}\t{name}\0")).collect();
        let tree = self.git("mktree -z").input(listing).line()?;
        let commit =
            self.git("commit-tree --no-gpg-sign").args(["-m", "Scholion's memory", &tree]).acting_as(agent).line()?;
        // The user's pre-push hook is about code, of which this has none.
        let push = self.git("push -q --no-verify --no-follow-tags --no-signed --recurse-submodules=no --porcelain");
        let lease = format!("--force-with-lease={MEMORY_REF}:{}", self.tip.as_deref().unwrap_or(""));
        let output =
            push.args([&lease, "--end-of-options", self.remote, &format!("{commit}:{MEMORY_REF}")]).output()?;
        if output.code == Some(0) {
            return Ok(true);
        }
        let now = self.git("ls-remote --end-of-options").args([self.remote, MEMORY_REF]).line()?;
        let is_race = now.split('\t').next().filter(|id| !id.is_empty()) != self.tip.as_deref()
            || output.stderr.contains("cannot lock ref");
        if is_race { Ok(false) } else { Err(output.error()) }
    }

    fn git(&self, words: &'static str) -> Git {
        let own = format!(
            "\"{}\"",
            self.checkout.common_dir.join("objects").display().to_string().replace('\\', "\\\\").replace('"', "\\\"")
        );
        self.checkout
            .git(words)
            .env("GIT_OBJECT_DIRECTORY", self.objects.path())
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", own)
    }
}
