//! Spending a budget on the lines of several bodies, in runs that are long enough to read.

use std::ops::Range;

use scholion_model::text;

use crate::tokens::count_tokens;

/// A run that stands alone has at least this many lines.
const SHORTEST_RUN: usize = 4;
/// A body of at most this many lines is shown whole or not at all.
const SHORT_BODY: usize = 6;
/// More runs than this in one body read as scraps.
const MOST_RUNS: usize = 3;
const STEPS: [usize; 7] = [1, 2, 3, 4, 6, 9, 14];
/// In a longer body, each run says which line it starts at.
const NUMBERED_FROM: usize = 40;
const LONGEST_LINE: usize = 160;
/// Every line starts with this, so that none can pass for a heading, a path or a footer.
const INDENT: &str = "    ";

#[derive(Debug, Clone, Default)]
pub struct BodyLine {
    pub number: u32,
    pub text: String,
    pub is_comment: bool,
    pub has_goal_words: bool,
    /// This is its chance of being one of the lines to change.
    pub worth: f32,
}

/// One body, and which of its lines are shown so far.
pub(crate) struct Excerpt<'a> {
    lines: Vec<&'a BodyLine>,
    costs: Vec<usize>,
    is_shown: Vec<bool>,
}

/// Some more lines of one body.
struct Step {
    lines: Range<usize>,
    cost: usize,
    worth_per_token: f32,
}

impl<'a> Excerpt<'a> {
    /// Without `all_comments` it has only the one-line comments that hold the goal's words.
    pub(crate) fn new(body: &'a [BodyLine], all_comments: bool) -> Self {
        let is_comment = |at: Option<usize>| at.and_then(|at| body.get(at)).is_some_and(|line| line.is_comment);
        let is_wanted = |(at, line): &(usize, &BodyLine)| {
            let stands_alone = !is_comment(at.checked_sub(1)) && !is_comment(Some(at + 1));
            all_comments || !line.is_comment || (stands_alone && line.has_goal_words)
        };
        let lines: Vec<&BodyLine> = body.iter().enumerate().filter(is_wanted).map(|(_, line)| line).collect();
        let costs = lines.iter().map(|line| count_tokens(&indented(line.text.trim_start()))).collect();
        Self { is_shown: vec![false; lines.len()], lines, costs }
    }

    pub(crate) fn whole(body: &'a [BodyLine]) -> Self {
        Self { lines: Vec::from_iter(body), costs: Vec::new(), is_shown: vec![true; body.len()] }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.is_shown.contains(&true)
    }

    pub(crate) fn is_whole(&self) -> bool {
        !self.is_empty() && !self.hides_code(0..self.lines.len())
    }

    fn hides_code(&self, mut lines: Range<usize>) -> bool {
        lines.any(|at| !self.is_shown[at] && !self.lines[at].is_comment)
    }

    pub(crate) fn hide_last_line(&mut self) {
        self.is_shown
            .iter_mut()
            .filter(|is_shown| **is_shown)
            .last()
            .into_iter()
            .for_each(|is_shown| *is_shown = false);
    }

    /// Returns the shown lines, with `…` wherever code is left out.
    pub(crate) fn text(&self) -> String {
        let spaced = |line: &BodyLine| line.text.replace('\t', INDENT);
        let shown = || self.lines.iter().enumerate().filter(|(at, _)| self.is_shown[*at]);
        let margin = shown().map(|(_, line)| spaced(line).chars().take_while(|c| *c == ' ').count()).min().unwrap_or(0);
        let (mut text, mut next) = (String::new(), 0);
        for (at, line) in shown() {
            if self.hides_code(next..at) {
                text += &self.gap(Some(line.number));
            }
            text += &indented(&spaced(line)[margin..]);
            next = at + 1;
        }
        if self.hides_code(next..self.lines.len()) { text + &self.gap(None) } else { text }
    }

    fn gap(&self, next: Option<u32>) -> String {
        match next.filter(|_| self.lines.len() >= NUMBERED_FROM) {
            Some(number) => format!(" … {number}:\n"),
            None => " …\n".to_owned(),
        }
    }

    /// Returns whether a line only makes sense after the one before it, as a closing bracket does.
    fn goes_on_from_above(&self, at: usize) -> bool {
        let (above, line) = (self.lines[at - 1].text.trim_end(), self.lines[at].text.trim_start());
        line.starts_with(['}', ')', ']', '.', '|', '&', '?', ':']) || above.ends_with(['(', '=', '\\'])
    }

    fn best_step(&self, room: usize) -> Option<Step> {
        let (count, is_empty) = (self.lines.len(), self.is_empty());
        let gap_cost = count_tokens(&self.gap(self.lines.last().map(|line| line.number)));
        // These are the sums over the hidden lines before each position.
        let (mut worths, mut costs) = (vec![0.0], vec![0]);
        for at in 0..count {
            worths.push(worths[at] + if self.is_shown[at] { 0.0 } else { self.lines[at].worth });
            costs.push(costs[at] + if self.is_shown[at] { 0 } else { self.costs[at] });
        }
        let lengths = STEPS.into_iter().filter(|&length| length < count && count > SHORT_BODY).chain([count]);
        let runs = self.is_shown.chunk_by(|a, b| a == b).filter(|run| run[0]).count();
        let mut best: Option<Step> = None;
        for lines in lengths.flat_map(|length| (length..=count).map(move |end| end - length..end)) {
            let shown_before = lines.start > 0 && self.is_shown[lines.start - 1];
            let shown_after = self.is_shown.get(lines.end) == Some(&true);
            let cost = costs[lines.end] - costs[lines.start];
            let stands_alone = !shown_before && !shown_after;
            if cost == 0 || (stands_alone && (lines.len() < SHORTEST_RUN.min(count) || runs >= MOST_RUNS)) {
                continue;
            }
            if !shown_before && lines.start > 0 && self.goes_on_from_above(lines.start) {
                continue;
            }
            // A run in the middle of a gap splits it in two, and one that reaches both its ends closes it.
            let closed_ends =
                usize::from(shown_before || lines.start == 0) + usize::from(shown_after || lines.end == count);
            let cost = (cost + gap_cost * (1 + usize::from(is_empty))).saturating_sub(gap_cost * closed_ends).max(1);
            let worth_per_token = (worths[lines.end] - worths[lines.start]) / cost as f32;
            if cost <= room && best.as_ref().is_none_or(|best| worth_per_token > best.worth_per_token) {
                best = Some(Step { lines, cost, worth_per_token });
            }
        }
        best
    }
}

/// Shows the lines that are worth most for their tokens, in at most `most` of the bodies, until about `room` tokens
/// are spent or nothing is worth `least` a token.
pub(crate) fn spend(excerpts: &mut [Excerpt<'_>], mut room: usize, most: usize, least: f32) {
    let mut steps: Vec<Option<Step>> = excerpts.iter().map(|excerpt| excerpt.best_step(room)).collect();
    loop {
        let may_open = excerpts.iter().filter(|excerpt| !excerpt.is_empty()).count() < most;
        let open = steps.iter().enumerate().rev().filter(|(at, _)| may_open || !excerpts[*at].is_empty());
        let offers =
            open.filter_map(|(at, step)| Some((at, step.as_ref().filter(|step| step.worth_per_token >= least)?)));
        let Some((at, step)) = offers.max_by(|a, b| a.1.worth_per_token.total_cmp(&b.1.worth_per_token)) else {
            return;
        };
        if step.cost <= room {
            excerpts[at].is_shown[step.lines.clone()].fill(true);
            room -= step.cost;
        }
        steps[at] = excerpts[at].best_step(room);
    }
}

fn indented(line: &str) -> String {
    format!("{INDENT}{}\n", text::cut_at_word(text::printable(line).replace('\n', " ").trim_end(), LONGEST_LINE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(length: u32, best: u32) -> Vec<BodyLine> {
        let line = |number: u32| BodyLine {
            number,
            text: format!("\t\tstep_{number}(order)"),
            worth: if number == best { 0.5 } else { 0.001 / (1 + number.abs_diff(best)) as f32 },
            ..BodyLine::default()
        };
        (1..=length).map(line).collect()
    }

    #[test]
    fn a_long_body_shows_the_lines_around_the_one_that_matters() {
        let body = body(100, 50);
        let mut excerpts = [Excerpt::new(&body, false)];
        spend(&mut excerpts, 45, 1, 0.0);
        let text = excerpts[0].text();
        assert!(
            text.starts_with(" … 4") && text.contains("\n    step_50(order)\n") && text.ends_with(")\n …\n"),
            "{text}"
        );
        assert!(count_tokens(&text) <= 45 && text.matches('…').count() == 2, "{text}");
    }

    #[test]
    fn a_short_body_is_whole_or_absent_and_spare_room_stays_spare() {
        let (short, dull) = (body(5, 3), body(5, 900));
        for (room, is_shown) in [(20, false), (500, true)] {
            let mut excerpts = [Excerpt::new(&short, false), Excerpt::new(&dull, false)];
            spend(&mut excerpts, room, 2, 0.0001);
            assert_eq!(
                [excerpts[0].is_whole(), excerpts[0].is_empty(), excerpts[1].is_empty()],
                [is_shown, !is_shown, true]
            );
        }
    }
}
