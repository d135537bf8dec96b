//! The checks of `av doctor` that need the engine.

use scholion_model::{Code, Error, Result, text};
use serde::Serialize;

use crate::Engine;
use crate::machines::upstream;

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

impl Engine {
    /// The store, and the caller's repo and its index if it is in one.
    pub fn examine(&self) -> Vec<Finding> {
        let store = self.store.check_integrity().and_then(|()| self.require_writable(""));
        let mut findings = vec![Finding::new("store", store.map(|()| self.store.location()))];
        let status = |_| {
            self.semantic_status().map(|status| {
                format!("{} of {} have a vector", status.embedded, text::counted(status.records, "record"))
            })
        };
        findings.extend(
            self.vector_of("a trial").transpose().map(|tried| Finding::new("semantic", tried.and_then(status))),
        );
        if self.folder_checkout().is_none() && self.caller.repo.is_none() {
            return findings;
        }
        let local = self.place().and_then(|place| Ok((self.local(&place, self.require_repo(&place)?)?, place)));
        let repo = local.as_ref().map_err(Error::clone).and_then(|(local, _)| {
            let commands = [("setup", &local.config.setup), ("check", &local.config.check)];
            for (key, command) in commands {
                command.iter().try_for_each(|command| self.require_trust(&local.repo, key, command))?;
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
        if let Ok((_, place)) = &local {
            let index = self.site(place, None).and_then(|site| self.build_index(&site));
            let counts = index.map(|index| {
                format!("{}, {}", text::counted(index.symbols, "symbol"), text::counted(index.records, "record"))
            });
            findings.push(Finding::new("index", counts));
        }
        findings
    }
}
