//! Cursor's transcripts. They have no times and no results, so an edit is taken to be made and a command is left out.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::format::{Call, Format, Reader, Row, agent_step, items, text, texts, user_step};
use super::tools::{self, Outcome};
use crate::event::{Event, Header};
use crate::folders::{entries, written_at};
use crate::paths::name_of;

pub(super) const FORMAT: Format =
    Format { client: "cursor", header, preamble: &[], reader: |header| Box::new(Cursor(header.clone())) };

fn header(row: &Value, path: &Path) -> Option<Header> {
    row["message"]["content"].as_array().filter(|_| row["role"].is_string() && row["type"].is_null())?;
    let project = path.ancestors().find(|folder| folder.ends_with("agent-transcripts")).and_then(Path::parent);
    let folders = project.map(|project| folders_named(Path::new("/"), name_of(project))).unwrap_or_default();
    Some(Header {
        session: path.file_stem()?.to_string_lossy().into_owned(),
        // `a/b-c` and `a/b/c` share a name, and a guess could give one project another's words.
        folder: folders.first().filter(|_| folders.len() == 1).map(|folder| folder.display().to_string()),
        started_at: written_at(path),
        is_subagent: path.parent()?.ends_with("subagents"),
        ..Header::default()
    })
}

/// Returns the folders below `top` whose path is `dashed` once each run of signs in it has become a dash.
fn folders_named(top: &Path, dashed: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in entries(top) {
        let words = name_of(&folder).split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("-");
        match dashed.strip_prefix(&name).filter(|_| !name.is_empty() && folder.is_dir()) {
            Some("") => found.push(folder),
            Some(rest) => {
                found.extend(rest.strip_prefix('-').into_iter().flat_map(|rest| folders_named(&folder, rest)))
            }
            None => {}
        }
    }
    found
}

struct Cursor(Header);

impl Reader for Cursor {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let content = &row.fields["message"]["content"];
        let words = match text(&row.fields["role"]) {
            "user" => user_step(texts(content)),
            "assistant" => agent_step(texts(content)),
            _ => None,
        };
        events.extend(row.events(&self.0, words));
        for block in items(content).iter().filter(|block| block["type"] == "tool_use") {
            let call = Call { id: String::new(), tool: text(&block["name"]).to_owned(), input: block["input"].clone() };
            events.extend(row.events(&self.0, tools::steps_of(&self.0, &call, Outcome::default())));
        }
    }
}
