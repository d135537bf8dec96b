//! Git, jj and other programs at work in a workspace, and what is left when it is removed.

use std::fs;

use crate::hooks::agent;
use crate::world::*;

pub(crate) fn collect_garbage(shop: &Shell) {
    shop.git("reflog expire --expire=now --all");
    shop.git("gc -q --prune=now");
}

/// The files at `path` in every commit that a ref leads to.
pub(crate) fn versions(shop: &Shell, path: &str) -> String {
    collect_garbage(shop);
    shop.git(&format!("log --all -m -p --format= -- {path}"))
}

#[test]
fn nothing_changes_files_or_refs_while_git_is_in_the_middle_of_something() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("README.md", "First").commit("First").write("README.md", "Second").commit("Second").approve();
    shop.git("switch -qc other");
    shop.write("README.md", "Theirs").commit("Theirs").git("switch -q main");
    for (start, end) in [
        ("rebase -q --exec false HEAD~2", "rebase --abort"),
        ("merge -q other", "merge --abort"),
        ("cherry-pick other", "cherry-pick --abort"),
        ("revert --no-edit HEAD~", "revert --abort"),
        ("bisect start HEAD HEAD~2", "bisect reset"),
    ] {
        task.try_git(start);
        for step in ["merge", "sync", "restore 1", "submit", "task branch", "abandon", "task close"] {
            assert_has(&task.refused(step, 3, "checkout_busy"), &format!("`git {end}`"));
        }
        task.agent("codex").refused("review --approve", 3, "checkout_busy");
        assert_has(&shop.run("uninstall --all").stdout, "is in progress");
        task.git(end);
    }
    task.approve().av("merge");
    assert_eq!(shop.read("README.md"), "Second");
}

#[test]
fn a_stash_that_did_not_apply_stops_a_submit_and_a_sync() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("logo.png", b"\0first").commit("Logo").write("logo.png", b"\0stashed").git("stash -q");
    task.write("logo.png", b"\0second").commit("Again").try_git("stash pop");
    shop.commit("Meanwhile");
    for step in ["submit --record 'note: x'", "sync"] {
        assert_has(&task.refused(step, 3, "checkout_busy"), "logo.png");
    }
}

#[test]
fn an_agent_that_stashes_is_warned_once_the_repo_has_a_workspace() {
    let shop = shop();
    let claude = agent(&shop, "claude", "s");
    assert_eq!(claude.ran("git stash", ""), "");
    shop.agent("codex").start("Job");
    assert_has(&claude.ran("git stash pop", ""), "share one git stash");
    assert_eq!(claude.ran("git stash pop", ""), "");
}

#[test]
fn likely_build_output_goes_to_the_trash_for_thirty_days() {
    let shop = shop();
    shop.write(".gitignore", "build/\n*.local\n").commit("Ignore");
    let task = shop.start("Job");
    let said = task.write("build/report.md", "mine").run("abandon").stderr;
    let folder = fs::read_dir(shop.home.join("ws/.trash")).unwrap().next().unwrap().unwrap().path();
    assert_has(&said, &format!("no checkpoint holds build/; moved to {}", folder.display()));
    shop.av("gc --force");
    assert!(!task.has("") && shop.cd(&folder).read("build/report.md") == "mine");
    fs::rename(&folder, folder.with_file_name("2020-01-01-shop-job")).unwrap();
    assert_has(&shop.av("gc"), "1 old trash folder: 2020-01-01-shop-job");
    assert!(!shop.has("../ws/.trash/2020-01-01-shop-job"));

    let noted = shop.start("Noted");
    noted.write("notes.local", "only copy").repo("plugin");
    assert_has(&shop.run("abandon noted").stderr, "notes.local, plugin/ (another git repo)");
    assert_has(&shop.run("gc --force").stderr, "notes.local, plugin/; moved to");
}

#[test]
fn a_workspace_that_is_locked_or_in_use_stays_even_by_force() {
    let shop = shop();
    let (locked, used) = (shop.start("Locked"), shop.start("Used"));
    shop.git(&format!("worktree lock --reason demo {}", locked.dir.display()));
    let mut server = used.cd("shop").command("cat", "").spawn().unwrap();
    assert_has(&shop.run("abandon locked").stderr, "locked with `git worktree lock` (demo)");
    assert_has(&shop.run("abandon used").stderr, &format!("in use by cat (pid {})", server.id()));
    assert_eq!(shop.json("gc --force")["workspaces"], serde_json::json!([]));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(shop.json("gc")["workspaces"], serde_json::json!(["used"]));

    let piped = shop.start("Piped");
    finish(&mut piped.command("sh", "-c 'av abandon 2>&1 | cat | cat'"), b"").ok();
    assert!(!piped.has(""));
}

#[test]
fn a_commit_that_no_branch_holds_is_kept_and_one_that_was_rewritten_is_not_named() {
    let shop = shop();
    let task = shop.start("Job");
    task.git("switch -q --detach");
    task.write("tried.txt", "first try").commit("Try").git("checkout -q --detach main");
    task.write("a.txt", "1").commit("Draft").git("reset -q --soft HEAD~");
    task.commit("Again").write("a.txt", "2").git("commit -qa --amend --no-edit");
    let said = task.approve().run("merge").stderr;
    assert_eq!(said.matches("is on no branch, and is kept").count(), 2, "{said}");
    shop.av("gc --force");
    assert_has(&versions(&shop, "tried.txt"), "+first try");
    assert_eq!(shop.git("for-each-ref --format=%(subject) --sort=subject refs/scholion"), "Draft\nTry");
}

#[test]
fn a_tagged_commit_in_a_submodule_keeps_the_workspace_and_a_fetched_tag_does_not() {
    let shop = shop();
    let library = shop.cd("..").repo("library");
    library.commit("Release").git("tag v1");
    library.git("reset -q --hard HEAD~");
    shop.git("submodule add -q ../library vendor");
    shop.commit("Add the library");
    let [fetched, tagged, unfilled] = ["Fetched", "Tagged", "Unfilled"].map(|title| shop.start(title));
    for task in [&fetched, &tagged] {
        task.git("submodule update -q --init");
    }
    tagged.cd("vendor").commit("Fix").git("tag v2");
    tagged.git("submodule deinit -q -f vendor");
    unfilled.write("vendor/patch.md", "mine");
    assert_eq!(shop.run("abandon fetched").stderr, "");
    assert_has(&shop.run("abandon tagged").stderr, "vendor (commits in a submodule)");
    assert_has(&shop.run("abandon unfilled").stderr, "vendor/patch.md");
}

#[test]
fn an_edit_that_git_is_told_not_to_see_neither_lands_nor_is_lost() {
    let shop = shop();
    let task = shop.start("Job");
    task.git("update-index --assume-unchanged README.md");
    task.write("README.md", "Mine alone").write("a.txt", "1");
    shop.write("README.md", "Trunk's").commit("Meanwhile");
    assert_has(&task.refused("sync", 3, "conflict"), "README.md");
    assert_has(&task.approve().run("merge").stderr, "README.md (edited)");
    assert_eq!([shop.read("README.md"), task.read("README.md")], ["Trunk's", "Mine alone"]);
}

#[test]
fn checkpoints_outlast_gits_housekeeping_and_a_deleted_ref() {
    let shop = shop();
    let task = shop.start("Job");
    for round in ["first", "second", "third"] {
        task.write("a.txt", round).av("checkpoint");
    }
    for name in shop.git("for-each-ref --format=%(refname) refs/scholion").lines() {
        shop.git(&format!("update-ref -d {name}"));
    }
    task.av("status");
    collect_garbage(&shop);
    task.av("restore 2");
    assert_eq!(task.read("a.txt"), "first");
    shop.av("abandon job");
    assert_has(&shop.av("gc"), "job: the checkpoints of an abandoned task");
    assert_has(&versions(&shop, "a.txt"), "+third");
    shop.av("gc --force");
    assert_eq!(versions(&shop, "a.txt"), "");
}

#[test]
fn a_task_goes_on_after_git_has_collected_all_its_checkpoints() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("a.txt", "1").approve();
    fs::remove_dir_all(shop.dir.join(".git/refs/scholion")).unwrap();
    collect_garbage(&shop);
    shop.av("merge job");
    assert_eq!(shop.read("a.txt"), "1");
}

#[test]
fn a_pruned_workspace_goes_on_as_it_is_from_inside_and_from_outside() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("a.txt", "1").commit("Mine").write(".gitignore", "*.local").write("forced.local", "2");
    task.git("add -f forced.local");
    task.av("checkpoint");
    fs::remove_file(task.dir.join("README.md")).unwrap();
    for (caller, file) in [(&task, "b.txt"), (&shop, "c.txt")] {
        task.write(file, "unsaved");
        fs::remove_dir_all(shop.dir.join(".git/worktrees")).unwrap();
        assert_has(&caller.run("checkpoint").stderr, "it is a worktree again");
    }
    assert_eq!(task.git("status --porcelain"), " D README.md\nA  forced.local\n?? .gitignore\n?? b.txt\n?? c.txt");
    task.approve();
    fs::remove_dir_all(shop.dir.join(".git/worktrees")).unwrap();
    task.write("late.txt", "after the approval");
    shop.refused("merge job", 3, "not_approved");
}

#[test]
fn a_deleted_workspace_that_is_written_to_gets_the_rest_back() {
    let shop = shop();
    let task = shop.start("Job");
    task.git("switch -qc mine");
    task.write("a.txt", "saved").write("b.txt", "saved").av("checkpoint");
    fs::remove_dir_all(&task.dir).unwrap();
    task.write("b.txt", "from the editor").av("checkpoint");
    assert_eq!([task.read("a.txt"), task.read("b.txt")], ["saved", "from the editor"]);
    assert_eq!(task.git("status --porcelain --branch"), "## mine\n?? a.txt\n?? b.txt");
}

#[test]
fn a_moved_workspace_is_followed_and_a_copy_is_refused() {
    let shop = shop();
    let task = shop.start("Job");
    shop.git(&format!("worktree move {} ../moved", task.dir.display()));
    let moved = shop.cd(shop.home.join("moved"));
    assert_eq!(shop.json("status")["task"]["workspace"], moved.dir.to_str().unwrap());
    finish(&mut shop.command("cp", "-R ../moved ../copy"), b"").ok();
    assert_has(&shop.cd("../copy").write("a.txt", "1").refused("submit", 3, "conflict"), "only a copy");
    assert!(!task.has(""));
}

#[test]
fn hooks_and_commands_that_call_us_do_not_deadlock() {
    let shop = shop();
    let config = "setup = 'av record --kind note --summary Ready'\ncheck = 'av merge job; av task branch job; true'\n";
    shop.write(".scholion.toml", config).commit("Config").av("trust");
    for hook in ["post-checkout", "post-merge", "reference-transaction", "post-index-change"] {
        shop.script(&format!(".git/hooks/{hook}"), "av checkpoint --task job; av task list; av sync --task job; true");
    }
    let task = shop.start("Job");
    assert_eq!(column(&task.json("task show")["records"], "summary"), ["Ready"]);
    task.write("a.txt", "1").approve().av("merge");
    assert!(shop.has("a.txt"));
}

#[test]
fn a_staged_version_and_a_commit_that_a_restore_left_are_kept() {
    let shop = shop();
    let task = shop.start("Job");
    shop.write("theirs.txt", "1").commit("Meanwhile");
    task.av("sync");
    task.write("a.txt", "committed").commit("Mine").av("restore 1");
    task.write("b.txt", "staged").git("add b.txt");
    assert_has(&task.write("b.txt", "on disk").run("abandon").stderr, "is on no branch");
    assert_has(&versions(&shop, "b.txt"), "+staged");
}
