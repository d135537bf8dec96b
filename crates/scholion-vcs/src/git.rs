//! The one place that starts `git`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use scholion_model::{Code, Error, Result, text};

use crate::FileLock;

/// These are set when we run inside a git hook or alias, where they would point git at another repo or index.
const INHERITED: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Killed half way, these would leave a lock file for the user to remove, so no signal to our group reaches them.
const SHELTERED: &[&str] = &["config", "read-tree", "status", "symbolic-ref", "update-index", "update-ref", "worktree"];

pub(crate) struct Git {
    command: Command,
    name: &'static str,
    /// Only these are logged, since another argument may be a URL with a password, or text that is being purged.
    fixed_words: &'static str,
    input: Option<Vec<u8>>,
    /// Stands in for standard input when there is none.
    inherited: Option<File>,
    patience: Option<Duration>,
}

pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
    name: &'static str,
}

/// A git process that stays to answer one question after another.
pub(crate) struct Conversation {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Conversation {
    /// `diff-tree --stdin` prints a line that it cannot read as it is, which marks the end of an answer.
    const END: &str = ": the end of the answer\n";

    pub(crate) fn ask(&mut self, line: &str) -> Option<Vec<u8>> {
        self.child.stdin.as_mut()?.write_all(format!("{line}\n{}", Self::END).as_bytes()).ok()?;
        let mut answer = Vec::new();
        while !answer.ends_with(Self::END.as_bytes()) {
            self.answers.read_until(b'\n', &mut answer).ok().filter(|count| *count > 0)?;
        }
        answer.truncate(answer.len() - Self::END.len());
        Some(answer)
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        // Another child may have inherited its input for a moment, so closing that is not enough.
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Git {
    /// `words` is the subcommand and its fixed flags, split at spaces. `-c key=value` pairs may come first.
    pub(crate) fn new(dir: &Path, words: &'static str) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir).args(words.split(' '));
        for name in INHERITED {
            command.env_remove(name);
        }
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        let name = words.split(' ').find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(words);
        FileLock::tell_child(&mut command);
        if SHELTERED.contains(&name) {
            command.process_group(0);
        }
        Self { command, name, fixed_words: words, input: None, inherited: None, patience: None }
    }

    /// Several commands that no kill of ours can come between. `script` is run by `sh`, with the arguments that follow.
    pub(crate) fn script(dir: &Path, name: &'static str, script: &str, lock: &FileLock) -> Self {
        let git = Self::new(dir, "-c")
            .arg(format!("alias.scholion-script=!steps() {{ {script}; }}; steps"))
            .arg("scholion-script");
        Self { name, fixed_words: name, ..git.outliving_us(lock) }
    }

    /// Like [`Self::script`], for programs of the user's that must never wait for a person.
    pub(crate) fn unattended(dir: &Path, name: &'static str, script: &str, patience: Duration) -> Self {
        // With these signals ignored, a read from the terminal fails where it would have stopped the program.
        let alias = format!("alias.scholion-script=!trap '' TTIN TTOU; steps() {{ {script}; }}; steps");
        let mut git = Self::new(dir, "-c").arg(alias).arg("scholion-script").within(patience);
        match std::env::var_os("LC_ALL") {
            Some(locale) => git.command.env("LC_ALL", locale),
            None => git.command.env_remove("LC_ALL"),
        };
        Self { name, fixed_words: name, ..git }
    }

    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Acts as `agent`, so that a repo with no `user.name` works.
    pub(crate) fn acting_as(self, agent: &str) -> Self {
        let email = agent_email(agent);
        self.env("GIT_AUTHOR_NAME", agent)
            .env("GIT_AUTHOR_EMAIL", &email)
            .env("GIT_COMMITTER_NAME", agent)
            .env("GIT_COMMITTER_EMAIL", &email)
    }

    /// The user's hooks are about the user's own commits and index, and not about ours.
    pub(crate) fn without_hooks(self) -> Self {
        // The user may pass settings of their own in the same variables.
        let count: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        self.env(&format!("GIT_CONFIG_KEY_{count}"), "core.hooksPath")
            .env(&format!("GIT_CONFIG_VALUE_{count}"), "/dev/null")
            .env("GIT_CONFIG_COUNT", (count + 1).to_string())
    }

    pub(crate) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub(crate) fn reading(self, input: impl Into<OwnedFd>) -> Self {
        Self { inherited: Some(input.into().into()), ..self }
    }

    /// Keeps Ctrl-C and a kill of our process group from stopping git half way through the user's files. The lock
    /// goes with it as its standard input, so the next process waits until it is done.
    pub(crate) fn outliving_us(mut self, lock: &FileLock) -> Self {
        self.command.process_group(0);
        Self { inherited: lock.file.try_clone().ok(), ..self }
    }

    /// Kills it, and the ssh or helper that it started, if it is not done in time. It then has no exit code.
    pub(crate) fn within(mut self, patience: Duration) -> Self {
        self.command.process_group(0);
        Self { patience: Some(patience), ..self }
    }

    /// Runs it, handing its output to `read` as it comes.
    pub(crate) fn stream<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> std::io::Result<T>,
    ) -> Result<(T, Output)> {
        let _span = tracing::debug_span!("git", command = self.fixed_words).entered();
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            self.inherited.take().map_or_else(Stdio::null, Stdio::from)
        };
        let cannot_run = |error: std::io::Error| {
            Error::new(Code::GitFailed, format!("cannot run git: {error}"), "install git 2.38 or later, on the PATH")
        };
        let mut child =
            self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut errors = Vec::new();
        let group = Pid::from_raw(child.id() as i32);
        let value = std::thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (stdin, &self.input) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(input));
            }
            let (_running, ended) = mpsc::channel::<()>();
            if let Some(patience) = self.patience {
                scope.spawn(move || {
                    (ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout))
                        .then(|| killpg(group, Signal::SIGKILL))
                });
            }
            scope.spawn(|| stderr.map(|mut stderr| stderr.read_to_end(&mut errors)));
            read(&mut BufReader::with_capacity(1 << 16, stdout.ok_or(std::io::ErrorKind::BrokenPipe)?))
        });
        let code = child.wait().map_err(cannot_run)?.code();
        let stderr = String::from_utf8_lossy(&errors).into_owned();
        let output = Output { code, stdout: Vec::new(), stderr, name: self.name };
        Ok((value.map_err(|_| output.error())?, output))
    }

    pub(crate) fn converse(mut self) -> Option<Conversation> {
        let _span = tracing::debug_span!("git", command = self.fixed_words).entered();
        let mut child = self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        Some(Conversation { answers: BufReader::new(child.stdout.take()?), child })
    }

    pub(crate) fn output(self) -> Result<Output> {
        let mut stdout = Vec::new();
        let (_, output) = self.stream(|pipe| pipe.read_to_end(&mut stdout))?;
        Ok(Output { stdout, ..output })
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.code == Some(0) { Ok(output.stdout) } else { Err(output.error()) }
    }

    pub(crate) fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub(crate) fn line(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    /// This is for commands where exit code 1 means "no" or "not found".
    pub(crate) fn optional(self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.code {
            Some(0) => Ok(Some(line(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(output.error()),
        }
    }
}

impl Output {
    pub(crate) fn error(&self) -> Error {
        let reason = self.stderr.lines().find_map(|line| line.strip_prefix("fatal: ").or(line.strip_prefix("error: ")));
        let reason = text::one_line(reason.unwrap_or(&self.stderr));
        let message = format!("git {} failed: {}", self.name, text::cut_at_word(&reason, 300));
        Error::new(Code::GitFailed, message, "fix what git reports, then run the command again")
    }
}

/// Returns the major and minor version of the `git` on the PATH.
pub fn git_version() -> Result<[u32; 2]> {
    let line = Git::new(Path::new("/"), "version").line()?;
    let mut numbers = line.split([' ', '.']).filter_map(|part| part.parse().ok());
    Ok([numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)])
}

pub(crate) fn agent_email(agent: &str) -> String {
    format!("{}@scholion.invalid", agent.replace([' ', '@'], "-"))
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

/// Returns the entries of `-z` output.
pub(crate) fn entries(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

/// Returns the entries of `-z` output that lists only paths.
pub(crate) fn paths(bytes: &[u8]) -> Vec<PathBuf> {
    entries(bytes).map(|path| to_path(path).to_owned()).collect()
}

/// Returns the input for `-z --stdin`.
pub(crate) fn joined(paths: &[impl AsRef<Path>]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_ref().as_os_str().as_bytes().iter().copied().chain([0])).collect()
}

pub(crate) fn to_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
