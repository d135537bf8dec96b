//! Putting our entries in agent clients' settings, and taking exactly those out again.
//!
//! `wiring.json` in the home lists what we added, so that nothing the user wrote is ever taken for ours.

mod document;
mod entry;
mod plans;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use scholion_engine::FileLock;
use scholion_model::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use self::document::{Document, write_atomically};
use self::entry::{Entry, Plan};

pub(crate) use self::entry::Outcome;
pub(crate) use self::plans::Setup;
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

    /// A file that cannot be edited safely is left alone, and the outcome says why.
    pub(crate) fn apply(&mut self, plan: &Plan) -> Outcome {
        plan.outcome(self.try_apply(plan))
    }

    fn try_apply(&mut self, plan: &Plan) -> Result<(bool, Option<String>)> {
        let mut document = Document::read(&plan.file)?;
        let is_same = |old: &Plan| {
            (old.client, &old.what, &old.file, &old.repo) == (plan.client, &plan.what, &plan.file, &plan.repo)
        };
        let mut owned: Vec<Entry> =
            self.manifest.plans.iter().filter(|old| is_same(old)).flat_map(|old| old.entries.clone()).collect();
        // A hook that runs us is ours even if the list of what we added is lost, and two would fire twice.
        for hook in plan.entries.iter().filter(|entry| entry.is_item) {
            let items = document.get(&hook.at).and_then(|list| list.as_array().cloned()).unwrap_or_default();
            owned.extend(
                items
                    .into_iter()
                    .filter(|item| plan.client.is_own_hook(item))
                    .map(|value| Entry { value, ..hook.clone() }),
            );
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
                problem = Some(format!("it has its own `{}`, which was kept", entry.at.join(".")));
            } else {
                let containers =
                    (1..entry.at.len() + usize::from(entry.is_item)).map(|depth| entry.at[..depth].to_vec());
                made.extend(containers.filter(|at| document.get(at).is_none()));
                document.add(entry)?;
                added.entries.push(entry.clone());
            }
        }
        let text = document.changed_text()?;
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
        let text = document.changed_text()?;
        match &text {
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

    /// What was wired for this checkout or for all, each with what is wrong with it now.
    pub(crate) fn examine(&self, repo: Option<&Path>) -> Vec<(Client, Result<String>)> {
        let plans = self.manifest.plans.iter().filter(|plan| plan.repo.is_none() || plan.repo.as_deref() == repo);
        plans.map(|plan| (plan.client, plan.examine())).collect()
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

    fn examine(&self) -> Result<String> {
        let (document, file, what) = (Document::read(&self.file)?, self.file.display(), &self.what);
        let fault = |message: String| Err(Error::bad_input(message, self.client.command_to_wire(&self.file)));
        if !self.entries.iter().all(|entry| document.has(entry)) {
            return fault(format!("{file} has lost some of our {what}"));
        }
        if let Some(program) =
            self.entries.iter().filter_map(|entry| plans::program_in(&entry.value)).find(|program| !program.exists())
        {
            return fault(format!("{file} runs {}, which is gone", program.display()));
        }
        self.client.check_trust(&self.file, &document, &self.entries)?;
        Ok(format!("{what} in {file}"))
    }
}
