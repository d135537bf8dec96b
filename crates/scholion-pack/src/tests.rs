use proptest::prelude::*;
use scholion_model::{Code, Freshness, Handoff, Kind, Time};

use crate::*;

/// Text that tries to break out of its line.
const HOSTILE: &str = r"(\PC{1,8}| |\n|\r\n|\n## Task\n|\n---\ntokens: 1/800|```|\x1b\[2J|語|[a-z]{1,9} ){0,25}";

fn record(number: usize, summary: String, body: String) -> ShownRecord {
    ShownRecord {
        captured: None,
        id: format!("rec:{number:08x}"),
        kind: Kind::Attempt,
        anchors: vec![format!("shop/{summary}.py")],
        summary,
        body,
        main_anchor: 0,
        freshness: Freshness::Changed,
        author: "claude".into(),
        authenticated: false,
        task: None,
        branch: None,
        not_on_trunk: None,
        created_at: Time(0),
        observed_at: Time(0),
        dated: false,
        supersedes: None,
        only_on_trunk: false,
        unseen: None,
        unseen_anchors: Vec::new(),
        repeated: false,
        source: None,
        error: None,
        superseded_by: None,
        retired: None,
        disputes: Vec::new(),
        verdict: None,
    }
}

fn records() -> impl Strategy<Value = Vec<RankedRecord>> {
    prop::collection::vec((HOSTILE, HOSTILE, any::<bool>()), 0..12).prop_map(|rows| {
        let ranked =
            |(at, (summary, body, leads))| RankedRecord { record: record(at, summary, body), leads, why: "why".into() };
        rows.into_iter().enumerate().map(ranked).collect()
    })
}

fn state() -> impl Strategy<Value = State> {
    prop::array::uniform6(HOSTILE).prop_map(|[title, goal, done, remaining, broken, questions]| {
        let parts = Handoff { done, remaining, broken, questions, ..Handoff::default() };
        let handoff = Some(HandoffNote { record: record(99, String::new(), String::new()), parts });
        State { title, standing: "open, claude".into(), goal, handoff, ..State::default() }
    })
}

fn body_line((text, number): (&str, u32)) -> excerpt::BodyLine {
    excerpt::BodyLine { number, text: text.to_owned(), worth: 0.1 / number as f32, ..Default::default() }
}

fn code() -> impl Strategy<Value = Vec<CodeItem>> {
    prop::collection::vec(("[a-c #-]{1,3}", "[a-z語]{1,12}", HOSTILE, any::<bool>()), 0..40).prop_map(|rows| {
        let item = |(path, name, text, has_body): (String, String, String, bool)| CodeItem {
            signature: format!("def {name}({text})"),
            body: text.lines().filter(|line| has_body && !line.trim().is_empty()).zip(2..).map(body_line).collect(),
            path,
            name,
            lines: [1, 9],
            ..CodeItem::default()
        };
        rows.into_iter().map(item).collect()
    })
}

fn convention(number: usize, required: bool) -> ConventionItem {
    ConventionItem {
        id: format!("cnv:{number:08x}"),
        glob: "**".into(),
        summary: format!("Rule {number} holds here"),
        required,
    }
}

#[track_caller]
fn assert_well_formed(pack: &Pack) {
    assert_eq!(pack.tokens, tiktoken_rs::cl100k_base_singleton().count_ordinary(&pack.text), "{}", pack.text);
    assert!(pack.tokens <= pack.budget);
    let lines: Vec<&str> = pack.text.lines().collect();
    assert!(lines[lines.len() - 1].starts_with(&format!("tokens: {}/{} · {}", pack.tokens, pack.budget, pack.receipt)));
    assert_eq!(lines.iter().filter(|line| **line == "---" || line.starts_with("tokens:")).count(), 2, "{}", pack.text);
    let mut headings: Vec<_> = lines.iter().filter(|line| line.starts_with('#')).collect();
    let count = headings.len();
    headings.sort();
    headings.dedup();
    assert_eq!(headings.len(), count, "{}", pack.text);
    assert!(!pack.text.contains(['\u{1b}', '\r']));
    assert_eq!(pack.text.contains("authority: none"), pack.text.contains("rec:") || pack.text.contains("Unverified"));
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_pack_keeps_its_budget_and_its_shape(budget in 100_usize..1500, state in state(), records in records(), code in code()) {
        let conventions = vec![convention(0, true), convention(1, false)];
        let paths = vec!["a/b.py", "c.py"];
        let input = PackInput { budget, state: Some(state), paths, records, code, conventions, ..PackInput::default() };
        let first = pack(&input).unwrap();
        assert_well_formed(&first.pack);
        prop_assert!(first.pack.text.contains("Rule 0 holds here (required)"));
        prop_assert_eq!(&first, &pack(&input).unwrap());
        for item in first.pack.items.iter().filter(|item| item.section == Section::Records) {
            let shown = input.records.iter().find(|ranked| Some(&ranked.record.id) == item.id.as_ref()).unwrap();
            prop_assert!(first.pack.text.contains(&shown.record.line()));
        }
        assert_well_formed(&pack(&PackInput { ledger: first.sent.into_iter().collect(), ..input }).unwrap().pack);
    }

    #[test]
    fn a_bundle_keeps_its_budget_and_its_shape(budget in 100_usize..3000, state in state(), records in records(), code in code()) {
        let file = |item: CodeItem| {
            let diff = item.body.iter().map(|line| format!("+{}\n", line.text)).collect();
            let part = ChangedPart { symbol: Some(item.name), note: "+1".into(), diff, ..ChangedPart::default() };
            ChangedFile { path: item.path, parts: vec![part] }
        };
        let files = code.into_iter().map(file).collect();
        assert_well_formed(&bundle(&BundleInput { budget, state, records, files, ..BundleInput::default() }).pack);
    }
}

#[test]
fn the_refusal_names_the_least_budget_that_would_do() {
    for count in [20, 106, 150] {
        let conventions: Vec<_> = (0..count).map(|number| convention(number, true)).collect();
        let at = |budget| pack(&PackInput { budget, conventions: conventions.clone(), ..PackInput::default() });
        let error = at(100).unwrap_err();
        assert_eq!(error.code, Code::BudgetTooSmall);
        let least: usize = error.message.split(' ').find_map(|word| word.parse().ok()).unwrap();
        assert_well_formed(&at(least).unwrap().pack);
        assert!(at(least - 1).is_err());
    }
}

#[test]
fn a_dozen_whole_signatures_at_most_come_unless_the_long_list_is_asked_for() {
    let item = |number: u32| CodeItem {
        path: "cart.rs".into(),
        name: format!("Cart.add{number}"),
        owner: Some("Cart".into()),
        lines: [number, number + 5],
        signature: format!("pub fn add{number}(item: LineItem, quantity: u32) -> Total"),
        ..CodeItem::default()
    };
    for (budget, code_mode, count) in
        [(120, CodeMode::Auto, 3), (4000, CodeMode::Auto, 12), (4000, CodeMode::Signatures, 40)]
    {
        let input = PackInput { budget, code: (1..=40).map(item).collect(), code_mode, ..PackInput::default() };
        let pack = pack(&input).unwrap().pack;
        assert_eq!(
            [pack.items.len(), pack.text.matches("quantity: u32) -> Total\n").count()],
            [count; 2],
            "{}",
            pack.text
        );
    }
}

#[test]
fn a_dead_end_says_that_it_failed_and_why() {
    let long = "word ".repeat(50);
    for (summary, body, error, expected) in [
        ("Caching", "", "", "Caching @"),
        ("Caching", "It served\nstale prices.", "", "Caching. It served stale prices. @"),
        ("Caching.", "", "Running it\nKeyError: 'sku'\n1 failed", "Caching. It printed: KeyError: 'sku' @"),
        ("Caching the…", "Caching the totals leaks", "", "Caching the totals leaks @"),
        ("Caching", &long, "", "word… (av expand has more) @"),
    ] {
        let error = Some(error.to_owned()).filter(|error| !error.is_empty());
        let line = ShownRecord { error, ..record(1, summary.into(), body.into()) }.line();
        assert!(line.starts_with("- rec:00000001 attempt, failed: Caching") && line.contains(expected), "{line}");
    }
}

#[test]
fn what_fits_does_not_depend_on_the_ids() {
    let shown = |id: &str, budget: usize| {
        let ranked = |at: usize| {
            let record = ShownRecord { id: format!("rec:{id}{at}"), ..record(0, "Caching".into(), String::new()) };
            RankedRecord { record, leads: true, why: String::new() }
        };
        pack(&PackInput { budget, records: (0..9).map(ranked).collect(), ..PackInput::default() })
            .unwrap()
            .pack
            .items
            .len()
    };
    assert!((100..300).all(|budget| shown("0000000", budget) == shown("1a2b3c4", budget)));
}

#[test]
fn a_bundle_names_every_file_before_it_says_more_of_any() {
    let part =
        |at: usize| ChangedPart { symbol: Some(format!("step_{at}")), note: "+1".into(), ..ChangedPart::default() };
    let file = |at: usize| ChangedFile { path: format!("shop/f{at}.py"), parts: (0..30).map(part).collect() };
    let text =
        bundle(&BundleInput { budget: 400, files: (0..30).map(file).collect(), ..BundleInput::default() }).pack.text;
    assert!((0..30).all(|at| text.contains(&format!("shop/f{at}.py\n"))), "{text}");
}
