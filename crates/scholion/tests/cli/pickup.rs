//! Picking up one of Scholion's own tasks.

use serde_json::{Value, json};

use crate::hooks::agent;
use crate::relay::from_now;
use crate::world::*;

#[track_caller]
fn pickup(shell: &Shell, flags: &str) -> (i32, Value) {
    let run = shell.run(&format!("--json pickup {flags}"));
    let mut reply: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(reply["authority"], "none", "{reply}");
    (run.code.unwrap(), reply["data"].take())
}

/// The exit code and the reasons.
#[track_caller]
fn verdict(shell: &Shell) -> String {
    let (exit, data) = pickup(shell, "");
    data["reasons"].as_array().unwrap().iter().fold(exit.to_string(), |line, reason| format!("{line} {}", text(reason)))
}

fn handed_off(flags: &str) -> (Shell, Shell) {
    let shop = shop();
    let task = shop.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    task.record("decision", "shop/fees.py:shipping", "Waive it here");
    task.av(&format!("handoff --done Waiver --remaining 'Test the boundary' {flags}"));
    (shop, task)
}

#[test]
fn it_takes_the_one_task_that_is_meant_and_claims_nothing() {
    let (shop, task) = handed_off("");
    let before = shop.av("export");
    let (exit, data) = pickup(&shop.agent("codex"), "");
    assert_eq!((exit, &data["match"], &data["acceptance"]), (0, &json!("project_unique"), &json!("missing")));
    assert_eq!(data["continuation"]["recorded_next_step"], "Test the boundary");
    assert_eq!(shop.av("export"), before);

    let other = shop.start("Newer work");
    let (exit, data) = pickup(&shop, "");
    assert_eq!((exit, &data["candidates"]), (11, &json!(["shop/free-shipping", "shop/newer-work"])));
    assert_lacks(&data.to_string(), "boundary");
    assert_eq!(
        [pickup(&task, "").0, pickup(&shop, "--task free-shipping").0, pickup(&shop, "--task free").0],
        [0, 0, 11]
    );
    assert_eq!(verdict(&other), "10 context_time_unknown acceptance_missing handoff_missing");
}

#[test]
fn an_old_observation_is_stale_and_is_said_so_above_the_handoff() {
    let (shop, task) = handed_off(&format!("--observed-at {}", from_now(-7 * 86_400)));
    let (exit, data) = pickup(&shop, "");
    assert_eq!((exit, &data["recency"], &data["continuation"]), (10, &json!("stale"), &Value::Null));
    assert_eq!(pickup(&shop, "--max-age-seconds 700000").0, 0);
    for shown in [agent(&task, "gemini", "s").start("startup"), shop.agent("codex").av("claim free-shipping")] {
        assert!(shown.find("The handoff is stale").unwrap() < shown.find("Test the boundary").unwrap(), "{shown}");
    }
}

#[test]
fn drift_names_what_changed_in_the_workspace_and_on_trunk() {
    let (shop, task) = handed_off("");
    shop.write("README.md", "# New\n").commit("Docs");
    assert_eq!(verdict(&shop), "0 acceptance_missing trunk_moved");
    task.edit("shop/fees.py", "return 0", "return 1");
    shop.edit("shop/fees.py", "return FLAT", "return 7").commit("Seven");
    let anchors = ["shop/fees.py:shipping"];
    let drift = json!({"workspace_edited": true, "edited_files": ["shop/fees.py"], "unsaved_edits": true, "changed_anchors": anchors, "changed_on_trunk": anchors, "trunk_commits": 2});
    let (exit, data) = pickup(&shop, "");
    assert_eq!((exit, &data["drift"]), (10, &drift));
    let doubts = "Changed since the handoff: shop/fees.py:shipping\nTrunk has moved by 2 commits, and has changed shop/fees.py:shipping: av sync\n";
    assert_has(&shop.agent("codex").av("claim free-shipping"), doubts);
}

#[test]
fn a_missing_workspace_is_reported_and_not_made_again() {
    let (shop, task) = handed_off("");
    std::fs::remove_dir_all(&task.dir).unwrap();
    assert_eq!((verdict(&shop), task.has("")), ("10 acceptance_missing workspace_missing".to_owned(), false));
    assert_has(&shop.agent("codex").av("claim free-shipping"), "The workspace was missing");
}

#[test]
fn acceptance_says_whether_reviews_and_checks_were_for_these_files() {
    let task = shop().start("Free shipping");
    let acceptance = || text(&pickup(&task, "").1["acceptance"]);
    task.edit("shop/fees.py", "return FLAT", "return 0").av("validate -- true");
    assert_eq!(acceptance(), "recorded");
    task.edit("shop/fees.py", "return 0", "return 1");
    assert_eq!((acceptance(), &pickup(&task, "").1["checks"][0]["current"]), ("incomplete".to_owned(), &json!(false)));
    task.approve();
    assert_eq!((acceptance(), &pickup(&task, "").1["reviews"][0]["current"]), ("recorded".to_owned(), &json!(true)));
    task.run("validate -- false");
    assert_eq!(acceptance(), "conflicting");
}

#[test]
fn an_export_is_the_tasks_next_revision_in_a_standalone_store() {
    let (shop, task) = handed_off("--export ../../../store");
    let codex = task.agent("codex");
    codex.av("claim free-shipping");
    assert_has(&codex.refused("handoff --remaining More --export .", 2, "bad_input"), "nothing was handed off");
    codex.av(&format!("handoff --remaining '{}' --export ../../../store", "é".repeat(2000)));

    let store = shop.env("AV_RELAY_STORE", shop.home.join("store").to_str().unwrap());
    let rows = &store.json("relay list --task free-shipping")["data"]["records"];
    let record = &store.json(&format!("relay show {}", text(&rows[0]["record_id"])))["data"]["record"];
    assert_eq!((&record["predecessor"], &record["actor"]), (&rows[1]["record_id"], &json!("codex")));
    assert_has(&text(&record["body"]), "decision: Waive it here");
}
