//! Reading history.

use scholion_model::{Result, Time};

use crate::Checkout;
use crate::git::{Git, entries, lossy};

const LIST_ENTRIES: &str =
    "rev-list --no-commit-header --ignore-missing --encoding=UTF-8 --format=%x00%H%n%P%n%an%n%ct%n%B";

#[derive(Debug, Clone)]
pub struct LogEntry {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub time: Time,
    pub message: String,
}

#[derive(Debug, Clone)]
pub struct CommitInfo {
    pub id: String,
    pub message: String,
    pub paths: Vec<String>,
}

impl Checkout {
    /// Commits that `tip` has and `since` lacks, newest first; only those that change `paths` if there are any.
    pub fn log(&self, tip: &str, since: Option<&str>, limit: usize, paths: &[String]) -> Result<Vec<LogEntry>> {
        let git = self
            .git(LIST_ENTRIES)
            .arg(format!("--max-count={}", limit.min(i32::MAX as usize)))
            .arg(tip)
            .args(since.map(|since| format!("^{since}")));
        Self::read_entries(git.arg("--").args(paths).env("GIT_LITERAL_PATHSPECS", "1"))
    }

    /// Like [`Self::log`] for one path. It gives only each commit's id and time, and so seldom needs a git process.
    pub fn commits_changing(
        &self,
        tip: &str,
        since: Option<&str>,
        limit: usize,
        path: &str,
    ) -> Result<Vec<(String, Time)>> {
        if let Some(commits) = self.direct(|open| open.commits_changing(tip, since, path, limit)) {
            return Ok(commits);
        }
        Ok(self
            .log(tip, since, limit, &[path.to_owned()])?
            .into_iter()
            .map(|commit| (commit.id, commit.time))
            .collect())
    }

    /// Returns the latest commits that a branch has pointed at since `time` and that change `path`, dropped ones too.
    pub fn past_tips(&self, branch: &str, time: Time, limit: usize, path: &str) -> Result<Vec<String>> {
        if let Some(commits) = self.direct(|open| open.past_tips(branch, time, limit, path)) {
            return Ok(commits);
        }
        let git = self.git("rev-list --walk-reflogs --ignore-missing");
        let git = git.args([
            format!("--max-count={limit}"),
            format!("--max-age={}", time.0 / 1000),
            format!("refs/heads/{branch}"),
        ]);
        // Git fails for a branch that keeps no log.
        let listed = git.args(["--", path]).env("GIT_LITERAL_PATHSPECS", "1").output()?.stdout;
        Ok(lossy(&listed).lines().map(str::to_owned).collect())
    }

    /// Returns the commits at or before `tip` whose message holds `text` in any case; on any ref if there is no `tip`.
    pub fn commits_saying(&self, text: &str, tip: Option<&str>) -> Result<Vec<LogEntry>> {
        Self::read_entries(self.git(LIST_ENTRIES).args([
            "-i",
            "-F",
            &format!("--grep={text}"),
            tip.unwrap_or("--all"),
            "--",
        ]))
    }

    /// Returns the id and the subject of each commit at or before `tip`, children before their parents.
    pub fn subjects(&self, tip: &str) -> Result<Vec<(String, String)>> {
        let listed = self
            .git("rev-list --date-order --no-commit-header --encoding=UTF-8 --format=%H%x20%s")
            .args([tip, "--"])
            .line()?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, subject)| (id.to_owned(), subject.to_owned()))
            .collect())
    }

    /// How many commits `tip` has that `since` lacks.
    pub fn count_commits(&self, tip: &str, since: &str) -> Result<usize> {
        Ok(self
            .git("rev-list --count --ignore-missing")
            .args([tip, &format!("^{since}"), "--"])
            .line()?
            .parse()
            .unwrap_or(0))
    }

    /// Just these commits, newest first.
    pub fn entries(&self, ids: &[String]) -> Result<Vec<LogEntry>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        Self::read_entries(self.git(LIST_ENTRIES).args(["--no-walk", "--stdin"]).input(ids.join("\n") + "\n"))
    }

    fn read_entries(git: Git) -> Result<Vec<LogEntry>> {
        let listed = git.bytes()?;
        let entry = |entry: String| {
            let [id, parents, author, seconds, message] = *entry.splitn(5, '\n').collect::<Vec<_>>() else {
                return None;
            };
            let (parents, time) =
                (parents.split_whitespace().map(str::to_owned).collect(), Time(0).plus_secs(seconds.parse().ok()?));
            Some(LogEntry {
                id: id.to_owned(),
                parents,
                author: author.to_owned(),
                time,
                message: message.trim_end().to_owned(),
            })
        };
        Ok(entries(&listed).map(lossy).filter_map(entry).collect())
    }

    /// Returns the commit that last changed each of lines `first` to `last` of a file on disk; none for an edited line.
    pub fn blame(&self, path: &str, [first, last]: [u32; 2]) -> Result<Vec<String>> {
        // It fails for a file that git does not know, which no commit has changed.
        let output = self
            .git("blame --porcelain -w -M --no-textconv -L")
            .arg(format!("{first},{last}"))
            .args(["--", path])
            .output()?;
        let ids = output
            .stdout
            .split(|&byte| byte == b'\n')
            .filter_map(|line| line.split(|&byte| byte == b' ').next())
            .map(lossy);
        Ok(ids
            .filter(|id| id.len() >= 40 && scholion_model::is_hex(id) && id.bytes().any(|digit| digit != b'0'))
            .collect())
    }

    /// Returns the ids of the newest ordinary commits at or before `commit`, newest first.
    pub fn recent_commits(&self, commit: &str, limit: usize) -> Result<Vec<String>> {
        let listed =
            self.git("rev-list --no-merges").arg(format!("--max-count={limit}")).args([commit, "--"]).line()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Returns each commit's message and the paths it changed.
    pub fn describe_commits(&self, ids: &[&str]) -> Result<Vec<CommitInfo>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let listed = self
            .git("diff-tree --stdin --always -r -z --no-renames --name-only --encoding=UTF-8 --format=%x00%x01%H%x00%B")
            .input(ids.join("\n") + "\n")
            .bytes()?;
        let commit = |entry: &str| {
            let mut fields = entry.split('\0');
            let (id, message) = (fields.next()?.to_owned(), fields.next()?.to_owned());
            let paths = fields.map(|path| path.trim_start_matches('\n').to_owned()).filter(|path| !path.is_empty());
            Some(CommitInfo { id, message, paths: paths.collect() })
        };
        Ok(lossy(&listed).split("\0\u{1}").filter_map(commit).collect())
    }
}
