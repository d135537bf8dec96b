//! A task's conflicts with trunk: which remain, and why trunk's side is as it is.

use scholion_model::{Conflicts, Kind, Record, Result, Task, text};
use scholion_store::Written;

use crate::context::Context;
use crate::repos::files::Files;
use crate::repos::markers::marker_lines;
use crate::repos::message::tasks_in;
use crate::repos::working_copy::WorkingCopy;

const MOST_RECORDS: usize = 12;

/// Returns each file that is still in conflict, with what to know of it.
pub(crate) fn open_conflicts(task: &Task, files: &Files<'_>) -> Result<Vec<(String, String)>> {
    let Some(conflicts) = &task.conflicts else { return Ok(Vec::new()) };
    let mut open = Vec::new();
    for path in &conflicts.paths {
        let starts: Vec<String> = marker_lines(&*files.get(path)?).iter().step_by(2).map(usize::to_string).collect();
        let note = match starts.len() {
            _ if !conflicts.is_synced => "not synced yet".to_owned(),
            0 if conflicts.unmarked.contains(path) => {
                "binary, or deleted or moved on one side; it has no markers, so check it".to_owned()
            }
            0 => continue,
            count => format!("{} marked, at line {}", text::counted(count, "place"), text::listed(&starts, 5)),
        };
        open.push((path.clone(), note));
    }
    Ok(open)
}

/// Returns the decisions and dead ends behind trunk's changes to the conflicting files.
pub(crate) fn other_side(
    cx: &Context,
    working_copy: &WorkingCopy,
    task: &Task,
    conflicts: &Conflicts,
) -> Result<Vec<Record>> {
    let Conflicts { paths, from, to, .. } = conflicts;
    let is_about = |record: &Record| record.anchors.iter().any(|anchor| paths.contains(&anchor.path));
    let commits = working_copy.checkout.log(to, Some(from), 200, &paths[..paths.len().min(50)])?;
    let mut found = Vec::new();
    for kind in [Kind::Decision, Kind::Attempt, Kind::Note] {
        for id in commits.iter().flat_map(|commit| tasks_in(&commit.message)).filter(|id| *id != task.id) {
            let records = cx.store.current_records(Written::InTask(id), kind, MOST_RECORDS)?;
            found.extend(
                records
                    .into_iter()
                    .map(|numbered| numbered.record)
                    .filter(|record| kind == Kind::Decision || is_about(record)),
            );
        }
        let on_trunk = Written::OnBranch { repo_id: &task.repo_id, branch: Some(&working_copy.repo.trunk) };
        let records = cx.store.current_records(on_trunk, kind, 100)?.into_iter().map(|numbered| numbered.record);
        found.extend(records.filter(|record| is_about(record) && record.created_at >= task.created_at));
    }
    let mut seen = std::collections::BTreeSet::new();
    found.retain(|record| seen.insert(record.id.clone()));
    found.sort_by_key(|record| !is_about(record));
    found.truncate(MOST_RECORDS);
    Ok(found)
}
