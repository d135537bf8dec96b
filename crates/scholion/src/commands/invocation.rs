//! One run of the program: its flags, its engine and its output.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::process::ExitCode;

use scholion_engine::{Caller, Engine, Operation, spool_if_down};
use scholion_model::{Error, Result};
use scholion_server::Client;
use serde::Serialize;

use crate::globals::Globals;
use crate::output::Output;
use crate::settings::Config;
use crate::{identity, settings};

const MOST_WARNINGS: usize = 20;

pub(crate) struct Invocation {
    pub(crate) globals: Globals,
    pub(crate) output: Output,
    /// Returns the definition of the whole command line, for the commands that describe it.
    pub(crate) definition: fn() -> clap::Command,
    /// A command may name its task in an argument of its own.
    named_task: OnceCell<String>,
    config: OnceCell<Result<Config>>,
    engine: OnceCell<Result<Engine>>,
    warnings: RefCell<Vec<String>>,
    exit_code: Cell<ExitCode>,
}

impl Invocation {
    pub(crate) fn new(globals: Globals, definition: fn() -> clap::Command) -> Self {
        let (named_task, config, engine, warnings) = Default::default();
        Self {
            output: Output::new(globals.json),
            globals,
            definition,
            named_task,
            config,
            engine,
            warnings,
            exit_code: Cell::new(ExitCode::SUCCESS),
        }
    }

    /// Carries an operation out here, or on the server that `AV_URL` names.
    pub(crate) fn call<O: Operation>(&self, request: &O) -> Result<O::Reply> {
        match self.client()? {
            Some(client) => client.call(&self.caller(), request, &mut self.warnings.borrow_mut()),
            None => {
                let reply = self.engine().and_then(|engine| engine.call(request));
                spool_if_down(&self.config()?.engine, &self.caller(), request, reply, &mut self.warnings.borrow_mut())
            }
        }
    }

    /// Carries it out and prints the reply.
    pub(crate) fn answer<O: Operation<Reply: Display>>(&self, request: &O) -> Result<()> {
        self.reply(&self.call(request)?, ToString::to_string)
    }

    pub(crate) fn config(&self) -> Result<&Config> {
        self.config.get_or_init(settings::load).as_ref().map_err(Error::clone)
    }

    pub(crate) fn client(&self) -> Result<Option<Client>> {
        let config = self.config()?;
        config.url.as_ref().map(|url| Client::new(url, config.serve.token.clone())).transpose()
    }

    /// Opened on first use, so that a command which needs no store creates none.
    pub(crate) fn engine(&self) -> Result<&Engine> {
        let open = || {
            let engine = Engine::open(self.config()?.engine.clone(), self.caller())?;
            let engine = engine.with_progress(self.output.progress("Indexing", "files", [200, 2000]));
            Ok(engine.with_bulk_progress(self.output.progress("Going through", "items", [10_000, 200_000])))
        };
        self.engine.get_or_init(open).as_ref().map_err(Error::clone)
    }

    /// Opens the engine for what no server offers.
    pub(crate) fn admin(&self) -> Result<&Engine> {
        if self.config()?.url.is_some() {
            self.warn(
                "no server offers this command, so it works on this machine's store whatever AV_URL says".to_owned(),
            );
        }
        self.engine()
    }

    /// Call it before any operation.
    pub(crate) fn mean_task(&self, name: String) {
        let _ = self.named_task.set(name);
    }

    pub(crate) fn caller(&self) -> Caller {
        let Globals { task, no_task, repo, .. } = &self.globals;
        Caller {
            writer: identity::writer(&self.globals),
            folder: std::env::current_dir().ok(),
            repo: repo.clone(),
            task: self.named_task.get().or(task.as_ref()).cloned().or_else(|| crate::environment::variable("AV_TASK")),
            no_task: *no_task,
            subagent: identity::subagent(|| Some(self.config().ok()?.engine.home.clone())),
            ..Caller::default()
        }
    }

    pub(crate) fn reply<T: Serialize>(&self, reply: &T, render: impl FnOnce(&T) -> String) -> Result<()> {
        self.output.reply(reply, self.take_warnings(), render)
    }

    pub(crate) fn agent(&self) -> String {
        identity::writer(&self.globals).agent
    }

    /// This is for a command that did its job and has bad news.
    pub(crate) fn exit_with(&self, code: ExitCode) {
        self.exit_code.set(code);
    }

    pub(crate) fn warn(&self, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        let of_engine = self.engine.get().into_iter().flatten().flat_map(Engine::take_warnings);
        self.warnings.take().into_iter().chain(of_engine).collect()
    }

    pub(crate) fn flush_warnings(&self) {
        self.output.warn(&self.take_warnings());
    }

    pub(crate) fn finish(&self, result: Result<()>) -> ExitCode {
        self.flush_warnings();
        result.map_or_else(|error| self.output.error(&error), |()| self.exit_code.get())
    }
}
