use std::path::{Path, PathBuf};
use std::process::ExitCode;

use scholion_engine::HandoffRequest;
use scholion_model::{Error, IoContext, Result, Time, text};
use scholion_relay::Failure;

use super::Invocation;

/// Leave the task, or outside one the branch, for the next agent, and print its bundle
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What is done
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    done: Option<String>,
    /// What is left to do, the next step first
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    remaining: String,
    /// What does not work right now
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    broken: Option<String>,
    /// One question, which stays open until `av answer`; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    questions: Vec<String>,
    /// What the next agent must be able to do, such as rust,sql
    #[arg(long, value_name = "TAGS")]
    needs: Option<Vec<String>>,
    /// When this state was seen [default: now]
    #[arg(long, value_name = "TIME")]
    observed_at: Option<String>,
    /// Also write it into this standalone store, as the task's next revision; a missing store is created
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// The most tokens for the bundle [default: 4000]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = HandoffRequest {
        done: args.done.unwrap_or_default(),
        remaining: args.remaining,
        broken: args.broken.unwrap_or_default(),
        questions: args.questions.iter().map(|question| text::one_line(question)).collect::<Vec<_>>().join("\n"),
        observed_at: args.observed_at.as_deref().map(Time::parse).transpose()?,
        needs: args.needs,
        budget: args.budget,
        for_export: args.export.is_some(),
    };
    // Tried first, so that a store which cannot take it stops the handoff while it can still be repeated.
    let store = args.export.as_deref().map(ready_store).transpose()?;
    let reply = av.call(&request)?;
    if let Some(store) = store {
        match scholion_relay::append(&store, reply.relay_record.clone()) {
            Ok(written) => written
                .iter()
                .for_each(|(id, task)| av.output.remark(&format!("Exported as task {task}, revision {id}"))),
            Err(failure) => {
                av.warn(format!("the handoff is made, but was not exported: {}", failure.message));
                av.exit_with(ExitCode::FAILURE);
            }
        }
    }
    if !av.output.json && !reply.spooled {
        // On stderr, so that stdout is the bundle alone and within its budget.
        av.output.remark(&reply.headline());
    }
    av.reply(&reply, |reply| reply.bundle.text.clone())
}

/// The store's own rules allow no link on its path, so those above it are resolved here.
fn ready_store(typed: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(typed).doing("find", typed)?;
    let real = path
        .parent()
        .and_then(|parent| parent.canonicalize().ok())
        .zip(path.file_name())
        .map(|(parent, name)| parent.join(name));
    let path = real.unwrap_or(path);
    let refuse = |failure: Failure| {
        Error::bad_input(
            format!("cannot export to {}: {}", path.display(), failure.message),
            "nothing was handed off; fix that, or leave --export out",
        )
    };
    scholion_relay::append(&path, None).map_err(refuse)?;
    Ok(path)
}
