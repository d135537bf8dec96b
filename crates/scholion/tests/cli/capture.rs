//! What is learnt from transcripts, by hooks and by `import --sessions`, and where it may go.

use std::fs;

use serde_json::{Value, json};

use crate::faults::capped;
use crate::hooks::agent;
use crate::machines::team;
use crate::sharing::{clones, holders};
use crate::transcript::*;
use crate::world::*;

fn id_of(shell: &Shell, what: &str) -> String {
    format!("rec:{}", &text(&captured(shell, what)[0]["id"])[..8])
}

#[test]
fn the_next_agent_is_warned_of_a_dead_end_that_a_killed_session_never_recorded() {
    let shop = shop();
    let first = session(&shop, "s1", &yesterday());
    first.hooks.start("startup");
    first.is_corrected(CORRECTION);

    let next = agent(&shop, "codex", "s2");
    assert_has(&next.start("startup"), &format!("captured {}", yesterday()));
    let [correction, dead_end] = ["correction", "dead_end"].map(|what| captured(&shop, what).remove(0));
    assert_eq!(correction["summary"], format!("the user said: \"{CORRECTION}\""));
    assert_eq!((&correction["captured"]["session"], &correction["captured"]["lines"]), (&json!("s1"), &json!([5, 5])));
    assert_eq!(
        (&dead_end["anchors"][0]["symbol"], &dead_end["captured"]["lines"]),
        (&json!("shipping"), &json!([3, 7]))
    );

    shop.edit("shop/fees.py", FLAT, "return 0 if total >= 50 else FLAT");
    assert_lacks(&next.after("Edit", &shop, "shop/fees.py"), TRIED_BEFORE);
    shop.write("shop/fees.py", FEES.replace(FLAT, ROUNDED));
    let warning = next.after("Edit", &shop, "shop/fees.py");
    assert!(warning.contains(TRIED_BEFORE) && warning.contains("never round before tax"), "{warning}");
}

#[test]
fn the_one_reminder_quotes_the_lesson_and_its_command_confirms_it_in_better_words() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    session.hooks.start("startup");
    let reminder = text(&session.is_corrected(CORRECTION).hooks.stop()["reason"]);
    assert_has(&reminder, CORRECTION);
    assert_eq!(session.hooks.stop(), json!({}));

    let command = reminder.split_once(": av ").unwrap().1.replace("\"the lesson and why\"", "'Rounding makes drift'");
    session.hooks.shell.av(&command);
    let why = shop.av("why shop/fees.py:shipping");
    assert!(why.lines().any(|line| line.contains("Rounding makes drift") && !line.contains("captured")), "{why}");
    shop.edit("shop/fees.py", FLAT, ROUNDED);
    assert_has(&agent(&shop, "codex", "s2").after("Edit", &shop, "shop/fees.py"), TRIED_BEFORE);
}

#[test]
fn a_fix_is_named_when_its_error_comes_again_and_at_the_start_once_it_recurs() {
    let (shop, error) = (shop(), "sh: 1: python: command not found");
    let meet = |id: &str, day: &str| {
        session(&shop, id, day).user(REQUEST).runs("python a.py", 127, error).runs("python3 a.py", 0, "ok");
        shop.av("import --sessions");
    };
    meet("s1", "2026-03-01");
    let next = agent(&shop, "codex", "s2");
    assert_lacks(&next.start("startup"), "python3");
    assert_eq!([next.ran("cat old.log", error), next.ran("python3 b.py", "ok")], ["", ""]);
    assert_has(&next.ran("python b.py", error), "`python3 a.py` worked");

    meet("s3", "2026-03-02");
    assert_eq!(captured(&shop, "fix").iter().map(|fix| &fix["captured"]["count"]).collect::<Vec<_>>(), [2]);
    assert_has(&agent(&shop, "codex", "s4").start("startup"), "`python3 a.py` worked");
}

#[test]
fn a_stop_before_the_last_reply_is_on_disk_uses_the_reply_that_the_hook_has() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    let reply = "You're right, the cart is what knows the discounts.";
    session.user(REQUEST).edits("shop/fees.py", FLAT, ROUNDED).user("The fee belongs in the cart");
    let line = session.line("assistant", json!([{"type": "text", "text": reply}]));
    session.append(&line[..40]).hooks.send("Stop", json!({"last_assistant_message": reply}));
    let before = captured(&shop, "correction");
    assert_has(&text(&before[0]["body"]), "knows the discounts");

    session.append(&line[40..]);
    assert_eq!(shop.json("import --sessions")["skipped_lines"], 0);
    assert_eq!(captured(&shop, "correction"), before);
}

#[test]
fn capture_goes_on_after_a_transcript_has_shrunk() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    session.says(&"Let me think. ".repeat(200)).is_corrected(CORRECTION);
    assert_eq!(shop.json("import --sessions")["added"], 2);
    let written = fs::read_to_string(&session.path).unwrap();
    shop.write(&session.path, written.split_once('\n').unwrap().1);
    session.user("No, the limit must come from the config");
    assert_eq!(shop.json("import --sessions")["added"], 1);
    assert!(shop.exported("record").iter().all(|record| record["captured"]["count"] == 1));
}

#[test]
fn a_second_import_or_a_claude_fork_adds_nothing_and_each_record_has_the_date_of_its_session() {
    let shop = shop();
    let first = session(&shop, "s1", "2026-03-01");
    first.is_corrected(CORRECTION);
    assert_eq!((&shop.json("import --sessions --dry-run")["added"], shop.exported("record").len()), (&json!(2), 0));
    shop.av("import --sessions");
    let before = shop.exported("record");
    assert!(before.len() == 2 && before.iter().all(|record| text(&record["observed_at"]).starts_with("2026-03-01")));

    session(&shop, "fork", "2026-04-01").append(fs::read(&first.path).unwrap()).user("Thanks, go on");
    assert_has(&shop.av("import --sessions"), "Read 2 sessions (claude 2): captured 0 new lessons");
    assert_eq!(shop.exported("record"), before);
}

#[test]
fn a_codex_fork_is_credited_only_with_what_came_after_it() {
    let shop = shop();
    let rollout = |id: &str, parent: Option<&str>, day: &str, turns: &[&str]| {
        let row = |kind: &str, payload: Value| {
            json!({"type": kind, "timestamp": format!("{day}T10:00:00Z"), "payload": payload}).to_string() + "\n"
        };
        let meta = |id: &str| row("session_meta", json!({"id": id, "cwd": shop.dir, "forked_from_id": parent}));
        let mut rows = meta(id) + &parent.map(meta).unwrap_or_default();
        for (words, role) in turns.iter().zip(["user", "assistant"].iter().cycle()) {
            rows += &row("response_item", json!({"type": "message", "role": role, "content": [{"text": words}]}));
        }
        shop.write(format!("../.codex/sessions/2026/03/01/rollout-{id}.jsonl"), rows);
    };
    let turns = [REQUEST, "Done.", CORRECTION, "Done.", "No, always use the limit from the config"];
    rollout("parent", None, "2026-03-01", &turns[..4]);
    rollout("fork", Some("parent"), "2026-04-01", &turns);
    shop.av("import --sessions");
    let credit = |record: &Value| {
        format!(
            "{} {} {}",
            &text(&record["observed_at"])[..10],
            record["captured"]["session"],
            record["captured"]["count"]
        )
    };
    let credits: Vec<String> = captured(&shop, "correction").iter().map(credit).collect();
    assert_eq!(credits, ["2026-03-01 \"parent\" 1", "2026-04-01 \"fork\" 1"]);
}

#[test]
fn our_own_packs_and_what_a_client_says_in_the_users_role_are_never_captured() {
    let shop = shop();
    let first = session(&shop, "s1", &yesterday());
    let reminder = text(&first.is_corrected(CORRECTION).hooks.stop()["reason"]);
    for id in ["s2", "s3"] {
        let next = session(&shop, id, &yesterday());
        let pack = next.hooks.start("startup");
        assert_has(&pack, "never round before tax");
        next.user("<task-notification>No, you should never use floats instead</task-notification>").user(REQUEST);
        next.runs("av context", 0, &pack).says("Done.").user(&format!("<system-reminder>{pack}</system-reminder>"));
        next.user(&format!("Stop hook feedback:\n{reminder}")).user(&reminder).says("You're right, it must not round.");
        assert_eq!(shop.json("import --sessions")["added"], 0);
        let resumed = shop.av(&format!("resume --session {id}"));
        assert!(resumed.contains(REQUEST) && !resumed.contains("floats") && !resumed.contains("Scholion"), "{resumed}");
    }
    assert!(shop.exported("record").iter().all(|record| record["captured"]["count"] == 1));
}

#[test]
fn a_secret_in_a_transcript_reaches_no_store_pack_export_or_push() {
    let [shop, _] = clones();
    let url = "postgres://shop:hunter2hunter2@db.example/shop";
    shop.write(".gitignore", ".env\n").commit("Ignore").write(".env", "MAIL_LOGIN=opensesame\nPORT=80\n");
    let session = session(&shop, "s1", "2026-03-01");
    session.is_corrected(&format!("No, never round, and always connect to {url}"));
    session.user("Go on").runs("cat .env", 0, &shop.read(".env"));
    session.edits(".env", "opensesame", "opensesame2").runs("pytest", 1, FAILED_TEST);
    session.edits(".env", "opensesame2", "opensesame").user("Go on");
    session.runs("pytest db", 1, &format!("ConnectionError: cannot reach {url}"));
    let mut shown = shop.av("resume");
    session.runs(&format!("DATABASE_URL={url} pytest db"), 0, "3 passed");

    shown += &shop.av("import --sessions");
    for what in ["correction", "dead_end", "fix"] {
        shown += &shop.av(&format!("confirm {}", id_of(&shop, what)));
    }
    for line in ["export", "context --goal 'never round, connect, pytest db'", "memory push"] {
        shown += &shop.av(line);
    }
    shown += &shop.cd("../../remote.git").git("log -p refs/scholion/memory");
    assert_has(&shown, "[redacted]");
    for secret in ["hunter2hunter2", "opensesame"] {
        assert_lacks(&shown, secret);
        assert_eq!(holders(&shop.home.join("one/av"), secret), [""; 0]);
    }
}

#[test]
fn purged_words_stay_gone_when_a_copy_of_their_session_is_imported() {
    let shop = shop();
    let first = session(&shop, "s1", "2026-03-01");
    first.is_corrected(CORRECTION);
    shop.av("import --sessions");
    shop.av("purge --match 'invoices drift'");
    shop.write("../copy.jsonl", fs::read_to_string(&first.path).unwrap().replace("\"s1\"", "\"s2\""));
    assert_eq!(shop.json("import --sessions ../copy.jsonl")["added"], 0);
    assert_lacks(&(shop.av("export") + &shop.av("resume")), "invoices drift");
}

#[test]
fn a_captured_record_is_pushed_only_once_it_is_confirmed() {
    let [one, two] = clones();
    session(&one, "s1", "2026-03-01").is_corrected(CORRECTION);
    one.av("import --sessions");
    let arrived = || {
        one.av("memory push");
        two.av("memory pull");
        two.exported("record").len()
    };
    assert_eq!(arrived(), 0);
    one.av(&format!("confirm {}", id_of(&one, "correction")));
    assert_eq!(arrived(), 1);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_shared_databases_other_readers_see_a_captured_record_only_once_it_is_confirmed() {
    let team = team();
    let [first, second] = &*team;
    session(first, "s1", "2026-03-01").is_corrected(CORRECTION);
    assert_has(&first.av("import --sessions"), "invoices drift");
    first.av("context --goal 'never round before tax'");
    let seen = || {
        let lines = ["export", "search round tax", "why shop/fees.py", "context --goal 'never round before tax'"];
        lines.map(|line| second.av(line).contains("invoices drift"))
    };
    assert_eq!(seen(), [false; 4]);
    assert_lacks(&agent(second, "codex", "s2").start("startup"), "round");
    first.av(&format!("confirm {}", id_of(first, "correction")));
    assert_eq!(seen(), [true; 4]);
}

#[test]
fn nothing_is_read_unasked_after_an_upgrade_or_with_capture_off() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    session.is_corrected(CORRECTION);
    shop.write(".scholion.toml", "capture = false\n");
    session.hooks.stop();
    assert_has(&shop.refused("import --sessions", 3, "wrong_state"), "capture is turned off");
    // An upgraded store has no such row.
    shop.write(".scholion.toml", "").sql("DELETE FROM capturing");
    session.hooks.stop();
    assert_eq!(shop.exported("record").len(), 0);

    assert_has(&shop.av("init --no-wire --no-serve"), "capture = false");
    session.hooks.stop();
    wait_until(|| shop.exported("record").len() == 2);
}

#[test]
fn each_session_goes_to_the_repo_of_its_folder() {
    let world = world();
    let repos = ["a/b-c", "a/b/c", "a/b.c_d"].map(|path| world.repo(path));
    for (at, repo) in repos.iter().enumerate() {
        repo.av("init --no-wire --no-serve");
        session(repo, &format!("s{at}"), "2026-03-01").is_corrected(CORRECTION);
    }
    for (at, repo) in repos.iter().enumerate() {
        assert_eq!(repo.json("import --sessions")["sessions"], json!({"claude": 1}));
        assert_has(&repo.av("resume"), &format!("Session s{at} "));
    }
}

#[test]
fn a_transcript_that_is_empty_or_unread_is_told_of_and_the_rest_come_in() {
    let shop = shop();
    session(&shop, "s1", "2026-03-01").is_corrected(CORRECTION);
    session(&shop, "empty", "2026-03-01");
    session(&shop, "odd", "2026-03-01").append("{\"speaker\": \"me\"}\n");
    shop.write("../.codex/sessions/rollout-1.jsonl.zst", b"\x28\xb5\x2f\xfd");
    let reply = shop.av("import --sessions");
    for part in ["captured 2 new lessons", "odd.jsonl is in an unknown format", "rollout-1.jsonl.zst is compressed"] {
        assert_has(&reply, part);
    }
    assert_has(&shop.refused("import --sessions README.md", 2, "bad_input"), "unknown format");
}

#[test]
fn a_huge_transcript_is_read_in_level_memory_and_resumed_from_its_end() {
    let shop = shop();
    let session = session(&shop, "s1", "2026-03-01");
    session.user("This request is so far back that a resume does not read it");
    // A hole in a file reads as one line of zeros, and takes no room on the disk.
    fs::File::options().write(true).open(&session.path).unwrap().set_len(300 << 20).unwrap();
    session.append("\n").is_corrected(CORRECTION);
    let imported = capped(&shop, 100)("true", "import --sessions").ok();
    assert!(imported.contains("\"added\":2") && imported.contains("\"skipped_lines\":1"), "{imported}");
    let resumed = capped(&shop, 100)("true", "resume").ok();
    assert!(resumed.contains(REQUEST) && !resumed.contains("so far back"), "{resumed}");
}
