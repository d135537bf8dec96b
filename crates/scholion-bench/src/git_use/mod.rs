//! Mixing the program's operations with what people do in git and jj, and checking after every step that no work is
//! lost, landed wrongly or leaked.

mod agent;
mod choose;
mod colleague;
mod episode;
mod fault;
mod holdings;
mod layout;
mod process;
mod report;
mod rules;
mod setup;
mod shrink;
mod step;
mod token;
mod user;
mod world;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use self::episode::{Played, Setting};
use self::layout::Layout;
use self::report::Report;
use crate::lab::{Lab, Result};

/// Episodes are short, so that each check stays quick and a failure is soon shrunk.
const STEPS_IN_AN_EPISODE: usize = 50;
const THREADS: usize = 2;

/// Mix seeded random commands with everyday git and jj, and check that no work is lost, landed wrongly or leaked
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Rounded up to whole episodes of 50 steps, each in a new repo
    #[arg(long, default_value_t = 20_000)]
    steps: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Also take steps with this jj program
    #[arg(long, value_name = "PATH")]
    jj: Option<PathBuf>,
    /// Go on past failures, and count them by kind
    #[arg(long)]
    keep_going: bool,
    /// Play only the episode with this number
    #[arg(long, value_name = "N")]
    episode: Option<usize>,
    /// Print all the steps that led to a failure, without looking for fewer
    #[arg(long)]
    no_shrink: bool,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let jj = args.jj.as_deref().map(std::path::absolute).transpose()?;
    let setting = |number| Setting { program: lab.program(), jj: jj.as_deref(), layout: Layout::of_episode(number) };
    let numbers: Vec<usize> = match args.episode {
        Some(number) => vec![number],
        None => (0..args.steps.div_ceil(STEPS_IN_AN_EPISODE)).collect(),
    };
    let (started, has_failed) = (Instant::now(), AtomicBool::new(false));
    let played = in_parallel(&numbers, |&number| {
        if has_failed.load(Ordering::Relaxed) && !args.keep_going {
            return Ok(None);
        }
        let played = episode::explore(setting(number), args.seed, number, STEPS_IN_AN_EPISODE);
        let played = played.map_err(|error| format!("seed {}, episode {number}: {error}", args.seed))?;
        has_failed.fetch_or(played.fault.is_some(), Ordering::Relaxed);
        Ok(Some(played))
    })?;
    let played: Vec<Played> = played.into_iter().flatten().collect();
    let report = Report { played: &played, seed: args.seed, has_jj: jj.is_some(), took: started.elapsed() };
    let mut examples = report.shortest_of_each_kind();
    if examples.is_empty() {
        return Ok(report.success());
    }
    if !args.keep_going {
        examples.truncate(1);
    }
    let examples = in_parallel(&examples, |&example| {
        if args.no_shrink { Ok(example.clone()) } else { shrink::shrink(setting(example.number), example) }
    })?;
    Err(report.failure(&examples).into())
}

/// The results are in the order of the items. An error ends the work of every thread.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || -> Result<Vec<(usize, R)>> {
        let mut results = Vec::new();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return Ok(results) };
            results.push((at, work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?));
        }
    };
    let mut results = Vec::new();
    std::thread::scope(|scope| -> Result<()> {
        let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(worker)).collect();
        for thread in threads {
            results.extend(thread.join().map_err(|_| "a thread of the benchmark panicked")??);
        }
        Ok(())
    })?;
    results.sort_by_key(|(at, _)| *at);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
