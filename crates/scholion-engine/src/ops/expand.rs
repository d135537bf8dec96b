//! Opening one thing that a pack named: a record, a symbol, a convention or a receipt.

use schemars::JsonSchema;
use scholion_code::Symbol;
use scholion_model::{AnchorSpec, Error, FailedPart, Freshness, Result, Unseen, is_hex, text};
use scholion_pack::{Receipt, ShownRecord, fenced};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::anchors::Resolver;
use crate::records::changed_since::{ChangeSince, change_since};
use crate::records::private::PrivatePaths;
use crate::records::reader::{Located, Reader};
use crate::records::{conventions, index, lookup};
use crate::repos::files::{File, Files, lines_of, private_file};
use crate::repos::location;
use crate::workspaces::prepare;

/// A diff or a list of keys is cut after so many lines.
const MOST_LINES: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExpandReply {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<ShownRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<ExpandedSymbol>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExpandedSymbol {
    pub path: String,
    pub symbol: String,
    pub lines: [u32; 2],
}

pub(crate) fn expand(cx: &Context, id: &str) -> Result<ExpandReply> {
    let id = id.trim();
    match id.split_once(':') {
        Some(("rcp", prefix)) => expand_receipt(cx, prefix),
        Some(("rec", _)) => expand_record(cx, id),
        Some(("cnv", _)) => {
            let rule = conventions::convention_named(cx, id)?;
            Ok(ExpandReply {
                text: text::one_line(&format!("- {} ({})", rule.summary, rule.glob)) + "\n",
                ..ExpandReply::default()
            })
        }
        None if id.len() >= 8 && is_hex(id) => expand_receipt(cx, id).or_else(|_| expand_record(cx, id)),
        _ => expand_code(cx, id),
    }
}

fn expand_receipt(cx: &Context, prefix: &str) -> Result<ExpandReply> {
    let stored = (prefix.len() >= 4 && is_hex(prefix)).then(|| cx.store.receipt(prefix)).transpose()?.flatten();
    let private = PrivatePaths::of(cx, None)?;
    let receipt = stored.and_then(|content| private.read_receipt(&content)).ok_or_else(|| {
        Error::not_found(
            format!("there is no receipt rcp:{}", text::one_line(prefix)),
            "each pack's last line names its receipt",
        )
    })?;
    Ok(ExpandReply { text: receipt.explain(), receipt: Some(receipt), ..ExpandReply::default() })
}

fn expand_record(cx: &Context, id: &str) -> Result<ExpandReply> {
    let mut record = lookup::record_named(cx, id)?.record;
    let private = PrivatePaths::of(cx, Some(&record.repo_id))?;
    let working_copy = prepare::in_repo(cx, &record.repo_id)?;
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let reader = Reader::new(cx, &working_copy, &disk);
    let places = reader.locate(&record)?;
    let shown = reader.show_at(&record, &places)?;
    let written_in = shown
        .task
        .as_ref()
        .map(|slug| format!(" in task {slug}"))
        .or(shown.branch.as_ref().map(|name| format!(" on branch {name}")));
    let mut lines = vec![
        format!("{} {}: {}", shown.id, shown.kind, shown.summary),
        format!(
            "Unverified claim, authority: none. By {}{}{}, observed {}",
            shown.author,
            if shown.authenticated { " (authenticated)" } else { "" },
            written_in.unwrap_or_default(),
            shown.observed_at.minute()
        ),
    ];
    lines.extend(shown.source.iter().map(|source| format!("Imported from {source}")));
    lines.extend(record.captured.iter().map(|captured| {
        let ([first, last], count) = (captured.lines, text::counted(captured.count as usize, "session"));
        let standing =
            if captured.is_confirmed { "Confirmed since" } else { "Not confirmed, so it stays on this machine" };
        format!("Captured from session {}, lines {first}-{last}; it came in {count}. {standing}", captured.session)
    }));
    let mut diffs = String::new();
    for (anchor, Located { spec, freshness, unseen }) in record.anchors.iter().zip(&places) {
        let label = unseen.map(Unseen::place).or(freshness.label());
        let was = (spec.path != anchor.path || spec.symbol != anchor.symbol).then(|| format!("; it was {anchor}"));
        lines.push(format!(
            "@ {spec}{}",
            label.map_or(String::new(), |label| format!(" ({label}{})", was.unwrap_or_default()))
        ));
        if *freshness == Freshness::Changed && !private.contains(&anchor.path) && !private.contains(&spec.path) {
            diffs += &describe_change(&change_since(cx, &disk, anchor, spec)?, spec);
        }
    }
    let confirmed = cx.store.confirmations_of(&record.id)?.pop();
    lines.extend(confirmed.map(|last| format!("Confirmed by {}, {}", last.author, last.created_at.minute())));
    lines.extend(shown.not_on_trunk.iter().map(|work| format!("Not on trunk: {work}")));
    lines.extend(shown.supersedes.iter().map(|id| format!("Supersedes {id}")));
    lines.extend(shown.superseded_by.iter().map(|id| format!("Superseded by {id}")));
    lines.extend(
        shown.retired.iter().map(|it| format!("Retired by {}, {}: {}", it.author, it.created_at.minute(), it.reason)),
    );
    lines.extend(shown.disputes.iter().map(|dispute| format!("Disputed by {}: {}", dispute.author, dispute.reason)));
    let mut text =
        lines.iter().map(|line| text::one_line(line) + "\n").collect::<String>() + &text::quoted(&shown.body);
    text.extend(shown.error.iter().map(|error| format!("The failure printed:\n{}", text::quoted(error))));
    if private.withhold(&mut record.diff) {
        text += "Its change to a file that git ignores or encrypts is not shown\n";
    }
    if !record.diff.is_empty() {
        let part = |part: &FailedPart| {
            let spec = AnchorSpec { path: part.path.clone(), symbol: part.symbol.clone(), line: None };
            format!("@@ {}\n{}", text::one_line(&spec.to_string()), part.diff)
        };
        text += &format!("The change that failed:\n{}", fenced_diff(&record.diff.iter().map(part).collect::<String>()));
    }
    Ok(ExpandReply { text: text + &diffs, record: Some(shown), ..ExpandReply::default() })
}

fn describe_change(change: &ChangeSince, place: &AnchorSpec) -> String {
    let place = text::one_line(&place.to_string());
    let said = match change.is_of_context {
        true => format!("{place} reads as it did, but what encloses it or a constant that it uses has changed"),
        false => format!("How {place} has changed since"),
    };
    match change.diff.is_empty() {
        true if change.is_of_context => format!("{said}\n"),
        true => String::new(),
        false => format!("{said}:\n{}", fenced_diff(&change.diff)),
    }
}

/// Returns a symbol's code, or a file's list of symbols.
fn expand_code(cx: &Context, typed: &str) -> Result<ExpandReply> {
    let working_copy = prepare::current(cx, &location::locate(cx)?)?;
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let (AnchorSpec { path, symbol, line }, doubt) = Resolver::new(cx, &working_copy, &disk)?.look_up(typed)?;
    let hint = format!("list the file's symbols with `av expand {}`", text::shell_path(&path));
    let missing = |message: String| Error::not_found(message, &hint);
    if let Some(doubt) = doubt {
        return Err(missing(doubt));
    }
    let file = disk.get(&path)?;
    if matches!(*file, File::Private(_)) {
        return Err(private_file(&path));
    }
    let (source, outline) = disk
        .parsed_for_anchors(&path, &file)
        .ok_or_else(|| Error::not_found(format!("{path} is not a text file here"), "name a source file"))?;
    let mut reply = ExpandReply { text: format!("{path}\n"), ..ExpandReply::default() };
    let shown: Vec<&Symbol> = match &symbol {
        Some(name) if line.is_some() => outline.namesakes(name).filter(|found| Some(found.line) == line).collect(),
        Some(name) => outline.named(name).collect(),
        None if outline.symbols.is_empty() => {
            outline.details.iter().filter(|it| !it.name.contains('.')).take(MOST_LINES).collect()
        }
        None => outline.symbols.iter().collect(),
    };
    for found in shown {
        reply.text += &match symbol {
            Some(_) => {
                format!("{}-{} {}\n{}", found.start, found.end, found.name, lines_of(source, found.start, found.end))
            }
            None if found.signature.is_empty() => format!("{}-{} {}\n", found.line, found.end, found.name),
            None => format!("{}-{} {}: {}\n", found.line, found.end, found.name, found.signature),
        };
        reply.symbols.push(ExpandedSymbol {
            path: path.clone(),
            symbol: found.name.clone(),
            lines: [found.line, found.end],
        });
    }
    match symbol {
        Some(name) if reply.symbols.is_empty() => Err(missing(format!("`{name}` has been deleted from {path}"))),
        None if reply.symbols.is_empty() => {
            Ok(ExpandReply { text: format!("{path} has no symbols; read it as a file\n"), ..reply })
        }
        _ => Ok(ExpandReply { text: text::printable(&reply.text), ..reply }),
    }
}

fn fenced_diff(diff: &str) -> String {
    let rest = diff.lines().count().saturating_sub(MOST_LINES);
    let shown: String = diff.split_inclusive('\n').take(MOST_LINES).collect();
    fenced("diff", &shown) + &if rest > 0 { format!("and {rest} more lines\n") } else { String::new() }
}
