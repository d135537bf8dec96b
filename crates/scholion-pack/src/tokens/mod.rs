//! Counting cl100k tokens, with no start-up cost.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use scholion_model::text;

include!("slot.rs");
include!(concat!(env!("OUT_DIR"), "/classes.rs"));

static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytes"));
static STARTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/starts"));
static TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));

pub fn count_tokens(mut text: &str) -> usize {
    let mut count = 0;
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(piece_length(text));
        count += if rank(piece.as_bytes()).is_some() { 1 } else { merged_count(piece.as_bytes()) };
    }
    count
}

/// One line of at most `limit` tokens, its line break included, cut at a word if need be.
pub(crate) fn line_within(line: &str, limit: usize) -> Option<String> {
    let attempt =
        |chars: usize| Some(format!("{}\n", text::cut_at_word(line, chars))).filter(|cut| count_tokens(cut) <= limit);
    // No token is longer than this, so a huge text is never counted whole.
    let mut too_long = line.chars().count().min(limit * 128);
    if let Some(whole) = attempt(too_long) {
        return Some(whole);
    }
    let (mut fits, mut best) = (8, None);
    while fits + 1 < too_long {
        let middle = fits.midpoint(too_long);
        match attempt(middle) {
            Some(cut) => (fits, best) = (middle, Some(cut)),
            None => too_long = middle,
        }
    }
    best
}

/// Returns the length in bytes of the first piece, as cl100k's pattern splits text.
fn piece_length(text: &str) -> usize {
    let run = |from: usize, belongs: &dyn Fn(char) -> bool| {
        text[from..].find(|c| !belongs(c)).map_or(text.len(), |at| from + at)
    };
    let is_break = |c| matches!(c, '\r' | '\n');
    let is_symbol = |c: char| !c.is_whitespace() && !is_letter(c) && !is_number(c);
    let mut chars = text.chars();
    let (first, second, third) = (chars.next().unwrap_or(' '), chars.next(), chars.next());
    if first == '\'' {
        match (second.map(|c| c.to_ascii_lowercase()), third.map(|c| c.to_ascii_lowercase())) {
            (Some(c @ ('s' | 'ſ' | 'd' | 'm' | 't')), _) => return 1 + c.len_utf8(),
            (Some('l'), Some('l')) | (Some('v' | 'r'), Some('e')) => return 3,
            _ => {}
        }
    }
    if is_number(first) {
        text.chars().take(3).take_while(|&c| is_number(c)).map(char::len_utf8).sum()
    } else if is_letter(first) || (!is_break(first) && second.is_some_and(is_letter)) {
        run(first.len_utf8(), &is_letter)
    } else if is_symbol(first) || (first == ' ' && second.is_some_and(is_symbol)) {
        run(run(first.len_utf8(), &is_symbol), &is_break)
    } else {
        let end = run(0, &char::is_whitespace);
        // The last space goes with the word after it.
        let before_last = text[..end].char_indices().next_back().map(|(at, _)| at).filter(|&at| at > 0);
        if end == text.len() {
            end
        } else {
            text[..end].rfind(is_break).map(|at| at + 1).or(before_last).unwrap_or(end)
        }
    }
}

fn is_letter(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphabetic() } else { is_in(LETTERS, c) }
}

fn is_number(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_digit() } else { is_in(NUMBERS, c) }
}

fn is_in(ranges: &[(u32, u32)], c: char) -> bool {
    ranges.get(ranges.partition_point(|&(_, end)| end < c as u32)).is_some_and(|&(start, _)| start <= c as u32)
}

fn rank(token: &[u8]) -> Option<u32> {
    let number = |table: &[u8], at: usize| u32::from_le_bytes(table.as_chunks().0[at]);
    let spelling =
        |rank: u32| &BYTES[number(STARTS, rank as usize) as usize..number(STARTS, rank as usize + 1) as usize];
    probe(token).map(|slot| number(TABLE, slot)).take_while(|&rank| rank != EMPTY).find(|&rank| spelling(rank) == token)
}

/// Byte-pair encoding: join the neighbours that make the lowest-ranked token, leftmost first, until none do.
fn merged_count(piece: &[u8]) -> usize {
    let length = piece.len();
    // The part that starts at each byte has its end here (0 once it is joined), and the start of the one before.
    let mut ends: Vec<usize> = (1..=length).collect();
    let mut before: Vec<Option<usize>> = (0..length).map(|at| at.checked_sub(1)).collect();
    let pair = |start: usize, ends: &[usize]| {
        let end = *ends.get(ends[start])?;
        Some(Reverse((rank(&piece[start..end])?, start, end)))
    };
    let mut pairs: BinaryHeap<_> = (0..length).filter_map(|start| pair(start, &ends)).collect();
    let mut count = length;
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let middle = ends[start];
        if middle == 0 || ends.get(middle) != Some(&end) {
            continue;
        }
        (ends[start], ends[middle], count) = (end, 0, count - 1);
        if end < length {
            before[end] = Some(start);
        }
        pairs.extend(pair(start, &ends).into_iter().chain(before[start].and_then(|left| pair(left, &ends))));
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn counts_equal_the_reference(text in r"(\PC{1,4}|[a-zA-Z]{1,12}|[0-9]{1,5}|[ \t\r\n]{1,4}|'[sStlLvre]{1,2}|[-=(){}.,…·↩]{1,6}|[ぁ-ん語é\u{a0}\u{301}]{1,3}|a{30,40}){0,30}") {
            prop_assert_eq!(count_tokens(&text), tiktoken_rs::cl100k_base_singleton().count_ordinary(&text));
        }

        #[test]
        fn a_cut_line_fits(line in "[a-z語 ]{0,300}", limit in 0_usize..80) {
            prop_assert!(line_within(&line, limit).is_none_or(|cut| count_tokens(&cut) <= limit));
        }
    }
}
