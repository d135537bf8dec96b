//! Repo rules that apply to a path glob.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use scholion_model::{Code, Convention, Error, Repo, Result, limits, text};
use serde::{Deserialize, Serialize};

use crate::{Engine, new_id};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConventionRequest {
    pub glob: String,
    pub summary: String,
    #[serde(default)]
    pub required: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConventionView {
    pub id: String,
    pub glob: String,
    pub summary: String,
    pub required: bool,
    pub author: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConventionReply {
    pub convention: ConventionView,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConventionListReply {
    pub conventions: Vec<ConventionView>,
}

impl Engine {
    /// The same rule again adds nothing, and replaces the old one if only one of them is required.
    pub fn add_convention(&self, request: &ConventionRequest) -> Result<ConventionReply> {
        let (glob, summary) = (request.glob.trim().to_owned(), text::one_line(&self.redacted(&request.summary)));
        limits::check_text("the summary", &request.summary).and(limits::check_text("the glob", &glob))?;
        matcher(&glob)?;
        if summary.is_empty() {
            return Err(Error::bad_input("the summary is empty", "state the rule in one line with --summary"));
        }
        if summary.chars().count() > limits::SUMMARY_CHARS {
            self.warn("this rule is over 200 characters, and every pack that shows it pays for all of them");
        }
        let repo = self.caller_repo()?;
        self.store.write(|| {
            let existing = self.conventions(&repo)?;
            match existing.iter().find(|old| old.glob == glob && old.summary == summary) {
                Some(same) if same.required == request.required => {
                    return Ok(ConventionReply { convention: view(same.clone()) });
                }
                Some(old) => self.store.remove_convention(&old.id)?,
                None => {}
            }
            // Later than the last one even within a millisecond, since they are shown in this order.
            let created_at = existing
                .last()
                .map_or(self.store.now(), |last| self.store.now().max(scholion_model::Time(last.created_at.0 + 1)));
            let (repo_id, author, required) = (repo.id.clone(), self.agent().to_owned(), request.required);
            let convention =
                Convention { id: new_id(), repo_id, glob, summary, required, author, created_at, removed_at: None };
            self.store.add_convention(&convention)?;
            Ok(ConventionReply { convention: view(convention) })
        })
    }

    pub fn list_conventions(&self) -> Result<ConventionListReply> {
        Ok(ConventionListReply { conventions: self.conventions(&self.caller_repo()?)?.into_iter().map(view).collect() })
    }

    pub fn remove_convention(&self, id: &str) -> Result<ConventionReply> {
        let convention = self.convention_named(id)?;
        self.store.write(|| self.store.remove_convention(&convention.id))?;
        Ok(ConventionReply { convention: view(convention) })
    }

    pub(crate) fn convention_named(&self, id: &str) -> Result<Convention> {
        let prefix = text::one_line(id.trim().trim_start_matches("cnv:"));
        let mut found = self.conventions(&self.caller_repo()?)?;
        found.retain(|convention| !prefix.is_empty() && convention.id.starts_with(&prefix));
        if found.len() > 1 {
            let ids: Vec<String> = found.iter().map(|convention| format!("cnv:{}", convention.id)).collect();
            return Err(Error::new(
                Code::Ambiguous,
                format!("cnv:{prefix} could be {}", text::listed(&ids, 5)),
                "use one of those",
            ));
        }
        found
            .pop()
            .ok_or_else(|| Error::not_found(format!("there is no convention cnv:{prefix}"), "see `av convention list`"))
    }

    pub(crate) fn conventions(&self, repo: &Repo) -> Result<Vec<Convention>> {
        Ok(self.store.conventions(&repo.id)?.into_iter().filter(|convention| convention.removed_at.is_none()).collect())
    }

    /// The folder's repo, or else that of the caller's task.
    pub(crate) fn caller_repo(&self) -> Result<Repo> {
        let place = self.place()?;
        if let Some(repo) = place.repo.as_ref().filter(|_| self.caller.task.is_none()) {
            return Ok(repo.clone());
        }
        self.current_task(&place)?.map_or_else(|| self.require_repo(&place), |task| self.repo_of(&task))
    }
}

fn view(convention: Convention) -> ConventionView {
    let Convention { id, glob, summary, required, author, .. } = convention;
    ConventionView { id: Convention::label(&id), glob, summary, required, author }
}

/// The position of the first path that the glob applies to.
pub(crate) fn glob_matches(glob: &str, paths: &[&str]) -> Option<usize> {
    let matcher = matcher(glob).ok()?;
    paths.iter().position(|path| std::path::Path::new(path).ancestors().any(|part| matcher.is_match(part)))
}

/// As in `.gitignore`: a glob with no slash applies at any depth, and one that names a folder to all inside it.
fn matcher(glob: &str) -> Result<GlobMatcher> {
    let trimmed = glob.trim_end_matches('/');
    let pattern = if trimmed.contains('/') {
        trimmed.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{trimmed}")
    };
    let bad = |reason: String| {
        Error::bad_input(
            format!("`{}` is not a glob: {reason}", text::one_line(glob)),
            "write it like src/**/*.py, or ** for all files",
        )
    };
    if glob.is_empty() || glob.len() > 1000 {
        return Err(bad("it is empty or too long".to_owned()));
    }
    let built = GlobBuilder::new(&pattern).literal_separator(true).build();
    Ok(built.map_err(|error| bad(error.kind().to_string()))?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn globs_read_as_in_gitignore() {
        let paths = ["README.md", "shop/tax/vat.py", "shop/fees.py"];
        for (glob, first) in
            [("**", Some(0)), ("*.py", Some(1)), ("shop/*.py", Some(2)), ("./shop/", Some(1)), ("*.rs", None)]
        {
            assert_eq!(glob_matches(glob, &paths), first, "{glob}");
        }
    }
}
