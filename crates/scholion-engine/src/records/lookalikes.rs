//! Signs that code which looks like an anchor's did not come from it.

use scholion_code::{Symbol, similarity};
use scholion_model::{Anchor, AnchorSpec, Result};

use crate::records::code_now::has_as_in;
use crate::records::moves::{Candidate, MOST_READ, MoveFinder, Past, has_shape, owner_of};
use crate::repos::files::Files;

/// Code of this length that is this alike was not written twice by chance, as a getter or a `fmt` is.
const TELLING_CHARS: usize = 300;
const TELLING_LIKENESS: f32 = 0.75;
const MOST_LISTED: usize = 400;
/// So many of the commits that change both files are read.
const MOST_COMMITS: usize = 8;

impl MoveFinder<'_> {
    /// Returns whether the best candidate is probably other code all the same.
    pub(super) fn is_lookalike(&self, anchor: &Anchor, past: &Past<'_>, found: &Candidate) -> Result<bool> {
        let has_full_name = found.spec.symbol == anchor.symbol;
        if !found.is_same && !has_full_name && self.has_likelier_origin(anchor, past, found)? {
            return Ok(true);
        }
        let length: usize = found.code.text.split_whitespace().map(str::len).sum();
        let is_telling =
            (has_full_name && found.is_same) || (length >= TELLING_CHARS && found.score >= TELLING_LIKENESS);
        if found.is_near || (is_telling && !self.had_twin(anchor, past, found)?) {
            return Ok(false);
        }
        Ok(!self.came_as_it_went(anchor, past, &found.spec)?)
    }

    /// Returns whether other code that has left the same file is more like `found` than the anchor's is.
    fn has_likelier_origin(&self, anchor: &Anchor, past: &Past<'_>, found: &Candidate) -> Result<bool> {
        let (path, then) = (&*found.spec.path, past.files.get(&found.spec.path)?);
        let now = self.files.get(path)?;
        let Some(((text, then), (_, now))) = past.files.parsed(path, &then).zip(self.files.parsed(path, &now)) else {
            return Ok(false);
        };
        let is_own = |symbol: &Symbol| path == anchor.path && Some(&symbol.name) == anchor.symbol.as_ref();
        let left = then.symbols.iter().filter(|symbol| !is_own(symbol) && !now.is_symbol(&symbol.name));
        let mut codes = left.filter_map(|symbol| then.excerpt_of(text, &[symbol]));
        Ok(codes.any(|code| similarity(path, &code.text, &found.code.text) > found.score))
    }

    /// Returns whether the code at `place` came in the change that removed the anchor's, or history cannot tell.
    fn came_as_it_went(&self, anchor: &Anchor, past: &Past<'_>, place: &AnchorSpec) -> Result<bool> {
        let (checkout, old) = (&self.working_copy.checkout, anchor.spec());
        let has_old = |files: &Files<'_>| has_as_in(files, &old, &past.files);
        let has_new = |files: &Files<'_>| has_as_in(files, place, self.files);
        if !has_old(&past.files)? {
            return Ok(true);
        }
        let committed = self.files.at("HEAD");
        if has_old(&committed)? {
            return Ok(!has_new(&committed)?);
        }
        let changing =
            |path: &String| checkout.log("HEAD", anchor.head.as_deref(), MOST_LISTED, std::slice::from_ref(path));
        let in_new_file = changing(&place.path)?;
        let in_both = changing(&old.path)?.into_iter().filter(|commit| in_new_file.iter().any(|it| it.id == commit.id));
        for commit in in_both.rev().take(MOST_COMMITS) {
            let [before, after] = [&format!("{}^", commit.id), &commit.id].map(|revision| self.files.at(revision));
            if has_old(&before)? && !has_old(&after)? {
                return Ok(!has_new(&before)?);
            }
        }
        Ok(false)
    }

    /// Whether `found` may just as well have come from other code with the same body.
    pub(super) fn had_twin(&self, anchor: &Anchor, past: &Past<'_>, found: &Candidate) -> Result<bool> {
        let mut paths = vec![&*found.spec.path];
        if !found.is_near {
            paths.extend(
                self.changes_since(past)?.iter().filter_map(|change| change.old_path.as_deref()).take(MOST_READ),
            );
        }
        past.files.preload(&paths)?;
        for path in paths {
            let file = past.files.get(path)?;
            let parsed = if path == anchor.path {
                past.files.parsed_for_anchors(path, &file)
            } else {
                past.files.parsed(path, &file)
            };
            let symbols = parsed.iter().flat_map(|(_, outline)| outline.all());
            let is_twin = |symbol: &&Symbol| has_shape(anchor, symbol);
            for twin in symbols.filter(is_twin) {
                let spec = AnchorSpec { path: path.to_owned(), symbol: Some(twin.name.clone()), line: None };
                // Within a type that it has not left, a twin in another type is no rival.
                let [old, new] = [&anchor.symbol, &found.spec.symbol].map(|name| name.as_deref().and_then(owner_of));
                let is_rival = !found.is_near || old != new || owner_of(&twin.name) == old;
                if is_rival && spec != anchor.spec() && !has_as_in(self.files, &spec, &past.files)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
