//! Whether time and memory grow faster than the input.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::lab::{Lab, Result};
use crate::measure::Call;

/// Run each kind of input at a large size and at ten times that, and give the growth of time and memory
#[derive(clap::Args)]
pub(crate) struct Args {}

/// Sets a command up in a new repo, for an input of the given size.
type Case = fn(&Lab, &Path, usize) -> Result<Call>;

const CASES: &[(&str, usize, Case)] = &[
    ("record --input, records", 10_000, |lab, repo, size| {
        Ok(av(lab, repo, &["record", "--input", "-"]).given(records(size)))
    }),
    ("export, records", 10_000, |lab, repo, size| stored(lab, repo, size).map(|()| av(lab, repo, &["export"]))),
    ("import of an export, records", 10_000, |lab, repo, size| {
        let export = stored(lab, repo, size).and_then(|()| lab.av(repo, &["export"]))?;
        let script = format!("AV_HOME={}.home exec \"$0\" import -", repo.display());
        Ok(Call::new("sh", repo, &["-c", &script, &lab.program().to_string_lossy()]).given(export))
    }),
    ("import of notes, items", 2_000, |lab, repo, size| {
        let items: String = (0..size).map(|at| format!("- Call `f{}` before step {at}\n", at % 100)).collect();
        Ok(av(lab, repo, &["import", "-"]).given(format!("# {}\n{items}", "Never ".repeat(size))))
    }),
    ("record, bytes of body", 6_500, |lab, repo, size| {
        Ok(av(lab, repo, &["record", "--kind=note", "--summary=Long", "--body", &words(size)]))
    }),
    ("record, anchors", 6, |lab, repo, size| {
        let anchors: Vec<String> = (0..size).map(|at| format!("code.py:f{at}")).collect();
        Ok(av(lab, repo, &["record", "--input", "-"])
            .given(json!({"kind": "note", "summary": "Wide", "anchors": anchors})))
    }),
    ("context, bytes of goal", 6_500, |lab, repo, size| Ok(av(lab, repo, &["context", "--goal", &words(size)]))),
    ("context, tokens of budget", 20_000, |lab, repo, size| {
        stored(lab, repo, 20_000).map(|()| av(lab, repo, &["context", "--focus=code.py", &format!("--budget={size}")]))
    }),
    ("context, functions in an edited file", 4_000, |lab, repo, size| {
        std::fs::write(repo.join("code.py"), functions(size, "-"))?;
        Ok(av(lab, repo, &["context"]))
    }),
    ("handoff, functions in an edited file", 4_000, |lab, repo, size| {
        lab.av(repo, &["task", "start", "--title=Sweep", "--here"])?;
        std::fs::write(repo.join("code.py"), functions(size, "-"))?;
        Ok(av(lab, repo, &["handoff", "--remaining=More"]))
    }),
    ("handoff, new files", 500, |lab, repo, size| {
        lab.av(repo, &["task", "start", "--title=Sweep", "--here"])?;
        (0..size)
            .try_for_each(|at| std::fs::write(repo.join(format!("new{at}.py")), format!("def g{at}():\n    pass\n")))?;
        Ok(av(lab, repo, &["handoff", "--remaining=More"]))
    }),
    ("hook, parts of a shell command", 5_000, |lab, repo, size| {
        let input = json!({"command": "cd a; apply_patch; cat code.py\n*** Add File: b\n".repeat(size)});
        Ok(av(lab, repo, &["hook", "claude"])
            .given(json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": input})))
    }),
];

pub(crate) fn run(lab: &Lab, _: &Args) -> Result<String> {
    let mut report = String::new();
    for (name, size, case) in CASES {
        let measure = |size: usize| -> Result<[f64; 2]> {
            let [first, second] = [(); 2].map(|()| Lab::new(Some(lab.program().to_owned())));
            let (first, second) = (first?, second?);
            Ok([
                case(&first, &new_repo(&first)?, size)?.milliseconds(&first)?,
                case(&second, &new_repo(&second)?, size)?.megabytes(&second)?,
            ])
        };
        let ([time, memory], [more_time, more_memory]) = (measure(*size)?, measure(size * 10)?);
        let (slower, larger) = (more_time / time, more_memory / memory);
        report += &format!(
            "{name}, {size} to {}: {slower:.1}× the time ({more_time:.0} ms), {larger:.1}× the memory ({more_memory:.0} MB)\n",
            size * 10
        );
    }
    Ok(report)
}

fn new_repo(lab: &Lab) -> Result<PathBuf> {
    let repo = lab.new_repo("repo", &[("code.py", &functions(100, "+"))])?;
    lab.av(&repo, &["init", "--no-wire", "--no-serve"]).map(|_| repo)
}

fn av(lab: &Lab, repo: &Path, args: &[&str]) -> Call {
    Call::new(lab.program(), repo, args)
}

fn stored(lab: &Lab, repo: &Path, count: usize) -> Result<()> {
    lab.av_with_input(repo, &["record", "--input", "-"], &records(count)).map(drop)
}

fn records(count: usize) -> String {
    let record = |at| json!({"kind": "note", "summary": format!("The total of step {at}"), "anchors": [format!("code.py:f{}", at % 100)]});
    (0..count).map(|at| format!("{}\n", record(at))).collect()
}

fn functions(count: usize, sign: &str) -> String {
    (0..count).map(|at| format!("def f{at}(total):\n    return total {sign} {at}\n\n")).collect()
}

fn words(bytes: usize) -> String {
    (0..bytes / 10).map(|at| format!("word{at:05} ")).collect()
}
