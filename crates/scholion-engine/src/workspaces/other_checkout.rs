//! Noticing an environment that makes a workspace's tests run another checkout's code.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::caller::Route;

/// A file that says where an editable install is takes no more than this.
const MOST_BYTES: u64 = 1 << 16;

pub(crate) fn warn_if_environment_leads_there(cx: &Context, workspace: &Checkout) {
    // A server's variables are not its caller's.
    let variable = |name: &str| std::env::var_os(name).filter(|_| cx.caller.route != Route::Network);
    if let Some((cause, other)) = find(workspace, &variable) {
        cx.warn(format!(
            "{cause} leads to the code in {}, so tests here may run that and not the task's",
            other.display()
        ));
    }
}

/// Returns what leads to another checkout of the repo, and that checkout's folder.
fn find(workspace: &Checkout, variable: &dyn Fn(&str) -> Option<OsString>) -> Option<(String, PathBuf)> {
    let own_id = workspace.repo_id().ok().flatten();
    let other_checkout = |path: PathBuf| {
        let is_of_this_repo = |other: &Checkout| {
            other.shares_repo_with(workspace) || (own_id.is_some() && other.repo_id().ok().flatten() == own_id)
        };
        let is_package = path.iter().any(|name| name == "site-packages" || name == "node_modules");
        path.ancestors()
            .find_map(Checkout::find)
            .filter(|other| !is_package && other != workspace && is_of_this_repo(other))
            .map(|other| other.root)
    };
    let folders_in = |name: &str| {
        let list = variable(name).unwrap_or_default();
        std::env::split_paths(&list).filter(|folder| folder.is_absolute()).collect::<Vec<_>>()
    };
    for name in ["PYTHONPATH", "NODE_PATH", "RUBYLIB"] {
        if let Some(other) = folders_in(name).into_iter().find_map(other_checkout) {
            return Some((name.to_owned(), other));
        }
    }
    let first_python =
        folders_in("PATH").into_iter().find(|folder| folder.join("python").exists() || folder.join("python3").exists());
    let active = variable("VIRTUAL_ENV").or_else(|| variable("CONDA_PREFIX")).map(PathBuf::from);
    let users = variable("HOME").filter(|_| active.is_none()).map(|home| Path::new(&home).join(".local"));
    let on_path = first_python.and_then(|folder| Some(folder.parent()?.to_owned()));
    for prefix in [active, on_path, users, Some(workspace.root.join(".venv"))].into_iter().flatten() {
        if let Some(other) = editable_installs(&prefix).into_iter().find_map(other_checkout) {
            return Some((format!("an editable install in the Python environment {}", prefix.display()), other));
        }
    }
    // A package of the repo's own is a link, in `node_modules` or in a scope's folder there.
    let packages = entries(&workspace.root.join("node_modules"));
    let scoped = packages.iter().filter(|path| name_of(path).starts_with('@')).flat_map(|scope| entries(scope));
    let links = scoped.chain(packages.iter().cloned()).filter(|path| path.is_symlink());
    let other = links.filter_map(|link| link.canonicalize().ok()).find_map(other_checkout)?;
    Some(("a link in node_modules".to_owned(), other))
}

/// Returns the folders that a Python environment imports code from in place.
fn editable_installs(prefix: &Path) -> Vec<PathBuf> {
    let versions = entries(&prefix.join("lib")).into_iter().filter(|folder| name_of(folder).starts_with("python"));
    let files = versions.flat_map(|version| {
        [entries(&version.join("site-packages")), entries(&version.join("dist-packages"))].concat()
    });
    let is_pointer = |file: &PathBuf| {
        let name = name_of(file);
        (name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable"))
            && file.metadata().is_ok_and(|meta| meta.len() <= MOST_BYTES)
    };
    let texts: Vec<String> = files.filter(is_pointer).filter_map(|file| fs::read_to_string(file).ok()).collect();
    let pieces = texts.iter().flat_map(|text| text.split(['\n', '\'', '"']));
    pieces.filter(|piece| piece.starts_with('/')).map(|piece| PathBuf::from(piece.trim_end())).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn each_form_of_editable_install_is_found_unless_it_is_the_workspaces_own() {
        let repo = Scratch::with(&[("till.py", "COIN = 1\n")]);
        let (home, elsewhere) = (repo.checkout().root, tempfile::tempdir().unwrap());
        repo.git(&format!("worktree add -q --detach {}/task", elsewhere.path().display()));
        let workspace = Checkout::at(&elsewhere.path().join("task")).unwrap();
        let packages = home.join(".venv/lib/python3.13/site-packages");
        fs::create_dir_all(&packages).unwrap();
        let variable = |name: &str| (name == "VIRTUAL_ENV").then(|| home.join(".venv").into());

        let forms = [
            ("_till.pth", "ROOT\r\n"),
            ("till.egg-link", "ROOT\n."),
            ("__editable___till_finder.py", "MAPPING = {'till': 'ROOT/till'}"),
        ];
        for (name, text) in forms {
            for (root, expected) in [(&home, Some(&home)), (&workspace.root, None)] {
                fs::write(packages.join(name), text.replace("ROOT", root.to_str().unwrap())).unwrap();
                assert_eq!(find(&workspace, &variable).map(|(_, other)| other).as_ref(), expected, "{name}");
            }
        }
    }
}
