//! What a hook answers.

#[derive(Debug, Default)]
pub struct Advice {
    /// For the agent's context, the most important first.
    pub context: String,
    /// Why the edit or the stop should not go ahead.
    pub objection: Option<String>,
    /// The ids of the tasks to checkpoint with `Engine::save_in_background`, which the agent need not wait for.
    pub to_save: Vec<String>,
    /// Some transcript is left for `Engine::capture_in_background`.
    pub has_unread_transcript: bool,
    /// The hook did without slow work, which `save_in_background` does.
    pub has_work_left: bool,
}
