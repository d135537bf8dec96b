//! What takes the place of `model.rs` in a build without the `model` feature.

use std::path::Path;
use std::time::Instant;

use crate::{Embedder, Result, WITHOUT_MODEL, failed};

/// There is no value of this type, since none can be loaded.
pub enum Model {}

impl Model {
    pub fn load(_folder: &Path) -> Result<Self> {
        Err(failed(WITHOUT_MODEL))
    }

    pub fn fingerprint(_folder: &Path) -> Result<String> {
        Err(failed(WITHOUT_MODEL))
    }
}

impl Embedder for Model {
    fn embed(&self, _texts: &[&str], _deadline: Instant) -> Result<Vec<Vec<f32>>> {
        match *self {}
    }
}
