//! Repo rules that apply to a path glob.

use schemars::JsonSchema;
use scholion_model::{Convention, Error, Result, limits, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::new_id;
use crate::records::conventions;
use crate::repos::globs::matcher;
use crate::workspaces::current_task;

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

/// The same rule again adds nothing, and replaces the old one if only one of them is required.
pub(crate) fn add_convention(cx: &Context, request: &ConventionRequest) -> Result<ConventionReply> {
    let (glob, summary) = (request.glob.trim().to_owned(), text::one_line(&cx.redacted(&request.summary)));
    limits::check_text("the summary", &request.summary).and(limits::check_text("the glob", &glob))?;
    matcher(&glob)?;
    if summary.is_empty() {
        return Err(Error::bad_input("the summary is empty", "state the rule in one line with --summary"));
    }
    if summary.chars().count() > limits::SUMMARY_CHARS {
        cx.warn("this rule is over 200 characters, and every pack that shows it pays for all of them");
    }
    let repo = current_task::caller_repo(cx)?;
    cx.store.write(|| {
        let existing = conventions::conventions(cx, &repo)?;
        match existing.iter().find(|old| old.glob == glob && old.summary == summary) {
            Some(same) if same.required == request.required => {
                return Ok(ConventionReply { convention: view(same.clone()) });
            }
            Some(old) => cx.store.remove_convention(&old.id)?,
            None => {}
        }
        // Later than the last one even within a millisecond, since they are shown in this order.
        let created_at = existing
            .last()
            .map_or(cx.store.now(), |last| cx.store.now().max(scholion_model::Time(last.created_at.0 + 1)));
        let (repo_id, author, required) = (repo.id.clone(), cx.agent().to_owned(), request.required);
        let convention = Convention {
            id: new_id(),
            repo_id,
            glob,
            summary,
            required,
            author,
            created_at,
            removed_at: None,
            source: None,
        };
        cx.store.add_convention(&convention)?;
        Ok(ConventionReply { convention: view(convention) })
    })
}

pub(crate) fn list_conventions(cx: &Context) -> Result<ConventionListReply> {
    Ok(ConventionListReply {
        conventions: conventions::conventions(cx, &current_task::caller_repo(cx)?)?.into_iter().map(view).collect(),
    })
}

pub(crate) fn remove_convention(cx: &Context, id: &str) -> Result<ConventionReply> {
    let convention = conventions::convention_named(cx, id)?;
    cx.store.write(|| cx.store.remove_convention(&convention.id))?;
    Ok(ConventionReply { convention: view(convention) })
}

fn view(convention: Convention) -> ConventionView {
    let Convention { id, glob, summary, required, author, .. } = convention;
    ConventionView { id: Convention::label(&id), glob, summary, required, author }
}
