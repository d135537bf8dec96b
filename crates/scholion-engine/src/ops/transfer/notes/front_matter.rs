//! The settings between two `---` lines at the top of a file.
//!
//! Cursor writes globs there that are not valid YAML, so the lines are read as they are.

use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct FrontMatter(BTreeMap<String, Vec<String>>);

impl FrontMatter {
    /// Returns it, and the text with blank lines in its place. Prose between two rules is no front matter.
    pub(super) fn split(text: &str) -> (Self, String) {
        let mut lines = text.lines().enumerate().skip_while(|(_, line)| line.trim().is_empty());
        let (mut values, mut key) = (BTreeMap::<String, Vec<String>>::new(), String::new());
        let is_rule = |line: &str| line.trim_end() == "---";
        if lines.next().is_some_and(|(_, first)| is_rule(first)) {
            for (at, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
                let is_key = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains(' ');
                let value = match line.trim().split_once(':').filter(|(name, _)| is_key(name)) {
                    _ if is_rule(line) && !key.is_empty() => {
                        let rest: Vec<&str> = text.lines().skip(at + 1).collect();
                        return (Self(values), "\n".repeat(at + 1) + &rest.join("\n"));
                    }
                    Some((name, value)) => {
                        key = name.to_lowercase();
                        value
                    }
                    None if key.is_empty() => break,
                    None if line.starts_with('#') => continue,
                    None => {
                        line.trim().strip_prefix(['-', '*', '+']).filter(|rest| rest.starts_with(' ')).unwrap_or(line)
                    }
                };
                let value = value.trim().trim_matches(['"', '\'']);
                values
                    .entry(key.clone())
                    .or_default()
                    .extend((!matches!(value, "" | ">" | ">-" | "|" | "|-")).then(|| value.to_owned()));
            }
        }
        (Self::default(), text.to_owned())
    }

    /// Returns the key's value on one line, unless it has none.
    pub(super) fn get(&self, key: &str) -> Option<String> {
        self.0.get(key).map(|lines| lines.join(" ").replace("\\\"", "\"")).filter(|value| !value.is_empty())
    }

    /// Returns the globs of Cursor, Copilot or Claude Code, whether they are a list or are joined by commas.
    pub(super) fn globs(&self) -> Vec<String> {
        let mut found = Vec::new();
        for line in ["globs", "applyto", "paths"].iter().filter_map(|key| self.0.get(*key)).flatten() {
            let mut depth = 0;
            let is_between = |c: char| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                c == ',' && depth == 0
            };
            let list = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(line);
            found.extend(list.split(is_between).map(|glob| glob.trim().trim_matches(['"', '\'']).to_owned()));
        }
        found.retain(|glob| !glob.is_empty());
        found
    }
}
