//! Keeping secrets off the git remote.

use std::collections::BTreeMap;

use scholion_model::{Code, Error, Result, secrets, text};
use scholion_vcs::{Addition, LeftOut, Reason, Remote};

use crate::repos::config::LocalRepo;
use crate::repos::globs::glob_matches;

/// Refuses to push `commit` if that would send a secret. `sent` is on the remote already.
///
/// A file that was left out for a secret counts too, since the next machine would lack it without knowing.
pub(crate) fn check_for_secrets(
    local: &LocalRepo,
    remote: &Remote<'_>,
    commit: &str,
    sent: Option<&str>,
    left_out: &[LeftOut],
) -> Result<()> {
    let mut hits = BTreeMap::new();
    for left in left_out {
        if let Reason::Secret { line } = left.reason {
            hits.insert(left.path.display().to_string(), line);
        }
    }
    remote.each_addition(commit, sent, &mut |addition| {
        if let Some(line) = line_with_secret(&addition) {
            hits.entry(addition.path).or_insert(line);
        }
    })?;
    hits.retain(|path, _| local.config.allow_secrets.iter().all(|glob| glob_matches(glob, &[path]).is_none()));
    if hits.is_empty() {
        return Ok(());
    }
    let places: Vec<String> = hits.iter().map(|(path, line)| format!("{path}:{line}")).collect();
    Err(Error::new(
        Code::SecretFound,
        format!("nothing was pushed, since there seems to be a key, token or password in {}", text::listed(&places, 8)),
        "take it out, of any commit that you made too, or have git ignore the file; \
         if it is no secret, a person can list the file under allow_secrets in .scholion.toml",
    ))
}

/// Code that is already there often assigns made-up passwords, so in such a file only a provider's format counts.
fn line_with_secret(addition: &Addition) -> Option<usize> {
    let text = &addition.text;
    let found = secrets::find(text).into_iter();
    let first = found
        .filter(|range| addition.is_new_file || secrets::has_known_key(&text[range.clone()]))
        .map(|range| range.start)
        .min()?;
    Some(addition.first_line + text[..first].matches('\n').count())
}
