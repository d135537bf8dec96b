//! The tools that most clients have, under each client's names for them and their arguments.

use serde_json::Value;

use super::format::{Call, full_path, items, open_todos};
use super::patch;
use crate::event::{Edit, Header, Run, Step};

/// How a call ended.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    pub(super) has_failed: bool,
    pub(super) output: &'a str,
    /// It is `None` for a command that was denied, cancelled or left running.
    pub(super) exit_code: Option<i64>,
    /// This is the file before an edit, where the client kept it.
    pub(super) original: Option<&'a str>,
}

pub(super) fn steps_of(header: &Header, Call { tool, input, .. }: &Call, outcome: Outcome<'_>) -> Vec<Step> {
    let folder = header.folder.as_deref().unwrap_or("");
    let path = full_path(folder, first_text(input, &["file_path", "filePath", "path", "target_file"]));
    let original = outcome.original.map(str::to_owned);
    let replacement = |input: &Value| Edit {
        path: path.clone(),
        old: first_text(input, &["old_string", "oldString", "old_str", "oldText"]).to_owned(),
        new: first_text(input, &["new_string", "newString", "new_str", "newText"]).to_owned(),
        ..Edit::default()
    };
    match tool.to_lowercase().as_str() {
        "bash" | "shell" | "run_shell_command" | "run_terminal_command" => {
            let (command, output) =
                (first_text(input, &["command"]).to_owned(), without_advice(outcome.output).to_owned());
            Vec::from_iter(outcome.exit_code.map(|exit_code| Step::Run(Run { command, output, exit_code })))
        }
        _ if outcome.has_failed => Vec::new(),
        "read" | "read_file" | "view" => vec![Step::Read(path)],
        "edit" | "search_replace" | "strreplace" if input["edits"].is_array() => {
            items(&input["edits"]).iter().map(replacement).map(Step::Edit).collect()
        }
        "edit" | "search_replace" | "strreplace" => vec![Step::Edit(Edit { original, ..replacement(input) })],
        "write" | "write_file" | "create" => {
            let new = first_text(input, &["content", "contents", "file_text"]).to_owned();
            vec![Step::Edit(Edit {
                path,
                old: original.clone().unwrap_or_default(),
                new,
                is_whole_file: true,
                original,
            })]
        }
        "apply_patch" | "applypatch" => {
            let text = input.as_str().unwrap_or_else(|| first_text(input, &["patchText", "patch", "input"]));
            patch::edits(text, folder).into_iter().map(Step::Edit).collect()
        }
        // A list that is merged into the last one does not say what is still open.
        "todowrite" | "todo_write" if input["merge"] != true => vec![open_todos(&input["todos"], "content")],
        _ => Vec::new(),
    }
}

fn first_text<'a>(input: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter().find_map(|key| input[key].as_str()).unwrap_or("")
}

/// Some clients store what our hooks said as a part of the command's output.
fn without_advice(output: &str) -> &str {
    let starts = ["\nScholion: ", "\n## Scholion", "\n<system-reminder>"];
    &output[..starts.iter().filter_map(|start| output.find(start)).min().unwrap_or(output.len())]
}
