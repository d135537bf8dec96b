//! The tokens of any fragment of any file. It needs no grammar, so what was stored stays comparable whichever grammars
//! come later.

use crate::parse::syntax_name;

const KEYWORDS: &str = "and as assert async await break case catch class const continue def default defer del do elif else enum \
    except false finally fn for func function go if impl in instanceof is lambda let loop match move mut new nil not null or pass \
    pub raise ref return self static struct super switch this throw true try typeof undefined unless unsafe var void while with \
    yield bool int float str u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 long double number string";
/// Formatters add and drop these.
pub(crate) const LAYOUT_MARKS: &str = "(){},;\\";
/// This stands for a quote of any style.
pub(crate) const QUOTE: &str = "\"";

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    /// The position of its line in the fragment.
    pub(crate) line: usize,
    /// How many more brackets are open than at the start of the fragment.
    pub(crate) depth: i32,
    /// Its line's indentation, or 0 in a language where that means nothing.
    pub(crate) indent: usize,
    /// It may be a variable, which the same code could call something else.
    pub(crate) is_local: bool,
}

impl Token<'_> {
    pub(crate) fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_keyword(self.text)
    }
}

/// Leaves out comments and layout marks. A `path` with no known language has no comments and no variables.
pub(crate) fn tokens<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> Vec<Token<'a>> {
    let syntax = syntax_name(path).filter(|syntax| *syntax != "markdown");
    let comments: &[&str] = match syntax {
        None => &[],
        Some("python" | "ruby" | "bash") => &["#"],
        Some(_) => &["//", "/*"],
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut tokens, mut depth) = (Vec::new(), 0);
    for (number, whole_line) in lines.enumerate() {
        let line = whole_line.trim();
        if comments.contains(&"/*") && (line.starts_with("* ") || matches!(line, "*" | "*/")) {
            continue;
        }
        let minds_indent = matches!(syntax, None | Some("python"));
        let indent = if minds_indent { whole_line.len() - whole_line.trim_start().len() } else { 0 };
        let (mut rest, mut quote) = (line, None);
        while let Some(c) = rest.chars().next() {
            if quote.is_none() && comments.iter().any(|start| rest.starts_with(start)) {
                break;
            }
            let length = if is_word(c) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { c.len_utf8() };
            let (before, mut text, after) = (&line[..line.len() - rest.len()], &rest[..length], &rest[length..]);
            rest = after;
            match (c, quote) {
                ('"' | '\'' | '`', _) => {
                    // Rust's lifetimes start with a quote that never closes.
                    let opens = after.contains(c) && (c != '\'' || syntax != Some("rust"));
                    let closes = quote == Some(c) && !before.ends_with('\\');
                    quote = if closes { None } else { quote.or(opens.then_some(c)) };
                    text = QUOTE;
                }
                (_, Some(_)) => {}
                (_, None) if c.is_whitespace() || LAYOUT_MARKS.contains(c) => {
                    depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
                    continue;
                }
                (_, None) => {}
            }
            let is_local = syntax.is_some() && quote.is_none() && is_local(before, text, after);
            tokens.push(Token { text, line: number, depth, indent, is_local });
        }
    }
    tokens
}

/// Recognises a plain lower-case name that is not called, is no member, and is no argument's keyword.
fn is_local(before: &str, word: &str, after: &str) -> bool {
    let is_assigned = after.starts_with('=') && !after.starts_with("==");
    let is_keyword_argument = is_assigned && (before.trim_end().ends_with(['(', ',']) || after.ends_with(','));
    let is_called = after.starts_with(['(', '!']) && !after.starts_with("!=");
    let is_in_path = before.ends_with('.') || before.ends_with("::") || after.starts_with("::");
    word.starts_with(|c: char| c.is_lowercase() || c == '_' || c == '$')
        && !(is_keyword_argument || is_called || is_in_path || is_keyword(word))
}

fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}
