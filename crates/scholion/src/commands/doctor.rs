use std::process::ExitCode;

use scholion_engine::{Finding, check_git};
use scholion_model::{Code, Error, Result, text};
use scholion_server::{Client, Daemon};
use serde::Serialize;

use super::Invocation;
use crate::wiring::{self, Setup, Wiring};

/// Check git, the store, the index, the server and each client's wiring; exits 1 if something needs fixing
#[derive(clap::Args)]
pub(crate) struct Args {}

#[derive(Serialize)]
struct Reply {
    ok: bool,
    checks: Vec<Finding>,
}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    let mut checks = vec![Finding::new("git", check_git())];
    checks.extend(av.engine().map_or_else(|error| vec![Finding::new("store", Err(error))], |engine| engine.examine()));
    checks.push(Finding::new("server", check_server(av)));
    checks.extend(check_wiring(av).unwrap_or_else(|error| vec![Finding::new("wiring", Err(error))]));
    if let Ok(config) = av.config() {
        let log = crate::logging::hook_log(&config.engine.home);
        checks.push(Finding::new("log", Ok(format!("hooks log to {}; AV_LOG=debug adds detail", log.display()))));
    }
    let ok = checks.iter().all(|check| check.ok);
    if !ok {
        av.exit_with(ExitCode::FAILURE);
    }
    av.reply(&Reply { ok, checks }, |reply| {
        text::table(reply.checks.iter().map(|check| {
            let fix = check.fix.as_ref().map_or(String::new(), |fix| format!(". Fix: {fix}"));
            [if check.ok { "ok" } else { "FAIL" }.to_owned(), check.name.clone(), format!("{}{fix}", check.detail)]
        }))
    })
}

fn check_server(av: &Invocation) -> Result<String> {
    if let Some(client) = av.client()? {
        return av
            .call(&scholion_engine::RepoListRequest {})
            .and_then(|_| client.health())
            .map(|version| format!("AV_URL answers, version {version}"));
    }
    let Some(server) = Daemon::of(&av.config()?.engine).running()? else {
        return Ok("not running; only HTTP clients need it, and `av up` starts it".to_owned());
    };
    let fault =
        |reason: &str, fix| Error::new(Code::ServerFailed, format!("the server on {} {reason}", server.url), fix);
    if server.is_outdated() {
        return Err(fault("is older than this program", "av up"));
    }
    Client::new(&server.url, None)?
        .health()
        .map(|_| server.url.clone())
        .map_err(|_| fault("does not answer", "av down, then av up"))
}

fn check_wiring(av: &Invocation) -> Result<Vec<Finding>> {
    let settings = &av.config()?.engine;
    let checkout = av.engine().and_then(|engine| engine.wiring_site()).ok();
    let wired = Wiring::open(&settings.home)?.examine(checkout.as_ref().map(|checkout| checkout.root.as_path()));
    let is_left_out = |client: &wiring::Client| {
        checkout.is_some() && client.is_installed() && wired.iter().all(|(known, _)| known != client)
    };
    let left_out = wiring::Client::known().filter(is_left_out);
    let mut findings: Vec<Finding> = left_out
        .map(|client| {
            Finding::new(client.name(), Ok(format!("installed and not wired: av init --for {}", client.name())))
        })
        .collect();
    if !wired.is_empty() && !Setup::find(settings)?.is_on_path {
        findings.push(Finding::new(
            "path",
            Err(Error::bad_input(
                "agents are told to run `av`, which is not on the PATH",
                "add its folder to the PATH",
            )),
        ));
    }
    findings.extend(wired.into_iter().map(|(client, result)| Finding::new(client.name(), result)));
    Ok(findings)
}
