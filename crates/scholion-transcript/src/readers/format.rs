//! What a reader must do, and the pieces that all of them use.

use std::collections::VecDeque;
use std::path::Path;

use scholion_model::{Time, prompt};
use serde_json::Value;

use crate::event::{Event, Header, Step};

/// A call that is still unanswered after so many others never will be.
pub(super) const MOST_WAITING: usize = 64;

pub(crate) struct Format {
    pub(crate) client: &'static str,
    /// Returns the header if this row shows that the client wrote the file. Some keep a part of it in the path.
    pub(crate) header: fn(&Value, &Path) -> Option<Header>,
    /// The client may write rows of these types before any turn.
    pub(crate) preamble: &'static [&'static str],
    pub(crate) reader: fn(&Header) -> Box<dyn Reader>,
}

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
    pub(super) fn event(&self, session: &str, step: Step) -> Event {
        Event { line: self.line, at: self.at, session: session.to_owned(), step }
    }

    pub(super) fn events(&self, header: &Header, steps: impl IntoIterator<Item = Step>) -> Vec<Event> {
        steps.into_iter().map(|step| self.event(&header.session, step)).collect()
    }
}

/// The tool calls that have no result yet. Parallel calls interleave, so they are paired by id.
#[derive(Default)]
pub(super) struct Calls(pub(super) VecDeque<Call>);

pub(super) struct Call {
    pub(super) id: String,
    pub(super) tool: String,
    pub(super) input: Value,
}

impl Calls {
    pub(super) fn add(&mut self, id: &Value, tool: &Value, input: Value) {
        if self.0.len() == MOST_WAITING {
            self.0.pop_front();
        }
        self.0.push_back(Call { id: text(id).to_owned(), tool: text(tool).to_owned(), input });
    }

    pub(super) fn take(&mut self, id: &Value) -> Option<Call> {
        self.0.remove(self.0.iter().position(|call| call.id == text(id))?)
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the texts of a content, which is one string or a list of blocks.
pub(super) fn texts(content: &Value) -> Vec<&str> {
    let blocks = items(content).iter().filter(|block| block["thought"] != true);
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}

pub(super) fn time(value: &Value) -> Time {
    Time::parse(text(value)).unwrap_or_default()
}

/// Returns the words that the person typed in these texts.
pub(super) fn user_step(texts: Vec<&str>) -> Option<Step> {
    texts.into_iter().filter_map(prompt::typed).reduce(|all, more| all + "\n" + &more).map(Step::User)
}

pub(super) fn agent_step(texts: Vec<&str>) -> Option<Step> {
    Some(texts.concat()).filter(|said| !said.trim().is_empty()).map(Step::Agent)
}

pub(super) fn full_path(folder: &str, path: &str) -> String {
    Path::new(folder).join(path).display().to_string()
}

/// Returns the titles of the to-dos that are still open.
pub(super) fn open_todos(list: &Value, title: &str) -> Step {
    let is_open = |todo: &&Value| !matches!(text(&todo["status"]), "completed" | "cancelled" | "deleted");
    Step::Todos(items(list).iter().filter(is_open).filter_map(|todo| todo[title].as_str()).map(str::to_owned).collect())
}

/// Reads the number that follows `label`, as in `Exit code 2`.
pub(super) fn number_after(text: &str, label: &str) -> Option<i64> {
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
