//! Reading `AV_DATABASE_URL`.

use std::fmt;
use std::time::Duration;

use scholion_model::{Error, Result};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::tls::Trust;

pub(super) struct Address {
    pub(super) config: Config,
    pub(super) trust: Trust,
}

impl Address {
    /// `sslmode` and `sslrootcert` mean what they do to `psql`. No error repeats the URL, which may hold a password.
    pub(super) fn parse(url: &str) -> Result<Self> {
        let bad = |reason: &str| {
            Error::bad_input(
                format!("AV_DATABASE_URL {reason}"),
                "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE",
            )
        };
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(bad("is not a postgres:// URL"));
        }
        let (start, query) = url.split_once('?').unwrap_or((url, ""));
        // The driver would take the rest of the password for the host, which errors name.
        if start.matches('@').count() > 1 {
            return Err(bad("has an @ in its user or password, which must be written as %40"));
        }
        let (mut mode, mut roots, mut rest) = ("prefer", None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                // The driver decodes it, as the value of a key that it knows.
                Some(("sslrootcert", value)) => {
                    let decoded = format!("postgres://?options={value}").parse::<Config>().ok();
                    roots = decoded.and_then(|decoded| decoded.get_options().map(str::to_owned));
                }
                _ => rest.push(pair),
            }
        }
        let mut config: Config =
            format!("{start}?{}", rest.join("&")).parse().map_err(|error: tokio_postgres::Error| {
                bad(&format!("cannot be read: {}", std::error::Error::source(&error).unwrap_or(&error)))
            })?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            return Err(bad("names no host"));
        }
        let checks_name = mode == "verify-full" || roots.as_deref() == Some("system");
        config.ssl_mode(match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" if !checks_name => SslMode::Prefer,
            "allow" | "prefer" | "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => return Err(bad("has an sslmode other than disable, prefer, require, verify-ca and verify-full")),
        });
        let trust = match roots.filter(|roots| roots != "system") {
            _ if mode == "disable" => Trust::Anyone,
            Some(path) => Trust::File { path: path.into(), checks_name },
            None if checks_name || mode == "verify-ca" => Trust::System,
            None => Trust::Anyone,
        };
        if config.get_application_name().is_none() {
            config.application_name("scholion");
        }
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        // A network that goes dead in the middle of a query is noticed in seconds.
        config
            .keepalives_idle(Duration::from_secs(3))
            .keepalives_interval(Duration::from_secs(2))
            .keepalives_retries(3);
        config.tcp_user_timeout(Duration::from_secs(10));
        Ok(Self { config, trust })
    }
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
    fn tls_is_as_strict_as_the_url_says() {
        let file = |checks_name| Trust::File { path: "/my certs/ca.pem".into(), checks_name };
        for (query, mode, trust) in [
            ("", SslMode::Prefer, Trust::Anyone),
            ("?sslmode=require", SslMode::Require, Trust::Anyone),
            ("?sslmode=require&sslrootcert=/my%20certs/ca.pem", SslMode::Require, file(false)),
            ("?sslrootcert=/my%20certs/ca.pem&connect_timeout=9&sslmode=verify-full", SslMode::Require, file(true)),
            ("?sslrootcert=system", SslMode::Require, Trust::System),
        ] {
            let address = Address::parse(&format!("postgres://shop:pw@db/memory{query}")).unwrap();
            assert_eq!(
                (address.to_string(), address.config.get_ssl_mode(), address.trust),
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
            "postgres://a:hunter2@/x",
            "postgres://a:my@hunter2@db/x",
        ] {
            assert!(!Address::parse(url).err().unwrap().message.contains("hunter2"));
        }
    }
}
