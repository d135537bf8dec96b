//! What lands is what git would land, on the branch that the user thinks.

use std::fs;

use crate::world::*;

fn warnings(shell: &Shell, line: &str) -> String {
    shell.json(line)["warnings"].to_string()
}

fn landed(shop: &Shell) -> String {
    shop.git("show --name-status --format= --no-renames main").replace('\t', " ")
}

/// Made up, and put together here so that no scanner takes this file for a leak.
fn key() -> String {
    format!("TOKEN = 'ghp_{}'\n", "q7Zp2LmX9vRt4KwB8nYc3HdF6sJg1AeU5oIx")
}

#[test]
fn a_sparse_task_keeps_its_own_files_and_deletes_none_of_trunks() {
    let shop = shop();
    shop.write("docs/a.md", "1").write("docs/b.md", "1").write("docs/c.md", "1").commit("Docs");
    let task = shop.start("Job");
    task.git("sparse-checkout set shop");
    task.write("shop/new.py", "x = 1").write("docs/a.md", "mine").write("tools/mine.sh", "mine");
    shop.write("docs/b.md", "2").write("docs/d.md", "2").git("rm -q docs/c.md");
    shop.commit("More docs");
    task.av("sync");
    assert!(task.read("docs/a.md") == "mine" && task.read("tools/mine.sh") == "mine" && !task.has("docs/d.md"));
    assert_lacks(&task.git("status --porcelain"), "D ");
    task.av("restore 2");
    assert_eq!(column(&task.json("diff")["files"], "path"), ["shop/new.py", "tools/mine.sh", "docs/a.md"]);
    task.approve().av("merge");
    assert_eq!(landed(&shop), "M docs/a.md\nA shop/new.py\nA tools/mine.sh");
}

#[test]
fn a_file_taken_out_of_git_is_deleted_after_a_commit_and_a_sync_too() {
    let shop = shop();
    shop.write("a.ini", "1").write("b.ini", "2").commit("Settings");
    let task = shop.start("Job");
    task.git("rm -q --cached a.ini");
    task.git("commit -qm Untrack");
    task.git("rm -q --cached b.ini");
    shop.write("theirs.txt", "1").commit("Theirs");
    task.av("sync");
    assert_has(&task.av("status"), "- b.ini: file deleted");
    task.approve().av("merge");
    assert_eq!(landed(&shop), "D a.ini\nD b.ini");
    assert!(task.has("a.ini") && task.has("b.ini"));
}

#[test]
fn a_restore_brings_back_a_file_that_git_rm_took_out() {
    let task = shop().start("Job");
    task.git("rm -q README.md");
    task.commit("Drop it").av("restore 1");
    assert_eq!(task.json("diff")["diff"], "");
}

#[test]
fn files_that_were_never_added_are_named_and_keys_stay_out() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("new.py", "x = 1").write(".env", key()).write("node_modules/a/index.js", "1");
    task.write("tests/test_login.py", format!("\n{}", key()));
    assert_has(&task.refused("submit --record 'note: x'", 3, "secret_found"), "tests/test_login.py:2");
    task.refused("task branch", 3, "secret_found");
    task.git("add tests");
    let said = warnings(&task, "submit --record 'note: x'");
    for part in [".env (seems to hold a key", "`git add` them: node_modules/", "will land too: new.py\""] {
        assert_has(&said, part);
    }
    assert_has(&warnings(&task.write("late.txt", "1").agent("codex"), "review --approve"), "late.txt");
    shop.av("merge job");
    assert_eq!(landed(&shop), "A late.txt\nA new.py\nA tests/test_login.py");
    assert!(task.has(".env") && shop.git("log --all --reflog --oneline -- .env").is_empty());
}

#[test]
fn a_binary_stays_out_once_it_keeps_being_rewritten() {
    let task = shop().start("Job");
    let mut in_checkpoints = Vec::new();
    for round in 0..5 {
        task.write("large.db", [0, 0, round].repeat(1 << 20)).write("small.db", [0, 0, round]).write("logo.png", [0]);
        in_checkpoints.push(column(&task.json("diff")["files"], "path").join(" "));
    }
    let small = "logo.png small.db";
    assert_eq!(in_checkpoints, ["large.db logo.png small.db", small, small, "logo.png", "logo.png"]);
    assert_has(&warnings(&task, "checkpoint"), "large.db (a binary file that keeps being rewritten");
    task.git("add small.db");
    assert_eq!(column(&task.json("diff")["files"], "path").join(" "), small);
}

#[test]
fn a_file_that_trunk_has_begun_to_ignore_does_not_land() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("a.txt", "1").write("local.cfg", "mine").edit("shop/fees.py", "= 5", "= 6").git("add shop");
    task.approve();
    shop.write(".gitignore", "*.cfg\n").edit("shop/fees.py", "/ 5", "/ 4").commit("Ignore");
    assert_has(&shop.refused("merge job", 3, "conflict"), "trunk now ignores local.cfg");
    assert_eq!(shop.next(""), "returned job");
    task.av("sync");
    task.approve().av("merge");
    assert_eq!(landed(&shop), "A a.txt\nM shop/fees.py");
    assert_eq!(task.read("local.cfg"), "mine");
}

#[test]
fn a_restore_that_drops_an_ignore_rule_exposes_nothing() {
    let task = shop().start("Job");
    task.write(".gitignore", "local.cfg\n").write("local.cfg", "mine").av("restore 1");
    assert_has(&warnings(&task, "checkpoint"), "local.cfg (was ignored until");
    assert_eq!((task.git("log --all --oneline -- local.cfg"), task.read("local.cfg")), ("".into(), "mine".into()));
}

#[test]
fn a_submodule_moves_only_where_the_task_moved_it_and_others_can_follow() {
    let shop = shop();
    let library = shop.cd("..").repo("library");
    shop.git("submodule add -q ../library vendor");
    shop.commit("Add the library");
    let task = shop.start("Job");
    task.git("submodule update -q --init");
    library.commit("Fix");
    shop.cd("vendor").git("pull -q");
    shop.commit("Update the library");
    assert_has(&warnings(task.write("a.txt", "1"), "sync"), "git submodule update");
    assert_eq!(column(&task.json("diff")["files"], "path"), ["a.txt"]);

    task.git("submodule update -q");
    let vendor = task.cd("vendor");
    vendor.commit("Mine");
    assert_has(&task.refused("submit --record 'note: x'", 3, "conflict"), "its remote does not have");
    vendor.git("push -q origin HEAD:refs/heads/mine");
    task.approve().av("merge");
    assert_eq!(shop.git("rev-parse main:vendor"), library.git("rev-parse mine"));
    assert!(!task.has(""));
}

#[test]
fn a_nested_repo_does_not_land_as_an_empty_pointer() {
    let task = shop().start("Job");
    task.repo("plugin");
    task.git("add -A");
    assert_has(&task.refused("submit --record 'note: x'", 3, "conflict"), "plugin is another git repo");
}

#[test]
fn a_merge_driver_sees_trunk_as_ours() {
    let shop = shop();
    shop.git("config merge.ours.driver true");
    shop.write(".gitattributes", "*.md merge=ours\n").commit("Driver");
    shop.start("Job").write("README.md", "The task's").write("a.txt", "1").approve();
    shop.write("README.md", "Trunk's").commit("Meanwhile").av("merge job");
    assert_eq!(shop.read("README.md"), "Trunk's");
    assert_eq!(shop.json("gc")["kept"], serde_json::json!([]));
}

#[test]
fn a_task_keeps_its_trunk_and_follows_a_rename() {
    let shop = shop();
    shop.git("branch develop");
    shop.start("Early").write("a.txt", "1").approve();
    assert_has(&warnings(&shop, "init --no-wire --no-serve --trunk develop"), "early (main)");
    shop.start("Late").write("b.txt", "1").approve();
    shop.git("branch -m main stable");
    assert_eq!(
        ["early", "late"].map(|task| text(&shop.json(&format!("merge {task}"))["trunk"])),
        ["stable", "develop"]
    );

    shop.start("Orphan").write("c.txt", "1").approve();
    shop.git("branch -q -D develop");
    assert_has(&shop.refused("merge orphan", 4, "not_found"), "develop, no longer exists");
    shop.av("init --no-wire --no-serve");
    shop.refused("merge orphan", 4, "not_found");
    shop.av("init --no-wire --no-serve --trunk stable");
    assert_eq!(shop.json("merge orphan")["trunk"], "stable");
}

#[test]
fn another_branchs_config_is_never_used() {
    let shop = shop();
    shop.write(".scholion.toml", "check = 'false'\n").commit("Config").av("trust");
    shop.start("Job").write("a.txt", "1").approve();
    shop.git("switch -qc release");
    shop.write(".scholion.toml", "trunk = 'release'\n").commit("Release").av("log");
    shop.refused("merge job", 3, "check_failed");
    assert_eq!(shop.json("status --no-task")["repo"]["trunk"], "main");
    assert_eq!(shop.write(".scholion.toml", "").json("merge job")["trunk"], "main");
}

#[test]
fn a_start_says_when_it_is_not_where_the_user_is() {
    let origin = world().repo("origin");
    origin.git("clone -q . ../shop");
    let shop = origin.cd("../shop");
    shop.av("init --no-wire --no-serve");
    assert_eq!(warnings(&shop, "task start --title One"), "[]");
    origin.commit("Newer");
    shop.git("fetch -q");
    shop.git("switch -qc feature");
    let said = warnings(&shop, "task start --title Two");
    assert_has(&said, "1 commit behind origin/main");
    assert_has(&said, "not on your branch feature");
}

#[test]
fn a_branch_never_brings_back_what_trunk_has_dropped() {
    let shop = shop();
    shop.write("deploy.key", "1").write("deploy.sh", "2").commit("Deploy");
    let task = shop.start("Job");
    task.write("a.txt", "1").commit("Mine");
    shop.git("rm -q deploy.key");
    shop.git("commit -q --amend --no-edit");
    assert_has(&task.refused("task branch", 3, "wrong_state"), "av sync");
    task.av("sync");
    task.av("task branch");
    assert_eq!(shop.git("log --oneline av/job -- deploy.key"), "");
}

#[test]
fn every_layout_goes_from_start_to_merge_and_back() {
    for layout in ["--bare", "--depth 1", "--filter=blob:none", "--filter=tree:0", "--sparse"] {
        let origin = world().repo("origin");
        origin.edit("shop/fees.py", "= 5", "= 6").commit("Second").git("config uploadpack.allowFilter true");
        let (home, url) = (origin.cd(".."), format!("file://{}", origin.dir.display()));
        let mut shop = home.cd("shop");
        if layout == "--bare" {
            home.git(&format!("clone -q --bare {url} shop/.bare"));
            shop.write(".git", "gitdir: ./.bare\n").git("worktree add -q main main");
            shop = shop.cd("main");
        } else {
            home.git(&format!("clone -q {layout} {url} shop"));
        }
        assert_eq!(shop.json("init --no-wire --no-serve")["repo"]["name"], "shop", "{layout}");
        let task = shop.start("Job");
        task.write("README.md", "The task's");
        shop.write("theirs.txt", "1").commit("Meanwhile");
        task.av("sync");
        assert_eq!(warnings(task.approve(), "merge"), "[]", "{layout}");
        assert!(landed(&shop) == "M README.md" && shop.read("README.md") == "The task's" && !task.has(""), "{layout}");
        shop.av("undo job");
        assert_eq!(task.git("status --porcelain"), " M README.md", "{layout}");
    }
}

#[test]
fn a_copied_link_leads_where_the_original_does() {
    let shop = shop();
    shop.write(".gitignore", "fixtures\nbroken\n")
        .write(".scholion.toml", "copy = ['fixtures', 'broken']")
        .commit("Copy");
    shop.write("../datasets/prices.csv", "1,2");
    std::os::unix::fs::symlink("../datasets", shop.dir.join("fixtures")).unwrap();
    std::os::unix::fs::symlink("../nowhere", shop.dir.join("broken")).unwrap();
    assert_has(&warnings(&shop, "task start --title Job"), "broken was not copied");
    let task = shop.cd("../ws/shop/job");
    assert_eq!(task.read("fixtures/prices.csv"), "1,2");
    shop.av("abandon job");
    assert!(!task.has("") && fs::exists(shop.dir.join("fixtures/prices.csv")).unwrap());
}

#[test]
fn a_file_that_was_removed_and_written_again_needs_a_decision() {
    let shop = shop();
    let task = shop.start("Job");
    task.git("rm -q README.md");
    assert_has(&task.write("README.md", "Anew").refused("submit", 3, "conflict"), "git add README.md");
    task.git("add README.md");
    task.approve().av("merge");
    assert_eq!(shop.read("README.md"), "Anew");
}

#[test]
fn a_restore_is_not_stopped_by_a_file_that_is_already_as_it_should_be() {
    let task = shop().start("Job");
    task.git("rm -q --cached README.md");
    task.av("restore 1");
    assert_eq!(task.git("status --porcelain"), "");
}

#[test]
fn key_files_and_packages_stay_out_whatever_is_in_them() {
    let shop = shop();
    let task = shop.start("Job");
    for path in [
        ".netrc",
        "config/master.key",
        "libs/six.py",
        "libs/six-1.dist-info/RECORD",
        "api/pyvenv.cfg",
        "api/bin/python",
        "api/app.py",
    ] {
        task.write(path, "text");
    }
    task.approve().av("merge");
    assert_eq!(shop.git("show --name-status --format= main"), "A\tapi/app.py");
}

#[test]
fn a_submitted_file_does_not_drop_out_of_the_merge() {
    let task = shop().start("Job");
    task.write("a.txt", "1").write("db.py", "X = 1").approve();
    task.write("db.py", format!("X = '{}'", key())).agent("codex").av("review --approve");
    assert_has(&task.refused("merge", 3, "conflict"), "db.py");
}

#[test]
fn what_trunk_dropped_does_not_come_back_with_a_rebased_task_or_its_branch() {
    let shop = shop();
    let task = shop.start("Job");
    shop.write("leak.txt", "1").write("kept.txt", "1").commit("Oops");
    task.write("a.txt", "1").commit("Mine").git("rebase -q main");
    task.av("task branch");
    shop.git("rm -q leak.txt");
    shop.git("commit -q --amend --no-edit");
    task.av("sync");
    assert_has(&task.refused("task branch", 3, "wrong_state"), "--name");
    task.approve().av("merge");
    assert_eq!(shop.git("show --name-status --format= main"), "A\ta.txt");
}

#[test]
fn a_merge_overwrites_no_untracked_file_in_a_sparse_checkout() {
    let shop = shop();
    shop.git("sparse-checkout set shop");
    let task = shop.start("Job");
    task.write("local.py", "the task's").approve();
    shop.write("local.py", "the user's");
    assert_has(&task.refused("merge", 3, "checkout_busy"), "local.py");
    assert_eq!(shop.read("local.py"), "the user's");
}
