//! Stock jj at work in a workspace.

use crate::other_tools::{collect_garbage, versions};
use crate::world::*;

fn jj(shell: &Shell, line: &str) -> String {
    let run = finish(&mut shell.env("JJ_USER", "Test").env("JJ_EMAIL", "test@example.com").command("jj", line), b"");
    run.ok()
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn what_is_done_with_jj_outlasts_checkpoints_git_gc_and_the_workspace() {
    let shop = shop();
    let task = shop.start("Job");
    jj(task.write("first.txt", "one approach"), "describe -m 'First approach'");
    task.av("checkpoint");
    jj(&task, "new @-");
    jj(task.write("second.txt", "another"), "commit -m 'Second approach'");
    collect_garbage(&shop);
    task.write("third.txt", "more").av("checkpoint");
    task.git("clean -fdxq .jj");
    shop.write("theirs.txt", "1").commit("Meanwhile");
    task.av("sync");
    let log = jj(&task, "log -r all() --no-graph -T description");
    assert!(log.contains("First approach") && log.contains("Second approach"), "{log}");
    // The user's commits are now on top of trunk's, so going back to one does not take trunk's change out.
    jj(&task, "edit @-");
    assert!(task.has("theirs.txt") && !task.has("third.txt"));
    task.approve().av("merge");
    assert_eq!(shop.git("show --name-status --format= main"), "A\tsecond.txt");
    shop.av("gc");
    assert_has(&versions(&shop, "first.txt"), "+one approach");
    assert_has(&versions(&shop, "third.txt"), "+more");
    assert_eq!(shop.git("fsck --no-dangling"), "");
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn jj_puts_no_clear_text_in_the_repo_and_a_look_with_it_leaves_nothing() {
    let shop = crate::private::encrypted_shop();
    let (looked, worked) = (shop.start("Looked"), shop.start("Worked"));
    jj(&looked, "status");
    jj(worked.write("vault.py", "plain as day"), "commit -m Rotate");
    assert_eq!(shop.run("abandon looked").stderr, "");
    assert_has(&shop.run("abandon worked").stderr, "jj-store; moved to");
    let objects = finish(&mut shop.command("git", "cat-file --batch --batch-all-objects"), b"").ok();
    assert_lacks(&objects, "plain as day");
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn files_that_jj_has_moved_hidden_or_left_encrypted_do_not_land() {
    for steps in [&["undo"][..], &["sparse set --clear --add a.txt"], &["describe -m First", "new @-"]] {
        let shop = crate::private::encrypted_shop();
        let task = shop.start("Job");
        shop.write("theirs.txt", "1").commit("Meanwhile");
        task.av("sync");
        for step in steps {
            jj(&task, step);
        }
        task.write("a.txt", "1");
        // Each hint gives the way out, and in an encrypted repo one can lead to another.
        let mut hints = 0;
        while let Some(line) = task.run("task branch").stderr.split('`').nth(1).filter(|_| hints < 3) {
            match line.split_once(' ') {
                Some(("jj", rest)) => jj(&task, rest),
                _ => task.git(line.trim_start_matches("git ")),
            };
            hints += 1;
        }
        assert!(hints > 0, "{steps:?}");
        task.approve().av("merge");
        assert_eq!(shop.git("show --name-status --format= main"), "A\ta.txt", "{steps:?}");
    }
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn a_key_that_jj_took_in_stays_out_of_the_repo_and_a_deleted_folders_edits_do_not() {
    let shop = shop();
    let (keyed, deleted) = (shop.start("Keyed"), shop.start("Deleted"));
    jj(keyed.write("local.ini", "private"), "commit -m Settings");
    keyed.write(".gitignore", "local.ini\n").av("abandon");
    jj(deleted.write("notes.txt", "seen by jj"), "status");
    std::fs::remove_dir_all(&deleted.dir).unwrap();
    shop.av("abandon deleted");
    shop.av("gc --force");
    assert_eq!(versions(&shop, "local.ini"), "");
    assert_has(&versions(&shop, "notes.txt"), "+seen by jj");
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn jj_shows_the_task_on_top_of_trunks_history_and_will_not_rewrite_that() {
    let shop = shop();
    shop.commit("Second");
    let task = shop.start("Job");
    task.write("first.txt", "1").commit("Own");
    shop.write("theirs.txt", "1").commit("Third");
    task.av("sync");
    let subjects =
        |revisions: &str| jj(&task, &format!("log --no-graph -r {revisions} -T description.first_line()++\",\""));
    assert_eq!(subjects("::trunk()~root()"), "Third,Second,Start,");
    assert_eq!(subjects("::@&mutable()"), "Job,Merge branch 'main',Own,");
}

#[test]
#[ignore = "needs jj: run scripts/test-full"]
fn in_the_users_own_jj_repo_records_and_handoffs_follow_the_change() {
    let shop = shop();
    jj(&shop, "git init --colocate");
    jj(shop.edit("shop/fees.py", "return FLAT", "return 0"), "describe -m 'Waive it'");
    let change = jj(&shop, "log --no-graph -r @ -T change_id.short(8)");
    assert_has(&shop.av("status"), &format!("Repo shop, jj change {change} Waive it, no task"));
    shop.record("decision", "shop/fees.py:shipping", "Waive it here");
    shop.av("handoff --remaining 'Test it at 50' --questions 'For freight too?'");
    let is_told = || shop.av("context --fresh").contains("Test it at 50");

    jj(&shop, "new main -m Other");
    assert!(!is_told());
    assert_has(&shop.av("search waive"), &format!("(not on trunk: jj change {change})"));
    jj(&shop, &format!("new {change}"));
    jj(&shop, "bookmark create waiver -r @-");
    assert!(is_told());
    assert_has(&shop.av("status"), "Waive it on waiver, no task: 2 records written here");
    assert_has(&shop.av("questions"), "For freight too?");
    jj(&shop, "bookmark set main -r waiver");
    assert!(!is_told());
}
