//! The tables, views, functions and other objects that a SQL file creates, and the columns of its tables.
//!
//! Dialects differ too much for one grammar, and only the start and the end of each statement matter here.

use crate::outline::{Symbol, SymbolKind, digest};

const OBJECTS: &str =
    "table view index function procedure trigger type sequence schema policy domain role rule extension";
/// These may come between the kind of object and its name.
const BEFORE_NAME: &str = "if not exists concurrently only";
/// In a table's list, these start something that is no column.
const NOT_COLUMNS: &str = "constraint primary foreign unique check key index exclude like";

struct Token {
    /// A word is in lower case, since formatters change the case of keywords.
    text: String,
    lines: [u32; 2],
}

pub(super) fn objects(text: &str) -> Vec<Symbol> {
    let (tokens, mut found, mut start) = (tokens(text), Vec::new(), 0);
    while start < tokens.len() {
        let statement = &tokens[start..start + statement_length(&tokens[start..])];
        start += statement.len();
        let statement = statement.split_last().filter(|(last, _)| last.text == ";").map_or(statement, |(_, rest)| rest);
        let Some((name, rest)) = name_in(statement) else { continue };
        found.extend(symbol(&name, SymbolKind::Type, statement));
        if statement[0].text == "create"
            && statement[..statement.len() - rest.len()].iter().any(|it| it.text == "table")
        {
            for column in columns(rest).into_iter().filter(|column| !is_in(NOT_COLUMNS, &column[0].text)) {
                found.extend(symbol(&format!("{name}.{}", unquoted(&column[0].text)), SymbolKind::Value, column));
            }
        }
    }
    found
}

fn symbol(name: &str, kind: SymbolKind, tokens: &[Token]) -> Option<Symbol> {
    let (first, last) = (tokens.first()?.lines[0], tokens.last()?.lines[1]);
    let words: Vec<&str> = tokens.iter().map(|token| &*token.text).collect();
    let fingerprint = digest(words.join("\0").as_bytes());
    Some(Symbol { fingerprint, ..Symbol::at(name.to_owned(), kind, [first, first, last]) })
}

/// A statement ends at a semicolon that is outside every body, or where the next one plainly starts.
fn statement_length(tokens: &[Token]) -> usize {
    let (mut depth, mut quote) = (0_usize, None);
    let has_body = tokens[0].text == "create";
    for (at, token) in tokens.iter().enumerate() {
        let next = tokens.get(at + 1).map_or("", |next| &next.text);
        let starts_line = at > 0 && tokens[at - 1].lines[1] < token.lines[0];
        match token.text.as_str() {
            // PostgreSQL puts a body between two like marks, such as `$$` or `$body$`.
            mark if mark.len() > 1
                && mark.starts_with('$')
                && mark.ends_with('$')
                && quote.is_none_or(|it| it == mark) =>
            {
                quote = quote.xor(Some(mark));
            }
            _ if quote.is_some() => {}
            "begin" | "case" if has_body && tokens[at - 1].text != "end" && !is_in("tran transaction", next) => {
                depth += 1
            }
            "end" if !is_in("if loop while repeat", next) => depth = depth.saturating_sub(1),
            ";" if depth == 0 => return at + 1,
            "create" | "go" | "delimiter" if depth == 0 && starts_line => return at,
            _ => {}
        }
    }
    tokens.len()
}

/// Returns the name of the object that a statement creates or alters, and the tokens after that name.
fn name_in(statement: &[Token]) -> Option<(String, &[Token])> {
    statement.first().filter(|first| is_in("create alter", &first.text))?;
    let kind = statement.iter().take(16).position(|token| is_in(OBJECTS, &token.text))?;
    let skipped = statement[kind + 1..].iter().take_while(|token| is_in(BEFORE_NAME, &token.text)).count();
    let (first, mut rest) = statement[kind + 1 + skipped..].split_first().filter(|(first, _)| first.text != "on")?;
    let mut name = unquoted(&first.text).to_owned();
    while let [dot, part, after @ ..] = rest
        && dot.text == "."
    {
        (name, rest) = (format!("{name}.{}", unquoted(&part.text)), after);
    }
    (name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !name.contains('\n')).then_some((name, rest))
}

/// Splits the list in brackets at the start of `tokens` at its commas.
fn columns(tokens: &[Token]) -> Vec<&[Token]> {
    let (mut found, mut depth, mut start) = (Vec::new(), 0, 1);
    for (at, token) in tokens.iter().enumerate() {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        if depth == 0 || (depth == 1 && token.text == ",") {
            found.extend(tokens.get(start..at).filter(|column| !column.is_empty()));
            start = at + 1;
        }
        if depth <= 0 {
            break;
        }
    }
    found
}

fn tokens(text: &str) -> Vec<Token> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut found, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let (length, text) = match first {
            '-' if rest.starts_with("--") => (through("\n"), None),
            '/' if rest.starts_with("/*") => (through("*/"), None),
            '\'' | '"' | '`' | '[' => {
                let length = through(if first == '[' { "]" } else { &rest[..1] });
                (length, Some(rest[..length].to_owned()))
            }
            '$' if rest.starts_with("$$") => (2, Some("$$".to_owned())),
            _ if is_in_word(first) => {
                let word = &rest[..rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())];
                let word = word.split_once("$$").map_or(word, |(before, _)| before);
                (word.len(), Some(word.to_lowercase()))
            }
            _ => (first.len_utf8(), (!first.is_whitespace()).then(|| first.to_string())),
        };
        let last_line = line + rest[..length].matches('\n').count() as u32;
        found.extend(text.map(|text| Token { text, lines: [line, last_line] }));
        (rest, line) = (&rest[length..], last_line);
    }
    found
}

fn unquoted(name: &str) -> &str {
    name.trim_matches(['"', '`', '[', ']'])
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
