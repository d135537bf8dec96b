//! Merges that are killed, raced and overtaken.

use std::fs::{self, File};

use crate::world::*;

/// A shell whose `git` is a script that runs `hook` before and after the real one, with `$step` counting up.
fn with_git_hook(shell: &Shell, hook: &str) -> Shell {
    let path = std::env::var("PATH").unwrap();
    let script = format!(
        "PATH='{path}'\nhook() {{ echo >>\"$HOME/steps\"; step=$(wc -l <\"$HOME/steps\"); {hook}; }}\n\
         hook \"$@\"; git \"$@\"; code=$?; hook \"$@\"; exit $code"
    );
    shell.cd(&shell.home).script("bin/git", &script).write("steps", "");
    shell.env("PATH", &format!("{}/bin:{path}", shell.home.display()))
}

#[test]
fn killed_at_any_step_merged_means_on_trunk_and_a_retry_finishes() {
    let shop = shop();
    let mut states = std::collections::BTreeSet::new();
    for step in 1.. {
        let task = shop.start(&format!("Job {step}"));
        task.write(format!("{step}.txt"), "1").approve();
        let (merge, on_trunk) = (format!("merge job-{step}"), || {
            shop.git("log --format=%s main").lines().filter(|line| *line == format!("Job {step}")).count()
        });
        if with_git_hook(&shop, &format!("[ $step -ne {step} ] || kill -9 $PPID")).run(&merge).code.is_some() {
            break;
        }
        let stored: String = shop
            .database()
            .query_row("SELECT state FROM tasks ORDER BY created_at DESC", [], |row| row.get(0))
            .unwrap();
        assert!(stored != "merged" || on_trunk() == 1, "step {step}");
        states.insert((stored, on_trunk()));
        let retry = shop.run(&merge);
        assert_eq!(retry.code, Some(0), "step {step}: {}", retry.stderr);
        assert!(on_trunk() == 1 && shop.state(&format!("job-{step}")) == "merged" && !task.dir.exists(), "step {step}");
        assert_eq!(shop.git("status --porcelain"), "");
    }
    assert_eq!(Vec::from_iter(states), [("in_review".into(), 0), ("in_review".into(), 1), ("merged".into(), 1)]);
    assert_eq!((shop.git("fsck --no-dangling").as_str(), shop.git("worktree list").lines().count()), ("", 1));
}

#[test]
fn a_task_abandoned_while_its_merge_waits_is_not_merged() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("a.txt", "1").approve();
    let lock = File::create(shop.home.join(format!("av/locks/{}.branches", text(&shop.json("status")["repo"]["id"]))))
        .unwrap();
    lock.lock().unwrap();
    let merge = with_git_hook(&shop, "case \"$*\" in *status*) touch \"$HOME/looked\";; esac");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| merge.run("--json merge job"));
        wait_until(|| shop.has("../looked"));
        shop.av("abandon job");
        drop(lock);
        assert_has(&waiting.join().unwrap().refusal(3, "wrong_state"), "abandoned");
    });
    assert_eq!(shop.git("log --format=%s"), "Start");
}

#[test]
fn a_commit_made_at_the_last_moment_is_not_lost() {
    for leave in ["status", "switch -q --detach"] {
        let shop = shop();
        shop.start("Job").write("a.txt", "1").approve();
        shop.git(leave);
        let commit = "git update-ref refs/heads/main $(git -c user.name=Pat -c user.email=p@example.com commit-tree -p main -m Late main^{tree})";
        let hook = format!(
            "case \"$*\" in *--ff-only*|*update-ref*heads/main*) mkdir \"$HOME/once\" 2>/dev/null && {commit};; esac"
        );
        with_git_hook(&shop, &hook).av("merge job");
        assert_eq!(shop.git("log --format=%s main"), "Job\nLate\nStart");
    }
}

#[test]
fn racing_merges_each_land_once() {
    let shop = shop();
    in_parallel(6, |number| _ = shop.start(&format!("Job {number}")).write(format!("{number}.txt"), "1").approve());
    let codes = in_parallel(12, |number| shop.run(&format!("merge job-{}", number % 6)).code);
    assert!(
        (0..6).all(|number| [codes[number], codes[number + 6]].contains(&Some(0)))
            && codes.iter().all(|code| matches!(code, Some(0 | 3))),
        "{codes:?}"
    );
    assert_eq!((shop.git("rev-list --count main").as_str(), shop.git("status --porcelain").as_str()), ("7", ""));
    assert_eq!(fs::read_dir(shop.home.join("ws/shop")).unwrap().count(), 0);
}
