//! One file or folder at a revision.

use schemars::JsonSchema;
use scholion_model::{Error, Result, text};
use scholion_vcs::Blob;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::revision;
use crate::ops::revision::{Revision, tidy_path};
use crate::repos::files::private_file;
use crate::repos::location;
use crate::workspaces::current_task;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ShowRequest {
    /// `trunk`, `task:<slug>`, a branch or a commit. The current task's files by default, or else trunk.
    pub revision: Option<String>,
    /// The path is from the top of the repo.
    pub path: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShowReply {
    pub commit: String,
    pub path: String,
    /// A file's text, or a folder's names one on each line. `None` for a binary file.
    pub text: Option<String>,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl ShowRequest {
    /// Reads `REV:PATH`, where a task's revision is `task:<slug>`.
    pub fn parse(name: &str) -> Result<Self> {
        let skip = if name.starts_with("task:") { "task:".len() } else { 0 };
        let at = name[skip..].find(':').filter(|at| *at > 0).ok_or_else(|| {
            Error::bad_input(
                format!("`{}` is not REV:PATH", text::one_line(name)),
                "write it like trunk:README.md or task:SLUG:src/lib.rs",
            )
        })?;
        Ok(Self { revision: Some(name[..skip + at].to_owned()), path: name[skip + at + 1..].to_owned() })
    }
}

pub(crate) fn show(cx: &Context, request: &ShowRequest) -> Result<ShowReply> {
    let location = location::locate(cx)?;
    let name = match &request.revision {
        Some(name) => name.clone(),
        None => {
            current_task::current_task(cx, &location)?.map_or("trunk".to_owned(), |task| format!("task:{}", task.id))
        }
    };
    let Revision { checkout, commit, .. } = revision::revision(cx, &location, &name)?;
    let path = Some(tidy_path(&request.path)).filter(|path| path != ".").unwrap_or_default();
    let missing = || {
        let message = text::one_line(&format!("there is no {name}:{}", request.path));
        Error::not_found(message, format!("list a folder with `av show {}`", text::shell_word(&format!("{name}:"))))
    };
    if path.split('/').any(|part| part == "..") || path.contains(['\0', '\n']) {
        return Err(missing());
    }
    let bytes = match checkout.list_folder(&commit, &path)? {
        Some(names) => names.iter().map(|name| text::one_line(name) + "\n").collect::<String>().into_bytes(),
        None if matches!(checkout.read_at(&commit, &[&path])?[..], [Blob::Missing]) => return Err(missing()),
        None if checkout.is_encrypted(&path)? => return Err(private_file(&path)),
        None => checkout.read_whole(&commit, &path)?,
    };
    let text = String::from_utf8(bytes.clone())
        .ok()
        .filter(|text| !text.contains('\0'))
        .or_else(|| text::decode(&bytes).map(Into::into));
    Ok(ShowReply { commit, path, text, bytes })
}
