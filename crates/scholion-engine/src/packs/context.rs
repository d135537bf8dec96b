//! The pack for a task, a branch or a goal.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use scholion_code::{Query, SymbolKind, View};
use scholion_model::{AnchorSpec, Code, Convention, Error, Result, limits};
use scholion_pack::{Briefing, ChangedFile, CodeItem, CodeMode, ConventionItem, Goal, Pack, PackInput, Receipt};
use serde::{Deserialize, Serialize};

use super::code_evidence::{CodeRanking, Work, rank_code};
use super::lessons::{Lessons, lead_with_repeats};
use crate::Engine;
use crate::changes::changed_files;
use crate::files::{Files, lines_of};
use crate::index::Indexes;
use crate::memory::{Reader, Resolver, glob_matches};
use crate::site::Site;

/// The shortest line of the Code section costs about this many tokens.
const LEAST_TOKENS_PER_SYMBOL: usize = 8;
/// The best files, for which conventions and other tasks are looked up.
const LIKELY_FILES: usize = 5;
/// About what fits in the 10,000 bytes that clients take from a hook.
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

impl Engine {
    pub fn context(&self, request: &ContextRequest) -> Result<Pack> {
        request.budget.map(limits::check_budget).transpose()?;
        limits::check_text("the goal", request.goal.as_deref().unwrap_or(""))?;
        limits::check_anchors(request.focus.len())?;
        let site = self.noticed_site()?;
        self.autosave(&site, "context")?;
        self.pack_for(&site, request, None)
    }

    /// For an operation that has already happened, and must not be reported as failed for want of a pack.
    pub(crate) fn pack_or_warning(&self, site: &Site, request: &ContextRequest) -> Option<Pack> {
        self.pack_for(site, request, None)
            .inspect_err(|error| self.warn(format!("no pack: {error}; {}", error.hint)))
            .ok()
    }

    /// A `briefing` makes it the first pack of an agent session.
    pub(crate) fn pack_for(&self, site: &Site, request: &ContextRequest, briefing: Option<&Briefing>) -> Result<Pack> {
        let session = self.ledger_name();
        let session = session.as_deref();
        let ledger = match session.filter(|_| !request.fresh) {
            Some(session) => self.store.ledger(self.agent(), session, &site.repo.id)?,
            None => BTreeMap::new(),
        };
        let receipt = self.with_indexes(&site.repo, |indexes| {
            self.store.read(|| self.build_pack(indexes, site, request, &ledger, briefing))
        })?;
        if let Some(session) = session.filter(|_| request.fresh) {
            self.store.write_lightly(|| self.store.reset_ledger(self.agent(), session))?;
        }
        self.keep_receipt(site, receipt, session)
    }

    /// Stores the receipt, and enters what was sent in the session's ledger.
    pub(crate) fn keep_receipt(&self, site: &Site, receipt: Receipt, session: Option<&str>) -> Result<Pack> {
        if self.is_read_only {
            return Ok(receipt.pack);
        }
        let content = serde_json::to_string(&receipt).map_err(Error::unexpected)?;
        let kept = self.store.write_lightly(|| {
            self.store.add_receipt(&receipt.id, &content)?;
            let Some(session) = session else { return Ok(()) };
            receipt.sent.iter().try_for_each(|(item, digest)| {
                self.store.add_to_ledger(self.agent(), session, &site.repo.id, item, digest)
            })
        });
        // A reader is better served by a pack with no receipt than by none.
        kept.unwrap_or_else(|error| self.warn(format!("the receipt was not stored: {error}")));
        Ok(receipt.pack)
    }

    pub(crate) fn build_pack(
        &self,
        indexes: &Indexes,
        site: &Site,
        request: &ContextRequest,
        ledger: &BTreeMap<String, String>,
        briefing: Option<&Briefing>,
    ) -> Result<Receipt> {
        let budget = request.budget.unwrap_or(limits::PACK_BUDGET);
        let view = self.code_view(&indexes.code, site)?;
        let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
        let reader = Reader::new(self, site, &disk).sharing(&view);
        let mut state = self.state_of(site, &reader, &disk)?;
        if briefing.is_some() && state.handoff.is_some() {
            state.alerts.extend(self.doubts(site)?);
        }
        let changed = changed_files(site, &disk)?;
        let resolver = Resolver::new(self, site, &disk)?;
        let focus: Vec<AnchorSpec> =
            request.focus.iter().map(|typed| resolver.resolve(typed)).collect::<Result<_>>()?;

        let remaining = state.handoff.as_ref().map_or("", |note| &note.parts.remaining);
        let stated = match (request.goal.as_deref().filter(|goal| !goal.trim().is_empty()), &site.task) {
            (Some(goal), _) => goal.to_owned(),
            (None, Some(task)) => format!("{}\n{}\n{remaining}", task.title, task.goal),
            (None, None) => remaining.to_owned(),
        };
        let (has_goal, likeness) = (!stated.is_empty(), self.likeness(&site.repo, &stated));
        let goal = Goal::parse(&if has_goal { stated } else { goal_from(&focus, &changed) });
        let query = Query::new(&goal.title, &goal.rest);

        // A branch's handoff says what was being done there, and a new session may have come for something else.
        let is_aimed = (has_goal && (briefing.is_none() || site.task.is_some())) || !focus.is_empty();
        let lessons = Lessons::gather(self, indexes, site, &query, likeness, is_aimed)?;
        let work = Work {
            focus: &focus,
            changed: &changed,
            anchors: lessons.own_anchors(),
            similar: lessons.similar_anchors()?,
        };
        // Symbols that were sent earlier make room for as many more.
        let wanted = budget / LEAST_TOKENS_PER_SYMBOL + ledger.len().min(500) + 20;
        let ranking = rank_code(&view, &disk, &goal, &query, &work, wanted)?;
        let mut likely: Vec<&str> =
            focus.iter().map(|spec| spec.path.as_str()).chain(changed.iter().map(|file| file.path.as_str())).collect();
        likely.extend(ranking.likely_files().into_iter().take(LIKELY_FILES).map(|file| view.path(file)));

        let mut records = lessons.rank(&reader, &view, &ranking, &work, budget)?;
        lead_with_repeats(&mut records, reader.repeats(&changed)?);
        records.retain(|ranked| state.other_side.iter().all(|shown| shown.id != ranked.record.id));
        let mut input = PackInput {
            budget,
            state: Some(state).filter(|state| site.task.is_some() || state.handoff.is_some()),
            paths: if request.no_map { Vec::new() } else { view.paths().collect() },
            likely_paths: ranking.files.iter().map(|&(file, _)| view.path(file)).collect(),
            records,
            code: code_items(&view, &disk, &ranking, request.code.bodies(budget))?,
            code_mode: request.code,
            conventions: self.conventions_for(site, &likely)?,
            live_work: self.live_work(site, &disk, &changed, &likely)?,
            ledger: ledger.clone(),
            briefing: briefing.cloned(),
            is_degraded: lessons.likeness.is_degraded,
        };
        match scholion_pack::pack(&input) {
            // A hook has nobody to refuse, so it sends as many of the required conventions as a client takes.
            Err(error) if error.code == Code::BudgetTooSmall && briefing.is_some() => {
                (input.budget, input.code) = (CROWDED_BUDGET, Vec::new());
                scholion_pack::pack(&input).or_else(|_| {
                    input.conventions.iter_mut().for_each(|convention| convention.required = false);
                    scholion_pack::pack(&input)
                })
            }
            result => result,
        }
    }

    /// The required ones, and those whose glob matches one of `paths`; the one for the earliest path first.
    pub(crate) fn conventions_for(&self, site: &Site, paths: &[&str]) -> Result<Vec<ConventionItem>> {
        let mut found = Vec::new();
        for rule in self.conventions(&site.repo)? {
            let is_general = rule.glob.chars().all(|c| "*/".contains(c));
            let place = if rule.required {
                Some(0)
            } else if is_general {
                Some(usize::MAX)
            } else {
                glob_matches(&rule.glob, paths).map(|at| at + 1)
            };
            let id = Convention::label(&rule.id);
            found.extend(place.map(|place| {
                (place, ConventionItem { id, glob: rule.glob, summary: rule.summary, required: rule.required })
            }));
        }
        found.sort_by_key(|(place, _)| *place);
        Ok(found.into_iter().map(|(_, item)| item).collect())
    }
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

fn code_items(view: &View<'_>, disk: &Files<'_>, ranking: &CodeRanking, bodies: usize) -> Result<Vec<CodeItem>> {
    let mut items: Vec<CodeItem> = Vec::new();
    for ranked in &ranking.symbols {
        let (doc, path) = (ranked.candidate, view.path(view.file_of(ranked.candidate)));
        let Some(symbol) = view.symbol(doc)? else { continue };
        let mut body = None;
        if items.len() < bodies && symbol.kind != SymbolKind::Heading {
            // A type's members compete by themselves, so its body ends before the first of them.
            let next = view
                .outline(view.file_of(doc))?
                .symbols
                .iter()
                .find(|other| other.start > symbol.line && other.start <= symbol.end);
            body = disk
                .get(path)?
                .text()
                .map(|text| lines_of(text, symbol.line, next.map_or(symbol.end, |next| next.start - 1)));
        }
        items.push(CodeItem {
            path: path.to_owned(),
            name: symbol.name.clone(),
            owner: symbol.owner_and_name().0.map(str::to_owned),
            lines: [symbol.line, symbol.end],
            signature: symbol.signature.clone(),
            fingerprint: symbol.fingerprint(),
            body: body.filter(|body| !body.trim().is_empty()),
            is_edited: ranking.is_edited(doc),
            why: ranking.why(doc),
        });
    }
    Ok(items)
}
