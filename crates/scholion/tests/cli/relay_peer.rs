//! `av relay` and the real `orion-handoff`, given the same seeded records, commands and damage.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::relay::{from_now, record};
use crate::world::*;

const TASKS: &[&str] = &["fees", "cart", "税", "a/../b"];
const UNUSED_ID: &str = "7ba5f223-d1af-4723-b251-492df6c688c0";
const COMMANDS: &[&str] = &[
    "init",
    "list",
    "list --limit 3",
    "list --limit 0",
    "list --limit 51",
    "list --limit x",
    "list --task fees",
    "list --bogus",
    "bogus",
    "",
    "show",
    "show FIRST",
    "show LAST",
    "show x",
    "pickup",
    "pickup --task none",
    "pickup --resume",
    "pickup --project shop",
    "pickup --project shop --resume",
    "pickup --project alone --resume",
    "pickup --project none --resume",
    "record",
    "record --input f",
    "pickup --task fees --project shop --resume",
    "pickup --task fees --resume",
    "pickup --task cart --max-age-seconds 60",
    "pickup --task fees --max-age-seconds -1",
    "pickup --task fees --max-age-seconds 2592001",
    "--version",
];
/// Shell commands in the store, where `$R` is a record's file, `$I` its id and `$U` an unused id.
const DAMAGE: &[&str] = &[
    "rm store.json",
    "rm .lock",
    "rm -r records",
    "touch x",
    "chmod 755 .",
    "chmod 644 $R",
    "echo x >.lock",
    "echo [] >store.json",
    "sed -i s/1/2/ store.json",
    "printf %300s >>store.json",
    "touch records/x",
    "touch records/$U.json",
    "mkdir records/$U.json",
    "mkfifo records/$U.json",
    "ln -s $I.json records/$U.json",
    "ln $R ../hard",
    "cp $R records/$U.json",
    "sed s/$I/$U/ $R >records/$U.json",
    "touch records/.pending-$U",
    "ln $R records/.pending-$I",
    "ln $R records/.pending-$U",
    "printf %70000s >>$R",
    "echo >>$R",
    "rm $R",
    "truncate -s 99 $R",
    "sed -i '/created_at/s/20/29/' $R",
    "sed -i '/context_as_of/s/T/ /' $R",
    "sed -i s/shop/other/ $R",
    "rm -r $PWD",
];

/// One of the two programs, with a store of its own.
struct Side {
    shell: Shell,
    is_peer: bool,
    /// In the order of writing, by which the two sides' ids are paired.
    ids: Vec<String>,
}

impl Side {
    fn both() -> [Self; 2] {
        [false, true].map(|is_peer| Self { shell: world(), is_peer, ids: Vec::new() })
    }

    /// The exit code and the JSON, without ids and clock readings.
    fn send(&mut self, line: &str, input: &[u8]) -> Value {
        let line = line
            .replace("FIRST", self.ids.first().map_or("x", |id| id))
            .replace("LAST", self.ids.last().map_or("x", |id| id));
        let line = format!("--store '{}/store' --json {line}", self.shell.home.display());
        let run = match self.is_peer {
            true => finish(&mut self.shell.command(&std::env::var("RELAY_PEER").unwrap(), &line), input),
            false => self.shell.pipe(&format!("relay {line}"), input),
        };
        let reply: Value =
            serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{line}: {}{}", run.stdout, run.stderr));
        self.ids.extend((reply["code"] == "recorded").then(|| text(&reply["data"]["record_id"])));
        json!([run.code, self.plain(reply)])
    }

    fn plain(&self, value: Value) -> Value {
        let varies =
            |key: &str| ["created_at", "evaluated_at", "age_seconds", "sha256", "package_version"].contains(&key);
        match value {
            Value::String(text) => {
                self.ids.iter().position(|id| *id == text).map_or(json!(text), |at| json!(format!("id {at}")))
            }
            Value::Array(values) => values.into_iter().map(|value| self.plain(value)).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, value)| if varies(&key) { (key, json!(value.is_null())) } else { (key, self.plain(value)) })
                .collect(),
            other => other,
        }
    }
}

#[track_caller]
fn agree(sides: &mut [Side; 2], line: &str, input: impl Fn(&Side) -> Vec<u8>) -> Value {
    let shown = String::from_utf8_lossy(&input(&sides[0])).into_owned();
    let [ours, theirs] = sides.each_mut().map(|side| side.send(line, &input(side)));
    assert_eq!(ours, theirs, "{line}\n{shown:.2000}");
    ours
}

/// Each key with values that are valid, at a limit, past it, or of the wrong type.
fn changes() -> Vec<(&'static str, Value)> {
    let times = [from_now(-90_000), from_now(9000)].map(Value::from).into_iter().chain(
        [
            "2020-02-29T23:59:59.5-03:30",
            "0001-01-01T00:00:00Z",
            "2021-02-29T00:00:00Z",
            "2016-12-31T23:59:60Z",
            "2020-01-01",
            "2020-01-01T00:00:00",
        ]
        .map(Value::from),
    );
    let times: Vec<Value> = times.chain([Value::Null, json!(5)]).collect();
    let claim = |baseline: Value, at: &Value| json!({"baseline": baseline, "reference": "r", "accepted_at": at});
    let evidence = |at: &Value| json!({"source": "s", "artifact": null, "observed_at": at, "scope": "x", "reference": "/etc/passwd"});
    let mut changes = vec![("extra", json!(1)), ("record_id", json!(UNUSED_ID)), ("created_at", Value::Null)];
    for (key, most) in [
        ("title", 256),
        ("actor", 128),
        ("request_id", 128),
        ("project_key", 256),
        ("unfinished_step", 2048),
        ("body", 16_384),
    ] {
        let texts = ["é".repeat(most / 2), "é".repeat(most / 2) + "x"]
            .into_iter()
            .chain(["", " \u{a0}", "a\n\tb", "a\rb", "\u{85}x", "\"\\😀\u{2028}"].map(str::to_owned));
        changes.extend(texts.map(Value::from).chain([Value::Null, json!([])]).map(|value| (key, value)));
    }
    for at in &times {
        changes.extend([
            ("context_as_of", at.clone()),
            ("acceptance_claims", json!([claim(json!("b"), at)])),
            ("evidence", json!([evidence(at)])),
        ]);
    }
    let (one, other) = (claim(json!("a"), &times[0]), claim(json!("b"), &times[0]));
    let claims = [
        json!([]),
        json!([one, other]),
        json!([one, claim(Value::Null, &times[0])]),
        json!(vec![&one; 8]),
        json!(vec![&one; 9]),
        json!([["a", "b", null]]),
        json!([{}]),
    ];
    changes.extend(claims.map(|value| ("acceptance_claims", value)));
    changes.extend([16, 17].map(|count| ("evidence", json!(vec![evidence(&times[0]); count]))));
    changes.extend(
        [json!("stale"), json!("done"), json!("Active"), json!({"active": null})].map(|value| ("status", value)),
    );
    changes.extend([json!(2), json!(true), json!(1.0)].map(|value| ("record_version", value)));
    changes
        .extend([Value::Null, json!(UNUSED_ID), json!(UNUSED_ID.to_uppercase())].map(|value| ("predecessor", value)));
    changes
}

/// Breaks the text of a record in one of several ways.
fn spoiled(text: &str, way: usize) -> Vec<u8> {
    match way {
        0 => format!("\u{feff}{text}"),
        1 => format!("{text}{{}}"),
        2 => format!("[{text}]"),
        3 => text.replacen('{', "{\"actor\":\"twice\",", 1),
        4 => text.replace("\"remaining_authority\":null,", ""),
        5 => text.replace("Title", "\\ud800"),
        6 => format!("{text}{}", " ".repeat(65_536)),
        7 => "[".repeat(5000),
        _ => return text.bytes().chain([0xff]).collect(),
    }
    .into_bytes()
}

#[test]
#[ignore = "needs orion-handoff: run scripts/test-full"]
fn both_tools_agree_on_records_and_commands_and_read_each_others_stores() {
    let (mut sides, mut runner, changes) = (Side::both(), TestRunner::deterministic(), changes());
    let mut current = std::collections::BTreeMap::new();
    agree(&mut sides, "list", |_| Vec::new());
    agree(&mut sides, "init", |_| Vec::new());
    for (round, (key, value)) in changes.iter().enumerate() {
        let choice = (select(TASKS), prop::option::weighted(0.3, select(changes.clone())), select(COMMANDS));
        let (task, second, command) = choice.new_tree(&mut runner).unwrap().current();
        let input = record(task, json!({"project_key": if task == "税" { "alone" } else { "shop" }}));
        let reply = agree(&mut sides, "record --input -", |side| {
            let mut input = input.clone();
            input["predecessor"] = json!(current.get(task).map(|at: &usize| &side.ids[*at]));
            second.iter().cloned().chain([(*key, value.clone())]).for_each(|(key, value)| input[key] = value);
            input.to_string().into_bytes()
        });
        if reply[0] == 0 {
            current.insert(task, sides[0].ids.len() - 1);
            agree(&mut sides, &format!("pickup --task {task}"), |_| Vec::new());
        }
        agree(&mut sides, command, |_| Vec::new());
        if round < 9 {
            assert_eq!(
                agree(&mut sides, "record --input -", |_| spoiled(&record("new", json!({})).to_string(), round))[0],
                65
            );
        }
        if round % 10 == 9 {
            // From here on each works on what the other wrote.
            sides.iter_mut().for_each(|side| side.is_peer = !side.is_peer);
        }
    }
    COMMANDS.iter().for_each(|command| _ = agree(&mut sides, command, |_| Vec::new()));
    assert!(sides[0].ids.len() > 30 && current.len() == TASKS.len());
    let files = |side: &Side| -> Vec<String> {
        let is_same = |line: &&str| {
            !["created_at", "record_id", "predecessor"].iter().any(|key| line.starts_with(&format!("  \"{key}\"")))
        };
        side.ids
            .iter()
            .map(|id| {
                side.shell.read(&format!("store/records/{id}.json")).split_inclusive('\n').filter(is_same).collect()
            })
            .collect()
    };
    assert_eq!(files(&sides[0]), files(&sides[1]));
}

#[test]
#[ignore = "needs orion-handoff: run scripts/test-full"]
fn both_tools_report_a_damaged_store_alike() {
    for damage in DAMAGE {
        let (mut sides, input) = (Side::both(), record("fees", json!({})));
        agree(&mut sides, "init", |_| Vec::new());
        let successor = |side: &Side| {
            let mut input = input.clone();
            input["predecessor"] = json!(side.ids.last());
            input.to_string().into_bytes()
        };
        (0..2).for_each(|_| _ = agree(&mut sides, "record --input -", successor));
        for Side { shell, ids, .. } in &sides {
            let shell =
                shell.cd("store").env("I", &ids[0]).env("R", &format!("records/{}.json", ids[0])).env("U", UNUSED_ID);
            finish(&mut shell.command("sh", ""), format!("umask 077; {damage}").as_bytes()).ok();
        }
        for line in ["pickup --task fees", "record --input -", "init"] {
            let [ours, theirs] = sides.each_mut().map(|side| side.send(line, &successor(side)));
            assert_eq!(ours, theirs, "{damage}: {line}");
        }
    }
}
