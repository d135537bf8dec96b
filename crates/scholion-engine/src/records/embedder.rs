//! Where vectors come from: a model in this process, or an endpoint.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use scholion_embed::{DEFAULT_MODEL, Embedder, Endpoint, Model};
use scholion_model::{Code, Error, IoContext, Result, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::settings::EmbedSettings;

pub(crate) enum Source {
    Endpoint(EmbedSettings),
    Folder(Chosen),
}

/// `semantic.json` in the home.
#[derive(Serialize, Deserialize)]
pub(crate) struct Chosen {
    pub(crate) folder: PathBuf,
    pub(crate) fingerprint: String,
}

impl Source {
    /// What its vectors are kept under.
    pub(crate) fn key(&self) -> String {
        match self {
            Self::Endpoint(EmbedSettings { url, model, .. }) => {
                format!("{url} {}", model.as_deref().unwrap_or(DEFAULT_MODEL))
            }
            Self::Folder(chosen) => chosen.fingerprint.clone(),
        }
    }

    pub(crate) fn embedder(&self) -> Result<Arc<dyn Embedder>> {
        /// A server loads it once.
        static LOADED: Mutex<Option<(String, Arc<Model>)>> = Mutex::new(None);
        let chosen = match self {
            Self::Endpoint(EmbedSettings { url, api_key, model }) => {
                return Ok(Arc::new(Endpoint::new(url, api_key.clone(), model.as_deref().unwrap_or(DEFAULT_MODEL))));
            }
            Self::Folder(chosen) => chosen,
        };
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let model = match loaded.take().filter(|(key, _)| *key == chosen.fingerprint) {
            Some((_, model)) => model,
            None => Arc::new(Model::load(&chosen.folder).map_err(|error| explain(self, &error))?),
        };
        *loaded = Some((chosen.fingerprint.clone(), model.clone()));
        Ok(model)
    }

    pub(crate) fn name(&self) -> String {
        match self {
            // A login or a key that the URL may hold is left out.
            Self::Endpoint(endpoint) => {
                endpoint.url.split('?').next().and_then(|url| url.rsplit('@').next()).unwrap_or("").to_owned()
            }
            Self::Folder(chosen) => chosen.folder.display().to_string(),
        }
    }
}

pub(crate) fn explain(source: &Source, error: &scholion_embed::Error) -> Error {
    let (what, hint) = match source {
        Source::Endpoint(_) => {
            (format!("the embedder at {}", source.name()), "check AV_EMBED_URL, AV_EMBED_API_KEY and AV_EMBED_MODEL")
        }
        Source::Folder(_) => {
            ("the model".to_owned(), "run `av semantic enable`, with no folder or with a BERT model's")
        }
    };
    Error::new(Code::EmbedFailed, text::one_line(&format!("{what}: {error}")), hint)
}

pub(crate) fn vector_from(source: &Source, text: &str) -> Result<Vec<f32>> {
    let embedded = source.embedder()?.embed(&[text], Instant::now() + Duration::from_secs(20));
    let values = embedded.map_err(|error| explain(source, &error))?.concat();
    let length = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    Ok(values.iter().map(|value| value / length).collect())
}

pub(crate) fn embedding_source(cx: &Context) -> Result<Option<Source>> {
    if let Some(endpoint) = &cx.settings.embed {
        return Ok(Some(Source::Endpoint(endpoint.clone())));
    }
    let Ok(json) = fs::read(choice_path(cx)) else { return Ok(None) };
    let damaged = |_| Error::new(Code::EmbedFailed, "semantic.json in the home is damaged", "run `av semantic enable`");
    serde_json::from_slice(&json).map(|chosen| Some(Source::Folder(chosen))).map_err(damaged)
}

pub(crate) fn download(cx: &Context, hub: &str, progress: &dyn Fn(u64, u64)) -> Result<Source> {
    let folder = default_folder(cx);
    if folder.join("model.safetensors").exists() && Model::load(&folder).is_err() {
        fs::remove_dir_all(&folder).doing("remove", &folder)?;
    }
    let hint = "try again; or get the model in another way, and name its folder: av semantic enable FOLDER";
    scholion_embed::download(hub, &folder, progress)
        .map_err(|error| Error::new(Code::EmbedFailed, error.to_string(), hint))?;
    choose(cx, &folder)
}

/// A model that does not load changes nothing.
pub(crate) fn choose(cx: &Context, folder: &Path) -> Result<Source> {
    let hint = "name a folder with a BERT model's config.json, tokenizer.json and model.safetensors";
    let fingerprint = Model::fingerprint(folder).map_err(|error| Error::bad_input(error.to_string(), hint))?;
    let chosen = Chosen { folder: std::path::absolute(folder).doing("find", folder)?, fingerprint };
    let json =
        serde_json::to_vec(&chosen).map_err(|_| Error::bad_input("the folder's name is not UTF-8", "rename it"))?;
    let source = Source::Folder(chosen);
    vector_from(&source, "a trial").map_err(|error| Error::bad_input(error.message, hint))?;
    let path = choice_path(cx);
    scholion_model::replace_file(&path, |file| file.write_all(&json)).doing("write", &path)?;
    Ok(source)
}

pub(crate) fn default_folder(cx: &Context) -> PathBuf {
    cx.settings.home.join("models").join(DEFAULT_MODEL)
}

pub(crate) fn choice_path(cx: &Context) -> PathBuf {
    cx.settings.home.join("semantic.json")
}
