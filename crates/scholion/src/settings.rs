//! Settings: the config file, which variables override.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use scholion_engine::{EmbedSettings, Settings};
use scholion_model::{Error, IoContext, Result, text};
use scholion_server::ServeOptions;
use serde::Deserialize;

use crate::clients::{CLIENTS, Facts};
use crate::environment::variable;

/// `config.toml` in the platform's config folder. Some clients strip the environment, so each variable has a key.
///
/// The comments below are the reference.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    /// Where the store and the index are, with mode 0700. Default: `scholion` in the platform's data folder.
    home: Option<String>,
    /// A task's workspace is `<ws_root>/<repo>/<slug>`. Default: `~/ws`.
    ws_root: Option<String>,
    /// How long an owner keeps a task without writing. Default: 1800.
    lease_secs: Option<u32>,
    /// How long the best fit has a job to itself. Default: 600.
    reserve_secs: Option<u32>,
    /// The server's address. Default: `127.0.0.1:7420`.
    listen: Option<String>,
    /// What the CLI shows to a server, and what a server asks for if its store has no tokens.
    token: Option<String>,
    /// A server for the CLI to call instead of its own engine.
    url: Option<String>,
    /// Whether an agent that stops is asked, once, to record why it changed what it did. Default: true.
    stop_reminder: Option<bool>,
    /// `false` keeps agents' transcripts from being read, in every repo. Default: on, once `av init` has run there.
    capture: Option<bool>,
    /// A PostgreSQL database to share with other machines, instead of SQLite.
    database_url: Option<String>,
    /// The git remote through which code travels when there is a `database_url`, or `none`. Default: `origin`.
    remote: Option<String>,
    /// An OpenAI-compatible embeddings endpoint, which turns search by meaning on.
    embed_url: Option<String>,
    /// The key for `embed_url`.
    embed_api_key: Option<String>,
    /// The model to ask `embed_url` for. Default: `sentence-transformers/all-MiniLM-L6-v2`.
    embed_model: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) engine: Settings,
    pub(crate) serve: ServeOptions,
    /// The server that commands call instead of their own engine.
    pub(crate) url: Option<String>,
    pub(crate) stop_reminder: bool,
    /// Only a variable names the database, and no wiring passes that on, since it may hold a password.
    pub(crate) is_database_unsaved: bool,
}

pub(crate) fn path() -> Option<PathBuf> {
    dirs::config_dir().map(|folder| folder.join("scholion/config.toml"))
}

pub(crate) fn load() -> Result<Config> {
    let file = path().map(|path| read(&path)).transpose()?.unwrap_or_default();
    let is_database_unsaved = variable("AV_DATABASE_URL").is_some_and(|url| file.database_url.as_ref() != Some(&url));
    let text = |name, configured: Option<String>| {
        variable(name).or(configured).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let is_on = |typed: String| !["0", "false", "no", "off"].contains(&typed.trim().to_lowercase().as_str());
    let engine = Settings {
        is_capture_off: !variable("AV_CAPTURE").map(is_on).or(file.capture).unwrap_or(true),
        client_folders: CLIENTS.iter().filter_map(Facts::transcripts_folder).collect(),
        home: folder("AV_HOME", file.home, dirs::data_dir().map(|data| data.join("scholion")))?,
        workspace_root: folder("AV_WS_ROOT", file.ws_root, dirs::home_dir().map(|home| home.join("ws")))?,
        lease_secs: seconds("AV_LEASE_SECS", file.lease_secs)?,
        reserve_secs: seconds("AV_RESERVE_SECS", file.reserve_secs)?,
        database_url: text("AV_DATABASE_URL", file.database_url),
        remote: text("AV_REMOTE", file.remote).or(Some("origin".to_owned())).filter(|name| name != "none"),
        embed: text("AV_EMBED_URL", file.embed_url).map(|url| EmbedSettings {
            url,
            api_key: text("AV_EMBED_API_KEY", file.embed_api_key),
            model: text("AV_EMBED_MODEL", file.embed_model),
        }),
    };
    let listen = text("AV_LISTEN", file.listen).unwrap_or_else(|| "127.0.0.1:7420".to_owned());
    Ok(Config {
        engine,
        serve: ServeOptions { listen, token: text("AV_TOKEN", file.token), in_container: false },
        url: text("AV_URL", file.url),
        is_database_unsaved,
        stop_reminder: variable("AV_STOP_REMINDER").map(is_on).or(file.stop_reminder).unwrap_or(true),
    })
}

fn read(path: &Path) -> Result<File> {
    if !path.exists() {
        return Ok(File::default());
    }
    text::parse_config(&path.display().to_string(), &std::fs::read(path).doing("read", path)?, |source| {
        toml_edit::de::from_str(source)
            .map_err(|error| (error.span().map(|span| span.start), error.message().to_owned()))
    })
}

fn folder(name: &str, configured: Option<String>, default: Option<PathBuf>) -> Result<PathBuf> {
    let expand = |typed: String| match typed.strip_prefix("~/").zip(dirs::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => PathBuf::from(typed),
    };
    let path = variable(name).or(configured).map(expand).or(default);
    let path = path.ok_or_else(|| Error::bad_input("there is no home folder", format!("set HOME or {name}")))?;
    std::path::absolute(&path).doing("find", &path)
}

fn seconds(name: &str, configured: Option<u32>) -> Result<Option<i64>> {
    let bad = |typed: &str| {
        Error::bad_input(format!("{name} is `{}`", text::one_line(typed)), "set it to a whole number of seconds")
    };
    let set = variable(name).map(|typed| typed.trim().parse::<u32>().map_err(|_| bad(&typed))).transpose()?;
    Ok(set.or(configured).map(i64::from))
}
