//! Turning semantic search on and off.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use scholion_model::{Error, IoContext, Result};
use serde::Serialize;

use crate::context::Context;
use crate::records::embedder::Source;
use crate::records::{embedder, vectors};
use crate::repos::location;

const NO_HURRY: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug, Default, Serialize)]
pub struct SemanticReply {
    pub enabled: bool,
    /// The model's folder, or the endpoint's address.
    pub source: Option<String>,
    /// This counts the records of all repos.
    pub records: usize,
    /// How many of them have a vector.
    pub embedded: usize,
}

/// Chooses the model in `folder`, or else the one in use, or else downloads the default from `hub`.
/// Then gives every record its vector.
pub(crate) fn enable_semantic(
    cx: &Context,
    folder: Option<&Path>,
    hub: &str,
    downloaded: &dyn Fn(u64, u64),
    embedded: &dyn Fn(usize, usize),
) -> Result<SemanticReply> {
    cx.require_writable("")?;
    let source = match (folder, embedder::embedding_source(cx).unwrap_or(None)) {
        (Some(_), Some(Source::Endpoint(_))) => {
            return Err(Error::bad_input(
                "AV_EMBED_URL is set, and is used instead of any folder",
                "unset it, or name no folder",
            ));
        }
        (Some(folder), _) => embedder::choose(cx, folder)?,
        (None, Some(endpoint @ Source::Endpoint(_))) => endpoint,
        (None, Some(Source::Folder(chosen)))
            if chosen.folder != embedder::default_folder(cx) && chosen.folder.exists() =>
        {
            embedder::choose(cx, &chosen.folder)?
        }
        (None, _) => embedder::download(cx, hub, downloaded)?,
    };
    embedder::vector_from(&source, "a trial")?;
    for repo in location::registered_repos(cx)? {
        let deadline = Instant::now() + NO_HURRY;
        vectors::with_vectors(cx, &repo, &source, |index| {
            vectors::fill_vectors(cx, &repo, &source, index, deadline, embedded)
        })?;
    }
    semantic_status(cx)
}

/// The model and the vectors stay, for the next time.
pub(crate) fn disable_semantic(cx: &Context) -> Result<SemanticReply> {
    cx.require_writable("")?;
    let path = embedder::choice_path(cx);
    if path.exists() {
        fs::remove_file(&path).doing("remove", &path)?;
    }
    if cx.settings.embed.is_some() {
        cx.warn("it stays on for as long as AV_EMBED_URL is set");
    }
    semantic_status(cx)
}

pub(crate) fn semantic_status(cx: &Context) -> Result<SemanticReply> {
    let Some(source) = embedder::embedding_source(cx)? else { return Ok(SemanticReply::default()) };
    let mut reply = SemanticReply { enabled: true, source: Some(source.name()), ..SemanticReply::default() };
    for repo in location::registered_repos(cx)? {
        let count = cx.store.record_count(&repo.id)?;
        reply.records += count as usize;
        reply.embedded +=
            count as usize - vectors::with_vectors(cx, &repo, &source, |index| index.missing(count))?.len();
    }
    Ok(reply)
}

/// Returns a vector of length 1, or `None` if search by meaning is off.
pub(crate) fn vector_of(cx: &Context, text: &str) -> Result<Option<Vec<f32>>> {
    embedder::embedding_source(cx)?.map(|source| embedder::vector_from(&source, text)).transpose()
}
