//! Search by meaning: how near each record is to a text that may share no word with it.
//!
//! It is an aid. Whatever goes wrong here, the answer still comes from words alone, and says that it is degraded.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use scholion_code::{Vector, VectorIndex, reset_index};
use scholion_embed::Embedder;
use scholion_model::{Code, Repo, Result, text};
use scholion_pack::Similarities;
use scholion_store::RecordText;

use crate::context::Context;
use crate::context::caller::Route;
use crate::records::embedder;
use crate::records::embedder::{Source, explain};

const PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_IN_HOOK: Duration = Duration::from_secs(1);
/// This applies after a bulk write, or in the background.
const PATIENCE_TO_CATCH_UP: Duration = Duration::from_secs(60);
const BATCH: usize = 32;
/// What a text is about is said at its start, and the rest would only blur that.
const MOST_CHARS: usize = 600;
/// They have nothing in common, so their cosines show what a model gives by chance.
const UNRELATED: [&str; 4] = [
    "Retry the upload when the socket times out",
    "Round prices to whole cents on the invoice",
    "The sidebar's icons are blurry in dark mode",
    "Parse nested comments in the lexer",
];

/// Records that have no vector yet get one first, the newest first, for as long as there is time.
pub(crate) fn similarity(cx: &Context, repo: &Repo, text: &str) -> Similarities {
    let patience = if matches!(cx.caller.route, Route::Hook { .. }) { PATIENCE_IN_HOOK } else { PATIENCE };
    let measure = |source: &Source| -> Result<Similarities> {
        let count = cx.store.record_count(&repo.id)?;
        if count == 0 || text.trim().is_empty() {
            return Ok(Similarities::default());
        }
        let embedder = source.embedder()?;
        let deadline = Instant::now() + patience;
        let query = vectors(source, &*embedder, &[&text::cut_at_word(text.trim(), MOST_CHARS)], deadline)?.remove(0);
        with_vectors(cx, repo, source, |index| {
            let chance = index.chance()?.map_or_else(|| measure_chance(source, &*embedder, index, deadline), Ok)?;
            let filled = fill_vectors(cx, repo, source, index, deadline, &|_, _| {});
            if let Err(error) = &filled {
                cx.warn(format!(
                    "not all records are searched by meaning yet: {error}; `av semantic enable` catches up"
                ));
            }
            Ok(Similarities::from_cosines(&index.cosines(&query, count)?, chance, filled.is_err()))
        })
    };
    let measured =
        embedder::embedding_source(cx).and_then(|source| source.as_ref().map_or(Ok(Similarities::default()), measure));
    measured.unwrap_or_else(|error| {
        cx.warn(format!("degraded: semantic ({error}); {}", error.hint));
        Similarities::failed()
    })
}

/// Embeds new records, so that the next pack need not wait. If this fails, that pack tries again and says so.
pub(crate) fn embed_ahead(cx: &Context, repo: &Repo) {
    if let Ok(Some(source)) = embedder::embedding_source(cx) {
        let deadline = Instant::now() + PATIENCE_TO_CATCH_UP;
        let _ = with_vectors(cx, repo, &source, |index| fill_vectors(cx, repo, &source, index, deadline, &|_, _| {}));
    }
}

/// Vectors are kept apart from the code's index, which is cheap to build again and often is.
pub(crate) fn reset_vectors(cx: &Context, repo: &Repo) -> Result<()> {
    let folder = vector_folder(cx, repo);
    if folder.exists() { reset_index(&folder) } else { Ok(()) }
}

fn vector_folder(cx: &Context, repo: &Repo) -> std::path::PathBuf {
    cx.settings.home.join("vectors").join(&repo.id)
}

pub(crate) fn with_vectors<T>(
    cx: &Context,
    repo: &Repo,
    source: &Source,
    work: impl Fn(&VectorIndex) -> Result<T>,
) -> Result<T> {
    let attempt = || {
        let index = VectorIndex::open(&vector_folder(cx, repo), &source.key())?;
        if let Some((number, id)) = index.last()?
            && cx.store.record_texts(&repo.id, number, number + 1)?.first().is_none_or(|text| text.id != id)
        {
            index.renumber(&cx.store.record_ids(&repo.id)?)?;
        }
        work(&index)
    };
    match attempt() {
        Err(error) if error.code == Code::IndexDamaged => reset_vectors(cx, repo).and_then(|()| attempt()),
        result => result,
    }
}

/// What is done by the deadline is kept.
pub(crate) fn fill_vectors(
    cx: &Context,
    repo: &Repo,
    source: &Source,
    index: &VectorIndex,
    deadline: Instant,
    progress: &dyn Fn(usize, usize),
) -> Result<()> {
    let missing = index.missing(cx.store.record_count(&repo.id)?)?;
    let Some(embedder) = missing.first().map(|_| source.embedder()).transpose()? else { return Ok(()) };
    let mut done = 0;
    for run in missing.chunk_by(|a, b| *a == b + 1).flat_map(|run| run.chunks(BATCH)) {
        progress(done, missing.len());
        let first = run[run.len() - 1];
        let records = cx.store.record_texts(&repo.id, first, run[0] + 1)?;
        // What was captured must not reach an endpoint, so it is found by its words alone.
        let text = |record: &RecordText| {
            if record.is_private { text_of("captured", "") } else { text_of(&record.summary, &record.body) }
        };
        let texts: Vec<String> = records.iter().map(text).collect();
        let mut known: BTreeMap<&str, Option<Vector>> =
            texts.iter().map(|text| Ok((text.as_str(), index.of_text(text)?))).collect::<Result<_>>()?;
        let new: Vec<&str> = known.iter().filter(|(_, vector)| vector.is_none()).map(|(text, _)| *text).collect();
        known.extend(new.iter().copied().zip(vectors(source, &*embedder, &new, deadline)?.into_iter().map(Some)));
        let rows = (first..).zip(&records).zip(&texts);
        index.add(
            rows.filter_map(|((number, record), text)| Some((number, &*record.id, &**text, known[&**text].as_ref()?))),
        )?;
        done += run.len();
    }
    progress(done, missing.len());
    Ok(())
}

fn text_of(summary: &str, body: &str) -> String {
    // A summary that was cut is repeated whole in the body.
    let whole =
        if body.starts_with(summary.trim_end_matches('…')) { body.to_owned() } else { format!("{summary}\n{body}") };
    text::cut_at_word(whole.trim(), MOST_CHARS).into_owned()
}

fn vectors(source: &Source, embedder: &dyn Embedder, texts: &[&str], deadline: Instant) -> Result<Vec<Vector>> {
    let embedded = embedder.embed(texts, deadline).map_err(|error| explain(source, &error))?;
    Ok(embedded.iter().map(|values| Vector::new(values)).collect())
}

/// Some models give any two texts a cosine of 0.7, so no one threshold would suit them all.
fn measure_chance(source: &Source, embedder: &dyn Embedder, index: &VectorIndex, deadline: Instant) -> Result<f32> {
    let all = vectors(source, embedder, &UNRELATED, deadline)?;
    let cosines: Vec<f32> =
        all.iter().enumerate().flat_map(|(at, one)| all[..at].iter().map(|other| one.cosine(other))).collect();
    let chance = (cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.8);
    index.set_chance(chance).map(|()| chance)
}
