//! What `av doctor` finds of a client's wiring.

use std::path::{Path, PathBuf};

use scholion_model::{Error, Result};

use super::document::Document;
use super::entry::{Entry, Plan};
use super::{Client, Setup, Wiring, approvals, program, trial};

impl Wiring {
    /// Returns a finding for each of the client's files. `setup` is `None` outside a registered repo.
    pub(crate) fn examine(&self, client: Client, setup: Option<&Setup<'_>>) -> Vec<Result<String>> {
        let (home, checkout) = (self.path.with_file_name(""), setup.map(|setup| setup.checkout.root.as_path()));
        let wired: Vec<&Plan> = self.plans_of(client, checkout).collect();
        let mut findings: Vec<Result<String>> = wired.iter().map(|plan| plan.examine(&home, checkout)).collect();
        let Some((setup, with_mcp)) = setup.and_then(|setup| Some((setup, self.earlier(setup, client)?))) else {
            return findings;
        };
        let wanted = [setup.plans(client, with_mcp), setup.access_plans(client)].into_iter().flatten().flatten();
        let mut is_outdated = self.with_access_everywhere().contains(&client);
        for plan in wanted {
            let Ok(document) = Document::read(&plan.file) else {
                findings.extend((!wired.iter().any(|old| plan.replaces(old))).then(|| plan.examine(&home, checkout)));
                continue;
            };
            // A server's entry may be one that the user wrote, and kept.
            let is_there = |entry: &Entry| {
                document.has(entry) || (!entry.is_item && !entry.at.is_empty() && document.get(&entry.at).is_some())
            };
            match (wired.iter().find(|old| plan.replaces(old)), plan.entries.iter().all(is_there)) {
                // The user has added these by hand, as to a file that we may not write.
                (None, true) if plan.has_hooks() => findings.push(plan.examine(&home, checkout)),
                (old, false) if plan.has_hooks() && old.is_none_or(|old| !old.has_hooks()) => {
                    findings.push(Err(plan.fault(format!("its hooks are not wired in {}", plan.file.display()))))
                }
                (_, is_complete) => is_outdated |= !is_complete,
            }
        }
        if is_outdated && findings.iter().all(Result::is_ok) {
            findings.push(Ok("it works, and `av init` here would bring it up to date".to_owned()));
        }
        findings
    }
}

impl Plan {
    fn has_hooks(&self) -> bool {
        self.entries.iter().any(|entry| entry.hook_command().is_some())
    }

    fn examine(&self, home: &Path, checkout: Option<&Path>) -> Result<String> {
        let (document, file, what) = (Document::read(&self.file)?, self.file.display(), &self.what);
        if !self.entries.iter().all(|entry| document.has(entry)) {
            return Err(self.fault(format!("{file} has lost some of our {what}")));
        }
        if let Some(program) = self.entries.iter().filter_map(program_of).find(|it| it.is_absolute() && !it.exists()) {
            return Err(self.fault(format!("{file} runs {}, which is gone", program.display())));
        }
        if !self.has_hooks() {
            return Ok(format!("{what} in {file}"));
        }
        approvals::check(self, &document, checkout)?;
        let outcome =
            trial::fire_hooks(self, home, checkout).map_err(|fault| self.fault(format!("in {file}, {fault}")))?;
        Ok(format!("{what} in {file}; {outcome}"))
    }

    fn fault(&self, message: String) -> Error {
        Error::bad_input(message, self.client.command_to_wire(&self.file))
    }
}

/// Returns the program that a hook or a server's entry runs.
fn program_of(entry: &Entry) -> Option<PathBuf> {
    let command = &entry.value["command"];
    match entry.hook_command() {
        Some(hook) => program::program_in(&hook),
        None => command.as_str().or(command[0].as_str()).map(PathBuf::from),
    }
}
