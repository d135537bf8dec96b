//! The reference pages, made from the definitions that the program runs on.

use clap::{Arg, Command};
use schemars::Schema;
use scholion_model::{Code, text};
use serde_json::Value;

use crate::{examples, settings};

const MADE: &str = "<!-- Made by `av generate docs`. Change the code, and not this page. -->\n";

/// Returns each page's file name and text.
pub(crate) fn pages(top: Command) -> [(&'static str, String); 3] {
    [("cli.md", cli(top)), ("mcp.md", mcp()), ("configuration.md", configuration())]
        .map(|(name, page)| (name, format!("{MADE}{page}")))
}

fn cli(top: Command) -> String {
    let mut top = top.name("av").disable_help_subcommand(true);
    top.build();
    let globals = arguments(top.get_arguments().filter(|arg| arg.is_global_set()));
    let commands: String = top.get_subcommands().map(|own| command(own, "av")).collect();
    format!("# Commands\n\n`scholion` and `av` are one program. Every command takes these:\n{globals}{commands}")
}

fn command(own: &Command, above: &str) -> String {
    if own.is_hide_set() {
        return String::new();
    }
    let usage = own.clone().render_usage().to_string();
    let usage = usage.lines().next().unwrap_or("").trim_start_matches("Usage: ").replace(" [OPTIONS]", "");
    let about = own.get_long_about().or(own.get_about()).map(ToString::to_string).unwrap_or_default();
    let flags = arguments(own.get_arguments().filter(|arg| !arg.is_global_set()));
    let path = format!("{above} {}", own.get_name());
    let below: String = own.get_subcommands().map(|below| command(below, &path)).collect();
    let examples = format!("\n```sh\n{}\n```\n", examples::of(&path).join("\n"));
    format!("\n## `{usage}`\n\n{about}\n{flags}{}", if below.is_empty() { examples } else { below })
}

fn arguments<'a>(all: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        if let ([default], true) = (arg.get_default_values(), arg.get_action().takes_values()) {
            help += &format!(" [default: {}]", default.display());
        }
        [format!("`{arg}`"), help]
    };
    table(["Argument", "Meaning"], all.filter(|arg| !arg.is_hide_set() && arg.get_id() != "help").map(row))
}

fn mcp() -> String {
    let row = |(tool, is_core): (Value, bool)| {
        let schema = &tool["inputSchema"];
        let parameter = |(name, about): (&String, &Value)| {
            let is_required =
                schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name));
            let choices =
                about["enum"].as_array().map(|all| all.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "));
            let kind = choices.or(about["type"].as_str().filter(|kind| *kind != "string").map(str::to_owned));
            let name = if is_required { format!("**`{name}`**") } else { format!("`{name}`") };
            kind.map_or(name.clone(), |kind| format!("{name} ({kind})"))
        };
        let parameters: Vec<String> = schema["properties"].as_object().into_iter().flatten().map(parameter).collect();
        let [name, about] = ["name", "description"].map(|key| tool[key].as_str().unwrap_or(""));
        [format!("`{name}`{}", if is_core { " (core)" } else { "" }), about.to_owned(), parameters.join(", ")]
    };
    format!(
        "# MCP tools\n\n`av mcp --tools core` or `/mcp?tools=core` offers only the core ones. Required arguments are bold, and one \
         with no type is text.\n{}",
        table(["Tool", "Does", "Arguments"], scholion_server::tool_definitions().map(row))
    )
}

fn configuration() -> String {
    let settings = keys(&schemars::schema_for!(settings::File));
    let settings =
        settings.into_iter().map(|[key, about]| [format!("`AV_{}`", key.trim_matches('`').to_uppercase()), key, about]);
    let only_variables = [
        ("AV_AGENT", "Who you are. Default: the calling client's name, else the user's."),
        ("AV_SESSION", "Your agent session. Default: the calling client's; with none there is no ledger."),
        ("AV_TASK", "The task that commands mean."),
        (
            "AV_LOG",
            "`debug` logs each git call, SQL statement and lock wait to stderr, or for a hook to `hooks.log` in the home.",
        ),
        ("AV_RELAY_STORE", "The folder of the standalone store."),
    ];
    let settings =
        settings.chain(only_variables.map(|(name, about)| [format!("`{name}`"), String::new(), about.to_owned()]));
    let exit = |(number, meaning): (u8, &str)| {
        let codes = Code::ALL.iter().filter(|code| code.exit_code() == number).map(|code| format!("`{code}`"));
        [number.to_string(), meaning.to_owned(), codes.collect::<Vec<_>>().join(", ")]
    };
    let exits = (0..).zip(["Done", "Failed", "Bad usage or input", "Refused by the rules", "Not found, or ambiguous"]);
    format!(
        "# Configuration\n\n## Settings\n\n\
         Flags override variables, and variables override `scholion/config.toml` in the platform's config folder (`~/.config`\n\
         on Linux). Use the file for clients that strip the environment.\n{}\n\
         ## A repo's config\n\n\
         An optional `.scholion.toml` at the top of the repo. Your own uncommitted copy is used if there is one,\nand otherwise trunk's. Another branch's, or a workspace's, never is.\n{}\n\
         ## Output and exit codes\n\n\
         Data goes to stdout and all else to stderr. With `--json`, stdout is one object with a `warnings` list, or else\n\
         `{{\"error\": {{\"code\", \"message\", \"hint\"}}}}`. No command prompts. `pickup` and `relay` have their own exit codes, and\n\
         `hook` always exits with 0.\n{}",
        table(["Variable", "Key", "Meaning"], settings),
        table(["Key", "Meaning"], keys(&scholion_engine::repo_config_schema()).into_iter()),
        table(["Exit code", "Meaning", "Error codes"], exits.map(exit)),
    )
}

fn keys(schema: &Schema) -> Vec<[String; 2]> {
    let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    fields.map(|(key, about)| [format!("`{key}`"), about["description"].as_str().unwrap_or("").to_owned()]).collect()
}

/// Nothing at all if there is no row.
fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| text::one_line(&cell).replace('|', "\\|")).join(" | "))
    };
    let rows: String = rows.map(line).collect();
    if rows.is_empty() { rows } else { format!("\n{}{}|\n{rows}", line(head.map(str::to_owned)), "|---".repeat(N)) }
}
