//! A sentence-transformers model in a folder, run in this process.

use std::fs;
use std::path::Path;
use std::time::Instant;

use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use rayon::prelude::*;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{Bert, Config};
use crate::{Embedder, Error, NEEDED, OPTIONAL, Result, failed};

pub struct Model {
    bert: Bert,
    tokenizer: Tokenizer,
    /// The text's vector is its first token's, and not the mean of all.
    pools_first: bool,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let [config, tokenizer, weights] = NEEDED.map(|name| read(folder, name));
        let [lengths, pooling] = OPTIONAL.map(|name| {
            read(folder, name).ok().and_then(|json| serde_json::from_slice::<Value>(&json).ok()).unwrap_or_default()
        });
        let config = serde_json::from_slice(&config?)
            .ok()
            .filter(|config: &Config| config.model_type == "bert" && config.hidden_act == "gelu");
        let config = config.ok_or_else(|| failed("config.json does not describe a BERT model"))?;
        let (tokenizer, weights) = (tokenizer?, weights?);
        let (tokenizer, bert) = rayon::join(
            || Tokenizer::from_bytes(tokenizer),
            || Bert::load(&config, VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?),
        );
        let mut tokenizer = tokenizer.map_err(|error| failed(format!("tokenizer.json: {error}")))?;
        let longest = lengths["max_seq_length"].as_u64().unwrap_or(256) as usize;
        let truncation =
            TruncationParams { max_length: longest.min(config.max_position_embeddings).max(8), ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(failed)?;
        let bert = bert.map_err(|error| failed(format!("model.safetensors: {error}")))?;
        Ok(Self { bert, tokenizer, pools_first: pooling["pooling_mode_cls_token"] == true })
    }

    /// Differs for two folders whose vectors would.
    pub fn fingerprint(folder: &Path) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        for name in NEEDED.into_iter().chain(OPTIONAL.into_iter().filter(|name| folder.join(name).exists())) {
            hasher.update(&read(folder, name)?);
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }

    fn vector(&self, text: &str) -> Result<Vec<f32>> {
        let rows =
            self.bert.encode(self.tokenizer.encode_fast(text, true).map_err(failed)?.get_ids()).map_err(failed)?;
        if self.pools_first { rows.get(0) } else { rows.mean(0) }.and_then(|row| row.to_vec1()).map_err(failed)
    }
}

impl Embedder for Model {
    fn embed(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Vec<f32>>> {
        texts
            .par_iter()
            .map(|text| if Instant::now() < deadline { self.vector(text) } else { Err(Error::Late) })
            .collect()
    }
}

fn read(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let path = folder.join(name);
    fs::read(&path).map_err(|error| failed(format!("cannot read {}: {error}", path.display())))
}
