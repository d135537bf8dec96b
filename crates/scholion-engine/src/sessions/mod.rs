//! What an agent is told, unasked, at each point of its session.

mod alarms;
mod edits;
mod recall;
mod reminder;
mod start;

use std::path::{Path, PathBuf};

use scholion_code::fingerprint_bytes;
use scholion_model::{Repo, Result, Session, Task, secrets, text};
use scholion_vcs::{Checkout, Status};

use crate::Engine;
use crate::place::Place;
use crate::site::Site;

const PROMPT_CHARS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionEvent {
    /// `is_new` is false after a resume or a compaction; `has_forgotten` is true after a compaction or a clear.
    Started {
        is_new: bool,
        has_forgotten: bool,
    },
    Prompted(String),
    /// The agent has read these files, or run a command that may have.
    Opened {
        paths: Vec<PathBuf>,
        may_have_edited: bool,
        output: String,
    },
    AboutToEdit(Vec<PathBuf>),
    Edited(Vec<PathBuf>),
    /// The agent runs `git stash` in this folder.
    Stashing(PathBuf),
    Stopping,
    /// Before a compaction, or at the end.
    Pausing {
        will_forget: bool,
    },
}

#[derive(Debug, Default)]
pub struct Advice {
    /// For the agent's context, the most important first.
    pub context: String,
    /// Why the edit or the stop should not go ahead.
    pub objection: Option<String>,
    /// The ids of the tasks to checkpoint with [`Engine::save_in_background`], which the agent need not wait for.
    pub to_save: Vec<String>,
}

/// A file that the agent has named.
struct Spot {
    /// Without the state of its files: asking git for that takes longer than a hook may.
    site: Site,
    /// From the top of the checkout.
    path: String,
}

impl Engine {
    /// Says nothing of files outside registered repos.
    pub fn on_event(&self, event: &SessionEvent) -> Result<Advice> {
        let place = self.place()?;
        let mut advice = Advice::default();
        match event {
            SessionEvent::Opened { paths, may_have_edited, output } => {
                advice.context = self.tell_of_lost_claim(&place)?;
                if let Some(site) =
                    (*may_have_edited || !output.is_empty()).then(|| self.quick_site(&place)).transpose()?.flatten()
                {
                    advice.context += &self.recall_for_output(&site, output)?;
                    if *may_have_edited {
                        let workspace = site
                            .task
                            .as_ref()
                            .map(|task| self.find_workspace(&place, &site.repo, task))
                            .transpose()?
                            .flatten();
                        advice.context += &self.warn_of_repeats(&site, workspace.as_ref().unwrap_or(&site.checkout))?;
                        advice.to_save.extend(site.task.map(|task| task.id));
                    }
                }
                advice.context += &self.recall_for_files(&self.spots(paths)?)?;
            }
            SessionEvent::AboutToEdit(paths) => advice.objection = self.object_to_edit(&self.spots(paths)?)?,
            SessionEvent::Edited(paths) => advice = self.after_edit(&self.spots(paths)?)?,
            SessionEvent::Stashing(folder) => advice.context = self.warn_of_shared_stash(folder)?,
            _ if place.repo.is_none() => {}
            SessionEvent::Started { is_new, has_forgotten } => {
                advice.context = self.brief_session(&place, *is_new, *has_forgotten)?
            }
            SessionEvent::Prompted(prompt) => {
                let Some(site) = self.quick_site(&place)? else { return Ok(advice) };
                let prompt = text::one_line(&secrets::redact(&text::cut_at_word(prompt, 4 * PROMPT_CHARS)));
                self.update_session(&site, |session| {
                    (session.prompt, session.has_handed_off) =
                        (text::cut_at_word(&prompt, PROMPT_CHARS).into_owned(), false);
                });
                advice.context = self.tell_of_lost_claim(&place)? + &self.recall_for_prompt(&site, &prompt)?;
            }
            SessionEvent::Stopping => advice.objection = self.remind(&place)?,
            SessionEvent::Pausing { will_forget } => {
                advice.to_save.extend(self.task_in_hand(&place)?.map(|task| task.id));
                self.quick_site(&place)?.iter().filter(|_| *will_forget).for_each(|site| self.forget(site));
            }
        }
        Ok(advice)
    }

    /// Checkpoints the caller's task and brings the index up to date. An owner who edits keeps its lease.
    pub fn save_in_background(&self) -> Result<()> {
        let site = self.current_site()?;
        let before = site.task.as_ref().map(|task| self.store.last_checkpoint(&task.id)).transpose()?;
        self.autosave(&site, "edit")?;
        if let Some(task) = site.task.as_ref().filter(|task| task.state.is_held() && self.caller.writer.owns(task))
            && before != Some(self.store.last_checkpoint(&task.id)?)
        {
            self.update_task(task, |now| {
                if now.generation == task.generation {
                    now.active_at = self.store.now();
                }
                Ok(())
            })?;
        }
        self.build_index(&site).map(|_| self.embed_ahead(&site.repo))
    }

    fn task_in_hand(&self, place: &Place) -> Result<Option<Task>> {
        Ok(place.repo.as_ref().map(|_| self.current_task(place)).transpose()?.flatten().filter(Task::has_files))
    }

    fn quick_site(&self, place: &Place) -> Result<Option<Site>> {
        let (Some(repo), Some(checkout)) = (&place.repo, &place.checkout) else { return Ok(None) };
        let mut status = Status::default();
        status.branch = checkout.branch_hint();
        let task = self.task_in_hand(place)?.filter(|task| task.repo_id == repo.id);
        Ok(Some(Site::new(repo.clone(), task, checkout.clone(), status)))
    }

    /// An agent often stays rooted in the main checkout while it works in a workspace, so each path is placed by itself.
    fn spots(&self, paths: &[PathBuf]) -> Result<Vec<Spot>> {
        const MOST: usize = 32;
        let mut spots: Vec<Spot> = Vec::new();
        for path in paths.iter().take(MOST) {
            let Some(path) = real_path(&self.caller.folder.as_deref().unwrap_or(Path::new("/")).join(path)) else {
                continue;
            };
            let Some(site) = self.quick_site(&self.place_at(path.ancestors().skip(1).find_map(Checkout::at))?)? else {
                continue;
            };
            let Some(path) = path.strip_prefix(&site.checkout.root).ok().and_then(Path::to_str).map(str::to_owned)
            else {
                continue;
            };
            if !spots.iter().any(|known| known.path == path && known.site.checkout == site.checkout) {
                spots.push(Spot { site, path });
            }
        }
        Ok(spots)
    }

    /// Some clients tell only their hooks which session it is, so without one the agent's latest is meant.
    fn own_session(&self, repo_id: &str) -> Result<Option<Session>> {
        match &self.caller.writer.session {
            Some(name) => self.store.session(&self.session_id(repo_id, name)),
            None => Ok(self
                .store
                .recent_sessions(&self.machine, repo_id)?
                .into_iter()
                .find(|session| session.agent == self.agent())),
        }
    }

    fn session_id(&self, repo_id: &str, name: &str) -> String {
        fingerprint_bytes([&self.machine, repo_id, self.agent(), name].join("\0").as_bytes())
    }

    /// Returns whether it was stored. Advice is worth giving even if it was not.
    fn update_session(&self, site: &Site, change: impl FnOnce(&mut Session)) -> bool {
        let update = || {
            let now = self.store.now();
            let mut session = self.own_session(&site.repo.id)?.unwrap_or_else(|| Session {
                id: self.session_id(&site.repo.id, self.caller.writer.session.as_deref().unwrap_or("")),
                machine: self.machine.clone(),
                repo_id: site.repo.id.clone(),
                agent: self.agent().to_owned(),
                root: site.checkout.root.display().to_string(),
                started_at: now,
                ..Session::default()
            });
            (session.active_at, session.task_id) =
                (now, site.task.as_ref().map(|task| task.id.clone()).or(session.task_id));
            change(&mut session);
            self.store.save_session(&session)
        };
        self.store.write_lightly(update).is_ok()
    }

    /// The agent no longer knows what it was sent, what it wrote, or that it was reminded.
    fn forget(&self, site: &Site) {
        // A subagent's compaction leaves its parent's memory as it is.
        if self.caller.subagent.is_none() {
            self.update_session(site, |session| {
                (session.forgot_at, session.was_reminded) = (Some(session.active_at), false)
            });
        }
        if let Some(name) = self.caller.ledger_name() {
            let _ = self.store.write_lightly(|| self.store.reset_ledger(self.agent(), &name));
        }
    }

    /// Notes that the caller's session needs no stand-in for a handoff. Call it inside a transaction.
    pub(crate) fn note_handoff(&self, repo_id: &str) -> Result<()> {
        let session = self.own_session(repo_id)?;
        session
            .into_iter()
            .try_for_each(|session| self.store.save_session(&Session { has_handed_off: true, ..session }))
    }

    fn enter_in_ledger(&self, repo: &Repo, sent: &[(String, String)]) {
        let Some(name) = self.ledger_name().filter(|_| !sent.is_empty()) else { return };
        let enter =
            |(item, digest): &(String, String)| self.store.add_to_ledger(self.agent(), &name, &repo.id, item, digest);
        // At worst it is sent again.
        let _ = self.store.write_lightly(|| sent.iter().try_for_each(enter));
    }

    fn was_sent(&self, repo: &Repo, item: &str) -> Result<bool> {
        self.ledger_name().map_or(Ok(false), |name| self.store.is_in_ledger(self.agent(), &name, &repo.id, item))
    }

    /// `line`, unless the session has been told what `item` stands for.
    fn once(&self, repo: &Repo, item: String, line: String) -> Result<String> {
        if self.was_sent(repo, &item)? {
            return Ok(String::new());
        }
        self.enter_in_ledger(repo, &[(item, String::new())]);
        Ok(line)
    }
}

/// With links in its folders resolved. The file, and the folders nearest to it, need not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)))
}
