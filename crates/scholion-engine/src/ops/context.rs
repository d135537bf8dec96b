//! The pack for the caller's task, branch or goal.

use scholion_model::{Result, limits};
use scholion_pack::Pack;

use crate::context::Context;
use crate::packs::build::{ContextRequest, Occasion};
use crate::packs::{ahead, build};
use crate::repos::location;
use crate::workspaces::{checkpoints, landed, prepare};

pub(crate) fn context(cx: &Context, request: &ContextRequest) -> Result<Pack> {
    request.budget.map(limits::check_budget).transpose()?;
    limits::check_text("the goal", request.goal.as_deref().unwrap_or(""))?;
    limits::check_anchors(request.focus.len())?;
    cx.store.remembering(|| {
        let location = location::locate(cx)?;
        location.repo.iter().try_for_each(|repo| ahead::for_caller(cx, repo))?;
        landed::notice_plain_landings(cx, &location)?;
        let working_copy = prepare::current(cx, &location)?;
        checkpoints::autosave(cx, &working_copy, "context")?;
        build::pack_for(cx, &working_copy, request, Occasion::Asked)
    })
}
