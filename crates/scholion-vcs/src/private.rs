//! The one rule for private files: what git ignores, or passes through a filter that may encrypt it.
//!
//! Files on disk are read only through [`Disk`], so no caller can get a private file's text without knowing.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use scholion_model::{Result, limits};

use crate::patterns::{Patterns, may_encrypt};
use crate::{Blob, Checkout};

/// The files of one checkout as they are on disk.
pub struct Disk {
    checkout: Checkout,
    /// Holds `None` where only git itself can read the repo's settings.
    patterns: OnceCell<Option<RefCell<Patterns>>>,
    verdicts: RefCell<BTreeMap<PathBuf, bool>>,
    once_ignored: OnceCell<BTreeSet<PathBuf>>,
    /// For a workspace, these are the files of the user's own checkout.
    original: OnceCell<Option<Box<Disk>>>,
    has_filters: OnceCell<bool>,
}

impl Disk {
    pub fn of(checkout: &Checkout) -> Self {
        let (patterns, verdicts, once_ignored, original, has_filters) = Default::default();
        Self { checkout: checkout.clone(), patterns, verdicts, once_ignored, original, has_filters }
    }

    /// A link is read as its target's name, as git stores it.
    pub fn read(&self, path: &str) -> Result<Blob> {
        let root = &self.checkout.root;
        let full = root.join(path);
        let is_inside = full.parent().and_then(|dir| dir.canonicalize().ok()).is_some_and(|dir| dir.starts_with(root));
        let Some(meta) = full.symlink_metadata().ok().filter(|_| is_inside) else { return Ok(Blob::Missing) };
        let bytes = if meta.is_symlink() {
            full.read_link().map(|target| target.into_os_string().into_encoded_bytes())
        } else if !meta.is_file()
            || (meta.len() > limits::PARSED_FILE_BYTES as u64 && std::fs::File::open(&full).is_err())
        {
            return Ok(Blob::Missing);
        } else if meta.len() > limits::PARSED_FILE_BYTES as u64 {
            return Ok(Blob::Large(self.checkout.git("hash-object --").arg(path).line()?));
        } else {
            std::fs::read(&full)
        };
        let Ok(bytes) = bytes else { return Ok(Blob::Missing) };
        Ok(if self.is_private(Path::new(path))? { Blob::Private(bytes) } else { Blob::Bytes(bytes) })
    }

    /// The file need not exist. `path` is from the top of the checkout.
    pub fn is_private(&self, path: &Path) -> Result<bool> {
        if let Some(verdict) = self.verdicts.borrow().get(path) {
            return Ok(*verdict);
        }
        let verdict = self.judge(path)?;
        self.verdicts.borrow_mut().insert(path.to_owned(), verdict);
        Ok(verdict)
    }

    fn judge(&self, path: &Path) -> Result<bool> {
        let root = &self.checkout.root;
        let full = root.join(path);
        // Through a link, a folder's name may stand for one that git ignores.
        let real_folder = full.parent().and_then(|folder| folder.canonicalize().ok());
        let real = real_folder.zip(full.file_name()).map_or(full.clone(), |(folder, name)| folder.join(name));
        let Ok(path) = real.strip_prefix(root) else { return Ok(true) };
        if path.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Ok(true);
        }
        // A submodule or a nested repo has rules of its own.
        let mut inner_folders = real.ancestors().skip(1).take_while(|folder| folder != root);
        if let Some(inner) = inner_folders.find_map(Checkout::at)
            && let Ok(inner_path) = real.strip_prefix(&inner.root)
            && Self::of(&inner).is_private(inner_path)?
        {
            return Ok(true);
        }
        if self.lost_its_rule(path)? && self.checkout.tracked(&path.to_string_lossy())?.is_empty() {
            return Ok(true);
        }
        let patterns = self.patterns.get_or_init(|| Patterns::load(&self.checkout).map(RefCell::new));
        if patterns.as_ref().and_then(|patterns| patterns.borrow_mut().matches(path)) == Some(false) {
            return Ok(false);
        }
        self.ask_git(path)
    }

    /// Dropping an ignore rule does not make a file public. Adding the file to git does.
    fn lost_its_rule(&self, path: &Path) -> Result<bool> {
        if self.once_ignored.get_or_init(|| self.checkout.once_ignored()).contains(path) {
            return Ok(true);
        }
        let original = self.original.get_or_init(|| {
            let main = self.checkout.task_id().map(|_| self.checkout.main());
            main.filter(|main| *main != self.checkout).map(|main| Box::new(Self::of(&main)))
        });
        match original {
            Some(original) if original.checkout.root.join(path).exists() => original.is_private(path),
            _ => Ok(false),
        }
    }

    /// Returns whether a file that is not on disk was encrypted when it was last committed, on any branch.
    pub fn was_encrypted(&self, path: &Path) -> Result<bool> {
        let checkout = &self.checkout;
        let has_filters = self.has_filters.get_or_init(|| {
            if checkout.opened().is_some_and(|open| {
                open.repo.config_snapshot().sections_by_name("filter").is_none_or(|mut all| all.next().is_none())
            }) {
                return false;
            }
            let names = checkout.git(r"config --name-only --get-regexp ^filter\..*\.clean$").line().unwrap_or_default();
            names.lines().filter_map(|name| name.split('.').nth(1)).any(may_encrypt)
        });
        if !has_filters || checkout.root.join(path).exists() {
            return Ok(false);
        }
        let git = checkout.git("log -1 --all --no-show-signature --diff-filter=AM --format=%H --");
        let commit = git.arg(path).env("GIT_LITERAL_PATHSPECS", "1").line()?;
        if commit.is_empty() {
            return Ok(false);
        }
        let answer = checkout.git("check-attr filter --").arg(path).env("GIT_ATTR_SOURCE", commit).line()?;
        Ok(answer.rsplit(": ").next().is_some_and(|it| !matches!(it, "unspecified" | "unset") && may_encrypt(it)))
    }

    /// Only git knows that a file which matches an ignore pattern is tracked all the same.
    fn ask_git(&self, path: &Path) -> Result<bool> {
        let paths = [path.to_owned()];
        let is_encrypted = self.checkout.filters(&paths)?.values().any(|filter| may_encrypt(filter));
        Ok(is_encrypted || !self.checkout.ignored_among(&paths)?.is_empty())
    }
}

impl Checkout {
    /// Makes those of `paths` that are private in `workspace` private here too, unless they are files here.
    pub fn keep_private_as_in(&self, workspace: &Self, paths: &BTreeSet<String>) -> Result<()> {
        let (here, there) = (Disk::of(self), Disk::of(workspace));
        let mut private = Vec::new();
        for path in paths.iter().map(Path::new).filter(|path| !self.root.join(path).exists()) {
            if there.is_private(path)? && !here.is_private(path)? {
                private.push(path.to_owned());
            }
        }
        if private.is_empty() { Ok(()) } else { self.add_once_ignored(private) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn ignored_and_filtered_files_are_private_however_they_are_reached() {
        let repo = Scratch::with(&[
            (".gitignore", "*.local\n/secrets/\n!open.local\n"),
            (".gitattributes", "*.bin filter=lfs\n[attr]sealed filter=any\n*.sealed sealed\n"),
            ("deep/.gitattributes", "vault.py filter=crypt\n"),
            ("forced.local", ""),
        ]);
        repo.git(&["add", "-f", "forced.local"]);
        repo.write(".git/info/exclude", "mine.txt\n").write("secrets/key", "").write("inner/.gitignore", "own\n");
        repo.git(&["init", "-q", "inner"]);
        std::os::unix::fs::symlink("secrets", repo.checkout.root.join("alias")).unwrap();
        std::os::unix::fs::symlink(".git", repo.checkout.root.join("admin")).unwrap();
        let disk = Disk::of(&repo.checkout);
        let private = [
            "a.local",
            "secrets/key",
            "alias/key",
            "admin/config",
            "mine.txt",
            "deep/vault.py",
            "a.sealed",
            "inner/own",
        ];
        for path in private {
            assert!(disk.is_private(Path::new(path)).unwrap(), "{path}");
        }
        for path in ["a.py", "open.local", "forced.local", "big.bin", "vault.py", "deep/secrets/key", "inner/other"] {
            assert!(!disk.is_private(Path::new(path)).unwrap(), "{path}");
        }
        assert!(matches!(disk.read("alias/key").unwrap(), Blob::Private(_)));
    }
}
