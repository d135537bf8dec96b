//! The agent clients that we know, one row each.
//!
//! `identity` tells them apart by it, `hook` reads their payloads by it, and `wiring` writes their settings by it.

use serde::{Deserialize, Serialize};

/// A client that `av init --for` can wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Grok,
    /// Any other client that reads an `mcpServers` file, named with --path
    McpJson,
}

/// How a client words a hook's payload, and how it wants to be answered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// This is Claude Code's, which Codex shares.
    Common,
    Gemini,
    Cursor,
    Grok,
}

pub(crate) struct Facts {
    /// This is the agent's name, the client's program, and its folder in the user's home after a dot.
    pub(crate) name: &'static str,
    /// It is `None` for a client that we recognise and cannot wire.
    wired_as: Option<Client>,
    /// The client sets one of these in the shell that it gives its agent.
    pub(crate) shell_variables: &'static [&'static str],
    pub(crate) session_variable: Option<&'static str>,
    /// This variable moves the client's settings, to the given folder inside the one that it names.
    pub(crate) folder_variable: Option<(&'static str, &'static str)>,
    /// Each event that we hook is its name, then a space and its matcher if it has one.
    pub(crate) events: &'static [&'static str],
    /// A hook's timeout is this number times its seconds.
    pub(crate) timeout_per_second: u32,
    pub(crate) dialect: Dialect,
    /// Only this client's payloads have this key.
    pub(crate) payload_key: Option<&'static str>,
    /// This is what only the user can do. `WORKSPACES` stands for the workspace root.
    pub(crate) step_left: Option<&'static str>,
}

const USUAL: Facts = Facts {
    name: "",
    wired_as: None,
    shell_variables: &[],
    session_variable: None,
    folder_variable: None,
    events: &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "PreCompact", "SessionEnd"],
    timeout_per_second: 1,
    dialect: Dialect::Common,
    payload_key: None,
    step_left: None,
};

/// Claude Code is last: it is the one most often found around the others, whose shells inherit its variables.
pub(crate) const CLIENTS: &[Facts] = &[
    Facts {
        name: "codex",
        wired_as: Some(Client::Codex),
        shell_variables: &["CODEX_THREAD_ID"],
        session_variable: Some("CODEX_THREAD_ID"),
        folder_variable: Some(("CODEX_HOME", "")),
        step_left: Some(
            "Codex: trust this project, and approve each of our hooks in /hooks; until then it skips them silently",
        ),
        ..USUAL
    },
    Facts {
        name: "gemini",
        wired_as: Some(Client::Gemini),
        shell_variables: &["GEMINI_CLI", "GEMINI_SESSION_ID"],
        session_variable: Some("GEMINI_SESSION_ID"),
        folder_variable: Some(("GEMINI_CLI_HOME", ".gemini")),
        events: &[
            "SessionStart",
            "BeforeAgent",
            "BeforeTool ^(replace|write_file|run_shell_command)$",
            "AfterTool ^(read_file|replace|write_file|run_shell_command)$",
            "AfterAgent",
            "PreCompress manual",
            "SessionEnd",
        ],
        timeout_per_second: 1000,
        dialect: Dialect::Gemini,
        step_left: Some("Gemini: trust this folder and WORKSPACES when it asks"),
        ..USUAL
    },
    Facts {
        name: "cursor",
        wired_as: Some(Client::Cursor),
        shell_variables: &["CURSOR_AGENT", "CURSOR_SANDBOX"],
        events: &[
            "sessionStart",
            "beforeSubmitPrompt",
            "preToolUse",
            "postToolUse",
            "preCompact",
            "stop",
            "sessionEnd",
        ],
        dialect: Dialect::Cursor,
        payload_key: Some("cursor_version"),
        step_left: Some("Cursor: approve the `av` MCP server, and add WORKSPACES to the workspace"),
        ..USUAL
    },
    Facts {
        name: "grok",
        wired_as: Some(Client::Grok),
        shell_variables: &["GROK_AGENT", "GROK_SESSION_ID"],
        session_variable: Some("GROK_SESSION_ID"),
        dialect: Dialect::Grok,
        payload_key: Some("hookEventName"),
        step_left: Some(
            "Grok: trust this folder and WORKSPACES with /hooks-trust. It ignores what hooks say, so have it call get_context",
        ),
        ..USUAL
    },
    Facts {
        name: "copilot",
        shell_variables: &["COPILOT_CLI"],
        session_variable: Some("COPILOT_AGENT_SESSION_ID"),
        ..USUAL
    },
    Facts {
        name: "claude",
        wired_as: Some(Client::Claude),
        shell_variables: &["CLAUDECODE"],
        session_variable: Some("CLAUDE_CODE_SESSION_ID"),
        folder_variable: Some(("CLAUDE_CONFIG_DIR", "")),
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse Edit|Write|NotebookEdit|Bash",
            "PostToolUse Read|Edit|Write|NotebookEdit|Bash",
            "PostToolUseFailure Bash",
            "Stop",
            "PreCompact",
            "SessionEnd",
        ],
        ..USUAL
    },
];

impl Client {
    /// Returns every client that has a row, in the order in which they are listed to the user.
    pub(crate) fn known() -> impl Iterator<Item = Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied().filter(|client| client.facts().is_some())
    }

    pub(crate) fn name(self) -> &'static str {
        self.facts().map_or("mcp-json", |facts| facts.name)
    }

    pub(crate) fn facts(self) -> Option<&'static Facts> {
        CLIENTS.iter().find(|facts| facts.wired_as == Some(self))
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn every_client_that_can_be_wired_has_a_row_under_the_name_that_is_typed() {
        for client in Client::value_variants() {
            assert_eq!(client.name(), client.to_possible_value().unwrap().get_name());
        }
    }
}
