//! One session, as each of the other six clients writes it.

use serde_json::{Value, json};

use super::tests::{jsonl, steps};
use crate::{Edit, Position, Run, Step, Transcript, subagents_of, transcripts_in};

const FILE: &str = "/shop/fees.py";
const ADVICE: &str = "\nScholion: this error is on record";

/// The person asks, one edit is made and one fails, and a check fails.
fn expected() -> Vec<Step> {
    vec![
        Step::User("Waive the fee".into()),
        Step::Agent("On it.".into()),
        Step::Edit(Edit { path: FILE.into(), old: "5".into(), new: "0".into(), ..Edit::default() }),
        Step::Run(Run { command: "pytest".into(), output: "It broke".into(), exit_code: 3 }),
    ]
}

fn trimmed(mut steps: Vec<Step>) -> Vec<Step> {
    for step in &mut steps {
        if let Step::Run(run) = step {
            run.output = run.output.trim().to_owned();
        }
    }
    steps
}

pub(super) fn copilot_rows() -> Vec<Value> {
    let row = |kind: &str, data: Value| json!({"type": kind, "data": data});
    let start =
        |id, tool, input| row("tool.execution_start", json!({"toolCallId": id, "toolName": tool, "arguments": input}));
    let end = |id, success, text| {
        row("tool.execution_complete", json!({"toolCallId": id, "success": success, "result": {"content": text}}))
    };
    let change = json!({"path": FILE, "old_str": "5", "new_str": "0"});
    vec![
        row("session.start", json!({"sessionId": "s1", "context": {"cwd": "/shop"}})),
        row("user.message", json!({"content": "Waive the fee"})),
        row("assistant.message", json!({"content": "On it."})),
        json!({"type": "user.message", "agentId": "a1", "data": {"content": "No, a parent said this"}}),
        start("a", "edit", change.clone()),
        start("b", "edit", change),
        end("a", true, "Updated"),
        end("b", false, ""),
        start("c", "bash", json!({"command": "pytest"})),
        end("c", true, "It broke\n<shellId: 0 completed with exit code 3>"),
    ]
}

pub(super) fn qwen_rows() -> Vec<Value> {
    let row = |kind: &str, part: Value| json!({"type": kind, "sessionId": "s1", "cwd": "/shop", "message": {"parts": [part]}});
    let call = |id, tool, args| row("assistant", json!({"functionCall": {"id": id, "name": tool, "args": args}}));
    let result = |id, response| row("tool_result", json!({"functionResponse": {"id": id, "response": response}}));
    let change = json!({"file_path": "fees.py", "old_string": "5", "new_string": "0"});
    vec![
        row("user", json!({"text": "Waive the fee"})),
        row("assistant", json!({"text": "On it."})),
        call("a", "edit", change.clone()),
        result("a", json!({"output": "Updated"})),
        call("b", "edit", change),
        result("b", json!({"error": "Not found"})),
        call("c", "run_shell_command", json!({"command": "pytest"})),
        result("c", json!({"error": "Command: pytest\nOutput: It broke\nError: (none)\nExit Code: 3\nSignal: (none)"})),
    ]
}

pub(super) fn pi_rows() -> Vec<Value> {
    let row = |role: &str, block: Value| json!({"type": "message", "message": {"role": role, "content": [block]}});
    let call =
        |id, tool, input| row("assistant", json!({"type": "toolCall", "id": id, "name": tool, "arguments": input}));
    let result = |id, is_error, text: &str| json!({"type": "message", "message": {"role": "toolResult", "toolCallId": id, "isError": is_error, "content": [{"text": text}]}});
    let change = json!({"path": "fees.py", "edits": [{"oldText": "5", "newText": "0"}]});
    vec![
        json!({"type": "session", "id": "s1", "cwd": "/shop"}),
        row("user", json!({"text": "Waive the fee"})),
        row("assistant", json!({"text": "On it."})),
        call("a", "edit", change.clone()),
        result("a", false, "Replaced"),
        call("b", "edit", change),
        result("b", true, "Not found"),
        call("c", "bash", json!({"command": "pytest"})),
        result("c", true, &format!("It broke\n\nCommand exited with code 3{ADVICE}")),
        call("d", "bash", json!({"command": "sleep 999"})),
        result("d", true, "Command aborted"),
    ]
}

pub(super) fn grok_rows() -> Vec<Value> {
    let call = |id, tool, input: &Value| json!({"type": "assistant", "content": "", "tool_calls": [{"id": id, "name": tool, "arguments": input.to_string()}]});
    let result = |id, text: &str| json!({"type": "tool_result", "tool_call_id": id, "content": text});
    let change = json!({"file_path": FILE, "old_string": "5", "new_string": "0"});
    vec![
        json!({"type": "system", "content": "You are an agent"}),
        json!({"type": "user", "content": [{"text": "<user_info>Never mind</user_info>"}]}),
        json!({"type": "user", "content": [{"text": "No, a client wrote this"}], "synthetic_reason": "system_reminder"}),
        json!({"type": "user", "content": [{"text": "<user_query>\nWaive the fee\n</user_query>"}]}),
        json!({"type": "assistant", "content": "On it."}),
        call("a", "search_replace", &change),
        result("a", "The file /shop/fees.py has been updated successfully."),
        call("b", "search_replace", &change),
        result("b", "The string to replace was not found"),
        call("c", "run_terminal_command", &json!({"command": "pytest"})),
        result("c", &format!("exit: 3\nIt broke{ADVICE}")),
    ]
}

pub(super) fn cursor_rows() -> Vec<Value> {
    let row = |role: &str, block: Value| json!({"role": role, "message": {"content": [block]}});
    let change = json!({"path": FILE, "old_string": "5", "new_string": "0"});
    vec![
        row("user", json!({"type": "text", "text": "<user_query>\nWaive the fee\n</user_query>"})),
        row("assistant", json!({"type": "text", "text": "On it."})),
        row("assistant", json!({"type": "tool_use", "name": "StrReplace", "input": change})),
        row("assistant", json!({"type": "tool_use", "name": "Shell", "input": {"command": "pytest"}})),
        json!({"type": "turn_ended", "status": "success"}),
    ]
}

#[test]
fn each_client_gives_the_same_steps_as_far_as_it_keeps_them() {
    for rows in [copilot_rows(), qwen_rows(), pi_rows(), grok_rows()] {
        assert_eq!(trimmed(steps(jsonl(&rows))), expected(), "{}", rows[0]);
    }
    assert_eq!(steps(jsonl(&cursor_rows())), expected()[..3]);
}

#[test]
fn a_turn_that_follows_an_earlier_one_takes_pi_back_to_it() {
    let row = |id, parent| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user", "content": id}});
    let found = steps(jsonl(&[pi_rows()[0].clone(), row("a", ""), row("b", "a"), row("c", "a")]));
    assert_eq!(found[2..], [Step::Rewind(3), Step::User("c".into())]);
}

#[test]
fn a_folder_is_read_from_the_path_only_where_one_folder_can_be_meant() {
    let home = tempfile::tempdir().unwrap();
    let shop = home.path().canonicalize().unwrap().join("my-shop");
    let folder_of = |path: String, rows: &[Value]| {
        let path = home.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, jsonl(rows))).unwrap();
        assert!(transcripts_in(home.path()).iter().any(|(found, _)| *found == path));
        let header = Transcript::open(&path).unwrap().unwrap().header;
        assert_eq!(header.session, "s1");
        header.folder
    };
    assert_eq!(folder_of("sessions/%2Fmy%20shop/s1/chat_history.jsonl".into(), &grok_rows()).unwrap(), "/my shop");

    let words: Vec<&str> =
        shop.to_str().unwrap().split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let path = format!("projects/{}/agent-transcripts/s1/s1.jsonl", words.join("-"));
    std::fs::create_dir(&shop).unwrap();
    assert_eq!(folder_of(path.clone(), &cursor_rows()).as_deref(), shop.to_str());
    std::fs::create_dir_all(home.path().join("my/shop")).unwrap();
    assert_eq!(folder_of(path, &cursor_rows()), None);
}

#[test]
fn a_session_of_opencodes_database_is_read_on_from_where_it_stopped_and_nothing_is_written() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("opencode.db");
    let write = |script: &str| rusqlite::Connection::open(&file).unwrap().execute_batch(script).unwrap();
    write(
        r#"PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
        CREATE TABLE message (id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, time_created, data);
        INSERT INTO session VALUES ('s1', NULL, '/shop', 1, 2), ('s2', 's1', '/shop', 1, 2);
        INSERT INTO message VALUES ('m1', 1, '{"role": "user"}'), ('m2', 2, '{"role": "assistant"}');"#,
    );
    let tool = |tool, state: Value| json!({"type": "tool", "tool": tool, "state": state});
    let change = json!({"filePath": FILE, "oldString": "5", "newString": "0"});
    let ran = json!({"status": "completed", "input": {"command": "pytest"}, "output": format!("It broke{ADVICE}"), "metadata": {"exit": 3}});
    let parts = [
        ("m1", json!({"type": "text", "text": "\"Waive the fee\""})),
        ("m1", json!({"type": "text", "text": "No, a plugin wrote this", "synthetic": true})),
        ("m2", json!({"type": "text", "text": "On it."})),
        ("m2", tool("edit", json!({"status": "completed", "input": change}))),
        ("m2", tool("edit", json!({"status": "error", "input": change}))),
        ("m2", tool("bash", json!({"status": "running"}))),
    ];
    for (id, (message, part)) in parts.iter().enumerate() {
        write(&format!("INSERT INTO part VALUES ({id}, '{message}', 's1', 5, '{part}')"));
    }
    let session = transcripts_in(home.path()).remove(0).0;
    let read = |start: Position| {
        let (transcript, mut steps) = (Transcript::open(&session).unwrap().unwrap(), Vec::new());
        let mut collect = |event: crate::Event| {
            steps.push(event.step);
            Ok(())
        };
        let end = transcript.read(start, &mut collect).unwrap().end;
        assert_eq!(end.offset, transcript.size);
        (steps, end, transcript)
    };
    let (steps, end, transcript) = read(Position::default());
    assert_eq!((&steps[..], read(end).0.len()), (&expected()[..3], 0));

    // A part that has changed shows in the bytes before the end, so the session is read again.
    let before = transcript.bytes_before(end.offset).unwrap();
    write(&format!("UPDATE part SET data = '{}' WHERE id = 5", tool("bash", ran)));
    assert_ne!(transcript.bytes_before(end.offset).unwrap(), before);
    assert_eq!(read(Position::default()).0, expected());
    assert_eq!(subagents_of(&session), [file.join("s2")]);
    assert_eq!(home.path().read_dir().unwrap().count(), 1);
}
