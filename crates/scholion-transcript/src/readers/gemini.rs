//! Gemini CLI's transcripts. A message is written again each time that it grows.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::format::{
    Format, Reader, Row, agent_step, full_path, items, number_after, open_todos, text, texts, time, user_step,
};
use crate::event::{Edit, Event, Header, Run, Step};

pub(super) const FORMAT: Format = Format {
    client: "gemini",
    header,
    preamble: &[],
    reader: |header| Box::new(Gemini { header: header.clone(), seen: BTreeMap::new() }),
};

const MOST_SEEN: usize = 20_000;

fn header(row: &Value, path: &Path) -> Option<Header> {
    row.get("projectHash").or(row.get("startTime"))?;
    Some(Header {
        session: row["sessionId"].as_str()?.to_owned(),
        folder: project_of(path),
        started_at: time(&row["startTime"]),
        is_subagent: row["kind"] == "subagent",
        ..Header::default()
    })
}

/// Gemini CLI names the project beside its transcripts, and not in them.
fn project_of(transcript: &Path) -> Option<String> {
    let project = transcript.parent().filter(|chats| chats.ends_with("chats"))?.parent()?;
    if let Ok(root) = fs::read_to_string(project.join(".project_root")) {
        return Some(root.trim().to_owned());
    }
    let list: Value =
        serde_json::from_slice(&fs::read(project.parent()?.with_file_name("projects.json")).ok()?).ok()?;
    let name = project.file_name()?.to_str()?;
    list["projects"].as_object()?.iter().find(|(_, known)| *known == name).map(|(path, _)| path.clone())
}

struct Gemini {
    header: Header,
    /// This has the line of each message and tool call that has given its event, by id.
    seen: BTreeMap<String, u32>,
}

impl Reader for Gemini {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let fields = &row.fields;
        if let Some(&line) = self.seen.get(text(&fields["$rewindTo"])).filter(|_| fields["$rewindTo"].is_string()) {
            events.push(row.event(&self.header.session, Step::Rewind(line)));
        }
        let listed = items(&fields["messages"]).iter().chain(items(&fields["$set"]["messages"]));
        for message in [fields].into_iter().chain(listed) {
            let at = message.get("timestamp").map_or(row.at, time);
            let steps = self.steps_of(message, row.line);
            events.extend(steps.into_iter().map(|step| Event { at, ..row.event(&self.header.session, step) }));
        }
    }
}

impl Gemini {
    fn steps_of(&mut self, message: &Value, line: u32) -> Vec<Step> {
        let said = texts(&message["content"]);
        let words = match text(&message["type"]) {
            "user" => user_step(said),
            "gemini" => agent_step(said),
            _ => None,
        };
        let mut steps = Vec::from_iter(words.filter(|_| self.is_new(&message["id"], line)));
        for call in items(&message["toolCalls"]) {
            if matches!(text(&call["status"]), "success" | "error") && self.is_new(&call["id"], line) {
                steps.extend(self.step_of(call));
            }
        }
        steps
    }

    fn is_new(&mut self, id: &Value, line: u32) -> bool {
        let Some(id) = id.as_str() else { return true };
        if self.seen.len() == MOST_SEEN {
            self.seen.clear();
        }
        !self.seen.contains_key(id) && self.seen.insert(id.to_owned(), line).is_none()
    }

    fn step_of(&self, call: &Value) -> Option<Step> {
        let (args, response) = (&call["args"], &call["result"][0]["functionResponse"]["response"]);
        if call["name"] == "run_shell_command" {
            let result = response["output"].as_str().unwrap_or(text(&response["error"]));
            let result = result.split("<hook_context>").next().unwrap_or(result);
            let (output, code) = result.rsplit_once("Exit Code: ").unwrap_or((result, ""));
            // Newer versions name the exit code only when it is not 0.
            let exit_code = number_after(&format!(":{code}"), ":").or((call["status"] == "success").then_some(0))?;
            let output = output.split_once("Output: ").map_or(output, |(_, printed)| printed).to_owned();
            return Some(Step::Run(Run { command: text(&args["command"]).to_owned(), output, exit_code }));
        }
        let named = args["file_path"].as_str().unwrap_or(text(&args["absolute_path"]));
        let path = full_path(self.header.folder.as_deref().unwrap_or(""), named);
        let original = call["resultDisplay"]["originalContent"].as_str().map(str::to_owned);
        let owned = |key: &str| text(&args[key]).to_owned();
        match text(&call["name"]) {
            _ if call["status"] != "success" => None,
            "read_file" => Some(Step::Read(path)),
            "replace" => {
                let (old, new) = (owned("old_string"), owned("new_string"));
                Some(Step::Edit(Edit { path, old, new, is_whole_file: false, original }))
            }
            "write_file" => {
                let old = original.clone().unwrap_or_default();
                Some(Step::Edit(Edit { path, old, new: owned("content"), is_whole_file: true, original }))
            }
            "write_todos" => Some(open_todos(&args["todos"], "description")),
            _ => None,
        }
    }
}
