//! What git ignores or encrypts is never stored, indexed, shown or pushed.

use std::fs;
use std::path::Path;

use crate::world::*;

const WORD: &str = "quincemarmalade";

fn source(number: u8) -> String {
    format!("def login():\n    return '{WORD}{number}'\n\n\ndef {WORD}(code='{WORD}'):\n    pass\n")
}

/// Its `vault.py` is scrambled by a filter that, like git-crypt's, needs a key in the checkout's own git folder.
pub(crate) fn encrypted_shop() -> Shell {
    let shop = world().repo("shop");
    shop.write(".git/crypt/key", "13")
        .write(".gitattributes", "vault.py filter=crypt\n")
        .write(".gitignore", "local.py\n");
    for direction in ["clean", "smudge"] {
        shop.git(&format!(
            "config filter.crypt.{direction} 'test -f $(git rev-parse --git-dir)/crypt/key && tr a-z n-za-m'"
        ));
    }
    shop.git("config filter.crypt.required true");
    shop.write("vault.py", source(1)).commit("Vault").git("init -q --bare ../origin.git");
    shop.git("remote add origin ../origin.git");
    shop.av("init --no-wire --no-serve");
    shop
}

fn on_the_remote(shop: &Shell) -> String {
    shop.av("memory push");
    shop.cd("../origin.git").git("log -p refs/scholion/memory")
}

fn files_with_the_word(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files_with_the_word(&path));
        } else if String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(WORD) {
            found.push(path.display().to_string());
        }
    }
    found
}

#[test]
fn no_form_of_anchor_pack_or_diff_gives_private_text_away() {
    let shop = encrypted_shop();
    let task = shop.start("Change the login");
    assert_eq!(task.read("vault.py"), source(1));
    task.write("vault.py", source(2)).write("local.py", source(3)).write("a.txt", "1");
    let mut said = String::new();
    let mut ids = Vec::new();
    for file in ["vault.py", "local.py"] {
        for form in ["", ":login", ":2", ":5", ":quincemarmalad"] {
            let line =
                format!("record --kind attempt --keep-diff --anchor {file}{form} --summary 'Login {file}{form}'");
            let reply = task.json(&line);
            ids.push(text(&reply["records"][0]["id"]));
            said += &reply.to_string();
        }
        said += &task.refused(&format!("expand {file}:login"), 3, "forbidden");
        said += &task.av(&format!("context --code full --focus {file}:login --budget 4000"));
        said += &task.av(&format!("why {file}"));
    }
    assert_eq!(task.freshness(&ids[1]), "fresh");
    task.write("vault.py", source(4)).write("local.py", source(5));
    assert_eq!([task.freshness(&ids[1]), task.freshness(&ids[6])], ["changed", "changed"]);
    for command in ids.iter().map(|id| format!("expand {id}")).chain(["status", "diff", "submit"].map(String::from)) {
        said += &task.av(&command);
    }
    assert_has(&task.av("bundle"), "private file changed");
    shop.refused("show task:change-the-login:vault.py", 3, "forbidden");
    assert_lacks(&(said + &task.av("bundle") + &shop.av("export") + &on_the_remote(&shop)), WORD);
    assert_eq!(files_with_the_word(&shop.home.join("av")), [""; 0]);
}

#[test]
fn text_that_is_in_the_store_already_is_not_shown_or_sent_again() {
    let shop = encrypted_shop();
    shop.write("settings.py", source(1)).write("a.txt", "public");
    let reply = shop.json("record --kind attempt --keep-diff --anchor settings.py:login --summary 'The login failed'");
    let (id, receipt) =
        (text(&reply["records"][0]["id"]), text(&shop.json("context --goal login --code full")["receipt"]));
    assert_has(&(on_the_remote(&shop) + &shop.av(&format!("--json expand {receipt}"))), WORD);

    shop.write(".git/info/exclude", "settings.py\n");
    assert_eq!(shop.freshness(&id), "fresh");
    let shown = shop.write("settings.py", source(2)).av(&format!("expand {id}"));
    assert!(
        shown.contains("The login failed") && shown.contains("+public") && shown.contains("is not shown"),
        "{shown}"
    );
    let pushed = on_the_remote(&shop);
    assert_has(&pushed, "The login failed");
    assert_lacks(&[shown, pushed, shop.av("export"), shop.av(&format!("--json expand {receipt}"))].concat(), WORD);
}

#[test]
fn a_task_that_drops_an_ignore_rule_does_not_checkpoint_what_was_copied_in() {
    let shop = encrypted_shop();
    shop.write(".scholion.toml", "copy = ['local.py']").write("local.py", source(1));
    let said = shop.start("Job").write(".gitignore", "").run("checkpoint").stderr;
    assert_has(&said, "local.py (ignored in the repo's own checkout)");
    assert_eq!(shop.git("log --all --oneline -- local.py"), "");
}

#[test]
fn a_file_stays_private_when_its_rule_is_dropped() {
    let shop = encrypted_shop();
    let task = shop.write("local.py", source(1)).start("Job");
    task.write("local.py", source(1)).write(".gitignore", "");
    assert_lacks(&task.run("expand local.py:login").stdout, WORD);

    // This one is stored before a rule covers it, and the rule goes with the workspace.
    task.write("late.py", source(2)).av("record --kind attempt --summary Fails --anchor late.py:login");
    task.write(".gitignore", "late.py\n").av("abandon");
    shop.av("gc --force");
    assert_lacks(&on_the_remote(&shop), WORD);
}
