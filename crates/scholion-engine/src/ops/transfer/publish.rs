//! Adding to a remote's memory, and taking out of it what was purged or is private.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use scholion_model::{Code, Convention, Error, IoContext, Record, Result, TaskState, short};
use scholion_vcs::{MEMORY_REF, RemoteMemory};
use tempfile::TempDir;

use crate::context::Context;
use crate::ops::transfer::line::{FORMAT, Key, Line, key_of};
use crate::ops::transfer::line_file::LineFile;
use crate::ops::transfer::memory_ref::{Ends, ExchangeReply, ExchangeRequest, as_pulled, shown};
use crate::ops::transfer::{export, memory_ref};
use crate::records::private::PrivatePaths;
use crate::records::reader::TASK_BRANCH;

const TRIES: usize = 20;
/// Git holds a whole file in memory, so each has about this much.
const FILE_BYTES: usize = 2 << 20;
/// These are the types of the lines that a tombstone can name.
const ERASABLE: [&str; 6] = ["record", "snippet", "dispute", "confirmation", "retirement", "convention"];

pub(crate) fn push_memory(cx: &Context, request: &ExchangeRequest) -> Result<ExchangeReply> {
    let (repo, checkout, remote) = memory_ref::exchange_ends(cx, request)?;
    let reply = publish(cx, (&repo, &checkout, &remote), true, &|_| false, request.dry_run)?;
    cx.store.write_unless(request.dry_run, || memory_ref::note_remote(cx, &repo, &remote))?;
    Ok(reply)
}

/// Takes out of the remote's memory what has been purged on either side or `is_to_erase`. With `sends_own`, it also
/// adds what the store has.
pub(crate) fn publish(
    cx: &Context,
    ends @ (repo, _, remote): Ends<'_>,
    sends_own: bool,
    is_to_erase: &dyn Fn(&Line) -> bool,
    dry_run: bool,
) -> Result<ExchangeReply> {
    let private = PrivatePaths::of(cx, Some(&repo.id))?;
    for _ in 0..TRIES {
        let mut survey = Survey { dead: cx.store.tombstones()?.into_iter().collect(), ..Survey::default() };
        let (memory, shared) = memory_ref::fetch(cx, ends, |line| {
            survey.see(line, &private, is_to_erase(line));
            Ok(())
        })?;
        let known = shared.entries.iter().map(|entry| (entry.key, entry.is_final)).collect();
        let mut outgoing = Outgoing::new(cx, known, &survey.dead)?;
        let has_private_text = survey.has_private_diff
            || survey.withheld.iter().any(|key| outgoing.known.contains_key(key) && !survey.public.contains(key));
        let is_there = |id: &String| ERASABLE.iter().any(|noun| outgoing.known.contains_key(&key_of(noun, id)));
        let must_start_afresh = has_private_text || survey.dead.iter().any(is_there);
        if must_start_afresh {
            outgoing.copy_survivors(cx, &shared, &private)?;
        }
        drop(shared);

        for id in &survey.dead {
            outgoing.add(&Line::Tombstone { id: id.clone() })?;
        }
        if sends_own {
            cx.store.read(|| {
                export::each_line_but_snippets(cx, repo, &private, &mut |line| outgoing.add_own(cx, line, &private))
            })?;
        }
        let is_current = outgoing.reply.counts.is_empty() && !must_start_afresh;
        if dry_run || is_current || outgoing.push(cx, &memory, must_start_afresh)? {
            if has_private_text && !dry_run {
                cx.warn("the remote's memory held text of files that git ignores or encrypts; it is taken out, but rotate any secret in them");
            }
            return Ok(ExchangeReply { remote: shown(remote), ..outgoing.reply });
        }
    }
    Err(Error::new(Code::GitFailed, format!("{MEMORY_REF} kept moving on {}", shown(remote)), "run the command again"))
}

/// What the remote's lines say of what must go.
#[derive(Default)]
struct Survey {
    dead: BTreeSet<String>,
    /// Some anchor has each of these snippets in a public file, and each of the withheld ones in a private file.
    public: HashSet<Key>,
    withheld: HashSet<Key>,
    has_private_diff: bool,
}

impl Survey {
    fn see(&mut self, line: &Line, private: &PrivatePaths, is_to_erase: bool) {
        if is_to_erase || matches!(line, Line::Tombstone { .. }) {
            self.dead.extend(line.ids().first().map(|id| (*id).to_owned()));
        }
        let public = private.public_snippets(line.anchors());
        for hash in line.snippets() {
            if public.contains(&hash) { &mut self.public } else { &mut self.withheld }.insert(key_of("snippet", &hash));
        }
        if let Line::Record(record) = line {
            self.has_private_diff |= record.diff.iter().any(|part| private.contains(&part.path));
        }
    }
}

/// The files of one push, as they are written.
struct Outgoing<'a> {
    /// The remote will have each of these lines, and it is noted whether in its final form.
    known: HashMap<Key, bool>,
    dead: &'a BTreeSet<String>,
    folder: TempDir,
    files: Vec<PathBuf>,
    unwritten: String,
    reply: ExchangeReply,
}

impl<'a> Outgoing<'a> {
    fn new(cx: &Context, known: HashMap<Key, bool>, dead: &'a BTreeSet<String>) -> Result<Self> {
        let scratch = cx.scratch();
        let folder =
            fs::create_dir_all(&scratch).and_then(|()| tempfile::tempdir_in(&scratch)).doing("write in", &scratch)?;
        Ok(Self { known, dead, folder, files: Vec::new(), unwritten: String::new(), reply: ExchangeReply::default() })
    }

    /// Starts afresh with the remote's lines, less what is dead or private and what belonged to nothing else.
    fn copy_survivors(&mut self, cx: &Context, shared: &LineFile, private: &PrivatePaths) -> Result<()> {
        self.known.clear();
        let mut public = HashSet::new();
        shared.each(cx, |entry, mut line| {
            if matches!(line, Line::Snippet { .. }) || !self.is_wanted(&line) {
                return Ok(());
            }
            public.extend(
                private
                    .public_snippets(line.anchors())
                    .iter()
                    .filter(|it| !self.dead.contains(*it))
                    .map(|it| key_of("snippet", it)),
            );
            self.known.insert(entry.key, entry.is_final);
            // A line is copied as it is where it can be, since a later version may have put more in it.
            let is_changed =
                if let Line::Record(record) = &mut line { private.withhold(&mut record.diff) } else { false };
            self.write(&if is_changed {
                serde_json::to_string(&line).map_err(Error::unexpected)?
            } else {
                shared.text(entry)?
            })
        })?;
        for entry in shared.entries.iter().filter(|entry| entry.stage.is_none() || public.contains(&entry.key)) {
            self.known.insert(entry.key, true);
            self.write(&shared.text(entry)?)?;
        }
        Ok(())
    }

    fn is_wanted(&self, line: &Line) -> bool {
        let ids = line.ids();
        let is_dead = !matches!(line, Line::Tombstone { .. }) && ids.iter().any(|id| self.dead.contains(*id));
        !is_dead && ids.get(1).is_none_or(|record| self.known.contains_key(&key_of("record", record)))
    }

    fn add_own(&mut self, cx: &Context, line: Line, private: &PrivatePaths) -> Result<()> {
        let Some(line) = for_others(cx, line)?.filter(|line| self.is_wanted(line)) else { return Ok(()) };
        for hash in private.public_snippets(line.anchors()) {
            if !self.known.contains_key(&key_of("snippet", &hash)) {
                cx.store.snippet(&hash)?.map_or(Ok(()), |text| self.add(&Line::Snippet { hash, text }))?;
            }
        }
        self.add(&line)
    }

    /// Adds the line if it is new, or tells of a landing or a removal that is.
    fn add(&mut self, line: &Line) -> Result<()> {
        let key = line.key();
        let is_news = self.known.get(&key).is_none_or(|is_final| !is_final && line.is_final());
        if !is_news || !self.is_wanted(line) {
            return Ok(());
        }
        self.known.insert(key, line.is_final());
        self.reply.note(line);
        self.write(&serde_json::to_string(line).map_err(Error::unexpected)?)
    }

    fn write(&mut self, line: &str) -> Result<()> {
        self.unwritten.extend([line, "\n"]);
        if self.unwritten.len() < FILE_BYTES { Ok(()) } else { self.end_file() }
    }

    fn end_file(&mut self) -> Result<()> {
        let path = self.folder.path().join(self.files.len().to_string());
        fs::write(&path, std::mem::take(&mut self.unwritten)).doing("write", &path)?;
        self.files.push(path);
        Ok(())
    }

    fn push(&mut self, cx: &Context, memory: &RemoteMemory<'_>, starts_afresh: bool) -> Result<bool> {
        if !self.unwritten.is_empty() {
            self.end_file()?;
        }
        let taken: BTreeSet<&str> = memory.names().filter(|_| !starts_afresh).collect();
        let names = (1..).map(|number| format!("memory-{number:06}.jsonl")).filter(|name| !taken.contains(&**name));
        let mut files: Vec<(String, PathBuf)> = names.zip(self.files.iter().cloned()).collect();
        let format = self.folder.path().join("format");
        fs::write(&format, format!("{FORMAT}\n")).doing("write", &format)?;
        files.push(("format".to_owned(), format));
        memory.push(&files, !starts_afresh, cx.agent())
    }
}

/// The line as another machine can use it. Tasks stay here, so a record of one says instead whether it has landed.
fn for_others(cx: &Context, line: Line) -> Result<Option<Line>> {
    let mut record = match line {
        Line::Record(record) if record.is_unconfirmed() => return Ok(None),
        Line::Record(record) => {
            Record { repo_id: String::new(), session: None, authenticated: false, ..as_pulled(record) }
        }
        Line::Convention(rule) => return Ok(Some(Line::Convention(Convention { repo_id: String::new(), ..rule }))),
        line => return Ok(Some(line)),
    };
    let Some(task) = record.task_id.take().map(|id| cx.store.task(&id)).transpose()?.flatten() else {
        return Ok(Some(Line::Record(record)));
    };
    // The task is named by its id, since no purge could take its title back from other machines.
    record.branch = Some(format!("{TASK_BRANCH}{}", short(&task.id)));
    if task.state != TaskState::Merged {
        (record.base, record.head) = (task.base.clone(), task.base);
    }
    Ok(record.is_lesson().then_some(Line::Record(record)))
}
