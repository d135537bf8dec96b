//! A scratch home with an emptied environment, and shells to run things in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use rusqlite::OptionalExtension;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_av");
pub(crate) const FEES: &str =
    "FLAT = 5\n\n\ndef shipping(total):\n    return FLAT\n\n\ndef tax(total):\n    return total / 5\n";
pub(crate) const CART: &str = "from shop.fees import shipping\n\n\nclass Cart:\n    def total(self):\n        return self.sum + shipping(self.sum)\n";

/// A folder and an environment. Changing either gives a new shell in the same world.
#[derive(Clone)]
pub(crate) struct Shell {
    _scratch: Arc<TempDir>,
    pub(crate) home: PathBuf,
    pub(crate) dir: PathBuf,
    env: BTreeMap<String, String>,
}

pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// An empty home, for the agent `claude`. Git has no `user.name` in it.
pub(crate) fn world() -> Shell {
    let scratch = Arc::new(tempfile::tempdir().unwrap());
    let home = scratch.path().canonicalize().unwrap();
    let shell = Shell { _scratch: scratch, dir: home.clone(), home: home.clone(), env: BTreeMap::new() };
    shell
        .env("PATH", &format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap()))
        .env("AV_LISTEN", "127.0.0.1:0")
        .env("HOME", home.to_str().unwrap())
        .env("AV_HOME", home.join("av").to_str().unwrap())
        .env("XDG_CONFIG_HOME", home.join(".config").to_str().unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .agent("claude")
}

/// A registered repo named `shop`.
pub(crate) fn shop() -> Shell {
    let shop = world().repo("shop");
    shop.av("init --no-wire --no-serve");
    shop
}

impl Shell {
    pub(crate) fn env(&self, name: &str, value: &str) -> Self {
        let mut shell = self.clone();
        shell.env.insert(name.to_owned(), value.to_owned());
        shell
    }

    pub(crate) fn without(&self, name: &str) -> Self {
        let mut shell = self.clone();
        shell.env.remove(name);
        shell
    }

    /// Takes the agent clients of whoever runs the tests off the PATH, and keeps the programs beside them.
    pub(crate) fn without_clients(&self) -> Self {
        let clients = ["claude", "codex", "gemini", "cursor", "grok", "copilot", "qwen", "opencode", "pi"];
        let cleared = |(number, folder): (usize, PathBuf)| {
            if !clients.iter().any(|name| folder.join(name).exists()) {
                return folder;
            }
            let links = self.home.join(format!("programs/{number}"));
            fs::create_dir_all(&links).unwrap();
            for entry in
                folder.read_dir().unwrap().flatten().filter(|it| !clients.iter().any(|name| it.file_name() == *name))
            {
                std::os::unix::fs::symlink(entry.path(), links.join(entry.file_name())).unwrap();
            }
            links
        };
        let path = std::env::join_paths(std::env::split_paths(&self.env["PATH"]).enumerate().map(cleared));
        self.env("PATH", path.unwrap().to_str().unwrap())
    }

    pub(crate) fn agent(&self, name: &str) -> Self {
        self.env("AV_AGENT", name)
    }

    pub(crate) fn session(&self, id: &str) -> Self {
        self.env("AV_SESSION", id)
    }

    pub(crate) fn cd(&self, path: impl AsRef<Path>) -> Self {
        Self { dir: self.dir.join(path), ..self.clone() }
    }

    /// A git repo with no commit.
    pub(crate) fn empty_repo(&self, path: &str) -> Self {
        let repo = self.cd(path);
        fs::create_dir_all(&repo.dir).unwrap();
        repo.git("init -q -b main");
        repo
    }

    /// A git repo with the shop's files, not yet registered.
    pub(crate) fn repo(&self, path: &str) -> Self {
        let repo = self.empty_repo(path);
        repo.write("shop/fees.py", FEES).write("shop/cart.py", CART).write("README.md", "# Shop\n").commit("Start");
        repo
    }

    /// Starts a task and returns a shell in its workspace.
    pub(crate) fn start(&self, title: &str) -> Self {
        self.cd(text(&self.json(&format!("task start --title '{title}' --goal '{title}'"))["task"]["workspace"]))
    }

    /// Submits this workspace's task and has `codex` approve it.
    #[track_caller]
    pub(crate) fn approve(&self) -> &Self {
        self.av("submit --record 'note: Needed'");
        self.agent("codex").av("review --approve");
        self
    }

    #[track_caller]
    pub(crate) fn state(&self, task: &str) -> String {
        text(&self.json(&format!("task show {task}"))["task"]["state"])
    }

    /// The job that `next` gives, as `kind slug`, or `none`.
    #[track_caller]
    pub(crate) fn next(&self, flags: &str) -> String {
        let job = &self.json(&format!("next {flags}"))["job"];
        if job.is_null() { "none".to_owned() } else { format!("{} {}", text(&job["kind"]), text(&job["task"]["slug"])) }
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn script(&self, path: &str, body: &str) -> &Self {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.dir.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let old = self.read(path);
        assert!(old.contains(from), "{path} has no `{from}`");
        self.write(path, old.replacen(from, to, 1))
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }

    #[track_caller]
    pub(crate) fn commit(&self, message: &str) -> &Self {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m '{message}'"));
        self
    }

    /// Runs git as a person who has a name, and returns its trimmed output.
    #[track_caller]
    pub(crate) fn git(&self, line: &str) -> String {
        self.try_git(line).ok().trim_end().to_owned()
    }

    pub(crate) fn try_git(&self, line: &str) -> Run {
        let line = format!("-c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always {line}");
        finish(&mut self.command("git", &line), b"")
    }

    pub(crate) fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words(line)).current_dir(&self.dir).env_clear().envs(&self.env);
        if let Some(url) = self.env.get("AV_HOME").and_then(|home| crate::cluster::store_of(home)) {
            command.env("AV_DATABASE_URL", url).env("AV_REMOTE", "none");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn av_command(&self, line: &str) -> Command {
        self.command(PROGRAM, line)
    }

    pub(crate) fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Run {
        finish(&mut self.av_command(line), input.as_ref())
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        self.pipe(line, "")
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub(crate) fn av(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.av(&format!("--json {line}"))).unwrap()
    }

    /// Checks a refusal's exit code and error code, and returns its message and hint.
    #[track_caller]
    pub(crate) fn refused(&self, line: &str, exit: i32, code: &str) -> String {
        self.run(&format!("--json {line}")).refusal(exit, code)
    }

    /// Records something and returns its id.
    #[track_caller]
    pub(crate) fn record(&self, kind: &str, anchor: &str, summary: &str) -> String {
        let anchor = if anchor.is_empty() { String::new() } else { format!("--anchor '{anchor}'") };
        text(&self.json(&format!("record --kind {kind} {anchor} --summary '{summary}'"))["records"][0]["id"])
    }

    #[track_caller]
    pub(crate) fn freshness(&self, id: &str) -> String {
        text(&self.json(&format!("expand {id}"))["record"]["freshness"])
    }

    /// The lines of an export that have this type.
    pub(crate) fn exported(&self, kind: &str) -> Vec<Value> {
        let lines = self.av("export");
        lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|line| line["type"] == kind)
            .collect()
    }

    /// Runs a statement on the store, whichever database holds it, and returns the number that it selects.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> Option<i64> {
        match crate::cluster::store_of(&self.env["AV_HOME"]) {
            Some(url) => crate::cluster::psql(&url, sql).unwrap().parse().ok(),
            None => self.database().query_row(sql, [], |row| row.get(0)).optional().unwrap(),
        }
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(Path::new(&self.env["AV_HOME"]).join("scholion.db")).unwrap()
    }

    /// With the scratch folder, ids and dates made the same on every run.
    pub(crate) fn stable(&self, output: &str) -> String {
        let output = output.replace(self.home.to_str().unwrap(), "~");
        let word = |word: &str| {
            let core = word.trim_matches(|c: char| !c.is_alphanumeric());
            let digits = core.replace(|c: char| c.is_ascii_digit(), "0");
            match core.split_once(':') {
                Some((kind @ ("rec" | "rcp" | "cnv" | "que"), _)) => word.replace(core, &format!("{kind}:ID")),
                _ if digits == "0000-00-00" || digits == "00:00" => word.replace(core, &digits),
                // Ids vary in how many tokens they take.
                _ if digits.starts_with("00") && digits.contains("/000") => {
                    word.replace(core.split('/').next().unwrap(), "N")
                }
                _ => word.to_owned(),
            }
        };
        output.split_inclusive([' ', '\n']).map(word).collect()
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub(crate) fn refusal(self, exit: i32, code: &str) -> String {
        assert_eq!(self.code, Some(exit), "{}{}", self.stdout, self.stderr);
        let error = &serde_json::from_str::<Value>(&self.stdout).unwrap()["error"];
        assert_eq!(error["code"], code, "{error}");
        assert!(!text(&error["hint"]).is_empty() && !text(&error["message"]).contains('\n'), "{error}");
        format!("{} | {}", text(&error["message"]), text(&error["hint"]))
    }
}

pub(crate) fn finish(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command.spawn().unwrap();
    // A refusal may come before all the input is read.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { code: output.status.code(), stdout, stderr }
}

/// Splits at spaces, except between single quotes.
fn words(line: &str) -> Vec<String> {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 { vec![part.to_owned()] } else { part.split_whitespace().map(str::to_owned).collect() }
    };
    line.split('\'').enumerate().flat_map(part).collect()
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// One key of every object in a list.
#[track_caller]
pub(crate) fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[key])).collect()
}

/// One key of a pack's items in one section.
#[track_caller]
pub(crate) fn items(pack: &Value, section: &str, key: &str) -> Vec<String> {
    pack["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|item| item["section"] == section)
        .map(|item| text(&item[key]))
        .collect()
}

#[track_caller]
pub(crate) fn assert_has(output: &str, part: &str) {
    assert!(output.contains(part), "`{part}` is not in:\n{output}");
}

#[track_caller]
pub(crate) fn assert_lacks(output: &str, part: &str) {
    assert!(!output.contains(part), "`{part}` is in:\n{output}");
}

pub(crate) fn tokens(text: &str) -> usize {
    tiktoken_rs::cl100k_base_singleton().count_ordinary(text)
}

/// Runs `work` on `count` threads at once.
pub(crate) fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Waits for another process to get somewhere. The limit only keeps a failing test from hanging.
#[track_caller]
pub(crate) fn wait_until(is_there: impl Fn() -> bool) {
    let reached = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        is_there()
    });
    assert!(reached, "it never got there");
}
