//! Where vectors come from, and turning search by meaning on and off.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use scholion_embed::{DEFAULT_MODEL, Embedder, Endpoint, Model};
use scholion_model::{Code, Error, IoContext, Result, text};
use serde::{Deserialize, Serialize};

use crate::Engine;

const NO_HURRY: Duration = Duration::from_secs(7 * 24 * 3600);

/// An endpoint to use instead of a model in this process.
#[derive(Clone)]
pub struct EmbedSettings {
    pub url: String,
    pub api_key: Option<String>,
    pub model: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct SemanticReply {
    pub enabled: bool,
    /// The model's folder, or the endpoint's address.
    pub source: Option<String>,
    /// In all repos.
    pub records: usize,
    /// How many of them have a vector.
    pub embedded: usize,
}

pub(super) enum Source {
    Endpoint(EmbedSettings),
    Folder(Chosen),
}

/// `semantic.json` in the home.
#[derive(Serialize, Deserialize)]
pub(super) struct Chosen {
    folder: PathBuf,
    fingerprint: String,
}

impl Source {
    /// What its vectors are kept under.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Endpoint(EmbedSettings { url, model, .. }) => {
                format!("{url} {}", model.as_deref().unwrap_or(DEFAULT_MODEL))
            }
            Self::Folder(chosen) => chosen.fingerprint.clone(),
        }
    }

    pub(super) fn embedder(&self) -> Result<Arc<dyn Embedder>> {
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

    fn name(&self) -> String {
        match self {
            // Without a login or a key that the URL may hold.
            Self::Endpoint(endpoint) => {
                endpoint.url.split('?').next().and_then(|url| url.rsplit('@').next()).unwrap_or("").to_owned()
            }
            Self::Folder(chosen) => chosen.folder.display().to_string(),
        }
    }
}

pub(super) fn explain(source: &Source, error: &scholion_embed::Error) -> Error {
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

impl Engine {
    /// Chooses the model in `folder`, or else the one in use, or else downloads the default from `hub`.
    /// Then gives every record its vector.
    pub fn enable_semantic(
        &self,
        folder: Option<&Path>,
        hub: &str,
        downloaded: &dyn Fn(u64, u64),
        embedded: &dyn Fn(usize, usize),
    ) -> Result<SemanticReply> {
        self.require_writable("")?;
        let source = match (folder, self.embedding_source().unwrap_or(None)) {
            (Some(_), Some(Source::Endpoint(_))) => {
                return Err(Error::bad_input(
                    "AV_EMBED_URL is set, and is used instead of any folder",
                    "unset it, or name no folder",
                ));
            }
            (Some(folder), _) => self.choose(folder)?,
            (None, Some(endpoint @ Source::Endpoint(_))) => endpoint,
            (None, Some(Source::Folder(chosen)))
                if chosen.folder != self.default_folder() && chosen.folder.exists() =>
            {
                self.choose(&chosen.folder)?
            }
            (None, _) => self.download(hub, downloaded)?,
        };
        self.vector_from(&source, "a trial")?;
        for repo in self.registered_repos()? {
            let deadline = Instant::now() + NO_HURRY;
            self.with_vectors(&repo, &source, |index| self.fill_vectors(&repo, &source, index, deadline, embedded))?;
        }
        self.semantic_status()
    }

    /// The model and the vectors stay, for the next time.
    pub fn disable_semantic(&self) -> Result<SemanticReply> {
        self.require_writable("")?;
        let path = self.choice_path();
        if path.exists() {
            fs::remove_file(&path).doing("remove", &path)?;
        }
        if self.settings.embed.is_some() {
            self.warn("it stays on for as long as AV_EMBED_URL is set");
        }
        self.semantic_status()
    }

    pub fn semantic_status(&self) -> Result<SemanticReply> {
        let Some(source) = self.embedding_source()? else { return Ok(SemanticReply::default()) };
        let mut reply = SemanticReply { enabled: true, source: Some(source.name()), ..SemanticReply::default() };
        for repo in self.registered_repos()? {
            let count = self.store.record_count(&repo.id)?;
            reply.records += count as usize;
            reply.embedded += count as usize - self.with_vectors(&repo, &source, |index| index.missing(count))?.len();
        }
        Ok(reply)
    }

    /// Of length 1. `None` if search by meaning is off.
    pub fn vector_of(&self, text: &str) -> Result<Option<Vec<f32>>> {
        self.embedding_source()?.map(|source| self.vector_from(&source, text)).transpose()
    }

    fn vector_from(&self, source: &Source, text: &str) -> Result<Vec<f32>> {
        let embedded = source.embedder()?.embed(&[text], Instant::now() + Duration::from_secs(20));
        let values = embedded.map_err(|error| explain(source, &error))?.concat();
        let length = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Ok(values.iter().map(|value| value / length).collect())
    }

    pub(super) fn embedding_source(&self) -> Result<Option<Source>> {
        if let Some(endpoint) = &self.settings.embed {
            return Ok(Some(Source::Endpoint(endpoint.clone())));
        }
        let Ok(json) = fs::read(self.choice_path()) else { return Ok(None) };
        let damaged =
            |_| Error::new(Code::EmbedFailed, "semantic.json in the home is damaged", "run `av semantic enable`");
        serde_json::from_slice(&json).map(|chosen| Some(Source::Folder(chosen))).map_err(damaged)
    }

    fn download(&self, hub: &str, progress: &dyn Fn(u64, u64)) -> Result<Source> {
        let folder = self.default_folder();
        if folder.join("model.safetensors").exists() && Model::load(&folder).is_err() {
            fs::remove_dir_all(&folder).doing("remove", &folder)?;
        }
        let hint = "try again; or get the model in another way, and name its folder: av semantic enable FOLDER";
        scholion_embed::download(hub, &folder, progress)
            .map_err(|error| Error::new(Code::EmbedFailed, error.to_string(), hint))?;
        self.choose(&folder)
    }

    /// A model that does not load changes nothing.
    fn choose(&self, folder: &Path) -> Result<Source> {
        let hint = "name a folder with a BERT model's config.json, tokenizer.json and model.safetensors";
        let fingerprint = Model::fingerprint(folder).map_err(|error| Error::bad_input(error.to_string(), hint))?;
        let chosen = Chosen { folder: std::path::absolute(folder).doing("find", folder)?, fingerprint };
        let json =
            serde_json::to_vec(&chosen).map_err(|_| Error::bad_input("the folder's name is not UTF-8", "rename it"))?;
        let source = Source::Folder(chosen);
        self.vector_from(&source, "a trial").map_err(|error| Error::bad_input(error.message, hint))?;
        crate::replace_file(&self.choice_path(), &json).map(|()| source)
    }

    fn default_folder(&self) -> PathBuf {
        self.settings.home.join("models").join(DEFAULT_MODEL)
    }

    fn choice_path(&self) -> PathBuf {
        self.settings.home.join("semantic.json")
    }
}
