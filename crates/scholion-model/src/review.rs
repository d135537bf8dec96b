//! Reviews and checks, and who may review.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Time, named_enum};

named_enum! {
    pub enum Verdict {
        Approved = "approved",
        ChangesRequested = "changes_requested",
    }
}

/// It holds for one change: from `base` to the files of `commit`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub reviewer: String,
    pub base: String,
    pub commit: String,
    pub tree: String,
}

/// The result of running a command on a task's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub id: String,
    pub task_id: String,
    pub checkpoint: i64,
    /// The checkpoint's tree.
    pub tree: String,
    /// It ran on those files merged with trunk.
    pub on_merge: bool,
    /// An agent said so, and Scholion did not see it run.
    pub is_reported: bool,
    pub command: String,
    /// It is absent if a signal ended it.
    pub exit_code: Option<i64>,
    /// The end of what it printed.
    pub output: String,
    pub author: String,
    pub created_at: Time,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// Returns whether this later result takes the place of `earlier`. A report never hides a run that was seen.
    pub fn hides(&self, earlier: &Self) -> bool {
        (&self.command, self.on_merge) == (&earlier.command, earlier.on_merge)
            && (earlier.is_reported || !self.is_reported)
    }

    pub fn outcome(&self) -> String {
        match self.exit_code {
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "was killed".to_owned(),
        }
    }
}

/// Anyone who has not owned the task; if every known agent has, anyone but its last owner.
pub fn may_review(agent: &str, owners: &BTreeSet<String>, last_owner: Option<&str>, known: &BTreeSet<String>) -> bool {
    Some(agent) != last_owner && (!owners.contains(agent) || known.is_subset(owners))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_owner_reviews_only_when_nobody_else_could() {
        let names = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        let may = |agent, known: &[&str]| may_review(agent, &names(&["a", "b"]), Some("b"), &names(known));
        assert!(may("person", &["a", "b"]) && may("a", &["a", "b"]));
        assert!(!may("b", &["a", "b"]) && !may("a", &["a", "b", "c"]));
    }
}
