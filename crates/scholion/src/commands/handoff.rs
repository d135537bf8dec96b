use scholion_engine::HandoffRequest;
use scholion_model::{Result, Time};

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
    /// What someone must still decide; repeat for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    questions: Vec<String>,
    /// What the next agent must be able to do, such as rust,sql
    #[arg(long, value_name = "TAGS")]
    needs: Option<Vec<String>>,
    /// When this state was seen [default: now]
    #[arg(long, value_name = "TIME")]
    observed_at: Option<String>,
    /// The most tokens for the bundle [default: 4000]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = HandoffRequest {
        done: args.done.unwrap_or_default(),
        remaining: args.remaining,
        broken: args.broken.unwrap_or_default(),
        questions: args.questions.join("\n"),
        observed_at: args.observed_at.as_deref().map(Time::parse).transpose()?,
        needs: args.needs,
        budget: args.budget,
    };
    let reply = av.call(&request)?;
    if !av.output.json && !reply.spooled {
        // On stderr, so that stdout is the bundle alone and within its budget.
        av.output.remark(&match (&reply.task, &reply.branch) {
            (Some(task), _) => format!("Handed off {0}. The next agent takes it with: av claim {0}", task.slug),
            (None, Some(branch)) => {
                format!("Left a handoff on branch {branch}, with no task; `av context` there shows it")
            }
            (None, None) => {
                "Left a handoff for this detached HEAD, with no task; `av context` here shows it".to_owned()
            }
        });
    }
    av.reply(&reply, |reply| reply.bundle.text.clone())
}
