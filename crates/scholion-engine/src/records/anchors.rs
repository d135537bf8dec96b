//! From an anchor as typed to the code it points at.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use scholion_code::{Excerpt, FINGERPRINT_VERSION, Lookup, fingerprint_bytes};
use scholion_model::{Anchor, AnchorSpec, Error, Form, Result, secrets, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::names::alike;
use crate::repos::files::{File, Files};
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;

/// The text of anchored code, by its hash.
pub(crate) type Snippets = BTreeMap<String, String>;

pub(crate) struct Resolver<'a> {
    cx: &'a Context,
    working_copy: &'a WorkingCopy,
    disk: &'a Files<'a>,
    base: Option<Files<'a>>,
    /// The caller's own checkout, which is not the working copy's when it works on a task from outside.
    caller: Option<Checkout>,
    pub(crate) snippets: Snippets,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(cx: &'a Context, working_copy: &'a WorkingCopy, disk: &'a Files<'a>) -> Result<Self> {
        let caller = location::folder_checkout(cx).filter(|caller| caller.shares_repo_with(&working_copy.checkout));
        Ok(Self {
            cx,
            working_copy,
            disk,
            base: working_copy.base()?.map(|base| disk.at(base)),
            caller,
            snippets: Snippets::new(),
        })
    }

    /// Finds the file, and the full name of the symbol. A symbol that is not there falls back to the file.
    pub(crate) fn resolve(&self, typed: &str) -> Result<AnchorSpec> {
        let (spec, doubt) = self.look_up(typed)?;
        doubt.iter().for_each(|doubt| self.cx.warn(format!("{doubt}, so the whole file is used")));
        Ok(spec)
    }

    /// Like [`Self::resolve`], but hands back the reason for a fallback.
    pub(crate) fn look_up(&self, typed: &str) -> Result<(AnchorSpec, Option<String>)> {
        let (spec, files) = self.find_file(typed)?;
        let whole_file = |doubt: String| Ok((AnchorSpec { symbol: None, line: None, ..spec.clone() }, Some(doubt)));
        let (path, file) = (&spec.path, files.get(&spec.path)?);
        if let File::Private(private) = &*file {
            // The fingerprint of one short line could be turned back into its text by trying.
            return match spec.symbol.as_ref().and_then(|name| private.find(path, name)) {
                Some(name) => Ok((AnchorSpec { symbol: Some(name), ..spec }, None)),
                None if spec.symbol.is_none() && spec.line.is_none() => Ok((spec, None)),
                None => whole_file(format!("git ignores or encrypts {path}")),
            };
        }
        match (&spec.symbol, spec.line, spec.symbol.is_some().then(|| files.parsed(path, &file)).flatten()) {
            (Some(name), _, parsed) => match parsed.map_or(Lookup::Missing, |(_, outline)| outline.find(name)) {
                Lookup::Found(name) => Ok((AnchorSpec { symbol: Some(name), ..spec }, None)),
                Lookup::Ambiguous(names) => {
                    whole_file(format!("`{name}` in {path} could be {}", text::listed(&names, 5)))
                }
                Lookup::Missing => match self.deleted_symbol(path, name)? {
                    Some(name) => Ok((AnchorSpec { symbol: Some(name), ..spec }, None)),
                    None => {
                        let symbols = parsed.iter().flat_map(|(_, outline)| &outline.symbols);
                        let guess = alike(name, symbols.map(|symbol| symbol.name.as_str()))
                            .map_or(String::new(), |other| format!(" (did you mean `{other}`?)"));
                        whole_file(format!("{path} has no symbol `{}`{guess}", text::cut_at_word(name, 100)))
                    }
                },
            },
            (None, Some(line), _) => {
                match files.parsed(path, &file).filter(|(text, _)| line_of(text, line).is_some()) {
                    Some((_, outline)) if let Some(at) = outline.position_at(line) => {
                        Ok((AnchorSpec { symbol: Some(outline.symbols[at].name.clone()), line: None, ..spec }, None))
                    }
                    Some((text, _)) if line_of(text, line) != Some("") => Ok((spec, None)),
                    _ => whole_file(format!("{path} has nothing on line {line}")),
                }
            }
            (None, None, _) => Ok((spec, None)),
        }
    }

    /// A record may well be about code that its writer has just removed.
    fn deleted_symbol(&self, path: &str, name: &str) -> Result<Option<String>> {
        let Some(base) = self.base.as_ref().filter(|_| self.may_differ(path)) else { return Ok(None) };
        Ok(match base.parsed(path, &*base.get(path)?).map(|(_, outline)| outline.find(name)) {
            Some(Lookup::Found(name)) => Some(name),
            _ => None,
        })
    }

    fn find_file(&self, typed: &str) -> Result<(AnchorSpec, &Files<'a>)> {
        let shown = text::cut_at_word(&text::one_line(typed), 200).into_owned();
        let readings = AnchorSpec::readings(typed).into_iter().filter(|spec| !spec.path.contains(['\0', '\n']));
        let specs: Vec<AnchorSpec> = readings
            .flat_map(|spec| {
                self.repo_paths(&spec.path).into_iter().map(move |path| AnchorSpec { path, ..spec.clone() })
            })
            .collect();
        if specs.is_empty() {
            return Err(Error::bad_input(
                format!("anchor `{shown}` is not a path inside the repo"),
                "write it as path, path:Symbol or path:LINE",
            ));
        }
        for files in std::iter::once(self.disk).chain(&self.base) {
            for spec in &specs {
                let is_folder = spec.symbol.is_none() && spec.line.is_none() && is_folder(self.disk, &spec.path);
                if is_folder || files.get(&spec.path)?.exists() {
                    return Ok((spec.clone(), files));
                }
            }
        }
        let name = specs.last().and_then(|spec| Path::new(&spec.path).file_name());
        let known =
            self.working_copy.status.head.as_ref().map(|head| self.working_copy.checkout.files_at(head)).transpose()?;
        let mut alike: Vec<String> = known.into_iter().flatten().map(|entry| entry.path).collect();
        alike.retain(|path| Path::new(path).file_name().zip(name).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)));
        let hint = match alike.is_empty() {
            true => "give the path from the top of the repo, or leave the anchor out".to_owned(),
            false => format!("did you mean {}?", text::listed(&alike, 3)),
        };
        Err(Error::not_found(
            format!("anchor `{shown}` names no file in {}", self.working_copy.checkout.root.display()),
            hint,
        ))
    }

    /// What `typed` may mean as a path from the top of the repo: from the caller's folder first, then from the top.
    fn repo_paths(&self, typed: &str) -> Vec<String> {
        let folder = self.cx.caller.folder.as_ref().and_then(|folder| folder.canonicalize().ok());
        let roots = || std::iter::once(&self.working_copy.checkout).chain(&self.caller).map(|checkout| &checkout.root);
        let within = |path: &Path| roots().find_map(|root| path.strip_prefix(root).ok()).map(Path::to_owned);
        let mut found = Vec::new();
        for typed in [PathBuf::from(typed), PathBuf::from(typed.replace('\\', "/"))] {
            if typed.is_absolute() {
                let real = typed.parent().and_then(|parent| parent.canonicalize().ok()).zip(typed.file_name());
                found.extend(within(&typed).or_else(|| real.and_then(|(parent, name)| within(&parent.join(name)))));
            } else if !typed.as_os_str().is_empty() {
                found.extend(folder.as_deref().and_then(within).map(|inside| inside.join(&typed)));
                found.push(typed);
            }
        }
        found.iter().filter_map(|path| normalised(path)).collect()
    }

    fn may_differ(&self, path: &str) -> bool {
        let status = &self.working_copy.status;
        self.working_copy.base().ok().flatten() != status.head.as_deref()
            || status.changed.binary_search(&PathBuf::from(path)).is_ok()
    }

    /// Reads the base's version of these anchors' files with one call to git.
    pub(crate) fn preload<'s>(&self, specs: impl Iterator<Item = &'s AnchorSpec>) -> Result<()> {
        let mut paths: Vec<&str> = specs.map(|spec| spec.path.as_str()).filter(|path| self.may_differ(path)).collect();
        paths.sort_unstable();
        paths.dedup();
        self.base.iter().try_for_each(|base| base.preload(&paths))
    }

    /// The anchor with its code as it is now and as it was at the base.
    pub(crate) fn anchor(&mut self, spec: &AnchorSpec) -> Result<Anchor> {
        let written = excerpt(self.disk, spec)?;
        let base = match &self.base {
            Some(base) if self.may_differ(&spec.path) => Some(excerpt(base, spec)?),
            _ => None,
        };
        let mut keep = |excerpt: Excerpt| {
            let snippet = (!excerpt.text.is_empty()).then(|| fingerprint_bytes(excerpt.text.as_bytes()));
            self.snippets.extend(snippet.clone().map(|hash| (hash, secrets::redact(&excerpt.text).replace('\0', ""))));
            Form { fingerprint: excerpt.fingerprint, snippet, shape: excerpt.shape }
        };
        let written = written.map(&mut keep);
        let base = base.map_or_else(|| written.clone(), |base| base.map(keep));
        Ok(Anchor {
            path: spec.path.clone(),
            symbol: spec.symbol.clone(),
            line: spec.line,
            version: FINGERPRINT_VERSION,
            written,
            base,
            head: self.working_copy.status.head.clone(),
            earlier: Vec::new(),
        })
    }
}

/// Returns the code that `spec` points at, if it is there. Of a private file there is only the fingerprint.
pub(crate) fn excerpt(files: &Files<'_>, spec: &AnchorSpec) -> Result<Option<Excerpt>> {
    let file = files.get(&spec.path)?;
    let without_text =
        |fingerprint: &str| Excerpt { fingerprint: fingerprint.to_owned(), shape: None, text: String::new() };
    Ok(match (&*file, spec.line) {
        (File::Missing, _) => is_folder(files, &spec.path).then(|| without_text("folder")),
        (File::Opaque(fingerprint), _) => Some(without_text(fingerprint)),
        (File::Private(_), Some(line)) => {
            file.line_fingerprints().get((line as usize).wrapping_sub(1)).map(|it| without_text(it))
        }
        (File::Private(private), None) => {
            private.fingerprint(&spec.path, spec.symbol.as_deref()).map(|it| without_text(&it))
        }
        (File::Text { text, .. }, Some(line)) => line_of(text, line).map(|line| Excerpt {
            fingerprint: fingerprint_bytes(line.as_bytes()),
            shape: None,
            text: line.to_owned(),
        }),
        (File::Text { .. }, None) => {
            files.parsed(&spec.path, &file).and_then(|(text, outline)| outline.excerpt(text, spec.symbol.as_deref()))
        }
    })
}

/// The line that a line anchor's text is on now, the nearest if there are several.
pub(crate) fn line_now(anchor: &Anchor, file: &File) -> Option<u32> {
    let is_its = |line: &String| anchor.forms().any(|form| form.fingerprint == *line);
    let lines = file.line_fingerprints().into_iter().zip(1_u32..);
    let numbers = lines.filter(|(line, _)| is_its(line)).map(|(_, number)| number);
    numbers.min_by_key(|number| anchor.line.map(|line| line.abs_diff(*number)))
}

fn line_of(text: &str, line: u32) -> Option<&str> {
    text.lines().nth((line as usize).checked_sub(1)?).map(str::trim)
}

fn is_folder(files: &Files<'_>, path: &str) -> bool {
    files.checkout.root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

/// Resolves `.` and `..`. Returns `None` if the path leaves the repo or enters git's own folder.
pub(crate) fn normalised(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(part) if part != ".git" => parts.push(part.to_str()?),
            Component::ParentDir => _ = parts.pop()?,
            Component::CurDir => {}
            _ => return None,
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}
