//! Each command, from its arguments to its outcome.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::backup::{self, sha256};
use crate::chains::Chains;
use crate::outcome::Result;
use crate::store::{Access, Store, StorePath};
use crate::{
    Code, DEFAULT_MAX_AGE, Envelope, Failure, Integrity, MAX_AGES, Match, Moment, Pickup, RECORD_BYTES, Reason, Record,
};

pub enum Command {
    Version,
    Init,
    /// It holds the bytes of the input.
    Record(Vec<u8>),
    Show(String),
    List {
        task: Option<String>,
        limit: i64,
    },
    Pickup(PickupArgs),
    Backup(PathBuf),
    Restore(PathBuf),
}

pub struct PickupArgs {
    pub task: Option<String>,
    pub project: Option<String>,
    pub resume: bool,
    pub max_age_seconds: i64,
}

pub struct Outcome {
    pub envelope: Envelope<Value>,
    /// Stable codes.
    pub warnings: Vec<String>,
    pub failure: Option<Failure>,
}

impl Outcome {
    /// This is the outcome for arguments that name no command.
    pub fn of_bad_usage(message: String) -> Self {
        Self {
            envelope: Envelope::new(None, Code::Usage, Value::Null),
            warnings: Vec::new(),
            failure: Some(Code::Usage.because(message)),
        }
    }
}

impl Command {
    fn name(&self) -> &'static str {
        match self {
            Self::Version => "version",
            Self::Init => "init",
            Self::Record(_) => "record",
            Self::Show(_) => "show",
            Self::List { .. } => "list",
            Self::Pickup(_) => "pickup",
            Self::Backup(_) => "backup",
            Self::Restore(_) => "restore",
        }
    }
}

pub fn run(store: &Path, command: &Command) -> Outcome {
    let mut pending = 0;
    let (code, data, failure) = match carry_out(store, command, &mut pending) {
        Ok((code, data)) => (code, data, None),
        Err(failure) => (failure.code, data_of_failure(command, &failure), Some(failure)),
    };
    let warnings = Vec::from_iter((pending > 0 && failure.is_none()).then(|| "pending_files_present".to_owned()));
    Outcome { envelope: Envelope::new(Some(command.name()), code, data), warnings, failure }
}

/// Writes `record` as the next revision of its task, whatever that is by now, and returns its id and its task's key.
/// With no record, it only sees that this would work. A store that is missing is created.
pub fn append(store: &Path, record: Option<Record>) -> Result<Option<(String, String)>> {
    let path = StorePath::new(store)?;
    Store::create(&path, &Default::default())?;
    let store = Store::open(&path, Access::Write)?;
    store.check_room()?;
    let Some(mut record) = record else { return Ok(None) };
    // Two projects may each have a task of that name.
    if store.chains.current(&record.task_key).is_some_and(|other| other.project_key != record.project_key) {
        record.task_key = format!("{}/{}", record.project_key.as_deref().unwrap_or(""), record.task_key);
    }
    let mut record = record.fitted();
    record.predecessor = store.chains.current(&record.task_key).and_then(|current| current.record_id.clone());
    store.append(record).map(|stored| Some((stored.record.id().to_owned(), stored.record.task_key)))
}

fn carry_out(store: &Path, command: &Command, pending: &mut usize) -> Result<(Code, Value)> {
    let path = || StorePath::new(store);
    let mut open = |access: Access| Store::open(&path()?, access).inspect(|store| *pending = store.pending);
    Ok(match command {
        Command::Version => {
            let versions = json!({"package_version": env!("CARGO_PKG_VERSION"), "interface_version": 1, "store_version": 1, "record_version": 1});
            (Code::Version, versions)
        }
        Command::Init => {
            let is_new = Store::create(&path()?, &Default::default())?;
            open(Access::Read).map(|_| (Code::Initialized, json!({ "initialized": is_new })))?
        }
        Command::Record(input) => {
            let record = path().and_then(|_| read_input(input))?;
            let stored = open(Access::Write)?.append(record)?;
            (
                Code::Recorded,
                json!({"record_id": stored.record.id(), "task_key": stored.record.task_key, "sha256": sha256([&*stored.bytes])}),
            )
        }
        Command::Show(id) => (Code::Shown, show(&open(Access::Read)?.chains, id)?),
        Command::List { limit: ..1 | 51.., .. } => return Err(Code::Usage.because("--limit is from 1 to 50")),
        Command::List { task, limit } => {
            (Code::Listed, list(&open(Access::Read)?.chains, task.as_deref(), *limit as usize))
        }
        Command::Pickup(args) => {
            path().and_then(|_| args.check())?;
            let pickup = match args.task.is_some() || args.resume {
                true => pick_up(&open(Access::Read)?.chains, args),
                false => args.provisional(Match::None, Integrity::Unknown, Reason::NoTaskContext.as_str()),
            };
            (pickup.code(), json!(pickup))
        }
        Command::Backup(file) => {
            let opened = open(Access::Read)?;
            let folder = std::path::absolute(file)?.parent().and_then(|folder| folder.canonicalize().ok());
            if folder.is_some_and(|folder| folder.starts_with(store)) {
                return Err(Code::Usage.because("a backup must be outside the store"));
            }
            // Writers need not wait for the disk too.
            let chains = opened.unlock();
            (Code::BackedUp, json!({"records": chains.by_id.len(), "sha256": backup::write(&chains, file)?}))
        }
        Command::Restore(file) => {
            let (path, (chains, sha256)) = (path()?, backup::read(file)?);
            if !Store::create(&path, &chains.by_id)? {
                return Err(Code::Conflict.because("something is at that path already, and restore never overwrites"));
            }
            (Code::Restored, json!({"records": chains.by_id.len(), "sha256": sha256}))
        }
    })
}

fn data_of_failure(command: &Command, failure: &Failure) -> Value {
    let integrity = match failure.code {
        Code::StoreMissing => Integrity::Missing,
        code if code.exit_code() == Code::StoreInvalid.exit_code() => Integrity::Invalid,
        _ => Integrity::Unknown,
    };
    match command {
        Command::Pickup(args) => json!(args.provisional(Match::None, integrity, failure.code.as_str())),
        _ => failure.candidate.as_ref().map_or(Value::Null, |id| json!({ "candidate_record_id": id })),
    }
}

fn read_input(input: &[u8]) -> Result<Record> {
    let record =
        if input.len() > RECORD_BYTES { Err(format!("it is over {RECORD_BYTES} bytes")) } else { Record::read(input) };
    let is_new = |record: &Record| record.record_id.is_none() && record.created_at.is_none();
    let record = record.and_then(|record| {
        Some(record).filter(is_new).ok_or_else(|| "`record_id` and `created_at` are the store's to add".to_owned())
    });
    record.map_err(|fault| Code::InvalidInput.because(format!("the input is not a valid record: {fault}")))
}

fn show(chains: &Chains, id: &str) -> Result<Value> {
    let stored = chains.by_id.get(id).ok_or_else(|| Code::NotFound.because("no record has that id"))?;
    let Pickup { record, recency, acceptance, reasons, .. } =
        Pickup::of_record(Moment::now(), DEFAULT_MAX_AGE, Match::Task, &stored.record);
    let (current, sha256) = (chains.is_current(&stored.record), sha256([&*stored.bytes]));
    Ok(
        json!({"record": record, "current": current, "sha256": sha256, "recency": recency, "acceptance": acceptance, "reasons": reasons}),
    )
}

fn list(chains: &Chains, task: Option<&str>, limit: usize) -> Value {
    let mut records: Vec<&Record> = chains
        .by_id
        .values()
        .map(|stored| &stored.record)
        .filter(|record| task.is_none_or(|task| task == record.task_key))
        .collect();
    records.sort_by_key(|record| std::cmp::Reverse((record.created_at, record.id())));
    let row = |record: &&Record| {
        let Record { record_id, task_key, project_key, title, status, created_at, .. } = record;
        json!({
            "record_id": record_id, "task_key": task_key, "project_key": project_key, "title": title, "status": status,
            "created_at": created_at, "current": chains.is_current(record),
        })
    };
    let rows: Vec<Value> = records.iter().take(limit).map(row).collect();
    json!({"records": rows, "returned": rows.len(), "matching_total": records.len(), "truncated": records.len() > limit})
}

fn pick_up(chains: &Chains, args: &PickupArgs) -> Pickup {
    let (found, matched, missing): (Vec<&Record>, _, _) = match &args.task {
        Some(task) => (Vec::from_iter(chains.current(task)), Match::Task, Reason::TaskMissing),
        // Stale and finished tasks count too: leaving one out would make up a unique match.
        None => (
            chains.all_current().filter(|record| record.project_key == args.project).collect(),
            Match::ProjectUnique,
            Reason::ProjectMissing,
        ),
    };
    match *found {
        [record] => Pickup::of_record(Moment::now(), args.max_age_seconds, matched, record),
        [] => args.provisional(Match::None, Integrity::Valid, missing.as_str()),
        _ => args.provisional(Match::Ambiguous, Integrity::Valid, Reason::MultipleTasks.as_str()),
    }
}

impl PickupArgs {
    fn check(&self) -> Result<()> {
        match self.project.is_some() == self.resume {
            false => Err(Code::Usage.because("--project and --resume go together")),
            true if !MAX_AGES.contains(&self.max_age_seconds) => {
                Err(Code::Usage.because("--max-age-seconds is from 1 to 2592000"))
            }
            true => Ok(()),
        }
    }

    fn provisional(&self, matched: Match, integrity: Integrity, reason: &str) -> Pickup {
        Pickup::provisional(Moment::now(), self.max_age_seconds, matched, integrity, reason)
    }
}
