//! What each team can do, what it costs, and how much it takes on.

use schemars::JsonSchema;
use scholion_model::routing::Board;
use scholion_model::team::parse_tags;
use scholion_model::{Error, Profile, Result, Role, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::routing;

/// What is left out stays as it was.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentRequest {
    pub name: String,
    pub best: Option<Vec<String>>,
    pub can: Option<Vec<String>>,
    pub cost: Option<u32>,
    pub max_open: Option<u32>,
    pub no_cap: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentView {
    #[serde(flatten)]
    pub profile: Profile,
    /// The tasks that count toward its cap.
    pub open: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentReply {
    pub agent: AgentView,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AgentListReply {
    pub agents: Vec<AgentView>,
}

pub(crate) fn set_agent(cx: &Context, request: &AgentRequest) -> Result<AgentReply> {
    text::check_name("an agent's name", &request.name)?;
    cx.require_role(if request.name == cx.agent() { Role::Agent } else { Role::Admin })?;
    if request.cost == Some(0) {
        return Err(Error::bad_input("a cost of 0 is below the scale", "1 is cheapest"));
    }
    let [best, can] = [&request.best, &request.can].map(|tags| tags.as_deref().map(parse_tags).transpose());
    cx.store.write(|| {
        let board = routing::board(cx, Default::default())?;
        let old = board.profile(&request.name);
        let profile = Profile {
            best: best?.unwrap_or(old.best),
            can: can?.unwrap_or(old.can),
            cost: request.cost.unwrap_or(old.cost),
            max_open: request.max_open.or(old.max_open).filter(|_| !request.no_cap),
            name: old.name,
        };
        cx.store.save_profile(&profile)?;
        Ok(AgentReply { agent: view(&board, profile) })
    })
}

pub(crate) fn list_agents(cx: &Context) -> Result<AgentListReply> {
    let board = routing::board(cx, Default::default())?;
    Ok(AgentListReply { agents: board.profiles.iter().map(|profile| view(&board, profile.clone())).collect() })
}

fn view(board: &Board, profile: Profile) -> AgentView {
    AgentView { open: board.open_count(&profile.name), profile }
}
