//! The PostgreSQL driver. It has one writer at a time, as SQLite does, so the same queries give the same guarantees.

mod address;
mod certificate;
mod link;
mod settings;
mod statement;
mod tls;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use scholion_model::{Code, Error, Result, Time};

use self::address::Address;
use self::link::{CONNECT_PATIENCE, Failure, Link, Reply};
use self::statement::Statement;
use crate::answers::{Questions, Rows};
use crate::database::{Access, Driver, Mode};
use crate::pool::Pool;
use crate::sql::{Row, Value};

const CLOCK: &str = "SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::BIGINT";
const ONLY_WRITER: &str = "SELECT pg_advisory_xact_lock(hashtext('scholion'), hashtext(current_schema()))";
/// A stricter setting, such as waiting for a standby, is left as it is.
const DURABLE: &str =
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
/// A machine that goes to sleep while it writes must not hold up the others for longer than they wait.
const NO_STALLING: &str = "SET LOCAL idle_in_transaction_session_timeout = '30s'";
/// These tables hold what people wrote, or quote it.
const TABLES_WITH_TEXT: &str = "records, anchors, snippets, disputes, confirmations, retirements, conventions, cues, \
                                receipts, tasks, events, checks, checkpoints, sessions";
const MOST_PENDING: usize = 500;

pub(crate) static POOL: Pool<Link> = Pool::new(Duration::from_secs(60));

pub(crate) struct Postgres {
    url: String,
    address: Address,
    access: Access,
    link: RefCell<Option<Link>>,
    /// The link has come from the pool, and has not been heard from since.
    is_untried: Cell<bool>,
    state: RefCell<State>,
    /// These go with the next trip.
    pending: RefCell<Vec<Statement>>,
    /// What the database's clock said, and when.
    clock: Cell<(Time, Instant)>,
}

#[derive(Clone)]
enum State {
    Idle,
    /// The transaction's `BEGIN` is still pending.
    Beginning,
    InTransaction,
    /// PostgreSQL answers a `COMMIT` with success after this, having stored nothing.
    Failed(Error),
}

impl Postgres {
    /// The connection is made by the first statement, which must be [`Driver::has_table`], since that reads the clock.
    pub(crate) fn connect(url: &str, access: Access) -> Result<Self> {
        let (address, link) = (Address::parse(url, &|name| std::env::var(name).ok())?, POOL.take(url));
        Ok(Self {
            url: url.to_owned(),
            address,
            access,
            is_untried: Cell::new(link.is_some()),
            link: RefCell::new(link),
            state: RefCell::new(State::Idle),
            pending: RefCell::default(),
            clock: Cell::new((Time(0), Instant::now())),
        })
    }

    /// Makes one trip with what is pending and then these, and returns the replies to these.
    ///
    /// Outside a transaction, a connection that the server has closed is made again.
    fn send(&self, statements: Vec<Statement>) -> Result<Vec<Reply>> {
        let (mut link, state, mut all) = (self.link.borrow_mut(), self.state.borrow().clone(), self.pending.take());
        let (is_hurried, earlier) = (self.access == Access::Hurried, all.len());
        all.extend(statements);
        let mut attempt = || {
            let patience = match (is_hurried, self.is_untried.take()) {
                (true, _) => Duration::from_millis(700),
                (_, true) => CONNECT_PATIENCE,
                _ => Duration::from_secs(120),
            };
            let open = link.take().map_or_else(|| Link::open(&self.address, is_hurried), Ok)?;
            let result = open.send(&all, patience);
            *link = Some(open).filter(|_| !result.as_ref().is_err_and(Failure::is_lost));
            result
        };
        let result = match state {
            State::Failed(error) => return Err(error),
            State::InTransaction => attempt(),
            State::Idle | State::Beginning => attempt().or_else(|it| if it.was_closed() { attempt() } else { Err(it) }),
        };
        let result = result.map(|mut replies| replies.split_off(earlier)).map_err(|it| it.explain(&self.address));
        if !matches!(state, State::Idle) {
            self.state.replace(result.as_ref().err().cloned().map_or(State::InTransaction, State::Failed));
        }
        result
    }

    fn send_one(&self, statement: Statement) -> Result<Reply> {
        Ok(self.send(vec![statement])?.pop().unwrap_or_default())
    }

    fn script(&self, sql: &str) -> Result<Rows> {
        Ok(self.send_one(Statement::Script(sql.to_owned()))?.rows)
    }

    /// Returns the rows of `sql`.
    fn script_reading_clock(&self, sql: &str) -> Result<Rows> {
        let mut rows = self.script(&format!("{sql}; {CLOCK}"))?;
        let now = if let Some([Value::Text(now)]) = rows.pop().as_deref() { now.parse().ok() } else { None };
        self.clock.set((Time(now.ok_or_else(|| Error::unexpected("the database has no clock"))?), Instant::now()));
        Ok(rows)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let (Some(link), State::Idle) = (self.link.take(), &*self.state.borrow()) {
            POOL.give_back(&self.url, link);
        }
    }
}

impl Driver for Postgres {
    fn begin(&self, mode: Mode) -> Result<()> {
        // A writer must see what was committed while it waited, whatever the database's default is.
        let write = |durability: &str| {
            let wait = if self.access == Access::Hurried { "300ms" } else { "60s" };
            format!("READ COMMITTED; SET LOCAL lock_timeout = '{wait}'; {NO_STALLING}; {durability}; {ONLY_WRITER}")
        };
        let start = match mode {
            Mode::Read => "REPEATABLE READ".to_owned(),
            Mode::Light => write("SET LOCAL synchronous_commit = off"),
            Mode::Durable | Mode::Trial => write(DURABLE),
        };
        let begin = format!("BEGIN ISOLATION LEVEL {start}");
        // Bookkeeping needs neither the lock nor the time before its first statement.
        if mode == Mode::Light {
            self.pending.replace(vec![Statement::Script(begin)]);
            self.state.replace(State::Beginning);
            return Ok(());
        }
        self.script_reading_clock(&begin)?;
        self.state.replace(State::InTransaction);
        Ok(())
    }

    fn end(&self, _: Mode, commit: bool) -> Result<()> {
        let ended = if commit { self.script("COMMIT").map(drop) } else { Ok(()) };
        self.pending.take();
        self.state.replace(State::Idle);
        if (!commit || ended.is_err()) && self.link.borrow().is_some() {
            self.script("ROLLBACK")?;
        }
        ended
    }

    /// Text compares by its bytes, as in SQLite, whatever the database's collation is.
    fn define(&self, sql: &str) -> Result<()> {
        self.script(&sql.replace(" TEXT", r#" TEXT COLLATE "C""#)).map(drop)
    }

    fn execute(&self, sql: &str, args: &[Value]) -> Result<bool> {
        Ok(self.send_one(Statement::new(sql, args))?.has_changed_rows)
    }

    fn change(&self, sql: &str, args: &[Value]) -> Result<()> {
        let may_wait = matches!(*self.state.borrow(), State::Beginning | State::InTransaction);
        if !may_wait || self.pending.borrow().len() >= MOST_PENDING {
            return self.execute(sql, args).map(drop);
        }
        self.pending.borrow_mut().push(Statement::new(sql, args));
        Ok(())
    }

    fn query(&self, sql: &str, args: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.send_one(Statement::new(sql, args))?.rows.into_iter().try_for_each(|row| visit(Row(row.into_iter())))
    }

    fn is_distant(&self) -> bool {
        true
    }

    fn query_all(&self, questions: &Questions) -> Result<Vec<Rows>> {
        let replies = self.send(questions.iter().map(|(sql, lists)| Statement::for_each(sql, lists)).collect())?;
        let mut answers = Vec::new();
        for (lists, reply) in questions.values().zip(replies) {
            let before = answers.len();
            answers.resize(before + lists.len(), Rows::new());
            for mut row in reply.rows.into_iter().map(|row| Row(row.into_iter())) {
                let position: usize = row.take()?;
                answers[before + position - 1].push(row.0.collect());
            }
        }
        Ok(answers)
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = '{name}'");
        Ok(!self.script_reading_clock(&sql)?.is_empty())
    }

    /// A migration is one transaction, and backups are up to whoever runs the database.
    fn prepare_to_migrate(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn check_integrity(&self) -> Result<()> {
        if !self.script("SELECT 1 WHERE current_setting('fsync') = 'off'")?.is_empty() {
            let message = format!("{} has fsync off, so a power cut can damage it", self.location());
            return Err(Error::new(Code::StoreFailed, message, "set fsync = on in postgresql.conf"));
        }
        Ok(())
    }

    /// PostgreSQL passes over a table that is in use or is another user's, and keeps what an older snapshot can see.
    fn scrub(&self) -> Result<Option<&'static str>> {
        let files =
            format!("SELECT pg_relation_filenode(name) FROM unnest('{{{TABLES_WITH_TEXT}}}'::regclass[]) AS name");
        let snapshots = "SELECT 1 FROM pg_stat_activity
                         WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_xmin IS NOT NULL";
        let (before, has_readers) = (self.script(&files)?, !self.script(snapshots)?.is_empty());
        self.script(&format!("VACUUM (FULL, ANALYZE, SKIP_LOCKED) {TABLES_WITH_TEXT}"))?;
        Ok(Some(if has_readers || self.script(&files)?.iter().any(|file| before.contains(file)) {
            "PostgreSQL's data files, since a table is being read or is not yours (its owner should purge again, or run \
             VACUUM FULL); its write-ahead log, statistics and backups; and other machines' indexes until they are next used"
        } else {
            "PostgreSQL's write-ahead log, statistics and backups, and other machines' indexes until they are next used"
        }))
    }

    /// Read again as each transaction but a light one begins.
    fn now(&self) -> Time {
        let (then, at) = self.clock.get();
        Time(then.0 + at.elapsed().as_millis() as i64)
    }

    fn location(&self) -> String {
        self.address.to_string()
    }
}
