use std::collections::BTreeMap;

use scholion_engine::{PurgeReply, PurgeRequest};
use scholion_model::{Result, text};

use super::Invocation;

/// Erase for good what should never have been stored; a record that is only wrong needs `dispute`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Records or conventions
    #[arg(value_name = "ID", required_unless_present = "text")]
    ids: Vec<String>,
    /// Erase whatever holds this text, in every repo
    #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = PurgeRequest { ids: args.ids, text: args.text, dry_run: args.dry_run };
    av.reply(&av.admin()?.purge(&request)?, |reply| render(reply, request.dry_run))
}

fn render(reply: &PurgeReply, dry_run: bool) -> String {
    let counts = BTreeMap::from([
        ("backup", reply.backups),
        ("receipt", reply.receipts),
        ("other text", reply.others + reply.rewritten),
    ]);
    let mut parts = reply.purged.clone();
    parts.extend((parts.is_empty() || counts.values().any(|count| *count > 0)).then(|| text::tally(&counts)));
    let remotes: String = reply.remotes.iter().map(|remote| format!(", also on {remote}")).collect();
    let copies: String = reply.unreachable.iter().map(|copy| text::one_line(&format!("- {copy}")) + "\n").collect();
    format!(
        "{} {}{remotes}\nCopies may remain in:\n{copies}",
        if dry_run { "Would purge" } else { "Purged" },
        parts.join(", ")
    )
}
