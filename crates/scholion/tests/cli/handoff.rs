use crate::world::*;

const WAIVER: &str = "    if total >= 50:\n        return 0\n    return FLAT";

#[test]
fn a_task_goes_from_one_agent_to_the_next() {
    let shop = shop();
    let started =
        shop.cd("..").json("task start --repo shop --title 'Free shipping' --goal 'Waive the shipping fee from 50'");
    assert_eq!(started["task"]["workspace"], shop.home.join("ws/shop/free-shipping").to_str().unwrap());
    assert_eq!(items(&started["pack"], "code", "symbol")[0], "shipping");
    let claude = shop.cd("../ws/shop/free-shipping");
    claude
        .edit("shop/fees.py", "    return FLAT", WAIVER)
        .write("tests/test_fees.py", "def test_free():\n    assert True\n");
    let decision = claude.record("decision", "shop/fees.py:shipping", "Waive here: invoices never build a Cart");
    let attempt = claude.record("attempt", "shop/fees.py:shipping", "Floats fail at 49.999");
    let bundle = claude.av("handoff --done 'The waiver' --remaining 'Test exactly 50' --questions 'Gift cards?'");
    insta::assert_snapshot!(shop.stable(&bundle), @r#"
    ## State
    Free shipping (handed_off, claude): Waive the shipping fee from 50
    Remaining: Test exactly 50
    Done: The waiver
    Observed: 0000-00-00 00:00 UTC by claude (rec:ID)
    ## Records
    Unverified claims, authority: none. If one is wrong: av dispute ID --reason "…"
    - rec:ID attempt, failed: Floats fail at 49.999 @ shop/fees.py:shipping
    - rec:ID decision: Waive here: invoices never build a Cart @ shop/fees.py:shipping
    ## Changes
    shop/fees.py
    4-7 shipping (+2)
    ```diff
     def shipping(total):
    +    if total >= 50:
    +        return 0
         return FLAT
    ```
    tests/test_fees.py
    1-2 test_free (new, +2)
    ```diff
    +def test_free():
    +    assert True
    ```
    ## Open questions
    - Gift cards? (que:ID)
    ---
    tokens: N/4000 · rcp:ID
    "#);

    let codex = claude.agent("codex");
    let claimed = codex.json("claim free-shipping");
    assert_eq!((text(&claimed["task"]["owner"]), claimed["task"]["generation"].as_i64()), ("codex".into(), Some(2)));
    assert_has(&text(&claimed["bundle"]["text"]), "Remaining: Test exactly 50");
    assert_has(&claude.refused("record --kind note --summary late", 3, "claim_lost"), "--no-task");
    for write in ["checkpoint", "handoff --done a --remaining b", "restore 1", "abandon", "task close"] {
        claude.refused(write, 3, "claim_lost");
    }
    assert_eq!(items(&codex.json("context --budget 2000"), "records", "id"), [attempt, decision]);
    assert_eq!(shop.git("status --porcelain --ignored"), "");
    assert_eq!(
        shop.git("for-each-ref --format=%(refname)"),
        format!(
            "refs/heads/main\nrefs/heads/task/free-shipping\nrefs/scholion/history/{0}\nrefs/scholion/tasks/{0}",
            text(&started["task"]["id"])
        )
    );
}

#[test]
fn it_all_works_without_changing_folder() {
    for outside in [".", "shop", ".."] {
        let shop = shop();
        shop.start("Free shipping").write("shop/waiver.py", "def waive():\n    pass\n");
        let claude = shop.cd(outside);
        assert_has(
            &claude.av("record --kind decision --anchor shop/waiver.py:waive --summary why"),
            "in task free-shipping",
        );
        assert_has(&claude.av("handoff --done a --remaining b"), "waive (new, +2)");
        let codex = claude.agent("codex");
        codex.av("claim shop/free-shipping");
        assert_has(&codex.av("context"), "decision: why @ shop/waiver.py:waive\n");
    }
}

#[test]
fn edits_in_the_checkout_are_pointed_out_while_the_task_has_none() {
    let shop = shop();
    let task = shop.write("mine.txt", "from before").start("Job");
    assert_eq!(shop.run("status").stderr, "");
    shop.edit("shop/fees.py", "return FLAT", "return 0");
    for command in ["status", "checkpoint", "validate -- true", "submit", "handoff --remaining More"] {
        assert_has(&shop.run(command).stderr, "(shop/fees.py) are no part of it");
    }
    task.write("new.txt", "1").av("claim");
    assert_eq!(shop.run("status").stderr, "");
}

#[test]
fn which_task_a_write_goes_to() {
    let shop = shop();
    let went_to = |shell: &Shell, flags: &str| {
        shell.json(&format!("record {flags} --kind note --summary x"))["task"]["slug"].clone()
    };
    let (one, two) = (shop.session("1"), shop.session("2"));
    let first = one.start("First");
    two.start("Second");
    assert_eq!(went_to(&one, ""), "first");
    assert_eq!(went_to(&two, ""), "second");
    assert_eq!(went_to(&first.session("2"), ""), "first");
    assert_eq!(went_to(&first.env("AV_TASK", "second"), ""), "second");
    assert!(went_to(&first, "--no-task").is_null());
    assert_has(&shop.run("record --kind note --summary x").stderr, "several open tasks (first, second)");
    two.av("handoff --task second --done a --remaining b");
    assert_eq!(went_to(&shop, ""), "first");
}

#[test]
fn a_vanished_owner_still_leaves_a_bundle() {
    let shop = shop().env("AV_LEASE_SECS", "0");
    let claude = shop.start("Free shipping");
    claude.record("attempt", "shop/fees.py:shipping", "Floats fail");
    claude.edit("shop/fees.py", "    return FLAT", WAIVER);
    let bundle = shop.agent("codex").av("claim free-shipping");
    for part in
        ["No handoff from claude", "attempt, failed: Floats fail", "(changed since recorded)", "+    if total >= 50:"]
    {
        assert_has(&bundle, part);
    }
}

#[test]
fn a_handoff_outside_a_task_stays_with_its_branch() {
    let shop = shop();
    shop.git("switch -q -c waiver");
    shop.edit("shop/fees.py", "    return FLAT", WAIVER);
    let reply = shop.json("handoff --done 'The waiver' --remaining 'Old plan'");
    assert!(reply["task"].is_null());
    assert_has(&text(&reply["bundle"]["text"]), "4-7 shipping (+2)");
    shop.av("handoff --done 'The waiver' --remaining 'Test exactly 50'");
    let pack = shop.agent("codex").av("context");
    assert_has(&pack, "Remaining: Test exactly 50");
    assert_has(&pack, "authority: none");
    assert_lacks(&pack, "Old plan");
    shop.commit("Waive").git("switch -q main");
    assert_lacks(&shop.av("context"), "Test exactly 50");
}

#[test]
fn a_small_bundle_keeps_names_and_drops_diffs() {
    let task = shop().start("Many");
    let function = |n| format!("def step_{n}(value):\n{}\n", "    value = value * 31 + 7\n".repeat(12));
    task.write("steps.py", (0..12).map(function).collect::<String>());
    let bundle = &task.json("handoff --done a --remaining b --budget 600")["bundle"];
    let forms = items(bundle, "changes", "form");
    assert!(forms.len() == 12 && forms[0] == "diff" && forms[11] == "name", "{forms:?}");
    assert!(bundle["tokens"].as_u64().unwrap() <= 600);
}

#[test]
fn renames_deletions_and_binaries_are_named() {
    let task = shop().start("Shuffle");
    task.git("mv shop/cart.py shop/basket.py");
    task.git("rm -q README.md");
    task.write("logo.png", b"\x89PNG\0\0").edit("shop/fees.py", "\n\ndef tax(total):\n    return total / 5\n", "");
    let bundle = task.av("handoff --done a --remaining b");
    for part in
        ["(renamed from shop/cart.py)", "README.md\n(file deleted)", "logo.png\n(new binary", "- tax (deleted, -2)"]
    {
        assert_has(&bundle, part);
    }
}

#[test]
fn the_demo_plays_the_relay_and_leaves_the_home_alone() {
    let home = world();
    let output = home.av("demo");
    for part in ["Learnt ", "Open to-dos:\n- Compare the exact", "this change was tried before", "error (claim_lost)"] {
        assert_has(&output, part);
    }
    assert_has(output.split("codex$ av context").nth(1).unwrap(), "attempt, failed: Comparing a float total");
    assert_eq!(home.dir.read_dir().unwrap().count(), 0);
}
