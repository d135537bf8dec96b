//! The store on disk: `store.json`, `.lock`, and a file in `records/` for each revision.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::chains::{Chains, MOST_RECORDS, Stored};
use crate::folder::Folder;
use crate::outcome::Result;
use crate::record::{RECORD_BYTES, is_record_id, read_object};
use crate::{Code, Failure, Moment, Record};

const MARKER: &str = "store.json";
const LOCK: &str = ".lock";
const RECORDS: &str = "records";
const PENDING: &str = ".pending-";
const MARKER_TEXT: &str = "{\n  \"record_version\": 1,\n  \"store_version\": 1\n}\n";
const MARKER_BYTES: usize = 256;
const MOST_ENTRIES: usize = 1024;
const PATIENCE: Duration = Duration::from_secs(2);

/// The folders from the root down to a store.
pub(crate) struct StorePath<'a>(Vec<&'a OsStr>);

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A store that has been checked whole, and stays as it is while this holds its lock.
pub(crate) struct Store {
    records: Folder,
    pub(crate) chains: Chains,
    /// How many files an interrupted writer has left. They are never read, and never removed.
    pub(crate) pending: usize,
    _lock: File,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Marker {
    record_version: i64,
    store_version: i64,
}

impl<'a> StorePath<'a> {
    pub(crate) fn new(path: &'a Path) -> Result<Self> {
        let names: Vec<&OsStr> = path
            .as_os_str()
            .as_bytes()
            .split(|&byte| byte == b'/')
            .filter(|name| !name.is_empty())
            .map(OsStr::from_bytes)
            .collect();
        if !path.is_absolute() || names.is_empty() || names.iter().any(|name| *name == "." || *name == "..") {
            return Err(Code::Usage
                .because("name the store by an absolute path with no `.` or `..`, in --store or AV_RELAY_STORE"));
        }
        Ok(Self(names))
    }

    fn name(&self) -> &OsStr {
        self.0.last().copied().unwrap_or_default()
    }
}

impl Store {
    /// Makes a store of these files, by id. False if something is at that path already; it is left as it is.
    pub(crate) fn create(path: &StorePath<'_>, files: &BTreeMap<String, Stored>) -> Result<bool> {
        let parent = Folder::parent_of(&path.0)?
            .ok_or_else(|| Code::Unavailable.because("the store's parent folder is missing"))?;
        let Some(root) = parent.create_folder(path.name())? else { return Ok(false) };
        let _lock = lock(root.create(LOCK, b"")?, Access::Write)?;
        let records = root.create_folder(RECORDS.as_ref())?.ok_or_else(incomplete)?;
        files.iter().try_for_each(|(id, stored)| records.create(&format!("{id}.json"), &stored.bytes).map(drop))?;
        records.sync().and_then(|()| root.sync())?;
        // The marker comes last, so that a store which was cut short is never taken for a whole one.
        root.create(MARKER, MARKER_TEXT.as_bytes())?;
        root.sync().map(|()| true)
    }

    pub(crate) fn open(path: &StorePath<'_>, access: Access) -> Result<Self> {
        let root = Folder::parent_of(&path.0)?.map(|parent| parent.folder(path.name())).transpose()?.flatten();
        let root = root.ok_or_else(|| Code::StoreMissing.because("there is no store at that path"))?;
        let names = root.names(3)?;
        if names.iter().any(|name| ![MARKER, LOCK, RECORDS].contains(&name.as_str())) {
            return Err(Code::StoreInvalid.because("the folder holds something that is no part of a store"));
        } else if names.len() < 3 {
            return Err(incomplete());
        }
        let examine = |name: &str, most_bytes: usize| {
            root.examine(name, most_bytes)
                .and_then(|stat| if stat.st_nlink == 1 { Ok(stat) } else { Err(linked(name)) })
        };
        if examine(LOCK, usize::MAX)?.st_size > 0 {
            return Err(Code::StoreInvalid.because("the lock file is not empty"));
        }
        let lock = lock(root.open(LOCK)?, access)?;
        let marker = root.read(MARKER, &examine(MARKER, MARKER_BYTES)?)?;
        let marker: Marker =
            read_object(&marker).map_err(|fault| Code::StoreInvalid.because(format!("{MARKER}: {fault}")))?;
        if (marker.store_version, marker.record_version) != (1, 1) {
            return Err(Code::IncompatibleVersion.because("the store is not of version 1"));
        }
        let records = root.folder(RECORDS.as_ref())?.ok_or_else(incomplete)?;
        let (chains, pending) = read_records(&records)?;
        Ok(Self { records, chains, pending, _lock: lock })
    }

    pub(crate) fn unlock(self) -> Chains {
        self.chains
    }

    /// A record has two names for a moment.
    pub(crate) fn check_room(&self) -> Result<()> {
        let count = self.chains.by_id.len();
        if count >= MOST_RECORDS || count + self.pending + 2 > MOST_ENTRIES {
            return Err(Code::LimitExceeded.because(format!("the store is full: it takes {MOST_RECORDS} records")));
        }
        Ok(())
    }

    /// Publishes the record as its task's next revision. Open the store for writing first.
    pub(crate) fn append(&self, mut record: Record) -> Result<Stored> {
        self.chains.check_successor(&record)?;
        self.check_room()?;
        let id = uuid::Uuid::new_v4().to_string();
        if self.chains.by_id.contains_key(&id) {
            return Err(Code::IdCollision.because("the new record's id is taken"));
        }
        (record.record_id, record.created_at) = (Some(id.clone()), Some(Moment::now()));
        let bytes = record.to_file();
        if bytes.len() > RECORD_BYTES {
            return Err(Code::InvalidInput.because(format!("stored, the record would be over {RECORD_BYTES} bytes")));
        }
        let (records, draft) = (&self.records, format!("{PENDING}{id}"));
        records.create(&draft, &bytes)?;
        records.link(&draft, &format!("{id}.json")).inspect_err(|_| _ = records.remove(&draft))?;
        records.sync().and_then(|()| records.remove(&draft)).and_then(|()| records.sync()).map_err(|failure| {
            Failure {
                candidate: Some(id.clone()),
                ..Code::CommitUnknown.because(format!("record {id} may not be on the disk: {}", failure.message))
            }
        })?;
        Ok(Stored { record, bytes })
    }
}

/// Also returns how many pending files there are.
fn read_records(records: &Folder) -> Result<(Chains, usize)> {
    let names = records.names(MOST_ENTRIES)?;
    let too_many =
        || Code::LimitExceeded.because(format!("the store holds over {MOST_RECORDS} records or {MOST_ENTRIES} files"));
    if names.len() > MOST_ENTRIES {
        return Err(too_many());
    }
    let (mut drafts, mut published) = (BTreeMap::new(), BTreeMap::new());
    for name in &names {
        let (kind, id) = name
            .strip_prefix(PENDING)
            .map_or((&mut published, name.strip_suffix(".json")), |id| (&mut drafts, Some(id)));
        let stray = || Code::StoreInvalid.because("`records` holds something that is not a record");
        kind.insert(id.filter(|id| is_record_id(id)).ok_or_else(stray)?, (name, records.examine(name, RECORD_BYTES)?));
    }
    if published.len() > MOST_RECORDS {
        return Err(too_many());
    }
    // A writer that was killed between linking and unlinking leaves both names on one file.
    for (own, other) in [(&published, &drafts), (&drafts, &published)] {
        for (id, (name, stat)) in own {
            let is_paired =
                other.get(id).is_some_and(|(_, twin)| (twin.st_dev, twin.st_ino) == (stat.st_dev, stat.st_ino));
            if stat.st_nlink != if is_paired { 2 } else { 1 } {
                return Err(linked(name));
            }
        }
    }
    let files = published.iter().map(|(id, (name, stat))| Ok(((*id).to_owned(), records.read(name, stat)?)));
    Ok((Chains::read(files)?, drafts.len()))
}

fn lock(file: File, access: Access) -> Result<File> {
    let started = Instant::now();
    loop {
        match if matches!(access, Access::Read) { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(2))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(Code::Busy.because("another process has held the store for 2 seconds"));
            }
        }
    }
}

fn incomplete() -> Failure {
    Code::StoreIncomplete
        .because("the folder is there, but is not a whole store; `init` takes only a path that does not exist")
}

fn linked(name: &str) -> Failure {
    Code::StoreUnsafe.because(format!("{name} has a hard link elsewhere"))
}
