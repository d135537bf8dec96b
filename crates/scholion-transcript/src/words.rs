//! Looking for phrases in what a person or an agent said.

/// Returns the words in lower case, with one space between them and no punctuation but apostrophes.
pub fn plain_words(text: &str) -> String {
    let lower = text.to_lowercase().replace('’', "'");
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// `words` is what [`plain_words`] gave, and `phrases` are separated by `|`.
pub(crate) fn has_any(words: &str, phrases: &str) -> bool {
    let padded = format!(" {words} ");
    phrases.split('|').any(|phrase| padded.contains(&format!(" {phrase} ")))
}

/// Returns the words that follow whichever of the phrases they start with.
pub(crate) fn after_any<'a>(words: &'a str, phrases: &str) -> Option<&'a str> {
    let rest = |phrase| words.strip_prefix(phrase).filter(|rest: &&str| rest.is_empty() || rest.starts_with(' '));
    phrases.split('|').find_map(rest).map(str::trim_start)
}

/// Returns the start of a text, which is all that the rules read of it.
pub(crate) fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub(crate) fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
