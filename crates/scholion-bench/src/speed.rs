//! Whole-process times, each beside the matching git command in the same run.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use crate::lab::{Lab, Result};
use crate::material::Material;

/// Time the commands that agents wait for, beside git
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// How many records to store for the last measurement; the others have 100
    #[arg(long, default_value_t = 100_000)]
    records: usize,
    /// Runs of each command, of which the median is reported
    #[arg(long, default_value_t = 21)]
    runs: usize,
}

const OLD_SESSIONS: usize = 1000;

type Job<'a> = &'a dyn Fn(usize) -> Result<String>;

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let material = Material::of(lab, repo)?;
    let Material { messages, files } = &material;
    if args.runs == 0 {
        return Err("this needs at least one run".into());
    }
    // Git reads again every file written in the same second as its index, which would flatter us.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    lab.git(repo, &["status"])?;

    let mut report = format!("init: {:.0} ms\n", time(&|_| lab.av(repo, &["init", "--no-wire", "--no-serve"]), 0)?);
    let goal = |run: usize| format!("--goal={}", messages[run % messages.len()].0);
    let status: Job<'_> = &|_| lab.git(repo, &["status"]);
    let context: Job<'_> = &|run| lab.av(repo, &["context", &goal(run)]);
    let record: Job<'_> = &|run| {
        lab.av(
            repo,
            &["record", "--kind=note", &format!("--summary=Run {run}"), "--anchor", &files[run * 7 % files.len()]],
        )
    };
    let start: Job<'_> = &|run| lab.av(repo, &["--agent=other", "task", "start", &goal(run)]);
    let worktree: Job<'_> = &|run| lab.git(repo, &["worktree", "add", "--detach", &format!("../worktree-{run}")]);
    let mut compare = |name: &str, ours: Job<'_>, git_name: &str, git: Job<'_>, runs: usize| -> Result<()> {
        // In turns, so that a busy moment slows both.
        let pairs = (0..runs).map(|run| Ok([time(ours, run)?, time(git, run)?])).collect::<Result<Vec<_>>>()?;
        let [ours, git] = [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side]).collect()));
        report += &format!("{name}: {ours:.1} ms, {:.1}× {git_name} ({git:.1} ms)\n", ours / git);
        Ok(())
    };
    let hook = |session: usize, event: &str, mut fields: serde_json::Value| {
        (fields["session_id"], fields["hook_event_name"]) = (json!(format!("session-{session}")), json!(event));
        lab.av_with_input(repo, &["hook", "claude"], &fields.to_string())
    };
    let prompt: Job<'_> = &|run| hook(run, "UserPromptSubmit", json!({"prompt": messages[run % messages.len()].0}));
    // Each run is another session on another file that has records, so that none is spared by the ledger.
    let open: Job<'_> = &|run| {
        let path = repo.join(&files[run * 3 % files.len().min(100)]);
        hook(run, "PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": path}}))
    };
    let begin: Job<'_> = &|run| hook(run, "SessionStart", json!({"source": "clear"}));

    material.store_records(lab, repo, 0..100)?;
    for (name, job) in [("session-start", begin), ("prompt", prompt), ("file-open", open)] {
        compare(&format!("{name} hook, 100 records"), job, "git status", status, args.runs)?;
    }
    compare("context, 100 records", context, "git status", status, args.runs)?;
    compare("record", record, "git status", status, args.runs)?;
    compare("task start", start, "git worktree add", worktree, args.runs.min(7))?;
    for task in lab.av_json(repo, &["task", "list"])?["tasks"].as_array().into_iter().flatten() {
        lab.av(repo, &["--agent=other", "abandon", task["id"].as_str().unwrap_or("")])?;
    }
    material.store_records(lab, repo, 100..args.records.max(101))?;
    compare(&format!("context, {} records", args.records), context, "git status", status, args.runs)?;
    (args.runs..OLD_SESSIONS).try_for_each(|session| prompt(session).map(drop))?;
    for (name, job) in [("session-start", begin), ("prompt", prompt), ("file-open", open)] {
        compare(
            &format!("{name} hook, {} records, {OLD_SESSIONS} sessions", args.records),
            job,
            "git status",
            status,
            args.runs,
        )?;
    }
    Ok(report)
}

pub(crate) fn time(job: Job<'_>, run: usize) -> Result<f64> {
    let started = Instant::now();
    job(run)?;
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
