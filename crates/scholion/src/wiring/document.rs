//! A settings file that is edited in place, keeping its comments, order and layout.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use scholion_model::{Error, IoContext, Result, text};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::entry::Entry;

pub(super) struct Document {
    path: PathBuf,
    has_bom: bool,
    /// This is the text without its byte order mark. It is empty for a file that does not exist.
    original: String,
    syntax: Syntax,
    is_changed: bool,
}

enum Syntax {
    Json(CstRootNode),
    Toml(DocumentMut),
    /// One list, of its lines. Each keeps its line break.
    Lines(Vec<String>),
    /// A script, which is one value as a whole.
    Script(String),
}

impl Document {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = if path.exists() { fs::read(path).doing("read", path)? } else { Vec::new() };
        let source = String::from_utf8(bytes)
            .ok()
            .filter(|source| !source.contains('\0'))
            .ok_or_else(|| unsafe_to_edit(path, "it is not UTF-8"))?;
        let original = source.trim_start_matches('\u{feff}').to_owned();
        let syntax = match path.extension().and_then(|end| end.to_str()) {
            _ if path.ends_with("info/exclude") => {
                Syntax::Lines(original.split_inclusive('\n').map(str::to_owned).collect())
            }
            Some("rules") => Syntax::Lines(original.split_inclusive('\n').map(str::to_owned).collect()),
            Some("js") => Syntax::Script(original.clone()),
            Some("toml") => Syntax::Toml(
                original.parse().map_err(|error: toml_edit::TomlError| unsafe_to_edit(path, error.message()))?,
            ),
            _ => {
                let options = ParseOptions {
                    allow_missing_commas: false,
                    allow_loose_object_property_names: false,
                    ..ParseOptions::default()
                };
                Syntax::Json(CstRootNode::parse(&original, &options).map_err(|error| unsafe_to_edit(path, error))?)
            }
        };
        Ok(Self { path: path.to_owned(), has_bom: original.len() < source.len(), original, syntax, is_changed: false })
    }

    pub(super) fn get(&self, at: &[String]) -> Option<Value> {
        match &self.syntax {
            Syntax::Json(root) => {
                let (name, outer) = at.split_last()?;
                json_object(root, outer)?.get(name)?.value()?.to_serde_value()
            }
            Syntax::Toml(document) => {
                let whole: Value = toml_edit::de::from_document(document.clone()).ok()?;
                at.iter().try_fold(&whole, |value, key| value.get(key)).cloned()
            }
            Syntax::Lines(lines) => Some(lines.iter().map(|line| line.trim_end()).collect()),
            Syntax::Script(text) => (!text.is_empty()).then(|| text.as_str().into()),
        }
    }

    pub(super) fn has(&self, entry: &Entry) -> bool {
        self.get(&entry.at).is_some_and(|found| match found.as_array() {
            Some(items) if entry.is_item => items.contains(&entry.value),
            _ => found == entry.value,
        })
    }

    pub(super) fn add(&mut self, Entry { at, value, is_item }: &Entry) -> Result<()> {
        let outer = &at[..at.len().saturating_sub(1)];
        let name = at.last().map_or("", String::as_str);
        let added = match &mut self.syntax {
            Syntax::Json(root) => {
                let object = root
                    .object_value_or_create()
                    .and_then(|top| outer.iter().try_fold(top, |object, key| object.object_value_or_create(key)));
                object.and_then(|object| match is_item {
                    true => object.array_value_or_create(name).map(|list| _ = list.append(json_input(value))),
                    false => Some(_ = object.append(name, json_input(value))),
                })
            }
            Syntax::Toml(document) => add_toml(document, outer, name, value, *is_item),
            Syntax::Script(text) => value.as_str().map(|script| script.clone_into(text)),
            Syntax::Lines(lines) => {
                lines.last_mut().filter(|last| !last.ends_with('\n')).into_iter().for_each(|last| last.push('\n'));
                value.as_str().map(|line| lines.push(format!("{line}\n")))
            }
        };
        self.is_changed = true;
        added.ok_or_else(|| unsafe_to_edit(&self.path, format!("`{}` cannot be added to what it holds", at.join("."))))
    }

    /// Does nothing if the entry is not there just as we wrote it.
    pub(super) fn remove(&mut self, entry: &Entry) {
        if self.has(entry) {
            self.remove_at(&entry.at, entry.is_item.then_some(&entry.value));
        }
    }

    pub(super) fn remove_if_empty(&mut self, at: &[String]) {
        let is_empty = |found: Value| {
            found.as_array().is_some_and(Vec::is_empty) || found.as_object().is_some_and(serde_json::Map::is_empty)
        };
        if self.get(at).is_some_and(is_empty) {
            self.remove_at(at, None);
        }
    }

    /// Some clients add a `$version` or a `$schema` to each file that they read. Alone, it is no setting.
    pub(super) fn remove_lone_stamp(&mut self) {
        let Syntax::Json(root) = &self.syntax else { return };
        let Some(Value::Object(fields)) = root.value().and_then(|value| value.to_serde_value()) else { return };
        if fields.keys().all(|key| key == "$version" || key == "$schema") {
            fields.keys().for_each(|key| _ = self.remove_at(std::slice::from_ref(key), None));
        }
    }

    fn remove_at(&mut self, at: &[String], item: Option<&Value>) -> Option<()> {
        self.is_changed = true;
        let position = item.and_then(|item| self.get(at)?.as_array()?.iter().rposition(|other| other == item));
        match (&mut self.syntax, at.split_last()) {
            (Syntax::Script(text), _) => text.clear(),
            (Syntax::Lines(lines), _) => _ = lines.remove(position?),
            (Syntax::Json(root), Some((name, outer))) => match position {
                Some(position) => {
                    json_object(root, outer)?.array_value(name)?.elements().into_iter().nth(position)?.remove()
                }
                None => json_object(root, outer)?.get(name)?.remove(),
            },
            (Syntax::Toml(document), Some((name, outer))) => {
                let top: &mut dyn TableLike = document.as_table_mut();
                let table = outer.iter().try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut())?;
                match position {
                    Some(position) => _ = table.get_mut(name)?.as_array_mut()?.remove(position),
                    None => _ = table.remove(name),
                }
            }
            (_, None) => {}
        }
        Some(())
    }

    /// It is `None` if there is nothing to write.
    pub(super) fn changed_text(&self) -> Option<String> {
        if !self.is_changed {
            return None;
        }
        let text = match &self.syntax {
            Syntax::Json(root) => root.to_string(),
            Syntax::Toml(document) => {
                // The library ends every line in LF, and the last one too.
                let mut text = document.to_string().replace("\r\n", "\n");
                if !self.original.is_empty() && !self.original.ends_with('\n') {
                    text.truncate(text.trim_end_matches('\n').len());
                }
                if self.original.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
            }
            Syntax::Lines(lines) => lines.concat(),
            Syntax::Script(text) => text.clone(),
        };
        (text != self.original).then(|| format!("{}{text}", if self.has_bom { "\u{feff}" } else { "" }))
    }
}

pub(super) fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| meta.permissions().readonly())
}

/// The file may be a link, as to a folder of dotfiles, which must stay one.
pub(super) fn write_atomically(path: &Path, text: &str) -> Result<()> {
    let linked = || path.read_link().map_or_else(|_| path.to_owned(), |target| path.with_file_name("").join(target));
    let target = path.canonicalize().unwrap_or_else(|_| linked());
    scholion_model::replace_file(&target, |file| file.write_all(text.as_bytes())).doing("write", path)
}

pub(super) fn unsafe_to_edit(path: &Path, reason: impl ToString) -> Error {
    let message = format!("{} cannot be edited safely: {}", path.display(), text::one_line(&reason.to_string()));
    Error::bad_input(message, "fix that, then run this again")
}

fn json_object(root: &CstRootNode, at: &[String]) -> Option<CstObject> {
    at.iter().try_fold(root.object_value()?, |object, key| object.object_value(key))
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect())
        }
    }
}

fn add_toml(document: &mut DocumentMut, outer: &[String], name: &str, value: &Value, is_item: bool) -> Option<()> {
    let mut unlisted = Table::new();
    unlisted.set_implicit(true);
    let top: &mut dyn TableLike = document.as_table_mut();
    let table = outer
        .iter()
        .try_fold(top, |table, key| table.entry(key).or_insert(Item::Table(unlisted.clone())).as_table_like_mut())?;
    match value.serialize(toml_edit::ser::ValueSerializer::new()).ok()? {
        value if is_item => {
            table.entry(name).or_insert(toml_edit::value(toml_edit::Array::new())).as_array_mut()?.push(value)
        }
        toml_edit::Value::InlineTable(fields) => _ = table.insert(name, Item::Table(fields.into_table())),
        value => _ = table.insert(name, Item::Value(value)),
    }
    Some(())
}
