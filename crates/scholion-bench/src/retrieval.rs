//! How often a pack shows the code that a commit went on to change.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::baseline::Baseline;
use crate::cases::{self, Case, Place};
use crate::lab::{Lab, Result};

/// Score packs against a BM25 baseline, with the repo's later commits as goals
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// The commit to build packs at [default: 300 before the head, or half the history]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The last commit to take a goal from
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    /// The most goals to try
    #[arg(long, default_value_t = 50)]
    cases: usize,
    #[arg(long, default_value_t = 800)]
    budget: usize,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let line = lab.git(&args.repo, &["rev-list", "--first-parent", "--max-count=600", &args.head, "--"])?;
    let line: Vec<&str> = line.lines().collect();
    let base = args.base.as_deref().or(line.get(line.len() / 2).copied()).ok_or("the repo has no commit")?;
    // The clone's history ends at the base, so no pack can read the commits that it is scored on.
    let clone = lab.clone_at(&args.repo, base, "repo")?;
    let baseline = Baseline::of_checkout(lab, &clone)?;
    let cases =
        cases::from_history(lab, &args.repo, &format!("{base}..{}", args.head), &baseline.places(), args.cases)?;
    if cases.is_empty() {
        return Err("no commit after the base changes just a few existing symbols; pass an earlier --base".into());
    }
    lab.av(&clone, &["init", "--no-wire", "--no-serve"])?;
    let pack = |case: &Case| -> Result<Vec<Place>> {
        let reply =
            lab.av_json(&clone, &["context", &format!("--goal={}", case.goal), &format!("--budget={}", args.budget)])?;
        let items = reply["items"].as_array().ok_or("the pack has no items")?;
        Ok(items
            .iter()
            .filter_map(|item| Some((item["path"].as_str()?.to_owned(), item["symbol"].as_str()?.to_owned())))
            .collect())
    };
    let ours = cases.iter().map(pack).collect::<Result<Vec<_>>>()?;
    let mut theirs: Vec<_> = cases.iter().map(|case| baseline.pack(&case.goal, args.budget)).collect();
    // A longer list would show more of the answer for its length alone.
    theirs.iter_mut().zip(&ours).for_each(|(theirs, ours)| theirs.truncate(ours.len()));

    let mut report = format!("{} commits after {:.10}, {} tokens\n", cases.len(), base, args.budget);
    report += "          symbols  files  file@1  symbols@5\n";
    for (name, packs) in [("baseline", theirs), ("scholion", ours)] {
        let scores: Vec<[f64; 4]> = cases.iter().zip(&packs).map(|(case, shown)| score(&case.answer, shown)).collect();
        let [symbols, files, first, five] =
            [0, 1, 2, 3].map(|at| scores.iter().map(|row| row[at]).sum::<f64>() / cases.len() as f64);
        report += &format!("{name}  {symbols:7.2}  {files:5.2}  {first:6.2}  {five:9.2}\n");
    }
    Ok(report)
}

/// Symbols found, files found, whether the first item is in a right file, and symbols among the first five.
fn score(answer: &BTreeSet<Place>, shown: &[Place]) -> [f64; 4] {
    let files: BTreeSet<&String> = answer.iter().map(|(path, _)| path).collect();
    let found =
        |shown: &[Place]| answer.iter().filter(|place| shown.contains(place)).count() as f64 / answer.len() as f64;
    let files_found = files.iter().filter(|file| shown.iter().any(|(path, _)| path == **file)).count();
    let first = shown.first().is_some_and(|(path, _)| files.contains(path));
    [found(shown), files_found as f64 / files.len() as f64, f64::from(first), found(&shown[..shown.len().min(5)])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores() {
        let place = |path: &str, name: &str| (path.to_owned(), name.to_owned());
        let shown = ["p", "q", "r", "s", "t", "f"].map(|name| place("a", name));
        assert_eq!(score(&[place("a", "f"), place("b", "g")].into(), &shown), [0.5, 0.5, 1.0, 0.0]);
    }
}
