//! Which files a shell command reads and writes, as far as its text tells. Nothing is run or expanded.

use std::path::{Path, PathBuf};

use scholion_model::shell::{WRITE, simple_commands};

const READERS: &[&str] = &["cat", "head", "tail", "nl", "less", "more", "bat", "tac"];
/// Their first plain argument is a script or a pattern.
const FILTERS: &[&str] = &["sed", "awk", "grep", "egrep", "rg"];
/// They change no file, and what they print is no failure of the user's code.
const IDLE: &[&str] = &[
    "av", "cut", "diff", "echo", "jq", "ls", "printf", "pwd", "scholion", "sort", "test", "tr", "tree", "true", "uniq",
    "wc", "which",
];
/// The same holds for these commands of git.
const GIT_READERS: &[&str] = &["blame", "cat-file", "diff", "grep", "log", "ls-files", "show", "status"];
const DEEPEST: usize = 4;
/// No system takes a longer path, and each word of the command is joined to it.
const LONGEST_FOLDER: usize = 4096;
const MOST_PATHS: usize = 1000;

/// Words that are no file are among these too; they match no record.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Touched {
    pub(super) read: Vec<PathBuf>,
    /// These are the first and last line that it prints, if it names them.
    pub(super) lines: Option<[u32; 2]>,
    pub(super) edited: Vec<PathBuf>,
    /// It runs some program whose effects are unknown.
    pub(super) may_have_edited: bool,
    /// The folder in which it changes git's stash, if it does.
    pub(super) stashes_in: Option<PathBuf>,
}

pub(super) fn touched(command: &str, folder: &Path) -> Touched {
    let mut touched = Touched::default();
    touched.add_script(command, folder.to_owned(), 0);
    touched
}

/// Returns the files that a patch in Codex's format names.
pub(super) fn patched(patch: &str, folder: &Path) -> Vec<PathBuf> {
    let starts = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(|line| starts.iter().find_map(|start| line.strip_prefix(start)))
        .take(MOST_PATHS)
        .map(|path| folder.join(path.trim()))
        .collect()
}

impl Touched {
    fn add_script(&mut self, script: &str, mut folder: PathBuf, depth: usize) {
        let mut patch = script;
        for command in simple_commands(script) {
            if folder.as_os_str().len() > LONGEST_FOLDER || self.read.len() + self.edited.len() > MOST_PATHS {
                self.may_have_edited = true;
                return;
            }
            let mut words = shlex::split(&command).unwrap_or_default().into_iter();
            let mut plain = Vec::new();
            while let Some(word) = words.next() {
                match word.as_str() {
                    WRITE => self.edited.extend(
                        words
                            .next()
                            .filter(|target| !target.starts_with("/dev/") && self.edited.len() < MOST_PATHS)
                            .map(|target| folder.join(target)),
                    ),
                    _ => plain.push(word),
                }
            }
            let is_lead_in = |word: &&String| {
                word.contains('=')
                    || ["env", "time", "command", "then", "do", "else", "{", "!"].contains(&word.as_str())
            };
            let plain: Vec<&str> = plain.iter().skip_while(is_lead_in).map(String::as_str).collect();
            let Some((program, args)) = plain.split_first() else { continue };
            let operands =
                || args.iter().filter(|arg| !arg.starts_with('-') && !arg.is_empty() && arg.parse::<u32>().is_err());
            let files =
                |skip: usize| operands().skip(skip).take(MOST_PATHS).map(|arg| folder.join(arg)).collect::<Vec<_>>();
            match (program.rsplit('/').next().unwrap_or(""), args) {
                ("cd", [.., target]) => folder.push(target),
                ("sh" | "bash" | "zsh", [flags, inner, ..])
                    if flags.starts_with('-') && flags.ends_with('c') && depth < DEEPEST =>
                {
                    self.add_script(inner, folder.clone(), depth + 1);
                }
                ("apply_patch", _) => self.edited.extend(patched(std::mem::take(&mut patch), &folder)),
                ("sed", _) if args.iter().any(|arg| arg.starts_with("-i") || arg.starts_with("--in-place")) => {
                    self.edited.extend(files(1))
                }
                ("git", _) => self.add_git(args, folder.clone()),
                ("tee", _) => self.edited.extend(files(0)),
                (name, _) if READERS.contains(&name) || FILTERS.contains(&name) => {
                    self.read.extend(files(usize::from(FILTERS.contains(&name))));
                    self.lines = self.lines.or(lines_printed(name, args));
                }
                (name, _) => self.may_have_edited |= !IDLE.contains(&name),
            }
        }
    }

    fn add_git(&mut self, mut args: &[&str], mut folder: PathBuf) {
        loop {
            args = match args {
                ["-C", inner, rest @ ..] => {
                    folder.push(inner);
                    rest
                }
                ["-c", _, rest @ ..] => rest,
                [flag, rest @ ..] if flag.starts_with('-') => rest,
                _ => break,
            };
        }
        match args {
            ["stash", "list" | "show" | "create", ..] => {}
            ["stash", ..] => (self.may_have_edited, self.stashes_in) = (true, Some(folder)),
            _ => self.may_have_edited |= args.first().is_some_and(|command| !GIT_READERS.contains(command)),
        }
    }
}

/// Reads the range in `sed -n 10,20p` or `head -n 20`.
fn lines_printed(program: &str, args: &[&str]) -> Option<[u32; 2]> {
    match program {
        "sed" => args.iter().find_map(|arg| {
            let range = arg.strip_suffix('p')?;
            let (first, last) = range.split_once(',').unwrap_or((range, range));
            Some([first.parse().ok()?, last.parse().ok()?])
        }),
        "head" => Some([1, args.iter().find_map(|arg| arg.trim_start_matches(['-', 'n']).parse().ok()).unwrap_or(10)]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(command: &str) -> String {
        let Touched { read, edited, may_have_edited, .. } = touched(command, Path::new(""));
        let list =
            |paths: Vec<PathBuf>| paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(",");
        format!("{}|{}{}", list(read), list(edited), if may_have_edited { "?" } else { "" })
    }

    #[test]
    fn reads_and_edits_are_told_apart() {
        for (command, expected) in [
            ("cat a.rs 'my file.rs'", "a.rs,my file.rs|"),
            ("sed -n '1,200p' src/a.rs 2>/dev/null", "src/a.rs|"),
            ("cd src && nl -ba a.rs | sed -n '10,20p'; head -n 5 b.rs 2>&1", "src/a.rs,src/b.rs|"),
            ("/bin/bash -lc \"rg -n 'a|b > c' lib.rs\"", "lib.rs|"),
            ("sed -i 's/a/b/' a.rs && echo done>>log", "|a.rs,log"),
            ("cat > new.py <<'EOF'\ncat secret; it's\nEOF\ncat <old.py", "old.py|new.py"),
            ("cd w && apply_patch <<EOF\n*** Begin Patch\n*** Update File: a.rs\n*** End Patch\nEOF", "|w/a.rs"),
            ("RUST_LOG=1 cargo test a.rs", "|?"),
            ("git -C w --no-pager show HEAD:a.rs", "|"),
            ("git apply a.patch", "|?"),
        ] {
            assert_eq!(shown(command), expected, "{command}");
        }
    }

    #[test]
    fn the_lines_that_are_printed_are_known() {
        for (command, lines) in [
            ("nl -ba a.rs | sed -n '10,20p'", Some([10, 20])),
            ("head -30 a.rs", Some([1, 30])),
            ("sed -n /a/p a.rs", None),
        ] {
            assert_eq!(touched(command, Path::new("")).lines, lines, "{command}");
        }
    }

    #[test]
    fn a_change_to_the_stash_is_seen_with_its_folder() {
        for (command, folder) in [
            ("git stash", Some("")),
            ("cd ws && git --no-pager -c a=b -C job stash pop; git status", Some("ws/job")),
            ("git stash list", None),
            ("git commit -m stash", None),
        ] {
            assert_eq!(touched(command, Path::new("")).stashes_in.as_deref(), folder.map(Path::new), "{command}");
        }
    }

    #[test]
    fn a_long_command_names_only_so_many_paths() {
        for part in ["cd a; cat b; ", "apply_patch\n*** Add File: a\n", "cat a >b "] {
            let Touched { read, edited, .. } = touched(&part.repeat(20_000), Path::new(""));
            assert!((1..=2 * MOST_PATHS).contains(&(read.len() + edited.len())));
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn a_leading_read_is_found_whatever_follows(rest in "[a-c é'\"\\\\<>&|;()\n-]{0,40}") {
            proptest::prop_assert_eq!(&touched(&format!("cat first; {rest}"), Path::new("")).read[0], Path::new("first"));
        }
    }
}
