//! Keeping back private text that is in the store: an earlier release copied it, or its file became private later.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use scholion_model::{Anchor, FailedPart, Result};
use scholion_pack::{Item, Receipt};
use scholion_vcs::{Checkout, Disk};

use crate::context::Context;
use crate::repos::location;

/// A path counts as private if it is so in any checkout or workspace of the repo on this machine.
pub(crate) struct PrivatePaths {
    disks: Vec<Disk>,
    verdicts: RefCell<BTreeMap<String, bool>>,
}

impl PrivatePaths {
    /// With no `repo_id`, those of every repo are meant.
    pub(crate) fn of(cx: &Context, repo_id: Option<&str>) -> Result<Self> {
        let folders = cx.store.folders(&cx.machine)?;
        let paths = folders.iter().filter(|(_, id)| repo_id.is_none_or(|wanted| wanted == id)).map(|(path, _)| path);
        let mut checkouts: Vec<Checkout> = paths.filter_map(|path| Checkout::at(Path::new(path))).collect();
        // A linked worktree is not listed.
        let own = location::folder_checkout(cx).filter(|own| checkouts.iter().any(|known| known.shares_repo_with(own)));
        checkouts.extend(own.filter(|own| !checkouts.contains(own)));
        Ok(Self { disks: checkouts.iter().map(Disk::of).collect(), verdicts: RefCell::default() })
    }

    /// A path about which git cannot be asked counts as private.
    pub(crate) fn contains(&self, path: &str) -> bool {
        let judge = |path: &String| {
            let path = Path::new(path);
            self.disks
                .iter()
                .any(|disk| disk.is_private(path).unwrap_or(true) || disk.was_encrypted(path).unwrap_or(true))
        };
        *self.verdicts.borrow_mut().entry(path.to_owned()).or_insert_with_key(judge)
    }

    /// Returns the hashes of the code that these anchors keep and that may be shown.
    pub(crate) fn public_snippets(&self, anchors: &[Anchor]) -> Vec<String> {
        let public = anchors.iter().filter(|anchor| !self.contains(&anchor.path));
        public.flat_map(Anchor::forms).filter_map(|form| form.snippet.clone()).collect()
    }

    /// Returns a stored receipt. One whose pack drew on a private file comes without its text and without those items.
    pub(crate) fn read_receipt(&self, stored: &str) -> Option<Receipt> {
        let mut receipt: Receipt = serde_json::from_str(stored).ok()?;
        let is_public =
            |item: &Item| item.kind.is_some() || !item.path.as_ref().is_some_and(|path| self.contains(path));
        receipt.cut.retain(|choice| is_public(&choice.item));
        if !receipt.pack.items.iter().all(is_public) {
            let rows = std::mem::take(&mut receipt.pack.items).into_iter().zip(std::mem::take(&mut receipt.why));
            (receipt.pack.items, receipt.why) = rows.filter(|(item, _)| is_public(item)).unzip();
            receipt.pack.text =
                "This pack drew on a file that git ignores or encrypts, and is not shown again\n".into();
        }
        Some(receipt)
    }

    /// Takes the private parts out of a kept diff, and returns whether there were any.
    pub(crate) fn withhold(&self, diff: &mut Vec<FailedPart>) -> bool {
        let count = diff.len();
        diff.retain(|part| !self.contains(&part.path));
        diff.len() < count
    }
}
