//! The code that some files have where an anchor points, in a form that can be compared with what the anchor kept.

use scholion_code::{Excerpt, FINGERPRINT_VERSION, Lines, Outline, fingerprint_of, has_overloads, without_context};
use scholion_model::{Anchor, AnchorSpec, Freshness, Result, secrets};

use crate::context::Context;
use crate::repos::files::{File, Files};

#[derive(Default)]
pub(crate) struct CodeNow {
    /// If the code is as in one of the anchor's forms, that form's fingerprint is among these. There are none if the
    /// code is missing.
    pub(crate) fingerprints: Vec<String>,
    /// This is where the anchor's line or overload is, if that can be told from these files alone.
    pub(crate) line: Option<u32>,
}

/// Gives the verdict on the code that is where the anchor says. With `landed`, only the written form is fresh.
pub(crate) fn verdict(cx: &Context, files: &Files<'_>, anchor: &Anchor, landed: bool) -> Result<Freshness> {
    Ok(anchor.freshness(&code_now(cx, files, anchor)?.fingerprints, landed))
}

pub(crate) fn code_now(cx: &Context, files: &Files<'_>, anchor: &Anchor) -> Result<CodeNow> {
    let (path, file) = (&*anchor.path, files.get(&anchor.path)?);
    if let (None, Some(near)) = (&anchor.symbol, anchor.line) {
        return Ok(line_now(&file, anchor, near));
    }
    let current = excerpt(files, &AnchorSpec { line: None, ..anchor.spec() })?;
    let comparable = |print: &str| if anchor.version == 1 { without_context(print) } else { print }.to_owned();
    let is_known = |print: &String| anchor.forms().any(|form| form.fingerprint == *print);
    let mut now =
        CodeNow { fingerprints: current.iter().map(|code| comparable(&code.fingerprint)).collect(), line: None };

    // Other code may have taken the same name since. If the record is about adding or removing such code, it counts.
    let is_one_piece = anchor.line.is_some() || anchor.base.is_none() || !anchor.is_on_a_change();
    if let Some(name) = anchor.symbol.as_ref().filter(|_| is_one_piece)
        && let Some((_, outline)) = files.parsed_for_anchors(path, &file)
    {
        let first_detail = outline.named(name).count();
        for (position, symbol) in outline.namesakes(name).enumerate() {
            let print = comparable(&fingerprint_of(&[symbol]));
            if is_known(&print) && (anchor.line.is_some() || has_overloads(path) || position >= first_detail) {
                now.line = anchor.line.and(Some(symbol.line));
                now.fingerprints.push(print);
            }
        }
    }
    if anchor.version == FINGERPRINT_VERSION || anchor.freshness(&now.fingerprints, true) == Freshness::Fresh {
        return Ok(now);
    }
    if anchor.version == 1 {
        now.fingerprints.extend(file.first_version_fingerprint(path, anchor.symbol.as_deref()));
    } else if let Some(current) = current {
        now.fingerprints.extend(forms_that_read_the_same(cx, anchor, &current)?);
    }
    Ok(now)
}

fn line_now(file: &File, anchor: &Anchor, near: u32) -> CodeNow {
    let found: Vec<_> =
        anchor.forms().filter_map(|form| Some((file.line_with(form, near)?, &form.fingerprint))).collect();
    let edited = || anchor.forms().find_map(|form| file.line_in_place_of(form, near));
    // A file that has other lines only is changed, and not gone.
    let other_lines = file.has_lines().then(String::new);
    CodeNow {
        line: found.first().map(|(line, _)| *line).or_else(edited),
        fingerprints: found.into_iter().map(|(_, print)| print.clone()).chain(other_lines).collect(),
    }
}

/// A later release's fingerprints cannot be made here, so the text that its anchor kept is compared instead.
fn forms_that_read_the_same(cx: &Context, anchor: &Anchor, current: &Excerpt) -> Result<Vec<String>> {
    let from_text = |text: &str| Outline::of(&anchor.path, &secrets::redact(text)).fingerprint();
    let mut same = Vec::new();
    for form in anchor.forms() {
        let kept = form.snippet.as_ref().map(|hash| cx.store.snippet(hash)).transpose()?.flatten();
        same.extend(kept.filter(|kept| from_text(kept) == from_text(&current.text)).map(|_| form.fingerprint.clone()));
    }
    Ok(same)
}

/// Returns the code that `spec` points at, if it is there. Of a private file there is only the fingerprint.
pub(crate) fn excerpt(files: &Files<'_>, spec: &AnchorSpec) -> Result<Option<Excerpt>> {
    let (path, file) = (&*spec.path, files.get(&spec.path)?);
    let without_text =
        |fingerprint: &str| Excerpt { fingerprint: fingerprint.to_owned(), shape: None, text: String::new() };
    Ok(match (&*file, &spec.symbol, spec.line) {
        (File::Missing, ..) => is_folder(files, path).then(|| without_text("folder")),
        (File::Opaque(fingerprint), ..) => Some(without_text(fingerprint)),
        (File::Private(private), symbol, _) => private.fingerprint(path, symbol.as_deref()).map(|it| without_text(&it)),
        (File::Text { text, .. }, None, Some(line)) => Lines::of(text).excerpt(line),
        (File::Text { .. }, None, None) => {
            files.parsed(path, &file).and_then(|(text, outline)| outline.excerpt(text, None))
        }
        (File::Text { .. }, Some(name), line) => files.parsed_for_anchors(path, &file).and_then(|(text, outline)| {
            match outline.namesakes(name).find(|symbol| Some(symbol.line) == line) {
                Some(overload) => outline.excerpt_of(text, &[overload]),
                None => outline.excerpt(text, Some(name)),
            }
        }),
    })
}

/// Returns whether `files` have the code that `spec` points at in `model`. A field is not the method of its name.
pub(crate) fn has_as_in(files: &Files<'_>, spec: &AnchorSpec, model: &Files<'_>) -> Result<bool> {
    let is_symbol = |files: &Files<'_>| -> Result<bool> {
        let file = files.get(&spec.path)?;
        let outline = files.parsed_for_anchors(&spec.path, &file).map(|(_, outline)| outline);
        Ok(outline.zip(spec.symbol.as_ref()).is_some_and(|(outline, name)| outline.is_symbol(name)))
    };
    Ok(if is_symbol(model)? { is_symbol(files)? } else { excerpt(files, spec)?.is_some() })
}

/// Returns the lines outside a symbol that bear on what it means.
pub(crate) fn context_text(files: &Files<'_>, spec: &AnchorSpec) -> Result<String> {
    let file = files.get(&spec.path)?;
    let Some((text, name)) = file.text().zip(spec.symbol.as_ref()) else { return Ok(String::new()) };
    // The index does not keep where they are, so the file is parsed again.
    Ok(Outline::for_anchors(&spec.path, text).context_lines(text, name).join("\n"))
}

/// Returns the first and the last line of each piece of code that `spec` points at. A whole file has none.
pub(crate) fn spans(files: &Files<'_>, spec: &AnchorSpec) -> Result<Vec<[u32; 2]>> {
    let Some(name) = &spec.symbol else { return Ok(spec.line.iter().map(|line| [*line; 2]).collect()) };
    let file = files.get(&spec.path)?;
    let Some((_, outline)) = files.parsed_for_anchors(&spec.path, &file) else { return Ok(Vec::new()) };
    let overload = outline.namesakes(name).find(|symbol| Some(symbol.line) == spec.line);
    let symbols = overload.map_or_else(|| outline.named(name).collect(), |overload| vec![overload]);
    Ok(symbols.iter().map(|symbol| [symbol.line, symbol.end]).collect())
}

pub(crate) fn is_folder(files: &Files<'_>, path: &str) -> bool {
    files.checkout.root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_dir())
}
