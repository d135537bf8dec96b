//! A repo's optional `.scholion.toml`, and the trust that its commands need.

use std::collections::BTreeMap;
use std::fs;

use schemars::{JsonSchema, Schema};
use scholion_model::{Code, Error, IoContext, Repo, Result, text};
use scholion_vcs::{Blob, Checkout};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::Engine;
use crate::place::Place;

pub(crate) const FILE: &str = ".scholion.toml";

/// The comments below are the reference.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// The branch that tasks start from and land on. Default: detected.
    trunk: Option<String>,
    /// Globs of ignored files to copy into each new workspace, such as `[".env"]`. They are never committed.
    pub(crate) copy: Vec<String>,
    /// A command to run in each new workspace, once `av trust` has approved it.
    pub(crate) setup: Option<String>,
    /// A command that must pass on the merged tree before trunk moves, once `av trust` has approved it.
    pub(crate) check: Option<String>,
    /// `forge` keeps `next` from offering merges. Default: `local`.
    pub(crate) merge: MergeOn,
    /// Globs of the files that may be pushed although they seem to hold a secret.
    pub(crate) allow_secrets: Vec<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MergeOn {
    #[default]
    Local,
    Forge,
}

pub fn repo_config_schema() -> Schema {
    schemars::schema_for!(Config)
}

/// A repo as this machine has it.
pub(crate) struct Local {
    pub(crate) repo: Repo,
    /// A checkout of the user's own.
    pub(crate) home: Checkout,
    pub(crate) config: Config,
}

#[derive(Debug, Serialize)]
pub struct TrustReply {
    pub repo: String,
    /// By their key in the config.
    pub trusted: BTreeMap<&'static str, String>,
}

impl Engine {
    /// The config is read from the user's checkout and never from a workspace, where a task could rewrite it.
    pub(crate) fn local(&self, place: &Place, mut repo: Repo) -> Result<Local> {
        let home = self.home_checkout(place, &repo)?;
        let config = self.read_config(&home, &repo)?;
        if let Some(trunk) = config.trunk.as_ref().filter(|trunk| **trunk != repo.trunk) {
            if home.tip_of(trunk)?.is_none() {
                return Err(Error::bad_input(
                    format!("{FILE} names trunk `{trunk}`, which is no branch"),
                    "see `git branch --all`",
                ));
            }
            repo.trunk.clone_from(trunk);
            self.store.write(|| self.store.save_repo(&repo))?;
        }
        Ok(Local { repo, home, config })
    }

    fn read_config(&self, home: &Checkout, repo: &Repo) -> Result<Config> {
        let path = home.root.join(FILE);
        let bytes = if path.exists() {
            fs::read(&path).doing("read", &path)?
        } else if home.branch_hint().as_ref() == Some(&repo.trunk) {
            Vec::new()
        } else {
            // The checkout may be on a branch from before the file was added.
            match home.read_at(&repo.trunk, &[FILE])?.pop() {
                Some(Blob::Bytes(bytes)) => bytes,
                _ => Vec::new(),
            }
        };
        let mut config: Config = text::parse_config(FILE, &bytes, |source| {
            toml_edit::de::from_str(source)
                .map_err(|error| (error.span().map(|span| span.start), error.message().to_owned()))
        })?;
        for key in config.unknown.keys() {
            self.warn(format!(
                "{FILE}: `{key}` is ignored; the keys are trunk, copy, setup, check, merge and allow_secrets"
            ));
        }
        for command in [&mut config.setup, &mut config.check] {
            command.take_if(|command| command.trim().is_empty());
        }
        Ok(config)
    }

    /// Approves the exact text of the config's commands as they are now, for this machine.
    pub fn trust(&self) -> Result<TrustReply> {
        self.require_writable("")?;
        let Local { repo, config, .. } = self.local(&self.place()?, self.caller_repo()?)?;
        let commands = [("setup", config.setup), ("check", config.check)];
        let trusted: BTreeMap<_, _> = commands.into_iter().filter_map(|(key, command)| Some((key, command?))).collect();
        let texts: Vec<&str> = trusted.values().map(String::as_str).collect();
        self.store.write(|| self.store.set_trusted(&self.machine, &repo.id, &texts))?;
        Ok(TrustReply { repo: repo.name, trusted })
    }

    pub(crate) fn require_trust(&self, repo: &Repo, key: &str, command: &str) -> Result<()> {
        if self.store.is_trusted(&self.machine, &repo.id, command)? {
            return Ok(());
        }
        let message = format!(
            "the {key} command in {FILE} has not been approved: {}",
            text::cut_at_word(&text::one_line(command), 200)
        );
        Err(Error::new(Code::Untrusted, message, "a person who has read it can approve it with `av trust`"))
    }
}
