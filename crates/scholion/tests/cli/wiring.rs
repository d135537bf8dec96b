//! Editing clients' settings, checking them, and leaving no trace.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::world::*;

const CLAUDE: &str = ".claude/settings.local.json";
const ALL: &str = "init --no-serve --for claude,codex,gemini,cursor,grok,copilot,qwen,opencode,pi";

fn parsed(shell: &Shell, path: &str) -> Value {
    serde_json::from_str(&shell.read(path)).unwrap()
}

#[test]
fn init_wires_claude_with_no_mcp_and_names_the_other_clients() {
    let shop = world().repo("shop").env("AV_TOKEN", "sesame");
    shop.write("../.codex/config.toml", "");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../integrations/claude-code/install.sh");
    assert_has(&finish(&mut shop.cd("shop").command(script, "--no-serve"), b"").ok(), "av init --for codex");
    assert_eq!(shop.git("status --porcelain"), "");
    assert!(!shop.has("../.claude.json") && !shop.read(CLAUDE).contains("sesame"));
    let settings = parsed(&shop, CLAUDE);
    let allowed = settings["permissions"]["allow"].to_string();
    assert!(
        allowed.contains("Bash(av record:*)")
            && ["validate", "trust", "merge", "av:"].iter().all(|word| !allowed.contains(word))
    );
    assert_eq!(settings["permissions"]["additionalDirectories"], json!([shop.home.join("ws/shop")]));

    // The command finds the store although the client has stripped the environment.
    shop.record("attempt", "", "Floats fail");
    let mut hook = shop.without("AV_HOME").command("sh", "-c");
    hook.arg(text(&settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]));
    assert_has(&finish(&mut hook, br#"{"hook_event_name": "SessionStart"}"#).ok(), "Floats fail");
}

#[test]
fn init_twice_then_uninstall_gives_the_users_files_back_byte_for_byte() {
    let shop = world().repo("shop");
    let theirs = "{\n  // Mine\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]},\n    ],\n  },\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(av record:*)\"\n    ]\n  },\n  \"a\": 1\n}\n";
    let files = [
        (CLAUDE, theirs.to_owned()),
        ("../dotfiles/gemini.json", format!("\u{feff}{}", theirs.replace('\n', "\r\n"))),
        (
            "../.codex/config.toml",
            "# Mine\nmodel = \"x\"  # pinned\n\n[mcp_servers.other]\ncommand = \"other\"\n".to_owned(),
        ),
        (".git/info/exclude", "*.log\n".to_owned()),
    ];
    files.iter().for_each(|(path, content)| _ = shop.write(path, content));
    std::fs::create_dir(shop.home.join(".gemini")).unwrap();
    std::os::unix::fs::symlink("../dotfiles/gemini.json", shop.home.join(".gemini/settings.json")).unwrap();
    std::fs::set_permissions(shop.dir.join(CLAUDE), std::fs::Permissions::from_mode(0o640)).unwrap();

    assert_eq!(shop.json(ALL)["warnings"], json!([]));
    shop.av("--agent zed init --no-serve --for mcp-json --path ../zed/mcp.json");
    assert_eq!(parsed(&shop, "../zed/mcp.json")["mcpServers"]["av"]["args"], json!(["--agent", "zed", "mcp"]));
    assert!(files.iter().all(|(path, content)| shop.read(path).len() > content.len()));
    assert!(shop.json(ALL)["wiring"].as_array().unwrap().iter().all(|outcome| outcome["changed"] == false));

    shop.record("note", "", "Kept");
    let wired = shop.read(CLAUDE);
    assert_has(&shop.av("uninstall --dry-run"), "hooks.json");
    assert_eq!(shop.read(CLAUDE), wired);
    shop.av("uninstall");
    files.iter().for_each(|(path, content)| assert_eq!(shop.read(path), *content));
    assert!(
        [
            "../.cursor",
            "../.grok",
            "../.pi",
            "../.qwen",
            "../.copilot",
            ".codex",
            ".gemini",
            ".qwen",
            "../zed",
            "../.claude.json",
            "../.codex/rules",
            "../.codex/hooks.json"
        ]
        .iter()
        .all(|path| !shop.has(path))
    );
    assert_eq!(shop.dir.join(CLAUDE).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_has(&shop.av("search kept"), "Kept");
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_left_alone_with_the_reason() {
    let shop = world().repo("shop");
    let files = [
        ("../.gemini/settings.json", "{\"a\": "),
        ("../.codex/hooks.json", "{\"hooks\": {\"Stop\": 3}}"),
        ("../.cursor/mcp.json", "{\"mcpServers\": {\"av\": {\"url\": \"http://localhost:7420/mcp\"}}}"),
        ("../.grok/config.toml", "mcp_servers = 1"),
        (CLAUDE, "{}"),
    ];
    files.iter().for_each(|(path, content)| _ = shop.write(path, content));
    shop.commit("Track the local settings");
    let warnings = shop.json(ALL)["warnings"].to_string();
    for reason in [
        "settings.json cannot be edited safely",
        "`hooks.Stop` cannot be added",
        "its own `mcpServers.av`",
        "`mcp_servers.av` cannot",
        "git tracks",
    ] {
        assert_has(&warnings, reason);
    }
    shop.av("uninstall");
    files.iter().for_each(|(path, content)| assert_eq!(shop.read(path), *content));
}

#[test]
fn doctor_names_each_fault_and_its_fix() {
    let shop = world().repo("shop");
    assert_has(&shop.run("doctor").stdout, "is not registered. Fix: run `av init` there");
    shop.av("init --no-serve");
    assert_eq!(shop.json("doctor")["ok"], true);
    shop.write(CLAUDE, shop.read(CLAUDE).replace(PROGRAM, "/gone/av"));
    assert_has(&shop.run("doctor").stdout, "has lost some of our hooks and permissions. Fix: av init");
    shop.av("init --no-serve");
    assert_lacks(&shop.read(CLAUDE), "/gone/av");
    shop.av("init --no-serve --for codex");
    let run = shop.run("doctor");
    assert!(
        run.code == Some(1) && run.stdout.contains("approve them in /hooks") && run.stdout.matches("FAIL").count() == 1,
        "{}",
        run.stdout
    );
    shop.write("../av/scholion.db", "junk".repeat(999));
    assert_has(&shop.run("doctor").stdout, "it is damaged");
}

#[test]
fn uninstall_all_saves_unfinished_work_and_leaves_nothing_in_the_repo() {
    let shop = world().repo("shop");
    shop.write(".gitignore", ".env\n").commit("Ignore");
    let config = shop.read(".git/config");
    shop.av("init");
    let (task, idle) = (shop.start("Free shipping"), shop.start("Idle"));
    task.record("attempt", "", "Floats fail");
    task.write("new.txt", "never checkpointed").write(".env", "only copy");
    shop.git("branch av/free-shipping");
    assert_has(&shop.run("uninstall --all --dry-run").stdout, "save shop/free-shipping as branch av/free-shipping-2");
    assert!(idle.has("") && shop.has(CLAUDE) && shop.json("up")["started"] == false);

    let run = shop.run("uninstall --all");
    assert!(
        run.code == Some(1) && run.stdout.contains("what git cannot save: .env") && task.has(".env") && !idle.has(""),
        "{}",
        run.stdout
    );
    std::fs::remove_file(task.dir.join(".env")).unwrap();
    shop.av("uninstall --all");
    assert_eq!(shop.git("show av/free-shipping-2:new.txt"), "never checkpointed");
    assert_eq!(shop.git("for-each-ref --format=%(refname:short)"), "av/free-shipping\nav/free-shipping-2\nmain");
    assert_eq!((shop.git("worktree list").lines().count(), shop.read(".git/config")), (1, config));
    assert!(!shop.has(".claude") && shop.json("down")["stopped"] == false);
    shop.av("init --no-wire --no-serve");
    assert_has(&shop.av("search floats"), "Floats fail");
}
