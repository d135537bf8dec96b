use serde_json::json;

use crate::world::*;

/// A shop with enough code that a pack must choose.
fn large_shop() -> Shell {
    let shop = world().repo("shop");
    for area in ["stock", "refund", "coupon", "ledger", "parcel"] {
        let function = |n| format!("def {area}_step_{n}(order, options=None):\n    return order.{area}[{n}]\n\n\n");
        shop.write(format!("shop/{area}.py"), (0..30).map(function).collect::<String>());
    }
    shop.write("tests/test_fees.py", "def test_shipping_fee():\n    assert shipping(1) == FLAT\n").commit("Grow");
    shop.av("init --no-wire --no-serve");
    shop
}

fn symbols(shell: &Shell, flags: &str) -> Vec<String> {
    items(&shell.json(&format!("context {flags}")), "code", "symbol")
}

#[test]
fn all_six_sections() {
    let shop = shop();
    shop.av("convention add --glob *.py --summary 'Money is Decimal' --required");
    shop.av("convention add --glob shop/ --summary 'Fees live in fees.py'");
    shop.av("convention add --glob *.css --summary 'Two spaces'");
    shop.agent("gemini").start("Express").edit("shop/fees.py", "return FLAT", "return 9").av("checkpoint");
    shop.agent("gemini").start("Typo").write("NOTES", "x").av("checkpoint");
    let task =
        shop.cd(text(&shop.json("task start --title 'Free shipping' --goal 'Waive it from 50'")["task"]["workspace"]));
    task.edit("shop/fees.py", "return FLAT", "return 0").record("attempt", "shop/fees.py:shipping", "Floats fail");
    insta::assert_snapshot!(shop.stable(&task.av("context")), @r#"
    ## Task
    Free shipping (open, claude): Waive it from 50
    ## Map
    shop/: fees.py cart.py
    ## Decisions & dead ends
    Unverified claims, authority: none. If one is wrong: av dispute ID --reason "…"
    - rec:ID attempt, failed: Floats fail @ shop/fees.py:shipping
    ## Code
    shop/fees.py
    4-5 def shipping(total) (edited)
        return 0
    8-9 def tax(total)
    shop/cart.py
    5-6 Cart: def total(self) (uses shipping)
    ## Conventions
    - Money is Decimal (*.py) (required)
    - Fees live in fees.py (shop/)
    ## Live work
    - express (gemini) also changes shop/fees.py:shipping
    ---
    tokens: N/800 · rcp:ID
    "#);
}

#[test]
fn the_budget_holds_by_an_independent_count() {
    let shop = large_shop();
    for budget in [100, 101, 333, 800, 999, 1000, 1003, 4000] {
        let pack = shop.json(&format!("context --goal 'refund the parcel order' --budget {budget}"));
        let counted = tokens(&text(&pack["text"]));
        assert!(pack["tokens"] == counted && counted <= budget, "{pack}");
        assert_lacks(&text(&pack["text"]), "refund the parcel");
    }
}

#[test]
fn the_same_state_gives_the_same_bytes_anywhere() {
    let task = large_shop().start("Refund the parcel");
    task.record("decision", "shop/refund.py:refund_step_3", "Refund first");
    task.av("handoff --done a --remaining b");
    let elsewhere = task.cd("shop").env("TZ", "Asia/Tokyo").env("LC_ALL", "tr_TR.UTF-8").env("RAYON_NUM_THREADS", "1");
    let first = task.av("--json context");
    elsewhere.av("reindex");
    assert_eq!(elsewhere.av("--json context"), first);
}

#[test]
fn what_the_goal_quotes_comes_first() {
    let shop = large_shop();
    for (goal, first) in [
        ("`coupon_step_7` is wrong for an order", "coupon_step_7"),
        ("Crash with an order\n  File \"/srv/app/shop/ledger.py\", line 10, in ledger_step_2", "ledger_step_2"),
        ("The shipping fee is too high", "shipping"),
        ("The shipping fee test is flaky", "test_shipping_fee"),
    ] {
        assert_eq!(symbols(&shop, &format!("--goal '{goal}'"))[0], first);
    }
}

#[test]
fn focus_and_edits_bring_their_callers_and_callees() {
    let shop = large_shop();
    assert_eq!(symbols(&shop, "--focus shop/fees.py:shipping")[..2], ["shipping", "Cart.total"]);
    assert_eq!(symbols(&shop, "--goal refund --focus shop/cart.py:total")[0], "Cart.total");
    shop.git("switch -q -c feature");
    shop.edit("shop/cart.py", "self.sum +", "self.net +").commit("Net");
    let found = symbols(&shop, "");
    assert!(found[0] == "Cart.total" && found[..3].contains(&"shipping".to_owned()), "{found:?}");
}

#[test]
fn the_best_symbols_come_with_their_bodies_unless_signatures_are_asked_for() {
    let shop = large_shop();
    let pack = |flags: &str| shop.av(&format!("context --goal 'shipping fee' {flags}"));
    assert_has(&pack(""), "4-5 def shipping(total)\n    return FLAT\n");
    assert_has(&pack("--code full"), "return FLAT");
    assert_lacks(&pack("--budget 4000 --code signatures"), "return FLAT");
    assert_has(&pack(""), "## Map");
    assert_lacks(&pack("--no-map"), "## Map");
}

#[test]
fn records_are_chosen_by_relevance_and_the_rest_left_out() {
    let shop = large_shop();
    let record = |summary: String, anchor: String| {
        json!({"kind": "decision", "summary": summary, "anchors": [anchor]}).to_string()
    };
    let mut lines: Vec<String> = (0..150)
        .map(|n| {
            record(format!("Warehouse shelf {n} is counted nightly"), format!("shop/stock.py:stock_step_{}", n % 30))
        })
        .collect();
    lines.insert(3, record("Rounding cents twice makes the fee drift".into(), "shop/ledger.py".into()));
    lines.push(record("Kept short for readability".into(), "shop/fees.py:shipping".into()));
    shop.pipe("record --input -", lines.join("\n")).ok();
    let pack = shop.av("context --goal 'Stop the cents drift from rounding in `shipping`' --budget 4000");
    assert!(pack.find("Rounding cents twice").unwrap() < pack.find("Kept short").unwrap_or(usize::MAX), "{pack}");
    assert_lacks(&pack, "Warehouse");
    assert_has(&shop.av("context --focus shop/fees.py:shipping"), "Kept short");
}

#[test]
fn a_record_must_bear_on_the_goal_in_a_small_store_and_in_a_large_one() {
    let shop = large_shop();
    let on_code = shop.record("decision", "shop/fees.py:tax", "Agreed with the accountants");
    let rounded = shop.record("decision", "", "Vouchers are rounded up");
    let days = shop.record("decision", "", "Vouchers take three working days to reach the bank");
    shop.record("attempt", "", "One list for every user did not work: the new file had the wrong value");
    for size in [0, 3000] {
        let line = |n| {
            json!({"kind": "decision", "summary": format!("Shelf {n} is counted by the user first")}).to_string() + "\n"
        };
        if size > 0 {
            shop.pipe("record --input -", (0..size).map(line).collect::<String>()).ok();
        }
        let records = |goal: &str| items(&shop.json(&format!("context --goal '{goal}'")), "records", "id");
        assert_eq!(records("Lower the tax on a total"), [on_code.as_str()]);
        assert_eq!(
            records("Change how vouchers are rounded, and how many working days they take to reach the bank"),
            [&*days, &rounded]
        );
        for goal in ["yes, do the first one", "Let a user save the new list of colours to a file"] {
            assert_eq!(records(goal), [""; 0], "{goal}");
        }
    }
}

#[test]
fn an_observation_that_may_be_over_shows_its_date() {
    let shop = shop();
    shop.av("record --kind decision --anchor shop/fees.py:tax --summary 'Tax is a fifth' --observed-at 2019-03-01");
    shop.record("decision", "shop/fees.py:tax", "Tax comes last");
    shop.record("note", "", "The tax office is closed this week");
    let pack = shop.stable(&shop.av("context --goal 'Ask the tax office about the tax'"));
    for part in [
        "a fifth @ shop/fees.py:tax (as of 0000-00-00)\n",
        "comes last @ shop/fees.py:tax\n",
        "this week (as of 0000-00-00)\n",
    ] {
        assert_has(&pack, part);
    }
}

#[test]
fn with_no_task_this_sessions_records_lead() {
    let shop = large_shop();
    let mine = shop.session("mine").record("note", "", "Lunch is at noon");
    let relevant = shop.record("attempt", "shop/fees.py:shipping", "A shipping fee table was too slow");
    let records = |shell: &Shell| items(&shell.json("context --goal 'shipping fee table'"), "records", "id");
    assert_eq!(records(&shop.session("mine")), [mine, relevant.clone()]);
    assert_eq!(records(&shop), [relevant]);
}

#[test]
fn the_ledger_frees_room_until_something_changes() {
    let shop = large_shop();
    let id = shop.record("attempt", "shop/refund.py:refund_step_1", "Refund order steps cannot be merged");
    let session = shop.session("s");
    let command = "context --goal 'refund order steps' --budget 300";
    let first = session.json(command);
    let second = session.json(command);
    assert_has(&text(&second["text"]), &format!("↩ {id} (sent earlier)"));
    assert_lacks(&text(&second["text"]), "cannot be merged");
    let new: Vec<_> = items(&second, "code", "symbol")
        .into_iter()
        .filter(|name| !items(&first, "code", "symbol").contains(name))
        .collect();
    assert!(new.len() == 3, "{second}");
    assert_eq!(shop.session("other").json(command)["text"], first["text"]);
    assert_eq!(session.json(&format!("{command} --fresh"))["text"], first["text"]);
    shop.edit("shop/refund.py", "refund[1]", "refund[-1]");
    let third = session.av(command);
    assert_has(&third, "cannot be merged @ shop/refund.py:refund_step_1 (changed since recorded)");
    assert_has(&third, "def refund_step_1(order, options=None) (edited)");
}

#[test]
fn required_conventions_are_always_in_or_the_pack_is_refused() {
    let shop = shop().session("s");
    let add = |n| {
        text(
            &shop.json(&format!(
                "convention add --glob *.css --summary 'Rule number {n} is about style sheets' --required"
            ))["convention"]["id"],
        )
    };
    let ids: Vec<String> = (0..9).map(add).collect();
    assert_eq!(add(0), ids[0]);
    let refusal = shop.refused("context --budget 100", 2, "budget_too_small");
    let least = refusal.split(' ').find(|word| word.parse::<u32>().is_ok()).unwrap();
    for _ in 0..2 {
        assert_eq!(shop.av(&format!("context --budget {least}")).matches("style sheets").count(), 9);
    }
    shop.av(&format!("convention remove {}", ids[0]));
    assert_eq!(column(&shop.json("convention list")["conventions"], "id"), ids[1..]);
    shop.refused(&format!("convention remove {}", ids[0]), 4, "not_found");
}

#[test]
fn expand_opens_a_receipt_a_record_and_code() {
    let shop = large_shop();
    let pack = shop.json("context --goal 'refund an order' --budget 150");
    let receipt = shop.av(&format!("expand {}", text(&pack["receipt"])));
    for part in [
        "## Cut for lack of room\n- shop/refund.py:refund_step_",
        "## Why each item was chosen",
        "words in its",
        &text(&pack["text"]),
    ] {
        assert_has(&receipt, part);
    }
    let id = text(
        &shop.json("record --kind note --summary Short --body 'Long\nstory' --anchor shop/fees.py:tax")["records"][0]["id"],
    );
    assert_has(&shop.av(&format!("expand {id}")), "@ shop/fees.py:tax\n> Long\n> story\n");
    assert_eq!(shop.av("expand shop/fees.py:tax"), "shop/fees.py\n8-9 tax\ndef tax(total):\n    return total / 5\n");
    assert_has(&shop.av("expand shop/cart.py"), "5-6 Cart.total: def total(self)");
    for missing in ["rcp:00000000", "rec:00000000", "shop/fees.py:nothing", "nothing.py"] {
        shop.refused(&format!("expand {missing}"), 4, "not_found");
    }
}
