//! Other unfinished tasks that change the same code.

use scholion_model::{Result, text};
use scholion_pack::ChangedFile;

use crate::Engine;
use crate::changes::compare;
use crate::files::Files;
use crate::site::Site;

/// Naming the shared symbols takes a call to git for each task.
const COMPARED_TASKS: usize = 3;
/// Those that were active last. Older work is hardly live.
const MOST_TASKS: usize = 100;

impl Engine {
    /// Each task's slug and its line, going by its last checkpoint. `likely` are the files that this work may touch.
    pub(crate) fn live_work(
        &self,
        site: &Site,
        disk: &Files<'_>,
        changed: &[ChangedFile],
        likely: &[&str],
    ) -> Result<Vec<(String, String)>> {
        let mut others = Vec::new();
        let mut tasks = self.store.unfinished_tasks()?;
        tasks.retain(|task| {
            task.has_files() && task.repo_id == site.repo.id && site.task.as_ref().is_none_or(|own| own.id != task.id)
        });
        tasks.sort_by_key(|task| std::cmp::Reverse(task.active_at));
        tasks.truncate(MOST_TASKS);
        tasks.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        for task in tasks {
            others.extend(self.store.last_checkpoint(&task.id)?.map(|last| (task, last)));
        }
        let spans: Vec<(&str, &str)> =
            others.iter().map(|(_, last)| (last.commit.as_str(), last.base.as_str())).collect();
        let mut overlaps = Vec::new();
        for ((task, last), mut shared) in others.iter().zip(site.checkout.changed_among(&spans, likely)?) {
            shared.sort_by_key(|path| likely.iter().position(|likely| likely == path));
            overlaps.extend(
                shared
                    .first()
                    .map(|path| (likely.iter().position(|likely| likely == path), task, last, shared.clone())),
            );
        }
        overlaps.sort_by_key(|(place, ..)| *place);

        let mut lines = Vec::new();
        for (_, task, last, mut shared) in overlaps {
            let ours: Vec<&ChangedFile> = changed.iter().filter(|file| shared.contains(&file.path)).collect();
            if lines.len() < COMPARED_TASKS && !ours.is_empty() {
                let files = ours.iter().map(|file| scholion_vcs::FileChange::edit(&file.path)).collect();
                for theirs in compare(files, &disk.at(&last.base), &disk.at(&last.tree))? {
                    let is_ours = |name: &&String| {
                        ours.iter().any(|our| {
                            our.path == theirs.path && our.parts.iter().any(|part| part.symbol.as_ref() == Some(name))
                        })
                    };
                    let names: Vec<String> = theirs
                        .parts
                        .iter()
                        .filter_map(|part| part.symbol.as_ref())
                        .filter(is_ours)
                        .map(|name| format!("{}:{name}", theirs.path))
                        .collect();
                    if !names.is_empty() {
                        shared.retain(|path| *path != theirs.path);
                        shared.splice(0..0, names);
                    }
                }
            }
            let owner = task.owner.as_deref().unwrap_or("nobody");
            let state = if task.state.is_held() { String::new() } else { format!(", {}", task.state) };
            lines.push((
                task.slug.clone(),
                format!("{} ({owner}{state}) also changes {}", task.slug, text::listed(&shared, 3)),
            ));
        }
        Ok(lines)
    }
}
