//! The MCP tools, over stdio and HTTP.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::server::up;
use crate::world::*;

pub(crate) struct Mcp {
    child: Child,
    replies: BufReader<ChildStdout>,
}

/// A client of that name, with no name in the environment.
pub(crate) fn connect(shell: &Shell, line: &str, client: &str) -> Mcp {
    let mut child = shell.without("AV_AGENT").av_command(line).spawn().unwrap();
    let mut mcp = Mcp { replies: BufReader::new(child.stdout.take().unwrap()), child };
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}});
    assert_has(&text(&mcp.request("initialize", hello)["instructions"]), "get_context");
    writeln!(mcp.child.stdin.as_ref().unwrap(), r#"{{"jsonrpc": "2.0", "method": "notifications/initialized"}}"#)
        .unwrap();
    mcp
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.child.stdin.take();
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

impl Mcp {
    fn request(&mut self, method: &str, params: Value) -> Value {
        writeln!(self.child.stdin.as_ref().unwrap(), "{}", message(method, params)).unwrap();
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    #[track_caller]
    fn answer(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!((result["isError"] == true) == is_error && result.get("structuredContent").is_none(), "{result}");
        text(&result["content"][0]["text"])
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.answer(tool, arguments, false)
    }
}

fn message(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}

#[test]
fn the_tool_list_is_small_and_annotated() {
    let shop = shop();
    let list = connect(&shop, "mcp", "test").request("tools/list", json!({}));
    let mut names = column(&list["tools"], "name");
    names.sort();
    let expected = "abandon checkpoint claim_task diff expand get_context handoff list_conventions list_files log merge post_review \
        read_file read_symbol record review_task search_history start_task status submit sync undo validate why";
    assert_eq!(names.join(" "), expected);
    // Also with the spaces that some clients put after each colon and comma.
    let spaced = list.to_string().replace("\":", "\": ").replace(",\"", ", \"");
    assert!(tokens(&spaced) <= 3000, "{}", tokens(&spaced));
    assert!(list["tools"].as_array().unwrap().iter().all(|tool| tool["annotations"]["openWorldHint"] == false));
    let core = column(&connect(&shop, "mcp --tools core", "test").request("tools/list", json!({}))["tools"], "name");
    assert!(core.contains(&"record".to_owned()) && !core.contains(&"post_review".to_owned()));
}

#[test]
fn a_task_goes_from_start_to_trunk_through_tools_started_in_the_main_checkout() {
    let shop = shop();
    let [mut claude, mut codex, mut gemini] =
        ["claude-code", "codex-mcp-client", "gemini-cli-mcp-client"].map(|client| connect(&shop, "mcp", client));
    assert_has(&claude.call("start_task", json!({"title": "Free shipping"})), "shop/free-shipping@1");
    let task = shop.cd("../ws/shop/free-shipping");
    task.edit("shop/fees.py", "def tax", "def waiver():\n    return 50\n\n\ndef tax");
    let recorded =
        claude.call("record", json!({"kind": "attempt", "summary": "Floats fail", "anchor": "shop/fees.py:waiver"}));
    assert_has(&recorded, "@ shop/fees.py:waiver in task free-shipping");
    assert_has(&claude.call("handoff", json!({"remaining": "Tests", "questions": ["Why?", "When?"]})), "waiver (new");

    assert_has(&codex.call("start_task", json!({})), "Floats fail");
    assert_has(&claude.answer("checkpoint", json!({"task": "free-shipping"}), true), "claim_lost");
    assert_has(&codex.call("claim_task", json!({"task": "free-shipping", "force": true})), "free-shipping@3");
    let stale =
        codex.answer("record", json!({"kind": "note", "summary": "Late", "task": "shop/free-shipping@2"}), true);
    assert_has(&stale, "no_task=true");
    for (tool, arguments, part) in [
        ("get_context", json!({"budget": "500"}), "/500"),
        ("diff", json!({}), "+def waiver"),
        ("read_symbol", json!({"anchor": "shop/fees.py:waiver"}), "return 50"),
        ("read_file", json!({"path": "shop/fees.py", "from_line": 8}), "def waiver"),
        ("list_files", json!({"revision": "trunk"}), "README.md"),
        ("search_history", json!({"query": "floats"}), "Floats fail"),
        ("why", json!({"anchor": "shop/fees.py:waiver"}), "(task free-shipping)"),
        ("expand", json!({"id": recorded.split(' ').nth(1)}), "By claude"),
        (
            "record",
            json!({"kind": "dispute", "id": recorded.split(' ').nth(1), "summary": "Not so"}),
            "disputed by codex: Not so",
        ),
        ("record", json!({"kind": "confirm", "id": recorded.split(' ').nth(1)}), "confirmed since by codex"),
        ("list_conventions", json!({"glob": "*"}), "`glob` is not an argument"),
        ("status", json!({}), "generation 3"),
        ("sync", json!({}), "already has all of trunk"),
        ("validate", json!({"command": "pytest", "exit_code": 0}), "as you report"),
        (
            "submit",
            json!({"task": "shop/free-shipping@3", "records": [{"kind": "decision", "summary": "Fifty", "anchors": ["shop/fees.py"]}]}),
            "Submitted",
        ),
    ] {
        assert_has(&codex.call(tool, arguments), part);
    }
    let name = json!({"task": "free-shipping"});
    assert_has(&gemini.call("review_task", name.clone()), "`pytest` passed (reported by codex, not verified)");
    assert_has(&codex.answer("post_review", json!({"task": "free-shipping", "verdict": "approve"}), true), "own_work");
    gemini.call("post_review", json!({"task": "free-shipping", "verdict": "approve"}));
    gemini.call("merge", name.clone());
    assert_has(&gemini.call("log", json!({"limit": 1})), "(task:free-shipping)");
    gemini.call("undo", name.clone());
    assert_has(&codex.call("abandon", name), "Abandoned");
    assert_has(
        &connect(&shop, "--agent lead mcp", "claude-code").call("start_task", json!({"goal": "Other"})),
        "(open, lead)",
    );
}

#[test]
fn every_revision_is_served_over_http_with_no_session() {
    let shop = shop();
    let server = up(&shop);
    let send = |more: &[&str], method: &str, params: Value| {
        let headers =
            [&["Content-Type: application/json", "Accept: application/json, text/event-stream"], more].concat();
        let (status, head, mut reply) = server.send("POST /mcp", &headers, &message(method, params));
        assert!(status == 200 && !head.contains("mcp-session-id"), "{head} {reply}");
        reply["result"].take()
    };
    let record = |summary: &str| json!({"name": "record", "arguments": {"kind": "note", "summary": summary}});
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(send(&[], "initialize", hello)["protocolVersion"], version);
        send(
            &[&format!("Mcp-Protocol-Version: {version}"), "User-Agent: codex-mcp-client/0.1"],
            "tools/call",
            record(version),
        );
    }
    let mut newest = record("Newest");
    newest["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "claude-code", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    send(&["Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: record"], "tools/call", newest);
    send(&["X-Av-Agent: lead", "User-Agent: codex-mcp-client/0.1"], "tools/call", record("Named"));
    assert_eq!(
        column(&shop.exported("record").into(), "author"),
        ["codex", "codex", "codex", "codex", "claude", "lead"]
    );

    shop.repo("../other").av("init --no-wire --no-serve");
    assert_has(
        &text(&send(&[], "tools/call", record("Where"))["content"][0]["text"]),
        "`repo` with one of: shop, other",
    );
    assert_eq!(server.send("GET /mcp", &["Accept: text/event-stream"], "").0, 405);
}
