//! Starting the real agent CLIs against a scripted model. `scripts/test-full` installs them.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use serde_json::{Value, json};

use crate::mock_model::Model;
use crate::world::*;

pub(crate) struct Clients {
    pub(crate) shop: Shell,
    pub(crate) model: Model,
    modules: String,
}

/// A repo, and a home in which each client is set up as its user would have it: pointed at a model, the folder trusted.
pub(crate) fn clients() -> Clients {
    let interfaces = std::fs::read_to_string("/proc/net/route").unwrap();
    assert!(interfaces.lines().count() <= 1, "this needs a network of loopback alone; run scripts/test-full");
    let (model, shop) =
        (Model::start(), world().without("AV_AGENT").without("AV_HOME").without("XDG_CONFIG_HOME").repo("shop"));
    let (home, repo) = (shop.cd(".."), shop.dir.display().to_string());
    let codex = format!(
        r#"model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}
model_providers.mock = {{ name = "mock", base_url = "{}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
projects."{repo}".trust_level = "trusted"

[sandbox_workspace_write]
exclude_slash_tmp = true # The home is under /tmp, and must be outside the sandbox all the same.
"#,
        model.url
    );
    let gemini =
        json!({"privacy": {"usageStatisticsEnabled": false}, "security": {"auth": {"selectedType": "gemini-api-key"}}});
    home.write(".codex/config.toml", codex).write(".gemini/settings.json", gemini.to_string()).write("tmp/.keep", "");
    home.write(
        ".gemini/trustedFolders.json",
        json!({&repo: "TRUST_FOLDER", home.home.join("ws").to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
    set_up_the_other_five(&home, &repo, &format!("{}/v1", model.url));
    // Codex runs commands in a login shell, which starts from the system's PATH.
    home.write(".profile", format!("PATH={}:$PATH", std::path::Path::new(PROGRAM).parent().unwrap().display()));
    let variables = [
        ("TMPDIR", &*format!("{}/tmp", home.home.display())),
        ("SHELL", "/bin/sh"),
        ("ANTHROPIC_BASE_URL", &model.url),
        ("ANTHROPIC_API_KEY", "dummy"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("MOCK_KEY", "dummy"),
        ("GOOGLE_GEMINI_BASE_URL", &model.url),
        ("GEMINI_API_KEY", "dummy"),
        ("COPILOT_PROVIDER_BASE_URL", &format!("{}/v1", model.url)),
        ("COPILOT_MODEL", "mock"),
        ("COPILOT_OFFLINE", "true"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        // OpenCode tries to install a package before it loads any script.
        ("npm_config_fetch_retries", "0"),
        ("PI_OFFLINE", "1"),
    ];
    let shop = variables.iter().fold(shop, |shop, (name, value)| shop.env(name, value));
    Clients { shop, model: model.clone(), modules: std::env::var("AGENT_CLIENTS").expect("run scripts/test-full") }
}

fn set_up_the_other_five(home: &Shell, repo: &str, url: &str) {
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"mock": {}}});
    let models = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]});
    for (file, settings) in [
        (".copilot/config.json", json!({"trustedFolders": [repo]})),
        (".qwen/settings.json", json!({"security": {"auth": {"selectedType": "openai"}}})),
        (".config/opencode/opencode.json", json!({"model": "mock/mock", "provider": {"mock": provider}})),
        (".pi/agent/models.json", json!({"providers": {"mock": models}})),
    ] {
        home.write(file, settings.to_string());
    }
    home.write(".qwen/.env", format!("OPENAI_BASE_URL={url}\nOPENAI_API_KEY=dummy\nOPENAI_MODEL=mock\n"));
    let grok =
        format!("[models]\ndefault = 'mock'\n[model.mock]\nmodel = 'mock'\nbase_url = '{url}'\napi_key = 'dummy'\n");
    home.write(".grok/config.toml", grok);
}

impl Clients {
    pub(crate) fn command(&self, shell: &Shell, client: &str, line: &str) -> Command {
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let program = match client {
            "claude" => format!("{}/@anthropic-ai/claude-code-linux-{arch}/claude", self.modules),
            "grok" => format!("{}/../grok", self.modules),
            "opencode" => format!("{}/opencode-linux-{arch}/bin/opencode", self.modules),
            _ => format!("{}/.bin/{client}", self.modules),
        };
        let mut command = shell.command("timeout", &format!("180 {program} {line}"));
        command.env("PWD", &shell.dir);
        command
    }

    /// The requests that the client made of the model.
    #[track_caller]
    pub(crate) fn run(&self, shell: &Shell, client: &str, calls: Vec<(&str, Value)>) -> Vec<String> {
        let line = match client {
            "claude" => "-p go --permission-mode acceptEdits",
            "codex" => "exec go",
            _ => "-m gemini-2.5-flash -p go",
        };
        self.model.play(calls, || drop(finish(&mut self.command(shell, client, line), b"").ok()))
    }

    /// What a user does in `/hooks`.
    pub(crate) fn approve_codex_hooks(&self) {
        let mut server = self.command(&self.shop, "codex", "app-server").spawn().unwrap();
        let mut replies = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut ask = |id: u32, method: &str, params: Value| {
            writeln!(server.stdin.as_ref().unwrap(), "{}", json!({"id": id, "method": method, "params": params}))
                .unwrap();
            replies.find(|reply| reply["id"] == id).unwrap()["result"].take()
        };
        ask(1, "initialize", json!({"clientInfo": {"name": "test", "version": "0"}}));
        let listed = ask(2, "hooks/list", json!({"cwds": [self.shop.dir]}));
        let mut approvals = json!({});
        for hook in listed["data"][0]["hooks"].as_array().unwrap() {
            approvals[hook["key"].as_str().unwrap()] = json!({"trusted_hash": hook["currentHash"]});
        }
        let edit = json!({"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": approvals});
        assert_eq!(ask(3, "config/batchWrite", json!({"edits": [edit]}))["status"], "ok");
        server.stdin.take();
        server.wait().unwrap();
    }
}

#[track_caller]
pub(crate) fn assert_sent(request: &str, part: &str) {
    assert!(
        request.contains(part),
        "`{part}` was not sent; the request ends: {}",
        &request[request.floor_char_boundary(request.len().saturating_sub(200_000))..]
    );
}
