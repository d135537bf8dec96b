//! Seeing the memory, and ending what is over.

use serde_json::json;

use crate::mcp::connect;
use crate::sharing::{clones, holders};
use crate::world::*;

#[track_caller]
fn listed(shell: &Shell, line: &str) -> Vec<String> {
    column(&shell.json(line)["records"], "summary")
}

#[test]
fn records_are_listed_newest_first_by_filter_and_by_page() {
    let shop = shop();
    shop.av("record --kind decision --anchor shop/fees.py:tax --summary 'A fifth' --observed-at 2020-01-05");
    shop.agent("codex").record("attempt", "shop/cart.py:Cart.total", "Caching the total");
    shop.record("note", "README.md", "Keep it short");
    shop.av("handoff --remaining Tests");
    shop.start("Free shipping").record("decision", "shop/fees.py:shipping", "Waive it here");
    shop.edit("shop/fees.py", "/ 5", "/ 4");

    let reader = shop.agent("gemini");
    for (flags, expected) in [
        ("", vec!["Waive it here", "Keep it short", "Caching the total", "A fifth"]),
        ("shop", vec!["Waive it here", "Caching the total", "A fifth"]),
        ("shop/fees.py:tax", vec!["A fifth"]),
        ("--kind attempt", vec!["Caching the total"]),
        ("--kind handoff", vec!["Tests"]),
        ("--author codex", vec!["Caching the total"]),
        ("--freshness changed", vec!["A fifth"]),
        ("--task free-shipping", vec!["Waive it here"]),
        ("--before 2021-01-01", vec!["A fifth"]),
        ("shop/fees.py --since 2021-01-01", vec!["Waive it here"]),
        ("--limit 3 --page 2", vec!["A fifth"]),
        ("--captured", vec![]),
    ] {
        assert_eq!(listed(&reader, &format!("records {flags}")), expected, "{flags}");
    }
    assert_has(&reader.av("records --limit 3"), "1 more: --page 2\n");
    reader.refused("records --page 0", 2, "bad_input");
    reader.refused("records nowhere", 4, "not_found");
}

#[test]
fn why_takes_a_folder_and_a_file_that_is_gone() {
    let shop = shop();
    shop.write("shopping/list.py", "ITEMS = []\n").commit("A list");
    shop.record("note", "shopping/list.py", "Nothing reads it");
    shop.record("decision", "shop/fees.py:tax", "A fifth");
    shop.record("decision", "shop/cart.py", "No I/O");
    assert_eq!(listed(&shop, "why shop/"), ["No I/O", "A fifth"]);
    assert_has(&shop.av("why shop --limit 1"), "1 more: --page 2\n");
    assert_eq!(listed(&shop, "why shop --limit 1 --page 2"), ["A fifth"]);

    shop.git("rm -q shopping/list.py");
    shop.commit("Drop the list");
    assert_eq!(listed(&shop, "why shopping/list.py"), ["Nothing reads it"]);
    shop.refused("why shopping/other.py", 4, "not_found");
}

#[test]
fn a_retired_record_leaves_packs_everywhere_until_it_is_confirmed() {
    let [one, two] = clones();
    let id = one.record("decision", "shop/fees.py:tax", "The tax is a fifth");
    let is_in_pack = |shell: &Shell| shell.av("context --fresh --focus shop/fees.py:tax").contains(&id);
    assert!(is_in_pack(&one));
    one.refused(&format!("retire {id} --reason ' '"), 2, "bad_input");
    one.av(&format!("retire {id} --reason 'The law has changed'"));
    one.av("memory push");
    two.av("memory pull");
    let restored = one.env("AV_HOME", one.home.join("restored").to_str().unwrap());
    restored.pipe("import", one.av("export")).ok();

    for shell in [&one, &two, &restored] {
        assert!(!is_in_pack(shell));
        assert_has(&shell.av("search fifth"), "(retired by one: The law has changed)");
        assert_eq!(shell.av("records"), "No record matches\n1 superseded or retired: --all\n");
    }
    two.av(&format!("confirm {id}"));
    two.av("memory push");
    one.av("memory pull");
    assert!(is_in_pack(&one) && is_in_pack(&two));
}

#[test]
fn an_audit_says_what_changed_and_its_commands_settle_it() {
    let shop = shop();
    shop.record("decision", "shop/fees.py:tax", "The tax is worked out last");
    shop.record("note", "README.md", "Keep it short");
    shop.record("note", "shop/cart.py", "Invoices are rounded once, after the discount");
    shop.record("note", "shop/cart.py", "An invoice is rounded once, after the discount");
    shop.record("note", "shop/cart.py", "Invoices are never rounded once, after the discount");
    shop.edit("shop/fees.py", "/ 5", "/ 4").git("rm -q README.md");
    shop.commit("Raise the tax");

    assert_has(&shop.av("audit"), "  Changed: `return total / 5` is now `return total / 4`\n  If it holds: av confirm");
    let advice = shop.json("audit")["advice"].take();
    assert_eq!(column(&advice, "concern"), ["gone", "changed", "duplicate"]);
    for command in column(&advice, "command") {
        finish(&mut shop.command("sh", "-e"), command.as_bytes()).ok();
    }
    assert_eq!(shop.av("audit --check"), "Of 3 records, none is changed, gone or disputed\n");
}

#[test]
fn what_a_task_supersedes_stays_current_on_trunk_until_it_lands() {
    let shop = shop();
    let old = shop.record("decision", "shop/fees.py:tax", "A fifth");
    let on_trunk = || listed(&shop.agent("gemini"), "why shop/fees.py:tax");
    let supersede = |title: &str| {
        let task = shop.start(title);
        task.edit("shop/fees.py", "/ 5", "/ 4");
        task.av(&format!("record --kind decision --anchor shop/fees.py:tax --summary '{title}' --supersedes {old}"));
        assert_lacks(&task.av("why shop/fees.py:tax"), &old);
        task
    };
    supersede("A quarter").av("abandon");
    assert!(on_trunk().contains(&"A fifth".to_owned()));
    supersede("A fourth").approve().av("merge");
    assert!(!on_trunk().contains(&"A fifth".to_owned()));
}

#[test]
fn a_question_is_open_until_it_is_answered_and_the_answer_is_never_crowded_out() {
    let shop = shop();
    let task = shop.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    task.av("handoff --remaining Tests --questions 'Before discounts?' --questions 'For freight too?'");
    let codex = task.agent("codex");
    codex.av("claim free-shipping");
    codex.av("handoff --remaining Docs --questions 'For freight too?'");

    let asked = shop.json("questions")["questions"].take();
    assert_eq!(column(&asked, "text"), ["Before discounts?", "For freight too?"]);
    shop.agent("ana").av(&format!("answer {} 'After them'", text(&asked[0]["id"])));
    shop.refused("answer que:00000000 Yes", 4, "not_found");
    assert_eq!(column(&shop.json("questions")["questions"], "text"), ["For freight too?"]);
    let others: String =
        (0..300).map(|at| json!({"kind": "decision", "summary": format!("Rule {at}")}).to_string() + "\n").collect();
    shop.pipe("record --no-task --input -", others).ok();

    let gemini = task.agent("gemini");
    for said in [gemini.av("claim free-shipping"), gemini.av("context")] {
        assert_has(&said, "\"Before discounts?\" After them");
        assert_has(&said, "For freight too?");
    }
    gemini.av("submit --record 'note: Needed'");
    assert_has(&shop.agent("ana").av("bundle free-shipping"), "For freight too?");
}

#[test]
fn no_check_reads_as_a_plain_pass_unless_it_is_one() {
    let task = shop().start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    assert_eq!(task.run("validate -- 'false | tail -1'").code, Some(1));
    task.av("validate -- 'true | tail -1'");
    assert_lacks(&task.av("task show"), "earlier files");

    task.write("README.md", "# The shop\n").av("validate -- true");
    assert_has(&task.av("task show"), "`true | tail -1` passed at checkpoint 2 (on earlier files)\n");
    task.av("submit --record 'note: Needed'");
    let bundle = task.agent("codex").av("bundle");
    assert_has(&bundle, "- `false | tail -1` failed with exit code 1 on earlier files, and has not run since");
    assert_has(&bundle, "- `true` passed (run by claude)");
}

#[test]
fn a_tombstone_from_elsewhere_deletes_no_backup() {
    let [one, two] = clones();
    let id = one.record("note", "", "quokka lives here");
    one.av("memory push");
    two.av("memory pull");
    two.write("../av/backups/format-1.db", "older than the record");
    two.write("../av/backups/format-2.db", format!("{} quokka", text(&two.exported("record")[0]["id"])));
    one.av(&format!("purge {id}"));

    let warnings = two.json("memory pull")["warnings"].to_string();
    assert_has(&warnings, "format-2.db");
    assert_lacks(&warnings, "format-1.db");
    assert!(two.has("../av/backups/format-1.db"));
    assert_eq!(holders(&two.dir.with_file_name("av"), "quokka").len(), 1);
}

#[test]
fn the_existing_tools_list_retire_and_answer() {
    let shop = shop();
    let id = shop.record("decision", "shop/fees.py:tax", "A fifth");
    shop.av("handoff --remaining Tests --questions 'For freight too?'");
    let question = text(&shop.json("questions")["questions"][0]["id"]);

    let mut mcp = connect(&shop, "mcp", "codex");
    assert_has(&mcp.call("search_history", json!({"path": "shop"})), &id);
    assert_has(&mcp.call("record", json!({"kind": "retire", "id": id, "summary": "It is over"})), "retired by codex");
    assert_has(&mcp.call("status", json!({})), &question);
    mcp.call("record", json!({"kind": "answer", "id": question, "summary": "No"}));
    assert_eq!(shop.av("questions"), "No question is open\n");
}
