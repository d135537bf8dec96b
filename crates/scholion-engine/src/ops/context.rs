//! The pack for the caller's task, branch or goal.

use scholion_model::{Result, limits};
use scholion_pack::Pack;

use crate::context::Context;
use crate::packs::build;
use crate::packs::build::{ContextRequest, Occasion};
use crate::repos::location;
use crate::workspaces::{checkpoints, landed, prepare};

pub(crate) fn context(cx: &Context, request: &ContextRequest) -> Result<Pack> {
    request.budget.map(limits::check_budget).transpose()?;
    limits::check_text("the goal", request.goal.as_deref().unwrap_or(""))?;
    limits::check_anchors(request.focus.len())?;
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    checkpoints::autosave(cx, &working_copy, "context")?;
    build::pack_for(cx, &working_copy, request, Occasion::Asked)
}
