//! A scratch home in which to run git and the program.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub(crate) struct Lab {
    scratch: TempDir,
    program: PathBuf,
}

impl Lab {
    pub(crate) fn new(program: Option<PathBuf>) -> Result<Self> {
        let program = program.map_or_else(|| std::env::current_exe().map(|own| own.with_file_name("av")), Ok)?;
        let missing = |_| format!("{} is missing; run `cargo build --release`, or pass --av", program.display());
        Ok(Self { program: program.canonicalize().map_err(missing)?, scratch: tempfile::tempdir()? })
    }

    pub(crate) fn home(&self) -> &Path {
        self.scratch.path()
    }

    /// Returns a clone whose only branch, `main`, is at `revision` of `source`.
    pub(crate) fn clone_at(&self, source: &Path, revision: &str, name: &str) -> Result<PathBuf> {
        let source = std::path::absolute(source)?;
        let commit = self.git(&source, &["rev-parse", "--verify", revision])?;
        let objects = self.git(&source, &["rev-parse", "--path-format=absolute", "--git-path", "objects"])?;
        self.git(self.home(), &["init", "-q", "-b", "main", name])?;
        let clone = self.home().join(name);
        std::fs::write(clone.join(".git/objects/info/alternates"), &objects)?;
        if let Ok(shallow) = std::fs::read(Path::new(objects.trim()).with_file_name("shallow")) {
            std::fs::write(clone.join(".git/shallow"), shallow)?;
        }
        self.git(&clone, &["reset", "-q", "--hard", commit.trim()])?;
        Ok(clone)
    }

    /// A repo whose one commit holds these files, each a path and its text.
    pub(crate) fn new_repo(&self, name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
        let repo = self.home().join(name);
        self.git(self.home(), &["init", "-q", "-b", "main", name])?;
        files.iter().try_for_each(|(path, text)| std::fs::write(repo.join(path), text))?;
        self.git(&repo, &["add", "."]).and_then(|_| self.git(&repo, &["commit", "-qm", "Start"])).map(|_| repo)
    }

    pub(crate) fn git(&self, folder: &Path, args: &[&str]) -> Result<String> {
        self.run(Path::new("git"), folder, args, b"")
    }

    /// Git reads again every file written in the same second as its index, which would slow one side at random.
    pub(crate) fn settle(&self, checkout: &Path) -> Result<()> {
        std::thread::sleep(std::time::Duration::from_millis(1100));
        self.git(checkout, &["status"]).map(drop)
    }

    pub(crate) fn av(&self, folder: &Path, args: &[&str]) -> Result<String> {
        self.run(&self.program, folder, args, b"")
    }

    pub(crate) fn av_json(&self, folder: &Path, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.av(folder, &[&["--json"], args].concat())?)?)
    }

    pub(crate) fn av_with_input(&self, folder: &Path, args: &[&str], input: &str) -> Result<String> {
        self.run(&self.program, folder, args, input.as_bytes())
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program
    }

    /// The command runs with the scratch home and an emptied environment.
    pub(crate) fn command(&self, program: &Path, folder: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(folder).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("HOME", self.home())
            .env("AV_HOME", self.home().join("av"))
            .env("AV_AGENT", "bench")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "bench").env(format!("GIT_{role}_EMAIL"), "bench@example.com");
        }
        command
    }

    pub(crate) fn run(&self, program: &Path, folder: &Path, args: &[&str], input: &[u8]) -> Result<String> {
        let mut command = self.command(program, folder, args);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.map_err(|error| format!("cannot run {} in {}: {error}", program.display(), folder.display()))?;
        child.stdin.take().map(|mut stdin| stdin.write_all(input)).transpose()?;
        let output = child.wait_with_output()?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if !output.status.success() {
            return Err(format!("{} {}: {}{}", program.display(), args.join(" "), stdout.trim(), stderr.trim()).into());
        }
        Ok(stdout)
    }
}

/// Returns text such as `3 of 200 (1.5%)`.
pub(crate) fn share(count: usize, all: usize) -> String {
    format!("{count} of {all} ({:.1}%)", 100.0 * count as f64 / all.max(1) as f64)
}
