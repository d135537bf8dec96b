//! What a session has been sent, so that nothing is sent twice.

use scholion_model::{Repo, Result};
use scholion_pack::{Note, count_tokens};
use scholion_store::Usage;

use crate::context::Context;

pub(crate) fn enter_in_ledger(cx: &Context, repo: &Repo, sent: &[(String, String)]) {
    let Some(name) = cx.ledger_name().filter(|_| !sent.is_empty()) else { return };
    let enter = |(item, digest): &(String, String)| cx.store.add_to_ledger(cx.agent(), &name, &repo.id, item, digest);
    // At worst it is sent again.
    let _ = cx.store.write_lightly(|| sent.iter().try_for_each(enter));
}

/// Enters what a hook's note holds, and counts it. An alarm tells of a failure that has come before.
pub(crate) fn enter_note(cx: &Context, repo: &Repo, note: &Note, alarms: usize) {
    if note.sent.is_empty() || cx.ledger_name().is_none() {
        return;
    }
    let usage = Usage { note_tokens: count_tokens(&note.text), alarms, ..Usage::default() };
    let _ = cx.store.write_lightly(|| {
        enter_in_ledger(cx, repo, &note.sent);
        count_sent(cx, repo, usage, &note.sent)
    });
}

/// Adds `usage` and the records among `sent` to the counts that the dashboard shows.
pub(crate) fn count_sent(cx: &Context, repo: &Repo, usage: Usage, sent: &[(String, String)]) -> Result<()> {
    let records: Vec<&str> = sent.iter().filter_map(|(item, _)| item.strip_prefix("rec:")).collect();
    cx.store.add_usage(&repo.id, Usage { records: records.len(), ..usage }, &records)
}

pub(crate) fn was_sent(cx: &Context, repo: &Repo, item: &str) -> Result<bool> {
    cx.ledger_name().map_or(Ok(false), |name| cx.store.is_in_ledger(cx.agent(), &name, &repo.id, item))
}

/// Enters `item`, and returns whether it is new. Of two hooks that run at once, only one finds it so.
pub(crate) fn claim(cx: &Context, repo: &Repo, item: &str) -> Result<bool> {
    let Some(name) = cx.ledger_name() else { return Ok(false) };
    if was_sent(cx, repo, item)? {
        return Ok(false);
    }
    cx.store.write_lightly(|| {
        let is_new = !was_sent(cx, repo, item)?;
        cx.store.add_to_ledger(cx.agent(), &name, &repo.id, item, "").map(|()| is_new)
    })
}

/// `line`, unless the session has been told what `item` stands for.
pub(crate) fn tell_once(cx: &Context, repo: &Repo, item: String, line: String) -> Result<String> {
    if was_sent(cx, repo, &item)? {
        tracing::info!("the session has had this warning already");
        return Ok(String::new());
    }
    tracing::info!("a warning is due: {}", item.split(':').next().unwrap_or(""));
    enter_in_ledger(cx, repo, &[(item, String::new())]);
    Ok(line)
}
