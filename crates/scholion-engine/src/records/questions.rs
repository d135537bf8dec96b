//! The questions that handoffs ask. Each is open, through later handoffs, until a record answers it.

use std::collections::BTreeSet;

use scholion_code::fingerprint_bytes;
use scholion_model::{Record, Result, Task, short};

use crate::context::Context;
use crate::context::version::Version;
use crate::records::{handoffs, lookup};
use crate::repos::working_copy::WorkingCopy;

/// A branch's handoffs are followed back this far.
const MOST_HANDOFFS: usize = 100;

#[derive(Clone)]
pub(crate) struct Question {
    /// It comes of the handoff's id and the question's place in it, so it is the same on every machine.
    pub(crate) id: String,
    pub(crate) text: String,
    pub(crate) handoff: Record,
    pub(crate) answer: Option<Record>,
}

impl Question {
    pub(crate) fn label(&self) -> String {
        format!("que:{}", short(&self.id))
    }
}

pub(crate) fn version(question_id: &str, answer: Option<&Record>) -> Version {
    Version::of(&format!("{question_id} {:?}", answer.map(|answer| &answer.id)), None)
}

pub(crate) fn asked_in(handoff: &Record) -> Vec<Question> {
    let texts = handoff.handoff.iter().flat_map(|parts| parts.each_question());
    let question = |(position, text): (usize, &str)| {
        let id = fingerprint_bytes(format!("{} {position}", handoff.id).as_bytes());
        Question { id, text: text.to_owned(), handoff: handoff.clone(), answer: None }
    };
    texts.enumerate().map(question).collect()
}

/// Returns the questions of the working copy's task or branch, the oldest first. `standing` are its handoffs.
pub(crate) fn of_work(cx: &Context, working_copy: &WorkingCopy, standing: &[Record]) -> Result<Vec<Question>> {
    working_copy.task.as_ref().map_or_else(|| of_branch(cx, standing), |task| of_task(cx, task))
}

pub(crate) fn of_task(cx: &Context, task: &Task) -> Result<Vec<Question>> {
    let mut all = cx.store.task_handoffs(&task.id)?;
    let last = all.last().filter(|_| !task.state.is_finished()).map(|last| last.id.clone());
    all.retain(|handoff| keeps_its_questions(handoff) || Some(&handoff.id) == last.as_ref());
    let mut questions = with_answers(cx, &all)?;
    // A decision that starts with the task's name is an answer, if there was only one question that it can be to.
    if questions.iter().any(|question| question.answer.is_none())
        && let Some(decision) = lookup::addressed_to(cx, task)?.first()
    {
        let decided_at = decision.record.created_at;
        let was_open = |question: &Question| {
            question.handoff.created_at <= decided_at
                && question.answer.as_ref().is_none_or(|answer| answer.created_at > decided_at)
        };
        if questions.iter().filter(|question| was_open(question)).count() == 1 {
            questions.retain(|question| question.answer.is_some() || !was_open(question));
        }
    }
    Ok(questions)
}

/// Returns the questions of these handoffs and of those that they replaced.
pub(crate) fn of_branch(cx: &Context, standing: &[Record]) -> Result<Vec<Question>> {
    let (mut all, mut seen) = (standing.to_vec(), BTreeSet::from_iter(standing.iter().map(|it| it.id.clone())));
    let mut read = 0;
    while read < all.len().min(MOST_HANDOFFS) {
        let handoff = all[read].clone();
        for id in handoff.supersedes.iter().chain(handoff.handoff.iter().flat_map(|parts| &parts.beside)) {
            if seen.insert(id.clone()) {
                all.extend(cx.store.record(id)?.filter(keeps_its_questions));
            }
        }
        read += 1;
    }
    all.sort_by_key(|handoff| handoff.created_at);
    with_answers(cx, &all)
}

/// Returns the questions of every local branch, and of this checkout if its `HEAD` is detached.
pub(crate) fn of_branches(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<Question>> {
    let (checkout, mut names) = (&working_copy.checkout, BTreeSet::new());
    let left_on: BTreeSet<_> =
        cx.store.branch_handoffs(&working_copy.repo.id, handoffs::MOST_READ)?.into_iter().map(|it| it.branch).collect();
    for name in left_on {
        match name {
            Some(name) if !checkout.has_branch(&name)? => names.extend(checkout.renamed_branch(&name)?.map(Some)),
            name => _ = names.insert(name),
        }
    }
    let of_name = |name: &Option<String>| of_branch(cx, &handoffs::on_branch(cx, working_copy, name.as_deref())?);
    let mut found = names.iter().map(of_name).collect::<Result<Vec<_>>>()?.concat();
    if !working_copy.jj_changes.is_empty() {
        let mut on_changes = of_branch(cx, &handoffs::standing(cx, working_copy)?)?;
        on_changes.retain(|question| found.iter().all(|known| known.id != question.id));
        found.extend(on_changes);
    }
    Ok(found)
}

/// Before questions had ids, the next handoff ended them. Those stay ended.
fn keeps_its_questions(handoff: &Record) -> bool {
    handoff.handoff.as_ref().is_some_and(|parts| parts.machine.is_some())
}

/// A question that is asked again before it has an answer is still the first one.
fn with_answers(cx: &Context, handoffs: &[Record]) -> Result<Vec<Question>> {
    let mut questions: Vec<Question> = Vec::new();
    for handoff in handoffs {
        let asked = asked_in(handoff);
        if asked.is_empty() || cx.store.retirement_of(&handoff.id)?.is_some() {
            continue;
        }
        for question in asked {
            let was_open =
                |earlier: &Question| earlier.answer.as_ref().is_none_or(|it| it.created_at >= handoff.created_at);
            if !questions.iter().any(|earlier| earlier.text.eq_ignore_ascii_case(&question.text) && was_open(earlier)) {
                questions.push(Question { answer: cx.store.answer_to(&question.id)?, ..question });
            }
        }
    }
    Ok(questions)
}
