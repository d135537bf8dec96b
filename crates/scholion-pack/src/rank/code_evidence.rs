//! Measuring how each symbol relates to the goal and to the work so far.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use scholion_code::{Field, Query, Scores, SymbolKind, View};
use scholion_model::{AnchorSpec, Result};

use super::evidence::{Evidence, chances};
use super::lines;
use super::paths::PathRole;
use super::weights::{Signal, cutoffs};
use crate::bundle::ChangedFile;
use crate::goal::Goal;

/// The reference graph is followed from this many symbols at most.
const MOST_SEEDS: usize = 16;

/// Returns the first to the last of these lines of a file, or nothing if it has no text.
pub type ReadLines<'a> = &'a dyn Fn(&str, [u32; 2]) -> Result<String>;

/// What the work at hand points at.
pub struct Work<'a> {
    pub focus: &'a [AnchorSpec],
    pub changed: &'a [ChangedFile],
    /// These are the anchors of its own records.
    pub anchors: Vec<AnchorSpec>,
    /// These are the anchors of the records most like the goal, each with its score.
    pub similar: Vec<(Vec<AnchorSpec>, f32)>,
}

/// A view with the evidence gathered so far.
pub(super) struct CodeEvidence<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) evidence: Evidence,
    /// Each document is wanted if it is product code, or of a kind that the goal asks for.
    is_wanted: Vec<bool>,
    /// This says how some documents relate to the code that the goal or the work points at, such as `calls shipping`.
    pub(super) relations: BTreeMap<usize, String>,
}

impl<'a> CodeEvidence<'a> {
    pub(super) fn new(view: &'a View<'a>, goal: &Goal) -> Self {
        let docs = view.docs();
        let wanted_roles: Vec<PathRole> = PathRole::ALL.into_iter().filter(|role| role.is_wanted_by(goal)).collect();
        let by_file: Vec<bool> = view.paths().map(|path| wanted_roles.contains(&PathRole::of(path))).collect();
        let is_wanted =
            |doc: usize| by_file[view.file_of(doc)] && (!docs[doc].is_test || wanted_roles.contains(&PathRole::Test));
        let is_wanted = (0..docs.len()).map(is_wanted).collect();
        Self { view, evidence: Evidence::new(docs.len()), is_wanted, relations: BTreeMap::new() }
    }

    /// Returns the scores of the bodies.
    pub(super) fn add_words(&mut self, query: &Query) -> Result<Scores> {
        let view = self.view;
        let (names, (bodies, files)) = (view.score_names(Field::Name, query)?, view.score_bodies(query)?);
        let (itself, its_file) = (&|doc: usize| doc, &|doc: usize| view.file_of(doc));
        let owners = view.score_names(Field::Owner, query)?;
        self.set_scaled(Signal::Name, |doc| names.whole[doc]);
        self.set_scaled(Signal::Owner, |doc| owners.whole[doc]);
        self.set_pair([Signal::Body, Signal::BodyInTitle], &bodies, itself);
        self.set_pair([Signal::File, Signal::FileInTitle], &files, its_file);
        self.set_pair([Signal::Path, Signal::PathInTitle], &view.score_paths(query)?, its_file);
        self.evidence
            .set(Signal::NameCovered, |doc| f32::from(names.matched[doc]) / view.docs()[doc].name_words.max(1) as f32);
        Ok(bodies)
    }

    fn set_pair(&mut self, [whole, title]: [Signal; 2], scores: &Scores, position: &impl Fn(usize) -> usize) {
        self.set_scaled(whole, |doc| scores.whole[position(doc)]);
        self.set_scaled(title, |doc| scores.title[position(doc)]);
    }

    /// Scales so that the best wanted document has 1. A test that repeats the goal must not flatten the rest.
    fn set_scaled(&mut self, signal: Signal, value: impl Fn(usize) -> f32) {
        let best = (0..self.is_wanted.len()).filter(|&doc| self.is_wanted[doc]).map(&value).fold(0.0, f32::max);
        let scale = 1.0 / best.max(f32::EPSILON);
        self.evidence.set(signal, |doc| (value(doc) * scale).min(1.0));
    }

    /// The past commits most like the goal vote for their files.
    pub(super) fn add_history(&mut self, query: &Query) {
        let view = self.view;
        let scores = view.score_commits(query).whole;
        let commits: Vec<&[u32]> = view.commits().collect();
        let mut votes = vec![0.0; view.paths().len()];
        let mut alike: Vec<usize> = (0..commits.len()).filter(|&commit| scores[commit] > 0.0).collect();
        alike.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        for &commit in alike.iter().take(cutoffs::VOTERS) {
            let vote = scores[commit].powi(2) / (commits[commit].len() as f32).sqrt();
            commits[commit].iter().for_each(|&file| votes[file as usize] += vote);
        }
        self.set_scaled(Signal::SimilarCommits, |doc| votes[view.file_of(doc)]);
    }

    /// Records vote for their anchors in the same way.
    pub(super) fn add_similar(&mut self, similar: &[(Vec<AnchorSpec>, f32)]) -> Result<()> {
        let view = self.view;
        let (mut docs, mut files) = (vec![0.0; view.docs().len()], vec![0.0; view.paths().len()]);
        for (anchors, similarity) in similar {
            let vote = similarity.powi(2) / (anchors.len() as f32).sqrt();
            let mut voted: Vec<usize> = anchors.iter().filter_map(|anchor| view.file(&anchor.path)).collect();
            voted.sort_unstable();
            voted.dedup();
            voted.into_iter().for_each(|file| files[file] += vote);
            for anchor in anchors {
                self.docs_named(&anchor.path, anchor.symbol.as_deref())?.into_iter().for_each(|doc| docs[doc] += vote);
            }
        }
        if !similar.is_empty() {
            self.set_scaled(Signal::Anchored, |doc| docs[doc]);
            self.set_scaled(Signal::AnchoredInFile, |doc| files[view.file_of(doc)]);
        }
        Ok(())
    }

    pub(super) fn add_work(&mut self, work: &Work<'_>) -> Result<()> {
        let mut seeds = Vec::new();
        let edited =
            work.changed.iter().flat_map(|file| file.parts.iter().map(|part| (&file.path, part.symbol.as_deref())));
        let pointers = (work.focus.iter().map(|spec| (Signal::Focus, (&spec.path, spec.symbol.as_deref()))))
            .chain(edited.map(|target| (Signal::Edited, target)))
            .chain(work.anchors.iter().map(|spec| (Signal::OwnAnchor, (&spec.path, spec.symbol.as_deref()))));
        // A sweep may edit every symbol of a huge file, so each file's names are listed once.
        let mut by_file = BTreeMap::new();
        for (signal, (path, symbol)) in pointers {
            let (Some(file), Some(name)) = (self.view.file(path), symbol) else { continue };
            let names = match by_file.entry(file) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(docs_by_name(self.view, file)?),
            };
            for &doc in names.get(name).into_iter().flatten() {
                self.evidence.raise(signal, doc, 1.0);
                seeds.extend((!seeds.contains(&doc) && seeds.len() < MOST_SEEDS).then_some(doc));
            }
        }
        let whole_files =
            work.focus.iter().filter(|spec| spec.symbol.is_none()).map(|spec| (Signal::FocusFile, &spec.path));
        for (signal, path) in whole_files.chain(work.changed.iter().map(|file| (Signal::EditedFile, &file.path))) {
            self.view.file(path).into_iter().for_each(|file| self.raise_file(signal, file, 1.0));
        }
        seeds.into_iter().try_for_each(|seed| self.add_neighbours(seed, [Signal::Caller, Signal::Callee], 1.0))
    }

    /// Raises the symbols that use `seed` and those that it uses, unless a name is too common to say which is meant.
    pub(super) fn add_neighbours(&mut self, seed: usize, [users, used]: [Signal; 2], strength: f32) -> Result<()> {
        let Some(symbol) = self.view.symbol(seed)? else { return Ok(()) };
        let name = symbol.owner_and_name().1;
        let (definitions, callers) =
            (self.view.with_name(Field::Defines, name)?, self.view.with_name(Field::Refers, name)?);
        let certainty = self.certainty(&definitions, cutoffs::COMMON_DEFINITIONS)
            * self.certainty(&callers, cutoffs::COMMON_USERS).sqrt();
        for caller in callers.into_iter().filter(|_| certainty > 0.0) {
            self.evidence.raise(users, caller, strength * certainty);
            self.relate(caller, seed, || format!("uses {name}"));
        }
        for mut callees in self.view.referred_to_by(symbol)? {
            // A name that the same file defines is meant in that sense.
            let is_near = |doc: &usize| self.view.file_of(*doc) == self.view.file_of(seed);
            if callees.iter().any(is_near) {
                callees.retain(is_near);
            }
            let certainty = self.certainty(&callees, cutoffs::COMMON_DEFINITIONS);
            let is_sure = callees.len() == 1;
            for callee in callees {
                self.evidence.raise(used, callee, strength * certainty);
                if is_sure {
                    self.relate(callee, seed, || format!("used by {name}"));
                }
            }
        }
        Ok(())
    }

    fn relate(&mut self, doc: usize, seed: usize, relation: impl FnOnce() -> String) {
        if doc != seed {
            self.relations.entry(doc).or_insert_with(relation);
        }
    }

    /// How sure it is that any one of `docs` is meant: 1 for the only one, and 0 when there are more than `most`.
    pub(super) fn certainty(&self, docs: &[usize], most: usize) -> f32 {
        let count = docs.iter().filter(|&&doc| self.is_wanted[doc]).count().max(1);
        if count > most { 0.0 } else { 1.0 / (count as f32).sqrt() }
    }

    pub(super) fn is_wanted(&self, doc: usize) -> bool {
        self.is_wanted[doc]
    }

    pub(super) fn raise_file(&mut self, signal: Signal, file: usize, value: f32) {
        self.view.docs_of(file).for_each(|doc| self.evidence.raise(signal, doc, value));
    }

    /// The index keeps no word order and no comments apart, so this reads the symbols that lead so far.
    pub(super) fn add_text(&mut self, goal: &Goal, query: &Query, read_lines: ReadLines<'_>) -> Result<()> {
        let view = self.view;
        let leaders = self.evidence.rank(cutoffs::READ_IN_FULL, |doc| view.docs()[doc].kind.is_some());
        let (mut phrases, mut quoted) = (vec![0.0; view.docs().len()], vec![0.0; view.docs().len()]);
        let mut symbols = Vec::new();
        for doc in leaders.iter().map(|ranked| ranked.candidate) {
            let Some(symbol) = view.symbol(doc)? else { continue };
            let own_end = symbol.end.min(symbol.start + view.docs()[doc].lines);
            let text = read_lines(view.path(view.file_of(doc)), [symbol.start, own_end])?;
            let code: Vec<&str> = lines::code_lines(&text).collect();
            phrases[doc] = (query.shared_pairs(&text) as f32).ln_1p();
            quoted[doc] = (goal.quoted_names_in(code.iter().copied()) as f32).ln_1p();
            self.evidence.raise(Signal::CodeLines, doc, ((code.len() as f32).ln_1p() / 6.0).min(1.0));
            symbols.push((doc, symbol));
        }
        let chances = chances(&leaders);
        for &(doc, symbol) in &symbols {
            let name = symbol.owner_and_name().1;
            let users = symbols.iter().zip(&chances).filter(|((user, other), _)| *user != doc && other.refers_to(name));
            let mut users: Vec<(usize, f32)> = users.map(|((user, _), chance)| (*user, *chance)).collect();
            // A user in another file may mean another symbol of that name.
            let is_near = |(user, _): &(usize, f32)| view.file_of(*user) == view.file_of(doc);
            if !users.iter().all(is_near) && view.with_name(Field::Defines, name)?.len() > 2 {
                users.retain(is_near);
            }
            self.evidence.raise(Signal::UsedByLeaders, doc, users.iter().map(|(_, chance)| chance).sum::<f32>().sqrt());
        }
        self.set_scaled(Signal::Phrases, |doc| phrases[doc]);
        self.set_scaled(Signal::SpellsQuoted, |doc| quoted[doc]);
        Ok(())
    }

    pub(super) fn add_priors(&mut self) {
        let docs = self.view.docs();
        self.evidence.set(Signal::Size, |doc| ((docs[doc].lines as f32).ln_1p() / 6.0).min(1.0));
        self.evidence.set(Signal::Calls, |doc| ((docs[doc].references as f32).ln_1p() / 4.0).min(1.0));
        self.evidence.set(Signal::IsValue, |doc| f32::from(docs[doc].kind == Some(SymbolKind::Value)));
        self.evidence.set(Signal::Unwanted, |doc| f32::from(!self.is_wanted[doc]));
    }

    /// The list is empty for a whole file.
    fn docs_named(&self, path: &str, symbol: Option<&str>) -> Result<Vec<usize>> {
        let (Some(file), Some(name)) = (self.view.file(path), symbol) else { return Ok(Vec::new()) };
        let docs = self.view.outline(file)?.symbols.iter().zip(self.view.docs_of(file).skip(1));
        Ok(docs.filter(|(symbol, _)| symbol.name == name).map(|(_, doc)| doc).collect())
    }
}

fn docs_by_name<'v>(view: &'v View<'_>, file: usize) -> Result<BTreeMap<&'v str, Vec<usize>>> {
    let mut docs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (symbol, doc) in view.outline(file)?.symbols.iter().zip(view.docs_of(file).skip(1)) {
        docs.entry(symbol.name.as_str()).or_default().push(doc);
    }
    Ok(docs)
}
