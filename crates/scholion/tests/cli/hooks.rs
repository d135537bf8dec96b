//! What each client's hooks tell an agent, from payloads as the clients send them.

use std::path::Path;

use serde_json::{Value, json};

use crate::world::*;

/// One session of one client.
#[derive(Clone)]
pub(crate) struct Agent {
    /// The shell that the client gives it.
    pub(crate) shell: Shell,
    client: &'static str,
    common: Value,
}

pub(crate) fn agent(shell: &Shell, client: &'static str, session: &str) -> Agent {
    Agent {
        shell: shell.agent(client).session(session),
        client,
        common: json!({"session_id": session, "cwd": shell.dir}),
    }
}

impl Agent {
    pub(crate) fn with_transcript(mut self, path: &Path) -> Self {
        self.common["transcript_path"] = json!(path);
        self
    }

    #[track_caller]
    pub(crate) fn send(&self, event: &str, mut fields: Value) -> Value {
        fields.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        fields["hook_event_name"] = json!(event);
        let bare = self.shell.without("AV_AGENT").without("AV_SESSION").cd("/");
        let run = bare.pipe(&format!("hook {}", self.client), fields.to_string());
        assert_eq!(run.stderr, "");
        serde_json::from_str(&run.ok()).unwrap()
    }

    /// The context that an event adds; empty if the answer is `{}`.
    #[track_caller]
    pub(crate) fn told(&self, event: &str, fields: Value) -> String {
        let answer = self.send(event, fields);
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("");
        let expected = json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}});
        assert_eq!(answer, if context.is_empty() { json!({}) } else { expected });
        context.to_owned()
    }

    #[track_caller]
    pub(crate) fn start(&self, source: &str) -> String {
        self.told("SessionStart", json!({"source": source}))
    }

    #[track_caller]
    pub(crate) fn prompt(&self, prompt: &str) -> String {
        self.told("UserPromptSubmit", json!({"prompt": prompt}))
    }

    #[track_caller]
    pub(crate) fn after(&self, tool: &str, place: &Shell, path: &str) -> String {
        self.told("PostToolUse", json!({"tool_name": tool, "tool_input": {"file_path": place.dir.join(path)}}))
    }

    #[track_caller]
    pub(crate) fn ran(&self, command: &str, output: &str) -> String {
        self.told(
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}),
        )
    }

    #[track_caller]
    pub(crate) fn stop(&self) -> Value {
        self.send("Stop", json!({"stop_hook_active": false}))
    }
}

#[test]
fn a_new_session_starts_with_what_the_last_one_left() {
    let shop = shop();
    shop.av("convention add --summary 'Money is Decimal' --required");
    shop.agent("gemini").start("Express").av("handoff --remaining 'All of it'");
    shop.record("attempt", "shop/fees.py:shipping", "Floats miss 50");
    shop.av("handoff --remaining 'Update the cart docs'");
    let pack = agent(&shop, "claude", "s2").start("startup");
    for part in [
        "Remaining: Update the cart docs",
        "attempt, failed: Floats miss 50",
        "Money is Decimal",
        "av record --kind",
        "av handoff --done",
    ] {
        assert_has(&pack, part);
    }
    assert_has(
        &shop.stable(&pack),
        "- express (handed_off, gemini), last active 0000-00-00 00:00 UTC; av claim express\n",
    );
    assert!(tokens(&pack) <= 800);
}

#[test]
fn the_last_prompt_and_edits_stand_in_for_a_missing_handoff_for_a_week() {
    let shop = shop();
    let first = agent(&shop, "claude", "s1");
    first.start("startup");
    first.prompt("Waive the fee; log in with DB_PASSWORD=hunter22");
    first.after("Edit", &shop, "shop/fees.py");
    let pack = agent(&shop, "codex", "s2").start("startup");
    assert_has(&pack, "Waive the fee; log in with DB_PASSWORD=[redacted]\nIt edited: shop/fees.py\n");
    assert_lacks(&first.start("resume"), "Last session");
    assert_lacks(&shop.av("export"), "Waive the fee");

    first.shell.av("handoff --remaining Tests");
    assert_lacks(&agent(&shop, "codex", "s3").start("startup"), "Last session");
    first.prompt("One more thing");
    shop.sql("UPDATE sessions SET active_at = active_at - 8 * 86400000");
    assert_lacks(&agent(&shop, "codex", "s4").start("startup"), "One more thing");
    assert_eq!(shop.sql("SELECT COUNT(*) FROM sessions").unwrap(), 1);
}

#[test]
fn an_opened_files_records_come_once_for_each_context() {
    let shop = shop();
    shop.agent("codex").record("attempt", "shop/fees.py:shipping", "Floats miss 50");
    let claude = agent(&shop, "claude", "s1");
    claude.shell.record("note", "shop/fees.py:tax", "My own note");
    let told = claude.after("Read", &shop, "shop/fees.py");
    assert_has(&told, "authority: none");
    assert_has(&told, "Floats miss 50");
    assert_lacks(&told, "My own note");
    assert_eq!([claude.after("Read", &shop, "shop/fees.py"), claude.after("Read", &shop, "shop/cart.py")], ["", ""]);
    assert_has(&claude.shell.av("context --goal 'floats miss'"), "(sent earlier)");

    let mut subagent = claude.clone();
    subagent.common["agent_id"] = json!("a1");
    assert_has(&subagent.after("Read", &shop, "shop/fees.py"), "My own note");
    let after_compaction = claude.start("compact");
    assert_has(&after_compaction, "Floats miss 50");
    assert_has(&after_compaction, "My own note");

    assert_has(&agent(&shop, "codex", "s2").ran("cd shop && sed -n '1,9p' fees.py", ""), "Floats miss 50");
    let gemini = agent(&shop, "gemini", "s3");
    let read = json!({"tool_name": "read_file", "tool_input": {"file_path": "shop/fees.py"}});
    assert_eq!(gemini.told("BeforeTool", read.clone()), "");
    assert_has(&gemini.told("AfterTool", read.clone()), "Floats miss 50");
    gemini.send("PreCompress", json!({"trigger": "auto"}));
    assert_eq!(gemini.told("AfterTool", read), "");
}

#[test]
fn with_a_great_deal_to_say_the_most_important_comes_within_the_caps() {
    let shop = shop();
    let line =
        |summary: String| json!({"kind": "note", "summary": summary, "anchors": ["shop/fees.py"]}).to_string() + "\n";
    let filler = (0..300).map(|number| line(format!("Remark {number} on nothing {}", "very much ".repeat(15))));
    let input: String = [line("Refunds keep their postage".to_owned())].into_iter().chain(filler).collect();
    shop.agent("codex").pipe("record --input -", input).ok();
    let claude = agent(&shop, "claude", "s1");
    assert_eq!(claude.prompt("refunds"), "");
    let told = claude.after("Read", &shop, "shop/fees.py");
    assert!(tokens(&told) <= 400 && told.lines().nth(2).unwrap().contains("Refunds keep"), "{told}");
    assert_has(&told, "more: av why shop/fees.py");

    for number in 0..70 {
        shop.av(&format!("convention add --required --summary 'Rule {number}: {}'", "internationalisation ".repeat(9)));
    }
    let pack = claude.start("clear");
    assert!(pack.len() < 10_000 && pack.contains("Rule 0:"), "{pack}");
}

#[test]
fn a_prompt_brings_up_only_a_clear_match() {
    let shop = shop();
    shop.agent("codex").record("attempt", "", "Caching exchange rates in Redis served stale prices");
    let claude = agent(&shop, "claude", "s1");
    for prompt in ["go on", "please fix the failing tests", "show the prices of the cart on the invoice page"] {
        assert_eq!(claude.prompt(prompt), "");
    }
    assert_has(&claude.prompt("Could we cache the exchange rates to make checkout faster?"), "served stale prices");
    assert_eq!(claude.prompt("Cache the exchange rates"), "");
}

#[test]
fn an_edit_is_checkpointed_and_one_in_the_wrong_folder_is_pointed_out() {
    let shop = shop();
    let claude = agent(&shop, "claude", "s1");
    let task = claude.shell.start("Free shipping");
    assert_eq!(claude.after("Edit", task.edit("shop/fees.py", "= 5", "= 0"), "shop/fees.py"), "");
    wait_until(|| shop.exported("checkpoint").len() == 2);
    assert_has(&claude.after("Write", &shop, "shop/new/a.py"), task.dir.to_str().unwrap());
    for (count, event) in [(3, "PreCompact"), (4, "SessionEnd")] {
        task.write("notes.txt", event);
        assert_eq!(claude.told(event, json!({})), "");
        wait_until(|| shop.exported("checkpoint").len() == count);
    }
}

#[test]
fn a_lost_claim_is_told_at_once_and_denies_edits() {
    let shop = shop();
    let (claude, gemini) = (agent(&shop, "claude", "s1"), agent(&shop, "gemini", "s2"));
    let task = claude.shell.start("Free shipping");
    let edit = |tool: &str| json!({"tool_name": tool, "tool_input": {"file_path": task.dir.join("shop/fees.py")}});
    assert_eq!(claude.send("PreToolUse", edit("Edit")), json!({}));
    shop.agent("gemini").av("claim free-shipping --force");
    assert_has(&claude.after("Read", &task, "README.md"), "claim_lost");
    assert_has(&claude.after("Edit", &task, "README.md"), "belongs to gemini");
    let by_shell = json!({"tool_name": "Bash", "tool_input": {"command": format!("cd {} && sed -i s/a/b/ README.md", task.dir.display())}});
    for call in [edit("Edit"), by_shell] {
        assert_eq!(claude.send("PreToolUse", call)["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    assert_eq!(gemini.send("BeforeTool", edit("replace")), json!({}));
    claude.shell.av("claim free-shipping --force");
    assert_eq!(gemini.send("BeforeTool", edit("replace"))["decision"], "deny");
    assert_eq!(claude.send("PreToolUse", edit("Edit")), json!({}));
}

#[test]
fn a_session_is_asked_once_why_it_changed_what_it_did() {
    let shop = shop();
    shop.edit("shop/cart.py", "self.sum +", "1 +");
    let claude = agent(&shop, "claude", "s1");
    claude.start("startup");
    assert_eq!(claude.stop(), json!({}));
    shop.edit("shop/fees.py", "return FLAT", "return 0").edit("shop/fees.py", "/ 5", "/ 4");
    claude.shell.record("decision", "shop/fees.py:tax", "The rate went up");
    assert_eq!(agent(&shop.env("AV_STOP_REMINDER", "0"), "claude", "s1").stop(), json!({}));
    let answers = in_parallel(5, |_| claude.stop());
    let [block] = answers.iter().filter(|answer| **answer != json!({})).collect::<Vec<_>>()[..] else {
        panic!("{answers:?}")
    };
    assert_eq!(block["decision"], "block");
    assert_has(&text(&block["reason"]), "why you changed shop/fees.py:shipping. ");

    claude.after("Edit", &shop, "shop/fees.py");
    shop.commit("Free");
    claude.start("compact");
    assert_has(&text(&claude.stop()["reason"]), "shop/fees.py:shipping");
}

#[test]
fn clients_that_run_claudes_hooks_are_answered_in_their_own_way() {
    let shop = shop();
    shop.record("attempt", "shop/fees.py", "Floats miss 50");
    let send = |fields: Value| {
        serde_json::from_str::<Value>(&shop.without("AV_AGENT").pipe("hook claude", fields.to_string()).ok()).unwrap()
    };
    let cursor = |event| json!({"cursor_version": "2", "conversation_id": "c", "workspace_roots": [shop.dir], "hook_event_name": event, "status": "completed"});
    assert_has(&text(&send(cursor("sessionStart"))["additional_context"]), "Floats miss 50");
    assert_eq!(send(json!({"hookEventName": "session_start", "sessionId": "g", "cwd": shop.dir})), json!({}));
    assert_has(&shop.agent("grok").session("g").av("context"), "Floats miss 50");
    shop.edit("shop/cart.py", "self.sum +", "1 +");
    assert_has(&text(&send(cursor("stop"))["followup_message"]), "Cart.total");
    assert_eq!(send(cursor("stop")), json!({}));
}

#[test]
fn a_hook_never_fails_and_is_silent_outside_registered_repos() {
    let unregistered = world().repo("other");
    assert_eq!(agent(&unregistered, "claude", "s").start("startup"), "");
    assert!(!unregistered.cd("..").has("av"));

    let shop = shop();
    assert_eq!(agent(&shop.repo("../other"), "claude", "s").start("startup"), "");
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": shop.dir}).to_string();
    for input in [
        &b""[..],
        b"\xff\0junk",
        b"[1]",
        br#"{"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": 3}"#,
        "[".repeat(99_999).as_bytes(),
    ] {
        assert_eq!(shop.pipe("hook claude", input).ok(), "{}\n");
    }
    for line in ["hook", "hook claude --nothing", "--agent ../x hook claude"] {
        assert_eq!(shop.pipe(line, &start).ok(), "{}\n");
    }

    // The lock is held throughout, so an answer means that the hook did not wait for it.
    shop.record("attempt", "", "Floats miss 50");
    let database = shop.database();
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_has(&shop.pipe("hook claude", &start).ok(), "Floats miss 50");
    drop(database);
    shop.cd("../av").write("scholion.db", "not a database, and long enough to have a header of sorts".repeat(9));
    assert_eq!(shop.pipe("hook claude", &start).ok(), "{}\n");
}

#[test]
fn old_sessions_are_never_read_through() {
    let shop = shop();
    let plan = |query: &str| {
        shop.database().query_row(&format!("EXPLAIN QUERY PLAN {query}"), [], |row| row.get::<_, String>(3)).unwrap()
    };
    let claude = agent(&shop, "claude", "old");
    claude.prompt("An old prompt");
    let copies = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
        INSERT INTO sessions SELECT i, machine, repo_id, agent, root, task_id, head, found, 'Older', edited, 0, 0, 0, NULL, active_at - i, NULL, NULL, 0, NULL FROM n, sessions";
    shop.database().execute(copies, []).unwrap();
    assert_has(&agent(&shop, "claude", "new").start("startup"), "An old prompt");
    assert_has(
        &plan("SELECT * FROM sessions WHERE machine = '' AND active_at >= 0 ORDER BY active_at DESC LIMIT 32"),
        "USING INDEX sessions_by_time",
    );
}

#[test]
fn wrap_gives_the_pack_in_a_file_then_checkpoints_and_passes_the_exit_code_on() {
    let shop = shop();
    let task = shop.start("Free shipping");
    let run = task.run("wrap -- sh -c 'cp $AV_CONTEXT_FILE seen.md; echo out; exit 7'");
    assert_eq!((run.code, run.stdout.as_str()), (Some(7), "out\n"));
    assert_has(&task.read("seen.md"), "Free shipping (open, claude)");
    assert_eq!(shop.exported("checkpoint").len(), 2);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../integrations/generic/av-wrap.sh");
    assert_eq!(finish(&mut task.command(script, "sh -c 'kill -TERM $$'"), b"").code, Some(143));
    task.refused("wrap -- no-such-program", 2, "bad_input");
}
