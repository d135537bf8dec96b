//! The only place that prints. Data goes to stdout and all else to stderr.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::error::{ContextKind, ErrorKind};
use indicatif::{ProgressBar, ProgressStyle};
use scholion_model::{Code, Error, Result, text};
use serde::Serialize;

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        Self { json }
    }

    /// Prints a reply: with `--json` as one object that holds the warnings too, and otherwise as `render` says.
    pub(crate) fn reply<T: Serialize>(
        self,
        reply: &T,
        warnings: Vec<String>,
        render: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct WithWarnings<'a, T> {
            #[serde(flatten)]
            reply: &'a T,
            warnings: Vec<String>,
        }
        if self.json {
            return self.json_line(&WithWarnings { reply, warnings });
        }
        self.warn(&warnings);
        self.data(text::printable(&render(reply)))
    }

    pub(crate) fn json_line(self, value: &impl Serialize) -> Result<()> {
        self.data(serde_json::to_string(value).map_err(|error| cannot_print(error.into()))? + "\n")
    }

    /// A reader that has had enough, such as `head`, is no failure.
    pub(crate) fn data(self, data: impl AsRef<[u8]>) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => IS_CLOSED.store(true, Ordering::Relaxed),
            written => written.map_err(cannot_print)?,
        }
        Ok(())
    }

    /// Whether the reader of stdout has gone away.
    pub(crate) fn is_closed(self) -> bool {
        IS_CLOSED.load(Ordering::Relaxed)
    }

    pub(crate) fn warn(self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.remark(&format!("warning: {warning}")));
    }

    pub(crate) fn remark(self, line: &str) {
        let _ = writeln!(io::stderr(), "{}", text::one_line(line));
    }

    pub(crate) fn error(self, error: &Error) -> ExitCode {
        #[derive(Serialize)]
        struct Failure<'a> {
            error: &'a Error,
        }
        if !self.json || self.json_line(&Failure { error }).is_err() {
            self.remark(&format!("error ({}): {}", error.code, error.message));
            self.remark(&format!("hint: {}", error.hint));
        }
        ExitCode::from(error.code.exit_code())
    }

    /// Boils clap's report down to one line and a hint, like every other error.
    pub(crate) fn usage_error(self, error: &clap::Error) -> ExitCode {
        let is_bare = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
        if !error.use_stderr() || (is_bare && !self.json) {
            let _ = error.print();
            return ExitCode::from(if is_bare { 2 } else { 0 });
        }
        let report = error.render().to_string();
        let paragraph =
            |start: &str| report.split("\n\n").find_map(|part| part.trim().strip_prefix(start)).map(text::one_line);
        let message = paragraph("error:").unwrap_or_else(|| "a command is missing".to_owned());
        let usage = paragraph("Usage:").map(|usage| match usage.strip_suffix(" [OPTIONS]") {
            Some(command) => format!("give each value after its flag; see `{command} --help`"),
            None => format!("usage: {usage}"),
        });
        let is_at_top = paragraph("Usage:").is_some_and(|usage| usage.split(' ').nth(1) == Some("[OPTIONS]"));
        let typed = error.get(ContextKind::InvalidSubcommand).filter(|_| is_at_top);
        let meant = typed.and_then(|typed| meant_by(&typed.to_string()));
        let hint = meant
            .map(|command| format!("did you mean `av {command}`?"))
            .or(paragraph("tip:"))
            .or(usage)
            .unwrap_or_else(|| "add --help to see what it takes".to_owned());
        self.error(&Error::bad_input(text::cut_at_word(&message, 300), hint))
    }

    /// Shows a bar on a terminal. Elsewhere the reader may be a model, so a long run gets one line and no more.
    /// A run of fewer units than `for_bar` or `for_line` is not worth either.
    pub(crate) fn progress(
        self,
        doing: &'static str,
        units: &'static str,
        [for_bar, for_line]: [usize; 2],
    ) -> impl Fn(usize, usize) {
        let (bar, was_told) = (RefCell::new(None), Cell::new(false));
        move |done, total| {
            if total >= for_bar && io::stderr().is_terminal() {
                let mut bar = bar.borrow_mut();
                let shown = bar.get_or_insert_with(|| {
                    let style = ProgressStyle::with_template(&format!("{doing} {{wide_bar}} {{pos}}/{{len}} {units}"));
                    ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                });
                shown.set_position(done as u64);
                bar.take_if(|_| done >= total).inspect(|bar| bar.finish_and_clear());
            } else if total >= for_line && !was_told.replace(true) {
                self.remark(&format!("{doing} {total} {units}"));
            }
        }
    }
}

fn cannot_print(error: io::Error) -> Error {
    Error::new(Code::Failed, format!("cannot write the output: {error}"), "the command itself was carried out")
}

/// This is for output that is streamed. It takes whole buffers, so wrap it in a `BufWriter`.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.data(bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the command for a word that is none, but that a user of git or of tasks would try.
fn meant_by(typed: &str) -> Option<&'static str> {
    Some(match typed {
        "start" | "new" => "task start",
        "list" | "tasks" => "task list",
        "close" => "task close",
        "branch" => "task branch",
        "commit" | "save" => "checkpoint",
        "rebase" => "sync",
        "revert" => "undo",
        "approve" => "review --approve",
        _ => return None,
    })
}
