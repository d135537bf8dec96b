//! A repo's optional `.scholion.toml`, and the trust that its commands need.

use std::collections::BTreeMap;
use std::fs;

use schemars::{JsonSchema, Schema};
use scholion_model::{Code, Error, IoContext, Repo, Result, Task, text};
use scholion_vcs::Checkout;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::context::Context;
use crate::repos::location::Location;
use crate::repos::trunk::{change_trunk, find_trunk, follow_rename, trunk_tip};
use crate::repos::{location, upstream};

pub(crate) const FILE: &str = ".scholion.toml";

/// The comments below are the reference.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// The branch that new tasks start from and land on. Default: detected.
    trunk: Option<String>,
    /// Globs of ignored files to copy into each new workspace, such as `[".env"]`. They are never committed.
    pub(crate) copy: Vec<String>,
    /// A command to run in each new workspace, once `av trust` has approved it.
    pub(crate) setup: Option<String>,
    /// A command that must pass on the merged tree before trunk moves, once `av trust` has approved it.
    pub(crate) check: Option<String>,
    /// `forge` keeps `next` from offering merges. Default: `local`.
    pub(crate) merge: MergeOn,
    /// `false` lands a task's commits one by one, and not as one commit. Default: true.
    pub(crate) squash: Option<bool>,
    /// Globs of the files that may be checkpointed and pushed although they seem to hold a secret.
    pub(crate) allow_secrets: Vec<String>,
    /// `false` keeps this repo's transcripts from being read. Default: on, once `av init` has run.
    capture: Option<bool>,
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
pub(crate) struct LocalRepo {
    pub(crate) repo: Repo,
    /// A checkout of the user's own.
    pub(crate) home: Checkout,
    pub(crate) config: Config,
}

/// Returns the repo with the trunk that a new task would have, and that trunk's config.
pub(crate) fn local_repo(cx: &Context, location: &Location, mut repo: Repo) -> Result<LocalRepo> {
    let home = location::home_checkout(cx, location, &repo)?;
    if follow_rename(cx, &home, &mut repo)?.is_none() {
        repo.trunk = home.guess_trunk()?;
    }
    let config = read_config(cx, &home, &repo)?;
    let Some(named) = config.trunk.clone().filter(|named| *named != repo.trunk) else {
        return Ok(LocalRepo { repo, home, config });
    };
    let Some((name, _)) = find_trunk(&home, &Repo { trunk: named.clone(), ..repo.clone() })? else {
        let message = format!("{FILE} names trunk `{named}`, which is no branch");
        return Err(Error::bad_input(message, "see `git branch --all`"));
    };
    let other = Repo { trunk: name, ..repo.clone() };
    let other_config = read_config(cx, &home, &other)?;
    // Two branches that each name the other would take turns as trunk.
    if other.trunk == repo.trunk || other_config.trunk.as_ref().is_some_and(|again| *again != named) {
        return Ok(LocalRepo { repo, home, config });
    }
    if !cx.is_read_only {
        cx.store.write(|| {
            let mut stored = upstream::repo_with_id(cx, &repo.id)?.unwrap_or(repo);
            change_trunk(cx, &home, &mut stored, &other.trunk)?;
            cx.store.save_repo(&stored)
        })?;
    }
    Ok(LocalRepo { repo: other, home, config: other_config })
}

/// Returns the repo with the task's own trunk, and that trunk's config.
pub(crate) fn local_repo_of(cx: &Context, location: &Location, task: &Task) -> Result<LocalRepo> {
    let mut repo = location::repo_of(cx, task)?;
    if task.base.is_none() {
        return local_repo(cx, location, repo);
    }
    let home = location::home_checkout(cx, location, &repo)?;
    follow_rename(cx, &home, &mut repo)?;
    Ok(LocalRepo { config: read_config(cx, &home, &repo)?, repo, home })
}

fn read_config(cx: &Context, home: &Checkout, repo: &Repo) -> Result<Config> {
    parse_config(cx, &config_bytes(home, repo)?)
}

/// Returns the trunk that the config in this very checkout names, if it is a branch.
pub(crate) fn trunk_named_in(cx: &Context, checkout: &Checkout) -> Option<String> {
    let trunk = parse_config(cx, &fs::read(checkout.root.join(FILE)).ok()?).ok()?.trunk?;
    checkout.tip_of(&trunk).ok()?.map(|_| trunk)
}

/// Any checkout may turn capture off, and none can turn it on. A file that cannot be read may be trying to.
pub(crate) fn turns_capture_off(cx: &Context, checkout: &Checkout) -> bool {
    let files = [checkout.root.join(FILE), checkout.main().root.join(FILE)];
    files
        .iter()
        .filter_map(|path| fs::read(path).ok())
        .any(|bytes| !parse_config(cx, &bytes).is_ok_and(|config| config.capture != Some(false)))
}

fn parse_config(cx: &Context, bytes: &[u8]) -> Result<Config> {
    let mut config: Config = text::parse_config(FILE, bytes, |source| {
        toml_edit::de::from_str(source)
            .map_err(|error| (error.span().map(|span| span.start), error.message().to_owned()))
    })?;
    for key in config.unknown.keys() {
        cx.warn(format!(
            "{FILE}: `{key}` is ignored; the keys are trunk, copy, setup, check, merge, squash, allow_secrets and capture"
        ));
    }
    for command in [&mut config.setup, &mut config.check] {
        command.take_if(|command| command.trim().is_empty());
    }
    Ok(config)
}

pub(crate) fn require_trust(cx: &Context, repo: &Repo, key: &str, command: &str) -> Result<()> {
    if cx.store.is_trusted(&cx.machine, &repo.id, command)? {
        return Ok(());
    }
    let message = format!(
        "the {key} command in {FILE} has not been approved: {}",
        text::cut_at_word(&text::one_line(command), 200)
    );
    Err(Error::new(Code::Untrusted, message, "a person who has read it can approve it with `av trust`"))
}

/// Returns the user's own uncommitted config, or else trunk's. A task could rewrite a workspace's, and anyone another
/// branch's.
fn config_bytes(home: &Checkout, repo: &Repo) -> Result<Vec<u8>> {
    let mut checkouts = vec![home.clone(), home.main()];
    checkouts.dedup();
    for checkout in checkouts.iter().filter(|checkout| checkout.root.join(FILE).exists()) {
        let is_on_trunk = repo.upstream.is_none() && checkout.branch_hint().as_ref() == Some(&repo.trunk);
        if is_on_trunk || checkout.is_uncommitted(FILE)? {
            let path = checkout.root.join(FILE);
            return fs::read(&path).doing("read", &path);
        }
    }
    match trunk_tip(home, repo)? {
        Some(tip) if home.has_file(&tip, FILE)? => home.read_whole(&tip, FILE),
        _ => Ok(Vec::new()),
    }
}

/// Each lock file has the command that installs what it lists. Of those in one row, the first that is there counts.
const INSTALLERS: &[&[(&str, &str)]] = &[
    &[
        ("uv.lock", "uv sync"),
        ("poetry.lock", "poetry install"),
        ("pdm.lock", "pdm sync"),
        ("Pipfile.lock", "pipenv sync --dev"),
    ],
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("bun.lock", "bun install"),
        ("bun.lockb", "bun install"),
        ("yarn.lock", "yarn install"),
        ("package-lock.json", "npm ci"),
    ],
    &[("Gemfile.lock", "bundle install")],
    &[("composer.lock", "composer install")],
    &[("mix.lock", "mix deps.get")],
    &[("Cargo.lock", "cargo fetch")],
    &[("go.sum", "go mod download")],
];

/// Returns the set-up command that the lock files at the top of the checkout call for.
pub(crate) fn suggest_setup(checkout: &Checkout) -> Option<String> {
    let found = INSTALLERS.iter().filter_map(|row| row.iter().find(|(file, _)| checkout.root.join(file).is_file()));
    Some(found.map(|(_, command)| *command).collect::<Vec<_>>().join(" && ")).filter(|command| !command.is_empty())
}
