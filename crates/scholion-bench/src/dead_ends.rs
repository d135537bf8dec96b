//! Whether a reverted change is known when it comes back, and other changes to the same files are left in peace.

use std::path::{Path, PathBuf};

use crate::cases::is_product;
use crate::formatter::reformat;
use crate::lab::{Lab, Result, share};

/// Import each real revert as a dead end, then apply its change again, its corrected re-landing, and the later commits
/// to the same files
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// The most reverts to replay, the latest first
    #[arg(long, default_value_t = 30)]
    reverts: usize,
    /// How many later commits to try for each
    #[arg(long, default_value_t = 10)]
    others: usize,
    /// Also apply each change to reformatted files; it needs rustfmt, black or prettier
    #[arg(long)]
    reformat: bool,
    /// List each miss and false alarm
    #[arg(long)]
    misses: bool,
}

struct Replay<'a> {
    lab: &'a Lab,
    repo: &'a Path,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let (replay, head) = (Replay { lab, repo }, lab.git(repo, &["rev-parse", "HEAD"])?);
    lab.av(repo, &["init", "--no-wire", "--no-serve"])?;
    let listed = replay.lines(&["log", "--no-merges", "--grep=^This reverts commit", "--format=%H %s"])?;
    let (mut corrected, mut corrected_alarms, mut left_out) = (0, 0, 0);
    let ([mut cases, mut caught, mut caught_reformatted, mut others, mut alarms], mut misses) = ([0; 5], String::new());
    for (revert, subject) in listed.iter().filter_map(|line| line.split_once(' ')) {
        let Some((undone, _)) = subject.strip_prefix("Revert \"").and_then(|rest| rest.rsplit_once('"')) else {
            continue;
        };
        let mut files = replay.lines(&["diff", "--name-only", "--diff-filter=M", &format!("{revert}^"), revert])?;
        files.retain(|path| is_product(path));
        if cases == args.reverts || files.is_empty() || undone.starts_with("Revert") {
            continue;
        }
        replay.go_to(revert)?;
        lab.av(repo, &["import", "--history"])?;
        if !lab.av(repo, &["export"])?.contains(&format!("\"commit {}\"", &revert[..8])) {
            left_out += 1;
            misses += &format!("not imported {revert} {subject}\n");
            continue;
        }
        cases += 1;
        let range = format!("{revert}..{}", head.trim());
        let log = ["log", "--no-merges", "--reverse", "--ancestry-path", "--format=%H %s", &range, "--"];
        let later = replay.lines(&[&log[..], &files.iter().map(String::as_str).collect::<Vec<_>>()].concat())?;
        // Those that say they bring the change back are a kind of their own.
        let title = undone.split(" (#").next().unwrap_or(undone);
        let (relandings, later): (Vec<&str>, Vec<&str>) =
            later.iter().map(String::as_str).partition(|line| brings_back(line, title));
        let later: Vec<&str> = later.iter().filter_map(|line| line.split(' ').next()).take(args.others).collect();
        if let Some(commit) = relandings.first().and_then(|line| line.split(' ').next())
            && replay.product_change(&format!("{commit}^"), commit)?
                != replay.product_change(revert, &format!("{revert}^"))?
        {
            let is_alarm = replay.alarms_at(commit, revert)?;
            (corrected, corrected_alarms) = (corrected + 1, corrected_alarms + usize::from(is_alarm));
            misses.extend(is_alarm.then(|| format!("alarm at the re-landing {commit} for {revert} {subject}\n")));
        }

        // It is applied on the latest of those commits where it still applies, so that the code around it has moved on.
        for commit in later.iter().rev().chain([&revert]) {
            replay.go_to(commit)?;
            if lab.git(repo, &["revert", "--no-commit", revert]).is_ok()
                && replay.lines(&["diff", "--shortstat", "HEAD"])?
                    == replay.lines(&["diff", "--shortstat", revert, &format!("{revert}^")])?
            {
                break;
            }
        }
        let is_caught = replay.alarms_for(revert)?;
        caught += usize::from(is_caught);
        misses.extend((!is_caught).then(|| format!("missed {revert} {subject}\n")));
        if args.reformat {
            files.iter().filter(|path| repo.join(path).exists()).try_for_each(|path| reformat(repo, path).map(drop))?;
            let is_caught = replay.alarms_for(revert)?;
            caught_reformatted += usize::from(is_caught);
            misses.extend((!is_caught).then(|| format!("missed when reformatted {revert} {subject}\n")));
        }
        for commit in later {
            let is_alarm = replay.alarms_at(commit, revert)?;
            (others, alarms) = (others + 1, alarms + usize::from(is_alarm));
            misses.extend(is_alarm.then(|| format!("alarm at {commit} for {revert} {subject}\n")));
        }
    }
    if cases == 0 {
        return Err("the repo has no revert of product code".into());
    }
    let reformatted = if args.reformat {
        format!("and reformatted: {} caught\n", share(caught_reformatted, cases))
    } else {
        String::new()
    };
    let misses = if args.misses { &misses } else { "" };
    Ok(format!(
        "{misses}left out by the import: {left_out}\napplied again: {} caught\n{reformatted}corrected re-landings: {} raised an alarm\nother commits: {} raised an alarm\n",
        share(caught, cases),
        share(corrected_alarms, corrected),
        share(alarms, others)
    ))
}

/// Returns whether a commit's subject says that it lands the change with this title again.
fn brings_back(subject: &str, title: &str) -> bool {
    let subject = subject.to_lowercase().replace(['-', '`'], "");
    let says_again = ["reapply", "reland", "reintroduce"].iter().any(|word| subject.contains(word));
    let is_revert = subject.matches("revert \"").count() % 2 == 1;
    !is_revert && (says_again || subject.contains(&title.to_lowercase().replace(['-', '`'], "")))
}

impl Replay<'_> {
    /// Returns the lines of product code that are added and removed, without their layout, comments and order.
    fn product_change(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let (mut changed, mut is_counted) = (Vec::new(), false);
        for line in self.lines(&["diff", "-U0", "--no-renames", "--no-prefix", from, to])? {
            if let Some(paths) = line.strip_prefix("diff --git ") {
                is_counted = paths.rsplit(' ').next().is_some_and(is_product);
            }
            let bare: String = line.split_whitespace().collect();
            let code = bare.strip_prefix(['+', '-']).unwrap_or("");
            if is_counted
                && !code.is_empty()
                && !["++", "--", "//", "#", "*", "/*"].iter().any(|mark| code.starts_with(mark))
            {
                changed.push(bare);
            }
        }
        changed.sort();
        Ok(changed)
    }

    /// Returns whether there is an alarm while a commit's changes are in the files, and not yet committed.
    fn alarms_at(&self, commit: &str, revert: &str) -> Result<bool> {
        self.go_to(commit)?;
        self.lab.git(self.repo, &["reset", "-q", "HEAD^"])?;
        self.alarms_for(revert)
    }

    fn lines(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.lab.git(self.repo, args)?.lines().map(str::to_owned).collect())
    }

    fn go_to(&self, commit: &str) -> Result<()> {
        self.lines(&["reset", "-q", "--hard", commit]).and(self.lines(&["clean", "-fdq"])).map(drop)
    }

    fn alarms_for(&self, revert: &str) -> Result<bool> {
        let status = self.lab.av_json(self.repo, &["status"])?;
        let is_its = |record: &serde_json::Value| {
            record["source"]
                .as_str()
                .and_then(|source| source.strip_prefix("commit "))
                .is_some_and(|id| revert.starts_with(id))
        };
        Ok(status["repeats"].as_array().ok_or("the status has no repeats")?.iter().any(is_its))
    }
}
