//! Keeping a repo's search index in step with its files and its records.

use std::path::PathBuf;

use schemars::JsonSchema;
use scholion_code::{CodeIndex, Edit, PastCommit, Source, Text, TextIndex, TextView, View, has_symbols, reset_index};
use scholion_model::{Code, Repo, Result};
use scholion_vcs::{Blob, Checkout, Disk};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::site::Site;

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

impl Engine {
    /// Deletes the repo's index and builds it again.
    pub fn reindex(&self) -> Result<IndexReply> {
        let site = self.site(&self.place()?, None)?;
        self.reset_indexes(&site.repo)?;
        self.build_index(&site).inspect(|_| self.embed_ahead(&site.repo))
    }

    pub(crate) fn reset_indexes(&self, repo: &Repo) -> Result<()> {
        reset_index(&self.index_folder(repo)).and_then(|()| self.reset_vectors(repo))
    }

    pub(crate) fn build_index(&self, site: &Site) -> Result<IndexReply> {
        self.with_indexes(&site.repo, |indexes| {
            let view = self.code_view(&indexes.code, site)?;
            let files = view.paths().len();
            Ok(IndexReply {
                files,
                symbols: view.docs().len() - files,
                records: self.record_view(indexes, &site.repo)?.count(),
            })
        })
    }

    /// Runs `work`, and runs it again on a new index if the old one turns out to be damaged.
    pub(crate) fn with_indexes<T>(&self, repo: &Repo, work: impl Fn(&Indexes) -> Result<T>) -> Result<T> {
        let folder = self.index_folder(repo);
        let attempt = || work(&Indexes { code: CodeIndex::open(&folder)?, records: TextIndex::open(&folder)? });
        match attempt() {
            Err(error) if error.code == Code::IndexDamaged => reset_index(&folder).and_then(|()| attempt()),
            result => result,
        }
    }

    /// For use as a cache of outlines, which nothing depends on.
    pub(crate) fn outline_cache(&self, repo: &Repo) -> Option<CodeIndex> {
        (!self.is_read_only).then(|| CodeIndex::open(&self.index_folder(repo)).ok()).flatten()
    }

    pub(crate) fn index_folder(&self, repo: &Repo) -> PathBuf {
        self.settings.home.join("index").join(&repo.id)
    }

    /// The site's files as they are now.
    pub(crate) fn code_view<'a>(&self, index: &'a CodeIndex, site: &Site) -> Result<View<'a>> {
        let (mut edits, mut parsed) = (Vec::new(), 0);
        let disk = Disk::of(&site.checkout);
        for path in site.dirty_paths() {
            let is_file = site.checkout.root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_file());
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
        index.view(&GitSource(&site.checkout), site.status.head.as_deref(), edits, &self.progress)
    }

    pub(crate) fn record_view<'a>(&self, indexes: &'a Indexes, repo: &Repo) -> Result<TextView<'a>> {
        indexes.records.view(self.store.record_count(&repo.id)?, &|from, to| {
            let texts = self.store.record_texts(&repo.id, from, to)?.into_iter();
            Ok(texts
                .map(|text| Text {
                    id: text.id,
                    summary: text.summary,
                    body: text.body,
                    anchors: text.anchors,
                    shapes: text.shapes,
                })
                .collect())
        })
    }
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
