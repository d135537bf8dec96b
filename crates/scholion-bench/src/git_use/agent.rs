//! Calling the program as an agent would, and keeping up with what it says of the tasks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fault::broken;
use super::step::{Av, File, Form, Step};
use super::world::{Task, World};
use crate::lab::Result;

const REVIEWER: &str = "reviewer";

pub(super) struct Reply {
    pub(super) code: i32,
    pub(super) json: Value,
    /// All that it printed.
    pub(super) text: String,
}

impl Reply {
    pub(super) fn is_ok(&self) -> bool {
        self.code == 0
    }
}

/// It is `None` if the step is about a task that was never started.
pub(super) fn act(world: &mut World, step: &Step, operation: Av) -> Result<Option<Reply>> {
    let (task, is_start) = (world.task(step.task), matches!(operation, Av::Start | Av::StartOn(_)));
    if step.task.is_some() && task.is_some() == is_start {
        return Ok(None);
    }
    let newcomer = format!("agent-{}", step.number);
    let agent = match operation {
        Av::Start | Av::StartOn(_) | Av::Claim => newcomer.as_str(),
        Av::Approve | Av::Merge | Av::Undo => REVIEWER,
        _ => task.map_or("user", |task| &task.owner),
    };
    let is_from_outside = agent == REVIEWER || matches!(operation, Av::Abandon | Av::Close | Av::Claim);
    let folder = world.folder(step.task).filter(|_| !is_from_outside).unwrap_or_else(|| world.checkout.clone());
    let mut args = arguments(step, operation, &folder);
    args.push(format!("--agent={agent}"));
    let parent = if let Av::StartOn(parent) = operation { Some(parent) } else { None };
    args.extend(world.task(parent).map(|parent| format!("--on={}", parent.slug)));
    match task {
        Some(task) if is_from_outside => args.push(task.slug.clone()),
        Some(task) => args.push(format!("--task={}", task.slug)),
        None => {}
    }
    let reply = call(world, &folder, &args.iter().map(String::as_str).collect::<Vec<_>>())?;
    if let (true, Some(number), Some(id)) = (is_start, step.task, reply.json["task"]["id"].as_str()) {
        world.tasks.insert(
            number,
            Task {
                id: id.to_owned(),
                parent: parent.filter(|_| reply.json["task"]["parent"].is_string()),
                ..Task::default()
            },
        );
    }
    learn(world, &reply);
    // These replies leave the tasks' states out, and both the rules and the choice of steps need them.
    if operation == Av::Gc || (!reply.is_ok() && task_may_have_changed(&reply)) {
        let list = call(world, &world.checkout, &["task", "list", "--all"])?;
        learn(world, &list);
    }
    Ok(Some(reply))
}

pub(super) fn call(world: &World, folder: &Path, args: &[&str]) -> Result<Reply> {
    let ended = world.run(world.lab.program(), folder, &[&["--json"], args].concat(), "")?;
    match ended.code {
        Some(code @ 0..=4) if !ended.stderr.contains("panicked at") => {
            let json = serde_json::from_str(&ended.stdout).unwrap_or_default();
            Ok(Reply { code, json, text: ended.stdout + &ended.stderr })
        }
        code => broken("the program crashes", format!("exit code {code:?}: {}", ended.stderr.trim())),
    }
}

fn task_may_have_changed(refusal: &Reply) -> bool {
    matches!(refusal.json["error"]["code"].as_str(), Some("wrong_state" | "conflict" | "not_approved"))
}

fn arguments(step: &Step, operation: Av, folder: &Path) -> Vec<String> {
    let number = step.number;
    let anchor = |file: File, form| {
        let path = file.path(number);
        match form {
            Form::Path => path,
            Form::Symbol => format!("{path}:first"),
            Form::Line => format!("{path}:3"),
            Form::Absolute => format!("{}:second", folder.join(path).display()),
        }
    };
    // The words are parted by bars, since a path may have a space in it.
    let line = match operation {
        Av::Start | Av::StartOn(_) => {
            format!("task|start|--title=Job {number}|--goal=Change what first and second return")
        }
        Av::Checkpoint => "checkpoint".into(),
        Av::Status => "status".into(),
        Av::List => "task|list|--all".into(),
        Av::Record(file, form) => format!("record|--kind=note|--summary=Note {number}|--anchor={}", anchor(file, form)),
        Av::KeepDiff(file) => {
            format!("record|--kind=attempt|--summary=Try {number}|--keep-diff|--anchor={}", anchor(file, Form::Path))
        }
        Av::Context(file) => {
            format!(
                "context|--code=full|--budget=4000|--goal=first second third|--focus={}",
                anchor(file, Form::Symbol)
            )
        }
        Av::Restore(checkpoint) => format!("restore|{checkpoint}"),
        Av::Sync => "sync".into(),
        Av::Submit => format!("submit|--record=decision: Decision {number}"),
        Av::Approve => "review|--approve".into(),
        Av::Setup => "task|setup".into(),
        Av::Merge if number.is_multiple_of(3) => format!("merge|--message=Land {number}"),
        Av::Merge => "merge".into(),
        Av::Undo => format!("undo|--reason=Undone {number}"),
        Av::Abandon => format!("abandon|--reason=Dead end {number}"),
        Av::Close => "task|close".into(),
        Av::Branch => "task|branch".into(),
        Av::Gc => "gc".into(),
        Av::MemoryPush => "memory|push".into(),
        Av::Handoff => format!("handoff|--remaining=The rest of {number}"),
        Av::Claim => "claim".into(),
        Av::Export => "export".into(),
        Av::Uninstall => "uninstall|--all".into(),
    };
    line.split('|').map(str::to_owned).collect()
}

fn learn(world: &mut World, reply: &Reply) {
    let listed = reply.json["tasks"].as_array().into_iter().flatten();
    for view in listed.chain([&reply.json["task"]]) {
        let Some(task) = world.tasks.values_mut().find(|task| view["id"] == task.id.as_str()) else { continue };
        let text = |key: &str| view[key].as_str().unwrap_or_default().to_owned();
        (task.slug, task.state, task.is_approved) = (text("slug"), text("state"), view["approved_by"].is_string());
        if view["owner"].is_string() {
            task.owner = text("owner");
        }
        // An agent stays in the folder that it has, wherever the program now thinks that the workspace is.
        let has_folder = task.folder.is_absolute() && task.folder.join(".git").exists();
        if let Some(workspace) = view["workspace"].as_str().filter(|_| !has_folder) {
            task.folder = PathBuf::from(workspace);
        }
    }
}
