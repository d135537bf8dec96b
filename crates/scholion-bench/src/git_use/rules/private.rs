//! Rule 3: no text that git ignores or encrypts is stored, shown or pushed.

use std::path::Path;

use super::Turn;
use crate::git_use::fault::forbid;
use crate::git_use::setup::VAULT_TOKEN;
use crate::git_use::step::{Action, Av, Colleague, File, LOCAL, User};
use crate::git_use::token;
use crate::git_use::token::Tokens;
use crate::git_use::world::{World, entries, read};
use crate::lab::Result;

pub(in crate::git_use) struct Private {
    tokens: Tokens,
}

impl Private {
    pub(in crate::git_use) fn new() -> Self {
        Self { tokens: Tokens::from([VAULT_TOKEN]) }
    }

    pub(in crate::git_use) fn check(&mut self, turn: &Turn<'_>) -> Result<()> {
        let world = turn.world;
        if let Some(reply) = turn.reply {
            self.forbid_in(&reply.text, "rule 3: private text is printed")?;
            // What the user's own jj puts in its store is the user's doing.
            for path in entries(&world.home().join("av")).iter().filter(|path| !path.ends_with("jj")) {
                self.check_store(path)?;
            }
        }
        match turn.step.action {
            Action::Av(Av::MemoryPush) | Action::Colleague(Colleague::Push) => {
                let objects = world.ask_git(&world.remote(), &["cat-file", "--batch", "--batch-all-objects"], "")?;
                self.forbid_in(&objects, "rule 3: private text is on the remote")?;
            }
            Action::Av(Av::Merge | Av::Branch | Av::Uninstall) => self.check_branches(turn)?,
            Action::User(User::Edit(file) | User::Overwrite(file)) => {
                if matches!(file, File::Secrets | File::Built | File::Vault | File::Local) {
                    self.tokens.insert(turn.step.token());
                }
            }
            _ => {}
        }
        self.release_unignored(turn)
    }

    fn forbid_in(&self, text: &str, kind: &'static str) -> Result<()> {
        forbid(&(&token::in_clear(text) & &self.tokens), kind)
    }

    /// The files are read as bytes, so that rows which were deleted but not erased count too.
    fn check_store(&self, path: &Path) -> Result<()> {
        if path.is_dir() {
            return entries(path).iter().try_for_each(|inner| self.check_store(inner));
        }
        self.forbid_in(&read(path), "rule 3: private text is in the store")
    }

    /// A branch is made to be pushed, whether or not this episode gets that far.
    fn check_branches(&self, turn: &Turn<'_>) -> Result<()> {
        for (name, commit) in &turn.after.branches {
            if turn.before.branches.get(name) != Some(commit) {
                let text = super::trees::text(turn.world, commit, &[])?;
                self.forbid_in(&text, "rule 3: private text is on a branch")?;
            }
        }
        Ok(())
    }

    /// One file is ignored at some times and not at others. Its text is private until git would first take it.
    fn release_unignored(&mut self, turn: &Turn<'_>) -> Result<()> {
        let world = turn.world;
        let places = world.tasks.keys().copied().map(Some).chain([None]);
        for folder in places.filter_map(|place| world.folder(place)) {
            let held = turn.after.under(&folder.join(LOCAL));
            if !held.is_disjoint(&self.tokens) && !is_ignored(world, &folder)? {
                self.tokens = &self.tokens - &held;
            }
        }
        Ok(())
    }
}

fn is_ignored(world: &World, folder: &Path) -> Result<bool> {
    Ok(world.try_git(folder, &["check-ignore", "-q", LOCAL])?.is_ok())
}
