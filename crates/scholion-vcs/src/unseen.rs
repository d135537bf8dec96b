//! Files that are not on disk, or cannot be read, although nobody has deleted them.

use std::io::ErrorKind;
use std::path::Path;

use scholion_model::{Result, Unseen};

use crate::Checkout;
use crate::git::entries;

impl Checkout {
    /// Returns why the file or folder at `path` gives nothing when it is read, unless it is simply not there.
    pub fn why_unseen(&self, path: &str) -> Result<Option<Unseen>> {
        let full = self.root.join(path);
        // Opening a pipe would wait for its writer.
        let opened = full
            .symlink_metadata()
            .and_then(|meta| if meta.is_file() { std::fs::File::open(&full).map(drop) } else { Ok(()) });
        match opened {
            Ok(()) => return Ok(None),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(Some(Unseen::Unreadable)),
            Err(_) => {}
        }
        if self.is_sparse()? && self.index_entries("-t", Path::new(path))?.iter().any(|entry| entry.starts_with(b"S "))
        {
            return Ok(Some(Unseen::Sparse));
        }
        let nearest = full.ancestors().find(|folder| folder.is_dir());
        let empty = nearest.filter(|folder| folder.read_dir().is_ok_and(|mut inside| inside.next().is_none()));
        // A submodule may itself be inside one.
        let Some((folder, outer)) = empty.and_then(|folder| Some((folder, Self::find(folder)?))) else {
            return Ok(None);
        };
        let entries = outer.index_entries("--stage", folder.strip_prefix(&outer.root).unwrap_or(Path::new(path)))?;
        Ok(matches!(&entries[..], [entry] if entry.starts_with(b"160000")).then_some(Unseen::EmptySubmodule))
    }

    fn index_entries(&self, flag: &str, path: &Path) -> Result<Vec<Vec<u8>>> {
        let git = self.git("ls-files -z").args([flag, "--"]).arg(path).env("GIT_LITERAL_PATHSPECS", "1");
        Ok(entries(&git.bytes()?).map(<[u8]>::to_vec).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn only_what_git_leaves_off_the_disk_is_unseen() {
        let repo = Scratch::with(&[("in/kept.py", ""), ("in/deleted.py", ""), ("out/tax.py", "")]);
        repo.git(&["sparse-checkout", "set", "in"]);
        let head = repo.checkout.commit_of("HEAD").unwrap().unwrap();
        repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{head},in/vendor")]);
        for folder in ["in/vendor", "in/empty"] {
            std::fs::create_dir(repo.checkout.root.join(folder)).unwrap();
        }
        std::fs::remove_file(repo.checkout.root.join("in/deleted.py")).unwrap();
        for (path, expected) in [
            ("out/tax.py", Some(Unseen::Sparse)),
            ("out", Some(Unseen::Sparse)),
            ("in/vendor/src/a.py", Some(Unseen::EmptySubmodule)),
            ("out/never.py", None),
            ("in/deleted.py", None),
            ("in/empty/a.py", None),
            ("in/kept.py", None),
        ] {
            assert_eq!(repo.checkout.why_unseen(path).unwrap(), expected, "{path}");
        }
    }
}
