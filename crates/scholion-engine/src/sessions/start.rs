//! The first pack of a session.

use scholion_model::{Result, Task, TaskState, text};
use scholion_pack::{Briefing, LastSession};

use crate::place::Place;
use crate::site::Site;
use crate::{ContextRequest, Engine};

const MOST_TASKS: usize = 50;

impl Engine {
    pub(super) fn brief_session(&self, place: &Place, is_new: bool, has_forgotten: bool) -> Result<String> {
        self.notice_landings(place)?;
        let site = self.site(place, self.task_in_hand(place)?)?;
        let briefing = Briefing {
            last_session: if is_new { self.unfinished_session(&site)? } else { None },
            tasks: self.task_lines(place, &site)?,
        };
        let is_known = self.own_session(&site.repo.id)?.is_some_and(|session| session.head.is_some());
        self.update_session(&site, |session| session.head = session.head.take().or(site.status.head.clone()));
        if has_forgotten {
            self.forget(&site);
        } else if !is_known {
            self.note_found_changes(&site)?;
        }
        let _ = self.store.write_lightly(|| self.store.forget_old_sessions());
        Ok(self.pack_for(&site, &ContextRequest::default(), Some(&briefing))?.text)
    }

    /// The last session that did anything on this task or in this checkout, if it left no handoff.
    fn unfinished_session(&self, site: &Site) -> Result<Option<LastSession>> {
        let own = self.caller.writer.session.as_ref().map(|name| self.session_id(&site.repo.id, name));
        let last = self.store.recent_sessions(&self.machine, &site.repo.id)?.into_iter().find(|other| {
            let is_here = match &site.task {
                Some(task) => other.task_id.as_ref() == Some(&task.id),
                None => site.checkout.root.as_os_str() == other.root.as_str(),
            };
            is_here
                && Some(&other.id) != own.as_ref()
                && (other.has_handed_off || !other.prompt.is_empty() || !other.edited.is_empty())
        });
        Ok(last.filter(|last| !last.has_handed_off).map(|last| LastSession {
            agent: last.agent,
            active_at: last.active_at,
            prompt: last.prompt,
            edited: last.edited.into_iter().rev().collect(),
        }))
    }

    /// The work that the session could take up, or else where its own task is if that is not where it started.
    fn task_lines(&self, place: &Place, site: &Site) -> Result<Vec<(String, String)>> {
        let mut tasks: Vec<Task> =
            self.store.unfinished_tasks()?.into_iter().map(|task| self.with_lease(task)).collect();
        let is_in_place = site.task.is_some() && place.checkout.as_ref() == Some(&site.checkout);
        let is_own = |task: &Task| site.task.as_ref().is_some_and(|own| own.id == task.id);
        tasks.retain(|task| task.repo_id == site.repo.id && (!is_in_place || (is_own(task) && !self.holds(task))));
        tasks.sort_by_key(|task| (!is_own(task), task.state == TaskState::Queued, std::cmp::Reverse(task.active_at)));
        let line = |task: &Task| {
            let (view, slug) = (self.task_view(task)?, &task.slug);
            let step = match task.state {
                _ if self.holds(task) => {
                    let folder = view
                        .workspace
                        .as_deref()
                        .map_or(String::new(), |path| format!(", in {}", text::shell_word(path)));
                    format!("yours{folder}: av context --task {slug}")
                }
                TaskState::InReview if view.approved_by.is_some() => format!("av merge {slug}"),
                TaskState::InReview => format!("av bundle {slug}"),
                _ if task.state.is_held() && !view.lapsed => format!("if its owner is gone: av claim {slug} --force"),
                _ => format!("av claim {slug}"),
            };
            Ok((slug.clone(), format!("{slug} ({}), last active {}; {step}", view.standing(), task.active_at.minute())))
        };
        tasks.iter().take(MOST_TASKS).map(line).collect()
    }

    pub(super) fn holds(&self, task: &Task) -> bool {
        task.state.is_held() && self.caller.writer.owns(task)
    }
}
