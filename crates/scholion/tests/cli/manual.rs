//! The manual: its commands run, its links lead somewhere, and its reference is current.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cluster::Cluster;
use crate::world::*;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn pages(folder: &str) -> Vec<PathBuf> {
    let all = Path::new(ROOT).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    all.filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
}

/// Runs a page's `sh` blocks as one script, in a clone of a repo. A block after `<!-- Not run: … -->` is left out.
fn follow(page: &Path, shell: &Shell) -> usize {
    let text = fs::read_to_string(page).unwrap();
    let parts: Vec<&str> = text.split("```").collect();
    let is_run =
        |before: &str| !before.trim_end().lines().last().is_some_and(|line| line.starts_with("<!-- Not run: "));
    let blocks: Vec<&str> =
        parts.windows(2).filter(|pair| is_run(pair[0])).filter_map(|pair| pair[1].strip_prefix("sh\n")).collect();
    let shop = shell.repo("shop");
    shop.write("NOTES.md", "- Decision: `shipping` is flat\n").commit("Notes").git("clone -q --bare . ../origin.git");
    shop.git(&format!("remote add origin {}", shell.home.join("origin.git").display()));
    shop.av("init --no-wire --no-serve");
    shell.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n").write("page.sh", blocks.concat());
    let run = finish(&mut shop.env("BROWSER", "true").command("bash", "-eux ../page.sh"), b"");
    shop.av("down");
    assert_eq!(run.code, Some(0), "{}:\n{}", page.display(), run.stderr);
    blocks.len()
}

#[test]
fn the_commands_of_each_page_run() {
    let mut all = [pages("docs"), vec![Path::new(ROOT).join("README.md")]].concat();
    all.retain(|page| !page.ends_with("team-server.md"));
    let blocks: usize = in_parallel(all.len(), |at| follow(&all[at], &world())).iter().sum();
    assert!(blocks > all.len());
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
    for page in ["", "docs", "examples/team"].into_iter().flat_map(pages) {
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
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace([',', '\''], "")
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
