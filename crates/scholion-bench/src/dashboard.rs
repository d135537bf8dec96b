//! How long the server takes over each view of a large store.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::lab::{Lab, Result};
use crate::material::Material;
use crate::measure::{median, time};

/// Time each view of the dashboard, with many tasks and records in the store
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    #[arg(long, default_value_t = 1000)]
    tasks: usize,
    #[arg(long, default_value_t = 100_000)]
    records: usize,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let material = Material::of(lab, repo)?;
    lab.av(repo, &["init", "--no-wire", "--no-serve"])?;
    material.store_records(lab, repo, 0..args.records)?;
    let started =
        lab.av_json(repo, &["task", "start", "--title=Real", &format!("--goal={}", material.messages[0].0)])?;
    let workspace = Path::new(started["task"]["workspace"].as_str().ok_or("the task has no workspace")?);
    for file in material.files.iter().step_by(material.files.len().div_ceil(3)) {
        let text = std::fs::read_to_string(workspace.join(file))?;
        std::fs::write(workspace.join(file), text.replacen("\n\n", "\n\n\n", 3))?;
    }
    lab.av(workspace, &["handoff", "--remaining=More", "--questions=Why?"])?;
    copy_task(lab, repo, &material, args.tasks)?;

    // Git reads again every file written in the same second as its index.
    lab.git(repo, &["status"])?;
    let server = lab.av_json(repo, &["up", "--listen=127.0.0.1:0"])?;
    let report = measure(server["url"].as_str().unwrap_or("").trim_start_matches("http://"), &material);
    lab.av(repo, &["down"]).and(report)
}

/// Returns the one real task with its history, again and again in every state, since so many workspaces would fill a
/// disk.
fn copy_task(lab: &Lab, repo: &Path, material: &Material, count: usize) -> Result<()> {
    let export = lab.av(repo, &["export"])?;
    let is_its = |line: &&str| {
        ["task", "event", "checkpoint"].iter().any(|kind| line.starts_with(&format!("{{\"type\":\"{kind}\"")))
    };
    let own: Vec<Value> =
        export.lines().filter(is_its).map(serde_json::from_str).collect::<std::result::Result<_, _>>()?;
    let mut lines = String::new();
    for (number, state) in
        (1..count).zip(["queued", "open", "handed_off", "in_review", "merged", "abandoned"].into_iter().cycle())
    {
        for (at, mut line) in own.iter().cloned().enumerate() {
            let (task_id, title) = (
                format!("{number:032x}"),
                material.messages[number % material.messages.len()].0.chars().take(100).collect::<String>(),
            );
            let changes = match line["type"].as_str() {
                Some("task") => {
                    json!({"id": task_id, "slug": format!("task-{number}"), "title": title, "state": state, "owner": format!("agent-{}", number % 7)})
                }
                Some("event") => json!({"id": format!("{at:08x}{number:024x}"), "task_id": task_id}),
                _ => json!({ "task_id": task_id }),
            };
            changes.as_object().into_iter().flatten().for_each(|(key, value)| line[key] = value.clone());
            lines += &(line.to_string() + "\n");
        }
    }
    lab.av_with_input(repo, &["import"], &lines).map(drop)
}

fn measure(address: &str, material: &Material) -> Result<String> {
    let get = |path: &str| -> Result<String> {
        let (mut stream, mut response) = (TcpStream::connect(address)?, String::new());
        stream.write_all(format!("GET /ui{path} HTTP/1.0\r\nHost: {address}\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut response)?;
        if response.get(9..12) == Some("200") { Ok(response) } else { Err(format!("{path}: {response:.2000}").into()) }
    };
    let census = || {
        while get("/memory")?.contains("Checking each record") {
            std::thread::sleep(std::time::Duration::from_millis(250));
        }
        Ok(String::new())
    };
    let mut report = format!("the memory's tree was ready after {:.1} s\n", time(census)? / 1000.0);
    let file = format!("/file?path={}", material.files[material.files.len() / 2]);
    let views = [
        "",
        "/tasks?page=9",
        "/tasks/repo/real",
        "/teams",
        "/memory",
        "/memory?q=fix+the+panic+in+a+test",
        "/memory?freshness=gone",
        &file,
        "/packs",
        "/packs?task=real",
        "/activity",
        "/inbox",
        "/conventions",
        "/usage",
    ];
    for view in views {
        let times = (0..11).map(|_| time(|| get(view))).collect::<Result<Vec<_>>>()?;
        report += &format!("/ui{view}: {:.0} ms, {} kB\n", median(times), get(view)?.len() / 1000);
    }
    Ok(report)
}
