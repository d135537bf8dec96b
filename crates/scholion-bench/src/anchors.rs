//! Whether records stay with their code through reformatting, renames and moves, and notice a real change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use scholion_code::{Outline, SymbolKind};
use serde_json::json;

use crate::cases::is_product;
use crate::formatter::reformat;
use crate::lab::{Lab, Result, share};
use crate::mutations::{change_behaviour, draw, is_word, rename};

/// Anchor records on functions, then reformat, rename, move, edit and delete them
///
/// It needs rustfmt, black or prettier on the PATH, as the repo's language requires.
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// The most functions to anchor on
    #[arg(long, default_value_t = 300)]
    anchors: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// List each miss
    #[arg(long)]
    misses: bool,
}

/// A round edits one function in each file, so this is the number of rounds.
const MOST_PER_FILE: usize = 12;

struct Target {
    path: String,
    name: String,
    bytes: Range<usize>,
    /// The program says that its body is too trivial to know it by.
    is_trivial: bool,
    round: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Rename,
    Move,
    RenameFile,
    EditAndMove,
    ChangeBehaviour,
    Delete,
}

/// A record's freshness and its anchor, as the program shows them.
type Verdict = (String, String);

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let start = lab.git(repo, &["rev-parse", "HEAD"])?;
    let reset = || lab.git(repo, &["reset", "-q", "--hard", start.trim()]).and(lab.git(repo, &["clean", "-fdq"]));
    let targets = choose(lab, repo, args)?;
    record_on(lab, repo, &Vec::from_iter(targets.iter().map(|target| format!("{}:{}", target.path, target.name))))?;

    let mut misses = String::new();
    let mut report = reformat_all(lab, repo, &targets, &mut misses)?;
    for edit in [Step::Rename, Step::Move, Step::RenameFile, Step::EditAndMove, Step::ChangeBehaviour, Step::Delete] {
        let [mut all, mut right, mut trivial, mut wrong] = [0; 4];
        for round in 0..MOST_PER_FILE {
            reset()?;
            let mut expected = Vec::new();
            for (number, target) in targets.iter().enumerate().filter(|(_, target)| target.round == round) {
                expected.extend(apply(repo, target, edit, number, args.seed)?.map(|verdict| (number, verdict)));
            }
            if round % 2 == 1 {
                lab.git(repo, &["add", "-A"]).and(lab.git(repo, &["commit", "-q", "--allow-empty", "-m", "Edit"]))?;
            }
            let shown = audit(lab, repo)?;
            for (number, verdict) in expected {
                let (target, got) = (&targets[number], &shown[&number]);
                all += 1;
                // An edit may break the syntax, and that is flagged too.
                if *got == verdict || (edit == Step::ChangeBehaviour && got.0 == "gone") {
                    right += 1;
                    continue;
                }
                wrong += usize::from(got.0 != "gone" && got.1 != verdict.1 || edit == Step::Delete);
                trivial += usize::from(got.0 == "gone" && target.is_trivial);
                misses += &format!(
                    "{edit:?} {}:{} (trivial: {}): {got:?}, not {verdict:?}\n",
                    target.path, target.name, target.is_trivial
                );
            }
        }
        report += &format!(
            "{edit:?}: {} right, {trivial} given up as trivial, {wrong} on a wrong symbol\n",
            share(right, all)
        );
    }
    Ok(if args.misses { misses + &report } else { report })
}

/// Functions of product code, taken at random. An overloaded name is left out, since it is several pieces of text.
fn choose(lab: &Lab, repo: &Path, args: &Args) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for path in
        lab.git(repo, &["ls-files", "-z"])?.split('\0').filter(|path| is_product(path) && !repo.join(path).is_symlink())
    {
        let Ok(text) = fs::read_to_string(repo.join(path)) else { continue };
        let outline = Outline::of(path, &text);
        let offset = |lines: u32| text.split_inclusive('\n').take(lines as usize).map(str::len).sum();
        for symbol in outline.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function && !symbol.is_test) {
            if outline.named(&symbol.name).count() == 1 && symbol.owner_and_name().1.chars().all(is_word) {
                let is_trivial = symbol.shape().is_none();
                let bytes = offset(symbol.start - 1)..offset(symbol.end);
                targets.push(Target { path: path.to_owned(), name: symbol.name.clone(), bytes, is_trivial, round: 0 });
            }
        }
    }
    targets.sort_by_cached_key(|target| draw(&format!("{}:{}", target.path, target.name), args.seed));
    let mut taken: BTreeMap<String, usize> = BTreeMap::new();
    targets.retain_mut(|target| {
        target.round = *taken.entry(target.path.clone()).and_modify(|count| *count += 1).or_default();
        target.round < MOST_PER_FILE
    });
    targets.truncate(args.anchors);
    if targets.is_empty() { Err("the repo has no functions".into()) } else { Ok(targets) }
}

fn reformat_all(lab: &Lab, repo: &Path, targets: &[Target], misses: &mut String) -> Result<String> {
    let before: Vec<String> = targets
        .iter()
        .map(|target| Ok(fs::read_to_string(repo.join(&target.path))?[target.bytes.clone()].to_owned()))
        .collect::<Result<_>>()?;
    let mut formatted = BTreeSet::new();
    for path in targets.iter().map(|target| &target.path).collect::<BTreeSet<_>>() {
        formatted.extend(reformat(repo, path)?.then_some(path));
    }
    let (shown, [mut all, mut rewritten, mut flagged]) = (audit(lab, repo)?, [0; 3]);
    for (number, target) in targets.iter().enumerate().filter(|(_, target)| formatted.contains(&target.path)) {
        all += 1;
        rewritten += usize::from(!fs::read_to_string(repo.join(&target.path))?.contains(&before[number]));
        if shown[&number].0 != "fresh" {
            flagged += 1;
            *misses += &format!("Reformat {}:{}\n", target.path, target.name);
        }
    }
    Ok(format!("Reformat: {} flagged; the text of {rewritten} changed\n", share(flagged, all)))
}

/// Edits the files, and returns what the program should say then. `None` if the edit does not apply to this function.
fn apply(repo: &Path, target: &Target, edit: Step, number: usize, seed: u64) -> Result<Option<Verdict>> {
    let (file, Target { path, name, bytes, .. }) = (repo.join(&target.path), target);
    let text = fs::read_to_string(&file)?;
    let (code, with) = (&text[bytes.clone()], |code: &str| [&text[..bytes.start], code, &text[bytes.end..]].concat());
    let (stem, ending) = path.rsplit_once('.').unwrap_or((path, ""));
    let other = format!("{stem}_{number}.{ending}");
    let own_name = name.rsplit('.').next().unwrap_or(name);
    let verdict = |freshness: &str, path: &str, name: &str| Ok(Some((freshness.to_owned(), format!("{path}:{name}"))));
    match (edit, change_behaviour(code, seed)) {
        (Step::Rename, _) => {
            let new_name = format!("renamed_{number}");
            let renamed = rename(&text, own_name, &new_name);
            // A constructor's name may be a keyword, or its class's.
            let name = rename(name, own_name, &new_name);
            fs::write(file, renamed).map(|()| verdict("moved", path, &name))?
        }
        (Step::RenameFile, _) => fs::rename(file, repo.join(&other)).map(|()| verdict("moved", &other, name))?,
        (Step::Delete, _) => fs::write(file, with("")).map(|()| verdict("gone", path, name))?,
        (Step::ChangeBehaviour, Some(changed)) => {
            fs::write(file, with(&changed)).map(|()| verdict("changed", path, name))?
        }
        (Step::Move, changed) | (Step::EditAndMove, changed @ Some(_)) => {
            let (freshness, code) = changed
                .filter(|_| edit == Step::EditAndMove)
                .map_or(("moved", code.to_owned()), |code| ("changed", code));
            let housed = match ending {
                _ if !code.starts_with([' ', '\t']) => code,
                "py" => format!("class Elsewhere:\n{code}"),
                "rs" => format!("impl Elsewhere {{\n{code}}}\n"),
                _ => format!("class Elsewhere {{\n{code}}}\n"),
            };
            // What was a property of an object is no member of a class.
            let Some(symbol) =
                Outline::of(&other, &housed).symbols.into_iter().find(|symbol| symbol.owner_and_name().1 == own_name)
            else {
                return Ok(None);
            };
            fs::write(file, with(""))
                .and(fs::write(repo.join(&other), housed))
                .map(|()| verdict(freshness, &other, &symbol.name))?
        }
        (Step::EditAndMove | Step::ChangeBehaviour, None) => Ok(None),
    }
}

/// Registers the repo, and writes a record on each anchor with its position as the summary.
pub(crate) fn record_on(lab: &Lab, repo: &Path, anchors: &[String]) -> Result<()> {
    let record = |(number, anchor): (usize, &String)| {
        json!({"kind": "note", "summary": number.to_string(), "anchors": [anchor]}).to_string() + "\n"
    };
    lab.av(repo, &["init", "--no-wire", "--no-serve"])?;
    lab.av_with_input(repo, &["record", "--input", "-"], &anchors.iter().enumerate().map(record).collect::<String>())
        .map(drop)
}

/// Returns the verdicts, keyed by the number in each record's summary.
pub(crate) fn audit(lab: &Lab, repo: &Path) -> Result<BTreeMap<usize, Verdict>> {
    let reply = lab.av_json(repo, &["audit", "--all"])?;
    let verdict = |record: &serde_json::Value| {
        Some((
            record["summary"].as_str()?.parse().ok()?,
            (record["freshness"].as_str()?.to_owned(), record["anchors"][0].as_str()?.to_owned()),
        ))
    };
    Ok(reply["records"]
        .as_array()
        .and_then(|records| records.iter().map(verdict).collect())
        .ok_or("the audit is not as expected")?)
}
