//! The files and symbols that a piece of prose names.

use std::collections::BTreeMap;

use scholion_code::{Field, Lookup, SymbolKind, View, file_name, has_symbols};
use scholion_model::{AnchorSpec, FailedPart, Result};
use scholion_pack::PathRole;

const MOST: usize = 8;

pub(crate) struct Mentions<'a> {
    view: &'a View<'a>,
    by_name: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Mentions<'a> {
    pub(crate) fn new(view: &'a View<'a>) -> Self {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        view.paths().zip(0..).for_each(|(path, file)| by_name.entry(file_name(path)).or_default().push(file));
        Self { view, by_name }
    }

    /// A name that fits several places names none, and a file gives way to its symbols. `own` is the text's file.
    pub(crate) fn in_text(&self, text: &str, own: &str) -> Result<Vec<AnchorSpec>> {
        let (mut files, mut names, mut specs) = (Vec::new(), Vec::new(), Vec::new());
        for (piece, at) in text.split('`').zip(0..) {
            let is_code = at % 2 == 1 && !piece.contains([' ', '\n']);
            for word in piece
                .split(|c: char| c.is_whitespace() || "\"'[]<>,;*".contains(c))
                .flat_map(|word| word.split_inclusive('('))
            {
                let is_call = word.ends_with('(');
                let word = word.trim_end_matches(['(', ')', '.', ':', '!', '?']).trim_start_matches("./");
                let (path, name) =
                    word.split_once([':', '#']).map_or((word, ""), |(path, name)| (path, name.trim_start_matches(':')));
                match self.file(path).filter(|&file| self.view.path(file) != own) {
                    Some(file) => {
                        files.push(file);
                        specs.extend(self.symbol_in(file, &name.replace("::", "."))?);
                    }
                    None if is_code || is_call || is_identifier(word) => {
                        names.push(word.replace("::", ".").replace('#', "."))
                    }
                    None => {}
                }
            }
        }
        for name in names.iter().take(64) {
            specs.extend(self.symbol(name, &files)?);
        }
        for path in files.into_iter().map(|file| self.view.path(file)) {
            specs.extend(specs.iter().all(|spec| spec.path != path).then(|| AnchorSpec {
                path: path.to_owned(),
                symbol: None,
                line: None,
            }));
        }
        Ok(first_of(specs))
    }

    /// Returns the code that a change touched, as far as it is still there; product code if there is any.
    pub(crate) fn of_parts(&self, parts: &[FailedPart]) -> Result<Vec<AnchorSpec>> {
        let (mut symbols, mut files) = (Vec::new(), Vec::new());
        for part in parts {
            let file = self
                .view
                .file(&part.path)
                .or_else(|| self.file(file_name(&part.path)).filter(|_| has_symbols(&part.path)));
            let Some(file) = file else { continue };
            symbols.extend(self.symbol_in(file, part.symbol.as_deref().unwrap_or(""))?);
            files.push(AnchorSpec { path: self.view.path(file).to_owned(), symbol: None, line: None });
        }
        files.retain(|file| symbols.iter().all(|symbol| symbol.path != file.path));
        let is_product = |spec: &AnchorSpec| has_symbols(&spec.path) && PathRole::of(&spec.path) == PathRole::Product;
        let (product, others): (Vec<_>, Vec<_>) = symbols.into_iter().chain(files).partition(is_product);
        Ok(first_of(if product.is_empty() { others } else { product }))
    }

    /// Finds a file by its path or the end of it.
    fn file(&self, typed: &str) -> Option<usize> {
        let is_path = typed.contains(['/', '.']) || typed.ends_with("file");
        let ends_so =
            |file: &&usize| self.view.path(**file).strip_suffix(typed).is_some_and(|rest| rest.ends_with('/'));
        let by_end = || match *self.by_name.get(file_name(typed))?.iter().filter(ends_so).collect::<Vec<_>>() {
            [file] => Some(*file),
            _ => None,
        };
        self.view.file(typed).or_else(by_end).filter(|_| is_path)
    }

    fn symbol_in(&self, file: usize, name: &str) -> Result<Option<AnchorSpec>> {
        let outline = self.view.outline(file)?;
        let name = match name.trim_start_matches('L').parse() {
            Ok(line) => outline.position_at(line).map(|at| outline.symbols[at].name.clone()),
            Err(_) if let Lookup::Found(name) = outline.find(name) => Some(name),
            Err(_) => None,
        };
        Ok(name.map(|name| AnchorSpec { path: self.view.path(file).to_owned(), symbol: Some(name), line: None }))
    }

    fn symbol(&self, name: &str, named_files: &[usize]) -> Result<Option<AnchorSpec>> {
        let docs = self.view.with_name(Field::Defines, name.rsplit('.').next().unwrap_or(name))?;
        let mut found = Vec::new();
        for doc in docs.into_iter().filter(|&doc| self.view.docs()[doc].kind != Some(SymbolKind::Heading)).take(200) {
            let (file, path) = (self.view.file_of(doc), self.view.path(self.view.file_of(doc)));
            let Some(spec) = self.symbol_in(file, name)? else { continue };
            // `os.getcwd` is not our `getcwd`, unless ours is in a module of that name.
            let module =
                name.strip_suffix(spec.symbol.as_deref().unwrap_or("")).and_then(|start| start.rsplit('.').nth(1));
            if module.is_none_or(|module| path.split(['/', '.']).any(|part| part == module)) {
                let is_aside = self.view.docs()[doc].is_test || PathRole::of(path) != PathRole::Product;
                found.push(((!named_files.contains(&file), is_aside), spec));
            }
        }
        let best = found.iter().map(|(rank, _)| *rank).min();
        let mut found =
            first_of(found.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, spec)| spec).collect());
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}

/// No plain word looks like this.
fn is_identifier(word: &str) -> bool {
    let is_humped = word.chars().zip(word.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    word.len() > 3 && (is_humped || word.contains(['_', '.', ':']))
}

fn first_of(specs: Vec<AnchorSpec>) -> Vec<AnchorSpec> {
    let mut first = Vec::new();
    for spec in specs {
        if first.len() < MOST && !first.contains(&spec) {
            first.push(spec);
        }
    }
    first
}
