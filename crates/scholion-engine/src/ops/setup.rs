//! Setting a task's workspace up again.

use schemars::JsonSchema;
use scholion_model::{Error, Result, Step};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::repos::{config, location};
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, other_checkout, ports, prepare, provision, task_view};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SetupReply {
    pub task: TaskView,
    /// So many files were copied in.
    pub copied: usize,
    /// This is the config's command, which has run.
    pub command: Option<String>,
    /// This is what `AV_PORT` holds for the task.
    pub port: Option<u32>,
}

/// Anyone may, since a reviewer runs the tests too.
pub(crate) fn set_up_task(cx: &Context, name: Option<&str>) -> Result<SetupReply> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, name)?;
    task.state_after(Step::Write)?;
    if task.here {
        return Err(Error::wrong_state(
            format!("task {} works in a checkout of yours", task.slug),
            "set that up as you always do",
        ));
    }
    let local = config::local_repo_of(cx, &location, &task)?;
    let workspace = prepare::workspace(cx, &location, Some(task.clone()))?.checkout;
    let copied = provision::copy_files(cx, &local, &workspace)?;
    provision::run_setup(cx, &local, &task, &workspace)?;
    other_checkout::warn_if_environment_leads_there(cx, &workspace);
    Ok(SetupReply {
        task: task_view::task_view(cx, &task)?,
        copied,
        command: local.config.setup,
        port: ports::port_of(cx, &task)?,
    })
}
