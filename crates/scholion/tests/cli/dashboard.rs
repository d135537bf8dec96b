//! What the dashboard's pages hold. `scripts/test-full` drives them in a browser too.

use crate::server::{Server, up};
use crate::world::*;

#[track_caller]
fn page(server: &Server, path: &str) -> String {
    let (status, head, body) = server.fetch(&format!("GET /ui{path}"), &[], "");
    assert_eq!(status, 200, "{body}");
    assert_has(&head, "content-security-policy: default-src 'none'");
    // A command is split into its words.
    body.replace(" </span><span>", " ")
}

#[test]
fn the_board_leads_with_each_kind_of_thing_that_needs_a_person() {
    let shop = shop();
    shop.start("Alone").edit("shop/fees.py", "/ 5", "/ 4").av("submit --record 'note: Needed'");
    let server = up(&shop);
    assert_has(&page(&server, ""), "av review alone --approve");

    let conflicted = shop.start("Clash");
    conflicted.edit("shop/fees.py", "return FLAT", "return 0").approve();
    shop.edit("shop/fees.py", "return FLAT", "return 9").commit("Nine").run("merge clash");
    shop.agent("gemini").env("AV_LEASE_SECS", "0").start("Idle");
    shop.start("Asks").av("handoff --remaining More --questions 'Which rate?'");
    for line in [
        "post --title Port --needs cobol",
        "post --title Dropped",
        "post --title Later --after dropped",
        "abandon dropped",
    ] {
        shop.av(line);
    }
    let board = page(&server, "");
    let needs = [
        "conflicts with trunk in shop/fees.py",
        "av claim idle",
        "Which rate?",
        "covers cobol",
        "av post --amend later",
    ];
    assert!(needs.map(|need| board.find(need).unwrap_or_else(|| panic!("no `{need}` in {board}"))).is_sorted());
    assert_lacks(&board, "av review alone");
    shop.av("record --no-task --kind decision --summary 'asks: The reduced rate'");
    assert_lacks(&page(&server, ""), "Which rate?");
    assert_has(&shop.agent("codex").av("claim asks"), "asks: The reduced rate");
}

#[test]
fn long_lists_are_paged() {
    let shop = shop();
    let records: String =
        (0..30).map(|number| format!("{{\"kind\": \"note\", \"summary\": \"Note {number}.\"}}\n")).collect();
    shop.pipe("record --input -", records).ok();
    (0..26).for_each(|number| _ = shop.av(&format!("post --title 'Job {number}.'")));
    let server = up(&shop);
    for (path, item, counts, next) in [("/memory", "Note ", [25, 5], "from=25"), ("/teams", "Job ", [25, 1], "page=2")]
    {
        let pages = [page(&server, path), page(&server, &format!("{path}?{next}"))];
        assert_has(&pages[0], next);
        assert_eq!(pages.map(|page| page.matches(item).count()), counts);
    }
    assert_has(&page(&server, ""), "All 26");
    assert_has(&page(&server, "/tasks?page=99999999999999999999&state=bogus"), "Job 0.");
}

#[test]
fn no_page_shows_a_file_that_is_not_the_repos_to_show() {
    let shop = shop();
    shop.write(".gitignore", ".env\nprivate/\n")
        .write(".env", "hidden")
        .write("private/key", "hidden")
        .write("../outside", "hidden");
    std::os::unix::fs::symlink("private", shop.dir.join("link")).unwrap();
    let server = up(&shop);
    assert_has(&page(&server, "/file?path=shop/fees.py"), "ink-keyword");
    for path in [".env", "private/key", "link/key", "../outside", "/etc/passwd", ".git/config", "%00", ""] {
        let (status, _, body) = server.fetch(&format!("GET /ui/file?path={path}"), &[], "");
        assert_eq!((status, body.contains(">hidden")), (404, false), "{path}");
    }
}

#[test]
fn a_page_needs_the_token_and_a_write_the_same_origin() {
    let shop = shop();
    let id = shop.record("note", "", "Private words");
    let server = up(&shop.env("AV_TOKEN", "sesame"));
    for path in ["", "/memory", "/pulse", "/assets/../memory"] {
        assert_lacks(&server.fetch(&format!("GET /ui{path}"), &[], "").2, "shop");
    }
    let token = "Authorization: Bearer sesame";
    assert_has(&server.fetch("GET /ui/memory", &[token], "").2, "Private words");
    let confirm = |origin: &str| {
        server.send("POST /v1/confirm", &[token, &format!("Origin: {origin}")], &format!("{{\"id\": \"{id}\"}}")).0
    };
    assert_eq!([confirm("http://localhost:1"), confirm(&server.url)], [403, 200]);
}
