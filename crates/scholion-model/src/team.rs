//! Teams' profiles, and the tags that say what work needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, text};

/// An agent CLI and its subagents, under one name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub name: String,
    /// What it is best at. It can do these too.
    pub best: Vec<String>,
    pub can: Vec<String>,
    /// 1 is cheapest.
    pub cost: u32,
    pub max_open: Option<u32>,
}

impl Profile {
    /// What an agent with no profile is taken to have: it can do untagged work.
    pub fn blank(name: &str) -> Self {
        Self { name: name.to_owned(), best: Vec::new(), can: Vec::new(), cost: 1, max_open: None }
    }

    pub fn covers(&self, needs: &[String]) -> bool {
        needs.iter().all(|tag| self.best.contains(tag) || self.can.contains(tag))
    }
}

/// Reads tags separated by commas or spaces: lower case, sorted, each once.
pub fn parse_tags(typed: &[String]) -> Result<Vec<String>> {
    const MOST: usize = 64;
    let words = typed.iter().flat_map(|list| list.split(|c: char| c == ',' || c.is_whitespace()));
    let mut tags: Vec<String> = words.filter(|tag| !tag.is_empty()).map(str::to_lowercase).collect();
    tags.sort();
    tags.dedup();
    let is_bad = |tag: &&String| {
        tag.chars().count() > MOST || !tag.chars().all(|c| c.is_alphanumeric() || "-_.+#/:".contains(c))
    };
    if let Some(bad) = tags.iter().find(is_bad) {
        let message = format!("`{}` is not a tag", text::cut_at_word(&text::one_line(bad), MOST));
        return Err(Error::bad_input(message, "give short words separated by commas: rust,sql"));
    }
    if tags.len() > MOST {
        return Err(crate::limits::exceeded("the number of tags", "64", "use fewer, broader ones"));
    }
    Ok(tags)
}
