//! The records on some code, with those that were written when it had another name or place.

use std::collections::BTreeSet;
use std::path::Path;

use scholion_code::{Symbol, TextView, file_name};
use scholion_model::{Anchor, Result};
use scholion_store::LookupKey;

use crate::records::reader::Reader;

/// Following a missing file takes a call to git.
const MOST_LOST: usize = 40;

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
        // A file that was both renamed and edited has nothing left to be looked up by.
        let anchored = if matches!(effort, Effort::Thorough) {
            self.cx.store.anchored_files(&self.working_copy.repo.id)?
        } else {
            Vec::new()
        };
        let is_lost = |old: &&String| {
            Path::new(old).extension() == Path::new(path).extension()
                && !self.working_copy.checkout.root.join(old).exists()
        };
        names.extend(anchored.iter().filter(is_lost).take(MOST_LOST).map(|old| file_name(old)));
        self.add_moved_here(view, path, &shapes, &names, effort, &mut numbers)?;
        Ok(Vec::from_iter(numbers))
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
        let mut misses = 0;
        for (_, mut others, key) in leads {
            while let Some(number) = others.pop().filter(|_| misses < effort as usize) {
                let Some(found) = self.cx.store.record_at(&self.working_copy.repo.id, number as u32)? else { continue };
                let is_lead = |anchor: &&Anchor| {
                    anchor.symbol.as_deref().unwrap_or(file_name(&anchor.path)) == key
                        || anchor.forms().any(|form| form.shape.as_deref() == Some(key))
                };
                let Some(anchor) = found.record.anchors.iter().find(is_lead) else { continue };
                let stays = anchor.symbol.is_none() && self.working_copy.checkout.root.join(&anchor.path).exists();
                // All the records at one old place share its fate.
                let at_same_place = view.anchored(&anchor.path, anchor.symbol.as_deref())?;
                let (at_same_place, rest) =
                    others.into_iter().partition::<Vec<_>, _>(|other| at_same_place.binary_search(other).is_ok());
                others = rest;
                if !stays && self.locate_anchor(anchor, false)?.spec.path == path {
                    numbers.extend(at_same_place.into_iter().chain([number]));
                } else {
                    misses += 1;
                }
            }
        }
        Ok(())
    }
}
