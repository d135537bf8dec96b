//! The store in PostgreSQL: moving there and back, TLS, and outages. `scripts/test-full` also runs other tests on it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::hooks::agent;
use crate::machines::team;
use crate::server::up;
use crate::store::busy_shop;
use crate::world::*;

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_home_moves_to_postgres_and_back_whole_and_gives_the_same_packs() {
    let (cluster, shop) = (Cluster::start(), busy_shop());
    shop.av("token create --agent codex");
    // Ids and words that this collation orders otherwise than bytes do, and characters that need escaping.
    let mut record = shop.exported("record").remove(0);
    for (id, summary) in [("aa10", "Åa waived \0 \u{ffff}0"), ("aa9f", "aA waived"), ("ab00", "Zz WAIVED")] {
        (record["id"], record["summary"], record["task_id"]) = (json!(id.repeat(8)), json!(summary), Value::Null);
        shop.pipe("import -", record.to_string()).ok();
    }
    let (export, shared) = (shop.av("export"), shop.env("AV_DATABASE_URL", &cluster.url()));
    assert_eq!(cluster.sql("SELECT 'aa' > 'z'"), "t");
    shared.pipe("import -", &export).ok();
    assert_eq!(shared.av("export"), export);
    for command in [
        "context --task free-shipping",
        "context --goal waived",
        "search waived",
        "search å",
        "expand rec:aa10",
        "bundle reviewed",
        "backlog",
    ] {
        assert_eq!(shared.json(command), shop.json(command), "{command}");
    }
    let back = shop.env("AV_HOME", shop.home.join("back").to_str().unwrap());
    back.pipe("import -", shared.av("export")).ok();
    assert_eq!(back.av("export"), export);

    shared.av("purge --match waived");
    assert_lacks(&shared.av("export"), "waived");
    cluster.sql("INSERT INTO migrations VALUES (99, 0)");
    shared.refused("status", 1, "store_too_new");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn tls_and_passwords_are_checked() {
    let (cluster, shell) = (Cluster::start(), world());
    let data = shell.cd(cluster.data());
    let run = |options: &str| {
        shell
            .env("AV_DATABASE_URL", &format!("postgres://shop:{options}").replace("PORT", &cluster.port.to_string()))
            .run("--json repo list")
    };
    cluster.sql("CREATE USER shop SUPERUSER PASSWORD 'p@ss word'");
    let login = "p%40ss%20word@localhost:PORT/postgres";
    assert_has(&run(&format!("{login}?sslmode=require")).refusal(1, "store_failed"), "sslmode");

    let new_key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
    for line in [
        format!("req -x509 {new_key} -subj /CN=ca -keyout ca.key -out ca.crt"),
        format!("req -x509 {new_key} -subj /CN=ca -keyout other.key -out other.crt"),
        format!(
            "req -x509 {new_key} -subj /CN=db -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        ),
    ] {
        finish(&mut data.command("openssl", &line), b"").ok();
    }
    data.write("pg_hba.conf", "host all team 127.0.0.1/32 trust\nhostssl all shop 127.0.0.1/32 scram-sha-256\n");
    cluster.sql("ALTER SYSTEM SET ssl = on");
    cluster.kill();
    cluster.resume();
    let root = |name: &str| format!("sslrootcert={}", data.dir.join(name).display());
    let by_address = login.replace("localhost", "127.0.0.1");
    for options in [
        login.to_owned(),
        format!("{login}?sslmode=require"),
        format!("{login}?sslmode=verify-full&{}", root("ca.crt")),
        format!("{login}?sslmode=verify-full&{}", root("server.crt")),
        format!("{by_address}?sslmode=verify-ca&{}", root("ca.crt")),
    ] {
        run(&options).ok();
    }
    for (options, reason) in [
        (format!("{login}?sslmode=disable"), "no encryption"),
        (format!("{login}?sslmode=verify-full"), "certificate"),
        (format!("{login}?sslmode=require&{}", root("other.crt")), "certificate"),
        (format!("{by_address}?sslmode=verify-full&{}", root("ca.crt")), "not valid for name"),
        (login.replace("word", "words"), "password authentication failed"),
        (login.replace("/postgres", "/none"), "createdb"),
    ] {
        let said = run(&options).refusal(1, "store_failed");
        assert_has(&said, reason);
        assert_lacks(&said, "ss word");
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn while_the_database_is_down_records_wait_and_hooks_are_silent() {
    let team = team();
    let [first, second] = &*team;
    let (task, server) = (first.start("Free shipping"), up(second));
    let old = task.record("decision", "shop/fees.py", "Old");
    team.cluster.kill();

    for command in ["status", "context", "export", "task start --title More", "claim free-shipping"] {
        assert_has(&first.refused(command, 1, "store_unreachable"), "cannot reach the database at 127.0.0.1");
    }
    let session = agent(&task, "claude", "s");
    assert_eq!([session.start("startup"), session.after("Read", &task, "shop/fees.py")], ["", ""]);
    assert_eq!([server.send("POST /v1/status", &[], "").0, server.send("GET /ui", &[], "").0], [503, 503]);
    task.edit("shop/fees.py", "return FLAT", "return 0");
    // From the main checkout, it still finds its task and that task's files.
    let spooled =
        first.json(&format!("record --kind attempt --anchor shop/fees.py:shipping --summary New --supersedes {old}"));
    assert_eq!((&spooled["spooled"], &spooled["task"]["slug"]), (&json!(true), &json!("free-shipping")));
    assert_eq!(task.json("handoff --remaining Tests")["spooled"], true);
    second.av("record --kind note --summary Outside");
    first.refused("record --kind idea --summary Bad", 2, "bad_input");

    team.cluster.resume();
    let id = text(&spooled["records"][0]["id"]);
    assert_eq!(first.json(&format!("expand {id}"))["record"]["supersedes"], json!(old));
    assert_eq!(server.send("POST /v1/search", &[], r#"{"text": "outside"}"#).2["records"][0]["summary"], "Outside");
    assert_has(&second.av("claim free-shipping"), "+    return 0");

    // A server that takes connections and never answers.
    team.cluster.signal(Signal::SIGSTOP);
    assert_eq!(session.prompt("Waive the shipping fee"), "");
    assert_has(&first.refused("status", 1, "store_unreachable"), "does not answer");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn while_the_remote_is_down_nothing_is_handed_on() {
    let team = team();
    let [first, second] = &*team;
    let (task, handed) = (first.start("Free shipping"), first.start("Handed"));
    handed.write("a.txt", "1").av("handoff --remaining More");
    let away = team.remote.dir.with_extension("away");
    std::fs::rename(&team.remote.dir, &away).unwrap();
    task.write("b.txt", "2").record("note", "b.txt", "Still stored");
    for command in ["handoff --remaining More", "submit", "sync"] {
        assert_has(&task.refused(command, 1, "remote_failed"), "cannot use the git remote origin");
    }
    second.refused("claim handed", 1, "remote_failed");
    assert_has(&text(&second.json("task start --title Meanwhile")["warnings"][0]), "last fetched");
    assert_eq!([first.state("free-shipping"), first.state("handed")], ["open", "handed_off"]);

    task.script("../silent", "sleep 600");
    task.git(&format!("config remote.origin.uploadpack {}", task.dir.join("../silent").display()));
    assert_has(&task.refused("submit", 1, "remote_failed"), "does not answer");
    task.git("config --unset remote.origin.uploadpack");
    std::fs::rename(&away, &team.remote.dir).unwrap();
    task.av("submit");
    second.av("claim handed");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn a_handoff_that_waits_for_the_remote_holds_up_no_record_and_no_hook() {
    let team = team();
    let task = team[0].start("Free shipping");
    team.cluster.kill();
    task.write("a.txt", "1").av("handoff --remaining More");
    task.av("record --no-task --kind note --summary Behind");
    team.cluster.resume();
    let (broken, tries) = (task.dir.join("../broken"), task.dir.join("../tries"));
    task.script("../broken", &format!("echo try >>{}; exit 1", tries.display()));
    task.git(&format!("config remote.origin.uploadpack {}", broken.display()));

    let found = task.json("search behind");
    assert_eq!(found["records"][0]["summary"], "Behind");
    assert_has(&text(&found["warnings"][0]), "cannot use the git remote");
    agent(&task, "claude", "s").prompt("Waive the shipping fee");
    assert_eq!(task.read("../tries"), "try\n");
    task.git("config --unset remote.origin.uploadpack");
    assert_eq!(task.state("free-shipping"), "handed_off");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn no_acknowledged_write_is_lost_when_postgres_is_killed_under_load() {
    let team = team();
    // We wait for the disk even where the database's default is not to.
    team.cluster.sql("ALTER DATABASE postgres SET synchronous_commit = off");
    let servers = team.each_ref().map(up);
    let (stored, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let acknowledged = in_parallel(7, |writer| {
        if writer == 6 {
            for round in 1..=4 {
                wait_until(|| stored.load(Ordering::Relaxed) > round * 40);
                if round < 4 {
                    team.cluster.kill();
                    team.cluster.resume();
                }
            }
            is_over.store(true, Ordering::Relaxed);
        }
        let shell = if writer < 2 { team[writer].clone() } else { team[0].env("AV_URL", &servers[writer % 2].url) };
        let write = |number: usize| {
            let summary = format!("writer {writer} record {number}");
            let run = shell.run(&format!("--json record --kind note --summary '{summary}'"));
            if run.code != Some(0) {
                run.refusal(1, "store_unreachable");
                return None;
            }
            stored.fetch_add(usize::from(run.stdout.contains(r#""spooled":false"#)), Ordering::Relaxed);
            Some(summary)
        };
        (0..).take_while(|_| !is_over.load(Ordering::Relaxed)).filter_map(write).collect::<Vec<_>>()
    });
    team[1].av("status");
    let summaries = column(&team[0].exported("record").into(), "summary");
    let distinct = BTreeSet::from_iter(&summaries);
    assert!(
        distinct.len() == summaries.len() && acknowledged.iter().flatten().all(|summary| distinct.contains(summary))
    );
}
