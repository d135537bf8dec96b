//! Two machines: two homes and two clones, with one PostgreSQL database and one bare remote.

use std::ops::Deref;

use serde_json::json;

use crate::cluster::Cluster;
use crate::hooks::agent;
use crate::sandbox::with_read_only;
use crate::server::up;
use crate::world::*;

pub(crate) struct Team {
    /// `claude` works on the first, and `codex` on the second.
    machines: [Shell; 2],
    pub(crate) remote: Shell,
    pub(crate) cluster: Cluster,
}

impl Deref for Team {
    type Target = [Shell; 2];

    fn deref(&self) -> &Self::Target {
        &self.machines
    }
}

pub(crate) fn team() -> Team {
    let (cluster, seed) = (Cluster::start(), world().repo("seed"));
    seed.git("clone -q --bare . ../remote.git");
    let remote = seed.cd(seed.home.join("remote.git"));
    let machine = |name: &str| {
        let home = world().agent(name).env("AV_DATABASE_URL", &cluster.url());
        home.git(&format!("clone -q {} shop", remote.dir.display()));
        home.cd("shop")
    };
    let machines = ["claude", "codex"].map(machine);
    let ids = in_parallel(2, |at| machines[at].json("init --no-wire --no-serve")["repo"]["id"].clone());
    assert_eq!(ids[0], ids[1]);
    Team { machines, remote, cluster }
}

fn claim(shell: &Shell, line: &str) -> Shell {
    shell.cd(text(&shell.json(&format!("claim {line}"))["task"]["workspace"]))
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_task_is_handed_off_on_one_machine_finished_on_the_other_and_merged_on_the_first() {
    let team = team();
    let [first, second] = &*team;
    let task = first.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0").write("notes.txt", "half");
    let dead_end = task.record("attempt", "shop/fees.py:shipping", "Floats fail");
    task.av("handoff --remaining Tests");

    let there = claim(second, "free-shipping");
    assert!(there.dir.starts_with(&second.home));
    assert_eq!((there.read("notes.txt"), there.freshness(&dead_end)), ("half".to_owned(), "fresh".to_owned()));
    task.write("stray.txt", "written after the handoff").refused("checkpoint", 3, "claim_lost");
    task.av("status");
    there.write("test_fees.py", "assert True\n").git("clean -qf notes.txt");
    there.av("submit --record 'note: Tested'");

    let reviewer = first.agent("gemini");
    let offered = reviewer.json("next");
    assert_has(&text(&offered["bundle"]["text"]), "test_fees.py");
    assert!(task.has("test_fees.py") && !task.has("notes.txt") && !task.has("stray.txt"));
    let kept = text(&offered["warnings"][0]);
    assert_eq!(first.git(&format!("show {}:stray.txt", kept.rsplit(' ').next().unwrap())), "written after the handoff");
    reviewer.av("validate --task free-shipping -- true");
    reviewer.av("review free-shipping --approve");
    let commit = text(&reviewer.json("merge free-shipping")["commit"]);
    assert_eq!([team.remote.git("rev-parse main"), first.git("rev-parse main")], [commit.clone(), commit]);
    assert_eq!(team.remote.git("ls-tree -r --name-only main"), "README.md\nshop/cart.py\nshop/fees.py\ntest_fees.py");
    assert!(!task.has("."));
    assert!(second.start("Next").has("test_fees.py"));
    second.av("gc");
    assert!(!there.has(".") && team.remote.git("for-each-ref refs/scholion").is_empty());

    first.av("undo free-shipping");
    assert_lacks(&team.remote.git("show main:shop/fees.py"), "return 0");
    assert_eq!(second.state("free-shipping"), "in_review");
    assert_has(&second.av("diff --task free-shipping"), "+    return 0");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_task_that_comes_back_brings_the_other_machines_work() {
    let team = team();
    let (first, second) = (&team[0], &team[1].agent("claude"));
    let task = first.start("Free shipping");
    task.write("a.txt", "1").commit("Own commit").av("handoff --remaining More");
    let there = claim(second, "free-shipping");
    // The name is the same, and the machine is not.
    assert_has(&task.write("a.txt", "stale").refused("handoff --remaining Late", 3, "claim_lost"), "another machine");
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": task.dir.join("a.txt")}});
    assert_has(&agent(&task, "claude", "s").send("PreToolUse", edit).to_string(), "another machine");
    there.write("a.txt", "2").av("handoff --remaining Again");
    assert_eq!(claim(first, "free-shipping").read("a.txt"), "2");
    assert_eq!(task.git("log -1 --format=%s"), "Own commit");

    // Its machine dies with work that was never pushed.
    let lost = task.write("a.txt", "3").json("checkpoint")["checkpoint"]["number"].clone();
    let taken = second.json("claim free-shipping --force");
    assert_has(&text(&taken["warnings"][0]), &format!("checkpoint {lost} of free-shipping was never pushed"));
    assert_eq!(there.read("a.txt"), "2");
    there.av("handoff --remaining Yours");
    claim(first, "free-shipping").av(&format!("restore {lost}"));
    assert_eq!(task.read("a.txt"), "3");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn files_that_were_never_pushed_are_neither_approved_nor_made_up() {
    let team = team();
    let [first, second] = &*team;
    let task = first.start("Free shipping");
    task.write("a.txt", "1").av("checkpoint");
    assert_has(&second.refused("bundle free-shipping", 4, "not_found"), "only on another machine");
    for command in ["task show free-shipping", "context --task free-shipping", "status --task free-shipping", "context"]
    {
        second.av(command);
    }
    task.av("submit --record 'note: Needed'");
    task.write("a.txt", "2").av("checkpoint");
    assert_has(&second.refused("review free-shipping --approve", 3, "wrong_state"), "av submit");
    task.av("submit");
    second.av("review free-shipping --approve");
    second.av("merge free-shipping");
    assert_eq!(team.remote.git("show main:a.txt"), "2");

    first.av("task start --title Here --here");
    first.write("b.txt", "mine").av("handoff --remaining More");
    assert_eq!(claim(second, "here").read("b.txt"), "mine");
    assert!(!second.has("b.txt") && first.has("b.txt"));
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_secret_stops_the_push() {
    let team = team();
    let (task, key) = (team[0].start("Deploy"), format!("ghp_{}", "q7Zp2LmX9vRt4KwB8nYc3HdF6sJg1AeU5oIx"));
    let refused = |command: &str| task.refused(command, 3, "secret_found");
    let utf16: Vec<u8> = "# Mine\r\nDB_PASSWORD=Tr0ub4dor\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    task.write("my env", utf16).edit("README.md", "Shop", &format!("Shop\n++ {key}"));
    let said = refused("handoff --remaining More") + &refused("submit --record 'note: Needed'");
    assert_has(&said, "README.md:2, my env:2");
    assert_lacks(&said, &key);
    task.commit("Both").git("rm -q 'my env' README.md");
    assert_has(&refused("handoff --remaining More"), "my env:2");
    assert_eq!(
        (team.remote.git("for-each-ref refs/scholion"), task.state("deploy")),
        (String::new(), "open".to_owned())
    );

    task.git("reset -q --hard HEAD~");
    task.write("prod.env", "PORT=1\n")
        .commit(&format!("Use {key}"))
        .write("prod.env", "PORT=1\nDB_PASSWORD=Tr0ub4dor\n");
    assert_has(&refused("handoff --remaining More"), "prod.env:2, the message of commit ");

    task.git("reset -q --hard HEAD~");
    task.write("tests/key.txt", &key).edit("shop/fees.py", "FLAT = 5", "password = \"example1\"");
    team[0].write(".scholion.toml", "allow_secrets = [\"tests/**\"]");
    task.av("handoff --remaining More");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_merge_that_loses_the_race_for_trunk_merges_again() {
    let team = team();
    let [first, second] = &*team;
    first.start("Free shipping").write("a.txt", "1").approve();
    second.write("b.txt", "2").commit("Theirs");
    // Between our fetch and our push, the person pushes.
    let hook = format!("rm \"$0\"; cd {} && env -u GIT_DIR git push -q", second.dir.display());
    first.script(".git/hooks/pre-push", &hook).write("c.txt", "3").commit("Unpushed");
    team.remote.git("config receive.denyNonFastForwards true");
    let merged = first.json("merge free-shipping");
    assert_eq!(team.remote.git("log --format=%s main"), "Free shipping\nTheirs\nStart");
    assert_has(&text(&merged["warnings"][0]), "git pull");
    assert_eq!(first.git("log -1 --format=%s"), "Unpushed");

    let slugs = ["one", "two", "three", "four"];
    slugs
        .iter()
        .zip(team.iter().cycle())
        .for_each(|(slug, machine)| _ = machine.agent("claude").start(slug).write(slug, "x").approve());
    in_parallel(4, |at| team[(at + 1) % 2].av(&format!("merge {}", slugs[at])));
    assert_eq!(team.remote.git("rev-list --count main"), "7");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn thirty_two_claims_across_two_servers_have_one_winner() {
    let team = team();
    let servers = team.each_ref().map(up);
    for round in 0..3 {
        team[0].start(&format!("Race {round}")).write("a.txt", "1").av("handoff --remaining More");
        let racer = |at: usize| team[at % 2].agent(&format!("agent-{at}")).env("AV_URL", &servers[at % 2].url);
        let runs = in_parallel(32, |at| racer(at).run(&format!("--json claim race-{round}")));
        let (won, lost): (Vec<_>, Vec<_>) = runs.into_iter().zip(0..).partition(|(run, _)| run.code == Some(0));
        assert_eq!(won.len(), 1);
        racer(won[0].1).av(&format!("record --task race-{round} --kind note --summary Mine"));
        racer(lost[0].1).refused(&format!("record --task race-{round} --kind note --summary Not"), 3, "claim_lost");
        lost.into_iter().for_each(|(run, _)| _ = run.refusal(3, "wrong_state"));
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn leases_go_by_the_databases_clock() {
    let team = team();
    team[0].start("Free shipping");
    let tomorrow = |line: &str| {
        finish(&mut team[1].env("DONT_FAKE_MONOTONIC", "1").command("faketime", &format!("-f +1d {line}")), b"")
    };
    let seconds = |run: Run| run.ok().trim().parse::<u64>().unwrap();
    assert!(seconds(tomorrow("date +%s")) > seconds(finish(&mut team[1].command("date", "+%s"), b"")) + 80_000);
    tomorrow("av --json claim free-shipping").refusal(3, "wrong_state");
    team.cluster.sql("UPDATE tasks SET active_at = active_at - 1800000");
    team[1].av("claim free-shipping");
}

#[test]
#[ignore = "needs PostgreSQL and git-lfs: run scripts/test-full"]
fn lfs_files_travel_with_a_handoff() {
    let team = team();
    team.iter().for_each(|machine| _ = machine.git("lfs install"));
    let task = team[0].start("Logo");
    task.write(".gitattributes", "*.bin filter=lfs -text\n").write("logo.bin", "pixels").av("handoff --remaining More");
    let there = claim(&team[1], "logo");
    assert_eq!(there.read("logo.bin"), "pixels");
    there.write("env.bin", "DB_PASSWORD=Tr0ub4dor\n");
    assert_has(&there.refused("handoff --remaining More", 3, "secret_found"), "env.bin:1");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn an_imported_task_stays_on_the_machine_that_imported_it() {
    let team = team();
    let alone = team[0].env("AV_DATABASE_URL", "");
    alone.av("init --no-wire --no-serve");
    let task = alone.start("Free shipping");
    task.write("a.txt", "1").av("checkpoint");
    team[0].pipe("import -", alone.av("export")).ok();

    team[1].av("status --task free-shipping");
    team[0].cd(&task.dir).av("handoff --remaining More");
    assert_eq!(claim(&team[1], "free-shipping").read("a.txt"), "1");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_step_that_another_machine_overtakes_is_refused_or_told() {
    let team = team();
    let [first, second] = &*team;
    let elsewhere = |line: &str| {
        let variables: Vec<String> = (second.av_command("").get_envs())
            .filter_map(|(name, value)| Some(format!("{}='{}'", name.to_str()?, value?.to_str()?)))
            .collect();
        format!("cd {} && env -i {} {PROGRAM} {line}", second.dir.display(), variables.join(" "))
    };
    first.start("Landing").edit("README.md", "Shop", "Theirs").approve();
    first.script(
        ".git/hooks/pre-push",
        &format!("rm \"$0\"; {}", elsewhere("review landing --request-changes --summary No")),
    );
    let syncing = first.start("Syncing");
    syncing.edit("README.md", "Shop", "Ours").av("checkpoint");
    assert_has(&text(&first.json("merge landing")["warnings"][0]), "changed on another machine while it landed");

    // Git runs it in the middle of the sync.
    first.git(&format!("config merge.slow.driver {}", first.dir.join(".git/driver").display()));
    first.script(".git/driver", &format!("{}; exit 1", elsewhere("abandon syncing --force")));
    first.write(".git/info/attributes", "README.md merge=slow\n");
    syncing.refused("sync", 3, "wrong_state");
    assert_eq!(second.state("syncing"), "abandoned");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_handoff_that_cannot_be_pushed_from_a_sandbox_is_refused() {
    let team = team();
    let task = team[0].start("Free shipping");
    with_read_only(task.write("a.txt", "1"), "shop/.git/objects", "handoff --remaining More").refusal(3, "read_only");
    assert_eq!(task.state("free-shipping"), "open");
}
