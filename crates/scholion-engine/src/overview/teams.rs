//! Who is at work on what, and what waits.

use std::collections::BTreeMap;

use scholion_model::{Profile, Result};

use super::Paged;
use crate::teams::in_backlog;
use crate::{BacklogItem, Engine, TaskView};

pub struct Team {
    pub profile: Profile,
    /// False for an agent that has only owned tasks.
    pub has_profile: bool,
    /// Those that count toward its cap, in every repo.
    pub open: Paged<TaskView>,
}

pub struct TeamsPage {
    pub teams: Paged<Team>,
    pub backlog: Paged<BacklogItem>,
}

impl Engine {
    pub fn teams_page(&self, page_of_teams: usize, page_of_backlog: usize) -> Result<TeamsPage> {
        let (repos, board) = (self.repos_in_reach(&self.place()?)?, self.board(BTreeMap::new())?);
        let has_profile = |name: &str| board.profiles.iter().any(|profile| profile.name == name);
        let mut names: Vec<&String> = board.known.iter().collect();
        names.sort_by_key(|name| !has_profile(name));
        let team = |name: &String| {
            let open = board.tasks.iter().filter(|task| task.state.is_held() && task.owner.as_ref() == Some(name));
            Ok(Team {
                profile: board.profile(name),
                has_profile: has_profile(name),
                open: Paged::of(open.collect(), 1, 4, |task| self.task_view(task))?,
            })
        };
        Ok(TeamsPage {
            teams: Paged::of(names, page_of_teams, 12, team)?,
            backlog: Paged::of(in_backlog(&board, &repos), page_of_backlog, 25, |task| {
                self.backlog_item(&board, task)
            })?,
        })
    }
}
