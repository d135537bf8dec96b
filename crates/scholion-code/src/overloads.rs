//! Telling apart the pieces of code in one file that share a name.

use crate::outline::{Outline, Symbol, fingerprint_of};
use crate::similarity::similarity;

/// One overload, as it was when it was last seen.
pub struct Overload<'a> {
    pub path: &'a str,
    pub name: &'a str,
    pub fingerprints: Vec<&'a str>,
    pub code: &'a str,
    /// This is its file at about that time, if that is known.
    pub file: Option<&'a Outline>,
}

impl Outline {
    /// Returns whether `symbol` shares its name with other code, and can be told from that.
    pub fn is_overload(&self, symbol: &Symbol) -> bool {
        let own = fingerprint_of(&[symbol]);
        let others: Vec<&Symbol> = self.namesakes(&symbol.name).filter(|other| !std::ptr::eq(*other, symbol)).collect();
        !others.is_empty() && others.iter().all(|other| fingerprint_of(&[other]) != own)
    }

    /// Returns what an overload has become in this file, whose text is `text`. The others that were beside it are not it.
    pub fn counterpart<'a>(&'a self, text: &str, old: &Overload<'a>) -> Option<&'a Symbol> {
        let is_unchanged = |symbol: &&Symbol| old.fingerprints.contains(&fingerprint_of(&[symbol]).as_str());
        if let Some(unchanged) = self.namesakes(old.name).find(is_unchanged) {
            return Some(unchanged);
        }
        let squeezed = |text: &str| text.split_whitespace().collect::<String>().replace(",)", ")");
        let code = squeezed(old.code);
        let has_its_signature =
            |symbol: &&Symbol| !symbol.signature.is_empty() && code.contains(&squeezed(&symbol.signature));

        let mut siblings: Vec<&Symbol> = old.file.iter().flat_map(|file| file.namesakes(old.name)).collect();
        if let Some(own) =
            siblings.iter().position(is_unchanged).or_else(|| siblings.iter().position(has_its_signature))
        {
            siblings.remove(own);
        }
        let mut rest: Vec<&Symbol> = self.namesakes(old.name).collect();
        rest.retain(|symbol| siblings.iter().all(|sibling| fingerprint_of(&[sibling]) != fingerprint_of(&[symbol])));
        if rest.iter().any(has_its_signature) {
            rest.retain(has_its_signature);
        } else {
            rest.retain(|symbol| siblings.iter().all(|sibling| sibling.signature != symbol.signature));
        }
        let likeness = |symbol: &Symbol| {
            self.excerpt_of(text, &[symbol]).map_or(0.0, |it| similarity(old.path, old.code, &it.text))
        };
        rest.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overload_is_followed_through_edits_and_its_sibling_never_stands_in_for_it() {
        let (cents, code) =
            ("int due(int cents) { return cents + 1; }\n", "int due(String code) { return code.length(); }\n");
        let class = |members: &[&str]| format!("class A {{\n{}}}\n", members.concat());
        let before = Outline::of("A.java", &class(&[cents, code]));
        let fingerprint = fingerprint_of(&[&before.symbols[2]]);
        let old =
            Overload { path: "A.java", name: "A.due", fingerprints: vec![&fingerprint], code, file: Some(&before) };
        for (text, expected) in [
            (class(&[code, cents]), Some(2)),
            (class(&[&cents.replace('1', "2"), &code.replace("length", "hashCode")]), Some(3)),
            (class(&[&code.replace("String", "CharSequence"), cents]), Some(2)),
            (class(&[cents]), None),
            (class(&[&cents.replace('1', "2")]), None),
        ] {
            assert_eq!(Outline::of("A.java", &text).counterpart(&text, &old).map(|it| it.line), expected, "{text}");
        }
    }
}
