use std::collections::BTreeSet;

use clap_complete::Shell;
use scholion_model::Result;
use serde_json::json;

use super::Invocation;

const BASH: &str = r#"
avcd() { local folder; folder=$(PROGRAM task show --path "$@") && cd "$folder" || return; }
_av_tasks() {
    local name
    COMPREPLY=()
    while read -r name; do
        [[ $name == "$2"* ]] && COMPREPLY+=("$name")
    done < <(PROGRAM task list --names 2>/dev/null)
}
_PROGRAM_with_tasks() {
    case $3 in
    WORDS) [[ $2 == -* ]] || { _av_tasks "$@"; return 0; } ;;
    esac
    _PROGRAM "$@"
}
complete -F _PROGRAM_with_tasks -o bashdefault -o default PROGRAM
complete -F _av_tasks avcd
"#;

const ZSH: &str = r#"
avcd() { local folder; folder=$(PROGRAM task show --path "$@") && cd "$folder" }
_av_tasks() { compadd -- ${(f)"$(PROGRAM task list --names 2>/dev/null)"} }
_av_argument() {
    case $words[CURRENT-1] in
    WORDS) _av_tasks ;;
    *) _default ;;
    esac
}
compdef _av_tasks avcd
"#;

const FISH: &str = r#"
function avcd
    set -l folder (PROGRAM task show --path $argv); and cd $folder
end
complete -c avcd -f -a '(PROGRAM task list --names 2>/dev/null)'
complete -c PROGRAM -f -n 'contains -- (commandline -opc)[-1] WORDS' -a '(PROGRAM task list --names 2>/dev/null)'
complete -c PROGRAM -x -l task -a '(PROGRAM task list --names 2>/dev/null)'
"#;

/// Print a shell's completions for `av`, and a function `avcd TASK` that changes into a task's workspace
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
    let script = String::from_utf8_lossy(&script);
    let mut words = BTreeSet::new();
    collect_words_before_a_task(&top, &mut words);
    let filled = |template: &str, separator: &str| {
        template.replace("WORDS", &Vec::from_iter(words.clone()).join(separator)).replace("PROGRAM", program)
    };
    match shell {
        Shell::Bash => format!("{script}{}", filled(BASH, "|")),
        Shell::Fish => format!("{script}{}", filled(FISH, " ")),
        Shell::Zsh => {
            // The script runs its own last lines when it is loaded from a file, so ours go before them.
            let (first, rest) = script.split_once('\n').unwrap_or_default();
            format!("{first}\n{}{}", filled(ZSH, "|"), rest.replace(":_default'", ":_av_argument'"))
        }
        _ => script.into_owned(),
    }
}

/// Finds the flags and the commands that a task's name comes after.
fn collect_words_before_a_task(command: &clap::Command, words: &mut BTreeSet<String>) {
    let is_task = |arg: &&clap::Arg| arg.get_value_names().is_some_and(|names| names.iter().any(|name| name == "TASK"));
    for arg in command.get_arguments().filter(is_task) {
        words.insert(arg.get_long().map_or(command.get_name().to_owned(), |flag| format!("--{flag}")));
    }
    command.get_subcommands().for_each(|inner| collect_words_before_a_task(inner, words));
}
