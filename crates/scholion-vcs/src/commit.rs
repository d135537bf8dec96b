//! Commits that are made as the user's own would be: under their name, with their hooks and their signature.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use scholion_model::{Code, Error, IoContext, Result, text};

use crate::git::{Git, agent_email, entries, lossy};
use crate::{Checkout, FileLock};

/// This is long enough to touch a hardware key.
const SIGNER_PATIENCE: Duration = Duration::from_secs(30);
/// A hook may run the tests.
const HOOK_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Author {
    pub name: String,
    pub email: String,
    /// It is `None` for the time of the commit.
    pub date: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub author: Author,
    pub message: String,
}

/// A commit that is yet to be made.
#[derive(Debug, Clone)]
pub struct NewCommit {
    pub tree: String,
    /// It is the user if this is `None`.
    pub author: Option<Author>,
    pub message: String,
}

impl Checkout {
    /// Returns the commits that `tip` has and all of `others` lack, the oldest first.
    pub fn commits(&self, tip: &str, others: &[String]) -> Result<Vec<Commit>> {
        let words = "rev-list --stdin --reverse --topo-order --no-commit-header --ignore-missing --encoding=UTF-8 \
                     --format=%x00%H%n%P%n%an%n%ae%n%aI%n%B";
        let excluded: String = others.iter().map(|other| format!("^{other}\n")).collect();
        let commit = |entry: String| {
            let [id, parents, name, email, date, message] = *entry.splitn(6, '\n').collect::<Vec<_>>() else {
                return None;
            };
            Some(Commit {
                id: id.to_owned(),
                parents: parents.split_whitespace().map(str::to_owned).collect(),
                author: Author { name: name.to_owned(), email: email.to_owned(), date: Some(date.to_owned()) },
                message: message.trim_end().to_owned(),
            })
        };
        let listed = self.git(words).input(format!("{tip}\n{excluded}")).bytes()?;
        Ok(entries(&listed).map(lossy).filter_map(commit).collect())
    }

    /// Returns who git takes the user for, or else the agent.
    pub fn user(&self, agent: &str) -> Author {
        let known = self.git("-c user.useConfigOnly=true var GIT_AUTHOR_IDENT").line().unwrap_or_default();
        match known.split_once('>').and_then(|(person, _)| person.split_once(" <")) {
            Some((name, email)) => Author { name: name.to_owned(), email: email.to_owned(), date: None },
            None => Author { name: agent.to_owned(), email: agent_email(agent), date: None },
        }
    }

    /// Makes the commit, and signs it if git is set to sign. It runs no hook.
    pub fn commit(&self, new: &NewCommit, parents: &[&str], agent: &str) -> Result<String> {
        let signs = self.is_set("commit.gpgSign")?;
        let mut git = match signs {
            true => Git::unattended(&self.root, "commit-tree", r#"git commit-tree -S "$@""#, SIGNER_PATIENCE),
            false => self.git("commit-tree"),
        };
        if self.git("-c user.useConfigOnly=true var GIT_COMMITTER_IDENT").run().is_err() {
            git = git.acting_as(agent);
        }
        git = by(git, new.author.as_ref()).arg(&new.tree).args(parents.iter().flat_map(|parent| ["-p", parent]));
        let output = git.env("SSH_ASKPASS_REQUIRE", "force").input(&*new.message).output()?;
        let reason = match output.code {
            Some(0) => return Ok(lossy(&output.stdout).trim().to_owned()),
            _ if !signs => return Err(output.error()),
            None => format!("the signer did not answer in {} seconds", SIGNER_PATIENCE.as_secs()),
            Some(_) => text::cut_at_word(&text::one_line(&output.stderr), 400).into_owned(),
        };
        let hint = "nothing has moved; unlock the key in gpg-agent or ssh-agent, then run the command again";
        Err(Error::new(Code::GitFailed, format!("the commit could not be signed: {reason}"), hint))
    }

    /// Returns the file that git would run for this hook here, if there is one.
    pub fn hook(&self, name: &str) -> Result<Option<PathBuf>> {
        let file = self.root.join(self.git("rev-parse --git-path").arg(format!("hooks/{name}")).line()?);
        Ok(file.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0).then_some(file))
    }

    /// Runs a hook of any checkout of the repo in this one. Returns what it printed if it refuses.
    ///
    /// `programs` is a folder that is searched after the `PATH`.
    pub fn run_hook(
        &self,
        hook: &Path,
        args: &[&Path],
        author: &Author,
        programs: Option<&Path>,
    ) -> Result<Option<String>> {
        // A server that the hook leaves running would hold a pipe open, so it writes to a file. Our end of its standard
        // input closes when we are killed, and the hook is then stopped too.
        let script = r#"log=$1 PATH=$PATH${2:+:$2}; shift 2; exec 3<&0 </dev/null
            { read -r _ <&3; kill 0; } >/dev/null 2>&1 & watcher=$!
            "$@" >"$log" 2>&1 3<&-; code=$?; kill "$watcher"; return "$code""#;
        let log = self.git_dir.join("HOOK_OUTPUT");
        let (input, _open_while_we_live) = std::io::pipe().doing("make a pipe for", hook)?;
        let git = Git::unattended(&self.root, "hook", script, HOOK_PATIENCE).reading(input);
        let git = git.arg(&log).arg(programs.unwrap_or(Path::new("")));
        let git = by(git, Some(author)).env("GIT_INDEX_FILE", self.git_dir.join("index")).env("GIT_EDITOR", ":");
        let code = git.arg(hook).args(args).output()?.code;
        let printed = || fs::read(&log).map(|bytes| text::printable(&lossy(&bytes))).doing("read", &log);
        Ok(match code {
            Some(0) => None,
            Some(_) => Some(printed()?),
            None => Some(format!("{}\nIt was stopped after {} minutes.", printed()?, HOOK_PATIENCE.as_secs() / 60)),
        })
    }

    /// Returns the file in which a hook finds the commit's message.
    pub fn message_file(&self) -> PathBuf {
        self.git_dir.join("COMMIT_EDITMSG")
    }

    /// Makes the index and the files match `tree`, whatever they held, and leaves `HEAD` where it is.
    pub fn stage_tree(&self, tree: &str, lock: &FileLock) -> Result<()> {
        self.git("read-tree --reset -u --no-recurse-submodules").arg(tree).outliving_us(lock).without_hooks().run()
    }

    /// Returns the tree that a commit would have now.
    pub fn staged_tree(&self) -> Result<String> {
        self.git("write-tree").without_hooks().line()
    }
}

fn by(git: Git, author: Option<&Author>) -> Git {
    let Some(Author { name, email, date }) = author else { return git };
    let git = git.env("GIT_AUTHOR_NAME", name).env("GIT_AUTHOR_EMAIL", email);
    date.iter().fold(git, |git, date| git.env("GIT_AUTHOR_DATE", date))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    #[test]
    fn a_hook_that_waits_for_input_or_leaves_a_server_running_does_not_hang() {
        let repo = Scratch::with(&[]);
        repo.git(&["config", "core.hooksPath", "hooks"]);
        repo.write(
            "hooks/pre-commit",
            "sleep 5 &\nread -r answer || echo \"No answer for $GIT_AUTHOR_NAME\"\nexit 1\n",
        );
        assert_eq!(repo.checkout.hook("pre-commit").unwrap(), None);
        let file = repo.checkout.root.join("hooks/pre-commit");
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(repo.checkout.hook("pre-commit").unwrap().as_ref(), Some(&file));

        let author = Author { name: "codex".into(), ..Author::default() };
        let refusal = repo.checkout.run_hook(&file, &[], &author, None).unwrap();
        assert_eq!(refusal.unwrap().trim(), "No answer for codex");
    }
}
