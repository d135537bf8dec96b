//! A task ends, and is undone, only on proof.

use crate::world::*;

#[test]
fn someone_elses_matching_edit_ends_only_a_task_that_was_handed_in() {
    let shop = shop();
    let tasks = ["Open", "Own branch", "Submitted"].map(|title| shop.start(title));
    for task in &tasks {
        task.edit("shop/fees.py", "return FLAT", "return 0");
    }
    tasks[1].git("switch -qc mine");
    tasks[1].commit("First step");
    tasks[2].approve();
    shop.edit("shop/fees.py", "return FLAT", "return 0").write("tax.txt", "1").commit("Theirs, and more");
    assert_eq!(["open", "own-branch", "submitted"].map(|task| shop.state(task)), ["open", "open", "merged"]);
    assert_has(&shop.refused("undo submitted", 3, "wrong_state"), "and nothing else");
    assert_eq!(shop.git("log -1 --format=%s"), "Theirs, and more");
}

#[test]
fn a_squash_or_a_rebase_of_the_tasks_own_branch_ends_it_and_can_be_undone() {
    for merge in ["merge -q --squash mine", "cherry-pick main..mine", "merge -q --no-ff --no-edit mine"] {
        let shop = shop();
        let task = shop.start("Job");
        task.git("switch -qc mine");
        task.write("a.txt", "1").commit("First").write("b.txt", "2").commit("Second").av("checkpoint");
        shop.write("theirs.txt", "1").commit("Meanwhile").git(merge);
        assert_eq!(shop.commit("Merged").state("job"), "merged", "{merge}");
        assert_eq!(shop.json("gc")["kept"], serde_json::json!([]), "{merge}");
        shop.git("gc -q --prune=now");
        shop.av("undo job");
        assert!(!shop.has("a.txt") && !shop.has("b.txt") && shop.has("theirs.txt") && task.has("a.txt"), "{merge}");
    }
}

#[test]
fn a_trailer_does_not_make_the_rest_of_its_commit_the_tasks() {
    let shop = shop();
    shop.start("Job").write("a.txt", "1").av("task branch");
    shop.git("cherry-pick av/job");
    shop.write("theirs.txt", "1").git("add -A");
    shop.git("commit -q --amend --no-edit");
    shop.refused("undo job", 3, "wrong_state");
    assert!(shop.state("job") == "merged" && shop.has("theirs.txt"));
}

#[test]
fn a_second_round_that_did_not_land_is_named_and_kept() {
    let shop = shop();
    let task = shop.start("Job");
    let first = text(&task.write("a.txt", "1").json("task branch")["commit"]);
    task.write("later.txt", "2").av("task branch");
    task.approve();
    shop.git(&format!("cherry-pick {first}"));
    shop.git("branch -q -D av/job");
    assert_has(&shop.refused("merge job", 3, "wrong_state"), "later.txt are not on trunk");
    assert_has(&task.run("status").stderr, "later.txt are not on trunk");
    assert_has(&shop.av("gc"), "job: work that is not on trunk (later.txt)");
    shop.git("gc -q --prune=now");
    assert_has(&shop.av("diff job"), "+++ b/later.txt");
    shop.av("uninstall --all");
    assert_eq!(shop.git("show av/job:later.txt"), "2");
}

#[test]
fn a_merge_that_was_taken_off_trunk_with_git_keeps_its_checkpoints() {
    let shop = shop();
    shop.start("Job").write("a.txt", "1").approve().av("merge");
    shop.git("reset -q --hard HEAD~");
    assert_has(&shop.av("gc"), "job: work that is not on trunk (a.txt)");
}

#[test]
fn a_task_that_was_closed_by_hand_is_undone_only_on_proof() {
    let shop = shop();
    shop.start("Same").write("a.txt", "1").av("task close");
    shop.write("a.txt", "1").commit("By hand").av("undo same");
    assert!(!shop.has("a.txt"));
    assert_has(&shop.start("Lost").write("b.txt", "1").run("task close").stderr, "b.txt are not on trunk");
    shop.refused("undo lost", 3, "wrong_state");
}

#[test]
fn a_branch_that_reviewers_reworked_has_landed_and_is_not_the_tasks_to_undo() {
    let shop = shop();
    shop.start("Job").edit("shop/fees.py", "return FLAT", "return 0").av("task branch");
    shop.git("switch -q av/job");
    shop.edit("shop/fees.py", "return 0", "return 0  # reworked").commit("Suggestion").git("switch -q main");
    shop.git("merge -q --squash av/job");
    shop.git("commit -q --no-edit");
    assert_eq!(shop.run("task list").stderr, "");
    assert_eq!(shop.state("job"), "merged");
    shop.refused("undo job", 3, "wrong_state");
}

#[test]
fn a_change_that_trunk_once_had_and_reverted_still_lands() {
    let shop = shop();
    let task = shop.start("Job");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    shop.edit("shop/fees.py", "return FLAT", "return 0").commit("The same").git("revert --no-edit HEAD");
    task.approve().av("merge");
    assert_has(&shop.read("shop/fees.py"), "return 0");
}

#[test]
fn a_look_at_a_colleagues_branch_does_not_make_it_the_tasks() {
    let shop = shop();
    let task = shop.start("Job");
    shop.git("switch -qc theirs");
    shop.write("theirs.txt", "1").commit("Theirs").git("switch -q main");
    task.git("checkout -q --detach theirs");
    shop.git("merge -q --squash theirs");
    assert_eq!(shop.commit("Their squash").state("job"), "open");
}

#[test]
fn commits_fetched_for_trunk_do_not_land_as_the_tasks() {
    let shop = shop();
    let task = shop.start("Job");
    shop.write("theirs.txt", "1").commit("Theirs").git("update-ref refs/remotes/origin/main HEAD");
    shop.git("reset -q --hard HEAD~");
    shop.git("reflog expire --expire=now --all");
    task.write("a.txt", "1").commit("Mine").git("rebase -q origin/main");
    assert_has(&task.approve().refused("merge", 3, "wrong_state"), "origin/main");
    shop.git("merge -q origin/main");
    task.approve().av("merge");
    assert_eq!(shop.git("show --name-status --format= main"), "A\ta.txt");
}

#[test]
fn what_a_restore_replaced_outlasts_gc_and_uninstall() {
    let shop = shop();
    shop.start("Job").write("first.txt", "1").av("restore 1");
    shop.av("task start --here --title Here");
    shop.write("mine.txt", "1").av("restore 1");
    shop.av("task close here");
    assert_has(&shop.av("gc"), "before a restore");
    shop.av("uninstall --all");
    assert_eq!(shop.git("show av/job:first.txt"), "1");
}

#[test]
fn a_gc_that_removes_its_own_folder_still_keeps_other_tasks_work() {
    let shop = shop();
    let landed = shop.start("Landed");
    shop.git(&format!("merge -q {}", landed.write("a.txt", "1").commit("Mine").git("rev-parse HEAD")));
    shop.start("Dropped").write("b.txt", "the only copy").av("abandon");
    assert_has(&landed.av("gc"), "dropped: the checkpoints of an abandoned task");
    assert_has(&crate::other_tools::versions(&shop, "b.txt"), "the only copy");
}
