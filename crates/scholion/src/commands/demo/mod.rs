mod session;
mod stage;
mod team;

use std::path::Path;

use scholion_engine::Settings;
use scholion_model::{IoContext, Result};
use serde::Serialize;

use self::stage::{Stage, Step};
use super::Invocation;

/// Show capture, resume and a handoff between two agents on a scratch repo, which is then removed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Then add a team at work, and serve the dashboard on all of it until Ctrl-C
    #[arg(long)]
    serve: bool,
}

const FEES: &str = "from decimal import Decimal\n\nFLAT_FEE = Decimal(\"4.90\")\n\n\n\
    def shipping(total: Decimal) -> Decimal:\n    \"\"\"The shipping fee for an order.\"\"\"\n    return FLAT_FEE\n";
const CART: &str = "from shop.fees import shipping\n\n\nclass Cart:\n    def __init__(self, prices, discount):\n        \
    self.prices, self.discount = prices, discount\n\n    def total(self):\n        \
    discounted = sum(self.prices) - self.discount\n        return discounted + shipping(discounted)\n";
const INVOICE: &str =
    "from shop.fees import shipping\n\n\ndef invoice(amount):\n    return {\"due\": amount + shipping(amount)}\n";
const TESTS: &str =
    "from shop.fees import FLAT_FEE, shipping\n\n\ndef test_small_order():\n    assert shipping(10) == FLAT_FEE\n";
const ANCHOR: &str = "shop/fees.py:shipping";

#[derive(Serialize)]
struct Reply {
    steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let scratch =
        tempfile::Builder::new().prefix("scholion-demo-").tempdir().doing("write in", &std::env::temp_dir())?;
    let root = scratch.path().canonicalize().doing("find", scratch.path())?;
    let mut stage = Stage { av, root: &root, folder: root.join("shop"), steps: Vec::new() };
    for (path, text) in
        [("shop/fees.py", FEES), ("shop/cart.py", CART), ("shop/invoice.py", INVOICE), ("tests/test_fees.py", TESTS)]
    {
        stage.write(path, text)?;
    }
    for words in ["init -q -b main", "add .", "-c user.name=demo -c user.email=demo@example.com commit -q -m Start"] {
        stage.spawn(Path::new("git"), "", &words.split(' ').collect::<Vec<_>>(), 0)?;
    }

    stage.play_capture()?;

    stage.say("That took no new habit. A task adds a workspace, and an owner: claude starts one")?;
    let goal = "Waive the shipping fee once the discounted total reaches 50";
    stage.av("claude", &["task", "start", "--repo", "shop", "--title", "Free shipping", "--goal", goal], 0)?;

    stage.say("It edits shop/fees.py in the workspace, and records why")?;
    stage.folder = root.join("ws/shop/free-shipping");
    let waived = "    if total >= Decimal(\"50\"):\n        return Decimal(\"0\")\n    return FLAT_FEE";
    stage.write("shop/fees.py", &FEES.replace("    return FLAT_FEE", waived))?;
    let record = |kind, summary| ["record", "--kind", kind, "--anchor", ANCHOR, "--summary", summary];
    stage.av("claude", &record("decision", "Waive in fees.shipping: invoices never build a Cart"), 0)?;
    stage.av("claude", &record("attempt", "Comparing a float total to 50 fails at 49.999…"), 0)?;

    stage.say("Its context is nearly full, so it hands off")?;
    let (remaining, question) = ("The boundary test at exactly 50.00", "Do gift cards count toward the 50?");
    stage.av(
        "claude",
        &["handoff", "--done", "The fee is waived from 50", "--remaining", remaining, "--questions", question],
        0,
    )?;

    stage.say("Another agent, codex, takes over. From now on the first one's writes are refused")?;
    stage.av("codex", &["claim", "free-shipping"], 0)?;
    stage.av("claude", &record("note", "One more thing"), 3)?;

    stage.say("The new agent's pack leads with the dead end and the decision")?;
    stage.av("codex", &["context", "--budget", "2000"], 0)?;
    if args.serve {
        stage.add_team()?;
        return serve(av, &root, stage.steps);
    }
    av.reply(&Reply { steps: stage.steps, url: None }, |_| {
        "\n# That is the whole relay. To try it on your own repo, run `av init` there\n".to_owned()
    })
}

fn serve(av: &Invocation, root: &Path, steps: Vec<Step>) -> Result<()> {
    let settings = Settings { home: root.join("av"), workspace_root: root.join("ws"), ..Settings::default() };
    let mut options = av.config()?.serve.clone();
    // The user's own server may have the usual port.
    if std::net::TcpListener::bind(&options.listen).is_err() {
        options.listen = "127.0.0.1:0".to_owned();
    }
    scholion_server::serve(settings, &options, |url| {
        let url = format!("{url}/ui");
        let text = format!("\n# Explore it at {url}\n# Ctrl-C stops the server and removes the demo\n");
        let _ = av.reply(&Reply { steps, url: Some(url) }, |_| text);
    })
}
