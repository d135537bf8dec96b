//! What one file holds: its symbols, what they refer to, and their fingerprints.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::words::Word;

/// Raise it with any change to a grammar or to what goes into a fingerprint, and keep the old anchors comparable, as
/// `Outline::as_in_version_1` does.
///
/// A fingerprint is the hash of the code's own tokens. Where other code in the file bears on what it means, a dot and
/// the hash of that context follow.
pub const FINGERPRINT_VERSION: u32 = 2;
/// A shorter file could be any file.
const LEAST_FILE_BYTES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SymbolKind {
    Function,
    Type,
    Value,
    Heading,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    /// `Type.method` for a member, in every language.
    pub name: String,
    pub kind: SymbolKind,
    pub is_test: bool,
    /// The first line of its comments and attributes. Lines count from 1.
    pub start: u32,
    /// The line that holds its name.
    pub line: u32,
    pub end: u32,
    pub signature: String,
    pub(crate) fingerprint: [u8; 16],
    /// This is the hash of what encloses or qualifies it, and of the file's constants that it uses.
    pub(crate) context: Option<u64>,
    /// This is where those are in the text. The index does not keep it.
    #[serde(skip)]
    pub(crate) context_bytes: Vec<Range<usize>>,
    /// Its fingerprint without its own name; `None` if its body is too trivial to know it by.
    pub(crate) shape: Option<[u8; 16]>,
    /// The exact names that it calls or uses, sorted.
    pub(crate) references: Vec<Word>,
}

impl Symbol {
    /// `lines` are its start, the line of its name, and its end.
    pub(crate) fn at(name: String, kind: SymbolKind, [start, line, end]: [u32; 3]) -> Self {
        let (is_test, signature, fingerprint, context, context_bytes, shape, references) = Default::default();
        Self {
            name,
            kind,
            is_test,
            start,
            line,
            end,
            signature,
            fingerprint,
            context,
            context_bytes,
            shape,
            references,
        }
    }

    pub fn holds_line(&self, line: u32) -> bool {
        (self.start..=self.end).contains(&line)
    }

    /// Returns the type it belongs to, if any, and its own name.
    pub fn owner_and_name(&self) -> (Option<&str>, &str) {
        match self.name.rsplit_once('.').filter(|_| self.kind != SymbolKind::Heading) {
            Some((owner, name)) => (Some(owner), name),
            None => (None, &self.name),
        }
    }

    /// Returns whether it calls or uses something of that name.
    pub fn refers_to(&self, name: &str) -> bool {
        self.references.binary_search(&crate::words::exact(name)).is_ok()
    }

    /// Returns the hash of its own tokens, without its context.
    pub fn fingerprint(&self) -> String {
        hex(self.fingerprint)
    }

    pub fn shape(&self) -> Option<String> {
        self.shape.map(hex)
    }
}

/// A file with no grammar has a fingerprint and no symbols.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// The symbols are in order of appearance, so a type comes before its members.
    pub symbols: Vec<Symbol>,
    /// A record can be anchored on these too, but they are not ranked: fields, enum members, keys and the like.
    pub details: Vec<Symbol>,
    pub(crate) fingerprint: [u8; 16],
    /// The file holds settings or SQL, and no code.
    pub(crate) is_data: bool,
}

#[derive(Debug)]
pub struct Excerpt {
    pub fingerprint: String,
    /// What it can be known by under another name. A trivial body has none, nor has one with a twin in its file.
    pub shape: Option<String>,
    pub text: String,
}

impl Outline {
    /// Returns the whole file's fingerprint, which is also its shape.
    pub fn fingerprint(&self) -> String {
        hex(self.fingerprint)
    }

    /// Returns the symbols, and then the details.
    pub fn all(&self) -> impl Iterator<Item = &Symbol> + Clone {
        self.symbols.iter().chain(&self.details)
    }

    /// Returns the code that a name stands for. Overloads and conditional variants count as one piece of code, and a
    /// method goes before a field of the same name.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Symbol> {
        let list = if self.is_symbol(name) { &self.symbols } else { &self.details };
        list.iter().filter(move |symbol| symbol.name == name)
    }

    /// Returns all that has this name, whether symbol or detail.
    pub fn namesakes<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Symbol> {
        self.all().filter(move |symbol| symbol.name == name)
    }

    pub fn is_symbol(&self, name: &str) -> bool {
        self.symbols.iter().any(|symbol| symbol.name == name)
    }

    /// Returns the position of the innermost symbol that holds `line`.
    pub fn position_at(&self, line: u32) -> Option<usize> {
        self.symbols.iter().rposition(|symbol| symbol.holds_line(line))
    }

    /// Returns each line of `text` with the position of the innermost symbol that holds it.
    pub fn owned_lines<'a>(&self, text: &'a str) -> Vec<(Option<usize>, &'a str)> {
        let mut lines: Vec<_> = text.lines().map(|line| (None, line)).collect();
        for (position, symbol) in self.symbols.iter().enumerate() {
            let span = symbol.start as usize - 1..(symbol.end as usize).min(lines.len());
            lines.get_mut(span).into_iter().flatten().for_each(|(owner, _)| *owner = Some(position));
        }
        lines
    }

    /// Returns the code of a symbol, or of the whole file, as an anchor keeps it. `text` is the file's.
    pub fn excerpt(&self, text: &str, symbol: Option<&str>) -> Option<Excerpt> {
        let Some(name) = symbol else {
            return Some(Excerpt {
                fingerprint: hex(self.fingerprint),
                shape: (text.trim().len() >= LEAST_FILE_BYTES).then(|| hex(self.fingerprint)),
                text: text.to_owned(),
            });
        };
        self.excerpt_of(text, &self.named(name).collect::<Vec<_>>())
    }

    /// Returns the code of some symbols that share a name, or `None` if there are none.
    pub fn excerpt_of(&self, text: &str, symbols: &[&Symbol]) -> Option<Excerpt> {
        let name = &symbols.first()?.name;
        let lines: Vec<&str> =
            text.split_inclusive('\n').take(symbols.iter().map(|it| it.end as usize).max()?).collect();
        let code =
            symbols.iter().flat_map(|symbol| lines.iter().take(symbol.end as usize).skip(symbol.start as usize - 1));
        let shape = symbols.iter().find_map(|symbol| symbol.shape);
        let peers = if self.is_symbol(name) { &self.symbols } else { &self.details };
        let shape = shape.filter(|_| peers.iter().all(|other| other.name == *name || other.shape != shape)).map(hex);
        Some(Excerpt { fingerprint: fingerprint_of(symbols), shape, text: code.copied().collect() })
    }

    /// Returns the other lines of the file that bear on what a symbol means. An outline from the index knows of none.
    pub fn context_lines<'a>(&self, text: &'a str, name: &str) -> Vec<&'a str> {
        let mut spans = BTreeSet::new();
        for range in self.named(name).flat_map(|symbol| &symbol.context_bytes) {
            let end = range.start + text.get(range.clone()).unwrap_or("").trim_end().len();
            let start = text.get(..range.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
            spans.insert((start, text.get(end..).and_then(|after| after.find('\n')).map_or(text.len(), |at| end + at)));
        }
        spans.into_iter().flat_map(|(start, end)| text.get(start..end).unwrap_or("").lines()).collect()
    }
}

/// Returns the fingerprint of some symbols that count as one piece of code.
pub fn fingerprint_of(symbols: &[&Symbol]) -> String {
    let own = fingerprint_bytes(&symbols.iter().flat_map(|symbol| symbol.fingerprint).collect::<Vec<_>>());
    with_context(
        own,
        &symbols.iter().filter_map(|symbol| symbol.context).flat_map(u64::to_le_bytes).collect::<Vec<_>>(),
    )
}

pub(crate) fn with_context(own: String, context: &[u8]) -> String {
    if context.is_empty() { own } else { format!("{own}.{}", &fingerprint_bytes(context)[..16]) }
}

/// Returns the part of a fingerprint that is made from the code's own tokens.
pub fn without_context(fingerprint: &str) -> &str {
    fingerprint.split('.').next().unwrap_or(fingerprint)
}

/// Returns the fingerprint of something that has no syntax.
pub fn fingerprint_bytes(bytes: &[u8]) -> String {
    hex(digest(bytes))
}

pub(crate) fn digest(bytes: &[u8]) -> [u8; 16] {
    let mut digest = [0; 16];
    digest.copy_from_slice(&blake3::hash(bytes).as_bytes()[..16]);
    digest
}

fn hex(digest: [u8; 16]) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}
