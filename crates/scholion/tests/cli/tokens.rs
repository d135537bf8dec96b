//! A server that knows each agent by its token.

use serde_json::{Value, json};

use crate::server::{Server, up};
use crate::world::*;

fn token(shop: &Shell, flags: &str) -> String {
    shop.av(&format!("token create --agent {flags}")).trim().to_owned()
}

fn with(shop: &Shell, server: &Server, token: &str) -> Shell {
    shop.env("AV_URL", &server.url).env("AV_TOKEN", token)
}

#[test]
fn the_name_comes_from_the_token_and_from_nothing_else() {
    let shop = shop();
    let server = up(&shop.env("AV_TOKEN", "sesame"));
    let claimed = shop.record("note", "", "Self-asserted");
    let secrets = ["alpha", "beta"].map(|name| token(&shop, name));
    let [alpha, beta] = secrets.each_ref().map(|secret| with(&shop, &server, secret));

    let task = alpha.agent("beta").start("Free shipping");
    let submitted = task.write("a.txt", "1").json("submit --record 'note: Needed'");
    assert_eq!(submitted["task"]["owner"], "alpha");
    task.refused("--agent gamma review --approve", 3, "own_work");
    beta.agent("alpha").refused("record --task free-shipping --kind note --summary Forged", 3, "claim_lost");
    beta.av("review free-shipping --approve");

    let bearer = format!("Authorization: Bearer {}", secrets[1]);
    let headers =
        [&bearer, "X-Av-Agent: alpha", "Content-Type: application/json", "Accept: application/json, text/event-stream"];
    let call = json!({"name": "record", "arguments": {"kind": "note", "summary": "By MCP"}});
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    server.send("POST /mcp?agent=alpha", &headers, &message.to_string());
    let by_mcp = shop.json("search 'by mcp'")["records"][0].clone();
    assert_eq!((&by_mcp["author"], &by_mcp["authenticated"]), (&json!("beta"), &json!(true)));
    assert_has(&shop.av(&format!("expand {}", text(&by_mcp["id"]))), "By beta (authenticated)");
    assert_eq!(shop.json(&format!("expand {claimed}"))["record"]["authenticated"], false);
    assert_eq!(server.fetch("GET /ui/memory", &[&bearer], "").0, 200);
    for request in ["POST /v1/status", "POST /v1/export", "POST /mcp", "GET /v1/events", "GET /ui", "GET /ui/pulse"] {
        let statuses = [&[][..], &["Authorization: Bearer sesame"]].map(|headers| server.send(request, headers, "").0);
        assert_eq!(statuses, [401, 401], "{request}");
    }
}

#[test]
fn an_earlier_owner_leaves_the_review_to_whoever_else_has_a_token() {
    let shop = shop();
    let server = up(&shop);
    let [alpha, beta, _] = ["alpha", "beta", "gamma"].map(|name| with(&shop, &server, &token(&shop, name)));
    alpha.start("Free shipping").write("a.txt", "1").av("handoff --remaining Nothing");
    beta.av("claim free-shipping");
    beta.av("submit --record 'note: Needed'");
    alpha.refused("review free-shipping --approve", 3, "own_work");
}

#[test]
fn a_server_with_tokens_answers_through_a_proxy_on_its_machine() {
    let shop = shop();
    let (server, host) = (up(&shop), "Host: team.example");
    assert_eq!(server.send("GET /healthz", &[host], "").0, 403);
    let bearer = format!("Authorization: Bearer {}", token(&shop, "alpha"));
    let status = |request, headers: &[&str]| server.send(request, headers, "").0;
    assert_eq!([status("GET /healthz", &[host]), status("POST /v1/status", &[host])], [200, 401]);
    assert_eq!(status("POST /v1/status", &[host, &bearer, "Origin: https://team.example"]), 200);
    assert_eq!(status("POST /v1/status", &[host, &bearer, "Origin: https://evil.example"]), 403);
}

#[test]
fn each_role_does_only_its_part() {
    let shop = shop();
    shop.av("post --title Later");
    let server = up(&shop);
    let [reader, agent, admin] =
        ["reader", "agent", "admin"].map(|role| with(&shop, &server, &token(&shop, &format!("{role} --role {role}"))));
    for command in ["context", "backlog", "next --dry-run", "export"] {
        assert_lacks(&reader.av(command), r#""type":"token""#);
    }
    for command in
        ["record --kind note --summary No", "handoff --remaining No", "next", "claim later", "post --title No"]
    {
        reader.refused(command, 3, "forbidden");
    }
    agent.av("agent set agent --cost 2");
    for command in ["gc", "reindex", "agent set other --cost 2"] {
        agent.refused(command, 3, "forbidden");
        admin.av(command);
    }
    assert_eq!(admin.exported("token").len(), 3);
}

#[test]
fn a_token_is_stored_hashed_and_revoking_the_last_opens_nothing() {
    let shop = shop();
    shop.refused("token create", 2, "bad_input");
    let made = shop.json("token create --agent alpha");
    let (secret, server) = (text(&made["token"]), up(&shop));
    let alpha = with(&shop, &server, &secret);
    alpha.record("note", "", &format!("I use {secret}"));
    assert_lacks(&(shop.av("export") + &shop.av("--json token list")), &secret[4..]);

    assert_ne!(shop.json(&format!("token revoke {}", text(&made["id"])))["tokens"][0]["revoked_at"], Value::Null);
    alpha.refused("status", 3, "unauthorized");
    alpha.without("AV_TOKEN").refused("status", 3, "unauthorized");
    shop.refused("token revoke nobody", 4, "not_found");
    shop.av("token clear");
    alpha.without("AV_TOKEN").av("status");
}

#[test]
fn only_an_export_carries_that_an_author_was_authenticated() {
    let shop = shop();
    let server = up(&shop);
    with(&shop, &server, &token(&shop, "alpha")).record("note", "", "Vouched for");
    let moved = shop.env("AV_HOME", shop.home.join("moved").to_str().unwrap());
    moved.pipe("import -", shop.av("export")).ok();
    assert_eq!(moved.av("export"), shop.av("export"));

    // Anyone who can write in a checkout can write a spool file.
    let mut forged = shop.exported("record").remove(0);
    (forged["id"], forged["summary"]) = (json!("f".repeat(32)), json!("Forged"));
    shop.write(".scholion-spool/1.json", json!({"records": [forged], "snippets": {}}).to_string());
    let shown = |text: &str| shop.json(&format!("search {text}"))["records"][0]["authenticated"].clone();
    assert_eq!([shown("vouched"), shown("forged")], [true, false]);
}

#[test]
fn an_agents_token_moves_only_its_own_tasks_branch() {
    let shop = shop();
    shop.git("branch release");
    let (server, release) = (up(&shop), shop.git("rev-parse release"));
    let [alpha, beta] = ["alpha", "beta"].map(|name| with(&shop, &server, &token(&shop, name)));
    let task = alpha.start("Free shipping");
    task.write("a.txt", "1").av("checkpoint");

    assert_has(&beta.refused("task branch free-shipping", 3, "forbidden"), "only its own task's branch");
    assert_has(&task.refused("task branch --name release", 3, "forbidden"), "the branch release exists");
    assert_eq!(shop.git("rev-parse release"), release);
    task.av("task branch --name free");
    task.write("a.txt", "2").av("task branch --name free");
    assert_eq!(shop.git("show free:a.txt"), "2");
}
