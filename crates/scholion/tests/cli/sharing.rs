//! Memory that travels through a git remote, and text that must not.

use std::path::Path;

use crate::hooks::agent;
use crate::world::*;

/// Two clones of one remote, each with a store of its own.
pub(crate) fn clones() -> [Shell; 2] {
    let world = world();
    world.repo("seed");
    world.git("clone -q --bare seed remote.git");
    ["one", "two"].map(|name| {
        world.git(&format!("clone -q remote.git {name}/shop"));
        let clone =
            world.cd(name).cd("shop").agent(name).env("AV_HOME", world.home.join(name).join("av").to_str().unwrap());
        clone.av("init --no-wire --no-serve");
        clone
    })
}

fn summaries(shell: &Shell) -> Vec<String> {
    let mut found: Vec<String> = shell.exported("record").iter().map(|record| text(&record["summary"])).collect();
    found.sort();
    found
}

/// The files under `path` whose raw bytes hold `needle`.
pub(crate) fn holders(path: &Path, needle: &str) -> Vec<String> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| holders(&entry.path(), needle)).collect(),
        Err(_) => {
            let holds = std::fs::read(path)
                .unwrap_or_default()
                .to_ascii_lowercase()
                .windows(needle.len())
                .any(|bytes| bytes == needle.as_bytes());
            Vec::from_iter(holds.then(|| path.display().to_string()))
        }
    }
}

#[test]
fn two_clones_that_wrote_offline_end_with_the_union_in_either_order() {
    for first in [0, 1] {
        let mut both = clones();
        let ids = both
            .each_ref()
            .map(|clone| clone.record("decision", "shop/fees.py:tax", &format!("In {}", clone.dir.display())));
        both[0].av("convention add --glob ** --summary 'Money is Decimal' --required");
        assert_has(&both[0].av("memory push --dry-run"), &ids[0]);
        assert_eq!(both[0].git("ls-remote origin refs/scholion/*"), "");
        both.rotate_left(first);
        both.iter().for_each(|clone| _ = clone.av("memory push"));
        let warnings: String = both.iter().map(|clone| clone.json("memory pull")["warnings"].to_string()).collect();
        assert_eq!(warnings.matches("one added a required convention").count(), 1, "{warnings}");

        assert_eq!((summaries(&both[0]).len(), summaries(&both[0])), (2, summaries(&both[1])));
        for clone in &both {
            assert_eq!(ids.each_ref().map(|id| clone.freshness(id)), ["fresh"; 2]);
            assert_eq!(
                clone.av("memory push") + &clone.av("memory pull"),
                "Pushed nothing to origin\nPulled nothing from origin\n"
            );
            assert_eq!(clone.git("status --porcelain") + &clone.git("for-each-ref refs/scholion"), "");
        }
    }
}

#[test]
fn racing_pushes_lose_nothing() {
    let both = clones();
    in_parallel(2, |at| {
        for round in 0..4 {
            both[at].record("note", "", &format!("Note {at} {round}"));
            both[at].av("memory push");
        }
    });
    both[0].av("memory pull");
    assert_eq!(summaries(&both[0]).len(), 8);
}

#[test]
fn corrections_landings_and_removals_travel_too() {
    let [one, two] = clones();
    let task = one.start("Free shipping");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    let id = task.record("decision", "shop/fees.py:shipping", "Waive it here");
    let rule = text(&one.json("convention add --glob ** --summary Tabs")["convention"]["id"]);
    let exchange = |from: &Shell, to: &Shell| from.av("memory push") + &to.av("memory pull");
    exchange(&one, &two);
    assert_has(&two.av("search waive"), "on another machine)");

    two.av(&format!("dispute {id} --reason 'Not for freight'"));
    two.av(&format!("convention remove {rule}"));
    exchange(&two, &one);
    task.approve().av("merge");
    exchange(&one, &two);
    for clone in [&one, &two] {
        assert_has(&clone.av("search waive"), "shipping (disputed by two: Not for freight)\n");
        assert_lacks(&clone.av("convention list"), "Tabs");
    }
    one.refused("memory push nowhere", 1, "git_failed");
    shop().refused("memory pull", 4, "not_found");
}

#[test]
fn keys_are_redacted_before_they_are_stored_and_commit_ids_are_not() {
    let shop = shop();
    let (tail, commit) = ("x7qk2mzp9lwc4vbn8rty3hds6fgj1aeu5ioa", shop.git("rev-parse HEAD"));
    let key = format!("ghp_{tail}");
    shop.edit("shop/fees.py", "return FLAT", &format!("return get('{key}')"));
    let reply = shop.json(&format!(
        "record --kind attempt --keep-diff --summary 'At {commit} {key} fails' --body {key} --error 'denied for {key}'"
    ));
    assert_has(&reply["warnings"].to_string(), "[redacted]");
    shop.git("checkout .");
    shop.av(&format!("handoff --done 'Tried {key}' --remaining 'Rotate {key}'"));
    assert_has(&shop.av("context"), &format!("At {commit} [redacted] fails"));
    assert_lacks(&shop.av("export"), tail);
    assert_eq!(holders(&shop.home.join("av"), tail), [""; 0]);
}

#[test]
fn a_purge_leaves_the_text_in_no_byte_and_nothing_brings_it_back() {
    const WORD: &str = "zebrafish42";
    let [one, two] = clones();
    let kept = one.record("note", "shop/fees.py:tax", "A fifth");
    let task = one.start("Hide Zebrafish42 well");
    task.edit("shop/fees.py", "return FLAT", &format!("return connect('{WORD}')"));
    task.av("record --kind attempt --keep-diff --summary 'Connecting here is slow'");
    task.record("decision", "shop/fees.py:shipping", "Only its code holds it");
    task.record("note", "", &format!("The word is {WORD}"));
    task.av(&format!("validate -- echo {WORD}"));
    one.av(&format!("dispute {kept} --reason 'Ask {WORD}'"));
    one.av(&format!("convention add --glob ** --summary 'Use {WORD}'"));
    agent(&one, "claude", "s").prompt(&format!("Try {WORD}"));
    task.av("context");
    task.av(&format!("handoff --done It --remaining 'Drop {WORD}'"));
    task.av("abandon");
    let (export, home) = (one.av("export"), one.dir.with_file_name("av"));
    one.write("../av/backups/format-1.db", WORD).av("memory push");
    two.av("memory pull");
    // An open connection keeps the write-ahead log from being removed.
    let reader = rusqlite::Connection::open(home.join("scholion.db")).unwrap();
    reader.execute_batch("SELECT 1 FROM records").unwrap();

    let preview = one.json(&format!("purge --match {WORD} --dry-run"));
    assert_eq!(one.av("export"), export);
    let reply = one.json(&format!("purge --match {WORD}"));
    assert_eq!((reply["purged"].as_array().unwrap().len(), &reply["purged"]), (4, &preview["purged"]));
    assert_has(&reply["unreachable"].to_string(), "other machines until they pull");
    assert_eq!(holders(&home, WORD), [""; 0]);
    assert_eq!(one.cd("../../remote.git").try_git(&format!("grep -i {WORD} refs/scholion/memory")).code, Some(1));

    two.av("memory push");
    [&one, &two].iter().for_each(|clone| _ = clone.av("memory pull"));
    one.pipe("import", export).ok();
    for clone in [&one, &two] {
        assert_eq!(summaries(clone), ["A fifth", "Only its code holds it"]);
        assert_eq!(clone.json("search fifth")["records"][0]["id"], kept);
        assert_eq!(holders(&clone.dir.with_file_name("av"), WORD), [""; 0]);
    }
}

#[test]
fn a_purge_by_id_takes_the_records_traces_with_it() {
    let shop = shop();
    let task = shop.start("Free shipping");
    let id = task.record("note", "shop/fees.py:shipping", "quokka lives here");
    task.av("context");
    shop.refused("purge --match ab", 2, "bad_input");
    assert_has(&shop.av(&format!("purge {id}")), &format!("Purged {id}"));
    assert_eq!(holders(&shop.home.join("av"), "quokka"), [""; 0]);
    assert_eq!([shop.exported("snippet").len(), shop.exported("tombstone").len()], [0, 1]);
    shop.refused(&format!("expand {id}"), 4, "not_found");
}

#[test]
fn a_purge_by_id_leaves_the_remotes_of_other_repos_alone() {
    let [shop, _] = clones();
    shop.record("note", "", "Shared");
    shop.av("memory push");
    let (pushed, other) = (shop.git("ls-remote origin"), shop.repo("../other"));
    other.av("init --no-wire --no-serve");
    assert_lacks(&other.av(&format!("purge {}", other.record("note", "", "Never sent"))), "origin");
    assert_eq!(shop.git("ls-remote origin"), pushed);
}
