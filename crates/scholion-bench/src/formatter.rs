//! Each language's own formatter, at a line width that few projects use.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::lab::Result;

/// Rewrites the file. False if there is no formatter for it, or the formatter refuses it.
pub(crate) fn reformat(repo: &Path, path: &str) -> Result<bool> {
    let line = match path.rsplit('.').next() {
        Some("rs") => "rustfmt --edition 2021 --config max_width=64",
        Some("py") => "black -q --config /dev/null --line-length 56 -",
        Some("ts" | "tsx" | "js" | "jsx") => {
            "prettier --no-config --print-width 56 --embedded-language-formatting off --stdin-filepath"
        }
        _ => return Ok(false),
    };
    let (program, args) = line.split_once(' ').unwrap_or((line, ""));
    let mut command = Command::new(program);
    // Outside the repo, whose config and toolchain file would override ours.
    command.args(args.split(' ')).args((program == "prettier").then_some(path)).current_dir(std::env::temp_dir());
    let output = command.stdin(File::open(repo.join(path))?).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    // A formatter that cannot start would seem to refuse every file, and nothing would be measured.
    if !output.status.success() && !Command::new(program).arg("--version").output()?.status.success() {
        return Err(format!("cannot run {program}: {}", String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    if output.status.success() {
        std::fs::write(repo.join(path), output.stdout)?;
    }
    Ok(output.status.success())
}
