//! Short ways to write the steps of a session in a test.

use scholion_model::Time;

use crate::event::{Edit, Event, Run, Step};

pub(crate) const FAILED_TEST: &str = "FAILED tests/test_fees.py::test_fifty - AssertionError: fee is 5";

pub(crate) fn user(words: &str) -> Step {
    Step::User(words.to_owned())
}

pub(crate) fn agent(words: &str) -> Step {
    Step::Agent(words.to_owned())
}

pub(crate) fn edit(path: &str, old: &str, new: &str) -> Step {
    Step::Edit(Edit { path: path.to_owned(), old: old.to_owned(), new: new.to_owned(), ..Edit::default() })
}

pub(crate) fn run(command: &str, exit_code: i64, output: &str) -> Step {
    Step::Run(Run { command: command.to_owned(), output: output.to_owned(), exit_code })
}

/// Puts each step on a line of its own, a second after the one before.
pub(crate) fn events(steps: &[Step]) -> Vec<Event> {
    let event = |(step, line): (&Step, u32)| Event {
        line,
        at: Time(i64::from(line) * 1000),
        session: "s1".to_owned(),
        step: step.clone(),
    };
    steps.iter().zip(1..).map(event).collect()
}

pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
