//! Reading and outlining files once each, from disk or from a commit.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use scholion_code::{CodeIndex, Outline, fingerprint_bytes};
use scholion_model::{Result, text};
use scholion_vcs::{Blob, Checkout};

pub(crate) enum File {
    Missing,
    /// Binary or too large to parse; this is its fingerprint.
    Opaque(String),
    Text {
        text: String,
        outline: OnceCell<Outline>,
    },
}

impl File {
    pub(crate) fn exists(&self) -> bool {
        !matches!(self, Self::Missing)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }

    fn from_blob(blob: Blob) -> Self {
        match blob {
            Blob::Missing => Self::Missing,
            Blob::Large(id) => Self::Opaque(id),
            Blob::Bytes(bytes) => match text::decode(&bytes) {
                Some(text) => Self::Text { text: text.into_owned(), outline: OnceCell::new() },
                None => Self::Opaque(fingerprint_bytes(&bytes)),
            },
        }
    }
}

pub(crate) struct Files<'a> {
    pub(crate) checkout: &'a Checkout,
    /// A commit or a tree; `None` for the files on disk.
    pub(crate) revision: Option<String>,
    /// Spares parsing what the index has seen.
    pub(crate) index: Option<&'a CodeIndex>,
    read: RefCell<BTreeMap<String, Rc<File>>>,
}

impl<'a> Files<'a> {
    pub(crate) fn on_disk(checkout: &'a Checkout, index: Option<&'a CodeIndex>) -> Self {
        Self { checkout, revision: None, index, read: RefCell::default() }
    }

    /// The same repo's files at a commit or tree.
    pub(crate) fn at(&self, revision: &str) -> Self {
        Self { revision: Some(revision.to_owned()), ..Self::on_disk(self.checkout, self.index) }
    }

    /// Reads several files with one call to git.
    pub(crate) fn preload(&self, paths: &[&str]) -> Result<()> {
        let mut read = self.read.borrow_mut();
        let new: Vec<&str> = paths.iter().copied().filter(|path| !read.contains_key(*path)).collect();
        let blobs = match &self.revision {
            Some(revision) => self.checkout.read_at(revision, &new)?,
            None => new.iter().map(|path| self.checkout.read_file(path)).collect::<Result<_>>()?,
        };
        read.extend(new.into_iter().zip(blobs).map(|(path, blob)| (path.to_owned(), Rc::new(File::from_blob(blob)))));
        Ok(())
    }

    pub(crate) fn get(&self, path: &str) -> Result<Rc<File>> {
        self.preload(&[path])?;
        Ok(self.read.borrow().get(path).cloned().unwrap_or_else(|| Rc::new(File::Missing)))
    }

    /// The text and outline of `file`, which was read from `path`.
    pub(crate) fn parsed<'f>(&self, path: &str, file: &'f File) -> Option<(&'f str, &'f Outline)> {
        let File::Text { text, outline } = file else { return None };
        let parse = || self.index.map_or_else(|| Outline::of(path, text), |index| index.outline_of(path, text));
        Some((text, outline.get_or_init(parse)))
    }
}

/// Lines `first` to `last` of a text, counted from 1.
pub(crate) fn lines_of(text: &str, first: u32, last: u32) -> String {
    text.split_inclusive('\n').take(last as usize).skip((first as usize).saturating_sub(1)).collect()
}
