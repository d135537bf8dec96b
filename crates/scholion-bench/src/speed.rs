//! Whole-process times, each beside the matching git command in the same run.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::lab::{Lab, Result};
use crate::material::Material;
use crate::measure::{Call, medians};
use crate::peer::Peer;

/// Time the commands and hooks that agents wait for, beside git, with their peak memory
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// How many records to store for the second round; the first has 100
    #[arg(long, default_value_t = 100_000)]
    records: usize,
    /// Runs of each command, of which the median is reported
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Also time the file hook and the search of this `legendary`, from PyPI's legendary-mcp
    #[arg(long, value_name = "PATH")]
    peer: Option<PathBuf>,
    /// Also time two MCP tools beside those of this `limpet`, from crates.io
    #[arg(long, value_name = "PATH")]
    limpet: Option<PathBuf>,
}

const OLD_SESSIONS: usize = 1000;
const OPEN_TASKS: usize = 30;
/// Each session has a transcript of so many turns, for capture to read.
const TURNS: usize = 20;
/// A command that needs a new workspace or clone each time is run at most so often.
const MOST_HEAVY_RUNS: usize = 5;

/// Sets a command up. Its argument is a number that no other run has.
type Job<'a> = &'a dyn Fn(usize) -> Result<Call>;

struct Bench<'a> {
    lab: &'a Lab,
    repo: PathBuf,
    material: Material,
    runs: usize,
    counter: Cell<usize>,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = lab.clone_at(&args.repo, "HEAD", "repo")?;
    let bench = Bench { lab, material: Material::of(lab, &repo)?, repo, runs: args.runs.into(), counter: Cell::new(0) };
    let peer = args.peer.as_ref().map(|program| Peer::set_up(lab, program, &args.repo)).transpose()?;
    let mut report = bench.init(&args.repo)?;
    bench.av(&["init", "--no-wire", "--no-serve"]).output(lab)?;
    for numbers in [0..100, 100..args.records.max(101)] {
        report += &format!("\n{} records", numbers.end);
        bench.material.store_records(lab, &bench.repo, numbers.clone())?;
        if numbers.start > 0 {
            report += &format!(", {OLD_SESSIONS} old sessions");
            (0..OLD_SESSIONS).try_for_each(|_| bench.prompt(bench.next()).output(lab).map(drop))?;
        }
        report += &format!("\n{}", bench.tasks()?);
        bench.open_tasks()?;
        report += &format!("With {OPEN_TASKS} open tasks:\n{}{}", bench.memory()?, bench.hooks()?);
        if let Some(peer) = &peer {
            peer.store_records(lab, &bench.material, numbers)?;
            report += &bench.beside(peer)?;
        }
        bench.abandon_all()?;
    }
    if let Some(limpet) = &args.limpet {
        report += &crate::mcp_peer::compare(lab, limpet, &args.repo, &bench.material)?;
    }
    Ok(report)
}

impl Bench<'_> {
    /// Each has another agent's edit, and every third is handed off.
    fn open_tasks(&self) -> Result<()> {
        for number in 0..OPEN_TASKS {
            let (agent, run) = (format!("--agent=agent-{number}"), self.next());
            let started =
                self.lab.av_json(&self.repo, &[&agent, "task", "start", &format!("--goal={}", self.subject(run))])?;
            let workspace = Path::new(started["task"]["workspace"].as_str().ok_or("the task has no workspace")?);
            self.edit(workspace, run, run)?;
            let save: &[&str] =
                if number % 3 == 0 { &[&agent, "handoff", "--remaining=More"] } else { &[&agent, "checkpoint"] };
            self.lab.av(workspace, save)?;
        }
        Ok(())
    }

    fn init(&self, source: &Path) -> Result<String> {
        let init = |run| {
            let clone = self.lab.clone_at(source, "HEAD", &format!("init-{run}"))?;
            Ok(Call::new(self.lab.program(), &clone, &["init", "--no-wire", "--no-serve"]))
        };
        let clone = |run| Ok(self.git(&["clone", "-q", "--shared", ".", &format!("../clone-{run}")]));
        self.compare("init", &init, "git clone --shared", &clone, self.runs.min(3))
    }

    fn memory(&self) -> Result<String> {
        self.lab.settle(&self.repo)?;
        let record = |run| {
            Ok(self.av(&["record", "--kind=note", &format!("--summary=Run {run}"), "--anchor", self.file(run * 7)]))
        };
        Ok(self.beside_status("record", &record)?
            + &self
                .beside_status("context", &|run| Ok(self.av(&["context", &format!("--goal={}", self.subject(run))])))?
            + &self.beside_status("search", &|run| Ok(self.search(run)))?)
    }

    fn tasks(&self) -> Result<String> {
        let (lab, few) = (self.lab, self.runs.min(MOST_HEAVY_RUNS));
        let start =
            |run| Ok(self.av(&["--json", "--agent=other", "task", "start", &format!("--goal={}", self.subject(run))]));
        let add = |run| Ok(self.git(&["worktree", "add", "--detach", &format!("../worktree-{run}")]));
        let mut report = self.compare("task start", &start, "git worktree add", &add, few)?;

        let new_task = |run| -> Result<PathBuf> {
            let started: Value = serde_json::from_str(&start(run)?.output(lab)?)?;
            let workspace = PathBuf::from(started["task"]["workspace"].as_str().ok_or("the task has no workspace")?);
            self.lab.settle(&workspace).map(|()| workspace)
        };
        let run = self.next();
        let (workspace, worktree) = (new_task(run)?, self.repo.with_file_name(format!("worktree-{run}")));
        add(run)?.output(lab).and_then(|_| self.lab.settle(&worktree))?;
        let in_task =
            |workspace: &Path, args: &[&str]| Call::new(lab.program(), workspace, &[&["--agent=other"], args].concat());
        let commit =
            |run| self.edit(&worktree, 0, run).map(|()| Call::new("git", &worktree, &["commit", "-qam", "Edit"]));
        let checkpoint = |run| self.edit(&workspace, 0, run).map(|()| in_task(&workspace, &["checkpoint"]));
        report += &self.compare("checkpoint", &checkpoint, "git commit -a", &commit, self.runs)?;
        let handoff = |run| {
            in_task(&workspace, &["claim", "--force"]).output(lab)?;
            self.edit(&workspace, 0, run).map(|()| in_task(&workspace, &["handoff", "--remaining=More"]))
        };
        report += &self.compare("handoff", &handoff, "git commit -a", &commit, self.runs)?;
        self.abandon_all()?;

        let merge = |run| {
            let workspace = new_task(run)?;
            self.edit(&workspace, run, run)?;
            in_task(&workspace, &["submit", "--record=note: Timed"]).output(lab)?;
            lab.av(&workspace, &["review", "--approve"])?;
            Ok(self.av(&["merge", &workspace.file_name().unwrap_or_default().to_string_lossy()]))
        };
        // Our merge removes the workspace too.
        let git_merge = |run| {
            let worktree = self.repo.with_file_name(format!("worktree-{run}"));
            add(run)?
                .output(lab)
                .and_then(|_| self.edit(&worktree, run, run))
                .and_then(|()| self.lab.settle(&worktree))?;
            let commit = lab
                .git(&worktree, &["commit", "-qam", "Edit"])
                .and_then(|_| lab.git(&worktree, &["rev-parse", "HEAD"]))?;
            let script =
                format!("git merge -q --no-ff --no-edit {} && git worktree remove ../worktree-{run}", commit.trim());
            Ok(Call::new("sh", &self.repo, &["-c", &script]))
        };
        Ok(report + &self.compare("merge", &merge, "git merge and worktree remove", &git_merge, few)?)
    }

    /// Times the hooks with no task, and with a dead end whose diff the edit hooks have to look out for.
    fn hooks(&self) -> Result<String> {
        self.edit(&self.repo, 1, self.next())?;
        self.av(&["record", "--kind=attempt", "--summary=It failed", "--keep-diff"]).output(self.lab)?;
        self.git(&["checkout", "-q", "."]).output(self.lab).and_then(|_| self.lab.settle(&self.repo))?;
        let tool = |run, event, name: &str| {
            let input = json!({"file_path": self.repo.join(self.file(run)), "command": "make test"});
            Ok(self.hook(run, event, json!({"tool_name": name, "tool_input": input, "tool_response": "1 test failed"})))
        };
        let hooks: [(&str, Job<'_>); 10] = [
            ("session start", &|run| Ok(self.hook(run, "SessionStart", json!({"source": "clear"})))),
            ("first prompt", &|run| Ok(self.prompt(run))),
            ("file open", &|run| Ok(self.open(run))),
            ("before an edit", &|run| tool(run, "PreToolUse", "Edit")),
            ("after an edit", &|run| tool(run, "PostToolUse", "Edit")),
            ("before a command", &|run| tool(run, "PreToolUse", "Bash")),
            ("after a command", &|run| tool(run, "PostToolUse", "Bash")),
            ("stop", &|run| Ok(self.hook(run, "Stop", json!({})))),
            ("compaction", &|run| Ok(self.hook(run, "PreCompact", json!({})))),
            ("session end", &|run| Ok(self.hook(run, "SessionEnd", json!({})))),
        ];
        hooks.into_iter().map(|(name, job)| self.beside_status(&format!("hook, {name}"), job)).collect()
    }

    fn beside(&self, peer: &Peer) -> Result<String> {
        let open = |run| Ok(peer.open(self.opened(run), run));
        let search = |run| Ok(peer.search(self.subject(run)));
        let runs = self.runs.min(MOST_HEAVY_RUNS);
        Ok(self.compare("hook, file open", &|run| Ok(self.open(run)), "legendary surface", &open, runs)?
            + &self.compare("search", &|run| Ok(self.search(run)), "legendary search", &search, runs)?)
    }

    fn beside_status(&self, name: &str, job: Job<'_>) -> Result<String> {
        self.compare(name, job, "git status", &|_| Ok(self.git(&["status"])), self.runs)
    }

    /// The two are run in turns, so that a busy moment slows both.
    fn compare(&self, name: &str, ours: Job<'_>, other_name: &str, other: Job<'_>, runs: usize) -> Result<String> {
        let time = |job: Job<'_>| job(self.next())?.milliseconds(self.lab);
        let pairs = (0..runs).map(|_| Ok([time(ours)?, time(other)?])).collect::<Result<Vec<_>>>()?;
        let [our_time, other_time] = medians(&pairs);
        let [our_peak, other_peak] = [ours, other].map(|job| job(self.next())?.megabytes(self.lab));
        let (ratio, our_peak, other_peak) = (our_time / other_time, our_peak?, other_peak?);
        Ok(format!(
            "{name}: {our_time:.1} ms, {our_peak:.0} MB; {ratio:.2}× {other_name} ({other_time:.1} ms, {other_peak:.0} MB)\n"
        ))
    }

    fn abandon_all(&self) -> Result<()> {
        let tasks = self.lab.av_json(&self.repo, &["task", "list"])?;
        let mut ids = tasks["tasks"].as_array().into_iter().flatten().filter_map(|task| task["id"].as_str());
        ids.try_for_each(|id| self.av(&["abandon", "--force", id]).output(self.lab).map(drop))
    }

    fn edit(&self, checkout: &Path, file: usize, run: usize) -> Result<()> {
        let path = checkout.join(self.file(file));
        Ok(std::fs::write(&path, [std::fs::read(&path)?, format!("edited_in_run_{run}();\n").into_bytes()].concat())?)
    }

    fn next(&self) -> usize {
        self.counter.replace(self.counter.get() + 1)
    }

    fn av(&self, args: &[&str]) -> Call {
        Call::new(self.lab.program(), &self.repo, args)
    }

    fn git(&self, args: &[&str]) -> Call {
        Call::new("git", &self.repo, args)
    }

    fn search(&self, run: usize) -> Call {
        self.av(&["search", "--", self.subject(run)])
    }

    /// Each run is another session, so that none is spared by the ledger.
    fn hook(&self, run: usize, event: &str, mut fields: Value) -> Call {
        (fields["session_id"], fields["hook_event_name"]) = (json!(format!("session-{run}")), json!(event));
        fields["transcript_path"] = json!(self.write_transcript(run).ok());
        self.av(&["hook", "claude"]).given(fields)
    }

    fn write_transcript(&self, run: usize) -> Result<PathBuf> {
        let turn = |number: usize| {
            let role = if number.is_multiple_of(2) { "user" } else { "assistant" };
            let message = json!({"role": role, "content": [{"type": "text", "text": self.subject(run + number)}]});
            let session = format!("session-{run}");
            format!("{}\n", json!({"type": role, "sessionId": session, "cwd": self.repo, "message": message}))
        };
        let path = self.lab.home().join(format!("session-{run}.jsonl"));
        std::fs::write(&path, (0..TURNS).map(turn).collect::<String>())?;
        Ok(path)
    }

    fn prompt(&self, run: usize) -> Call {
        self.hook(run, "UserPromptSubmit", json!({"prompt": self.subject(run)}))
    }

    fn open(&self, run: usize) -> Call {
        self.hook(
            run,
            "PostToolUse",
            json!({"tool_name": "Read", "tool_input": {"file_path": self.repo.join(self.opened(run))}}),
        )
    }

    /// Returns a file that has records in both rounds.
    fn opened(&self, run: usize) -> &str {
        self.file(run * 3 % 100)
    }

    fn file(&self, number: usize) -> &str {
        &self.material.files[number % self.material.files.len()]
    }

    fn subject(&self, number: usize) -> &str {
        &self.material.messages[number % self.material.messages.len()].0
    }
}
