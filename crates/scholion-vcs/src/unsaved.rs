//! What removing a checkout would destroy. It is found by reading the disk, since git can be told not to see a file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use scholion_model::{IoContext, Result};

use crate::git::{entries, paths, to_path};
use crate::patterns::may_encrypt;
use crate::scratch_index::ScratchIndex;
use crate::{Checkout, SPOOL, generated};

/// A file or folder of which there may be no other copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unsaved {
    /// The path is from the top of the checkout.
    pub path: PathBuf,
    pub kind: UnsavedKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnsavedKind {
    File,
    Edited,
    NestedRepo,
    Unreadable,
    /// Its name says that a tool made it, and nothing proves that.
    LikelyBuilt,
}

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remark = match self.kind {
            UnsavedKind::File | UnsavedKind::LikelyBuilt => "",
            UnsavedKind::Edited => " (edited)",
            UnsavedKind::NestedRepo => " (another git repo)",
            UnsavedKind::Unreadable => " (unreadable, or another disk)",
        };
        write!(f, "{}{remark}", self.path.display())
    }
}

/// What counts as another copy of a checkout's files.
#[derive(Clone, Copy)]
pub struct Proof<'a> {
    /// A tree that git is sure to keep.
    pub tree: &'a str,
    /// The folder of the user's own checkout, from which ignored files were copied.
    pub original: &'a Path,
    /// Files that an agent was seen to write, which are no cache wherever they are.
    pub written: &'a [PathBuf],
    pub scratch: &'a Path,
}

impl Checkout {
    /// Everything on disk that `proof` does not account for, in order.
    pub fn unsaved_files(&self, proof: Proof<'_>) -> Result<Vec<Unsaved>> {
        let mut audit = Audit::new(self, proof)?;
        audit.visit_folder(Path::new(""))?;
        audit.compare_content()?;
        audit.found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(audit.found)
    }
}

struct Audit<'a> {
    checkout: &'a Checkout,
    proof: Proof<'a>,
    device: u64,
    /// The tree's files, each with its blob.
    blobs: BTreeMap<PathBuf, String>,
    submodules: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
    /// The tree's files that were found on disk.
    present: Vec<PathBuf>,
    found: Vec<Unsaved>,
}

impl<'a> Audit<'a> {
    fn new(checkout: &'a Checkout, proof: Proof<'a>) -> Result<Self> {
        let device = checkout.root.metadata().doing("read", &checkout.root)?.dev();
        let (blobs, submodules, folders, present, found) = Default::default();
        let mut audit = Self { checkout, proof, device, blobs, submodules, folders, present, found };
        for entry in entries(&checkout.git("ls-tree -r -t -z --full-tree").arg(proof.tree).bytes()?) {
            let Some(tab) = entry.iter().position(|&byte| byte == b'\t') else { continue };
            let path = to_path(&entry[tab + 1..]).to_owned();
            match *String::from_utf8_lossy(&entry[..tab]).split(' ').collect::<Vec<_>>() {
                [_, "blob", id] => _ = audit.blobs.insert(path, id.to_owned()),
                [_, "commit", _] => _ = audit.submodules.insert(path),
                _ => _ = audit.folders.insert(path),
            }
        }
        Ok(audit)
    }

    fn visit_folder(&mut self, folder: &Path) -> Result<()> {
        let listed = self.checkout.root.join(folder).read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let Ok(listed) = listed else {
            self.report(folder, UnsavedKind::Unreadable);
            return Ok(());
        };
        for entry in listed {
            let path = folder.join(entry.file_name());
            match entry.metadata() {
                _ if self.is_ours(&path) => {}
                Ok(meta) if meta.is_dir() && meta.dev() == self.device => self.visit_subfolder(&path)?,
                Ok(meta) if !meta.is_dir() => self.visit_file(path, &meta),
                _ => self.report(&path, UnsavedKind::Unreadable),
            }
        }
        Ok(())
    }

    /// A `.jj` that holds a repo, and not just the path of ours, is the user's own.
    fn is_ours(&self, path: &Path) -> bool {
        let root = &self.checkout.root;
        (path == Path::new(".git") && root.join(path).is_file())
            || (path == Path::new(".jj") && !root.join(".jj/repo").is_dir())
            || path == Path::new(SPOOL).join(".gitignore")
    }

    fn visit_subfolder(&mut self, path: &Path) -> Result<()> {
        let full = self.checkout.root.join(path);
        if full.join(".git").symlink_metadata().is_ok() {
            return self.visit_repo(path);
        }
        let is_tool_folder = generated::is_tool_folder(&full);
        let has_source = self.folders.contains(path) || self.submodules.contains(path);
        if has_source || generated::is_venv(&full) || !(is_tool_folder || generated::has_usual_name(path)) {
            return self.visit_folder(path);
        }
        let written = self.proof.written.iter().filter(|file| file.starts_with(path));
        let written: Vec<&PathBuf> = written.filter(|file| self.checkout.root.join(file).exists()).collect();
        for file in written {
            self.report(file, UnsavedKind::File);
        }
        let installed_at = generated::installed_at(&full);
        let is_replaceable = |file: &Path, meta: &Metadata| {
            let is_patched = installed_at.is_some_and(|at| meta.modified().is_ok_and(|modified| modified > at));
            (is_tool_folder && !is_patched) || self.has_another_source(file)
        };
        if !self.all_files_below(path, &is_replaceable) {
            self.report(&path.join(""), UnsavedKind::LikelyBuilt);
            return Ok(());
        }
        for entry in full.read_dir().into_iter().flatten().flatten() {
            let file = path.join(entry.file_name());
            if entry.path().is_file()
                && generated::is_loose_in_cache(&entry.path())
                && !self.proof.written.contains(&file)
            {
                self.report(&file, UnsavedKind::LikelyBuilt);
            }
        }
        Ok(())
    }

    /// A submodule's repo is in the worktree's git folder, where its commits are looked at. Here its files are.
    fn visit_repo(&mut self, path: &Path) -> Result<()> {
        let inner = Checkout::at(&self.checkout.root.join(path));
        let inner = inner.filter(|inner| inner.git_dir.starts_with(self.checkout.git_dir.join("modules")));
        let head = inner.as_ref().map(|inner| inner.commit_of("HEAD")).transpose()?.flatten();
        let Some((inner, head)) = inner.zip(head) else {
            self.report(&path.join(""), UnsavedKind::NestedRepo);
            return Ok(());
        };
        let original = self.proof.original.join(path);
        for unsaved in inner.unsaved_files(Proof { tree: &head, original: &original, written: &[], ..self.proof })? {
            self.report(&path.join(unsaved.path), unsaved.kind);
        }
        Ok(())
    }

    fn visit_file(&mut self, path: PathBuf, meta: &Metadata) {
        let has_content = meta.is_file() || meta.is_symlink();
        if self.blobs.contains_key(&path) {
            self.present.push(path);
        } else if has_content && !self.has_another_source(&path) {
            let is_likely_built = generated::has_usual_name(&path) && !self.proof.written.contains(&path);
            self.report(&path, if is_likely_built { UnsavedKind::LikelyBuilt } else { UnsavedKind::File });
        }
    }

    fn has_another_source(&self, path: &Path) -> bool {
        let full = self.checkout.root.join(path);
        generated::is_build_product(&full) || is_copy(&full, &self.proof.original.join(path))
    }

    /// A git repo or a folder that cannot be read fails any test.
    fn all_files_below(&self, folder: &Path, test: &dyn Fn(&Path, &Metadata) -> bool) -> bool {
        let Ok(mut listed) = self.checkout.root.join(folder).read_dir() else { return false };
        listed.all(|entry| {
            let Ok((name, meta)) = entry.and_then(|entry| Ok((entry.file_name(), entry.metadata()?))) else {
                return false;
            };
            let path = folder.join(&name);
            if meta.is_dir() {
                name != ".git" && meta.dev() == self.device && self.all_files_below(&path, test)
            } else {
                test(&path, &meta)
            }
        })
    }

    fn compare_content(&mut self) -> Result<()> {
        let index = ScratchIndex::of_tree(self.checkout, self.proof.tree, self.proof.scratch)?;
        index.git("-c core.ignoreStat=false -c core.fsmonitor=false update-index -q --refresh").output()?;
        let diff = "-c core.fsmonitor=false diff-files -z --name-only --diff-filter=MT --ignore-submodules";
        let mut edited = BTreeSet::from_iter(paths(&index.git(diff).bytes()?));
        // A filter may drop part of a file, so what counts there is whether git gives the same bytes back.
        for (path, _) in self.checkout.filters(&self.present)?.into_iter().filter(|(_, filter)| may_encrypt(filter)) {
            let Some(blob) = self.blobs.get(&path) else { continue };
            let stored = self.checkout.git("cat-file --filters --path").arg(&path).arg(blob).bytes().ok();
            if stored.is_some() && stored == fs::read(self.checkout.root.join(&path)).ok() {
                edited.remove(&path);
            } else {
                edited.insert(path);
            }
        }
        for path in edited {
            self.report(&path, UnsavedKind::Edited);
        }
        Ok(())
    }

    fn report(&mut self, path: &Path, kind: UnsavedKind) {
        self.found.push(Unsaved { path: path.to_owned(), kind });
    }
}

/// Whether `copy` has the same bytes as `original`, or is a link to it or to the same place.
fn is_copy(copy: &Path, original: &Path) -> bool {
    if let Ok(target) = copy.read_link() {
        let is_same_place =
            || copy.canonicalize().is_ok_and(|place| original.canonicalize().is_ok_and(|it| it == place));
        return original.read_link().is_ok_and(|other| other == target) || is_same_place();
    }
    let (Ok(ours), Ok(theirs)) = (copy.metadata(), original.metadata()) else { return false };
    // The original may be a link to this very file.
    let is_other_file = (ours.dev(), ours.ino()) != (theirs.dev(), theirs.ino()) || ours.nlink() > 1;
    ours.is_file()
        && theirs.is_file()
        && is_other_file
        && ours.len() == theirs.len()
        && fs::read(copy).is_ok_and(|bytes| fs::read(original).is_ok_and(|other| other == bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55";

    /// Likely build output is marked with a question mark.
    fn unsaved(repo: &Scratch, written: &[PathBuf]) -> Vec<String> {
        let original = repo.scratch().join("original");
        fs::create_dir_all(&original).and_then(|()| fs::write(original.join(".env"), "copied")).unwrap();
        let proof = Proof { tree: "HEAD", original: &original, written, scratch: &repo.scratch() };
        let found = repo.checkout.unsaved_files(proof).unwrap();
        let found = found.iter().filter(|it| !it.path.starts_with(".git"));
        found.map(|it| format!("{it}{}", if it.kind == UnsavedKind::LikelyBuilt { "?" } else { "" })).collect()
    }

    #[test]
    fn only_proof_makes_a_file_safe_to_remove() {
        for (files, expected) in [
            (&[(".env", "copied"), ("src/__pycache__/a.pyc", ""), ("a.o", "\x7fELF")][..], &[][..]),
            (&[("out/CACHEDIR.TAG", TAG), ("out/debug/app", "")], &[]),
            (&[("out/CACHEDIR.TAG", TAG), ("out/.info", ""), ("out/notes.md", "")], &["out/notes.md?"]),
            (
                &[("api/pyvenv.cfg", ""), ("api/bin/python", ""), ("api/lib/six.py", ""), ("api/app.py", "")],
                &["api/app.py"],
            ),
            (&[(".env", "edited")], &[".env"]),
            (&[("tools/build/signing.key", "")], &["tools/build/signing.key"]),
            (&[("out/CACHEDIR.TAG", "a name alone")], &["out/CACHEDIR.TAG"]),
            (&[("tools/CACHEDIR.TAG", TAG), ("tools/mine", "")], &["tools/CACHEDIR.TAG", "tools/mine"]),
            (&[("dist/report.md", ""), ("notes.o", "text")], &["dist/?", "notes.o?"]),
            (&[("out/CACHEDIR.TAG", TAG), ("out/src/.git/HEAD", "")], &["out/?"]),
            (&[("plugin/.git/HEAD", ""), ("plugin/a", "")], &["plugin/ (another git repo)"]),
            (&[(".jj/repo/store/type", "")], &[".jj/repo/store/type"]),
        ] {
            let repo = Scratch::with(&[("tools/build/release.sh", "")]);
            for (path, text) in files {
                repo.write(path, text);
            }
            assert_eq!(unsaved(&repo, &[]), expected, "{files:?}");
        }
    }

    #[test]
    fn an_agents_own_file_is_no_cache() {
        let repo = Scratch::with(&[]);
        repo.write("target/CACHEDIR.TAG", TAG).write("target/plan.md", "mine");
        assert_eq!(unsaved(&repo, &["target/plan.md".into()]), ["target/plan.md"]);
    }

    #[test]
    fn a_package_that_was_patched_after_its_install_is_not_proved_replaceable() {
        let repo = Scratch::with(&[]);
        repo.write("node_modules/money/index.js", "").write("node_modules/.package-lock.json", "");
        assert!(unsaved(&repo, &[]).is_empty());
        let receipt = fs::File::open(repo.checkout.root.join("node_modules/.package-lock.json")).unwrap();
        receipt.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(unsaved(&repo, &[]), ["node_modules/?"]);
    }

    #[test]
    fn edits_that_git_does_not_show_are_found() {
        let repo = Scratch::with(&[("assumed", "1"), ("skipped", "1"), ("stripped", "1\n"), ("same", "1")]);
        repo.git(&["update-index", "--assume-unchanged", "assumed", "same"]);
        repo.git(&["update-index", "--skip-worktree", "skipped"]);
        repo.git(&["config", "filter.strip.clean", "grep -v mine"]);
        repo.write(".git/info/attributes", "stripped filter=strip").write("stripped", "1\nmine\n");
        repo.write("assumed", "2").write("skipped", "2");
        assert_eq!(unsaved(&repo, &[]), ["assumed (edited)", "skipped (edited)", "stripped (edited)"]);
    }
}
