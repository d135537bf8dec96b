//! Records as one reader sees them: against its files, and from its task or branch.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use scholion_code::View;
use scholion_model::{
    Anchor, AnchorSpec, Freshness, Kind, Record, Result, Retirement, Task, TaskState, Time, Unseen, short,
};
use scholion_pack::{ShownRecord, ShownRetirement};

use crate::context::Context;
use crate::records::code_now::{code_now, excerpt};
use crate::records::corrections;
use crate::records::history::History;
use crate::records::moves::MoveFinder;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// The branch of a record that came from a task on another machine starts with this.
pub(crate) const TASK_BRANCH: &str = "task:";
/// An observation is old once the repo has a record that was written this much later.
pub(crate) const OLD_AFTER_SECS: i64 = 90 * 24 * 3600;

pub(crate) struct Reader<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) working_copy: &'a WorkingCopy,
    pub(crate) files: &'a Files<'a>,
    pub(crate) moves: MoveFinder<'a>,
    history: History<'a>,
    /// This is when the repo's newest record was written.
    latest: OnceCell<Time>,
    /// The answers are keyed by branch and commit.
    landed: RefCell<BTreeMap<[Option<String>; 2], bool>>,
}

/// Where an anchor's code is now, or where it was if it is gone.
pub(crate) struct Located {
    pub(crate) spec: AnchorSpec,
    /// Code that cannot be seen counts as fresh.
    pub(crate) freshness: Freshness,
    pub(crate) unseen: Option<Unseen>,
}

impl Located {
    fn at(spec: AnchorSpec, freshness: Freshness) -> Self {
        Self { spec, freshness, unseen: None }
    }

    fn unseen(anchor: &Anchor, unseen: Unseen) -> Self {
        Self { spec: anchor.spec(), freshness: Freshness::Fresh, unseen: Some(unseen) }
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(cx: &'a Context, working_copy: &'a WorkingCopy, files: &'a Files<'a>) -> Self {
        Self {
            cx,
            working_copy,
            files,
            moves: MoveFinder::new(cx, working_copy, files),
            history: History::new(cx, working_copy, files),
            latest: OnceCell::new(),
            landed: RefCell::default(),
        }
    }

    /// Spares making a second view of the same files.
    pub(crate) fn sharing(mut self, view: &'a View<'a>) -> Self {
        self.moves.shared_view = Some(view);
        self
    }

    /// Shows a record that was written a moment ago, of which nothing can be in doubt.
    pub(crate) fn show_new(cx: &Context, record: &Record, task: Option<&Task>) -> Result<ShownRecord> {
        Ok(ShownRecord {
            id: cx.store.record_label(&record.id)?,
            kind: record.kind,
            summary: record.summary.clone(),
            body: record.body.clone(),
            anchors: record.anchors.iter().map(Anchor::to_string).collect(),
            main_anchor: 0,
            freshness: Freshness::Fresh,
            author: record.author.clone(),
            authenticated: record.authenticated,
            task: task.map(|task| task.slug.clone()),
            branch: record.branch.clone(),
            not_on_trunk: None,
            only_on_trunk: false,
            unseen: None,
            unseen_anchors: Vec::new(),
            repeated: false,
            source: record.source.clone(),
            error: record.error.clone(),
            created_at: record.created_at,
            observed_at: record.observed_at,
            dated: false,
            supersedes: record.supersedes.as_ref().map(|id| cx.store.record_label(id)).transpose()?,
            superseded_by: None,
            retired: None,
            disputes: Vec::new(),
            verdict: record.verdict,
            captured: record.captured.clone().filter(|captured| !captured.is_confirmed),
        })
    }

    pub(crate) fn show(&self, record: &Record) -> Result<ShownRecord> {
        self.show_at(record, &self.locate(record)?)
    }

    /// `places` is what [`Self::locate`] gave.
    pub(crate) fn show_at(&self, record: &Record, places: &[Located]) -> Result<ShownRecord> {
        let (store, task) = (&self.cx.store, self.task_of(record)?);
        let freshness = Freshness::of_all(&places.iter().map(|located| located.freshness).collect::<Vec<_>>());
        Ok(ShownRecord {
            anchors: places.iter().map(|located| located.spec.to_string()).collect(),
            freshness,
            dated: self.is_dated(record)?,
            not_on_trunk: self.unlanded_work(record, task.as_ref())?,
            only_on_trunk: places.iter().any(|located| located.unseen == Some(Unseen::OnTrunk)),
            unseen: places.iter().find_map(|located| located.unseen),
            unseen_anchors: places.iter().filter(|it| it.unseen.is_some()).map(|it| it.spec.to_string()).collect(),
            superseded_by: store
                .superseded_by(&record.id, self.working_copy.task_id())?
                .map(|id| store.record_label(&id))
                .transpose()?,
            retired: store
                .retirement_of(&record.id)?
                .map(|Retirement { author, reason, created_at, .. }| ShownRetirement { author, reason, created_at }),
            disputes: corrections::shown_disputes(self.cx, record)?,
            ..Self::show_new(self.cx, record, task.as_ref())?
        })
    }

    /// Returns where each anchor's code is now.
    pub(crate) fn locate(&self, record: &Record) -> Result<Vec<Located>> {
        let task = self.task_of(record)?;
        record.anchors.iter().map(|anchor| self.locate_in(record, task.as_ref(), anchor)).collect()
    }

    /// Returns a text that changes whenever the code at these places does.
    pub(crate) fn code_at(&self, places: &[Located]) -> Result<String> {
        let mut code = String::new();
        for Located { spec, .. } in places {
            code += &format!("{spec} {:?}\n", excerpt(self.files, spec)?.map(|excerpt| excerpt.fingerprint));
        }
        Ok(code)
    }

    fn locate_in(&self, record: &Record, task: Option<&Task>, anchor: &Anchor) -> Result<Located> {
        let (state, is_decision) = (task.map(|task| task.state), record.kind == Kind::Decision);
        let landed = is_decision && state == Some(TaskState::Merged);
        let located = self.locate_anchor(anchor, landed)?;
        if located.freshness <= Freshness::Moved {
            let may_be_at_base =
                is_decision && !landed && located.freshness == Freshness::Fresh && located.unseen.is_none();
            let is_taken_back = may_be_at_base
                && anchor.earlier.iter().chain([anchor]).any(Anchor::is_on_a_change)
                && self.in_place(anchor, true)?.freshness != Freshness::Fresh
                && self.history.is_taken_back(record, task, anchor)?;
            return Ok(if is_taken_back { Located::at(located.spec, Freshness::Changed) } else { located });
        }
        let lacks_new_code = anchor.base.is_none() && located.freshness == Freshness::Gone;
        // Code that a dead end added is meant to be missing: the reader has the base.
        if lacks_new_code
            && record.kind == Kind::Attempt
            && (!record.diff.is_empty() || state == Some(TaskState::Abandoned))
        {
            return Ok(Located::at(located.spec, Freshness::Fresh));
        }
        Ok(match self.history.whereabouts(record, task, anchor)? {
            Some(unseen) => Located::unseen(anchor, unseen),
            None if lacks_new_code && self.unlanded_work(record, task)?.is_some() => {
                Located::unseen(anchor, Unseen::OnAnotherBranch)
            }
            None => located,
        })
    }

    /// Finds one anchor's code in the reader's files, without asking whether it has ever reached them.
    pub(crate) fn locate_anchor(&self, anchor: &Anchor, landed: bool) -> Result<Located> {
        let mut best = self.in_place(anchor, landed)?;
        if best.freshness == Freshness::Changed {
            best = self.among_namesakes(anchor, best)?;
        }
        if best.freshness != Freshness::Gone {
            return Ok(best);
        }
        if let Some(unseen) = self.files.why_unseen(&anchor.path)? {
            return Ok(Located::unseen(anchor, unseen));
        }
        let anchor = &Anchor { base: anchor.base.clone().filter(|_| !landed), ..anchor.clone() };
        if let Some(name) = &anchor.symbol {
            return Ok(self
                .moves
                .of_symbol(anchor, name)?
                .map_or(best, |(spec, freshness)| Located::at(spec, freshness)));
        }
        let Some(path) = self.moves.of_file(anchor)? else { return Ok(best) };
        let there = self.in_place(&Anchor { path, earlier: Vec::new(), ..anchor.clone() }, landed)?;
        Ok(Located::at(there.spec, there.freshness.max(Freshness::Moved)))
    }

    /// Judges the code that is where the anchor says, or where it said before a confirmation.
    fn in_place(&self, anchor: &Anchor, landed: bool) -> Result<Located> {
        let judge = |anchor: &Anchor| -> Result<Located> {
            let now = code_now(self.cx, self.files, anchor)?;
            let spec = AnchorSpec { line: now.line.or(anchor.line), ..anchor.spec() };
            Ok(Located::at(spec, anchor.freshness(&now.fingerprints, landed)))
        };
        let mut best = judge(anchor)?;
        // Code that the record was taken off says nothing to a reader who has the code that it is on now.
        let is_gone = best.freshness == Freshness::Gone;
        let counts = |earlier: &&Anchor| is_gone || (&earlier.path, &earlier.symbol) == (&anchor.path, &anchor.symbol);
        for earlier in anchor.earlier.iter().rev().filter(counts) {
            best = std::cmp::min_by_key(best, judge(earlier)?, |located| located.freshness);
        }
        Ok(best)
    }

    /// What has the anchor's name now may be another overload, or a field that is named like the method.
    fn among_namesakes(&self, anchor: &Anchor, changed: Located) -> Result<Located> {
        if changed.spec.path != anchor.path || changed.spec.symbol != anchor.symbol {
            return Ok(changed);
        }
        Ok(match self.moves.among_namesakes(anchor, &changed.spec)? {
            Some(spec) => Located::at(spec, Freshness::Changed),
            None => Located::at(changed.spec, Freshness::Gone),
        })
    }

    /// A pack must not depend on the clock, so age is measured from the newest record.
    fn is_dated(&self, record: &Record) -> Result<bool> {
        // With no code to go stale, only its date can show that a note is over.
        if record.anchors.is_empty() && matches!(record.kind, Kind::Note | Kind::Intent) {
            return Ok(true);
        }
        if self.latest.get().is_none() {
            let (store, repo_id) = (&self.cx.store, &self.working_copy.repo.id);
            let newest = store.record_at(repo_id, store.record_count(repo_id)?.saturating_sub(1))?;
            let _ = self.latest.set(newest.map_or(record.created_at, |newest| newest.record.created_at));
        }
        let latest = self.latest.get().map_or(record.created_at, |latest| record.created_at.max(*latest));
        Ok(record.observed_at.plus_secs(OLD_AFTER_SECS) < latest)
    }

    fn task_of(&self, record: &Record) -> Result<Option<Task>> {
        record.task_id.as_ref().map_or(Ok(None), |id| self.cx.store.task(id))
    }

    fn unlanded_work(&self, record: &Record, task: Option<&Task>) -> Result<Option<String>> {
        if let Some(task) = task {
            let is_own = self.working_copy.task.as_ref().is_some_and(|own| own.id == task.id);
            let state = if task.state == TaskState::Abandoned { "abandoned task" } else { "task" };
            return Ok((!is_own && task.state != TaskState::Merged).then(|| format!("{state} {}", task.slug)));
        }
        let is_own = match &record.branch {
            Some(name) => self.working_copy.branch_names().contains(name),
            None => {
                self.working_copy.task.is_none()
                    && self.working_copy.status.branch.is_none()
                    && record.head == self.working_copy.status.head
            }
        };
        if record.base.is_none() || is_own || self.has_landed(record)? {
            return Ok(None);
        }
        Ok(Some(match &record.branch {
            Some(branch) => branch
                .strip_prefix(TASK_BRANCH)
                .map_or(scholion_model::record::describe_branch(branch), |id| format!("task {id} on another machine")),
            None => format!("work on top of {}", short(record.head.as_deref().unwrap_or(""))),
        }))
    }

    /// Whether trunk has the branch's commits or, after a squash, the code that the record was written about.
    fn has_landed(&self, record: &Record) -> Result<bool> {
        let checkout = &self.working_copy.checkout;
        let Some(trunk) = self.history.trunk()? else { return Ok(false) };
        let key = [record.branch.clone(), record.head.clone()];
        if !self.landed.borrow().contains_key(&key) {
            let tip = record
                .branch
                .as_ref()
                .filter(|branch| !branch.starts_with(TASK_BRANCH))
                .map(|branch| checkout.tip_of(branch))
                .transpose()?
                .flatten()
                .or(record.head.clone());
            let landed =
                tip.filter(|tip| Some(tip) != record.base.as_ref()).map(|tip| checkout.is_ancestor(&tip, trunk));
            self.landed.borrow_mut().insert(key.clone(), landed.transpose()?.unwrap_or(false));
        }
        if self.landed.borrow().get(&key) == Some(&true) {
            return Ok(true);
        }
        let edited = record.anchors.iter().find(|anchor| anchor.written.is_some() && anchor.is_on_a_change());
        edited.map_or(Ok(false), |edited| self.history.holds(trunk, edited))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::draft::NewRecord;
    use crate::testing::Scratch;

    const TOTAL: &str = "def total(lines):\n    return sum(line.price * line.count for line in lines)\n";

    #[test]
    fn a_record_follows_its_code_and_says_what_became_of_it() {
        let repo = Scratch::with(&[("cart.py", TOTAL), ("fees.py", "")]);
        let (kind, summary, anchors) = ("note".into(), "Sums in cents".into(), vec!["cart.py:total".into()]);
        let record = repo.record(NewRecord { kind, summary, anchors, ..NewRecord::default() });
        for (cart, fees, freshness, anchor) in [
            (format!("import os\n\n\n{TOTAL}"), "", Freshness::Fresh, "cart.py:total"),
            (TOTAL.replace(" * ", "*"), "", Freshness::Fresh, "cart.py:total"),
            (TOTAL.replace(" * ", " + "), "", Freshness::Changed, "cart.py:total"),
            (TOTAL.replace("total", "subtotal"), "", Freshness::Moved, "cart.py:subtotal"),
            (String::new(), TOTAL, Freshness::Moved, "fees.py:total"),
            (String::new(), "", Freshness::Gone, "cart.py:total"),
        ] {
            repo.write(&[("cart.py", &cart), ("fees.py", fees)]);
            let cx = repo.context("codex");
            let working_copy = repo.working_copy(&cx);
            let files = Files::on_disk(&working_copy.checkout, None);
            let shown = Reader::new(&cx, &working_copy, &files).show(&record).unwrap();
            assert_eq!((shown.freshness, &*shown.anchors[0]), (freshness, anchor), "{cart}");
        }
    }
}
