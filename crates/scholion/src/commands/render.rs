//! Pieces of text that several commands print.

use scholion_engine::{ChangeView, FinishReply, IndexReply, ShownRecord, TaskView};
use scholion_model::{short, text};

use crate::output::table;

pub(super) fn records(records: &[ShownRecord]) -> String {
    records.iter().map(|record| record.line() + "\n").collect()
}

/// Names the repo only when the list spans several.
pub(super) fn tasks(tasks: &[TaskView]) -> String {
    let spans_repos = tasks.iter().any(|task| task.repo != tasks[0].repo);
    table(tasks.iter().map(|task| {
        let name = if spans_repos { format!("{}/{}", task.repo, task.slug) } else { task.slug.clone() };
        [name, task.standing(), task.active_at.minute(), text::cut_at_word(&task.title, 60).into_owned()]
    }))
}

pub(super) fn workspace(task: &TaskView) -> String {
    task.workspace.as_ref().map_or(String::new(), |path| format!("Workspace: {}\n", text::shell_word(path)))
}

pub(super) fn changes(files: &[ChangeView], most: usize) -> String {
    let lines = files
        .iter()
        .take(most)
        .map(|file| text::one_line(&format!("- {}: {}", file.path, text::listed(&file.parts, most))) + "\n");
    let rest = files.len().saturating_sub(most);
    lines.chain((rest > 0).then(|| format!("- and {rest} more: av diff --stat\n"))).collect()
}

pub(super) fn index(index: &IndexReply) -> String {
    format!("{}, {}", text::counted(index.files, "file"), text::counted(index.symbols, "symbol"))
}

pub(super) fn finished(verb: &str, reply: &FinishReply) -> String {
    let kept = reply
        .checkpoint
        .as_ref()
        .map_or(String::new(), |commit| format!(", and its files as commit {}", short(commit)));
    format!("{verb} {}. Its records are kept{kept}\n{}", reply.task.slug, go_to(reply.go_to.as_deref()))
}

pub(super) fn go_to(folder: Option<&str>) -> String {
    folder.map_or(String::new(), |folder| format!("This folder is gone: cd {}\n", text::shell_word(folder)))
}
