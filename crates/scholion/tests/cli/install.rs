//! The release archive, and installing from it.

use std::path::Path;

use crate::world::*;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts");

#[test]
#[ignore = "needs curl, man, uv and pipx: run scripts/test-full"]
fn an_archive_installs_only_if_it_matches_its_sum_and_then_plays_the_demo() {
    let shell = world().env("RUSTUP_HOME", &std::env::var("RUSTUP_HOME").expect("run this through scripts/test-full"));
    let run = |program: &str, line: &str| finish(&mut shell.command(program, line), b"");
    let (built, install) = (Path::new(PROGRAM).parent().unwrap().display(), format!("{SCRIPTS}/install.sh"));
    let archive =
        run(&format!("{SCRIPTS}/package"), &format!("--out 'my dist' --binaries {built}")).ok().trim().to_owned();

    let refused = run(&install, &format!("'{archive}' --sha256 {}", "0".repeat(64)));
    assert_has(&refused.stderr, "does not match");
    assert!(refused.code == Some(1) && !shell.has(".local"));
    run(&install, &format!("'{archive}'")).ok();
    // Again, over the first.
    run(&install, &format!("file://{}", archive.replace(' ', "%20"))).ok();

    let installed = |name: &str| shell.home.join(".local").join(name).display().to_string();
    assert_has(&run(&installed("bin/av"), "demo").ok(), "That is the whole relay");
    assert_has(&run(&installed("bin/scholion"), "--version").ok(), env!("CARGO_PKG_VERSION"));
    for (page, part) in [("av", "keeps the why"), ("scholion-record", "--keep-diff")] {
        assert_has(&run("man", &format!("-M {} {page}", installed("share/man"))).ok(), part);
    }
    let completions = installed("share/bash-completion/completions/av");
    let script = format!("-c '. {completions}; COMP_WORDS=(av hand) COMP_CWORD=1; _av av hand av; echo $COMPREPLY'");
    assert_eq!(run("bash", &script).ok(), "handoff\n");

    let installers = std::env::var("INSTALLERS").unwrap();
    let mut files = shell.dir.join("my dist").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let wheel = files.find(|path| path.extension().is_some_and(|end| end == "whl")).unwrap();
    for (installer, line) in [("uv", "tool install --offline"), ("pipx", "install --pip-args=--no-index")] {
        let home = shell.home.join(installer);
        let mut command = shell.command(&format!("{installers}/{installer}"), line);
        command.arg(&wheel).env("HOME", &home).env_remove("XDG_DATA_HOME").env("PIP_NO_INDEX", "1");
        finish(&mut command, b"").ok();
        for name in ["av", "scholion"] {
            assert_has(
                &run(home.join(".local/bin").join(name).to_str().unwrap(), "--version").ok(),
                env!("CARGO_PKG_VERSION"),
            );
        }
    }
}
