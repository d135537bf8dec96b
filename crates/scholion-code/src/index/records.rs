//! The index of a list of texts that only grows: a repo's records, by their number.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use rusqlite::params;
use scholion_model::Result;

use super::database::{Database, damaged, decoded, encode};
use super::postings::{Field, Postings, each_packed};
use crate::bm25::{Query, Scorer, Scores, damping, rarity, term_score};
use crate::words::{self, Word};

const SCHEMA: &str =
    "CREATE TABLE IF NOT EXISTS batches (end_doc INTEGER PRIMARY KEY, last_id TEXT NOT NULL, lengths BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS anchored_files (path TEXT PRIMARY KEY, last_doc INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS anchored_files_by_doc ON anchored_files (last_doc);";

/// No symbol has this name.
const WHOLE_FILE: &str = "\0";
const MOST_LOOSE: u32 = 64;
/// In a hurry, only the newest so many of the texts that are not packed are read.
const MOST_READ_IN_A_HURRY: u32 = 1000;
const PACKED_AT_ONCE: u32 = 25_000;

pub struct Text {
    pub id: String,
    pub summary: String,
    pub body: String,
    /// Path and symbol.
    pub anchors: Vec<(String, Option<String>)>,
    pub shapes: Vec<String>,
}

pub struct TextIndex {
    db: Database,
}

/// The first texts of the list, searchable.
pub struct TextView<'a> {
    db: &'a Database,
    /// The loose texts start at this number.
    packed: u32,
    /// This many of the texts before them were left out for lack of time.
    left_out: u32,
    /// These count the words in each text's summary, and in all of it. Only scoring needs them.
    lengths: OnceCell<Vec<(u32, u32)>>,
    loose_lengths: Vec<(u32, u32)>,
    loose: Postings,
    /// These are the files that the loose texts are anchored in, the oldest first.
    loose_files: Vec<String>,
}

pub struct TextScores {
    pub summary: Scores,
    /// Summary, body and anchors together.
    pub all: Scores,
}

impl TextIndex {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { db: Database::open(folder, "records", SCHEMA)? })
    }

    /// From here on, a view packs nothing, and may leave texts out.
    pub fn hurry(&mut self) -> Result<()> {
        self.db.hurry()
    }

    /// Catches up with a list of `count` texts. `read` gives those from one number up to another.
    pub fn view(&self, count: u32, read: &dyn Fn(u32, u32) -> Result<Vec<Text>>) -> Result<TextView<'_>> {
        let mut packed = self.packed(read)?;
        while count.saturating_sub(packed) > MOST_LOOSE && !self.db.is_hurried {
            self.db.write(|| {
                let from = self.packed(read)?;
                let texts = read(from, count.min(from + PACKED_AT_ONCE))?;
                let Some(last) = texts.last() else {
                    return if from < count { Err(damaged("a text is missing")) } else { Ok(()) };
                };
                let (lengths, postings) = analyse(&texts);
                postings.pack(&self.db, from)?;
                let files =
                    texts.iter().zip(from..).flat_map(|(text, doc)| text.anchors.iter().map(move |it| (&it.0, doc)));
                for (path, doc) in files.collect::<BTreeMap<_, _>>() {
                    self.db.execute("INSERT OR REPLACE INTO anchored_files VALUES (?1, ?2)", params![path, doc])?;
                }
                let row = params![from + texts.len() as u32, last.id, encode(&lengths)?];
                self.db.execute("INSERT INTO batches VALUES (?1, ?2, ?3)", row)
            })?;
            packed = self.packed(read)?;
        }
        let left_out = count.saturating_sub(packed).saturating_sub(MOST_READ_IN_A_HURRY);
        let packed = packed.min(count) + left_out;
        let texts = read(packed, count)?;
        let (loose_lengths, mut loose) = analyse(&texts);
        let loose_files = texts.into_iter().flat_map(|text| text.anchors).map(|(path, _)| path).collect();
        loose.sort();
        Ok(TextView { db: &self.db, packed, left_out, lengths: OnceCell::new(), loose_lengths, loose, loose_files })
    }

    /// How many texts are packed, after checking that they are of this list and not of one that it replaced.
    fn packed(&self, read: &dyn Fn(u32, u32) -> Result<Vec<Text>>) -> Result<u32> {
        let sql = "SELECT end_doc, last_id FROM batches ORDER BY end_doc DESC LIMIT 1";
        match self.db.row(sql, [], |row| Ok((row.get::<_, u32>(0)?, row.get::<_, String>(1)?)))? {
            None => Ok(0),
            Some((end, id)) if read(end.saturating_sub(1), end)?.iter().any(|text| text.id == id) => Ok(end),
            Some(_) => Err(damaged("it was built from another store")),
        }
    }
}

impl TextView<'_> {
    pub fn count(&self) -> usize {
        self.packed as usize + self.loose_lengths.len()
    }

    /// Returns whether every text is searched. Only in a hurry are some left out.
    pub fn is_whole(&self) -> bool {
        self.left_out == 0
    }

    /// Returns whether so many texts are loose that the next view would be quicker for packing them.
    pub fn needs_packing(&self) -> bool {
        self.loose_lengths.len() > MOST_LOOSE as usize
    }

    /// Returns each text's lengths, and the mean of the second.
    pub(super) fn lengths(&self) -> Result<(&[(u32, u32)], f32)> {
        if self.lengths.get().is_none() {
            let mut lengths = Vec::with_capacity(self.count());
            self.db.each_row("SELECT lengths FROM batches ORDER BY end_doc", [], |row| {
                decoded::<Vec<(u32, u32)>>(row, 0).map(|batch| lengths.extend(batch))
            })?;
            lengths.resize(self.packed as usize, (0, 0));
            lengths.extend(&self.loose_lengths);
            let _ = self.lengths.set(lengths);
        }
        let lengths = self.lengths.get().map_or(&[][..], Vec::as_slice);
        let words = lengths.iter().map(|lengths| u64::from(lengths.1)).sum::<u64>();
        Ok((lengths, words.max(1) as f32 / (self.count() - self.left_out as usize).max(1) as f32))
    }

    pub fn score(&self, query: &Query) -> Result<TextScores> {
        let (lengths, _) = self.lengths()?;
        let mut summary = Scorer::new(lengths.iter().map(|lengths| lengths.0));
        let mut all = Scorer::new(lengths.iter().map(|lengths| lengths.1));
        for word in &query.words {
            summary.add(word, &self.hits(Field::Name, word.word)?);
            all.add(word, &self.hits(Field::Body, word.word)?);
        }
        Ok(TextScores { summary: summary.scores, all: all.scores })
    }

    /// Returns the scores of a few texts, as [`Self::score`] would give for all of their words. Those of 0 are left
    /// out.
    pub fn score_among(&self, query: &Query, numbers: &[usize]) -> Result<BTreeMap<usize, f32>> {
        let mut scores = BTreeMap::new();
        if query.words.is_empty() {
            return Ok(scores);
        }
        let (lengths, mean) = self.lengths()?;
        for word in &query.words {
            let hits = self.hits(Field::Body, word.word)?;
            for &number in numbers {
                if let Ok(at) = hits.binary_search_by_key(&(number as u32), |hit| hit.0) {
                    let score =
                        term_score(rarity(self.count(), hits.len()), hits[at].1, damping(lengths[number].1, mean));
                    *scores.entry(number).or_default() += word.weight * score;
                }
            }
        }
        Ok(scores)
    }

    /// Returns the texts anchored on that symbol, or with `None` anywhere in that file, in order.
    pub fn anchored(&self, path: &str, symbol: Option<&str>) -> Result<Vec<usize>> {
        Ok(self.hits(Field::Refers, place(path, symbol))?.into_iter().map(|(doc, _)| doc as usize).collect())
    }

    /// Returns the texts anchored on that file and on no symbol of it, in order.
    pub fn anchored_on_whole(&self, path: &str) -> Result<Vec<usize>> {
        self.anchored(path, Some(WHOLE_FILE))
    }

    /// Returns up to `most` of the anchored files whose names end so, those of the newest texts first.
    pub fn anchored_files(&self, ending: &str, most: usize) -> Result<Vec<String>> {
        let mut found: Vec<String> =
            self.loose_files.iter().rev().filter(|path| path.ends_with(ending)).cloned().collect();
        if self.packed > 0 {
            let sql = "SELECT path FROM anchored_files WHERE ?1 = '' OR substr(path, -length(?1)) = ?1
                       ORDER BY last_doc DESC, path DESC LIMIT ?2";
            self.db.each_row(sql, params![ending, most as u32], |row| row.get(0).map(|path| found.push(path)))?;
        }
        let mut seen = BTreeSet::new();
        Ok(found.into_iter().filter(|path| seen.insert(path.clone())).take(most).collect())
    }

    /// Returns the anchored files and folders below a folder.
    pub fn anchored_below(&self, folder: &str) -> Result<BTreeSet<String>> {
        // `0` is the character after `/`.
        let (from, to) = (format!("{folder}/"), format!("{folder}0"));
        let mut found: BTreeSet<String> =
            self.loose_files.iter().filter(|path| path.starts_with(&from)).cloned().collect();
        let sql = "SELECT path FROM anchored_files WHERE path >= ?1 AND path < ?2";
        self.db.each_row(sql, params![from, to], |row| row.get(0).map(|path| _ = found.insert(path)))?;
        Ok(found)
    }

    /// Returns, for each shape, symbol's name or file's name, the texts anchored on any code that has it, in order.
    pub fn anchored_on_like(&self, keys: &[&str]) -> Result<Vec<Vec<usize>>> {
        let numbers = |key: &&str| {
            Ok(self.hits(Field::Shape, words::exact(key))?.into_iter().map(|(doc, _)| doc as usize).collect())
        };
        // One transaction locks the file once.
        self.db.script("BEGIN")?;
        let found = keys.iter().map(numbers).collect();
        self.db.script("COMMIT").and(found)
    }

    pub(super) fn hits(&self, field: Field, word: Word) -> Result<Vec<(u32, u32)>> {
        let mut hits = Vec::new();
        if self.packed > 0 {
            each_packed(self.db, field, word, |doc, count| hits.extend((doc < self.packed).then_some((doc, count))))?;
        }
        hits.extend(self.loose.hits(field, word).map(|(doc, count)| (self.packed + doc, count)));
        Ok(hits)
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn place(path: &str, symbol: Option<&str>) -> Word {
    words::exact(&format!("{path}\0{}", symbol.unwrap_or("")))
}

fn analyse(texts: &[Text]) -> (Vec<(u32, u32)>, Postings) {
    let analysed: Vec<_> = if texts.len() > MOST_LOOSE as usize {
        texts.par_iter().map(analyse_one).collect()
    } else {
        texts.iter().map(analyse_one).collect()
    };
    let mut all = Postings::default();
    analysed.iter().zip(0..).for_each(|((_, postings), doc)| all.append(postings, doc));
    (analysed.into_iter().map(|(lengths, _)| lengths).collect(), all)
}

fn analyse_one(text: &Text) -> ((u32, u32), Postings) {
    let mut postings = Postings::default();
    let summary = postings.add_text(0, Field::Name, &text.summary);
    let mut all = postings.add_text(0, Field::Body, &text.body);
    // A summary that was cut is repeated whole in the body.
    if !text.body.starts_with(text.summary.trim_end_matches('…')) {
        all += postings.add_text(0, Field::Body, &text.summary);
    }
    let mut names: Vec<&str> = Vec::new();
    for (path, symbol) in &text.anchors {
        postings.add(0, Field::Refers, place(path, None));
        postings.add(0, Field::Refers, place(path, Some(symbol.as_deref().unwrap_or(WHOLE_FILE))));
        postings.add(0, Field::Shape, words::exact(symbol.as_deref().unwrap_or(file_name(path))));
        names.extend(words::identifiers(path).chain(symbol.iter().flat_map(|symbol| words::identifiers(symbol))));
    }
    text.shapes.iter().for_each(|shape| postings.add(0, Field::Shape, words::exact(shape)));
    names.sort_unstable();
    names.dedup();
    all += postings.add_text(0, Field::Body, &names.join(" "));
    postings.sort();
    ((summary, all), postings)
}
