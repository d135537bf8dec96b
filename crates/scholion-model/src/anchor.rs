//! A record's tie to code, and the verdict on whether that code has changed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::named_enum;

/// An anchor as typed: `path`, `path:Symbol` or `path:LINE`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AnchorSpec {
    pub path: String,
    pub symbol: Option<String>,
    /// Beside a symbol, it says which of several with that name is meant.
    pub line: Option<u32>,
}

impl AnchorSpec {
    /// Returns each way to read `typed`, since a path may itself hold a colon. The longest path comes first.
    pub fn readings(typed: &str) -> Vec<Self> {
        let typed = typed.trim().trim_matches('`');
        let mut readings = vec![Self { path: typed.to_owned(), symbol: None, line: None }];
        for (at, _) in typed.rmatch_indices(':').take(16) {
            let target = typed[at..].trim_start_matches(':').trim();
            // `12`, `L12`, `12-19` and `12:5` all start at line 12.
            let line = target.trim_start_matches('L').split(['-', ':']).next().and_then(|first| first.parse().ok());
            let symbol = (line.is_none() && !target.is_empty()).then(|| target.to_owned());
            readings.push(Self { path: typed[..at].trim_end().to_owned(), symbol, line });
        }
        readings
    }
}

/// The anchored code at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    pub fingerprint: String,
    /// The hash under which its text is stored. Absent for binary, oversized and ignored files.
    pub snippet: Option<String>,
    /// What it can be known by under another name, if it is telling enough for that.
    pub shape: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    pub symbol: Option<String>,
    /// It is set for a line that no symbol holds, and for one overload of a symbol.
    pub line: Option<u32>,
    /// The version of the fingerprints below.
    pub version: u32,
    /// This is the code in the writer's files. It is absent if the writer had deleted it.
    pub written: Option<Form>,
    /// This is the code at the commit that the writer's work started from. It is absent if the code was new.
    pub base: Option<Form>,
    /// Where git's `HEAD` was. Code that was there already is not where this code has moved to.
    pub head: Option<String>,
    /// What it was before each confirmation. A reader who still has that code is fresh too.
    #[serde(skip)]
    pub earlier: Vec<Anchor>,
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spec().fmt(f)
    }
}

impl fmt::Display for AnchorSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.symbol, self.line) {
            (Some(symbol), _) => write!(f, "{}:{symbol}", self.path),
            (None, Some(line)) => write!(f, "{}:{line}", self.path),
            (None, None) => f.write_str(&self.path),
        }
    }
}

named_enum! {
    pub enum Freshness {
        Fresh = "fresh",
        Moved = "moved",
        Changed = "changed",
        Gone = "gone",
    }
}

named_enum! {
    /// Why a reader cannot see an anchor's code, which is then neither changed nor gone.
    pub enum Unseen {
        Sparse = "sparse",
        Unreadable = "unreadable",
        EmptySubmodule = "empty_submodule",
        OnTrunk = "on_trunk",
        NotPulled = "not_pulled",
        OnAnotherBranch = "on_another_branch",
    }
}

impl Unseen {
    /// Returns where the code is, in words that follow "its code is".
    pub fn place(self) -> &'static str {
        match self {
            Self::Sparse => "outside this sparse checkout",
            Self::Unreadable => "in a file that you may not read",
            Self::EmptySubmodule => "in a submodule that is not checked out",
            Self::OnTrunk => "on trunk, not on this branch",
            Self::NotPulled => "in commits that are not pulled yet",
            Self::OnAnotherBranch => "only on another branch",
        }
    }
}

impl Freshness {
    /// A record is gone only when all its code is; one changed or missing anchor makes it changed.
    pub fn of_all(anchors: &[Self]) -> Self {
        match anchors.iter().max() {
            None => Self::Fresh,
            Some(Self::Gone) if anchors.iter().any(|&anchor| anchor != Self::Gone) => Self::Changed,
            Some(&worst) => worst,
        }
    }

    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Fresh => None,
            Self::Moved => Some("moved since recorded"),
            Self::Changed => Some("changed since recorded"),
            Self::Gone => Some("code gone since recorded"),
        }
    }
}

impl Anchor {
    pub fn spec(&self) -> AnchorSpec {
        AnchorSpec { path: self.path.clone(), symbol: self.symbol.clone(), line: self.line }
    }

    /// An anchor on a file or a type covers all that is in it.
    pub fn covers(&self, path: &str, symbol: Option<&str>) -> bool {
        self.path == path && self.symbol.as_ref().is_none_or(|own| symbol.is_some_and(|name| Self::holds(own, name)))
    }

    /// Whether the symbol `inner` is `outer`, or a member of it.
    pub fn holds(outer: &str, inner: &str) -> bool {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Whether this may be the code of `old` in another place: it has the same text, shape or name.
    pub(crate) fn continues(&self, old: &Self) -> bool {
        let is_alike = |new: &Form| {
            old.forms().any(|old| old.fingerprint == new.fingerprint || (old.shape.is_some() && old.shape == new.shape))
        };
        self.forms().any(is_alike) || self.last_name() == old.last_name()
    }

    fn last_name(&self) -> Option<&str> {
        self.symbol.as_ref().map_or_else(|| self.path.rsplit('/').next(), |symbol| symbol.rsplit('.').next())
    }

    /// Returns whether its writer's work had changed the code.
    pub fn is_on_a_change(&self) -> bool {
        let [written, base] = [&self.written, &self.base].map(|form| form.as_ref().map(|form| &form.fingerprint));
        written != base
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        self.written.iter().chain(&self.base)
    }

    /// Returns the verdict for a reader whose code at this anchor has the given fingerprints (none if it is missing).
    ///
    /// `landed` is for a decision whose task has merged: code that is back at its base has undone it.
    pub fn freshness(&self, current: &[String], landed: bool) -> Freshness {
        let matches = |form: &Option<Form>| form.as_ref().is_some_and(|form| current.contains(&form.fingerprint));
        if matches(&self.written) || (!landed && matches(&self.base)) || (current.is_empty() && self.written.is_none())
        {
            Freshness::Fresh
        } else if current.is_empty() {
            Freshness::Gone
        } else {
            Freshness::Changed
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(typed: &str, path: &str) -> (Option<String>, Option<u32>) {
        let found = AnchorSpec::readings(typed).into_iter().find(|spec| spec.path == path).unwrap();
        (found.symbol, found.line)
    }

    #[test]
    fn spellings() {
        assert_eq!(reading("a.rs:Cart::total", "a.rs"), (Some("Cart::total".into()), None));
        assert_eq!(reading("a.py::Cart::total()", "a.py"), (Some("Cart::total()".into()), None));
        assert_eq!(reading("a:b.py:12-19", "a:b.py"), (None, Some(12)));
        assert_eq!(reading("a.py:Line", "a.py"), (Some("Line".into()), None));
        assert_eq!(reading("a.py:", "a.py"), (None, None));
    }

    #[test]
    fn a_reader_is_fresh_against_either_form_until_the_decision_lands() {
        let form = |fingerprint: &str| Some(Form { fingerprint: fingerprint.into(), snippet: None, shape: None });
        let anchor = Anchor {
            path: "a".into(),
            symbol: None,
            line: None,
            version: 1,
            head: None,
            earlier: Vec::new(),
            written: form("new"),
            base: form("old"),
        };
        assert_eq!(anchor.freshness(&["new".into()], true), Freshness::Fresh);
        assert_eq!(anchor.freshness(&["old".into()], false), Freshness::Fresh);
        assert_eq!(anchor.freshness(&["old".into()], true), Freshness::Changed);
        assert_eq!(anchor.freshness(&[], false), Freshness::Gone);
        assert_eq!(Freshness::of_all(&[Freshness::Fresh, Freshness::Gone]), Freshness::Changed);
    }
}
