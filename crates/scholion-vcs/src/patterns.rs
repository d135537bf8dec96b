//! The repo's ignore patterns and attributes. Every hook reads files, and asking git each time would double its time.

use std::path::Path;

use gix::attrs::StateRef;
use gix::attrs::search::Outcome;
use gix::worktree::stack::state::{attributes, ignore};

use crate::Checkout;

pub(crate) struct Patterns {
    stack: gix::worktree::Stack,
    filter: Outcome,
}

impl Patterns {
    pub(crate) fn load(checkout: &Checkout) -> Option<Self> {
        let open = checkout.opened()?;
        let repo = &open.repo;
        // Git looks for a relative file from the top of the checkout, and gix from our own folder.
        let is_relative = |key: &str| {
            repo.config_snapshot().string(key).is_some_and(|file| !file.starts_with(b"/") && !file.starts_with(b"~"))
        };
        if repo.workdir()?.canonicalize().ok()? != checkout.root
            || is_relative("core.excludesFile")
            || is_relative("core.attributesFile")
        {
            return None;
        }
        let no_index = gix::index::State::new(repo.object_hash());
        let (attributes, ignores) =
            (attributes::Source::WorktreeThenIdMapping, ignore::Source::WorktreeThenIdMappingIfNotSkipped);
        let stack = repo.attributes(&no_index, attributes, ignores, None).ok()?.detach();
        Some(Self { filter: stack.selected_attribute_matches(["filter"]), stack })
    }

    /// Returns whether any pattern could make the file private. Returns `None` if the patterns cannot be read.
    pub(crate) fn matches(&mut self, path: &Path) -> Option<bool> {
        let entry = self.stack.at_path(path, None, &gix::objs::find::Never).ok()?;
        entry.matching_attributes(&mut self.filter);
        let is_encrypted = self.filter.iter_selected().any(|found| match found.assignment.state {
            StateRef::Value(filter) => may_encrypt(&filter.as_bstr().to_string()),
            _ => false,
        });
        Some(is_encrypted || entry.is_excluded())
    }
}

impl Checkout {
    /// Returns those of `paths` that git may pass through a filter.
    pub(crate) fn possibly_filtered<'a>(&self, mut paths: Vec<&'a str>) -> Vec<&'a str> {
        // A sparse checkout's attributes may be only in its index.
        let is_sparse = self.git_dir.join("info/sparse-checkout").exists();
        let Some(Patterns { mut stack, mut filter }) = Patterns::load(self).filter(|_| !is_sparse) else {
            return paths;
        };
        paths.retain(|path| {
            let Ok(entry) = stack.at_path(*path, None, &gix::objs::find::Never) else { return true };
            entry.matching_attributes(&mut filter);
            filter
                .iter_selected()
                .any(|found| !matches!(found.assignment.state, StateRef::Unspecified | StateRef::Unset))
        });
        paths
    }
}

/// Nothing tells what a filter does, so every filter but this one is taken to hide something.
const PUBLIC_FILTER: &str = "lfs";

pub(crate) fn may_encrypt(filter: &str) -> bool {
    filter != PUBLIC_FILTER
}
