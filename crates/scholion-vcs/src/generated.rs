//! Telling caches, installed packages and build products from what someone wrote.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// What a `CACHEDIR.TAG` must start with. Cargo, pytest, mypy, ruff and uv all write one.
const CACHE_SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";
/// npm, pnpm and Yarn each write one of these in `node_modules` when an install ends.
const INSTALL_RECEIPTS: [&str; 4] = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

/// Each is the end of a name, and what such a file starts with when a tool made it.
const PRODUCTS: &[(&str, &[u8])] = &[
    (".o", b"\x7fELF"),
    (".o", b"\xcf\xfa\xed\xfe"),
    (".class", b"\xca\xfe\xba\xbe"),
    (".DS_Store", b"\0\0\0\x01Bud1"),
    (".coverage", b"SQLite format 3"),
    (".tsbuildinfo", b"{\""),
];

/// Tools often use these names, and so do people.
const USUAL_NAMES: &[&str] = &[
    "build",
    "dist",
    "obj",
    "target",
    "node_modules",
    "__pycache__",
    "venv",
    ".venv",
    ".tox",
    ".hypothesis",
    ".next",
    ".turbo",
    ".gradle",
    ".DS_Store",
    ".coverage",
    "Cargo.lock",
];
const USUAL_ENDINGS: &[&str] = &[".egg-info", ".pyc", ".class", ".o", ".tsbuildinfo"];

/// What `venv`, `virtualenv` and `uv` put at the top of a virtual environment.
const VENV_PARTS: [&str; 9] =
    ["bin", "include", "lib", "lib64", "share", "pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG"];

/// Whether a tool has marked the folder as its own, so that it can make all of it again.
///
/// A virtual environment may be made in a folder of source, so only its parts count.
pub(crate) fn is_tool_folder(folder: &Path) -> bool {
    (starts_with(&folder.join("CACHEDIR.TAG"), CACHE_SIGNATURE) && !is_venv(folder))
        || (name_of(folder).ends_with(".egg-info") && folder.join("PKG-INFO").is_file())
        || installed_at(folder).is_some()
}

pub(crate) fn is_venv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() && folder.join("bin/python").symlink_metadata().is_ok()
}

fn venv_around(path: &Path) -> Option<&Path> {
    path.parent().filter(|parent| VENV_PARTS.contains(&name_of(path)) && is_venv(parent))
}

/// When a package manager last finished with the folder. A file that is newer was patched by someone.
pub(crate) fn installed_at(folder: &Path) -> Option<SystemTime> {
    let modified = |file: PathBuf| file.metadata().ok()?.modified().ok();
    if let Some(venv) = venv_around(folder) {
        let packages = children(&venv.join("lib")).flat_map(|python| package_lists(&python.join("site-packages")));
        let last = packages.chain([venv.join("pyvenv.cfg"), venv.join("bin/activate")]).filter_map(modified).max();
        // The other shells' scripts are written just after `activate`.
        return last.map(|last| last + Duration::from_secs(1));
    }
    let receipts = INSTALL_RECEIPTS.iter().filter(|_| name_of(folder) == "node_modules");
    receipts.filter_map(|name| modified(folder.join(name))).max()
}

/// pip lists the files of each package that it has installed in the folder.
fn package_lists(folder: &Path) -> Vec<PathBuf> {
    let packages = children(folder).filter(|child| name_of(child).ends_with(".dist-info"));
    packages.map(|package| package.join("RECORD")).filter(|list| list.is_file()).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Tools keep their caches in subfolders, so a file at the top of one may be someone's note.
pub(crate) fn is_loose_in_cache(file: &Path) -> bool {
    let name = name_of(file);
    let is_tools_own = name.starts_with('.') || matches!(name, "CACHEDIR.TAG" | "README.md");
    !is_tools_own && file.with_file_name("CACHEDIR.TAG").is_file()
}

/// Returns whether the folder holds installed packages or a cache, as far as that matters for leaving it out of a
/// commit.
pub(crate) fn holds_packages(folder: &Path) -> bool {
    matches!(name_of(folder), "node_modules" | "__pycache__")
        || is_tool_folder(folder)
        || !package_lists(folder).is_empty()
}

pub(crate) fn is_build_product(file: &Path) -> bool {
    let name = name_of(file);
    let is_bytecode = name.ends_with(".pyc") && file.parent().map(name_of) == Some("__pycache__");
    is_bytecode
        || venv_around(file).is_some()
        || PRODUCTS.iter().any(|(ending, start)| name.ends_with(ending) && starts_with(file, start))
}

/// Returns whether the name alone suggests that a tool made it, which proves nothing.
pub(crate) fn has_usual_name(path: &Path) -> bool {
    let name = name_of(path);
    USUAL_NAMES.contains(&name) || USUAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

fn starts_with(file: &Path, expected: &[u8]) -> bool {
    let mut start = vec![0; expected.len()];
    // Opening a named pipe would wait for ever.
    file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == expected
}
