//! A handoff that is left outside a task: whose it is, and when it ends.

use crate::hooks::agent;
use crate::sharing::clones;
use crate::world::*;

const NEXT: &str = "Test it at exactly 50";

fn is_told(shell: &Shell, step: &str) -> bool {
    shell.agent("gemini").av("context --fresh").contains(step)
}

fn branch_with_a_handoff() -> Shell {
    let shop = shop();
    shop.git("switch -qc waiver");
    shop.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it");
    shop.av(&format!("handoff --remaining '{NEXT}' --questions 'For freight too?'"));
    assert!(is_told(&shop, NEXT));
    shop
}

#[test]
fn it_ends_when_its_branch_is_merged_or_deleted() {
    for steps in [
        &["merge -q waiver", "switch -q waiver"][..],
        &["merge -q --squash waiver", "commit -qm Squashed", "switch -q waiver"],
        &["branch -qD waiver", "switch -qc waiver"],
    ] {
        let shop = branch_with_a_handoff();
        shop.git("switch -q main");
        steps.iter().for_each(|step| _ = shop.git(step));
        assert!(!is_told(&shop, NEXT), "{steps:?}");
        assert_eq!(shop.av("questions"), "No question is open\n");
    }
}

#[test]
fn it_follows_its_branch_through_a_rename_and_a_rebase() {
    let shop = branch_with_a_handoff();
    shop.git("branch -m free-shipping");
    shop.git("switch -q main");
    shop.write("README.md", "# The shop\n").commit("Rename the shop");
    assert!(!is_told(&shop, NEXT));
    assert_has(&shop.av("questions"), "For freight too?");
    shop.git("rebase -q main free-shipping");
    assert!(is_told(&shop, NEXT));
}

#[test]
fn with_a_detached_head_it_belongs_to_its_checkout() {
    let shop = shop();
    let [left, right] = ["left", "right"].map(|name| {
        shop.git(&format!("worktree add -q --detach ../{name}"));
        let worktree = shop.cd(format!("../{name}"));
        worktree.av(&format!("handoff --remaining 'Finish the {name} half'"));
        worktree
    });
    assert_eq!([&left, &right].map(|it| is_told(it, "Finish the left half")), [true, false]);
    assert_eq!([&left, &right].map(|it| is_told(it, "Finish the right half")), [false, true]);
}

#[test]
fn it_stays_off_another_persons_branch_of_that_name() {
    let [one, two] = clones();
    two.av("handoff --remaining 'My own step'");
    one.av(&format!("handoff --remaining '{NEXT}'"));
    one.av("memory push");
    two.av("memory pull");
    assert_eq!([is_told(&two, "My own step"), is_told(&two, NEXT)], [true, false]);
}

#[test]
fn two_sessions_at_once_keep_theirs_and_a_later_one_carries_both_on() {
    let shop = shop();
    let [first, second] = ["a", "b"].map(|session| agent(&shop, "claude", session));
    [&first, &second].iter().for_each(|session| _ = session.start("startup"));
    first.shell.av("handoff --remaining 'Finish the fees'");
    second.shell.av("handoff --remaining 'Finish the cart'");

    let later = agent(&shop, "codex", "c");
    let told = later.start("startup");
    assert_has(&told, "Finish the fees");
    assert_has(&told, "Finish the cart");
    later.shell.av("handoff --remaining 'Only the docs'");
    assert_eq!(["Finish the", "Only the docs"].map(|step| is_told(&shop, step)), [false, true]);
}
