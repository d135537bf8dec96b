use crate::world::*;

#[test]
fn a_branch_only_moves_forward_and_keeps_what_others_add() {
    let shop = shop();
    shop.git("clone -q --bare . ../forge.git");
    shop.git("remote add origin ../forge.git");
    let task = shop.start("Job");
    task.refused("task branch", 3, "no_changes");
    assert_eq!(task.write("a.txt", "1").json("task branch")["branch"], "av/job");
    assert_eq!(task.json("task branch")["changed"], false);
    shop.git("push -q origin av/job");
    shop.git("clone -q -b av/job ../forge.git ../reviewer");
    shop.cd("../reviewer").write("theirs.txt", "1").commit("Suggestion").git("push -q");
    shop.write("trunk.txt", "1").commit("Meanwhile").git("fetch -q origin");

    task.write("a.txt", "2").av("sync");
    task.av("task branch");
    shop.git("push -q origin av/job");
    assert_eq!(shop.git("diff --name-only main...av/job"), "a.txt\ntheirs.txt");
    assert_eq!(shop.git("show av/job:a.txt"), "2");

    shop.git("switch -q av/job");
    shop.write("a.txt", "3").commit("On the branch");
    assert_has(&task.write("a.txt", "4").refused("task branch", 3, "conflict"), "a.txt");
    task.write("a.txt", "3").write("b.txt", "1").av("task branch");
    assert!(shop.has("b.txt"));
    task.refused("task branch --name main", 2, "bad_input");
    assert_has(
        &shop.start("Other").write("c.txt", "1").refused("task branch --name av/job", 3, "wrong_state"),
        "other work",
    );
}

#[test]
fn a_trailer_on_trunk_merges_the_task_and_frees_what_waited() {
    let shop = shop().env("AV_RESERVE_SECS", "0");
    let task = shop.start("Free shipping");
    shop.av("post --title Later --after free-shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0")
        .av("submit --record 'decision: Waived for all @ shop/fees.py:shipping'");
    let description = task.av("bundle --pr");
    assert_has(&description, "## Decisions\n\n- Waived for all `shop/fees.py:shipping`\n");
    assert!(description.ends_with(&format!("\n\nAv-Task: {}\n", text(&task.json("task show")["task"]["id"]))));
    assert_eq!(shop.next(""), "none");

    shop.edit("shop/fees.py", "return FLAT", "return 0")
        .write("../message", description + "\nCo-authored-by: A <a@example.com>\n");
    shop.git("commit -qa -F ../message");
    assert_eq!(shop.next(""), "backlog later");
    assert_eq!(shop.state("free-shipping"), "merged");
    assert_has(&shop.av("log"), "(task:free-shipping)");
    task.write("kept.txt", "after it landed");
    shop.av("undo free-shipping");
    assert_eq!(shop.read("shop/fees.py"), FEES);
    assert!(task.has("kept.txt") && shop.commit("Later").state("free-shipping") == "in_review");
}

#[test]
fn a_patch_on_trunk_merges_the_task_and_a_part_of_one_does_not() {
    let shop = shop();
    let (whole, half, idle) = (shop.start("Whole"), shop.start("Half"), shop.start("Idle"));
    whole.edit("shop/fees.py", "return FLAT", "return 0").av("task branch");
    half.edit("shop/fees.py", "return FLAT", "return 0").write("more.txt", "1").av("task branch");
    shop.edit("shop/fees.py", "return FLAT", "return 0").write("other.txt", "1").commit("Squashed by hand");
    shop.edit("shop/fees.py", "return 0", "return 1").commit("Changed again");
    idle.git("merge -q --ff-only main");
    assert_eq!(["whole", "half", "idle"].map(|task| shop.state(task)), ["merged", "open", "open"]);

    shop.git(&format!(
        "merge -q --ff-only {}",
        idle.write("idle.txt", "1").commit("Its own commit").git("rev-parse HEAD")
    ));
    assert_eq!(shop.state("idle"), "merged");
    assert_eq!(shop.json("gc")["workspaces"], serde_json::json!(["whole", "idle"]));
}

/// The shop with a remote, and a reviewer's clone of that.
pub(crate) fn with_forge() -> (Shell, Shell) {
    let shop = shop();
    shop.git("clone -q --bare . ../origin.git");
    shop.git(&format!("remote add origin {}", shop.home.join("origin.git").display()));
    shop.git("fetch -q");
    shop.git("branch -q -u origin/main");
    shop.git("clone -q ../origin.git ../reviewer");
    let reviewer = shop.cd("../reviewer");
    (shop, reviewer)
}

/// Pushes a commit of the reviewer's to a branch.
fn review(reviewer: &Shell, branch: &str, [from, to]: [&str; 2]) {
    reviewer.git("fetch -q");
    reviewer.git(&format!("switch -qC {branch} origin/{branch}"));
    reviewer.edit("shop/fees.py", from, to).git("commit -qam 'Mend it' --author 'reviewer <reviewer@example.com>'");
    reviewer.git("push -q");
}

#[test]
fn a_workspace_is_on_a_branch_that_goes_only_when_nothing_is_lost() {
    let shop = shop();
    shop.git("branch task/docs");
    let [landed, given_up, empty] = ["Free shipping", "Tax", "Docs"].map(|title| shop.start(title));
    assert_eq!([&landed, &empty].map(|task| task.git("branch --show-current")), ["task/free-shipping", "task/docs-2"]);
    landed.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it").approve().av("merge");
    given_up.edit("shop/fees.py", "/ 5", "/ 4").commit("A quarter");
    assert_has(&given_up.json("abandon")["warnings"].to_string(), "branch task/tax stays");
    empty.av("abandon");
    assert_eq!(shop.git("branch --format=%(refname:short)"), "main\ntask/docs\ntask/tax");
    shop.av("uninstall --all");
    assert_lacks(&shop.read(".git/config"), "scholion");
}

#[test]
fn a_workspace_that_git_has_forgotten_comes_back_with_its_branchs_last_commit() {
    let shop = shop();
    let task = shop.start("Free shipping");
    task.write("FEES.md", "Free\n").commit("Explain it");
    std::fs::remove_dir_all(&task.dir).unwrap();
    shop.git("worktree prune");
    shop.av("status --task free-shipping");
    assert_eq!(task.git("status -sb"), "## task/free-shipping");
    assert_eq!(task.read("FEES.md"), "Free\n");
}

#[test]
fn a_pull_request_from_the_workspaces_branch_goes_through_review_and_ends_the_task() {
    for merge in
        [&["merge -q --squash @{-1}", "commit -qm 'Free shipping (#1)'"][..], &["cherry-pick origin/main..@{-1}"]]
    {
        let (shop, reviewer) = with_forge();
        let task = shop.start("Free shipping");
        task.edit("shop/fees.py", "return FLAT", "return 0").commit("Waive it").git("push -qu origin HEAD");
        review(&reviewer, "task/free-shipping", ["/ 5", "/ 4"]);
        assert_has(&task.av("sync"), "with origin/task/free-shipping");
        assert_has(&task.read("shop/fees.py"), "/ 4");
        task.write("FEES.md", "Free\n").commit("Explain it").git("push -q");

        // The last word is the reviewer's, and the agent never sees it.
        review(&reviewer, "task/free-shipping", ["return 0", "return 0 * FLAT"]);
        shop.git("fetch -q");
        reviewer.git("switch -q main");
        reviewer.write("README.md", "# The shop\n").commit("Rename the shop");
        merge.iter().for_each(|step| _ = reviewer.git(step));
        reviewer.git("push -q");
        shop.git("pull -q");
        assert_eq!(shop.state("free-shipping"), "merged", "{merge:?}");
    }
}

#[test]
fn a_commit_that_was_amended_after_its_push_does_not_come_back() {
    let (shop, _) = with_forge();
    let task = shop.start("Free shipping");
    task.write("FEES.md", "Free\n").commit("Explain it").git("push -qu origin HEAD");
    task.git("mv FEES.md SHIPPING.md");
    task.git("commit -q --amend --no-edit");
    assert_eq!(task.json("sync")["changed"], false);
}

#[test]
fn a_reviewers_commit_on_the_exported_branch_comes_in_once_and_keeps_its_author() {
    let (shop, reviewer) = with_forge();
    let task = shop.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0").av("task branch");
    task.git("push -qu origin av/free-shipping");
    review(&reviewer, "av/free-shipping", ["return 0", "return 1"]);
    task.edit("shop/fees.py", "return 0", "return 2");
    assert_eq!(task.json("sync")["conflicts"][0], "shop/fees.py");
    assert_has(
        &task.read("shop/fees.py"),
        "<<<<<<< task free-shipping\n    return 2\n=======\n    return 1\n>>>>>>> av/free-shipping\n",
    );

    task.write("shop/fees.py", FEES.replace("return FLAT", "return 3"));
    assert_eq!(task.json("sync")["changed"], false);
    task.av("task branch");
    task.git("push -q origin av/free-shipping");
    assert_has(&shop.git("show origin/av/free-shipping:shop/fees.py"), "return 3");
    task.approve().av("merge");
    assert_has(&shop.git("log -1 --format=%B"), "* Mend it\n\nCo-authored-by: reviewer <");
}

#[test]
fn a_reviewers_force_push_is_followed_and_nothing_lands_without_it() {
    let (shop, reviewer) = with_forge();
    let task = shop.start("Free shipping");
    task.write("FEES.md", "Free\n").commit("Explain it").write("dropped.txt", "1").commit("A mistake");
    task.git("push -qu origin HEAD");
    reviewer.git("fetch -q");
    reviewer.git("push -qf origin origin/task/free-shipping~:refs/heads/task/free-shipping");
    task.write("later.txt", "1").commit("Go on").git("fetch -q");

    assert_has(&task.approve().refused("merge", 3, "wrong_state"), "origin/task/free-shipping has changes");
    assert_has(&task.json("sync")["warnings"].to_string(), "was force-pushed");
    assert_eq!(task.git("log --format=%s"), "Go on\nExplain it\nStart");
    assert!(!task.has("dropped.txt"));
    reviewer.git("push -q origin :task/free-shipping");
    assert_has(&task.json("sync")["warnings"].to_string(), "av task close free-shipping");
}

#[test]
fn trunks_commits_that_a_forge_adds_to_the_branch_are_not_the_tasks() {
    let (shop, reviewer) = with_forge();
    let task = shop.start("Free shipping");
    task.write("FEES.md", "Free\n").commit("Explain it").git("push -qu origin HEAD");
    reviewer.write("theirs.txt", "1").commit("Meanwhile").git("push -q");
    for step in ["fetch -q", "switch -q task/free-shipping", "merge -q --no-edit main", "push -q"] {
        reviewer.git(step);
    }
    task.av("sync");
    assert_has(&task.approve().refused("merge", 3, "wrong_state"), "git pull");
    shop.git("pull -q");
    task.approve().av("merge");
    assert_eq!(shop.git("show --format= --name-only"), "FEES.md");
}
