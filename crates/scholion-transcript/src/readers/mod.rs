//! One thin reader for each client. It turns rows into events, and knows none of the rules.

mod claude;
mod codex;
mod gemini;
mod patch;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::path::Path;

use scholion_model::Time;
use serde_json::Value;

use crate::event::{Event, Step};
use crate::transcript::Header;

/// A call that is still unanswered after so many others never will be.
const MOST_WAITING: usize = 64;

pub(crate) struct Format {
    pub(crate) client: &'static str,
    /// Returns the header if this row shows that the client wrote the file.
    pub(crate) header: fn(&Value) -> Option<Header>,
    /// The client may write rows of these types before any turn.
    pub(crate) preamble: &'static [&'static str],
    pub(crate) reader: fn(&Header) -> Box<dyn Reader>,
}

pub(crate) static FORMATS: [Format; 3] = [claude::FORMAT, codex::FORMAT, gemini::FORMAT];

pub(crate) trait Reader {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>);

    /// Adds the events that were held back.
    fn finish(&mut self, _events: &mut Vec<Event>) {}
}

pub(crate) struct Row {
    pub(crate) fields: Value,
    pub(crate) line: u32,
    pub(crate) at: Time,
}

impl Row {
    fn event(&self, session: &str, step: Step) -> Event {
        Event { line: self.line, at: self.at, session: session.to_owned(), step }
    }
}

/// The tool calls that have no result yet. Parallel calls interleave, so they are paired by id.
#[derive(Default)]
struct Calls(VecDeque<Call>);

struct Call {
    id: String,
    tool: String,
    input: Value,
}

impl Calls {
    fn add(&mut self, id: &Value, tool: &Value, input: Value) {
        if self.0.len() == MOST_WAITING {
            self.0.pop_front();
        }
        self.0.push_back(Call { id: text(id).to_owned(), tool: text(tool).to_owned(), input });
    }

    fn take(&mut self, id: &Value) -> Option<Call> {
        self.0.remove(self.0.iter().position(|call| call.id == text(id))?)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the texts of a content, which is one string or a list of blocks.
fn texts(content: &Value) -> Vec<&str> {
    let blocks = items(content).iter().filter(|block| block["thought"] != true);
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

fn time(value: &Value) -> Time {
    Time::parse(text(value)).unwrap_or_default()
}

fn full_path(folder: &str, path: &str) -> String {
    Path::new(folder).join(path).display().to_string()
}

/// Returns the titles of the to-dos that are still open.
fn open_todos(list: &Value, title: &str) -> Step {
    let is_open = |todo: &&Value| !matches!(text(&todo["status"]), "completed" | "cancelled" | "deleted");
    Step::Todos(items(list).iter().filter(is_open).filter_map(|todo| todo[title].as_str()).map(str::to_owned).collect())
}

/// Reads the number that follows `label`, as in `Exit code 2`.
fn number_after(text: &str, label: &str) -> Option<i64> {
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
