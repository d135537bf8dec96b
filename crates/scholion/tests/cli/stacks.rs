//! A task that starts from another's work.

use crate::world::*;

/// The parent has an uncommitted edit, and the child has a commit.
fn stack() -> [Shell; 3] {
    let shop = shop();
    let parent = shop.start("Free shipping");
    parent.edit("shop/fees.py", "return FLAT", "return 0");
    let child = shop.cd(text(&shop.json("task start --title Docs --on free-shipping")["task"]["workspace"]));
    child.write("FEES.md", "Free\n").commit("Explain it");
    [shop, parent, child]
}

fn changed(task: &Shell) -> Vec<String> {
    column(&task.json("diff --stat")["files"], "path")
}

#[test]
fn a_child_shows_its_own_change_follows_its_parent_and_lands_after_it() {
    let [shop, parent, child] = stack();
    assert_has(&child.read("shop/fees.py"), "return 0");
    parent.edit("shop/fees.py", "return 0", "return 1").commit("Nearly waive it").av("status");
    assert_has(&child.av("context"), "Task free-shipping, which this builds on, has changed: av sync");
    child.av("sync");
    assert_has(&child.read("shop/fees.py"), "return 1");
    assert_eq!(changed(&child), ["FEES.md"]);
    assert_eq!(child.git("log --format=%s"), "Explain it\nNearly waive it\nStart");

    assert_has(&child.approve().refused("merge", 3, "wrong_state"), "builds on task free-shipping");
    assert_eq!(shop.agent("codex").next(""), "none");
    parent.edit("shop/fees.py", "return 1", "return 2").approve().av("merge");
    assert_eq!(shop.agent("codex").next(""), "merge docs");
    child.av("merge");
    assert_eq!(shop.git("log --format=%s --name-only -1"), "Explain it\n\nFEES.md");
    assert_has(&shop.read("shop/fees.py"), "return 2");
    assert_eq!(shop.git("branch --list task/*"), "");
}

#[test]
fn an_abandoned_parents_code_never_lands_whatever_git_was_used_for() {
    for step in ["status", "merge -q --no-edit main", "rebase -q main"] {
        let [shop, parent, child] = stack();
        shop.write("README.md", "# The shop\n").commit("Rename the shop");
        child.git(step);
        parent.av("abandon");
        assert_has(&child.approve().refused("merge", 3, "wrong_state"), "av sync");
        child.refused("task branch", 3, "wrong_state");
        child.av("sync");
        assert_eq!(changed(&child), ["FEES.md"], "{step}");
        child.refused("merge", 3, "not_approved");
        child.approve().av("merge");
        assert_eq!([shop.read("shop/fees.py"), shop.read("FEES.md")], [FEES, "Free\n"], "{step}");
    }
}

#[test]
fn a_childs_pull_request_is_on_top_of_its_parents_and_then_of_trunk() {
    let [shop, parent, child] = stack();
    assert_has(&child.refused("task branch", 3, "wrong_state"), "av task branch free-shipping");
    parent.av("task branch");
    child.av("task branch");
    assert_eq!(shop.git("diff --name-only av/free-shipping...av/docs"), "FEES.md");
    shop.git("merge -q --squash av/free-shipping");
    shop.git("commit -q --no-edit");
    child.av("sync");
    child.av("task branch");
    assert_eq!(shop.git("diff --name-only main...av/docs"), "FEES.md");
}

#[test]
fn another_tasks_commits_do_not_land_through_a_plain_git_merge() {
    let shop = shop();
    let [other, task] = ["Free shipping", "Docs"].map(|title| shop.start(title));
    other.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it");
    task.git("merge -q task/free-shipping");
    task.write("FEES.md", "Free\n").approve();
    assert_has(&task.refused("merge", 3, "wrong_state"), "of task free-shipping, which has not landed");
    other.approve().av("merge");
    task.av("merge");
    assert_eq!(shop.git("log --format=%s"), "Docs\nWaive it\nStart");
}

#[test]
fn a_task_starts_only_on_work_that_is_there() {
    let [shop, parent, _] = stack();
    shop.av("post --title Later");
    parent.av("abandon");
    for (name, fault) in [("later", "has not been started"), ("free-shipping", "was abandoned")] {
        assert_has(&shop.refused(&format!("task start --title Tax --on {name}"), 3, "wrong_state"), fault);
    }
    shop.refused("task start --title Tax --on nothing", 4, "not_found");
}

#[test]
fn what_a_child_took_from_its_parent_with_git_is_still_the_parents() {
    for (step, parent_lands) in [("rebase -q", false), ("merge -q --no-edit", false), ("rebase -q", true)] {
        let shop = shop();
        let parent = shop.start("Free shipping");
        parent.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it");
        let child = shop.cd(text(&shop.json("task start --title Docs --on free-shipping")["task"]["workspace"]));
        child.write("FEES.md", "Free\n").commit("Explain it");
        parent.write("dropped.txt", "1").commit("A mistake");
        child.git(&format!("{step} task/free-shipping"));
        parent.git("reset -q --hard HEAD~");
        _ = if parent_lands { parent.approve().av("merge") } else { parent.av("abandon") };

        assert_eq!(changed(&child), ["FEES.md"], "{step}");
        child.av("sync");
        assert_lacks(&child.approve().json("merge").to_string(), "on no branch");
        assert!(shop.has("FEES.md") && !shop.has("dropped.txt"), "{step}");
    }
}

#[test]
fn a_child_that_was_rebased_onto_its_landed_parent_lands_at_once() {
    let shop = shop();
    let parent = shop.start("Free shipping");
    parent.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it");
    let child = shop.cd(text(&shop.json("task start --title Docs --on free-shipping")["task"]["workspace"]));
    parent.approve().av("merge");
    child.write("FEES.md", "Free\n").commit("Explain it").git("rebase -q main");
    child.approve().av("merge");
    assert_eq!(shop.git("log --format=%s"), "Explain it\nWaive it\nStart");
}
