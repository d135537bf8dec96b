//! Dead ends that come back when their change or their error does.

use serde_json::json;

use crate::hooks::agent;
use crate::world::*;

pub(crate) const FAILED: &str = "    value = float(total)\n    return 0 if value >= 50 else lookup('flat', value)";

#[test]
fn a_failed_change_is_known_in_any_workspace_whatever_its_layout_and_local_names() {
    let shop = shop();
    let first = shop.start("First try");
    first.edit("shop/fees.py", "    return FLAT", FAILED);
    let id =
        text(&first.json("record --kind attempt --keep-diff --summary 'Floats fail at 49.999'")["records"][0]["id"]);
    first.av("abandon");
    assert_has(
        &shop.av(&format!("expand {id}")),
        "The change that failed:\n```diff\n@@ shop/fees.py:shipping\n def shipping(total):\n-    return FLAT\n+    value",
    );

    let second = shop.agent("codex").start("Second try");
    let codex = agent(&second, "codex", "s");
    assert_has(&codex.after("Read", &second, "shop/fees.py"), &id);
    second.edit("shop/fees.py", "    return FLAT", "    return 0 if Decimal(total) >= LIMIT else FLAT");
    assert_eq!(
        (codex.after("Edit", &second, "shop/fees.py"), &second.json("status")["repeats"]),
        (String::new(), &json!([]))
    );

    let again = "    x = float(total)  # again\n    return (\n        0\n        if x >= 50\n        else lookup(\"flat\", x,)\n    )";
    second.write("shop/fees.py", FEES.replace("    return FLAT", again));
    let line = format!("{id} attempt, failed: Floats fail at 49.999 @ shop/fees.py:shipping");
    assert_has(&codex.after("Edit", &second, "shop/fees.py"), &line);
    assert_eq!(codex.after("Edit", &second, "shop/fees.py"), "");
    second.av("submit --record 'note: Needed'");
    for shown in [second.av("status"), codex.shell.av("context"), shop.av("bundle second-try")] {
        assert_has(&shown, &format!("{line} (this work now holds the same change)"));
    }

    second.write("shop/fees.py", FEES);
    assert_eq!(codex.ran("git checkout .", ""), "");
    second.write("shop/fees.py", FEES.replace("    return FLAT", FAILED));
    assert_has(&codex.ran("git apply x.patch", ""), &line);
}

#[test]
fn a_dead_end_that_added_code_is_fresh_once_it_is_undone() {
    let shop = shop();
    shop.write("shop/fees.py", format!("{FEES}\n\ndef cached(x):\n    return CACHE.setdefault(x, tax(x))\n"));
    let id = text(&shop.json("record --kind attempt --keep-diff --summary 'It goes stale'")["records"][0]["id"]);
    shop.git("checkout .");
    assert_eq!((shop.freshness(&id), shop.run("audit --check").code), ("fresh".to_owned(), Some(0)));
}

#[test]
fn a_dead_end_with_no_change_to_keep_is_still_recorded() {
    let reply = shop().json("record --kind attempt --keep-diff --summary 'Too late'");
    assert_has(&reply["warnings"].to_string(), "no diff was kept");
    assert_eq!(column(&reply["records"], "summary"), ["Too late"]);
}

#[test]
fn an_error_brings_its_record_up_once_and_is_found_from_pasted_output() {
    let shop = shop();
    let printed = |folder: &str, line: u32, last: &str| {
        format!("Traceback (most recent call last):\n  File \"{folder}/fees.py\", line {line}, in shipping\n{last}")
    };
    let error = printed("/a", 5, "TypeError: <Cart at 0x7f3a10> is not iterable");
    let id = text(
        &shop.json(&format!("record --kind attempt --summary 'Pass the sum' --error '{error}'"))["records"][0]["id"],
    );
    shop.record("note", "", "Traceback most recent call last: file line shipping collected items");

    let (claude, again) = (
        agent(&shop, "claude", "s"),
        format!("collected 3 items\n{}", printed("/b/c", 71, "TypeError: <Cart at 0x55d2c0> is not iterable")),
    );
    assert_eq!(claude.ran("pytest", &printed("/a", 5, "KeyError: total")), "");
    assert_eq!(claude.ran(&format!("av expand {id}"), &error), "");
    let failure =
        json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": format!("Exit code 1\n{again}")});
    assert_has(&claude.told("PostToolUseFailure", failure), &format!("{id} attempt, failed: Pass the sum"));
    assert_eq!(claude.ran("pytest", &again), "");
    let codex = agent(&shop, "codex", "t");
    assert_eq!([codex.ran("cat test.log", &again), codex.ran("git show HEAD:test.log", &again)], ["", ""]);
    assert_has(&codex.ran("pytest > test.log; cat test.log", &again), &id);
    assert_eq!(shop.json(&format!("search '{again}'"))["records"][0]["id"], id);
}

#[test]
fn a_check_that_fails_with_a_known_error_brings_its_record_up() {
    let (shop, error) = (shop(), "TypeError: the Cart object is not iterable");
    shop.av(&format!("record --kind attempt --summary 'Pass the sum' --error '{error}'"));
    let task = shop.start("Job");
    assert_lacks(&task.run("validate -- 'echo KeyError: total; false'").stdout, "Pass the sum");
    assert_has(&task.run(&format!("validate -- 'echo {error}; false'")).stdout, "attempt, failed: Pass the sum");
}

#[test]
fn files_that_have_passed_the_check_that_failed_are_not_the_dead_end() {
    let task = shop().start("Job");
    let check = || task.run("validate -- grep -q Decimal shop/fees.py").code;
    let repeats = || column(&task.json("status")["repeats"], "summary");
    task.edit("shop/fees.py", "    return FLAT", FAILED);
    assert_ne!(check(), Some(0));
    task.edit("shop/fees.py", "float(", "Decimal(");
    assert_eq!(check(), Some(0));
    let late = task.json("record --kind attempt --keep-diff --summary Late");
    assert_has(&late["warnings"].to_string(), "the diff of checkpoint 2, which failed it, was kept");
    assert!(repeats().is_empty());
    assert_has(
        &task.json("record --kind attempt --keep-diff --summary Later")["warnings"].to_string(),
        "no diff was kept",
    );
    task.edit("shop/fees.py", "Decimal(", "float(");
    assert_eq!(repeats(), ["Late"]);

    // The fault turns out to be elsewhere: the same change passes once that is mended.
    let task = shop().start("Job");
    task.edit("shop/fees.py", "    return FLAT", FAILED);
    assert_ne!(task.run("validate -- test -f rates.csv").code, Some(0));
    task.av("record --kind attempt --keep-diff --summary Floats");
    assert_eq!(column(&task.json("status")["repeats"], "summary"), ["Floats"]);
    task.write("rates.csv", "flat,5").av("validate -- test -f rates.csv");
    assert_eq!(task.json("status")["repeats"], json!([]));
}
