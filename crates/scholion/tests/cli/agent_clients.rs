//! The real agent CLIs against a scripted model, wired by `av init` alone. `scripts/test-full` installs and runs them.

use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::mock_model::HANG;
use crate::real_clients::{assert_sent, clients};
use crate::server::up;
use crate::sharing::holders;
use crate::transcript::{CORRECTION, FLAT, REQUEST, ROUNDED, TRIED_BEFORE};
use crate::world::*;

#[test]
#[ignore = "needs the agent CLIs: run scripts/test-full"]
fn claude_hands_off_codex_claims_and_gemini_reviews() {
    let clients = clients();
    let (shop, task) = (&clients.shop, clients.shop.cd("../ws/shop/free-shipping"));
    shop.av("init --no-serve");
    shop.av("init --no-serve --for codex --for gemini");
    clients.approve_codex_hooks();
    shop.av("doctor");
    shop.av("--agent lead post --title 'Free shipping' --goal 'Waive the fee from 50'");
    shop.av("--agent lead record --kind note --anchor README.md --summary 'Sales reads this file'");

    let fees = task.dir.join("shop/fees.py");
    let bash = |command: &str| ("Bash", json!({"command": command}));
    let requests = clients.run(
        shop,
        "claude",
        vec![
            bash("av claim free-shipping"),
            ("Read", json!({"file_path": fees})),
            ("Edit", json!({"file_path": fees, "old_string": "return FLAT", "new_string": "return 0"})),
            bash("av record --kind attempt --anchor shop/fees.py:shipping --summary 'Floats miss fifty'"),
            bash("av handoff --done 'The waiver' --remaining 'The tax'"),
        ],
    );
    assert_sent(&requests[0], "av claim free-shipping");
    assert!(!requests[0].contains("mcp__av"));
    assert_sent(requests.last().unwrap(), "Handed off free-shipping");
    assert_has(&task.read("shop/fees.py"), "return 0");

    let exec = |command: String| ("exec_command", json!({"cmd": command}));
    let requests = clients.run(
        shop,
        "codex",
        vec![
            ("mcp__av__claim_task", json!({"task": "free-shipping"})),
            exec(format!("cat {}/README.md", task.dir.display())),
            exec(format!(
                "cd {} && sed -i 's,/ 5,/ 4,' shop/fees.py && av record --kind note --summary 'From the sandbox' 2>&1",
                task.dir.display()
            )),
        ],
    );
    assert_sent(&requests[1], "attempt, failed: Floats miss fifty");
    assert_sent(&requests[2], "Sales reads this file");
    assert_sent(&requests[3], "Spooled rec:");
    assert_sent(requests.last().unwrap(), "no record says why you changed shop/fees.py:tax.");
    let requests = clients.run(
        shop,
        "codex",
        vec![exec("av submit --record 'decision: The rate went up @ shop/fees.py:tax'".to_owned())],
    );
    assert_sent(&requests[0], "From the sandbox");
    assert_sent(&requests[1], "Submitted free-shipping");

    let requests = clients.run(
        shop,
        "gemini",
        vec![
            ("read_file", json!({"file_path": task.dir.join("shop/fees.py")})),
            ("mcp_av_review_task", json!({"task": "free-shipping"})),
            ("mcp_av_post_review", json!({"task": "free-shipping", "verdict": "approve"})),
            ("run_shell_command", json!({"command": "av record --kind note --summary Reviewed"})),
        ],
    );
    assert_sent(&requests[0], "av bundle free-shipping");
    assert_sent(&requests[1], "The rate went up");
    assert_sent(&requests[2], "## Changes");
    assert_sent(&requests[4], "Recorded rec:");
    let shown = shop.json("task show free-shipping");
    assert!(shown["task"]["owner"] == "codex" && shown["task"]["approved_by"] == "gemini", "{shown}");
    assert_eq!(shop.git("status --porcelain"), "");
}

#[test]
#[ignore = "needs the agent CLIs: run scripts/test-full"]
fn codex_resumes_a_killed_claude_that_never_called_av_and_is_warned_of_its_dead_end() {
    let clients = clients();
    let shop = &clients.shop;
    shop.av("init --no-serve");
    shop.av("init --no-serve --for codex");
    clients.approve_codex_hooks();

    let fees = shop.dir.join("shop/fees.py");
    let read = ("Read", json!({"file_path": fees}));
    let edit = |old: &str, new: &str| ("Edit", json!({"file_path": fees, "old_string": old, "new_string": new}));
    let claude = |line: String| clients.command(shop, "claude", &format!("{line} --permission-mode acceptEdits"));
    clients.model.play(vec![read.clone(), edit(FLAT, ROUNDED)], || {
        drop(finish(&mut claude(format!("-p '{REQUEST}'")), b"").ok())
    });
    // It is killed while it waits for the model, so no hook hears that its turn has ended.
    clients.model.play(vec![read, edit(ROUNDED, FLAT), (HANG, json!({}))], || {
        let mut child = claude(format!("--continue -p '{CORRECTION}'")).process_group(0).spawn().unwrap();
        child.stdin.take();
        let projects = shop.home.join(".claude/projects");
        wait_until(|| clients.model.is_hanging() && !holders(&projects, "\"oldstring\":\"return round").is_empty());
        finish(&mut shop.command("kill", &format!("-KILL -- -{}", child.id())), b"").ok();
        child.wait().unwrap();
    });
    assert_eq!((shop.read("shop/fees.py").as_str(), shop.exported("record").len()), (FEES, 0));

    let exec = |command: String| ("exec_command", json!({"cmd": command}));
    let patch =
        format!("*** Begin Patch\n*** Update File: shop/fees.py\n@@\n-    {FLAT}\n+    {ROUNDED}\n*** End Patch");
    let requests =
        clients.run(shop, "codex", vec![exec("av resume".to_owned()), exec(format!("apply_patch <<'E'\n{patch}\nE"))]);
    assert_sent(&requests[0], "av resume");
    assert_sent(&requests[1], &format!("The user asked: \\\"{REQUEST}"));
    assert_sent(&requests[1], "Edited: shop/fees.py");
    assert!(!requests[1].contains(TRIED_BEFORE));
    assert_sent(&requests[2], TRIED_BEFORE);
}

#[test]
#[ignore = "needs the agent CLIs: run scripts/test-full"]
fn the_transcripts_that_codex_and_gemini_really_write_are_resumed() {
    let clients = clients();
    let shop = &clients.shop;
    shop.av("init --no-wire --no-serve");
    shop.script("check.sh", "echo 'error: the fee is 5'; exit 3");
    let patch =
        format!("*** Begin Patch\n*** Update File: shop/fees.py\n@@\n-    {FLAT}\n+    {ROUNDED}\n*** End Patch");
    let by_codex = [format!("apply_patch <<'E'\n{patch}\nE"), "./check.sh".to_owned()]
        .map(|cmd| ("exec_command", json!({"cmd": cmd})));
    let change = json!({"file_path": "shop/fees.py", "instruction": "Undo", "old_string": ROUNDED, "new_string": FLAT});
    let by_gemini = [("replace", change), ("run_shell_command", json!({"command": "./check.sh"}))];
    for (client, flags, calls) in [("codex", "exec", by_codex), ("gemini", "-m gemini-2.5-flash --yolo -p", by_gemini)]
    {
        let mut command = clients.command(shop, client, &format!("{flags} '{REQUEST}'"));
        clients.model.play(calls.to_vec(), || drop(finish(&mut command, b"").ok()));
        let resumed = shop.av("resume");
        for part in
            [&format!("of {client},"), REQUEST, "Edited: shop/fees.py\n", "`./check.sh`\n- error: the fee is 5\n"]
        {
            assert_has(&resumed, part);
        }
    }
}

#[test]
#[ignore = "needs the agent CLIs: run scripts/test-full"]
fn the_wiring_loads_in_a_workspace_and_a_lost_claim_denies_the_edit() {
    let clients = clients();
    let shop = &clients.shop;
    shop.av("init --no-serve --for claude --for codex --for gemini");
    clients.approve_codex_hooks();
    let task = shop.agent("claude").start("Free shipping").without("AV_AGENT");
    shop.agent("codex").av("claim free-shipping --force");
    shop.agent("lead").av("claim free-shipping --force");

    let write = ("Write", json!({"file_path": task.dir.join("new.txt"), "content": "x"}));
    let patch = (
        "exec_command",
        json!({"cmd": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+x\n*** End Patch\nEOF"}),
    );
    for (client, calls) in [
        ("claude", vec![("mcp__av__status", json!({})), write]),
        ("codex", vec![("mcp__av__status", json!({})), patch]),
        ("gemini", vec![("mcp_av_status", json!({}))]),
    ] {
        let requests = clients.run(&task, client, calls);
        assert_sent(&requests[0], "Free shipping (open, lead)");
        assert_sent(&requests[1], "Task shop/free-shipping");
        assert!(client == "gemini" || requests[2].contains("your claim is lost"));
    }
    assert!(!task.has("new.txt"));
}

#[test]
#[ignore = "needs the agent CLIs: run scripts/test-full"]
fn the_http_server_works_with_claude_as_typed_and_conforms() {
    let clients = clients();
    // The default port is free, in a network of our own.
    let shop = &clients.shop.without("AV_LISTEN");
    shop.av("init --no-wire");
    let _server = up(shop);
    finish(&mut clients.command(shop, "claude", "mcp add --transport http av http://localhost:7420/mcp"), b"").ok();
    let call = ("mcp__av__record", json!({"kind": "note", "summary": "Over HTTP"}));
    clients.model.play(vec![call], || {
        drop(finish(&mut clients.command(shop, "claude", "-p go --allowedTools mcp__av"), b"").ok())
    });
    assert_eq!(shop.exported("record")[0]["author"], "claude");

    for scenario in ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"] {
        finish(
            &mut clients.command(
                shop,
                "conformance",
                &format!("server --url http://localhost:7420/mcp --scenario {scenario}"),
            ),
            b"",
        )
        .ok();
    }
}

#[test]
#[ignore = "needs a network namespace: run scripts/test-full"]
fn the_cli_works_with_no_network_at_all() {
    let shop = shop();
    for line in
        ["task start --title Offline", "record --kind note --summary Offline", "context", "handoff --remaining All"]
    {
        assert_has(
            &finish(&mut shop.command("unshare", &format!("-n {PROGRAM} {line}")), b"").ok().to_lowercase(),
            if line.starts_with("record") { "recorded" } else { "offline" },
        );
    }
}
