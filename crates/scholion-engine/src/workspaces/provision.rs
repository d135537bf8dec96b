//! What a repo's config puts into a new workspace.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::process::Run;
use crate::repos::config;
use crate::repos::config::{FILE, LocalRepo};

/// Copies the config's files in and runs its set-up command. What fails is a warning: the workspace still works.
pub(crate) fn provision(cx: &Context, local: &LocalRepo, workspace: &Checkout) {
    let LocalRepo { repo, config, .. } = local;
    let copy = |pattern: &String| copy_ignored(cx, &local.home, workspace, pattern);
    let set_up = |command: &String| {
        config::require_trust(cx, repo, "setup", command)?;
        match Run::in_shell(command, &workspace.root)? {
            run if run.exit_code == Some(0) => Ok(()),
            run => Err(Error::new(
                Code::Failed,
                format!("the setup command failed: {}", run.last_lines()),
                "run it by hand",
            )),
        }
    };
    for error in config.copy.iter().map(copy).chain(config.setup.iter().map(set_up)).filter_map(Result::err) {
        cx.warn(format!("{error}; {}", error.hint));
    }
}

fn copy_ignored(cx: &Context, home: &Checkout, workspace: &Checkout, pattern: &str) -> Result<()> {
    let files: Vec<PathBuf> = home.ignored_files(pattern)?.into_iter().map(PathBuf::from).collect();
    // Anything that git does not ignore in the workspace would be checkpointed, and then committed.
    let safe = workspace.ignored_among(&files)?;
    if safe.len() < files.len() || (files.is_empty() && home.root.join(pattern).exists()) {
        cx.warn(format!("`{pattern}` in {FILE} was not copied, since git does not ignore it on trunk"));
    }
    for file in safe {
        let (from, to) = (home.root.join(&file), workspace.root.join(&file));
        // A workspace that was put together again may have its own version.
        if to.symlink_metadata().is_ok() {
            continue;
        }
        fs::create_dir_all(to.parent().unwrap_or(Path::new("."))).doing("create the folder of", &to)?;
        let Some(target) = from.read_link().ok().filter(|target| target.is_absolute() || !from.is_file()) else {
            fs::copy(&from, &to).doing("copy", &from)?;
            continue;
        };
        let Ok(real) = from.canonicalize() else {
            cx.warn(format!("{} was not copied, since it is a link that leads nowhere", file.display()));
            continue;
        };
        // A relative link that leaves the repo would lead somewhere else from the workspace.
        let stays_inside = real.strip_prefix(&home.root).is_ok_and(|inside| {
            workspace.root.join(inside).exists() || files.iter().any(|copied| copied.starts_with(inside))
        });
        let target = if target.is_absolute() || stays_inside { target } else { real };
        std::os::unix::fs::symlink(target, &to).doing("copy", &from)?;
    }
    Ok(())
}
