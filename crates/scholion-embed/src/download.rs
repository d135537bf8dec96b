//! Getting the default model from Hugging Face.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use ureq::Agent;

use crate::{NEEDED, OPTIONAL, Result, WITHOUT_MODEL, failed, tls};

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Fetches the files that `folder` lacks. `progress` is told how many bytes of each have come, and of how many.
pub fn download(hub: &str, folder: &Path, progress: &dyn Fn(u64, u64)) -> Result<()> {
    if !cfg!(feature = "model") {
        return Err(failed(WITHOUT_MODEL));
    }
    let limit = |secs| Some(Duration::from_secs(secs));
    let config = Agent::config_builder().tls_config(tls()).timeout_connect(limit(15)).timeout_recv_response(limit(300));
    let agent: Agent = config.build().into();
    for name in OPTIONAL.into_iter().chain(NEEDED).filter(|name| !folder.join(name).exists()) {
        let url = format!("{}/{DEFAULT_MODEL}/resolve/main/{name}", hub.trim_end_matches('/'));
        let cannot = |reason: &dyn std::fmt::Display| failed(format!("cannot download {url}: {reason}"));
        match agent.get(&url).call() {
            Err(ureq::Error::StatusCode(403 | 404)) if OPTIONAL.contains(&name) => {}
            Err(error) => return Err(cannot(&error)),
            Ok(response) => {
                let (size, body) = (response.body().content_length().unwrap_or(0), response.into_body().into_reader());
                save(body, &folder.join(name), &|done| progress(done, size)).map_err(|error| cannot(&error))?;
            }
        }
    }
    Ok(())
}

/// The file appears only once it is whole.
fn save(mut body: impl Read, path: &Path, progress: &dyn Fn(u64)) -> std::io::Result<()> {
    scholion_model::replace_file(path, |file| {
        let mut done = 0;
        while let copied @ 1.. = std::io::copy(&mut body.by_ref().take(1 << 18), file)? {
            done += copied;
            progress(done);
        }
        Ok(())
    })
}
