//! Reading trees, blobs, diffs and commits.

use std::collections::BTreeMap;
use std::io;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use scholion_model::{Result, limits};

use crate::direct::{Difference, OpenRepo, mode_of};
use crate::git::{entries, joined, lossy, to_path};
use crate::patterns::may_encrypt;
use crate::{Blob, Checkout};

#[derive(Debug, Clone)]
pub struct TreeEntry {
    pub path: String,
    pub blob: String,
}

/// One path that differs between two trees, as it is in the second.
#[derive(Debug, Clone, PartialEq)]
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

impl Checkout {
    /// Returns the regular files of a commit whose names are UTF-8.
    pub fn files_at(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let in_process = |open: &OpenRepo| {
            let files = open.differences([None, Some(open.tree(commit)?)])?.into_iter();
            let entry = |(path, [_, version]): Difference| {
                let (_, id) = version.filter(|(mode, _)| mode.is_blob())?;
                Some(TreeEntry { path: String::from_utf8(path).ok()?, blob: id.to_string() })
            };
            Some(files.filter_map(entry).collect())
        };
        if let Some(files) = self.direct(in_process) {
            return Ok(files);
        }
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
        let blobs = match self.direct(|open| files.iter().map(|(_, object)| open.blob(object)).collect()) {
            Some(blobs) => blobs,
            None => {
                let request: String =
                    files.iter().map(|(_, object)| format!("{}\n", object.replace('\n', "?"))).collect();
                let read_all =
                    |pipe: &mut dyn BufRead| files.iter().map(|_| read_blob(pipe)).collect::<io::Result<Vec<_>>>();
                self.git("cat-file --batch --buffer").input(request).stream(read_all)?.0
            }
        };
        let present = files.iter().zip(&blobs).filter(|(_, (blob, _))| matches!(blob, Blob::Bytes(_)));
        let suspects = self.possibly_filtered(present.map(|((path, _), _)| *path).collect());
        let filtered = if suspects.is_empty() { BTreeMap::new() } else { self.filters(&suspects)? };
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
        Ok(blobs.into_iter().zip(files).map(smudge).collect())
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
        if let Some(entry) = self.direct(|open| open.entry(open.tree(commit)?, path.trim_end_matches('/'))) {
            return Ok(entry.is_some());
        }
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
        let in_process = |open: &OpenRepo| {
            let trees = [open.tree(from)?, open.tree(to)?];
            let change = |(path, [old, new]): Difference| TreeChange {
                path: to_path(&path).to_owned(),
                object: new.map_or(open.repo.object_hash().null(), |(_, id)| id).to_string(),
                mode: mode_of(new),
                old_mode: mode_of(old),
            };
            Some(open.differences(trees.map(Some))?.into_iter().map(change).collect())
        };
        if let Some(changes) = self.direct(in_process) {
            return Ok(changes);
        }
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

    /// Returns the files on disk, apart from ignored ones, that hold `text` in any case.
    pub fn files_holding(&self, text: &str) -> Result<Vec<String>> {
        Ok(entries(&self.git("grep -z -l -i -F --untracked -f -").input(text).output()?.stdout).map(lossy).collect())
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
