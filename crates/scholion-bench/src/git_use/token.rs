//! Each write puts one new word in a file, so that a search for the word tells where that work is.

use std::collections::BTreeSet;

const PREFIX: &str = "zqwork";
/// The prefix as the filter of the encrypted layout stores it, with each letter moved on by one.
const SCRAMBLED_PREFIX: &str = "arxpsl";
/// A step's token has the step's number, and those of the repo's first commit start here.
pub(super) const FIRST_SEEDED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Token(pub(super) usize);

pub(super) type Tokens = BTreeSet<Token>;

impl Token {
    /// It is all small letters and ends in no English suffix, so that an index keeps it as one word.
    pub(super) fn word(self) -> String {
        let letters = [self.0 / 676, self.0 / 26, self.0].map(|digit| char::from(b'a' + (digit % 26) as u8));
        format!("{PREFIX}{}x", String::from_iter(letters))
    }

    pub(super) fn origin(self) -> String {
        if self.0 < FIRST_SEEDED { format!("the text of step {}", self.0) } else { "text of the first commit".into() }
    }
}

pub(super) fn in_clear(text: &str) -> Tokens {
    find(text, PREFIX, 0)
}

pub(super) fn in_any_form(text: &str) -> Tokens {
    &in_clear(text) | &find(text, SCRAMBLED_PREFIX, 1)
}

fn find(text: &str, prefix: &str, shift: usize) -> Tokens {
    let mut tokens = Tokens::new();
    for rest in text.split(prefix).skip(1) {
        let Some(letters) = rest.as_bytes().get(..4).filter(|letters| letters.iter().all(u8::is_ascii_lowercase))
        else {
            continue;
        };
        let digits = letters[..3].iter().map(|letter| (usize::from(letter - b'a') + 26 - shift) % 26);
        tokens.insert(Token(digits.fold(0, |number, digit| number * 26 + digit)));
    }
    tokens
}

/// Returns a Python file whose functions are far enough apart for git to merge edits to two of them.
pub(super) fn source(token: Token) -> String {
    let function = |name| format!("def {name}():\n    return [\n        \"{}\",\n    ]\n", token.word());
    ["first", "second", "third"].map(function).join("\n\n")
}

/// Returns the text with one more line, in the function that the token's number picks.
pub(super) fn inserted(text: &str, token: Token) -> String {
    let opening = "return [\n";
    let at = text.match_indices(opening).nth(token.0 % 3).map_or(text.len(), |(at, _)| at + opening.len());
    format!("{}        \"{}\",\n{}", &text[..at], token.word(), &text[at..])
}
