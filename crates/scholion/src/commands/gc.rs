use scholion_engine::{GcReply, GcRequest};
use scholion_model::{Result, short, text};

use super::Invocation;

/// Clear finished workspaces and their refs, old trash, old ledgers and unused index data; no record is deleted
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Say what would be cleared, and clear nothing
    #[arg(long)]
    dry_run: bool,
    /// Also clear finished tasks that hold something unsaved: their checkpoints go, and other files move to the trash
    #[arg(long)]
    force: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&GcRequest { dry_run: args.dry_run, force: args.force })?, |reply| render(reply, args.dry_run))
}

fn render(reply: &GcReply, dry_run: bool) -> String {
    let refs: Vec<String> = reply.refs.iter().map(|(slug, commit)| format!("{slug} (was {})", short(commit))).collect();
    let named = [("workspace", &reply.workspaces), ("ref", &refs), ("old trash folder", &reply.trash)]
        .map(|(noun, names)| (names.len(), noun, format!(": {}", text::listed(names, 10))));
    let counted = [
        (reply.ledger_entries, "old ledger line"),
        (reply.receipts, "old receipt"),
        (reply.index_files, "unused indexed file"),
    ];
    let cleared = named
        .into_iter()
        .chain(counted.map(|(count, noun)| (count, noun, String::new())))
        .filter(|(count, ..)| *count > 0);
    let lines: String =
        cleared.map(|(count, noun, names)| format!("- {}{names}\n", text::counted(count, noun))).collect();
    let verb = if dry_run { "Would free" } else { "Freed" };
    let head = if lines.is_empty() {
        "Nothing to clear\n".to_owned()
    } else {
        format!("{verb} {:.1} MB:\n", reply.freed_bytes as f64 / 1e6)
    };
    let kept: String = reply.kept.iter().map(|kept| text::one_line(&format!("- {kept}")) + "\n").collect();
    format!(
        "{head}{lines}{}{kept}",
        if kept.is_empty() {
            ""
        } else {
            "Kept (--force drops their checkpoints, and moves their unsaved files to the trash):\n"
        }
    )
}
