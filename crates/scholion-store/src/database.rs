//! One way to run a query, whichever database is behind it.

use std::cell::{Cell, RefCell};

use scholion_model::{Result, Time};

use crate::answers::{Answers, Questions, Rows};
use crate::sql::{FromValue, Row, Value};

/// Reading ahead stops after so many trips, and what is still unknown then is asked when it is needed.
const MOST_ROUNDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Waits for other writers.
    Patient,
    /// Waits for them only a moment.
    Hurried,
    /// This is for a folder that cannot be written.
    ReadOnly,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Read,
    Light,
    Durable,
    Trial,
}

/// What differs between the databases.
pub(crate) trait Driver {
    /// Any mode but `Read` waits until it is the only writer.
    fn begin(&self, mode: Mode) -> Result<()>;
    /// Leaves no transaction open, even if it fails.
    fn end(&self, mode: Mode, commit: bool) -> Result<()>;
    /// Runs statements that define tables.
    fn define(&self, sql: &str) -> Result<()>;
    /// Returns whether any row changed.
    fn execute(&self, sql: &str, args: &[Value]) -> Result<bool>;
    fn query(&self, sql: &str, args: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;
    /// Like `execute`, but inside a transaction it may wait for the next trip, which then reports its failure.
    fn change(&self, sql: &str, args: &[Value]) -> Result<()> {
        self.execute(sql, args).map(drop)
    }
    /// Returns whether each query is a trip over a network.
    fn is_distant(&self) -> bool {
        false
    }
    /// Returns the rows for each list of arguments of each query, in their order. A distant database takes one trip.
    fn query_all(&self, _: &Questions) -> Result<Vec<Rows>> {
        Ok(Vec::new())
    }
    fn has_table(&self, name: &str) -> Result<bool>;
    /// `version` is 0 for a new store.
    fn prepare_to_migrate(&self, version: usize) -> Result<()>;
    fn check_integrity(&self) -> Result<()>;
    /// Clears deleted text from the disk. Returns where some may remain.
    fn scrub(&self) -> Result<Option<&'static str>>;
    fn now(&self) -> Time;
    /// Returns where the store is, without any password.
    fn location(&self) -> String;
}

pub(crate) struct Database {
    pub(crate) driver: Box<dyn Driver>,
    transaction: Cell<Option<Mode>>,
    /// It is set while answers are remembered.
    answers: RefCell<Option<Answers>>,
    pub(crate) has_written: Cell<bool>,
}

impl Database {
    pub(crate) fn over(driver: impl Driver + 'static) -> Self {
        Self {
            driver: Box::new(driver),
            transaction: Cell::new(None),
            answers: RefCell::new(None),
            has_written: Cell::new(false),
        }
    }

    /// A transaction inside another one is part of it.
    pub(crate) fn transaction<T>(&self, mode: Mode, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // Remembered answers do not change, so a transaction around them would only add trips.
        if self.transaction.get().is_some() || (mode == Mode::Read && self.is_remembering()) {
            return work();
        }
        self.transaction.set(Some(mode));
        // The time that a write takes to begin is the wait for other writers.
        let result = logged("BEGIN").in_scope(|| self.driver.begin(mode)).and_then(|()| work());
        let commit = result.is_ok() && mode != Mode::Trial;
        let ended = logged(if commit { "COMMIT" } else { "ROLLBACK" }).in_scope(|| self.driver.end(mode, commit));
        self.transaction.set(None);
        self.has_written.set(self.has_written.get() || (commit && mode != Mode::Read));
        result.and_then(|value| ended.map(|()| value))
    }

    /// Returns whether any row changed.
    pub(crate) fn execute(&self, sql: &str, args: &[Value]) -> Result<bool> {
        let _span = logged(sql).entered();
        self.answers.borrow_mut().iter_mut().for_each(|answers| answers.forget_changed_by(sql));
        self.driver.execute(sql, args)
    }

    /// Like [`Self::execute`], for a caller that need not know what changed.
    pub(crate) fn change(&self, sql: &str, args: &[Value]) -> Result<()> {
        let _span = logged(sql).entered();
        self.answers.borrow_mut().iter_mut().for_each(|answers| answers.forget_changed_by(sql));
        self.driver.change(sql, args)
    }

    /// Runs `work` with each of a distant database's answers remembered, until it writes to that table.
    pub(crate) fn remembering<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.driver.is_distant() || self.answers.borrow().is_some() {
            return work();
        }
        self.answers.replace(Some(Answers::default()));
        let result = work();
        self.answers.take();
        result
    }

    /// A writer must see what is there now, so nothing that is remembered counts inside its transaction.
    pub(crate) fn is_remembering(&self) -> bool {
        self.answers.borrow().is_some() && self.transaction.get().is_none_or(|mode| mode == Mode::Read)
    }

    pub(crate) fn forget_answers(&self) {
        self.answers.borrow_mut().iter_mut().for_each(|answers| *answers = Answers::default());
    }

    /// Gets in a few trips all that `reads` asks. It is run several times, and at first finds every answer empty.
    pub(crate) fn read_ahead(&self, reads: impl Fn() -> Result<()>) -> Result<()> {
        if !self.is_remembering() {
            return Ok(());
        }
        if let Some(outer) = self.set_to_ask(None) {
            self.set_to_ask(Some(outer));
            return reads();
        }
        for _ in 0..MOST_ROUNDS {
            self.set_to_ask(Some(Questions::new()));
            // An empty answer may well make it fail. A real fault comes again when the answer is needed.
            let _ = reads();
            let questions = self.set_to_ask(None).unwrap_or_default();
            if questions.is_empty() {
                break;
            }
            let answered = logged("read ahead").in_scope(|| self.driver.query_all(&questions))?;
            let each = questions.iter().flat_map(|(sql, lists)| lists.iter().map(move |args| (sql, args)));
            if let Some(answers) = &mut *self.answers.borrow_mut() {
                each.zip(answered).for_each(|((sql, args), rows)| answers.add(sql, args, rows));
            }
        }
        Ok(())
    }

    /// Runs `work` with true answers, even in the middle of reading ahead.
    pub(crate) fn in_earnest<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.set_to_ask(None);
        let result = work();
        self.set_to_ask(outer);
        result
    }

    fn set_to_ask(&self, questions: Option<Questions>) -> Option<Questions> {
        self.answers.borrow_mut().as_mut().and_then(|answers| std::mem::replace(&mut answers.to_ask, questions))
    }

    fn remembered(&self, sql: &str, args: &[Value]) -> Result<Rows> {
        if let Some(rows) = self.answers.borrow_mut().as_mut().and_then(|answers| answers.get(sql, args)) {
            return Ok(rows);
        }
        let (_span, mut rows) = (logged(sql).entered(), Rows::new());
        self.driver.query(sql, args, &mut |row| {
            rows.push(row.0.collect());
            Ok(())
        })?;
        self.answers.borrow_mut().iter_mut().for_each(|answers| answers.add(sql, args, rows.clone()));
        Ok(rows)
    }

    pub(crate) fn insert(&self, (sql, args): (String, Vec<Value>)) -> Result<bool> {
        self.execute(&sql, &args)
    }

    pub(crate) fn rows<T>(&self, sql: &str, args: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        if self.is_remembering() {
            return self.remembered(sql, args)?.into_iter().map(|row| read(&mut Row(row.into_iter()))).collect();
        }
        let _span = logged(sql).entered();
        let mut found = Vec::new();
        self.driver.query(sql, args, &mut |mut row| read(&mut row).map(|item| found.push(item)))?;
        Ok(found)
    }

    pub(crate) fn row<T>(&self, sql: &str, args: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.rows(sql, args, read)?.into_iter().next())
    }

    /// Returns the first column of the first row; `None` for no row or for NULL.
    pub(crate) fn value<T: FromValue>(&self, sql: &str, args: &[Value]) -> Result<Option<T>> {
        Ok(self.row(sql, args, Row::take::<Option<T>>)?.flatten())
    }
}

/// Only the statement is logged, and never the values that are bound to it.
fn logged(sql: &str) -> tracing::Span {
    tracing::debug_span!("sql", statement = scholion_model::text::one_line(sql))
}
