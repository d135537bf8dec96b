//! Putting our entries in agent clients' settings, and taking exactly those out again.
//!
//! `wiring.json` in the home lists what we added, so that nothing the user wrote is ever taken for ours.

mod approvals;
mod document;
mod entry;
mod examine;
mod plans;
mod program;
mod scripts;
mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use scholion_engine::FileLock;
use scholion_model::{Error, IoContext, Result, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::document::{Document, is_read_only, unsafe_to_edit, write_atomically};
use self::entry::{Entry, Plan, command_of};
use self::plans::MCP_SERVER;

pub(crate) use self::entry::Outcome;
pub(crate) use self::plans::Setup;
pub(crate) use self::program::Program;
pub(crate) use crate::clients::Client;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    /// Each plan has only the entries that we added.
    plans: Vec<Plan>,
    /// The objects and lists that we made in each file; the empty path is the file itself.
    made: BTreeMap<PathBuf, Vec<Vec<String>>>,
    made_folders: Vec<PathBuf>,
}

pub(crate) struct Wiring {
    path: PathBuf,
    manifest: Manifest,
    _lock: FileLock,
}

impl Wiring {
    pub(crate) fn open(home: &Path) -> Result<Self> {
        scholion_engine::create_home(home)?;
        let (_lock, path) = (FileLock::acquire(&home.join("locks/wiring"))?, home.join("wiring.json"));
        let damaged = |error| {
            Error::bad_input(
                format!("{} is damaged: {error}", path.display()),
                "move it aside, then run `av init` again",
            )
        };
        let manifest = if path.exists() {
            serde_json::from_slice(&fs::read(&path).doing("read", &path)?).map_err(damaged)?
        } else {
            Manifest::default()
        };
        Ok(Self { path, manifest, _lock })
    }

    /// Wires a client. Any fault is in the outcomes, apart from those that kept a file from being tried.
    pub(crate) fn wire(&mut self, setup: &Setup<'_>, client: Client, with_mcp: bool) -> (Vec<Outcome>, Vec<Error>) {
        let (mut outcomes, mut faults) = (Vec::new(), Vec::new());
        let mut apply = |plans: Result<Vec<Plan>>| match plans {
            Ok(plans) => outcomes.extend(plans.iter().map(|plan| self.apply(plan))),
            Err(fault) => faults.push(fault),
        };
        apply(setup.plans(client, with_mcp));
        // These are made from the user's settings as the others have left them.
        apply(setup.access_plans(client));
        (outcomes, faults)
    }

    /// Returns whether the client has been wired for this checkout in the files that it reads now, and if so whether
    /// with MCP.
    pub(crate) fn earlier(&self, setup: &Setup<'_>, client: Client) -> Option<bool> {
        let wanted = setup.plans(client, true).ok()?;
        let mut earlier =
            self.manifest.plans.iter().filter(|old| wanted.iter().any(|plan| plan.replaces(old))).peekable();
        earlier.peek()?;
        Some(client != Client::Claude || earlier.any(|old| old.what == MCP_SERVER))
    }

    /// Returns the clients to which an earlier release gave the workspaces of every repo.
    pub(crate) fn with_access_everywhere(&self) -> Vec<Client> {
        let is_access =
            |entry: &Entry| entry.at.last().is_some_and(|key| key == "writable_roots" || key == "includeDirectories");
        let plans = self.manifest.plans.iter().filter(|plan| plan.repo.is_none() && plan.entries.iter().any(is_access));
        plans.map(|plan| plan.client).collect()
    }

    /// A file that cannot be edited safely is left alone, and the outcome says why.
    pub(crate) fn apply(&mut self, plan: &Plan) -> Outcome {
        plan.outcome(self.try_apply(plan))
    }

    fn try_apply(&mut self, plan: &Plan) -> Result<(bool, Option<String>)> {
        let mut document = Document::read(&plan.file)?;
        let is_same = |old: &Plan| plan.replaces(old);
        let mut owned: Vec<Entry> =
            self.manifest.plans.iter().filter(|old| is_same(old)).flat_map(|old| old.entries.clone()).collect();
        // A hook that runs us is ours even if the list of what we added is lost, and two would fire twice.
        for hook in plan.entries.iter().filter(|entry| entry.hook_command().is_some()) {
            let found = match document.get(&hook.at) {
                Some(Value::Array(items)) => items,
                script => Vec::from_iter(script),
            };
            let is_own = |value: &Value| {
                command_of(value).is_some_and(|command| program::is_own_hook(plan.client, command))
                    || value.as_str().and_then(scripts::command_in).is_some()
            };
            owned.extend(found.into_iter().filter(is_own).map(|value| Entry { value, ..hook.clone() }));
        }
        for outdated in owned.iter().filter(|entry| !plan.entries.contains(entry)) {
            document.remove(outdated);
        }
        let (mut made, mut problem) = (Vec::from_iter((!plan.file.exists()).then(Vec::new)), None);
        let mut added = Plan { entries: Vec::new(), ..plan.clone() };
        for entry in &plan.entries {
            if document.has(entry) {
                added.entries.extend(owned.contains(entry).then(|| entry.clone()));
            } else if !entry.is_item && document.get(&entry.at).is_some() {
                let name = if entry.at.is_empty() { plan.file.display().to_string() } else { entry.at.join(".") };
                problem = Some(format!("it has its own `{name}`, which was kept"));
            } else {
                let containers =
                    (1..entry.at.len() + usize::from(entry.is_item)).map(|depth| entry.at[..depth].to_vec());
                made.extend(containers.filter(|at| document.get(at).is_none()));
                document.add(entry)?;
                added.entries.push(entry.clone());
            }
        }
        let text = document.changed_text();
        if text.is_some() && is_read_only(&plan.file) {
            return Err(self.leave_for_the_user(plan)?);
        }
        self.manifest
            .made_folders
            .extend(plan.file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned));
        self.manifest.made.entry(plan.file.clone()).or_default().extend(made);
        self.manifest.plans.retain(|old| !is_same(old));
        self.manifest.plans.push(added);
        // The list comes first: an entry that it lacks could never be removed.
        self.save()?;
        text.iter().try_for_each(|text| write_atomically(&plan.file, text))?;
        Ok((text.is_some(), problem))
    }

    /// A manager of dotfiles makes its files read-only. Writes our entries by themselves, and returns where they are.
    fn leave_for_the_user(&self, plan: &Plan) -> Result<Error> {
        let name = format!(
            "{}-{}-{}",
            plan.client.name(),
            text::slug(&plan.what),
            plan.file.file_name().unwrap_or_default().display()
        );
        let file = self.path.with_file_name("wiring").join(name);
        let _ = fs::remove_file(&file);
        let mut document = Document::read(&file)?;
        plan.entries.iter().try_for_each(|entry| document.add(entry))?;
        write_atomically(&file, &document.changed_text().unwrap_or_default())?;
        let hint = format!("add what is in {} to the file that it is made from", file.display());
        Ok(Error { hint, ..unsafe_to_edit(&plan.file, "it is read-only") })
    }

    /// Takes out what was added for one checkout, or else everything.
    pub(crate) fn remove(&mut self, repo: Option<&Path>, dry_run: bool) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for plan in std::mem::take(&mut self.manifest.plans) {
            let outcome = repo
                .is_none_or(|repo| plan.repo.as_deref() == Some(repo))
                .then(|| plan.outcome(self.try_remove(&plan, dry_run)));
            if dry_run || outcome.as_ref().is_none_or(|outcome| outcome.problem.is_some()) {
                self.manifest.plans.push(plan);
            }
            outcomes.extend(outcome.filter(|outcome| outcome.changed || outcome.problem.is_some()));
        }
        if !dry_run {
            let Manifest { plans, made, made_folders } = &mut self.manifest;
            made.retain(|file, _| plans.iter().any(|plan| plan.file == *file));
            made_folders.sort_by(|a, b| b.cmp(a));
            // Only an empty folder can be removed.
            made_folders.retain(|folder| {
                fs::remove_dir(folder).is_err() && plans.iter().any(|plan| plan.file.starts_with(folder))
            });
            self.save()?;
        }
        Ok(outcomes)
    }

    fn try_remove(&self, plan: &Plan, dry_run: bool) -> Result<(bool, Option<String>)> {
        let mut document = Document::read(&plan.file)?;
        plan.entries.iter().for_each(|entry| document.remove(entry));
        let mut made = self.manifest.made.get(&plan.file).cloned().unwrap_or_default();
        made.sort_by_key(|at| std::cmp::Reverse(at.len()));
        made.iter().filter(|at| !at.is_empty()).for_each(|at| document.remove_if_empty(at));
        if made.contains(&Vec::new()) {
            document.remove_lone_stamp();
        }
        let text = document.changed_text();
        match &text {
            Some(_) if is_read_only(&plan.file) => return Err(unsafe_to_edit(&plan.file, "it is read-only")),
            Some(_) if dry_run => {}
            Some(text)
                if made.contains(&Vec::new())
                    && text.chars().all(|c| c.is_whitespace() || "{}".contains(c))
                    && !plan.file.is_symlink() =>
            {
                fs::remove_file(&plan.file).doing("remove", &plan.file)?;
            }
            Some(text) => write_atomically(&plan.file, text)?,
            None => {}
        }
        Ok((text.is_some(), None))
    }

    /// Returns whether anything has been wired for the client, in this checkout or for all.
    pub(crate) fn has(&self, client: Client, repo: Option<&Path>) -> bool {
        self.plans_of(client, repo).next().is_some()
    }

    fn plans_of(&self, client: Client, repo: Option<&Path>) -> impl Iterator<Item = &Plan> {
        self.manifest
            .plans
            .iter()
            .filter(move |plan| plan.client == client && (plan.repo.is_none() || plan.repo.as_deref() == repo))
    }

    fn save(&self) -> Result<()> {
        write_atomically(&self.path, &serde_json::to_string_pretty(&self.manifest).map_err(Error::unexpected)?)
    }
}

impl Plan {
    fn outcome(&self, result: Result<(bool, Option<String>)>) -> Outcome {
        let (changed, problem) = result.unwrap_or_else(|error| (false, Some(format!("{error}; {}", error.hint))));
        Outcome { client: self.client, file: self.file.clone(), what: self.what.clone(), changed, problem }
    }

    /// Codex's server once shared a plan with the root of all workspaces.
    fn replaces(&self, old: &Self) -> bool {
        let what = old.what.trim_end_matches(" and workspace root");
        (old.client, what, &old.file, &old.repo) == (self.client, &self.what, &self.file, &self.repo)
    }
}
