//! Small edits to source text, made without a parser so that they do not share the program's blind spots.

const SWAPS: [[&str; 2]; 12] = [
    [" == ", " != "],
    [" != ", " == "],
    [" === ", " !== "],
    [" < ", " <= "],
    [" && ", " || "],
    [" and ", " or "],
    [" + ", " - "],
    [" += ", " -= "],
    ["true", "false"],
    ["True", "False"],
    [" not ", " "],
    ["return ", "return 1 + "],
];

/// Returns a number that depends on the text and the seed alone.
pub(crate) fn draw(text: &str, seed: u64) -> usize {
    usize::from_str_radix(&scholion_code::fingerprint_bytes(format!("{seed} {text}").as_bytes())[..7], 16).unwrap_or(0)
}

/// `code` with one change to what it does: an operator, a constant, a called name, or two arguments swapped.
pub(crate) fn change_behaviour(code: &str, seed: u64) -> Option<String> {
    let mut edits = Vec::new();
    for (start, line) in code_lines(code) {
        for [from, to] in SWAPS {
            edits.extend(line.find(from).map(|at| (start + at..start + at + from.len(), to.to_owned())));
        }
        let number = line
            .match_indices(|c: char| c.is_ascii_digit() && c != '0')
            .find(|(at, _)| line[..*at].ends_with([' ', '(', '[']));
        edits.extend(number.map(|(at, _)| (start + at..start + at, "1".to_owned())));
        let is_name = |text: &str| !text.is_empty() && text.chars().all(is_word);
        for (at, _) in line.match_indices('(') {
            let called = line[..at].rsplit_once('.').filter(|(_, name)| is_name(name));
            edits.extend(called.map(|_| (start + at..start + at, "_all".to_owned())));
            let pair = line[at + 1..].split_once(')').and_then(|(inside, _)| inside.split_once(", "));
            let pair = pair.filter(|(a, b)| is_name(a) && is_name(b) && a != b);
            edits.extend(pair.map(|(a, b)| (start + at + 1..start + at + 3 + a.len() + b.len(), format!("{b}, {a}"))));
        }
    }
    let (range, text) = edits.get(draw(code, seed) % edits.len().max(1))?;
    Some([&code[..range.start], text, &code[range.end..]].concat())
}

/// Returns each line with its position, up to its first quote or comment. Docstrings and block comments are left out.
fn code_lines(code: &str) -> Vec<(usize, &str)> {
    let (mut lines, mut start, mut closing) = (Vec::new(), 0, None);
    for line in code.split_inclusive('\n') {
        if closing.is_none() {
            let end = ["\"", "'", "`", "#", "//", "/*"].iter().filter_map(|mark| line.find(mark)).min();
            lines.push((start, &line[..end.unwrap_or(line.len())]));
        }
        let opens = |[open, close]: &[&str; 2]| line.split_once(open).is_some_and(|(_, rest)| !rest.contains(close));
        closing = match closing {
            Some(close) => Some(close).filter(|close| !line.contains(close)),
            None => [["\"\"\""; 2], ["'''"; 2], ["/*", "*/"]].into_iter().find(opens).map(|[_, close]| close),
        };
        start += line.len();
    }
    lines
}

/// Every use of a name as a whole word.
pub(crate) fn rename(text: &str, from: &str, to: &str) -> String {
    let rename = |piece: &str| {
        let word = piece.trim_end_matches(|c| !is_word(c));
        if word == from { piece.replacen(from, to, 1) } else { piece.to_owned() }
    };
    text.split_inclusive(|c| !is_word(c)).map(rename).collect()
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}
