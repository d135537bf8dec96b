//! Where an agent client's settings for a repo belong.

use std::path::PathBuf;

use scholion_model::Result;
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::repos::location;

pub struct WiringSite {
    pub root: PathBuf,
    pub exclude_file: PathBuf,
    /// This folder holds the repo's workspaces, and no other's.
    pub workspaces: PathBuf,
    checkout: Checkout,
}

impl WiringSite {
    pub fn is_tracked(&self, path: &str) -> Result<bool> {
        Ok(!self.checkout.tracked(path)?.is_empty())
    }
}

/// Returns the checkout whose settings an agent client loads, and the file in which to have git ignore them.
pub(crate) fn wiring_site(cx: &Context) -> Result<WiringSite> {
    let location = location::locate(cx)?;
    let repo = location::require_repo(cx, &location)?;
    let (main, workspaces) =
        (location::home_checkout(cx, &location, &repo)?.main(), cx.settings.workspace_root.join(&repo.name));
    Ok(WiringSite { root: main.root.clone(), exclude_file: main.exclude_file(), workspaces, checkout: main })
}
