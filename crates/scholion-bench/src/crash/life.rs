//! One task from its start to its clean-up, with a kill in each step.
//!
//! After a kill the step is only run again if it has not happened, as an agent would. Nothing is repaired.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::checks::{check_database, require};
use super::killer::Killer;
use crate::lab::{Lab, Result};

const USERS_EDIT: &str = "the user's own edit\n";
/// Trunk changes so many that a kill can land between two of them.
const TRUNKS_FILES: usize = 12;

pub(super) struct Shop<'a> {
    lab: &'a Lab,
    repo: PathBuf,
    /// The summaries of the records whose commands succeeded.
    acknowledged: Vec<String>,
    /// What trunk must hold, and nothing else.
    trunk: BTreeMap<String, String>,
}

impl<'a> Shop<'a> {
    pub(super) fn open(lab: &'a Lab) -> Result<Self> {
        let files = [("fees.py", "def shipping():\n    return 5\n"), ("mine.txt", "")];
        let repo = lab.new_repo("shop", &files)?;
        fs::write(repo.join("mine.txt"), USERS_EDIT)?;
        lab.av(&repo, &["init", "--no-wire", "--no-serve"])?;
        Ok(Self {
            lab,
            repo,
            acknowledged: Vec::new(),
            trunk: files.map(|(path, text)| (path.to_owned(), text.to_owned())).into(),
        })
    }

    pub(super) fn live(&mut self, killer: &mut Killer, number: usize) -> Result<()> {
        let (slug, task) = (&format!("job-{number}"), &format!("--task=job-{number}"));
        self.step(killer, "task start", &["task", "start", "--title", slug], |shop| Ok(shop.task(slug).is_ok()))?;
        let workspace = PathBuf::from(
            self.lab.av_json(&self.repo, &["status", task])?["task"]["workspace"]
                .as_str()
                .ok_or("it has no workspace")?,
        );
        let mut edits = BTreeMap::new();
        let mut edit = |path: String, step: &str| -> Result<_> {
            let text = format!("def shipping():\n    return '{step} {number}'\n");
            fs::write(workspace.join(&path), &text)?;
            edits.insert(path, text);
            Ok(edits.clone())
        };

        let summary = format!("Decision {number}");
        let edits = edit("fees.py".to_owned(), "record")?;
        self.step(
            killer,
            "record",
            &["record", task, "--kind=decision", "--anchor=fees.py:shipping", "--summary", &summary],
            |_| Ok(false),
        )?;
        self.acknowledged.push(summary);
        holds(&workspace, &edits)?;
        let edits = edit(format!("{slug}.py"), "checkpoint")?;
        self.step(killer, "checkpoint", &["checkpoint", task], |_| Ok(false))?;
        holds(&workspace, &edits)?;
        let (remaining, edits) = (format!("Remains of {number}"), edit("fees.py".to_owned(), "handoff")?);
        self.step(killer, "handoff", &["handoff", task, "--remaining", &remaining], |shop| {
            shop.is(slug, "handed_off")
        })?;
        self.acknowledged.push(remaining);
        self.step(killer, "claim", &["--agent=second", "claim", slug], |shop| shop.is(slug, "open"))?;
        holds(&workspace, &edits)?;

        self.commit_on_trunk(number)?;
        let edits = edit(format!("{slug}-late.py"), "sync")?;
        self.step(killer, "sync", &["--agent=second", "sync", task], |_| Ok(false))?;
        let before = self.trunk.clone();
        self.trunk.extend(edits);
        holds(&workspace, &self.trunk)?;
        self.lab.av(&self.repo, &["--agent=second", "submit", task])?;
        self.merge(killer, slug)?;
        let after = std::mem::replace(&mut self.trunk, before);
        self.step(killer, "undo", &["undo", slug], |shop| shop.is(slug, "in_review"))?;
        self.check_trunk()?;
        self.trunk = after;
        self.merge(killer, slug)?;
        self.step(killer, "gc", &["gc"], |_| Ok(false))?;
        require(
            !workspace.exists(),
            &format!("its workspace is left after gc: {}", self.lab.av(&self.repo, &["gc"])?),
        )?;
        self.check_trunk()
    }

    fn merge(&self, killer: &mut Killer, slug: &str) -> Result<()> {
        self.lab.av(&self.repo, &["--agent=third", "review", slug, "--approve"])?;
        self.step(killer, "merge", &["merge", slug], |shop| shop.is(slug, "merged"))?;
        self.check_trunk()
    }

    fn step(
        &self,
        killer: &mut Killer,
        name: &'static str,
        args: &[&str],
        has_happened: impl Fn(&Self) -> Result<bool>,
    ) -> Result<()> {
        if killer.run(name, &mut self.lab.command(self.lab.program(), &self.repo, args))? {
            return Ok(());
        }
        if !has_happened(self)? {
            self.lab.av(&self.repo, args)?;
        }
        let export = self.lab.av(&self.repo, &["export"])?;
        for summary in &self.acknowledged {
            require(
                export.matches(&format!("\"summary\":\"{summary}\"")).count() == 1,
                &format!("`{summary}` is not stored once"),
            )?;
        }
        check_database(&self.lab.home().join("av/scholion.db"))?;
        self.lab.git(&self.repo, &["fsck", "--no-dangling", "--no-progress"]).map(drop)
    }

    fn commit_on_trunk(&mut self, number: usize) -> Result<()> {
        let names = (0..TRUNKS_FILES).map(|at| format!("trunk-{at}.txt")).chain([format!("trunk-new-{number}.txt")]);
        for name in names {
            fs::write(self.repo.join(&name), format!("version {number}\n"))?;
            self.trunk.insert(name, format!("version {number}\n"));
        }
        self.lab
            .git(&self.repo, &["add", "trunk-*"])
            .and_then(|_| self.lab.git(&self.repo, &["commit", "-qm", "By the user"]))
            .map(drop)
    }

    /// The user's checkout is trunk, with the user's one edit.
    fn check_trunk(&self) -> Result<()> {
        let status = self.lab.git(&self.repo, &["status", "--porcelain"])?;
        require(status == " M mine.txt\n", &format!("the user's `git status` is: {status}"))?;
        let listed = self.lab.git(&self.repo, &["ls-files"])?;
        require(
            listed.lines().eq(self.trunk.keys()),
            &format!("trunk has {listed:?}, and not {:?}", self.trunk.keys()),
        )?;
        let mut files = self.trunk.clone();
        files.insert("mine.txt".to_owned(), USERS_EDIT.to_owned());
        holds(&self.repo, &files)
    }

    fn task(&self, slug: &str) -> Result<Value> {
        Ok(self.lab.av_json(&self.repo, &["task", "show", slug])?["task"].take())
    }

    fn is(&self, slug: &str, state: &str) -> Result<bool> {
        Ok(self.task(slug)?["state"] == state)
    }
}

fn holds(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    files.iter().try_for_each(|(path, text)| {
        let found = fs::read_to_string(folder.join(path)).ok();
        require(
            found.as_ref() == Some(text),
            &format!("{path} in {} holds {found:?}, and not {text:?}", folder.display()),
        )
    })
}
