//! From the paths in a transcript, which may be another machine's, to paths in the repo.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scholion_model::{Repo, Result};
use scholion_transcript::{Event, Header, Step};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::records::anchors::normalised;
use crate::repos::location;

/// A session on another machine may have begun this many folders below the top of its repo.
const DEEPEST_START: usize = 4;
const MOST_REMEMBERED: usize = 10_000;

/// Returns the top of the checkout or workspace of this repo that the folder is in, or was in.
pub(crate) fn root_of(cx: &Context, repo: &Repo, folder: &Path) -> Result<Option<PathBuf>> {
    let workspaces = cx.settings.workspace_root.join(&repo.name);
    if let Some(slug) = folder.strip_prefix(&workspaces).ok().and_then(|inside| inside.components().next())
        && !workspaces.join(slug).exists()
    {
        return Ok(Some(workspaces.join(slug)));
    }
    let existing = folder.ancestors().filter(|_| folder.is_absolute()).find(|folder| folder.exists());
    let location = location::locate_checkout(cx, existing.and_then(Checkout::find))?;
    let is_own = location.repo.is_some_and(|found| found.id == repo.id);
    Ok(location.checkout.filter(|_| is_own).map(|checkout| checkout.root))
}

pub(crate) struct Paths<'a> {
    cx: &'a Context,
    repo: &'a Repo,
    checkout: &'a Checkout,
    /// The session began in this folder.
    start: PathBuf,
    /// That folder is in no checkout of the repo on this machine.
    is_foreign: bool,
    known: BTreeMap<String, Option<String>>,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(cx: &'a Context, repo: &'a Repo, checkout: &'a Checkout, header: &Header) -> Result<Self> {
        let start = PathBuf::from(header.folder.as_deref().unwrap_or("").replace('\\', "/"));
        let is_foreign = !start.exists() || root_of(cx, repo, &start)?.is_none();
        Ok(Self { cx, repo, checkout, start, is_foreign, known: BTreeMap::new() })
    }

    /// Rewrites the event's path from the top of the repo. Returns false for a file outside it, such as a plan.
    pub(crate) fn place(&mut self, event: &mut Event) -> Result<bool> {
        let path = match &mut event.step {
            Step::Read(path) => path,
            Step::Edit(edit) => &mut edit.path,
            _ => return Ok(true),
        };
        if !self.known.contains_key(path) {
            if self.known.len() == MOST_REMEMBERED {
                self.known.clear();
            }
            self.known.insert(path.clone(), self.in_repo(Path::new(&path.replace('\\', "/")))?);
        }
        Ok(self.known[path].clone().map(|placed| *path = placed).is_some())
    }

    /// Returns a command or an error with the session's own folder taken out of its paths.
    pub(crate) fn shortened(&self, text: &str) -> String {
        match self.start.to_str().filter(|start| start.len() > 1) {
            Some(start) => text.replace(&format!("{start}/"), ""),
            None => text.to_owned(),
        }
    }

    fn in_repo(&self, path: &Path) -> Result<Option<String>> {
        let below = |root: &Path| normalised(path.strip_prefix(root).ok()?);
        if !(self.is_foreign && path.starts_with(&self.start))
            && let Some(root) = root_of(self.cx, self.repo, path.parent().unwrap_or(path))?
        {
            // The transcript may name the checkout through a link.
            let is_root = |folder: &&Path| *folder == root || folder.canonicalize().is_ok_and(|real| real == root);
            return Ok(path.ancestors().find(is_root).and_then(below));
        }
        if !self.is_foreign {
            return Ok(None);
        }
        let mut readings = self.start.ancestors().take(DEEPEST_START).filter_map(below);
        if self.start.as_os_str().is_empty() {
            // With no folder to go by, the path is the longest end of it that this checkout has.
            let mut ends = path.ancestors().filter_map(below).collect::<Vec<_>>();
            ends.retain(|end| self.checkout.root.join(end).is_file());
            return Ok(ends.pop());
        }
        Ok(readings.find(|path| self.checkout.root.join(path).is_file()).or_else(|| below(&self.start)))
    }
}
