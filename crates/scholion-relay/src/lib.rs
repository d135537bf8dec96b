//! The standalone handoff store, and the rules of a pickup.
//!
//! Its files, JSON and codes are those of `orion-handoff` 0.1.0, so either tool opens what the other wrote. The engine
//! judges its own tasks with the same [`Pickup`].

mod backup;
mod chains;
mod commands;
mod folder;
mod moment;
mod outcome;
mod pickup;
mod record;
mod store;
mod text;

pub use commands::{Command, Outcome, PickupArgs, append, run};
pub use moment::Moment;
pub use outcome::{Code, Envelope, Failure, NOTICE};
pub use pickup::{Acceptance, DEFAULT_MAX_AGE, Disposition, Integrity, MAX_AGES, Match, Pickup, Reason, Recency};
pub use record::{Claim, Evidence, RECORD_BYTES, Record, Status};
