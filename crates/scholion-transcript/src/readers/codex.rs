//! Codex's transcripts, which it calls rollouts.

use std::path::Path;

use scholion_model::{prompt, text::shell_word};
use serde_json::Value;

use super::format::{Call, Calls, Format, Reader, Row, full_path, items, number_after, open_todos, text, texts, time};
use super::patch;
use crate::event::{Event, Header, Run, Step};

pub(super) const FORMAT: Format = Format {
    client: "codex",
    header,
    preamble: &[],
    reader: |header| {
        let (session, folder) = (header.session.clone(), header.folder.clone().unwrap_or_default());
        Box::new(Codex { session, folder, calls: Calls::default(), last_words: None })
    },
};

fn header(row: &Value, _: &Path) -> Option<Header> {
    let meta = &row["payload"];
    (row["type"] == "session_meta").then_some(Header {
        session: meta["id"].as_str()?.to_owned(),
        folder: meta["cwd"].as_str().map(str::to_owned),
        started_at: time(row.get("timestamp").unwrap_or(&meta["timestamp"])),
        forked_from: meta["forked_from_id"].as_str().map(str::to_owned),
        is_subagent: !meta["source"]["subagent"].is_null(),
        ..Header::default()
    })
}

struct Codex {
    session: String,
    folder: String,
    calls: Calls,
    /// Some versions write each message twice, once for the model and once for the screen.
    last_words: Option<Step>,
}

impl Reader for Codex {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let payload = &row.fields["payload"];
        if let Some(folder) = payload["cwd"].as_str().filter(|_| row.fields["type"] == "turn_context") {
            folder.clone_into(&mut self.folder);
        }
        let steps = match (text(&payload["type"]), text(&payload["role"])) {
            ("message", "user") => self.once(user(&payload["content"])),
            ("user_message", _) => self.once(user(&payload["message"])),
            ("message", "assistant") => self.once(Some(Step::Agent(texts(&payload["content"]).join("\n")))),
            ("agent_message", _) => self.once(Some(Step::Agent(text(&payload["message"]).to_owned()))),
            ("function_call" | "custom_tool_call", _) => {
                let input =
                    serde_json::from_str(text(&payload["arguments"])).unwrap_or_else(|_| payload["input"].clone());
                self.calls.add(&payload["call_id"], &payload["name"], input);
                Vec::new()
            }
            ("function_call_output" | "custom_tool_call_output", _) => match self.calls.take(&payload["call_id"]) {
                Some(call) => self.steps_of(&call, &texts(&payload["output"]).join("\n")),
                None => Vec::new(),
            },
            ("item_completed", _) => Vec::from_iter(self.late_run(&payload["item"])),
            _ => Vec::new(),
        };
        events.extend(steps.into_iter().map(|step| row.event(&self.session, step)));
    }
}

impl Codex {
    fn once(&mut self, words: Option<Step>) -> Vec<Step> {
        if words.is_none() || words == self.last_words {
            return Vec::new();
        }
        self.last_words.clone_from(&words);
        Vec::from_iter(words)
    }

    fn steps_of(&self, Call { tool, input, .. }: &Call, result: &str) -> Vec<Step> {
        if tool == "update_plan" {
            return vec![open_todos(&input["plan"], "step")];
        }
        let (exit_code, output) = outcome(result);
        let command = script(input.get("cmd").or(input.get("command")).or(input.get("input")).unwrap_or(input));
        let is_shell = matches!(tool.as_str(), "exec_command" | "shell" | "shell_command" | "container.exec");
        if command.contains("*** Begin Patch") && (is_shell || tool == "apply_patch") {
            let is_applied = exit_code.map_or(output.starts_with("Success"), |code| code == 0);
            let folder = full_path(&self.folder, text(&input["workdir"]));
            return patch::edits(&command, &folder).into_iter().filter(|_| is_applied).map(Step::Edit).collect();
        }
        let run = exit_code.filter(|_| is_shell).map(|exit_code| Step::Run(Run { command, output, exit_code }));
        Vec::from_iter(run)
    }

    /// A command that outlasts its call ends in an item of its own.
    fn late_run(&self, item: &Value) -> Option<Step> {
        let is_waiting = self.calls.0.iter().any(|call| item["id"] == call.id);
        let exit_code = item["exit_code"].as_i64().filter(|_| item["type"] == "CommandExecution" && !is_waiting)?;
        let output = text(&item["aggregated_output"]).to_owned();
        Some(Step::Run(Run { command: script(&item["command"]), output, exit_code }))
    }
}

fn user(content: &Value) -> Option<Step> {
    let typed: Vec<String> = texts(content).into_iter().filter_map(prompt::typed).collect();
    (!typed.is_empty()).then(|| Step::User(typed.join("\n")))
}

/// A command is one string, or a list of words that mostly starts a shell.
fn script(command: &Value) -> String {
    match items(command) {
        [] => text(command).to_owned(),
        [_, flags, script] if matches!(text(flags), "-c" | "-lc") => text(script).to_owned(),
        [program, patch] if program == "apply_patch" => text(patch).to_owned(),
        words => words.iter().map(|word| shell_word(text(word))).collect::<Vec<_>>().join(" "),
    }
}

/// Returns the exit code, if the command has ended, and what it printed. Older versions give both as JSON.
fn outcome(result: &str) -> (Option<i64>, String) {
    if let Ok(fields @ Value::Object(_)) = serde_json::from_str(result) {
        return (fields["metadata"]["exit_code"].as_i64(), text(&fields["output"]).to_owned());
    }
    let (head, output) = result.split_once("Output:\n").unwrap_or((result, result));
    let code = number_after(head, "Process exited with code ").or_else(|| number_after(head, "Exit code: "));
    match code {
        None if output.starts_with("Exit code: ") && output.len() < result.len() => {
            (number_after(output, "Exit code: "), output.to_owned())
        }
        code => (code, output.to_owned()),
    }
}
