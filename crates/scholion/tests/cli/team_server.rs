//! The server as an operator would run it: many agents, a pooler, and the settings that `psql` reads.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::cluster::{Cluster, not_as_root, psql};
use crate::server::{Server, up};
use crate::world::*;

fn on(url: &str) -> Shell {
    let shop = world().env("AV_DATABASE_URL", url).env("AV_REMOTE", "none").repo("shop");
    shop.av("init --no-wire --no-serve");
    shop
}

#[track_caller]
fn call(server: &Server, agent: usize, operation: &str, mut body: Value) -> Value {
    (body["agent"], body["repo"]) = (json!(format!("agent-{agent}")), json!("shop"));
    let (status, _, reply) = server.send(&format!("POST /v1/{operation}"), &[], &body.to_string());
    assert_eq!(status, 200, "{operation}: {reply}");
    reply
}

/// Each agent writes, reads and waits for a job, and there are jobs for a few of them.
fn work_at_once(shop: &Shell, agents: usize) {
    (0..4).for_each(|job| _ = shop.av(&format!("post --title 'Job {job}'")));
    let server = up(shop);
    let jobs = in_parallel(agents, |agent| {
        call(&server, agent, "record", json!({"records": [{"kind": "note", "summary": format!("Parcel {agent}")}]}));
        call(&server, agent, "search", json!({"text": "parcel"}));
        call(&server, agent, "next", json!({"wait_secs": 2}))["job"]["task"]["slug"].as_str().map(str::to_owned)
    });
    let mut taken: Vec<String> = jobs.into_iter().flatten().collect();
    taken.sort();
    assert_eq!(taken, ["job-0", "job-1", "job-2", "job-3"]);
    assert_eq!(BTreeSet::from_iter(column(&shop.exported("record").into(), "summary")).len(), agents);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn two_hundred_agents_at_once_lose_nothing_and_see_no_error() {
    let cluster = Cluster::start();
    work_at_once(&on(&cluster.url()), 200);
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer: run scripts/test-full"]
fn it_works_behind_pgbouncer_in_transaction_mode() {
    let (cluster, folder) = (Cluster::start(), world());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={} user=team\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n",
        cluster.port
    );
    folder.write("pgbouncer.ini", settings);
    let mut pooler =
        not_as_root("pgbouncer").arg(folder.dir.join("pgbouncer.ini")).stderr(Stdio::null()).spawn().unwrap();
    let url = format!("postgres://team@127.0.0.1:{port}/postgres");
    wait_until(|| psql(&url, "SELECT 1").is_some());

    let shop = on(&url);
    work_at_once(&shop, 20);
    shop.start("Free shipping").write("a.txt", "1").approve().av("merge");
    shop.av("purge --match 'Parcel 7'");
    assert_lacks(&shop.av("export"), "Parcel 7");
    pooler.kill().and_then(|()| pooler.wait()).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn it_connects_where_psql_does_and_refuses_where_psql_refuses() {
    let (cluster, home) = (Cluster::start(), world());
    let data = home.cd(cluster.data());
    cluster.sql("CREATE USER shop SUPERUSER PASSWORD 'p:ss'");
    // This is how PostgreSQL's manual makes them, which gives a certificate with only a common name.
    for line in [
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.crt",
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout other.key -out other.crt",
        "req -new -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -out server.crt",
    ] {
        finish(&mut data.command("openssl", line), b"").ok();
    }
    data.write("pg_hba.conf", "host all team 127.0.0.1/32 trust\nhostssl all shop 127.0.0.1/32 scram-sha-256\n");
    cluster.sql("ALTER SYSTEM SET ssl = on");
    cluster.kill();
    cluster.resume();

    let shell = home.env("PGPORT", &cluster.port.to_string()).env("PGUSER", "shop").env("PGDATABASE", "postgres");
    let psql = format!("{}/psql", std::env::var("POSTGRES_BIN").unwrap());
    for (host, mode, root, permissions, connects) in [
        ("localhost", "verify-full", "ca.crt", 0o600, true),
        ("127.0.0.1", "verify-ca", "ca.crt", 0o600, true),
        ("127.0.0.1", "verify-full", "ca.crt", 0o600, false),
        ("localhost", "require", "other.crt", 0o600, false),
        ("localhost", "disable", "ca.crt", 0o600, false),
        ("localhost", "require", "ca.crt", 0o644, false),
    ] {
        home.write(".postgresql/root.crt", data.read(root)).write(".pgpass", "*:*:postgres:shop:p\\:ss\n");
        std::fs::set_permissions(home.dir.join(".pgpass"), std::fs::Permissions::from_mode(permissions)).unwrap();
        let shell = shell.env("PGHOST", host).env("PGSSLMODE", mode).env("AV_DATABASE_URL", "postgres://");
        let runs = [finish(&mut shell.command(&psql, "-Xwc ;"), b""), shell.run("repo list")];
        assert_eq!(runs.each_ref().map(|run| run.code == Some(0)), [connects; 2], "{host} {mode}: {}", runs[1].stderr);
    }
}
