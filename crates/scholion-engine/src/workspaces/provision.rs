//! What a repo's config puts into a new workspace.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result, Task, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::process::{Environment, Run};
use crate::repos::config;
use crate::repos::config::{FILE, LocalRepo};
use crate::workspaces::ports;

/// Copies the config's files in and runs its set-up command. What fails is a warning: the workspace still works.
pub(crate) fn provision(cx: &Context, local: &LocalRepo, task: &Task, workspace: &Checkout) {
    for error in [copy_files(cx, local, workspace).map(drop), run_setup(cx, local, task, workspace)]
        .into_iter()
        .filter_map(Result::err)
    {
        cx.warn(format!("{error}; {}", error.hint));
    }
}

/// Returns how many files were copied. One that the workspace has already is left as it is.
pub(crate) fn copy_files(cx: &Context, local: &LocalRepo, workspace: &Checkout) -> Result<usize> {
    let copied: Vec<_> =
        local.config.copy.iter().map(|pattern| copy_ignored(cx, &local.home, workspace, pattern)).collect();
    copied.into_iter().sum()
}

pub(crate) fn run_setup(cx: &Context, local: &LocalRepo, task: &Task, workspace: &Checkout) -> Result<()> {
    let Some(command) = &local.config.setup else { return Ok(()) };
    let then_again = |error: Error| Error { hint: format!("{}, then `av task setup` runs it", error.hint), ..error };
    config::require_trust(cx, &local.repo, "setup", command).map_err(then_again)?;
    let before = workspace.task_id().map(|_| workspace.refresh_status()).transpose()?;
    let run = Run::in_shell(command, Environment { folder: &workspace.root, port: ports::port_of(cx, task)? })?;
    if let Some(before) = before {
        let after = workspace.refresh_status()?;
        let is_new = |path: &&PathBuf| {
            !before.changed.contains(path) && !after.left_out.iter().any(|left| path.starts_with(&left.path))
        };
        let written: Vec<String> = after.changed.iter().filter(is_new).map(|path| path.display().to_string()).collect();
        if !written.is_empty() {
            cx.warn(format!(
                "the setup command wrote files that git does not ignore, and that would land: {}",
                text::listed(&written, 8)
            ));
        }
    }
    match run.exit_code {
        Some(0) => Ok(()),
        _ => Err(then_again(Error::new(
            Code::Failed,
            format!("the setup command failed: {}", run.last_lines()),
            "fix that",
        ))),
    }
}

fn copy_ignored(cx: &Context, home: &Checkout, workspace: &Checkout, pattern: &str) -> Result<usize> {
    let files: Vec<PathBuf> = home.ignored_files(pattern)?.into_iter().map(PathBuf::from).collect();
    // Anything that git does not ignore in the workspace would be checkpointed, and then committed.
    let safe = workspace.ignored_among(&files)?;
    if safe.len() < files.len() || (files.is_empty() && home.root.join(pattern).exists()) {
        cx.warn(format!("`{pattern}` in {FILE} was not copied, since git does not ignore it on trunk"));
    } else if files.is_empty() {
        cx.warn(format!("`{pattern}` in {FILE} matches no ignored file in {}", home.root.display()));
    }
    let mut copied = 0;
    for file in safe {
        let (from, to) = (home.root.join(&file), workspace.root.join(&file));
        // A workspace that was put together again may have its own version.
        if to.symlink_metadata().is_ok() {
            continue;
        }
        fs::create_dir_all(to.parent().unwrap_or(Path::new("."))).doing("create the folder of", &to)?;
        let Some(target) = from.read_link().ok().filter(|target| target.is_absolute() || !from.is_file()) else {
            // This makes a reflink where the file system has them, so a large folder costs little.
            fs::copy(&from, &to).doing("copy", &from)?;
            copied += 1;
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
        copied += 1;
    }
    Ok(copied)
}
