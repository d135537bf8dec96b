//! Measuring how each symbol relates to the goal and to the work so far. The weights are in `scholion-pack`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use scholion_code::{Field, Query, Scores, SymbolKind, View};
use scholion_model::{AnchorSpec, Result};
use scholion_pack::{ChangedFile, Evidence, Goal, NameMention, PathMention, PathRole, Ranked, Signal, cutoffs, spread};

use crate::repos::files::{Files, lines_of};

/// The reference graph is followed from this many symbols at most.
const MOST_SEEDS: usize = 16;
const MOST_QUOTED_SEEDS: usize = 12;
/// A file name that this many files share names none of them.
const COMMON_FILES: usize = 4;

/// What the work at hand points at.
pub(crate) struct Work<'a> {
    pub(crate) focus: &'a [AnchorSpec],
    pub(crate) changed: &'a [ChangedFile],
    /// Of its own records.
    pub(crate) anchors: Vec<AnchorSpec>,
    /// Of the records most like the goal, each with how alike.
    pub(crate) similar: Vec<(Vec<AnchorSpec>, f32)>,
}

pub(crate) struct CodeRanking {
    evidence: Evidence,
    /// Best first.
    pub(crate) symbols: Vec<Ranked>,
    /// Best first, each with the score of the best thing in it.
    pub(crate) files: Vec<(usize, f32)>,
}

impl CodeRanking {
    pub(crate) fn why(&self, doc: usize) -> String {
        self.evidence.why(doc)
    }

    pub(crate) fn is_edited(&self, doc: usize) -> bool {
        self.evidence.get(Signal::Edited, doc) > 0.0
    }

    /// The files that the work will probably touch.
    pub(crate) fn likely_files(&self) -> Vec<usize> {
        let least = self.files.first().map_or(0.0, |(_, best)| best - cutoffs::LIKELY_GAP);
        self.files.iter().take_while(|(_, score)| *score >= least).map(|(file, _)| *file).collect()
    }
}

/// A view with the evidence gathered so far.
pub(crate) struct CodeEvidence<'a> {
    pub(crate) view: &'a View<'a>,
    pub(crate) evidence: Evidence,
    /// By document: it is product code, or of a kind that the goal asks for.
    is_wanted: Vec<bool>,
}

pub(crate) fn rank_code(
    view: &View<'_>,
    disk: &Files<'_>,
    goal: &Goal,
    query: &Query,
    work: &Work<'_>,
    limit: usize,
) -> Result<CodeRanking> {
    let docs = view.docs();
    let wanted_roles: Vec<PathRole> = PathRole::ALL.into_iter().filter(|role| role.is_wanted_by(goal)).collect();
    let by_file: Vec<bool> = view.paths().map(|path| wanted_roles.contains(&PathRole::of(path))).collect();
    let is_wanted =
        |doc: usize| by_file[view.file_of(doc)] && (!docs[doc].is_test || wanted_roles.contains(&PathRole::Test));
    let mut code =
        CodeEvidence { view, evidence: Evidence::new(docs.len()), is_wanted: (0..docs.len()).map(is_wanted).collect() };
    code.add_words(query)?;
    code.add_history(query);
    code.add_similar(&work.similar)?;
    add_quoted(&mut code, goal)?;
    code.add_work(work)?;
    code.add_priors();
    code.add_phrases(query, disk)?;

    let evidence = code.evidence;
    let mut symbols = evidence.rank(limit * 2, |doc| docs[doc].kind.is_some());
    spread(&mut symbols, |doc| view.file_of(doc));
    symbols.truncate(limit);
    // What the caller pointed at must not raise the bar for everything else.
    let is_pointed_at =
        |doc| [Signal::Focus, Signal::FocusFile, Signal::Edited].iter().any(|&signal| evidence.get(signal, doc) > 0.0);
    let best = symbols.iter().find(|ranked| !is_pointed_at(ranked.candidate)).map_or(f32::MIN, |ranked| ranked.score);
    symbols.retain(|ranked| ranked.score >= best - cutoffs::CODE_GAP);
    let mut best_docs = [symbols.as_slice(), &evidence.rank(20, |doc| docs[doc].kind.is_none())].concat();
    best_docs.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut files: Vec<(usize, f32)> = Vec::new();
    for ranked in best_docs.iter().take(200) {
        let file = view.file_of(ranked.candidate);
        if files.iter().all(|(known, _)| *known != file) {
            files.push((file, ranked.score));
        }
    }
    Ok(CodeRanking { evidence, symbols, files })
}

impl CodeEvidence<'_> {
    fn add_words(&mut self, query: &Query) -> Result<()> {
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
        Ok(())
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
    fn add_history(&mut self, query: &Query) {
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
    fn add_similar(&mut self, similar: &[(Vec<AnchorSpec>, f32)]) -> Result<()> {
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

    fn add_work(&mut self, work: &Work<'_>) -> Result<()> {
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
    pub(crate) fn add_neighbours(&mut self, seed: usize, [users, used]: [Signal; 2], strength: f32) -> Result<()> {
        let Some(symbol) = self.view.symbol(seed)? else { return Ok(()) };
        let name = symbol.owner_and_name().1;
        let (definitions, callers) =
            (self.view.with_name(Field::Defines, name)?, self.view.with_name(Field::Refers, name)?);
        let certainty = self.certainty(&definitions, cutoffs::COMMON_DEFINITIONS)
            * self.certainty(&callers, cutoffs::COMMON_USERS).sqrt();
        callers.into_iter().for_each(|caller| self.evidence.raise(users, caller, strength * certainty));
        for mut callees in self.view.referred_to_by(symbol)? {
            // A name that the same file defines is meant in that sense.
            let is_near = |doc: &usize| self.view.file_of(*doc) == self.view.file_of(seed);
            if callees.iter().any(is_near) {
                callees.retain(is_near);
            }
            let certainty = self.certainty(&callees, cutoffs::COMMON_DEFINITIONS);
            callees.into_iter().for_each(|callee| self.evidence.raise(used, callee, strength * certainty));
        }
        Ok(())
    }

    /// How sure it is that any one of `docs` is meant: 1 for the only one, and 0 when there are more than `most`.
    pub(crate) fn certainty(&self, docs: &[usize], most: usize) -> f32 {
        let count = docs.iter().filter(|&&doc| self.is_wanted[doc]).count().max(1);
        if count > most { 0.0 } else { 1.0 / (count as f32).sqrt() }
    }

    pub(crate) fn is_wanted(&self, doc: usize) -> bool {
        self.is_wanted[doc]
    }

    pub(crate) fn raise_file(&mut self, signal: Signal, file: usize, value: f32) {
        self.view.docs_of(file).for_each(|doc| self.evidence.raise(signal, doc, value));
    }

    /// The index keeps no word order, so this reads the files, and only for the symbols that lead so far.
    fn add_phrases(&mut self, query: &Query, disk: &Files<'_>) -> Result<()> {
        let view = self.view;
        let leaders = self.evidence.rank(cutoffs::READ_FOR_PHRASES, |doc| view.docs()[doc].kind.is_some());
        let mut shared = vec![0.0; view.docs().len()];
        for doc in leaders.iter().map(|ranked| ranked.candidate) {
            let file = disk.get(view.path(view.file_of(doc)))?;
            if let (Some(symbol), Some(text)) = (view.symbol(doc)?, file.text()) {
                let own_end = symbol.end.min(symbol.start + view.docs()[doc].lines);
                shared[doc] = (query.shared_pairs(&lines_of(text, symbol.start, own_end)) as f32).ln_1p();
            }
        }
        self.set_scaled(Signal::Phrases, |doc| shared[doc]);
        Ok(())
    }

    fn add_priors(&mut self) {
        let docs = self.view.docs();
        let is = |kind| move |doc: usize| f32::from(docs[doc].kind == Some(kind));
        self.evidence.set(Signal::Size, |doc| ((docs[doc].lines as f32).ln_1p() / 6.0).min(1.0));
        self.evidence.set(Signal::Calls, |doc| ((docs[doc].references as f32).ln_1p() / 4.0).min(1.0));
        self.evidence.set(Signal::IsType, is(SymbolKind::Type));
        self.evidence.set(Signal::IsValue, is(SymbolKind::Value));
        self.evidence.set(Signal::Unwanted, |doc| f32::from(!self.is_wanted[doc]));
    }

    /// Empty for a whole file.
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

fn add_quoted(code: &mut CodeEvidence<'_>, goal: &Goal) -> Result<()> {
    let mut seeds = Vec::new();
    for mention in &goal.names {
        seeds.extend(add_name(code, mention)?);
    }
    if !goal.paths.is_empty() {
        let view = code.view;
        let mut by_name: BTreeMap<&str, Vec<usize>> =
            goal.paths.iter().map(|mention| (last_part(&mention.path), Vec::new())).collect();
        for (file, path) in view.paths().enumerate() {
            by_name.get_mut(last_part(path)).into_iter().for_each(|files| files.push(file));
        }
        for mention in &goal.paths {
            add_path(code, mention, by_name.get(last_part(&mention.path)).map_or(&[], Vec::as_slice))?;
        }
    }
    seeds.sort_by(|a: &(usize, f32), b| b.1.total_cmp(&a.1));
    let graph = [Signal::UsesQuoted, Signal::UsedByQuoted];
    seeds
        .into_iter()
        .take(MOST_QUOTED_SEEDS)
        .try_for_each(|(seed, strength)| code.add_neighbours(seed, graph, strength))
}

/// Returns the symbols that the name may mean, each with how likely.
fn add_name(code: &mut CodeEvidence<'_>, mention: &NameMention) -> Result<Vec<(usize, f32)>> {
    let view = code.view;
    let mut docs = view.with_name(Field::Defines, &mention.name)?;
    if let Some(owner) = mention.owner.as_ref().filter(|_| docs.len() > 1) {
        // `Cart.total` is a member of `Cart`, and `fees.total` is in a file of that name.
        let members = view.with_name(Field::MemberOf, owner)?;
        let is_owned =
            |doc: &usize| members.binary_search(doc).is_ok() || last_part(view.path(view.file_of(*doc))) == owner;
        if docs.iter().any(is_owned) {
            docs.retain(is_owned);
        }
    }
    let certainty = code.certainty(&docs, cutoffs::COMMON_DEFINITIONS);
    let signal = match (mention.is_code, mention.in_title) {
        (true, true) => Signal::QuotedInTitle,
        (true, false) => Signal::Quoted,
        (false, _) => Signal::QuotedAsWord,
    };
    let strength = certainty * if mention.in_title { 1.0 } else { 0.6 };
    for &doc in docs.iter().filter(|_| certainty > 0.0) {
        code.evidence.raise(signal, doc, certainty);
        code.raise_file(Signal::QuotedInFile, view.file_of(doc), strength * if mention.is_code { 1.0 } else { 0.5 });
    }
    for member in view.with_name(Field::MemberOf, &mention.name)? {
        code.evidence.raise(Signal::QuotedOwner, member, strength);
    }
    docs.retain(|&doc| mention.is_code && certainty > 0.0 && code.is_wanted(doc));
    Ok(docs.into_iter().map(|doc| (doc, strength)).collect())
}

/// `candidates` are the files with the same last part. Those that share the most folders with the mention are meant.
fn add_path(code: &mut CodeEvidence<'_>, mention: &PathMention, candidates: &[usize]) -> Result<()> {
    let view = code.view;
    let shared = |file: usize| parts(view.path(file)).zip(parts(&mention.path)).take_while(|(a, b)| a == b).count();
    let most = candidates.iter().map(|&file| shared(file)).max().unwrap_or(0);
    // A path with folders of its own that match none of ours is another project's file.
    let is_ours = |file: usize| most > 1 || parts(&mention.path).count() == 1 || parts(view.path(file)).count() == 1;
    let files: Vec<usize> = candidates.iter().copied().filter(|&file| shared(file) == most && is_ours(file)).collect();
    for &file in files.iter().filter(|_| files.len() <= COMMON_FILES) {
        let certainty = 1.0 / files.len() as f32;
        code.raise_file(Signal::QuotedPath, file, certainty);
        if mention.line.is_none() && mention.function.is_none() {
            continue;
        }
        // The frame may come from another version, where only the function's name still holds.
        let outline = view.outline(file)?;
        let is_named =
            |at: &usize| mention.function.as_ref().is_none_or(|name| outline.symbols[*at].owner_and_name().1 == name);
        let at_line = mention.line.and_then(|line| outline.position_at(line));
        let mut found = Vec::from_iter(at_line.filter(is_named));
        if found.is_empty() && mention.function.is_some() {
            found.extend((0..outline.symbols.len()).filter(is_named));
        }
        for at in &found {
            code.evidence.raise(
                Signal::Frame,
                view.docs_of(file).start + 1 + at,
                certainty / (found.len() as f32).sqrt(),
            );
        }
    }
    Ok(())
}

/// From the file's name without its extension back to the top folder. `a/b/mod.rs` is the module `a/b`.
fn parts(path: &str) -> impl Iterator<Item = &str> {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_folders_own = matches!(stem, "__init__" | "mod" | "index") && !folders.is_empty();
    (!is_folders_own)
        .then_some(stem)
        .into_iter()
        .chain(folders.rsplit('/').filter(|folder| !matches!(*folder, "" | "." | "src")))
}

fn last_part(path: &str) -> &str {
    parts(path).next().unwrap_or("")
}
