//! Grok's transcripts. Their rows have no times, and what they are of is told beside them.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::format::{Calls, Format, Reader, Row, agent_step, items, number_after, text, texts, time, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header};
use crate::folders::written_at;
use crate::lines;
use crate::paths::name_of;

pub(super) const FORMAT: Format = Format {
    client: "grok",
    header,
    preamble: &[],
    reader: |header| Box::new(Grok { header: header.clone(), calls: Calls::default() }),
};

fn header(row: &Value, path: &Path) -> Option<Header> {
    let is_another_clients = ["id", "uuid", "timestamp", "message"].iter().any(|key| row.get(key).is_some());
    row.get("content").filter(|_| matches!(text(&row["type"]), "system" | "user") && !is_another_clients)?;
    let summary = std::fs::read(path.with_file_name("summary.json")).ok().and_then(|bytes| lines::parse(&bytes));
    let (summary, folder) = (summary.unwrap_or_default(), path.parent()?);
    let encoded = folder.parent().map(name_of).filter(|name| name.starts_with('%'));
    let started_in = encoded.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
    let named = if path.ends_with("chat_history.jsonl") { name_of(folder) } else { name_of(path) };
    Some(Header {
        session: summary["info"]["id"].as_str().unwrap_or(named).to_owned(),
        folder: summary["info"]["cwd"].as_str().map(str::to_owned).or(started_in),
        started_at: summary.get("created_at").map_or_else(|| written_at(path), time),
        is_subagent: summary["session_kind"] == "subagent",
        ..Header::default()
    })
}

struct Grok {
    header: Header,
    calls: Calls,
}

impl Reader for Grok {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let (fields, said) = (&row.fields, texts(&row.fields["content"]));
        match text(&fields["type"]) {
            "user" if fields["synthetic_reason"].is_null() => events.extend(row.events(&self.header, user_step(said))),
            "assistant" => {
                events.extend(row.events(&self.header, agent_step(said)));
                for call in items(&fields["tool_calls"]) {
                    let input =
                        serde_json::from_str(text(&call["arguments"])).unwrap_or_else(|_| call["arguments"].clone());
                    self.calls.add(&call["id"], &call["name"], input);
                }
            }
            "tool_result" => {
                let Some(call) = self.calls.take(&fields["tool_call_id"]) else { return };
                let result = said.join("\n");
                let (first_line, output) = result.split_once('\n').unwrap_or((&result, ""));
                // Only its words tell that an edit was made.
                let is_edit = matches!(call.tool.as_str(), "search_replace" | "write");
                let is_done = [" has been updated", " has been created", "Wrote file"]
                    .iter()
                    .any(|words| first_line.contains(words));
                let exit_code = number_after(first_line, "exit: ").filter(|_| first_line.starts_with("exit: "));
                let outcome = Outcome { has_failed: is_edit && !is_done, output, exit_code, original: None };
                events.extend(row.events(&self.header, tools::steps_of(&self.header, &call, outcome)));
            }
            _ => {}
        }
    }
}
