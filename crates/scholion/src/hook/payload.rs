//! Reading a hook's payload: which client sent it, for which session, and of what event.

use std::path::{Path, PathBuf};

use scholion_engine::SessionEvent;
use scholion_model::{Error, Result, prompt, text};
use serde_json::Value;

use super::tool_use::{self, Stage, ToolUse, first_text};
use crate::clients::{CLIENTS, Client, Dialect, Facts};
use crate::environment::variable;

/// The plugin's hooks go by this name, since any client may load them.
const PLUGIN: &str = "plugin";

pub(super) struct Payload {
    pub(super) agent: String,
    pub(super) session: Option<String>,
    pub(super) subagent: Option<String>,
    pub(super) folder: Option<PathBuf>,
    pub(super) transcript: Option<String>,
    pub(super) dialect: Dialect,
    /// The event is as the client spells it.
    pub(super) event: String,
    pub(super) fields: Value,
}

impl Payload {
    /// `wiring` is the name that the hook's command has, and `event` the event if that names one too.
    pub(super) fn read(wiring: &str, event: Option<&str>, input: &[u8]) -> Result<Self> {
        let fields: Option<Value> =
            text::decode(input).and_then(|source| serde_json::from_str(&text::without_half_characters(&source)).ok());
        let fields = fields
            .ok_or_else(|| Error::bad_input("the hook's input is not JSON", "an agent client runs this command"))?;
        let known = client_of(wiring, &fields);
        let (agent, dialect) = known.map_or((wiring, Dialect::Common), |known| (known.name, known.dialect));
        let text = |keys: &[&str]| first_text(&fields, keys).map(str::to_owned);
        let folder = text(&["cwd"]).or_else(|| fields["workspace_roots"][0].as_str().map(str::to_owned));
        // Copilot gives a subagent a session id of its own, and names the parent's beside it. Grok does not.
        let session = text(&["parent_agent_id", "parentAgentId", "session_id", "sessionId", "conversation_id"]);
        let subagent = text(&["agent_id", "agentId"]).or_else(|| text(&["subagentType"]).and(session.clone()));
        let named = text(&["transcript_path", "transcriptPath"]);
        Ok(Self {
            agent: agent.to_owned(),
            folder: folder.map(PathBuf::from).or_else(|| std::env::current_dir().ok()),
            // A subagent's hooks may name a transcript of its own.
            transcript: transcript_of(known, session.as_deref(), named).filter(|_| subagent.is_none()),
            session,
            subagent: subagent.map(|id| text::one_line(&id)),
            dialect,
            event: text(&["hook_event_name", "hookEventName"]).or(event.map(str::to_owned)).unwrap_or_default(),
            fields,
        })
    }

    /// Returns the event as the client spells it, cut short enough for a log.
    pub(super) fn event_name(&self) -> String {
        text::cut_at_word(&text::one_line(&self.event), 40).into_owned()
    }

    /// Returns the event in one spelling, whatever its case and underscores.
    pub(super) fn plain_event(&self) -> String {
        self.event.to_lowercase().replace('_', "")
    }

    pub(super) fn tool_use(&self) -> Option<ToolUse<'_>> {
        let stage = match self.plain_event().as_str() {
            "pretooluse" | "beforetool" => Stage::Before,
            "posttooluse" | "aftertool" => Stage::After,
            "posttoolusefailure" => Stage::Failed,
            _ => return None,
        };
        Some(tool_use::read(&self.fields, stage))
    }

    pub(super) fn events(&self) -> Vec<SessionEvent> {
        if let Some(tool) = self.tool_use() {
            return tool.events();
        }
        let text = |keys: &[&str]| first_text(&self.fields, keys).unwrap_or("");
        let event = match self.plain_event().as_str() {
            "afterfileedit" => SessionEvent::Edited(vec![text(&["file_path"]).into()]),
            // Gemini sends `auto` before every request to its model.
            "precompress" => SessionEvent::Pausing { will_forget: text(&["trigger"]) == "manual" },
            "precompact" => SessionEvent::Pausing { will_forget: true },
            // Qwen drops what is said here, so its subagents hear it after their first tool.
            "subagentstart" if self.dialect != Dialect::Qwen => SessionEvent::SubagentStarted,
            // A subagent's prompt is not the user's, and its end is not the session's.
            _ if self.subagent.is_some() => return Vec::new(),
            "sessionstart" => {
                let source = text(&["source"]);
                SessionEvent::Started {
                    is_new: !matches!(source, "resume" | "compact"),
                    has_forgotten: matches!(source, "compact" | "clear"),
                }
            }
            "userpromptsubmit" | "userpromptsubmitted" | "beforeagent" | "beforesubmitprompt" => {
                // Gemini puts our own words in front of the prompt, and sends a reminder back as one.
                let typed = prompt::typed(text(&["prompt"]).rsplit("</hook_context>").next().unwrap_or(""));
                return Vec::from_iter(typed.map(SessionEvent::Prompted));
            }
            "stop" | "afteragent" | "agentstop" => {
                let words = text(&["last_assistant_message", "lastAssistantMessage", "prompt_response"]);
                let answered = SessionEvent::Answered(words.to_owned());
                return [answered].into_iter().chain(self.may_hold_stop().then_some(SessionEvent::Stopping)).collect();
            }
            "sessionend" => {
                return vec![SessionEvent::Pausing { will_forget: text(&["reason"]) == "clear" }, SessionEvent::Ended];
            }
            _ => return Vec::new(),
        };
        vec![event]
    }

    /// Returns the earlier events that the agent may not have been told of, since this is the first that it can hear.
    pub(super) fn missed_event(&self) -> Option<SessionEvent> {
        self.tool_use().filter(|tool| tool.stage != Stage::Before)?;
        match self.subagent {
            Some(_) => Some(SessionEvent::SubagentStarted),
            None => (self.dialect == Dialect::Grok).then_some(SessionEvent::CatchingUp),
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
                _ => true,
            }
    }
}

/// Several clients run the hooks that were written for Claude Code too, so the payload says more than the wiring's name.
fn client_of(wiring: &str, fields: &Value) -> Option<&'static Facts> {
    let by_key = CLIENTS.iter().find(|known| known.payload_key.is_some_and(|key| fields.get(key).is_some()));
    if by_key.is_some() || !["claude", PLUGIN].contains(&wiring) {
        return by_key.or_else(|| CLIENTS.iter().find(|known| known.name == wiring));
    }
    // Neither Claude Code's payloads nor Codex's have a time.
    let has_set_its_variable = |known: &&Facts| known.hook_variable.is_some_and(|name| variable(name).is_some());
    let by_variable = CLIENTS.iter().filter(|_| fields.get("timestamp").is_some()).find(has_set_its_variable);
    let is_rollout = first_text(fields, &["transcript_path"]).is_some_and(|path| path.contains("/rollout-"));
    let is_codex = wiring == PLUGIN && (is_rollout || fields.get("turn_id").is_some());
    by_variable.or(if is_codex { Client::Codex } else { Client::Claude }.facts())
}

fn transcript_of(client: Option<&Facts>, session: Option<&str>, named: Option<String>) -> Option<String> {
    let in_its_folder = |client: &Facts, start: &str, end: Option<&str>| {
        let start = Some(client.transcripts_folder()?.join(start)).filter(|start| start.exists())?;
        let mut path = start.join(session.filter(|id| Path::new(id).file_name() == Some(id.as_ref()))?);
        path.extend(end);
        path.to_str().map(str::to_owned)
    };
    match client {
        // Grok names a file of updates for its display, which lies beside the conversation.
        Some(client) if client.is(Client::Grok) => Some(named?.replace("/updates.jsonl", "/chat_history.jsonl")),
        Some(client) if client.is(Client::Copilot) => {
            named.or_else(|| in_its_folder(client, "session-state", Some("events.jsonl")))
        }
        Some(client) if client.is(Client::Opencode) => in_its_folder(client, "opencode.db", None),
        _ => named,
    }
}
