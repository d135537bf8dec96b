use scholion_engine::{BacklogReply, BacklogRequest};
use scholion_model::Result;

use super::Invocation;

/// List queued and handed-off tasks, with who each is reserved for or what it waits on
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.call(&BacklogRequest {})?, BacklogReply::describe)
}
