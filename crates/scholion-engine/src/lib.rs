//! Scholion's operations. Each goes from a request to a reply that serialises as its JSON, and is a method of
//! [`Engine`]. Those that a server may offer are listed once, in `operations.rs`.
//!
//! The modules form layers, which `docs/architecture.md` describes and `tests/layers.rs` holds in order.
//!
//! Any number of processes may run operations at once: the store's transactions and file locks are the only guards.

mod context;
mod dashboard;
mod describe;
mod engine;
mod hooks;
mod operations;
mod ops;
mod outage;
mod packs;
mod records;
mod repos;
#[cfg(test)]
mod testing;
mod transcripts;
mod workspaces;

pub use scholion_pack::{CodeMode, Item, Pack, Receipt, ShownRecord};
pub use scholion_store::{KeptConnections, keep_connections};
pub use scholion_vcs::FileLock;

pub use crate::context::caller::{Caller, Route};
pub use crate::context::open::create_home;
pub use crate::context::settings::{EmbedSettings, Settings};
pub use crate::context::version::Version;
pub use crate::describe::pickup::describe_pickup;
pub use crate::describe::tasks::describe_changes;
pub use crate::engine::Engine;
pub use crate::hooks::advice::Advice;
pub use crate::hooks::event::SessionEvent;
pub use crate::operations::*;
pub use crate::ops::audit::{AuditAdvice, AuditReply, AuditRequest, Concern};
pub use crate::ops::backlog::{BacklogItem, BacklogReply, PostReply, PostRequest};
pub use crate::ops::branch::{BranchOptions, BranchReply, BranchRequest};
pub use crate::ops::bundle::{BundleReply, BundleRequest};
pub use crate::ops::checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest};
pub use crate::ops::claim::{ClaimReply, ClaimRequest};
pub use crate::ops::convention::{ConventionListReply, ConventionReply, ConventionRequest, ConventionView};
pub use crate::ops::correct::{ConfirmRequest, DisputeRequest, RetireRequest, RewordRequest};
pub use crate::ops::diff::{DiffReply, DiffRequest};
pub use crate::ops::doctor::{Finding, check_git};
pub use crate::ops::events::{EventView, EventsReply, EventsRequest};
pub use crate::ops::expand::{ExpandReply, ExpandedSymbol};
pub use crate::ops::finish::{AbandonRequest, CloseRequest, FinishReply};
pub use crate::ops::gc::{GcReply, GcRequest};
pub use crate::ops::handoff::{HandoffReply, HandoffRequest};
pub use crate::ops::init::{InitReply, InitRequest};
pub use crate::ops::log::{CommitView, LogReply, LogRequest};
pub use crate::ops::merge::{MergeOptions, MergeReply};
pub use crate::ops::next::{Job, NextReply, NextRequest};
pub use crate::ops::pickup::{PickupReply, PickupRequest, TaskPickup};
pub use crate::ops::profiles::{AgentListReply, AgentReply, AgentRequest, AgentView};
pub use crate::ops::pull_request::PullRequestReply;
pub use crate::ops::record::{RecordReply, RecordRequest};
pub use crate::ops::repo::{RepoListReply, RepoReply, RepoView};
pub use crate::ops::restore::RestoreReply;
pub use crate::ops::resume::{ResumeReply, ResumeRequest};
pub use crate::ops::review::{ReviewReply, ReviewRequest};
pub use crate::ops::search::{RecordsReply, SearchRequest};
pub use crate::ops::semantic::SemanticReply;
pub use crate::ops::setup::SetupReply;
pub use crate::ops::show::{ShowReply, ShowRequest};
pub use crate::ops::start::{StartOptions, StartReply, StartRequest};
pub use crate::ops::status::StatusReply;
pub use crate::ops::submit::{SubmitReply, SubmitRequest};
pub use crate::ops::sync::SyncReply;
pub use crate::ops::task_show::{TaskListReply, TaskListRequest, TaskShowReply};
pub use crate::ops::tokens::{NewTokenReply, TokenView, TokensReply, is_named_by};
pub use crate::ops::transfer::export::MarkdownReply;
pub use crate::ops::transfer::import::{ImportFile, ImportReply, ImportRequest};
pub use crate::ops::transfer::memory_ref::{ExchangeReply, ExchangeRequest, Exchanged};
pub use crate::ops::transfer::purge::{PurgeReply, PurgeRequest};
pub use crate::ops::transfer::sessions::{ImportSessionsReply, ImportSessionsRequest};
pub use crate::ops::trust::TrustReply;
pub use crate::ops::undo::{UndoOptions, UndoReply};
// `LeaveReply`, `Census` and `Ink` are the names that earlier releases gave these types.
pub use crate::ops::questions::{AnswerRequest, QuestionView, QuestionsReply};
pub use crate::ops::records::{RecordListReply, RecordListRequest};
pub use crate::ops::uninstall::{UninstallReply, UninstallReply as LeaveReply};
pub use crate::ops::validate::{ReportRequest, ValidateReply};
pub use crate::ops::why::{Origin, WhyPageRequest, WhyReply, WhyRequest};
pub use crate::ops::wiring::WiringSite;
pub use crate::outage::spool_if_down;
pub use crate::packs::acceptance::{CheckStanding, ReviewStanding};
pub use crate::packs::build::ContextRequest;
pub use crate::packs::drift::Drift;
pub use crate::records::draft::NewRecord;
pub use crate::records::index::IndexReply;
pub use crate::repos::changes::ChangeView;
pub use crate::repos::config::repo_config_schema;
pub use crate::workspaces::task_view::TaskView;

/// The types of the dashboard's pages.
pub mod overview {
    pub use scholion_code::{Highlight, Highlight as Ink};
    pub use scholion_store::Usage;

    pub use crate::dashboard::board::{Attention, BoardPage, Column, Need, RepoBoard};
    pub use crate::dashboard::details::{AnchorDetails, Details, RecordDetails};
    pub use crate::dashboard::freshness::{FreshnessSummary, FreshnessSummary as Census, Tally};
    pub use crate::dashboard::inbox::{InboxItem, InboxPage, Turn};
    pub use crate::dashboard::inspector::PastPack;
    pub use crate::dashboard::listing::{Listing, Passage, Row, Sign};
    pub use crate::dashboard::memory::{Doubt, FILE_LINES, MemoryFilter, MemoryPage};
    pub use crate::dashboard::paged::Paged;
    pub use crate::dashboard::questions::OpenQuestion;
    pub use crate::dashboard::task::{FilesThen, Happening, TaskPage};
    pub use crate::dashboard::teams::{Team, TeamsPage};
    pub use crate::dashboard::usage::{UsagePage, Week};
    pub use crate::dashboard::viewer::Viewer;
}
