use crate::world::*;

#[test]
fn listed_files_are_copied_in_and_never_committed() {
    let shop = shop();
    shop.write(".gitignore", ".env\nsecrets/\n")
        .write(".scholion.toml", "\u{feff}copy = ['.env', 'secrets', 'notes.txt', 'absent']\r\n")
        .commit("Config");
    shop.write(".env", "KEY=1").write("secrets/a/key", "2").write("notes.txt", "not ignored");
    let started = shop.json("task start --title Job");
    assert_eq!(started["warnings"].as_array().unwrap().len(), 2, "{started}");
    let task = shop.cd(text(&started["task"]["workspace"]));
    assert!(task.read(".env") == "KEY=1" && task.read("secrets/a/key") == "2" && !task.has("notes.txt"));
    task.write("a.txt", "1").approve().av("merge");
    assert_eq!(shop.git("log --all --reflog --oneline -- .env secrets"), "");
    assert!(!task.dir.exists());

    let leaking = shop.start("Leak");
    leaking.write(".gitignore", "");
    assert_has(&leaking.refused("submit --record 'note: x'", 3, "conflict"), ".env, secrets/a/key");
    leaking.refused("task branch", 3, "conflict");
}

#[test]
fn commands_run_only_once_their_exact_text_is_trusted() {
    let shop = shop();
    shop.write(".scholion.toml", "setup = 'touch ~/set-up'\ncheck = 'touch ~/checked'\n");
    assert_has(&shop.run("task start --title One").stderr, "av trust");
    shop.cd("../ws/shop/one").write("a.txt", "1").approve().refused("merge", 3, "untrusted");
    assert!(!shop.has("../set-up") && !shop.has("../checked"));
    assert_has(&shop.av("trust"), "> touch ~/checked");
    shop.start("Two").write("b.txt", "1").approve();
    assert!(shop.has("../set-up"));
    shop.av("merge one");
    assert!(shop.has("../checked"));
    shop.edit(".scholion.toml", "checked", "changed").refused("merge two", 3, "untrusted");
}

#[test]
fn the_check_runs_on_the_merged_tree_and_a_failure_goes_to_the_owner() {
    let shop = shop();
    shop.write(".scholion.toml", "check = 'if [ -e a.txt -a -e b.txt ]; then echo both; exit 1; fi'\n")
        .commit("Config")
        .av("trust");
    let (a, b) = (shop.start("A"), shop.start("B"));
    b.write("b.txt", "1").approve();
    a.write("a.txt", "1").approve().av("merge");
    assert_has(&shop.refused("merge b", 3, "check_failed"), "both");
    assert_eq!((shop.git("log -1 --format=%s").as_str(), shop.git("worktree list").lines().count()), ("A", 2));
    assert_eq!([shop.agent("codex").next(""), shop.next("")], ["none", "returned b"]);
    assert_has(&b.av("context"), "fails the repo's check");
    // A task cannot switch the check off.
    b.write(".scholion.toml", "").approve().refused("merge", 3, "check_failed");
}

#[test]
fn it_names_trunk_and_where_merges_happen() {
    let shop = shop();
    shop.git("switch -q -c develop");
    shop.write("dev.txt", "1").commit("Develop").git("switch -q main");
    shop.write(".scholion.toml", "trunk = 'develop'\nmerge = 'forge'\ncolour = 1\n");
    let task = shop.start("Job");
    assert!(task.write("a.txt", "1").approve().has("dev.txt"));
    assert_eq!(shop.agent("codex").next(""), "none");
    assert_has(&shop.run("next").stderr, "`colour` is ignored");
    for (config, fault) in [("trunk = 'nothing'", "no branch"), ("\nmerge = 'maybe'", "forge"), ("copy = [", "line 1")]
    {
        assert_has(&shop.write(".scholion.toml", config).refused("task start --title x", 2, "bad_input"), fault);
    }
}
