//! Text to searchable words: identifiers are split and stemmed, and scripts without spaces go by pairs of characters.

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// A word's hash, in 48 bits. It is stored, so it must be the same on every machine.
pub(crate) type Word = u64;

/// Longer runs are hashes or encoded data.
const LONGEST_IDENTIFIER: usize = 80;
const CACHED_IDENTIFIERS: usize = 200_000;

thread_local! {
    /// Stemming is most of the cost of indexing, and identifiers repeat.
    static CACHE: RefCell<FxHashMap<Box<str>, Box<[Word]>>> = RefCell::default();
}

/// FNV-1a of the text exactly as it is.
pub(crate) fn exact(text: &str) -> Word {
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (hash ^ (hash >> 48)) & 0xffff_ffff_ffff
}

/// Returns each part of each identifier, and then the parts joined: `readBuf` gives `read`, `buf` and `readbuf`.
pub(crate) fn each_word(text: &str, mut visit: impl FnMut(Word)) {
    CACHE.with_borrow_mut(|cache| {
        if cache.len() > CACHED_IDENTIFIERS {
            cache.clear();
        }
        for identifier in identifiers(text) {
            if let Some(words) = cache.get(identifier) {
                words.iter().copied().for_each(&mut visit);
            } else {
                let words = analyse(identifier);
                words.iter().copied().for_each(&mut visit);
                cache.insert(identifier.into(), words.into());
            }
        }
    });
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || c == '_' || is_mark(c))).filter(|run| run.len() > 1)
}

/// Returns the word for two neighbours written as one, so that `read buf` finds `ReadBuf`.
pub(crate) fn joined(first: &str, second: &str) -> Option<Word> {
    let plain = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !is_stop_word(&word.to_lowercase());
    (plain(first) && plain(second)).then(|| stemmed(&format!("{first}{second}").to_lowercase()))
}

fn analyse(identifier: &str) -> Vec<Word> {
    let mut words = Vec::new();
    // Composed first, so that kana keep their voicing marks and only Latin letters lose their accents.
    let chars: Vec<char> = identifier.nfkc().map(scholion_model::text::without_accent).collect();
    for run in chars.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
        if is_unspaced(run[0]) {
            words.extend(run.windows(run.len().min(2)).map(|pair| exact(&String::from_iter(pair))));
        } else if run.len() <= LONGEST_IDENTIFIER {
            let parts = parts(run);
            let telling = parts.iter().filter(|part| part.len() > 1 && !is_stop_word(part));
            words.extend(telling.map(|part| stemmed(part)));
            if parts.len() > 1 {
                words.push(stemmed(&parts.concat()));
            }
        }
    }
    words
}

/// Splits at underscores, digits and changes of case: `HTTPServer2` gives `http`, `server` and `2`.
fn parts(run: &[char]) -> Vec<String> {
    let mut parts = vec![String::new()];
    for (at, &c) in run.iter().enumerate() {
        let before = at.checked_sub(1).map_or('_', |at| run[at]);
        let after = run.get(at + 1).copied().unwrap_or('_');
        let starts_word = c.is_uppercase() && (before.is_lowercase() || after.is_lowercase());
        if c == '_' || starts_word || c.is_numeric() != before.is_numeric() {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| c != '_') {
            part.extend(c.to_lowercase());
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

fn stemmed(word: &str) -> Word {
    exact(&Stemmer::create(Algorithm::English).stem(word))
}

fn is_mark(c: char) -> bool {
    !c.is_ascii() && unicode_normalization::char::is_combining_mark(c)
}

/// Thai, Lao, kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}')
}

fn is_stop_word(word: &str) -> bool {
    const SORTED: &[&str] = &[
        "about", "also", "an", "and", "are", "as", "at", "be", "because", "been", "being", "but", "by", "can", "could",
        "did", "do", "does", "doesn", "don", "for", "from", "had", "has", "have", "here", "how", "if", "in", "into",
        "is", "isn", "it", "its", "just", "may", "me", "my", "no", "not", "now", "of", "on", "or", "our", "self",
        "should", "so", "some", "such", "than", "that", "the", "their", "them", "then", "there", "these", "they",
        "this", "those", "to", "us", "very", "was", "we", "were", "what", "when", "where", "which", "who", "why",
        "will", "with", "would", "you", "your",
    ];
    SORTED.binary_search(&word).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<Word> {
        let mut found = Vec::new();
        each_word(text, |word| found.push(word));
        found
    }

    #[test]
    fn spellings_of_one_name_agree() {
        assert_eq!(words("parseHTTPHeaders"), words("parse_http_header"));
        assert_eq!(words("the Café"), words("cafe\u{301}"));
        assert_eq!(words("ReadBuf").last().copied(), joined("read", "buf"));
    }

    #[test]
    fn two_characters_from_the_middle_are_a_word() {
        assert!(words("送料無料の境界をtotalで確認").contains(&words("境界")[0]));
        assert!(words("送料無料の境界をtotalで確認").contains(&words("total")[0]));
    }
}
