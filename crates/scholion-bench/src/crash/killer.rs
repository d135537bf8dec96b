//! Running a command, and killing it somewhere in its life.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::lab::Result;
use crate::random::Random;

pub(super) struct Killer {
    random: Random,
    /// How long each command took when it last ran to its end, and how often it was killed.
    commands: BTreeMap<&'static str, (Duration, usize)>,
    last: String,
}

impl Killer {
    pub(super) fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), commands: BTreeMap::new(), last: "no kill".to_owned() }
    }

    /// Returns whether the command ended by itself, which is an error unless it succeeded. Its first run always does.
    pub(super) fn run(&mut self, name: &'static str, command: &mut Command) -> Result<bool> {
        let (share, takes_git) = (self.random.fraction(), self.random.fraction() < 0.5);
        let started = Instant::now();
        let mut child =
            command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        if let Some(delay) = self.commands.get(name).map(|(life, _)| life.mul_f64(share)) {
            while child.try_wait()?.is_none() && started.elapsed() < delay {
                std::thread::sleep(Duration::from_micros(100));
            }
            if child.try_wait()?.is_none() {
                let id = child.id() as i32;
                kill(Pid::from_raw(if takes_git { -id } else { id }), Signal::SIGKILL)?;
            }
        }
        let (output, (life, kills)) = (child.wait_with_output()?, self.commands.entry(name).or_default());
        match output.status.code() {
            None => {
                *kills += 1;
                self.last = format!(
                    "a kill {:.0}% into {name}{}",
                    share * 100.0,
                    if takes_git { ", with its git" } else { "" }
                );
                Ok(false)
            }
            // A run that ended early is the shortest of many, and would keep later kills from the end.
            Some(0) => {
                *life = started.elapsed().max(life.mul_f64(0.9));
                Ok(true)
            }
            Some(_) => Err(format!("{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into()),
        }
    }

    pub(super) fn total(&self) -> usize {
        self.commands.values().map(|(_, kills)| kills).sum()
    }

    pub(super) fn tally(&self) -> String {
        self.commands.iter().map(|(name, (_, kills))| format!("{kills} in {name}")).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn last(&self) -> &str {
        &self.last
    }
}
