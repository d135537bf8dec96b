//! What a session hears and when, and that it hears only of its own work.

use serde_json::json;

use crate::hooks::agent;
use crate::world::*;

#[test]
fn a_session_starts_with_what_is_sure_and_its_first_request_gets_the_ranked_pack() {
    let shop = shop();
    let decision = shop.agent("codex").record("decision", "shop/fees.py:shipping", "Agreed with the carrier");
    let dead_end = shop.agent("codex").record("attempt", "shop/cart.py", "Caching carts served stale sums");
    shop.av("convention add --glob shop/ --summary 'Fees live in fees.py'");
    let claude = agent(&shop, "claude", "s1");
    let opening = claude.start("startup");
    assert_has(&opening, &dead_end);
    for part in [&decision, "## Code", "## Map", "Fees live"] {
        assert_lacks(&opening, part);
    }
    assert_eq!([claude.prompt("hello"), claude.prompt("write a haiku about autumn")], ["", ""]);
    let pack = claude.prompt("Make shipping free");
    for part in [&decision, "4-5 def shipping(total)\n    return FLAT\n", "Fees live"] {
        assert_has(&pack, part);
    }
    assert_eq!([claude.prompt("Make shipping free for all"), claude.prompt("yes, go on")], ["", ""]);
    claude.prompt("<task-notification>The build has ended</task-notification>");

    let meanwhile = agent(&shop, "codex", "s2").start("startup");
    assert_has(&meanwhile, "may still be running");
    assert_has(&meanwhile, ": Make shipping free for all\nAnd then: yes, go on\n");
    claude.send("SessionEnd", json!({"reason": "other"}));
    assert_lacks(&agent(&shop, "codex", "s3").start("startup"), "may still be running");
}

#[test]
fn a_files_records_and_rules_come_however_it_is_opened_or_changed() {
    let shop = shop();
    let on_folder = shop.agent("codex").record("decision", "shop", "Deployed on its own");
    let on_file = shop.agent("codex").record("attempt", "shop/fees.py:tax", "A table of rates was too slow");
    shop.av("convention add --glob shop/fees.py --summary 'Money is Decimal'");
    assert_eq!(agent(&shop, "claude", "elsewhere").after("Read", &shop, "README.md"), "");
    let told = [
        agent(&shop, "claude", "reads").after("Read", &shop, "shop/fees.py"),
        agent(&shop, "claude", "writes").after("Write", &shop, "shop/fees.py"),
        agent(&shop, "claude", "names").ran("sed -i s/5/4/ shop/fees.py", ""),
        agent(shop.edit("shop/fees.py", "/ 5", "/ 4"), "claude", "scripts").ran("python fix.py", ""),
    ];
    for told in told {
        assert!(
            [&on_folder, &on_file, "- convention: Money is Decimal"].iter().all(|part| told.contains(part)),
            "{told}"
        );
    }
}

#[test]
fn the_records_on_the_lines_in_hand_come_first_and_the_rest_do_not_trickle_in() {
    let shop = shop();
    shop.write("rules.py", (0..40).map(|n| format!("def rule_{n}():\n    return {n}00\n\n\n")).collect::<String>());
    let line = |n| json!({"kind": "note", "summary": format!("Carrier {n} is slow"), "anchors": [format!("rules.py:rule_{n}")]});
    shop.agent("codex").pipe("record --input -", (0..40).map(|n| format!("{}\n", line(n))).collect::<String>()).ok();
    let claude = agent(&shop, "claude", "s1");
    let call = |tool: &str, input| claude.told("PostToolUse", json!({"tool_name": tool, "tool_input": input}));
    let told = call("Read", json!({"file_path": "rules.py", "offset": 5, "limit": 2}));
    assert_has(told.lines().nth(2).unwrap(), "Carrier 1 is");
    let told = call("Edit", json!({"file_path": "rules.py", "new_string": "return 3000"}));
    assert!(told.contains("Carrier 30 is") && told.matches("rec:").count() == 1, "{told}");
    assert_has(&claude.ran("sed -n 81,82p rules.py", ""), "Carrier 20 is");
    assert_eq!(claude.after("Write", &shop, "rules.py"), "");
}

#[test]
fn a_session_hears_once_that_a_record_it_was_given_is_disputed() {
    let shop = shop();
    let id = shop.agent("codex").record("decision", "shop/fees.py", "Prices arrive as text");
    let [given, other, disputer] = ["s1", "s2", "s3"].map(|session| agent(&shop, "claude", session));
    assert_has(&given.after("Read", &shop, "shop/fees.py"), &id);
    assert_has(&disputer.after("Read", &shop, "shop/fees.py"), &id);
    disputer.shell.av(&format!("dispute {id} --reason 'The importer passes floats'"));
    assert_has(&given.after("Read", &shop, "README.md"), "passes floats");
    assert_eq!([&given, &other, &disputer].map(|session| session.prompt("go on")), ["", "", ""]);
}

#[test]
fn the_stop_asks_only_about_real_changes_that_the_session_made() {
    let shop = shop();
    shop.git("switch -qc theirs");
    shop.edit("shop/fees.py", "return FLAT", "return 9").commit("Theirs").git("switch -q main");
    let [reader, tidy, editor, scripter] = ["s1", "s2", "s3", "s4"].map(|session| agent(&shop, "claude", session));
    for session in [&reader, &tidy, &editor] {
        session.start("startup");
    }
    shop.git("switch -q theirs");
    reader.after("Read", &shop, "shop/fees.py");
    tidy.after("Edit", shop.edit("shop/cart.py", "self.sum +", "self.sum  +  "), "shop/cart.py");
    editor.after("Edit", shop.edit("shop/fees.py", "/ 5", "/ 4"), "shop/fees.py");
    assert_eq!([reader.stop(), tidy.stop()], [json!({}), json!({})]);
    assert_has(&text(&editor.stop()["reason"]), "why you changed shop/fees.py:tax. ");

    scripter.start("startup");
    shop.write("shop/new.py", "def made():\n    return 1\n");
    scripter.ran("python make.py", "");
    assert_has(&text(&scripter.stop()["reason"]), "why you changed shop/new.py:made. ");
}

#[test]
fn a_second_session_is_not_told_that_the_first_ones_task_is_its_own() {
    let shop = shop();
    let [first, second] = ["s1", "s2"].map(|session| agent(&shop, "claude", session));
    first.shell.start("Free shipping");
    assert_has(&second.start("startup"), "another session is at work on it");
    assert_eq!(second.after("Edit", &shop, "shop/cart.py"), "");
    assert_has(&first.after("Edit", &shop, "shop/cart.py"), "outside your task");
}

#[test]
fn a_suggested_command_survives_the_shell() {
    let (shop, path) = (shop(), "-app/(shop)/$order  id.ts");
    shop.write(path, "export function load() {\n  return 1;\n}\n").commit("Add a route");
    let task = shop.start("Job");
    let claude = agent(&task, "claude", "s1");
    claude.start("startup");
    claude.after("Edit", task.edit(path, "1", "2"), path);
    let paste = |said: &str| {
        let command = &said[said.rfind("av ").unwrap()..];
        finish(&mut task.command("sh", "-s"), command.trim_end_matches('`').as_bytes()).ok()
    };
    assert_has(&paste(&task.refused(&format!("expand './{path}:missing'"), 4, "not_found")), "function load()");
    let refusal = task.refused("submit", 3, "no_records");
    assert_has(&paste(&text(&claude.stop()["reason"])), "id.ts:load in task job");
    assert_has(&paste(&refusal), "job");
    assert_eq!(task.state("job"), "in_review");
}
