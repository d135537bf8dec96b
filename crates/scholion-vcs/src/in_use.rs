//! Whether some other program is working in a folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// These come and go within moments, and a lock or git's own state says when they must not be disturbed.
const PASSING: [&str; 3] = ["av", "scholion", "git"];

struct Process {
    id: u32,
    parent: u32,
    name: String,
    /// Its current folder and its open files.
    uses: Vec<PathBuf>,
    /// Its standard input and output, where they are pipes.
    input: Option<PathBuf>,
    output: Option<PathBuf>,
}

/// Names a program that has its current folder or an open file in `folder`, such as `node (pid 412)`.
///
/// The shell that runs this command does not count, and neither does the rest of its pipeline.
pub fn user_of(folder: &Path) -> Option<String> {
    let processes = if Path::new("/proc/self/cwd").exists() { from_proc() } else { from_lsof() };
    other_user(&processes, std::process::id(), folder).map(|user| format!("{} (pid {})", user.name, user.id))
}

fn other_user<'a>(processes: &'a [Process], own_id: u32, folder: &Path) -> Option<&'a Process> {
    let by_id = |id: u32| processes.iter().find(|process| process.id == id);
    let mut ours = BTreeSet::new();
    let mut next = by_id(own_id);
    while let Some(process) = next.filter(|process| ours.insert(process.id)) {
        next = by_id(process.parent);
    }
    let mut pipes: Vec<&PathBuf> = by_id(own_id).into_iter().flat_map(|own| &own.output).collect();
    while let Some(pipe) = pipes.pop() {
        for reader in processes.iter().filter(|process| process.input.as_ref() == Some(pipe)) {
            if ours.insert(reader.id) {
                pipes.extend(&reader.output);
            }
        }
    }
    let mut others =
        processes.iter().filter(|process| !ours.contains(&process.id) && !PASSING.contains(&&*process.name));
    others.find(|process| process.uses.iter().any(|path| path.starts_with(folder)))
}

fn from_proc() -> Vec<Process> {
    let read = |folder: PathBuf| {
        let id = folder.file_name()?.to_str()?.parse().ok()?;
        // The line reads `ID (NAME) STATE PARENT …`, and a name may hold brackets itself.
        let stat = fs::read_to_string(folder.join("stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let parent = rest.split_whitespace().nth(1)?.parse().ok()?;
        let open = folder.join("fd").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let uses = open.chain([folder.join("cwd")]).filter_map(|link| link.read_link().ok()).collect();
        let pipe =
            |link: &str| folder.join(link).read_link().ok().filter(|it| it.to_string_lossy().starts_with("pipe:"));
        Some(Process { id, parent, name: name.to_owned(), uses, input: pipe("fd/0"), output: pipe("fd/1") })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| read(entry.path())).collect()
}

/// Systems without `/proc`, such as macOS, have `lsof`. It is asked for current folders only, since the rest is slow.
fn from_lsof() -> Vec<Process> {
    let mut lsof = Command::new("lsof");
    let listed = lsof.args(["-d", "cwd", "-F", "pRcn"]).current_dir("/").stderr(Stdio::null()).output();
    listed.map_or(Vec::new(), |listed| parse_lsof(&String::from_utf8_lossy(&listed.stdout)))
}

fn parse_lsof(listed: &str) -> Vec<Process> {
    let mut processes: Vec<Process> = Vec::new();
    for (field, value) in listed.lines().filter_map(|line| line.split_at_checked(1)) {
        match (field, processes.last_mut()) {
            ("p", _) => {
                let (name, uses, input, output) = Default::default();
                processes.push(Process { id: value.parse().unwrap_or(0), parent: 0, name, uses, input, output });
            }
            ("R", Some(process)) => process.parent = value.parse().unwrap_or(0),
            ("c", Some(process)) => process.name = value.to_owned(),
            ("n", Some(process)) => process.uses.push(value.into()),
            _ => {}
        }
    }
    processes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_apart_from_this_command_counts() {
        let listed = "p1\nR0\nczsh\nfcwd\nn/ws/a\np2\nR1\ncav\nfcwd\nn/ws/a\np3\nR1\nctail\nfcwd\nn/ws/a\n\
                      p4\nR1\ncnode\nfcwd\nn/ws/b/web\n";
        let mut processes = parse_lsof(listed);
        (processes[1].output, processes[2].input) = (Some("pipe:[7]".into()), Some("pipe:[7]".into()));
        let user = |folder: &str| other_user(&processes, 2, Path::new(folder)).map(|user| user.id);
        assert_eq!([user("/ws/a"), user("/ws/b"), user("/ws/b/w")], [None, Some(4), None]);
    }
}
