//! One file or folder at a revision.

use scholion_model::{Error, Result, text};
use scholion_vcs::Blob;
use serde::Serialize;

use super::tidy_path;
use crate::Engine;

#[derive(Debug, Serialize)]
pub struct ShowReply {
    pub commit: String,
    pub path: String,
    /// A file's text, or a folder's names one on each line. `None` for a binary file.
    pub text: Option<String>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl Engine {
    /// `name` is `REV:PATH`, where a task's revision is `task:<slug>`.
    pub fn show(&self, name: &str) -> Result<ShowReply> {
        let skip = if name.starts_with("task:") { "task:".len() } else { 0 };
        let at = name[skip..].find(':').filter(|at| *at > 0).ok_or_else(|| {
            Error::bad_input(
                format!("`{}` is not REV:PATH", text::one_line(name)),
                "write it like trunk:README.md or task:SLUG:src/lib.rs",
            )
        })?;
        let (revision, path) = (self.revision(&self.place()?, &name[..skip + at])?, tidy_path(&name[skip + at + 1..]));
        let (checkout, commit) = (revision.checkout, revision.commit);
        let path = if path == "." { String::new() } else { path };
        let missing = || {
            Error::not_found(
                format!("there is no {}", text::one_line(name)),
                format!("list a folder with `av show {}:`", &name[..skip + at]),
            )
        };
        if path.split('/').any(|part| part == "..") {
            return Err(missing());
        }
        let bytes = match checkout.list_folder(&commit, &path)? {
            Some(names) => names.iter().map(|name| text::one_line(name) + "\n").collect::<String>().into_bytes(),
            None if matches!(checkout.read_at(&commit, &[&path])?[..], [Blob::Missing]) => return Err(missing()),
            None => checkout.read_whole(&commit, &path)?,
        };
        let text = String::from_utf8(bytes.clone())
            .ok()
            .filter(|text| !text.contains('\0'))
            .or_else(|| text::decode(&bytes).map(Into::into));
        Ok(ShowReply { commit, path, text, bytes })
    }
}
