//! The one background server of a home. It holds a file lock for as long as it lives, so nothing here goes stale.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use scholion_engine::{FileLock, Settings};
use scholion_model::{Code, Error, IoContext, Result};
use serde::{Deserialize, Serialize};

use crate::{ServeOptions, VERSION};

const POLL: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Daemon {
    settings: Settings,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Running {
    pub pid: i32,
    pub url: String,
    pub version: String,
    /// When its binary was written, in seconds since the epoch.
    built_at: i64,
    /// What it was asked to listen on.
    listen: String,
    /// Tells whether the token has changed, and is too short to recover it from.
    token_mark: Option<String>,
    /// This tells the database's URL in the same way.
    #[serde(default)]
    store_mark: Option<String>,
    /// A container may share the home, and its process ids mean nothing outside it.
    #[serde(default)]
    pid_space: Option<PathBuf>,
}

impl Running {
    fn is_in_container(&self) -> bool {
        self.pid_space.is_some() && self.pid_space != pid_space()
    }

    pub fn is_outdated(&self) -> bool {
        let numbers =
            |version: &str| version.split('.').map(|number| number.parse().unwrap_or(0)).collect::<Vec<u32>>();
        (numbers(&self.version), self.built_at) < (numbers(VERSION), built_at())
    }
}

pub(crate) struct Registration {
    state: PathBuf,
    _lock: FileLock,
}

impl Registration {
    pub(crate) fn is_there(&self) -> bool {
        self.state.parent().is_some_and(|home| home.join("locks/server").exists())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.state);
    }
}

impl Daemon {
    pub fn of(settings: &Settings) -> Self {
        Self { settings: settings.clone() }
    }

    pub fn running(&self) -> Result<Option<Running>> {
        let state = fs::read(self.state()).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(if state.is_some() && self.try_lock()?.is_none() { state } else { None })
    }

    /// Starts `serve` unless a current server runs with these options. Returns whether it did.
    pub fn up(&self, options: &ServeOptions, serve: &mut Command) -> Result<(Running, bool)> {
        options.address(&self.settings)?;
        let _turn = self.take_turn()?;
        if let Some(running) = self.running()? {
            let is_as_asked = running.listen == options.listen
                && running.store_mark == mark(&self.settings.database_url)
                && (options.token.is_none() || running.token_mark == mark(&options.token));
            if (is_as_asked && !running.is_outdated()) || running.is_in_container() {
                return Ok((running, false));
            }
            if running.token_mark.is_some() && options.token.is_none() {
                return Err(Error::wrong_state(
                    "the running server has a token, and its replacement would have none",
                    "set AV_TOKEN, or run `av down` first",
                ));
            }
            self.stop(&running)?;
        }
        let _ = fs::remove_file(self.state());
        let path = self.settings.home.join("server.log");
        let log = File::create(&path).doing("write", &path)?;
        // Its folder must not keep a workspace or a disk in use.
        serve.current_dir("/").stdin(Stdio::null()).stdout(log.try_clone().doing("write", &path)?).stderr(log);
        let mut child = serve.spawn().doing("start", "the server".as_ref())?;
        let started = Instant::now();
        while child.try_wait().doing("wait for", "the server".as_ref())?.is_none() && started.elapsed() < PATIENCE {
            if let Some(running) = self.state().exists().then(|| self.running()).transpose()?.flatten() {
                return Ok((running, true));
            }
            std::thread::sleep(POLL);
        }
        let _ = child.kill().and_then(|()| child.wait());
        let said = fs::read_to_string(&path).unwrap_or_default();
        let part = |start: &str| {
            said.lines()
                .find(|line| line.starts_with(start))
                .and_then(|line| line.split_once(": "))
                .map(|(_, rest)| rest.to_owned())
        };
        let message = part("error").unwrap_or_else(|| "the server did not start".to_owned());
        Err(Error::new(Code::ServerFailed, message, part("hint").unwrap_or_else(|| format!("see {}", path.display()))))
    }

    /// Returns the server that it stopped, if one ran.
    pub fn down(&self) -> Result<Option<Running>> {
        if !self.settings.home.exists() {
            return Ok(None);
        }
        let _turn = self.take_turn()?;
        let running = self.running()?;
        running.iter().try_for_each(|running| self.stop(running))?;
        Ok(running)
    }

    fn stop(&self, running: &Running) -> Result<()> {
        if running.is_in_container() {
            return Err(Error::wrong_state("the server runs in another container than this command", "stop it there"));
        }
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let (started, _) = (Instant::now(), (running.pid > 1).then(|| kill(Pid::from_raw(running.pid), signal)));
            while started.elapsed() < PATIENCE / 2 {
                if self.try_lock()?.is_some() {
                    return Ok(());
                }
                std::thread::sleep(POLL);
            }
        }
        Err(Error::new(
            Code::ServerFailed,
            format!("the server (process {}) does not stop", running.pid),
            "end that process by hand",
        ))
    }

    /// It is `None` if the home has its server already; this one then runs beside it, unknown to `up` and `down`.
    pub(crate) fn register(&self, address: SocketAddr, options: &ServeOptions) -> Result<Option<Registration>> {
        // Someone who is only looking holds the lock for a moment too.
        let tries = (0..10).map(|attempt| {
            std::thread::sleep(POLL * attempt.min(1));
            self.try_lock()
        });
        let Some(lock) = tries.filter_map(Result::transpose).next().transpose()? else { return Ok(None) };
        let running = Running {
            pid: std::process::id() as i32,
            url: url_of(address),
            version: VERSION.to_owned(),
            built_at: built_at(),
            listen: options.listen.clone(),
            token_mark: mark(&options.token),
            store_mark: mark(&self.settings.database_url),
            pid_space: pid_space(),
        };
        let state = self.state();
        scholion_model::replace_file(&state, |file| Ok(serde_json::to_writer(file, &running)?))
            .doing("write", &state)?;
        Ok(Some(Registration { state, _lock: lock }))
    }

    fn take_turn(&self) -> Result<FileLock> {
        scholion_engine::create_home(&self.settings.home)?;
        FileLock::acquire(&self.settings.home.join("locks/up"))
    }

    fn try_lock(&self) -> Result<Option<FileLock>> {
        FileLock::try_acquire(&self.settings.home.join("locks/server"))
    }

    fn state(&self) -> PathBuf {
        self.settings.home.join("server.json")
    }
}

pub(crate) fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

/// Returns the later of the two binaries' times, so that neither takes the other for an older one.
fn built_at() -> i64 {
    let own = std::env::current_exe().unwrap_or_default();
    let binaries = [own.with_file_name("av"), own.with_file_name("scholion"), own];
    binaries.iter().filter_map(|path| Some(path.metadata().ok()?.mtime())).max().unwrap_or(0)
}

fn pid_space() -> Option<PathBuf> {
    fs::read_link("/proc/self/ns/pid").ok()
}

fn mark(secret: &Option<String>) -> Option<String> {
    secret.as_ref().map(|secret| blake3::hash(secret.as_bytes()).to_hex()[..6].to_owned())
}
