use std::path::PathBuf;

use scholion_engine::ImportRequest;
use scholion_model::{Result, text};

use super::Invocation;
use super::invocation::read_input;

/// Read back what `av export` wrote; importing twice adds nothing
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The same as FILE
    #[arg(long, value_name = "FILE", conflicts_with = "file", hide = true)]
    input: Option<PathBuf>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let input = read_input(&args.input.unwrap_or(args.file))?;
    av.reply(&av.admin()?.import(&ImportRequest { input: &input })?, |reply| {
        let added: Vec<String> = reply.added.iter().map(|(name, count)| text::counted(*count, name)).collect();
        let added = if added.is_empty() { "nothing".to_owned() } else { added.join(", ") };
        format!("Imported {added}; {} already here\n", text::counted(reply.skipped, "line"))
    })
}
