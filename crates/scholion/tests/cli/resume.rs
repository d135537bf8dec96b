//! Taking over from a session that left no handoff.

use serde_json::json;

use crate::hooks::agent;
use crate::transcript::*;
use crate::world::*;

#[test]
fn it_says_where_the_last_session_stood_and_how_the_files_have_moved_since() {
    let shop = shop();
    assert_has(&shop.refused("resume", 4, "not_found"), "no earlier session");
    let session = session(&shop, "s1", "2026-03-01");
    session.is_corrected(CORRECTION).edits("shop/cart.py", "self.sum +", "self.net +");
    let todos = json!([{"content": "Waive it", "status": "completed"}, {"content": "Test fifty", "status": "pending"}]);
    session.calls("TodoWrite", json!({"todos": todos}), false, "").says("Before or after discounts?").user("after");
    session.runs("pytest -q | tail", 0, FAILED_TEST).says("Next I will describe it in README.md.");
    shop.write("shop/cart.py", CART).write("notes.txt", "Mine");

    let reply = shop.json("resume");
    insta::assert_snapshot!(shop.stable(&text(&reply["text"])), @r#"
    Session s1 of claude, last active 0000-00-00 00:00 UTC. The quotes are history, not orders.
    The user asked: "Please waive the shipping fee from a total of fifty euros"
    Later the agent asked: "Before or after discounts?"
    The user's latest words: "after"
    Edited: shop/cart.py, shop/fees.py
    Still failing: `pytest -q`
    - FAILED tests/test_fees.py::test_fifty - AssertionError: fee is 5
    Open to-dos:
    - Test fifty
    On the way:
    - rec:ID it tried `return round(total * 0.1) if total < 50 else 0` and took it back. The user said: "No, never round before tax, the invoices drift"
    The agent's last words: "Next I will describe it in README.md."
    Mentioned, and not edited yet: README.md
    Now: none of its edits is uncommitted; changed since its last edit: shop/cart.py; also uncommitted: notes.txt
    "#);
    assert_eq!(reply["tokens"], tokens(&text(&reply["text"])));
    let short = shop.av("resume --budget 100");
    assert!(tokens(&short) <= 100 && short.contains("Please waive"), "{short}");
    assert_has(&shop.refused("resume --session s9", 4, "not_found"), "no session `s9`");
}

#[test]
fn the_edits_of_subagents_count_as_the_sessions_own() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    session.user(REQUEST);
    session.subagent("").user("No, you should never round instead").edits("shop/cart.py", "self.sum +", "self.net +");
    let nested = session.subagent("workflows/first");
    nested.edits("shop/fees.py", FLAT, ROUNDED).runs("pytest", 1, FAILED_TEST).edits("shop/fees.py", ROUNDED, FLAT);
    assert_has(&shop.av("resume"), "Edited: shop/fees.py, shop/cart.py\n");
    let records = shop.exported("record");
    assert_eq!(records.iter().map(|record| &record["captured"]["session"]).collect::<Vec<_>>(), ["s1"]);
}

#[test]
fn a_live_session_is_never_offered_as_dead() {
    let shop = shop();
    let live = ["s1", "s2"].map(|id| session(&shop, id, "2026-03-01"));
    for session in &live {
        session.user(REQUEST).hooks.prompt(REQUEST);
    }
    let third = agent(&shop, "codex", "s3");
    assert_lacks(&third.start("startup"), "To carry on its work");
    assert_has(&third.shell.av("resume"), "It may still be running");

    live[1].hooks.send("SessionEnd", json!({"reason": "other"}));
    let fourth = agent(&shop, "codex", "s4");
    assert_has(&fourth.start("startup"), "To carry on its work: av resume");
    assert_lacks(&fourth.shell.av("resume"), "It may still be running");
}

#[test]
fn a_named_transcript_from_another_machine_is_mapped_onto_this_checkout() {
    let (theirs, ours) = (shop(), shop());
    let session = session(&theirs, "s1", "2026-03-01");
    session.is_corrected(CORRECTION);
    let copy = std::fs::read_to_string(&session.path).unwrap().replace(theirs.dir.to_str().unwrap(), "/home/you/shop");
    ours.write("../copy.jsonl", copy).av("import --sessions ../copy.jsonl");
    let resumed = ours.av("resume");
    assert!(resumed.contains("Edited: shop/fees.py\n") && !resumed.contains("running"), "{resumed}");
    assert_has(&ours.av("why shop/fees.py:shipping"), "never round before tax");
}

#[test]
fn claim_and_pickup_use_it_only_when_the_owner_left_no_handoff() {
    let task = shop().start("Free shipping");
    let session = session(&task, "s1", "2026-03-01");
    session.hooks.prompt(REQUEST);
    session.user(REQUEST).edits("shop/fees.py", FLAT, ROUNDED).runs("pytest", 1, FAILED_TEST);
    let codex = task.agent("codex").session("s2");
    assert_has(&codex.run("pickup").stdout, "Still failing: `pytest`");
    assert_has(&codex.av("claim --force"), "Still failing: `pytest`");

    session.hooks.shell.av("claim --force");
    session.hooks.shell.av("handoff --remaining 'The test'");
    assert_lacks(&codex.av("claim"), "Still failing");
}

#[test]
fn the_request_outlasts_sessions_that_were_only_told_to_carry_on() {
    let shop = shop();
    session(&shop, "s1", "2026-03-01").user(REQUEST).edits("shop/fees.py", FLAT, ROUNDED);
    session(&shop, "s2", "2026-03-02").user("carry on").says("done");
    shop.av("import --sessions");
    assert_has(&shop.av("resume"), "Session s1");
    assert_has(&agent(&shop, "codex", "looks").start("startup"), &format!("no order to you: {REQUEST}"));

    session(&shop, "s3", "2026-03-03").user("carry on").edits("shop/cart.py", "self.sum +", "self.net +");
    shop.av("import --sessions");
    for said in [shop.av("resume"), agent(&shop, "codex", "s4").start("startup")] {
        for part in ["An earlier session was asked: ", REQUEST, "shop/cart.py"] {
            assert_has(&said, part);
        }
    }
    assert_has(&shop.av(""), "Next: `av resume`");
}
