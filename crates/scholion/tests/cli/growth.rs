//! What must not grow with the tasks, the records and the repo: counts of processes and trips, and waits for the index.

use std::io::Write;

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::hooks::agent;
use crate::sharing::clones;
use crate::world::*;

const MOST_GIT_PROCESSES: usize = 6;
const MOST_TRIPS: usize = 40;
const CROWD: usize = 12;

fn function(number: usize) -> String {
    format!(
        "def parcel_{number}(weight, zone):\n    price = weight * {number} + zone.fee\n    return max(price, {number})\n"
    )
}

/// Gives the repo open tasks, and records whose code then moves to other files on trunk.
fn crowd(shop: &Shell) {
    shop.av("init --no-wire --no-serve");
    (0..CROWD).for_each(|number| _ = shop.write(format!("shop/old_{number}.py"), function(number)));
    shop.commit("Price parcels");
    for number in 0..CROWD {
        shop.record(
            "attempt",
            &format!("shop/old_{number}.py:parcel_{number}"),
            &format!("Parcel {number} lost a cent"),
        );
        let task = shop.agent("codex").start(&format!("Job {number}"));
        task.write(format!("job_{number}.txt"), "1").av(if number % 2 == 0 {
            "checkpoint"
        } else {
            "handoff --remaining More"
        });
    }
    (0..CROWD).for_each(|number| _ = std::fs::remove_file(shop.dir.join(format!("shop/old_{number}.py"))));
    shop.write("shop/parcels.py", (0..CROWD).map(function).collect::<Vec<_>>().join("\n\n")).commit("Gather them");
}

/// Each is a command, its input, and something that it must say. Each hook is of a session of its own.
fn reads(shop: &Shell) -> Vec<(&'static str, String, &'static str)> {
    let hook = |event: &str, mut fields: Value, said| {
        (fields["session_id"], fields["hook_event_name"]) = (json!(event), json!(event));
        ("hook claude", fields.to_string(), said)
    };
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": shop.dir.join("shop/parcels.py")}});
    vec![
        hook("SessionStart", json!({"source": "startup"}), "lost a cent"),
        hook("UserPromptSubmit", json!({"prompt": "Find the cent that each parcel price has lost"}), "lost a cent"),
        hook("PostToolUse", read, "lost a cent"),
        ("context --goal 'The parcel price has lost a cent' --budget 3000", String::new(), "lost a cent"),
        ("--agent codex context --task job-0", String::new(), "job_0.txt"),
    ]
}

#[test]
fn a_hook_or_a_pack_starts_few_git_processes_whatever_has_moved() {
    let shop = world().repo("shop");
    crowd(&shop);
    let (path, parents) = (std::env::var("PATH").unwrap(), shop.home.join("parents"));
    shop.script("../bin/git", &format!("echo $PPID \"$*\" >>{}; PATH='{path}' exec git \"$@\"", parents.display()));
    let counted = shop.env("PATH", &format!("{}/bin:{path}", shop.home.display()));
    for (line, input, said) in reads(&shop) {
        shop.write("README.md", &input).commit("Move trunk");
        let mut child = counted.av_command(line).spawn().unwrap();
        let own = format!("{} ", child.id());
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert_has(&String::from_utf8_lossy(&child.wait_with_output().unwrap().stdout), said);
        let all = shop.read("../parents");
        let started: Vec<&str> = all.lines().filter(|line| line.starts_with(&own)).collect();
        assert!(started.len() <= MOST_GIT_PROCESSES, "{line} {input}: {started:#?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_hook_or_a_pack_makes_few_trips_to_postgres() {
    let cluster = Cluster::start();
    let shop = world().env("AV_DATABASE_URL", &cluster.url()).env("AV_REMOTE", "none").repo("shop");
    crowd(&shop);
    for (line, input, said) in reads(&shop) {
        shop.write("README.md", &input).commit("Move trunk");
        let run = shop.write("../av/hooks.log", "").env("AV_LOG", "debug").pipe(line, &input);
        assert_has(&run.stdout, said);
        // The work that a hook leaves to the background is in its log too, outside its span.
        let log = shop.read("../av/hooks.log");
        let own = log.lines().filter(|line| line.contains("hook{")).chain(run.stderr.lines());
        let trips: Vec<&str> = own.filter(|line| line.contains("trip{")).collect();
        assert!((1..=MOST_TRIPS).contains(&trips.len()), "{line} {input}: {} {trips:#?}", trips.len());
    }
}

#[test]
fn a_hook_answers_from_the_records_while_the_index_is_being_built() {
    let shop = shop();
    shop.record("attempt", "shop/fees.py:shipping", "Floats miss fifty in the shipping fee");
    (0..1500).for_each(|number| _ = shop.write(format!("shop/new_{number}.py"), function(number)));
    shop.commit("Price parcels");
    std::fs::remove_dir_all(shop.home.join("av/index")).unwrap();

    assert_has(&agent(&shop, "claude", "s").prompt("Use floats for the shipping fee"), "Floats miss fifty");
    assert_has(&shop.read("../av/hooks.log"), "index is not ready");
    let sessions = std::cell::Cell::new(0);
    wait_until(|| {
        let session = format!("later-{}", sessions.replace(sessions.get() + 1));
        agent(&shop, "claude", &session).prompt("Use floats for the shipping fee").contains("def shipping")
    });
}

#[test]
fn an_export_too_large_for_memory_is_imported_whole_or_not_at_all() {
    let shop = shop();
    shop.record("note", "shop/fees.py", "First");
    let (mut export, mut record) = (shop.av("export"), shop.exported("record").remove(0));
    for number in 1..=300 {
        (record["id"], record["summary"]) = (json!(format!("{number:032x}")), json!(format!("Record {number}")));
        // The spaces make the file large, and cost little to store.
        export += &format!("{record}{}\n", " ".repeat(60_000));
    }
    let other = shop.env("AV_HOME", shop.home.join("other").to_str().unwrap());
    shop.write("../broken.jsonl", format!("{export}{{\"type\": ")).write("../whole.jsonl", &export);

    assert_has(&other.refused("import ../broken.jsonl", 2, "bad_input"), "nothing was stored");
    assert!(other.exported("record").is_empty());
    other.av("import ../whole.jsonl");
    other.pipe("import -", &export).ok();
    assert_eq!(other.exported("record").len(), 301);
}

#[test]
fn a_second_push_sends_only_what_is_new() {
    let [one, two] = clones();
    let record = |number| json!({"kind": "note", "summary": format!("Old note {number}")}).to_string();
    one.pipe("record --input -", (0..500).map(record).collect::<String>()).ok();
    one.av("memory push");
    let remote = one.cd(one.home.join("remote.git"));
    let tip = || remote.git("for-each-ref --format=%(objectname) --exclude=refs/heads");
    let before = tip();
    one.record("note", "", "New note");
    one.av("memory push");

    let objects = remote.git(&format!("rev-list --objects --no-object-names {} --not {before}", tip()));
    let sent: String = objects.lines().map(|id| remote.git(&format!("cat-file -p {id}"))).collect();
    assert_has(&sent, "New note");
    assert_lacks(&sent, "Old note");
    two.av("memory pull");
    assert_eq!(two.exported("record").len(), 501);
}

#[test]
fn a_hook_with_no_index_still_follows_code_that_moved_in_a_large_commit() {
    let shop = shop();
    shop.write("a.py", function(9999)).commit("Price a parcel");
    shop.record("attempt", "a.py:parcel_9999", "The heavy parcel lost a cent");
    std::fs::remove_file(shop.dir.join("a.py")).unwrap();
    (0..600).for_each(|number| _ = shop.write(format!("new_{number}.py"), function(number)));
    shop.write("zz.py", function(9999) + &"# Other text makes this no rename.\n".repeat(20)).commit("Pull");
    assert_has(&agent(&shop, "claude", "s").prompt("Why has the heavy parcel lost a cent?"), "@ zz.py:parcel_9999");
}

#[test]
fn a_landing_is_noticed_although_trunk_then_renames_the_tasks_file() {
    let shop = shop();
    let task = shop.start("Parcels");
    shop.commit("Move trunk").av("task list");
    task.write("new.py", function(1)).av("task branch");
    shop.git("merge --squash av/parcels");
    shop.commit("Squashed").git("mv new.py util.py");
    assert_eq!(shop.commit("Rename").state("parcels"), "merged");
}

#[test]
fn a_purge_keeps_the_records_of_others_when_git_has_pruned_what_was_fetched() {
    let [one, two] = clones();
    two.record("note", "", "Early");
    two.av("memory push");
    one.record("note", "", "Of the first");
    one.av("memory push");
    two.git("fetch origin refs/scholion/memory");
    two.record("note", "", "A mistake");
    two.av("memory push");
    two.git("gc -q --prune=now");

    two.av("purge --match mistake");
    two.av("memory pull");
    assert_has(&two.av("records"), "Of the first");
}
