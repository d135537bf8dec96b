//! The flags that every command takes.

use clap::Args;

#[derive(Args, Default)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Globals {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Who you are [env: AV_AGENT]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Your agent session [env: AV_SESSION]
    #[arg(long, global = true, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// The task to use: slug, repo/slug or id [env: AV_TASK]
    #[arg(long, global = true)]
    pub(crate) task: Option<String>,
    /// Use the repo itself, whichever task is current
    #[arg(long, global = true)]
    pub(crate) no_task: bool,
    /// The repo to use, instead of the current folder's
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) repo: Option<String>,
    /// Refuse the write unless the task is still at this generation
    #[arg(long, global = true, value_name = "N")]
    pub(crate) generation: Option<i64>,
}
