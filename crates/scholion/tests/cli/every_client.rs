//! The same scenarios in each of the eight clients that can run against a scripted model.

use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::mock_model::HANG;
use crate::real_clients::{Clients, assert_sent, clients};
use crate::transcript::{FLAT, REQUEST, ROUNDED};
use crate::world::*;

type Call = (&'static str, Value);

const DEAD_END: &str = "Floats miss fifty";
const CONVENTION: &str = "Money is never a float";
const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../integrations/plugin");

/// The words that come before the prompt, for a run in which every tool is allowed.
fn flags(client: &str) -> &'static str {
    match client {
        "claude" => "--allowedTools Read,Edit,Bash,Agent --permission-mode acceptEdits -p",
        "codex" => "exec",
        "gemini" => "-m gemini-2.5-flash --yolo -p",
        "grok" => "--trust --no-auto-update --yolo -p",
        "copilot" => "--allow-all-tools --allow-all-paths -p",
        "qwen" => "--yolo -p",
        "opencode" => "run --auto",
        _ => "--provider mock --model mock -p",
    }
}

fn shell(client: &str, command: &str) -> Call {
    match client {
        "claude" => ("Bash", json!({"command": command})),
        "codex" => ("exec_command", json!({"cmd": command})),
        "gemini" | "qwen" => ("run_shell_command", json!({"command": command})),
        "grok" => ("run_terminal_command", json!({"command": command, "description": "A step"})),
        "pi" => ("bash", json!({"command": command})),
        _ => ("bash", json!({"command": command, "description": "A step"})),
    }
}

fn read(client: &str, shop: &Shell, file: &str) -> Call {
    let path = shop.dir.join(file);
    match client {
        "claude" => ("Read", json!({"file_path": path})),
        "codex" => shell(client, &format!("cat {file}")),
        "gemini" | "qwen" => ("read_file", json!({"file_path": path})),
        "grok" => ("read_file", json!({"target_file": path})),
        "copilot" => ("view", json!({"path": path})),
        "opencode" => ("read", json!({"filePath": path})),
        _ => ("read", json!({"path": path})),
    }
}

fn edit(client: &str, shop: &Shell) -> Call {
    let path = shop.dir.join("shop/fees.py");
    let usual = json!({"file_path": path, "old_string": FLAT, "new_string": ROUNDED});
    match client {
        "claude" => ("Edit", usual),
        "codex" => {
            let hunk = format!("*** Update File: shop/fees.py\n@@\n-    {FLAT}\n+    {ROUNDED}");
            shell(client, &format!("apply_patch <<'E'\n*** Begin Patch\n{hunk}\n*** End Patch\nE"))
        }
        "gemini" => {
            ("replace", json!({"file_path": path, "instruction": "Round", "old_string": FLAT, "new_string": ROUNDED}))
        }
        "grok" => ("search_replace", usual),
        "qwen" => ("edit", usual),
        "copilot" => ("edit", json!({"path": path, "old_str": FLAT, "new_str": ROUNDED})),
        "opencode" => ("edit", json!({"filePath": path, "oldString": FLAT, "newString": ROUNDED})),
        _ => ("edit", json!({"path": path, "edits": [{"oldText": FLAT, "newText": ROUNDED}]})),
    }
}

fn subagent(client: &str) -> Option<Call> {
    let (tool, more) = match client {
        "claude" => ("Agent", json!({"subagent_type": "general-purpose", "run_in_background": false})),
        "qwen" => ("agent", json!({"subagent_type": "general-purpose", "run_in_background": false})),
        "copilot" => ("task", json!({"agent_type": "general-purpose", "name": "helper"})),
        "grok" => ("spawn_subagent", json!({"background": false})),
        "opencode" => ("task", json!({"subagent_type": "general"})),
        _ => return None,
    };
    let mut input = more;
    (input["prompt"], input["description"]) = (json!("Look around"), json!("Look"));
    Some((tool, input))
}

fn play(clients: &Clients, shop: &Shell, client: &str, line: &str, calls: Vec<Call>) -> Vec<String> {
    let mut command = clients.command(shop, client, &format!("{line} {} 'Go on'", flags(client)));
    clients.model.play(calls, || drop(finish(&mut command, b"").ok()))
}

/// A plain `init` comes first, so the clients that run Claude Code's hooks too have two wirings.
fn wired(client: &str, other: &str) -> Clients {
    let clients = clients();
    clients.shop.av("init --no-serve");
    clients.shop.av(&format!("init --no-serve --for {client} --for {other}"));
    if client == "codex" {
        clients.approve_codex_hooks();
    }
    clients.shop.av("doctor");
    clients
}

fn hears_of_a_dead_end_and_is_resumed_once_killed(client: &str) {
    let other = if client == "pi" { "claude" } else { "pi" };
    let clients = wired(client, other);
    let shop = &clients.shop;
    shop.script("check.sh", "echo 'FeeError: the shipping fee is not a whole number of cents'; exit 3");
    shop.write("CHANGES.md", "None\n").commit("Add a check");
    let record = format!("av record --kind attempt --anchor shop/fees.py:shipping --summary '{DEAD_END}'");
    play(&clients, shop, other, "", vec![shell(other, &record)]);
    shop.av("--agent lead record --kind note --anchor CHANGES.md --summary 'Sales reads this file'");
    shop.av("--agent lead record --kind note --summary 'Quantize it' --error 'FeeError: the shipping fee is not a whole number of cents'");

    let calls = vec![
        read(client, shop, "CHANGES.md"),
        shell(client, "av record --kind note --summary 'Mine'"),
        read(client, shop, "shop/fees.py"),
        edit(client, shop),
        shell(client, "./check.sh"),
        (HANG, json!({})),
    ];
    let requests = clients.model.play(calls, || {
        let mut command = clients.command(shop, client, &format!("{} '{REQUEST}'", flags(client)));
        let mut child = command.process_group(0).spawn().unwrap();
        child.stdin.take();
        while !clients.model.is_hanging() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        assert!(clients.model.is_hanging(), "{:?}", child.wait_with_output());
        // Some clients write their transcript a moment after they have asked the model.
        wait_until(|| shop.run("resume").stdout.contains("./check.sh"));
        finish(&mut shop.command("kill", &format!("-KILL -- -{}", child.id())), b"").ok();
        child.wait().unwrap();
    });
    // Grok hears nothing before its first tool.
    assert_sent(&requests[usize::from(client == "grok")], DEAD_END);
    assert!(!requests[0].contains("Sales reads this file"));
    assert_sent(&requests[1], "Sales reads this file");
    for said in [DEAD_END, "Sales reads this file", "Quantize it"] {
        assert_eq!(requests[5].matches(said).count(), 1, "{said}: {}", requests[5]);
    }
    let records = shop.exported("record");
    let by = |summary: &str| records.iter().find(|record| record["summary"] == summary).unwrap();
    assert_eq!([&by(DEAD_END)["author"], &by("Mine")["author"]], [other, client]);
    // Gemini gives its shell no session.
    assert_eq!(by("Mine")["session"].is_string(), client != "gemini");

    let requests = play(&clients, shop, other, "", vec![shell(other, "av resume")]);
    for part in [&format!("of {client},"), REQUEST, "Edited: shop/fees.py", "`./check.sh`\\n- FeeError"] {
        assert_sent(&requests[1], part);
    }
    shop.av("uninstall");
    assert_eq!(shop.git("status --porcelain --ignored"), " M shop/fees.py");
    assert_lacks(&shop.av("doctor"), "answered");
}

fn is_kept_from_a_lost_task_and_briefs_its_subagents(client: &str) {
    let clients = wired(client, client);
    let shop = &clients.shop;
    shop.av(&format!("--agent lead convention add --glob 'shop/**' --summary '{CONVENTION}' --required"));
    shop.av(&format!("--agent lead record --kind attempt --anchor shop/fees.py:shipping --summary '{DEAD_END}'"));
    let mut calls = vec![read(client, shop, "shop/fees.py")];
    if let Some(start) = subagent(client) {
        calls.extend([start, shell(client, "ls"), shell(client, "av context --goal 'Floats in the shipping fee'")]);
        let requests = play(&clients, shop, client, "", calls);
        assert!(!requests[3].contains(DEAD_END));
        assert_eq!(requests[3].matches(CONVENTION).count(), 1, "{}", requests[3]);
        assert_sent(&requests[4], DEAD_END);
    }

    let task = shop.agent(client).start("Free shipping").without("AV_AGENT");
    shop.agent("lead").av("claim free-shipping --force");
    let requests = play(&clients, shop, client, "", vec![read(client, &task, "shop/fees.py"), edit(client, &task)]);
    assert_sent(&requests[2], "your claim is lost");
    assert_eq!(task.read("shop/fees.py"), FEES);
}

macro_rules! for_clients {
    ($scenario:ident: $($client:ident),*) => {
        mod $scenario {
            $(
                #[test]
                #[ignore = "needs the agent CLIs: run scripts/test-full"]
                fn $client() {
                    super::$scenario(stringify!($client));
                }
            )*
        }
    };
}

for_clients!(hears_of_a_dead_end_and_is_resumed_once_killed: claude, codex, gemini, grok, copilot, qwen, opencode, pi);
for_clients!(is_kept_from_a_lost_task_and_briefs_its_subagents: claude, grok, copilot, qwen, opencode, pi);
for_clients!(needs_only_the_plugin: claude, codex, copilot, qwen);

fn needs_only_the_plugin(client: &str) {
    let clients = clients();
    let (shop, market) = (&clients.shop, clients.shop.cd("../").write("market/.keep", "").dir.join("market"));
    shop.av("init --no-wire --no-serve");
    shop.av(&format!("--agent lead record --kind attempt --anchor shop/fees.py:shipping --summary '{DEAD_END}'"));
    // Clients copy the whole marketplace, so it is only these two folders of this repo.
    std::fs::create_dir(market.join("integrations")).unwrap();
    finish(shop.command("cp", &format!("-R {PLUGIN}")).arg(market.join("integrations")), b"").ok();
    finish(shop.command("cp", &format!("-R {PLUGIN}/../../.claude-plugin")).arg(&market), b"").ok();
    shop.write("../.codex/config.toml", shop.read("../.codex/config.toml").replace("plugins = false, ", ""));
    let add = format!("plugin marketplace add {}", market.display());
    for line in match client {
        "codex" => vec![add, "plugin add scholion@scholion".to_owned()],
        "qwen" => vec![format!("extensions install {}/integrations/plugin --consent", market.display())],
        _ => vec![add, "plugin install scholion@scholion".to_owned()],
    } {
        finish(&mut clients.command(shop, client, &line), b"").ok();
    }
    if client == "codex" {
        clients.approve_codex_hooks();
    }

    let requests = play(&clients, shop, client, "", vec![read(client, shop, "shop/fees.py"), edit(client, shop)]);
    assert_sent(&requests[0], DEAD_END);
    // Codex lists a skill by its file alone.
    assert_sent(&requests[0], if client == "codex" { "scholion/SKILL.md" } else { "Record decisions and dead ends" });
    assert_sent(requests.last().unwrap(), "no record says why you changed shop/fees.py:shipping");
    assert_has(&shop.av("resume"), &format!("of {client},"));
}
