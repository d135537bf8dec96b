//! Running someone's command and keeping the end of what it prints.

use std::io;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use scholion_model::{Error, IoContext, Result, text};

const KEPT_BYTES: usize = 4000;
/// A shell gives this code for a command whose reader, such as `head`, stopped reading.
pub(crate) const BROKEN_PIPE: i64 = 141;

pub(crate) struct Run {
    /// It is `None` if a signal ended it.
    pub(crate) exit_code: Option<i64>,
    pub(crate) output: String,
}

/// What a command is run in.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    pub(crate) folder: &'a Path,
    /// The command gets this as `AV_PORT`.
    pub(crate) port: Option<u32>,
}

impl Run {
    pub(crate) fn in_shell(command: &str, environment: Environment<'_>) -> Result<Self> {
        Self::of("sh", &["-c".to_owned(), command.to_owned()], environment, &mut io::sink())
    }

    /// Like [`Self::in_shell`], but a failure anywhere in a pipe fails the line. `shell` is used if it can do that.
    pub(crate) fn of_check(
        shell: &str,
        line: &str,
        environment: Environment<'_>,
        echo: &mut dyn Write,
    ) -> Result<Self> {
        let with_pipefail = |line: &str| ["-o", "pipefail", "-c", line].map(str::to_owned);
        let is_able = |shell: &&str| {
            Self::of(shell, &with_pipefail(":"), environment, &mut io::sink()).is_ok_and(|run| run.exit_code == Some(0))
        };
        if !has_pipe(line) {
            return Self::of(shell, &["-c".to_owned(), line.to_owned()], environment, echo);
        }
        let able = [shell, "bash"].into_iter().find(is_able).ok_or_else(|| {
            Error::bad_input("no shell here can tell a failure inside a pipe", "leave the pipe out, or install bash")
        })?;
        Self::of(able, &with_pipefail(line), environment, echo)
    }

    /// Copies its stdout and stderr to `echo` as they come.
    pub(crate) fn of(
        program: &str,
        args: &[String],
        environment: Environment<'_>,
        echo: &mut dyn Write,
    ) -> Result<Self> {
        let (mut reader, writer) = io::pipe().doing("start", program.as_ref())?;
        let errors = writer.try_clone().doing("start", program.as_ref())?;
        let mut command = Command::new(program);
        scholion_vcs::FileLock::tell_child(&mut command);
        let mut child = command
            .args(args)
            .current_dir(environment.folder)
            .envs(environment.port.map(|port| ("AV_PORT", port.to_string())))
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .stdin(Stdio::null())
            .stdout(writer)
            .stderr(errors)
            .spawn()
            .map_err(|error| {
                Error::bad_input(format!("cannot run `{program}`: {error}"), "check its name and the PATH")
            })?;
        // The command holds our ends of the pipe, whose reader would otherwise never see it close.
        drop(command);
        // A server that the command leaves running holds the pipe open, so the end of the output cannot be awaited.
        let (sender, chunks) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while reader.read(&mut buffer).is_ok_and(|count| count > 0 && sender.send(buffer[..count].to_vec()).is_ok())
            {
            }
        });
        let (mut kept, mut chunks_after_exit) = (Vec::new(), 0);
        loop {
            let has_ended = child.try_wait().doing("wait for", program.as_ref())?.is_some();
            chunks_after_exit += usize::from(has_ended);
            match chunks.recv_timeout(Duration::from_millis(200)) {
                Ok(chunk) if chunks_after_exit < 64 => {
                    // The result is worth keeping even if nobody reads along.
                    let _ = echo.write_all(&chunk).and_then(|()| echo.flush());
                    kept.extend(chunk);
                    kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
                }
                Err(RecvTimeoutError::Timeout) if !has_ended => {}
                _ => break,
            }
        }
        let exit_code = child.wait().doing("wait for", program.as_ref())?.code().map(i64::from);
        Ok(Self { exit_code, output: text::printable(&String::from_utf8_lossy(&kept)) })
    }

    pub(crate) fn last_lines(&self) -> String {
        last_lines(&self.output)
    }
}

pub(crate) fn has_pipe(line: &str) -> bool {
    line.replace("||", "").contains('|')
}

/// Returns the end of an output, on one line.
pub(crate) fn last_lines(output: &str) -> String {
    const CHARS: usize = 400;
    let line = output.lines().map(text::one_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" | ");
    match line.char_indices().nth_back(CHARS) {
        Some((at, _)) => format!("…{}", &line[at..]),
        None if line.is_empty() => "it printed nothing".to_owned(),
        None => line,
    }
}
