//! A page's address, from which its links are made.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

#[derive(Clone, Default)]
pub(super) struct Url {
    path: String,
    query: BTreeMap<String, String>,
}

impl Url {
    pub(super) fn new(path: &str, query: BTreeMap<String, String>) -> Self {
        Self { path: path.to_owned(), query }
    }

    pub(super) fn to(path: &str) -> Self {
        Self::new(path, BTreeMap::new())
    }

    pub(super) fn of_task(repo: &str, slug: &str) -> Self {
        Self::to(&format!("/ui/tasks/{}/{}", Encoded(repo), Encoded(slug)))
    }

    pub(super) fn of_record(repo: &str, id: &str) -> Self {
        Self::to("/ui/memory").with("repo", repo).with("q", id)
    }

    /// An empty value counts as none.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.query.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn number(&self, key: &str) -> Option<usize> {
        self.get(key)?.parse().ok()
    }

    pub(super) fn page(&self, key: &str) -> usize {
        self.number(key).unwrap_or(1).max(1)
    }

    pub(super) fn with(&self, key: &str, value: impl ToString) -> Self {
        let mut url = self.clone();
        url.query.insert(key.to_owned(), value.to_string());
        url
    }

    /// Another page of the same repo.
    pub(super) fn sibling(&self, path: &str) -> Self {
        Self::to(path).with("repo", self.get("repo").unwrap_or(""))
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        let mut pairs = self.query.iter().filter(|(_, value)| !value.is_empty()).enumerate();
        pairs.try_for_each(|(at, (key, value))| {
            write!(f, "{}{}={}", if at == 0 { '?' } else { '&' }, Encoded(key), Encoded(value))
        })
    }
}

struct Encoded<'a>(&'a str);

impl fmt::Display for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.bytes().try_for_each(|byte| {
            if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
                f.write_char(byte.into())
            } else {
                write!(f, "%{byte:02X}")
            }
        })
    }
}
