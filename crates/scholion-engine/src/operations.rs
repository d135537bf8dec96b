//! Every operation that is open to agents, defined once. The CLI, HTTP and MCP are thin adapters over this list.
//!
//! What takes a local path, runs the caller's command or erases what was written is not here, so no server offers it.

use schemars::JsonSchema;
use scholion_model::{Result, Role};
use scholion_pack::Pack;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::ops::audit::{AuditReply, AuditRequest};
use crate::ops::backlog::{BacklogReply, PostReply, PostRequest};
use crate::ops::branch::{BranchOptions, BranchReply, BranchRequest};
use crate::ops::bundle::{BundleReply, BundleRequest};
use crate::ops::checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest};
use crate::ops::claim::{ClaimReply, ClaimRequest};
use crate::ops::convention::{ConventionListReply, ConventionReply, ConventionRequest};
use crate::ops::correct::{ConfirmRequest, DisputeRequest, RetireRequest, RewordRequest};
use crate::ops::diff::{DiffReply, DiffRequest};
use crate::ops::events::{EventsReply, EventsRequest};
use crate::ops::expand::ExpandReply;
use crate::ops::finish::{AbandonRequest, CloseRequest, FinishReply};
use crate::ops::gc::{GcReply, GcRequest};
use crate::ops::handoff::{HandoffReply, HandoffRequest};
use crate::ops::log::{LogReply, LogRequest};
use crate::ops::merge::{MergeOptions, MergeReply};
use crate::ops::next::{NextReply, NextRequest};
use crate::ops::pickup::{PickupReply, PickupRequest};
use crate::ops::profiles::{AgentListReply, AgentReply, AgentRequest};
use crate::ops::pull_request::PullRequestReply;
use crate::ops::questions::{AnswerRequest, QuestionsReply};
use crate::ops::record::{RecordReply, RecordRequest};
use crate::ops::records::{RecordListReply, RecordListRequest};
use crate::ops::repo::RepoListReply;
use crate::ops::restore::RestoreReply;
use crate::ops::review::{ReviewReply, ReviewRequest};
use crate::ops::search::{RecordsReply, SearchRequest};
use crate::ops::setup::SetupReply;
use crate::ops::show::{ShowReply, ShowRequest};
use crate::ops::start::{StartOptions, StartReply, StartRequest};
use crate::ops::status::StatusReply;
use crate::ops::submit::{SubmitReply, SubmitRequest};
use crate::ops::sync::SyncReply;
use crate::ops::task_show::{TaskListReply, TaskListRequest, TaskShowReply};
use crate::ops::transfer::export::MarkdownReply;
use crate::ops::undo::{UndoOptions, UndoReply};
use crate::ops::validate::{ReportRequest, ValidateReply};
use crate::ops::why::{WhyPageRequest, WhyReply, WhyRequest};
use crate::packs::build::ContextRequest;
use crate::records::index::IndexReply;

/// A request, which knows its reply and its engine function.
pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    /// Its route under `/v1`.
    const NAME: &'static str;
    const SUMMARY: &'static str;
    const EFFECT: Effect;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;

    #[doc(hidden)]
    fn run(&self, engine: &Engine) -> Result<Self::Reply>;
}

/// What becomes of an operation in a sandbox that keeps the home from being written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It waits in the workspace.
    Spools,
    /// It is refused, naming the MCP tool that does the same, if there is one.
    Writes(&'static str),
    /// It is refused, and so it is for any token but an admin's.
    Maintains,
}

pub trait OperationVisitor {
    fn visit<O: Operation>(&mut self);
}

impl Engine {
    pub fn call<O: Operation>(&self, request: &O) -> Result<O::Reply> {
        match O::EFFECT {
            Effect::Reads => {}
            Effect::Spools => self.cx.require_role(Role::Agent)?,
            Effect::Writes(tool) => self.cx.require_role(Role::Agent).and(self.cx.require_writable(tool))?,
            Effect::Maintains => self.cx.require_role(Role::Admin).and(self.cx.require_writable(""))?,
        }
        request.run(self)
    }
}

macro_rules! requests {
    ($($name:literal, $summary:literal, $effect:expr, $request:ident $({ $($field:ident: $type:ty),* })? -> $reply:ty = $run:expr;)+) => {
        $(
            $(
                #[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
                pub struct $request { $(pub $field: $type),* }
            )?

            impl Operation for $request {
                const NAME: &'static str = $name;
                const SUMMARY: &'static str = $summary;
                const EFFECT: Effect = { use Effect::*; $effect };
                type Reply = $reply;

                fn run(&self, engine: &Engine) -> Result<$reply> {
                    let run: fn(&Engine, &Self) -> Result<$reply> = $run;
                    run(engine, self)
                }
            }
        )+
    };
}

macro_rules! operations {
    ($($name:literal, $summary:literal, $effect:expr, $request:ident $({ $($field:ident: $type:ty),* })? -> $reply:ty = $run:expr;)+) => {
        requests! { $($name, $summary, $effect, $request $({ $($field: $type),* })? -> $reply = $run;)+ }

        pub fn each_operation(visitor: &mut impl OperationVisitor) {
            $(visitor.visit::<$request>();)+
        }
    };
}

// Programs build these field by field, so they gain none. Each shares its route with a request below that has more.
requests! {
    "task/start", "Start a task", Writes("start_task"), StartRequest -> StartReply = Engine::start_task;
    "task/branch", "Put a task's work on a git branch", Writes(""), BranchRequest -> BranchReply = Engine::branch_task;
    "merge", "Land an approved task", Writes("merge"),
        MergeRequest { task: Option<String> } -> MergeReply = |engine, request| engine.merge(request.task.as_deref());
    "undo", "Take a merged task off trunk", Writes("undo"),
        UndoRequest { task: Option<String> } -> UndoReply = |engine, request| engine.undo(request.task.as_deref());
}

operations! {
    "context", "Build a pack", Reads, ContextRequest -> Pack = Engine::context;
    "expand", "Open a record, a symbol, a file's outline or a receipt", Reads,
        ExpandRequest { id: String } -> ExpandReply = |engine, request| engine.expand(&request.id);
    "record", "Store records, all or nothing", Spools, RecordRequest -> RecordReply = Engine::record;
    "search", "Find records by their words", Reads, SearchRequest -> RecordsReply = Engine::search;
    "why", "The records on some code, and the task behind it", Reads, WhyRequest -> WhyReply = Engine::why;
    "why/page", "A later page of `why`", Reads, WhyPageRequest -> WhyReply = Engine::why_page;
    "records", "List records, the newest first", Reads, RecordListRequest -> RecordListReply = Engine::list_records;
    "retire", "Take a record out of packs", Writes("record"), RetireRequest -> RecordsReply = Engine::retire;
    "questions", "List the open questions", Reads, QuestionsRequest {} -> QuestionsReply = |engine, _| engine.list_questions();
    "answer", "Answer a question", Writes("record"), AnswerRequest -> RecordsReply = Engine::answer;
    "dispute", "Say that a record is wrong", Writes("record"), DisputeRequest -> RecordsReply = Engine::dispute;
    "confirm", "Say that a record still holds", Writes("record"), ConfirmRequest -> RecordsReply = Engine::confirm;
    "reword", "Confirm a record in better words", Writes("record"), RewordRequest -> RecordsReply = Engine::reword;
    "audit", "The records that need a look", Reads, AuditRequest -> AuditReply = Engine::audit;
    "export/markdown", "The memory as a notes file", Reads,
        MarkdownRequest {} -> MarkdownReply = |engine, _| engine.export_markdown();
    "convention/add", "Add a rule", Writes(""), ConventionRequest -> ConventionReply = Engine::add_convention;
    "convention/list", "List the rules", Reads,
        ConventionListRequest {} -> ConventionListReply = |engine, _| engine.list_conventions();
    "convention/remove", "Remove a rule", Writes(""),
        ConventionRemoveRequest { id: String } -> ConventionReply = |engine, request| engine.remove_convention(&request.id);

    "task/start", "Start a task", Writes("start_task"), StartOptions -> StartReply = Engine::start_task_with;
    "task/setup", "Set a task's workspace up again", Writes(""),
        SetupRequest { task: Option<String> } -> SetupReply = |engine, request| engine.set_up_task(request.task.as_deref());
    "task/list", "List tasks", Reads, TaskListRequest -> TaskListReply = Engine::list_tasks;
    "task/show", "A task with its records and history", Reads,
        TaskShowRequest { task: Option<String> } -> TaskShowReply = |engine, request| engine.show_task(request.task.as_deref());
    "task/branch", "Put a task's work on a git branch", Writes(""), BranchOptions -> BranchReply = Engine::branch_task_with;
    "task/close", "Say that a task has landed through git", Writes(""), CloseRequest -> FinishReply = Engine::close_task;
    "status", "The current task or branch and its changes", Reads, StatusRequest {} -> StatusReply = |engine, _| engine.status();
    "checkpoint", "Save the task's files", Writes("checkpoint"), CheckpointRequest -> CheckpointReply = Engine::checkpoint;
    "checkpoints", "List the task's checkpoints", Reads,
        CheckpointListRequest {} -> CheckpointListReply = |engine, _| engine.list_checkpoints();
    "restore", "Bring a checkpoint back", Writes(""),
        RestoreRequest { checkpoint: String } -> RestoreReply = |engine, request| engine.restore(&request.checkpoint);
    "handoff", "Leave the task or branch for the next agent", Spools, HandoffRequest -> HandoffReply = Engine::handoff;
    "pickup", "One task, and what is uncertain about it", Reads, PickupRequest -> PickupReply = Engine::pickup;
    "claim", "Take a task", Writes("claim_task"), ClaimRequest -> ClaimReply = Engine::claim;
    "abandon", "Give a task up", Writes("abandon"), AbandonRequest -> FinishReply = Engine::abandon;

    "diff", "Changes as a patch", Reads, DiffRequest -> DiffReply = Engine::diff;
    "log", "Commits, each with its task", Reads, LogRequest -> LogReply = Engine::log;
    "show", "A file or folder at a revision", Reads, ShowRequest -> ShowReply = Engine::show;

    "validate", "Store the result of a check that the caller ran", Writes("validate"),
        ReportRequest -> ValidateReply = Engine::report_check;
    "submit", "Put the task up for review", Writes("submit"), SubmitRequest -> SubmitReply = Engine::submit;
    "bundle", "What a reviewer needs", Reads, BundleRequest -> BundleReply = Engine::bundle;
    "bundle/pr", "A pull request description", Reads,
        PullRequestRequest { task: Option<String> } -> PullRequestReply = |engine, request| engine.pull_request(request.task.as_deref());
    "review", "Approve a task or send it back", Writes("post_review"), ReviewRequest -> ReviewReply = Engine::review;
    "merge", "Land an approved task", Writes("merge"), MergeOptions -> MergeReply = Engine::merge_with;
    "sync", "Bring trunk and reviewers' commits into the workspace", Writes("sync"), SyncRequest {} -> SyncReply = |engine, _| engine.sync();
    "undo", "Take a merged task off trunk", Writes("undo"), UndoOptions -> UndoReply = Engine::undo_with;

    "agent/set", "Create or change a profile", Writes(""), AgentRequest -> AgentReply = Engine::set_agent;
    "agent/list", "List the profiles", Reads, AgentListRequest {} -> AgentListReply = |engine, _| engine.list_agents();
    "post", "Queue a task", Writes(""), PostRequest -> PostReply = Engine::post;
    "backlog", "Queued and handed-off tasks", Reads, BacklogRequest {} -> BacklogReply = |engine, _| engine.backlog();
    "next", "Take the next job", Reads, NextRequest -> NextReply = Engine::next;
    "events", "What has happened to tasks", Reads, EventsRequest -> EventsReply = Engine::events;

    "repo/list", "List the registered repos", Reads, RepoListRequest {} -> RepoListReply = |engine, _| engine.list_repos();
    "reindex", "Build the search index again", Maintains, ReindexRequest {} -> IndexReply = |engine, _| engine.reindex();
    "gc", "Clear what finished work has left", Maintains, GcRequest -> GcReply = Engine::gc;
}
