//! Claude Code's transcripts.

use std::collections::VecDeque;
use std::path::Path;

use scholion_model::prompt;
use serde_json::Value;

use super::format::{
    Call, Calls, Format, MOST_WAITING, Reader, Row, full_path, items, number_after, open_todos, text, texts, time,
};
use crate::event::{Edit, Event, Header, Run, Step};

pub(super) const FORMAT: Format = Format {
    client: "claude",
    header,
    preamble: &["summary", "file-history-snapshot", "queue-operation", "progress", "attachment", "permission-mode"],
    reader: |header| {
        let (session, folder) = (header.session.clone(), header.folder.clone().unwrap_or_default());
        Box::new(Claude { session, folder, ..Claude::default() })
    },
};

const MOST_TASKS: usize = 200;

fn header(row: &Value, _: &Path) -> Option<Header> {
    let is_turn = matches!(text(&row["type"]), "user" | "assistant") && !row["message"]["content"].is_null();
    is_turn.then_some(Header {
        session: row["sessionId"].as_str()?.to_owned(),
        folder: row["cwd"].as_str().map(str::to_owned),
        started_at: time(&row["timestamp"]),
        is_subagent: row["isSidechain"] == true,
        ..Header::default()
    })
}

#[derive(Default)]
struct Claude {
    session: String,
    folder: String,
    calls: Calls,
    /// The person typed these while the agent worked. Each may yet be taken back, or come again as a turn.
    queued: VecDeque<Event>,
    /// These are the open items of `TaskCreate`, each with its number.
    tasks: Vec<(String, String)>,
}

impl Reader for Claude {
    fn read(&mut self, row: &Row, events: &mut Vec<Event>) {
        let (fields, kind) = (&row.fields, text(&row.fields["type"]));
        if kind == "queue-operation" {
            return self.read_queue(row, events);
        }
        if !matches!(kind, "user" | "assistant") {
            return;
        }
        for (known, key) in [(&mut self.session, "sessionId"), (&mut self.folder, "cwd")] {
            if let Some(new) = fields[key].as_str() {
                new.clone_into(known);
            }
        }
        let content = &fields["message"]["content"];
        let is_aside =
            ["isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage"].iter().any(|key| fields[key] == true);
        if kind == "assistant" && !is_aside && fields["message"]["model"] != "<synthetic>" {
            events
                .extend(texts(content).into_iter().map(|said| row.event(&self.session, Step::Agent(said.to_owned()))));
        } else if kind == "user" && !is_aside {
            let typed: Vec<String> = texts(content).into_iter().filter_map(prompt::typed).collect();
            if !typed.is_empty() {
                let typed = typed.join("\n");
                self.queued.retain(|queued| !matches!(&queued.step, Step::User(words) if typed.contains(words)));
                self.finish(events);
                events.push(row.event(&self.session, Step::User(typed)));
            }
        }
        for block in items(content) {
            if block["type"] == "tool_use" {
                self.calls.add(&block["id"], &block["name"], block["input"].clone());
            } else if block["type"] == "tool_result"
                && let Some(call) = self.calls.take(&block["tool_use_id"])
            {
                let steps = self.steps_of(&call, block, &fields["toolUseResult"]);
                events.extend(steps.into_iter().map(|step| row.event(&self.session, step)));
            }
        }
    }

    fn finish(&mut self, events: &mut Vec<Event>) {
        events.extend(self.queued.drain(..));
    }
}

impl Claude {
    fn read_queue(&mut self, row: &Row, events: &mut Vec<Event>) {
        match text(&row.fields["operation"]) {
            "enqueue" if self.queued.len() < MOST_WAITING => {
                let typed = prompt::typed(&texts(&row.fields["content"]).join("\n"));
                let typed = typed.filter(|typed| !typed.starts_with('/'));
                self.queued.extend(typed.map(|typed| row.event(&self.session, Step::User(typed))));
            }
            "remove" => events.extend(self.queued.pop_front()),
            "popAll" => self.queued.clear(),
            _ => {}
        }
    }

    fn steps_of(&mut self, Call { tool, input, .. }: &Call, result: &Value, detail: &Value) -> Vec<Step> {
        let output = || texts(&result["content"]).join("\n");
        let run = |output: String, exit_code| {
            Step::Run(Run { command: text(&input["command"]).to_owned(), output, exit_code })
        };
        if result["is_error"] == true {
            let output = output();
            if output.starts_with("The user doesn't want") {
                let reason = output.split_once("the user said:").and_then(|(_, reason)| prompt::typed(reason));
                let is_of_change = matches!(tool.as_str(), "Edit" | "MultiEdit" | "Write");
                return Vec::from_iter(reason.map(|reason| Step::Refusal { reason, is_of_change }));
            }
            let code =
                number_after(&output, "Exit code ").filter(|_| tool == "Bash" && output.starts_with("Exit code"));
            let code = code.filter(|_| !output.contains("[Request interrupted"));
            let printed = output.split_once('\n').map_or("", |(_, printed)| printed);
            return Vec::from_iter(code.map(|code| run(printed.to_owned(), code)));
        }

        let path = full_path(&self.folder, input["file_path"].as_str().unwrap_or(text(&input["notebook_path"])));
        let original = detail["originalFile"].as_str().map(str::to_owned);
        let replacement = |input: &Value| Edit {
            path: path.clone(),
            old: text(&input["old_string"]).to_owned(),
            new: text(&input["new_string"]).to_owned(),
            ..Edit::default()
        };
        match tool.as_str() {
            "Bash" if input["run_in_background"] == true || detail["interrupted"] == true => Vec::new(),
            "Bash" => vec![run(output(), 0)],
            "Read" => vec![Step::Read(path)],
            "Edit" | "NotebookEdit" => vec![Step::Edit(Edit { original, ..replacement(input) })],
            "MultiEdit" => items(&input["edits"]).iter().map(replacement).map(Step::Edit).collect(),
            "Write" => {
                let (old, new) = (original.clone().unwrap_or_default(), text(&input["content"]).to_owned());
                vec![Step::Edit(Edit { path, old, new, is_whole_file: true, original })]
            }
            "TodoWrite" => vec![open_todos(&input["todos"], "content")],
            "TaskCreate" | "TaskUpdate" => vec![self.change_task(input, &output())],
            _ => Vec::new(),
        }
    }

    /// A new item's number is only in the result.
    fn change_task(&mut self, input: &Value, output: &str) -> Step {
        let named = input["taskId"].as_u64().map_or(text(&input["taskId"]).to_owned(), |number| number.to_string());
        if named.is_empty() && self.tasks.len() < MOST_TASKS {
            let number = output.split_once('#').map_or("", |(_, rest)| rest).chars().take_while(char::is_ascii_digit);
            self.tasks.push((number.collect(), text(&input["subject"]).to_owned()));
        } else if matches!(text(&input["status"]), "completed" | "deleted") {
            self.tasks.retain(|(number, _)| *number != named);
        } else if let Some(subject) = input["subject"].as_str()
            && let Some((_, title)) = self.tasks.iter_mut().find(|(number, _)| *number == named)
        {
            subject.clone_into(title);
        }
        Step::Todos(self.tasks.iter().map(|(_, title)| title.clone()).collect())
    }
}
