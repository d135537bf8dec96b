//! Telling a turn that corrects the agent from one that only asks for more.

use scholion_model::text::sentences;

use super::lesson::{Finding, Lesson};
use crate::event::{Edit, Event, Step};
use crate::words::{after_any, has_any, plain_words, start_of};

/// People start with these before they come to the point.
const FILLERS: &str = "ah|all good|also|hm|hmm|hmmm|oh|ok|okay|please|so|sorry|ugh|um|wait|well|yeah|yes";
const OBJECTIONS: &str =
    "but|i also meant|i mean to|i meant|my point|not like that|not that|not quite|revert|undo|wrong";
const DENIALS: &str = "no|nope";
const PROHIBITIONS: &str = "do not|don't|dont|never|stop";
/// After a denial or a prohibition, these make it a courtesy or a reminder.
const HARMLESS: &str = "forget|idea|mind|need|problem|rush|thanks|worries|worry";
/// These say that the agent was wrong, wherever they stand in a statement.
const VERDICTS: &str = "doesn't work since|doesn't work because|won't work|i don't like|i didn't ask|i didn't want|as i said|\
    i told you|not what i|is not correct|not fully correct|is not right|not true|not fully true|that's wrong|that is wrong|\
    this is wrong|that's not|you shouldn't|you should not|you forgot|you missed|you broke|should still|still not|is still|\
    it's still|are still|on purpose";
/// With one of these, the person says what to do in place of something.
const ADVICE: &str = "should|shouldn't|i'd prefer|i prefer|i would|how about|always|never";
const ALTERNATIVES: &str = "instead|rather than|replace";
/// With one of these, the person lays down how something is to be done.
const OTHER_WAY: &str = "always|avoid|do not|don't|instead|must|never|prefer|rather|should|shouldn't|use|using";
/// A question with one of these proposes something, and does not only ask.
const SUGGESTIONS: &str = "instead|can we|can't we|let's|prefer|better";
/// These are about the order of today's work, and teach nothing.
const ERRANDS: &str = "compact|do it|for now|i'm wondering|this is fine|from here|have a look|i'll|let you know|let's talk|merge conflicts|new pr|patch pr|\
    rebase|separate pr|try again|worry";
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
const BRIEF_BYTES: usize = 300;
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
        let (Step::User(typed) | Step::Refusal { reason: typed, .. }) = &prompt.step else { return Self::default() };
        let latest = if self.edits.is_empty() { &mut self.edits_before } else { &mut self.edits };
        Self {
            words: own_words(typed),
            has_past: self.has_past || self.has_worked || matches!(prompt.step, Step::Refusal { .. }),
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

    /// Returns the person's words if they say that the agent was wrong, however briefly. They start at the sentence
    /// that says so.
    pub(super) fn objection(&self) -> Option<String> {
        let prompt = self.prompt.as_ref().filter(|_| self.has_past && self.words.len() <= LONGEST_BYTES)?;
        let all = plain_words(&self.words);
        if all.is_empty() || has_any(&all, OWN_FAULT) || has_any(&all, PASTED) || self.words.starts_with('/') {
            return None;
        }
        let sentences = sentences(&self.words);
        let has_statement = sentences.iter().any(|sentence| !sentence.contains('?'));
        let mut opening = all.as_str();
        while let Some(rest) = after_any(opening, FILLERS) {
            opening = rest;
        }
        let opens_with = |phrases| after_any(opening, phrases).is_some_and(|rest| after_any(rest, HARMLESS).is_none());
        let (is_conceded, is_brief) = (self.concession().is_some(), self.words.len() <= BRIEF_BYTES);
        // Someone who stops a command often only wants to do something else first.
        let is_refusal = match prompt.step {
            Step::Refusal { is_of_change: true, .. } => !self.words.contains('?') || has_any(&all, SUGGESTIONS),
            Step::Refusal { .. } => has_any(&all, OTHER_WAY) && (has_statement || has_any(&all, "instead")),
            _ => false,
        };
        let objects_at_once = (opens_with(DENIALS) && (!self.is_answer || is_conceded))
            || (opens_with(PROHIBITIONS) && !self.is_answer && !self.edits_before.is_empty())
            || (opens_with(OBJECTIONS) && (is_conceded || has_statement))
            // Agents agree just as readily with a review that was pasted in, and those are long.
            || (is_conceded && is_brief && !self.words.contains('?'))
            || is_refusal;
        let objects = |sentence: &&str| {
            // "I don't like that, what else is there?" states something before it asks.
            let stated = if sentence.ends_with('?') {
                sentence.split_once(", ").map_or("", |(clause, _)| clause)
            } else {
                sentence
            };
            let words = plain_words(stated);
            has_any(&words, VERDICTS) || (is_brief && has_any(&words, ADVICE) && has_any(&words, ALTERNATIVES))
        };
        let first = if objects_at_once { 0 } else { sentences.iter().position(objects)? };
        // The sentence before is what "this" or "it" stands for.
        Some(sentences[if is_brief { 0 } else { first.saturating_sub(1) }..].join(" "))
    }

    /// Returns the objection as a lesson, if it could mean something to an agent that was not there.
    pub(super) fn correction(&self, found_at: u32) -> Option<Lesson> {
        let words = self.objection()?;
        let (plain, reply) = (plain_words(&words), self.concession().and_then(restated));
        let is_about_now = has_any(&plain, ERRANDS) || plain.ends_with(" first");
        // A doubt that is put as a question is a lesson only if it proposes something, or the agent gives way.
        let is_doubt = sentences(&words).iter().all(|it| it.ends_with('?'))
            && plain.starts_with("but ")
            && !has_any(&plain, SUGGESTIONS);
        if words.split_whitespace().count() < FEWEST_WORDS || ((is_about_now || is_doubt) && reply.is_none()) {
            return None;
        }
        let Event { line, at, session, .. } = self.prompt.as_ref()?;
        // What the agent changed in answer is surest. It may also have taken a file's change back with git.
        let edits = if self.edits.is_empty() { &self.edits_before } else { &self.edits }.clone();
        // With no code to show what it is about, it must state a rule, or the agent must have said what it means.
        if edits.is_empty() && reply.is_none() && !has_any(&plain, OTHER_WAY) {
            return None;
        }
        let finding = Finding::Correction { words, reply, edits };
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
    let (_, rest) = paragraph.split_once(['.', '!', ',', '-', '—', ':'])?;
    let is_reason = |sentence: &&str| after_any(&plain_words(sentence), PLANS).is_none() && !sentence.ends_with(':');
    let said = sentences(rest).into_iter().take_while(is_reason).take(2).collect::<Vec<_>>().join(" ");
    (said.split_whitespace().count() > FEWEST_WORDS).then_some(said)
}
