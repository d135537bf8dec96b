//! Giving each definition that a walk found its fingerprints.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::constants::{Constants, Mention};
use super::definitions::Found;
use super::enclosing::Piece;
use super::source::Source;
use super::tokens::Tokens;
use crate::outline::{Outline, Symbol, digest};

/// All that a walk has gathered.
pub(super) struct Gathered {
    pub(super) tokens: Tokens,
    pub(super) found: Vec<Found>,
    pub(super) mentions: Vec<Mention>,
    pub(super) directives: Vec<Piece>,
}

pub(super) fn outline(source: Source<'_>, gathered: &Gathered) -> Outline {
    let Gathered { tokens, found, mentions, .. } = gathered;
    let constants = Constants::new(source, found, mentions);
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    found.iter().for_each(|found| *counts.entry(&found.symbol.name).or_default() += 1);

    let mut outline = Outline {
        fingerprint: tokens.fingerprint(0..source.text.len(), None),
        is_data: source.language.is_settings(),
        ..Outline::default()
    };
    // A constant is hashed from its name on, since who may see it does not change its value.
    let value_of = |constant: &Found| {
        let value = tokens.fingerprint(constant.name_start..constant.range.end, None);
        digest(&[&value[..], &enclosing_bytes(tokens, constant)].concat())
    };
    let mut values: FxHashMap<usize, [u8; 16]> = FxHashMap::default();
    for one in found {
        let used = constants.used_by(one);
        let mut prints: Vec<[u8; 16]> =
            used.iter().map(|&at| *values.entry(at).or_insert_with(|| value_of(&found[at]))).collect();
        prints.sort_unstable();
        let directives = gathered.directives.iter().flat_map(|piece| tokens.fingerprint(piece.range.clone(), None));
        let context = [directives.collect(), enclosing_bytes(tokens, one), prints.concat()].concat();
        let pieces = gathered.directives.iter().chain(&one.enclosing).map(|piece| piece.range.clone());
        let symbol = Symbol {
            context: (!context.is_empty()).then(|| u128::from_be_bytes(digest(&context)) as u64),
            context_bytes: pieces.chain(used.iter().map(|&at| found[at].range.clone())).collect(),
            ..with_own_fingerprints(tokens, one)
        };

        // The long name is kept where it tells namesakes apart, or where it cannot be guessed from the usual one.
        let (name, long_name) = (&one.symbol.name, &one.long_name);
        if long_name != name && (counts[name.as_str()] > 1 || !long_name.ends_with(&format!(".{name}"))) {
            outline.details.push(as_detail(&symbol, long_name));
        }
        // A TOML table `[a.b]` is part of `a`, which may have no line of its own.
        if one.node_kind.starts_with("table") {
            outline.details.extend(name.match_indices('.').map(|(end, _)| as_detail(&symbol, &name[..end])));
        }
        if one.is_detail { outline.details.push(symbol) } else { outline.symbols.push(symbol) }
    }
    outline
}

fn with_own_fingerprints(tokens: &Tokens, Found { symbol, range, body, .. }: &Found) -> Symbol {
    let mut symbol = symbol.clone();
    symbol.references.sort_unstable();
    symbol.references.dedup();
    let is_telling = |body: &Range<usize>| {
        tokens.has_substance(body.clone(), 3) || tokens.names_something(range.clone(), body.clone())
    };
    // Without a body of its own, its name and keywords are counted too.
    let has_substance = body.as_ref().map_or_else(|| tokens.has_substance(range.clone(), 6), is_telling);
    let shape = has_substance.then(|| tokens.fingerprint(range.clone(), Some(symbol.owner_and_name().1)));
    Symbol { fingerprint: tokens.fingerprint(range.clone(), None), shape, ..symbol }
}

fn enclosing_bytes(tokens: &Tokens, found: &Found) -> Vec<u8> {
    let pieces =
        found.enclosing.iter().flat_map(|piece| tokens.fingerprint(piece.range.clone(), piece.masked.as_deref()));
    pieces.chain(found.number.into_iter().flat_map(u32::to_le_bytes)).collect()
}

/// Returns the same code under another name. Only the original has a shape, so that the two are not taken for twins.
fn as_detail(symbol: &Symbol, name: &str) -> Symbol {
    Symbol { name: name.to_owned(), shape: None, references: Vec::new(), ..symbol.clone() }
}
