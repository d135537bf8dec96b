//! The demo's first part: a session that never called `av`, and what the next one is told.

use std::time::UNIX_EPOCH;

use scholion_model::{Result, Time};
use serde_json::{Value, json};

use super::FEES;
use super::stage::Stage;

const SESSION: &str = "7d3c9a52-41be-4f0a-9c11-5e8b2d6f0a37";
const FLAT: &str = "return FLAT_FEE";
const ROUNDED: &str = "return Decimal(0) if round(total) >= 50 else FLAT_FEE";

impl Stage<'_> {
    pub(super) fn play_capture(&mut self) -> Result<()> {
        self.say("An hour ago claude worked here, in a made-up session. It was corrected, and later hit a rate limit")?;
        self.print("# It never called av. Setting av up reads its transcript\n")?;
        self.write_transcript()?;
        self.av("you", &["init", "--no-wire", "--no-serve"], 0)?;

        self.say("Another agent, codex, carries on from where that session died")?;
        self.av("codex", &["resume"], 0)?;

        self.say("It makes the very edit that was taken back, and its hook tells it so")?;
        self.write("shop/fees.py", &FEES.replace(FLAT, ROUNDED))?;
        let patch = json!({"command": "*** Begin Patch\n*** Update File: shop/fees.py\n*** End Patch"});
        let event = json!({"hook_event_name": "PostToolUse", "session_id": "next", "tool_name": "apply_patch", "tool_input": patch});
        self.hook("codex", &event)?;
        self.write("shop/fees.py", FEES)
    }

    /// Writes it as Claude Code does, and where.
    fn write_transcript(&self) -> Result<()> {
        let file = self.folder.join("shop/fees.py");
        let edit = |old, new| ("Edit", json!({"file_path": file, "old_string": old, "new_string": new}));
        let call = |id: &str, (tool, input): (&str, Value), is_error: bool, output: &str| {
            let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output});
            vec![
                ("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}])),
                ("user", json!([result])),
            ]
        };
        let says = |words: &str| vec![("assistant", json!([{"type": "text", "text": words}]))];
        let todos = json!({"todos": [{"content": "Compare the exact total with 50", "status": "in_progress"}]});
        let turns = [
            vec![("user", json!("Waive the shipping fee once the discounted total reaches 50"))],
            call("1", edit(FLAT, ROUNDED), false, "Updated"),
            says("Shipping is now free from 50."),
            vec![("user", json!("No, never round the total first, 49.50 would ship free"))],
            call("2", edit(ROUNDED, FLAT), false, "Updated"),
            call("3", ("TodoWrite", todos), false, "Saved"),
            says("I have taken that back. Next I will compare the exact total, and test 49.99 and 50.00."),
        ];
        let now = Time(UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64));
        let line = |((role, content), second): ((&str, Value), i64)| {
            let (at, message) = (now.plus_secs(second - 3600), json!({"role": role, "content": content}));
            format!(
                "{}\n",
                json!({"type": role, "sessionId": SESSION, "cwd": self.folder, "timestamp": at, "message": message})
            )
        };
        let project = self.folder.to_string_lossy().replace(|it: char| !it.is_alphanumeric(), "-");
        let text: String = turns.concat().into_iter().zip(0..).map(line).collect();
        self.write(&format!("../.claude/projects/{project}/{SESSION}.jsonl"), &text)
    }
}
