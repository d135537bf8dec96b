//! The BERT encoder, for one text at a time: with no padding, a vector never depends on the rest of its batch.
//!
//! candle-transformers has one too, with a hundred other models that would all have to be built.

use candle_core::{Device, Module, Result, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear};
use serde::Deserialize;

/// A model's `config.json`.
#[derive(Deserialize)]
pub(crate) struct Config {
    pub(crate) model_type: String,
    pub(crate) hidden_act: String,
    pub(crate) max_position_embeddings: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f64,
}

pub(crate) struct Bert {
    words: Embedding,
    /// Each position has the first segment's embedding added.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: (Linear, LayerNorm),
    widen: Linear,
    narrow: (Linear, LayerNorm),
}

impl Bert {
    pub(crate) fn load(config: &Config, weights: VarBuilder<'_>) -> Result<Self> {
        let has_prefix = weights.contains_tensor("bert.embeddings.word_embeddings.weight");
        let weights = if has_prefix { weights.pp("bert") } else { weights };
        let (size, wide, first) = (config.hidden_size, config.intermediate_size, weights.pp("embeddings"));
        let norm = |at: &VarBuilder<'_>| layer_norm(size, config.layer_norm_eps, at.pp("LayerNorm"));
        let output =
            |from, at: VarBuilder<'_>| Ok::<_, candle_core::Error>((linear(from, size, at.pp("dense"))?, norm(&at)?));
        let layer = |number| {
            let at = weights.pp(format!("encoder.layer.{number}"));
            let attention = |name| linear(size, size, at.pp("attention.self").pp(name));
            Ok(Layer {
                query: attention("query")?,
                key: attention("key")?,
                value: attention("value")?,
                attended: output(size, at.pp("attention.output"))?,
                widen: linear(size, wide, at.pp("intermediate.dense"))?,
                narrow: output(wide, at.pp("output"))?,
            })
        };
        let segment = first.get((config.type_vocab_size, size), "token_type_embeddings.weight")?.get(0)?;
        let positions = first.get((config.max_position_embeddings, size), "position_embeddings.weight")?;
        Ok(Self {
            words: embedding(config.vocab_size, size, first.pp("word_embeddings"))?,
            positions: positions.broadcast_add(&segment)?,
            norm: norm(&first)?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads: config.num_attention_heads.max(1),
        })
    }

    /// Returns a row for each token.
    pub(crate) fn encode(&self, tokens: &[u32]) -> Result<Tensor> {
        let words = self.words.forward(&Tensor::new(tokens, &Device::Cpu)?)?;
        let start = self.norm.forward(&(words + self.positions.narrow(0, 0, tokens.len())?)?)?;
        self.layers.iter().try_fold(start, |rows, layer| layer.forward(&rows, self.heads))
    }
}

impl Layer {
    fn forward(&self, rows: &Tensor, heads: usize) -> Result<Tensor> {
        let (length, size) = rows.dims2()?;
        let by_head =
            |part: &Linear| part.forward(rows)?.reshape((length, heads, size / heads))?.transpose(0, 1)?.contiguous();
        let scores = (by_head(&self.query)?.matmul(&by_head(&self.key)?.t()?)? / ((size / heads) as f64).sqrt())?;
        let attended = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&by_head(&self.value)?)?;
        let add = |(dense, norm): &(Linear, LayerNorm), new: &Tensor, old: &Tensor| {
            norm.forward(&(dense.forward(new)? + old)?)
        };
        let rows = add(&self.attended, &attended.transpose(0, 1)?.reshape((length, size))?, rows)?;
        add(&self.narrow, &self.widen.forward(&rows)?.gelu_erf()?, &rows)
    }
}
