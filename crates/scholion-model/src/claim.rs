//! Who may write to a task, and who may take it.

use crate::{Code, Error, Result, Step, Task, Time};

/// An agent's name plus, where known, its session or the generation it was given.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Writer {
    pub agent: String,
    pub session: Option<String>,
    pub generation: Option<i64>,
}

/// Ties a writer to the generation at which it started, claimed or joined a task.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub agent: String,
    pub session: Option<String>,
    pub generation: i64,
    pub wrote_at: Time,
}

impl Writer {
    pub fn owns(&self, task: &Task) -> bool {
        task.owner.as_ref() == Some(&self.agent)
    }

    pub fn binding<'a>(&self, bindings: &'a [Binding]) -> Option<&'a Binding> {
        bindings.iter().find(|binding| binding.agent == self.agent && binding.session == self.session)
    }
}

/// Refuses a write from anyone but the holder of the task's current generation.
pub fn check_write(task: &Task, bindings: &[Binding], writer: &Writer) -> Result<()> {
    // Without a session, two runs under one name cannot be told apart, so the name decides.
    let by_session = writer.session.as_ref().and(writer.binding(bindings)).map(|binding| binding.generation);
    let bound = writer.generation.or(by_session).unwrap_or(task.generation);
    if writer.owns(task) && bound == task.generation {
        return Ok(());
    }
    let Task { slug, generation, .. } = task;
    let owner = task.owner.as_deref().unwrap_or("nobody");
    let message = if writer.owns(task) {
        format!("task {slug} is at generation {generation}, and you were given {bound}")
    } else {
        format!("task {slug} belongs to {owner} (generation {generation}), not to {}", writer.agent)
    };
    Err(Error::new(Code::ClaimLost, message, format!("stop editing it, or take it with `av claim {slug}`")))
}

/// Refuses to take a task from an owner whose lease still runs.
pub fn check_claim(task: &Task, writer: &Writer, now: Time) -> Result<()> {
    task.state_after(Step::Claim)?;
    if !task.state.is_held() || task.is_lapsed(now) {
        return Ok(());
    }
    let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("nobody"));
    let until = task.active_at.plus_secs(task.lease_secs).minute();
    let hint = if writer.owns(task) {
        format!("carry on with `av context --task {slug}`; to shut out other sessions: av claim {slug} --force")
    } else {
        format!("wait for a handoff; if {owner} is gone: av claim {slug} --force")
    };
    Err(Error::wrong_state(format!("task {slug} is held by {owner} until {until}"), hint))
}

/// Another session of the owner that wrote in the last few minutes, when `writer` is new to the task.
pub fn recent_twin<'a>(task: &Task, bindings: &'a [Binding], writer: &Writer, now: Time) -> Option<&'a Binding> {
    const RECENT_SECS: i64 = 600;
    if writer.session.is_none() || writer.binding(bindings).is_some() {
        return None;
    }
    bindings.iter().find(|other| other.generation == task.generation && now < other.wrote_at.plus_secs(RECENT_SECS))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{TaskState, task::tests::task};

    fn writer(agent: &str, session: Option<&str>, generation: Option<i64>) -> Writer {
        Writer { agent: agent.into(), session: session.map(Into::into), generation }
    }

    #[test]
    fn only_the_current_generation_writes() {
        let bind = |session: &str, generation| Binding {
            agent: "claude".into(),
            session: Some(session.into()),
            generation,
            wrote_at: Time(0),
        };
        let bindings = [bind("old", 1), bind("new", 2)];
        let may = |writer| check_write(&task(TaskState::Open), &bindings, &writer).is_ok();
        assert!(may(writer("claude", Some("new"), None)));
        assert!(may(writer("claude", Some("joining"), None)));
        assert!(may(writer("claude", None, Some(2))));
        assert!(!may(writer("claude", Some("old"), None)));
        assert!(!may(writer("claude", None, Some(1))));
        assert!(!may(writer("codex", None, Some(2))));
    }

    #[test]
    fn a_running_lease_blocks_a_claim() {
        let codex = writer("codex", None, None);
        assert!(check_claim(&task(TaskState::Open), &codex, Time(5_000)).is_err());
        assert!(check_claim(&task(TaskState::Open), &codex, Time(10_000)).is_ok());
        assert!(check_claim(&task(TaskState::HandedOff), &codex, Time(0)).is_ok());
        assert!(check_claim(&task(TaskState::InReview), &codex, Time(10_000)).is_err());
    }
}
