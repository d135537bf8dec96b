//! The entries that wire each client, and the files that they go in.
//!
//! Hooks go in files that load inside a task's workspace too: Claude Code's local settings, and the others' user-level
//! ones. Access to a repo's workspaces goes in that repo's own settings, so that no other project has it.

use std::path::{Path, PathBuf};

use scholion_engine::WiringSite;
use scholion_model::{Error, Result, text};
use scholion_server::harmless_tools;
use serde_json::{Value, json};

use super::document::Document;
use super::entry::{Entry, Plan};
use super::program::{Program, on_path};
use super::scripts;
use crate::clients::Client;
use crate::environment::variable;

/// None runs a command that the agent supplies, moves trunk or destroys anything.
const HARMLESS: &[&str] = &[
    "record",
    "context",
    "handoff",
    "search",
    "why",
    "expand",
    "dispute",
    "confirm",
    "audit",
    "records",
    "questions",
    "answer",
    "retire",
    "status",
    "checkpoint",
    "claim",
    "pickup",
    "resume",
    "submit",
    "bundle",
    "review",
    "diff",
    "log",
    "show",
    "backlog",
    "task list",
    "task show",
    "convention list",
];
pub(super) const CLAUDE_SETTINGS: &str = ".claude/settings.local.json";
pub(super) const MCP_SERVER: &str = "MCP server";

/// All that the entries for one checkout are made from.
pub(crate) struct Setup<'a> {
    pub(crate) program: &'a Program,
    pub(crate) checkout: &'a WiringSite,
}

impl Setup<'_> {
    /// Claude Code works without MCP too, which then puts no tool schemas in its context.
    pub(crate) fn plans(&self, client: Client, with_mcp: bool) -> Result<Vec<Plan>> {
        let folder = client.folder()?;
        let plan = |what: &str, file: &str, entries| client.plan(what, folder.join(file), entries);
        let server = self.program.server(Some(client.name()));
        Ok(match client {
            Client::Claude => self.claude(with_mcp)?,
            Client::Codex => {
                let mut server = self.program.server(None);
                server["env_vars"] = json!(["AV_AGENT", "AV_TASK"]);
                let rule = |command: &&str| {
                    let words: Vec<&str> = ["av"].into_iter().chain(command.split(' ')).collect();
                    item(&[], format!("prefix_rule(pattern = {}, decision = \"allow\")", json!(words)))
                };
                vec![
                    plan(MCP_SERVER, "config.toml", vec![set(&["mcp_servers", "av"], server)]),
                    plan("hooks", "hooks.json", self.hooks(client)),
                    plan("permissions", "rules/av.rules", HARMLESS.iter().map(rule).collect()),
                ]
            }
            Client::Gemini => {
                let mut entries = self.hooks(client);
                entries.push(set(&["mcpServers", "av"], self.program.server(None)));
                entries.extend(harmless_tools().map(|name| item(&["tools", "allowed"], format!("mcp_av_{name}"))));
                // One command in `tools.allowed` makes Gemini refuse every other, so ours are in a policy.
                let commands: Vec<String> = HARMLESS.iter().map(|name| format!("av {name}")).collect();
                let rule = json!({
                    "toolName": "run_shell_command", "commandPrefix": commands, "decision": "allow", "priority": 1,
                });
                vec![
                    plan("hooks, MCP server and permissions", "settings.json", entries),
                    plan("permissions for commands", "policies/av.toml", vec![item(&["rule"], rule)]),
                ]
            }
            Client::Qwen => {
                let mut entries = self.hooks(client);
                entries.push(set(&["mcpServers", "av"], server));
                entries.extend(allowed(&["permissions", "allow"], "Bash(av NAME *)", "mcp__av__NAME"));
                vec![plan("hooks, MCP server and permissions", "settings.json", entries)]
            }
            Client::Cursor => vec![
                plan(MCP_SERVER, "mcp.json", vec![set(&["mcpServers", "av"], self.program.server(None))]),
                plan("hooks", "hooks.json", self.hooks(client)),
            ],
            Client::Grok => vec![
                plan(MCP_SERVER, "config.toml", vec![set(&["mcp_servers", "av"], server)]),
                plan(
                    "permissions",
                    "config.toml",
                    allowed(&["permission", "allow"], "Bash(av NAME:*)", "MCPTool(av__NAME)"),
                ),
                plan("hooks", "hooks/av.json", self.hooks(client)),
            ],
            Client::Copilot => {
                let mut server = server;
                (server["type"], server["tools"]) = (json!("local"), json!(["*"]));
                vec![
                    plan(MCP_SERVER, "mcp-config.json", vec![set(&["mcpServers", "av"], server)]),
                    plan("hooks", "hooks/av.json", self.hooks(client)),
                ]
            }
            Client::Opencode => {
                let command =
                    [std::slice::from_ref(&server["command"]), server["args"].as_array().map_or(&[], Vec::as_slice)];
                let mut local = json!({ "type": "local", "command": command.concat() });
                server.get("env").into_iter().for_each(|variables| local["environment"] = variables.clone());
                let has_comments = folder.join("opencode.jsonc").exists() && !folder.join("opencode.json").exists();
                vec![
                    plan(
                        MCP_SERVER,
                        if has_comments { "opencode.jsonc" } else { "opencode.json" },
                        vec![set(&["mcp", "av"], local)],
                    ),
                    plan("hooks", "plugins/av.js", self.hooks(client)),
                ]
            }
            Client::Pi => vec![
                plan(MCP_SERVER, "mcp.json", vec![set(&["mcpServers", "av"], server)]),
                plan("hooks", "extensions/av.js", self.hooks(client)),
            ],
            Client::McpJson => Vec::new(),
        })
    }

    /// Returns what lets the client work in this repo's workspaces, where that is not among its other entries.
    pub(crate) fn access_plans(&self, client: Client) -> Result<Vec<Plan>> {
        let workspaces = json!(self.checkout.workspaces);
        let (file, entries) = match client {
            Client::Gemini => (".gemini/settings.json", vec![item(&["context", "includeDirectories"], workspaces)]),
            Client::Qwen => (".qwen/settings.json", vec![item(&["context", "includeDirectories"], workspaces)]),
            Client::Codex => {
                // A project's list takes the place of the user's, so it must have the user's folders too.
                let at = ["sandbox_workspace_write", "writable_roots"];
                let users = Document::read(&client.folder()?.join("config.toml"))?.get(&at.map(str::to_owned));
                let users = users.and_then(|list| list.as_array().cloned()).unwrap_or_default();
                (".codex/config.toml", users.into_iter().chain([workspaces]).map(|root| item(&at, root)).collect())
            }
            _ => return Ok(Vec::new()),
        };
        let hint =
            format!("for tasks, give {} access to {} yourself", client.name(), self.checkout.workspaces.display());
        self.in_checkout(client, "access to workspaces", file, entries, &hint)
    }

    pub(crate) fn mcp_json(&self, file: PathBuf, agent: Option<&str>) -> Plan {
        Client::McpJson.plan(MCP_SERVER, file, vec![set(&["mcpServers", "av"], self.program.server(agent))])
    }

    /// Says what only the user can do to finish the wiring.
    pub(crate) fn step_left(&self, client: Client) -> Option<String> {
        Some(client.facts()?.step_left?.replace("WORKSPACES", &self.checkout.workspaces.to_string_lossy()))
    }

    fn claude(&self, with_mcp: bool) -> Result<Vec<Plan>> {
        let (client, checkout) = (Client::Claude, self.checkout);
        let mut entries = self.hooks(client);
        entries.extend(HARMLESS.iter().map(|command| item(&["permissions", "allow"], format!("Bash(av {command}:*)"))));
        entries.push(item(&["permissions", "additionalDirectories"], json!(checkout.workspaces)));
        let hint = "untrack it with `git rm --cached`, then run `av init` again";
        let mut plans = self.in_checkout(client, "hooks and permissions", CLAUDE_SETTINGS, entries, hint)?;
        if with_mcp {
            let folder = variable("CLAUDE_CONFIG_DIR").map_or_else(user_home, |folder| Ok(folder.into()))?;
            let server =
                set(&["projects", &checkout.root.to_string_lossy(), "mcpServers", "av"], self.program.server(None));
            let tools = harmless_tools().map(|tool| item(&["permissions", "allow"], format!("mcp__av__{tool}")));
            plans.push(client.plan(MCP_SERVER, folder.join(".claude.json"), vec![server]).within(checkout));
            plans.push(
                client.plan("MCP permissions", checkout.root.join(CLAUDE_SETTINGS), tools.collect()).within(checkout),
            );
        }
        Ok(plans)
    }

    /// The entries name this machine's paths, so git must neither track the file nor offer it for a commit.
    fn in_checkout(
        &self,
        client: Client,
        what: &str,
        file: &str,
        entries: Vec<Entry>,
        hint: &str,
    ) -> Result<Vec<Plan>> {
        let (checkout, full) = (self.checkout, self.checkout.root.join(file));
        let through_links = full.parent().and_then(|folder| folder.canonicalize().ok()).zip(full.file_name());
        let through_links = through_links.map_or(full.clone(), |(folder, name)| folder.join(name));
        let mut ignored = Vec::new();
        for real in [through_links].into_iter().chain(full.canonicalize()) {
            let Some(path) = real.strip_prefix(&checkout.root).ok().and_then(Path::to_str) else { continue };
            if checkout.is_tracked(path)? {
                return Err(Error::bad_input(format!("git tracks {path}, so it was left alone"), hint));
            }
            ignored.push(item(&[], format!("/{path}")));
        }
        ignored.dedup();
        let plans =
            [client.plan("ignore rule", checkout.exclude_file.clone(), ignored), client.plan(what, full, entries)];
        Ok(plans.map(|plan| plan.within(checkout)).into())
    }

    fn hooks(&self, client: Client) -> Vec<Entry> {
        let Some(facts) = client.facts() else { return Vec::new() };
        let command = self.program.hook_command(client, None);
        if let Some(script) = scripts::script(client, &command) {
            return vec![set(&[], script)];
        }
        let hook = |event: &&str| {
            let (event, matcher) =
                event.split_once(' ').map_or((*event, None), |(event, matcher)| (event, Some(matcher)));
            let timeout = facts.timeout_per_second * if event == "SessionEnd" { 3 } else { 10 };
            let mut hook = match client {
                Client::Cursor => json!({ "command": command, "timeout": timeout }),
                Client::Copilot => {
                    json!({ "type": "command", "bash": self.program.hook_command(client, Some(event)), "timeoutSec": timeout })
                }
                _ => json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
            };
            matcher.into_iter().for_each(|matcher| hook["matcher"] = json!(matcher));
            item(&["hooks", event], hook)
        };
        let version = matches!(client, Client::Cursor | Client::Copilot).then(|| set(&["version"], 1));
        version.into_iter().chain(facts.events.iter().map(hook)).collect()
    }
}

impl Client {
    pub(crate) fn is_installed(self) -> bool {
        !on_path(self.name()).is_empty() || self.folder().is_ok_and(|folder| folder.is_dir())
    }

    pub(crate) fn command_to_wire(self, file: &Path) -> String {
        match self {
            Self::McpJson => {
                format!("av --agent NAME init --for mcp-json --path {}", text::shell_word(&file.display().to_string()))
            }
            _ => format!("av init --for {}", self.name()),
        }
    }

    pub(super) fn folder(self) -> Result<PathBuf> {
        self.facts().and_then(|facts| facts.settings_folder()).map_or_else(user_home, Ok)
    }

    fn plan(self, what: &str, file: PathBuf, entries: Vec<Entry>) -> Plan {
        Plan { client: self, what: what.to_owned(), file, repo: None, entries }
    }
}

impl Plan {
    fn within(self, checkout: &WiringSite) -> Self {
        Self { repo: Some(checkout.root.clone()), ..self }
    }
}

/// Returns the rules that allow our harmless commands and tools. `NAME` stands for each in a rule's form.
fn allowed(at: &[&str], command: &str, tool: &str) -> Vec<Entry> {
    let commands = HARMLESS.iter().map(|name| command.replace("NAME", name));
    commands.chain(harmless_tools().map(|name| tool.replace("NAME", name))).map(|rule| item(at, rule)).collect()
}

fn item(at: &[&str], value: impl Into<Value>) -> Entry {
    Entry { is_item: true, ..set(at, value) }
}

fn set(at: &[&str], value: impl Into<Value>) -> Entry {
    Entry { at: at.iter().map(|key| (*key).to_owned()).collect(), value: value.into(), is_item: false }
}

fn user_home() -> Result<PathBuf> {
    dirs::home_dir().ok_or_else(|| Error::bad_input("there is no home folder", "set HOME"))
}
