//! Records that follow their code, and can be corrected.

use crate::hooks::agent;
use crate::sandbox::with_read_only;
use crate::world::*;

const RATE: &str = "def rate(weight, zone):\n    base = ZONES[zone] * weight\n    if weight > 30:\n        base += surcharge(weight, 'heavy')\n    return round(base, 2)\n";

fn with_rate() -> (Shell, String) {
    let shop = shop();
    shop.write("shop/fees.py", format!("{FEES}\n\n{RATE}")).commit("Add rates");
    let id = shop.record("decision", "shop/fees.py:rate", "Carriers round per parcel");
    (shop, id)
}

#[track_caller]
fn place(shell: &Shell, id: &str) -> String {
    let record = &shell.json(&format!("expand {id}"))["record"];
    format!("{} {}", text(&record["freshness"]), text(&record["anchors"][0]))
}

#[test]
fn layout_is_no_change_but_indentation_is() {
    let (shop, id) = with_rate();
    shop.edit(
        "shop/fees.py",
        "surcharge(weight, 'heavy')",
        "surcharge(  # why\n            weight,\n            \"heavy\",\n        )",
    );
    assert_eq!(shop.freshness(&id), "fresh");
    shop.edit("shop/fees.py", "    return round", "        return round");
    assert_eq!(shop.freshness(&id), "changed");
    assert_has(&shop.av(&format!("expand {id}")), "-    return round(base, 2)\n");
    shop.git("checkout .");
    assert_eq!(shop.freshness(&id), "fresh");
}

#[test]
fn a_record_follows_renames_and_moves_and_is_found_at_the_new_place() {
    let (shop, id) = with_rate();
    shop.edit("shop/fees.py", "def rate", "def price");
    assert_eq!(place(&shop, &id), "moved shop/fees.py:price");
    shop.edit("shop/fees.py", "> 30", "> 40");
    assert_eq!(place(&shop, &id), "changed shop/fees.py:price");

    for (code, expected) in [
        (RATE.replace("rate", "cost"), "moved lib/post.py:cost"),
        (RATE.replace("30", "40"), "changed lib/post.py:rate"),
    ] {
        shop.write("shop/fees.py", FEES).write("lib/post.py", code);
        for step in ["edited", "committed"] {
            assert_eq!(place(&shop, &id), expected, "{step}");
            let anchor = expected.split(' ').nth(1).unwrap();
            assert_eq!(column(&shop.json(&format!("why {anchor}"))["records"], "id"), [&*id]);
            assert_has(&shop.av(&format!("context --goal other --focus {anchor}")), &format!("per parcel @ {anchor}"));
            assert_has(&agent(&shop, "codex", &format!("{step}{expected}")).after("Read", &shop, "lib/post.py"), &id);
            shop.commit("Move");
        }
    }
    shop.git("rm -q lib/post.py");
    assert_eq!(place(&shop, &id), "gone shop/fees.py:rate");
}

#[test]
fn records_follow_a_file_and_a_class() {
    let (shop, _) = with_rate();
    let ids = ["shop/fees.py", "shop/fees.py:shipping", "shop/cart.py:Cart.total"]
        .map(|anchor| shop.record("note", anchor, anchor));
    std::fs::rename(shop.dir.join("shop/fees.py"), shop.dir.join("shop/costs.py")).unwrap();
    shop.edit("shop/cart.py", "class Cart", "class Basket");
    let expected = ["moved shop/costs.py", "moved shop/costs.py:shipping", "moved shop/cart.py:Basket.total"];
    assert_eq!(ids.each_ref().map(|id| place(&shop, id)), expected);
    shop.edit("shop/costs.py", "return FLAT", "return 0").commit("Rename");
    assert_eq!(
        [&ids[0], &ids[1]].map(|id| place(&shop, id)),
        ["changed shop/costs.py", "changed shop/costs.py:shipping"]
    );
    assert_has(&shop.av("why shop/costs.py"), &ids[0]);
}

#[test]
fn nothing_is_guessed_between_twins_or_trivial_bodies() {
    let (shop, id) = with_rate();
    shop.write("shop/old.py", RATE.replace("rate", "twin"))
        .edit("shop/fees.py", "return FLAT", "return None")
        .commit("Add a twin");
    let (twin, trivial) =
        (shop.record("note", "shop/old.py:twin", "A twin"), shop.record("note", "shop/fees.py:shipping", "Flat"));
    shop.git("rm -q shop/old.py");
    assert_eq!(shop.freshness(&twin), "gone");
    shop.edit("shop/fees.py", "def rate", "def price").edit("shop/fees.py", "def shipping", "def handling");
    assert_eq!([&twin, &trivial].map(|id| shop.freshness(id)), ["gone", "gone"]);
    shop.write("shop/fees.py", RATE.replace("rate", "one") + &RATE.replace("rate", "other"));
    assert_eq!(shop.freshness(&id), "gone");

    // With both committed, the one that is still there tells which was renamed.
    shop.commit("Twins");
    let one = shop.record("note", "shop/fees.py:one", "One of two");
    shop.edit("shop/fees.py", "def one", "def first");
    assert_eq!(place(&shop, &one), "moved shop/fees.py:first");
    shop.write("shop/fees.py", RATE.replace("rate", "second"));
    assert_eq!(shop.freshness(&one), "gone");
}

#[test]
fn code_on_another_branch_is_not_called_deleted() {
    let (shop, id) = with_rate();
    shop.git("switch -q -c old HEAD^");
    shop.write("shop/new.py", "def fresh(a):\n    return a + 1 + b\n").commit("New");
    let new = shop.record("note", "shop/new.py:fresh", "Only here");
    assert_has(
        &shop.av("search parcel"),
        &format!("{id} decision: Carriers round per parcel @ shop/fees.py:rate (its code is on trunk"),
    );
    shop.git("switch -q main");
    assert_has(&shop.av("search here"), "(its code is only on another branch) (not on trunk: branch old)");
    assert_eq!(shop.run("audit --check").code, Some(0));
    shop.refused(&format!("confirm {new}"), 3, "wrong_state");
}

#[test]
fn audit_lists_what_is_in_doubt_until_it_is_confirmed_or_superseded() {
    let (shop, changed) = with_rate();
    let (gone, disputed) =
        (shop.record("note", "shop/fees.py:tax", "A fifth"), shop.record("note", "README.md", "Wrong"));
    assert_eq!(shop.run("audit --check").code, Some(0));
    shop.write("shop/fees.py", RATE.replace("30", "40"));
    (0..2).for_each(|_| _ = shop.av(&format!("dispute {disputed} --reason 'Not so'")));
    assert_eq!(column(&shop.json("audit")["records"], "id"), [&*disputed, &gone, &changed]);
    assert_eq!((shop.run("audit --check").code, shop.exported("dispute").len()), (Some(1), 1));

    let before = shop.json(&format!("expand {changed}"))["record"]["observed_at"].clone();
    let confirmed = &shop.json(&format!("confirm {changed}"))["records"][0];
    assert!(confirmed["freshness"] == "fresh" && confirmed["observed_at"] != before, "{confirmed}");
    assert_has(
        &shop.agent("codex").av(&format!("confirm {disputed}")),
        "(disputed by claude: Not so; confirmed since by codex)",
    );
    shop.av(&format!("record --kind note --summary 'No tax' --supersedes {gone}"));
    assert_eq!(shop.run("audit --check").code, Some(0));
    assert_lacks(&shop.av("context --goal 'a fifth tax'"), &gone);
    shop.refused(&format!("confirm {gone}"), 3, "wrong_state");
    shop.git("checkout .");
    assert_eq!(shop.freshness(&changed), "fresh");
}

#[test]
fn a_record_confirmed_on_other_code_is_judged_by_that_code_alone() {
    let (shop, id) = with_rate();
    shop.av(&format!("confirm {id} --anchor shop/fees.py:tax"));
    shop.edit("shop/fees.py", "total / 5", "total / 4");
    assert_eq!(place(&shop, &id), "changed shop/fees.py:tax");
    shop.write("shop/fees.py", RATE);
    assert_eq!(place(&shop, &id), "gone shop/fees.py:tax");
}

#[test]
fn an_anchor_keeps_its_own_past_when_a_confirmation_drops_another() {
    let shop = shop();
    let reply = shop.json("record --kind note --summary Both --anchor README.md --anchor shop/fees.py:tax");
    let id = text(&reply["records"][0]["id"]);
    shop.git("rm -q README.md");
    shop.edit("shop/fees.py", "total / 5", "total / 4").av(&format!("confirm {id}"));
    shop.git("reset -q --hard");
    assert_eq!(place(&shop, &id), "fresh shop/fees.py:tax");
    shop.edit("shop/fees.py", "total / 5", "total / 3");
    assert_eq!(place(&shop, &id), "changed shop/fees.py:tax");
}

#[test]
fn recording_the_same_thing_again_adds_nothing() {
    let (shop, id) = with_rate();
    let ids =
        in_parallel(4, |_| shop.agent("codex").record("decision", "shop/fees.py:rate", "Carriers round per parcel"));
    assert_eq!(ids, [&*id; 4]);
    shop.edit("shop/fees.py", "30", "40");
    assert_eq!(shop.record("decision", "shop/fees.py:rate", "Carriers round per parcel"), id);
    assert_eq!((shop.exported("record").len(), shop.freshness(&id)), (1, "fresh".to_owned()));
}

#[test]
fn submitting_confirms_the_tasks_own_records_and_why_outlives_rewritten_history() {
    let (shop, _) = with_rate();
    let task = shop.start("Heavier parcels");
    let id = task.record("decision", "shop/fees.py:rate", "The limit is the carrier limit");
    task.edit("shop/fees.py", "30", "40").edit("shop/fees.py", "def rate", "def price");
    task.approve().av("merge");
    assert_eq!(place(&shop, &id), "fresh shop/fees.py:price");

    for rewrite in [
        "commit -q --amend -m Reworded",
        "rebase -q --force-rebase --root",
        "reset -q --soft HEAD~2",
        "commit -q -m Squashed",
    ] {
        shop.git(rewrite);
    }
    shop.git("reflog expire --expire=now --all");
    shop.git("gc -q --prune=now");
    let why = shop.json("why shop/fees.py:14");
    assert!(column(&why["records"], "id").contains(&id), "{why}");
    assert_eq!(why["origins"][0]["task"]["slug"], "heavier-parcels");
    shop.edit("shop/fees.py", "40", "30");
    assert_eq!(shop.freshness(&id), "changed");
}

#[test]
fn a_changed_constant_is_shown_as_what_changed() {
    let shop = shop();
    let id = shop.record("decision", "shop/fees.py:shipping", "Shipping costs five");
    shop.edit("shop/fees.py", "FLAT = 5", "FLAT = 7");
    assert_has(
        &shop.av(&format!("expand {id}")),
        "a constant that it uses has changed:\n```diff\n-FLAT = 5\n+FLAT = 7\n",
    );
}

#[test]
fn code_outside_a_sparse_checkout_is_not_flagged_and_keeps_its_anchor_through_a_confirmation() {
    let shop = shop();
    shop.write("billing/rates.py", RATE).commit("Add rates").git("sparse-checkout set shop");
    let id = shop.record("decision", "billing/rates.py:rate", "Carriers round per parcel");
    assert_has(&shop.av("audit --all --check"), "billing/rates.py:rate (its code is outside this sparse checkout)");
    assert_has(&shop.refused(&format!("confirm {id}"), 3, "wrong_state"), "outside this sparse checkout");

    shop.av(&format!("confirm {id} --anchor billing/rates.py:rate --anchor shop/fees.py:tax"));
    shop.edit("shop/fees.py", "/ 5", "/ 4").av(&format!("confirm {id}"));
    shop.git("sparse-checkout disable");
    assert_eq!(place(&shop, &id), "fresh billing/rates.py:rate");
    assert_eq!(shop.edit("billing/rates.py", "30", "40").freshness(&id), "changed");
}

#[test]
fn a_file_that_may_not_be_read_is_not_gone() {
    let (shop, _) = with_rate();
    std::fs::set_permissions(shop.dir.join("shop/fees.py"), std::os::unix::fs::PermissionsExt::from_mode(0o000))
        .unwrap();
    assert_has(&with_read_only(&shop, "shop/README.md", "audit --all --check").ok(), r#""unseen":"unreadable""#);
}

#[test]
fn a_confirmation_vouches_only_for_the_files_in_front_of_the_caller() {
    let (shop, id) = with_rate();
    shop.edit("shop/fees.py", "30", "35").commit("Raise the limit");
    let task = shop.start("Heavier parcels");
    task.edit("shop/fees.py", "35", "40").agent("codex").av(&format!("confirm {id}"));
    let both = || [shop.agent("codex").freshness(&id), task.freshness(&id)];
    assert_eq!(both(), ["changed", "fresh"]);

    task.edit("shop/fees.py", "40", "45");
    assert_has(&text(&shop.json(&format!("confirm {id}"))["warnings"][0]), "--task heavier-parcels");
    assert_eq!(both(), ["fresh", "changed"]);
}

#[test]
fn submitting_renews_only_the_decisions_whose_change_is_still_there() {
    for (last_edit, expected) in
        [("ceil(base * 100) / 100 + 0", "fresh"), ("round(base, 2)", "changed"), ("max(round(base, 2), 1)", "changed")]
    {
        let (shop, _) = with_rate();
        let task = shop.start("Round up");
        task.edit("shop/fees.py", "round(base, 2)", "ceil(base * 100) / 100").write("notes.txt", "More");
        let id = task.record("decision", "shop/fees.py:rate", "Parcels are rounded up");
        task.edit("shop/fees.py", "ceil(base * 100) / 100", last_edit).approve().av("merge");
        assert_eq!(shop.freshness(&id), expected, "{last_edit}");
    }
}

#[test]
fn a_file_that_is_renamed_and_edited_at_once_brings_its_records_when_it_is_opened() {
    let (shop, _) = with_rate();
    let id = shop.agent("codex").record("decision", "shop/fees.py", "Nothing here may import the database");
    shop.git("mv shop/fees.py shop/prices.py");
    shop.edit("shop/prices.py", "30", "40").commit("Rename");
    assert_has(&agent(&shop, "claude", "s1").after("Read", &shop, "shop/prices.py"), &id);
}

#[test]
fn an_anchor_through_another_worktree_names_the_repos_file_and_keeps_that_worktrees_code() {
    let (shop, _) = with_rate();
    shop.write(".gitignore", ".trees/\n").commit("Ignore").git("worktree add -q .trees/heavy");
    shop.cd(".trees/heavy").edit("shop/fees.py", "30", "40").commit("Raise the limit");
    let id = shop.record("decision", ".trees/heavy/shop/fees.py:rate", "The limit is forty");
    assert_eq!(place(&shop, &id), "fresh shop/fees.py:rate");
    shop.git("merge -q heavy");
    assert_eq!(shop.freshness(&id), "fresh");
    shop.git("revert --no-edit HEAD");
    assert_eq!(shop.freshness(&id), "changed");
}

#[test]
fn where_case_is_ignored_an_anchor_is_spelled_as_git_spells_it() {
    let shop = shop();
    shop.git("config core.ignoreCase true");
    // On a disk that tells the two apart, a copy stands for the other spelling.
    shop.write("Shop/Cart.py", CART);
    let id = shop.record("note", "Shop/Cart.py:Cart", "It sums");
    assert_eq!(shop.json(&format!("expand {id}"))["record"]["anchors"][0], "shop/cart.py:Cart");
}
