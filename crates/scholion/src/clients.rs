//! The agent clients that we know, one row each.
//!
//! `identity` tells them apart by it, `hook` reads their payloads by it, and `wiring` writes their settings by it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::environment::variable;

/// A client that `av init --for` can wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Grok,
    Copilot,
    Qwen,
    Opencode,
    Pi,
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
    Copilot,
    Qwen,
    /// This is what the scripts that we give to OpenCode and Pi expect.
    Script,
}

pub(crate) struct Facts {
    /// This is the agent's name, and the client's program.
    pub(crate) name: &'static str,
    wired_as: Client,
    /// Its settings are in this folder of the user's home.
    folder: &'static str,
    /// The client sets one of these in the shell that it gives its agent.
    pub(crate) shell_variables: &'static [&'static str],
    pub(crate) session_variable: Option<&'static str>,
    pub(crate) subagent_variable: Option<&'static str>,
    /// This variable moves the client's settings, to the given folder inside the one that it names.
    folder_variable: Option<(&'static str, &'static str)>,
    /// Each event that we hook is its name, then a space and its matcher if it has one.
    pub(crate) events: &'static [&'static str],
    /// A hook's timeout is this number times its seconds.
    pub(crate) timeout_per_second: u32,
    pub(crate) dialect: Dialect,
    /// Only this client's payloads have this key.
    pub(crate) payload_key: Option<&'static str>,
    /// It sets this for its hooks. A client that is started from its shell has it too, so it is no proof by itself.
    pub(crate) hook_variable: Option<&'static str>,
    /// This is what only the user can do. `WORKSPACES` stands for the folder of the repo's workspaces.
    pub(crate) step_left: Option<&'static str>,
}

const USUAL: Facts = Facts {
    name: "",
    wired_as: Client::McpJson,
    folder: "",
    subagent_variable: None,
    hook_variable: None,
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
        wired_as: Client::Codex,
        folder: ".codex",
        shell_variables: &["CODEX_THREAD_ID"],
        session_variable: Some("CODEX_THREAD_ID"),
        folder_variable: Some(("CODEX_HOME", "")),
        step_left: Some(
            "Codex: trust this project, and approve each of our hooks in /hooks; until then it skips them silently",
        ),
        ..USUAL
    },
    // It comes before Gemini CLI, some of whose variables it sets too.
    Facts {
        name: "qwen",
        wired_as: Client::Qwen,
        folder: ".qwen",
        shell_variables: &["QWEN_CODE"],
        session_variable: Some("QWEN_CODE_SESSION_ID"),
        subagent_variable: Some("QWEN_CODE_AGENT_ID"),
        folder_variable: Some(("QWEN_HOME", "")),
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse ^(edit|write_file|run_shell_command)$",
            "PostToolUse ^(read_file|edit|write_file|run_shell_command)$",
            "PostToolUseFailure ^run_shell_command$",
            "Stop",
            "PreCompact",
            "SessionEnd",
        ],
        dialect: Dialect::Qwen,
        hook_variable: Some("QWEN_PROJECT_DIR"),
        ..USUAL
    },
    Facts {
        name: "gemini",
        wired_as: Client::Gemini,
        folder: ".gemini",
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
        hook_variable: Some("GEMINI_PROJECT_DIR"),
        step_left: Some("Gemini: trust this folder and WORKSPACES when it asks"),
        ..USUAL
    },
    Facts {
        name: "cursor",
        wired_as: Client::Cursor,
        folder: ".cursor",
        shell_variables: &["CURSOR_AGENT", "CURSOR_SANDBOX"],
        session_variable: Some("CURSOR_CONVERSATION_ID"),
        events: &[
            "sessionStart",
            "beforeSubmitPrompt",
            "preToolUse",
            "postToolUse",
            "postToolUseFailure",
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
        wired_as: Client::Grok,
        folder: ".grok",
        shell_variables: &["GROK_AGENT", "GROK_SESSION_ID"],
        session_variable: Some("GROK_SESSION_ID"),
        folder_variable: Some(("GROK_HOME", "")),
        dialect: Dialect::Grok,
        payload_key: Some("hookEventName"),
        step_left: Some("Grok: trust this folder and WORKSPACES with /hooks-trust"),
        ..USUAL
    },
    Facts {
        name: "copilot",
        wired_as: Client::Copilot,
        folder: ".copilot",
        shell_variables: &["COPILOT_CLI"],
        session_variable: Some("COPILOT_AGENT_SESSION_ID"),
        folder_variable: Some(("COPILOT_HOME", "")),
        events: &[
            "sessionStart",
            "userPromptSubmitted",
            "subagentStart",
            "preToolUse",
            "postToolUse",
            "agentStop",
            "preCompact",
            "sessionEnd",
        ],
        dialect: Dialect::Copilot,
        hook_variable: Some("COPILOT_CLI"),
        step_left: Some("Copilot: trust this folder, and for tasks run `/add-dir WORKSPACES`"),
        ..USUAL
    },
    Facts {
        name: "opencode",
        wired_as: Client::Opencode,
        folder: ".config/opencode",
        shell_variables: &["OPENCODE"],
        // Our script gives its shell these two.
        session_variable: Some("OPENCODE_SESSION_ID"),
        subagent_variable: Some("OPENCODE_SUBAGENT_ID"),
        folder_variable: Some(("XDG_CONFIG_HOME", "opencode")),
        dialect: Dialect::Script,
        step_left: Some("OpenCode: for tasks, allow WORKSPACES when it asks"),
        ..USUAL
    },
    Facts {
        name: "pi",
        wired_as: Client::Pi,
        folder: ".pi/agent",
        shell_variables: &["PI_CODING_AGENT"],
        session_variable: Some("PI_SESSION_ID"),
        folder_variable: Some(("PI_CODING_AGENT_DIR", "")),
        dialect: Dialect::Script,
        ..USUAL
    },
    Facts {
        name: "claude",
        wired_as: Client::Claude,
        folder: ".claude",
        shell_variables: &["CLAUDECODE"],
        session_variable: Some("CLAUDE_CODE_SESSION_ID"),
        folder_variable: Some(("CLAUDE_CONFIG_DIR", "")),
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "SubagentStart",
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

impl Facts {
    pub(crate) fn settings_folder(&self) -> Option<PathBuf> {
        folder(self.folder_variable, self.folder)
    }

    pub(crate) fn transcripts_folder(&self) -> Option<PathBuf> {
        match self.wired_as {
            Client::Opencode => folder(Some(("XDG_DATA_HOME", "opencode")), ".local/share/opencode"),
            _ => self.settings_folder(),
        }
    }

    pub(crate) fn is(&self, client: Client) -> bool {
        self.wired_as == client
    }
}

fn folder(moved_by: Option<(&str, &str)>, in_home: &str) -> Option<PathBuf> {
    let moved = moved_by.and_then(|(name, inside)| Some(Path::new(&variable(name)?).join(inside)));
    moved.map(|folder| folder.components().collect()).or_else(|| Some(dirs::home_dir()?.join(in_home)))
}

impl Client {
    /// Returns every client that has a row, in the order in which they are listed to the user.
    pub(crate) fn known() -> impl Iterator<Item = Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied().filter(|client| client.facts().is_some())
    }

    pub(crate) fn name(self) -> &'static str {
        self.facts().map_or("mcp-json", |facts| facts.name)
    }

    pub(crate) fn facts(self) -> Option<&'static Facts> {
        CLIENTS.iter().find(|facts| facts.wired_as == self)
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
