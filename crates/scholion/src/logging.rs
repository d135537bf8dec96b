//! Logging. A command logs to stderr when `AV_LOG` is set, and a hook always logs to a file.
//!
//! No record, prompt, argument of git or value in a query is ever logged, since any of them may hold a secret.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::environment::variable;

/// A log that has reached this size takes the place of the one before it.
const MOST_BYTES: u64 = 512 << 10;

pub(crate) fn hook_log(home: &Path) -> PathBuf {
    home.join("hooks.log")
}

pub(crate) fn to_stderr() {
    if let Some(level) = chosen_level() {
        start(level, BoxMakeWriter::new(io::stderr));
    }
}

/// Clients hide a hook's stderr, or show it to the agent.
pub(crate) fn to_hook_log(home: &Path) {
    let path = hook_log(home);
    // A hook must work where its log cannot be written.
    let open = move || -> Box<dyn io::Write> {
        match open_capped(&path) {
            Ok(file) => Box::new(file),
            Err(_) => Box::new(io::sink()),
        }
    };
    start(chosen_level().unwrap_or(LevelFilter::INFO), BoxMakeWriter::new(open));
}

/// A value that names no level is taken as a wish for everything.
fn chosen_level() -> Option<LevelFilter> {
    variable("AV_LOG").map(|name| name.trim().parse().unwrap_or(LevelFilter::DEBUG))
}

fn start(level: LevelFilter, writer: BoxMakeWriter) {
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let lines = lines.with_span_events(FmtSpan::CLOSE);
    // Our libraries log too, and promise nothing about secrets.
    let ours = Targets::new().with_target("scholion", level);
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}

fn open_capped(path: &Path) -> io::Result<File> {
    if path.metadata().is_ok_and(|meta| meta.len() >= MOST_BYTES) {
        fs::rename(path, path.with_extension("log.1"))?;
    }
    File::options().create(true).append(true).mode(0o600).open(path)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_log_never_grows_past_two_files() {
        let home = tempfile::tempdir().unwrap();
        for _ in 0..40 {
            open_capped(&hook_log(home.path())).unwrap().write_all(&[b'x'; 64 << 10]).unwrap();
        }
        let sizes: Vec<u64> = home.path().read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes, [MOST_BYTES; 2]);
    }
}
