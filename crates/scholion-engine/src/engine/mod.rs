//! [`Engine`], through which programs reach the operations. Each method is one line; the function that it calls
//! has the documentation.

mod pages;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use scholion_model::{Result, Role};
use scholion_pack::Pack;

use crate::context::caller::Caller;
use crate::context::settings::Settings;
use crate::context::version::Version;
use crate::context::{Context, offline, open};
use crate::hooks::advice::Advice;
use crate::hooks::event::SessionEvent;
use crate::hooks::{background, event};
use crate::ops::audit::{AuditReply, AuditRequest};
use crate::ops::backlog::{BacklogReply, PostReply, PostRequest};
use crate::ops::branch::{BranchOptions, BranchReply, BranchRequest};
use crate::ops::bundle::{BundleReply, BundleRequest};
use crate::ops::checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest};
use crate::ops::claim::{ClaimReply, ClaimRequest};
use crate::ops::convention::{ConventionListReply, ConventionReply, ConventionRequest};
use crate::ops::correct::{ConfirmRequest, DisputeRequest, RetireRequest, RewordRequest};
use crate::ops::diff::{DiffReply, DiffRequest};
use crate::ops::doctor::Finding;
use crate::ops::events::{EventsReply, EventsRequest};
use crate::ops::expand::ExpandReply;
use crate::ops::finish::{AbandonRequest, CloseRequest, FinishReply};
use crate::ops::gc::{GcReply, GcRequest};
use crate::ops::handoff::{HandoffReply, HandoffRequest};
use crate::ops::init::{InitReply, InitRequest};
use crate::ops::log::{LogReply, LogRequest};
use crate::ops::merge::{MergeOptions, MergeReply};
use crate::ops::next::{NextReply, NextRequest};
use crate::ops::pickup::{PickupReply, PickupRequest};
use crate::ops::profiles::{AgentListReply, AgentReply, AgentRequest};
use crate::ops::pull_request::PullRequestReply;
use crate::ops::questions::{AnswerRequest, QuestionsReply};
use crate::ops::record::{RecordReply, RecordRequest};
use crate::ops::records::{RecordListReply, RecordListRequest};
use crate::ops::repo::{RepoListReply, RepoReply};
use crate::ops::restore::RestoreReply;
use crate::ops::resume::{ResumeReply, ResumeRequest};
use crate::ops::review::{ReviewReply, ReviewRequest};
use crate::ops::search::{RecordsReply, SearchRequest};
use crate::ops::semantic::SemanticReply;
use crate::ops::setup::SetupReply;
use crate::ops::show::{ShowReply, ShowRequest};
use crate::ops::start::{StartOptions, StartReply, StartRequest};
use crate::ops::status::StatusReply;
use crate::ops::submit::{SubmitReply, SubmitRequest};
use crate::ops::sync::SyncReply;
use crate::ops::task_show::{TaskListReply, TaskListRequest, TaskShowReply};
use crate::ops::tokens::{NewTokenReply, TokensReply};
use crate::ops::transfer::export::MarkdownReply;
use crate::ops::transfer::import::{ImportReply, ImportRequest};
use crate::ops::transfer::memory_ref::{ExchangeReply, ExchangeRequest};
use crate::ops::transfer::purge::{PurgeReply, PurgeRequest};
use crate::ops::transfer::sessions::{ImportSessionsReply, ImportSessionsRequest};
use crate::ops::transfer::{export, import, large_import, memory_ref, publish, purge, sessions};
use crate::ops::trust::TrustReply;
use crate::ops::undo::{UndoOptions, UndoReply};
use crate::ops::uninstall::UninstallReply;
use crate::ops::validate::{ReportRequest, ValidateReply};
use crate::ops::why::{WhyPageRequest, WhyReply, WhyRequest};
use crate::ops::wiring::WiringSite;
use crate::ops::{
    audit, backlog, branch, bundle, catch_up, checkpoint, claim, context, convention, correct, diff, doctor, events,
    expand, finish, gc, handoff, init, log, merge, next, pickup, profiles, pull_request, record, reindex, repo,
    restore, resume, review, search, semantic, show, start, status, submit, sync, task_show, tokens, trust, undo,
    uninstall, validate, why, wiring,
};
use crate::ops::{questions, records, setup};
use crate::packs::build::ContextRequest;
use crate::records::index::IndexReply;

/// An engine serves one caller.
pub struct Engine {
    pub(crate) cx: Context,
}

impl Engine {
    /// Opens the store, and catches up with what has happened outside it.
    pub fn open(settings: Settings, caller: Caller) -> Result<Self> {
        let mut engine = Self { cx: open::open_context(settings, caller)? };
        catch_up::on_opening(&mut engine.cx)?;
        Ok(engine)
    }

    /// `progress` is told how many files are indexed, and of how many.
    pub fn with_progress(mut self, progress: impl Fn(usize, usize) + 'static) -> Self {
        self.cx.progress = Box::new(progress);
        self
    }

    /// `progress` is told how far an export, an import, a push, a pull or an audit has come, and how far it has to go.
    pub fn with_bulk_progress(mut self, progress: impl Fn(usize, usize) + 'static) -> Self {
        self.cx.bulk_progress = Box::new(progress);
        self
    }

    /// From here on, an operation on a task, a record or a question is refused unless that is still at this version.
    pub fn having_seen(mut self, version: Version) -> Self {
        self.cx.seen = Some(version);
        self
    }

    /// Returns what the caller should know of the operations since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.cx.warnings.take()
    }

    pub fn audit(&self, request: &AuditRequest) -> Result<AuditReply> {
        audit::audit(&self.cx, request)
    }

    pub fn post(&self, request: &PostRequest) -> Result<PostReply> {
        backlog::post(&self.cx, request)
    }

    pub fn backlog(&self) -> Result<BacklogReply> {
        backlog::backlog(&self.cx)
    }

    pub fn branch_task(&self, request: &BranchRequest) -> Result<BranchReply> {
        branch::branch_task(&self.cx, request, None, false)
    }

    pub fn branch_task_with(&self, options: &BranchOptions) -> Result<BranchReply> {
        branch::branch_task(&self.cx, &options.asked, options.message.as_deref(), options.no_verify)
    }

    pub fn bundle(&self, request: &BundleRequest) -> Result<BundleReply> {
        bundle::bundle(&self.cx, request)
    }

    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<CheckpointReply> {
        checkpoint::checkpoint(&self.cx, request)
    }

    pub fn list_checkpoints(&self) -> Result<CheckpointListReply> {
        checkpoint::list_checkpoints(&self.cx)
    }

    pub fn claim(&self, request: &ClaimRequest) -> Result<ClaimReply> {
        claim::claim(&self.cx, request)
    }

    pub fn context(&self, request: &ContextRequest) -> Result<Pack> {
        context::context(&self.cx, request)
    }

    pub fn add_convention(&self, request: &ConventionRequest) -> Result<ConventionReply> {
        convention::add_convention(&self.cx, request)
    }

    pub fn list_conventions(&self) -> Result<ConventionListReply> {
        convention::list_conventions(&self.cx)
    }

    pub fn remove_convention(&self, id: &str) -> Result<ConventionReply> {
        convention::remove_convention(&self.cx, id)
    }

    pub fn dispute(&self, request: &DisputeRequest) -> Result<RecordsReply> {
        correct::dispute(&self.cx, request)
    }

    pub fn confirm(&self, request: &ConfirmRequest) -> Result<RecordsReply> {
        correct::confirm(&self.cx, request)
    }

    pub fn reword(&self, request: &RewordRequest) -> Result<RecordsReply> {
        correct::reword(&self.cx, request)
    }

    pub fn resume(&self, request: &ResumeRequest) -> Result<ResumeReply> {
        resume::resume(&self.cx, request)
    }

    pub fn diff(&self, request: &DiffRequest) -> Result<DiffReply> {
        diff::diff(&self.cx, request)
    }

    pub fn examine(&self) -> Vec<Finding> {
        doctor::examine(&self.cx)
    }

    pub fn events(&self, request: &EventsRequest) -> Result<EventsReply> {
        events::events(&self.cx, request)
    }

    pub fn expand(&self, id: &str) -> Result<ExpandReply> {
        expand::expand(&self.cx, id)
    }

    pub fn close_task(&self, request: &CloseRequest) -> Result<FinishReply> {
        finish::close_task(&self.cx, request)
    }

    pub fn abandon(&self, request: &AbandonRequest) -> Result<FinishReply> {
        finish::abandon(&self.cx, request)
    }

    pub fn gc(&self, request: &GcRequest) -> Result<GcReply> {
        gc::gc(&self.cx, request)
    }

    pub fn handoff(&self, request: &HandoffRequest) -> Result<HandoffReply> {
        handoff::handoff(&self.cx, request)
    }

    pub fn init(&self, request: &InitRequest) -> Result<InitReply> {
        init::init(&self.cx, request)
    }

    pub fn log(&self, request: &LogRequest) -> Result<LogReply> {
        log::log(&self.cx, request)
    }

    pub fn merge(&self, name: Option<&str>) -> Result<MergeReply> {
        self.merge_with(&MergeOptions { task: name.map(str::to_owned), ..MergeOptions::default() })
    }

    pub fn merge_with(&self, options: &MergeOptions) -> Result<MergeReply> {
        merge::merge(&self.cx, options)
    }

    pub fn next(&self, request: &NextRequest) -> Result<NextReply> {
        next::next(&self.cx, request)
    }

    pub fn pickup(&self, request: &PickupRequest) -> Result<PickupReply> {
        pickup::pickup(&self.cx, request)
    }

    pub fn set_agent(&self, request: &AgentRequest) -> Result<AgentReply> {
        profiles::set_agent(&self.cx, request)
    }

    pub fn list_agents(&self) -> Result<AgentListReply> {
        profiles::list_agents(&self.cx)
    }

    pub fn pull_request(&self, name: Option<&str>) -> Result<PullRequestReply> {
        pull_request::pull_request(&self.cx, name)
    }

    pub fn record(&self, request: &RecordRequest) -> Result<RecordReply> {
        record::record(&self.cx, request)
    }

    pub fn reindex(&self) -> Result<IndexReply> {
        reindex::reindex(&self.cx)
    }

    pub fn list_repos(&self) -> Result<RepoListReply> {
        repo::list_repos(&self.cx)
    }

    pub fn remove_repo(&self, name: &str) -> Result<RepoReply> {
        repo::remove_repo(&self.cx, name)
    }

    pub fn restore(&self, name: &str) -> Result<RestoreReply> {
        restore::restore(&self.cx, name)
    }

    pub fn review(&self, request: &ReviewRequest) -> Result<ReviewReply> {
        review::review(&self.cx, request)
    }

    pub fn search(&self, request: &SearchRequest) -> Result<RecordsReply> {
        search::search(&self.cx, request)
    }

    pub fn enable_semantic(
        &self,
        folder: Option<&Path>,
        hub: &str,
        downloaded: &dyn Fn(u64, u64),
        embedded: &dyn Fn(usize, usize),
    ) -> Result<SemanticReply> {
        semantic::enable_semantic(&self.cx, folder, hub, downloaded, embedded)
    }

    pub fn disable_semantic(&self) -> Result<SemanticReply> {
        semantic::disable_semantic(&self.cx)
    }

    pub fn semantic_status(&self) -> Result<SemanticReply> {
        semantic::semantic_status(&self.cx)
    }

    pub fn vector_of(&self, text: &str) -> Result<Option<Vec<f32>>> {
        semantic::vector_of(&self.cx, text)
    }

    pub fn show(&self, request: &ShowRequest) -> Result<ShowReply> {
        show::show(&self.cx, request)
    }

    pub fn start_task(&self, request: &StartRequest) -> Result<StartReply> {
        start::start_task(&self.cx, request, None)
    }

    pub fn start_task_with(&self, options: &StartOptions) -> Result<StartReply> {
        start::start_task(&self.cx, &options.asked, options.on.as_deref())
    }

    pub fn set_up_task(&self, name: Option<&str>) -> Result<SetupReply> {
        setup::set_up_task(&self.cx, name)
    }

    pub fn status(&self) -> Result<StatusReply> {
        status::status(&self.cx)
    }

    pub fn submit(&self, request: &SubmitRequest) -> Result<SubmitReply> {
        submit::submit(&self.cx, request)
    }

    pub fn sync(&self) -> Result<SyncReply> {
        sync::sync(&self.cx)
    }

    pub fn list_tasks(&self, request: &TaskListRequest) -> Result<TaskListReply> {
        task_show::list_tasks(&self.cx, request)
    }

    pub fn show_task(&self, name: Option<&str>) -> Result<TaskShowReply> {
        task_show::show_task(&self.cx, name)
    }

    pub fn create_token(&self, agent: &str, role: Role) -> Result<NewTokenReply> {
        tokens::create_token(&self.cx, agent, role)
    }

    pub fn list_tokens(&self) -> Result<TokensReply> {
        tokens::list_tokens(&self.cx)
    }

    pub fn revoke_tokens(&self, name: &str) -> Result<TokensReply> {
        tokens::revoke_tokens(&self.cx, name)
    }

    pub fn clear_tokens(&self) -> Result<TokensReply> {
        tokens::clear_tokens(&self.cx)
    }

    pub fn export(&self, out: &mut dyn Write) -> Result<()> {
        export::export(&self.cx, out)
    }

    pub fn export_markdown(&self) -> Result<MarkdownReply> {
        export::export_markdown(&self.cx)
    }

    pub fn import(&self, request: &ImportRequest) -> Result<ImportReply> {
        import::import(&self.cx, request)
    }

    pub fn import_export(&self, file: File, dry_run: bool) -> Result<ImportReply> {
        large_import::import_export(&self.cx, file, dry_run)
    }

    pub fn import_sessions(&self, request: &ImportSessionsRequest) -> Result<ImportSessionsReply> {
        sessions::import_sessions(&self.cx, request)
    }

    pub fn push_memory(&self, request: &ExchangeRequest) -> Result<ExchangeReply> {
        publish::push_memory(&self.cx, request)
    }

    pub fn pull_memory(&self, request: &ExchangeRequest) -> Result<ExchangeReply> {
        memory_ref::pull_memory(&self.cx, request)
    }

    pub fn purge(&self, request: &PurgeRequest) -> Result<PurgeReply> {
        purge::purge(&self.cx, request)
    }

    pub fn trust(&self) -> Result<TrustReply> {
        trust::trust(&self.cx)
    }

    pub fn undo(&self, name: Option<&str>) -> Result<UndoReply> {
        self.undo_with(&UndoOptions { task: name.map(str::to_owned), ..UndoOptions::default() })
    }

    pub fn undo_with(&self, options: &UndoOptions) -> Result<UndoReply> {
        undo::undo(&self.cx, options)
    }

    pub fn leave(&self, dry_run: bool) -> Result<UninstallReply> {
        uninstall::uninstall(&self.cx, dry_run)
    }

    pub fn validate(&self, command: &[String], echo: &mut dyn Write) -> Result<ValidateReply> {
        validate::validate(&self.cx, command, echo)
    }

    pub fn report_check(&self, request: &ReportRequest) -> Result<ValidateReply> {
        validate::report_check(&self.cx, request)
    }

    pub fn why(&self, request: &WhyRequest) -> Result<WhyReply> {
        why::why(&self.cx, request, 1)
    }

    pub fn why_page(&self, request: &WhyPageRequest) -> Result<WhyReply> {
        why::why(&self.cx, &request.asked, request.page)
    }

    pub fn list_records(&self, request: &RecordListRequest) -> Result<RecordListReply> {
        records::list_records(&self.cx, request)
    }

    pub fn retire(&self, request: &RetireRequest) -> Result<RecordsReply> {
        correct::retire(&self.cx, request)
    }

    pub fn list_questions(&self) -> Result<QuestionsReply> {
        questions::list_questions(&self.cx)
    }

    pub fn answer(&self, request: &AnswerRequest) -> Result<RecordsReply> {
        questions::answer(&self.cx, request)
    }

    pub fn wiring_site(&self) -> Result<WiringSite> {
        wiring::wiring_site(&self.cx)
    }

    pub fn save_in_background(&self) -> Result<()> {
        background::save_in_background(&self.cx)
    }

    pub fn capture_in_background(&self) -> Result<()> {
        background::capture_in_background(&self.cx)
    }

    pub fn on_event(&self, event: &SessionEvent) -> Result<Advice> {
        event::on_event(&self.cx, event)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // At worst, a record in an outage goes by an older state.
        let _ = offline::save_snapshot(&self.cx);
        scholion_vcs::close_repos();
    }
}
