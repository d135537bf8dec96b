//! Reads agent clients' transcripts as one stream of events, and applies pure rules to that stream.
//!
//! [`Transcript`] is the only part that reads a file. [`Learner`] finds lessons, and [`Recap`] where a session stood.

mod command;
mod database;
mod event;
mod failure;
mod folders;
mod lessons;
mod lines;
mod paths;
mod readers;
mod recap;
#[cfg(test)]
mod testing;
mod transcript;
mod words;

pub use event::{Edit, Event, Header, Position, Run, Step};
pub use failure::{error_key, errors_of};
pub use folders::{real_path, sessions_in, subagents_of, transcripts_in};
pub use lessons::{Finding, Fix, Learner, Lesson, Reason};
pub use readers::is_client;
pub use recap::{EditedFile, FailedCheck, Prompt, Recap};
pub use transcript::{Progress, Transcript};
pub use words::plain_words;
