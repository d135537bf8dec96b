//! What is particular to one client's hooks, and to subagents, from payloads as the clients send them.

use serde_json::{Value, json};

use crate::hooks::agent;
use crate::world::*;

const DEAD_END: &str = "Floats miss fifty";

fn shop_with_a_dead_end() -> Shell {
    let shop = shop();
    shop.agent("lead").record("attempt", "shop/fees.py:shipping", DEAD_END);
    shop.without("AV_AGENT")
}

fn hook(shell: &Shell, line: &str, payload: Value) -> Value {
    serde_json::from_str(&shell.pipe(&format!("hook {line}"), payload.to_string()).ok()).unwrap()
}

#[test]
fn a_client_that_runs_two_wirings_is_told_once_and_in_its_own_form() {
    let shop = shop_with_a_dead_end().env("COPILOT_CLI", "1");
    let own = json!({"sessionId": "s", "timestamp": 1, "cwd": shop.dir, "source": "new"});
    let claudes = json!({"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "now", "cwd": shop.dir, "source": "new"});
    assert_has(&text(&hook(&shop, "claude", claudes)["additionalContext"]), DEAD_END);
    assert_eq!(hook(&shop, "copilot sessionStart", own), json!({}));
}

#[test]
fn cursor_hears_through_a_here_document_of_a_prompt_and_of_a_failure() {
    let shop = shop_with_a_dead_end();
    let error = "FeeError: the shipping fee is not a whole number of cents";
    shop.av(&format!("--agent lead record --kind note --summary 'Quantize it' --error '{error}'"));
    shop.av("init --no-serve --for cursor");
    let hooks: Value = serde_json::from_str(&shop.read("../.cursor/hooks.json")).unwrap();
    let told = |chat: &str, event: &str, mut payload: Value| {
        let common = json!({"hook_event_name": event, "conversation_id": chat, "cursor_version": "2", "workspace_roots": [shop.dir]});
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let line = format!("{} <<'END'\n{payload}\nEND", text(&hooks["hooks"][event][0]["command"]));
        let answer = finish(shop.cd("/").command("sh", "-c").arg(line), b"").ok();
        text(&serde_json::from_str::<Value>(&answer).unwrap()["additional_context"])
    };
    assert_has(&told("a", "sessionStart", json!({})), DEAD_END);
    assert_has(&told("b", "beforeSubmitPrompt", json!({"prompt": "Why do floats miss fifty in shipping?"})), DEAD_END);
    let failure = json!({"tool_name": "Shell", "tool_input": {"command": "make"}, "error_message": error});
    assert_has(&told("c", "postToolUseFailure", failure), "Quantize it");
}

#[test]
fn grok_gets_its_first_pack_with_its_first_tool() {
    let shop = shop_with_a_dead_end();
    let send = |event: &str| {
        let payload = json!({"hookEventName": event, "sessionId": "s", "cwd": shop.dir, "toolName": "run_terminal_command", "toolInput": {"command": "ls"}});
        hook(&shop, "claude", payload).to_string()
    };
    assert_eq!(send("session_start"), "{}");
    assert_has(&send("post_tool_use"), DEAD_END);
    assert_eq!(send("post_tool_use"), "{}");
}

#[test]
fn a_subagent_gets_the_required_conventions_and_its_own_records_from_a_shell() {
    let shop = shop_with_a_dead_end();
    shop.av("--agent lead convention add --glob 'shop/**' --summary 'Money is never a float' --required");
    let parent = agent(&shop, "claude", "s");
    assert_has(&parent.start("startup"), DEAD_END);
    assert_has(&parent.told("SubagentStart", json!({"agent_id": "helper"})), "Money is never a float");

    let ask = "context --goal 'Floats in shipping'";
    let call = json!({"agent_id": "helper", "tool_name": "Bash", "tool_input": {"command": format!("av {ask}")}});
    let shell = parent.shell.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "s");
    parent.send("PreToolUse", call.clone());
    assert_has(&shell.av(ask), DEAD_END);
    parent.send("PostToolUse", call);
    assert_lacks(&shell.av(ask), DEAD_END);
}

#[test]
fn each_clients_shell_writes_under_its_name_and_session() {
    let shop = shop().without("AV_AGENT").env("CLAUDECODE", "1");
    for (name, mark, session) in [
        ("qwen", "QWEN_CODE", "QWEN_CODE_SESSION_ID"),
        ("cursor", "CURSOR_AGENT", "CURSOR_CONVERSATION_ID"),
        ("copilot", "COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
        ("opencode", "OPENCODE", "OPENCODE_SESSION_ID"),
        ("pi", "PI_CODING_AGENT", "PI_SESSION_ID"),
    ] {
        shop.env(mark, "1").env(session, session).record("note", "", name);
        let stored = shop.exported("record").into_iter().find(|record| record["summary"] == name).unwrap();
        assert_eq!([&stored["author"], &stored["session"]], [name, session]);
    }
}
