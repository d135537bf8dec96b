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
