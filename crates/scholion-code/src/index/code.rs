//! The index of a repo's code, keyed by content and shared by all its checkouts.

use std::path::Path;

use rayon::prelude::*;
use rusqlite::params;
use scholion_model::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::database::{Database, damaged, decoded, encode};
use super::documents::{Analysed, Doc, OutlineKey, analyse, outline_key};
use super::history;
use super::history::Commit;
use super::postings::Postings;
use super::source::Source;
use crate::outline::{Outline, fingerprint_bytes};
use crate::parse::has_symbols;

const SCHEMA: &str = "
CREATE TABLE IF NOT EXISTS outlines (key BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS files (path TEXT NOT NULL, version TEXT NOT NULL, slot BLOB NOT NULL, PRIMARY KEY (path, version));
CREATE TABLE IF NOT EXISTS batches (end_doc INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS manifests (key TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS commits (id TEXT PRIMARY KEY, data BLOB NOT NULL) WITHOUT ROWID;";

/// Packing rewrites pages all over the postings, so it waits until a view has this many loose files.
const MOST_LOOSE: usize = 48;
/// Files read and parsed at once, and files packed at once. Both bound memory.
const READ_AT_ONCE: usize = 400;
const PACKED_AT_ONCE: usize = 4000;
const KEPT_MANIFESTS: u32 = 24;
/// In a hurry, a new commit is listed only if it has at most so many files, and only so many files are parsed.
const MOST_LISTED_IN_A_HURRY: usize = 5000;
const MOST_PARSED_IN_A_HURRY: usize = 100;

/// Told how many files are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// How a workspace's file differs from its commit.
pub enum Edit {
    Deleted,
    /// It is `None` for a file that is not read for symbols.
    Written(Option<Vec<u8>>),
}

pub struct CodeIndex {
    pub(super) db: Database,
}

/// One commit's files and history.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    /// The entries are sorted by path. A slot is kept here only once it is packed, after which it never changes.
    entries: Vec<Entry>,
    history: Vec<Commit<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    /// A blob id, or a hash of the bytes on disk. Empty where the content is not read.
    version: String,
    slot: Option<Slot>,
    /// Its position in the commit's own list of files; `None` if only the workspace has it.
    committed: Option<u32>,
    #[serde(skip)]
    bytes: Option<Vec<u8>>,
}

/// One version of one file.
#[derive(Serialize, Deserialize)]
pub(super) struct Slot {
    pub(super) outline: Option<OutlineKey>,
    pub(super) docs: Vec<Doc>,
    pub(super) place: Place,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Place {
    /// The number of its first document.
    Packed(u32),
    Loose(Postings),
}

/// This is a file's path, the position by which past commits know it, and where its words are.
pub(super) type FileInView = (String, Option<u32>, Slot);

impl Entry {
    fn is_packed(&self) -> bool {
        matches!(self.slot, Some(Slot { place: Place::Packed(_), .. }))
    }
}

impl CodeIndex {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { db: Database::open(folder, "code", SCHEMA)? })
    }

    /// From here on, a view that would take long fails with [`Code::Failed`].
    pub fn hurry(&mut self) -> Result<()> {
        self.db.hurry()
    }

    /// Indexes what is new, and returns the files and the past commits that a view is made of.
    pub(super) fn in_view(
        &self,
        source: &dyn Source,
        commit: Option<&str>,
        edits: Vec<(String, Edit)>,
        progress: Progress<'_>,
    ) -> Result<(Vec<FileInView>, Vec<Commit<u32>>)> {
        let Manifest { mut entries, history } = match commit {
            Some(commit) => self.manifest(source, commit, progress)?,
            None => Manifest::default(),
        };
        let (mut deleted, mut added) = (vec![false; entries.len()], Vec::new());
        for (path, edit) in edits {
            let found = entries.binary_search_by(|entry| entry.path.cmp(&path)).ok();
            found.into_iter().for_each(|at| deleted[at] = true);
            if let Edit::Written(bytes) = edit {
                let version =
                    bytes.as_deref().map_or(String::new(), |bytes| format!("disk:{}", fingerprint_bytes(bytes)));
                added.push(Entry { path, version, slot: None, committed: found.map(|at| at as u32), bytes });
            }
        }
        let mut deleted = deleted.into_iter();
        entries.retain(|_| deleted.next() == Some(false));
        entries.extend(added);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        self.fill(source, &mut entries, progress)?;
        let file = |entry: Entry| Some((entry.path, entry.committed, entry.slot?));
        let files =
            entries.into_iter().map(file).collect::<Option<_>>().ok_or_else(|| damaged("a file has no slot"))?;
        Ok((files, history))
    }

    /// Returns how many versions of files it holds, in use or not.
    pub fn stored_files(&self) -> Result<usize> {
        Ok(self.db.row("SELECT COUNT(*) FROM files", [], |row| row.get::<_, u32>(0))?.unwrap_or(0) as usize)
    }

    /// Returns the outline of any text, from the index if that content has been seen.
    pub fn outline_of(&self, path: &str, text: &str) -> Outline {
        // This is only a cache: whatever goes wrong with it, parsing gives the answer.
        let known = outline_key(path, text).and_then(|key| self.outline(key).ok());
        known.unwrap_or_else(|| Outline::of(path, text))
    }

    /// Keeps the outline of a text that will be read again and again, though no view holds it.
    pub fn keep_outline(&self, path: &str, text: &str) -> Result<()> {
        match outline_key(path, text).filter(|key| self.outline(*key).is_err()) {
            Some(key) => self.db.execute(
                "INSERT OR IGNORE INTO outlines VALUES (?1, ?2)",
                params![key, encode(&Outline::of(path, text))?],
            ),
            None => Ok(()),
        }
    }

    pub(super) fn outline(&self, key: OutlineKey) -> Result<Outline> {
        self.db
            .value("SELECT data FROM outlines WHERE key = ?1", [key])?
            .ok_or_else(|| damaged("an outline is missing"))
    }

    fn manifest(&self, source: &dyn Source, commit: &str, progress: Progress<'_>) -> Result<Manifest> {
        let key = fingerprint_bytes(format!("{commit} {}", source.history_mark()).as_bytes());
        if let Some(manifest) = self.db.value("SELECT data FROM manifests WHERE key = ?1", [&key])? {
            return Ok(manifest);
        }
        let mut files = source.files(commit)?;
        if self.db.is_hurried && files.len() > MOST_LISTED_IN_A_HURRY {
            return Err(not_ready());
        }
        files.sort();
        let entry = |((path, blob), at): ((String, String), u32)| {
            let version = if has_symbols(&path) { blob } else { String::new() };
            Entry { path, version, slot: None, committed: Some(at), bytes: None }
        };
        let mut entries: Vec<Entry> = files.into_iter().zip(0..).map(entry).collect();
        self.fill(source, &mut entries, progress)?;
        entries.iter_mut().filter(|entry| !entry.is_packed()).for_each(|entry| entry.slot = None);
        let paths: Vec<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
        let manifest = Manifest { history: history::before(&self.db, source, commit, &paths)?, entries };
        self.db.write(|| {
            self.db.execute("INSERT OR REPLACE INTO manifests VALUES (?1, ?2)", params![key, encode(&manifest)?])?;
            self.db.execute("DELETE FROM manifests WHERE rowid <= last_insert_rowid() - ?1", [KEPT_MANIFESTS])
        })?;
        Ok(manifest)
    }

    /// Gives every entry a slot, parsing the content that the index has not seen.
    fn fill(&self, source: &dyn Source, entries: &mut [Entry], progress: Progress<'_>) -> Result<()> {
        let mut unpacked: Vec<&mut Entry> = entries.iter_mut().filter(|entry| entry.slot.is_none()).collect();
        self.db.script("BEGIN")?;
        let looked_up = self.look_up(&mut unpacked);
        self.db.script("COMMIT").and(looked_up)?;
        unpacked.retain(|entry| !entry.is_packed());
        if self.db.is_hurried && unpacked.iter().filter(|entry| entry.slot.is_none()).count() > MOST_PARSED_IN_A_HURRY {
            return Err(not_ready());
        }
        let pack = unpacked.len() > MOST_LOOSE && !self.db.is_hurried;
        if !pack {
            unpacked.retain(|entry| entry.slot.is_none());
        }
        let (total, mut done) = (unpacked.len(), 0);
        for batch in unpacked.chunks_mut(PACKED_AT_ONCE) {
            // Parsing under the write lock makes other processes wait for the result instead of repeating the work.
            self.db.write(|| {
                self.look_up(batch)?;
                for group in batch.chunks_mut(READ_AT_ONCE) {
                    progress(done, total);
                    self.parse(source, group)?;
                    done += group.len();
                }
                if pack {
                    self.pack(batch)?;
                }
                batch.iter().try_for_each(|entry| self.save(entry))
            })?;
            progress(done, total);
        }
        Ok(())
    }

    fn look_up(&self, entries: &mut [&mut Entry]) -> Result<()> {
        for entry in entries {
            let sql = "SELECT slot FROM files WHERE path = ?1 AND version = ?2";
            entry.slot = self.db.row(sql, [&entry.path, &entry.version], |row| decoded(row, 0))?;
        }
        Ok(())
    }

    fn parse(&self, source: &dyn Source, entries: &mut [&mut Entry]) -> Result<()> {
        let mut new: Vec<&mut Entry> =
            entries.iter_mut().filter(|entry| entry.slot.is_none()).map(|entry| &mut **entry).collect();
        let in_git = |entry: &Entry| entry.bytes.is_none() && !entry.version.is_empty();
        let wanted: Vec<_> = new.iter().filter(|e| in_git(e)).map(|e| (e.path.as_str(), e.version.as_str())).collect();
        let contents = source.read(&wanted)?;
        new.iter_mut().filter(|entry| in_git(entry)).zip(contents).for_each(|(entry, bytes)| entry.bytes = bytes);
        let read = |entry: &mut &mut Entry| analyse(&entry.path, entry.bytes.as_deref());
        let analysed: Vec<Analysed> = if new.len() > 1 {
            new.par_iter_mut().with_max_len(1).map(read).collect()
        } else {
            new.iter_mut().map(read).collect()
        };
        for (entry, Analysed { outline, docs, postings }) in new.into_iter().zip(analysed) {
            if let Some((key, outline)) = &outline {
                self.db.execute("INSERT OR IGNORE INTO outlines VALUES (?1, ?2)", params![key, encode(outline)?])?;
            }
            entry.bytes = None;
            entry.slot = Some(Slot { outline: outline.map(|(key, _)| key), docs, place: Place::Loose(postings) });
        }
        Ok(())
    }

    fn pack(&self, entries: &mut [&mut Entry]) -> Result<()> {
        let first_doc =
            self.db.row("SELECT COALESCE(MAX(end_doc), 0) FROM batches", [], |row| row.get(0))?.unwrap_or(0);
        let (mut batch, mut count) = (Postings::default(), 0);
        for slot in entries.iter_mut().filter_map(|entry| entry.slot.as_mut()) {
            if let Place::Loose(postings) = &slot.place {
                batch.append(postings, count);
                slot.place = Place::Packed(first_doc + count);
                count += slot.docs.len() as u32;
            }
        }
        batch.pack(&self.db, first_doc)?;
        self.db.execute("INSERT OR IGNORE INTO batches VALUES (?1)", [first_doc + count])
    }

    fn save(&self, entry: &Entry) -> Result<()> {
        let Some(slot) = &entry.slot else { return Ok(()) };
        self.db.execute(
            "INSERT OR REPLACE INTO files VALUES (?1, ?2, ?3)",
            params![entry.path, entry.version, encode(slot)?],
        )
    }
}

fn not_ready() -> Error {
    Error::new(Code::Failed, "the search index is not ready", "build it with `av reindex`")
}
