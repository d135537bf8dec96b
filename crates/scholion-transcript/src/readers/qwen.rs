//! Qwen Code's transcripts.

use std::path::Path;

use serde_json::Value;

use super::format::{Calls, Format, Reader, Row, agent_step, items, number_after, text, texts, time, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header};

pub(super) const FORMAT: Format = Format {
    client: "qwen",
    header,
    preamble: &[],
    reader: |header| Box::new(Qwen { header: header.clone(), calls: Calls::default() }),
};

fn header(row: &Value, _: &Path) -> Option<Header> {
    row["message"]["parts"].as_array()?;
    Some(Header {
        session: row["sessionId"].as_str()?.to_owned(),
        folder: row["cwd"].as_str().map(str::to_owned),
        started_at: time(&row["timestamp"]),
        is_subagent: row["isSidechain"] == true,
        ..Header::default()
    })
}

struct Qwen {
    header: Header,
    calls: Calls,
}

impl Reader for Qwen {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let (fields, parts) = (&row.fields, &row.fields["message"]["parts"]);
        let words = match text(&fields["type"]) {
            "user" if matches!(text(&fields["provenance"]), "" | "real_user") => user_step(texts(parts)),
            "assistant" => agent_step(texts(parts)),
            _ => None,
        };
        events.extend(row.events(&self.header, words));
        for part in items(parts) {
            if let Some(call) = part.get("functionCall") {
                self.calls.add(&call["id"], &call["name"], call["args"].clone());
            } else if let Some(result) = part.get("functionResponse")
                && let Some(call) = self.calls.take(&result["id"])
            {
                let outcome = outcome(&result["response"], &fields["toolCallResult"]["resultDisplay"]);
                events.extend(row.events(&self.header, tools::steps_of(&self.header, &call, outcome)));
            }
        }
    }
}

fn outcome<'a>(response: &'a Value, shown: &'a Value) -> Outcome<'a> {
    let result = response["output"].as_str().unwrap_or(text(&response["error"]));
    let (start, end) = result.split_at(result.rfind("\nExit Code: ").unwrap_or(result.len()));
    let output = start.split_once("\nOutput: ").map_or(start, |(_, printed)| printed);
    Outcome {
        has_failed: response.get("error").is_some(),
        output: output.trim_end_matches("Error: (none)"),
        exit_code: number_after(end, "Exit Code: "),
        original: shown["originalContent"].as_str(),
    }
}
