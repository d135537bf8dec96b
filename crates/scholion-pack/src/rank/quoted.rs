//! Evidence from the names, paths and stack frames that a goal quotes.

use std::collections::BTreeMap;

use scholion_code::Field;
use scholion_model::Result;

use super::code_evidence::CodeEvidence;
use super::weights::{Signal, cutoffs};
use crate::goal::{Goal, NameMention, PathMention};

const MOST_SEEDS: usize = 12;
/// A file name that this many files share names none of them.
const COMMON_FILES: usize = 4;

pub(super) fn add_quoted(code: &mut CodeEvidence<'_>, goal: &Goal) -> Result<()> {
    let mut seeds = Vec::new();
    for mention in &goal.names {
        seeds.extend(add_name(code, mention)?);
    }
    if !goal.paths.is_empty() {
        let view = code.view;
        let mut by_name: BTreeMap<&str, Vec<usize>> =
            goal.paths.iter().map(|mention| (last_part(&mention.path), Vec::new())).collect();
        for (file, path) in view.paths().enumerate() {
            by_name.get_mut(last_part(path)).into_iter().for_each(|files| files.push(file));
        }
        for mention in &goal.paths {
            add_path(code, mention, by_name.get(last_part(&mention.path)).map_or(&[], Vec::as_slice))?;
        }
    }
    seeds.sort_by(|a: &(usize, f32), b| b.1.total_cmp(&a.1));
    let graph = [Signal::UsesQuoted, Signal::UsedByQuoted];
    seeds.into_iter().take(MOST_SEEDS).try_for_each(|(seed, strength)| code.add_neighbours(seed, graph, strength))
}

/// Returns the symbols that the name may mean, each with how likely.
fn add_name(code: &mut CodeEvidence<'_>, mention: &NameMention) -> Result<Vec<(usize, f32)>> {
    let view = code.view;
    let mut docs = view.with_name(Field::Defines, &mention.name)?;
    if let Some(owner) = mention.owner.as_ref().filter(|_| docs.len() > 1) {
        // `Cart.total` is a member of `Cart`, and `fees.total` is in a file of that name.
        let members = view.with_name(Field::MemberOf, owner)?;
        let is_owned =
            |doc: &usize| members.binary_search(doc).is_ok() || last_part(view.path(view.file_of(*doc))) == owner;
        if docs.iter().any(is_owned) {
            docs.retain(is_owned);
        }
    }
    let certainty = code.certainty(&docs, cutoffs::COMMON_DEFINITIONS);
    let signal = match (mention.is_code, mention.in_title) {
        (true, true) => Signal::QuotedInTitle,
        (true, false) => Signal::Quoted,
        (false, _) => Signal::QuotedAsWord,
    };
    let strength = certainty * if mention.in_title { 1.0 } else { 0.6 };
    for &doc in docs.iter().filter(|_| certainty > 0.0) {
        code.evidence.raise(signal, doc, certainty);
        code.raise_file(Signal::QuotedInFile, view.file_of(doc), strength * if mention.is_code { 1.0 } else { 0.5 });
    }
    for member in view.with_name(Field::MemberOf, &mention.name)? {
        code.evidence.raise(Signal::QuotedOwner, member, strength);
    }
    docs.retain(|&doc| mention.is_code && certainty > 0.0 && code.is_wanted(doc));
    Ok(docs.into_iter().map(|doc| (doc, strength)).collect())
}

/// `candidates` are the files with the same last part. Those that share the most folders with the mention are meant.
fn add_path(code: &mut CodeEvidence<'_>, mention: &PathMention, candidates: &[usize]) -> Result<()> {
    let view = code.view;
    let shared = |file: usize| parts(view.path(file)).zip(parts(&mention.path)).take_while(|(a, b)| a == b).count();
    let most = candidates.iter().map(|&file| shared(file)).max().unwrap_or(0);
    // A path with folders of its own that match none of ours is another project's file.
    let is_ours = |file: usize| most > 1 || parts(&mention.path).count() == 1 || parts(view.path(file)).count() == 1;
    let files: Vec<usize> = candidates.iter().copied().filter(|&file| shared(file) == most && is_ours(file)).collect();
    for &file in files.iter().filter(|_| files.len() <= COMMON_FILES) {
        let certainty = 1.0 / files.len() as f32;
        code.raise_file(Signal::QuotedPath, file, certainty);
        if mention.line.is_none() && mention.function.is_none() {
            continue;
        }
        // The frame may come from another version, where only the function's name still holds.
        let outline = view.outline(file)?;
        let is_named =
            |at: &usize| mention.function.as_ref().is_none_or(|name| outline.symbols[*at].owner_and_name().1 == name);
        let at_line = mention.line.and_then(|line| outline.position_at(line));
        let mut found = Vec::from_iter(at_line.filter(is_named));
        if found.is_empty() && mention.function.is_some() {
            found.extend((0..outline.symbols.len()).filter(is_named));
        }
        for at in &found {
            code.evidence.raise(
                Signal::Frame,
                view.docs_of(file).start + 1 + at,
                certainty / (found.len() as f32).sqrt(),
            );
        }
    }
    Ok(())
}

/// The parts run from the file's name without its extension back to the top folder. `a/b/mod.rs` is the module `a/b`.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_folders_own = matches!(stem, "__init__" | "mod" | "index") && !folders.is_empty();
    (!is_folders_own)
        .then_some(stem)
        .into_iter()
        .chain(folders.rsplit('/').filter(|folder| !matches!(*folder, "" | "." | "src")))
}

fn last_part(path: &str) -> &str {
    parts(path).next().unwrap_or("")
}
