//! Copilot CLI's transcripts. A subagent's events are among its parent's.

use std::path::Path;

use serde_json::Value;

use super::format::{Calls, Format, Reader, Row, agent_step, number_after, text, texts, time, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header};

pub(super) const FORMAT: Format = Format {
    client: "copilot",
    header,
    preamble: &[],
    reader: |header| Box::new(Copilot { header: header.clone(), calls: Calls::default() }),
};

fn header(row: &Value, _: &Path) -> Option<Header> {
    let data = Some(&row["data"]).filter(|_| row["type"] == "session.start")?;
    Some(Header {
        session: data["sessionId"].as_str()?.to_owned(),
        folder: data["context"]["cwd"].as_str().map(str::to_owned),
        started_at: time(data.get("startTime").unwrap_or(&row["timestamp"])),
        ..Header::default()
    })
}

struct Copilot {
    header: Header,
    calls: Calls,
}

impl Reader for Copilot {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let (data, is_subagents) = (&row.fields["data"], row.fields["agentId"].is_string());
        match text(&row.fields["type"]) {
            // A message that the person did not type names its source.
            "user.message" if !is_subagents && matches!(text(&data["source"]), "" | "user") => {
                events.extend(row.events(&self.header, user_step(texts(&data["content"]))))
            }
            "assistant.message" if !is_subagents => {
                events.extend(row.events(&self.header, agent_step(texts(&data["content"]))))
            }
            "tool.execution_start" => self.calls.add(&data["toolCallId"], &data["toolName"], data["arguments"].clone()),
            "tool.execution_complete" => {
                let Some(call) = self.calls.take(&data["toolCallId"]) else { return };
                let result = text(&data["result"]["content"]);
                let end = result.rfind("<shellId: ").or(result.rfind("<exited with")).unwrap_or(result.len());
                let (output, last_line) = result.split_at(end);
                let printed_code = || number_after(&last_line.replace('>', " "), "with exit code ");
                let exit_code = data["shellExecution"]["exitCode"].as_i64().or_else(printed_code);
                let outcome = Outcome { has_failed: data["success"] == false, output, exit_code, original: None };
                events.extend(row.events(&self.header, tools::steps_of(&self.header, &call, outcome)));
            }
            _ => {}
        }
    }
}
