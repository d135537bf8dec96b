//! A whole store as one checksummed JSON file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::chains::{Chains, MOST_RECORDS};
use crate::outcome::Result;
use crate::record::read_object;
use crate::{Code, RECORD_BYTES};

/// Escaping a stored file at most doubles it.
const MOST_BYTES: usize = MOST_RECORDS * (2 * RECORD_BYTES + 100);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Backup {
    relay_backup_version: u32,
    /// This is the hash of the files' bytes, one after another in the order of their ids.
    sha256: String,
    /// Each record's file, by id.
    records: BTreeMap<String, String>,
}

/// The file appears whole or not at all, and never replaces one. Returns its checksum.
pub(crate) fn write(chains: &Chains, path: &Path) -> Result<String> {
    let records = chains
        .by_id
        .iter()
        .map(|(id, stored)| (id.clone(), String::from_utf8_lossy(&stored.bytes).into_owned()))
        .collect();
    let backup = Backup { relay_backup_version: 1, sha256: checksum(&records), records };
    let path = std::path::absolute(path)?;
    let draft = path.with_file_name(format!(".pending-{}", uuid::Uuid::new_v4()));
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    let bytes = serde_json::to_vec(&backup).map_err(std::io::Error::from);
    let written = bytes
        .and_then(|bytes| file.write_all(&bytes))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::hard_link(&draft, &path));
    fs::remove_file(&draft)?;
    match written {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Code::Conflict.because("that file exists already"))
        }
        written => {
            Ok(written.and_then(|()| File::open(path.parent().unwrap_or(&path))?.sync_all()).map(|()| backup.sha256)?)
        }
    }
}

/// Checks it as a store would be checked. Also returns its checksum.
pub(crate) fn read(path: &Path) -> Result<(Chains, String)> {
    let bad = |fault: &str| Code::InvalidInput.because(format!("the backup cannot be used: {fault}"));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64).read_to_end(&mut bytes))
        .map_err(|error| bad(&error.to_string()))?;
    let Backup { relay_backup_version, sha256, records } = read_object(&bytes).map_err(|fault| bad(&fault))?;
    if relay_backup_version != 1 {
        return Err(Code::IncompatibleVersion.because("the backup is not of version 1"));
    } else if sha256 != checksum(&records) {
        return Err(bad("its checksum does not match"));
    } else if records.len() > MOST_RECORDS
        || records.iter().any(|(id, text)| !crate::record::is_record_id(id) || text.len() > RECORD_BYTES)
    {
        return Err(bad("no store could hold it"));
    }
    let chains = Chains::read(records.into_iter().map(|(id, text)| Ok((id, text.into_bytes()))))
        .map_err(|failure| bad(&failure.message))?;
    Ok((chains, sha256))
}

fn checksum(records: &BTreeMap<String, String>) -> String {
    sha256(records.values().map(String::as_bytes))
}

pub(crate) fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    parts
        .into_iter()
        .fold(Sha256::new(), Sha256::chain_update)
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
