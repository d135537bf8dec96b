//! The manual: its commands run and print what it shows, its links lead somewhere, and its reference is current.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cluster::Cluster;
use crate::page::Reader;
use crate::world::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn pages(folder: &str) -> Vec<PathBuf> {
    let all = Path::new(ROOT).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
}

/// Returns how many commands it ran. With `UPDATE_DOCS` set, it writes today's output into the page.
fn follow(page: &Path, home: &Shell) -> usize {
    let text = fs::read_to_string(page).unwrap();
    let mut reader = Reader::new(home, &text);
    let current = reader.follow(&text);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page, current).unwrap();
    } else if current != text {
        let new: Vec<&str> = current.lines().filter(|line| !text.lines().any(|old| old == *line)).collect();
        panic!("{} is out of date; UPDATE_DOCS=1 mends it. These lines are new:\n{}", page.display(), new.join("\n"));
    }
    reader.steps
}

#[test]
fn the_commands_of_each_page_run_and_print_what_it_shows() {
    let mut all = [pages("docs"), pages("docs/guides"), vec![Path::new(ROOT).join("README.md")]].concat();
    all.retain(|page| !page.ends_with("team-server.md"));
    let steps: usize = in_parallel(all.len(), |at| follow(&all[at], &world())).iter().sum();
    assert!(steps > all.len());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test-full"]
fn the_commands_of_the_team_servers_page_run() {
    let cluster = Cluster::start();
    assert!(follow(&Path::new(ROOT).join("docs/team-server.md"), &world().env("TEAM_DATABASE", &cluster.url())) > 0);
    assert_eq!(cluster.sql("SELECT name FROM repos"), "shop");
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    for page in ["", "docs", "docs/guides", "examples/team"].into_iter().flat_map(pages) {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace([',', '\'', '?', '`'], "")
            };
            let has_heading = || {
                fs::read_to_string(&target).unwrap().lines().any(|line| line.starts_with('#') && slug(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{link} in {}", page.display());
        }
    }
}

#[test]
fn the_reference_is_current() {
    let shell = world();
    shell.av("generate docs made");
    let stored = pages("docs/reference");
    assert_eq!(stored.len(), shell.dir.join("made").read_dir().unwrap().count());
    for page in stored {
        let made = shell.read(&format!("made/{}", page.file_name().unwrap().display()));
        assert!(
            made == fs::read_to_string(&page).unwrap(),
            "{} is out of date: cargo run -- generate docs",
            page.display()
        );
    }
}
