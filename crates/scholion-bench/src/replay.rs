//! Whether records that follow their code through real commits end up on the right code, as `git blame` sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use scholion_code::{Outline, SymbolKind};

use crate::anchors::{audit, record_on};
use crate::cases::is_product;
use crate::lab::{Lab, Result, share};
use crate::mutations::draw;

/// Anchor records on functions of an old commit, and follow them through the commits since
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    #[arg(long, default_value_t = 500)]
    commits: usize,
    /// Ask where the records are after each so many commits
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// The most functions to anchor on
    #[arg(long, default_value_t = 300)]
    anchors: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// List each miss
    #[arg(long)]
    misses: bool,
}

/// A shorter line may be in any function.
const LEAST_LINE_CHARS: usize = 8;

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let listed =
        lab.git(repo, &["rev-list", "--first-parent", "--reverse", &format!("-{}", args.commits + 1), "HEAD"])?;
    let commits: Vec<&str> = listed.lines().collect();
    let [start, .., end] = commits[..] else { return Err("the repo has no history".into()) };
    lab.git(repo, &["reset", "-q", "--hard", start])?;
    let anchors = choose(lab, repo, end, args)?;
    record_on(lab, repo, &anchors)?;

    // Each new place of a record is judged once, at the first commit where it is seen.
    let (mut followed, mut last) = (BTreeMap::new(), BTreeMap::new());
    for commit in commits[1..].chunks(args.every.into()).filter_map(<[_]>::last) {
        lab.git(repo, &["reset", "-q", "--hard", commit])?;
        last = audit(lab, repo)?;
        for (number, (_, place)) in last.iter().filter(|(number, (_, place))| *place != anchors[**number]) {
            followed.entry((*number, place.clone())).or_insert(*commit);
        }
    }
    let (mut misses, mut right) = (String::new(), 0);
    for ((number, place), commit) in &followed {
        if origins(lab, repo, start, &anchors[*number])?.is_disjoint(&origins(lab, repo, commit, place)?) {
            misses += &format!("{} at {start:.10} is {place} at {commit:.10}\n", anchors[*number]);
        } else {
            right += 1;
        }
    }
    let count = |freshness: &str| last.values().filter(|(verdict, _)| verdict == freshness).count();
    let [fresh, moved, changed, gone] = ["fresh", "moved", "changed", "gone"].map(count);
    let report = format!(
        "After {} commits: {fresh} fresh, {moved} moved, {changed} changed, {gone} gone\nFollowed to code that git blame traces to theirs: {}\n",
        commits.len() - 1,
        share(right, followed.len())
    );
    Ok(if args.misses { misses + &report } else { report })
}

/// Returns anchors on functions of product code, taken at random from the files that the commits go on to change.
///
/// Few functions ever move, so those that are no longer under their name at the end come first.
fn choose(lab: &Lab, repo: &Path, end: &str, args: &Args) -> Result<Vec<String>> {
    let changed = lab.git(repo, &["diff", "-z", "--name-only", "--no-renames", "--diff-filter=MD", "HEAD", end])?;
    let mut anchors = BTreeSet::new();
    for path in changed.split('\0').filter(|path| is_product(path) && !repo.join(path).is_symlink()) {
        let Ok(text) = std::fs::read_to_string(repo.join(path)) else { continue };
        let at_end = Outline::of(path, &lab.git(repo, &["show", &format!("{end}:{path}")]).unwrap_or_default());
        for symbol in
            Outline::of(path, &text).symbols.iter().filter(|it| it.kind == SymbolKind::Function && !it.is_test)
        {
            let anchor = format!("{path}:{}", symbol.name);
            anchors.insert((at_end.is_symbol(&symbol.name), draw(&anchor, args.seed), anchor));
        }
    }
    let anchors: Vec<String> = anchors.into_iter().map(|(.., anchor)| anchor).take(args.anchors).collect();
    if anchors.is_empty() { Err("those commits change no functions".into()) } else { Ok(anchors) }
}

/// Returns the commit and the line number at which each line of an anchor's code was first written.
fn origins(lab: &Lab, repo: &Path, commit: &str, anchor: &str) -> Result<BTreeSet<String>> {
    let (path, name) = anchor.split_once(':').ok_or("a record has lost its symbol")?;
    let outline = Outline::of(path, &lab.git(repo, &["show", &format!("{commit}:{path}")])?);
    let mut found = BTreeSet::new();
    for symbol in outline.named(name) {
        let lines = format!("-L{},{}", symbol.start, symbol.end);
        let blamed = lab.git(repo, &["blame", "--line-porcelain", "-w", "-M", "-C", &lines, commit, "--", path])?;
        let mut origin = None;
        for line in blamed.lines() {
            match line.strip_prefix('\t') {
                Some(code) => found.extend(origin.take().filter(|_| code.trim().len() >= LEAST_LINE_CHARS)),
                None => origin = origin.or_else(|| Some(line.split(' ').take(2).collect::<Vec<_>>().join(" "))),
            }
        }
    }
    Ok(found)
}
