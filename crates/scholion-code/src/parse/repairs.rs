//! Rewriting what a grammar cannot read, byte for byte, so that every position stays the same.
//!
//! Only the parser sees the result. Fingerprints are made from the text as it was written.

use std::borrow::Cow;
use std::ops::Range;

/// Macros whose names end so stand where a keyword or an attribute would.
const MACRO_ENDINGS: &str = "API EXPORT EXPORTS IMPORT PUBLIC EXTERN INLINE CONSTEXPR NODISCARD NOEXCEPT NORETURN DEPRECATED UNUSED CALL \
    WINAPI CALLBACK";

pub(super) fn repaired<'a>(language: &str, text: &'a str) -> Cow<'a, str> {
    let (ranges, replacement) = match language {
        "c" | "cpp" => (macros(text), ' '),
        "kotlin" => (one_line_ends(text), ';'),
        _ => return text.into(),
    };
    let mut repaired = text.to_owned();
    for range in ranges {
        repaired.replace_range(range.clone(), &replacement.to_string().repeat(range.len()));
    }
    repaired.into()
}

/// Returns the macros that stand for a keyword, such as the one in `class SHOP_API Cart`, or for a whole line.
fn macros(text: &str) -> Vec<Range<usize>> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut found, mut end, mut is_directive) = (Vec::new(), 0, false);
    for line in text.split_inclusive('\n') {
        is_directive |= line.trim_start().starts_with('#');
        for part in line.split_inclusive(|c| !is_in_word(c)) {
            let (word, start) = (part.trim_end_matches(|c| !is_in_word(c)), end);
            end += part.len();
            if !is_directive
                && word.len() > 2
                && word.starts_with(|c: char| c.is_ascii_uppercase())
                && !word.contains(char::is_lowercase)
            {
                let (before, after) = (text[..start].trim_end(), text[start + word.len()..].trim_start());
                let is_alone = line.trim() == word && word.contains('_') && !before.ends_with([',', '(', '=', '|']);
                if stands_for_keyword(before, word, after)
                    || (is_alone && !after.starts_with([',', '(', ')', '=', '|', ';']))
                {
                    found.push(start..start + word.len());
                }
            }
        }
        is_directive &= line.trim_end().ends_with('\\');
    }
    found
}

fn stands_for_keyword(before: &str, word: &str, after: &str) -> bool {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (next, rest) = after.split_at(after.find(|c| !is_in_word(c)).unwrap_or(after.len()));
    let rest = rest.trim_start();
    if ["class", "struct"].contains(&before.rsplit(|c| !is_in_word(c)).next().unwrap_or("")) {
        return !next.is_empty() && next != "final" && (rest.starts_with(['{', ':']) || rest.starts_with("final"));
    }
    let ending = word.rsplit_once('_').map_or(if word.len() > 4 { word } else { "" }, |(_, ending)| ending);
    // Before a name and a semicolon, it is a type.
    let is_type = rest.starts_with([';', '=', ',', ')']) && !before.ends_with(')');
    let is_between_words = !next.is_empty() && !is_type;
    MACRO_ENDINGS.split(' ').any(|known| known == ending)
        && (is_between_words || (before.ends_with(')') && after.starts_with(['{', ';'])))
}

/// Kotlin's grammar wants a line break or a semicolon after a type's last member. Returns the spaces where one fits.
fn one_line_ends(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let code = line.trim_end();
        let head = code.split_once('{').map_or("", |(head, _)| head);
        let is_type = head.split_whitespace().any(|word| matches!(word, "class" | "object" | "interface"));
        let has_member = [" fun ", " val ", " var "].iter().any(|word| code[head.len()..].contains(word));
        if is_type && has_member && code.ends_with(" }") {
            found.push(start + code.len() - 2..start + code.len() - 1);
        }
        start += line.len();
    }
    found
}
