//! What reading a notes file gives.

use scholion_model::{Kind, limits, text};

#[derive(Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) kind: Kind,
    pub(crate) summary: String,
    pub(crate) body: String,
    /// This is the nearest heading above it, which may name its code.
    pub(crate) heading: String,
    pub(crate) line: usize,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reading {
    pub(crate) notes: Vec<Note>,
    /// If there are any, the notes are rules for the files that these match.
    pub(crate) globs: Vec<String>,
    /// The file is one thing, so whatever it says now replaces what it said before.
    pub(crate) is_one_note: bool,
    /// This is why the one thing that the file held is over.
    pub(crate) ended: Option<String>,
    /// There is a noun here for each thing that was left out.
    pub(crate) left_out: Vec<&'static str>,
}

impl Reading {
    pub(super) fn of_one(kind: Kind, summary: &str, body: &str, heading: &str) -> Self {
        let mut reading = Self { is_one_note: true, ..Self::default() };
        reading.add(kind, summary, body, heading, 1);
        reading
    }

    pub(super) fn leaving_out(noun: &'static str) -> Self {
        Self { left_out: vec![noun], ..Self::default() }
    }

    pub(super) fn of_ended(noun: &'static str, reason: String) -> Self {
        Self { is_one_note: true, ended: Some(reason), ..Self::leaving_out(noun) }
    }

    /// What does not fit in the summary goes whole into the body.
    pub(super) fn add(&mut self, kind: Kind, said: &str, rest: &str, heading: &str, line: usize) {
        let summary = summary_of(said);
        let whole = if summary == said || rest.contains(said) { "" } else { said };
        let body = format!("{whole}\n{rest}");
        let kept = within_limit(body.trim());
        self.left_out.extend((kept.len() < body.trim().len()).then_some("long note's end"));
        match summary.is_empty() {
            true => self.left_out.push("fragment"),
            false => self.notes.push(Note { kind, summary, body: kept, heading: heading.to_owned(), line }),
        }
    }
}

/// Returns as many whole sentences as fit.
pub(crate) fn summary_of(text: &str) -> String {
    let cut = text::cut_at_word(text, limits::SUMMARY_CHARS);
    let end = cut
        .rmatch_indices(". ")
        .map(|(at, _)| at)
        .find(|at| !["e.g", "i.e", " vs"].iter().any(|it| cut[..*at].ends_with(it)))
        .filter(|end| cut != text && *end > 60);
    end.map_or(&*cut, |end| &cut[..=end]).to_owned()
}

/// The source keeps the rest. Redaction may lengthen a text, so there is room to spare.
pub(crate) fn within_limit(body: &str) -> String {
    body[..body.floor_char_boundary(limits::TEXT_BYTES / 2)].to_owned()
}
