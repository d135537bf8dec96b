//! Who is at work on what, and what waits.

use std::collections::BTreeMap;

use scholion_model::{Profile, Result};

use crate::context::Context;
use crate::dashboard::paged::Paged;
use crate::ops::backlog::{BacklogItem, in_backlog};
use crate::ops::{backlog, routing};
use crate::repos::location;
use crate::workspaces::task_view;
use crate::workspaces::task_view::TaskView;

pub struct Team {
    pub profile: Profile,
    /// It is false for an agent that has only owned tasks.
    pub has_profile: bool,
    /// These tasks count toward its cap, in every repo.
    pub open: Paged<TaskView>,
}

pub struct TeamsPage {
    pub teams: Paged<Team>,
    pub backlog: Paged<BacklogItem>,
}

pub(crate) fn teams_page(cx: &Context, page_of_teams: usize, page_of_backlog: usize) -> Result<TeamsPage> {
    let (repos, board) = (location::repos_in_reach(cx, &location::locate(cx)?)?, routing::board(cx, BTreeMap::new())?);
    let has_profile = |name: &str| board.profiles.iter().any(|profile| profile.name == name);
    let mut names: Vec<&String> = board.known.iter().collect();
    names.sort_by_key(|name| !has_profile(name));
    let team = |name: &String| {
        let open = board.tasks.iter().filter(|task| task.state.is_held() && task.owner.as_ref() == Some(name));
        Ok(Team {
            profile: board.profile(name),
            has_profile: has_profile(name),
            open: Paged::of(open.collect(), 1, 4, |task| task_view::task_view(cx, task))?,
        })
    };
    Ok(TeamsPage {
        teams: Paged::of(names, page_of_teams, 12, team)?,
        backlog: Paged::of(in_backlog(&board, &repos), page_of_backlog, 25, |task| {
            backlog::backlog_item(cx, &board, task)
        })?,
    })
}
