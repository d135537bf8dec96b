//! What a repo's config puts into a new workspace.

use std::fs;
use std::path::Path;

use scholion_model::{Checkpoint, Code, Error, IoContext, Result, text};
use scholion_vcs::Checkout;

use crate::Engine;
use crate::config::{FILE, Local};
use crate::process::Run;

impl Engine {
    /// Copies the config's files in and runs its set-up command. What fails is a warning: the workspace still works.
    pub(crate) fn provision(&self, local: &Local, workspace: &Checkout) {
        let Local { repo, config, .. } = local;
        let copy = |pattern: &String| self.copy_ignored(&local.home, workspace, pattern);
        let set_up = |command: &String| {
            self.require_trust(repo, "setup", command)?;
            match Run::in_shell(command, &workspace.root)? {
                run if run.exit_code == Some(0) => Ok(()),
                run => Err(Error::new(
                    Code::Failed,
                    format!("the setup command failed: {}", run.last_lines()),
                    "run it by hand",
                )),
            }
        };
        for error in config.copy.iter().map(copy).chain(config.setup.iter().map(set_up)).filter_map(Result::err) {
            self.warn(format!("{error}; {}", error.hint));
        }
    }

    /// Refuses a change that adds a copied file, as it would once the task has stopped ignoring it.
    pub(crate) fn check_no_copies(&self, local: &Local, checkpoint: &Checkpoint) -> Result<()> {
        let mut copies = Vec::new();
        for pattern in &local.config.copy {
            copies.extend(local.home.ignored_files(pattern)?);
        }
        if !copies.is_empty() {
            let changes = local.home.changes(&checkpoint.base, &checkpoint.tree)?;
            copies.retain(|copy| changes.iter().any(|change| change.new_path.as_ref() == Some(copy)));
        }
        if copies.is_empty() {
            return Ok(());
        }
        let message = format!("files that {FILE} copies in must never be committed: {}", text::listed(&copies, 8));
        Err(Error::new(
            Code::Conflict,
            message,
            "have git ignore them again, and `git rm --cached` any that were added",
        ))
    }

    fn copy_ignored(&self, home: &Checkout, workspace: &Checkout, pattern: &str) -> Result<()> {
        let files = home.ignored_files(pattern)?;
        // Anything that git does not ignore in the workspace would be checkpointed, and then committed.
        let safe = workspace.ignored_among(&files)?;
        if safe.len() < files.len() || (files.is_empty() && home.root.join(pattern).exists()) {
            self.warn(format!("`{pattern}` in {FILE} was not copied, since git does not ignore it on trunk"));
        }
        for file in safe {
            let (from, to) = (home.root.join(&file), workspace.root.join(&file));
            fs::create_dir_all(to.parent().unwrap_or(Path::new("."))).doing("create the folder of", &to)?;
            match from.read_link() {
                Ok(target) if target.is_absolute() || !from.is_file() => std::os::unix::fs::symlink(target, &to),
                _ => fs::copy(&from, &to).map(drop),
            }
            .doing("copy", &from)?;
        }
        Ok(())
    }
}
