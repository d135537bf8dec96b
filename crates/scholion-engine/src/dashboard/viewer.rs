//! The person who is looking at the dashboard.

use scholion_model::Role;

use crate::context::Context;

#[derive(Debug, Clone, Default)]
pub struct Viewer {
    /// What they do goes by this name.
    pub name: String,
    /// It is false for a reader's token.
    pub may_act: bool,
}

impl Viewer {
    /// Returns the name for a user of the operating system. A container's user may be named after an agent.
    pub fn name_of_user(user: &str) -> String {
        if scholion_transcript::is_client(user) { format!("{user}-user") } else { user.to_owned() }
    }
}

pub(crate) fn viewer(cx: &Context) -> Viewer {
    Viewer { name: cx.agent().to_owned(), may_act: cx.require_role(Role::Agent).is_ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_never_goes_by_an_agents_name() {
        assert_eq!(["dana", "claude", "opencode"].map(Viewer::name_of_user), ["dana", "claude-user", "opencode-user"]);
    }
}
