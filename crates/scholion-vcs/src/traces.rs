//! Taking what is ours out of a user's repo.

use std::fs;

use scholion_model::Result;

use crate::left_out::ONCE_IGNORED;
use crate::{Checkout, MEMORY_REF, SPOOL};

impl Checkout {
    /// Removes our tasks' refs, an empty spool and the repo's id. Work that was set aside stays.
    pub fn remove_traces(&self) -> Result<()> {
        let deletions = self
            .git("for-each-ref")
            .args(["--format=delete %(refname)", "refs/scholion/tasks/", "refs/scholion/history/", MEMORY_REF])
            .bytes()?;
        self.git("update-ref --stdin").input(deletions).run()?;
        self.task_branches()?.iter().try_for_each(|(name, _)| self.unmark_branch(name))?;
        let _ = fs::remove_file(self.git_dir.join(ONCE_IGNORED));
        let spool = self.root.join(SPOOL);
        if !spool.is_symlink()
            && spool.read_dir().is_ok_and(|entries| entries.count() == 1)
            && self.tracked(SPOOL)?.is_empty()
        {
            let _ = fs::remove_file(spool.join(".gitignore")).and_then(|()| fs::remove_dir(&spool));
        }
        self.git("config --local --remove-section scholion").output().map(drop)
    }
}
