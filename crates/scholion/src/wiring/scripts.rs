//! The scripts that stand in for hooks in OpenCode and Pi, which run no commands by themselves.

use serde_json::json;

use crate::clients::Client;

const SHARED: &str = include_str!("../../scripts/hook.js");
const IMPORT: &str = "import { hook } from \"./hook.js\";\n";
const COMMAND: &str = "const COMMAND = ";

/// Returns one file that needs no other, since the clients load each file in their folder as a script of its own.
pub(super) fn script(client: Client, command: &str) -> Option<String> {
    let own = match client {
        Client::Opencode => include_str!("../../scripts/opencode.js"),
        Client::Pi => include_str!("../../scripts/pi.js"),
        _ => return None,
    };
    let shared =
        SHARED.replace("export ", "").replace(&format!("{COMMAND}\"\""), &format!("{COMMAND}{}", json!(command)));
    Some(own.replace(IMPORT, &shared))
}

/// Returns the command that a script of ours runs, or `None` for any other text.
pub(super) fn command_in(script: &str) -> Option<String> {
    let literal = script.lines().find_map(|line| line.strip_prefix(COMMAND)?.strip_suffix(';'))?;
    serde_json::from_str(literal).ok().filter(|_| script.starts_with("// `av init` wrote this"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_stays_text_in_a_script() {
        let command = "'/a \"b\"; export \\\n/av' hook pi || true";
        for client in [Client::Opencode, Client::Pi] {
            assert_eq!(command_in(&script(client, command).unwrap()).unwrap(), command);
        }
    }
}
