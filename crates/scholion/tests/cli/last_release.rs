//! A whole home that release 06e56f9 made, in use with this build. `fixtures/home-2.sh` says what is in it.

use std::fs;
use std::path::Path;

use crate::wiring_in_use::start_session;
use crate::world::*;

const ARCHIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/home-2.tar.gz");
/// The home was made in a folder whose path is this long, so that another can take its place byte for byte.
const PATH_BYTES: usize = 100;

fn relocate(path: &Path, old: &str, new: &str) {
    if let Ok(target) = path.read_link() {
        fs::remove_file(path).unwrap();
        return std::os::unix::fs::symlink(target.to_str().unwrap().replace(old, new), path).unwrap();
    }
    if let Ok(entries) = path.read_dir() {
        return entries.for_each(|entry| relocate(&entry.unwrap().path(), old, new));
    }
    let mut bytes = fs::read(path).unwrap();
    while let Some(at) = bytes.windows(old.len()).position(|part| part == old.as_bytes()) {
        bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
        fs::write(path, &bytes).unwrap();
    }
}

/// Returns a shell in its repo, with this build installed over the old one.
fn upgraded() -> Shell {
    let world = world();
    let pad = |start: String| format!("{start:x<PATH_BYTES$}");
    let (old, new) = (pad("/tmp/home-".to_owned()), pad(format!("{}/", world.home.display())));
    fs::create_dir_all(format!("{new}/bin")).unwrap();
    finish(&mut world.command("tar", &format!("-xzf '{ARCHIVE}' --no-same-owner -C {new}")), b"").ok();
    relocate(Path::new(&new), &old, &new);
    std::os::unix::fs::symlink(PROGRAM, format!("{new}/bin/av")).unwrap();
    let mut shop = world.env("HOME", &new).env("AV_HOME", &format!("{new}/av")).cd(format!("{new}/shop"));
    shop.home = new.into();
    shop
}

#[test]
fn its_store_and_its_workspaces_work() {
    let shop = upgraded();
    assert_has(&shop.av("why shop/fees.py:shipping"), "Floats miss fifty");
    assert_has(&shop.av("audit"), "Of 3 records, none is changed");
    assert_has(&shop.agent("codex").av("claim free-shipping"), "A test at exactly 50");

    let task = shop.agent("codex").cd("../ws/shop/free-shipping");
    task.write("test_fifty.py", "assert True\n").av("submit");
    shop.agent("gemini").av("review free-shipping --approve");
    shop.av("merge free-shipping");
    assert_has(&shop.read("shop/fees.py"), "total >= 50");
    assert_eq!((shop.read("unsaved.txt"), shop.has("test_fifty.py")), ("No checkpoint has this\n".to_owned(), true));
    shop.av("merge approved");
    assert_eq!((shop.read("approved.txt").as_str(), shop.git("status --porcelain").as_str()), ("Yes\n", ""));
}

#[test]
fn its_export_and_its_memory_ref_are_read_whole() {
    let shop = upgraded();
    let with_home = |name: &str| shop.env("AV_HOME", shop.home.join(name).to_str().unwrap());
    let imported = with_home("imported");
    imported.av("import ../export.jsonl");
    assert_eq!(imported.exported("record"), shop.exported("record"));

    let other = with_home("pulled");
    other.av("init --no-wire --no-serve");
    other.av("memory pull");
    assert_has(&other.av("why shop/fees.py:shipping"), "Floats miss fifty");
    assert_has(&other.av("convention list"), "Money is never a float");
    other.record("note", "", "Written after the upgrade");
    other.av("memory push");
    shop.av("memory pull");
    assert_has(&shop.av("search upgrade"), "Written after the upgrade");

    let third = with_home("third");
    third.av("init --no-wire --no-serve");
    third.av("memory pull");
    assert_eq!(third.exported("record").len(), other.exported("record").len());
}

#[test]
fn its_wiring_works_and_init_upgrades_it() {
    let shop = upgraded();
    let files = [".claude/settings.local.json", "../.codex/hooks.json", "../.gemini/settings.json"];
    let each_hook_speaks = || files.iter().for_each(|file| assert_has(&start_session(&shop, file), "Money is never"));
    each_hook_speaks();
    assert_has(&shop.run("doctor").stdout, "`av init` here would bring it up to date");

    shop.av("init --no-serve");
    each_hook_speaks();
    assert_lacks(&shop.run("doctor").stdout, "up to date");
    // The first gave other projects the workspaces, and the second had Gemini refuse all other commands.
    for part in ["/ws\"", "run_shell_command(av"] {
        assert_lacks(&shop.read("../.gemini/settings.json"), part);
    }
    assert_has(&shop.read(".gemini/settings.json"), "/ws/shop");
    assert_eq!(shop.read(files[0]).matches("SessionStart").count(), 1);
    assert_eq!(shop.git("status --porcelain"), "");
    shop.av("uninstall");
    assert!(!files.iter().any(|file| shop.has(file)));
}
