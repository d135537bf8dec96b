//! Reading where the user is in a jj repo of their own that shares its folder with git. Nothing is written.

use jj_lib::backend::CommitId;
use jj_lib::default_backend_factories::default_backend_factories;
use jj_lib::object_id::ObjectId as _;
use jj_lib::ref_name::WorkspaceName;
use jj_lib::repo::RepoLoader;

use super::{Result, block_on, settings};
use crate::Checkout;

const MOST_CHANGES: usize = 20;
const ID_LETTERS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub struct JjChange {
    /// This is the start of its id, as jj prints it.
    pub id: String,
    /// This is the first line of its description.
    pub subject: String,
    pub bookmark: Option<String>,
}

impl Checkout {
    pub fn is_colocated_with_jj(&self) -> bool {
        self.root.join(".jj/repo").is_dir()
    }

    /// Returns jj's current change and those under it that `trunk` lacks, the newest first.
    ///
    /// It is `None` if jj's store cannot be read, or if git has moved `head` since jj last looked.
    pub fn jj_changes(&self, head: &str, trunk: &str) -> Option<Vec<JjChange>> {
        block_on(changes(self, head, trunk))
            .inspect_err(|error| tracing::debug!("jj's store is not read: {error}"))
            .ok()
    }
}

async fn changes(checkout: &Checkout, head: &str, trunk: &str) -> Result<Vec<JjChange>> {
    let path = checkout.root.join(".jj/repo");
    // Loading the repo itself may write an index, or an operation that joins two others.
    let loader = RepoLoader::init_from_file_system(&settings("scholion")?, &path, &default_backend_factories())?;
    let last = loader.op_heads_store().get_op_heads().await?.pop().ok_or("there is no operation")?;
    let view = loader.load_operation(&last).await?.view().await?;
    let current = view.get_wc_commit_id(WorkspaceName::DEFAULT).ok_or("there is no current change")?;
    if loader.store().get_commit(current)?.parent_ids().iter().all(|parent| parent.hex() != head) {
        return Err("git has moved on".into());
    }
    let mut changes = Vec::new();
    for entry in checkout.log(&current.hex(), Some(trunk), MOST_CHANGES, &[])? {
        let commit = loader.store().get_commit(&CommitId::try_from_hex(&entry.id).ok_or("bad commit id")?)?;
        changes.push(JjChange {
            id: commit.change_id().reverse_hex().chars().take(ID_LETTERS).collect(),
            subject: entry.message.lines().next().unwrap_or("").to_owned(),
            bookmark: view.local_bookmarks_for_commit(commit.id()).next().map(|(name, _)| name.as_str().to_owned()),
        });
    }
    Ok(changes)
}
