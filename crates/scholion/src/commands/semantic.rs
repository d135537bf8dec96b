use std::path::PathBuf;

use scholion_model::{Error, Result};
use serde_json::json;

use super::Invocation;
use crate::environment::variable;

/// Find records by what they mean, as well as by their words
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Turn it on, downloading all-MiniLM-L6-v2 (90 MB) unless AV_EMBED_URL is set, and embed every record
    Enable {
        /// Use the sentence-transformers BERT model in this folder instead
        folder: Option<PathBuf>,
        /// The same as FOLDER
        #[arg(long, value_name = "FOLDER", hide = true, conflicts_with = "folder")]
        model: Option<PathBuf>,
    },
    /// Turn it off
    Disable,
    /// Say whether it is on, and how many records have a vector
    Status,
    /// Print a text's vector
    Embed {
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let engine = av.admin()?;
    let reply = match args.command.unwrap_or(Command::Status) {
        Command::Enable { folder, model } => {
            let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
            let download = av.output.progress("Downloading", "MB", [5, 5]);
            let in_megabytes =
                |done: u64, size: u64| download((done / 1_000_000) as usize, (size / 1_000_000) as usize);
            let embedding = av.output.progress("Embedding", "records", [64, 500]);
            engine.enable_semantic(folder.or(model).as_deref(), &hub, &in_megabytes, &embedding)?
        }
        Command::Disable => engine.disable_semantic()?,
        Command::Status => engine.semantic_status()?,
        Command::Embed { text } => {
            let off = || Error::wrong_state("search by meaning is off", "turn it on with `av semantic enable`");
            let vector = engine.vector_of(&text)?.ok_or_else(off)?;
            return av.reply(&json!({ "vector": vector }), |_| format!("{vector:?}\n"));
        }
    };
    av.reply(&reply, ToString::to_string)
}
