//! The commits that land are the user's: their words, their authors, their hooks and their signature.

use crate::forge::with_forge;
use crate::world::*;

/// A task with a commit by the test's user, one by `codex`, and an edit that is not committed.
fn task_with_commits(shop: &Shell) -> Shell {
    let task = shop.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive the fee\n\nCarts were being left.");
    task.write("FEES.md", "Free\n").git("add -A");
    task.git("commit -qm 'Explain it' --author 'codex <codex@example.com>'");
    task.write("README.md", "# Free shipping\n");
    task
}

#[test]
fn a_squash_has_the_tasks_own_messages_and_authors_or_the_message_given() {
    let shop = shop();
    task_with_commits(&shop).approve().av("merge");
    let landed = shop.git("log -1 --format=%an%n%B");
    assert!(landed.starts_with(
        "Test\nFree shipping\n\n* Waive the fee\n\nCarts were being left.\n\n* Explain it\n\nCo-authored-by: codex <"
    ));

    let task = shop.start("Tax");
    task.edit("shop/fees.py", "/ 5", "/ 4").approve().refused("merge --message ' '", 2, "bad_input");
    task.av("merge --message 'fix: a quarter'");
    assert_eq!(shop.git("log -1 --format=%s"), "fix: a quarter");
    assert_has(&shop.av("log"), "fix: a quarter (task:tax)");
}

#[test]
fn with_squash_off_each_commit_lands_on_trunk_and_one_undo_takes_all_out() {
    let shop = shop();
    shop.write(".scholion.toml", "squash = false\n").commit("Keep commits");
    let task = task_with_commits(&shop);
    shop.write("shop/tax.py", "RATE = 5\n").commit("Add a rate");
    let before = shop.git("rev-parse HEAD^{tree}");
    task.av("sync");
    task.approve().av("merge");
    assert_eq!(
        shop.git("log -4 --format=%an:%s"),
        "claude:Free shipping\ncodex:Explain it\nTest:Waive the fee\nTest:Add a rate"
    );
    shop.av("undo free-shipping");
    assert_eq!(shop.git("rev-parse HEAD^{tree}"), before);
}

#[test]
fn nothing_that_a_hook_refuses_reaches_a_branch_unless_hooks_are_skipped() {
    let shop = shop();
    // As with husky, the hooks are in an ignored folder that only the user's checkout has.
    shop.write(".gitignore", ".hooks\n").commit("Ignore hooks").git("config core.hooksPath .hooks");
    let task = shop.start("Free shipping");
    task.write("shop/debug.py", "breakpoint()\n").approve();
    shop.script(".hooks/pre-commit", "! git diff --cached | grep '^+.*breakpoint'");
    shop.script(".hooks/commit-msg", "grep -q '^feat' \"$1\" || { echo Start it with feat; exit 1; }");
    let tip = shop.git("rev-parse main");

    for line in ["merge", "task branch"] {
        assert_has(&task.refused(line, 3, "check_failed"), "pre-commit hook refuses the commit: +breakpoint()");
    }
    assert_eq!(shop.next(""), "returned free-shipping");
    assert_has(&task.av("context"), "+breakpoint()");
    task.write("shop/debug.py", "DEBUG = 1\n").approve();
    assert_has(&task.refused("merge", 3, "check_failed"), "Start it with feat");
    assert_eq!((shop.git("rev-parse main"), shop.git("worktree list").lines().count()), (tip, 2));
    task.av("merge --no-verify");
    shop.refused("undo free-shipping", 3, "check_failed");
    shop.av("undo free-shipping --no-verify");
}

#[test]
fn what_hooks_change_lands_and_the_users_own_edits_are_left_alone() {
    let shop = shop();
    let task = shop.start("Free shipping");
    task.write("FEES.md", "free\n").approve();
    shop.script(".git/hooks/pre-commit", "git checkout -q . && echo Free >FEES.md && git add FEES.md");
    shop.script(".git/hooks/commit-msg", "echo 'SHOP-7 Free shipping' >\"$1\"");
    shop.write("README.md", "# Mine\n");
    assert_has(&task.json("merge")["warnings"].to_string(), "the pre-commit hook changed FEES.md");
    assert_eq!([shop.read("FEES.md"), shop.read("README.md")], ["Free\n", "# Mine\n"]);
    assert_has(&shop.av("log"), "SHOP-7 Free shipping (task:free-shipping)");
    assert_eq!(shop.git("branch --list task/*"), "");
}

#[test]
fn every_commit_on_a_branch_is_signed_and_no_checkpoint_is() {
    let shop = shop();
    let task = task_with_commits(&shop);
    shop.write("shop/tax.py", "RATE = 5\n").commit("Add a rate");
    shop.git(&format!("config gpg.program {}", shop.home.join("signer").display()));
    shop.git("config commit.gpgSign true");
    shop.script("../signer", "echo The key is locked >&2; exit 2");
    assert_has(&task.approve().refused("merge", 1, "git_failed"), "The key is locked");
    assert_eq!(shop.git("log -1 --format=%s"), "Add a rate");

    shop.script(
        "../signer",
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'",
    );
    let is_signed = |commit: &str| shop.git(&format!("cat-file commit {commit}")).contains("\ngpgsig ");
    task.av("sync");
    task.av("task branch");
    assert!(is_signed("task/free-shipping") && is_signed("av/free-shipping"));
    assert!(!is_signed(&text(&task.json("task show")["checkpoint"]["commit"])));
    task.av("merge");
    shop.av("undo free-shipping");
    assert!(is_signed("main") && is_signed("main^"));
}

#[test]
fn commits_that_were_only_pulled_land_as_they_are() {
    let (shop, colleague) = with_forge();
    let task = shop.start("Free shipping");
    colleague.write("shop/tax.py", "RATE = 5\n").commit("Add a rate").git("push -q origin HEAD:refs/heads/rates");
    task.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive the fee");
    task.git("pull -q --no-rebase --no-edit origin rates");
    shop.write("README.md", "# The shop\n").commit("Rename the shop");

    assert_has(&task.approve().json("merge")["warnings"].to_string(), "1 commit that the task only pulled");
    assert_eq!(shop.git("log --format=%H -- shop/tax.py"), colleague.git("rev-parse HEAD"));
    assert_eq!(shop.git("show --format=%s --name-only"), "Waive the fee\n\nshop/fees.py");
    shop.av("undo free-shipping");
    assert!(shop.has("shop/tax.py"));
}

#[test]
fn the_reason_for_an_undo_is_in_its_commit_and_on_the_code() {
    let shop = shop();
    shop.start("Free shipping").edit("shop/fees.py", "return FLAT", "return 0").approve().av("merge");
    shop.av("undo free-shipping --reason 'Freight went out free'");
    assert_has(&shop.git("log -1 --format=%B"), "\n\nFreight went out free\n\n");
    assert_has(&shop.agent("gemini").av("why shop/fees.py:shipping"), "attempt, failed: Freight went out free @");
    assert_eq!(shop.av("import --history"), "Imported nothing; 1 already here\n");
}

#[test]
fn a_second_round_passes_hooks_that_format_files_and_want_a_prefix() {
    let shop = shop();
    let task = shop.start("Free shipping");
    shop.script(".git/hooks/pre-commit", "tr -d ' ' <FEES.md >formatted; mv formatted FEES.md; git add FEES.md");
    shop.script(".git/hooks/commit-msg", "grep -q '^docs: ' \"$1\"");
    task.write("FEES.md", "One \n").av("task branch --message 'docs: one'");
    assert_eq!(task.write("FEES.md", "One \nTwo \n").json("sync")["changed"], false);
    task.av("task branch --message 'docs: two'");
    assert_eq!(shop.git("show av/free-shipping:FEES.md"), "One\nTwo");
}

#[test]
fn commits_that_were_undone_land_again_as_they_were() {
    let shop = shop();
    shop.write(".scholion.toml", "squash = false\n").commit("Keep commits");
    task_with_commits(&shop).approve().av("merge");
    shop.av("undo free-shipping --message 'revert: too soon'");
    shop.agent("codex").av("review free-shipping --approve");
    shop.av("merge free-shipping");
    let log = shop.git("log -4 --format=%an:%s");
    assert_eq!(log, "claude:Free shipping\ncodex:Explain it\nTest:Waive the fee\nclaude:revert: too soon");
}
