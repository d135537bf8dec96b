//! Where the database is, and how strict to be about who answers.

use std::fmt;
use std::time::Duration;

use scholion_model::{Error, Result};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::settings::{Settings, Variables, bad};
use super::tls::{Tls, Trust};

/// With no host, the server's socket is in one of these.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: Tls,
    /// If the server refuses the first try, a second is made in this mode.
    pub(super) second_mode: Option<SslMode>,
}

impl Address {
    /// Each setting means what it does to `psql`. One that cannot be honoured is refused, and never passed over.
    pub(super) fn parse(url: &str, variable: Variables<'_>) -> Result<Self> {
        let mut settings = Settings::read(url, variable)?;
        let mode = settings.values.remove("sslmode");
        let trust = trust(&mut settings, mode.as_deref().unwrap_or("prefer"))?;
        let identity = settings.take_file("sslcert", ".postgresql/postgresql.crt");
        let identity = identity.zip(settings.take_file("sslkey", ".postgresql/postgresql.key"));
        let is_latest_only = settings.values.remove("ssl_min_protocol_version").is_some_and(|it| it == "TLSv1.3");
        let has_revocations = settings.take_file("sslcrl", ".postgresql/root.crl").is_some()
            | settings.values.remove("sslcrldir").is_some();
        let unsupported = [
            ("sslcrl", has_revocations && trust != Trust::Anyone),
            ("gssencmode", settings.values.remove("gssencmode").is_some_and(|mode| mode == "require")),
            ("require_auth", settings.values.contains_key("require_auth")),
            ("requirepeer", settings.values.contains_key("requirepeer")),
        ];
        if let Some((key, _)) = unsupported.iter().find(|(_, is_asked)| *is_asked) {
            let message = format!("PostgreSQL's setting `{key}` is not supported, so no connection was made");
            return Err(Error::bad_input(
                message,
                "take it out of the URL and the PG* variables, or use a proxy that checks it",
            ));
        }
        if !settings.values.contains_key("hostaddr") {
            settings.values.entry("host".to_owned()).or_insert(SOCKET_FOLDERS.to_owned());
        }

        let quoted =
            |(key, value): (&String, &String)| format!("{key}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"));
        let mut config: Config = settings.values.iter().map(quoted).collect::<String>().parse().map_err(
            |error: tokio_postgres::Error| {
                bad(&format!("cannot be read: {}", std::error::Error::source(&error).unwrap_or(&error)))
            },
        )?;
        let is_socket =
            config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(|it| matches!(it, Host::Unix(_)));
        let (first_mode, second_mode) = match mode.as_deref().unwrap_or("prefer") {
            "allow" | "prefer" | "require" | "verify-ca" | "verify-full" if is_socket => (SslMode::Disable, None),
            "disable" => (SslMode::Disable, None),
            "allow" if trust != Trust::System => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" if trust != Trust::System => (SslMode::Prefer, Some(SslMode::Disable)),
            "allow" | "prefer" | "require" | "verify-ca" | "verify-full" => (SslMode::Require, None),
            _ => {
                return Err(bad(
                    "has an sslmode other than disable, allow, prefer, require, verify-ca and verify-full",
                ));
            }
        };
        config.ssl_mode(first_mode);
        if config.get_application_name().is_none() {
            config.application_name("scholion");
        }
        // A network that goes dead in the middle of a query is noticed in seconds.
        config
            .keepalives_idle(Duration::from_secs(3))
            .keepalives_interval(Duration::from_secs(2))
            .keepalives_retries(3);
        config.tcp_user_timeout(Duration::from_secs(10));
        Ok(Self { config, tls: Tls { trust, identity, is_latest_only }, second_mode })
    }
}

fn trust(settings: &mut Settings, mode: &str) -> Result<Trust> {
    let (named, must_check) = (settings.values.get("sslrootcert").cloned(), mode.starts_with("verify"));
    Ok(match (settings.take_file("sslrootcert", ".postgresql/root.crt"), named.as_deref()) {
        _ if mode == "disable" => Trust::Anyone,
        (_, Some("system")) => Trust::System,
        (Some(path), _) => Trust::File { path, checks_name: mode == "verify-full" },
        (None, Some(path)) if must_check => {
            return Err(Error::bad_input(
                format!("cannot read sslrootcert {path}: there is no such file"),
                "name a PEM file",
            ));
        }
        (None, _) if must_check => Trust::System,
        (None, _) => Trust::Anyone,
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => self.config.get_hostaddrs().first().map(ToString::to_string).unwrap_or_default(),
        };
        let (port, name) = (self.config.get_ports().first().unwrap_or(&5432), self.config.get_dbname());
        write!(f, "{host}:{port}/{}", name.or(self.config.get_user()).unwrap_or(""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_as_strict_as_the_url_and_the_variables_say() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("my ca.pem");
        std::fs::write(&path, "").unwrap();
        let (root, file) = (format!("sslrootcert={}/my%20ca.pem", home.path().display()), |checks_name| Trust::File {
            path: path.clone(),
            checks_name,
        });
        for (query, in_variable, mode, trust) in [
            (String::new(), "", SslMode::Prefer, Trust::Anyone),
            ("sslmode=require".into(), "disable", SslMode::Require, Trust::Anyone),
            (format!("sslmode=require&{root}"), "", SslMode::Require, file(false)),
            (format!("{root}&connect_timeout=9"), "verify-full", SslMode::Require, file(true)),
            ("sslrootcert=system".into(), "", SslMode::Require, Trust::System),
        ] {
            let variable = |name: &str| match name {
                "HOME" => home.path().to_str().map(str::to_owned),
                _ => (name == "PGSSLMODE").then(|| in_variable.to_owned()),
            };
            let address = Address::parse(&format!("postgres://shop:p'w@db/memory?{query}"), &variable).unwrap();
            assert_eq!(address.config.get_password(), Some(&b"p'w"[..]));
            assert_eq!(
                (address.to_string(), address.config.get_ssl_mode(), address.tls.trust),
                ("db:5432/memory".into(), mode, trust)
            );
        }
    }

    #[test]
    fn no_refusal_repeats_the_password() {
        for url in [
            "mysql://a:hunter2@db/x",
            "postgres://a:hunter2@db:port/x",
            "postgres://a:hunter2@db/x?sslmode=on",
            "postgres://a:hunter2@db/x?gssencmode=require",
            "postgres://a:my@hunter2@db/x",
        ] {
            assert!(
                !Address::parse(url, &|name| (name == "HOME").then(|| "/nowhere".to_owned()))
                    .err()
                    .unwrap()
                    .message
                    .contains("hunter2")
            );
        }
    }
}
