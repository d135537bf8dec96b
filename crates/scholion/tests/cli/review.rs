use crate::world::*;

#[test]
fn submit_refuses_work_that_is_not_ready() {
    let task = shop().start("Job");
    task.refused("submit --record 'note: x'", 3, "no_changes");
    task.edit("shop/fees.py", "return FLAT", "return 0").edit("shop/cart.py", "+", "-").record(
        "intent",
        "",
        "Not a reason",
    );
    assert_has(&task.refused("submit", 3, "no_records"), "shop/cart.py:Cart.total, shop/fees.py:shipping");
    task.write("a.txt", "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n");
    assert_has(&task.refused("submit --record 'note: x'", 3, "conflict"), "a.txt");
    task.refused("submit --record 'why not'", 2, "bad_input");
    assert_eq!(task.exported("record").len(), 1);
    let reply = task.json("submit --allow-markers --record 'decision: Waived: for all @ shop/fees.py:shipping'");
    assert_eq!(
        [&reply["task"]["state"], &reply["records"][0]["summary"], &reply["unexplained"][0]],
        ["in_review", "Waived: for all", "shop/cart.py:Cart.total"]
    );
}

#[test]
fn the_bundle_has_what_a_reviewer_needs() {
    let shop = shop();
    shop.record("decision", "shop/fees.py:shipping", "The fee is flat");
    shop.record("decision", "shop/fees.py:tax", "Tax is a fifth");
    shop.av("convention add --glob shop/ --summary 'Money is Decimal'");
    shop.av("convention add --glob *.css --summary 'Two spaces'");
    let task = shop.start("Free shipping");
    task.av("validate -- echo too early");
    task.av("handoff --done a --remaining 'Long done'");
    task.av("claim");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    assert_has(&task.av("validate -- grep -c 'return 0' shop/fees.py"), "1\nThe check passed");
    let failed = task.run("--json validate -- 'echo oops; exit 3'");
    assert_eq!((failed.code, failed.stderr.as_str()), (Some(1), "oops\n"));
    task.av("submit --record 'decision: Waived for all @ shop/fees.py:shipping'");
    std::fs::remove_dir_all(&task.dir).unwrap();
    insta::assert_snapshot!(shop.stable(&shop.agent("codex").av("bundle free-shipping")), @r#"
    ## State
    Free shipping (in_review, claude)
    ## Records
    Unverified claims, authority: none. If one is wrong: av dispute ID --reason "…"
    - rec:ID decision: Waived for all @ shop/fees.py:shipping
    ## Changes
    shop/fees.py
    4-5 shipping (+1 -1)
    ```diff
     def shipping(total):
    -    return FLAT
    +    return 0
    ```
    ## Records this change makes stale
    - rec:ID decision: The fee is flat @ shop/fees.py:shipping (changed since recorded)
    ## Conventions
    - Money is Decimal (shop/)
    ## Checks
    - `echo oops; exit 3` failed with exit code 3 (run by claude): oops
    - `grep -c 'return 0' shop/fees.py` passed (run by claude)
    - `echo too early` passed on earlier files, and has not run since (run by claude)
    ---
    tokens: N/4000 · rcp:ID
    "#);
}

#[test]
fn nobody_reviews_work_they_have_owned_while_someone_else_could() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("a.txt", "1").av("handoff --done a --remaining b");
    task.agent("gemini").refused("review --approve", 3, "wrong_state");
    task.agent("codex").av("claim");
    task.agent("codex").av("submit --record 'note: x'");
    task.agent("codex").refused("review --approve", 3, "own_work");
    task.av("review --approve");
    shop.av("agent set gemini");
    task.refused("review --approve", 3, "own_work");
    task.agent("pat").av("review --approve");
}

#[test]
fn requested_changes_lead_the_owners_pack_until_they_are_met() {
    let task = shop().session("s").start("Job");
    task.write("a.txt", "1").av("submit --record 'attempt: A dead end'");
    let reply =
        task.agent("codex").json("review --request-changes --summary 'Cover exactly 50' --body 'It is off by one'");
    assert_eq!([&reply["task"]["state"], &reply["task"]["owner"]], ["open", "claude"]);
    for _ in 0..2 {
        let pack = task.json("context");
        assert_eq!(items(&pack, "records", "id")[0], text(&reply["record"]["id"]));
        assert_has(&text(&pack["text"]), "Cover exactly 50 (changes requested by codex)\n  > It is off by one");
    }
    task.write("a.txt", "2").av("submit");
    assert_has(&task.agent("codex").av("bundle"), "Cover exactly 50");
    task.agent("codex").av("review --approve");
    assert_lacks(&task.av("context"), "Cover exactly 50");
}

#[test]
fn an_approval_survives_a_clean_rebase_and_no_edit() {
    let shop = shop();
    let task = shop.start("Job");
    task.edit("shop/fees.py", "return FLAT", "return 0").av("submit --record 'note: x'");
    assert_has(&shop.refused("merge job", 3, "not_approved"), "is not approved");
    task.approve().edit("shop/fees.py", "return 0", "return  0");
    assert_eq!(shop.agent("codex").next("--dry-run"), "review job");
    assert_has(&shop.refused("merge job", 3, "not_approved"), "edited after its approval");
    task.approve();
    shop.edit("shop/fees.py", "/ 5", "/ 4").commit("Tax");
    assert_eq!(task.json("sync")["task"]["approved_by"], "codex");
    shop.write("b.txt", "1").commit("More");
    task.commit("Mine").git("rebase -q main");
    shop.av("merge job");
    assert_eq!(shop.read("shop/fees.py"), FEES.replace("return FLAT", "return  0").replace("/ 5", "/ 4"));
}

#[test]
fn an_approval_never_covers_edits_made_after_the_bundle_was_read() {
    let task = shop().start("Job");
    task.write("a.txt", "1").av("submit --record 'note: x'");
    let codex = task.agent("codex");
    codex.av("bundle");
    task.write("a.txt", "sneaked in");
    assert_has(&codex.refused("review --approve", 3, "wrong_state"), "since you read");
    assert_has(&codex.av("bundle"), "+sneaked in");
    codex.av("review --approve");
}

#[test]
fn a_bundle_names_changes_that_no_diff_of_the_text_shows() {
    let shop = shop();
    shop.write("up.sh", "a\nb\n")
        .write("down.sh", "#!/bin/sh\nb\n")
        .write("both.txt", "a\n")
        .write("mark.txt", "a\n")
        .commit("More");
    let task = shop.start("Job");
    task.write("up.sh", "a\r\nb\r\n")
        .script("down.sh", "b")
        .write("both.txt", "a\r\nb\r\n")
        .write("mark.txt", "\u{feff}a\n");
    assert_has(&task.av("status"), "now executable");
    let bundle = task.av("bundle");
    for part in [
        "up.sh\n(line endings changed to CRLF)\n",
        "down.sh\n(mode changed: now executable)\n",
        "both.txt\n(line endings changed to CRLF)\n(+1)\n",
        "mark.txt\n(encoding or line endings changed)\n",
    ] {
        assert_has(&bundle, part);
    }
}
