//! OpenCode's sessions. Each row is a part of a message from its database, with that message's role.

use super::format::{Call, Format, Reader, Row, agent_step, text, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header, Step};

pub(crate) static FORMAT: Format = Format {
    client: "opencode",
    header: |_, _| None,
    preamble: &[],
    reader: |header| Box::new(OpenCode(header.clone())),
};

struct OpenCode(Header);

impl Reader for OpenCode {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let (part, state) = (&row.fields, &row.fields["state"]);
        let steps: Vec<Step> = match (text(&part["type"]), text(&part["role"])) {
            ("text", _) if part["synthetic"] == true || part["ignored"] == true => Vec::new(),
            ("text", "user") => Vec::from_iter(user_step(vec![&unquoted(text(&part["text"]))])),
            ("text", "assistant") => Vec::from_iter(agent_step(vec![text(&part["text"])])),
            ("tool", _) if state["status"] == "completed" => {
                let call =
                    Call { id: String::new(), tool: text(&part["tool"]).to_owned(), input: state["input"].clone() };
                let (output, exit_code) = (text(&state["output"]), state["metadata"]["exit"].as_i64());
                tools::steps_of(&self.0, &call, Outcome { output, exit_code, ..Outcome::default() })
            }
            _ => Vec::new(),
        };
        events.extend(row.events(&self.0, steps));
    }
}

/// `opencode run` puts quotes around a prompt that has a space in it.
fn unquoted(prompt: &str) -> String {
    let inside = prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inside = inside.filter(|inside| !inside.replace("\\\"", "").contains('"'));
    inside.map_or_else(|| prompt.to_owned(), |inside| inside.replace("\\\"", "\""))
}
