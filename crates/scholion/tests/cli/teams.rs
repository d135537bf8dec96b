use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::world::*;

#[test]
fn jobs_come_in_order() {
    let shop = shop();
    let (other, pat) = (shop.agent("other"), shop.agent("pat"));
    pat.av("post --title Queued");
    other.env("AV_LEASE_SECS", "0").start("Lapsed");
    other.start("Handed").av("handoff --done a --remaining b");
    shop.start("Returned").write("a.txt", "1").av("submit --record 'note: x'");
    pat.av("review returned --request-changes");
    shop.start("Own").write("b.txt", "1").av("submit --record 'note: x'");
    other.start("Submitted").write("c.txt", "1").av("submit --record 'note: x'");
    other.start("Approved").write("d.txt", "1").approve();

    for (job, done) in [
        ("merge approved", "merge approved"),
        ("review submitted", "review submitted --request-changes"),
        ("returned returned", "abandon returned"),
        ("handoff handed", "status"),
        ("lapsed lapsed", "status"),
        ("backlog queued", "status"),
        ("none", "status"),
    ] {
        assert_eq!([shop.next("--dry-run"), shop.next("")], [job, job]);
        shop.av(done);
    }
    let queued = &shop.json("task show queued")["task"];
    assert!(
        queued["owner"] == "claude"
            && queued["generation"] == 1
            && shop.cd(text(&queued["workspace"])).has("README.md")
    );
}

#[test]
fn the_best_fit_has_an_item_alone_until_its_reservation_ends() {
    let shop = shop();
    shop.av("agent set expert --best Rust,sql --cost 5");
    shop.av("agent set cheap --can 'rust sql'");
    shop.av("post --title Query --needs rust,sql");
    shop.av("post --title Chosen --needs sql --prefer cheap");
    shop.av("post --title Drawing --needs art");
    shop.av("post --title Later --after query");
    insta::assert_snapshot!(shop.stable(&shop.av("backlog")), @r"
    query    needs rust,sql  reserved for expert until 0000-00-00 00:00 UTC
    chosen   needs sql       reserved for cheap until 0000-00-00 00:00 UTC
    drawing  needs art       no agent's profile covers art
    later                    waits on query (queued)
    ");
    let cheap = shop.agent("cheap");
    assert_eq!([cheap.next(""), cheap.next("")], ["backlog chosen", "none"]);
    assert_eq!(shop.env("AV_RESERVE_SECS", "0").next(""), "none");
    assert_eq!(cheap.env("AV_RESERVE_SECS", "0").json("task start")["task"]["slug"], "query");
    cheap.av("handoff --task query --done a --remaining b --needs art");
    shop.av("agent set expert --can art");
    assert_eq!(
        [cheap.next(""), shop.agent("expert").next(""), shop.agent("expert").next("")],
        ["none", "handoff query", "backlog drawing"]
    );
    assert_has(&shop.av("agent list"), "expert  cost 5  open 2  best rust,sql  can art");
}

#[test]
fn at_its_cap_an_agent_gets_no_new_work_and_holds_none_back() {
    let shop = shop();
    shop.av("agent set claude --max-open 1");
    shop.av("post --title One");
    shop.av("post --title Two");
    shop.av("post --title Three");
    assert_eq!([shop.next(""), shop.next(""), shop.agent("codex").next("")], ["backlog one", "none", "backlog two"]);
    shop.agent("codex").cd("../ws/shop/two").write("a.txt", "1").av("submit --record 'note: x'");
    assert_eq!([shop.next(""), shop.agent("gemini").next("--dry-run")], ["review two", "backlog three"]);
    assert_eq!(shop.agent("gemini").env("AV_RESERVE_SECS", "0").next("--dry-run"), "review two");
    shop.av("review two --request-changes");
    shop.cd("../ws/shop/one").write("b.txt", "1").av("submit --record 'note: x'");
    assert_eq!(shop.next(""), "backlog three");
}

#[test]
fn cycles_are_refused_and_an_abandoned_dependency_is_named() {
    let shop = shop();
    shop.av("post --title One");
    shop.av("post --title Two --after one");
    assert_has(&shop.refused("post --amend one --after two", 2, "bad_input"), "cycle");
    assert_has(&shop.refused("post --title Three --after three", 2, "bad_input"), "cycle");
    shop.refused("post --title Three --after nothing", 4, "not_found");
    shop.av("abandon one");
    assert_has(&shop.av("backlog"), "waits on one (abandoned)");
    shop.av("post --amend two --after ''");
    assert_eq!(shop.next(""), "backlog two");
}

#[test]
fn racing_agents_never_get_the_same_job() {
    let shop = shop();
    (0..5).for_each(|number| _ = shop.av(&format!("post --title Job-{number}")));
    let jobs = in_parallel(8, |number| shop.agent(&format!("agent-{number}")).next(""));
    assert_eq!((jobs.iter().filter(|job| *job == "none").count(), BTreeSet::from_iter(&jobs).len()), (3, 6));
}

#[test]
fn a_job_whose_workspace_cannot_be_made_stays_in_the_backlog() {
    let shop = shop();
    shop.av("post --title Job");
    shop.write("../blocked", "a file").env("AV_WS_ROOT", "~/blocked").refused("next", 1, "failed");
    assert_eq!(shop.agent("codex").next(""), "backlog job");
    assert_eq!(column(&shop.json("events")["events"], "agent"), ["claude", "codex"]);
}

#[test]
fn next_waits_and_events_stream() {
    let shop = shop();
    assert_eq!(shop.next("--wait 1"), "none");
    let mut follower = shop.av_command("--json events --follow").spawn().unwrap();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| shop.agent("codex").next("--wait 120"));
        shop.av("post --title Job");
        assert_eq!(waiting.join().unwrap(), "backlog job");
    });
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines().take(2);
    let events: Vec<serde_json::Value> = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    assert_eq!(column(&events.into(), "kind"), ["posted", "claimed"]);
    shop.av("post --title Unread");
    assert!(follower.wait().unwrap().success());
}

#[test]
fn watch_starts_the_command_only_for_work_and_stops_it_on_ctrl_c() {
    let shop = shop();
    shop.script(
        "../agent",
        "echo $AV_AGENT >>~/runs; trap 'touch ~/stopped; exit' TERM; touch ~/ready; sleep 120 & wait",
    );
    let mut watcher = shop.av_command("--agent codex watch -- ../agent").spawn().unwrap();
    let mut said = BufReader::new(watcher.stderr.take().unwrap()).lines();
    assert_has(&said.next().unwrap().unwrap(), "Watching");
    shop.av("post --title Other --needs art");
    shop.av("post --title Job");
    assert_eq!(said.next().unwrap().unwrap(), "Starting for backlog: shop/job");
    wait_until(|| shop.has("../ready"));
    kill(Pid::from_raw(watcher.id() as i32), Signal::SIGINT).unwrap();
    assert!(watcher.wait().unwrap().success() && shop.has("../stopped"));
    assert_eq!(shop.read("../runs"), "codex\n");
}

#[test]
fn watch_backs_off_when_the_command_fails_or_does_nothing() {
    let shop = shop();
    shop.av("post --title Job");
    let said = shop.run("watch --max-runs 2 -- false").stderr;
    assert_has(&said, "failed (exit status: 1); waiting 1 s");
    assert_has(&said, "waiting 2 s");
    assert_has(&shop.run("watch --max-runs 1 -- true").stderr, "left its job undone");
    shop.refused("watch -- no-such-program", 2, "bad_input");
}

#[test]
fn the_team_example_lands_its_three_tasks() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team/run.sh");
    let output = finish(&mut world().env("AV", env!("CARGO_BIN_EXE_av")).command(script, ""), b"").ok();
    assert_has(&output, "changes_requested shop/free-shipping");
    assert_eq!(output.split("# Trunk").nth(1).unwrap().matches("(task:").count(), 3);
}
