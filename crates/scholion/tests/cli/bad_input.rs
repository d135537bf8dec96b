use crate::world::*;

#[test]
fn an_error_is_one_line_and_a_hint_on_stderr() {
    let shop = shop();
    let report = |line: &str| {
        let run = shop.run(line);
        assert_eq!(run.stdout, "");
        format!("$ av {line}\n{}exit {}\n", run.stderr, run.code.unwrap())
    };
    let lines = [
        "record --kind idea --summary x",
        "record --kind note",
        "record words",
        "contex",
        "context --budget 5",
        "claim nothing",
        "checkpoint",
    ];
    insta::assert_snapshot!(lines.map(report).concat(), @r"
    $ av record --kind idea --summary x
    error (bad_input): `idea` is not a kind of record
    hint: use decision, attempt (a dead end), note, intent, handoff or review
    exit 2
    $ av record --kind note
    error (bad_input): the following required arguments were not provided: --summary <SUMMARY>
    hint: usage: av record --kind <KIND> --summary <SUMMARY>
    exit 2
    $ av record words
    error (bad_input): unexpected argument 'words' found
    hint: give each value after its flag; see `av record --help`
    exit 2
    $ av contex
    error (bad_input): unrecognized subcommand 'contex'
    hint: some similar subcommands exist: 'convention', 'context'
    exit 2
    $ av context --budget 5
    error (limit_exceeded): a budget of 5 is outside the limit of 100 to 200,000 tokens
    hint: pass --budget 800, or leave it out
    exit 2
    $ av claim nothing
    error (not_found): no task is named `nothing`
    hint: see `av task list --all`
    exit 4
    $ av checkpoint
    error (no_task): no task is current here
    hint: name one with --task (see `av task list`), or start one with `av task start`
    exit 4
    ");
}

#[test]
fn a_near_miss_is_told_what_it_may_have_meant() {
    let shop = shop();
    assert_has(&shop.refused("start", 2, "bad_input"), "did you mean `av task start`?");
    assert!(!shop.refused("token new", 2, "bad_input").contains("task start"));
    shop.start("Free shipping");
    for name in ["free", "free-shiping"] {
        assert_has(&shop.refused(&format!("claim {name}"), 4, "not_found"), "did you mean free-shipping?");
    }
    let run = shop.run("record --kind note --summary x --anchor shop/fees.py:shiping");
    assert_has(&run.stderr, "(did you mean `shipping`?)");
    assert_has(&shop.av("--help"), "\nReview and merge:\n  validate ");
}

#[test]
fn each_limit_is_named_and_nothing_is_stored() {
    let shop = shop();
    let before = shop.av("export");
    let long = "x".repeat((64 << 10) + 1);
    for (line, limit) in [
        (format!("record --kind note --summary x --body {long}"), "64 KiB"),
        (format!("task start --title x --goal {long}"), "64 KiB"),
        (format!("handoff --done {long} --remaining x"), "64 KiB"),
        (format!("context --goal {long}"), "64 KiB"),
        (format!("record --kind note --summary x {}", "--anchor README.md ".repeat(65)), "64"),
        ("handoff --done x --remaining x --budget 99".to_owned(), "100 to 200,000"),
        ("task start --title x --budget 200001".to_owned(), "100 to 200,000"),
    ] {
        assert_has(&shop.refused(&line, 2, "limit_exceeded"), limit);
    }
    std::fs::File::create(shop.home.join("huge")).unwrap().set_len((256 << 20) + 1).unwrap();
    for command in ["record --input", "import"] {
        assert_has(&shop.refused(&format!("{command} ../huge"), 2, "limit_exceeded"), "256 MiB");
        assert_has(
            &shop.pipe(&format!("--json {command} -"), "[".repeat(100_000)).refusal(2, "limit_exceeded"),
            "64 levels",
        );
    }
    assert_eq!(shop.av("export"), before);
    shop.av(&format!("record --kind note --summary x --body {}", &long[1..]));
}

#[test]
fn empty_and_senseless_values_are_refused() {
    let shop = shop();
    for line in [
        "record --kind note --summary ' '",
        "record --kind note --summary x --observed-at yesterday",
        "record --kind note --summary x --observed-at 2999-01-01",
        "record --input -",
        "record --input missing.jsonl",
        "task start --title ''",
        "handoff --done x --remaining ''",
        "search ' '",
        "context --budget many",
        "--agent ../x status",
        "convention add --glob [ --summary x",
    ] {
        shop.refused(line, 2, "bad_input");
    }
    assert_has(&shop.env("AV_LEASE_SECS", "soon").refused("status", 2, "bad_input"), "AV_LEASE_SECS");
    assert_has(&shop.env("PATH", "/nowhere").refused("status", 1, "git_failed"), "install git");
}

#[test]
fn variables_from_a_git_hook_do_not_redirect_us() {
    let shop = shop();
    let other = shop.cd("..").repo("other");
    let inside_hook =
        shop.env("GIT_DIR", other.dir.join(".git").to_str().unwrap()).env("GIT_INDEX_FILE", "/nowhere/index");
    inside_hook.start("Job").write("a.txt", "1").av("checkpoint");
    assert_eq!(other.git("for-each-ref refs/scholion"), "");
    assert_has(&shop.git("for-each-ref"), "refs/scholion/tasks/");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let shop = shop();
    for command in ["export", "context"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = finish(shop.av_command(command).stdout(writer), b"");
        assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
    }
}
