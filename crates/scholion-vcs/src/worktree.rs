//! The git worktree behind a workspace: making it, recognising it, and removing it.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result};

use crate::git::{entries, lossy};
use crate::{Checkout, FileLock, submodules};

/// Holds the task's id. It lives in the worktree's git folder, where `git clean` cannot reach it.
pub(crate) const MARKER: &str = "scholion-task";
/// The marker's name until the files are all there.
const PENDING: &str = "scholion-task-pending";

/// The folder in a checkout where writes wait while the store is out of reach.
pub const SPOOL: &str = ".scholion-spool";

/// Git's own entry for a worktree, which outlasts the worktree's folder. It holds `HEAD`, its log and the index.
pub struct WorktreeEntry {
    /// This is where git believes the folder to be.
    pub path: PathBuf,
    pub git_dir: PathBuf,
}

impl WorktreeEntry {
    fn at(git_dir: PathBuf) -> Option<Self> {
        let link = git_dir.join(fs::read_to_string(git_dir.join("gitdir")).ok()?.trim());
        Some(Self { path: link.parent()?.to_owned(), git_dir })
    }

    /// Returns the reason given to `git worktree lock`, which may be empty. Returns `None` if it is not locked.
    pub fn lock_reason(&self) -> Option<String> {
        fs::read(self.git_dir.join("locked")).ok().map(|reason| lossy(&reason).trim().to_owned())
    }

    /// Returns the repos of its submodules that hold commits which are nowhere else. They would go with this entry.
    pub fn unpushed_submodules(&self) -> Result<Vec<PathBuf>> {
        submodules::unpushed_repos(&self.git_dir)
    }

    /// Returns the name of one of its own refs, as any checkout of the repo can read it.
    pub(crate) fn ref_name(&self, name: &str) -> String {
        format!("worktrees/{}/{name}", self.git_dir.file_name().unwrap_or_default().to_string_lossy())
    }
}

impl Checkout {
    /// Returns the task whose finished workspace this is.
    pub fn task_id(&self) -> Option<String> {
        fs::read_to_string(self.git_dir.join(MARKER)).ok()
    }

    /// Git's entry for the task's workspace in this repo, wherever its folder has been moved.
    pub fn worktree_of(&self, task_id: &str) -> Option<WorktreeEntry> {
        let is_its = |git_dir: &PathBuf| fs::read_to_string(git_dir.join(MARKER)).is_ok_and(|id| id == task_id);
        if is_its(&self.git_dir) {
            return WorktreeEntry::at(self.git_dir.clone());
        }
        let listed = self.common_dir.join("worktrees").read_dir().ok()?;
        listed.flatten().map(|entry| entry.path()).find(is_its).and_then(WorktreeEntry::at)
    }

    /// Registers a worktree at `path`, with no files yet. Git cannot do two of these at once in one repo.
    pub fn add_worktree(&self, path: &Path, commit: &str, task_id: &str, lock: &FileLock) -> Result<Checkout> {
        if is_unfinished_worktree(path, task_id) {
            fs::remove_dir_all(path).doing("remove", path)?;
        }
        // It is forced twice, since git may still list and lock a worktree whose making was cut short.
        self.git("worktree add -q -f -f --detach --no-checkout").arg(path).arg(commit).outliving_us(lock).run()?;
        let worktree = Self::at(path).ok_or_else(|| {
            Error::new(Code::GitFailed, format!("git made no worktree at {}", path.display()), "check AV_WS_ROOT")
        })?;
        fs::write(worktree.git_dir.join(PENDING), task_id).doing("write in", &worktree.git_dir)?;
        self.share_filter_keys(&worktree)?;
        Ok(worktree)
    }

    /// git-crypt looks for its key in each worktree's own git folder, in a folder named like its filter.
    fn share_filter_keys(&self, worktree: &Checkout) -> Result<()> {
        let config = fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
        let filters = config.lines().filter_map(|line| line.trim().strip_prefix("[filter \"")?.strip_suffix("\"]"));
        for filter in filters.filter(|filter| crate::patterns::may_encrypt(filter)) {
            // A second key has a filter such as `git-crypt-team`, and is in the same folder.
            let name = if filter.starts_with("git-crypt") { "git-crypt" } else { filter };
            let keys = [&self.git_dir, &self.common_dir].into_iter().map(|dir| dir.join(name)).find(|dir| dir.is_dir());
            let link = worktree.git_dir.join(name);
            if let Some(keys) = keys.filter(|_| link.symlink_metadata().is_err()) {
                // A relative link still holds when the repo is moved.
                let target = keys.strip_prefix(&self.common_dir).map_or(keys.clone(), |it| Path::new("../..").join(it));
                std::os::unix::fs::symlink(target, &link).doing("create", &link)?;
            }
        }
        Ok(())
    }

    /// Fills a worktree that [`Self::add_worktree`] made.
    pub fn check_out_files(&self, lock: &FileLock) -> Result<()> {
        let git = self.git("-c checkout.workers=0 read-tree --reset -u --no-recurse-submodules HEAD");
        git.outliving_us(lock).without_hooks().run()
    }

    /// Runs the user's `post-checkout` hook, as `git worktree add` would.
    pub fn run_post_checkout(&self, commit: &str) -> Result<()> {
        self.git("hook run --ignore-missing post-checkout --").args([&"0".repeat(commit.len()), commit, "1"]).run()
    }

    /// From here on the folder is the task's workspace, and is never cleared without a checkpoint.
    pub fn finish_worktree(&self) -> Result<()> {
        fs::rename(self.git_dir.join(PENDING), self.git_dir.join(MARKER)).doing("write in", &self.git_dir)
    }

    /// Tells git where a worktree or its repo has moved to.
    pub fn repair_worktree(&self, path: &Path) -> Result<()> {
        self.git("worktree repair").arg(path).output().map(drop)
    }

    /// Deletes the worktree at `path` with whatever is in it, or only git's entry if the folder is gone.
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
}

/// A killed process leaves either the pending marker, or nothing but the `.git` link.
pub fn is_unfinished_worktree(path: &Path, task_id: &str) -> bool {
    let names: Vec<_> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let pending = Checkout::at(path).and_then(|old| fs::read_to_string(old.git_dir.join(PENDING)).ok());
    pending.as_deref() == Some(task_id) || (names == [".git"] && path.join(".git").is_file())
}
