//! What a push would send to the remote.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, Read};

use scholion_model::{Result, is_hex, short};

use crate::Remote;
use crate::git::{entries, lossy};

/// Only so much is read of a file in LFS, which may be of any size.
const MOST_LFS_BYTES: u64 = 8 << 20;

/// Lines that some commit adds to one file, or its message.
pub struct Addition {
    pub path: String,
    /// The remote has never had the file.
    pub is_new_file: bool,
    pub first_line: usize,
    pub text: String,
}

impl Remote<'_> {
    /// Visits what a push of `commit` would add, even lines that a later commit takes out again. `sent` is there
    /// already.
    pub fn each_addition(&self, commit: &str, sent: Option<&str>, visit: &mut dyn FnMut(Addition)) -> Result<()> {
        let log = |words| {
            let git = self.checkout.git(words).args(["--no-show-signature", "--ignore-missing"]);
            git.args([commit, "--not", &format!("--remotes={}", self.name)]).args(sent).arg("--")
        };
        for entry in entries(&log("log -z --format=%H%n%B").bytes()?).map(lossy) {
            let (id, message) = entry.split_once('\n').unwrap_or_default();
            let path = format!("the message of commit {}", short(id));
            visit(Addition { path, is_new_file: false, first_line: 1, text: message.to_owned() });
        }
        let git = log(
            "-c core.quotePath=false log --format= --topo-order --reverse -p -U0 --inter-hunk-context=0 --root --text -M \
             --no-color --no-ext-diff --no-textconv --no-relative --no-prefix --diff-merges=remerge",
        );
        let ((), output) =
            git.stream(|patch| read_additions(patch, &mut |added| visit(self.with_lfs_content(added))))?;
        if output.code == Some(0) { Ok(()) } else { Err(output.error()) }
    }

    /// Git shows only the pointer to what LFS uploads.
    fn with_lfs_content(&self, mut added: Addition) -> Addition {
        let id = added.text.lines().take(8).find_map(|line| line.strip_prefix("oid sha256:"));
        let Some(id) = id.filter(|id| id.len() == 64 && is_hex(id)) else { return added };
        let path = self.checkout.common_dir.join("lfs/objects").join(&id[..2]).join(&id[2..4]).join(id);
        let mut bytes = Vec::new();
        if File::open(path).and_then(|file| file.take(MOST_LFS_BYTES).read_to_end(&mut bytes)).is_ok() {
            (added.first_line, added.text) = (1, as_text(&bytes) + "\n" + &added.text);
        }
        added
    }
}

/// Without its NULs, UTF-16 reads as text too.
fn as_text(bytes: &[u8]) -> String {
    lossy(bytes).replace('\0', "")
}

/// `patch` has the oldest commit first.
fn read_additions(patch: &mut dyn BufRead, visit: &mut dyn FnMut(Addition)) -> io::Result<()> {
    let (mut old, mut path, mut hunk) = (String::new(), String::new(), None::<Addition>);
    let mut new_files = BTreeSet::from(["/dev/null".to_owned()]);
    let name = |quoted: &str| quoted.trim_end_matches('\t').trim_matches('"').to_owned();
    for line in patch.split(b'\n') {
        let line = as_text(&line?);
        if line.starts_with("diff --git ") || line.starts_with("@@ ") {
            hunk.take().into_iter().for_each(&mut *visit);
        }
        match (&mut hunk, line.split_once(' ')) {
            (Some(hunk), _) => hunk.text.extend(line.strip_prefix('+').into_iter().flat_map(|added| [added, "\n"])),
            (None, Some(("---", quoted))) => old = name(quoted),
            (None, Some(("+++", quoted))) => {
                path = name(quoted);
                new_files.extend(new_files.contains(&old).then(|| path.clone()));
            }
            (None, Some(("@@", ranges))) => {
                let first_line = ranges.split('+').nth(1).and_then(|new| new.split([',', ' ']).next()?.parse().ok());
                hunk = Some(Addition {
                    path: path.clone(),
                    is_new_file: new_files.contains(&path),
                    first_line: first_line.unwrap_or(1),
                    text: String::new(),
                });
            }
            (None, _) => {}
        }
    }
    hunk.into_iter().for_each(visit);
    Ok(())
}
