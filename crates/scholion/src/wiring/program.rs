//! How a client is to start us: by what path, and with what variables.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use scholion_engine::Settings;
use scholion_model::{IoContext, Result, text};
use serde_json::{Value, json};

use crate::clients::Client;
use crate::environment::variable;

pub(crate) struct Program {
    path: PathBuf,
    /// The path names a version, and only the PATH says where the next one will be.
    is_found_by_name: bool,
    /// Settings that came from variables, which a client may strip. Never the token.
    variables: Vec<(&'static str, String)>,
    pub(crate) is_on_path: bool,
}

impl Program {
    pub(crate) fn find(settings: &Settings) -> Result<Self> {
        let own = std::env::current_exe().doing("find", "this program".as_ref())?;
        let own = Some(own.with_file_name("av")).filter(|short| short.exists()).unwrap_or(own);
        let found = on_path("av");
        let is_own = |path: &&PathBuf| path.canonicalize().ok() == own.canonicalize().ok();
        // A link on the PATH outlives an upgrade, and so does a version manager's shim. The file behind them may not.
        let lasting = found
            .iter()
            .filter(|path| !names_a_version(path))
            .find(|path| is_own(path) || (names_a_version(&own) && is_shim(path)));
        let given =
            [("AV_HOME", "XDG_DATA_HOME", &settings.home), ("AV_WS_ROOT", "AV_WS_ROOT", &settings.workspace_root)];
        let given = given.into_iter().filter(|(name, other, _)| variable(name).or(variable(other)).is_some());
        Ok(Self {
            is_found_by_name: lasting.is_none() && found.first().is_some_and(|first| is_own(&first)),
            is_on_path: !found.is_empty(),
            path: lasting.unwrap_or(&own).clone(),
            variables: given.map(|(name, _, path)| (name, path.display().to_string())).collect(),
        })
    }

    pub(super) fn server(&self, agent: Option<&str>) -> Value {
        let args: Vec<&str> = agent.into_iter().flat_map(|agent| ["--agent", agent]).chain(["mcp"]).collect();
        let command = if self.is_found_by_name { "av".to_owned() } else { self.path.display().to_string() };
        let mut server = json!({ "command": command, "args": args });
        self.variables.iter().for_each(|(name, value)| server["env"][name] = json!(value));
        server
    }

    /// Gemini drops the user's prompt if a hook's program is missing, which `|| true` prevents.
    pub(super) fn hook_command(&self, client: Client, event: Option<&str>) -> String {
        let word = |path: &Path| text::shell_word(&path.to_string_lossy()).to_string();
        let variables: String =
            self.variables.iter().map(|(name, value)| format!("{name}={} ", text::shell_word(value))).collect();
        let program = match self.path.parent().filter(|_| self.is_found_by_name) {
            Some(folder) => format!("PATH=\"$PATH\":{} av", word(folder)),
            None => word(&self.path),
        };
        let event = event.map_or(String::new(), |event| format!(" {event}"));
        let command = format!("{variables}{program} hook {}{event} || true", client.name());
        // Cursor runs both of these, and may put the payload after the command as a here-document.
        if matches!(client, Client::Cursor | Client::Claude) { format!("{{ {command}; }}") } else { command }
    }
}

/// Returns whether a command is a hook of ours for this client, and nothing else.
pub(super) fn is_own_hook(client: Client, command: &str) -> bool {
    let bare = command.strip_prefix("{ ").and_then(|rest| rest.strip_suffix("; }")).unwrap_or(command);
    let words = bare.strip_suffix(" || true").and_then(shlex::split).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| is_variable(word)).collect();
    let is_us = |program: &str| ["/av", "/scholion"].iter().any(|end| program.ends_with(end));
    match words[..] {
        [program, "hook", name] | [program, "hook", name, _] => {
            name == client.name() && (is_us(program) || bare.contains("PATH=\"$PATH\":"))
        }
        _ => false,
    }
}

/// Returns the path of the program that a hook's command runs, if it names one.
pub(super) fn program_in(command: &str) -> Option<PathBuf> {
    shlex::split(command)?.into_iter().find(|word| word.starts_with('/')).map(PathBuf::from)
}

/// Returns every program of this name on the PATH, in its order.
pub(super) fn on_path(name: &str) -> Vec<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.is_absolute() && path.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
    };
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).map(|folder| folder.join(name)).filter(is_program).collect()
}

fn is_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
}

fn names_a_version(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.windows(3).any(|three| three[0].is_ascii_digit() && three[1] == b'.' && three[2].is_ascii_digit())
}

/// A shim is a script, or a link to the manager's own program, that runs this same version.
fn is_shim(path: &Path) -> bool {
    let mut start = [0; 2];
    let is_read =
        std::fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok();
    let runs_us = || {
        let printed = Command::new(path).arg("--version").output().map(|output| output.stdout).unwrap_or_default();
        printed.trim_ascii().ends_with(env!("CARGO_PKG_VERSION").as_bytes())
    };
    ((is_read && start == *b"#!") || path.parent().is_some_and(|folder| folder.ends_with("shims"))) && runs_us()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_ours_in_every_form_that_we_have_written_and_not_once_the_user_has_added_to_it() {
        for (command, is_ours) in [
            ("AV_HOME='/my home' '/opt/my tools/av' hook claude || true", true),
            ("{ /bin/scholion hook claude || true; }", true),
            ("{ PATH=\"$PATH\":/tools/1.0/bin av hook claude || true; }", true),
            ("/bin/av hook codex || true", false),
            ("say done; /bin/av hook claude || true", false),
            ("av hook claude || true", false),
        ] {
            assert_eq!(is_own_hook(Client::Claude, command), is_ours, "{command}");
        }
    }
}
