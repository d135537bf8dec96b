//! Replacing a file in one step.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Gives the file the content that `write` writes. A reader sees the old content or the new, even after a crash.
///
/// A file that exists keeps its mode, and a new one is for its owner alone.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    write(draft.as_file_mut())?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    File::open(folder)?.sync_all()
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_keeps_its_mode_and_a_failed_write_leaves_it_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/settings");
        let mode = || path.metadata().unwrap().permissions().mode() & 0o777;
        replace_file(&path, |file| file.write_all(b"first")).unwrap();
        assert_eq!(mode(), 0o600);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        replace_file(&path, |file| file.write_all(b"second")).unwrap();
        replace_file(&path, |file| file.write_all(b"half").and(Err(io::ErrorKind::StorageFull.into()))).unwrap_err();
        assert_eq!((fs::read_to_string(&path).unwrap().as_str(), mode()), ("second", 0o644));
        assert_eq!(folder.path().join("new").read_dir().unwrap().count(), 1);
    }
}
