//! Choosing a pack's records: the work's own first, then those that its words and its likely code point to.

use std::collections::BTreeMap;

use scholion_code::{Query, TextScores, TextView, View};
use scholion_model::{Anchor, AnchorSpec, Freshness, Kind, Record, Result, Verdict};
use scholion_pack::{Evidence, RankedRecord, ShownRecord, Signal, cutoffs};
use scholion_store::{Numbered, Written};

use crate::context::Context;
use crate::packs::code_evidence::{CodeRanking, Work};
use crate::records::index::Indexes;
use crate::records::moved_here::Effort;
use crate::records::reader::Reader;
use crate::records::vectors::Similarities;
use crate::records::{index, lookup};
use crate::repos::working_copy::WorkingCopy;

/// The shortest record's line costs about this many tokens.
const LEAST_TOKENS_PER_RECORD: usize = 30;
/// How far down the code ranking a record's anchor still counts as near.
const NEAR_SYMBOLS: usize = 30;
const NEAR_FILES: usize = 10;
/// Of each kind, when the latest records stand in for relevant ones.
const RECENT: usize = 4;
const RECENT_WINDOW: u32 = 500;

pub(crate) struct Lessons<'a> {
    cx: &'a Context,
    working_copy: &'a WorkingCopy,
    view: TextView<'a>,
    scores: TextScores,
    pub(crate) similarity: Similarities,
    query_words: usize,
    /// They lead the pack whatever their words.
    own: Vec<Numbered>,
    is_aimed: bool,
}

impl<'a> Lessons<'a> {
    /// `is_aimed` says that the caller gave a goal or a focus.
    pub(crate) fn gather(
        cx: &'a Context,
        indexes: &'a Indexes,
        working_copy: &'a WorkingCopy,
        query: &Query,
        similarity: Similarities,
        is_aimed: bool,
    ) -> Result<Self> {
        // Trunk is every topic's branch, so there only the latest records lead, and only for want of a goal.
        let mut own = match (
            working_copy.is_on_trunk() || (working_copy.task.is_none() && working_copy.status.branch.is_none()),
            is_aimed,
        ) {
            (false, _) => lookup::own_records(cx, working_copy)?,
            (true, false) => lookup::records_written(cx, working_copy.written_here(), RECENT)?,
            (true, true) => Vec::new(),
        };
        if let Some(session) = cx.caller.writer.session.as_deref().filter(|_| working_copy.task.is_none()) {
            let mut written =
                lookup::records_written(cx, Written::BySession { repo_id: &working_copy.repo.id, session }, RECENT)?;
            written.retain(|new| own.iter().all(|old| old.number != new.number));
            own.extend(written);
        }
        own.extend(
            working_copy.task.as_ref().map(|task| lookup::addressed_to(cx, task)).transpose()?.unwrap_or_default(),
        );
        own.retain(|own| own.record.handoff.is_none() && own.record.verdict != Some(Verdict::Approved));
        let view = index::record_view(cx, indexes, &working_copy.repo)?;
        Ok(Self {
            cx,
            working_copy,
            scores: view.score(query)?,
            similarity,
            view,
            query_words: query.word_count(),
            own,
            is_aimed,
        })
    }

    pub(crate) fn own_anchors(&self) -> Vec<AnchorSpec> {
        const MOST: usize = 32;
        self.own.iter().flat_map(|own| &own.record.anchors).take(MOST).map(Anchor::spec).collect()
    }

    /// The anchors of the records whose words are most like the goal's.
    pub(crate) fn similar_anchors(&self) -> Result<Vec<(Vec<AnchorSpec>, f32)>> {
        let mut evidence = Evidence::new(self.view.count());
        evidence.set(Signal::RecordWords, |at| self.scores.all.whole[at]);
        let mut found = Vec::new();
        for ranked in evidence.rank(cutoffs::VOTERS, |at| self.shares_enough_words(at)) {
            let anchors =
                self.current(ranked.candidate)?.map(|record| record.anchors.iter().map(Anchor::spec).collect());
            found.extend(anchors.map(|anchors| (anchors, ranked.score)));
        }
        Ok(found)
    }

    /// One shared word is chance, unless the goal has hardly any others.
    fn shares_enough_words(&self, at: usize) -> bool {
        usize::from(self.scores.all.matched[at]) >= if self.query_words <= 3 { 1 } else { 2 }
    }

    pub(crate) fn rank(
        &self,
        reader: &Reader<'_>,
        code: &View<'_>,
        ranking: &CodeRanking,
        work: &Work<'_>,
        budget: usize,
    ) -> Result<Vec<RankedRecord>> {
        let (evidence, nearness) = self.evidence(reader, code, ranking, work)?;
        let limit = budget / LEAST_TOKENS_PER_RECORD + 4;
        let show = |record: &Record, leads: bool, why: String| -> Result<RankedRecord> {
            let places = reader.locate(record)?;
            let near = |at: usize| -> f32 {
                let spec = &places[at].spec;
                [spec.symbol.as_deref(), None].iter().filter_map(|symbol| nearness.get(&(&*spec.path, *symbol))).sum()
            };
            let nearest = (0..places.len()).rev().max_by(|&a, &b| near(a).total_cmp(&near(b)));
            let record = ShownRecord { main_anchor: nearest.unwrap_or(0), ..reader.show_at(record, &places)? };
            Ok(RankedRecord { record, leads, why })
        };

        let mut own: Vec<&Numbered> = self.own.iter().collect();
        // Requested changes, dead ends and decisions come before the rest, and within each the most relevant.
        own.sort_by(|a, b| {
            let [score_a, score_b] = [a, b].map(|own| evidence.score(own.number as usize));
            let [order_a, order_b] = [a, b].map(|own| (own.record.verdict.is_none(), own.record.kind));
            order_a.cmp(&order_b).then(score_b.total_cmp(&score_a))
        });
        let mut records = own
            .iter()
            .take(limit * 2)
            .map(|own| show(&own.record, true, "recorded in this work".to_owned()))
            .collect::<Result<Vec<_>>>()?;

        let is_relevant = |at: usize| {
            let is_on_likely_code =
                evidence.get(Signal::NearSymbol, at) >= 1.0 || evidence.get(Signal::OnTouchedCode, at) > 0.0;
            let is_near = evidence.get(Signal::NearSymbol, at).max(evidence.get(Signal::NearFile, at)) >= 0.5;
            let has_words = self.shares_enough_words(at) || (is_near && self.scores.all.matched[at] > 0);
            (has_words || is_on_likely_code || self.similarity.of(at) >= cutoffs::SEMANTICALLY_NEAR)
                && self.own.iter().all(|own| own.number as usize != at)
        };
        let mut others = Vec::new();
        for ranked in evidence.rank(limit * 2, is_relevant) {
            if others.len() == limit
                || others.first().is_some_and(|(best, _)| ranked.score < best * cutoffs::RECORD_SHARE)
            {
                break;
            }
            let Some(record) = self.current(ranked.candidate)? else { continue };
            others.push((ranked.score, show(&record, false, evidence.why(ranked.candidate))?));
        }
        for (score, other) in &mut others {
            if other.record.freshness == Freshness::Gone || other.record.is_disputed() {
                *score *= cutoffs::DOUBTED_SHARE;
            }
        }
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        records.extend(others.into_iter().map(|(_, other)| other));

        if !self.is_aimed {
            for recent in
                self.cx.store.recent_records(&self.working_copy.repo.id, Kind::Attempt, RECENT_WINDOW, RECENT)?
            {
                let recent = show(&recent.record, false, "a recent dead end".to_owned())?;
                records.extend(records.iter().all(|known| known.record.id != recent.record.id).then_some(recent));
            }
        }
        Ok(records)
    }

    /// Also returns how near each (path, symbol) is to the work.
    #[expect(clippy::type_complexity)]
    fn evidence<'c>(
        &self,
        reader: &Reader<'_>,
        code: &'c View<'_>,
        ranking: &CodeRanking,
        work: &Work<'_>,
    ) -> Result<(Evidence, BTreeMap<(&'c str, Option<&'c str>), f32>)> {
        let count = self.view.count();
        let mut evidence = Evidence::new(count);
        let mut nearness = BTreeMap::new();
        if count == 0 {
            return Ok((evidence, nearness));
        }
        let TextScores { summary, all } = &self.scores;
        for (signal, scores) in [
            (Signal::RecordWords, &all.whole),
            (Signal::RecordWordsInTitle, &all.title),
            (Signal::RecordSummary, &summary.whole),
        ] {
            let best = scores.iter().copied().fold(f32::EPSILON, f32::max);
            evidence.set(signal, |at| scores[at] / best);
        }
        if self.similarity.is_known() {
            evidence.set(Signal::RecordSimilarity, |at| self.similarity.of(at));
        }
        // Each halving of the distance from the newest record counts the same.
        evidence.set(Signal::Recent, |at| 1.0 - ((count - at) as f32).ln() / (count.max(1000) as f32).ln());

        let by_rank = |rank: usize| 1.0 / (1.0 + rank as f32 / 4.0);
        for (rank, ranked) in ranking.symbols.iter().take(NEAR_SYMBOLS).enumerate() {
            let (path, Some(symbol)) = (code.path(code.file_of(ranked.candidate)), code.symbol(ranked.candidate)?)
            else {
                continue;
            };
            let value = *nearness.entry((path, Some(&*symbol.name))).or_insert(by_rank(rank));
            reader
                .records_on_symbol(&self.view, path, symbol)?
                .into_iter()
                .for_each(|at| evidence.raise(Signal::NearSymbol, at, value));
        }
        for (rank, &(file, _)) in ranking.files.iter().take(NEAR_FILES).enumerate() {
            let (path, value) = (code.path(file), by_rank(rank * 3));
            nearness.insert((path, None), value);
            let numbers = if rank == 0 {
                reader.records_on_file(&self.view, path, Effort::Quick)
            } else {
                self.view.anchored(path, None)
            };
            numbers?.into_iter().for_each(|at| evidence.raise(Signal::NearFile, at, value));
        }
        let edited =
            work.changed.iter().flat_map(|file| file.parts.iter().map(|part| (&file.path, part.symbol.as_deref())));
        let edited = edited.filter(|(path, symbol)| symbol.is_some() || !scholion_code::has_symbols(path));
        for (path, symbol) in work.focus.iter().map(|spec| (&spec.path, spec.symbol.as_deref())).chain(edited).take(200)
        {
            let outline = code.file(path).map(|file| code.outline(file)).transpose()?;
            let numbers = match symbol.map(|name| outline.and_then(|outline| outline.named(name).next())) {
                Some(Some(symbol)) => reader.records_on_symbol(&self.view, path, symbol),
                Some(None) => self.view.anchored(path, symbol),
                None => reader.records_on_file(&self.view, path, Effort::Quick),
            };
            numbers?.into_iter().for_each(|at| evidence.raise(Signal::OnTouchedCode, at, 1.0));
        }
        Ok((evidence, nearness))
    }

    fn current(&self, number: usize) -> Result<Option<Record>> {
        lookup::lesson_at(self.cx, &self.working_copy.repo, number)
    }
}

/// A dead end that the work is walking into again comes before all else.
pub(crate) fn lead_with_repeats(records: &mut Vec<RankedRecord>, repeats: Vec<ShownRecord>) {
    records.retain(|ranked| repeats.iter().all(|repeat| repeat.id != ranked.record.id));
    let lead = |record| RankedRecord { record, leads: true, why: "this work holds its failed change".to_owned() };
    records.splice(0..0, repeats.into_iter().map(lead));
}
