//! Following code that is no longer where its anchor says.
//!
//! Only code that is new since the anchor was made can be where it went, and a tie is never broken by a guess.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use scholion_code::{
    Excerpt, FINGERPRINT_VERSION, Field, Overload, Symbol, View, file_name, fingerprint_of, similarity, without_context,
};
use scholion_model::{Anchor, AnchorSpec, Freshness, Result};
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::records::code_now::{context_text, excerpt, has_as_in};
use crate::records::index;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// How alike edited code must be to what the anchor kept: under the same name, and under another.
const ALIKE_WITH_NAME: f32 = 0.5;
const ALIKE_WITHOUT_NAME: f32 = 0.65;
/// Code under another name must be this alike where it cannot be told which code was there beside it.
const ALIKE_WITHOUT_HISTORY: f32 = 0.85;
/// By how much the best must lead the next.
const LEAD: f32 = 0.12;
/// The most files read for one anchor.
pub(super) const MOST_READ: usize = 200;
/// Without the index, so many changed files are searched for a symbol's name.
const MOST_SEARCHED: usize = 3000;

pub(crate) struct MoveFinder<'a> {
    cx: &'a Context,
    pub(super) working_copy: &'a WorkingCopy,
    pub(super) files: &'a Files<'a>,
    pub(crate) shared_view: Option<&'a View<'a>>,
    view: OnceCell<View<'a>>,
    /// A hook's working copy has not looked at its files, so this one does when that is needed.
    with_status: OnceCell<WorkingCopy>,
    /// This is how the files on disk differ from `HEAD`.
    uncommitted: OnceCell<Vec<FileChange>>,
    /// These are keyed by commit.
    pasts: RefCell<BTreeMap<String, Rc<Past<'a>>>>,
}

/// The commit at which an anchor was made.
pub(super) struct Past<'a> {
    pub(super) files: Files<'a>,
    changes: OnceCell<Vec<FileChange>>,
    /// This is what each missing file has become, if anything.
    new_paths: RefCell<BTreeMap<String, Option<String>>>,
}

pub(super) struct Candidate {
    pub(super) spec: AnchorSpec,
    pub(super) code: Excerpt,
    /// It is in the anchor's file, or in what that file has become.
    pub(super) is_near: bool,
    is_namesake: bool,
    /// It differs from the anchored code in nothing but its name.
    pub(super) is_same: bool,
    /// What encloses it and the constants that it uses are as they were, or the anchor did not keep them.
    has_same_context: bool,
    pub(super) score: f32,
}

impl<'a> MoveFinder<'a> {
    pub(crate) fn new(cx: &'a Context, working_copy: &'a WorkingCopy, files: &'a Files<'a>) -> Self {
        let (view, with_status, uncommitted, pasts) = Default::default();
        Self { cx, working_copy, files, shared_view: None, view, with_status, uncommitted, pasts }
    }

    /// Where a symbol has gone, and whether it has changed on the way.
    pub(crate) fn of_symbol(&self, anchor: &Anchor, name: &str) -> Result<Option<(AnchorSpec, Freshness)>> {
        let anchor = &self.with_shared_shape(anchor, name)?;
        let mut candidates = self.candidates(anchor, name)?;
        if candidates.is_empty() {
            return Ok(None);
        }
        let past = self.past(anchor);
        let paths: BTreeSet<&str> = candidates.iter().map(|found| &*found.spec.path).chain([&*anchor.path]).collect();
        past.files.preload(&Vec::from_iter(paths))?;
        let was_there = |spec: &AnchorSpec| has_as_in(&past.files, spec, self.files).unwrap_or(false);
        candidates.retain(|found| !was_there(&found.spec));
        let is_telling = anchor.forms().any(|form| form.shape.is_some());

        let same =
            |test: &dyn Fn(&Candidate) -> bool| only(candidates.iter().filter(|found| found.is_same && test(found)));
        let has_full_name = |found: &Candidate| found.spec.symbol.as_deref() == Some(name);
        let lost_owner = owner_of(name).is_some_and(|owner| !self.has_members(&anchor.path, owner));
        let mut best = only(candidates.iter().filter(|found| found.is_near && has_full_name(found)))
            .or_else(|| same(&has_full_name))
            .or_else(|| same(&|found| found.is_namesake && lost_owner && found.is_near));
        if best.is_none() && is_telling {
            let is_sibling =
                |found: &Candidate| found.is_near && found.spec.symbol.as_deref().and_then(owner_of) == owner_of(name);
            best = same(&|found| found.is_namesake).or_else(|| same(&is_sibling)).or_else(|| same(&|_| true));
            if let Some(found) = best {
                best = (!self.had_twin(anchor, &past, found)?).then_some(found);
            }
        }
        if best.is_none() && is_telling && candidates.iter().all(|found| !found.is_same) {
            let least = if was_there(&anchor.spec()) { ALIKE_WITHOUT_NAME } else { ALIKE_WITHOUT_HISTORY };
            let is_alike =
                |found: &&Candidate| found.code.shape.is_some() && (found.is_namesake || found.score >= least);
            let rank = |found: &&Candidate| found.score + if found.is_namesake { 2.0 * LEAD } else { 0.0 };
            best = leader(candidates.iter(), rank).filter(is_alike);
        }
        let Some(found) = best else { return Ok(None) };
        if self.is_lookalike(anchor, &past, found)? {
            return Ok(None);
        }
        // Another file imports what this one defined, so only in its own file does its context say anything.
        let is_moved = found.is_same
            && (found.has_same_context || !found.is_near || self.has_renamed_context(anchor, name, &found.spec)?);
        let spec = match anchor.line {
            Some(_) => self.among_namesakes(anchor, &found.spec)?.unwrap_or_else(|| found.spec.clone()),
            None => found.spec.clone(),
        };
        Ok(Some((spec, if is_moved { Freshness::Moved } else { Freshness::Changed })))
    }

    /// Returns whether the symbol's context differs only where that mentions the symbol, which has been renamed.
    fn has_renamed_context(&self, anchor: &Anchor, old_name: &str, place: &AnchorSpec) -> Result<bool> {
        let [old, new] = [context_text(&self.past(anchor).files, &anchor.spec())?, context_text(self.files, place)?];
        let new_name = place.symbol.as_deref().unwrap_or("");
        Ok(old != new && is_renamed(&old, &new, last_part(old_name), last_part(new_name)))
    }

    /// Returns which of the pieces of code at `place` the anchor's has become. Those that were beside it are not it.
    pub(crate) fn among_namesakes(&self, anchor: &Anchor, place: &AnchorSpec) -> Result<Option<AnchorSpec>> {
        let (path, file) = (&*place.path, self.files.get(&place.path)?);
        let parsed = place.symbol.as_ref().and_then(|name| Some((name, self.files.parsed_for_anchors(path, &file)?)));
        let Some((name, (text, outline))) =
            parsed.filter(|(name, (_, now))| anchor.line.is_some() || !now.is_symbol(name))
        else {
            return Ok(Some(place.clone()));
        };
        let then = self.past(anchor).files.get(&anchor.path)?;
        let file = self.files.parsed_for_anchors(&anchor.path, &then).map(|(_, outline)| outline);
        if anchor.line.is_none() {
            let was_beside_it = file.is_some_and(|then| then.namesakes(name).count() > then.named(name).count());
            return Ok((!was_beside_it).then(|| place.clone()));
        }
        let (code, fingerprints) =
            (&self.kept_text(anchor)?.unwrap_or_default(), anchor.forms().map(|it| &*it.fingerprint).collect());
        let found = outline.counterpart(text, &Overload { path, name, fingerprints, code, file });
        Ok(found.map(|symbol| AnchorSpec { line: Some(symbol.line), ..place.clone() }))
    }

    /// Returns what a file that is missing has become.
    pub(crate) fn of_file(&self, anchor: &Anchor) -> Result<Option<String>> {
        if anchor.symbol.is_none() && anchor.line.is_none() {
            return self.find_file(anchor);
        }
        // For an anchor inside a file, the answer depends only on that file as it was committed.
        let past = self.past(anchor);
        if !past.new_paths.borrow().contains_key(&anchor.path) {
            let found = self.find_file(anchor)?;
            past.new_paths.borrow_mut().insert(anchor.path.clone(), found);
        }
        Ok(past.new_paths.borrow().get(&anchor.path).cloned().flatten())
    }

    fn find_file(&self, anchor: &Anchor) -> Result<Option<String>> {
        let (past, path) = (self.past(anchor), &*anchor.path);
        let whole = |files: &Files<'_>, path: &str| {
            excerpt(files, &AnchorSpec { path: path.to_owned(), symbol: None, line: None })
        };
        let is_whole = anchor.symbol.is_none() && anchor.line.is_none();
        let kept = self.kept_text(anchor)?.filter(|_| is_whole);
        let committed = whole(&past.files, path)?;
        let mut fingerprints: Vec<&str> = anchor.forms().filter(|_| is_whole).map(|form| &*form.fingerprint).collect();
        fingerprints.extend(committed.iter().map(|code| &*code.fingerprint));
        let text = kept.as_deref().or(committed.as_ref().map(|code| &*code.text)).unwrap_or("");
        // A file with no text is binary, and known by its fingerprint.
        let is_telling = committed.as_ref().is_some_and(|code| code.shape.is_some())
            || anchor.forms().any(|form| is_whole && form.shape.is_some());

        let changes = self.changes_since(&past)?;
        let renamed = changes
            .iter()
            .find(|change| change.old_path.as_deref() == Some(path))
            .and_then(|change| change.new_path.as_deref());
        let added = changes
            .iter()
            .filter(|change| change.old_path != change.new_path)
            .filter_map(|change| change.new_path.as_deref());
        let indexed = self
            .view()?
            .into_iter()
            .flat_map(View::paths)
            .filter(|other| committed.is_none() && file_name(other) == file_name(path));
        let mut paths: Vec<&str> = added.chain(indexed).collect::<BTreeSet<_>>().into_iter().collect();
        let ending = |path: &str| file_name(path).rsplit_once('.').map(|(_, end)| end.to_owned());
        paths.retain(|other| Some(*other) == renamed || ending(other) == ending(path));
        paths.sort_by_key(|other| (Some(*other) != renamed, file_name(other) != file_name(path)));
        paths.truncate(MOST_READ);
        self.files.preload(&paths)?;
        past.files.preload(&paths)?;

        let mut scored = Vec::new();
        for other in paths {
            let Some(code) = whole(self.files, other)?.filter(|_| past.files.get(other).is_ok_and(|old| !old.exists()))
            else {
                continue;
            };
            let is_namesake = file_name(other) == file_name(path);
            let score = match fingerprints.contains(&&*code.fingerprint) {
                true if is_telling || is_namesake || self.files.get(other)?.text().is_none() => 2.0,
                _ if !is_telling => continue,
                _ if Some(other) == renamed => similarity(path, text, &code.text).max(ALIKE_WITHOUT_NAME),
                _ => similarity(path, text, &code.text),
            };
            scored.push((other, score + if is_namesake { 1.25 * LEAD } else { 0.0 }));
        }
        let best = leader(scored.iter(), |(_, score)| *score).filter(|(_, score)| *score >= ALIKE_WITHOUT_NAME);
        // Git may know that it is the new name of another file, which was much like this one.
        let is_taken = |other: &str| {
            changes.iter().any(|change| {
                change.new_path.as_deref() == Some(other) && change.old_path.as_ref().is_some_and(|old| old != path)
            })
        };
        Ok(best.map(|(other, _)| (*other).to_owned()).filter(|other| !is_taken(other)))
    }

    /// Code with a twin in its file keeps no shape. If both were committed, history can tell them apart after all.
    fn with_shared_shape(&self, anchor: &Anchor, name: &str) -> Result<Anchor> {
        let mut anchor = anchor.clone();
        if anchor.forms().all(|form| form.shape.is_none()) {
            let past = self.past(&anchor);
            let file = past.files.get(&anchor.path)?;
            let Some((text, outline)) = past.files.parsed_for_anchors(&anchor.path, &file) else { return Ok(anchor) };
            let then =
                outline.excerpt(text, Some(name)).filter(|code| code.shape.is_none()).map(|code| code.fingerprint);
            for form in anchor
                .written
                .iter_mut()
                .chain(&mut anchor.base)
                .filter(|form| Some(without_context(&form.fingerprint)) == then.as_deref().map(without_context))
            {
                form.shape = outline.named(name).find_map(Symbol::shape);
            }
        }
        Ok(anchor)
    }

    fn candidates(&self, anchor: &Anchor, name: &str) -> Result<Vec<Candidate>> {
        let home =
            if self.files.get(&anchor.path)?.exists() { Some(anchor.path.clone()) } else { self.of_file(anchor)? };
        let (own_name, kept) = (last_part(name), self.kept_text(anchor)?.unwrap_or_default());

        let then = self.past(anchor).files.get(&anchor.path)?;
        let outline_then = self.files.parsed_for_anchors(&anchor.path, &then).map(|(_, outline)| outline);
        let was_detail = outline_then.is_some_and(|then| !then.is_symbol(name) && then.named(name).next().is_some());

        let mut candidates = Vec::new();
        for path in
            self.possible_files(anchor, own_name, was_detail)?.into_iter().chain(home.clone()).collect::<BTreeSet<_>>()
        {
            let (file, is_near) = (self.files.get(&path)?, home.as_ref() == Some(&path));
            let Some((text, outline)) = self.files.parsed_for_anchors(&path, &file) else { continue };
            let details = outline.details.iter().filter(|detail| was_detail || detail.name == name);
            let mut seen = BTreeSet::new();
            for symbol in outline.symbols.iter().chain(details).filter(|symbol| seen.insert(&symbol.name)) {
                let new_name = symbol.owner_and_name().1;
                let is_namesake = new_name == own_name || symbol.name == name;
                // A file of settings has thousands of keys, and most are nothing like this one.
                let is_sibling = || !was_detail || owner_of(&symbol.name) == owner_of(name);
                if !((is_near && is_sibling()) || is_namesake || has_shape(anchor, symbol)) {
                    continue;
                }
                let Some(code) = outline.excerpt(text, Some(&symbol.name)) else { continue };
                let overloads = || outline.named(&symbol.name).filter(|_| anchor.line.is_some());
                let prints: Vec<String> =
                    overloads().map(|it| fingerprint_of(&[it])).chain([code.fingerprint.clone()]).collect();
                let any_form_has = |part: fn(&str) -> &str| {
                    anchor.forms().any(|form| prints.iter().any(|it| part(it) == part(&form.fingerprint)))
                };
                let has_same_context = anchor.version != FINGERPRINT_VERSION || any_form_has(context_of);
                let is_same = any_form_has(without_context)
                    || (has_shape(anchor, symbol) && outline.named(&symbol.name).count() == 1)
                    || overloads().any(|overload| has_shape(anchor, overload))
                    || is_renamed(&kept, &code.text, own_name, new_name);
                let score = if is_same { 1.0 } else { similarity(&path, &kept, &code.text) };
                if score >= ALIKE_WITH_NAME || (is_near && symbol.name == name) {
                    let spec = AnchorSpec { path: path.clone(), symbol: Some(symbol.name.clone()), line: None };
                    candidates.push(Candidate { spec, code, is_near, is_namesake, is_same, has_same_context, score });
                }
            }
        }
        Ok(candidates)
    }

    /// Returns the other files that may hold the symbol now.
    fn possible_files(&self, anchor: &Anchor, own_name: &str, is_detail: bool) -> Result<Vec<String>> {
        // The index cannot be searched for details.
        let Some(view) = (if is_detail { None } else { self.view()? }) else {
            let past = self.past(anchor);
            let paths = self.changes_since(&past)?.iter().filter_map(|change| change.new_path.as_deref());
            let is_alike = |path: &str| match is_detail {
                true => Path::new(path).extension() == Path::new(&anchor.path).extension(),
                false => scholion_code::has_symbols(path),
            };
            let mut paths: Vec<&str> = paths.filter(|path| is_alike(path)).take(MOST_SEARCHED).collect();
            if paths.len() > MOST_READ {
                // Reading a file is far quicker than parsing it, so those that hold the name come first.
                self.files.preload(&paths)?;
                let has_name =
                    |path| self.files.get(path).is_ok_and(|file| file.text().is_some_and(|it| it.contains(own_name)));
                paths.sort_by_cached_key(|path| !has_name(path));
                paths.truncate(MOST_READ);
            }
            self.files.preload(&paths)?;
            return Ok(paths.into_iter().map(str::to_owned).collect());
        };
        let mut docs = Vec::new();
        for shape in anchor.forms().filter_map(|form| form.shape.as_ref()) {
            docs.extend(view.with_name(Field::Shape, shape)?);
        }
        let mut namesakes = view.with_name(Field::Defines, own_name)?;
        if let Some((owner, _)) =
            anchor.symbol.as_ref().and_then(|name| name.rsplit_once('.')).filter(|_| namesakes.len() > MOST_READ / 8)
        {
            let members = view.with_name(Field::MemberOf, last_part(owner))?;
            let past = self.past(anchor);
            let changed: BTreeSet<&str> = self.changes_since(&past)?.iter().map(FileChange::path).collect();
            namesakes
                .retain(|doc| members.binary_search(doc).is_ok() || changed.contains(view.path(view.file_of(*doc))));
        }
        Ok(docs
            .into_iter()
            .chain(namesakes)
            .take(MOST_READ)
            .map(|doc| view.path(view.file_of(doc)).to_owned())
            .collect())
    }

    fn has_members(&self, path: &str, owner: &str) -> bool {
        let Ok(file) = self.files.get(path) else { return false };
        let outline = self.files.parsed_for_anchors(path, &file).map(|(_, outline)| outline);
        outline
            .iter()
            .flat_map(|outline| outline.all())
            .any(|symbol| symbol.name == owner || symbol.owner_and_name().0 == Some(owner))
    }

    pub(crate) fn kept_text(&self, anchor: &Anchor) -> Result<Option<String>> {
        let hash = anchor.forms().find_map(|form| form.snippet.as_ref());
        hash.map_or(Ok(None), |hash| self.cx.store.snippet(hash))
    }

    /// A commit that this clone lacks has no files.
    fn past(&self, anchor: &Anchor) -> Rc<Past<'a>> {
        let head = anchor.head.clone().unwrap_or_else(|| "0".repeat(40));
        let past = |head: &String| {
            Rc::new(Past { files: self.files.at(head), changes: OnceCell::new(), new_paths: RefCell::default() })
        };
        self.pasts.borrow_mut().entry(head).or_insert_with_key(past).clone()
    }

    pub(super) fn changes_since<'p>(&self, past: &'p Past<'_>) -> Result<&'p [FileChange]> {
        if past.changes.get().is_none() {
            let (from, checkout) = (past.files.revision.as_deref().unwrap_or(""), &self.working_copy.checkout);
            let changes = match self.files.revision.as_deref() {
                Some(to) => checkout.changes_since(from, Some(to))?,
                None => FileChange::in_turn(&checkout.changes_since(from, Some("HEAD"))?, self.uncommitted()?),
            };
            let _ = past.changes.set(changes);
        }
        Ok(past.changes.get().map_or(&[], Vec::as_slice))
    }

    fn uncommitted(&self) -> Result<&[FileChange]> {
        if self.uncommitted.get().is_none() {
            let working_copy = self.with_status()?;
            let is_all_untracked = working_copy.status.changed.len() == working_copy.status.untracked.len();
            let mut changes =
                if is_all_untracked { Vec::new() } else { working_copy.checkout.changes_since("HEAD", None)? };
            let known: BTreeSet<String> = changes.iter().map(|change| change.path().to_owned()).collect();
            let untracked = working_copy.status.untracked.iter().filter_map(|path| path.to_str());
            let untracked = untracked.filter(|path| !known.contains(*path));
            changes.extend(untracked.map(|path| FileChange { old_path: None, ..FileChange::edit(path) }));
            let _ = self.uncommitted.set(changes);
        }
        Ok(self.uncommitted.get().map_or(&[], Vec::as_slice))
    }

    /// There is one only for the files on disk, and in a hook only if the index is ready.
    fn view(&self) -> Result<Option<&View<'a>>> {
        if let (None, None, None, Some(index)) =
            (self.shared_view, self.view.get(), &self.files.revision, self.files.index)
            && let Some(view) = index::code_view_if_ready(self.cx, index, self.with_status()?)?
        {
            let _ = self.view.set(view);
        }
        Ok(self.shared_view.or(self.view.get()))
    }

    fn with_status(&self) -> Result<&WorkingCopy> {
        if self.working_copy.status.head.is_none() && self.with_status.get().is_none() {
            let WorkingCopy { repo, task, checkout, .. } = self.working_copy;
            let _ = self.with_status.set(WorkingCopy::new(
                repo.clone(),
                task.clone(),
                checkout.clone(),
                checkout.status()?,
            ));
        }
        Ok(self.with_status.get().unwrap_or(self.working_copy))
    }
}

pub(super) fn owner_of(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(owner, _)| owner)
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn context_of(fingerprint: &str) -> &str {
    &fingerprint[without_context(fingerprint).len()..]
}

pub(super) fn has_shape(anchor: &Anchor, symbol: &Symbol) -> bool {
    anchor.forms().any(|form| form.shape.is_some() && form.shape == symbol.shape())
}

/// A shape leaves out every use of the symbol's name, but a rename spares those that mean something else.
fn is_renamed(old: &str, new: &str, old_name: &str, new_name: &str) -> bool {
    let agree = |from: &str, to: &str| old.replace(from, to) == new.replace(from, to);
    !old.is_empty() && old_name != new_name && (agree(new_name, old_name) || agree(old_name, new_name))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn leader<T>(items: impl Iterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_by(|a, b| score(a).total_cmp(&score(b)));
    items.pop().filter(|best| items.last().is_none_or(|next| score(best) - score(next) >= LEAD))
}
