//! Many tasks from start to merged at once, beside the same work done with bare git.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::cases::is_product;
use crate::lab::{Lab, Result};

/// Take many tasks with disjoint edits from start to merged, and do the same with bare git
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    #[arg(long, default_value_t = 100)]
    tasks: usize,
    /// How many run at a time
    #[arg(long, default_value_t = 16)]
    processes: usize,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let (ours, theirs) = (&lab.clone_at(&args.repo, "HEAD", "scholion")?, &lab.clone_at(&args.repo, "HEAD", "git")?);
    let files = lab.git(ours, &["ls-files", "-z"])?;
    let files: Vec<&str> = files.split('\0').filter(|path| is_product(path)).take(args.tasks).collect();
    if files.len() < args.tasks {
        return Err(format!("the repo has only {} source files; pass a lower --tasks", files.len()).into());
    }
    lab.av(ours, &["init", "--no-wire", "--no-serve"])?;

    // Git's list of worktrees and its one checkout of trunk each take one writer at a time.
    let (worktrees, trunk) = (Mutex::new(()), Mutex::new(()));
    let with_git = in_parallel(args, |task| {
        let (branch, folder) = (format!("task-{task}"), format!("../worktrees/{task}"));
        let workspace = theirs.join(&folder);
        worktrees
            .lock()
            .map(|_held| lab.git(theirs, &["worktree", "add", "-q", "--no-checkout", "-b", &branch, &folder]))
            .map_err(|_| "poisoned")??;
        lab.git(&workspace, &["reset", "-q", "--hard"])?;
        edit(&workspace, files[task], task)?;
        lab.git(&workspace, &["-c", "maintenance.auto=false", "commit", "-qam", &branch])?;
        trunk
            .lock()
            .map(|_held| lab.git(theirs, &["-c", "maintenance.auto=false", "merge", "-q", "--no-edit", &branch]))
            .map_err(|_| "poisoned")??;
        worktrees
            .lock()
            .map(|_held| lab.git(theirs, &["worktree", "remove", &folder]))
            .map_err(|_| "poisoned")?
            .map(drop)
    })?;
    let with_scholion = in_parallel(args, |task| {
        let (agent, goal) = (format!("--agent=agent-{task}"), format!("--goal=Mark {}", files[task]));
        let started = lab.av_json(ours, &[&agent, "task", "start", &format!("--title=Task {task}"), &goal])?;
        let [id, workspace] = ["id", "workspace"].map(|key| started["task"][key].as_str().unwrap_or_default());
        edit(Path::new(workspace), files[task], task)?;
        lab.av(
            Path::new(workspace),
            &[&agent, "submit", &format!("--record=decision: Marked for the swarm @ {}", files[task])],
        )?;
        lab.av(ours, &["--agent=reviewer", "review", id, "--approve"])?;
        lab.av(ours, &["--agent=reviewer", "merge", id]).map(drop)
    })?;

    let tree = |repo| lab.git(repo, &["rev-parse", "main^{tree}"]);
    let landed = lab
        .git(ours, &["log", "--format=%B", &format!("-{}", args.tasks), "main"])?
        .lines()
        .filter(|line| line.starts_with("Av-Task: "))
        .count();
    if tree(ours)? != tree(theirs)? || !lab.git(ours, &["status", "--porcelain"])?.is_empty() {
        return Err("trunk or its checkout differs from what bare git gave".into());
    }
    Ok(format!(
        "{landed} of {} tasks on trunk, {} at a time, no command failed\nscholion {with_scholion:.1} s, bare git {with_git:.1} s: {:.1}×\n",
        args.tasks,
        args.processes,
        with_scholion / with_git
    ))
}

fn edit(workspace: &Path, file: &str, task: usize) -> Result<()> {
    let path = workspace.join(file);
    Ok(std::fs::write(&path, [std::fs::read(&path)?, format!("// swarm {task}\n").into_bytes()].concat())?)
}

/// Returns the seconds it took, or the first failure.
fn in_parallel(args: &Args, work: impl Fn(usize) -> Result<()> + Sync) -> Result<f64> {
    let (next, started) = (AtomicUsize::new(0), Instant::now());
    let worker = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&task| task < args.tasks)
            .try_for_each(&work)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..args.processes.max(1)).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| "a worker panicked")?)
    })?;
    Ok(started.elapsed().as_secs_f64())
}
