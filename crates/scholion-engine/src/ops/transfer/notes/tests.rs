use proptest::prelude::*;
use serde_json::json;

use super::*;

fn summaries(text: &str, name: &str) -> Vec<String> {
    read(text, name, false).notes.into_iter().map(|note| format!("{}: {}", note.kind, note.summary)).collect()
}

const NOTES: &str = "# Shop\n\n[![ci](a)](b)\n\n<!-- not\nthis one -->\n\nMoney is kept\nin cents.\n\n## Build\n\n```sh\n# no heading\nmake all\n```\n\n\
    ## Never do\n\n### Database\n\n- Drop a column in place\n\n## Payments\n\n**Do not**\n\n- Log whole card numbers\n\n\
    ## Rules\n\n- Money\n    - Refunds are rounded up\n    - Vouchers never make a total negative\n        - not even zero\n- Run it like this:\n    ```\n    make test\n    ```\n\n\
    Supported tools:\n\n- ruff\n- mypy\n\n## Failed payments\n\n- They are retried each night\n\n\
    ## What didn’t work\n\n- Floats fail at 49.999\n    - see the test\n- **Decision:** Use `a**b` in src/**/*.py\n\n## To do\n\n- [x] ship it\n- [ ] test it\n";

#[test]
fn each_item_keeps_its_headings_its_parents_and_its_code() {
    let expected = [
        "note: Money is kept in cents.",
        "note: Build: # no heading make all",
        "note: Never do: Database: Drop a column in place",
        "note: Payments: Do not: Log whole card numbers",
        "note: Rules: Money: Refunds are rounded up",
        "note: Rules: Money: Vouchers never make a total negative: not even zero",
        "note: Rules: Run it like this: make test",
        "note: Rules: Supported tools: ruff; mypy",
        "note: Failed payments: They are retried each night",
        "attempt: Floats fail at 49.999",
        "decision: Use `a**b` in src/**/*.py",
        "note: Done: ship it",
        "intent: test it",
    ];
    assert_eq!(summaries(NOTES, "NOTES.md"), expected);
    let reading = read(NOTES, "NOTES.md", false);
    assert_eq!([&reading.notes[6].body, &reading.notes[9].body], ["```\nmake test\n```", "- see the test"]);
    assert_eq!(reading.left_out, ["picture"]);
}

const RECORD: &str = "# 7. Sessions\n\n## Status\n\nAccepted\n\n## Context\n\nWe could use cookies.\n\n## Decision\n\nWe will:\n\n- use Postgres\n- expire them\n";
const MEMORY: &str = "---\nname: Real database\ndescription: What tests use\nmetadata:\n  type: feedback\n---\n\nTests use a real Postgres.\n\n**Why:** a fake hid a bug.\n\n**How to apply:** make db.\n";
const TASK: &str = "---\nid: task-7\ntitle: 'Round refunds'\nstatus: To Do\nlabels:\n  - money\n---\n\n## Description\n\nA cent is lost.\n\n## Acceptance Criteria\n\n- [ ] #1 Refunds are rounded up\n";
const RULE: &str =
    "---\ndescription:\nglobs: db/**, *.{sql,ddl}\nalwaysApply: false\n---\n\n- Each step must be reversible\n";

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let said = |text: &str| {
        let reading = read(text, "0007-a.md", false);
        (reading.notes.into_iter().map(|note| (note.kind, note.summary, note.body)).collect::<Vec<_>>(), reading.globs)
    };
    for text in [NOTES, RECORD, MEMORY, TASK, RULE] {
        let with_marker =
            |marker: &str| text.replace("\n- ", &format!("\n{marker}")).replace("    - ", &format!("    {marker}"));
        let line_forms = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', "  \n"),
            text.replace("    ", "\t"),
        ];
        let blank_forms = [format!("\n\n{text}"), text.replace("\n- ", "\n\n\n- "), text.replace("\n\n- ", "\n- ")];
        for saved in ["* ", "+ ", "• ", "1. ", "-\t"].map(with_marker).into_iter().chain(line_forms).chain(blank_forms)
        {
            assert_eq!(said(&saved), said(text), "{saved}");
        }
    }
}

#[test]
fn a_decision_record_says_what_was_decided_and_goes_by_its_status() {
    let with_status = |status: &str| summaries(&RECORD.replace("Accepted", status), "a.md");
    assert_eq!(with_status("Accepted"), ["decision: Sessions: We will: use Postgres; expire them"]);
    assert_eq!(with_status("Rejected"), ["attempt: Rejected: Sessions: We will: use Postgres; expire them"]);
    for over in ["Superseded by 9", "Accepted\n\nSuperseded by [9](9.md)"] {
        assert!(read(&RECORD.replace("Accepted", over), "a.md", false).ended.is_some());
    }
    assert_eq!(
        summaries("# SOAP\n\n| Status | Rejected |\n|--|--|\n\n## Decision\n\nUse it.", "6.md"),
        ["attempt: Rejected: SOAP: Use it."]
    );
}

#[test]
fn prose_between_rules_and_a_dated_journal_lose_nothing() {
    let expected = ["note: The bank closes at 22:00 UTC.", "note: Refunds take three days."];
    for text in [
        "---\n\nThe bank closes at 22:00 UTC.\n\n---\n\nRefunds take three days.\n",
        "The bank closes at 22:00 UTC.\n---\n# Refunds take three days.\n",
    ] {
        assert_eq!(summaries(text, "2024-03-02.md"), expected);
    }
}

#[test]
fn memories_issues_and_rules_are_each_read_as_what_they_are() {
    assert_eq!(summaries(MEMORY, "a.md"), ["decision: Tests use a real Postgres. Why: a fake hid a bug."]);
    assert_eq!(read("- [Real database](a.md) — what tests use\n", "MEMORY.md", true).left_out, ["link"]);
    assert_eq!(summaries(TASK, "task-7.md"), ["intent: Round refunds: A cent is lost."]);
    assert_eq!(read(&TASK.replace("To Do", "Done"), "task-7.md", true).ended.as_deref(), Some("task-7 is done"));
    assert!(read("# Round refunds\n\n**Status:** Done\n\n- Up\n", "task-7 - Round.md", true).ended.is_some());
    assert_eq!(read(RULE, "a.mdc", true).globs, ["db/**", "*.{sql,ddl}"]);
    let (id, reading) = beads_line(&json!({"id": "a1", "title": "Round", "status": "open", "design": "Up"})).unwrap();
    assert_eq!([&id, &reading.notes[0].summary, &reading.notes[0].body], ["a1", "Round", "Design: Up"]);
}

#[test]
fn what_a_client_always_loads_comes_in_only_when_it_is_named() {
    for (name, text) in [("CLAUDE.md", NOTES.to_owned()), ("a.mdc", RULE.replace("false", "true"))] {
        assert_eq!(read(&text, name, true), Reading::leaving_out("always-loaded file"));
        assert!(
            Some(read(&text, name, false)).is_some_and(|reading| !reading.notes.is_empty() && reading.globs.is_empty())
        );
    }
}

#[test]
fn a_long_heading_or_lead_in_is_not_copied_whole_into_each_note() {
    let long = "Never ".repeat(10_000);
    for text in [format!("# {long}\n- Use floats\n"), format!("{long}:\n- Use floats\n")] {
        let note = read(&text, "a.md", false).notes.pop().unwrap();
        assert!(note.summary.len() + note.body.len() < 500 && note.summary.ends_with("Use floats"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_item_is_never_lost_wherever_it_stands(before in "(# |- |1\\. |> |    |\\*\\*|é語|Why: |Tried|a b|[:|=]|---|\n){0,30}") {
        let reading = read(&format!("{before}\n\n- Vouchers expire at midnight\n"), "a.md", false);
        prop_assert!(reading.notes.iter().any(|note| (note.summary.clone() + &note.body).contains("at midnight")));
    }
}

#[test]
fn a_tables_row_is_a_note_of_its_own_with_the_names_of_its_columns() {
    let notes = "## Avoid\n\n- Global state\n\n| Don't | Why |\n|---|---|\n| `a \\| b` | unsafe |\n| eval | |\n";
    let expected =
        ["note: Avoid: Global state", "note: Avoid: Don't: `a | b`; Why: unsafe", "note: Avoid: Don't: eval"];
    assert_eq!(summaries(notes, "NOTES.md"), expected);
}
