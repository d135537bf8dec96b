//! What a newcomer is told: by `av` alone, by the help, and by `av init`.

use crate::transcript::{CORRECTION, captured, session, yesterday};
use crate::world::*;

#[track_caller]
fn assert_next(shell: &Shell, line: &str, part: &str) {
    let said = shell.av(line);
    assert_has(said.lines().last().unwrap().strip_prefix("Next: ").unwrap(), part);
}

#[test]
fn av_alone_names_the_next_step_wherever_you_stand() {
    let shop = world().repo("shop");
    assert_next(&shop, "", "av init");
    assert!(!shop.has("../av"));
    shop.av("init --no-wire --no-serve");
    assert_next(&shop.cd(".."), "", "av init");
    assert_next(&shop, "", "work as usual");

    let (task, other) = (shop.start("Free shipping"), shop.agent("codex"));
    assert_next(&task, "", "av submit");
    assert_next(&other, "", "work as usual");
    task.write("a.txt", "1").av("handoff --remaining More --questions Why");
    assert_next(&other, "", "av questions");
    other.av(&format!("answer {} Because", text(&shop.json("questions")["questions"][0]["id"])));
    assert_next(&other, "", "av claim free-shipping");
    task.av("claim");
    task.av("submit --record 'note: Needed'");
    assert_next(&other, "", "av bundle free-shipping");
    other.av("review free-shipping --approve");
    assert_has(&text(&other.json("")["next"]), "av merge free-shipping");
}

#[test]
fn the_help_comes_in_tiers() {
    let shell = world();
    assert_lacks(&shell.av("-h"), "backlog");
    assert_has(&shell.av("--help"), "backlog");
    assert_has(&shell.av("task start -h"), "Example:\n  av task start --title");
}

#[test]
fn init_learns_from_past_sessions_and_names_the_clients_and_notes_that_it_finds() {
    let shop = world().without_clients().repo("shop");
    shop.write("NOTES.md", "- Decision: `shipping` is flat\n").write("AGENTS.md", "- Be brief\n").commit("Notes");
    shop.write("../.codex/config.toml", "");
    session(&shop, "s", &yesterday()).is_corrected(CORRECTION);
    assert_lacks(&shop.env("AV_CAPTURE", "false").av("init --no-serve"), CORRECTION);

    let said = shop.av("init --no-serve");
    for part in ["found: claude, codex", "NOTES.md (1 item)", "themselves: AGENTS.md", "1 past session", CORRECTION] {
        assert_has(&said, part);
    }
    assert_eq!((captured(&shop, "dead_end").len(), shop.read("../.codex/config.toml")), (1, String::new()));
    assert_next(&shop, "init --no-serve", "av init --for codex");
    assert_next(&shop, "init --no-serve --for codex", "av import NOTES.md");
    shop.av("import NOTES.md");
    assert_next(&shop, "init --no-serve", "work as usual");
}
