//! A workspace that can run the tests, and getting to it.

use serde_json::json;

use crate::hooks::agent;
use crate::world::*;

#[test]
fn set_up_runs_again_with_a_port_that_is_the_tasks_own() {
    let shop = shop();
    let config = "copy = ['.env']\nsetup = 'echo $AV_PORT >port; touch stray'\n";
    shop.write(".gitignore", ".env\nport\n").write(".scholion.toml", config).commit("Set up");
    let started = shop.json("task start --title One");
    assert_has(&started["warnings"].to_string(), "`.env` in .scholion.toml matches no ignored file");
    let one = shop.cd(text(&started["task"]["workspace"]));
    one.refused("task setup", 3, "untrusted");

    shop.write(".env", "DEBUG=1\n").av("trust");
    assert_has(&one.json("task setup")["warnings"].to_string(), "git does not ignore, and that would land: stray");
    assert_eq!(one.read(".env"), "DEBUG=1\n");
    let port = one.read("port");
    assert!(port.trim().parse::<u16>().is_ok() && port != shop.start("Two").read("port"));
    assert!(one.av("validate -- 'echo $AV_PORT'").starts_with(&port));
}

#[test]
fn a_check_that_would_import_the_users_checkout_is_warned_of() {
    let shop = shop();
    let task = shop.start("Free shipping");
    let warnings = |folder: &Shell| {
        task.env("PYTHONPATH", folder.dir.to_str().unwrap()).json("validate -- true")["warnings"].take()
    };
    assert_has(&warnings(&shop).to_string(), "PYTHONPATH leads to the code in");
    assert_eq!(warnings(&task), json!([]));
}

#[test]
fn init_suggests_a_set_up_until_there_is_one() {
    let shop = shop();
    shop.write("uv.lock", "").write("pnpm-lock.yaml", "").write("package-lock.json", "");
    assert_has(&shop.av("init --no-wire --no-serve"), "setup = \"uv sync && pnpm install --frozen-lockfile\"");
    assert_lacks(&shop.write(".scholion.toml", "setup = 'make'").av("init --no-wire --no-serve"), "setup");
}

#[test]
fn a_session_above_several_repos_is_told_of_them_and_gets_each_ones_records() {
    let world = world();
    let [billing, shop] = ["code/billing", "code/shop"].map(|path| world.repo(path));
    for (repo, summary) in [(&billing, "A tenth"), (&shop, "A fifth")] {
        repo.av("init --no-wire --no-serve");
        repo.record("decision", "shop/fees.py:tax", summary);
    }
    shop.start("Free shipping").av("handoff --remaining Tests");
    let session = agent(&world.cd("code"), "claude", "s");
    assert_has(
        &session.start("startup"),
        "- shop in shop/; waiting: shop/free-shipping (handed_off)\n- billing in billing/\n",
    );
    for (repo, summary) in [(&billing, "A tenth"), (&shop, "A fifth")] {
        let read = json!({"tool_name": "Read", "tool_input": {"file_path": repo.dir.join("shop/fees.py")}});
        assert_has(&session.told("PostToolUse", read), summary);
    }
    assert_eq!(agent(&world.cd("ws"), "claude", "t").start("startup"), "");
}

/// Runs a script in a repo with two tasks.
fn in_shell(program: &str, script: &str) -> String {
    let shop = shop();
    for title in ["Free shipping", "Tax"] {
        shop.start(title);
    }
    shop.write("../script", script);
    shop.stable(&finish(&mut shop.command(program, "../script"), b"").ok())
}

#[test]
fn bash_completes_a_tasks_name_and_changes_into_its_workspace() {
    let script = r#"eval "$(av completions bash)"
        for word in claim pickup --on; do _av_with_tasks av fr "$word"; echo "${COMPREPLY[@]}"; done
        avcd nothing 2>/dev/null || avcd tax; pwd"#;
    assert_eq!(in_shell("bash", script), "free-shipping\n".repeat(3) + "~/ws/shop/tax\n");
}

#[test]
#[ignore = "needs fish and zsh: run scripts/test-full"]
fn fish_and_zsh_do_too() {
    let fish = "av completions fish | source; complete -C 'av merge fr'; avcd tax; pwd";
    assert_eq!(in_shell("fish", fish), "free-shipping\n~/ws/shop/tax\n");
    let zsh = r#"zmodload zsh/zpty; zpty inner zsh -f
        zpty -w inner 'autoload -Uz compinit; compinit -u -D; source <(av completions zsh); avcd tax; av() { [[ $1 = merge ]] && print "$2 $PWD" >~/got || command av "$@" }'
        zpty -w inner $'av merge fr\t'; zpty -w inner exit
        while zpty -r inner line; do :; done; cat ~/got"#;
    assert_eq!(in_shell("zsh", zsh), "free-shipping ~/ws/shop/tax\n");
}

#[test]
fn pickup_takes_its_task_as_an_argument() {
    let shop = shop();
    for title in ["Free shipping", "Tax"] {
        shop.start(title).av(&format!("handoff --remaining 'Finish {title}'"));
    }
    assert_eq!(shop.run("pickup").code, Some(11));
    assert_has(&shop.av("pickup tax"), "Finish Tax");
}
