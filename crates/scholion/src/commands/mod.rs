//! One file per command: its arguments, whose doc comments are its help, and how its reply reads as text.

mod abandon;
mod checkpoint;
mod claim;
mod context;
mod convention;
mod demo;
mod diff;
mod dispute;
mod expand;
mod export;
mod handoff;
mod import;
mod init;
mod invocation;
mod record;
mod reindex;
mod render;
mod repo;
mod restore;
mod search;
mod status;
mod task;

use clap::Subcommand;
use scholion_model::Result;

pub(crate) use self::invocation::Invocation;

#[derive(Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Context(context::Args),
    Record(record::Args),
    Search(search::Args),
    Expand(expand::Args),
    Dispute(dispute::Args),
    Convention(convention::Args),
    Task(task::Args),
    Status(status::Args),
    Handoff(handoff::Args),
    Claim(claim::Args),
    Checkpoint(checkpoint::Args),
    Restore(restore::Args),
    Diff(diff::Args),
    Abandon(abandon::Args),
    Repo(repo::Args),
    Export(export::Args),
    Import(import::Args),
    Reindex(reindex::Args),
    Demo(demo::Args),
}

impl Command {
    pub(crate) fn run(self, av: &Invocation) -> Result<()> {
        match self {
            Self::Init(args) => init::run(av, args),
            Self::Context(args) => context::run(av, args),
            Self::Record(args) => record::run(av, args),
            Self::Search(args) => search::run(av, args),
            Self::Expand(args) => expand::run(av, args),
            Self::Dispute(args) => dispute::run(av, args),
            Self::Convention(args) => convention::run(av, args),
            Self::Task(args) => task::run(av, args),
            Self::Status(args) => status::run(av, args),
            Self::Handoff(args) => handoff::run(av, args),
            Self::Claim(args) => claim::run(av, args),
            Self::Checkpoint(args) => checkpoint::run(av, args),
            Self::Restore(args) => restore::run(av, args),
            Self::Diff(args) => diff::run(av, args),
            Self::Abandon(args) => abandon::run(av, args),
            Self::Repo(args) => repo::run(av, args),
            Self::Export(args) => export::run(av, args),
            Self::Import(args) => import::run(av, args),
            Self::Reindex(args) => reindex::run(av, args),
            Self::Demo(args) => demo::run(av, args),
        }
    }
}
