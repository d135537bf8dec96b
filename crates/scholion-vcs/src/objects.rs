//! Reading trees, blobs, diffs and commits.

use std::collections::BTreeMap;
use std::io;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use scholion_model::{Result, limits};

use crate::Checkout;
use crate::git::{entries, joined, lossy, to_path};

#[derive(Debug, Clone)]
pub struct TreeEntry {
    pub path: String,
    pub blob: String,
}

#[derive(Debug, Clone)]
pub enum Blob {
    Missing,
    Bytes(Vec<u8>),
    /// The clear text of a file that git ignores or encrypts. It may be fingerprinted, and never stored or shown.
    Private(Vec<u8>),
    /// Too large to parse; this is its git id.
    Large(String),
}

/// One path that differs between two trees, as it is in the second.
#[derive(Debug, Clone)]
pub struct TreeChange {
    pub path: PathBuf,
    pub object: String,
    pub(crate) mode: String,
    old_mode: String,
}

impl TreeChange {
    const ABSENT: &str = "000000";
    const SUBMODULE: &str = "160000";

    pub fn is_added(&self) -> bool {
        self.old_mode == Self::ABSENT
    }

    pub fn is_deleted(&self) -> bool {
        self.mode == Self::ABSENT
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == Self::SUBMODULE
    }

    pub(crate) fn replaces_submodule(&self) -> bool {
        self.old_mode == Self::SUBMODULE && !self.is_submodule() && !self.is_deleted()
    }
}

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

    pub fn path(&self) -> &str {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or_default()
    }
}

impl Checkout {
    /// Returns the regular files of a commit whose names are UTF-8.
    pub fn files_at(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let listed = self.git("ls-tree -r -z --full-tree").arg(commit).bytes()?;
        let entry = |entry| {
            let (about, path) = std::str::from_utf8(entry).ok()?.split_once('\t')?;
            let blob = about.strip_prefix("100")?.rsplit(' ').next()?;
            Some(TreeEntry { path: path.to_owned(), blob: blob.to_owned() })
        };
        Ok(entries(&listed).filter_map(entry).collect())
    }

    /// Files of a commit or tree, as a checkout would hold them.
    pub fn read_at(&self, commit: &str, paths: &[&str]) -> Result<Vec<Blob>> {
        let names: Vec<String> = paths.iter().map(|path| format!("{commit}:{path}")).collect();
        self.read_blobs(&paths.iter().zip(&names).map(|(path, name)| (*path, name.as_str())).collect::<Vec<_>>())
    }

    /// Reads (path, object) pairs. The path picks the filters, so that encrypted or LFS files come out readable.
    pub fn read_blobs(&self, files: &[(&str, &str)]) -> Result<Vec<Blob>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let request: String = files.iter().map(|(_, object)| format!("{}\n", object.replace('\n', "?"))).collect();
        let read_all = |pipe: &mut dyn BufRead| files.iter().map(|_| read_blob(pipe)).collect::<io::Result<Vec<_>>>();
        let (blobs, filtered) = std::thread::scope(|scope| {
            let filtered = scope.spawn(|| self.filters(&files.iter().map(|(path, _)| path).collect::<Vec<_>>()));
            (self.git("cat-file --batch --buffer").input(request).stream(read_all), filtered.join())
        });
        let filtered = filtered.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let smudge = |((blob, id), (path, _)): ((Blob, String), &(&str, &str))| {
            let (Some(filter), Blob::Bytes(_)) = (filtered.get(Path::new(path)), &blob) else { return blob };
            match self.git("cat-file --filters").arg(format!("--path={path}")).arg(&id).bytes() {
                Ok(bytes) if bytes.len() > limits::PARSED_FILE_BYTES => Blob::Large(id),
                Ok(bytes) if may_encrypt(filter) => Blob::Private(bytes),
                Ok(bytes) => Blob::Bytes(bytes),
                // A locked or missing filter leaves the stored form in a checkout too.
                Err(_) => blob,
            }
        };
        Ok(blobs?.0.into_iter().zip(files).map(smudge).collect())
    }

    /// Those of `paths` that git passes through a filter, each with the filter's name.
    pub(crate) fn filters(&self, paths: &[impl AsRef<Path>]) -> Result<BTreeMap<PathBuf, String>> {
        let listed = self.git("check-attr -z --stdin filter").input(joined(paths)).bytes()?;
        let fields: Vec<&[u8]> = listed.split(|&byte| byte == 0).collect();
        let has_filter = |row: &&[&[u8]]| !matches!(row[2], b"unspecified" | b"unset");
        Ok(fields.chunks_exact(3).filter(has_filter).map(|row| (to_path(row[0]).to_owned(), lossy(row[2]))).collect())
    }

    /// Returns whether the text that git gives back for `path` is clear text that the repo holds only encrypted.
    pub fn is_encrypted(&self, path: &str) -> Result<bool> {
        Ok(self.filters(&[path])?.values().any(|filter| may_encrypt(filter)))
    }

    pub fn has_encrypted_files(&self, tree: &str) -> Result<bool> {
        let paths: Vec<String> = self.files_at(tree)?.into_iter().map(|entry| entry.path).collect();
        Ok(self.filters(&paths)?.values().any(|filter| may_encrypt(filter)))
    }

    /// Returns the object that each name stands for, where this clone has it.
    pub fn object_ids(&self, names: &[String]) -> Result<Vec<Option<String>>> {
        let request: String = names.iter().map(|name| name.replace('\n', "?") + "\n").collect();
        let git = self.git("cat-file --buffer --batch-check=%(objectname)").env("GIT_NO_LAZY_FETCH", "1");
        Ok(git.input(request).line()?.lines().map(|id| scholion_model::is_hex(id).then(|| id.to_owned())).collect())
    }

    /// Returns the id that a file on disk would have as an object. Nothing is written.
    pub fn id_on_disk(&self, path: &Path) -> Result<String> {
        self.git("hash-object --").arg(path).line()
    }

    pub fn has_file(&self, commit: &str, path: &str) -> Result<bool> {
        Ok(self.git("rev-parse -q --verify").arg(format!("{commit}:{path}")).optional()?.is_some())
    }

    /// Whether a file on disk differs from what `HEAD` has, or is not in `HEAD` at all.
    pub fn is_uncommitted(&self, path: &str) -> Result<bool> {
        let committed = self.git("rev-parse -q --verify").arg(format!("HEAD:{path}")).optional()?;
        let Some(committed) = committed else { return Ok(true) };
        // A link is stored as its target's name, and `hash-object` would follow it.
        Ok(!self.root.join(path).is_symlink() && self.id_on_disk(Path::new(path))? != committed)
    }

    /// Every path that differs between two commits or trees. A rename is a deletion and an addition.
    pub fn tree_changes(&self, from: &str, to: &str) -> Result<Vec<TreeChange>> {
        let git = self.git("diff-tree -r -z --raw --no-abbrev --no-renames --ignore-submodules=none");
        let listed = git.args([from, to, "--"]).bytes()?;
        let fields: Vec<&[u8]> = entries(&listed).collect();
        let change = |row: &[&[u8]]| {
            let about = lossy(row[0]);
            let [old_mode, mode, _, object, _] = *about.trim_start_matches(':').split(' ').collect::<Vec<_>>() else {
                return None;
            };
            let [old_mode, mode, object] = [old_mode, mode, object].map(str::to_owned);
            Some(TreeChange { path: to_path(row[1]).to_owned(), object, mode, old_mode })
        };
        Ok(fields.chunks_exact(2).filter_map(change).collect())
    }

    /// Returns the files that differ between two commits or trees, with renames found.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>> {
        Self::read_changes(&self.git("diff-tree -r -z -M --raw").args([from, to]).bytes()?)
    }

    /// Like [`Self::changes`], up to the tracked files on disk if there is no `to`. Empty if this clone lacks `from`.
    pub fn changes_since(&self, from: &str, to: Option<&str>) -> Result<Vec<FileChange>> {
        let git = self.git(if to.is_some() { "diff-tree -r" } else { "diff-index" });
        Self::read_changes(&git.args(["-z", "-M", "-l300", "--raw", from]).args(to).arg("--").output()?.stdout)
    }

    fn read_changes(listed: &[u8]) -> Result<Vec<FileChange>> {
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
        Ok(changes)
    }

    /// Returns the files on disk, apart from ignored ones, that hold `text` in any case.
    pub fn files_holding(&self, text: &str) -> Result<Vec<String>> {
        Ok(entries(&self.git("grep -z -l -i -F --untracked -f -").input(text).output()?.stdout).map(lossy).collect())
    }

    /// Returns the paths that differ for each (commit, base), or `None` if this clone lacks the commit.
    pub fn changed_paths(&self, spans: &[(&str, &str)]) -> Result<Vec<Option<Vec<String>>>> {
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

    /// Returns a unified diff between two commits or trees, limited to `paths` if there are any.
    pub fn patch(&self, from: &str, to: &str, paths: &[String]) -> Result<String> {
        let diff = self.git("-c core.quotePath=false diff-tree -r -M -p").env("GIT_LITERAL_PATHSPECS", "1");
        Ok(lossy(&diff.args([from, to, "--"]).args(paths).bytes()?))
    }

    /// A file's bytes as a checkout would hold them, whatever its size.
    pub fn read_whole(&self, commit: &str, path: &str) -> Result<Vec<u8>> {
        self.git("cat-file --filters").arg(format!("{commit}:{path}")).bytes()
    }

    /// The names in a folder of a commit or tree, each folder's with a slash. `None` if it is no folder.
    pub fn list_folder(&self, commit: &str, path: &str) -> Result<Option<Vec<String>>> {
        let output = self.git("ls-tree -z").arg(format!("{commit}:{path}")).output()?;
        let name = |entry: String| {
            entry
                .split_once('\t')
                .map(|(about, name)| format!("{name}{}", if about.contains(" blob ") { "" } else { "/" }))
        };
        Ok((output.code == Some(0)).then(|| entries(&output.stdout).map(lossy).filter_map(name).collect()))
    }

    /// Returns the tree with nothing in it, which is what a first commit is compared with.
    pub fn empty_tree(&self) -> Result<String> {
        self.git("hash-object -t tree --stdin").line()
    }
}

/// One answer of `cat-file --batch`, and the object's id.
fn read_blob(pipe: &mut dyn BufRead) -> io::Result<(Blob, String)> {
    let mut header = Vec::new();
    if pipe.read_until(b'\n', &mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let header = lossy(&header);
    let [id, kind, size] = *header.split_whitespace().collect::<Vec<_>>() else { return Ok((Blob::Missing, header)) };
    let Ok(size) = size.parse::<usize>() else { return Ok((Blob::Missing, header)) };
    let blob = if kind == "blob" && size <= limits::PARSED_FILE_BYTES {
        let mut bytes = vec![0; size];
        pipe.read_exact(&mut bytes)?;
        Blob::Bytes(bytes)
    } else {
        io::copy(&mut (&mut *pipe).take(size as u64), &mut io::sink())?;
        if kind == "blob" { Blob::Large(id.to_owned()) } else { Blob::Missing }
    };
    pipe.read_exact(&mut [0])?;
    Ok((blob, id.to_owned()))
}

/// Nothing tells what a filter does, so every filter but this one is taken to hide something.
const PUBLIC_FILTER: &str = "lfs";

pub(crate) fn may_encrypt(filter: &str) -> bool {
    filter != PUBLIC_FILTER
}
