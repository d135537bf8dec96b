//! A machine that is short of disk or memory, and stores from earlier releases.

use std::fs;
use std::io::Write;
use std::os::unix::fs::FileExt;

use serde_json::{Value, json};

use crate::sandbox::sandboxed;
use crate::server::up_with;
use crate::world::*;

/// Each format as its first release wrote it, with that release's export of it. These are never changed.
const FROZEN: [(&[u8], &str); 8] = [
    (include_bytes!("../fixtures/store-1.db"), include_str!("../fixtures/store-1.jsonl")),
    (include_bytes!("../fixtures/store-2.db"), include_str!("../fixtures/store-2.jsonl")),
    (include_bytes!("../fixtures/store-3.db"), include_str!("../fixtures/store-3.jsonl")),
    (include_bytes!("../fixtures/store-4.db"), include_str!("../fixtures/store-4.jsonl")),
    (include_bytes!("../fixtures/store-5.db"), include_str!("../fixtures/store-5.jsonl")),
    (include_bytes!("../fixtures/store-6.db"), include_str!("../fixtures/store-6.jsonl")),
    (include_bytes!("../fixtures/store-7.db"), include_str!("../fixtures/store-7.jsonl")),
    (include_bytes!("../fixtures/store-8.db"), include_str!("../fixtures/store-8.jsonl")),
];

/// A later release may add keys, and nothing else.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

fn lines(export: &str) -> Value {
    export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[test]
fn every_released_store_and_export_opens_whole() {
    for (store, export) in FROZEN {
        let shop = world().repo("shop");
        shop.write("../av/scholion.db", store).write("../av/machine", "0".repeat(32));
        // A sandbox cannot migrate it, and reads it all the same.
        let is_whole = |now: &str| holds(&lines(now), &lines(export));
        assert!(is_whole(&sandboxed(&shop, "export").ok()));
        assert!(is_whole(&shop.av("export")));
        let imported = shop.env("AV_HOME", shop.home.join("other").to_str().unwrap());
        imported.pipe("import -", export).ok();
        assert_eq!(imported.av("export"), shop.av("export"));

        shop.av("init --join shop --no-wire --no-serve");
        assert_has(&shop.av("why shop/fees.py:tax"), "Tax is a fifth @ shop/fees.py:tax (disputed by codex");
        assert_has(&shop.av("search 'AssertionError: 49.999 is not at least fifty'"), "送料");
        shop.start("New").record("note", "", "It still takes writes");
    }
}

#[test]
fn the_current_format_has_a_frozen_store() {
    assert_eq!(shop().sql("SELECT MAX(version) FROM migrations"), Some(FROZEN.len() as i64));
}

#[test]
fn a_backup_outlives_a_purge_that_finds_nothing() {
    let shell = world();
    shell.write("av/scholion.db", FROZEN[0].0).av("purge --match mistyped");
    assert!(shell.has("av/backups/format-1.db"));
    assert_eq!(shell.json("purge --match 'Tax is a fifth'")["backups"], 1);
    assert!(!shell.has("av/backups/format-1.db"));
}

#[test]
fn a_store_with_a_damaged_page_is_reported_and_not_written_over() {
    let shop = shop();
    shop.record("note", "shop/fees.py", "Kept");
    let (path, page) = (
        shop.home.join("av/scholion.db"),
        shop.sql("SELECT rootpage FROM sqlite_master WHERE name = 'records'").unwrap(),
    );
    fs::File::options().write(true).open(&path).unwrap().write_all_at(&[0xff; 4096], (page as u64 - 1) * 4096).unwrap();
    let damaged = fs::read(&path).unwrap();
    for command in ["search kept", "export", "record --kind note --summary New", "init --no-wire --no-serve", "reindex"]
    {
        let run = shop.run(command);
        assert_eq!(run.code, Some(1), "{command}");
        assert_has(&run.stderr, "it is damaged and was left as it is");
    }
    assert_has(&shop.run("doctor").stdout, "FAIL  store");
    assert!(fs::read(&path).unwrap() == damaged);
}

#[test]
#[ignore = "needs a mount namespace: run scripts/test-full"]
fn a_full_disk_is_told_and_loses_nothing() {
    let disk = world();
    let tool = |program: &str, line: &str| finish(&mut disk.cd("/").command(program, line), b"").ok();
    tool("mount", &format!("-t tmpfs -o size=8m none {}", disk.home.display()));
    let shop = disk.repo("shop");
    shop.av("init --no-wire --no-serve");
    let (task, mut acknowledged) = (shop.start("Job"), Vec::new());
    // Each amount of room runs out in another step.
    for (round, room) in [0, 4, 16, 32, 48, 64, 96, 128, 192, 256].into_iter().enumerate() {
        task.write("a.txt", format!("round {round}"));
        let mut filler = fs::File::create(disk.home.join("filler")).unwrap();
        while filler.write_all(&[0; 4096]).is_ok() {}
        filler.set_len(filler.metadata().unwrap().len() - room * 1024).unwrap();
        let record = format!("record --kind note --anchor a.txt --summary 'Round {round}'");
        for command in [
            &record,
            "checkpoint",
            "context",
            "handoff --remaining More",
            "claim --force",
            "task start --title More --agent other",
        ] {
            let run = task.run(command);
            assert!(run.code == Some(0) || run.stderr.contains("hint: "), "{command}: {}", run.stderr);
            assert_lacks(&run.stderr, "panicked");
            acknowledged.extend((run.code == Some(0) && command == record).then(|| format!("Round {round}")));
        }
        filler.set_len(0).unwrap();
        task.av("claim --force");
        assert_eq!(task.av("show task:job:a.txt"), format!("round {round}"));
        shop.agent("other").start("More").av("abandon");
    }
    let stored = column(&shop.exported("record").into(), "summary");
    assert!((1..10).contains(&acknowledged.len()) && acknowledged.iter().all(|summary| stored.contains(summary)));
    shop.av("doctor");
    shop.git("fsck --no-dangling");
    tool("umount", &format!("-l {}", disk.home.display()));
}

/// A shell in which `av` may have only so much memory to write to.
pub(crate) fn capped(shell: &Shell, megabytes: usize) -> impl Fn(&str, &str) -> Run {
    move |source, line| {
        let script = format!("-c 'ulimit -d {}; {source} | av --json {line}'", megabytes << 10);
        finish(&mut shell.command("sh", &script), b"")
    }
}

#[test]
fn input_past_a_limit_is_refused_within_a_memory_cap() {
    let shop = shop();
    let before = shop.av("export");
    let many = |item: &str, count: usize| {
        format!(r#"{{"kind": "note", "summary": "x", "anchors": [{}"a"]}}"#, item.repeat(count))
    };
    shop.write("../values", many("0,", 8 << 20))
        .write("../anchors", many("\"a\",", 64))
        .write("../deep", "[".repeat(16 << 20));
    shop.write("../body", json!({"kind": "note", "summary": "x", "body": "x".repeat(16 << 20)}).to_string());
    for command in ["record --input -", "import"] {
        for (source, limit) in [
            ("yes", "256 MiB"),
            ("cat ../values", "1,000,000"),
            ("cat ../anchors", "64"),
            ("cat ../deep", "64 levels"),
            ("cat ../body", "64 KiB"),
        ] {
            assert_has(&capped(&shop, 128)(source, command).refusal(2, "limit_exceeded"), limit);
        }
        assert_has(&capped(&shop, 128)("yes {} | head -c 16000000", command).refusal(2, "bad_input"), "line 1:");
    }
    assert_eq!(shop.av("export"), before);

    // These two limits leave something out, and refuse nothing.
    let task = shop.start("Large");
    task.write("large.py", "def f(): pass\n".repeat(200_000));
    fs::File::create(task.dir.join("huge.bin")).unwrap().set_len(1 << 30).unwrap();
    assert_has(&capped(&task, 128)("true", "checkpoint").ok(), "over the limit of 50 MiB");
    assert_has(
        &capped(&task, 128)("true", "record --kind note --summary x --anchor large.py:f").ok(),
        r#""anchors":["large.py"]"#,
    );
}

#[test]
fn a_request_past_a_limit_is_refused_within_a_memory_cap() {
    let shop = shop();
    let (before, server) = (shop.av("export"), up_with(&shop, capped(&shop, 128)("true", "up").ok()));
    let long = "x".repeat((64 << 10) + 1);
    let record = |fields: Value| json!({"records": [fields]}).to_string();
    for (route, body, limit) in [
        ("record", record(json!({"kind": "note", "summary": "x", "body": long})), "64 KiB"),
        ("record", record(json!({"kind": "note", "summary": "x", "anchors": vec!["README.md"; 65]})), "64"),
        ("record", format!(r#"{{"records": [{{"anchors": [{}0]}}]}}"#, "0,".repeat(4_000_000)), "1,000,000"),
        ("record", format!(r#"{{"records": {}"#, "[".repeat(4 << 20)), "64 levels"),
        ("task/start", json!({"goal": long}).to_string(), "64 KiB"),
        ("context", json!({"budget": 200_001}).to_string(), "100 to 200,000"),
        ("context", json!({"budget": 99}).to_string(), "100 to 200,000"),
    ] {
        let (status, _, reply) = server.send(&format!("POST /v1/{route}"), &[], &body);
        assert_eq!((status, &reply["error"]["code"]), (400, &json!("limit_exceeded")), "{reply}");
        assert_has(&text(&reply["error"]["message"]), limit);
    }
    for route in ["/v1/record", "/mcp"] {
        assert_eq!(server.send(&format!("POST {route}"), &["Content-Length: 8388609"], "").0, 413);
    }
    assert_eq!(shop.av("export"), before);
}
