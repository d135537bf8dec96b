//! legendary-mcp, another memory that is anchored on code, with the same records in a clone of its own.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::lab::{Lab, Result};
use crate::material::Material;
use crate::measure::Call;

pub(crate) struct Peer {
    program: PathBuf,
    repo: PathBuf,
}

impl Peer {
    pub(crate) fn set_up(lab: &Lab, program: &Path, source: &Path) -> Result<Self> {
        let peer = Self { program: std::path::absolute(program)?, repo: lab.clone_at(source, "HEAD", "peer")? };
        peer.call(&["init"]).output(lab).map(|_| peer)
    }

    /// Writes the peer's own files, since it has no bulk write. It checks each hash, and finds it stale.
    pub(crate) fn store_records(&self, lab: &Lab, material: &Material, numbers: Range<usize>) -> Result<()> {
        let count = numbers.end;
        for number in numbers {
            let (summary, body, file) = material.record(number);
            let id = format!("mem-{number:08x}");
            let anchor = json!({"file": file, "content_hash": format!("sha256:{}", "0".repeat(64))});
            let head = json!({"id": id, "type": "decision", "title": summary, "created": "2026-01-01T00:00:00Z", "anchors": [anchor]});
            std::fs::write(
                self.repo.join(format!(".legendary/memories/{id}.md")),
                format!("---\n{head}\n---\n{body}\n"),
            )?;
        }
        self.call(&["reindex"]).output(lab)?;
        match self.open(material.record(0).2, usize::MAX - count).output(lab)?.contains("additionalContext") {
            true => Ok(()),
            false => Err("the peer shows no record for a file that has some".into()),
        }
    }

    pub(crate) fn open(&self, file: &str, session: usize) -> Call {
        let input = json!({"file_path": self.repo.join(file)});
        self.call(&["surface"])
            .given(json!({"session_id": format!("session-{session}"), "tool_name": "Read", "tool_input": input}))
    }

    pub(crate) fn search(&self, text: &str) -> Call {
        self.call(&["search", "--", text])
    }

    fn call(&self, args: &[&str]) -> Call {
        Call::new(&self.program, &self.repo, args)
    }
}
