//! What a repo already knows: its reverts and its notes.

use crate::dead_ends::FAILED;
use crate::world::*;

const NOTES: &str = "# Notes\n\n- Decision: Waive fees in `shipping`, not in Cart.total\n- Keep shop/cart.py free of I/O, café or not\n\n## Dead ends\n\n- Caching tax() served stale rates\n  - for a whole day\n";

fn lines(reply: &serde_json::Value) -> Vec<String> {
    let line = |record: &serde_json::Value| {
        format!("{} {} {}", text(&record["kind"]), text(&record["summary"]), record["anchors"])
    };
    reply["records"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn reverts_become_dead_ends_unless_the_change_came_back() {
    let shop = shop();
    shop.edit("shop/fees.py", "/ 5", "/ 4").commit("Raise the tax");
    (0..2).for_each(|_| _ = shop.git("revert --no-edit HEAD"));
    shop.edit("shop/fees.py", "    return FLAT", FAILED).commit("Compare floats");
    let failed = shop.git("rev-parse HEAD");
    shop.git("revert -n HEAD");
    shop.commit(&format!("Revert \"Compare floats\"\n\nThis reverts commit {failed}.\n\nIt fails at 49.999."));

    let expected = [r#"attempt "Compare floats" was reverted: It fails at 49.999. ["shop/fees.py:shipping"]"#];
    assert_eq!(lines(&shop.json("import --history --dry-run")), expected);
    assert_eq!(lines(&shop.json("import --history")), expected);
    assert_eq!(shop.av("import --history"), "Imported nothing; 1 already here\nLeft out 1 reapplied change\n");
    shop.git(&format!("cherry-pick -n {failed}"));
    assert_has(&shop.av("status"), &format!("(from commit {})", &shop.git("rev-parse HEAD")[..8]));
}

#[test]
fn a_revert_is_imported_for_its_cause_or_for_a_diff_that_still_applies() {
    let shop = shop();
    let take_back = |subject: &str, reason: &str| {
        shop.commit(subject);
        shop.git("revert -n HEAD");
        shop.commit(&format!(
            "Revert \"{subject}\"\n\nThis reverts commit {}.\n\n{reason}",
            shop.git("rev-parse HEAD")
        ));
    };
    shop.write("uv.lock", "httpx 1\n").write("ci.yml", "jobs: 1\n").commit("Set up");
    shop.write("uv.lock", "httpx 2\n");
    take_back("Take the new httpx", "It broke the proxy.");
    shop.write("ci.yml", "jobs: 2\n");
    take_back("Run two jobs", "We can look again later.");
    shop.edit("shop/fees.py", "/ 5", "/ 4");
    take_back("Raise the tax", "");
    shop.edit("shop/fees.py", "/ 5", "* rate()").commit("Look the rate up");
    let fees = shop.read("shop/fees.py");
    shop.write("shop/fees.py", format!("{fees}\n\ndef refund(total):\n    return -total\n"));
    take_back("Add refunds", "");
    shop.write("shop/fees.py", format!("{fees}\n\ndef refund(order):\n    order.pay_back()\n")).commit("Pay back");
    for _ in 0..2 {
        shop.edit("shop/fees.py", "    return FLAT", FAILED);
        take_back("Compare floats", "The tests are kept. It fails at 49.999. Use decimals.");
    }

    let left_out =
        "Left out 1 minor revert, 1 outdated revert, 1 reapplied change, 1 repeated revert, 1 routine roll-back\n";
    assert_eq!(shop.av("import --history"), format!("Imported 1 record\n{left_out}"));
    let shown = shop.av("why shop/fees.py");
    assert_has(&shown, "\"Compare floats\" was reverted: It fails at 49.999. Use decimals.");
    assert_eq!(shown.matches("49.999").count(), 1, "{shown}");
}

#[test]
fn notes_are_anchored_on_what_they_mention_however_the_file_was_saved() {
    let shop = shop();
    shop.write("NOTES.md", NOTES);
    let expected = [
        r#"decision Waive fees in `shipping`, not in Cart.total ["shop/fees.py:shipping","shop/cart.py:Cart.total"]"#,
        r#"note Keep shop/cart.py free of I/O, café or not ["shop/cart.py"]"#,
        r#"attempt Caching tax() served stale rates ["shop/fees.py:tax"]"#,
    ];
    assert_has(
        &shop.av("import NOTES.md --dry-run"),
        "stale rates. for a whole day @ shop/fees.py:tax (from NOTES.md)\nWould import 3 records",
    );
    assert_eq!(lines(&shop.json("import NOTES.md")), expected);

    let utf16: Vec<u8> = format!("\u{feff}{NOTES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = NOTES.chars().map(|c| c as u8).collect();
    let texts = [
        format!("\u{feff}{NOTES}"),
        NOTES.replace('\n', "\r\n"),
        NOTES.replace('\n', "\r"),
        NOTES.replace(' ', "\u{a0}"),
        NOTES.replace('\n', "  \n\n"),
    ];
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        shop.write("NOTES.md", &saved);
        assert_eq!(shop.cd("shop").av("import ../NOTES.md"), "Imported nothing; 3 already here\n", "{saved:?}");
    }
    let id = text(&shop.json("search stale")["records"][0]["id"]);
    shop.av(&format!("purge {id}"));
    assert_eq!(shop.av("import NOTES.md"), "Imported nothing; 3 already here\n");
}

#[test]
fn a_folder_of_decision_records_and_a_json_array_are_read_too() {
    let shop = shop();
    shop.write("adr/README.md", "An index of the decisions here\n");
    shop.write(
        "adr/0001-flat.md",
        "# 1. A flat fee\n\n## Status\n\nAccepted\n\n## Decision\n\n`shipping` ignores weight.\n",
    );
    assert_eq!(
        lines(&shop.json("import adr")),
        [r#"decision A flat fee: `shipping` ignores weight. ["shop/fees.py:shipping"]"#]
    );
    shop.write(
        "list.json",
        r#"[{"Kind": "Decision", "summary": "A fifth", "anchors": ["shop/fees.py:tax", "lost.py"]}]"#,
    );
    assert_eq!(lines(&shop.json("import list.json")), [r#"decision A fifth ["shop/fees.py:tax"]"#]);
    shop.write("bad.json", "{\"kind\": \"note\", \"summary\": \"Fine\"}\n{\"summary\": \"No kind\"}");
    assert_has(&shop.refused("import bad.json", 2, "bad_input"), "line 2");
    assert_eq!(shop.exported("record").len(), 2);
}

#[test]
fn an_edited_note_or_rule_takes_the_place_of_its_earlier_import() {
    let shop = shop();
    let rule = |text: &str| format!("---\nglobs: shop/**\n---\n\n- {text}\n");
    shop.write("notes/shop.md", "- Refunds are always rounded up\n- Vouchers expire at midnight\n");
    shop.write("notes/money.mdc", rule("Money is kept in whole cents"));
    shop.write("notes/CLAUDE.md", "- Run the tests before each commit\n");
    assert_has(&shop.av("import notes"), "Imported 1 convention, 2 records\nLeft out 1 always-loaded file\n");

    shop.edit("notes/shop.md", "rounded up", "rounded down")
        .write("notes/money.mdc", rule("Money is a Decimal, always"));
    assert_has(&shop.av("import notes"), "1 in place of an earlier import");
    let current = column(&shop.json("records")["records"], "summary");
    assert_eq!(current, ["Refunds are always rounded down", "Vouchers expire at midnight"]);
    assert_eq!(column(&shop.json("convention list")["conventions"], "summary"), ["Money is a Decimal, always"]);

    // An edit that is taken back gives the first words again.
    shop.edit("notes/shop.md", "rounded down", "rounded up").av("import notes");
    assert_eq!(shop.json("records")["records"][0]["summary"], "Refunds are always rounded up");

    shop.write("notes/till.md", shop.read("notes/shop.md"));
    std::fs::remove_file(shop.dir.join("notes/shop.md")).unwrap();
    assert_has(&shop.av("import notes/till.md"), "Imported nothing; 2 already here");
}

#[test]
fn an_issue_that_is_closed_later_is_retired() {
    let shop = shop();
    shop.write(".beads/issues.jsonl", r#"{"id": "shop-1", "title": "Round refunds up", "status": "open"}"#);
    assert_eq!(lines(&shop.json("import .beads")), ["intent Round refunds up []"]);
    shop.edit(".beads/issues.jsonl", "open", "closed").av("import .beads");
    assert_has(&shop.av("search refunds"), "(retired by claude: shop-1 is closed)");
}

#[test]
fn the_memory_leaves_as_a_notes_file() {
    let shop = shop();
    shop.av("convention add --glob shop/** --summary 'Money is Decimal' --required");
    let old = shop.record("decision", "shop/fees.py:tax", "A tenth");
    shop.av(&format!(
        "record --kind decision --anchor shop/fees.py:tax --summary 'A fifth' --body '# By law' --supersedes {old}"
    ));
    shop.record("attempt", "", "Floats drift");
    let expected = "# Notes on shop\n\n## Conventions\n\n- Money is Decimal (`shop/**`, required)\n\n## General\n\n- **Dead end:** Floats drift (claude, 0000-00-00)\n\n\
        ## shop/fees.py\n\n- **Decision:** A fifth (`shop/fees.py:tax`, claude, 0000-00-00)\n  > # By law\n";
    assert_eq!(shop.stable(&shop.av("export --markdown")), expected);
}
