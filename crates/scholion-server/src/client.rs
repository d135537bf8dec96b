//! Calling another process's `/v1`.

use std::io::Write;
use std::time::Duration;

use scholion_engine::{Caller, Operation};
use scholion_model::{Code, Error, IoContext, Result, limits, text};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::api::too_large;
use crate::scope::Scope;

#[derive(Clone)]
pub struct Client {
    url: String,
    token: Option<String>,
    agent: Agent,
}

impl Client {
    pub fn new(url: &str, token: Option<String>) -> Result<Self> {
        let url = url.trim().trim_end_matches('/');
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        if !url.starts_with("http://") && !url.starts_with("https://") {
            let hint = "give an http:// or https:// address";
            return Err(Error::bad_input(format!("AV_URL is `{}`", text::one_line(&url)), hint));
        }

        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        #[expect(deprecated, reason = "aws-lc adds minutes to a build, for key exchanges that few servers offer yet")]
        let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into()).build();
        // Neither a proxy from the environment nor a redirect gets to see the token.
        let config = Agent::config_builder().tls_config(tls).http_status_as_error(false).proxy(None).max_redirects(0);
        Ok(Self { url, token, agent: config.timeout_connect(Some(Duration::from_secs(3))).build().into() })
    }

    pub fn call<O: Operation>(&self, caller: &Caller, request: &O, warnings: &mut Vec<String>) -> Result<O::Reply> {
        let mut response = self.post(O::NAME, caller, serde_json::to_value(request).map_err(Error::unexpected)?)?;
        let reply = self.read(&mut response, warnings)?;
        O::Reply::deserialize(reply).map_err(|error| self.failed(format!("its reply cannot be read ({error})")))
    }

    pub fn export(&self, caller: &Caller, out: &mut dyn Write) -> Result<()> {
        // Only `--repo` narrows an export, and not the folder.
        let mut response = self.post("export", &Caller { folder: None, ..caller.clone() }, json!({}))?;
        if !response.status().is_success() {
            return self.read(&mut response, &mut Vec::new()).map(drop);
        }
        std::io::copy(&mut response.body_mut().as_reader(), out).map(drop).doing("copy", "the export".as_ref())
    }

    /// Returns the server's version.
    pub fn health(&self) -> Result<String> {
        let request =
            self.agent.get(format!("{}/healthz", self.url)).config().timeout_global(Some(Duration::from_secs(3)));
        let reply = self.read(&mut request.build().call().map_err(|error| self.failed(error))?, &mut Vec::new())?;
        reply["version"].as_str().map(str::to_owned).ok_or_else(|| self.failed("it is not a Scholion server"))
    }

    fn post(&self, name: &str, caller: &Caller, mut fields: Value) -> Result<Response<Body>> {
        let scope = Scope {
            agent: Some(caller.writer.agent.clone()),
            session: caller.writer.session.clone(),
            // The server may know the repo by another path, or not at all.
            repo: caller.repo.clone().map_or_else(|| caller.repo_of_folder(), |name| Ok(Some(name)))?,
            task: caller.task.clone(),
            no_task: caller.no_task,
            generation: caller.writer.generation,
            folder: caller.folder.clone().filter(|folder| folder.to_str().is_some()),
        };
        for (key, value) in json!(scope).as_object().into_iter().flatten() {
            if fields[key].is_null() {
                fields[key] = value.clone();
            }
        }
        let body = fields.to_string();
        if body.len() > limits::REQUEST_BYTES {
            return Err(too_large());
        }
        let request = self.agent.post(format!("{}/v1/{name}", self.url)).content_type("application/json");
        let request = self
            .token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        request.send(body).map_err(|error| self.failed(error))
    }

    fn read(&self, response: &mut Response<Body>, warnings: &mut Vec<String>) -> Result<Value> {
        let status = response.status();
        let unknown = || self.failed(format!("it answered {status}, and not as Scholion does"));
        let reply: Value =
            serde_json::from_reader(std::io::BufReader::new(response.body_mut().as_reader())).map_err(|_| unknown())?;
        warnings.extend(Vec::<String>::deserialize(&reply["warnings"]).unwrap_or_default());
        if status.is_success() {
            Ok(reply)
        } else {
            Err(Error::deserialize(&reply["error"]).unwrap_or_else(|_| unknown()))
        }
    }

    fn failed(&self, reason: impl std::fmt::Display) -> Error {
        let hint = "start it with `av up`, or unset AV_URL to work without a server";
        Error::new(Code::ServerFailed, format!("cannot use the server at {}: {reason}", self.url), hint)
    }
}
