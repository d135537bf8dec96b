//! Reading an export, a list of records, notes files or git's reverts into the store, all or nothing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use scholion_code::{file_name, fingerprint_bytes};
use scholion_model::{Error, Record, Result, text};
use scholion_pack::ShownRecord;
use serde::Serialize;

use crate::context::Context;
use crate::ops::json_lines;
use crate::ops::record::RecordRequest;
use crate::ops::transfer::draft::Draft;
use crate::ops::transfer::line::{FORMAT, Line};
use crate::ops::transfer::mentions::Mentions;
use crate::ops::transfer::notes::{Note, Reading};
use crate::ops::transfer::{erase, import_line, notes, reimport, reverts};
use crate::records::anchors::{Resolver, Snippets};
use crate::records::draft::NewRecord;
use crate::records::reader::Reader;
use crate::records::{draft, index, storing};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::read;

/// This is the source of what comes from no file. Two such imports have nothing to do with each other.
const STANDARD_INPUT: &str = "standard input";

#[derive(Debug, Default)]
pub struct ImportRequest {
    pub files: Vec<ImportFile>,
    /// Turn the reverts in the checkout's history into dead ends.
    pub history: bool,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct ImportFile {
    /// It is `None` for standard input.
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
    /// It was found in a folder, and not named by itself.
    pub is_in_folder: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ImportReply {
    /// How many lines of each type were new.
    pub added: BTreeMap<&'static str, usize>,
    /// How many were in the store already, or have been purged from it.
    pub skipped: usize,
    /// The new records that came from notes, lists or history.
    pub records: Vec<ShownRecord>,
    /// How many things of each sort were read and not imported.
    pub left_out: BTreeMap<&'static str, usize>,
}

/// All that the files of one import hold.
#[derive(Default)]
struct Read {
    /// These are the lines of exports, with their numbers.
    lines: Vec<(usize, Line)>,
    drafts: Vec<Draft>,
    /// Each notes file, or issue in a file of them, has what it was read as.
    readings: BTreeMap<String, Reading>,
}

/// Adds what the store does not have. What it has is left as it is.
pub(crate) fn import(cx: &Context, request: &ImportRequest) -> Result<ImportReply> {
    cx.require_writable("")?;
    let mut read = Read::default();
    for file in &request.files {
        let source = source_name(cx, file);
        let result = read_file(cx, file, &source, &mut read);
        result.map_err(|error| if request.files.len() > 1 { error.at(&source) } else { error })?;
    }
    let (Read { mut lines, mut drafts, readings }, mut reply) = (read, ImportReply::default());
    readings
        .values()
        .flat_map(|reading| &reading.left_out)
        .for_each(|noun| *reply.left_out.entry(noun).or_default() += 1);
    let (mut records, mut snippets, mut repo_id) = (Vec::new(), Snippets::new(), String::new());
    let mut root = PathBuf::new();
    if request.history || !drafts.is_empty() || !readings.is_empty() {
        let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
        if request.history {
            let found = reverts::reverts(cx, &working_copy)?;
            found.left_out.into_iter().for_each(|noun| *reply.left_out.entry(noun).or_default() += 1);
            reply.skipped += found.known;
            drafts.extend(found.drafts);
        }
        (records, snippets) = prepare_drafts(cx, &working_copy, &drafts)?;
        (repo_id, root) = (working_copy.repo.id, working_copy.checkout.root);
    }
    // An edited file may have a line before the one it refers to.
    lines.sort_by_key(|(_, line)| line.stage());
    let erased = erase::newly_erased(cx, lines.iter().map(|(_, line)| line))?;
    let reply = cx.store.write_unless(request.dry_run, || {
        for (number, line) in lines {
            import_and_count(cx, number, line, &mut reply)?;
        }

        if reply.added.contains_key("tombstone") {
            erase::close_gaps(cx)?;
        }
        for of_source in records.chunk_by(|a, b| a.source == b.source) {
            let source = of_source[0].source.as_deref().unwrap_or("");
            let new = match readings.get(source).filter(|_| source != STANDARD_INPUT) {
                Some(reading) => reimport::new_and_edited(cx, &root, source, reading.is_one_note, of_source.to_vec())?,
                None => of_source.to_vec(),
            };
            reply.skipped += of_source.len() - new.len();
            for record in new {
                let stored = import_record(cx, record, &snippets)?;
                reply.count("record", stored.is_some());
                reply.records.extend(stored.map(|record| Reader::show_new(cx, &record, None)).transpose()?);
            }
        }
        for (source, reading) in &readings {
            if let Some(reason) = &reading.ended {
                (0..reimport::retire_ended(cx, &repo_id, source, reason)?)
                    .for_each(|_| reply.count("retirement", true));
            } else if !reading.is_one_note
                && !reading.notes.is_empty()
                && (source != STANDARD_INPUT || !reading.globs.is_empty())
            {
                let [added, known] = reimport::update_conventions(cx, &repo_id, source, reading)?;
                (0..added + known).for_each(|at| reply.count("convention", at < added));
            }
        }
        Ok(reply)
    })?;
    if !request.dry_run && reply.added.contains_key("tombstone") {
        erase::scrub_or_warn(cx, &erased)?;
    }
    Ok(reply)
}

/// Returns its path from the top of the repo, or else its name.
fn source_name(cx: &Context, file: &ImportFile) -> String {
    let Some(path) = &file.path else { return STANDARD_INPUT.to_owned() };
    let inside = path.canonicalize().ok().zip(location::folder_checkout(cx));
    let inside = inside.and_then(|(path, checkout)| Some(path.strip_prefix(&checkout.root).ok()?.to_str()?.to_owned()));
    inside.unwrap_or_else(|| file_name(&path.to_string_lossy()).to_owned())
}

fn read_file(cx: &Context, file: &ImportFile, source: &str, read: &mut Read) -> Result<()> {
    let text = text::decode(&file.bytes)
        .ok_or_else(|| Error::bad_input("the input is not text", "name a notes file, or what `av export` wrote"))?;
    if !is_json(source, &text) {
        let reading = notes::read(&text, file_name(source), file.is_in_folder);
        if reading == Reading::default() && !file.is_in_folder {
            cx.warn(format!("{source} holds nothing to import"));
        }
        read.add(source.to_owned(), reading);
        return Ok(());
    }
    json_lines::read(&file.bytes, |number, value| {
        if let Some((id, reading)) = notes::beads_line(&value) {
            read.add(format!("{source}#{}", text::cut_at_word(&text::one_line(&id), 80)), reading);
        } else if value.get("type").is_some() && (value.get("id").is_some() || value.get("summary").is_none()) {
            let bad = |error: serde_json::Error| {
                Error::bad_input(error.to_string(), "import the whole file as `av export` wrote it")
            };
            read.lines.push((number, serde_json::from_value(value).map_err(bad)?));
        } else {
            let new = RecordRequest::read_record(value, &mut |warning| cx.warn(warning))?;
            let mentions = Vec::from_iter(new.anchors.is_empty().then(|| format!("{}\n{}", new.summary, new.body)));
            let new = NewRecord { line: Some(number), ..new };
            read.drafts.push(Draft { new, source: source.to_owned(), mentions, diff: Vec::new() });
        }
        Ok(())
    })
}

impl Read {
    /// Notes that come with globs become conventions, and so no drafts.
    fn add(&mut self, source: String, reading: Reading) {
        for Note { kind, summary, body, heading, line } in reading.notes.iter().filter(|_| reading.globs.is_empty()) {
            let mentions = vec![format!("{summary}\n{body}"), heading.clone()];
            let (kind, summary, body) = (kind.to_string(), summary.clone(), body.clone());
            let new = NewRecord { kind, summary, body, line: Some(*line), ..NewRecord::default() };
            self.drafts.push(Draft { new, source: source.clone(), mentions, diff: Vec::new() });
        }
        self.readings.insert(source, reading);
    }
}

/// They belong to no task, branch or session, and are anchored on the code as it is now.
fn prepare_drafts(cx: &Context, working_copy: &WorkingCopy, drafts: &[Draft]) -> Result<(Vec<Record>, Snippets)> {
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let (view, disk) = (
            index::code_view(cx, &indexes.code, working_copy)?,
            Files::on_disk(&working_copy.checkout, Some(&indexes.code)),
        );
        let (mentions, mut resolver) = (Mentions::new(&view), Resolver::new(cx, working_copy, &disk)?);
        let (mut records, mut anchored) = (Vec::new(), BTreeMap::new());
        for Draft { new, source, mentions: texts, diff } in drafts {
            let with_source =
                |error: Error| error.at(new.line.map_or(source.clone(), |line| format!("{source}, line {line}")));
            let mut record = draft::check_record(cx, working_copy, new).map_err(with_source)?;
            let mut specs = Vec::new();
            for typed in &new.anchors {
                specs.extend(
                    resolver
                        .resolve(typed)
                        .inspect_err(|error| cx.warn(format!("{}, and was left out", with_source(error.clone())))),
                );
            }
            specs.extend(mentions.of_parts(diff)?);
            for text in texts {
                specs.extend(if specs.is_empty() { mentions.in_text(text, source)? } else { Vec::new() });
            }
            for spec in specs {
                let key = spec.to_string();
                let anchor = anchored.get(&key).cloned().map_or_else(|| resolver.anchor(&spec), Ok)?;
                record.anchors.extend((!record.anchors.contains(&anchor)).then(|| anchor.clone()));
                anchored.insert(key, anchor);
            }
            records.push(Record {
                branch: None,
                base: None,
                session: None,
                source: Some(source.clone()),
                diff: diff.clone(),
                ..record
            });
        }
        Ok((records, resolver.snippets))
    })
}

/// Its id comes of what it says, so it is one record in every clone, and stays purged once it has been.
fn import_record(cx: &Context, mut record: Record, snippets: &Snippets) -> Result<Option<Record>> {
    record.id = Record { diff: Vec::new(), ..record.clone() }.identity();
    if cx.store.record(&record.id)?.is_some_and(|other| other.repo_id != record.repo_id) {
        record.id = fingerprint_bytes([&*record.repo_id, &record.id].concat().as_bytes());
    }
    if cx.store.is_erased(&record.id)? || !storing::add_record(cx, &record)? {
        return Ok(None);
    }
    let used = Line::Record(record.clone())
        .snippets()
        .into_iter()
        .filter_map(|hash| Some((hash.clone(), snippets.get(&hash)?.clone())));
    storing::store_snippets(cx, &used.collect())?;
    Ok(Some(record))
}

/// Stores one line of an export. Its header is not counted, and an error names the line's number.
pub(crate) fn import_and_count(cx: &Context, number: usize, line: Line, reply: &mut ImportReply) -> Result<()> {
    if !matches!(line, Line::Export { format: ..=FORMAT }) {
        let noun = line.noun();
        reply.count(noun, import_line::import_line(cx, line).map_err(|error| error.at(format!("line {number}")))?);
    }
    Ok(())
}

impl ImportReply {
    fn count(&mut self, noun: &'static str, is_new: bool) {
        *if is_new { self.added.entry(noun).or_default() } else { &mut self.skipped } += 1;
    }
}

/// A notes file may start with a link, which starts like an array.
fn is_json(name: &str, text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || "[\u{feff}".contains(c));
    [".json", ".jsonl", ".ndjson"].iter().any(|end| name.to_lowercase().ends_with(end))
        || start.trim() == "]"
        || text.trim_start().starts_with("[[[")
        || start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}
