use std::fs;

use crate::world::*;

fn checkpoint(task: &Shell) -> String {
    text(&task.json("checkpoint")["checkpoint"]["commit"])
}

/// The jj change id that jj-lib wrote into the commit.
fn change_id(task: &Shell, commit: &str) -> String {
    task.git(&format!("cat-file -p {commit}"))
        .lines()
        .find_map(|line| line.strip_prefix("change-id "))
        .unwrap()
        .to_owned()
}

#[test]
fn a_workspace_is_a_git_worktree_and_one_jj_change() {
    let shop = shop();
    let task = shop.start("Job");
    assert_has(&shop.git("worktree list"), task.dir.to_str().unwrap());
    assert_eq!(task.git("status --porcelain"), "");
    let first = checkpoint(task.write("a.txt", "1"));
    assert_eq!(task.json("checkpoint")["changed"], false);
    assert_eq!(task.git("status --porcelain"), "?? a.txt");
    task.commit("By the agent").git("clean -fdxq");
    assert!(!task.has(".jj"));
    let second = checkpoint(task.write("b.txt", "2"));
    assert!(task.has(".jj/repo") && task.has(".jj/working_copy"));
    assert_eq!(change_id(&task, &first), change_id(&task, &second));
    assert_eq!(task.git(&format!("rev-parse {second}^")), task.git("rev-parse HEAD"));
    assert_eq!(column(&task.json("diff")["files"], "path"), ["a.txt", "b.txt"]);
    shop.git("gc -q --prune=now");
    assert_eq!(shop.git(&format!("show {first}:a.txt")), "1");
    assert_eq!(shop.git("fsck --no-dangling"), "");
}

#[test]
fn a_damaged_jj_store_is_made_again() {
    let task = shop().start("Job");
    let first = checkpoint(task.write("a.txt", "1"));
    fs::remove_dir_all(task.home.join("av/jj").join(text(&task.json("task show")["task"]["id"])).join("repo/op_store"))
        .unwrap();
    assert_eq!(change_id(&task, &checkpoint(task.write("a.txt", "2"))), change_id(&task, &first));
}

#[test]
fn restore_brings_files_back_and_can_itself_be_undone() {
    let task = shop().start("Job");
    task.edit("shop/fees.py", "return FLAT", "return 1").write("first.txt", "1").av("checkpoint -m good");
    fs::remove_file(task.dir.join("first.txt")).unwrap();
    task.edit("shop/fees.py", "return 1", "return 2").write("second.txt", "2");
    assert_has(&task.av("restore"), "claude  good");
    assert_has(&task.av("restore 2"), "To go back: av restore 3");
    assert!(task.read("shop/fees.py").contains("return 1") && task.has("first.txt") && !task.has("second.txt"));
    task.av("restore 3");
    assert!(task.read("shop/fees.py").contains("return 2") && !task.has("first.txt") && task.has("second.txt"));
    task.refused("restore 99", 4, "not_found");
    task.write(".gitignore", "first.txt").write("first.txt", "my only copy");
    assert_has(&task.refused("restore 2", 3, "conflict"), "first.txt");
    assert_eq!(task.read("first.txt"), "my only copy");
}

#[test]
fn a_workspace_deleted_by_hand_comes_back_with_what_any_command_saw() {
    for command in ["context", "status", "diff", "record --kind note --summary x"] {
        let shop = shop();
        let task = shop.start("Job");
        task.write("new.txt", "kept").av(command);
        fs::remove_dir_all(&task.dir).unwrap();
        assert_has(&shop.av("diff job"), "+kept");
        let claim = shop.agent("codex").run("claim job --force");
        assert_has(&claim.stderr, "made again from checkpoint 2");
        assert_eq!(task.git("status --porcelain"), "?? new.txt");
    }
}

#[test]
fn commits_in_a_deleted_workspace_come_back_too() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("new.txt", "kept").commit("Never checkpointed");
    fs::remove_dir_all(&task.dir).unwrap();
    shop.av("status");
    assert_eq!(task.read("new.txt"), "kept");
    fs::remove_dir_all(&task.dir).unwrap();
    shop.av("abandon job");
    assert_eq!(shop.git("worktree list").lines().count(), 1);
}

#[test]
fn a_failing_signer_stops_nothing() {
    let shop = shop();
    shop.script("../signer", "touch \"$HOME/asked\"; exit 1");
    shop.git("config commit.gpgsign true");
    shop.git(&format!("config gpg.program {}/signer", shop.home.display()));
    let task = shop.start("Job");
    let commit = checkpoint(task.write("a.txt", "1"));
    assert_eq!(shop.git(&format!("show {commit}:a.txt")), "1");
    assert!(!shop.has("../asked"));
}

#[test]
fn a_filter_gives_real_content_in_the_workspace_and_its_own_form_in_commits() {
    let repo = world().empty_repo("vault");
    for direction in ["clean", "smudge"] {
        repo.git(&format!("config filter.rot.{direction} 'tr a-zA-Z n-za-mN-ZA-M'"));
    }
    repo.write(".gitattributes", "*.py filter=rot\n").write("key.py", "def secret():\n    return 1\n").commit("Start");
    assert_has(&repo.av("init --no-wire --no-serve"), "0 symbols");
    let task = repo.start("Secret");
    assert_eq!(task.read("key.py"), "def secret():\n    return 1\n");
    let commit = checkpoint(task.edit("key.py", "1", "2"));
    assert_eq!(repo.git(&format!("show {commit}:key.py")), "qrs frperg():\n    erghea 2");
    assert_has(&task.av("handoff --done a --remaining b"), "private file changed");
}

#[test]
fn work_in_a_submodule_is_never_deleted() {
    let shop = shop();
    shop.cd("..").repo("library");
    shop.git("submodule add -q ../library library");
    shop.commit("Add the library");
    let start = |title| {
        let task = shop.start(title);
        task.git("submodule update -q --init");
        task.write("a.txt", "1").av("handoff --done a --remaining b");
        task
    };
    let clean = start("Clean");
    assert_eq!(shop.run("abandon clean").stderr, "");
    assert!(!clean.dir.exists());

    let dirty = start("Dirty");
    dirty.write("library/README.md", "edited");
    assert_has(&dirty.cd("library").run("checkpoint").stderr, "library (edits inside a submodule)");
    let abandoned = shop.json("abandon dirty");
    assert_has(&abandoned["warnings"].to_string(), "kept");
    assert_eq!(abandoned["task"]["workspace"], dirty.dir.to_str().unwrap());
    assert_eq!(dirty.read("library/README.md"), "edited");

    let committed = start("Committed");
    committed.cd("library").write("new.txt", "1").commit("Only here");
    assert_has(&shop.run("abandon committed").stderr, "commits in a submodule");
    assert!(committed.has("library/new.txt"));
}

#[test]
fn ignored_files_keep_a_workspace_unless_they_are_build_output() {
    let shop = shop();
    shop.write(".gitignore", "__pycache__/\n*.local\n").commit("Ignore");
    let built = shop.start("Built");
    built.write("new/__pycache__/a.pyc", "x").write("work.txt", "saved");
    let reply = built.json("abandon");
    assert_eq!(reply["go_to"], shop.dir.to_str().unwrap());
    assert!(!built.dir.exists());
    assert_eq!(shop.git(&format!("show {}:work.txt", text(&reply["checkpoint"]))), "saved");
    let noted = shop.start("Noted");
    assert_has(&noted.write("notes.local", "only copy").run("abandon").stderr, "notes.local");
    assert!(noted.has("notes.local"));
}

#[test]
fn what_cannot_be_checkpointed_is_named_and_left_on_disk() {
    let task = shop().start("Job");
    fs::File::create(task.dir.join("huge.bin")).unwrap().set_len((50 << 20) + 1).unwrap();
    task.empty_repo("nested").write("a.txt", "1");
    let reply = task.write("small.txt", "1").json("checkpoint");
    assert_has(
        &reply["warnings"].to_string(),
        "huge.bin (untracked, and over the limit of 50 MiB), nested/ (another git repo)",
    );
    assert_eq!(task.git(&format!("diff --name-only HEAD {}", text(&reply["checkpoint"]["commit"]))), "small.txt");
    task.av("abandon");
    assert!(task.has("huge.bin"));
}

#[test]
fn files_may_turn_into_folders_and_links() {
    let task = shop().start("Job");
    fs::remove_file(task.dir.join("README.md")).unwrap();
    fs::rename(task.dir.join("shop"), task.dir.join("README.md")).unwrap();
    std::os::unix::fs::symlink("README.md", task.dir.join("shop")).unwrap();
    let listed = task.git(&format!("ls-tree -r --name-only {}", checkpoint(&task)));
    assert_eq!(listed, "README.md/cart.py\nREADME.md/fees.py\nshop");
    task.av("restore 1");
    assert_eq!(task.git("status --porcelain"), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_checkpointed() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let task = shop().start("Job");
    let commit = checkpoint(task.write(OsStr::from_bytes(b"caf\xe9.py"), "x = 1"));
    assert_has(&task.git(&format!("ls-tree --name-only {commit}")), r"caf\351.py");
    task.av("handoff --done a --remaining b");
}

#[test]
fn a_task_started_here_uses_the_checkout_and_leaves_it_as_it_is() {
    let shop = shop();
    assert_eq!(shop.json("task start --here --title Job")["task"]["workspace"], shop.dir.to_str().unwrap());
    shop.refused("task start --here --title Other", 3, "wrong_state");
    shop.write("a.txt", "1").commit("On trunk").write("b.txt", "2").git("add b.txt");
    let bundle = shop.write("c.txt", "3").json("handoff --done a --remaining b");
    assert_eq!(items(&bundle["bundle"], "changes", "path"), ["a.txt", "b.txt", "c.txt"]);
    shop.agent("codex").av("claim job");
    shop.agent("codex").av("task close");
    assert_eq!(shop.git("status --porcelain --ignored"), "A  b.txt\n?? c.txt");
    assert!(shop.json("status")["task"].is_null());
}

#[test]
fn an_agents_own_rebase_does_not_make_trunks_commits_its_changes() {
    let shop = shop();
    let task = shop.start("Job");
    task.write("mine.txt", "1").commit("Mine");
    shop.write("theirs.txt", "1").commit("Theirs");
    task.git("rebase -q main");
    assert_eq!(column(&task.json("status")["changes"], "path"), ["mine.txt"]);
}

#[test]
fn a_start_that_fails_leaves_nothing_behind() {
    let shop = shop();
    shop.write("../blocked", "a file");
    shop.env("AV_WS_ROOT", "~/blocked").refused("task start --title Job", 1, "failed");
    shop.write(".gitattributes", "*.md filter=broken\n").commit("Filter");
    shop.git("config filter.broken.required true");
    shop.git("config filter.broken.smudge false");
    shop.refused("task start --title Job", 1, "git_failed");
    assert!(shop.exported("task").is_empty() && !shop.has("../ws/shop/job"));
    assert_eq!(shop.git("worktree list").lines().count(), 1);
}

#[test]
fn a_taken_slug_or_folder_gets_a_number() {
    let shop = shop();
    shop.write("../ws/shop/job/mine.txt", "not ours").script(".git/hooks/post-checkout", "exit 1");
    assert!(shop.start("Job").dir.ends_with("job-2") && shop.start("Job").dir.ends_with("job-3"));
    let id = text(&shop.json("task show job-3")["task"]["id"]);
    assert_eq!(shop.json(&format!("task show {}", &id[..10]))["task"]["slug"], "job-3");
    assert_eq!(shop.read("../ws/shop/job/mine.txt"), "not ours");
}
