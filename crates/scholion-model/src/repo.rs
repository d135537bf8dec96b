//! A registered repo, apart from where any machine keeps it.

use serde::{Deserialize, Serialize};

use crate::Time;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repo {
    pub id: String,
    pub name: String,
    /// A branch such as `main` or `origin/main`.
    pub trunk: String,
    /// The normalised URL by which another clone joins.
    pub remote: Option<String>,
    pub created_at: Time,
    /// A removed repo keeps its memory, and `init` brings it back.
    pub removed_at: Option<Time>,
    /// The git remote through which its code travels, when machines share the store. Each has its own setting.
    #[serde(skip)]
    pub upstream: Option<String>,
}

impl Repo {
    /// Returns the remote, and trunk's name there.
    pub fn upstream_trunk(&self) -> Option<(&str, &str)> {
        let remote = self.upstream.as_deref().filter(|_| self.trunk != "HEAD")?;
        let own = self.trunk.split_once('/').filter(|(first, _)| [remote, "origin"].contains(first));
        Some((remote, own.map_or(&self.trunk, |(_, branch)| branch)))
    }
}

/// One spelling for the SSH and HTTPS addresses of a repo, without credentials.
pub fn normalise_remote(url: &str) -> String {
    let url = url.trim().trim_end_matches('/');
    let url = url.strip_suffix(".git").unwrap_or(url).trim_end_matches('/');
    let (authority, path) = match url.split_once("://") {
        Some(("file", path)) => return path.to_owned(),
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => match url.split_once(':') {
            Some((authority, path)) if !authority.contains('/') => (authority, path),
            _ => return url.to_owned(),
        },
    };
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let host = host.rsplit_once(':').map_or(host, |(name, _port)| name);
    format!("{host}/{}", path.trim_start_matches('/')).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_of_one_repo_agree() {
        for url in [
            "git@example.com:Acme/shop.git",
            "https://user:secret@example.com/acme/shop/",
            "ssh://git@example.com:22/acme/shop.git",
        ] {
            assert_eq!(normalise_remote(url), "example.com/acme/shop");
        }
        assert_eq!(normalise_remote("file:///srv/Shop.git"), normalise_remote("/srv/Shop/.git"));
    }
}
