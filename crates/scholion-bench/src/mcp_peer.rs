//! Our MCP server beside limpet's, another native memory that is anchored on code, each with the same records.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::lab::{Lab, Result};
use crate::material::Material;
use crate::measure::{medians, time};

const RECORDS: usize = 500;
const QUESTIONS: usize = 101;

/// A server on stdio, with a session open.
struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    fn start(lab: &Lab, program: &Path, repo: &Path, command: &str) -> Result<Self> {
        let mut command = lab.command(program, repo, &[command]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut server = Self { replies: BufReader::new(process.stdout.take().ok_or("it has no output")?), process };
        let client = json!({"name": "bench", "version": "1"});
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.process.stdin.as_mut().ok_or("it has no input")?.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        let result = &serde_json::from_str::<Value>(&line)?["result"];
        if result.is_null() || result["isError"] == true { Err(format!("{params}: {line}").into()) } else { Ok(line) }
    }

    fn milliseconds(&mut self, tool: &str, arguments: Value) -> Result<f64> {
        time(|| self.ask("tools/call", json!({"name": tool, "arguments": arguments})))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        let _ = self.process.wait();
    }
}

/// The two are called in turns, so that a busy moment slows both.
pub(crate) fn compare(lab: &Lab, limpet: &Path, source: &Path, material: &Material) -> Result<String> {
    let (ours, theirs) = (lab.clone_at(source, "HEAD", "mcp")?, lab.clone_at(source, "HEAD", "limpet")?);
    let limpet = std::path::absolute(limpet)?;
    lab.av(&ours, &["init", "--no-wire", "--no-serve"])?;
    lab.run(&limpet, &theirs, &["index"], b"")?;
    lab.settle(&ours)?;
    let mut ours = Server::start(lab, lab.program(), &ours, "mcp")?;
    let mut theirs = Server::start(lab, &limpet, &theirs, "serve")?;

    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for number in 0..RECORDS {
        let (summary, _, file) = material.record(number);
        writes.push([
            ours.milliseconds("record", json!({"kind": "decision", "summary": summary, "anchors": [file]}))?,
            theirs
                .milliseconds("remember", json!({"kind": "decision", "body": summary, "anchors": [{"file": file}]}))?,
        ]);
    }
    for number in 0..QUESTIONS {
        let goal = &material.messages[number * 7 % material.messages.len()].0;
        reads.push([
            ours.milliseconds("get_context", json!({"goal": goal, "fresh": true}))?,
            theirs.milliseconds("recall", json!({"task": goal, "budget_tokens": 800}))?,
        ]);
    }
    let line = |name: &str, other: &str, pairs: &[[f64; 2]]| {
        let [ours, theirs] = medians(pairs);
        format!("{name}: {ours:.1} ms; {:.2}× limpet's {other} ({theirs:.1} ms)\n", ours / theirs)
    };
    Ok(format!(
        "\nOver MCP, {RECORDS} records\n{}{}",
        line("record", "remember", &writes),
        line("get_context", "recall", &reads)
    ))
}
