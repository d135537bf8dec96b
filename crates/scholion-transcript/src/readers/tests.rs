use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::tests_of_more_clients::{copilot_rows, cursor_rows, grok_rows, pi_rows, qwen_rows};
use crate::lines::LONGEST_LINE;
use crate::testing::*;
use crate::{Event, Learner, Position, Progress, Recap, Step, Transcript};

const WHEN: &str = "2026-03-01T10:00:00Z";

pub(super) fn jsonl(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

pub(super) fn saved(content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session.jsonl");
    std::fs::write(&path, content).unwrap();
    (folder, path)
}

pub(super) fn read_from(start: Position, content: impl AsRef<[u8]>) -> (Vec<Event>, Progress) {
    let ((_folder, path), mut events) = (saved(content), Vec::new());
    let mut collect = |event| {
        events.push(event);
        Ok(())
    };
    let progress = Transcript::open(&path).unwrap().unwrap().read(start, &mut collect).unwrap();
    (events, progress)
}

pub(super) fn steps(content: impl AsRef<[u8]>) -> Vec<Step> {
    read_from(Position::default(), content).0.into_iter().map(|event| event.step).collect()
}

pub(super) fn todos(titles: &[&str]) -> Step {
    Step::Todos(titles.iter().map(|title| (*title).to_owned()).collect())
}

fn claude_turn(role: &str, content: Value) -> Value {
    json!({"type": role, "sessionId": "s1", "cwd": "/shop", "timestamp": WHEN, "message": {"content": content}})
}

fn claude_call(id: &str, tool: &str, input: Value) -> Value {
    claude_turn("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]))
}

fn claude_result(id: &str, is_error: bool, output: &str) -> Value {
    claude_turn("user", json!([{"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output}]))
}

fn claude_rows() -> Vec<Value> {
    let change = json!({"file_path": "fees.py", "old_string": "5", "new_string": "0"});
    let mut summary = claude_turn("user", json!("No, a model wrote this"));
    summary["isCompactSummary"] = json!(true);
    vec![
        json!({"type": "file-history-snapshot"}),
        claude_turn("user", json!("<system-reminder>No, never</system-reminder>Waive the fee")),
        claude_turn("assistant", json!([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "On it."}])),
        claude_call("a", "Bash", json!({"command": "pytest"})),
        claude_call("b", "Edit", change.clone()),
        claude_call("c", "Bash", json!({"command": "pytest cart"})),
        claude_result("b", false, "Updated"),
        claude_result("a", true, "Exit code 1\nIt broke"),
        claude_result("c", true, "<tool_use_error>Sibling tool call errored</tool_use_error>"),
        claude_call("d", "Edit", change.clone()),
        claude_result("d", true, "String to replace not found"),
        claude_call("e", "Edit", change),
        claude_result("e", true, "The user doesn't want to proceed. To tell you how, the user said:\nUse Decimal"),
        claude_turn("user", json!("<task-notification>No, it failed</task-notification>")),
        summary,
        json!({"type": "queue-operation", "operation": "enqueue", "content": "Taken back"}),
        json!({"type": "queue-operation", "operation": "popAll"}),
        json!({"type": "queue-operation", "operation": "enqueue", "content": "And the tax"}),
        json!({"type": "queue-operation", "operation": "remove"}),
        claude_call("f", "TaskCreate", json!({"subject": "Test it"})),
        claude_result("f", false, "Task #7 created"),
        claude_call("g", "TaskUpdate", json!({"taskId": "7", "status": "completed"})),
        claude_result("g", false, "Updated"),
    ]
}

fn codex_rows() -> Vec<Value> {
    let item = |payload: Value| json!({"type": "response_item", "timestamp": WHEN, "payload": payload});
    let said = |role: &str, text: &str| item(json!({"type": "message", "role": role, "content": [{"text": text}]}));
    let call = |id: &str, name: &str, arguments: Value| {
        item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))
    };
    let result =
        |id: &str, output: &str| item(json!({"type": "function_call_output", "call_id": id, "output": output}));
    let patch =
        "*** Begin Patch\n*** Update File: fees.py\n@@\n def fee():\n-    return 5\n+    return 0\n*** End Patch";
    vec![
        json!({"type": "session_meta", "timestamp": WHEN, "payload": {"id": "s1", "cwd": "/shop"}}),
        said("developer", "No, you are an agent"),
        said("user", "# AGENTS.md instructions for /shop\nNever use floats"),
        said("user", "Waive the fee"),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Waive the fee"}}),
        said("assistant", "On it."),
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch})),
        item(json!({"type": "custom_tool_call_output", "call_id": "a", "output": "Success. Updated fees.py"})),
        call("b", "apply_patch", json!({"input": patch})),
        result("b", "apply_patch verification failed"),
        call("c", "exec_command", json!({"cmd": "pytest"})),
        result("c", "Wall time: 1 s\nProcess exited with code 1\nOutput:\nIt broke"),
        call("d", "shell", json!({"command": ["bash", "-lc", "make"]})),
        result("d", r#"{"output": "Built", "metadata": {"exit_code": 0}}"#),
        call("e", "exec_command", json!({"cmd": "make serve"})),
        result("e", "Process running with session ID 4\nOutput:\n"),
        call("f", "update_plan", json!({"plan": [{"step": "Edit", "status": "completed"}, {"step": "Test it"}]})),
        result("f", "Plan updated"),
    ]
}

fn gemini_messages() -> Vec<Value> {
    let output = json!([{"functionResponse": {"response": {"output": "Output: It broke\nExit Code: 1"}}}]);
    let change = json!({"file_path": "/shop/fees.py", "old_string": "5", "new_string": "0"});
    let calls = json!([
        {"id": "a", "name": "replace", "status": "success", "args": change},
        {"id": "b", "name": "run_shell_command", "status": "success", "args": {"command": "pytest"}, "result": output},
        {"id": "c", "name": "run_shell_command", "status": "cancelled", "args": {"command": "pytest cart"}},
    ]);
    vec![
        json!({"id": "1", "type": "user", "content": [{"text": "Waive the fee"}]}),
        json!({"id": "2", "type": "gemini", "content": "On it."}),
        json!({"id": "2", "type": "gemini", "content": "On it.", "toolCalls": calls}),
    ]
}

fn gemini_rows() -> Vec<Value> {
    let header = json!({"sessionId": "s1", "projectHash": "0f", "startTime": WHEN});
    let ending = [json!({"$set": {"messages": gemini_messages()}}), json!({"$rewindTo": "2"})];
    [vec![header], gemini_messages(), ending.to_vec()].concat()
}

#[test]
fn claude_codes_calls_are_paired_by_id_and_only_what_happened_is_an_event() {
    let expected = [
        user("Waive the fee"),
        agent("On it."),
        edit("/shop/fees.py", "5", "0"),
        run("pytest", 1, "It broke"),
        Step::Refusal { reason: "Use Decimal".to_owned(), is_of_change: true },
        user("And the tax"),
        todos(&["Test it"]),
        todos(&[]),
    ];
    assert_eq!(steps(jsonl(&claude_rows())), expected);
    // This is the same file after an editor on Windows has saved it.
    assert_eq!(steps(format!("\u{feff}{}", jsonl(&claude_rows()[1..]).replace('\n', "\r\n"))), expected);
}

#[test]
fn codexs_messages_come_once_and_its_patches_are_edits() {
    let expected = [
        user("Waive the fee"),
        agent("On it."),
        edit("/shop/fees.py", "def fee():\n    return 5\n", "def fee():\n    return 0\n"),
        run("pytest", 1, "It broke"),
        run("make", 0, "Built"),
        todos(&["Test it"]),
    ];
    assert_eq!(steps(jsonl(&codex_rows())), expected);
}

#[test]
fn geminis_lines_and_its_older_document_give_the_same_events() {
    let expected =
        [user("Waive the fee"), agent("On it."), edit("/shop/fees.py", "5", "0"), run("pytest", 1, "It broke\n")];
    assert_eq!(steps(jsonl(&gemini_rows())), [&expected[..], &[Step::Rewind(3)]].concat());
    let document = json!({"sessionId": "s1", "startTime": WHEN, "messages": gemini_messages()});
    assert_eq!(steps(format!("{document:#}")), expected);
    assert_eq!(steps(document.to_string()), expected);
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause_and_one_with_no_turns_is_not_an_error() {
    for (content, cause) in [
        (&b"\x28\xb5\x2f\xfd\x00"[..], "is compressed"),
        (b"\xff\xfe{\x00", "UTF-16"),
        (b"{\"speaker\": \"me\", \"text\": \"Hello\"}\n", "unknown format"),
        (b"Dear diary", "unknown format"),
    ] {
        let message = Transcript::open(&saved(content).1).err().unwrap().message;
        assert!(message.contains("session.jsonl") && message.contains(cause), "{message}");
    }
    for content in ["", "{\"type\": \"summary\"}\n"] {
        assert!(Transcript::open(&saved(content).1).unwrap().is_none());
    }
}

#[test]
fn a_line_that_is_still_being_written_is_read_once_it_is_whole() {
    let whole = jsonl(&[claude_turn("user", json!("First")), claude_turn("user", json!("Second"))]);
    let (events, progress) = read_from(Position::default(), &whole[..whole.len() - 20]);
    assert_eq!((events.len(), progress.end.lines, progress.skipped_lines), (1, 1, 0));
    let (events, _) = read_from(progress.end, &whole);
    assert_eq!(events.into_iter().map(|event| (event.line, event.step)).collect::<Vec<_>>(), [(2, user("Second"))]);
}

#[test]
fn a_line_that_is_too_long_or_is_not_json_is_counted_and_the_rest_is_read() {
    let turn = jsonl(&[claude_turn("user", json!("Go on"))]);
    let (events, progress) =
        read_from(Position::default(), format!("{turn}{}\nnot JSON\n\n{turn}", "x".repeat(LONGEST_LINE as usize + 1)));
    assert_eq!((events[1].line, progress.skipped_lines), (5, 2));
}

#[test]
fn half_an_emoji_costs_one_character() {
    let line = jsonl(&[claude_turn("user", json!("Cut HALF here"))]).replace("HALF", r"\ud83d");
    assert_eq!(steps(line), [user("Cut \u{fffd} here")]);
}

/// Puts `junk` in place of the value that comes after `skip` others.
fn replace(value: &mut Value, skip: &mut usize, junk: &Value) {
    *skip = skip.wrapping_sub(1);
    match value {
        _ if *skip == usize::MAX => value.clone_from(junk),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, skip, junk)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, skip, junk)),
        _ => {}
    }
}

fn junk() -> impl Strategy<Value = Value> {
    let piece =
        r#"(\PC|No, |é\. |\n|'|"|\\| && |<<E|\*\*\* Add File: |Exit code 1|git restore |pytest |error: |@@|\$\()"#;
    prop_oneof![
        1 => prop::sample::select(vec![json!(null), json!(-1), json!(true), json!([[]]), json!({"text": {}})]),
        4 => prop::collection::vec(piece, 0..12).prop_map(|pieces| json!(pieces.concat())),
    ]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_transcript_is_read_to_its_end_without_a_panic(
        client in 0_usize..8,
        damage in prop::collection::vec((0_usize..220, junk()), 0..24),
        start in 0_u64..200,
    ) {
        let rows = [claude_rows, codex_rows, gemini_rows, copilot_rows, qwen_rows, pi_rows, grok_rows, cursor_rows][client]();
        let mut damaged = json!(rows[2..]);
        for (skip, junk) in &damage {
            replace(&mut damaged, &mut (skip + 1), junk);
        }
        let content = jsonl(&rows[..2]) + &jsonl(damaged.as_array().unwrap());
        let (events, progress) = read_from(Position { offset: start, lines: 0 }, &content);
        prop_assert_eq!(progress.end.offset, content.len() as u64);

        let (mut learner, mut recap, mut lessons) = (Learner::default(), Recap::default(), Vec::new());
        for event in &events {
            lessons.extend(learner.see(event));
            recap.see(event);
        }
        lessons.extend(learner.finish());
        prop_assert!(lessons.iter().all(|it| it.lines[0] <= it.lines[1] && it.lines[1] <= progress.end.lines));
    }
}
