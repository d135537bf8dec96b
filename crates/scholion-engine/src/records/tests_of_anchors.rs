//! What a reader is told of a record's code, as git moves that code about.

use scholion_model::Record;

use crate::records::draft::NewRecord;
use crate::records::reader::Reader;
use crate::repos::files::Files;
use crate::testing::Scratch;

const EXACT: &str = "def total(lines):\n    return sum(Decimal(line.price) for line in lines)\n";
const FLOAT: &str = "def total(lines):\n    return sum(float(line.price) for line in lines)\n";
const ROUNDED: &str = "def total(lines):\n    return round(sum(line.price for line in lines))\n";
const ON_TRUNK: &str = "its code is on trunk, not on this branch";
const CHANGED: &str = "changed since recorded";

fn decide(repo: &Scratch, anchors: &[&str]) -> Record {
    let anchors = anchors.iter().map(|anchor| (*anchor).to_owned()).collect();
    repo.record(NewRecord { kind: "decision".into(), summary: "Settled".into(), anchors, ..NewRecord::default() })
}

/// Returns what is said beside the record about its code, and where that code is.
fn told(repo: &Scratch, record: &Record) -> (String, String) {
    let cx = repo.context("codex");
    let working_copy = repo.working_copy(&cx);
    let files = Files::on_disk(&working_copy.checkout, None);
    let shown = Reader::new(&cx, &working_copy, &files).show(record).unwrap();
    let labels: Vec<String> = shown.labels().into_iter().filter(|label| !label.starts_with("not on trunk")).collect();
    (labels.join("; "), shown.anchors.join(" "))
}

#[test]
fn a_branch_that_is_behind_trunk_is_told_so_until_it_edits_the_code_itself() {
    for is_committed_first in [true, false] {
        let repo = Scratch::with(&[("cart.py", EXACT)]);
        repo.git("branch older");
        repo.commit(&[("cart.py", ROUNDED)]);
        repo.write(&[("cart.py", FLOAT), ("tax.py", EXACT)]);
        if is_committed_first {
            repo.commit(&[]);
        }
        let record = decide(&repo, &["cart.py:total", "tax.py:total"]);
        repo.commit(&[]);
        repo.commit(&[("cart.py", &FLOAT.replace("sum", "fsum"))]);
        assert_eq!(told(&repo, &record).0, CHANGED);
        repo.git("switch -q older");
        assert_eq!(told(&repo, &record).0, ON_TRUNK);
        repo.commit(&[("cart.py", &EXACT.replace("sum", "max"))]);
        assert_eq!(told(&repo, &record).0, format!("{CHANGED}; tax.py:total is on trunk, not on this branch"));
    }
}

#[test]
fn code_that_is_fetched_and_not_merged_is_not_changed() {
    let repo = Scratch::with(&[("cart.py", EXACT)]);
    repo.commit(&[("cart.py", FLOAT)]);
    let record = decide(&repo, &["cart.py:total"]);
    // Without its log, this is a clone that never had the commit on its own branch.
    for step in [
        "remote add origin .",
        "fetch -q",
        "branch -q -u origin/main",
        "reset -q --hard HEAD~",
        "reflog expire --expire=all --all",
    ] {
        repo.git(step);
    }
    assert_eq!(told(&repo, &record).0, "its code is in commits that are not pulled yet");
    // With the remote gone, no branch has the commit, and so it was dropped.
    repo.git("remote remove origin");
    assert_eq!(told(&repo, &record).0, CHANGED);
}

#[test]
fn a_decision_is_in_doubt_once_its_committed_change_is_taken_back() {
    for (committed, take_back) in
        [(FLOAT, "revert --no-edit HEAD"), (ROUNDED, "revert --no-edit HEAD"), (FLOAT, "reset -q --hard HEAD~")]
    {
        let repo = Scratch::with(&[("cart.py", EXACT)]);
        repo.git("branch older");
        repo.write(&[("cart.py", FLOAT)]);
        let record = decide(&repo, &["cart.py:total"]);
        repo.git("stash -q");
        assert_eq!(told(&repo, &record).0, "");
        repo.commit(&[("cart.py", committed)]);
        repo.git(take_back);
        assert_eq!(told(&repo, &record).0, CHANGED, "{take_back}");
        repo.git("switch -q older");
        assert_eq!(told(&repo, &record).0, "");
    }
}

#[test]
fn an_overload_is_judged_by_its_own_code_wherever_that_goes() {
    let (cents, code) =
        ("  int due(int cents) { return cents + FEE; }\n", "  int due(String code) { return code.length() * 2; }\n");
    let class = |members: &[&str]| format!("class Fees {{\n{}}}\n", members.concat());
    let repo = Scratch::with(&[("Fees.java", &class(&[cents, code]))]);
    let records = ["Fees.java:3", "Fees.java:Fees#due(String)"].map(|typed| decide(&repo, &[typed]));
    for (members, label, place) in [
        (class(&[code, &cents.replace("FEE", "1")]), "", "Fees.java:Fees.due"),
        (class(&[cents, &code.replace('2', "3")]), CHANGED, "Fees.java:Fees.due"),
        (class(&[cents, &code.replace("due", "voucher")]), "moved since recorded", "Fees.java:Fees.voucher"),
        (class(&[cents]), "code gone since recorded", "Fees.java:Fees.due"),
    ] {
        repo.write(&[("Fees.java", &members)]);
        records.iter().for_each(|record| assert_eq!(told(&repo, record), (label.into(), place.into()), "{members}"));
    }
}

#[test]
fn a_field_never_stands_in_for_the_method_of_its_name() {
    let source =
        "struct Cart { len: usize }\nimpl Cart {\n    fn len(&self) -> usize { self.lines.iter().count() }\n}\n";
    let repo = Scratch::with(&[("cart.rs", source)]);
    let record = decide(&repo, &["cart.rs:Cart::len"]);
    repo.write(&[("cart.rs", &source.replace("fn len", "fn size"))]);
    assert_eq!(told(&repo, &record), ("moved since recorded".into(), "cart.rs:Cart.size".into()));
}

#[test]
fn keys_and_lines_follow_their_file_and_a_line_is_not_judged_by_its_old_number() {
    let settings = "database:\n  pool: 10\n  timeout: 30\ncache:\n  pool: 10\n";
    let repo = Scratch::with(&[("a.yaml", settings)]);
    let settings = format!("version: 2\n{settings}");
    repo.write(&[("a.yaml", &settings)]);
    let records = ["a.yaml:database.pool", "a.yaml:3"].map(|typed| decide(&repo, &[typed]));
    repo.write(&[("a.yaml", &settings.replacen("10", "20", 1))]);
    assert_eq!(records.each_ref().map(|record| told(&repo, record).0), [CHANGED; 2]);
    repo.git("mv a.yaml b.yaml");
    repo.write(&[("b.yaml", &format!("# Limits\n{settings}"))]);
    let places = records.each_ref().map(|record| told(&repo, record));
    assert_eq!(places, ["b.yaml:database.pool", "b.yaml:4"].map(|place| ("moved since recorded".into(), place.into())));
}

#[test]
fn an_anchor_of_the_first_version_is_fresh_while_its_code_is_as_it_was() {
    let forms = [
        ("a.py", Some("A.f"), "N = 1\nclass A(B):\n    def f(s): return N + 7\n"),
        ("a.rs", Some("f"), "#[cfg(unix)]\n\nfn f() { 7 }\n"),
        ("a.jsx", None, "const f = () => <b>a 7</b>\n"),
        ("a.h", Some("f"), "SHOP_API int f() { return 7; }\n"),
        ("a.vue", None, "<script>f(7)</script>\n"),
    ];
    let repo = Scratch::with(&forms.map(|(path, _, source)| (path, source)));
    for (path, symbol, source) in forms {
        let mut record = decide(&repo, &[path]);
        let old = scholion_code::Outline::as_in_version_1(path, source).excerpt(source, symbol).unwrap();
        let anchor = &mut record.anchors[0];
        (anchor.version, anchor.symbol) = (1, symbol.map(str::to_owned));
        for form in anchor.written.iter_mut().chain(&mut anchor.base) {
            form.fingerprint = scholion_code::without_context(&old.fingerprint).to_owned();
        }
        assert_eq!(told(&repo, &record).0, "", "{path}");
        repo.write(&[(path, &source.replace('7', "8"))]);
        assert_eq!(told(&repo, &record).0, CHANGED, "{path}");
    }
}

#[test]
fn a_short_method_is_followed_to_another_type_only_if_it_came_as_it_went() {
    let class = |name: &str| format!("class {name}:\n    def is_empty(self):\n        return len(self.lines) == 0\n");
    for (is_one_commit, place) in [(true, "queue.py:Queue.is_empty"), (false, "cart.py:Cart.is_empty")] {
        let repo = Scratch::with(&[("cart.py", &class("Cart"))]);
        let record = decide(&repo, &["cart.py:Cart.is_empty"]);
        repo.write(&[("cart.py", "class Cart:\n    pass\n")]);
        if !is_one_commit {
            repo.commit(&[]);
        }
        repo.commit(&[("queue.py", &class("Queue"))]);
        assert_eq!(told(&repo, &record).1, place);
    }
}
