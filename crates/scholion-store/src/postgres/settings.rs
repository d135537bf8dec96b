//! The settings of a connection, from the places where `psql` finds them: the URL, a service file, the `PG*` variables
//! and the password file.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use scholion_model::{Error, Result};

/// Each setting has the variable that gives it where the URL does not.
const VARIABLES: [(&str, &str); 24] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// Gives the value of an environment variable.
pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) struct Settings {
    pub(super) values: BTreeMap<String, String>,
    home: PathBuf,
}

impl Settings {
    /// No error repeats the URL, which may hold a password.
    pub(super) fn read(url: &str, variable: Variables<'_>) -> Result<Self> {
        let user = || nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten();
        let home = variable("HOME").map(PathBuf::from).or_else(|| Some(user()?.dir)).unwrap_or_default();
        let mut settings = Self { values: in_url(url)?, home };
        if let Some(service) = settings.values.remove("service").or_else(|| variable("PGSERVICE")) {
            let own = variable("PGSERVICEFILE").map_or(settings.home.join(".pg_service.conf"), PathBuf::from);
            let shared = PathBuf::from(variable("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".to_owned()));
            let files = [own, shared.join("pg_service.conf")];
            let found = files.iter().find_map(|file| in_service_file(&std::fs::read_to_string(file).ok()?, &service));
            let found =
                found.ok_or_else(|| bad(&format!("needs the service `{service}`, which no service file has")))?;
            found.into_iter().for_each(|(key, value)| settings.add(&key, Some(value)));
        }
        VARIABLES.iter().for_each(|(key, name)| settings.add(key, variable(name)));
        settings.add("sslmode", variable("PGREQUIRESSL").filter(|it| it == "1").map(|_| "require".to_owned()));
        if !settings.values.contains_key("user") {
            settings.add("user", user().map(|user| user.name));
        }
        settings.add("dbname", settings.values.get("user").cloned());
        let password = settings.password_from_file();
        settings.add("password", password);
        Ok(settings)
    }

    /// Takes out a setting that names a file, and returns that file or the usual one in the home, if it is there.
    pub(super) fn take_file(&mut self, key: &str, usual: &str) -> Option<PathBuf> {
        Some(self.values.remove(key).map_or_else(|| self.home.join(usual), PathBuf::from)).filter(|file| file.exists())
    }

    fn add(&mut self, key: &str, value: Option<String>) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            self.values.entry(key.to_owned()).or_insert(value);
        }
    }

    /// A file that others can read is passed over, as `psql` does.
    fn password_from_file(&mut self) -> Option<String> {
        let file = self.take_file("passfile", ".pgpass")?;
        let is_private = file.metadata().is_ok_and(|meta| meta.permissions().mode() & 0o077 == 0);
        let text = std::fs::read_to_string(file).ok().filter(|_| is_private)?;
        let first =
            |key: &str| self.values.get(key).and_then(|list| list.split(',').next()).filter(|it| !it.is_empty());
        let host = first("host").or(first("hostaddr")).unwrap_or("localhost");
        let wanted = [host, first("port").unwrap_or("5432"), self.values.get("dbname")?, self.values.get("user")?];
        let is_socket = |at: usize, field: &str| at == 0 && field == "localhost" && host.starts_with('/');
        let fits = |fields: &Vec<String>| {
            fields.len() >= 5
                && (0..4).all(|at| fields[at] == "*" || fields[at] == wanted[at] || is_socket(at, &fields[at]))
        };
        text.lines().filter(|line| !line.starts_with('#')).map(password_fields).find(fits).map(|it| it[4].clone())
    }
}

pub(super) fn bad(reason: &str) -> Error {
    let hint = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE; the PG* variables count too";
    Error::bad_input(format!("AV_DATABASE_URL {reason}"), hint)
}

fn in_url(url: &str) -> Result<BTreeMap<String, String>> {
    let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.strip_prefix(scheme));
    let rest = rest.ok_or_else(|| bad("is not a postgres:// URL"))?;
    let (start, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (login, place) = start.split_once('@').unwrap_or(("", start));
    // The rest of the password would be taken for the host, which errors name.
    if place.contains('@') {
        return Err(bad("has an @ in its user or password, which must be written as %40"));
    }
    let ((user, password), (servers, dbname)) =
        (login.split_once(':').unwrap_or((login, "")), place.split_once('/').unwrap_or((place, "")));
    let host_and_port = |server| {
        let (host, port) =
            str::rsplit_once(server, ':').filter(|(_, port)| !port.contains(']')).unwrap_or((server, ""));
        (host.trim_matches(['[', ']']), port)
    };
    let (hosts, ports): (Vec<&str>, Vec<&str>) = servers.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut pairs =
        vec![("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", dbname)];
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        pairs.push(pair.split_once('=').ok_or_else(|| bad("has an option with no value"))?);
    }
    pairs.retain(|(_, value)| !value.trim_matches(',').is_empty());
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Ok(pairs.into_iter().map(|(key, value)| (decoded(key), decoded(value))).collect())
}

fn in_service_file(text: &str, service: &str) -> Option<Vec<(String, String)>> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.find(|line| *line == format!("[{service}]"))?;
    let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    Some(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

/// Colons part the fields, unless a backslash comes first.
fn password_fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(characters.next()),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_comes_first_then_the_service_then_the_variables_then_the_password_file() {
        let home = tempfile::tempdir().unwrap();
        let passwords = home.path().join(".pgpass");
        std::fs::write(&passwords, "# db:*:*:*:no\r\ndb:5432:*:*:wrong\r\ndb:7:*:ana:a\\:b\\\\c\r\n").unwrap();
        std::fs::write(home.path().join(".pg_service.conf"), "[other]\nport=1\n[team]\nhost=far\nport=7\n").unwrap();
        let variable = |name: &str| {
            let known = [("HOME", home.path().to_str()?), ("PGSERVICE", "team"), ("PGPORT", "9"), ("PGUSER", "ana")];
            known.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
        };
        for (mode, password) in [(0o600, Some("a:b\\c")), (0o644, None)] {
            std::fs::set_permissions(&passwords, std::fs::Permissions::from_mode(mode)).unwrap();
            let values = Settings::read("postgres://db/my%20memory", &variable).unwrap().values;
            assert_eq!(["host", "port", "user", "dbname"].map(|key| &*values[key]), ["db", "7", "ana", "my memory"]);
            assert_eq!(values.get("password").map(String::as_str), password);
        }
    }
}
