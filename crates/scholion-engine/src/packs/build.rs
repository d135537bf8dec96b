//! The pack for a task, a branch or a goal.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use scholion_code::Query;
use scholion_model::{AnchorSpec, Code, Convention, Error, Result, limits};
use scholion_pack::{
    Briefing, ChangedFile, CodeMode, ConventionItem, Goal, Pack, PackInput, Receipt, RecordMatches, Similarities,
    State, Work, rank_code,
};
use scholion_store::Usage;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::caller::Route;
use crate::packs::chosen_records::{AnchoredRecords, RECENT, lead_with_repeats};
use crate::packs::{ahead, chosen_records, drift, ledger, live, opening, state};
use crate::records::anchors::Resolver;
use crate::records::index::Indexes;
use crate::records::reader::Reader;
use crate::records::{conventions, index, vectors};
use crate::repos::changes::changed_files;
use crate::repos::files::{Files, lines_of};
use crate::repos::globs::glob_matches;
use crate::repos::working_copy::WorkingCopy;

/// The best files, for which conventions and other tasks are looked up.
const LIKELY_FILES: usize = 5;
/// This is about what fits in the 10,000 bytes that clients take from a hook.
const CROWDED_BUDGET: usize = 1500;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ContextRequest {
    pub budget: Option<usize>,
    /// Ranks in place of the task's goal, and is not echoed.
    pub goal: Option<String>,
    pub focus: Vec<String>,
    /// Forget what this session has been sent.
    pub fresh: bool,
    pub code: CodeMode,
    pub no_map: bool,
}

/// Why a pack is made.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    Asked,
    SessionStart(&'a Briefing),
    /// The user has asked for something. The first time, the pack has code as well as records.
    FirstRequest,
    LaterRequest,
}

/// An operation that has already happened must not be reported as failed for want of a pack, so this only warns.
pub(crate) fn pack_or_warning(cx: &Context, working_copy: &WorkingCopy, request: &ContextRequest) -> Option<Pack> {
    pack_for(cx, working_copy, request, Occasion::Asked)
        .inspect_err(|error| cx.warn(format!("no pack: {error}; {}", error.hint)))
        .ok()
}

pub(crate) fn pack_for(
    cx: &Context,
    working_copy: &WorkingCopy,
    request: &ContextRequest,
    occasion: Occasion<'_>,
) -> Result<Pack> {
    cx.store.remembering(|| build_and_keep(cx, working_copy, request, occasion))
}

fn build_and_keep(
    cx: &Context,
    working_copy: &WorkingCopy,
    request: &ContextRequest,
    occasion: Occasion<'_>,
) -> Result<Pack> {
    ahead::for_pack(cx, &working_copy.repo, working_copy.task.as_ref())?;
    let session = cx.ledger_name();
    let session = session.as_deref();
    let ledger = match session.filter(|_| !request.fresh) {
        Some(session) => cx.store.ledger(cx.agent(), session, &working_copy.repo.id)?,
        None => BTreeMap::new(),
    };
    let receipt = index::with_indexes(cx, &working_copy.repo, |indexes| {
        cx.store.read(|| build_pack(cx, indexes, working_copy, request, &ledger, occasion))
    })?;
    if receipt.pack.items.is_empty() && matches!(occasion, Occasion::FirstRequest | Occasion::LaterRequest) {
        // It will not be sent.
        return Ok(receipt.pack);
    }
    if let Some(session) = session.filter(|_| request.fresh) {
        cx.store.write_lightly(|| cx.store.reset_ledger(cx.agent(), session))?;
    }
    keep_receipt(cx, working_copy, receipt, session)
}

/// Stores the receipt, and enters what was sent in the session's ledger.
pub(crate) fn keep_receipt(
    cx: &Context,
    working_copy: &WorkingCopy,
    receipt: Receipt,
    session: Option<&str>,
) -> Result<Pack> {
    if cx.is_read_only {
        return Ok(receipt.pack);
    }
    let mut stored = receipt.clone();
    if cx.is_shared() && receipt.pack.items.iter().any(|item| item.captured) {
        stored.pack.text = "This pack quoted a session's transcript, which stays on its machine\n".to_owned();
    }
    let content = serde_json::to_string(&stored).map_err(Error::unexpected)?;
    let kept = cx.store.write_lightly(|| {
        cx.store.add_receipt(&receipt.id, &content)?;
        cx.store.set_receipt_repo(&receipt.id, &working_copy.repo.id)?;
        if cx.caller.route != (Route::Hook { is_heard: false }) {
            let usage = Usage { packs: 1, pack_tokens: receipt.pack.tokens, ..Usage::default() };
            ledger::count_sent(cx, &working_copy.repo, usage, &receipt.sent)?;
        }
        let Some(session) = session else { return Ok(()) };
        receipt.sent.iter().try_for_each(|(item, digest)| {
            cx.store.add_to_ledger(cx.agent(), session, &working_copy.repo.id, item, digest)
        })
    });
    // A reader is better served by a pack with no receipt than by none.
    kept.unwrap_or_else(|error| cx.warn(format!("the receipt was not stored: {error}")));
    Ok(receipt.pack)
}

pub(crate) fn build_pack(
    cx: &Context,
    indexes: &Indexes,
    working_copy: &WorkingCopy,
    request: &ContextRequest,
    ledger: &BTreeMap<String, String>,
    occasion: Occasion<'_>,
) -> Result<Receipt> {
    let budget = request.budget.unwrap_or(limits::PACK_BUDGET);
    if let (Occasion::SessionStart(_), None) = (occasion, &working_copy.task) {
        let mut conventions = conventions_for(cx, working_copy, &[])?;
        conventions.retain(|convention| convention.required);
        let sure = opening::sure_things(cx, indexes, working_copy)?;
        return fit(PackInput { budget, conventions, ledger: ledger.clone(), ..sure }, occasion);
    }
    // A prompt may be about anything, so what the work has touched says nothing of it.
    let is_prompt = matches!(occasion, Occasion::FirstRequest | Occasion::LaterRequest);
    let ready = index::code_view_if_ready(cx, &indexes.code, working_copy)?;
    let is_ready = ready.is_some();
    let view = ready.map_or_else(|| index::empty_view(cx, &indexes.code, working_copy), Ok)?;
    let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
    let reader = Reader::new(cx, working_copy, &disk);
    let reader = if is_ready { reader.sharing(&view) } else { reader };
    let mut state = if is_prompt { State::default() } else { state::state_of(cx, working_copy, &reader, &disk)? };
    if matches!(occasion, Occasion::SessionStart(_)) && state.handoff.is_some() {
        state.alerts.extend(drift::doubts(cx, working_copy)?);
    }
    let changed = if is_prompt { Vec::new() } else { changed_files(working_copy, &disk)? };
    let mut focus = Vec::new();
    if !request.focus.is_empty() {
        let resolver = Resolver::new(cx, working_copy, &disk)?;
        focus = request.focus.iter().map(|typed| resolver.resolve(typed)).collect::<Result<_>>()?;
    }

    let stated = stated_goal(working_copy, request, &state);
    let is_aimed = !stated.is_empty() || !focus.is_empty();
    let similarity = match occasion {
        // Loading a model would delay every turn.
        Occasion::LaterRequest => Similarities::default(),
        _ => vectors::similarity(cx, &working_copy.repo, &stated),
    };
    let goal = Goal::parse(&if stated.is_empty() { goal_from(&focus, &changed) } else { stated });
    let query = Query::new(&goal.title, &goal.rest);

    let own = if is_prompt { Vec::new() } else { chosen_records::own(cx, working_copy, is_aimed)? };
    let record_view = index::record_view(cx, indexes, &working_copy.repo)?;
    let matches = RecordMatches::new(&record_view, &goal, &query, &similarity)?;
    let similar = chosen_records::similar_anchors(&reader, &matches)?;
    let work = Work { focus: &focus, changed: &changed, anchors: chosen_records::anchors_of(&own), similar };
    let read_lines =
        |path: &str, [first, last]: [u32; 2]| Ok(lines_of(disk.get(path)?.text().unwrap_or(""), first, last));
    let [ranked, read] = request.code.needs(budget, ledger.len());
    let ranking = rank_code(&view, &read_lines, &goal, &query, &work, ranked)?;

    let anchored = AnchoredRecords { reader: &reader, view: &record_view };
    cx.store.read_ahead(|| matches.clone().rank(&view, &ranking, &work, &anchored).map(drop))?;
    let ranked_records = matches.rank(&view, &ranking, &work, &anchored)?;
    let mut records = chosen_records::choose(&reader, &ranked_records, &query, own, budget)?;
    if !is_aimed {
        chosen_records::add_latest_dead_ends(&reader, &mut records, RECENT)?;
    }
    if matches!(occasion, Occasion::SessionStart(_)) {
        chosen_records::add_recurring_fixes(&reader, &mut records)?;
    }
    lead_with_repeats(&mut records, reader.repeats(&changed)?);
    records.retain(|ranked| state.other_side.iter().all(|shown| shown.id != ranked.record.id));
    let mut input = PackInput {
        budget,
        state: Some(state).filter(|state| !is_prompt && (working_copy.task.is_some() || state.handoff.is_some())),
        paths: if request.no_map { Vec::new() } else { view.paths().collect() },
        likely_paths: ranking.files.iter().map(|&(file, _)| view.path(file)).collect(),
        records,
        code_mode: request.code,
        ledger: ledger.clone(),
        is_degraded: similarity.is_degraded,
        ..PackInput::default()
    };
    if !is_prompt || (matches!(occasion, Occasion::FirstRequest) && ranking.is_about_code) {
        let mut likely: Vec<&str> =
            focus.iter().map(|spec| spec.path.as_str()).chain(changed.iter().map(|file| file.path.as_str())).collect();
        likely.extend(ranking.likely_files().into_iter().take(LIKELY_FILES).map(|file| view.path(file)));
        input.code = ranking.items(&view, &read_lines, (&goal, &query), request.code, read)?;
        input.conventions = conventions_for(cx, working_copy, &likely)?;
        input.live_work = live::live_work(cx, working_copy, &disk, &changed, &likely)?;
    }
    if is_prompt {
        input.records.retain(|ranked| !ledger.contains_key(&ranked.record.id));
        input.conventions.retain(|convention| !ledger.contains_key(&convention.id));
        chosen_records::drop_remembered(cx, working_copy, &mut input.records)?;
    }
    fit(input, occasion)
}

fn fit(mut input: PackInput<'_>, occasion: Occasion<'_>) -> Result<Receipt> {
    if let Occasion::SessionStart(briefing) = occasion {
        input.briefing = Some(briefing.clone());
    }
    match scholion_pack::pack(&input) {
        // A hook has nobody to refuse, so it sends as many of the required conventions as a client takes.
        Err(error) if error.code == Code::BudgetTooSmall && !matches!(occasion, Occasion::Asked) => {
            (input.budget, input.code) = (CROWDED_BUDGET, Vec::new());
            scholion_pack::pack(&input).or_else(|_| {
                input.conventions.iter_mut().for_each(|convention| convention.required = false);
                scholion_pack::pack(&input)
            })
        }
        result => result,
    }
}

/// Returns the goal that was given, or else the task's, with what the last handoff left to do. It may be empty.
fn stated_goal(working_copy: &WorkingCopy, request: &ContextRequest, state: &State) -> String {
    let remaining = state.handoff.as_ref().map_or("", |note| &note.parts.remaining);
    match (request.goal.as_deref().filter(|goal| !goal.trim().is_empty()), &working_copy.task) {
        (Some(goal), _) => goal.to_owned(),
        (None, Some(task)) => format!("{}\n{}\n{remaining}", task.title, task.goal),
        (None, None) => remaining.to_owned(),
    }
}

/// Returns the required ones, and those whose glob matches one of `paths`; the one for the earliest path first.
pub(crate) fn conventions_for(cx: &Context, working_copy: &WorkingCopy, paths: &[&str]) -> Result<Vec<ConventionItem>> {
    let mut found = Vec::new();
    for rule in conventions::conventions(cx, &working_copy.repo)? {
        let is_general = rule.glob.chars().all(|c| "*/".contains(c));
        let position = if rule.required {
            Some(0)
        } else if is_general {
            Some(usize::MAX)
        } else {
            glob_matches(&rule.glob, paths).map(|at| at + 1)
        };
        let id = Convention::label(&rule.id);
        found.extend(position.map(|position| {
            (position, ConventionItem { id, glob: rule.glob, summary: rule.summary, required: rule.required })
        }));
    }
    found.sort_by_key(|(position, _)| *position);
    Ok(found.into_iter().map(|(_, item)| item).collect())
}

/// With no goal, the names of what is in focus or was changed, and the changed lines, stand in for one.
fn goal_from(focus: &[AnchorSpec], changed: &[ChangedFile]) -> String {
    const MOST_LINES: usize = 60;
    let stem = |path: &str| std::path::Path::new(path).file_stem().map(|stem| stem.to_string_lossy().into_owned());
    let parts = || changed.iter().flat_map(|file| file.parts.iter().map(move |part| (file, part)));
    let in_focus = focus.iter().filter_map(|spec| spec.symbol.clone().or_else(|| stem(&spec.path)));
    let names: Vec<String> = in_focus
        .chain(parts().filter_map(|(file, part)| part.symbol.clone().or_else(|| stem(&file.path))))
        .take(12)
        .collect();
    let lines =
        parts().flat_map(|(_, part)| part.diff.lines()).filter(|line| line.starts_with(['+', '-'])).take(MOST_LINES);
    lines.fold(names.join(" "), |goal, line| goal + "\n" + line)
}
