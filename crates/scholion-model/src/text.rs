//! Text from files and from agents: decoding it, and making it safe to show.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result, limits};

const SLUG_CHARS: usize = 40;

/// Reads a file as people save it: UTF-8, UTF-16 or Latin-1, with any line ending. `None` for binary data.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let unmarked_utf16 = match bytes {
        [1..=126, 0, 1..=126, 0, ..] => Some((UTF_16LE, 0)),
        [0, 1..=126, 0, 1..=126, ..] => Some((UTF_16BE, 0)),
        _ => None,
    };
    let text = match (Encoding::for_bom(bytes).or(unmarked_utf16), std::str::from_utf8(bytes)) {
        (Some((encoding, bom)), _) => encoding.decode_without_bom_handling(&bytes[bom..]).0,
        (None, Ok(text)) => Cow::Borrowed(text),
        (None, Err(_)) => Cow::Owned(
            // One stray byte must not garble the UTF-8 around it.
            bytes.utf8_chunks().fold(String::new(), |text, chunk| {
                text + chunk.valid() + &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0
            }),
        ),
    };
    if text.as_bytes()[..text.len().min(8000)].contains(&0) {
        return None;
    }
    Some(match (text.contains('\r'), text.contains('\n')) {
        (false, _) => text,
        (true, true) => Cow::Owned(text.replace("\r\n", "\n")),
        (true, false) => Cow::Owned(text.replace('\r', "\n")),
    })
}

/// Returns JSON in which each escape for half a character stands for U+FFFD instead.
///
/// JavaScript writes such a half when it cuts a text in the middle of an emoji, and serde refuses it.
pub fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let length = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended += "\\ufffd";
                rest = &rest[6..];
                continue;
            }
            _ if rest.starts_with("\\\\") => 2,
            _ => 1,
        };
        mended += &rest[..length];
        rest = &rest[length..];
    }
    mended + rest
}

/// Drops terminal escapes, control characters and direction overrides. Keeps newlines and tabs.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\u{1b}' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                chars.next_if(|c| ('@'..='~').contains(c));
            }
            '\r' if chars.peek() == Some(&'\n') => {}
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => out.push('\n'),
            '\t' => out.push(c),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => {}
            _ if c.is_control() => {}
            _ => out.push(c),
        }
    }
    out
}

/// Printable text on a single line, so that it cannot start a heading or a footer of its own.
pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Splits at line ends, and after a stop that is followed by a space.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in text.lines() {
        let mut start = 0;
        for (at, _) in line.match_indices(['.', '?', '!']).filter(|(at, _)| line[at + 1..].starts_with(' ')) {
            found.push(line[start..=at].trim());
            start = at + 1;
        }
        found.push(line[start..].trim());
    }
    found.retain(|sentence| !sentence.is_empty());
    found
}

/// Printable text with every line behind `> `.
pub fn quoted(text: &str) -> String {
    printable(text).trim_end().lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect()
}

/// Returns at most `max` characters, ending in `…` at a word's end if anything was cut.
pub fn cut_at_word(text: &str, max: usize) -> Cow<'_, str> {
    if text.chars().nth(max).is_none() {
        return Cow::Borrowed(text);
    }
    let end = text.char_indices().nth(max.saturating_sub(1)).map_or(0, |(at, _)| at);
    let word_end = if text[end..].starts_with(' ') { Some(end) } else { text[..end].rfind(' ') };
    // Scripts without spaces have no word to cut at.
    let end = word_end.filter(|&at| at > end / 2).unwrap_or(end);
    Cow::Owned(format!("{}…", text[..end].trim_end()))
}

/// A name that is safe as a folder, a git ref and a shell word. Empty if the title has no letter or digit.
pub fn slug(title: &str) -> String {
    let folded: String = title.nfkc().flat_map(char::to_lowercase).map(without_accent).collect();
    let mut slug = String::new();
    for word in folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug.extend(word.chars().take(SLUG_CHARS));
        } else if slug.chars().count() + word.chars().count() < SLUG_CHARS {
            slug = slug + "-" + word;
        } else {
            break;
        }
    }
    slug
}

/// `e` for `é`. Letters of other scripts stay as they are.
pub fn without_accent(c: char) -> char {
    std::iter::once(c).nfd().next().filter(char::is_ascii).unwrap_or(c)
}

/// `base`, `base-2`, `base-3` and so on.
pub fn numbered(base: &str) -> impl Iterator<Item = String> {
    (1..).map(move |n| if n == 1 { base.to_owned() } else { format!("{base}-{n}") })
}

/// Checks the name of an agent or a repo. It shows up in packs and in paths.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || "-_.@+ ".contains(c);
    let length = name.chars().count();
    if !(1..=limits::NAME_CHARS).contains(&length) || !name.chars().all(allowed) || name.starts_with(['.', '-', ' ']) {
        let message = format!("`{}` cannot be {what}", cut_at_word(&one_line(name), limits::NAME_CHARS));
        return Err(Error::bad_input(message, "use 1 to 64 letters, digits, `-`, `_` or `.`, starting with a letter"));
    }
    Ok(())
}

/// Reads a settings file however it was saved. `parse` gives the byte at which it failed, and the reason.
pub fn parse_config<T>(
    name: &str,
    bytes: &[u8],
    parse: impl Fn(&str) -> Result<T, (Option<usize>, String)>,
) -> Result<T> {
    let hint = "fix that line, or move the file aside; text values go in double quotes";
    let source = decode(bytes).ok_or_else(|| Error::bad_input(format!("{name} is not text"), hint))?;
    parse(&source).map_err(|(at, reason)| {
        let line = 1 + source.bytes().take(at.unwrap_or(0)).filter(|&byte| byte == b'\n').count();
        Error::bad_input(format!("{name}, line {line}: {}", one_line(&reason)), hint)
    })
}

/// A word as it must be typed in a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-@+:=,".contains(c));
    // In zsh, a word that starts with `=` is replaced by the path of that program.
    if is_plain && !word.starts_with('=') { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A path as it must be typed in a shell, so that no command takes it for a flag.
pub fn shell_path(path: &str) -> String {
    shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}

/// Names a SQLite file whose folder cannot be written. Reading a WAL database needs its side files, which cannot be
/// made there; without a log, though, the file is whole and nobody has it open.
pub fn sqlite_read_only_uri(path: &std::path::Path, has_log: bool) -> String {
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?{}", if has_log { "mode=ro" } else { "immutable=1" })
}

/// Rows with their columns lined up. The last column is left ragged.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: Vec<usize> =
        (0..N).map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)).collect();
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(&widths).filter(|(_, width)| **width > 0).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// `1 file`, `2 files`.
pub fn counted(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Returns the first `max` items, and a count of the rest.
pub fn listed<T: AsRef<str>>(items: &[T], max: usize) -> String {
    let shown = items.iter().take(max).map(|item| one_line(item.as_ref())).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(max) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Returns text such as `2 records, 1 dispute`, or `nothing`.
pub fn tally(counts: &std::collections::BTreeMap<&str, usize>) -> String {
    let parts: Vec<String> =
        counts.iter().filter(|(_, count)| **count > 0).map(|(noun, count)| counted(*count, noun)).collect();
    if parts.is_empty() { "nothing".to_owned() } else { parts.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_a_character_is_replaced() {
        let json = r#""\ud83d\ude00 \\ud83d \ud83d \ude00\n \ud83d""#;
        assert_eq!(without_half_characters(json), r#""\ud83d\ude00 \\ud83d \ufffd \ufffd\n \ufffd""#);
    }

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let utf16: Vec<u8> = "a café\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let marked = [&[0xff, 0xfe], utf16.as_slice()].concat();
        for bytes in [b"\xef\xbb\xbfa caf\xc3\xa9\r\nb".as_slice(), b"a caf\xe9\rb", &utf16, &marked] {
            assert_eq!(decode(bytes).as_deref(), Some("a café\nb"));
        }
        assert_eq!(decode(b"\x89PNG\0\0"), None);
    }

    #[test]
    fn one_line_leaves_no_break_or_escape() {
        assert_eq!(one_line("a\n## Task\u{2028}b \u{1b}[31mred\u{1b}[0m\u{7}\u{202e}\r"), "a ## Task b red");
    }

    #[test]
    fn cuts_count_characters() {
        assert_eq!(cut_at_word("one two three", 13), "one two three");
        assert_eq!(cut_at_word("one two three", 12), "one two…");
        assert_eq!(cut_at_word("one two three", 8), "one two…");
        assert_eq!(cut_at_word("送料無料の境界", 4), "送料無…");
    }

    #[test]
    fn slugs() {
        assert_eq!(slug("Free shipping: over €50!"), "free-shipping-over-50");
        assert_eq!(slug("Café ../../menü"), "cafe-menu");
        assert_eq!(slug("送料無料 🚚 バグ"), "送料無料-バグ");
        assert_eq!(slug("🚚"), "");
        assert_eq!(slug(&"語".repeat(300)).chars().count(), SLUG_CHARS);
    }
}
