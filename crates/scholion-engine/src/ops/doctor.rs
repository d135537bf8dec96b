//! The checks of `av doctor` that need the engine.

use scholion_model::{Code, Error, Result, text};
use serde::Serialize;

use crate::context::Context;
use crate::ops::semantic;
use crate::records::index;
use crate::repos::upstream::upstream;
use crate::repos::{config, location};
use crate::workspaces::read;

const OLDEST_GIT: [u32; 2] = [2, 38];

#[derive(Debug, Serialize)]
pub struct Finding {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn new(name: &str, result: Result<String>) -> Self {
        let (detail, fix) = result.map_or_else(|error| (error.message, Some(error.hint)), |detail| (detail, None));
        Self { name: name.to_owned(), ok: fix.is_none(), detail, fix }
    }
}

pub fn check_git() -> Result<String> {
    let version @ [major, minor] = scholion_vcs::git_version()?;
    if version < OLDEST_GIT {
        return Err(Error::new(
            Code::GitFailed,
            format!("git {major}.{minor} is too old"),
            "install git 2.38 or later",
        ));
    }
    Ok(format!("version {major}.{minor}"))
}

/// Checks the store, and the caller's repo and its index if it is in one.
pub(crate) fn examine(cx: &Context) -> Vec<Finding> {
    let store = cx.store.check_integrity().and_then(|()| cx.require_writable(""));
    let mut findings = vec![Finding::new("store", store.map(|()| cx.store.location()))];
    let status = |_| {
        semantic::semantic_status(cx)
            .map(|status| format!("{} of {} have a vector", status.embedded, text::counted(status.records, "record")))
    };
    findings.extend(
        semantic::vector_of(cx, "a trial").transpose().map(|tried| Finding::new("semantic", tried.and_then(status))),
    );
    if location::folder_checkout(cx).is_none() && cx.caller.repo.is_none() {
        return findings;
    }
    let local = location::locate(cx).and_then(|location| {
        Ok((config::local_repo(cx, &location, location::require_repo(cx, &location)?)?, location))
    });
    let repo = local.as_ref().map_err(Error::clone).and_then(|(local, _)| {
        let commands = [("setup", &local.config.setup), ("check", &local.config.check)];
        for (key, command) in commands {
            command.iter().try_for_each(|command| config::require_trust(cx, &local.repo, key, command))?;
        }
        Ok(format!("{}, trunk {}", local.repo.name, local.trunk()?.0))
    });
    findings.push(Finding::new("repo", repo));
    if let Ok((local, _)) = &local
        && let Some(name) = &local.repo.upstream
    {
        let reached = upstream(&local.home, &local.repo).and_then(|remote| match remote {
            Some(remote) => remote.tip("HEAD").map(|_| format!("code travels through {name}")),
            None => Ok(format!("there is none named {name}, so code stays on this machine")),
        });
        findings.push(Finding::new("remote", reached));
    }
    if let Ok((_, location)) = &local {
        let index =
            read::working_copy(cx, location, None).and_then(|working_copy| index::build_index(cx, &working_copy));
        let counts = index.map(|index| {
            format!("{}, {}", text::counted(index.symbols, "symbol"), text::counted(index.records, "record"))
        });
        findings.push(Finding::new("index", counts));
    }
    findings
}
