//! Getting the default model from Hugging Face.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::http::HeaderMap;

use crate::{OPTIONAL, Result, WITHOUT_MODEL, failed, tls};

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Every machine gets the files that were measured: those of this commit, each with this SHA-256.
const COMMIT: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";
const FILES: [(&str, &str); 5] = [
    ("sentence_bert_config.json", "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"),
    ("1_Pooling/config.json", "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"),
    ("config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
    ("tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];
const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A hub that asks for a longer wait is given up on.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Why one try failed.
struct Failure {
    reason: String,
    /// It is `None` if another try would fail too.
    retry_after: Option<Duration>,
}

/// Fetches the files that `folder` lacks. `progress` is told how many bytes of each have come, and of how many.
pub fn download(hub: &str, folder: &Path, progress: &dyn Fn(u64, u64)) -> Result<()> {
    if !cfg!(feature = "model") {
        return Err(failed(WITHOUT_MODEL));
    }
    let limit = |secs| Some(Duration::from_secs(secs));
    let config = Agent::config_builder().tls_config(tls()).timeout_connect(limit(15)).timeout_recv_response(limit(300));
    let agent: Agent = config.http_status_as_error(false).build().into();
    for (name, checksum) in FILES.into_iter().filter(|(name, _)| !folder.join(name).exists()) {
        let url = format!("{}/{DEFAULT_MODEL}/resolve/{COMMIT}/{name}", hub.trim_end_matches('/'));
        let mut tries = 1;
        while let Err(Failure { reason, retry_after }) = fetch(&agent, &url, folder, (name, checksum), progress) {
            let pause = retry_after.filter(|pause| tries < TRIES && *pause <= LONGEST_PAUSE);
            let pause = pause.ok_or_else(|| failed(format!("cannot download {url}: {reason}")))?;
            std::thread::sleep(pause.max(FIRST_PAUSE * tries));
            tries += 1;
        }
    }
    Ok(())
}

fn fetch(
    agent: &Agent,
    url: &str,
    folder: &Path,
    (name, checksum): (&str, &str),
    progress: &dyn Fn(u64, u64),
) -> std::result::Result<(), Failure> {
    let response =
        agent.get(url).call().map_err(|error| Failure { reason: error.to_string(), retry_after: Some(FIRST_PAUSE) })?;
    let reason = format!("the hub answered {}", response.status());
    match response.status().as_u16() {
        200 => {}
        403 | 404 if OPTIONAL.contains(&name) => return Ok(()),
        408 | 429 | 500.. => return Err(Failure { reason, retry_after: Some(wait_asked_for(response.headers())) }),
        _ => return Err(Failure { reason, retry_after: None }),
    }
    let (size, body) = (response.body().content_length().unwrap_or(0), response.into_body().into_reader());
    save(body, &folder.join(name), checksum, &|done| progress(done, size)).map_err(|error| {
        let retry_after = (error.kind() != io::ErrorKind::InvalidData).then_some(FIRST_PAUSE);
        Failure { reason: error.to_string(), retry_after }
    })
}

/// The hub's own header reads like `RateLimit: "resolvers";r=0;t=12`.
fn wait_asked_for(headers: &HeaderMap) -> Duration {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let own = text("ratelimit").and_then(|limit| limit.split(';').find_map(|part| part.trim().strip_prefix("t=")));
    Duration::from_secs(own.or(text("retry-after")).and_then(|seconds| seconds.parse().ok()).unwrap_or(0))
}

/// The file appears only once it is whole and right.
fn save(mut body: impl Read, path: &Path, checksum: &str, progress: &dyn Fn(u64)) -> io::Result<()> {
    scholion_model::replace_file(path, |file| {
        let (mut hash, mut buffer, mut done) = (Sha256::new(), vec![0; 1 << 18], 0);
        while let count @ 1.. = body.read(&mut buffer)? {
            hash.update(&buffer[..count]);
            file.write_all(&buffer[..count])?;
            done += count as u64;
            progress(done);
        }
        match hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == checksum {
            true => Ok(()),
            false => {
                Err(io::Error::new(io::ErrorKind::InvalidData, "its SHA-256 checksum is not that of the known model"))
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_the_one_that_the_hub_asks_for() {
        for (name, value, seconds) in
            [("ratelimit", "\"resolvers\";r=0;t=12", 12), ("retry-after", "3", 3), ("date", "1", 0)]
        {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(wait_asked_for(&headers).as_secs(), seconds);
        }
    }
}
