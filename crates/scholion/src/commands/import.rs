use std::path::{Path, PathBuf};

use scholion_engine::{ImportFile, ImportRequest, ImportSessionsRequest};
use scholion_model::{Error, IoContext, Result, limits};

use super::Invocation;
use crate::input::{Input, open_input, read_input};

const NOTES: [&str; 6] = ["md", "mdc", "markdown", "txt", "rst", "adoc"];
const DEEPEST: usize = 4;

/// Read notes, rules, decision records, issues, reverts, past sessions or an export into the store; importing twice adds nothing
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file such as NOTES.md, a folder such as docs/adr or .cursor/rules, or what `av export` wrote [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Turn the reverts in git's history into dead ends
    #[arg(long)]
    history: bool,
    /// Capture lessons from agents' transcripts: each FILE, or else every session of this repo
    #[arg(long, conflicts_with_all = ["history", "input"])]
    sessions: bool,
    /// Show what would be added, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The same as FILE
    #[arg(long, value_name = "FILE", hide = true)]
    input: Option<PathBuf>,
}

pub(super) fn run(av: &Invocation, mut args: Args) -> Result<()> {
    if args.sessions {
        let reply = av.admin()?.import_sessions(&ImportSessionsRequest { files: args.files, dry_run: args.dry_run })?;
        return av.reply(&reply, |reply| reply.describe(args.dry_run));
    }
    args.files.extend(args.input.or_else(|| (args.files.is_empty() && !args.history).then(|| "-".into())));
    let (mut files, mut size) = (Vec::new(), 0);
    for named in &args.files {
        for path in paths_at(named)? {
            let bytes = match open_input(&path, args.files.len() == 1 && path == *named && !args.history)? {
                Input::Bytes(bytes) => bytes,
                Input::LargeExport(file) => {
                    let reply = av.admin()?.import_export(file, args.dry_run)?;
                    return av.reply(&reply, |reply| reply.describe(args.dry_run, false));
                }
            };
            size += bytes.len();
            if size > limits::INPUT_BYTES {
                return Err(limits::exceeded("the input", "256 MiB", "import it in parts"));
            }
            files.push(ImportFile { bytes, is_in_folder: path != *named, path: Some(path).filter(|path| path != "-") });
        }
    }
    let reply = av.admin()?.import(&ImportRequest { files, history: args.history, dry_run: args.dry_run })?;
    av.reply(&reply, |reply| reply.describe(args.dry_run, args.history))
}

/// Reads a notes file, or those in a folder.
pub(super) fn files_at(named: &Path) -> Result<Vec<ImportFile>> {
    let read =
        |path: PathBuf| Ok(ImportFile { bytes: read_input(&path)?, is_in_folder: path != named, path: Some(path) });
    paths_at(named)?.into_iter().map(read).collect()
}

fn paths_at(named: &Path) -> Result<Vec<PathBuf>> {
    let found = if named.is_dir() { notes_in(named, 0)? } else { vec![named.to_owned()] };
    if found.is_empty() {
        return Err(Error::not_found(
            format!("{} holds no Markdown or text file", named.display()),
            "name a folder of notes, rules or decision records",
        ));
    }
    Ok(found)
}

/// Sorted. Hidden files and links to folders are passed over.
fn notes_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder
        .read_dir()
        .doing("read", folder)?
        .flatten()
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
    {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth < DEEPEST {
            found.extend(notes_in(&path, depth + 1)?);
        } else if path.is_file()
            && (path.ends_with("issues.jsonl")
                || path.extension().is_some_and(|end| NOTES.iter().any(|known| end.eq_ignore_ascii_case(known))))
        {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
