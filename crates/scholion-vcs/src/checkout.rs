//! Finding a git checkout, and what identifies its repo.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Result, normalise_remote};

use crate::git::{Git, entries, joined, lossy, paths};

const ID_KEY: &str = "scholion.id";

/// A working tree of a git repo: the main one, a linked one, or a task's workspace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
}

impl Checkout {
    /// Returns the nearest checkout at or above `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        folder.canonicalize().ok()?.ancestors().find_map(Self::at)
    }

    /// Returns the checkout whose top is exactly `root`, unless its link to the repo is broken.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = match fs::read_to_string(&dot_git) {
            Ok(link) => root.join(link.strip_prefix("gitdir:")?.trim()),
            Err(_) => dot_git,
        };
        let git_dir = git_dir.canonicalize().ok().filter(|dir| dir.join("HEAD").exists())?;
        let common_dir = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(relative) => git_dir.join(relative.trim()).canonicalize().ok()?,
            Err(_) => git_dir.clone(),
        };
        // A `.git` may lead to a bare repo, which has worktrees and no files of its own.
        if git_dir == common_dir && !git_dir.join("index").exists() && is_bare(&git_dir) {
            return None;
        }
        Some(Self { root: root.canonicalize().ok()?, git_dir, common_dir })
    }

    /// Returns the checkout that holds this one as a submodule.
    pub fn superproject(&self) -> Option<Self> {
        Self::find(self.root.parent()?).filter(|outer| self.git_dir.starts_with(outer.git_dir.join("modules")))
    }

    /// Returns the repo's main working tree; this one if the repo is bare or keeps its git folder elsewhere.
    pub fn main(&self) -> Self {
        let main = self.common_dir.parent().and_then(Self::at);
        main.filter(|main| main.git_dir == self.common_dir).unwrap_or_else(|| self.clone())
    }

    /// Returns whether the repo lists this worktree. Any folder can name the repo in a `.git` file.
    pub fn is_linked_both_ways(&self) -> bool {
        let named = fs::read_to_string(self.git_dir.join("gitdir")).unwrap_or_default();
        self.git_dir.join(named.trim()).canonicalize().is_ok_and(|path| path == self.root.join(".git"))
    }

    pub fn shares_repo_with(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir
    }

    pub fn repo_id(&self) -> Result<Option<String>> {
        // Every hook asks, and starting git would double its time. Git reads any form but the one it wrote.
        let config = fs::read_to_string(self.common_dir.join("config"));
        match config.as_deref().map(|config| config.to_ascii_lowercase().matches("[scholion").count()) {
            Ok(0) => return Ok(None),
            Ok(1) if let Some(id) = config.as_deref().ok().and_then(id_as_written) => return Ok(Some(id.to_owned())),
            _ => {}
        }
        self.git("config --get --file").arg(self.common_dir.join("config")).arg(ID_KEY).optional()
    }

    pub fn set_repo_id(&self, id: &str) -> Result<()> {
        self.git("config --local").args([ID_KEY, id]).run()
    }

    /// Returns the repo's own list of ignored files, which is not committed.
    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    /// A sandbox may forbid it.
    pub fn can_write_objects(&self) -> bool {
        tempfile::tempfile_in(self.common_dir.join("objects")).is_ok()
    }

    /// Returns the files at or below `path` that git tracks.
    pub fn tracked(&self, path: &str) -> Result<Vec<String>> {
        Ok(entries(&self.git("ls-files -z --").arg(format!(":(literal,icase){path}")).bytes()?).map(lossy).collect())
    }

    /// Returns the path as git spells it. That differs only on a disk that ignores case, where any spelling opens.
    pub fn spelling_of(&self, path: &str) -> Result<String> {
        // Asking git costs a process, and it keeps this setting only where it applies.
        let config = std::fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
        if path.is_empty() || !config.to_lowercase().contains("ignorecase") || !self.is_set("core.ignoreCase")? {
            return Ok(path.to_owned());
        }
        let depth = path.split('/').count();
        let mut known: Vec<String> =
            self.tracked(path)?.iter().map(|it| it.split('/').take(depth).collect::<Vec<_>>().join("/")).collect();
        // A new file has the spelling that the disk keeps.
        let on_disk = self.root.join(path).canonicalize().ok();
        let on_disk = on_disk.and_then(|real| Some(real.strip_prefix(&self.root).ok()?.to_str()?.to_owned()));
        known.extend(on_disk.filter(|real| known.is_empty() && real.to_lowercase() == path.to_lowercase()));
        Ok(known.iter().find(|it| *it == path).or(known.first()).map_or(path, String::as_str).to_owned())
    }

    /// `origin`, or else the only remote.
    pub fn usual_remote(&self) -> Result<Option<String>> {
        let listed = self.git("remote").line()?;
        Ok(listed.lines().find(|name| *name == "origin" || listed.lines().count() == 1).map(str::to_owned))
    }

    /// Returns the normalised URL of `origin`, or else of the first remote.
    pub fn remote(&self) -> Result<Option<String>> {
        let listed = self.git(r"config --local --get-regexp ^remote\..*\.url$").optional()?.unwrap_or_default();
        let remotes: Vec<_> = listed.lines().filter_map(|line| line.split_once(' ')).collect();
        let chosen = remotes.iter().find(|(key, _)| *key == "remote.origin.url").or(remotes.first());
        Ok(chosen.map(|(_, url)| {
            // A relative path means nothing to another clone.
            let local = self.root.join(url).canonicalize();
            normalise_remote(&local.map_or((*url).to_owned(), |path| path.display().to_string()))
        }))
    }

    /// Changes when a shallow clone is deepened, which changes its history without moving any ref.
    pub fn shallow_mark(&self) -> String {
        fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }

    /// Returns those of `candidates` that git ignores here. A tracked file is never ignored.
    pub fn ignored_among(&self, candidates: &[PathBuf]) -> Result<Vec<PathBuf>> {
        // Without `./`, a name that starts with a colon would be read as a pattern.
        let literal: Vec<PathBuf> = candidates.iter().map(|path| Path::new(".").join(path)).collect();
        // A path inside a submodule makes git fail, and is not ignored.
        let ignored = paths(&self.git("check-ignore -z --stdin").input(joined(&literal)).output()?.stdout);
        Ok(ignored.iter().map(|path| path.strip_prefix(".").unwrap_or(path).to_owned()).collect())
    }

    /// Returns the folder that the repo is named after. For a bare repo it is not any of its worktrees.
    pub fn repo_folder(&self) -> PathBuf {
        let main = self.main();
        if main.git_dir == main.common_dir {
            return main.root;
        }
        let is_hidden = self.common_dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        match self.common_dir.parent() {
            Some(parent) if is_hidden => parent.to_owned(),
            _ => self.common_dir.with_extension(""),
        }
    }

    /// Whether a setting of git's is true here.
    pub(crate) fn is_set(&self, key: &str) -> Result<bool> {
        let value = self.git("config --type=bool --get").arg(key).env("GIT_DIR", &self.git_dir).optional()?;
        Ok(value.as_deref() == Some("true"))
    }

    pub(crate) fn git(&self, words: &'static str) -> Git {
        Git::new(&self.root, words)
    }
}

fn is_bare(git_dir: &Path) -> bool {
    let says_so = |file: &&str| {
        let config = fs::read_to_string(git_dir.join(file)).unwrap_or_default();
        config.lines().any(|line| line.split('=').map(str::trim).eq(["bare", "true"]))
    };
    ["config", "config.worktree"].iter().any(says_so)
}

fn id_as_written(config: &str) -> Option<&str> {
    let (id, rest) = config.split_once("\n[scholion]\n\tid = ")?.1.split_once('\n')?;
    (scholion_model::is_id(id) && (rest.is_empty() || rest.starts_with('['))).then_some(id)
}
