//! A sandbox in which only the workspace can be written.

use std::os::unix::process::CommandExt;

use serde_json::Value;

use crate::hooks::agent;
use crate::world::*;

/// Runs `av` with the home and the repo's git folder read-only.
pub(crate) fn sandboxed(shell: &Shell, line: &str) -> Run {
    with_read_only(shell, "av shop", line)
}

/// Root would write the folders anyway, so it steps down.
pub(crate) fn with_read_only(shell: &Shell, folders: &str, line: &str) -> Run {
    let tool = |program: &str, line: &str| finish(&mut shell.cd(&shell.home).command(program, line), b"").ok();
    let is_root = nix::unistd::geteuid().is_root();
    let mut command = shell.av_command(&format!("--json {line}"));
    if is_root {
        // The build's folder may be closed to others.
        let copy = shell.home.join("av-copy");
        if !copy.exists() {
            tool("cp", &format!("{PROGRAM} av-copy"));
        }
        command = shell.command(copy.to_str().unwrap(), &format!("--json {line}"));
        command.uid(65534).gid(65534);
        tool("chown", "-R 65534:65534 .");
    }
    tool("chmod", &format!("-R a-w {folders}"));
    let run = finish(&mut command, b"");
    tool("chmod", &format!("-R u+w {folders}"));
    if is_root {
        tool("chown", "-R 0:0 .");
    }
    run
}

fn reply(run: Run) -> Value {
    serde_json::from_str(&run.ok()).unwrap()
}

#[test]
fn reads_work_and_writes_wait_in_the_workspace_for_the_next_hook() {
    let shop = shop();
    let task = shop.start("Free shipping").session("s1");
    task.record("decision", "shop/fees.py:shipping", "Waive it here");
    task.edit("shop/fees.py", "return FLAT", "return 0");
    // With the database closed, and then with another process keeping its log open.
    for is_open in [false, true] {
        let database = is_open.then(|| shop.database());
        database.iter().for_each(|database| database.execute_batch("UPDATE repos SET remote = 'x'").unwrap());
        for line in ["context", "search waive", "status", "task list", "why shop/fees.py", "log", "diff", "bundle"] {
            assert_lacks(&reply(sandboxed(&task, line)).to_string(), "sent earlier");
        }
        assert_has(&text(&reply(sandboxed(&task, "context"))["text"]), "Waive it here");
    }
    assert_has(&sandboxed(&task, "submit").refusal(3, "read_only"), "MCP tool `submit`");

    let recorded =
        reply(sandboxed(&task, "record --kind attempt --anchor shop/fees.py:shipping --summary 'Floats fail'"));
    let handoff = reply(sandboxed(&task, "handoff --remaining 'The tests'"));
    assert!(recorded["spooled"] == true && handoff["spooled"] == true);
    assert_has(&text(&handoff["bundle"]["text"]), "Remaining: The tests");
    assert_eq!(task.git("status --porcelain"), " M shop/fees.py");

    assert_has(&agent(&shop, "codex", "s2").start("startup"), "av claim free-shipping\n");
    let bundle = shop.agent("codex").av("claim free-shipping");
    for part in [&text(&recorded["records"][0]["id"]), &text(&handoff["record"]), "+    return 0"] {
        assert_has(&bundle, part);
    }
    shop.agent("codex").av("abandon free-shipping");
    assert!(!task.has(""));
}

#[test]
fn a_spooled_write_is_fenced_and_a_tracked_or_broken_spool_file_is_never_stored() {
    let shop = shop();
    let task = shop.start("Free shipping");
    let spooled = || {
        task.dir
            .join(".scholion-spool")
            .read_dir()
            .unwrap()
            .flatten()
            .map(|entry| entry.path())
            .find(|path| path.extension().is_some_and(|end| end == "json"))
    };
    reply(sandboxed(&task, "record --kind note --summary 'Too late'"));
    let entry = std::fs::read(spooled().unwrap()).unwrap();
    std::fs::remove_file(spooled().unwrap()).unwrap();

    task.write(".scholion-spool/1.json", &entry).git("add -f .scholion-spool/1.json");
    assert!(shop.exported("record").is_empty());
    task.git("rm -qf .scholion-spool/1.json");

    shop.agent("codex").av("claim free-shipping --force");
    sandboxed(&task, "record --kind note --summary Refused").refusal(3, "claim_lost");
    task.write(".scholion-spool/2.json", "{").write(".scholion-spool/3.json", &entry);
    let warnings = shop.json("status")["warnings"].to_string();
    assert!(
        warnings.contains("2.json was set aside") && warnings.contains("went to the repo and not to its task"),
        "{warnings}"
    );
    let records = shop.exported("record");
    assert!(records.len() == 1 && records[0]["task_id"].is_null() && spooled().is_none());

    assert_has(&shop.agent("codex").run("abandon free-shipping").stderr, "2.rejected");
    assert!(task.has(".scholion-spool/2.rejected"));
}
