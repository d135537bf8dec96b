//! One line of an export or of the memory ref, and how it enters the store.

use scholion_model::routing::waits_on_itself;
use scholion_model::{
    Anchor, Check, Checkpoint, Confirmation, Convention, Dispute, Error, Event, Profile, Record, Repo, Result, Task,
    Token, is_hex, is_id, limits, text,
};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::memory::normalised;

pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "most lines are records, which are nearly as large as tasks")]
pub(super) enum Line {
    Export {
        format: u32,
    },
    Repo(Repo),
    Task(Task),
    Checkpoint(Checkpoint),
    Check(Check),
    Event(Event),
    Snippet {
        hash: String,
        text: String,
    },
    Record(Record),
    Dispute(Dispute),
    Convention(Convention),
    Agent(Profile),
    Confirmation(Confirmation),
    Token(Token),
    /// What had this id was purged.
    Tombstone {
        id: String,
    },
}

impl Engine {
    /// Returns whether it was new. What was purged stays out, and a tombstone erases what it names.
    pub(super) fn import_line(&self, mut line: Line) -> Result<bool> {
        for id in line.ids() {
            if self.store.is_erased(id)? {
                return Ok(false);
            }
        }
        self.check_line(&line)?;
        line.prose().into_iter().for_each(|text| *text = self.redacted(text));
        Ok(match line {
            Line::Export { .. } => false,
            Line::Repo(repo) if self.store.repo(&repo.id)?.is_some() => false,
            Line::Repo(mut repo) => {
                if repo.removed_at.is_none() {
                    let name = self.free_repo_name(&repo.id, &repo.name)?;
                    if name != repo.name {
                        self.warn(format!(
                            "repo {} came in as {name}; to use it in a clone: av init --join {name}",
                            repo.name
                        ));
                    }
                    repo.name = name;
                }
                self.store.save_repo(&repo).map(|()| true)?
            }
            Line::Task(task) if self.store.task(&task.id)?.is_some() => false,
            Line::Task(task) => {
                let slug = self.free_slug(&task.repo_id, &task.slug, |_| true)?;
                let task = Task { slug, ..task };
                self.store.save_task(&task)?;
                // Or else the first machine to look at it would make it a workspace from nothing.
                if task.has_files() {
                    self.take_seat(&task)?;
                }
                true
            }
            Line::Checkpoint(checkpoint) => self.store.add_checkpoint(&checkpoint)?,
            Line::Check(check) => self.store.add_check(&check)?,
            Line::Agent(profile) if self.store.profiles()?.iter().any(|known| known.name == profile.name) => false,
            Line::Agent(profile) => self.store.save_profile(&profile).map(|()| true)?,
            Line::Event(event) => self.store.add_event(&event)?,
            Line::Snippet { hash, text } => self.store.add_snippet(&hash, &text)?,
            Line::Record(record) => {
                // A redaction may have made it longer.
                let summary = text::cut_at_word(&record.summary, limits::SUMMARY_CHARS).into_owned();
                self.store.record(&record.id)?.is_none() && self.add_record(&Record { summary, ..record })?
            }
            Line::Dispute(dispute) => self.store.add_dispute(&dispute)?,
            Line::Convention(new) => {
                match self.store.conventions(&new.repo_id)?.into_iter().find(|old| old.id == new.id) {
                    Some(old) if old.removed_at.is_none() && new.removed_at.is_some() => {
                        self.store.remove_convention(&old.id).map(|()| true)?
                    }
                    _ => self.store.add_convention(&new)?,
                }
            }
            Line::Confirmation(new) => {
                self.store.record(&new.record_id)?.map_or(Ok(false), |record| self.store_confirmation(&record, &new))?
            }
            Line::Token(token) if self.store.add_token(&token)? => {
                if token.revoked_at.is_none() {
                    self.warn(format!("a token for {} ({}) came in; see `av token list`", token.agent, token.role));
                }
                true
            }
            Line::Token(token) => token.revoked_at.is_some() && self.store.revoke_token(&token.id)?,
            Line::Tombstone { id } => self.erase(&id)?,
        })
    }

    /// Checks a record from a file, as an import would.
    pub(crate) fn check_foreign(&self, record: &Record) -> Result<()> {
        self.check_line(&Line::Record(record.clone()))
    }

    /// Ids, slugs and commits become paths and arguments of git, so a file cannot be trusted with them.
    fn check_line(&self, line: &Line) -> Result<()> {
        let require = |holds: bool, fault: &str| match holds {
            true => Ok(()),
            false => Err(Error::bad_input(fault, "import the whole file as `av export` wrote it")),
        };
        let id = |id: &str| require(is_id(id), "an id is not 32 hex digits");
        let commit = |commit: &String| require(is_hex(commit), "a commit id is not hex");
        let repo = |id: &str| require(self.store.repo(id)?.is_some(), "its repo is in neither the file nor the store");
        let task =
            |id: &String| require(self.store.task(id)?.is_some(), "its task is in neither the file nor the store");
        let summary =
            |text: &str| require(text.chars().count() <= limits::SUMMARY_CHARS, "a summary is over 200 characters");
        let record =
            |id: &str| require(self.store.record(id)?.is_some(), "its record is in neither the file nor the store");
        let anchors = |anchors: &[Anchor]| {
            limits::check_anchors(anchors.len())?;
            let is_inside = |anchor: &Anchor| normalised(anchor.path.as_ref()).as_ref() == Some(&anchor.path);
            require(anchors.iter().all(is_inside), "an anchor is not a path inside the repo")?;
            anchors.iter().flat_map(|anchor| &anchor.head).try_for_each(commit)
        };
        match line {
            Line::Export { format } => require(*format <= FORMAT, "it was written by a newer scholion"),
            Line::Repo(new) => id(&new.id).and(text::check_name("a repo's name", &new.name)),
            Line::Task(new) => {
                id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the goal", &new.goal))?;
                require(
                    !new.slug.is_empty() && new.slug.chars().all(|c| c == '-' || c.is_alphanumeric()),
                    "a slug is not a slug",
                )?;
                new.owner.iter().try_for_each(|owner| text::check_name("an agent's name", owner))?;
                require(
                    new.after.is_empty() || !waits_on_itself(new, &self.store.unfinished_tasks()?),
                    "it waits on itself, in a cycle",
                )?;
                let approved =
                    new.approval.iter().flat_map(|approval| [&approval.base, &approval.commit, &approval.tree]);
                let in_conflict = new.conflicts.iter().flat_map(|conflicts| [&conflicts.from, &conflicts.to]);
                let exported = new.exported.iter().map(|exported| &exported.checkpoint);
                let landing = new.landing.iter().flat_map(|it| [&it.tree, &it.commit].into_iter().chain(&it.before));
                new.base
                    .iter()
                    .chain(&new.landed)
                    .chain(landing)
                    .chain(approved)
                    .chain(in_conflict)
                    .chain(exported)
                    .try_for_each(commit)
            }
            Line::Checkpoint(new) => {
                task(&new.task_id).and([&new.commit, &new.tree, &new.head, &new.base].into_iter().try_for_each(commit))
            }
            Line::Check(new) => id(&new.id).and(task(&new.task_id)),
            Line::Agent(new) => text::check_name("an agent's name", &new.name),
            Line::Token(new) => id(&new.id).and(text::check_name("an agent's name", &new.agent)),
            Line::Event(new) => id(&new.id).and(task(&new.task_id)),
            Line::Snippet { hash, .. } => id(hash),
            Line::Record(new) => {
                id(&new.id)
                    .and(repo(&new.repo_id))
                    .and(summary(&new.summary))
                    .and(limits::check_text("the body", &new.body))?;
                anchors(&new.anchors).and(limits::check_text("the error", new.error.as_deref().unwrap_or("")))?;
                require(
                    new.diff.iter().map(|part| part.diff.len()).sum::<usize>() <= 2 * limits::KEPT_DIFF_BYTES,
                    "its kept diff is too large",
                )?;
                new.task_id.iter().try_for_each(task)?;
                new.supersedes.iter().try_for_each(|old| id(old))?;
                new.base.iter().chain(&new.head).try_for_each(commit)
            }
            Line::Dispute(new) => {
                id(&new.id).and(id(&new.record_id)).and(limits::check_text("the reason", &new.reason))?;
                record(&new.record_id)
            }
            Line::Confirmation(new) => id(&new.id).and(record(&new.record_id)).and(anchors(&new.anchors)),
            Line::Tombstone { id: erased } => id(erased),
            Line::Convention(new) => {
                id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the summary", &new.summary))
            }
        }
    }
}

impl Line {
    /// A line comes after those that it refers to, and after any tombstone that keeps it out.
    pub(super) fn stage(&self) -> u8 {
        match self {
            Self::Export { .. } | Self::Repo(_) | Self::Tombstone { .. } => 0,
            Self::Task(_) => 1,
            Self::Dispute(_) | Self::Confirmation(_) => 3,
            _ => 2,
        }
    }

    pub(super) fn noun(&self) -> &'static str {
        match self {
            Self::Export { .. } => "export",
            Self::Repo(_) => "repo",
            Self::Task(_) => "task",
            Self::Checkpoint(_) => "checkpoint",
            Self::Check(_) => "check",
            Self::Event(_) => "event",
            Self::Snippet { .. } => "snippet",
            Self::Record(_) => "record",
            Self::Dispute(_) => "dispute",
            Self::Convention(_) => "convention",
            Self::Agent(_) => "agent",
            Self::Confirmation(_) => "confirmation",
            Self::Token(_) => "token",
            Self::Tombstone { .. } => "tombstone",
        }
    }

    /// The ids under which it can be purged: its own first, then its record's.
    pub(super) fn ids(&self) -> Vec<&str> {
        match self {
            Self::Snippet { hash: id, .. }
            | Self::Tombstone { id }
            | Self::Record(Record { id, .. })
            | Self::Convention(Convention { id, .. }) => vec![id],
            Self::Dispute(Dispute { id, record_id, .. }) | Self::Confirmation(Confirmation { id, record_id, .. }) => {
                vec![id, record_id]
            }
            _ => Vec::new(),
        }
    }

    /// What its author chose to say, if it can be purged.
    pub(super) fn texts(&self) -> Vec<&String> {
        match self {
            Self::Snippet { text, .. } | Self::Dispute(Dispute { reason: text, .. }) => vec![text],
            Self::Record(record) => record.texts().collect(),
            Self::Convention(rule) => vec![&rule.glob, &rule.summary],
            Self::Confirmation(new) => {
                new.anchors.iter().flat_map(|anchor| [&anchor.path].into_iter().chain(&anchor.symbol)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its free text, in which a secret could be.
    fn prose(&mut self) -> Vec<&mut String> {
        match self {
            Self::Record(Record { summary, body, error, handoff, diff, .. }) => {
                let parts = handoff
                    .iter_mut()
                    .flat_map(|it| [&mut it.done, &mut it.remaining, &mut it.broken, &mut it.questions]);
                [summary, body]
                    .into_iter()
                    .chain(error)
                    .chain(parts)
                    .chain(diff.iter_mut().map(|part| &mut part.diff))
                    .collect()
            }
            Self::Task(Task { title, goal, .. }) => vec![title, goal],
            Self::Check(Check { command, output, .. }) => vec![command, output],
            Self::Snippet { text, .. }
            | Self::Checkpoint(Checkpoint { reason: text, .. })
            | Self::Event(Event { detail: text, .. })
            | Self::Dispute(Dispute { reason: text, .. })
            | Self::Convention(Convention { summary: text, .. }) => vec![text],
            _ => Vec::new(),
        }
    }

    pub(super) fn anchors(&self) -> &[Anchor] {
        match self {
            Self::Record(Record { anchors, .. }) | Self::Confirmation(Confirmation { anchors, .. }) => anchors,
            _ => &[],
        }
    }

    /// The hashes of the snippets that it refers to.
    pub(super) fn snippets(&self) -> Vec<String> {
        self.anchors().iter().flat_map(Anchor::forms).filter_map(|form| form.snippet.clone()).collect()
    }
}
