//! Finding a repo's transcripts in the clients' own folders.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use scholion_model::{Repo, Result, Time};
use scholion_transcript::{Transcript, transcripts_in};

use crate::context::Context;
use crate::transcripts::paths;

/// Returns the transcripts of every repo, the one that was written last first.
pub(crate) fn all_transcripts(cx: &Context) -> Vec<(PathBuf, Time)> {
    let mut found: Vec<_> = cx.settings.client_folders.iter().flat_map(|folder| transcripts_in(folder)).collect();
    found.sort_by_key(|(_, at)| Reverse(*at));
    found
}

/// Returns the checkout or workspace of this repo in which the session began. A folder's name would not tell, since
/// `a/b-c` and `a/b/c` share one.
pub(crate) fn root_in(cx: &Context, repo: &Repo, transcript: &Transcript) -> Result<Option<PathBuf>> {
    transcript.header.folder.as_ref().map_or(Ok(None), |folder| paths::root_of(cx, repo, Path::new(folder)))
}
