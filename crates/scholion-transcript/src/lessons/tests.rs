use super::*;
use crate::testing::*;

const FLAT: &str = "return FLAT";
const ROUNDED: &str = "return round(total * 0.1)";

fn lessons(steps: &[Step]) -> Vec<Lesson> {
    let mut learner = Learner::default();
    let mut found: Vec<Lesson> = events(steps).iter().flat_map(|event| learner.see(event)).collect();
    found.extend(learner.finish());
    found
}

fn correction(prompt: &str, reply: &str) -> Option<String> {
    let steps = [user("Waive the fee"), edit("fees.py", FLAT, ROUNDED), agent("Done."), user(prompt), agent(reply)];
    lessons(&steps).into_iter().find_map(|lesson| match lesson.finding {
        Finding::Correction { words, .. } => Some(words),
        _ => None,
    })
}

/// Returns the dead ends of a session that makes a change, goes through `between`, and takes the change back.
fn dead_ends(change: &str, between: &[Step], after: &[Step]) -> Vec<(String, Reason)> {
    let start = [user("Waive the fee"), edit("fees.py", FLAT, change)];
    let steps = [&start, between, &[edit("fees.py", change, FLAT)], after].concat();
    let dead_end = |lesson: Lesson| match lesson.finding {
        Finding::DeadEnd { tried, reason, .. } => Some((tried, reason)),
        _ => None,
    };
    lessons(&steps).into_iter().filter_map(dead_end).collect()
}

fn fixes(steps: &[Step]) -> Vec<Fix> {
    let fix = |lesson: Lesson| match lesson.finding {
        Finding::Fix(fix) => Some(fix),
        _ => None,
    };
    lessons(steps).into_iter().filter_map(fix).collect()
}

#[test]
fn a_turn_that_says_the_agent_was_wrong_is_quoted_as_it_was_typed() {
    for (prompt, reply) in [
        ("No, never round before tax, the invoices drift", "Done."),
        ("ok but the fee must stay a Decimal", "Done."),
        ("The rounding was left out on purpose", "Done."),
        ("The fee belongs in the cart", "You're right, the cart knows the discounts."),
    ] {
        assert_eq!(correction(prompt, reply).as_deref(), Some(prompt));
    }
    assert_eq!(
        correction("> I rounded it\nNo, keep the cents here", "Done.").as_deref(),
        Some("No, keep the cents here")
    );
}

#[test]
fn a_request_a_courtesy_or_the_users_own_fault_is_no_correction() {
    for prompt in [
        "No, my mistake, the limit is fifty",
        "Actually, add a test for the tax too",
        "Use the same rule for the express fee",
        "No problem, go on with the cart",
        "Don't forget the changelog entry",
        "No, rebase on main first",
        "no",
    ] {
        assert_eq!(correction(prompt, "Done."), None, "{prompt}");
    }
    let review = format!("High severity: the fee is still wrong. {}", "It rounds. ".repeat(5));
    assert_eq!(correction(&review, "You're right, it does."), None);
}

#[test]
fn a_first_prompt_or_an_answer_to_a_question_corrects_nobody() {
    assert_eq!(lessons(&[user("Never round before tax, you should use Decimal instead")]), []);
    let asked = [user("Waive the fee"), edit("fees.py", FLAT, ROUNDED), agent("Shall I change the cart too?")];
    assert_eq!(lessons(&[&asked[..], &[user("No, the cart stays as it is")]].concat()), []);
}

#[test]
fn a_change_that_is_taken_back_after_a_failed_check_or_an_objection_is_a_dead_end() {
    let failed = Some(("pytest -q".to_owned(), vec![FAILED_TEST.to_owned()]));
    let found = dead_ends(ROUNDED, &[run("pytest -q | tail", 0, FAILED_TEST)], &[]);
    assert_eq!(found, [(ROUNDED.to_owned(), Reason { failed, ..Reason::default() })]);

    let user_said = Some("No, never round here".to_owned());
    let found = dead_ends(ROUNDED, &[user("No, never round here")], &[]);
    assert_eq!(found, [(ROUNDED.to_owned(), Reason { user_said, ..Reason::default() })]);

    let by_git =
        [user("Go"), edit("/s/fees.py", FLAT, ROUNDED), user("No, undo it"), run("git restore fees.py", 0, "")];
    assert_eq!(lessons(&by_git).iter().map(|lesson| lesson.lines).collect::<Vec<_>>(), [[2, 4]]);
}

#[test]
fn an_undo_that_shows_no_failure_is_no_dead_end() {
    let failed = [run("pytest", 1, FAILED_TEST)];
    assert_eq!(dead_ends(ROUNDED, &[], &[]), []);
    assert_eq!(dead_ends(ROUNDED, &[failed[0].clone(), run("pytest", 0, "3 passed")], &[]), []);
    assert_eq!(dead_ends("print(total)\nreturn FLAT", &failed, &[]), []);
    assert_eq!(dead_ends(ROUNDED, &[run("pytest", 1, "NameError: name 'total' is not defined")], &[]), []);
    assert_eq!(dead_ends(ROUNDED, &[run("cat old.log", 0, FAILED_TEST)], &[]), []);
    // It was made again, or it was moved.
    assert_eq!(dead_ends(ROUNDED, &failed, &[edit("fees.py", FLAT, ROUNDED)]), []);
    assert_eq!(dead_ends(ROUNDED, &failed, &[edit("cart.py", "pass", ROUNDED)]), []);
}

#[test]
fn what_the_user_rewound_teaches_nothing() {
    let steps = [user("Waive the fee"), edit("fees.py", FLAT, ROUNDED), user("No, never round before tax")];
    assert_eq!(lessons(&steps).len(), 1);
    assert_eq!(lessons(&[&steps[..], &[Step::Rewind(3)]].concat()), []);
}

#[test]
fn a_fix_is_what_a_retry_added_to_a_command_that_failed() {
    let missing = "ModuleNotFoundError: No module named 'shop'";
    for (failed, error, between, worked, change) in [
        ("python fees.py", "sh: python: command not found", "ls", "python3 fees.py", "python: python3"),
        ("pytest fees", missing, "ls", "PYTHONPATH=. pytest fees", "pytest pytest: PYTHONPATH"),
        ("pytest fees", missing, "pip install -e .", "pytest fees", "pip install -e ."),
    ] {
        let found = fixes(&[run(failed, 1, error), run(between, 0, ""), run(worked, 0, "ok")]);
        assert_eq!(found.iter().map(|fix| (&*fix.error, fix.change())).collect::<Vec<_>>(), [(error, change.into())]);
        assert!(found[0].worked.ends_with(worked) && found[0].suits(failed));
    }
    let fix = fixes(&[run("python a.py", 127, "python: command not found"), run("python3 a.py", 0, "")]).remove(0);
    assert!(fix.suits("python other.py") && !fix.suits("python3 a.py") && !fix.suits("ruby a.rb"));
}

#[test]
fn no_fix_comes_from_a_cancelled_call_a_printed_error_or_an_edit() {
    let (missing, worked) = ("No module named shop", run("PYTHONPATH=. pytest fees", 0, "3 passed"));
    assert_eq!(fixes(&[run("pytest fees", 1, missing), worked.clone()]).len(), 1);
    for before in [
        vec![run("pytest fees", 130, "error: interrupted by the user")],
        vec![run("pytest fees", 0, "error: this line is expected\n3 passed")],
        vec![run("pytest fees", 1, FAILED_TEST)],
        vec![run("pytest fees", 1, missing), edit("setup.py", "name=1", "name=2")],
        vec![run("pytest cart", 1, missing)],
    ] {
        assert_eq!(fixes(&[&before[..], std::slice::from_ref(&worked)].concat()), [], "{before:?}");
    }
    let past_a_guard = [run("make deploy", 2, "error: the tree is dirty"), run("make deploy --force", 0, "")];
    assert_eq!(fixes(&past_a_guard), []);
}
