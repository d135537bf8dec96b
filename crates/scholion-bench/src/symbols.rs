//! How many of the definitions that Universal Ctags finds can be anchored on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scholion_code::{Lookup, Outline, Symbol};
use scholion_model::{Anchor, limits, text};
use serde_json::Value;

use crate::lab::{Lab, Result, share};

/// Look up each definition that Universal Ctags finds, by its name
///
/// It needs `ctags` on the PATH.
#[derive(clap::Args)]
pub(crate) struct Args {
    repo: PathBuf,
    /// As `ctags --list-languages` names it
    #[arg(long)]
    language: String,
    /// List each miss
    #[arg(long)]
    misses: bool,
}

/// Ctags lists these too, and they define nothing.
const NO_DEFINITIONS: &str = "package packageName namespace implementation heredoc label unknown using";
/// Inside one of these, a value is a local.
const FUNCTIONS: &str = "function method member func generator getter setter";
const VALUES: &str = "variable constant property field";

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let repo = &lab.clone_at(&args.repo, "HEAD", "repo")?;
    let flags = ["--output-format=json", "--fields=+nKZ", "--sort=no", "-R", &format!("--languages={}", args.language)];
    let mut by_file: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for line in lab.run(Path::new("ctags"), repo, &flags, b"")?.lines() {
        let tag: Value = serde_json::from_str(line)?;
        by_file.entry(field(&tag, "path").to_owned()).or_default().push(tag);
    }
    let (mut misses, [mut all, mut by_name, mut by_other_name]) = (String::new(), [0; 3]);
    for (path, mut tags) in by_file.into_iter().filter(|(path, _)| !path.ends_with(".min.js")) {
        let functions = tags.iter().filter(|tag| is_in(FUNCTIONS, tag, "kind") && field(tag, "pattern").contains('('));
        let functions: Vec<String> = functions.map(qualified_name).collect();
        tags.retain(|tag| is_definition(tag, &functions));
        let bytes = std::fs::read(repo.join(&path))?;
        let source = text::decode(&bytes).filter(|_| bytes.len() <= limits::PARSED_FILE_BYTES).unwrap_or_default();
        let outline = Outline::for_anchors(&path, &source);
        for tag in tags {
            let (name, line) = (field(&tag, "name"), tag["line"].as_u64().unwrap_or(0) as u32);
            let qualified = qualified_name(&tag);
            let names_it = |typed: &str| match outline.find(typed) {
                Lookup::Found(found) => outline.namesakes(&found).any(|symbol| symbol.holds_line(line)),
                Lookup::Ambiguous(_) | Lookup::Missing => false,
            };
            let is_it = |symbol: &Symbol| symbol.line == line && symbol.name.split('.').any(|part| part == name);
            all += 1;
            if names_it(&qualified) || names_it(name) {
                by_name += 1;
            } else if outline.all().any(|symbol| is_it(symbol) && names_it(&symbol.name)) {
                by_other_name += 1;
            } else {
                misses += &format!("{path}:{line} {} {qualified}\n", field(&tag, "kind"));
            }
        }
    }
    if all == 0 {
        return Err(format!("ctags finds no definition in {}", args.language).into());
    }
    let report = format!(
        "Anchored: {}, of which {by_other_name} under another owner than ctags gives\n",
        share(by_name + by_other_name, all)
    );
    Ok(if args.misses { misses + &report } else { report })
}

/// `functions` are the full names of those in the tag's file.
fn is_definition(tag: &Value, functions: &[String]) -> bool {
    let is_in = |list: &str, key: &str| is_in(list, tag, key);
    let (scope, code) = (field(tag, "scope"), field(tag, "pattern").trim_start_matches("/^"));
    // Ctags makes up a name for what has none.
    let is_made_up =
        |name: &str| ["__anon", "Anonymous", "anonymous", "<lambda>"].iter().any(|start| name.contains(start));
    let is_in_function = is_in(FUNCTIONS, "scopeKind")
        || functions.iter().any(|name| Anchor::holds(name, scope))
        || (is_made_up(scope) && !scope.contains("__anon"));
    // Where it does not see a callback as a function, only the indentation shows that a value is inside one.
    let is_in_callback = (scope.is_empty() || field(tag, "scopeKind") == "package") && code.starts_with([' ', '\t']);
    let is_local = is_in(VALUES, "kind") && (is_in_function || is_in_callback);
    // It takes an object for a class, and a lambda's parameter for a method.
    let is_local = is_local
        || scope.contains("<lambda>")
        || (is_in_function && field(tag, "kind") == "class" && !code.contains("class "));
    let is_import = field(tag, "kind") == "alias" && !code.contains('=') && !code.trim_start().starts_with("alias");
    tag["_type"] == "tag"
        && !is_in(NO_DEFINITIONS, "kind")
        && !is_made_up(field(tag, "name"))
        && !is_local
        && !is_import
}

fn qualified_name(tag: &Value) -> String {
    format!("{}.{}", field(tag, "scope"), field(tag, "name")).trim_start_matches('.').to_owned()
}

fn is_in(list: &str, tag: &Value, key: &str) -> bool {
    list.split(' ').any(|kind| kind == field(tag, key))
}

fn field<'a>(tag: &'a Value, key: &str) -> &'a str {
    tag[key].as_str().unwrap_or("")
}
