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
        let named = [("workspace", &self.workspaces), ("ref", &refs), ("old trash folder", &self.trash)]
            .map(|(noun, names)| (names.len(), noun, format!(": {}", text::listed(names, 10))));
        let counted = [
            (self.ledger_entries, "old ledger line"),
            (self.receipts, "old receipt"),
            (self.index_files, "unused indexed file"),
        ];
        let cleared = named
            .into_iter()
            .chain(counted.map(|(count, noun)| (count, noun, String::new())))
            .filter(|(count, ..)| *count > 0);
        let lines: String =
            cleared.map(|(count, noun, names)| format!("- {}{names}\n", text::counted(count, noun))).collect();
        let verb = if dry_run { "Would free" } else { "Freed" };
        let head = if lines.is_empty() {
            "Nothing to clear\n".to_owned()
        } else {
            format!("{verb} {:.1} MB:\n", self.freed_bytes as f64 / 1e6)
        };
        let kept: String = self.kept.iter().map(|kept| text::one_line(&format!("- {kept}")) + "\n").collect();
        format!(
            "{head}{lines}{}{kept}",
            if kept.is_empty() {
                ""
            } else {
                "Kept (--force drops their checkpoints, and moves their unsaved files to the trash):\n"
            }
        )
    }
}

impl Display for InitReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "Registered {} (trunk {}): {}\n", self.repo.name, self.repo.trunk, self.index)
    }
}

impl Display for RepoReply {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "Removed {}. Its memory is kept, and `av init` there brings it back\n", self.repo.name)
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
