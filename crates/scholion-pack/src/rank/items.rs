//! From ranked symbols to the items that the Code section chooses among.

use std::collections::BTreeSet;

use scholion_code::{Query, Symbol, SymbolKind, View};
use scholion_model::Result;

use super::code::CodeRanking;
use super::code_evidence::ReadLines;
use super::lines;
use super::weights::{Signal, line};
use crate::code::{CodeItem, CodeMode};
use crate::goal::Goal;

/// The rest of a longer body is never shown.
const LONGEST_BODY: u32 = 2000;
/// A declaration that seems to run on for more lines has been misread.
const LONGEST_HEAD: usize = 40;

impl CodeRanking {
    /// Returns the ranked symbols, the best first. The first `bodies` of them come with their lines.
    pub fn items(
        &self,
        view: &View<'_>,
        read_lines: ReadLines<'_>,
        (goal, query): (&Goal, &Query),
        mode: CodeMode,
        bodies: usize,
    ) -> Result<Vec<CodeItem>> {
        let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
        for (ranked, &chance) in self.symbols.iter().zip(&self.chances) {
            let (doc, file) = (ranked.candidate, view.file_of(ranked.candidate));
            let Some(symbol) = view.symbol(doc)? else { continue };
            // In a short list, the best of a name's overloads stands for them all.
            if !seen.insert((file, &symbol.name)) && mode == CodeMode::Auto {
                continue;
            }
            let mut item = CodeItem {
                path: view.path(file).to_owned(),
                name: symbol.name.clone(),
                owner: symbol.owner_and_name().0.map(str::to_owned),
                lines: [symbol.line, symbol.end],
                signature: symbol.signature.clone(),
                fingerprint: symbol.fingerprint(),
                is_edited: self.evidence.get(Signal::Edited, doc) > 0.0,
                relation: self.relation(doc, symbol, query),
                why: self.evidence.why(doc),
                ..CodeItem::default()
            };
            if items.len() < bodies && symbol.kind != SymbolKind::Heading {
                // A type's members compete by themselves, so its body ends before the first of them.
                let is_member = |other: &&Symbol| other.start > symbol.line && other.start <= symbol.end;
                let member = view.outline(file)?.symbols.iter().find(is_member);
                let last = member.map_or(symbol.end, |member| member.start - 1).min(symbol.line + LONGEST_BODY);
                let text = read_lines(&item.path, [symbol.line, last])?;
                let head = head_length(symbol, &text);
                let body: String = text.split_inclusive('\n').skip(head).collect();
                item.body = lines::weigh(&body, symbol.line + head as u32, goal, query, &self.word_weights);
                // The signature is shown without its opening bracket.
                item.body.pop_if(|line| line.number == symbol.end && matches!(line.text.trim(), "}" | "};" | "end"));
                item.body.iter_mut().for_each(|line| line.worth *= chance.powf(line::SYMBOL_CHANCE));
                item.mention = self.mention(&item, &text, query);
            }
            items.push(item);
        }
        Ok(items)
    }

    /// Says how a symbol whose name has no word of the goal is tied to it, if that is by more than words.
    fn relation(&self, doc: usize, symbol: &Symbol, query: &Query) -> Option<String> {
        let has = |signal: Signal| self.evidence.get(signal, doc) > 0.0;
        if has(Signal::Focus) || has(Signal::Edited) {
            None
        } else if has(Signal::Frame) {
            Some("the goal points here".to_owned())
        } else if has(Signal::OwnAnchor) {
            Some("has a record of this work".to_owned())
        } else {
            let is_plain = query.positions_in(symbol.owner_and_name().1).into_iter().any(|at| query.is_telling(at));
            self.relations.get(&doc).filter(|_| !is_plain).cloned()
        }
    }

    /// Returns the goal's rarest word in the symbol's text, unless its line in the pack shows some word of the goal.
    fn mention(&self, item: &CodeItem, text: &str, query: &Query) -> Option<String> {
        let telling = |text: &str| query.positions_in(text).into_iter().filter(|&at| query.is_telling(at));
        if telling(&format!("{} {}", item.name, item.signature)).next().is_some() {
            return None;
        }
        let rarest = telling(text).max_by(|&a, &b| self.word_weights[a].total_cmp(&self.word_weights[b]))?;
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let spelled = words.filter(|word| telling(word).any(|at| at == rarest)).min_by_key(|word| word.len())?;
        Some(spelled.to_owned())
    }
}

/// Returns how many of a symbol's first lines its signature stands for.
fn head_length(symbol: &Symbol, text: &str) -> usize {
    let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || ",{:;".contains(c), "");
    let (signature, mut open, mut in_clause, mut has_ended) = (bare(&symbol.signature), 0, false, false);
    for (at, line) in text.lines().map(str::trim).enumerate().take(LONGEST_HEAD) {
        in_clause |= line == "where" || line.starts_with("where ");
        let goes_on = !has_ended && (in_clause || signature.contains(&bare(line)));
        if at > 0 && (symbol.kind == SymbolKind::Value || (open <= 0 && !goes_on)) {
            return at;
        }
        open += line.matches('(').count() as isize - line.matches(')').count() as isize;
        has_ended = open <= 0 && line.ends_with(['{', ':', ';']);
    }
    if open > 0 { 1 } else { text.lines().count().min(LONGEST_HEAD) }
}

#[cfg(test)]
mod tests {
    use scholion_code::Outline;

    use super::*;

    #[test]
    fn a_body_starts_where_the_signature_ends() {
        for (path, text, length) in [
            ("a.py", "def fee(\n    total,\n) -> int:\n    total\n", 3),
            ("a.rs", "fn fee<T>(total: T)\n    -> u8\nwhere\n    T: Sum,\n{\n    1\n}\n", 5),
            ("a.rb", "def fee(total)\n  total * 2\nend\n", 1),
            ("a.go", "func Fee() int { return 1 }\n", 1),
        ] {
            assert_eq!(head_length(&Outline::of(path, text).symbols[0], text), length, "{path}");
        }
    }
}
