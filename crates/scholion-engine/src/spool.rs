//! Records and handoffs that wait in the workspace, because of a sandbox or an outage.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use scholion_model::{Code, Error, IoContext, Kind, Record, Result, Writer, limits, short, text};
use scholion_vcs::{Checkout, FileLock, SPOOL};
use serde::{Deserialize, Serialize};

use crate::memory::Snippets;
use crate::site::Site;
use crate::{Caller, Engine, Route};

const PUSH_PAUSE: Duration = Duration::from_secs(60);

/// One `record` or `handoff`.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// The task's, when it was written.
    generation: Option<i64>,
    records: Vec<Record>,
    snippets: Snippets,
    needs: Option<Vec<String>>,
}

impl Entry {
    fn hands_task_off(&self) -> bool {
        self.records.first().is_some_and(|first| first.task_id.is_some() && first.handoff.is_some())
    }
}

impl Engine {
    pub(crate) fn spool(
        &self,
        site: &Site,
        records: &[Record],
        snippets: &Snippets,
        needs: Option<Vec<String>>,
    ) -> Result<()> {
        let Some(first) = records.first() else { return Ok(()) };
        // Named so that they sort in the order written.
        let name = format!("{:015}-{}.json", first.created_at.0, short(&first.id));
        let generation = site.task.as_ref().map(|task| task.generation);
        let entry = Entry { generation, records: records.to_vec(), snippets: snippets.clone(), needs };
        let bytes = serde_json::to_vec(&entry).map_err(Error::unexpected)?;
        // An agent rooted in the main checkout may be able to write only there.
        let own = self.folder_checkout().filter(|own| own.shares_repo_with(&site.checkout));
        let mut folders = std::iter::once(&site.checkout).chain(&own).map(|checkout| checkout.root.join(SPOOL));
        let Some(folder) = folders.find(|folder| write_entry(folder, &name, &bytes).is_ok()) else {
            return self.require_writable(if first.handoff.is_some() { "handoff" } else { "record" });
        };
        let folder = folder.display();
        self.warn(match &self.outage {
            Some(outage) => format!("{outage}. This is spooled in {folder}; the next hook or command that reaches the database stores it"),
            None => format!("the store cannot be written from this sandbox, so this is spooled in {folder}; the next hook or command outside it stores it"),
        });
        Ok(())
    }

    /// Stores what waits in any checkout or workspace. What cannot be stored now stays, with a warning.
    pub(crate) fn store_spooled(&self) {
        // A remote that hangs must not hold up every hook and request.
        let age = || self.push_mark().metadata().and_then(|mark| mark.modified()).ok()?.elapsed().ok();
        if self.is_read_only || (self.caller.route != Route::Shell && age().is_some_and(|age| age < PUSH_PAUSE)) {
            return;
        }
        let known =
            self.store.folders(&self.machine).unwrap_or_default().into_iter().map(|(path, _)| PathBuf::from(path));
        let roots: BTreeSet<PathBuf> = known.chain(self.folder_checkout().map(|own| own.root)).collect();
        for root in roots.into_iter().filter(|root| !entries_in(root).is_empty()) {
            if let Err(error) = self.store_spool_of(&root) {
                self.warn(format!("what is spooled in {} was not stored: {error}", root.display()));
            }
        }
    }

    fn store_spool_of(&self, root: &Path) -> Result<()> {
        let place = self.place_at(Checkout::at(root))?;
        let (Some(repo), Some(checkout)) = (&place.repo, &place.checkout) else { return Ok(()) };
        let _lock = FileLock::acquire(&self.settings.home.join("locks/spool"))?;
        // A tracked file came with the repo, from anyone at all.
        let tracked = checkout.tracked(SPOOL)?;
        let is_tracked = |path: &PathBuf| {
            tracked.iter().any(|file| Path::new(file).file_name() == path.file_name() || !file.contains('/'))
        };
        let mut unpushed: Option<Error> = None;
        for path in entries_in(root).into_iter().filter(|path| !is_tracked(path)) {
            let store = |entry: Entry| match repo.upstream.is_some() && entry.hands_task_off() {
                true => unpushed.clone().map_or_else(|| self.push_entry(root, entry), Err),
                false => self.store_entry(root, entry),
            };
            match self.read_entry(&path, &repo.id).and_then(store) {
                // The records behind a handoff need not wait for the remote.
                Err(error) if matches!(error.code, Code::RemoteFailed | Code::ReadOnly) => unpushed = Some(error),
                Err(error) if error.code.exit_code() == Code::BadInput.exit_code() => {
                    fs::rename(&path, path.with_extension("rejected")).doing("rename", &path)?;
                    self.warn(format!("{} was set aside: {error}", path.display()));
                }
                stored => stored.and_then(|()| fs::remove_file(&path).doing("remove", &path))?,
            }
        }
        unpushed.map_or(Ok(()), Err)
    }

    fn push_entry(&self, root: &Path, entry: Entry) -> Result<()> {
        let mark = self.push_mark();
        fs::write(&mark, "").doing("write", &mark)?;
        self.store_entry(root, entry)?;
        fs::remove_file(&mark).doing("remove", &mark)
    }

    /// It is there from when a spooled handoff starts to be pushed until that has worked.
    fn push_mark(&self) -> PathBuf {
        self.settings.home.join("locks/spool-push")
    }

    fn read_entry(&self, path: &Path, repo_id: &str) -> Result<Entry> {
        let bad = |reason: &str| Error::bad_input(reason, "record it again");
        if path.metadata().doing("read", path)?.len() > limits::INPUT_BYTES as u64 {
            return Err(bad("it is over the limit of 256 MiB"));
        }
        let mut entry: Entry =
            serde_json::from_slice(&fs::read(path).doing("read", path)?).map_err(|error| bad(&error.to_string()))?;
        for record in &mut entry.records {
            // Whoever can write in the workspace could have made the file.
            record.authenticated = false;
            record.supersedes = match record.supersedes.as_deref().map(|name| self.record_named(name)).transpose() {
                Err(error) if error.code.exit_code() != Code::Failed.exit_code() => {
                    self.warn(format!("a spooled record supersedes nothing: {error}"));
                    None
                }
                found => found?.map(|old| old.record).filter(|old| old.repo_id == repo_id).map(|old| old.id),
            };
        }
        for record in &entry.records {
            self.check_foreign(record).and(text::check_name("an agent's name", &record.author))?;
            let task = record.task_id.as_ref().map(|id| self.store.task(id)).transpose()?.flatten();
            let is_of_repo = record.repo_id == repo_id && task.is_none_or(|task| task.repo_id == repo_id);
            if !is_of_repo || record.task_id != entry.records[0].task_id || record.verdict.is_some() {
                return Err(bad("no `record` or `handoff` in this repo wrote it"));
            }
        }
        Ok(entry)
    }

    /// As the agent that wrote it, so that its claim is checked.
    fn store_entry(&self, root: &Path, Entry { generation, mut records, snippets, needs }: Entry) -> Result<()> {
        let Some(first) = records.first().cloned() else { return Ok(()) };
        if !self.store.records_with_prefix(&first.id)?.is_empty() {
            return Ok(());
        }
        let writer = Writer { agent: first.author.clone(), session: first.session.clone(), generation };
        let route = Some(self.caller.route).filter(|route| *route != Route::Network).unwrap_or_default();
        let caller = Caller { writer, folder: Some(root.to_owned()), route, ..Caller::default() };
        let author = Self::open_as_is(self.settings.clone(), caller)?;
        let task = first.task_id.as_ref().map(|id| self.store.task(id)).transpose()?.flatten();
        let stored = match &task {
            Some(_) if first.handoff.is_some() => author
                .site(&author.place()?, task.clone())
                .and_then(|mut site| author.write_handoff(&mut site, first, needs)),
            _ => author.write_records(task.as_ref(), &records, &snippets).map(drop),
        };
        let Err(refusal @ Error { code: Code::ClaimLost | Code::WrongState | Code::SecretFound, .. }) = stored else {
            return stored;
        };
        // Nobody is left to try again, so the text is kept as `--no-task` would keep it.
        for record in &mut records {
            record.task_id = None;
            if record.handoff.take().is_some() {
                (record.kind, record.supersedes) = (Kind::Note, None);
            }
        }
        self.warn(format!("what {} spooled went to the repo and not to its task: {refusal}", author.agent()));
        author.write_records(None, &records, &snippets).map(drop)
    }
}

fn write_entry(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    if folder.is_symlink() {
        return Err(std::io::ErrorKind::NotADirectory.into());
    }
    if folder.join(".gitignore").symlink_metadata().is_err() {
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes).and_then(|()| draft.as_file().sync_all())?;
    draft.persist(folder.join(name))?;
    fs::File::open(folder)?.sync_all()
}

/// Oldest first. Links are not followed.
fn entries_in(root: &Path) -> Vec<PathBuf> {
    let folder = root.join(SPOOL);
    let listed = folder.read_dir().into_iter().filter(|_| !folder.is_symlink()).flatten().flatten();
    let files = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
    paths.sort();
    paths
}
