use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::Value;

use crate::world::*;

#[test]
fn sixteen_writers_some_killed_lose_no_acknowledged_record() {
    let shop = shop();
    let acknowledged = in_parallel(16, |writer| {
        let write = |number: u64| {
            let summary = format!("writer {writer} record {number}");
            let mut child = shop.av_command(&format!("record --kind note --summary '{summary}'")).spawn().unwrap();
            if writer % 4 == 0 && number.is_multiple_of(2) {
                // Spread over the life of the process, which is slow while sixteen run.
                std::thread::sleep(Duration::from_millis(number * number / 50));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            assert!(matches!(output.status.code(), Some(0) | None), "{}", String::from_utf8_lossy(&output.stderr));
            output.status.success().then_some(summary)
        };
        (0..100).filter_map(write).collect::<Vec<_>>()
    });
    let acknowledged: BTreeSet<String> = acknowledged.into_iter().flatten().collect();
    let stored: BTreeSet<String> = column(&shop.exported("record").into(), "summary").into_iter().collect();
    assert!((1400..=1600).contains(&acknowledged.len()) && acknowledged.is_subset(&stored));
    assert_eq!(shop.database().query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
}

#[test]
fn first_runs_may_race() {
    let repo = world().repo("shop");
    let ids: BTreeSet<String> =
        in_parallel(6, |_| text(&repo.json("init --no-wire --no-serve")["repo"]["id"])).into_iter().collect();
    assert_eq!(ids.len(), 1);
    let slugs: BTreeSet<String> =
        in_parallel(6, |_| text(&repo.json("task start --title Same")["task"]["slug"])).into_iter().collect();
    assert_eq!(slugs.len(), 6);
    assert_eq!(repo.home.join("av").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

pub(crate) fn busy_shop() -> Shell {
    let shop = shop();
    let task = shop.session("s").start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    let old = task.record("decision", "shop/fees.py:shipping", "送料 🚚 is waived");
    task.av(&format!("record --kind note --summary newer --body 'a\nb' --supersedes {old} --observed-at 2026-01-02 --anchor README.md"));
    task.av("handoff --done a --remaining b --broken c --questions d");
    task.agent("codex").av("claim");
    shop.av(&format!("dispute {old} --reason wrong"));
    shop.av("convention add --glob *.py --summary 'Money is Decimal' --required");
    shop.record("attempt", "shop/cart.py", "On a branch");
    shop.av("agent set gemini --best docs --max-open 2");
    shop.av("post --title Later --needs docs --prefer gemini --after free-shipping");
    let reviewed = shop.start("Reviewed");
    reviewed.write("a.txt", "1").av("validate -- true");
    reviewed.approve().av("task branch");
    shop
}

#[test]
fn an_export_comes_back_whole_in_an_empty_home() {
    let shop = busy_shop();
    let export = shop.av("export");
    let types: BTreeSet<String> =
        export.lines().map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["type"])).collect();
    assert_eq!(
        Vec::from_iter(types),
        [
            "agent",
            "check",
            "checkpoint",
            "convention",
            "dispute",
            "event",
            "export",
            "record",
            "repo",
            "snippet",
            "task"
        ]
    );
    let other = shop.env("AV_HOME", shop.home.join("other").to_str().unwrap());
    other.pipe("import -", &export).ok();
    assert_eq!(other.av("export"), export);
    assert_has(&other.pipe("import -", &export).ok(), "Imported nothing");
    for command in [
        "context --task free-shipping",
        "--json task show free-shipping",
        "--json search waived",
        "backlog",
        "bundle reviewed",
    ] {
        assert_eq!(other.av(command), shop.av(command));
    }
}

#[test]
fn a_key_in_any_text_of_an_import_is_redacted() {
    let (shop, tail) = (busy_shop(), "x7qk2mzp9lwc4vbn8rty3hds6fgj1aeu5ioa");
    let mut export = shop.av("export");
    for key in ["title", "goal", "summary", "body", "remaining", "reason", "command", "output", "detail", "text"] {
        let start = format!(r#""{key}":""#);
        assert_has(&export, &start);
        export = export.replace(&start, &format!("{start}ghp_{tail} "));
    }
    let other = shop.env("AV_HOME", shop.home.join("other").to_str().unwrap());
    other.pipe("import -", &export).ok();
    assert_lacks(&other.av("export"), tail);
}

#[test]
fn a_bad_import_stores_nothing() {
    let shop = busy_shop();
    let export = shop.av("export");
    let other = shop.env("AV_HOME", shop.home.join("other").to_str().unwrap());
    let without_repo: String = export.split_inclusive('\n').filter(|line| !line.contains(r#""type":"repo""#)).collect();
    for (input, fault) in [
        (export[..export.len() - 20].to_owned(), "not valid JSON"),
        (export.replace(r#""slug":"free-shipping""#, r#""slug":"../../x""#), "not a slug"),
        (export.replace(r#""format":1"#, r#""format":9"#), "newer"),
        (without_repo, "its repo is in neither"),
    ] {
        assert_has(&other.pipe("--json import -", input).refusal(2, "bad_input"), fault);
        assert_eq!(other.av("export").lines().count(), 1);
    }
}

#[test]
fn a_newer_or_damaged_store_is_refused_and_left_alone() {
    let shop = shop();
    let bytes = || std::fs::read(shop.home.join("av/scholion.db")).unwrap();
    shop.database().execute("INSERT INTO migrations VALUES (99, 0)", []).unwrap();
    let before = bytes();
    shop.refused("status", 1, "store_too_new");
    assert!(bytes() == before);
    shop.write("../av/scholion.db", "not a database ".repeat(100));
    assert_has(&shop.refused("status", 1, "store_failed"), "damaged");
    assert_eq!(bytes().len(), 1500);
}
