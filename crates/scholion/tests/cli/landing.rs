use crate::world::*;

#[test]
fn a_merge_is_one_commit_and_keeps_the_users_edits_and_commits() {
    let shop = shop();
    let task =
        shop.cd(text(&shop.json("task start --title 'Free shipping' --goal 'Waive it from 50'")["task"]["workspace"]));
    task.write("a.txt", "1").commit("First").write("b.txt", "2").approve();
    shop.write("theirs.txt", "1").commit("Meanwhile").write("staged.txt", "1").git("add staged.txt");
    shop.write("README.md", "edited").write("untracked.txt", "1");
    let reply = task.agent("codex").json("merge");
    assert_eq!([&reply["task"]["state"], &reply["go_to"]], ["merged", shop.dir.to_str().unwrap()]);
    let trailers = format!("Av-Agent: claude\nAv-Reviewer: codex\nAv-Task: {}", text(&reply["task"]["id"]));
    assert_eq!(shop.git("log -1 --format=%B"), format!("Free shipping\n\nWaive it from 50\n\n* First\n\n{trailers}"));
    assert_eq!(shop.git("log --format=%s"), "Free shipping\nMeanwhile\nStart");
    assert_eq!(shop.git("status --porcelain"), " M README.md\nA  staged.txt\n?? untracked.txt");
    assert!(shop.has("a.txt") && shop.has("b.txt") && !task.dir.exists());
    shop.refused("merge free-shipping", 3, "wrong_state");
}

#[test]
fn a_merge_driver_may_print() {
    let shop = shop();
    shop.script(".git/driver", "printf 'Merging\\ndone'; echo Both >\"$1\"")
        .write(".git/info/attributes", "*.md merge=own\n");
    shop.git(&format!("config merge.own.driver '{} %A'", shop.dir.join(".git/driver").display()));
    shop.start("One").write("README.md", "Ours").approve();
    shop.write("README.md", "Theirs").commit("Meanwhile").av("merge one");
    assert_eq!(shop.read("README.md"), "Both\n");
}

#[test]
fn trunk_moves_wherever_it_is_checked_out_or_is_not() {
    let shop = shop();
    shop.git("config user.name Pat");
    shop.git("config user.email pat@example.com");
    shop.git("switch -q -c elsewhere");
    shop.start("One").write("one.txt", "1").approve().av("merge");
    assert!(!shop.has("one.txt") && shop.git("log -1 --format=%an:%s main") == "Pat:One");
    shop.git("worktree add -q ../linked main");
    shop.start("Two").write("two.txt", "2").approve().av("merge");
    assert_eq!(
        (shop.read("../linked/two.txt"), shop.cd("../linked").git("status --porcelain")),
        ("2".into(), "".into())
    );
}

#[test]
fn a_merge_that_would_overwrite_the_users_files_is_refused_and_names_them() {
    for file in ["README.md", "new.txt", ".env"] {
        let shop = shop();
        shop.write(".git/info/exclude", ".env\n");
        let task = shop.start("Job");
        task.write(file, "the task's").git(&format!("add -f {file}"));
        task.approve();
        shop.write(file, "the user's").git("config merge.autoStash true");
        assert_has(&shop.refused("merge job", 3, "checkout_busy"), file);
        assert_eq!(
            (shop.read(file).as_str(), shop.git("log --format=%s").as_str(), shop.state("job").as_str()),
            ("the user's", "Start", "in_review")
        );
    }
}

#[test]
fn a_merge_is_refused_while_trunk_is_rebased_or_bisected() {
    let shop = shop();
    shop.commit("Second").write("a.txt", "1").commit("Third");
    shop.start("Job").write("b.txt", "1").approve();
    for (start, end) in
        [("rebase -q --exec false HEAD^", "rebase --abort"), ("bisect start HEAD HEAD~2", "bisect reset")]
    {
        shop.try_git(start);
        assert_has(&shop.refused("merge job", 3, "checkout_busy"), &start[..6]);
        shop.git(end);
    }
    shop.av("merge job");
}

#[test]
fn a_conflict_goes_back_with_the_other_sides_decisions() {
    let shop = shop();
    let (first, second) = (shop.agent("gemini").start("Express"), shop.start("Free"));
    first.edit("shop/fees.py", "return FLAT", "return 9").record(
        "decision",
        "shop/fees.py:shipping",
        "Couriers charge nine",
    );
    second.edit("shop/fees.py", "return FLAT", "return 0").approve();
    first.approve().av("merge");
    assert_has(&shop.refused("merge free", 3, "conflict"), "shop/fees.py");
    assert_eq!((shop.state("free").as_str(), shop.git("log -1 --format=%s").as_str()), ("conflicted", "Express"));
    assert_eq!(shop.next(""), "returned free");

    assert_eq!(second.json("sync")["conflicts"][0], "shop/fees.py");
    let pack = second.av("context");
    assert_has(&pack, "## Conflicts\n- shop/fees.py: 1 place marked, at line 5\n");
    assert_has(
        &pack,
        "Couriers charge nine @ shop/fees.py:shipping (changed since recorded) (the other side: task express)",
    );
    second.refused("submit", 3, "conflict");
    second.refused("sync", 3, "conflict");
    second.av("handoff --done a --remaining b");
    assert_eq!(second.json("claim")["task"]["state"], "conflicted");
    second
        .write("shop/fees.py", FEES.replace("return FLAT", "return 0 if total > 50 else 9"))
        .av("handoff --done a --remaining b");
    assert_eq!(second.json("claim")["task"]["state"], "open");
    second.av("submit");
    shop.refused("merge free", 3, "not_approved");
    second.approve().av("merge");
    assert_has(&shop.read("shop/fees.py"), "else 9");
}

#[test]
fn a_sync_keeps_every_byte_that_was_never_checkpointed() {
    let shop = shop();
    shop.write(".gitignore", "*.local\n").commit("Ignore");
    let (a, b) = (shop.start("A"), shop.start("B"));
    b.git("switch -q -c mine");
    b.write("committed.txt", "1").commit("Mine").write("forced.local", "2").git("add -f forced.local");
    b.edit("shop/fees.py", "/ 5", "/ 4").write("new/untracked.bin", b"\0\xff").write("notes.local", "3");
    a.edit("shop/fees.py", "FLAT = 5", "FLAT = 6").approve().av("merge");
    b.av("sync");
    assert_eq!(b.read("shop/fees.py"), FEES.replace("/ 5", "/ 4").replace("= 5", "= 6"));
    assert_eq!(
        (std::fs::read(b.dir.join("new/untracked.bin")).unwrap(), b.read("notes.local")),
        (b"\0\xff".to_vec(), "3".into())
    );
    assert_eq!(
        column(&b.json("diff")["files"], "path"),
        ["shop/fees.py", "forced.local", "new/untracked.bin", "committed.txt"]
    );
    assert_eq!(b.git("log -1 --format=%s mine"), "Merge branch 'main'");
    assert_eq!(b.json("sync")["changed"], false);
    b.av("restore 2");
    assert_eq!(b.json("diff")["files"].as_array().unwrap().len(), 4);
}

#[test]
fn a_conflict_without_markers_is_still_listed() {
    let shop = shop();
    shop.write("logo.png", b"\0a").commit("Logo");
    let task = shop.start("Job");
    task.write("logo.png", b"\0mine");
    shop.write("logo.png", b"\0theirs").commit("Theirs");
    assert_has(&task.av("sync"), "- logo.png: binary");
    assert_has(&task.run("submit --record 'note: x'").stderr, "had no markers");
}

#[test]
fn undo_takes_out_any_merge_and_brings_the_task_back() {
    let shop = shop();
    shop.start("One").edit("shop/fees.py", "return FLAT", "return 0").approve().av("merge");
    shop.start("Two").write("two.txt", "2").approve().av("merge");
    shop.av("gc");
    shop.git("gc -q --prune=now");
    let reply = shop.json("undo one");
    assert!(reply["task"]["state"] == "in_review" && reply["task"]["approved_by"].is_null());
    assert_eq!(
        (shop.read("shop/fees.py").as_str(), shop.git("log --format=%s").as_str()),
        (FEES, "Revert \"One\"\nTwo\nOne\nStart")
    );
    let one = shop.cd(text(&reply["task"]["workspace"]));
    assert_eq!(one.git("status --porcelain"), " M shop/fees.py");
    assert_has(&shop.av("bundle one"), "It was merged, and claude took it off trunk");
    shop.commit("Later").refused("undo one", 3, "wrong_state");
    shop.refused("merge one", 3, "not_approved");
    one.approve().av("merge");
    shop.av("undo one");
    one.approve().av("merge");
    shop.edit("shop/fees.py", "return 0", "return 1").commit("Builds on it");
    assert_has(&shop.refused("undo one", 3, "conflict"), "shop/fees.py");
    assert_eq!(shop.state("one"), "merged");
}

#[test]
fn a_task_started_here_or_on_a_remote_trunk_lands_through_git() {
    let shop = shop();
    shop.av("task start --here --title Job");
    shop.write("a.txt", "1").commit("Mine").approve();
    assert_eq!(shop.agent("codex").next(""), "none");
    assert_has(&shop.refused("merge job", 3, "wrong_state"), "av task close job");
    shop.av("task close job");
    shop.git("update-ref refs/remotes/origin/main HEAD");
    shop.av("init --no-wire --no-serve --trunk origin/main");
    shop.start("Remote").write("b.txt", "1").approve();
    assert_eq!(shop.next(""), "none");
    assert_has(&shop.refused("merge remote", 3, "wrong_state"), "av task branch");
}

#[test]
fn gc_clears_what_is_saved_and_never_a_record() {
    let shop = shop().session("s");
    shop.write(".gitignore", "*.local\n").commit("Ignore");
    shop.start("Merged").write("a.txt", "1").approve().av("merge");
    let (kept, live) = (shop.start("Kept"), shop.start("Live"));
    kept.write("b.txt", "1").write("notes.local", "only copy").approve().av("merge");
    shop.start("Closed").write("never-landed.txt", "1").av("task close");
    shop.sql("UPDATE ledger SET sent_at = 0");
    live.write("shop/fees.py", "def old(): pass").av("context --goal shipping --session other");
    let (records, refs) = (shop.exported("record"), || shop.git("for-each-ref refs/scholion/tasks").lines().count());

    assert_has(&shop.av("gc --dry-run"), "Would free");
    assert_eq!(refs(), 4);
    let reply = shop.json("gc");
    assert_eq!(
        reply["kept"],
        serde_json::json!(["kept: notes.local", "closed: work that is not on trunk (never-landed.txt)"])
    );
    assert!(reply["refs"][0][0] == "merged" && reply["index_files"] != 0 && refs() == 3, "{reply}");
    assert_eq!(shop.sql("SELECT COUNT(*) FROM ledger WHERE sent_at = 0").unwrap(), 0);
    assert_has(&shop.av("diff task:merged"), "+1");
    assert_has(&shop.av("gc --force"), "1 workspace: kept");
    assert!(refs() == 1 && live.dir.exists() && !kept.dir.exists());
    assert_eq!(shop.exported("record"), records);
}
