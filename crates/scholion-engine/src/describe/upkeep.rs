//! The replies about repos, indexes, tokens and clearing up.

use std::fmt::{Display, Formatter, Result};

use scholion_model::{short, text};

use crate::ops::gc::GcReply;
use crate::ops::init::InitReply;
use crate::ops::repo::{RepoListReply, RepoReply};
use crate::ops::semantic::SemanticReply;
use crate::ops::tokens::TokensReply;
use crate::ops::trust::TrustReply;
use crate::records::index::IndexReply;

impl Display for IndexReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}, {}", text::counted(self.files, "file"), text::counted(self.symbols, "symbol"))
    }
}

impl GcReply {
    pub fn describe(&self, dry_run: bool) -> String {
        let refs: Vec<String> =
            self.refs.iter().map(|(slug, commit)| format!("{slug} (was {})", short(commit))).collect();
        let mut cleared = String::new();
        for (noun, names) in [("workspace", &self.workspaces), ("ref", &refs), ("old trash folder", &self.trash)] {
            if !names.is_empty() {
                cleared += &format!("- {}: {}\n", text::counted(names.len(), noun), text::listed(names, 10));
            }
        }
        for (noun, count) in [
            ("old ledger line", self.ledger_entries),
            ("old receipt", self.receipts),
            ("unused indexed file", self.index_files),
        ] {
            if count > 0 {
                cleared += &format!("- {}\n", text::counted(count, noun));
            }
        }
        let verb = if dry_run { "Would free" } else { "Freed" };
        let mut out = match cleared.is_empty() {
            true => "Nothing to clear\n".to_owned(),
            false => format!("{verb} {:.1} MB:\n{cleared}", self.freed_bytes as f64 / 1e6),
        };
        if !self.kept.is_empty() {
            out += "Kept (--force drops their checkpoints, and moves their unsaved files to the trash):\n";
            out.extend(self.kept.iter().map(|kept| text::one_line(&format!("- {kept}")) + "\n"));
        }
        out
    }
}

impl Display for InitReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "Registered {} (trunk {}): {}", self.repo.name, self.repo.trunk, self.index)?;
        if let Some(command) = &self.suggested_setup {
            writeln!(
                f,
                "To have each task's workspace set up, put `setup = \"{command}\"` in .scholion.toml and run `av trust`"
            )?;
        }
        f.write_str(match self.capture {
            true => "Capture is on: this repo's agent transcripts, past and future, are read in place. Their lessons stay on \
                     this machine until confirmed; `capture = false` turns it off\n",
            false => "Capture is off, so no transcript is read\n",
        })
    }
}

impl Display for RepoReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "Removed {}. Its memory is kept, and `av init` there brings it back", self.repo.name)
    }
}

impl Display for RepoListReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&match self.repos.is_empty() {
            true => "No repo is registered. Run `av init` in one\n".to_owned(),
            false => text::table(self.repos.iter().map(|repo| {
                [repo.name.clone(), repo.id.clone(), repo.trunk.clone(), repo.path.clone().unwrap_or_default()]
            })),
        })
    }
}

impl Display for TrustReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&match self.trusted.is_empty() {
            true => format!("Repo {} has no setup or check command in a .scholion.toml\n", self.repo),
            false => self
                .trusted
                .iter()
                .map(|(key, command)| format!("Trusted the {key} command of {}:\n{}", self.repo, text::quoted(command)))
                .collect(),
        })
    }
}

impl IndexReply {
    pub fn describe_rebuild(&self) -> String {
        format!("Indexed {self}, {}\n", text::counted(self.records, "record"))
    }
}

impl Display for SemanticReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Self { source, records, embedded, .. } = self;

        f.write_str(&match source {
            Some(source) => format!(
                "Search by meaning is on, with {source}. Embedded: {embedded} of {}\n",
                text::counted(*records, "record")
            ),
            None => "Search by meaning is off. Turn it on: av semantic enable\n".to_owned(),
        })
    }
}

impl TokensReply {
    pub fn describe_clearing(&self) -> String {
        format!("Deleted {}. Agents' names are self-asserted again\n", text::counted(self.tokens.len(), "token"))
    }
}

impl Display for TokensReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&match self.tokens.is_empty() {
            true => {
                "No tokens, so agents' names are self-asserted. Make one: av token create --agent NAME\n".to_owned()
            }
            false => token_table(self),
        })
    }
}

fn token_table(reply: &TokensReply) -> String {
    text::table(reply.tokens.iter().map(|token| {
        let when =
            token.revoked_at.map_or(format!("made {}", token.created_at.date()), |at| format!("revoked {}", at.date()));
        [token.id.clone(), token.agent.clone(), token.role.to_string(), when]
    }))
}
