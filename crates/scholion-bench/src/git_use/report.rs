//! What a run prints.

use std::collections::BTreeMap;
use std::time::Duration;

use super::episode::{Outcome, Played};
use super::layout::Layout;
use super::step::Action;

pub(super) struct Report<'a> {
    pub(super) played: &'a [Played],
    pub(super) seed: u64,
    pub(super) has_jj: bool,
    pub(super) took: Duration,
}

impl Report<'_> {
    pub(super) fn shortest_of_each_kind(&self) -> Vec<&Played> {
        let mut failed: Vec<&Played> = self.played.iter().filter(|played| played.fault.is_some()).collect();
        failed.sort_by_key(|played| (played.kind(), played.steps.len()));
        failed.dedup_by_key(|played| played.kind());
        failed
    }

    pub(super) fn success(&self) -> String {
        format!("No rule was broken.\n{}", self.counts())
    }

    pub(super) fn failure(&self, examples: &[Played]) -> String {
        let failures = self.played.iter().filter(|played| played.fault.is_some()).count();
        let mut text = format!("a rule was broken in {failures} of {} episodes\n{}", self.played.len(), self.counts());
        for example in examples {
            let (Some(kind), Some(fault)) = (example.kind(), &example.fault) else { continue };
            let alike = self.played.iter().filter(|played| played.kind() == example.kind()).count();
            let (seed, number, layout) = (self.seed, example.number, Layout::of_episode(example.number));
            text += &format!("\n{alike} x {kind}\n  --seed {seed} --episode {number} ({layout:?}): {}\n", fault.detail);
            for (step, outcome) in &example.steps {
                let remark = match outcome {
                    Outcome::Done => String::new(),
                    Outcome::NotDone => "  (not done)".to_owned(),
                    Outcome::Refused(message) => format!("  (refused: {message})"),
                    Outcome::Failed(message) => format!("  (failed: {message})"),
                };
                text += &format!("  {step}{remark}\n");
            }
        }
        text
    }

    /// They show that the run got somewhere, since a program that refuses everything breaks no rule.
    fn counts(&self) -> String {
        let mut operations: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        let (mut steps, mut by_people, mut errors) = (0, 0, Vec::new());
        for played in self.played {
            for (step, outcome) in &played.steps {
                steps += 1;
                let is_done = usize::from(*outcome == Outcome::Done);
                if let Action::Av(_) = step.action {
                    let (done, tried) = operations.entry(step.action.name().replace("av ", "")).or_default();
                    (*done, *tried) = (*done + is_done, *tried + 1);
                } else {
                    by_people += is_done;
                }
                if let Outcome::Failed(message) = outcome {
                    errors.push(format!(
                        "  episode {}, step {}, {}: {message}\n",
                        played.number, step.number, step.action
                    ));
                }
            }
        }
        let operations: Vec<_> =
            operations.iter().map(|(name, (done, tried))| format!("{name} {done}/{tried}")).collect();
        let removals: usize = self.played.iter().map(|played| played.removals).sum();
        let (speed, episodes) = (steps as f64 / self.took.as_secs_f64(), self.played.len());
        let jj = if self.has_jj { "with jj" } else { "without jj (pass --jj for its steps)" };
        let mut text = format!("{steps} steps in {episodes} episodes, {speed:.0} a second, seed {}, {jj}\n", self.seed);
        text += &format!("Operations that succeeded, of those tried: {}\n", operations.join(", "));
        text += &format!("Workspaces removed: {removals}\nSteps by people that took effect: {by_people}\n");
        text += &format!("Operations that ended in an error (exit code 1): {}\n", errors.len());
        text.extend(errors.into_iter().take(10));
        text
    }
}
