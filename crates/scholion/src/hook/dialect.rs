//! Each client's way of naming events and tools, and of being answered.

use std::path::PathBuf;

use scholion_engine::{Advice, SessionEvent};
use scholion_model::{Error, Result, prompt, text};
use serde_json::{Value, json};

use super::shell::{self, Touched};
use crate::clients::{CLIENTS, Dialect};

/// The end of an output is where the error is.
const MOST_OUTPUT_BYTES: usize = 64 << 10;

pub(super) struct Payload {
    pub(super) agent: String,
    pub(super) session: Option<String>,
    pub(super) subagent: Option<String>,
    pub(super) folder: Option<PathBuf>,
    pub(super) transcript: Option<String>,
    dialect: Dialect,
    /// The event is as the client spells it.
    event: String,
    fields: Value,
}

impl Payload {
    pub(super) fn read(client: &str, input: &[u8]) -> Result<Self> {
        let fields: Option<Value> =
            text::decode(input).and_then(|source| serde_json::from_str(&text::without_half_characters(&source)).ok());
        let fields = fields
            .ok_or_else(|| Error::bad_input("the hook's input is not JSON", "an agent client runs this command"))?;
        // Cursor and Grok run the hooks that were written for Claude Code too, so the payload says more than `client`.
        let by_payload = CLIENTS.iter().find(|known| known.payload_key.is_some_and(|key| fields.get(key).is_some()));
        let known = by_payload.or_else(|| CLIENTS.iter().find(|known| known.name == client));
        let (agent, dialect) = known.map_or((client, Dialect::Common), |known| (known.name, known.dialect));
        let text = |keys: &[&str]| first_text(&fields, keys).map(str::to_owned);
        let folder = text(&["cwd"]).or_else(|| fields["workspace_roots"][0].as_str().map(str::to_owned));
        Ok(Self {
            agent: agent.to_owned(),
            session: text(&["session_id", "sessionId", "conversation_id"]),
            subagent: text(&["agent_id"]).map(|id| text::one_line(&id)),
            folder: folder.map(PathBuf::from).or_else(|| std::env::current_dir().ok()),
            // A subagent's hooks may name a transcript of its own.
            transcript: text(&["transcript_path"]).filter(|_| text(&["agent_id"]).is_none()),
            dialect,
            event: text(&["hook_event_name", "hookEventName"]).unwrap_or_default(),
            fields,
        })
    }

    /// Returns the event as the client spells it, cut short enough for a log.
    pub(super) fn event_name(&self) -> String {
        text::cut_at_word(&text::one_line(&self.event), 40).into_owned()
    }

    pub(super) fn events(&self) -> Vec<SessionEvent> {
        let text = |keys: &[&str]| first_text(&self.fields, keys).unwrap_or("");
        let event = match self.event.to_lowercase().replace('_', "").as_str() {
            "pretooluse" | "beforetool" => return self.tool_events(true),
            "posttooluse" | "posttoolusefailure" | "aftertool" => return self.tool_events(false),
            "afterfileedit" => SessionEvent::Edited(vec![text(&["file_path"]).into()]),
            "sessionstart" => {
                let source = text(&["source"]);
                SessionEvent::Started {
                    is_new: !matches!(source, "resume" | "compact"),
                    has_forgotten: matches!(source, "compact" | "clear"),
                }
            }
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => {
                // Gemini puts our own words in front of the prompt, and sends a reminder back as one.
                let typed = prompt::typed(text(&["prompt"]).rsplit("</hook_context>").next().unwrap_or(""));
                return Vec::from_iter(typed.map(SessionEvent::Prompted));
            }
            "stop" | "afteragent" => {
                let answered = SessionEvent::Answered(text(&["last_assistant_message", "prompt_response"]).to_owned());
                return [answered].into_iter().chain(self.may_hold_stop().then_some(SessionEvent::Stopping)).collect();
            }
            // Gemini sends `auto` before every request to its model.
            "precompress" => SessionEvent::Pausing { will_forget: text(&["trigger"]) == "manual" },
            "precompact" => SessionEvent::Pausing { will_forget: true },
            "sessionend" => {
                return vec![SessionEvent::Pausing { will_forget: text(&["reason"]) == "clear" }, SessionEvent::Ended];
            }
            _ => return Vec::new(),
        };
        vec![event]
    }

    /// Returns whether the client shows the model what a hook says at this event.
    pub(super) fn takes_context(&self) -> bool {
        match self.dialect {
            Dialect::Common => true,
            Dialect::Gemini => self.event != "BeforeTool",
            Dialect::Cursor => matches!(self.event.as_str(), "sessionStart" | "postToolUse"),
            Dialect::Grok => false,
        }
    }

    fn may_hold_stop(&self) -> bool {
        let is_repeat = ["stop_hook_active", "stopHookActive"].iter().any(|key| self.fields[key] == true);
        !is_repeat
            && match self.dialect {
                Dialect::Cursor => {
                    self.fields["status"] == "completed" && self.fields["loop_count"].as_u64().unwrap_or(0) == 0
                }
                Dialect::Grok => self.fields["reason"] == "end_turn",
                Dialect::Common | Dialect::Gemini => true,
            }
    }

    fn tool_events(&self, is_before: bool) -> Vec<SessionEvent> {
        let input = self.fields.get("tool_input").unwrap_or(&self.fields["toolInput"]);
        let named = || {
            first_text(input, &["file_path", "notebook_path", "target_file", "absolute_path", "path"])
                .into_iter()
                .map(PathBuf::from)
                .collect()
        };
        let command = match input.get("command").unwrap_or(&input["cmd"]) {
            Value::Array(words) => {
                words.iter().filter_map(Value::as_str).map(text::shell_word).collect::<Vec<_>>().join(" ")
            }
            line => line.as_str().unwrap_or("").to_owned(),
        };
        let folder = PathBuf::from(first_text(input, &["workdir", "dir_path", "working_directory"]).unwrap_or(""));
        let mut output = String::new();
        let touched = match first_text(&self.fields, &["tool_name", "toolName"]).unwrap_or("").to_lowercase().as_str() {
            "read" | "read_file" => Touched { read: named(), lines: lines_read(input), ..Touched::default() },
            "edit" | "multiedit" | "notebookedit" | "write" | "write_file" | "replace" | "search_replace"
            | "strreplace" | "delete" => Touched { edited: named(), ..Touched::default() },
            "apply_patch" => Touched {
                edited: shell::patched(first_text(input, &["command", "patch", "input"]).unwrap_or(""), &folder),
                ..Touched::default()
            },
            "bash" | "shell" | "exec_command" | "run_shell_command" | "run_terminal_command" => {
                for key in ["tool_response", "tool_output", "error"] {
                    collect_text(&self.fields[key], &mut output);
                }
                shell::touched(&command, &folder)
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
            // Claude Code has an event of its own for a failure, and only otherwise gives the streams apart.
            let response = &self.fields["tool_response"];
            let code = response.get("exit_code").or(response.get("exitCode"));
            let has_exited_well =
                code.map_or(response["stdout"].is_string(), |code| code == 0) && self.fields["error"].is_null();
            events.push(SessionEvent::Ran { command, output: output.clone(), has_exited_well });
        }
        let part_read = lines.zip(read.first()).filter(|_| read.len() == 1);
        if may_have_edited || (!read.is_empty() && part_read.is_none()) {
            let paths = if part_read.is_some() { Vec::new() } else { read.clone() };
            events.push(SessionEvent::Opened { paths, may_have_edited: may_have_edited && !is_before, output });
        }
        events.extend(part_read.map(|(lines, path)| SessionEvent::OpenedLines(path.clone(), lines)));
        match (&edited[..], first_text(input, &["new_string"])) {
            ([], _) => {}
            // An edit that is denied shows nothing else, so nothing else may enter the ledger before it is allowed.
            _ if is_before => events = vec![SessionEvent::AboutToEdit(edited)],
            ([path], Some(written)) => events.push(SessionEvent::Wrote(path.clone(), written.to_owned())),
            _ => events.push(SessionEvent::Edited(edited)),
        }
        events.extend(stashes_in.map(SessionEvent::Stashing));
        events
    }

    /// Codex fails a hook whose answer has a key that it does not know.
    pub(super) fn answer(&self, advice: &Advice) -> Value {
        let is_stop = self.events().contains(&SessionEvent::Stopping);
        match (&advice.objection, self.dialect) {
            (Some(reason), Dialect::Cursor) if is_stop => json!({ "followup_message": reason }),
            (Some(reason), _) if is_stop => json!({ "decision": "block", "reason": reason }),
            (Some(reason), Dialect::Cursor) => json!({ "permission": "deny", "agent_message": reason }),
            (Some(reason), Dialect::Gemini | Dialect::Grok) => json!({ "decision": "deny", "reason": reason }),
            (Some(reason), Dialect::Common) => json!({
                "hookSpecificOutput": { "hookEventName": self.event, "permissionDecision": "deny", "permissionDecisionReason": reason },
            }),
            _ if advice.context.is_empty() || !self.takes_context() => json!({}),
            (None, Dialect::Cursor) => json!({ "additional_context": advice.context }),
            (None, _) => {
                json!({ "hookSpecificOutput": { "hookEventName": self.event, "additionalContext": advice.context } })
            }
        }
    }
}

fn first_text<'a>(fields: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| fields.get(key)?.as_str().filter(|text| !text.is_empty()))
}

/// Returns the first and last line that a client's own tool reads, unless it reads the whole file.
fn lines_read(input: &Value) -> Option<[u32; 2]> {
    let number = |keys: &[&str]| keys.iter().find_map(|key| u32::try_from(input[key].as_u64()?).ok());
    let first = number(&["offset", "start_line"]);
    let by_count = number(&["limit"]).map(|count| first.unwrap_or(1).saturating_add(count).saturating_sub(1));
    let last = number(&["end_line"]).or(by_count);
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
