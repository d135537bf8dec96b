use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use scholion_model::Result;
use scholion_relay::{Command, DEFAULT_MAX_AGE, Outcome, PickupArgs, RECORD_BYTES};
use serde_json::json;

use super::Invocation;
use crate::output::Output;

const EXAMPLE: &str = r#"Every key is required, and no other is allowed:
{"record_version": 1, "task_key": "fees", "predecessor": null, "project_key": "shop", "title": "Free shipping",
 "status": "active", "actor": "claude", "request_id": null, "context_as_of": "2026-03-01T14:30:00Z",
 "last_observed_outcome": null, "unfinished_step": null, "recorded_next_step": "Test 50.00", "remaining_authority": null,
 "acceptance_claims": [{"baseline": "3e5e25f5", "reference": "review 12", "accepted_at": "2026-03-01T14:00:00Z"}],
 "evidence": [{"source": "ci", "artifact": null, "observed_at": null, "scope": "unit tests", "reference": "run 7"}],
 "body": ""}"#;

/// A standalone handoff store in one folder, which needs no repo, database or server
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct Args {
    /// The store's folder, as an absolute path; there is no default [env: AV_RELAY_STORE]
    #[arg(long, value_name = "DIR")]
    store: Option<std::ffi::OsString>,
    /// Print the versions of the program and of its formats
    #[arg(long)]
    version: bool,
    #[command(subcommand)]
    command: Option<Subcommand>,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Create the store; running it again keeps every record
    Init,
    /// Append one JSON record as its task's next revision
    #[command(after_help = EXAMPLE)]
    Record {
        /// Standard input, the only source
        #[arg(long, value_parser = ["-"])]
        input: String,
    },
    /// Print one record, and whether it is the current revision
    Show {
        /// The whole id
        id: String,
    },
    /// List records, the newest first; with --task, that task's
    List {
        /// From 1 to 50
        #[arg(long, value_name = "N", default_value_t = 20, allow_negative_numbers = true)]
        limit: i64,
    },
    /// Select a task's current record, by --task or by --project with --resume, and say what is uncertain
    Pickup {
        #[arg(long, value_name = "KEY")]
        project: Option<String>,
        /// Take the project's task, if it has exactly one
        #[arg(long)]
        resume: bool,
        /// Context that was observed longer ago is stale
        #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_AGE, allow_negative_numbers = true)]
        max_age_seconds: i64,
    },
    /// Write a checksummed copy to a new file; others may go on writing
    Backup { file: PathBuf },
    /// Make a new store from a backup; it never overwrites one
    Restore { file: PathBuf },
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let store = args.store.clone().or_else(|| std::env::var_os("AV_RELAY_STORE")).unwrap_or_default();
    let outcome = match command(args, av.globals.task.clone()) {
        Ok(command) => scholion_relay::run(store.as_ref(), &command),
        Err(message) => Outcome::of_bad_usage(message),
    };
    av.exit_with(print(av.output, &outcome));
    Ok(())
}

fn command(args: Args, task: Option<String>) -> std::result::Result<Command, String> {
    Ok(match (args.command, args.version) {
        (None, true) => Command::Version,
        (None, false) => return Err("a command is missing".to_owned()),
        (Some(_), true) => return Err("--version takes no command".to_owned()),
        (Some(Subcommand::List { limit }), _) => Command::List { task, limit },
        (Some(Subcommand::Pickup { project, resume, max_age_seconds }), _) if task.is_none() || project.is_none() => {
            Command::Pickup(PickupArgs { task, project, resume, max_age_seconds })
        }
        (Some(Subcommand::Pickup { .. }), _) => return Err("give --task or --project, not both".to_owned()),
        _ if task.is_some() => return Err("only `list` and `pickup` take --task".to_owned()),
        (Some(Subcommand::Init), _) => Command::Init,
        (Some(Subcommand::Record { .. }), _) => {
            let (stdin, mut input) = (std::io::stdin(), Vec::new());
            if !stdin.is_terminal() {
                stdin
                    .take(RECORD_BYTES as u64 + 1)
                    .read_to_end(&mut input)
                    .map_err(|error| format!("cannot read the input: {error}"))?;
            }
            Command::Record(input)
        }
        (Some(Subcommand::Show { id }), _) => Command::Show(id),
        (Some(Subcommand::Backup { file }), _) => Command::Backup(file),
        (Some(Subcommand::Restore { file }), _) => Command::Restore(file),
    })
}

/// A record whose receipt cannot be printed is stored all the same, so that is no success.
pub(crate) fn print(output: Output, outcome: &Outcome) -> ExitCode {
    if let Some(failure) = &outcome.failure {
        output.remark(&format!("error ({}): {}", failure.code, failure.message));
        output.remark(&format!("hint: {}", failure.hint()));
    }
    let mut envelope = json!(outcome.envelope);
    envelope["warnings"] = json!(outcome.warnings);
    let printed = if output.json { output.json_line(&envelope) } else { output.data(outcome.to_string()) };
    printed
        .map_or_else(|error| Output::new(false).error(&error), |()| ExitCode::from(outcome.envelope.code.exit_code()))
}
