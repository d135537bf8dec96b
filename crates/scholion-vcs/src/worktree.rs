//! The git worktree behind a workspace: making it, recognising it, and removing it safely.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result};

use crate::git::{entries, lossy};
use crate::status::to_path;
use crate::{Checkout, FileLock};

/// Holds the task's id. It lives in the worktree's git folder, where `git clean` cannot reach it.
const MARKER: &str = "scholion-task";
/// The marker's name until the files are all there.
const PENDING: &str = "scholion-task-pending";

/// The folder in a checkout where writes wait while the store is out of reach.
pub const SPOOL: &str = ".scholion-spool";

/// Ignored paths that tools make again by themselves. Any other ignored file may be someone's only copy.
const DISPOSABLE: &[&str] = &[
    ".jj",
    ".DS_Store",
    "__pycache__",
    "*.pyc",
    "*.egg-info",
    ".venv",
    "venv",
    ".tox",
    ".coverage",
    ".hypothesis",
    "node_modules",
    ".next",
    ".turbo",
    "*.tsbuildinfo",
    ".gradle",
    "*.class",
    "*.o",
    "target",
    "build",
    "dist",
    "obj",
    "Cargo.lock",
];

impl Checkout {
    /// The task whose finished workspace this is.
    pub fn task_id(&self) -> Option<String> {
        fs::read_to_string(self.git_dir.join(MARKER)).ok()
    }

    /// Registers a worktree at `path`, with no files yet. Git cannot do two of these at once in one repo.
    pub fn add_worktree(&self, path: &Path, commit: &str, task_id: &str, lock: &FileLock) -> Result<Checkout> {
        if is_unfinished_worktree(path, task_id) {
            fs::remove_dir_all(path).doing("remove", path)?;
        }
        // Forced twice: git may still list, and even lock, a worktree that was deleted by hand.
        self.git("worktree add -q -f -f --detach --no-checkout").arg(path).arg(commit).outliving_us(lock).run()?;
        let worktree = Self::at(path).ok_or_else(|| {
            Error::new(Code::GitFailed, format!("git made no worktree at {}", path.display()), "check AV_WS_ROOT")
        })?;
        fs::write(worktree.git_dir.join(PENDING), task_id).doing("write in", &worktree.git_dir)?;
        Ok(worktree)
    }

    /// Fills a worktree that [`Self::add_worktree`] made.
    pub fn check_out_files(&self, lock: &FileLock) -> Result<()> {
        self.git("-c checkout.workers=0 read-tree --reset -u --no-recurse-submodules HEAD").outliving_us(lock).run()
    }

    /// Runs the user's `post-checkout` hook, as `git worktree add` would.
    pub fn run_post_checkout(&self, commit: &str) -> Result<()> {
        self.git("hook run --ignore-missing post-checkout --").args([&"0".repeat(commit.len()), commit, "1"]).run()
    }

    /// From here on the folder is the task's workspace, and is never cleared without a checkpoint.
    pub fn finish_worktree(&self) -> Result<()> {
        fs::rename(self.git_dir.join(PENDING), self.git_dir.join(MARKER)).doing("write in", &self.git_dir)
    }

    /// Where `HEAD` was in a worktree that git still lists, even if its folder is gone.
    pub fn head_of_worktree(&self, path: &Path) -> Result<Option<String>> {
        Ok(self.worktrees()?.into_iter().find(|worktree| worktree.path == path).and_then(|worktree| worktree.head))
    }

    pub(crate) fn worktrees(&self) -> Result<Vec<Worktree>> {
        let mut found: Vec<Worktree> = Vec::new();
        for entry in entries(&self.git("worktree list --porcelain -z").bytes()?) {
            if let Some(path) = entry.strip_prefix(b"worktree ") {
                found.push(Worktree { path: to_path(path).to_owned(), head: None });
            } else if let (Some(last), Some(head)) = (found.last_mut(), entry.strip_prefix(b"HEAD ")) {
                last.head = Some(lossy(head));
            }
        }
        Ok(found)
    }

    /// Reconnects a worktree after the repo has moved.
    pub fn repair_worktree(&self, path: &Path) -> Result<()> {
        self.git("worktree repair").arg(path).output().map(drop)
    }

    /// Deletes the worktree at `path` with whatever is in it, or only git's note of it if the folder is gone.
    ///
    /// Git finishes, holding `lock`, even if this process is killed: half a workspace would read as deletions.
    pub fn remove_worktree(&self, path: &Path, lock: &FileLock) -> Result<()> {
        let output = self.git("worktree remove -f -f").arg(path).outliving_us(lock).output()?;
        if output.code != Some(0) && path.exists() { Err(output.error()) } else { Ok(()) }
    }

    /// The ignored files that match `pattern`, a glob from the top of the repo.
    pub fn ignored_files(&self, pattern: &str) -> Result<Vec<String>> {
        let spec = format!(":(glob){}", pattern.trim_start_matches('/'));
        Ok(entries(&self.git("ls-files -z --others --ignored --exclude-standard --").arg(spec).bytes()?)
            .map(lossy)
            .collect())
    }

    /// Those of `paths` that git would ignore here.
    pub fn ignored_among(&self, paths: &[String]) -> Result<Vec<String>> {
        let input: String = paths.iter().map(|path| format!("{path}\0")).collect();
        Ok(entries(&self.git("check-ignore -z --stdin").input(input).output()?.stdout).map(lossy).collect())
    }

    /// What removing this worktree would destroy although a checkpoint was just taken, each with the reason.
    pub fn precious_files(&self) -> Result<Vec<String>> {
        let listed =
            self.git("--no-optional-locks status --porcelain -z -uall --no-renames --ignored=matching").bytes()?;
        let ignored = entries(&listed).filter_map(|entry| entry.strip_prefix(b"!! ")).map(lossy);
        let mut found: Vec<String> = ignored.filter(|path| !self.is_disposable(path)).collect();
        if self.has_submodules() {
            // A submodule's own commits live in the worktree's git folder, and go with it.
            let script = r#"test -z "$(git rev-list -1 --all --not --remotes --tags)" || echo "$displaypath (commits in a submodule)""#;
            found.extend(self.git("submodule -q foreach --recursive").arg(script).line()?.lines().map(str::to_owned));
        }
        Ok(found)
    }

    fn is_disposable(&self, path: &str) -> bool {
        let named = |part: &str| {
            DISPOSABLE.iter().any(|name| name.strip_prefix('*').map_or(part == *name, |end| part.ends_with(end)))
        };
        let is_cache = |folder: &Path| self.root.join(folder).join("CACHEDIR.TAG").exists();
        let main = self.main();
        let is_copy = || main != *self && is_same(&self.root.join(path), &main.root.join(path));
        let is_empty_spool = path == format!("{SPOOL}/.gitignore");
        is_empty_spool || path.split('/').any(named) || Path::new(path).ancestors().any(is_cache) || is_copy()
    }
}

pub(crate) struct Worktree {
    pub(crate) path: PathBuf,
    pub(crate) head: Option<String>,
}

/// Whether everything at `copy` is also at `original`, byte for byte.
fn is_same(copy: &Path, original: &Path) -> bool {
    match (copy.read_link(), copy.read_dir()) {
        (Ok(target), _) => original.read_link().is_ok_and(|other| other == target),
        (_, Ok(mut entries)) => {
            entries.all(|entry| entry.is_ok_and(|entry| is_same(&entry.path(), &original.join(entry.file_name()))))
        }
        _ => {
            let size = |path: &Path| path.metadata().ok().filter(|meta| meta.is_file()).map(|meta| meta.len());
            size(copy).is_some()
                && size(copy) == size(original)
                && fs::read(copy).is_ok_and(|bytes| fs::read(original).is_ok_and(|other| other == bytes))
        }
    }
}

/// A killed process leaves either the pending marker, or nothing but the `.git` link.
fn is_unfinished_worktree(path: &Path, task_id: &str) -> bool {
    let names: Vec<_> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let pending = Checkout::at(path).and_then(|old| fs::read_to_string(old.git_dir.join(PENDING)).ok());
    pending.as_deref() == Some(task_id) || (names == [".git"] && path.join(".git").is_file())
}
