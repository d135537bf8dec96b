//! A line that no symbol holds: its fingerprint, and how to tell it from others that read the same.

use crate::outline::{Excerpt, fingerprint_bytes, with_context, without_context};

/// So many lines on either side are looked at to tell twins apart.
const MOST_NEIGHBOURS: usize = 8;

pub struct Lines<'a> {
    /// Blank lines are left out.
    lines: Vec<Line<'a>>,
}

struct Line<'a> {
    number: u32,
    text: &'a str,
    /// This is the position of the line that it is indented under, or else of its `[section]`.
    parent: Option<usize>,
}

/// How a line is told from its twins. An anchor keeps it as its shape.
struct Place<'a> {
    twins: usize,
    /// These are the lines above and those below, each as a count and a hash.
    sides: [(usize, &'a str); 2],
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut lines, mut open, mut section) = (Vec::new(), Vec::<(usize, usize)>::new(), None);
        for (written, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let (text, indent) = (written.trim(), written.len() - written.trim_start().len());
            // A comment's indentation says nothing.
            if text.starts_with(['#', ';']) || text.starts_with("//") {
                let parent = open.iter().rfind(|(outer, _)| *outer < indent).map(|(_, at)| *at);
                lines.push(Line { number, text, parent: parent.or(section) });
                continue;
            }
            while open.pop_if(|(outer, _)| *outer >= indent).is_some() {}
            let is_section = indent == 0 && text.starts_with('[') && text.ends_with(']');
            let parent = open.last().map(|(_, at)| *at).or(section).filter(|_| !is_section);
            section = if is_section { Some(lines.len()) } else { section };
            open.push((indent, lines.len()));
            lines.push(Line { number, text, parent });
        }
        Self { lines }
    }

    /// Returns `None` for a line that is blank or is not there.
    pub fn excerpt(&self, number: u32) -> Option<Excerpt> {
        let at = self.lines.binary_search_by_key(&number, |line| line.number).ok()?;
        let fingerprint = self.fingerprint(at);
        let is_twin =
            |other: &usize| self.lines[*other].text == self.lines[at].text && self.fingerprint(*other) == fingerprint;
        let twins: Vec<usize> = (0..self.lines.len()).filter(is_twin).collect();
        let [above, below] = [0, 1].map(|side| {
            let is_enough = |count: &usize| {
                let own = self.neighbours(at, side, *count);
                twins.iter().all(|&other| other == at || self.neighbours(other, side, *count) != own)
            };
            let count = (1..MOST_NEIGHBOURS).find(is_enough).unwrap_or(MOST_NEIGHBOURS);
            format!("{count}:{}", self.neighbours(at, side, count))
        });
        let shape = Some(format!("{}:{above}:{below}", twins.len()));
        Some(Excerpt { fingerprint, shape, text: self.lines[at].text.to_owned() })
    }

    /// Returns where the line of that fingerprint and shape is now. `near` is where it was.
    ///
    /// An anchor of the first version has no shape, and any line that reads the same will do for it.
    pub fn find(&self, fingerprint: &str, shape: Option<&str>, near: u32) -> Option<u32> {
        let reads_so = |at: &usize| fingerprint_bytes(self.lines[*at].text.as_bytes()) == without_context(fingerprint);
        let mut found: Vec<usize> = (0..self.lines.len()).filter(reads_so).collect();
        if let Some(place) = shape.and_then(Place::read) {
            found.retain(|at| self.fingerprint(*at) == fingerprint);
            // If a twin is missing, it may be this one, and only its neighbours show that it is not.
            let least = usize::from(found.len() < place.twins);
            let best = found.iter().map(|at| self.sides_alike(*at, &place)).max().unwrap_or(0).max(least);
            found.retain(|at| self.sides_alike(*at, &place) == best);
        }
        found.into_iter().map(|at| self.lines[at].number).min_by_key(|number| number.abs_diff(near))
    }

    /// Returns the line that stands between the same neighbours, whatever it reads.
    pub fn in_place_of(&self, shape: Option<&str>, near: u32) -> Option<u32> {
        let place = Place::read(shape?)?;
        let found = (0..self.lines.len()).filter(|at| self.sides_alike(*at, &place) == 2);
        found.map(|at| self.lines[at].number).min_by_key(|number| number.abs_diff(near))
    }

    fn fingerprint(&self, at: usize) -> String {
        let parents = std::iter::successors(self.lines[at].parent, |&parent| self.lines[parent].parent);
        let context: String =
            parents.take(MOST_NEIGHBOURS).flat_map(|it| self.lines[it].text.split_whitespace()).collect();
        with_context(fingerprint_bytes(self.lines[at].text.as_bytes()), context.as_bytes())
    }

    /// Hashes `count` lines above, for side 0, or below.
    fn neighbours(&self, at: usize, side: usize, count: usize) -> String {
        let span = if side == 0 {
            at.saturating_sub(count)..at
        } else {
            at + 1..(at + 1).saturating_add(count).min(self.lines.len())
        };
        let texts: Vec<&str> = self.lines[span].iter().map(|line| line.text).collect();
        fingerprint_bytes(texts.join("\n").as_bytes())[..8].to_owned()
    }

    fn sides_alike(&self, at: usize, place: &Place<'_>) -> usize {
        place
            .sides
            .iter()
            .enumerate()
            .filter(|(side, (count, hash))| self.neighbours(at, *side, *count) == *hash)
            .count()
    }
}

impl<'a> Place<'a> {
    fn read(shape: &'a str) -> Option<Self> {
        let [twins, up, above, down, below] = shape.split(':').collect::<Vec<_>>()[..] else { return None };
        let count = |text: &str| text.parse().ok().filter(|count| *count <= MOST_NEIGHBOURS);
        Some(Self { twins: twins.parse().ok()?, sides: [(count(up)?, above), (count(down)?, below)] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_and_never_mistaken_for_its_twin() {
        let sections = "[staging]\ntls = on\n\n[production]\ntls = on\n";
        let nested = "staging {\n  tls on\n}\nproduction {\n  tls on\n}\n";
        let flat = "FROM a\nUSER root\nRUN one\nFROM b\nUSER root\nRUN two\n";
        for (before, after, expected) in [
            (sections, format!("; hosts\n{sections}"), Some(6)),
            (sections, "[production]\ntls = on\n".to_owned(), Some(2)),
            (sections, sections.replace("n]\ntls = on", "n]\ntls = off"), None),
            (nested, nested.replace("  ", "\t"), Some(5)),
            (nested, nested.replace("production", "test"), None),
            (flat, flat.replacen("root", "app", 1), Some(5)),
            (flat, format!("{}{flat}", "ARG x\n".repeat(3)), Some(8)),
            (flat, flat.replace("b\nUSER root", "b\nUSER app"), None),
        ] {
            let kept = Lines::of(before).excerpt(5).unwrap();
            assert_eq!(Lines::of(&after).find(&kept.fingerprint, kept.shape.as_deref(), 5), expected, "{after}");
        }
    }

    #[test]
    fn an_edited_line_is_known_by_its_neighbours_and_a_deleted_one_is_not() {
        let kept = Lines::of("a\nb\nc\n").excerpt(2).unwrap();
        assert_eq!(Lines::of("new\na\nB\nc\n").in_place_of(kept.shape.as_deref(), 2), Some(3));
        assert_eq!(Lines::of("a\nc\n").in_place_of(kept.shape.as_deref(), 2), None);
    }
}
