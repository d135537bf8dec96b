//! Finding a repo's transcripts in the clients' own folders.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use scholion_model::{Repo, Result, Time};
use scholion_transcript::{Transcript, transcripts_in};

use crate::context::Context;
use crate::transcripts::paths;

/// Returns the transcripts of every repo, the one that was written last first.
pub(crate) fn all_transcripts(cx: &Context) -> Vec<(PathBuf, Time)> {
    let paths = cx.settings.client_folders.iter().flat_map(|folder| transcripts_in(folder));
    let mut found: Vec<(PathBuf, Time)> =
        paths.map(|path| (written_at(&path), path)).map(|(at, path)| (path, at)).collect();
    found.sort_by_key(|(_, at)| Reverse(*at));
    found
}

/// Returns the checkout or workspace of this repo in which the session began. A folder's name would not tell, since
/// `a/b-c` and `a/b/c` share one.
pub(crate) fn root_in(cx: &Context, repo: &Repo, transcript: &Transcript) -> Result<Option<PathBuf>> {
    transcript.header.folder.as_ref().map_or(Ok(None), |folder| paths::root_of(cx, repo, Path::new(folder)))
}

fn written_at(path: &Path) -> Time {
    let since_epoch =
        path.metadata().and_then(|meta| meta.modified()).ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    Time(since_epoch.map_or(0, |since| i64::try_from(since.as_millis()).unwrap_or(i64::MAX)))
}
