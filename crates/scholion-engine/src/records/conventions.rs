//! Finding a repo's conventions.

use scholion_model::{Code, Convention, Error, Repo, Result, text};

use crate::context::Context;
use crate::workspaces::current_task;

pub(crate) fn convention_named(cx: &Context, id: &str) -> Result<Convention> {
    let prefix = text::one_line(id.trim().trim_start_matches("cnv:"));
    let mut found = conventions(cx, &current_task::caller_repo(cx)?)?;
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

pub(crate) fn conventions(cx: &Context, repo: &Repo) -> Result<Vec<Convention>> {
    Ok(cx.store.conventions(&repo.id)?.into_iter().filter(|convention| convention.removed_at.is_none()).collect())
}
