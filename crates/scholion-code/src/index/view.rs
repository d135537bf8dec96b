//! One set of files, searchable. Documents are numbered by path and position, so a number means the same however
//! the index grew.

use std::cell::OnceCell;
use std::ops::Range;

use scholion_model::Result;

use super::code::{CodeIndex, Edit, FileInView, Place, Progress};
use super::database::damaged;
use super::documents::{Doc, OutlineKey};
use super::history::Commit;
use super::postings::{Field, Postings, each_packed};
use super::source::Source;
use crate::bm25::{Query, Scorer, Scores};
use crate::outline::{Outline, Symbol};
use crate::words;
use crate::words::Word;

const NOT_IN_VIEW: u32 = u32::MAX;

pub struct View<'a> {
    index: &'a CodeIndex,
    files: Vec<File>,
    docs: Vec<Doc>,
    file_of: Vec<u32>,
    /// This maps a packed document's number to its number here.
    packed: Vec<u32>,
    loose: Postings,
    history: Vec<Commit<u32>>,
}

struct File {
    path: String,
    docs: Range<usize>,
    key: Option<OutlineKey>,
    outline: OnceCell<Outline>,
}

impl CodeIndex {
    /// Returns the files of `commit`, which is `None` before a repo's first, with `edits` laid over them.
    pub fn view(
        &self,
        source: &dyn Source,
        commit: Option<&str>,
        edits: Vec<(String, Edit)>,
        progress: Progress<'_>,
    ) -> Result<View<'_>> {
        let (files, history) = self.in_view(source, commit, edits, progress)?;
        Ok(View::new(self, files, history))
    }
}

impl<'a> View<'a> {
    fn new(index: &'a CodeIndex, files: Vec<FileInView>, history: Vec<Commit<u32>>) -> Self {
        let (docs, file_of, packed, loose) = Default::default();
        let mut view = Self { index, files: Vec::with_capacity(files.len()), docs, file_of, packed, loose, history };
        let mut moved = Vec::new();
        for ((path, committed, slot), file) in files.into_iter().zip(0..) {
            let docs = view.docs.len()..view.docs.len() + slot.docs.len();
            match &slot.place {
                Place::Loose(postings) => view.loose.append(postings, docs.start as u32),
                Place::Packed(first) => {
                    (*first..).zip(docs.clone()).for_each(|(from, to)| set(&mut view.packed, from, to as u32))
                }
            }
            committed.into_iter().for_each(|from| set(&mut moved, from, file));
            view.docs.extend(slot.docs);
            view.file_of.resize(docs.end, file);
            view.files.push(File { path, docs, key: slot.outline, outline: OnceCell::new() });
        }
        view.loose.sort();
        for commit in &mut view.history {
            commit.files.iter_mut().for_each(|file| *file = moved.get(*file as usize).copied().unwrap_or(NOT_IN_VIEW));
            commit.files.retain(|&file| file != NOT_IN_VIEW);
        }
        view
    }

    /// The paths are sorted, and a file's number is its position here.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    pub fn path(&self, file: usize) -> &str {
        &self.files[file].path
    }

    pub fn file(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    pub fn docs(&self) -> &[Doc] {
        &self.docs
    }

    /// Returns the file's own document, then one for each symbol of its outline.
    pub fn docs_of(&self, file: usize) -> Range<usize> {
        self.files[file].docs.clone()
    }

    pub fn file_of(&self, doc: usize) -> usize {
        self.file_of[doc] as usize
    }

    pub fn outline(&self, file: usize) -> Result<&Outline> {
        let File { key, outline, docs, .. } = &self.files[file];
        if let Some(loaded) = outline.get() {
            return Ok(loaded);
        }
        let loaded = key.map_or(Ok(Outline::default()), |key| self.index.outline(key))?;
        if loaded.symbols.len() + 1 != docs.len() {
            return Err(damaged("an outline does not match its file"));
        }
        Ok(outline.get_or_init(|| loaded))
    }

    /// It is `None` for a file's own document.
    pub fn symbol(&self, doc: usize) -> Result<Option<&Symbol>> {
        let file = self.file_of(doc);
        let position = (doc - self.files[file].docs.start).checked_sub(1);
        position.map(|position| Ok(&self.outline(file)?.symbols[position])).transpose()
    }

    /// Returns the documents that hold exactly `name` in one of the exact fields, in order.
    pub fn with_name(&self, field: Field, name: &str) -> Result<Vec<usize>> {
        self.docs_with(field, words::exact(name))
    }

    /// For each name that `symbol` refers to, the documents that define it.
    pub fn referred_to_by(&self, symbol: &Symbol) -> Result<Vec<Vec<usize>>> {
        symbol.references.iter().map(|&name| self.docs_with(Field::Defines, name)).collect()
    }

    fn docs_with(&self, field: Field, word: Word) -> Result<Vec<usize>> {
        let mut docs: Vec<usize> = self.hits(field, word)?.into_iter().map(|(doc, _)| doc as usize).collect();
        docs.sort_unstable();
        Ok(docs)
    }

    /// Scores each document's [`Field::Name`] or [`Field::Owner`].
    pub fn score_names(&self, field: Field, query: &Query) -> Result<Scores> {
        let mut scorer = Scorer::new(self.docs.iter().map(|doc| if field == Field::Name { doc.name_words } else { 1 }));
        for word in &query.words {
            scorer.add(word, &self.hits(field, word.word)?);
        }
        Ok(scorer.scores)
    }

    /// Returns a score for each document, and one for each file.
    pub fn score_bodies(&self, query: &Query) -> Result<(Scores, Scores)> {
        let mut by_doc = Scorer::new(self.docs.iter().map(|doc| doc.body_words));
        let lengths: Vec<u32> =
            self.files.iter().map(|file| self.docs[file.docs.clone()].iter().map(|doc| doc.body_words).sum()).collect();
        let mut by_file = Scorer::new(lengths.into_iter());
        for word in &query.words {
            let hits = self.hits(Field::Body, word.word)?;
            by_doc.add(word, &hits);
            by_file.add(word, &self.by_file(&hits));
        }
        Ok((by_doc.scores, by_file.scores))
    }

    /// Returns a score for each file.
    pub fn score_paths(&self, query: &Query) -> Result<Scores> {
        let mut scorer = Scorer::new(self.files.iter().map(|file| self.docs[file.docs.start].name_words));
        for word in &query.words {
            scorer.add(word, &self.by_file(&self.hits(Field::Path, word.word)?));
        }
        Ok(scorer.scores)
    }

    /// Returns the files that each recent commit changed, newest first.
    pub fn commits(&self) -> impl Iterator<Item = &[u32]> {
        self.history.iter().map(|commit| commit.files.as_slice())
    }

    /// Returns a score for each commit, in the order of [`Self::commits`].
    pub fn score_commits(&self, query: &Query) -> Scores {
        let positions: rustc_hash::FxHashMap<Word, usize> = query.words.iter().map(|word| word.word).zip(0..).collect();
        let mut hits = vec![Vec::new(); query.words.len()];
        for (commit, number) in self.history.iter().zip(0..) {
            commit.words.iter().filter_map(|word| positions.get(word)).for_each(|&at| hits[at].push((number, 1)));
        }
        let mut scorer = Scorer::new(self.history.iter().map(|commit| commit.words.len() as u32));
        query.words.iter().zip(hits).for_each(|(word, hits)| scorer.add(word, &hits));
        scorer.scores
    }

    /// The hits come in no fixed order, except that a file's documents are next to each other.
    fn hits(&self, field: Field, word: Word) -> Result<Vec<(u32, u32)>> {
        let mut hits: Vec<(u32, u32)> = self.loose.hits(field, word).collect();
        if !self.packed.is_empty() {
            each_packed(&self.index.db, field, word, |doc, count| {
                hits.extend(self.packed.get(doc as usize).filter(|&&doc| doc != NOT_IN_VIEW).map(|&doc| (doc, count)));
            })?;
        }
        Ok(hits)
    }

    fn by_file(&self, hits: &[(u32, u32)]) -> Vec<(u32, u32)> {
        let file = |hit: &(u32, u32)| self.file_of[hit.0 as usize];
        hits.chunk_by(|a, b| file(a) == file(b)).map(|run| (file(&run[0]), run.iter().map(|hit| hit.1).sum())).collect()
    }
}

fn set(map: &mut Vec<u32>, from: u32, to: u32) {
    if map.len() <= from as usize {
        map.resize(from as usize + 1, NOT_IN_VIEW);
    }
    map[from as usize] = to;
}
