//! Reading and outlining files once each, from disk or from a commit.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use scholion_code::{CodeIndex, Lookup, Outline, fingerprint_bytes};
use scholion_model::{Code, Error, Result, text};
use scholion_vcs::{Blob, Checkout, Disk};

pub(crate) enum File {
    Missing,
    /// Binary or too large to parse; this is its fingerprint.
    Opaque(String),
    /// Git ignores or encrypts it. Its text gives fingerprints, and never leaves this module.
    Private(PrivateText),
    Text {
        /// Its lines end in LF, however they were saved.
        text: String,
        has_crlf: bool,
        outline: OnceCell<Outline>,
    },
}

#[derive(PartialEq)]
pub(crate) struct PrivateText(String);

impl PrivateText {
    /// Returns the symbol's full name, if `typed` names exactly one.
    pub(crate) fn find(&self, path: &str, typed: &str) -> Option<String> {
        match Outline::of(path, &self.0).find(typed) {
            Lookup::Found(name) => Some(name),
            Lookup::Ambiguous(_) | Lookup::Missing => None,
        }
    }

    /// Returns the fingerprint of a symbol, or of the whole file.
    pub(crate) fn fingerprint(&self, path: &str, symbol: Option<&str>) -> Option<String> {
        Outline::of(path, &self.0).excerpt(&self.0, symbol).map(|code| code.fingerprint)
    }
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

    /// Returns a fingerprint for each line, without the white space around it.
    pub(crate) fn line_fingerprints(&self) -> Vec<String> {
        let (Self::Text { text, .. } | Self::Private(PrivateText(text))) = self else { return Vec::new() };
        text.lines().map(|line| fingerprint_bytes(line.trim().as_bytes())).collect()
    }

    fn from_blob(blob: Blob) -> Self {
        match blob {
            Blob::Missing => Self::Missing,
            Blob::Large(id) => Self::Opaque(id),
            Blob::Private(bytes) => match text::decode(&bytes) {
                Some(text) => Self::Private(PrivateText(text.into_owned())),
                None => Self::Opaque(fingerprint_bytes(&bytes)),
            },
            Blob::Bytes(bytes) => match text::decode(&bytes) {
                Some(text) => {
                    let has_crlf = bytes.contains(&b'\r');
                    Self::Text { text: text.into_owned(), has_crlf, outline: OnceCell::new() }
                }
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
    disk: Disk,
    read: RefCell<BTreeMap<String, Rc<File>>>,
}

impl<'a> Files<'a> {
    pub(crate) fn on_disk(checkout: &'a Checkout, index: Option<&'a CodeIndex>) -> Self {
        Self { checkout, revision: None, index, disk: Disk::of(checkout), read: RefCell::default() }
    }

    /// Returns the same repo's files at a commit or tree.
    pub(crate) fn at(&self, revision: &str) -> Self {
        Self { revision: Some(revision.to_owned()), ..Self::on_disk(self.checkout, self.index) }
    }

    /// Reads several files with one call to git.
    pub(crate) fn preload(&self, paths: &[&str]) -> Result<()> {
        let mut read = self.read.borrow_mut();
        let new: Vec<&str> = paths.iter().copied().filter(|path| !read.contains_key(*path)).collect();
        let blobs = match &self.revision {
            Some(revision) => self.checkout.read_at(revision, &new)?,
            None => new.iter().map(|path| self.disk.read(path)).collect::<Result<_>>()?,
        };
        read.extend(new.into_iter().zip(blobs).map(|(path, blob)| (path.to_owned(), Rc::new(File::from_blob(blob)))));
        Ok(())
    }

    pub(crate) fn get(&self, path: &str) -> Result<Rc<File>> {
        self.preload(&[path])?;
        Ok(self.read.borrow().get(path).cloned().unwrap_or_else(|| Rc::new(File::Missing)))
    }

    /// Returns the text and outline of `file`, which was read from `path`.
    pub(crate) fn parsed<'f>(&self, path: &str, file: &'f File) -> Option<(&'f str, &'f Outline)> {
        let File::Text { text, outline, .. } = file else { return None };
        let parse = || self.index.map_or_else(|| Outline::of(path, text), |index| index.outline_of(path, text));
        Some((text, outline.get_or_init(parse)))
    }
}

pub(crate) fn private_file(path: &str) -> Error {
    let message = format!("git ignores or encrypts {}, so its text is never shown", text::one_line(path));
    Error::new(Code::Forbidden, message, "read the file itself, if you are meant to")
}

/// Lines `first` to `last` of a text, counted from 1.
pub(crate) fn lines_of(text: &str, first: u32, last: u32) -> String {
    text.split_inclusive('\n').take(last as usize).skip((first as usize).saturating_sub(1)).collect()
}
