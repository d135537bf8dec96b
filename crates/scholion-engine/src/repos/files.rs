//! Reading and outlining files once each, from disk or from a commit.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use scholion_code::{CodeIndex, Lines, Lookup, Outline, fingerprint_bytes, has_symbols, without_context};
use scholion_model::{Code, Error, Form, Result, Unseen, text};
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
        /// This is for a file that is read for symbols only when a record is anchored inside it.
        for_anchors: OnceCell<Box<Outline>>,
    },
}

#[derive(PartialEq)]
pub(crate) struct PrivateText(String);

/// The hash of one short value could be turned back into its text by trying, so details and contexts are left out.
impl PrivateText {
    /// Returns the symbol's full name, if `typed` names exactly one.
    pub(crate) fn find(&self, path: &str, typed: &str) -> Option<String> {
        let outline = Outline::of(path, &self.0);
        match outline.find(typed) {
            Lookup::Found(name) if outline.is_symbol(&name) => Some(name),
            _ => None,
        }
    }

    /// Returns the fingerprint of a symbol, or of the whole file.
    pub(crate) fn fingerprint(&self, path: &str, symbol: Option<&str>) -> Option<String> {
        let outline = Some(Outline::of(path, &self.0)).filter(|it| symbol.is_none_or(|name| it.is_symbol(name)))?;
        outline.excerpt(&self.0, symbol).map(|code| without_context(&code.fingerprint).to_owned())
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

    fn any_text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } | Self::Private(PrivateText(text)) => Some(text),
            Self::Missing | Self::Opaque(_) => None,
        }
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.any_text().is_some_and(|text| !text.is_empty())
    }

    /// Returns the line that reads as `form` does and is no twin of it. `near` is where it was.
    pub(crate) fn line_with(&self, form: &Form, near: u32) -> Option<u32> {
        Lines::of(self.any_text()?).find(&form.fingerprint, form.shape.as_deref(), near)
    }

    /// Returns the line that stands where that of `form` stood, whatever it reads.
    pub(crate) fn line_in_place_of(&self, form: &Form, near: u32) -> Option<u32> {
        Lines::of(self.any_text()?).in_place_of(form.shape.as_deref(), near)
    }

    /// Returns the fingerprint of a symbol, or of the whole file, as the first version made it.
    pub(crate) fn first_version_fingerprint(&self, path: &str, symbol: Option<&str>) -> Option<String> {
        let text = self.any_text()?;
        Outline::as_in_version_1(path, text)
            .excerpt(text, symbol)
            .map(|code| without_context(&code.fingerprint).to_owned())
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
                    Self::Text {
                        text: text.into_owned(),
                        has_crlf,
                        outline: OnceCell::new(),
                        for_anchors: OnceCell::new(),
                    }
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
    unseen: RefCell<BTreeMap<String, Option<Unseen>>>,
}

impl<'a> Files<'a> {
    pub(crate) fn on_disk(checkout: &'a Checkout, index: Option<&'a CodeIndex>) -> Self {
        Self {
            checkout,
            revision: None,
            index,
            disk: Disk::of(checkout),
            read: RefCell::default(),
            unseen: RefCell::default(),
        }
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

    /// Like [`Self::parsed`], with all that a record can be anchored on in the file.
    pub(crate) fn parsed_for_anchors<'f>(&self, path: &str, file: &'f File) -> Option<(&'f str, &'f Outline)> {
        match file {
            File::Text { text, for_anchors, .. } if !has_symbols(path) => {
                Some((text, for_anchors.get_or_init(|| Box::new(Outline::for_anchors(path, text)))))
            }
            _ => self.parsed(path, file),
        }
    }

    /// Returns why a file on disk gives nothing, although nobody has deleted it.
    pub(crate) fn why_unseen(&self, path: &str) -> Result<Option<Unseen>> {
        if self.revision.is_some() || self.get(path)?.exists() {
            return Ok(None);
        }
        if !self.unseen.borrow().contains_key(path) {
            self.unseen.borrow_mut().insert(path.to_owned(), self.checkout.why_unseen(path)?);
        }
        Ok(self.unseen.borrow().get(path).copied().flatten())
    }

    /// Takes `file`, which was read from somewhere else, as the one at `path`.
    pub(crate) fn put(&self, path: &str, file: Rc<File>) {
        self.read.borrow_mut().insert(path.to_owned(), file);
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
