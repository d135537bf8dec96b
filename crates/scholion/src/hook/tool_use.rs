//! What an agent's use of a tool means, under each client's names for tools and their arguments.

use std::borrow::Cow;
use std::path::PathBuf;

use scholion_engine::SessionEvent;
use scholion_model::text;
use serde_json::{Value, json};

use super::shell::{self, Touched};

/// The end of an output is where the error is.
const MOST_OUTPUT_BYTES: usize = 64 << 10;
const PATH_KEYS: [&str; 6] = ["file_path", "filePath", "notebook_path", "target_file", "absolute_path", "path"];
const OUTPUT_KEYS: [&str; 6] = ["tool_response", "tool_output", "tool_result", "toolResult", "error", "error_message"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Before,
    After,
    Failed,
}

pub(super) struct ToolUse<'a> {
    pub(super) stage: Stage,
    fields: &'a Value,
    input: Cow<'a, Value>,
}

pub(super) fn read(fields: &Value, stage: Stage) -> ToolUse<'_> {
    let given = ["tool_input", "toolInput", "toolArgs"].iter().find_map(|key| fields.get(key)).unwrap_or(&Value::Null);
    // Copilot may give its arguments as text: JSON, or a patch.
    let parsed = given.as_str().map(|text| serde_json::from_str(text).unwrap_or_else(|_| json!({ "input": text })));
    ToolUse { stage, fields, input: parsed.map_or(Cow::Borrowed(given), Cow::Owned) }
}

impl ToolUse<'_> {
    /// Returns whether it is a command line that may run us.
    pub(super) fn runs_us(&self) -> bool {
        self.command().split(|c: char| !c.is_alphanumeric()).any(|word| word == "av" || word == "scholion")
    }

    pub(super) fn events(&self) -> Vec<SessionEvent> {
        let (input, command, is_before) = (&*self.input, self.command(), self.stage == Stage::Before);
        let named: Vec<PathBuf> = first_text(input, &PATH_KEYS).into_iter().map(PathBuf::from).collect();
        let folder = first_text(input, &["workdir", "dir_path", "working_directory", "directory", "cwd"]);
        let folder = PathBuf::from(folder.unwrap_or(""));
        let mut output = String::new();
        let touched = match first_text(self.fields, &["tool_name", "toolName"]).unwrap_or("").to_lowercase().as_str() {
            "bash" | "shell" | "exec_command" | "run_shell_command" | "run_terminal_command" => {
                output = self.output();
                shell::touched(&command, &folder)
            }
            _ if self.stage == Stage::Failed => return Vec::new(),
            "read" | "read_file" | "view" => Touched { read: named, lines: lines_read(input), ..Touched::default() },
            "edit" | "multiedit" | "notebookedit" | "write" | "write_file" | "create" | "replace"
            | "search_replace" | "strreplace" | "delete" | "apply_patch" => {
                let patch = first_text(input, &["command", "patch", "patchText", "input"]).unwrap_or("");
                Touched {
                    edited: if named.is_empty() { shell::patched(patch, &folder) } else { named },
                    ..Touched::default()
                }
            }
            _ => return Vec::new(),
        };
        let Touched { read, lines, edited, may_have_edited, stashes_in } = touched;
        // What a command prints is no failure if it only shows a file, or one of our records.
        let tail = output.ceil_char_boundary(output.len().saturating_sub(MOST_OUTPUT_BYTES));
        let output = if may_have_edited { output[tail..].to_owned() } else { String::new() };

        // A command comes before the edits that it names, since the files that it wrote are told by their times.
        let mut events = Vec::new();
        if !output.is_empty() {
            let has_exited_well = self.has_exited_well(&output);
            events.push(SessionEvent::Ran { command, output: output.clone(), has_exited_well });
        }
        let part_read = lines.zip(read.first()).filter(|_| read.len() == 1);
        if may_have_edited || (!read.is_empty() && part_read.is_none()) {
            let paths = if part_read.is_some() { Vec::new() } else { read.clone() };
            events.push(SessionEvent::Opened { paths, may_have_edited: may_have_edited && !is_before, output });
        }
        events.extend(part_read.map(|(lines, path)| SessionEvent::OpenedLines(path.clone(), lines)));
        match (&edited[..], first_text(input, &["new_string", "new_str", "newString"])) {
            ([], _) => {}
            // An edit that is denied shows nothing else, so nothing else may enter the ledger before it is allowed.
            _ if is_before => events = vec![SessionEvent::AboutToEdit(edited)],
            ([path], Some(written)) => events.push(SessionEvent::Wrote(path.clone(), written.to_owned())),
            _ => events.push(SessionEvent::Edited(edited)),
        }
        events.extend(stashes_in.map(SessionEvent::Stashing));
        events
    }

    fn command(&self) -> String {
        match self.input.get("command").unwrap_or(&self.input["cmd"]) {
            Value::Array(words) => {
                words.iter().filter_map(Value::as_str).map(text::shell_word).collect::<Vec<_>>().join(" ")
            }
            line => line.as_str().unwrap_or("").to_owned(),
        }
    }

    fn output(&self) -> String {
        let mut output = String::new();
        let result = OUTPUT_KEYS.iter().map(|key| &self.fields[key]).find(|result| !result.is_null());
        let result = result.unwrap_or(&Value::Null);
        // Cursor gives JSON as text.
        let parsed = self.fields["tool_output"].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let result = parsed.as_ref().filter(|parsed| parsed.is_object()).unwrap_or(result);
        let for_model = first_text(result, &["output_for_prompt", "textResultForLlm", "text_result_for_llm"]);
        match for_model {
            Some(text) => output.push_str(text),
            None => collect_text(result, &mut output),
        }
        output
    }

    /// It is false wherever the client does not say.
    fn has_exited_well(&self, output: &str) -> bool {
        let response = &self.fields["tool_response"];
        // Claude Code and Cursor have an event of their own for a failure, and only otherwise give these.
        let has_no_failure = response["stdout"].is_string() || self.fields["tool_output"].is_string();
        let says_so = output.trim_end().ends_with("with exit code 0>") || output.contains("\nExit Code: 0\n");
        let code = response.get("exit_code").or(response.get("exitCode"));
        code.map_or(has_no_failure || says_so, |code| code == 0)
            && self.stage != Stage::Failed
            && self.fields["error"].is_null()
    }
}

/// Returns the first and last line that a client's own tool reads, unless it reads the whole file.
fn lines_read(input: &Value) -> Option<[u32; 2]> {
    let number = |keys: &[&str]| keys.iter().find_map(|key| u32::try_from(input[key].as_u64()?).ok());
    let in_range = |at: usize| u32::try_from(input["view_range"][at].as_u64()?).ok();
    let first = number(&["offset", "start_line"]).or(in_range(0));
    let by_count = number(&["limit"]).map(|count| first.unwrap_or(1).saturating_add(count).saturating_sub(1));
    let last = number(&["end_line"]).or(in_range(1)).or(by_count);
    first.or(last).map(|_| [first.unwrap_or(1), last.unwrap_or(u32::MAX)])
}

fn collect_text(value: &Value, into: &mut String) {
    match value {
        Value::String(text) => into.extend([text, "\n"]),
        Value::Array(values) => values.iter().for_each(|value| collect_text(value, into)),
        Value::Object(fields) => fields.values().for_each(|value| collect_text(value, into)),
        _ => {}
    }
}

pub(super) fn first_text<'a>(fields: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| fields.get(key)?.as_str().filter(|text| !text.is_empty()))
}
