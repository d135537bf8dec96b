use clap_complete::Shell;
use scholion_model::Result;
use serde_json::json;

use super::Invocation;

/// Print a shell's completions for `av`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// bash, elvish, fish, powershell or zsh
    #[arg(hide_possible_values = true)]
    shell: Shell,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let script = script((av.definition)(), args.shell, "av");
    av.reply(&json!({ "script": script }), |_| script.clone())
}

pub(super) fn script(mut top: clap::Command, shell: Shell, program: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut top, program, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
