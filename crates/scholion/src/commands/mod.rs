//! One file per command: its arguments, whose doc comments are its help, and the operation that it calls.

mod abandon;
mod agent;
mod answer;
mod audit;
mod backlog;
mod bundle;
mod checkpoint;
mod claim;
mod completions;
mod confirm;
mod context;
mod convention;
mod demo;
mod diff;
mod dispute;
mod doctor;
mod down;
mod events;
mod expand;
mod export;
mod gc;
mod generate;
mod handoff;
pub(crate) mod hook;
mod import;
mod init;
mod invocation;
mod log;
mod mcp;
mod memory;
mod merge;
mod next;
pub(crate) mod overview;
mod pickup;
mod post;
mod purge;
mod questions;
mod record;
mod records;
mod reindex;
pub(crate) mod relay;
mod repo;
mod restore;
mod resume;
mod retire;
mod review;
mod search;
mod semantic;
mod serve;
mod show;
mod status;
mod submit;
mod sync;
mod task;
mod token;
mod trust;
mod ui;
mod undo;
mod uninstall;
mod up;
mod validate;
mod watch;
mod why;
mod wrap;

use clap::Subcommand;
use scholion_model::Result;

pub(crate) use self::invocation::Invocation;

#[derive(Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Demo(demo::Args),
    Context(context::Args),
    Record(record::Args),
    Records(records::Args),
    Search(search::Args),
    Why(why::Args),
    Expand(expand::Args),
    Dispute(dispute::Args),
    Confirm(confirm::Args),
    Retire(retire::Args),
    Audit(audit::Args),
    Convention(convention::Args),
    Task(task::Args),
    Status(status::Args),
    Handoff(handoff::Args),
    Questions(questions::Args),
    Answer(answer::Args),
    Claim(claim::Args),
    Pickup(pickup::Args),
    Resume(resume::Args),
    Relay(relay::Args),
    Checkpoint(checkpoint::Args),
    Restore(restore::Args),
    Diff(diff::Args),
    Log(log::Args),
    Show(show::Args),
    Abandon(abandon::Args),
    Validate(validate::Args),
    Submit(submit::Args),
    Bundle(bundle::Args),
    Review(review::Args),
    Merge(merge::Args),
    Sync(sync::Args),
    Undo(undo::Args),
    Agent(agent::Args),
    Post(post::Args),
    Backlog(backlog::Args),
    Next(next::Args),
    Watch(watch::Args),
    Events(events::Args),
    Serve(serve::Args),
    Up(up::Args),
    Down(down::Args),
    Ui(ui::Args),
    Mcp(mcp::Args),
    Hook(hook::Args),
    Wrap(wrap::Args),
    Token(token::Args),
    Semantic(semantic::Args),
    Repo(repo::Args),
    Trust(trust::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Uninstall(uninstall::Args),
    Export(export::Args),
    Import(import::Args),
    Memory(memory::Args),
    Purge(purge::Args),
    Reindex(reindex::Args),
    Gc(gc::Args),

    Generate(generate::Args),
}

impl Command {
    pub(crate) fn run(self, av: &Invocation) -> Result<()> {
        match self {
            Self::Init(args) => init::run(av, args),
            Self::Context(args) => context::run(av, args),
            Self::Record(args) => record::run(av, args),
            Self::Search(args) => search::run(av, args),
            Self::Why(args) => why::run(av, args),
            Self::Expand(args) => expand::run(av, args),
            Self::Dispute(args) => dispute::run(av, args),
            Self::Confirm(args) => confirm::run(av, args),
            Self::Records(args) => records::run(av, args),
            Self::Retire(args) => retire::run(av, args),
            Self::Questions(args) => questions::run(av, args),
            Self::Answer(args) => answer::run(av, args),
            Self::Audit(args) => audit::run(av, args),
            Self::Convention(args) => convention::run(av, args),
            Self::Task(args) => task::run(av, args),
            Self::Status(args) => status::run(av, args),
            Self::Handoff(args) => handoff::run(av, args),
            Self::Claim(args) => claim::run(av, args),
            Self::Pickup(args) => pickup::run(av, args),
            Self::Resume(args) => resume::run(av, args),
            Self::Relay(args) => relay::run(av, args),
            Self::Checkpoint(args) => checkpoint::run(av, args),
            Self::Restore(args) => restore::run(av, args),
            Self::Diff(args) => diff::run(av, args),
            Self::Log(args) => log::run(av, args),
            Self::Show(args) => show::run(av, args),
            Self::Abandon(args) => abandon::run(av, args),
            Self::Validate(args) => validate::run(av, args),
            Self::Submit(args) => submit::run(av, args),
            Self::Bundle(args) => bundle::run(av, args),
            Self::Review(args) => review::run(av, args),
            Self::Merge(args) => merge::run(av, args),
            Self::Sync(args) => sync::run(av, args),
            Self::Undo(args) => undo::run(av, args),
            Self::Agent(args) => agent::run(av, args),
            Self::Post(args) => post::run(av, args),
            Self::Backlog(args) => backlog::run(av, args),
            Self::Next(args) => next::run(av, args),
            Self::Watch(args) => watch::run(av, args),
            Self::Events(args) => events::run(av, args),
            Self::Serve(args) => serve::run(av, args),
            Self::Up(args) => up::run(av, args),
            Self::Down(args) => down::run(av, args),
            Self::Ui(args) => ui::run(av, args),
            Self::Mcp(args) => mcp::run(av, args),
            Self::Hook(args) => hook::run(av, args),
            Self::Wrap(args) => wrap::run(av, args),
            Self::Token(args) => token::run(av, args),
            Self::Semantic(args) => semantic::run(av, args),
            Self::Repo(args) => repo::run(av, args),
            Self::Trust(args) => trust::run(av, args),
            Self::Doctor(args) => doctor::run(av, args),
            Self::Uninstall(args) => uninstall::run(av, args),
            Self::Export(args) => export::run(av, args),
            Self::Import(args) => import::run(av, args),
            Self::Memory(args) => memory::run(av, args),
            Self::Purge(args) => purge::run(av, args),
            Self::Reindex(args) => reindex::run(av, args),
            Self::Gc(args) => gc::run(av, args),
            Self::Demo(args) => demo::run(av, args),
            Self::Completions(args) => completions::run(av, args),
            Self::Generate(args) => generate::run(av, args),
        }
    }
}
