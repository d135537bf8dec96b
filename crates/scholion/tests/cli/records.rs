use serde_json::json;

use crate::world::*;

#[test]
fn anchors_resolve_however_they_are_typed() {
    let shop = shop();
    shop.write("src/lib.rs", "impl Cart {\n    fn total(&self) {}\n}\n").write("rates.toml", "a = 1\nb = 2\n");
    let absolute = format!("{}/shop/fees.py:tax", shop.dir.display());
    for (typed, resolved, warning) in [
        ("shop/cart.py:total", "shop/cart.py:Cart.total", ""),
        ("./shop/cart.py:6", "shop/cart.py:Cart.total", ""),
        ("src/lib.rs:Cart::total", "src/lib.rs:Cart.total", ""),
        (&absolute, "shop/fees.py:tax", ""),
        ("rates.toml:2", "rates.toml:2", ""),
        ("README.md:shop", "README.md:Shop", ""),
        ("shop/", "shop", ""),
        ("shop/fees.py:nothing", "shop/fees.py", "has no symbol `nothing`"),
        ("shop/fees.py:999", "shop/fees.py", "nothing on line 999"),
    ] {
        let reply = shop.json(&format!("record --kind note --summary '{typed}' --anchor '{typed}'"));
        assert_eq!(reply["records"][0]["anchors"], json!([resolved]));
        assert_eq!(
            reply["warnings"][0].as_str().is_some_and(|text| text.contains(warning)),
            !warning.is_empty(),
            "{typed}"
        );
        assert_eq!(shop.freshness(&text(&reply["records"][0]["id"])), "fresh", "{typed}");
    }
}

#[test]
fn an_anchor_outside_the_repo_or_on_no_file_is_refused() {
    let shop = shop();
    shop.write("../outside/secret.txt", "hidden");
    std::os::unix::fs::symlink("../outside", shop.dir.join("link")).unwrap();
    let record = |anchor| format!("record --kind note --summary x --anchor {anchor}");
    assert_has(&shop.refused(&record("fees.py:tax"), 4, "not_found"), "did you mean shop/fees.py?");
    shop.refused(&record("link/secret.txt"), 4, "not_found");
    for outside in ["../outside/secret.txt", "/etc/hostname", ".git/config"] {
        shop.refused(&record(outside), 2, "bad_input");
    }
    assert!(shop.exported("record").is_empty());
}

#[test]
fn an_ignored_files_text_is_not_stored() {
    let shop = shop();
    let id = shop.write(".gitignore", ".env").write(".env", "KEY=hunter2").record("note", ".env", "needs a key");
    assert_lacks(&shop.av("export"), "hunter2");
    assert_eq!(shop.write(".env", "KEY=other").freshness(&id), "changed");
}

#[test]
fn a_record_says_when_its_code_has_changed() {
    let shop = shop();
    shop.write("rates.toml", "a = 1\nb = 2\n");
    let [symbol, file, line] =
        ["shop/fees.py:shipping", "shop/fees.py", "rates.toml:2"].map(|anchor| shop.record("note", anchor, "why"));
    shop.edit("shop/fees.py", "/ 5", "/ 4").edit("shop/fees.py", "def ship", "# A comment\ndef ship").edit(
        "rates.toml",
        "a",
        "c = 3\na",
    );
    assert_eq!([&symbol, &file, &line].map(|id| shop.freshness(id)), ["fresh", "changed", "fresh"]);
    shop.edit("shop/fees.py", "return FLAT", "return 0").edit("rates.toml", "b = 2", "b = 3");
    assert_eq!([&symbol, &line].map(|id| shop.freshness(id)), ["changed", "changed"]);
    assert_has(&shop.av("context"), "why @ shop/fees.py:shipping (changed since recorded)");
    assert_eq!(shop.write("shop/fees.py", "").freshness(&symbol), "gone");
    assert_eq!(shop.write("shop/fees.py", FEES).freshness(&symbol), "fresh");
}

#[test]
fn a_new_fingerprint_version_flags_nothing() {
    let shop = shop();
    let id = shop.record("note", "shop/cart.py:Cart.total", "why");
    shop.sql("UPDATE anchors SET version = 0, written_fingerprint = 'old', base_fingerprint = 'old'");
    assert_eq!(shop.freshness(&id), "fresh");
    assert_eq!(shop.edit("shop/cart.py", "+", "-").freshness(&id), "changed");
}

#[test]
fn an_abandoned_tasks_dead_end_reaches_the_next_task_fresh() {
    let shop = shop();
    let first = shop.start("Float totals");
    first.edit("shop/fees.py", "return FLAT", "return float(total)").record(
        "attempt",
        "shop/fees.py:shipping",
        "A float shipping total misses 50",
    );
    first.av("abandon --reason 'Rounding cannot be made exact'");
    let pack =
        shop.agent("codex").av("task start --title 'Free shipping' --goal 'Waive shipping when the total is 50'");
    assert_has(&pack, "misses 50 @ shop/fees.py:shipping (not on trunk: abandoned task float-totals)\n");
    assert_has(&pack, "attempt, failed: Rounding cannot be made exact @ shop/fees.py:shipping");
}

#[test]
fn once_a_decision_has_landed_only_its_own_form_is_fresh() {
    let shop = shop();
    let task = shop.start("Waive");
    let id = task.edit("shop/fees.py", "return FLAT", "return 0").record("decision", "shop/fees.py:shipping", "Waived");
    assert_eq!(shop.agent("pat").freshness(&id), "fresh");
    shop.av("task close waive");
    assert_eq!(shop.freshness(&id), "changed");
    assert_has(
        &shop.edit("shop/fees.py", "return FLAT", "return 0").av("search waived"),
        "Waived @ shop/fees.py:shipping\n",
    );
}

#[test]
fn a_branchs_record_is_off_trunk_until_it_lands() {
    for land in ["merge -q --no-ff -m Merge feature", "merge -q --squash feature"] {
        let shop = shop();
        shop.git("switch -q -c feature");
        shop.edit("shop/fees.py", "/ 5", "/ 4").record("decision", "shop/fees.py:tax", "A quarter");
        assert_has(&shop.commit("Tax").av("context --goal unrelated"), "A quarter @ shop/fees.py:tax\n");
        shop.git("switch -q main");
        assert_has(&shop.av("search quarter"), "(not on trunk: branch feature)");
        shop.git(land);
        shop.commit("Land").git("branch -q -D feature");
        assert_has(&shop.av("search quarter"), "A quarter @ shop/fees.py:tax\n");
    }
}

#[test]
fn a_superseded_record_leaves_packs_and_a_disputed_one_carries_its_dispute() {
    let task = shop().start("Job");
    let old = task.record("decision", "", "Round down");
    let new = text(
        &task.json(&format!("record --kind decision --summary 'Round up' --supersedes {old}"))["records"][0]["id"],
    );
    task.agent("codex").av(&format!("dispute {new} --reason 'The law says down'"));
    let pack = task.av("context");
    assert_has(&pack, "Round up (disputed by codex: The law says down)");
    assert_lacks(&pack, "Round down");
    assert_eq!(column(&task.json("search round")["records"], "id"), [new.clone(), old]);
    assert_has(&task.av("search round"), &format!("(superseded by {new})"));
    task.refused("record --kind note --summary x --supersedes rec:00000000", 4, "not_found");
}

#[test]
fn input_is_all_or_nothing() {
    let shop = shop();
    let line = |kind: &str| {
        json!({"kind": kind, "summary": "x", "body": "y", "anchors": ["shop/cart.py:Cart.total"]}).to_string() + "\n"
    };
    let all: String = ["intent", "Decision", "attempt", "note", "handoff", "review"].map(line).concat();
    assert_has(&shop.pipe("--json record --input -", all.clone() + &line("idea")).refusal(2, "bad_input"), "line 7");
    shop.pipe("--json record --input -", all.replace("cart", "none")).refusal(4, "not_found");
    assert!(shop.exported("record").is_empty());
    let utf16: Vec<u8> =
        format!("\u{feff}{}", all.replace('\n', "\r\n\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    shop.pipe("record --input -", utf16).ok();
    assert_eq!(
        column(&shop.exported("record").into(), "kind"),
        ["intent", "decision", "attempt", "note", "handoff", "review"]
    );
}

#[test]
fn search_puts_the_record_with_most_words_first() {
    let shop = shop();
    shop.record("note", "", "Totals are cached");
    shop.av("record --kind attempt --summary 'It breaks' --body 'Comparing floatTotal loses cents'");
    shop.record("note", "shop/fees.py:tax", "Unrelated");
    let found = |line: &str| column(&shop.json(&format!("search {line}"))["records"], "summary");
    assert_eq!(found("float totals"), ["It breaks", "Totals are cached"]);
    assert_eq!(found("total --kind note"), ["Totals are cached"]);
    assert_eq!(found("tax"), ["Unrelated"]);
    assert_eq!(found("ache"), ["Totals are cached"]);
    assert_eq!(found("%"), [""; 0]);
}

#[test]
fn ids_grow_where_eight_digits_are_ambiguous() {
    let shop = shop();
    let [first, second] = ["twin one", "twin two"].map(|summary| shop.record("note", "", summary));
    for (id, next) in [(first, "00"), (second, "01")] {
        let sql = format!("UPDATE records SET id = 'abcdef12{next}' || substr(id, 11) WHERE id LIKE '{}%'", &id[4..]);
        shop.sql(&sql);
    }
    assert_eq!(column(&shop.json("search twin")["records"], "id"), ["rec:abcdef1201", "rec:abcdef1200"]);
    assert_has(&shop.refused("expand rec:abcdef12", 4, "ambiguous"), "rec:abcdef1200");
}

#[test]
fn why_gives_the_records_on_a_files_folders_last() {
    let shop = shop();
    let ids = [shop.record("note", "shop/fees.py", "Own"), shop.record("attempt", "shop", "Of the folder")];
    assert_eq!(column(&shop.json("why shop/fees.py:tax")["records"], "id"), ids);
    assert_lacks(&shop.av("why README.md"), "Of the folder");
}
