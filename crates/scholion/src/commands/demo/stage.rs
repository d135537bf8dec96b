//! Running the demo's commands, and showing what they print.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use scholion_model::text::shell_word;
use scholion_model::{Code, Error, IoContext, Result};
use serde::Serialize;
use serde_json::Value;

use crate::commands::Invocation;

/// Runs this same program, with a home and an environment of its own.
pub(super) struct Stage<'a> {
    pub(super) av: &'a Invocation,
    pub(super) root: &'a Path,
    pub(super) folder: PathBuf,
    pub(super) steps: Vec<Step>,
}

impl Stage<'_> {
    pub(super) fn say(&self, line: &str) -> Result<()> {
        self.print(&format!("{}# {line}\n", if self.steps.is_empty() { "" } else { "\n" }))
    }

    pub(super) fn print(&self, text: &str) -> Result<()> {
        if self.av.output.json { Ok(()) } else { self.av.output.data(text) }
    }

    pub(super) fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.folder.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text)).doing("write", &path)
    }

    pub(super) fn av(&mut self, agent: &'static str, args: &[&str], expected: i32) -> Result<()> {
        let program = std::env::current_exe().doing("find", "this program".as_ref())?;
        let step = self.spawn(&program, agent, args, expected)?;
        self.print(&format!("{agent}$ av {}\n{}", step.command, step.output))?;
        self.steps.push(step);
        Ok(())
    }

    /// Sends an event as the agent's client would, and shows what the agent is told.
    pub(super) fn hook(&mut self, agent: &'static str, event: &Value) -> Result<()> {
        let (program, input) =
            (std::env::current_exe().doing("find", "this program".as_ref())?, self.root.join("event"));
        let input =
            fs::write(&input, event.to_string()).and_then(|()| fs::File::open(&input)).doing("write", &input)?;
        let step = self.spawn_with(&program, agent, &["hook", agent], input.into(), 0)?;
        let answer: Value = serde_json::from_str(&step.output).map_err(Error::unexpected)?;
        self.print(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("The hook said nothing\n"))?;
        self.steps.push(step);
        Ok(())
    }

    pub(super) fn spawn(&self, program: &Path, agent: &'static str, args: &[&str], expected: i32) -> Result<Step> {
        self.spawn_with(program, agent, args, Stdio::null(), expected)
    }

    fn spawn_with(
        &self,
        program: &Path,
        agent: &'static str,
        args: &[&str],
        input: Stdio,
        expected: i32,
    ) -> Result<Step> {
        let done = Command::new(program)
            .args(args)
            .current_dir(&self.folder)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.root)
            .env("AV_HOME", self.root.join("av"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("AV_AGENT", agent)
            .stdin(input)
            .output()
            .doing("run", program)?;
        let command = args.iter().map(|arg| shell_word(arg)).collect::<Vec<_>>().join(" ");
        let output = String::from_utf8_lossy(&[done.stderr, done.stdout].concat()).into_owned();
        if done.status.code() != Some(expected) {
            let message = format!("the demo stopped at `{command}`: {output}");
            return Err(Error::new(Code::Failed, message, "check that git 2.38 or later is installed"));
        }
        Ok(Step { agent, command, exit_code: done.status.code(), output })
    }
}

#[derive(Serialize)]
pub(super) struct Step {
    pub(super) agent: &'static str,
    pub(super) command: String,
    pub(super) exit_code: Option<i32>,
    pub(super) output: String,
}
