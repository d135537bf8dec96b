//! Keeping a repo's search index in step with its files and its records.

use std::path::PathBuf;

use schemars::JsonSchema;
use scholion_code::{CodeIndex, Edit, PastCommit, Source, Text, TextIndex, TextView, View, has_symbols, reset_index};
use scholion_model::{Code, Repo, Result};
use scholion_vcs::{Blob, Checkout, Disk};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::vectors;
use crate::repos::working_copy::WorkingCopy;

/// More untracked files than this are a build folder that nobody ignored; the rest are found by path alone.
const MOST_EDITS_PARSED: usize = 2000;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct IndexReply {
    pub files: usize,
    pub symbols: usize,
    pub records: usize,
}

pub(crate) struct Indexes {
    pub(crate) code: CodeIndex,
    pub(crate) records: TextIndex,
}

pub(crate) fn reset_indexes(cx: &Context, repo: &Repo) -> Result<()> {
    reset_index(&index_folder(cx, repo)).and_then(|()| vectors::reset_vectors(cx, repo))
}

pub(crate) fn build_index(cx: &Context, working_copy: &WorkingCopy) -> Result<IndexReply> {
    with_indexes(cx, &working_copy.repo, |indexes| {
        let view = code_view(cx, &indexes.code, working_copy)?;
        let files = view.paths().len();
        Ok(IndexReply {
            files,
            symbols: view.docs().len() - files,
            records: record_view(cx, indexes, &working_copy.repo)?.count(),
        })
    })
}

/// Runs `work`, and runs it again on a new index if the old one turns out to be damaged.
pub(crate) fn with_indexes<T>(cx: &Context, repo: &Repo, work: impl Fn(&Indexes) -> Result<T>) -> Result<T> {
    let folder = index_folder(cx, repo);
    let attempt = || {
        let mut indexes = Indexes { code: CodeIndex::open(&folder)?, records: TextIndex::open(&folder)? };
        if cx.is_hook() {
            indexes.code.hurry().and_then(|()| indexes.records.hurry())?;
        }
        work(&indexes)
    };
    match attempt() {
        Err(error) if error.code == Code::IndexDamaged => reset_index(&folder).and_then(|()| attempt()),
        result => result,
    }
}

/// Opens the index for use as a cache of outlines, which nothing depends on.
pub(crate) fn outline_cache(cx: &Context, repo: &Repo) -> Option<CodeIndex> {
    let mut index = (!cx.is_read_only).then(|| CodeIndex::open(&index_folder(cx, repo)).ok()).flatten()?;
    if cx.is_hook() {
        index.hurry().ok()?;
    }
    Some(index)
}

pub(crate) fn index_folder(cx: &Context, repo: &Repo) -> PathBuf {
    cx.settings.home.join("index").join(&repo.id)
}

/// Like [`code_view`], but a hook does not wait for the index. It then has `None`.
pub(crate) fn code_view_if_ready<'a>(
    cx: &Context,
    index: &'a CodeIndex,
    working_copy: &WorkingCopy,
) -> Result<Option<View<'a>>> {
    if cx.is_index_behind.get() {
        return Ok(None);
    }
    match code_view(cx, index, working_copy) {
        Err(error) if cx.is_hook() && error.code == Code::Failed => {
            tracing::info!("the code's index is not ready, so only the records are searched");
            cx.is_index_behind.set(true);
            cx.has_work_left.set(true);
            Ok(None)
        }
        view => view.map(Some),
    }
}

/// Returns a view with no file in it.
pub(crate) fn empty_view<'a>(cx: &Context, index: &'a CodeIndex, working_copy: &WorkingCopy) -> Result<View<'a>> {
    index.view(&GitSource(&working_copy.checkout), None, Vec::new(), &cx.progress)
}

/// The working copy's files as they are now.
pub(crate) fn code_view<'a>(cx: &Context, index: &'a CodeIndex, working_copy: &WorkingCopy) -> Result<View<'a>> {
    let (mut edits, mut parsed) = (Vec::new(), 0);
    let disk = Disk::of(&working_copy.checkout);
    for path in working_copy.dirty_paths() {
        let is_file = working_copy.checkout.root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_file());
        let edit = if !is_file {
            Edit::Deleted
        } else if has_symbols(path) && parsed < MOST_EDITS_PARSED {
            parsed += 1;
            Edit::Written(bytes(disk.read(path)?))
        } else {
            Edit::Written(None)
        };
        edits.push((path.to_owned(), edit));
    }
    index.view(&GitSource(&working_copy.checkout), working_copy.status.head.as_deref(), edits, &cx.progress)
}

pub(crate) fn record_view<'a>(cx: &Context, indexes: &'a Indexes, repo: &Repo) -> Result<TextView<'a>> {
    let view = indexes.records.view(cx.store.record_count(&repo.id)?, &|from, to| {
        let texts = cx.store.record_texts(&repo.id, from, to)?.into_iter();
        Ok(texts
            .map(|text| Text {
                id: text.id,
                summary: text.summary,
                body: text.body,
                anchors: text.anchors,
                shapes: text.shapes,
            })
            .collect())
    })?;
    cx.has_work_left.set(cx.has_work_left.get() || view.needs_packing());
    Ok(view)
}

struct GitSource<'a>(&'a Checkout);

impl Source for GitSource<'_> {
    fn files(&self, commit: &str) -> Result<Vec<(String, String)>> {
        Ok(self.0.files_at(commit)?.into_iter().map(|entry| (entry.path, entry.blob)).collect())
    }

    fn read(&self, files: &[(&str, &str)]) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(self.0.read_blobs(files)?.into_iter().map(bytes).collect())
    }

    fn recent_commits(&self, commit: &str, limit: usize) -> Result<Vec<String>> {
        self.0.recent_commits(commit, limit)
    }

    fn describe_commits(&self, ids: &[&str]) -> Result<Vec<PastCommit>> {
        let commits = self.0.describe_commits(ids)?.into_iter();
        Ok(commits.map(|commit| PastCommit { id: commit.id, message: commit.message, paths: commit.paths }).collect())
    }

    fn history_mark(&self) -> String {
        self.0.shallow_mark()
    }
}

fn bytes(blob: Blob) -> Option<Vec<u8>> {
    match blob {
        Blob::Bytes(bytes) => Some(bytes),
        Blob::Missing | Blob::Private(_) | Blob::Large(_) => None,
    }
}
