//! Leaving steps out of a failed episode for as long as it still fails in the same way.

use super::episode::{self, Played, Setting};
use super::step::Step;
use crate::lab::Result;

pub(super) fn shrink(setting: Setting<'_>, failed: &Played) -> Result<Played> {
    let mut best = failed.clone();
    // Most faults need only one task, and dropping a whole task saves many replays.
    for task in [Some(0), Some(1), Some(2), None] {
        try_without(setting, &mut best, |_, step| step.task == task)?;
    }
    let mut width = best.steps.len().div_ceil(4);
    loop {
        let length = best.steps.len();
        // Going backwards drops a step before the ones that it needs, and leaves the positions yet to try as they are.
        for start in (0..length).step_by(width.max(1)).rev() {
            try_without(setting, &mut best, |at, _| (start..start + width).contains(&at))?;
        }
        if width <= 1 && best.steps.len() == length {
            return Ok(best);
        }
        width = width.div_ceil(2);
    }
}

/// The last step always stays, since it is the one that fails.
fn try_without(setting: Setting<'_>, best: &mut Played, is_left_out: impl Fn(usize, &Step) -> bool) -> Result<()> {
    let mut steps = Vec::new();
    for (at, (step, _)) in best.steps.iter().enumerate() {
        if at + 1 == best.steps.len() || !is_left_out(at, step) {
            steps.push(*step);
        }
    }
    if steps.len() < best.steps.len() {
        let played = episode::replay(setting, best.number, &steps)?;
        if played.kind() == best.kind() {
            *best = played;
        }
    }
    Ok(())
}
