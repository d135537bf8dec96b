//! Wiring that stays in its place, and keeps working as programs and settings change around it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::world::*;

const CLAUDE: &str = ".claude/settings.local.json";
const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../integrations/plugin");

fn parsed(shell: &Shell, path: &str) -> Value {
    serde_json::from_str(&shell.read(path)).unwrap()
}

/// Starts a session through the hook that is in a settings file, and returns the answer.
pub(crate) fn start_session(shell: &Shell, settings: &str) -> String {
    let command = text(&parsed(shell, settings)["hooks"]["SessionStart"][0]["hooks"][0]["command"]);
    finish(shell.command("sh", "-c").arg(command), br#"{"hook_event_name": "SessionStart"}"#).ok()
}

#[test]
fn hooks_outlive_the_version_that_a_shim_stood_for() {
    let shop = shop();
    shop.record("attempt", "", "Floats fail");
    let install = |version: &str| {
        let program = shop.home.join(format!("tools/{version}/av"));
        fs::create_dir_all(program.parent().unwrap()).unwrap();
        fs::hard_link(PROGRAM, &program).or_else(|_| fs::copy(PROGRAM, &program).map(drop)).unwrap();
        shop.script("../shims/av", &format!("exec {} \"$@\"", program.display()));
    };
    install("1.0");
    let shop = shop.env("PATH", &format!("{}/shims:{}", shop.home.display(), std::env::var("PATH").unwrap()));
    finish(&mut shop.command("sh", "-c 'av init --no-serve'"), b"").ok();
    install("1.1");
    fs::remove_dir_all(shop.home.join("tools/1.0")).unwrap();
    assert_has(&start_session(&shop, CLAUDE), "Floats fail");
}

#[test]
fn linked_settings_leave_git_clean_and_read_only_ones_are_left_for_the_user() {
    let shop = world().repo("shop");
    shop.write(".agents/README.md", "Shared\n").write("../.cursor/hooks.json", "{}");
    symlink(".agents", shop.dir.join(".claude")).unwrap();
    shop.commit("Share the settings");
    fs::set_permissions(shop.home.join(".cursor/hooks.json"), fs::Permissions::from_mode(0o444)).unwrap();
    assert_has(&shop.json("init --no-serve --for claude,cursor")["warnings"].to_string(), "it is read-only");
    assert_eq!((shop.git("status --porcelain"), shop.read("../.cursor/hooks.json")), (String::new(), "{}".to_owned()));
    assert_has(&shop.run("doctor").stdout, "its hooks are not wired");

    fs::rename(shop.home.join("av/wiring/cursor-hooks-hooks.json"), shop.home.join(".cursor/hooks.json")).unwrap();
    assert_has(&shop.av("doctor"), "8 hooks answered");
}

#[test]
fn doctor_reports_a_hook_that_is_switched_off_or_does_not_answer() {
    let shop = world().repo("shop");
    shop.av("init --no-serve");
    assert_has(&shop.av("doctor"), "9 hooks answered");
    shop.write("../.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(&shop.run("doctor").stdout, "switches our hooks off");

    shop.write("../.claude/settings.json", "{}").script("../broken/av", "echo 'No such library' >&2; exit 1");
    for file in [CLAUDE, "../av/wiring.json"] {
        shop.write(file, shop.read(file).replace(PROGRAM, &format!("{}/broken/av", shop.home.display())));
    }
    assert_has(&shop.run("doctor").stdout, "the SessionStart hook failed: No such library");
}

#[test]
fn the_plugin_has_this_version_and_a_short_skill() {
    let plugin = world().cd(PLUGIN);
    assert_eq!(parsed(&plugin, ".claude-plugin/plugin.json")["version"], env!("CARGO_PKG_VERSION"));
    assert!(tokens(&plugin.read("skills/scholion/SKILL.md")) < 400);
}
