use std::fs;

use crate::world::*;

#[test]
fn two_repos_named_api_have_two_memories() {
    let home = world();
    let (first, second) = (home.repo("a/api"), home.repo("b/api"));
    assert_eq!(first.json("init --no-wire --no-serve")["repo"]["name"], "api");
    assert_eq!(second.json("init --no-wire --no-serve")["repo"]["name"], "api-2");
    first.record("note", "", "only in the first");
    assert_has(&first.av("search first"), "only in the first");
    assert_eq!(second.av("search first"), "No record matches\n");
    assert_ne!(first.start("Same").dir, second.start("Same").dir);
    assert_has(&home.refused("task show same", 4, "ambiguous"), "api-2/same");
    assert_eq!(second.json("task show same")["task"]["repo"], "api-2");
}

#[test]
fn a_subfolder_a_linked_worktree_and_a_moved_repo_share_one() {
    let shop = shop();
    shop.cd("shop").record("note", "fees.py:tax", "the shared memory");
    shop.git("worktree add -q ../linked");
    let task = shop.agent("codex").start("Job");
    task.write("new.txt", "kept");
    for place in ["shop", "../linked"] {
        assert_has(&shop.cd(place).av("search shared"), "the shared memory @ shop/fees.py:tax\n");
    }
    fs::rename(&shop.dir, shop.home.join("moved")).unwrap();
    assert_has(&task.refused("status", 4, "not_found"), "moved");
    let moved = shop.cd(shop.home.join("moved"));
    assert_has(&moved.av("search shared"), "the shared memory");
    assert_eq!(column(&moved.json("repo list")["repos"], "path"), [moved.dir.to_str().unwrap()]);
    assert_has(&task.av("handoff --done a --remaining b"), "+kept");
}

#[test]
fn outside_any_repo_nothing_is_indexed() {
    let home = world();
    home.write("notes/a.py", "def f(): pass");
    for command in ["init", "context", "record --kind note --summary x", "task start --title x", "status", "checkpoint"]
    {
        home.refused(command, 2, "not_a_repo");
    }
    assert!(!home.has("av/index") && !home.has("ws"));
    assert_has(&home.repo("new").refused("context", 4, "not_registered"), "av init");
}

#[test]
fn a_clone_joins_by_its_remote_or_by_id() {
    let home = world();
    let first = home.repo("first");
    first.git("remote add origin git@example.com:acme/shop.git");
    let id = text(&first.json("init --no-wire --no-serve")["repo"]["id"]);
    let second = home.repo("second");
    second.git("remote add origin https://user:secret@example.com/acme/shop");
    assert_eq!(second.json("init --no-wire --no-serve")["repo"]["id"], id);
    assert_eq!(home.repo("third").json(&format!("init --no-wire --no-serve --join {id}"))["repo"]["id"], id);
    assert_lacks(&home.av("export"), "secret");
    home.repo("fourth").refused("init --join nothing", 4, "not_found");
}

#[test]
fn a_removed_repo_keeps_its_memory() {
    let home = world();
    let repo = home.repo("code");
    home.av("repo add store code");
    home.repo("other");
    home.refused("repo add store other", 2, "bad_input");
    home.refused("repo add ../up other", 2, "bad_input");
    repo.record("note", "", "still here");
    repo.start("Job");
    assert_has(&home.refused("repo remove store", 3, "wrong_state"), "job");
    repo.av("abandon job");
    home.av("repo remove store");
    assert_eq!(home.json("repo list")["repos"], serde_json::json!([]));
    repo.refused("search still", 4, "not_registered");
    assert_eq!(repo.json("init --no-wire --no-serve")["repo"]["name"], "store");
    assert_has(&repo.av("search still"), "still here");
}

#[test]
fn tasks_start_from_trunk_whatever_it_is_called_and_wherever_head_is() {
    for (trunk, leave) in
        [("master", "switch -q -c feature"), ("develop", "switch -q --detach"), ("main", "switch -q --detach")]
    {
        let repo = world().repo("shop");
        repo.git(&format!("branch -m {trunk}"));
        repo.git(leave);
        repo.write("off-trunk.txt", "x").commit("Elsewhere");
        assert_eq!(repo.json("init --no-wire --no-serve")["repo"]["trunk"], trunk);
        repo.record("note", "shop/fees.py:tax", "works here");
        assert_eq!(repo.start("Job").git("rev-parse HEAD"), repo.git(&format!("rev-parse {trunk}")));
    }
}

#[test]
fn a_renamed_trunk_is_followed() {
    let shop = shop();
    shop.git("branch -m master");
    assert!(shop.start("Job").has("shop/fees.py"));
    shop.refused("init --trunk nothing", 4, "not_found");
}

#[test]
fn a_repo_with_no_commit_has_records_but_no_tasks_yet() {
    let repo = world().empty_repo("new");
    repo.write("a.py", "def f():\n    pass\n").av("init --no-wire --no-serve");
    repo.record("decision", "a.py:f", "early");
    assert_has(&repo.av("context"), "early @ a.py:f");
    assert_has(&repo.refused("task start --title x", 2, "no_commit"), "git commit");
    assert!(repo.exported("task").is_empty());
    assert!(repo.commit("Start").start("Job").has("a.py"));
}

#[test]
fn shallow_and_sha256_repos_work() {
    let home = world();
    home.repo("origin").write("b.txt", "b").commit("Second");
    home.git(&format!("clone -q --depth 1 file://{}/origin shallow", home.dir.display()));
    home.git("init -q -b main --object-format=sha256 sha256");
    home.cd("sha256").write("b.txt", "b").commit("Start");
    for repo in [home.cd("shallow"), home.cd("sha256")] {
        repo.av("init --no-wire --no-serve");
        let task = repo.start("Job");
        assert_has(&task.write("b.txt", "c").av("handoff --done a --remaining b"), "+c");
        assert!(task.has(".jj/repo"));
        assert_eq!(repo.git("fsck --no-dangling"), "");
    }
}

#[test]
fn settings_come_from_a_file_unless_a_variable_says_otherwise() {
    let shop = shop();
    let file = if cfg!(target_os = "macos") {
        "../Library/Application Support/scholion/config.toml"
    } else {
        "../.config/scholion/config.toml"
    };
    shop.write(file, "\u{feff}ws_root = \"~/elsewhere\"\r\n");
    assert_eq!(shop.start("One").dir, shop.home.join("elsewhere/shop/one"));
    assert_eq!(shop.env("AV_WS_ROOT", "~/third").start("Two").dir, shop.home.join("third/shop/two"));
    shop.write(file, "\nws_rot = 1\n");
    assert_has(&shop.refused("status", 2, "bad_input"), "line 2");
}
