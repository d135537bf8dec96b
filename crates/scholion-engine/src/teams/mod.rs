//! Many agents, one backlog. The rules of routing are in `scholion-model`; this gathers the board and acts on it.

mod backlog;
mod board;
mod events;
mod next;
mod profiles;

pub(crate) use backlog::in_backlog;
pub use backlog::{BacklogItem, BacklogReply, PostReply, PostRequest};
pub use events::{EventView, EventsReply, EventsRequest};
pub use next::{Job, NextReply, NextRequest};
pub use profiles::{AgentListReply, AgentReply, AgentRequest, AgentView};
