use std::ffi::OsString;

use scholion_engine::Engine;
use scholion_model::Result;

use super::Invocation;

/// Answer one event from an agent client, as wired by `init`; it always exits 0
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The client whose settings hold this hook, or `plugin`
    client: String,
    /// The event, for a client whose payloads do not name it
    event: Option<String>,
    /// Do the work that an event left for the background
    #[arg(long, hide = true)]
    background: bool,
    /// That work is reading transcripts
    #[arg(long, hide = true)]
    capture: bool,
}

impl Args {
    /// Reads a command line as `init` wires it. Building the parser for all commands takes a tenth of a hook's time.
    pub(crate) fn as_wired(line: &[OsString]) -> Option<Self> {
        let plain_words = line.iter().skip(1).map(|word| word.to_str().filter(|word| !word.starts_with('-')));
        let (client, event) = match plain_words.collect::<Option<Vec<&str>>>()?[..] {
            ["hook", client] => (client, None),
            ["hook", client, event] => (client, Some(event.to_owned())),
            _ => return None,
        };
        Some(Self { client: client.to_owned(), event, background: false, capture: false })
    }
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    if let Ok(config) = av.config() {
        crate::logging::to_hook_log(&config.engine.home);
    }
    if args.background {
        let work = if args.capture { Engine::capture_in_background } else { Engine::save_in_background };
        if let Err(error) = av.engine().and_then(work) {
            tracing::warn!("the work in the background failed: {}", error.code);
        }
        return Ok(());
    }
    crate::hook::run(av, &args.client, args.event.as_deref());
    Ok(())
}
