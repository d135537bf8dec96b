//! The methods of [`Engine`] that read the dashboard's pages.

use scholion_model::Result;
use scholion_pack::Receipt;

use crate::dashboard::board::{BoardPage, Column};
use crate::dashboard::freshness::FreshnessSummary;
use crate::dashboard::inbox::InboxPage;
use crate::dashboard::inspector::PastPack;
use crate::dashboard::listing::Listing;
use crate::dashboard::memory::{MemoryFilter, MemoryPage};
use crate::dashboard::paged::Paged;
use crate::dashboard::task::TaskPage;
use crate::dashboard::teams::TeamsPage;
use crate::dashboard::usage::UsagePage;
use crate::dashboard::viewer::Viewer;
use crate::dashboard::{board, freshness, inbox, inspector, memory, refresh, task, teams, usage, viewer};
use crate::engine::Engine;
use crate::packs::build::ContextRequest;
use crate::workspaces::task_view::TaskView;

impl Engine {
    pub fn board_page(&self, page: usize) -> Result<BoardPage> {
        board::board_page(&self.cx, page)
    }

    pub fn task_rows(&self, column: Option<Column>, page: usize) -> Result<Paged<TaskView>> {
        board::task_rows(&self.cx, column, page)
    }

    pub fn census(&self) -> Result<FreshnessSummary> {
        freshness::summarise(&self.cx)
    }

    pub fn preview_pack(&self, request: &ContextRequest) -> Result<Receipt> {
        inspector::preview_pack(&self.cx, request)
    }

    pub fn past_packs(&self, skip: usize, limit: usize) -> Result<Vec<PastPack>> {
        inspector::past_packs(&self.cx, skip, limit)
    }

    pub fn tasks_to_preview(&self) -> Result<Vec<(String, String)>> {
        inspector::tasks_to_preview(&self.cx)
    }

    pub fn memory_page(&self, filter: &MemoryFilter, summary: Option<&FreshnessSummary>) -> Result<MemoryPage> {
        memory::memory_page(&self.cx, filter, summary)
    }

    pub fn file_page(&self, typed: &str, page: usize) -> Result<Paged<Listing>> {
        memory::file_page(&self.cx, typed, page)
    }

    pub fn pulse(&self) -> Result<String> {
        refresh::change_marker(&self.cx)
    }

    pub fn task_page(&self, page_of_timeline: usize, page_of_files: usize) -> Result<TaskPage> {
        task::task_page(&self.cx, page_of_timeline, page_of_files)
    }

    pub fn teams_page(&self, page_of_teams: usize, page_of_backlog: usize) -> Result<TeamsPage> {
        teams::teams_page(&self.cx, page_of_teams, page_of_backlog)
    }

    pub fn task_diff(&self, path: &str, page: usize) -> Result<(Paged<Listing>, bool)> {
        task::task_diff(&self.cx, path, page)
    }

    pub fn inbox_page(&self, page: usize) -> Result<InboxPage> {
        inbox::inbox_page(&self.cx, page)
    }

    pub fn usage_page(&self, summary: Option<&FreshnessSummary>) -> Result<UsagePage> {
        usage::usage_page(&self.cx, summary)
    }

    pub fn viewer(&self) -> Viewer {
        viewer::viewer(&self.cx)
    }
}
