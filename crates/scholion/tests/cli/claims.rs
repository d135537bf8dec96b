use crate::world::*;

const NOTE: &str = "record --task job --kind note --summary x";

#[test]
fn of_eight_racing_claims_one_wins_every_time() {
    let shop = shop();
    shop.start("Job");
    let agent = |number: usize| shop.agent(&format!("agent-{number}"));
    let mut owner = shop.clone();
    for round in 0..50 {
        owner.av("handoff --task job --done a --remaining b");
        let runs = in_parallel(8, |number| agent(number).run("--json claim job"));
        let winners: Vec<usize> = (0..8).filter(|&number| runs[number].code == Some(0)).collect();
        assert_eq!(winners.len(), 1, "round {round}");
        runs.into_iter().filter(|run| run.code != Some(0)).for_each(|run| drop(run.refusal(3, "wrong_state")));
        in_parallel(8, |number| (number != winners[0]).then(|| agent(number).refused(NOTE, 3, "claim_lost")));
        owner = agent(winners[0]);
    }
    assert_eq!(shop.json("task show job")["task"]["generation"], 51);
    assert_eq!(shop.exported("record").iter().filter(|record| record["kind"] == "note").count(), 0);
}

#[test]
fn a_running_lease_needs_force_and_the_history_says_so() {
    let shop = shop();
    shop.start("Job");
    let codex = shop.agent("codex");
    assert_has(&codex.refused("claim job", 3, "wrong_state"), "av claim job --force");
    codex.av("claim job --force");
    assert_has(&shop.av("task show job"), "codex force_claimed from claude");
    shop.refused(NOTE, 3, "claim_lost");
    shop.av("claim job --force");
    shop.av(NOTE);
}

#[test]
fn a_write_renews_the_lease() {
    let shop = shop();
    shop.start("Job");
    let expire = || shop.sql("UPDATE tasks SET active_at = active_at - 1801000");
    expire();
    assert_eq!(shop.json("task show job")["task"]["lapsed"], true);
    shop.av(NOTE);
    shop.agent("codex").refused("claim job", 3, "wrong_state");
    expire();
    shop.agent("codex").av("claim job");
}

#[test]
fn only_a_claim_fences_a_session_of_the_same_agent() {
    let shop = shop();
    let (old, new) = (shop.session("old"), shop.session("new"));
    old.start("Job");
    assert_has(&new.run(NOTE).stderr, "another session of claude wrote to job minutes ago");
    assert_eq!(old.run("record --kind note --summary Other").stderr, "");
    new.av("claim job --force");
    old.refused("record --kind note --summary x", 3, "claim_lost");
    shop.refused(&format!("{NOTE} --generation 1"), 3, "claim_lost");
    shop.av(&format!("{NOTE} --generation 2"));
}

#[test]
fn a_claim_that_fails_leaves_every_writer_as_it_was() {
    let shop = shop();
    let (owner, other) = (shop.session("one"), shop.agent("codex").session("two"));
    let workspace = owner.start("Job").dir;
    std::fs::remove_dir_all(&workspace).unwrap();
    let away = shop.home.join("away");
    std::fs::rename(&shop.dir, &away).unwrap();
    for claimer in [&owner, &other] {
        assert_ne!(claimer.cd(&shop.home).run("claim job --force").code, Some(0));
    }
    std::fs::rename(&away, &shop.dir).unwrap();
    assert_eq!(owner.json("record --kind note --summary Mine")["task"]["generation"], 1);
    assert!(other.json("record --kind note --summary Theirs")["task"].is_null());
}

#[test]
fn the_agent_and_its_session_are_detected_from_the_client() {
    let shop = shop().env("AV_AGENT", "").env("USER", "pat");
    assert_eq!(shop.json("status")["agent"], "pat");
    shop.env("CLAUDECODE", "1").env("CODEX_THREAD_ID", "t1").record("note", "", "x");
    let record = &shop.exported("record")[0];
    assert_eq!([text(&record["author"]), text(&record["session"])], ["codex", "t1"]);
}

#[test]
fn a_finished_task_takes_no_more_steps() {
    let shop = shop();
    shop.start("Job");
    assert_has(&shop.agent("pat").refused("abandon job", 3, "claim_lost"), "--force");
    assert_eq!(shop.agent("pat").json("task close job")["task"]["state"], "merged");
    for step in ["claim job --force", "abandon job", "task close job", "checkpoint --task job", NOTE] {
        shop.refused(step, 3, "wrong_state");
    }
}
