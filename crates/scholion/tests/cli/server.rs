//! The background server and its HTTP API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::world::*;

/// Stops when it is dropped.
pub(crate) struct Server {
    shell: Shell,
    pub(crate) url: String,
    pid: u64,
}

pub(crate) fn up(shell: &Shell) -> Server {
    up_with(shell, shell.av("--json up"))
}

/// The server that gave this reply to `up`.
pub(crate) fn up_with(shell: &Shell, reply: String) -> Server {
    let reply: Value = serde_json::from_str(&reply).unwrap();
    Server { shell: shell.clone(), url: text(&reply["url"]), pid: reply["pid"].as_u64().unwrap() }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shell.run("down");
    }
}

impl Server {
    fn open(&self, request: &str, headers: &[&str], body: &str) -> BufReader<TcpStream> {
        let address = self.url.trim_start_matches("http://");
        let defaults = [format!("Host: {address}"), format!("Content-Length: {}", body.len())];
        let defaults = defaults.iter().filter(|default| {
            headers.iter().all(|given| given[..5] != default[..5] || given.starts_with("Content-Type"))
        });
        let lines: String =
            defaults.map(String::as_str).chain(headers.iter().copied()).map(|line| format!("{line}\r\n")).collect();
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(format!("{request} HTTP/1.0\r\n{lines}\r\n{body}").as_bytes()).unwrap();
        BufReader::new(stream)
    }

    /// The status, the headers, and the body if it is JSON.
    pub(crate) fn send(&self, request: &str, headers: &[&str], body: &str) -> (u16, String, Value) {
        let (status, head, body) = self.fetch(request, headers, body);
        (status, head, serde_json::from_str(&body).unwrap_or_default())
    }

    pub(crate) fn fetch(&self, request: &str, headers: &[&str], body: &str) -> (u16, String, String) {
        let mut response = String::new();
        self.open(request, headers, body).read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.to_lowercase(), body.to_owned())
    }

    fn post(&self, name: &str, body: Value) -> (u16, Value) {
        let (status, _, reply) = self.send(&format!("POST /v1/{name}"), &[], &body.to_string());
        (status, reply)
    }

    fn is_listening(&self) -> bool {
        TcpStream::connect(self.url.trim_start_matches("http://")).is_ok()
    }
}

#[test]
fn twenty_ups_at_once_make_one_server_and_down_leaves_none() {
    let shop = shop();
    let replies = in_parallel(20, |_| shop.json("up"));
    let server = up(&shop);
    assert!(replies.iter().all(|reply| reply["pid"] == server.pid));
    assert_eq!(replies.iter().filter(|reply| reply["started"] == true).count(), 1);
    assert_eq!(server.send("GET /healthz", &[], "").2["status"], "ok");
    assert_eq!([shop.json("down")["stopped"].clone(), shop.json("down")["stopped"].clone()], [true, false]);
    assert!(!server.is_listening());
}

#[test]
fn up_replaces_an_older_or_killed_server_and_none_outlives_its_home() {
    let shop = shop();
    let (old, home) = (up(&shop), shop.cd("../av"));
    home.edit("server.json", &format!("\"{}\"", env!("CARGO_PKG_VERSION")), "\"0.0.1\"");
    assert_has(&shop.run("doctor").stdout, "older than this program. Fix: av up");
    let new = up(&shop);
    assert!(new.pid != old.pid && !old.is_listening());
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(new.pid as i32), nix::sys::signal::SIGKILL).unwrap();
    wait_until(|| shop.av("doctor").contains("not running"));
    let last = up(&shop);
    std::fs::remove_dir_all(&home.dir).unwrap();
    wait_until(|| !last.is_listening());
}

#[test]
fn init_starts_the_server_and_succeeds_if_the_port_is_taken() {
    let shop = world().repo("shop");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let reply = shop.env("AV_LISTEN", &taken.local_addr().unwrap().to_string()).json("init --no-wire");
    assert!(reply["server"].is_null());
    assert_has(&text(&reply["warnings"][0]), "cannot listen on");
    let url = shop.json("init --no-wire")["server"]["url"].clone();
    assert_eq!(url, up(&shop).url);
}

#[test]
fn with_av_url_the_cli_does_everything_through_the_server() {
    let shop = shop();
    let server = up(&shop);
    let remote = shop.env("AV_URL", &server.url).env("AV_HOME", shop.home.join("unused").to_str().unwrap());
    let task = remote.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    let recorded = task.cd("shop").json("record --kind attempt --anchor fees.py:nothing --summary 'Floats fail'");
    assert_has(&text(&recorded["warnings"][0]), "shop/fees.py has no symbol");
    assert_eq!(task.av("context"), shop.cd(&task.dir).av("context"));
    task.av("handoff --remaining Tests");
    remote.agent("gemini").av("claim free-shipping");
    task.refused("record --kind note --summary Late", 3, "claim_lost");
    task.agent("gemini").av("validate -- true");
    assert_has(&task.av("bundle"), "`true` passed (reported by gemini, not verified)");
    task.agent("gemini").approve().av("merge");
    assert_has(&remote.av("show trunk:shop/fees.py"), "return 0");
    assert_eq!(remote.av("export"), shop.av("export"));
    remote.repo("../other").refused("record --kind note --summary Astray", 4, "not_found");
    assert!(!shop.cd("..").has("unused"));
    drop(server);
    assert_has(&remote.refused("status", 1, "server_failed"), "av up");
}

#[test]
fn requests_from_web_pages_and_without_the_token_are_refused() {
    let shop = shop();
    let server = up(&shop);
    let own_origin = format!("Origin: {}", server.url);
    for (header, status) in [
        ("Host: evil.example", 403),
        ("Host: localhost.evil.example", 403),
        ("Origin: http://evil.example", 403),
        ("Origin: null", 403),
        ("Origin: http://localhost:1", 403),
        (&own_origin, 200),
        ("Host: localhost:7420", 200),
        ("Content-Length: 9000000", 413),
    ] {
        assert_eq!(server.send("POST /v1/status", &[header], "").0, status, "{header}");
    }
    assert_eq!(server.send("POST /mcp", &["Origin: http://evil.example"], "{}").0, 403);
    assert_has(&shop.refused("serve --listen 0.0.0.0:0", 2, "bad_input"), "AV_TOKEN");

    let guarded = up(&shop.env("AV_TOKEN", "sesame"));
    for request in ["POST /v1/status", "POST /mcp", "GET /v1/events", "GET /v1/openapi.json"] {
        assert_eq!(
            [guarded.send(request, &[], "").0, guarded.send(request, &["Authorization: Bearer sesam"], "").0],
            [401, 401]
        );
    }
    assert_eq!(guarded.send("GET /healthz", &[], "").0, 200);
    let remote = shop.env("AV_URL", &guarded.url);
    remote.refused("status", 3, "unauthorized");
    remote.env("AV_TOKEN", "sesame").av("status");
    assert_eq!(shop.json("up")["pid"], guarded.pid);
    assert_lacks(&shop.read("../av/server.json"), "sesame");
}

#[test]
fn no_request_reads_outside_a_registered_repo_or_runs_a_command() {
    let shop = shop();
    let outside = shop.cd("..").repo("outside");
    outside
        .write("secret.py", "def key():\n    return 'hidden'\n")
        .git(&format!("config scholion.id {}", shop.git("config scholion.id")));
    std::os::unix::fs::symlink(&outside.dir, shop.dir.join("link")).unwrap();
    let server = up(&shop);
    let whole = outside.dir.join("secret.py:key");
    for body in [
        json!({"id": "../outside/secret.py:key"}),
        json!({"id": whole}),
        json!({"id": "link/secret.py:key"}),
        json!({"id": "secret.py:key", "folder": outside.dir}),
    ] {
        let (status, reply) = server.post("expand", body);
        assert!(status >= 400 && !reply.to_string().contains("hidden"), "{reply}");
    }
    assert_eq!(server.post("show", json!({"path": "../outside/secret.py"})).0, 404);
    for name in ["repo/add", "init", "import", "trust", "purge"] {
        assert_eq!(server.post(name, json!({})).0, 404);
    }
    let task = shop.start("Check");
    let ran = shop.home.join("ran");
    let (_, reply) = server
        .post("validate", json!({"task": "check", "command": format!("touch {}", ran.display()), "exit_code": 0}));
    assert!(reply["check"]["is_reported"] == true && !ran.exists() && task.has("README.md"), "{reply}");
}

#[test]
fn every_documented_route_answers_and_bad_bodies_get_an_error() {
    let shop = shop();
    let server = up(&shop);
    let document = server.send("GET /v1/openapi.json", &[], "").2;
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 35);
    for (path, _) in paths.iter().filter(|(_, item)| item.get("post").is_some()) {
        let (status, _, reply) = server.send(&format!("POST {path}"), &[], "{}");
        assert!(
            status == 200 || (status < 500 && !text(&reply["error"]["message"]).contains("route")),
            "{path}: {reply}"
        );
        for body in ["[", "[]", r#"{"budgett": 1}"#, r#"{"task": 1}"#, r#"{"repo": "\u0000"}"#] {
            assert_eq!(
                server.send(&format!("POST {path}"), &[], body).2["error"]["code"],
                "bad_input",
                "{path} {body}"
            );
        }
    }
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
}

#[test]
fn events_are_streamed_as_they_happen() {
    let shop = shop();
    shop.av("post --title Before");
    let server = up(&shop);
    let mut live = server.open("GET /v1/events", &[], "").lines().map(Result::unwrap);
    live.find(|line| line.contains("following")).unwrap();
    shop.av("post --title After");
    assert_has(&live.find(|line| line.starts_with("data:")).unwrap(), r#""task":"after""#);
    let mut replayed = server.open("GET /v1/events", &["Last-Event-ID: 0"], "").lines().map(Result::unwrap);
    assert_has(&replayed.find(|line| line.starts_with("data:")).unwrap(), r#""task":"before""#);
}

#[cfg(target_os = "linux")]
#[test]
fn descriptors_and_memory_stay_level_over_five_thousand_calls() {
    let shop = shop();
    let server = up(&shop);
    let calls = |count: usize| {
        for number in 0..count {
            let name = ["task/list", "convention/list", "claim", "events"][number % 4];
            assert!(server.post(if number % 100 == 0 { "context" } else { name }, json!({})).0 < 500);
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid)).unwrap();
        let kilobytes: usize =
            status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
        (std::fs::read_dir(format!("/proc/{}/fd", server.pid)).unwrap().count(), kilobytes)
    };
    let (warm, after) = (calls(1000), calls(4000));
    assert!(after.0 <= warm.0 + 2 && after.1 <= warm.1 * 3 / 2, "{warm:?} then {after:?}");
}
