//! One way to run a query, whichever database is behind it.

use std::cell::Cell;

use scholion_model::{Result, Time};

use crate::sql::{FromValue, Row, Value};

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
    in_transaction: Cell<bool>,
    pub(crate) has_written: Cell<bool>,
}

impl Database {
    pub(crate) fn over(driver: impl Driver + 'static) -> Self {
        Self { driver: Box::new(driver), in_transaction: Cell::new(false), has_written: Cell::new(false) }
    }

    /// A transaction inside another one is part of it.
    pub(crate) fn transaction<T>(&self, mode: Mode, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.in_transaction.replace(true) {
            return work();
        }
        // The time that a write takes to begin is the wait for other writers.
        let result = logged("BEGIN").in_scope(|| self.driver.begin(mode)).and_then(|()| work());
        let commit = result.is_ok() && mode != Mode::Trial;
        let ended = logged(if commit { "COMMIT" } else { "ROLLBACK" }).in_scope(|| self.driver.end(mode, commit));
        self.in_transaction.set(false);
        self.has_written.set(self.has_written.get() || (commit && mode != Mode::Read));
        result.and_then(|value| ended.map(|()| value))
    }

    /// Returns whether any row changed.
    pub(crate) fn execute(&self, sql: &str, args: &[Value]) -> Result<bool> {
        let _span = logged(sql).entered();
        self.driver.execute(sql, args)
    }

    /// Like [`Self::execute`], for a caller that need not know what changed.
    pub(crate) fn change(&self, sql: &str, args: &[Value]) -> Result<()> {
        self.execute(sql, args).map(drop)
    }

    pub(crate) fn insert(&self, (sql, args): (String, Vec<Value>)) -> Result<bool> {
        self.execute(&sql, &args)
    }

    pub(crate) fn rows<T>(&self, sql: &str, args: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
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
