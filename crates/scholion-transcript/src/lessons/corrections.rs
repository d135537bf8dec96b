//! Telling a turn that corrects the agent from one that only asks for more.

use super::{Finding, Lesson};
use crate::event::{Edit, Event, Step};
use crate::words::{after_any, has_any, plain_words, sentences, start_of};

/// People start with these before they come to the point.
const FILLERS: &str = "ah|all good|also|hm|hmm|hmmm|oh|ok|okay|please|so|sorry|ugh|um|wait|well|yeah|yes";
const OBJECTIONS: &str =
    "but|i also meant|i mean to|i meant|my point|not like that|not that|not quite|revert|undo|wrong";
const DENIALS: &str = "no|nope";
const PROHIBITIONS: &str = "do not|don't|dont|never|stop";
/// After a denial or a prohibition, these make it a courtesy or a reminder.
const HARMLESS: &str = "forget|idea|mind|need|problem|rush|thanks|worries|worry";
/// These say that the agent was wrong, wherever they stand in a statement.
const VERDICTS: &str = "doesn't work since|doesn't work because|won't work|i don't like|i didn't ask|i didn't want|i said|\
    i told you|not what i|is not correct|not fully correct|is not right|not true|not fully true|that's wrong|that is wrong|\
    this is wrong|that's not|you shouldn't|you should not|you forgot|you missed|you broke|should still|still not|is still|\
    it's still|are still|on purpose";
/// With one of these, the person says what to do in place of something.
const ADVICE: &str = "should|shouldn't|i'd prefer|i prefer|i would|how about|always|never";
const ALTERNATIVES: &str = "instead|rather than|replace";
const OWN_FAULT: &str =
    "my mistake|my bad|my fault|i was wrong|i misread|i misunderstood|i forgot|never mind|nevermind";
const CONCESSIONS: &str = "you're right|you are right|you're absolutely right|you are absolutely right|you're correct|\
    you're completely right|you're totally right|my mistake|my apologies|i apologize|sorry";
/// A review or a log that was pasted in has one of these, and is not the person's own words.
const PASTED: &str = "high severity|medium severity|low severity|implement the following plan|traceback most recent";
const PLANS: &str = "let me|i'll|i will|now let me|let's|i need to|here's|here is";

/// Fewer words than this mean nothing to someone who was not there.
const FEWEST_WORDS: usize = 4;
/// A longer turn is a plan or a paste.
const LONGEST_BYTES: usize = 1200;
const MOST_EDITS: usize = 3;
const EDIT_BYTES: usize = 4000;

/// One prompt, and what the agent did about it.
#[derive(Default)]
pub(super) struct Turn {
    prompt: Option<Event>,
    /// These are the person's own words, without what they quoted.
    words: String,
    /// The agent had said or done something that could be wrong.
    has_past: bool,
    /// The agent had just asked something, so a "no" may be only the answer.
    is_answer: bool,
    has_worked: bool,
    first_reply: Option<String>,
    ends_in_question: bool,
    edits_before: Vec<Edit>,
    edits: Vec<Edit>,
}

impl Turn {
    pub(super) fn next(&mut self, prompt: &Event) -> Self {
        let (Step::User(typed) | Step::Refusal(typed)) = &prompt.step else { return Self::default() };
        let latest = if self.edits.is_empty() { &mut self.edits_before } else { &mut self.edits };
        Self {
            words: own_words(typed),
            has_past: self.has_past || self.has_worked || matches!(prompt.step, Step::Refusal(_)),
            is_answer: self.ends_in_question,
            edits_before: std::mem::take(latest),
            prompt: Some(prompt.clone()),
            ..Self::default()
        }
    }

    pub(super) fn hear(&mut self, said: &str) {
        self.first_reply.get_or_insert_with(|| start_of(said, LONGEST_BYTES).to_owned());
        (self.has_worked, self.ends_in_question) = (true, said.trim_end().ends_with('?'));
    }

    pub(super) fn note_work(&mut self) {
        (self.has_worked, self.ends_in_question) = (true, false);
    }

    /// Keeps the first few edits of a turn that corrects, and the last few of any other.
    pub(super) fn note_edit(&mut self, edit: &Edit) {
        self.note_work();
        if self.edits.len() == MOST_EDITS && self.objection().is_none() {
            self.edits.remove(0);
        }
        if self.edits.len() < MOST_EDITS {
            let [old, new] = [&edit.old, &edit.new].map(|text| start_of(text, EDIT_BYTES).to_owned());
            self.edits.push(Edit {
                path: edit.path.clone(),
                old,
                new,
                is_whole_file: edit.is_whole_file,
                original: None,
            });
        }
    }

    /// Returns the person's words if they say that the agent was wrong, however briefly.
    pub(super) fn objection(&self) -> Option<&str> {
        let prompt = self.prompt.as_ref().filter(|_| self.has_past && self.words.len() <= LONGEST_BYTES)?;
        let all = plain_words(&self.words);
        if all.is_empty() || has_any(&all, OWN_FAULT) || has_any(&all, PASTED) || self.words.starts_with('/') {
            return None;
        }
        let sentences = sentences(&self.words);
        let statements: Vec<String> = sentences
            .iter()
            .filter(|sentence| !sentence.ends_with('?'))
            .map(|sentence| plain_words(sentence))
            .collect();
        let mut opening = all.as_str();
        while let Some(rest) = after_any(opening, FILLERS) {
            opening = rest;
        }
        let opens_with = |phrases| after_any(opening, phrases).is_some_and(|rest| after_any(rest, HARMLESS).is_none());
        // "I don't like that, what else is there?" states something before it asks.
        let lead_ins = sentences.iter().filter(|sentence| sentence.ends_with('?')).filter_map(|it| it.split_once(", "));
        let lead_ins: Vec<String> = lead_ins.map(|(clause, _)| plain_words(clause)).collect();
        let is_advice = |words: &String| has_any(words, ADVICE) && has_any(words, ALTERNATIVES);
        let is_conceded = self.concession().is_some();

        let objects = (opens_with(DENIALS) && !self.is_answer)
            || (opens_with(PROHIBITIONS) && !self.is_answer && !self.edits_before.is_empty())
            || (opens_with(OBJECTIONS) && (is_conceded || !statements.is_empty()))
            || statements.iter().chain(&lead_ins).any(|words| has_any(words, VERDICTS))
            || (statements.iter().any(is_advice) && self.words.len() <= LONGEST_BYTES / 3)
            || (is_conceded && !self.words.contains('?'))
            || matches!(prompt.step, Step::Refusal(_))
                && (!statements.is_empty() || has_any(&all, "instead|can we|can't we"));
        objects.then_some(&self.words)
    }

    pub(super) fn correction(&self, found_at: u32) -> Option<Lesson> {
        let words = self.objection().filter(|words| words.split_whitespace().count() >= FEWEST_WORDS)?.to_owned();
        let Event { line, at, session, .. } = self.prompt.as_ref()?;
        // What the agent changed in answer is surest. It may also have taken a file's change back with git.
        let edits = if self.edits.is_empty() { &self.edits_before } else { &self.edits }.clone();
        let finding = Finding::Correction { words, reply: self.concession().and_then(restated), edits };
        Some(Lesson { finding, session: session.clone(), at: *at, lines: [*line; 2], found_at })
    }

    fn concession(&self) -> Option<&str> {
        self.first_reply.as_deref().filter(|reply| after_any(&plain_words(start_of(reply, 60)), CONCESSIONS).is_some())
    }
}

/// Drops the lines that quote the agent, a diff or a block of code.
fn own_words(typed: &str) -> String {
    let mut is_code = false;
    let is_own = |line: &&str| {
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        !is_code && !is_fence && !line.starts_with(['>', '+'])
    };
    start_of(typed, 4 * LONGEST_BYTES).lines().filter(is_own).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// Returns what the agent says after it has agreed, and before it says what it will do.
fn restated(reply: &str) -> Option<String> {
    let paragraph = reply.split("\n\n").next().unwrap_or(reply);
    let mut said = sentences(paragraph);
    said.truncate(
        said.iter().position(|sentence| after_any(&plain_words(sentence), PLANS).is_some()).unwrap_or(2).min(3),
    );
    let said = said.join(" ");
    let (_, rest) = said.split_once(['.', '!', ',', '-', '—', ':'])?;
    (rest.split_whitespace().count() > FEWEST_WORDS && !rest.ends_with(':')).then(|| rest.trim().to_owned())
}
