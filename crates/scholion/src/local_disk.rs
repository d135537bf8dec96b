//! Whether the home is on this machine's own disk. SQLite's log and our locks need memory that only one host shares.

use std::path::Path;

use nix::sys::statfs::{Statfs, statfs};
use scholion_model::{Error, Result};

pub(crate) fn check(home: &Path) -> Result<()> {
    let Some(kind) = statfs(home).ok().and_then(|disk| network_kind(&name_of(&disk))) else { return Ok(()) };
    let message = format!("{} is on a network file system ({kind}), where the store can be damaged", home.display());
    Err(Error::bad_input(message, "move it to a local disk, and set `home` in the config or AV_HOME"))
}

/// Linux has a number for each kind, and macOS a name.
fn network_kind(name: &str) -> Option<&'static str> {
    match name {
        "6969" | "nfs" => Some("NFS"),
        "517b" | "ff534d42" | "fe534d42" | "smbfs" => Some("SMB"),
        "5346414f" | "6b414653" | "afpfs" | "webdav" => Some("AFS, AFP or WebDAV"),
        "c36400" | "bd00bd0" => Some("Ceph or Lustre"),
        _ => None,
    }
}

#[cfg(target_os = "linux")]
fn name_of(disk: &Statfs) -> String {
    format!("{:x}", disk.filesystem_type().0)
}

#[cfg(not(target_os = "linux"))]
fn name_of(disk: &Statfs) -> String {
    disk.filesystem_type_name().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_disk_is_known_on_either_system_and_a_local_one_passes() {
        assert_eq!(["6969", "smbfs", "ef53", "apfs"].map(network_kind), [Some("NFS"), Some("SMB"), None, None]);
        assert!(check(&std::env::temp_dir()).is_ok());
    }
}
