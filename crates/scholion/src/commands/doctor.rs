use std::process::ExitCode;

use scholion_engine::{Finding, check_git};
use scholion_model::{Code, Error, Result, text};
use scholion_server::{Client, Daemon};
use serde::Serialize;

use super::Invocation;
use crate::wiring::{self, Program, Setup, Wiring};

/// Check git, the store, the index, the server and each client's wiring, and run each wired hook; exits 1 if something needs fixing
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
        checks
            .extend(crate::local_disk::check(&config.engine.home).err().map(|fault| Finding::new("disk", Err(fault))));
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
    let (program, wiring) = (Program::find(settings)?, Wiring::open(&settings.home)?);
    let setup = checkout.as_ref().map(|checkout| Setup { program: &program, checkout });
    let (mut findings, mut is_any_wired) = (Vec::new(), false);
    for client in wiring::Client::known().chain([wiring::Client::McpJson]) {
        let (name, mut results) = (client.name(), wiring.examine(client, setup.as_ref()));
        is_any_wired |= !results.is_empty();
        if results.is_empty() && setup.is_some() && client.facts().is_some() && client.is_installed() {
            results.push(Ok(format!("installed and not wired: av init --for {name}")));
        }
        findings.extend(results.into_iter().map(|result| Finding::new(name, result)));
    }
    if is_any_wired && !program.is_on_path {
        let fault =
            Error::bad_input("agents are told to run `av`, which is not on the PATH", "add its folder to the PATH");
        findings.insert(0, Finding::new("path", Err(fault)));
    }
    Ok(findings)
}
