//! Text to vectors, from a model in this process or from an endpoint. Texts that mean the same get similar vectors.

#[cfg(feature = "model")]
mod bert;
mod download;
mod endpoint;
#[cfg_attr(not(feature = "model"), path = "no_model.rs")]
mod model;

use std::time::Instant;

use ureq::tls::{RootCerts, TlsConfig};

pub use download::{DEFAULT_MODEL, download};
pub use endpoint::Endpoint;
pub use model::Model;

/// These are the files of a model's folder.
#[cfg(feature = "model")]
const NEEDED: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const OPTIONAL: [&str; 2] = ["sentence_bert_config.json", "1_Pooling/config.json"];

const WITHOUT_MODEL: &str = "this program was built without the `model` feature, so it can only use AV_EMBED_URL";

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it did not answer in time")]
    Late,
    #[error("{0}")]
    Failed(String),
}

pub trait Embedder: Send + Sync {
    /// One vector for each text, in order.
    fn embed(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Vec<f32>>>;
}

fn failed(reason: impl std::fmt::Display) -> Error {
    Error::Failed(reason.to_string())
}

fn tls() -> TlsConfig {
    #[expect(deprecated, reason = "aws-lc adds minutes to a build, for key exchanges that few servers offer yet")]
    let provider = rustls::crypto::ring::default_provider().into();
    TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider).build()
}
