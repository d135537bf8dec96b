//! Reading a goal: its first line, and the names, paths and stack frames that it quotes.

use std::collections::{BTreeMap, BTreeSet};

use scholion_code::Query;
use scholion_model::text;

/// A longer first line is a paragraph, of which the first words stand for the whole.
const TITLE_WORDS: usize = 14;
const MOST_MENTIONS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Goal {
    pub title: String,
    pub rest: String,
    pub names: Vec<NameMention>,
    /// They are in the order quoted.
    pub paths: Vec<PathMention>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NameMention {
    /// What stood before it in `Cart.total` or `Cart::total`.
    pub owner: Option<String>,
    pub name: String,
    pub in_title: bool,
    /// It is spelled or quoted as code, and is not just a word that may also be a name.
    pub is_code: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathMention {
    /// A path, or a module's name with `/` for each dot.
    pub path: String,
    pub line: Option<u32>,
    /// The function that a stack frame names.
    pub function: Option<String>,
}

/// Returns whether a prompt asks for nothing in particular, as `yes, go on` or `commit and push` does.
pub fn is_small_talk(prompt: &str) -> bool {
    let goal = Goal::parse(prompt);
    goal.is_small_talk(&Query::new(&goal.title, &goal.rest))
}

impl Goal {
    pub fn parse(goal: &str) -> Self {
        // Issue templates leave their instructions in comments.
        let goal: String = text::printable(goal)
            .split("<!--")
            .map(|part| part.split_once("-->").map_or(part, |(_, rest)| rest))
            .collect();
        let goal = goal.trim();
        let first_line = goal.lines().next().unwrap_or("");
        let word_ends = first_line.match_indices(' ').map(|(at, _)| at);
        let sentence_end = word_ends.clone().take(TITLE_WORDS).skip(3).find(|&at| first_line[..at].ends_with('.'));
        let is_paragraph = word_ends.clone().count() > TITLE_WORDS * 3 / 2;
        let end = sentence_end.or_else(|| word_ends.clone().nth(TITLE_WORDS - 1)).filter(|_| is_paragraph);
        let (title, rest) = goal.split_at(end.unwrap_or(first_line.len()));

        let mut found = Mentions::default();
        found.scan(title, true);
        rest.lines().for_each(|line| found.scan(line, false));
        Self {
            title: title.to_owned(),
            rest: rest.to_owned(),
            names: found.names.into_values().collect(),
            paths: found.paths,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.title.is_empty()
    }

    /// Returns how many different names that the goal spells as code these lines hold.
    pub(crate) fn quoted_names_in<'a>(&self, lines: impl Iterator<Item = &'a str>) -> usize {
        // The names are sorted.
        let is_quoted = |word: &&str| {
            let first = self.names.partition_point(|mention| mention.name.as_str() < *word);
            self.names[first..].iter().take_while(|mention| mention.name == *word).any(|mention| mention.is_code)
        };
        let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.filter(|word| word.len() > 1).filter(is_quoted).collect::<BTreeSet<_>>().len()
    }

    pub(crate) fn is_small_talk(&self, query: &Query) -> bool {
        query.is_small_talk() && self.paths.is_empty() && self.names.iter().all(|mention| !mention.is_code)
    }

    pub(crate) fn title_has(&self, words: &[&str]) -> bool {
        self.title.split(|c: char| !c.is_alphanumeric()).any(|word| words.iter().any(|w| word.eq_ignore_ascii_case(w)))
    }
}

#[derive(Default)]
struct Mentions {
    names: BTreeMap<(String, Option<String>), NameMention>,
    paths: Vec<PathMention>,
}

impl Mentions {
    fn scan(&mut self, line: &str, in_title: bool) {
        if let Some(frame) = python_frame(line) {
            return self.add_path(frame);
        }
        let is_part = |c: char| c.is_alphanumeric() || "_./\\:#-".contains(c);
        let mut at = 0;
        for piece in line.split_inclusive(|c| !is_part(c)) {
            let chunk = piece.trim_end_matches(|c| !is_part(c));
            let is_quoted = line[..at].ends_with('`') || piece.ends_with(['`', '(']);
            at += piece.len();
            let chunk = chunk.trim_end_matches(['.', ':', '-', '/']);
            match path_in(chunk) {
                Some(path) => self.add_path(path),
                None => chunk.split(['-', '/', '\\']).for_each(|name| self.add_names(name, in_title, is_quoted)),
            }
        }
    }

    fn add_names(&mut self, chunk: &str, in_title: bool, is_quoted: bool) {
        let parts: Vec<&str> =
            chunk.split(['.', ':', '#']).filter(|part| part.starts_with(|c: char| !c.is_numeric())).collect();
        for (at, name) in parts.iter().enumerate().filter(|(_, name)| name.len() > 1) {
            let has_hump = name.chars().skip(1).any(char::is_uppercase) && name.chars().any(char::is_lowercase);
            let is_code = is_quoted || parts.len() > 1 || name.contains('_') || has_hump;
            let owner = at.checked_sub(1).map(|before| parts[before].to_owned());
            let key = ((*name).to_owned(), owner.clone());
            let is_telling = is_code || in_title || name.starts_with(char::is_uppercase);
            if is_telling && (self.names.len() < MOST_MENTIONS || self.names.contains_key(&key)) {
                let mention = NameMention { owner, name: (*name).to_owned(), in_title, is_code };
                self.names.entry(key).or_insert(mention).is_code |= is_code;
            }
        }
        // `shop.fees.shipping` may name a module, or something in one.
        for length in [parts.len(), parts.len().saturating_sub(1)].into_iter().filter(|&length| length > 1) {
            self.add_path(PathMention { path: parts[..length].join("/"), line: None, function: None });
        }
    }

    fn add_path(&mut self, mention: PathMention) {
        if self.paths.len() < MOST_MENTIONS && !self.paths.contains(&mention) {
            self.paths.push(mention);
        }
    }
}

/// `File "shop/fees.py", line 12, in shipping`.
fn python_frame(line: &str) -> Option<PathMention> {
    let (path, rest) = line.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    let (number, function) = rest.split_once(", in ").map_or((rest, None), |(number, name)| (number, Some(name)));
    let function = function.and_then(|name| name.split_whitespace().next()).map(str::to_owned);
    Some(PathMention { path: path.replace('\\', "/"), line: number.trim().parse().ok(), function })
}

/// `shop/fees.py`, `Fees.java:12`, `src/fees.rs:12:5`, or a link that ends in `fees.py#L12`.
fn path_in(chunk: &str) -> Option<PathMention> {
    const BARE: &[&str] = &[
        "c", "cc", "cpp", "cs", "go", "h", "hpp", "java", "js", "jsx", "kt", "md", "php", "py", "rb", "rs", "sh",
        "swift", "toml", "ts", "tsx", "yaml", "yml",
    ];
    let chunk = chunk.replace('\\', "/");
    let name_at = chunk.rfind('/').map_or(0, |at| at + 1);
    let (path, place) = chunk.split_at(chunk[name_at..].find([':', '#']).map_or(chunk.len(), |at| name_at + at));
    let extension = path[name_at..].rsplit_once('.')?.1;
    let is_path = BARE.contains(&extension) || (name_at > 0 && extension.len() <= 5);
    let target = place.trim_start_matches([':', '#']).split([':', '-', '.']).next().unwrap_or("");
    let line = target.trim_start_matches('L').parse().ok();
    let function = place.rsplit([':', '.']).next().filter(|name| line.is_none() && !name.is_empty()).map(str::to_owned);
    is_path.then(|| PathMention { path: path.to_owned(), line, function })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_is_told_from_prose() {
        let goal = Goal::parse("Round `total`\nCart::add_item calls waive() and then stops.");
        let code: Vec<_> =
            goal.names.iter().filter(|m| m.is_code).map(|m| (m.owner.as_deref(), m.name.as_str())).collect();
        assert_eq!(code, [(None, "Cart"), (Some("Cart"), "add_item"), (None, "total"), (None, "waive")]);
        assert_eq!(goal.title, "Round `total`");
    }

    #[test]
    fn small_talk_is_told_from_a_request() {
        for talk in
            ["", "Sure, go ahead", "thanks, that worked!", "squash the commits and rebase", "what's next?", "👍"]
        {
            assert!(is_small_talk(talk), "{talk}");
        }
        for request in ["fix refunds", "ok, now make the export faster", "fix `merge`", "see main.rs", "送料を直して"]
        {
            assert!(!is_small_talk(request), "{request}");
        }
    }

    #[test]
    fn frames_of_several_languages() {
        let goal = Goal::parse(
            "Crash\n  File \"C:\\app\\fees.py\", line 12, in shipping\nat src/cart.rs:7:5, (Cart.java:9) and a/b.go:Total.",
        );
        let frames: Vec<_> = goal.paths.iter().map(|m| (m.path.as_str(), m.line, m.function.as_deref())).collect();
        let expected = [
            ("C:/app/fees.py", Some(12), Some("shipping")),
            ("src/cart.rs", Some(7), None),
            ("Cart.java", Some(9), None),
            ("a/b.go", None, Some("Total")),
        ];
        assert_eq!(frames, expected);
    }
}
