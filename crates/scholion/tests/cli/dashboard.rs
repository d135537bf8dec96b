//! What the dashboard's pages hold. `scripts/test-full` drives them in a browser too.

use serde_json::json;

use crate::server::{Server, up};
use crate::transcript::{CORRECTION, FLAT, ROUNDED, TRIED_BEFORE, session, yesterday};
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
        "av claim idle --agent gemini --repo shop",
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

/// Sends the page's first form for that action, as its script would. Returns the status.
fn act(server: &Server, page: &str, action: &str, attempt: &str, headers: &[&str]) -> u16 {
    let form = page.split(&format!("action=\"/ui/actions/{action}\"")).nth(1).unwrap().split("</form>").next().unwrap();
    let mut fields = json!({"attempt": attempt, "text": "Some words", "title": "A title"});
    for input in form.split("type=\"hidden\" name=\"").skip(1) {
        let parts: Vec<&str> = input.split('"').collect();
        fields[parts[0]] = parts[2].into();
    }
    server.send(&format!("POST /ui/actions/{action}"), headers, &fields.to_string()).0
}

#[test]
fn an_action_holds_only_for_the_state_that_its_page_showed() {
    let shop = shop();
    let task = shop.start("Free");
    task.edit("shop/fees.py", "return FLAT", "return 0").av("handoff --remaining More --questions 'Which rate?'");
    task.av("claim free");
    task.av("submit --record 'note: Needed'");
    // The server's user has an agent's name.
    let server = up(&shop.env("USER", "claude"));
    for action in ["answer", "dispute", "confirm", "retire", "approve", "merge", "undo", "abandon"] {
        let drawn = page(&server, "/tasks/shop/free");
        let statuses =
            ["first", "first", "second"].map(|key| act(&server, &drawn, action, &format!("{action} {key}"), &[]));
        // An approval leaves the task in review, where it may be approved again.
        assert_eq!(statuses, [200, 200, if action == "approve" { 200 } else { 409 }], "{action}");
    }
    assert_eq!(shop.state("free"), "abandoned");
    assert_has(&shop.av("events"), "claude-user");
}

#[test]
fn an_action_obeys_the_tokens_role() {
    let shop = shop();
    let server = up(&shop);
    let board = page(&server, "");
    for (role, status) in [("reader", 403), ("agent", 200)] {
        let token = text(&shop.json(&format!("token create --agent ana --role {role}"))["token"]);
        assert_eq!(act(&server, &board, "post", role, &[&format!("Authorization: Bearer {token}")]), status);
    }
    assert_eq!(act(&server, &board, "post", "none", &[]), 401);
    assert_eq!(column(&shop.json("events")["events"], "agent"), ["ana"]);
}

#[test]
fn the_inbox_and_the_counts_show_what_a_session_left_and_was_told() {
    let shop = shop();
    let past = session(&shop, "past", &yesterday());
    past.is_corrected(CORRECTION);
    shop.av(&format!("import --sessions {}", past.path.display()));
    let next = session(&shop, "next", &yesterday());
    shop.edit("shop/fees.py", FLAT, ROUNDED);
    assert_has(&next.hooks.after("Edit", &shop, "shop/fees.py"), TRIED_BEFORE);
    let server = up(&shop);
    assert_has(&page(&server, "/inbox"), &format!("<dt>User</dt><dd class=\"said\">{CORRECTION}"));
    // These are the records that were captured, those that were delivered, and the alarms.
    assert_has(&page(&server, "/usage"), "<td>2</td><td>1</td><td>1</td>");
}
