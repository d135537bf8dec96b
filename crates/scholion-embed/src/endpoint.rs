//! An OpenAI-compatible embeddings endpoint, such as Text Embeddings Inference or Ollama.

use std::time::Instant;

use serde::Deserialize;
use serde_json::json;
use ureq::Agent;

use crate::{Embedder, Error, Result, failed, tls};

/// Text Embeddings Inference takes no more in one request, by default.
const BATCH: usize = 32;
/// The smallest models in use take 256, and some servers refuse a longer text instead of cutting it.
const MOST_TOKENS: usize = 240;

pub struct Endpoint {
    url: String,
    key: Option<String>,
    model: String,
    agent: Agent,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    /// `url` is the server's address, its `/v1`, or the whole route.
    pub fn new(url: &str, key: Option<String>, model: &str) -> Self {
        let url = url.trim_end_matches('/');
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let route = match url.split('?').next().unwrap_or("") {
            path if path.ends_with("/embeddings") => "",
            path if path.matches('/').count() > 2 => "/embeddings",
            _ => "/v1/embeddings",
        };
        // Neither a proxy from the environment nor a redirect gets to see the key.
        let config = Agent::config_builder().tls_config(tls()).http_status_as_error(false).proxy(None).max_redirects(0);
        Self { url: url + route, key, model: model.to_owned(), agent: config.build().into() }
    }

    /// A server with lower limits than ours gets half the texts, and in the end half of one.
    fn embed_batch(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Vec<f32>>> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Error::Late)?;
        let request = self.agent.post(&self.url).content_type("application/json");
        let request =
            self.key.iter().fold(request, |request, key| request.header("authorization", format!("Bearer {key}")));
        let cause = |error| if matches!(error, ureq::Error::Timeout(_)) { Error::Late } else { failed(error) };
        let body = json!({ "model": self.model, "input": texts }).to_string();
        let mut response = request.config().timeout_global(Some(left)).build().send(body).map_err(cause)?;
        let (status, said) = (response.status(), response.body_mut().read_to_vec().map_err(cause)?);
        match (status.as_u16(), texts) {
            (200..300, _) => vectors_in(&said, texts.len()),
            (400 | 413 | 422, [_, _, ..]) => {
                let (first, second) = texts.split_at(texts.len() / 2);
                Ok([self.embed_batch(first, deadline)?, self.embed_batch(second, deadline)?].concat())
            }
            (400 | 413 | 422, [text]) if text.len() > 64 => {
                self.embed_batch(&[&text[..text.floor_char_boundary(text.len() / 2)]], deadline)
            }
            // A server may quote the key that it refuses.
            (401 | 403, _) => Err(failed(format!("it answered {status}"))),
            _ => Err(failed(format!("it answered {status}: {:.200}", String::from_utf8_lossy(&said)))),
        }
    }
}

impl Embedder for Endpoint {
    fn embed(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<&str> = texts.iter().map(|text| within_limit(text)).collect();
        Ok(texts.chunks(BATCH).map(|batch| self.embed_batch(batch, deadline)).collect::<Result<Vec<_>>>()?.concat())
    }
}

fn vectors_in(reply: &[u8], count: usize) -> Result<Vec<Vec<f32>>> {
    let Reply { mut data } =
        serde_json::from_slice(reply).map_err(|_| failed("its answer is not a list of embeddings"))?;
    data.sort_by_key(|item| item.index);
    let is_sound = |item: &Embedding| {
        item.embedding.len() == data[0].embedding.len().max(1) && item.embedding.iter().all(|x| x.is_finite())
    };
    if data.len() != count || !data.iter().all(is_sound) {
        return Err(failed(format!("it did not give {count} vectors of one length")));
    }
    Ok(data.into_iter().map(|item| item.embedding).collect())
}

/// The server's tokenizer is not known, so this counts more tokens than one usually makes.
fn within_limit(text: &str) -> &str {
    let mut thirds = 0;
    let is_over = |(_, c): &(usize, char)| {
        thirds += if c.is_ascii_alphabetic() || c.is_whitespace() { 1 } else { 3 };
        thirds > 3 * MOST_TOKENS
    };
    text.char_indices().find(is_over).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_usual_form_of_the_address_finds_the_route() {
        for url in [
            "localhost:8080",
            "http://localhost:8080/",
            "http://localhost:8080/v1",
            "http://localhost:8080/v1/embeddings",
        ] {
            assert_eq!(Endpoint::new(url, None, "").url, "http://localhost:8080/v1/embeddings");
        }
    }

    #[test]
    fn long_texts_are_cut_by_what_they_hold() {
        let lengths = ["word ", "語", "{}"].map(|part| within_limit(&part.repeat(1000)).chars().count());
        assert_eq!(lengths, [720, 240, 240]);
    }

    #[test]
    fn an_answer_that_does_not_fit_the_request_is_refused() {
        let read = |data: &str| vectors_in(format!(r#"{{"data": {data}}}"#).as_bytes(), 2).ok();
        assert_eq!(
            read(r#"[{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}]"#),
            Some(vec![vec![1.0], vec![2.0]])
        );
        for data in
            ["[]", r#"[{"embedding": [1]}, {"embedding": [1, 2]}]"#, r#"[{"embedding": []}, {"embedding": []}]"#, "7"]
        {
            assert_eq!(read(data), None);
        }
    }
}
