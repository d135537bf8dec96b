use super::*;

const HEAD: &str = "def shipping(total, weight):\n    rate = RATES[weight]\n";
const BASE: &str = "    return FLAT\n";
const FAILED: &str =
    "    value = (total + rate) * 2\n    if value > 50:\n        note('free, at last')\n    return value - rate\n";

fn part(symbol: &str, diff: &str) -> FailedPart {
    FailedPart { path: "fees.py".into(), symbol: Some(symbol.into()), is_new: false, is_test: false, diff: diff.into() }
}

fn marked(sign: char, lines: &str) -> String {
    lines.lines().map(|line| format!("{sign}{line}\n")).collect()
}

fn failed() -> FailedPart {
    part("shipping", &(marked(' ', HEAD) + &marked('-', BASE) + &marked('+', FAILED)))
}

fn held(symbol: &str, before: &str, after: &str) -> HeldPart {
    let (before, after) = (before.to_owned(), after.to_owned());
    HeldPart { path: "fees.py".into(), symbol: Some(symbol.into()), is_new: before.is_empty(), before, after }
}

fn shipping(before: &str, after: &str) -> HeldPart {
    held("shipping", &format!("{HEAD}{before}"), &format!("{HEAD}{after}"))
}

fn is_repeat(failed: &[FailedPart], held: &[HeldPart]) -> bool {
    repeats(failed, &Vec::from_iter(failed), held)
}

#[test]
fn layout_comments_logging_and_local_names_do_not_hide_a_failed_change() {
    for again in [
        FAILED.to_owned(),
        FAILED.replace("value", "sum_due"),
        FAILED.replace("* 2", "*2  # twice").replace('\'', "\""),
        FAILED.replace("return value - rate", "return (\n        value\n        - rate\n    )"),
        FAILED.replace("    if", "    print(value)\n    if"),
    ] {
        for base in [BASE, "    return money.flat(weight)\n"] {
            assert!(is_repeat(&[failed()], &[shipping(base, &again)]), "{base}{again}");
        }
    }
}

#[test]
fn the_smallest_fix_is_no_repeat() {
    for (wrong, right) in [
        ("> 50", ">= 50"),
        ("50", "49"),
        ("value - rate", "rate - value"),
        ("value - rate", "value - weight"),
        ("value - rate", "value - rate + 1"),
        ("(total + rate) * 2", "total + (rate * 2)"),
        ("free, at", "free; at"),
        ("    return", "        return"),
        ("    if", "    value = abs(value)\n    if"),
        ("    value =", "    if total < 0:\n        return 0\n    value ="),
        ("        note('free, at last')\n", ""),
    ] {
        for base in [BASE, "    return money.flat(weight)\n"] {
            assert!(!is_repeat(&[failed()], &[shipping(base, &FAILED.replace(wrong, right))]), "{base}{right}");
        }
    }
}

#[test]
fn the_same_line_at_another_place_is_another_change() {
    let failed = [part("save", " def save():\n+    flush()\n     write()\n     close()\n")];
    let before = "def save():\n    write()\n    close()\n";
    assert!(is_repeat(&failed, &[held("save", before, &before.replace("    write", "    flush()\n    write"))]));
    assert!(!is_repeat(&failed, &[held("save", before, &before.replace("    close", "    flush()\n    close"))]));
}

#[test]
fn a_lone_name_does_not_stand_for_any_other() {
    let failed = [part("NAMES", " NAMES = [\n+    effect,\n     ref,\n")];
    let names = |first: &str| format!("NAMES = [\n{first}    unref,\n]\n");
    assert!(is_repeat(&failed, &[held("NAMES", &names(""), &names("    effect,\n"))]));
    assert!(!is_repeat(&failed, &[held("NAMES", &names(""), &names("    unref,\n"))]));
}

#[test]
fn a_removal_is_repeated_only_if_nothing_takes_its_place() {
    let failed = [part("save", " def save():\n-    lock()\n     write()\n")];
    let before = "def save():\n    lock()\n    write()\n";
    assert!(is_repeat(&failed, &[held("save", before, &before.replace("    lock()\n", ""))]));
    assert!(!is_repeat(&failed, &[held("save", before, &before.replace("lock()", "try_lock()"))]));
    assert!(!is_repeat(&failed, &[held("save", before, &format!("{before}    done()\n"))]));
}

#[test]
fn every_part_must_be_there_and_one_must_be_this_works() {
    let helper = "def vat(order):\n    return order.sum / 5\n";
    let failed = [failed(), FailedPart { is_new: true, ..part("vat", &marked('+', helper)) }];
    let (made, older) = (held("vat", "", helper), held("vat", helper, helper));
    assert!(is_repeat(&failed, &[shipping(BASE, FAILED), made.clone()]));
    assert!(is_repeat(&failed, &[shipping(BASE, FAILED), held("tax", "", &helper.replace("vat", "tax"))]));
    assert!(is_repeat(&failed, &[shipping(BASE, FAILED), older.clone()]));
    assert!(!is_repeat(&failed, &[shipping(BASE, BASE), made]));
    assert!(!is_repeat(&failed, &[shipping(FAILED, FAILED), older]));
    assert!(repeats(&failed, &[&failed[0]], &[shipping(BASE, FAILED)]));
}

#[test]
fn a_change_to_what_the_failed_lines_call_may_be_the_fix() {
    let other = |name: &str| held(name, "def f(text):\n    out(text)\n", "def f(text):\n    out(text or '')\n");
    assert!(is_repeat(&[failed()], &[shipping(BASE, FAILED), other("greet")]));
    assert!(!is_repeat(&[failed()], &[shipping(BASE, FAILED), other("note")]));
}

#[test]
fn a_change_to_a_comment_is_known_by_its_words() {
    let failed = [part("shipping", &format!("{}-{BASE}+    return FLAT  # noqa\n", marked(' ', HEAD)))];
    assert!(is_repeat(&failed, &[shipping(BASE, "    return FLAT  # noqa\n")]));
    assert!(!is_repeat(&failed, &[shipping(BASE, "    return FLAT  # other\n")]));
}

#[test]
fn a_new_variable_further_away_is_no_fix_until_it_is_used() {
    let (gap, base) = ("    check()\n    wait()\n", "    value = total\n");
    let failed = part(
        "shipping",
        &(marked(' ', "    wait()\n") + &marked('+', "    value = value * 2\n") + "     return value\n"),
    );
    for (line, is_fix) in [
        ("    low, high = bounds(value)\n", false),
        ("    value = abs(value)\n", true),
        ("    rate = abs(value)\n", true),
        ("    low = abs(value)\n    keep(low)\n", true),
    ] {
        let before = format!("{base}{gap}    return value\n");
        let after = format!("{base}{line}{gap}    value = value * 2\n    return value\n");
        assert_eq!(is_repeat(std::slice::from_ref(&failed), &[shipping(&before, &after)]), !is_fix, "{line}");
    }
}
