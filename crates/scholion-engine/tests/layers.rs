//! The engine's layers stay in order, and no crate has a cycle between its modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// Each uses only those after it. `docs/architecture.md` draws the same order.
const LAYERS: &[&[&str]] = &[
    &["outage"],
    &["operations"],
    &["engine"],
    &["describe", "hooks", "dashboard"],
    &["ops"],
    &["packs"],
    &["transcripts"],
    &["records"],
    &["workspaces"],
    &["repos"],
    &["context"],
];
/// These modules of `workspaces` change a task or its files.
const WRITERS: &[&str] = &["checkpoints", "create", "gate", "landed", "outdated", "prepare", "removal", "saved"];

/// A module is known by its path from the top of its crate.
type Name = Vec<String>;
/// This maps each module, such as `ops::merge`, to those that it uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

#[test]
fn each_layer_of_the_engine_uses_only_those_below_it() {
    let depth = |module: &str| LAYERS.iter().position(|names| names.contains(&layer_of(module))).expect(module);
    let mut faults = Vec::new();
    for (from, used) in graph_of(Path::new("src")).iter().filter(|(from, _)| !from.is_empty()) {
        let breaks_order = |to: &&String| layer_of(to) != layer_of(from) && depth(to) <= depth(from);
        faults.extend(used.iter().filter(breaks_order).map(|to| format!("{from} uses {to}")));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_dashboard_uses_nothing_that_changes_a_task() {
    for (from, used) in graph_of(Path::new("src")).iter().filter(|(from, _)| layer_of(from) == "dashboard") {
        for writer in WRITERS {
            assert!(!used.contains(&format!("workspaces::{writer}")), "{from} uses {writer}");
        }
    }
}

#[test]
fn no_crate_has_a_cycle_between_modules() {
    let mut faults = Vec::new();
    for folder in Path::new("..").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let graph = graph_of(&folder.join("src"));
        for (from, used) in &graph {
            let in_a_cycle = used.iter().filter(|to| reachable(&graph, to).contains(from));
            faults.extend(in_a_cycle.map(|to| format!("{}: `{from}` uses `{to}`", folder.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

fn layer_of(module: &str) -> &str {
    module.split("::").next().unwrap_or(module)
}

fn reachable<'a>(graph: &'a Graph, start: &str) -> BTreeSet<&'a String> {
    let (mut seen, mut unread) = (BTreeSet::new(), Vec::from_iter(&graph[start]));
    while let Some(module) = unread.pop() {
        if seen.insert(module) {
            unread.extend(&graph[module]);
        }
    }
    seen
}

/// What one file names, outside its tests.
#[derive(Default)]
struct Module {
    /// Each imported name has the path that it stands for.
    imports: BTreeMap<String, Name>,
    /// A name that is only passed on with `pub use` is not among these.
    paths: Vec<Name>,
}

fn graph_of(source: &Path) -> Graph {
    let mut modules = BTreeMap::new();
    read_modules(source, Name::new(), &mut modules);
    assert!(modules.len() > 1, "{} has no modules", source.display());
    let used_by = |(name, module): (&Name, &Module)| {
        let used = module.paths.iter().filter_map(|path| resolve(&modules, name, path)).filter(|used| used != name);
        (name.join("::"), used.map(|used| used.join("::")).collect())
    };
    modules.iter().map(used_by).collect()
}

fn read_modules(folder: &Path, name: Name, modules: &mut BTreeMap<Name, Module>) {
    let is_library = folder.join("lib.rs").exists();
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let inner = [name.clone(), vec![stem.clone()]].concat();
        if path.is_dir() {
            read_modules(&path, inner, modules);
        } else if path.extension().is_some_and(|end| end == "rs") && !stem.starts_with("test") {
            let file = syn::parse_file(&fs::read_to_string(&path).expect("it is text")).expect("it is Rust");
            let mut module = Module::default();
            module.visit_file(&file);
            let is_folders_own = stem == "mod" || stem == "lib" || (stem == "main" && !is_library);
            modules.insert(if is_folders_own { name.clone() } else { inner }, module);
        }
    }
}

/// Returns the module that defines what `path` names in the module `from`, unless that is in another crate.
fn resolve(modules: &BTreeMap<Name, Module>, from: &Name, path: &[String]) -> Option<Name> {
    let mut at = from.clone();
    for (position, part) in path.iter().enumerate() {
        let child = [at.clone(), vec![part.clone()]].concat();
        let imported = modules.get(&at)?.imports.get(part).filter(|import| import[0] != *part);
        match part.as_str() {
            "crate" => at.clear(),
            "super" => _ = at.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if let Some(import) = imported => {
                return resolve(modules, &at, &[import, &path[position + 1..]].concat());
            }
            _ => return (position > 0).then_some(at),
        }
    }
    Some(at)
}

impl Module {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: Name, is_passed_on: bool) {
        let (ident, name) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_passed_on);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, path.clone(), is_passed_on));
            }
            syn::UseTree::Glob(_) => return self.paths.extend((!is_passed_on).then_some(path)),
            syn::UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
            syn::UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
        };
        path.push(ident.to_string());
        self.imports.insert(name.to_string(), path.clone());
        self.paths.extend((!is_passed_on).then_some(path));
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Name::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    /// `pub(crate)` holds a path, and uses nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}
