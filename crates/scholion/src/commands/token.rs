use scholion_engine::TokensReply;
use scholion_model::{Error, Result, Role};

use super::Invocation;

/// Give each agent a token of its own, by which servers know it
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token for the agent named with --agent, and print it this once
    Create {
        /// agent; reader, which cannot write; or admin, which can also run gc and set others' profiles
        #[arg(long, default_value = "agent", value_parser = role)]
        role: Role,
    },
    /// List the tokens, without their secrets
    List,
    /// Revoke one token by its id, or all of an agent's by its name
    Revoke {
        #[arg(value_name = "ID|AGENT")]
        name: Option<String>,
    },
    /// Delete all tokens, so that servers take agents at their word again
    Clear,
}

fn role(typed: &str) -> Result<Role, &'static str> {
    Role::from_name(typed).ok_or("use agent, reader or admin")
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    // Never AV_AGENT, which is whoever runs this.
    let named = |usage: &str| av.globals.agent.clone().ok_or_else(|| Error::bad_input("no agent is named", usage));
    match args.command {
        Command::Create { role } => {
            let reply = av.admin()?.create_token(named("av token create --agent NAME")?.trim(), role)?;
            if !av.output.json {
                let view = &reply.view;
                av.output.remark(&format!(
                    "Made {} for {} ({}). Set it as AV_TOKEN; it is not shown again",
                    view.id, view.agent, view.role
                ));
            }
            av.reply(&reply, |reply| format!("{}\n", reply.token))
        }
        Command::List => av.reply(&av.admin()?.list_tokens()?, ToString::to_string),
        Command::Revoke { name } => {
            let name = name.map_or_else(|| named("av token revoke ID; see `av token list`"), Ok)?;
            av.reply(&av.admin()?.revoke_tokens(&name)?, ToString::to_string)
        }
        Command::Clear => av.reply(&av.admin()?.clear_tokens()?, TokensReply::describe_clearing),
    }
}
