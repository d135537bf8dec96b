//! A file as documents: first the file itself, with its path and the text outside any symbol, then each symbol.

use scholion_model::text;
use serde::{Deserialize, Serialize};

use super::postings::{Field, Postings};
use crate::outline::{Outline, SymbolKind, digest};
use crate::{parse, words};

/// What ranking needs to know of a document without loading its outline.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Doc {
    /// It is `None` for the file itself.
    pub kind: Option<SymbolKind>,
    pub is_test: bool,
    /// How many documents back its type is; 0 if it is no member of a symbol in this file.
    pub parent_distance: u32,
    /// Its lines, without those of its members.
    pub lines: u32,
    /// How many different names it calls or uses.
    pub references: u32,
    /// The words in its name, or in the path for a file.
    pub name_words: u32,
    pub body_words: u32,
}

pub(super) type OutlineKey = [u8; 16];

pub(super) struct Analysed {
    pub(super) outline: Option<(OutlineKey, Outline)>,
    pub(super) docs: Vec<Doc>,
    pub(super) postings: Postings,
}

/// It is `None` for a kind of file that has no symbols.
pub(super) fn outline_key(path: &str, text: &str) -> Option<OutlineKey> {
    Some(digest(&[parse::syntax_name(path)?.as_bytes(), &digest(text.as_bytes())].concat()))
}

/// A file that could not be read is still found by its path.
pub(super) fn analyse(path: &str, bytes: Option<&[u8]>) -> Analysed {
    let mut postings = Postings::default();
    let without_extension = path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(stem, _)| stem);
    let mut docs = vec![Doc { name_words: postings.add_text(0, Field::Path, without_extension), ..Doc::default() }];
    let text = bytes.and_then(text::decode).unwrap_or_default();
    let outline = outline_key(path, &text).map(|key| (key, Outline::of(path, &text)));
    if let Some((_, outline)) = &outline {
        add_symbols(outline, &text, &mut docs, &mut postings);
    }
    postings.sort();
    Analysed { outline, docs, postings }
}

fn add_symbols(outline: &Outline, text: &str, docs: &mut Vec<Doc>, postings: &mut Postings) {
    let mut types = rustc_hash::FxHashMap::default();
    for (symbol, doc) in outline.symbols.iter().zip(1..) {
        let (owner, name) = symbol.owner_and_name();
        postings.add(doc, Field::Defines, words::exact(name));
        symbol.shape().iter().for_each(|shape| postings.add(doc, Field::Shape, words::exact(shape)));
        if let Some(owner) = owner {
            postings.add_text(doc, Field::Owner, owner);
            postings.add(doc, Field::MemberOf, words::exact(owner.rsplit('.').next().unwrap_or(owner)));
        }
        symbol.references.iter().for_each(|&name| postings.add(doc, Field::Refers, name));
        let parent_distance = owner.and_then(|owner| types.get(owner)).map_or(0, |parent| doc - parent);
        if symbol.kind != SymbolKind::Function {
            types.insert(symbol.name.as_str(), doc);
        }
        let name_words = postings.add_text(doc, Field::Name, name);
        docs.push(Doc {
            kind: Some(symbol.kind),
            is_test: symbol.is_test,
            parent_distance,
            name_words,
            references: symbol.references.len() as u32,
            ..Doc::default()
        });
    }
    for (owner, line) in outline.owned_lines(text) {
        let doc = owner.map_or(0, |position| position + 1);
        docs[doc].lines += 1;
        docs[doc].body_words += postings.add_text(doc as u32, Field::Body, line);
    }
}
