//! Keeping an agent's edits in the task that it holds.

use std::path::Path;

use scholion_model::{Result, Task, claim, text};
use scholion_vcs::Checkout;

use super::{Advice, Spot};
use crate::Engine;
use crate::place::Place;

const KEPT_PATHS: usize = 200;

impl Engine {
    pub(super) fn object_to_edit(&self, spots: &[Spot]) -> Result<Option<String>> {
        for spot in spots {
            if let Some(lost) =
                self.task_at(&spot.site.checkout)?.map(|task| self.lost_claim(&task)).transpose()?.flatten()
            {
                return Ok(Some(lost));
            }
        }
        Ok(None)
    }

    pub(super) fn after_edit(&self, spots: &[Spot]) -> Result<Advice> {
        let mut advice = Advice { context: self.object_to_edit(spots)?.unwrap_or_default(), ..Advice::default() };
        for Spot { site, path } in spots {
            self.update_session(site, |session| {
                session.edited.retain(|known| known != path);
                session.edited.push(path.clone());
                session.edited.drain(..session.edited.len().saturating_sub(KEPT_PATHS));
                session.has_handed_off = false;
            });
            let edited = self.task_at(&site.checkout)?.filter(Task::has_files);
            advice
                .to_save
                .extend(edited.as_ref().map(|task| task.id.clone()).filter(|id| !advice.to_save.contains(id)));
            if !advice.context.is_empty() {
                continue;
            }
            advice.context = match (&edited, &site.task) {
                (Some(task), _) if !self.caller.writer.owns(task) => {
                    let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("nobody"));
                    let force = if task.state.is_held() && !self.with_lease(task.clone()).is_lapsed(self.store.now()) {
                        " --force"
                    } else {
                        ""
                    };
                    let line = format!(
                        "Scholion: this folder is task {slug}, which belongs to {owner}. If you are to carry it on: av claim {slug}{force}\n"
                    );
                    self.once(&site.repo, format!("foreign:{}", task.id), line)?
                }
                (None, Some(task)) => match (self.lost_claim(task)?, self.task_view(task)?.workspace) {
                    (Some(lost), _) => self.once(&site.repo, lost_key(task), lost)?,
                    (None, Some(workspace)) if self.holds(task) => {
                        let (path, slug) = (text::one_line(path), &task.slug);
                        let line = format!(
                            "Scholion: you edited {path} outside your task {slug}, so it is no part of it. The task's files are in {}\n",
                            text::shell_word(&workspace)
                        );
                        self.once(&site.repo, format!("astray:{}:{path}", task.id), line)?
                    }
                    _ => String::new(),
                },
                _ => String::new(),
            };
        }
        for group in spots.chunk_by(|a, b| a.site.checkout == b.site.checkout) {
            advice.context += &self.warn_of_repeats(&group[0].site, &group[0].site.checkout)?;
        }
        Ok(advice)
    }

    /// Says nothing while the repo has no workspace, since the stash then has one user.
    pub(super) fn warn_of_shared_stash(&self, folder: &Path) -> Result<String> {
        let folder = self.caller.folder.as_deref().unwrap_or(Path::new("/")).join(folder);
        let Some(repo) = self.place_at(Checkout::find(&folder))?.repo else { return Ok(String::new()) };
        let has_workspace = |task: &Task| task.repo_id == repo.id && task.has_files() && !task.here;
        if !self.store.unfinished_tasks()?.iter().any(has_workspace) {
            return Ok(String::new());
        }
        let line = "Scholion: all workspaces of this repo share one git stash, so `git stash pop` may take someone else's \
                    edits, and theirs may take yours. Check `git stash list` first. In a task, use `av checkpoint` and `av restore` instead.\n";
        self.once(&repo, "stash".to_owned(), line.to_owned())
    }

    pub(super) fn tell_of_lost_claim(&self, place: &Place) -> Result<String> {
        let (Some(repo), Some(task)) = (&place.repo, self.task_in_hand(place)?) else { return Ok(String::new()) };
        self.lost_claim(&task)?.map_or(Ok(String::new()), |lost| self.once(repo, lost_key(&task), lost))
    }

    /// What to tell an agent that held the task and no longer does.
    pub(super) fn lost_claim(&self, task: &Task) -> Result<Option<String>> {
        let (bindings, writer) = (self.store.bindings(&task.id)?, &self.caller.writer);
        let has_held = bindings.iter().any(|binding| binding.agent == writer.agent);
        // Its own claim may have come by a way that knows no session, such as MCP over HTTP.
        let may_be_own = writer.owns(task)
            && bindings.iter().any(|binding| binding.generation == task.generation && binding.session.is_none());
        let refusal = claim::check_write(task, &bindings, writer).err().filter(|_| !may_be_own);
        let refusal = refusal.or_else(|| self.require_seat(task).err()).filter(|_| task.has_files() && has_held);
        Ok(refusal.map(|refusal| {
            format!("Scholion: your claim is lost (claim_lost): {refusal}. Stop editing its files. To keep what you learned: av record --no-task\n")
        }))
    }
}

fn lost_key(task: &Task) -> String {
    format!("lost:{}:{}", task.id, task.generation)
}
