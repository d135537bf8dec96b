//! Pi's transcripts. Each row names the one that it follows, so going back to an earlier turn makes a tree.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::format::{Calls, Format, Reader, Row, agent_step, items, number_after, text, texts, time, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header, Step};

pub(super) const FORMAT: Format = Format {
    client: "pi",
    header,
    preamble: &[],
    reader: |header| Box::new(Pi { header: header.clone(), ..Pi::default() }),
};

const MOST_SEEN: usize = 20_000;
const EXITED: &str = "Command exited with code ";

fn header(row: &Value, _: &Path) -> Option<Header> {
    // A fork names its parent's file, whose name ends in that session's id.
    let parent = text(&row["parentSession"]).trim_end_matches(".jsonl").rsplit_once('_');
    (row["type"] == "session").then_some(Header {
        session: row["id"].as_str()?.to_owned(),
        folder: Some(row["cwd"].as_str()?.to_owned()),
        started_at: time(&row["timestamp"]),
        forked_from: parent.map(|(_, id)| id.to_owned()),
        ..Header::default()
    })
}

#[derive(Default)]
struct Pi {
    header: Header,
    calls: Calls,
    /// This has the line of each row, by id.
    lines: BTreeMap<String, u32>,
    last_id: String,
}

impl Reader for Pi {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let message = &row.fields["message"];
        let mut steps = Vec::from_iter(self.rewind(row));
        match text(&message["role"]) {
            "user" => steps.extend(user_step(texts(&message["content"]))),
            "assistant" => {
                steps.extend(agent_step(texts(&message["content"])));
                for call in items(&message["content"]).iter().filter(|block| block["type"] == "toolCall") {
                    self.calls.add(&call["id"], &call["name"], call["arguments"].clone());
                }
            }
            "toolResult" => {
                if let Some(call) = self.calls.take(&message["toolCallId"]) {
                    let (result, has_failed) = (texts(&message["content"]).join("\n"), message["isError"] == true);
                    let (output, end) =
                        result.split_at(result.rfind(EXITED).filter(|_| has_failed).unwrap_or(result.len()));
                    let exit_code = if has_failed { number_after(end, EXITED) } else { Some(0) };
                    steps.extend(tools::steps_of(
                        &self.header,
                        &call,
                        Outcome { has_failed, output, exit_code, original: None },
                    ));
                }
            }
            _ => {}
        }
        events.extend(row.events(&self.header, steps));
    }
}

impl Pi {
    fn rewind(&mut self, row: &Row) -> Option<Step> {
        let (id, parent) = (row.fields["id"].as_str()?, text(&row.fields["parentId"]));
        let rewind = self.lines.get(parent).filter(|_| parent != self.last_id).map(|line| Step::Rewind(line + 1));
        if self.lines.len() == MOST_SEEN {
            self.lines.clear();
        }
        self.lines.insert(id.to_owned(), row.line);
        id.clone_into(&mut self.last_id);
        rewind
    }
}
