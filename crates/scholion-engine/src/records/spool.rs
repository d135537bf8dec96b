//! Records and handoffs that wait in the workspace, because of a sandbox or an outage.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use scholion_model::{Error, Record, Result, short};
use scholion_vcs::SPOOL;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::anchors::Snippets;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;

/// One `record` or `handoff`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The task's, when it was written.
    pub(crate) generation: Option<i64>,
    pub(crate) records: Vec<Record>,
    pub(crate) snippets: Snippets,
    pub(crate) needs: Option<Vec<String>>,
}

impl Entry {
    pub(crate) fn hands_task_off(&self) -> bool {
        self.records.first().is_some_and(|first| first.task_id.is_some() && first.handoff.is_some())
    }
}

pub(crate) fn spool(
    cx: &Context,
    working_copy: &WorkingCopy,
    records: &[Record],
    snippets: &Snippets,
    needs: Option<Vec<String>>,
) -> Result<()> {
    let Some(first) = records.first() else { return Ok(()) };
    // Entries are named so that they sort in the order written.
    let name = format!("{:015}-{}.json", first.created_at.0, short(&first.id));
    let generation = working_copy.task.as_ref().map(|task| task.generation);
    let entry = Entry { generation, records: records.to_vec(), snippets: snippets.clone(), needs };
    let bytes = serde_json::to_vec(&entry).map_err(Error::unexpected)?;
    // An agent rooted in the main checkout may be able to write only there.
    let own = location::folder_checkout(cx).filter(|own| own.shares_repo_with(&working_copy.checkout));
    let mut folders = std::iter::once(&working_copy.checkout).chain(&own).map(|checkout| checkout.root.join(SPOOL));
    let Some(folder) = folders.find(|folder| write_entry(folder, &name, &bytes).is_ok()) else {
        return cx.require_writable(if first.handoff.is_some() { "handoff" } else { "record" });
    };
    let folder = folder.display();
    cx.warn(match &cx.outage {
        Some(outage) => format!("{outage}. This is spooled in {folder}; the next hook or command that reaches the database stores it"),
        None => format!("the store cannot be written from this sandbox, so this is spooled in {folder}; the next hook or command outside it stores it"),
    });
    Ok(())
}

fn write_entry(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    if folder.is_symlink() {
        return Err(std::io::ErrorKind::NotADirectory.into());
    }
    if folder.join(".gitignore").symlink_metadata().is_err() {
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    scholion_model::replace_file(&folder.join(name), |file| file.write_all(bytes))
}

/// The oldest comes first, and links are not followed.
pub(crate) fn entries_in(root: &Path) -> Vec<PathBuf> {
    let folder = root.join(SPOOL);
    let listed = folder.read_dir().into_iter().filter(|_| !folder.is_symlink()).flatten().flatten();
    let files = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
    paths.sort();
    paths
}
