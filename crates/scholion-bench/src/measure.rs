//! The time and the peak memory of a whole process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

use crate::lab::{Lab, Result};

/// Run a command, and print the peak memory of its largest process in kilobytes
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// The system keeps one peak for all of a process's children, so each measurement needs a parent of its own.
pub(crate) fn run(args: &Args) -> Result<String> {
    if !Command::new(&args.command[0]).args(&args.command[1..]).stdout(Stdio::null()).status()?.success() {
        return Err("the command failed".into());
    }
    let unit = if cfg!(target_os = "macos") { 1024 } else { 1 };
    Ok((getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / unit).to_string())
}

/// A command whose set-up is done.
pub(crate) struct Call {
    program: PathBuf,
    folder: PathBuf,
    args: Vec<String>,
    input: String,
}

impl Call {
    pub(crate) fn new(program: impl AsRef<Path>, folder: &Path, args: &[&str]) -> Self {
        let args = args.iter().map(|arg| (*arg).to_owned()).collect();
        Self { program: program.as_ref().to_owned(), folder: folder.to_owned(), args, input: String::new() }
    }

    pub(crate) fn given(self, input: impl ToString) -> Self {
        Self { input: input.to_string(), ..self }
    }

    pub(crate) fn output(&self, lab: &Lab) -> Result<String> {
        lab.run(
            &self.program,
            &self.folder,
            &Vec::from_iter(self.args.iter().map(String::as_str)),
            self.input.as_bytes(),
        )
    }

    pub(crate) fn milliseconds(&self, lab: &Lab) -> Result<f64> {
        time(|| self.output(lab))
    }

    pub(crate) fn megabytes(&self, lab: &Lab) -> Result<f64> {
        let program = self.program.to_string_lossy();
        let args: Vec<&str> =
            ["peak", "--", &program].into_iter().chain(self.args.iter().map(String::as_str)).collect();
        Ok(lab.run(&std::env::current_exe()?, &self.folder, &args, self.input.as_bytes())?.parse::<f64>()? / 1024.0)
    }

    /// Both are of one run, which suits a command that takes long.
    pub(crate) fn seconds_and_megabytes(&self, lab: &Lab) -> Result<(f64, f64)> {
        let started = Instant::now();
        let peak = self.megabytes(lab)?;
        Ok((started.elapsed().as_secs_f64(), peak))
    }
}

/// Returns how long the work took, in milliseconds.
pub(crate) fn time(work: impl FnOnce() -> Result<String>) -> Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Returns the median of each side of runs that were made in turns.
pub(crate) fn medians(pairs: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side]).collect()))
}
