//! What one file holds: its symbols, what they refer to, and their fingerprints.

use serde::{Deserialize, Serialize};

use crate::words::Word;

/// Raise it with any change to a grammar or to what goes into a fingerprint. Anchors of another version are
/// compared by their text, so the change flags nothing.
pub const FINGERPRINT_VERSION: u32 = 1;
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
    /// Its fingerprint without its own name; `None` if its body is too trivial to know it by.
    pub(crate) shape: Option<[u8; 16]>,
    /// The exact names that it calls or uses, sorted.
    pub(crate) references: Vec<Word>,
}

impl Symbol {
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
    pub(crate) fingerprint: [u8; 16],
}

#[derive(Debug)]
pub struct Excerpt {
    pub fingerprint: String,
    /// What it can be known by under another name. A trivial body has none, nor has one with a twin in its file.
    pub shape: Option<String>,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(String),
    Ambiguous(Vec<String>),
    Missing,
}

impl Outline {
    /// Returns the whole file's fingerprint, which is also its shape.
    pub fn fingerprint(&self) -> String {
        hex(self.fingerprint)
    }

    /// Finds the symbol that someone means by `typed`, with more or less qualification than its full name has.
    pub fn find(&self, typed: &str) -> Lookup {
        let is_type = |name: &str| self.named(name).any(|symbol| symbol.kind == SymbolKind::Type);
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('.'));
        let rules: [&dyn Fn(&Symbol) -> bool; 4] = [
            &|symbol| symbol.name == typed,
            &|symbol| ends_with(&symbol.name, typed),
            // A module path in front is fine; naming the wrong type is not.
            &|symbol| ends_with(typed, &symbol.name) && !is_type(&typed[..typed.len() - symbol.name.len() - 1]),
            &|symbol| symbol.kind == SymbolKind::Heading && symbol.name.eq_ignore_ascii_case(typed),
        ];
        for rule in rules {
            let mut names: Vec<String> = self.symbols.iter().filter(|s| rule(s)).map(|s| s.name.clone()).collect();
            names.sort();
            names.dedup();
            match names.len() {
                0 => {}
                1 => return Lookup::Found(names.remove(0)),
                _ => return Lookup::Ambiguous(names),
            }
        }
        Lookup::Missing
    }

    /// Overloads and conditional variants share a name, and count as one piece of code.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Symbol> {
        self.symbols.iter().filter(move |symbol| symbol.name == name)
    }

    /// Returns the position of the innermost symbol that holds `line`.
    pub fn position_at(&self, line: u32) -> Option<usize> {
        self.symbols.iter().rposition(|symbol| (symbol.start..=symbol.end).contains(&line))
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
        let (mut prints, mut code) = (Vec::new(), String::new());
        for symbol in self.named(name) {
            prints.extend(symbol.fingerprint);
            code.extend(text.split_inclusive('\n').take(symbol.end as usize).skip(symbol.start as usize - 1));
        }
        let shape = self.named(name).find_map(|symbol| symbol.shape);
        let shape =
            shape.filter(|_| self.symbols.iter().all(|other| other.name == name || other.shape != shape)).map(hex);
        (!prints.is_empty()).then(|| Excerpt { fingerprint: fingerprint_bytes(&prints), shape, text: code })
    }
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
