//! A real PostgreSQL server in a scratch folder. `scripts/test-full` names the folder of its programs.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::world::wait_until;

/// Danish, with numbers in order: `aa` sorts after `z`, and `10` after `9`.
const HOSTILE_COLLATION: [&str; 3] = ["--locale=C", "--locale-provider=icu", "--icu-locale=da-u-kn"];

pub(crate) struct Cluster {
    pub(crate) folder: TempDir,
    pub(crate) port: u16,
    server: Mutex<Option<Child>>,
}

static SHARED: LazyLock<(Cluster, Mutex<Vec<String>>)> = LazyLock::new(|| (Cluster::start(), Mutex::default()));

/// With `ON_POSTGRES` set, every test's home keeps its store in a schema of one cluster. Returns its URL.
pub(crate) fn store_of(home: &str) -> Option<String> {
    std::env::var_os("ON_POSTGRES")?;
    let (cluster, mut homes) = (&SHARED.0, SHARED.1.lock().unwrap());
    let number = homes.iter().position(|known| known == home).unwrap_or_else(|| {
        cluster.sql(&format!("CREATE SCHEMA home{}", homes.len()));
        homes.push(home.to_owned());
        homes.len() - 1
    });
    Some(format!("{}?options=-csearch_path%3Dhome{number}", cluster.url()))
}

pub(crate) fn psql(url: &str, sql: &str) -> Option<String> {
    let output = tool("psql").args([url, "-XAtqwc", sql]).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Cluster {
    pub(crate) fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Self { folder: tempfile::tempdir().unwrap(), port, server: Mutex::default() };
        let made = tool("initdb")
            .arg(cluster.data())
            .args(["-U", "team", "-A", "trust", "-E", "UTF8", "--no-sync"])
            .args(HOSTILE_COLLATION)
            .output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        cluster.resume();
        cluster
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://team@127.0.0.1:{}/postgres", self.port)
    }

    pub(crate) fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// Starts the server, and waits until it has recovered.
    pub(crate) fn resume(&self) {
        let start = || {
            let mut server = tool("postgres");
            server.arg("-D").arg(self.data()).args(["-p", &self.port.to_string(), "-k", "", "-h", "127.0.0.1"]);
            server.stderr(Stdio::null()).spawn().unwrap()
        };
        wait_until(|| {
            let mut server = self.server.lock().unwrap();
            // It refuses to start while a process of the killed one is left.
            if server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                *server = Some(start());
            }
            psql(&self.url(), "SELECT 1").is_some()
        });
    }

    /// As a power cut would: no process of it gets to finish anything.
    pub(crate) fn kill(&self) {
        self.signal(Signal::SIGSTOP);
        self.signal(Signal::SIGKILL);
        self.server.lock().unwrap().take().map(|mut server| server.wait());
    }

    pub(crate) fn signal(&self, signal: Signal) {
        let Some(id) = self.server.lock().unwrap().as_ref().map(Child::id) else { return };
        let parent_of = |stat: &str| stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse::<u32>().ok();
        let stats = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| std::fs::read_to_string(entry.path().join("stat")).ok());
        let children =
            stats.filter(|stat| parent_of(stat) == Some(id)).filter_map(|stat| stat.split(' ').next()?.parse().ok());
        for process in children.collect::<Vec<u32>>().into_iter().chain([id]) {
            let _ = kill(Pid::from_raw(process as i32), signal);
        }
    }

    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> String {
        psql(&self.url(), sql).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.kill();
    }
}

fn tool(name: &str) -> Command {
    not_as_root(Path::new(&std::env::var_os("POSTGRES_BIN").expect("run this through scripts/test-full")).join(name))
}

/// PostgreSQL and PgBouncer refuse to run as root, so there they get a namespace in which root has another number.
pub(crate) fn not_as_root(program: impl AsRef<std::ffi::OsStr>) -> Command {
    if !nix::unistd::geteuid().is_root() {
        return Command::new(program);
    }
    let mut command = Command::new("unshare");
    command.args(["--map-user=1000", "--map-group=1000"]).arg(program);
    command
}
