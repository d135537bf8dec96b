//! `AV_LOG`, and the log that hooks keep.

use crate::world::*;

#[test]
fn a_command_logs_git_sql_and_locks_and_none_of_what_it_was_given() {
    let task = shop().start("Job");
    let run = task.write("a.txt", "1").env("AV_LOG", "debug").run("record --kind note --summary quincejam");
    for kind in ["git{command=\"status", "sql{statement=\"INSERT", "lock{file=", "time.busy="] {
        assert_has(&run.stderr, kind);
    }
    assert_lacks(&run.stderr, "quincejam");
    assert_eq!(task.run("status").stderr, "");
}

#[test]
fn a_hook_logs_why_it_spoke_or_kept_silent_in_the_file_that_doctor_names() {
    let shop = shop();
    shop.record("note", "shop/fees.py", "Fees are flat quincejam");
    for path in ["shop/cart.py", "shop/fees.py"] {
        let payload = serde_json::json!({
            "hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read", "tool_input": { "file_path": path },
        });
        assert_eq!(finish(&mut shop.command("av", "hook claude"), payload.to_string().as_bytes()).stderr, "");
    }
    let log = shop.read("../av/hooks.log");
    for reason in ["no record is on the file", "silent", "new_to_session=1", "spoke"] {
        assert_has(&log, reason);
    }
    assert_lacks(&log, "quincejam");
    assert_has(&shop.run("doctor").stdout, "/av/hooks.log");
}
