//! From an anchor as typed to the code it points at.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use scholion_code::{Excerpt, FINGERPRINT_VERSION, Lookup, Outline, Overload, Symbol, fingerprint_bytes};
use scholion_model::{Anchor, AnchorSpec, Error, Form, Result, secrets, text};
use scholion_vcs::{Checkout, Status};

use crate::context::Context;
use crate::context::names::alike;
use crate::records::code_now::{excerpt, is_folder};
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
    /// These files were named in another worktree, or were read from git because they cannot be seen on disk.
    stand_ins: Files<'a>,
    /// Each of those has the commit that it was read at.
    stand_in_heads: RefCell<BTreeMap<String, Option<String>>>,
    /// This is read if the working copy has only its head, and a file cannot be compared as text.
    whole_status: OnceCell<Option<Status>>,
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
            stand_ins: Files::on_disk(disk.checkout, disk.index),
            stand_in_heads: RefCell::default(),
            whole_status: OnceCell::new(),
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
        if spec.symbol.is_none() && spec.line.is_none() {
            return Ok((spec, None));
        }
        let no_outline = Outline::default();
        let (text, outline) = files.parsed_for_anchors(path, &file).unwrap_or(("", &no_outline));
        let on = |name: &str, one: Option<&Symbol>| {
            let line = one.filter(|one| outline.is_overload(one)).map(|one| one.line);
            Ok((AnchorSpec { path: path.clone(), symbol: Some(name.to_owned()), line }, None))
        };
        let Some(typed) = &spec.symbol else {
            let line = spec.line.unwrap_or(0);
            let written = (line as usize).checked_sub(1).and_then(|at| text.lines().nth(at));
            return match (written, outline.code_at(line)) {
                (Some(_), Some(symbol)) => on(&symbol.name, Some(symbol)),
                (Some(written), None) if !written.trim().is_empty() => Ok((spec.clone(), None)),
                _ => whole_file(format!("{path} has nothing on line {line}")),
            };
        };
        match outline.find(typed) {
            Lookup::Found(name) => on(&name, outline.overload_for(&name, typed)),
            Lookup::Ambiguous(names) => whole_file(format!("`{typed}` in {path} could be {}", text::listed(&names, 5))),
            Lookup::Missing if let Some(name) = self.deleted_symbol(path, typed)? => on(&name, None),
            Lookup::Missing => {
                let guess = alike(typed, outline.all().map(|symbol| symbol.name.as_str()))
                    .map_or(String::new(), |other| format!(" (did you mean `{other}`?)"));
                whole_file(format!("{path} has no symbol `{}`{guess}", text::cut_at_word(typed, 100)))
            }
        }
    }

    /// A record may well be about code that its writer has just removed.
    fn deleted_symbol(&self, path: &str, name: &str) -> Result<Option<String>> {
        let Some(base) = self.base.as_ref().filter(|_| self.may_differ(path)) else { return Ok(None) };
        Ok(match base.parsed_for_anchors(path, &*base.get(path)?).map(|(_, outline)| outline.find(name)) {
            Some(Lookup::Found(name)) => Some(name),
            _ => None,
        })
    }

    /// Returns each place in the repo that `typed` may mean, with the other worktree that it leads into, if any.
    pub(crate) fn readings(&self, typed: &str) -> Vec<(AnchorSpec, Option<Checkout>)> {
        let mut specs = Vec::new();
        for spec in AnchorSpec::readings(typed).into_iter().filter(|spec| !spec.path.contains(['\0', '\n'])) {
            let places = self.repo_paths(&spec.path).into_iter();
            specs.extend(places.map(|(path, worktree)| (AnchorSpec { path, ..spec.clone() }, worktree)));
        }
        specs
    }

    fn find_file(&self, typed: &str) -> Result<(AnchorSpec, &Files<'a>)> {
        let shown = text::cut_at_word(&text::one_line(typed), 200).into_owned();
        let specs = self.readings(typed);
        if specs.is_empty() {
            return Err(Error::bad_input(
                format!("anchor `{shown}` is not a path inside the repo"),
                "write it as path, path:Symbol or path:LINE",
            ));
        }
        for (spec, worktree) in &specs {
            let there = worktree.as_ref().map(|worktree| Files::on_disk(worktree, None));
            let files = there.as_ref().unwrap_or(self.disk);
            if spec.symbol.is_none() && spec.line.is_none() && is_folder(files, &spec.path) {
                return Ok((spec.clone(), self.disk));
            }
            if files.get(&spec.path)?.exists() {
                if let Some(worktree) = worktree {
                    self.stand_in(&spec.path, files, worktree.commit_of("HEAD")?)?;
                }
                return Ok((spec.clone(), self.written(&spec.path)?));
            }
        }
        for (spec, _) in &specs {
            let files = [self.written(&spec.path)?].into_iter().chain(&self.base);
            for files in files {
                if files.get(&spec.path)?.exists() {
                    return Ok((spec.clone(), files));
                }
            }
        }
        let name = specs.last().and_then(|(spec, _)| Path::new(&spec.path).file_name());
        if let Some(unseen) = specs.last().map(|(spec, _)| self.disk.why_unseen(&spec.path)).transpose()?.flatten() {
            let hint = "anchor it where the code can be read, or leave the anchor out";
            return Err(Error::not_found(format!("anchor `{shown}` is {}", unseen.place()), hint));
        }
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

    fn stand_in(&self, path: &str, from: &Files<'_>, head: Option<String>) -> Result<()> {
        self.stand_ins.put(path, from.get(path)?);
        self.stand_in_heads.borrow_mut().insert(path.to_owned(), head);
        Ok(())
    }

    /// Returns the files that hold the writer's version of `path`.
    fn written(&self, path: &str) -> Result<&Files<'a>> {
        let has_stand_in = || self.stand_in_heads.borrow().contains_key(path);
        if let Some(head) = &self.working_copy.status.head
            && !has_stand_in()
            && self.disk.why_unseen(path)?.is_some()
        {
            self.stand_in(path, &self.disk.at(head), Some(head.clone()))?;
        }
        Ok(if has_stand_in() { &self.stand_ins } else { self.disk })
    }

    /// Returns what `typed` may mean as a path from the top of the repo: from the caller's folder first, then from the
    /// top. Each comes with the worktree that it leads into, if that is not the caller's.
    fn repo_paths(&self, typed: &str) -> Vec<(String, Option<Checkout>)> {
        let folder = self.cx.caller.folder.as_ref().and_then(|folder| folder.canonicalize().ok());
        let mut full_paths = Vec::new();
        for typed in [PathBuf::from(typed), PathBuf::from(typed.replace('\\', "/"))] {
            if typed.is_absolute() {
                let real = typed.parent().and_then(|parent| parent.canonicalize().ok()).zip(typed.file_name());
                full_paths
                    .extend([Some(typed.clone()), real.map(|(parent, name)| parent.join(name))].into_iter().flatten());
            } else if !typed.as_os_str().is_empty() {
                full_paths
                    .extend(folder.iter().chain([&self.working_copy.checkout.root]).map(|from| from.join(&typed)));
            }
        }
        let mut found: Vec<_> = full_paths.iter().filter_map(|full| self.in_its_worktree(full)).collect();
        found.dedup();
        found
    }

    fn in_its_worktree(&self, full: &Path) -> Option<(String, Option<Checkout>)> {
        let own = &self.working_copy.checkout;
        let is_of_this_repo =
            |other: &Checkout| other.shares_repo_with(own) && (*other == own.main() || other.is_linked_both_ways());
        full.ancestors().skip(1).find_map(|top| {
            let is_own = top == own.root || self.caller.as_ref().is_some_and(|caller| top == caller.root);
            let worktree = if is_own { None } else { Some(Checkout::at(top).filter(is_of_this_repo)?) };
            let worktree = worktree.filter(|other| other != own && Some(other) != self.caller.as_ref());
            let path = normalised(full.strip_prefix(top).ok()?)?;
            Some((worktree.as_ref().unwrap_or(own).spelling_of(&path).unwrap_or(path), worktree))
        })
    }

    fn may_differ(&self, path: &str) -> bool {
        let status = &self.working_copy.status;
        self.working_copy.base().ok().flatten() != status.head.as_deref()
            || self.stand_in_heads.borrow().contains_key(path)
            || self.is_edited(path)
    }

    /// Call it only while the base is `HEAD`.
    fn is_edited(&self, path: &str) -> bool {
        let is_among = |status: &Status| status.changed.binary_search(&PathBuf::from(path)).is_ok();
        if !self.working_copy.has_only_head {
            return is_among(&self.working_copy.status);
        }
        let [now, then] = [Some(self.disk), self.base.as_ref()].map(|files| files?.get(path).ok());
        match [&now, &then].map(|file| file.as_ref()?.text()) {
            [Some(now), Some(then)] => now != then,
            _ => {
                self.whole_status.get_or_init(|| self.working_copy.checkout.status().ok()).as_ref().is_none_or(is_among)
            }
        }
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
        let written = excerpt(self.written(&spec.path)?, spec)?;
        let base = self.may_differ(&spec.path).then(|| self.at_base(spec, written.as_ref())).transpose()?;
        let mut keep = |excerpt: Excerpt| {
            let snippet = (!excerpt.text.is_empty()).then(|| fingerprint_bytes(excerpt.text.as_bytes()));
            self.snippets.extend(snippet.clone().map(|hash| (hash, secrets::redact(&excerpt.text).replace('\0', ""))));
            Form { fingerprint: excerpt.fingerprint, snippet, shape: excerpt.shape }
        };
        let written = written.map(&mut keep);
        let base = base.filter(|_| self.base.is_some()).map_or_else(|| written.clone(), |base| base.map(keep));
        let head = self.stand_in_heads.borrow().get(&spec.path).cloned();
        Ok(Anchor {
            path: spec.path.clone(),
            symbol: spec.symbol.clone(),
            line: spec.line,
            version: FINGERPRINT_VERSION,
            written,
            base,
            head: head.unwrap_or_else(|| self.working_copy.status.head.clone()),
            earlier: Vec::new(),
        })
    }

    /// Returns the code that `spec` points at as it was at the base, where its line may have had another number.
    pub(crate) fn at_base(&self, spec: &AnchorSpec, written: Option<&Excerpt>) -> Result<Option<Excerpt>> {
        let Some(base) = &self.base else { return Ok(None) };
        let Some((near, written)) = spec.line.zip(written) else { return excerpt(base, spec) };
        let (path, then) = (&*spec.path, base.get(&spec.path)?);
        let line = if let Some(name) = &spec.symbol {
            let now = self.written(path)?.get(path)?;
            let file = base.parsed_for_anchors(path, &now).map(|(_, outline)| outline);
            let overload = Overload { path, name, fingerprints: vec![&written.fingerprint], code: &written.text, file };
            let parsed = base.parsed_for_anchors(path, &then);
            parsed.and_then(|(text, outline)| outline.counterpart(text, &overload)).map(|symbol| symbol.line)
        } else {
            let form = Form { fingerprint: written.fingerprint.clone(), snippet: None, shape: written.shape.clone() };
            then.line_with(&form, near).or_else(|| then.line_in_place_of(&form, near))
        };
        line.map_or(Ok(None), |line| excerpt(base, &AnchorSpec { line: Some(line), ..spec.clone() }))
    }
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
