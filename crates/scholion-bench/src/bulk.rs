//! The time and memory of work on a whole store, and of a read that should not notice its size.

use std::path::{Path, PathBuf};

use crate::lab::{Lab, Result};
use crate::material::Material;
use crate::measure::{Call, medians};

/// Time export, import, push, pull and audit on a large store, and `why` beside a small one
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    #[arg(long, default_value_t = 1_000_000)]
    records: usize,
}

const FEW: usize = 1000;
/// One `record --input` is held in memory whole, so the store is filled in parts.
const BATCH: usize = 50_000;
const RUNS: usize = 21;

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let new_lab = || Lab::new(Some(lab.program().to_owned()));
    let (small, imported, pulled) = (new_lab()?, new_lab()?, new_lab()?);
    let remote = lab.home().join("remote.git").to_string_lossy().into_owned();
    lab.git(lab.home(), &["init", "-q", "--bare", &remote])?;
    let set_up = |lab: &Lab| -> Result<PathBuf> {
        let repo = lab.clone_at(&args.repo, "HEAD", "repo")?;
        lab.git(&repo, &["remote", "add", "origin", &remote])?;
        lab.av(&repo, &["init", "--no-wire", "--no-serve"]).map(|_| repo)
    };
    let (repo, small_repo, pulled_repo) = (set_up(lab)?, set_up(&small)?, set_up(&pulled)?);
    let material = Material::of(lab, &repo)?;
    material.store_records(&small, &small_repo, 0..FEW)?;
    for first in (0..args.records).step_by(BATCH) {
        material.store_records(lab, &repo, first..args.records.min(first + BATCH))?;
    }

    let why = |lab: &Lab, repo: &Path, run: usize| {
        Call::new(lab.program(), repo, &["why", material.record(run * 7).2]).milliseconds(lab)
    };
    let pairs = (0..RUNS).map(|run| Ok([why(lab, &repo, run)?, why(&small, &small_repo, run)?]));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let [many, few] = medians(&pairs);
    let mut report =
        format!("{} records\nwhy: {many:.1} ms; {:.2}× itself at {FEW} ({few:.1} ms)\n", args.records, many / few);

    let export = lab.home().join("export.jsonl").to_string_lossy().into_owned();
    let mut measure = |name: &str, lab: &Lab, folder: &Path, args: &[&str]| -> Result<()> {
        let (seconds, peak) = Call::new(lab.program(), folder, args).seconds_and_megabytes(lab)?;
        report += &format!("{name}: {seconds:.1} s, {peak:.0} MB\n");
        Ok(())
    };
    measure("audit", lab, &repo, &["audit"])?;
    measure("export", lab, &repo, &["export"])?;
    lab.run(Path::new("sh"), &repo, &["-c", "\"$0\" export >\"$1\"", &lab.program().to_string_lossy(), &export], b"")?;
    measure("import", &imported, imported.home(), &["import", &export])?;
    measure("memory push", lab, &repo, &["memory", "push"])?;
    material.store_records(lab, &repo, args.records..args.records + 1)?;
    measure("memory push, one more record", lab, &repo, &["memory", "push"])?;
    measure("memory pull", &pulled, &pulled_repo, &["memory", "pull"])?;
    Ok(report)
}
