//! The records on some code, with those that were written when it had another name or place.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use scholion_code::{Symbol, TextView, file_name};
use scholion_model::{Anchor, Result};
use scholion_store::LookupKey;

use crate::records::reader::Reader;

/// So many of the most recently anchored files are checked for being missing, for each step of effort.
const FILES_PER_EFFORT: usize = 50;
/// Following a missing file takes a call to git.
const MOST_LOST: usize = 40;
/// A file is worth that call if it has this share of the lines that an anchor in the missing file kept.
const LEAST_SHARED: f32 = 0.4;
/// A shorter line may be in any file.
const LEAST_LINE_CHARS: usize = 8;

/// How many other places are looked at for one piece of code.
#[derive(Clone, Copy)]
pub(crate) enum Effort {
    Quick = 6,
    Thorough = 300,
}

/// Returns the numbers of the records on the folders that hold a file.
pub(crate) fn records_on_folders(view: &TextView<'_>, path: &str) -> Result<Vec<usize>> {
    let on_each = path.match_indices('/').map(|(end, _)| view.anchored(&path[..end], None));
    Ok(on_each.collect::<Result<Vec<_>>>()?.concat())
}

impl Reader<'_> {
    /// Returns the numbers of the records on a file or on any symbol in it, in order.
    pub(crate) fn records_on_file(&self, view: &TextView<'_>, path: &str, effort: Effort) -> Result<Vec<usize>> {
        let mut numbers = BTreeSet::from_iter(view.anchored(path, None)?);
        if !view.is_whole() {
            numbers.extend(self.cx.store.records_anchored_in(&self.working_copy.repo.id, path)?);
        }
        let file = self.files.get(path)?;
        if view.count() == 0 || !file.exists() {
            return Ok(Vec::from_iter(numbers));
        }
        numbers.extend(self.cx.store.records_with_key(&self.working_copy.repo.id, LookupKey::Confirmed, path)?);
        let (mut shapes, mut names) = (Vec::new(), vec![file_name(path)]);
        if let Some((_, outline)) = self.files.parsed(path, &file) {
            shapes.extend(outline.symbols.iter().filter_map(Symbol::shape).chain([outline.fingerprint()]));
            names.extend(outline.symbols.iter().map(|symbol| &*symbol.name));
        }
        self.add_moved_here(view, path, &shapes, &names, effort, &mut numbers)?;
        self.add_renamed_here(view, path, file.text().unwrap_or(""), effort, &mut numbers)?;
        Ok(Vec::from_iter(numbers))
    }

    /// Adds the records of a file that was both renamed to `path` and edited, and so has nothing to be looked up by.
    fn add_renamed_here(
        &self,
        view: &TextView<'_>,
        path: &str,
        text: &str,
        effort: Effort,
        numbers: &mut BTreeSet<usize>,
    ) -> Result<()> {
        let ending = Path::new(path).extension().map_or(String::new(), |it| format!(".{}", it.to_string_lossy()));
        let anchored = view.anchored_files(&ending, effort as usize * FILES_PER_EFFORT)?;
        let is_lost =
            |old: &&String| *old != path && self.working_copy.checkout.root.join(old).symlink_metadata().is_err();
        let lines: LazyCell<BTreeSet<&str>, _> = LazyCell::new(|| text.lines().map(str::trim).collect());
        let mut misses = 0;
        for old in anchored.iter().filter(is_lost).take(MOST_LOST) {
            let on_old = view.anchored(old, None)?;
            let Some(&newest) = on_old.iter().rfind(|number| !numbers.contains(number)) else { continue };
            let Some(found) = self.cx.store.record_at(&self.working_copy.repo.id, newest as u32)? else { continue };
            let Some(anchor) = found.record.anchors.iter().find(|anchor| anchor.path == *old) else { continue };
            let kept = self.moves.kept_text(anchor)?.unwrap_or_default();
            let telling: Vec<&str> =
                kept.lines().map(str::trim).filter(|line| line.len() >= LEAST_LINE_CHARS).collect();
            let shared = telling.iter().filter(|line| lines.contains(*line)).count();
            let is_likely = shared > 0 && shared as f32 >= LEAST_SHARED * telling.len() as f32;
            let is_worth_a_try = is_likely || (matches!(effort, Effort::Thorough) && anchor.symbol.is_none());
            if is_worth_a_try && misses < effort as usize {
                match self.files.why_unseen(old)?.is_none() && self.moves.of_file(anchor)?.as_deref() == Some(path) {
                    true => numbers.extend(on_old),
                    false => misses += 1,
                }
            }
        }
        Ok(())
    }

    pub(crate) fn records_on_symbol(&self, view: &TextView<'_>, path: &str, symbol: &Symbol) -> Result<Vec<usize>> {
        let mut numbers = BTreeSet::from_iter(view.anchored(path, Some(&symbol.name))?);
        self.add_moved_here(view, path, symbol.shape().as_slice(), &[&symbol.name], Effort::Quick, &mut numbers)?;
        Ok(Vec::from_iter(numbers))
    }

    /// Adds the records on code with one of these shapes or names, if that code has come to `path`.
    fn add_moved_here(
        &self,
        view: &TextView<'_>,
        path: &str,
        shapes: &[String],
        names: &[&str],
        effort: Effort,
        numbers: &mut BTreeSet<usize>,
    ) -> Result<()> {
        let keys: Vec<&str> = shapes.iter().map(String::as_str).chain(names.iter().copied()).collect();
        let mut leads = Vec::new();
        for (at, mut others) in view.anchored_on_like(&keys)?.into_iter().enumerate() {
            others.retain(|number| !numbers.contains(number));
            leads.extend((!others.is_empty()).then_some((at >= shapes.len(), others, keys[at])));
        }
        // The rarest first, since a common name says least.
        leads.sort_by_key(|(is_name, others, key)| (*is_name, others.len(), *key));
        let (mut misses, mut is_judged) = (0, Vec::new());
        for (_, others, key) in leads {
            is_judged.clear();
            is_judged.resize(others.len(), false);
            for (position, &number) in others.iter().enumerate().rev() {
                if misses >= effort as usize {
                    return Ok(());
                } else if is_judged[position] {
                    continue;
                }
                let Some(found) = self.cx.store.record_at(&self.working_copy.repo.id, number as u32)? else {
                    misses += 1;
                    continue;
                };
                let is_lead = |anchor: &&Anchor| {
                    anchor.symbol.as_deref().unwrap_or(file_name(&anchor.path)) == key
                        || anchor.forms().any(|form| form.shape.as_deref() == Some(key))
                };
                let Some(anchor) = found.record.anchors.iter().find(is_lead) else { continue };
                let stays = anchor.symbol.is_none() && self.working_copy.checkout.root.join(&anchor.path).exists();
                let has_come = !stays && self.locate_anchor(anchor, false)?.spec.path == path;
                misses += usize::from(!has_come);
                numbers.extend(has_come.then_some(number));
                // All the records at one old place share its fate.
                for other in view.anchored(&anchor.path, anchor.symbol.as_deref())? {
                    if let Ok(at) = others[..position].binary_search(&other) {
                        numbers.extend((has_come && !is_judged[at]).then_some(other));
                        is_judged[at] = true;
                    }
                }
            }
        }
        Ok(())
    }
}
