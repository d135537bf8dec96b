//! One run of the program: its flags, its engine and its output.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::process::ExitCode;

use scholion_engine::{Caller, Engine};
use scholion_model::{Error, Result, limits};
use serde::Serialize;

use crate::cli::Globals;
use crate::output::Output;
use crate::{identity, settings};

pub(crate) struct Invocation {
    globals: Globals,
    pub(crate) output: Output,
    engine: OnceCell<Engine>,
    exit_code: Cell<ExitCode>,
}

impl Invocation {
    pub(crate) fn new(globals: Globals) -> Self {
        Self {
            output: Output::new(globals.json),
            globals,
            engine: OnceCell::new(),
            exit_code: Cell::new(ExitCode::SUCCESS),
        }
    }

    /// Opened on first use, so that a command which needs no store creates none.
    pub(crate) fn engine(&self) -> Result<&Engine> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let Globals { task, no_task, repo, .. } = &self.globals;
        let caller = Caller {
            writer: identity::writer(&self.globals),
            folder: std::env::current_dir().ok(),
            repo: repo.clone(),
            task: task.clone().or_else(|| settings::variable("AV_TASK")),
            no_task: *no_task,
        };
        let engine = Engine::open(settings::load()?, caller)?.with_progress(self.output.indexing_progress());
        Ok(self.engine.get_or_init(|| engine))
    }

    pub(crate) fn reply<T: Serialize>(&self, reply: &T, render: impl FnOnce(&T) -> String) -> Result<()> {
        self.output.reply(reply, self.warnings(), render)
    }

    pub(crate) fn agent(&self) -> String {
        identity::writer(&self.globals).agent
    }

    /// For a command that did its job and has bad news.
    pub(crate) fn exit_with(&self, code: ExitCode) {
        self.exit_code.set(code);
    }

    pub(crate) fn flush_warnings(&self) {
        self.output.warn(&self.warnings());
    }

    pub(crate) fn finish(&self, result: Result<()>) -> ExitCode {
        self.flush_warnings();
        result.map_or_else(|error| self.output.error(&error), |()| self.exit_code.get())
    }

    fn warnings(&self) -> Vec<String> {
        self.engine.get().map(Engine::take_warnings).unwrap_or_default()
    }
}

/// Reads a file, or standard input for `-`, stopping at the limit.
pub(super) fn read_input(path: &Path) -> Result<Vec<u8>> {
    let too_large = || limits::exceeded("the input", "256 MiB", "split it into several files");
    let unreadable = |error: io::Error| {
        Error::bad_input(format!("cannot read {}: {error}", path.display()), "name a file, or - for standard input")
    };
    let mut source: Box<dyn Read> = if path == Path::new("-") {
        if io::stdin().is_terminal() {
            return Err(Error::bad_input("nothing is piped in", "pipe JSON Lines in, or name a file"));
        }
        Box::new(io::stdin().lock())
    } else {
        let file = File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > limits::INPUT_BYTES as u64 {
            return Err(too_large());
        }
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.by_ref().take(limits::INPUT_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    if source.read(&mut [0]).map_err(unreadable)? > 0 { Err(too_large()) } else { Ok(bytes) }
}
