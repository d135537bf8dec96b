//! The standalone store.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::world::*;

/// A time that many seconds from now, or before it.
pub(crate) fn from_now(seconds: i64) -> String {
    let now = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH).unwrap();
    scholion_model::Time(now.as_millis() as i64).plus_secs(seconds).to_string()
}

/// A record whose context is available, with `changes` laid over it.
pub(crate) fn record(task: &str, changes: Value) -> Value {
    let mut record = json!({
        "record_version": 1, "task_key": task, "predecessor": null, "project_key": "shop", "title": format!("Title of {task}"),
        "status": "active", "actor": "claude", "request_id": null, "context_as_of": from_now(-600), "last_observed_outcome": null,
        "unfinished_step": null, "recorded_next_step": format!("Next in {task}"), "remaining_authority": null,
        "acceptance_claims": [{"baseline": "b1", "reference": "r", "accepted_at": "2020-01-01T00:00:00Z"}], "evidence": [], "body": "",
    });
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record
}

fn store() -> Shell {
    let world = world();
    let store = world.env("AV_RELAY_STORE", world.home.join("store").to_str().unwrap());
    store.av("relay init");
    store
}

#[track_caller]
fn relay(store: &Shell, line: &str, input: &Value) -> (i32, Value) {
    let run = store.pipe(&format!("relay --json {line}"), input.to_string());
    let reply: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(reply["authority"], "none");
    (run.code.unwrap(), reply)
}

#[track_caller]
fn put(store: &Shell, task: &str, changes: Value) -> String {
    text(&relay(store, "record --input -", &record(task, changes)).1["data"]["record_id"])
}

#[track_caller]
fn code(store: &Shell, line: &str) -> String {
    let (exit, reply) = relay(store, line, &Value::Null);
    format!("{exit} {}", text(&reply["code"]))
}

#[test]
fn the_exact_task_is_picked_up_and_an_ambiguous_match_shows_no_text() {
    let store = store();
    let id = put(&store, "fees", json!({"recorded_next_step": "One\ncontext_available"}));
    assert_eq!(code(&store, "pickup --project shop --resume"), "0 context_available");
    put(&store, "cart", json!({"status": "done"}));
    assert_eq!(relay(&store, "pickup --task fees", &Value::Null).1["data"]["selected_record_id"], id);
    assert_has(&store.av("relay pickup --task fees"), "  recorded_next_step: One context_available\n");
    assert_lacks(&relay(&store, "pickup --project shop --resume", &Value::Null).1.to_string(), "Title");
    for (line, expected) in [
        ("pickup --project shop --resume", "11 ambiguous"),
        ("pickup --task fee", "11 no_match"),
        ("pickup", "11 no_task_context"),
        ("pickup --project shop", "2 usage"),
        ("list --bogus", "2 usage"),
        (&format!("show {}", &id[..8]), "11 not_found"),
        ("--store store list", "2 usage"),
        ("init", "0 initialized"),
    ] {
        assert_eq!(code(&store, line), expected, "{line}");
    }
    assert_has(&store.av("relay list --limit 1"), "1 of 2, truncated");
    assert_eq!(fs::read_dir(&store.home).unwrap().count(), 1);
}

#[test]
fn an_uncertain_successor_is_inspect_only_and_never_falls_back() {
    let store = store();
    let mut last = put(&store, "fees", json!({}));
    let claim =
        |baseline: Value| json!({"baseline": baseline, "reference": "r", "accepted_at": "2020-01-01T00:00:00Z"});
    for (mut changes, reason) in [
        (json!({"context_as_of": from_now(-90_000)}), "context_too_old"),
        (json!({"context_as_of": from_now(900)}), "context_time_future"),
        (json!({"context_as_of": null}), "context_time_unknown"),
        (json!({"status": "stale"}), "status_stale"),
        (json!({"acceptance_claims": []}), "acceptance_missing"),
        (json!({"acceptance_claims": [claim(json!(null))]}), "acceptance_incomplete"),
        (json!({"acceptance_claims": [claim(json!("a")), claim(json!("b"))]}), "acceptance_conflicting"),
    ] {
        changes["predecessor"] = json!(last);
        last = put(&store, "fees", changes);
        let (exit, reply) = relay(&store, "pickup --task fees", &Value::Null);
        let data = &reply["data"];
        assert_eq!(
            (exit, &data["reasons"][0], &data["continuation"], &data["selected_record_id"]),
            (10, &json!(reason), &Value::Null, &json!(last))
        );
    }
}

#[test]
fn of_racing_writers_exactly_one_wins() {
    let store = store();
    let first = put(&store, "fees", json!({}));
    let exits = in_parallel(6, |_| relay(&store, "record --input -", &record("fees", json!({"predecessor": first}))).0);
    assert_eq!([0, 73].map(|code| exits.iter().filter(|exit| **exit == code).count()), [1, 5]);
}

#[test]
fn a_kill_at_any_point_leaves_the_acknowledged_records_whole() {
    let store = store();
    let mut acknowledged = 0;
    for round in 0..40 {
        let mut writer = store.av_command("relay record --input -").spawn().unwrap();
        serde_json::to_writer(writer.stdin.take().unwrap(), &record(&format!("task-{round}"), json!({}))).unwrap();
        std::thread::sleep(std::time::Duration::from_micros(round * 700));
        writer.kill().unwrap();
        acknowledged += u64::from(writer.wait().unwrap().success());
        assert!(relay(&store, "list", &Value::Null).1["data"]["matching_total"].as_u64().unwrap() >= acknowledged);
    }
    put(&store, "after", json!({}));
}

#[test]
fn a_damaged_store_is_reported_and_a_backup_restores_into_a_new_folder_only() {
    let store = store();
    let first = put(&store, "fees", json!({"body": "é \"quoted\"\n"}));
    let second = put(&store, "fees", json!({"predecessor": first}));
    assert_eq!(code(&store, "backup copy.json"), "0 backed_up");
    for (line, expected) in [
        ("backup copy.json", "73 conflict"),
        ("backup store/copy.json", "2 usage"),
        ("restore copy.json", "73 conflict"),
    ] {
        assert_eq!(code(&store, line), expected, "{line}");
    }
    let (file, original) = (format!("store/records/{first}.json"), store.read(&format!("store/records/{first}.json")));
    fs::set_permissions(store.dir.join(&file), fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(code(&store, "pickup --task fees"), "74 store_unsafe");
    fs::remove_file(store.dir.join(&file)).unwrap();
    assert_eq!(code(&store, "pickup --task fees"), "74 store_invalid");

    fs::remove_dir_all(store.dir.join("store")).unwrap();
    store.write("bad.json", store.read("copy.json").replace("quoted", "edited"));
    assert_eq!((code(&store, "restore bad.json"), store.has("store")), ("65 invalid_input".to_owned(), false));
    assert_eq!((code(&store, "restore copy.json"), store.read(&file)), ("0 restored".to_owned(), original));
    assert_eq!(relay(&store, "pickup --task fees", &Value::Null).1["data"]["selected_record_id"], second);
}

#[test]
fn the_example_runs_to_its_end() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/relay/run.sh");
    assert_has(
        &finish(&mut world().command("bash", &format!("'{script}'")), b"").ok(),
        "The restored store holds the same records",
    );
}
