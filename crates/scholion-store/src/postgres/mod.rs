//! The PostgreSQL driver. It has one writer at a time, as SQLite does, so the same queries give the same guarantees.

mod address;
mod link;
mod tls;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use scholion_model::{Code, Error, Result, Time};
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::{ToSql, Type};

use self::address::Address;
use self::link::{Failure, Link};
use crate::database::{Access, Driver, Mode};
use crate::sql::{Row, Value};

const CLOCK: &str = "SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000)::BIGINT";
const ONLY_WRITER: &str = "SELECT pg_advisory_xact_lock(hashtext('scholion'), hashtext(current_schema()))";
/// A stricter setting, such as waiting for a standby, is left as it is.
const DURABLE: &str =
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
/// A machine that goes to sleep while it writes must not hold up the others for longer than they wait.
const NO_STALLING: &str = "SET LOCAL idle_in_transaction_session_timeout = '30s'";
/// PostgreSQL stores no NUL, so this noncharacter and a digit stand for one, or for itself.
const ESCAPE: char = '\u{ffff}';

pub(crate) struct Postgres {
    address: Address,
    access: Access,
    link: RefCell<Option<Link>>,
    state: RefCell<State>,
    /// What the database's clock said, and when.
    clock: Cell<(Time, Instant)>,
}

#[derive(Clone)]
enum State {
    Idle,
    InTransaction,
    /// PostgreSQL answers a `COMMIT` with success after this, having stored nothing.
    Failed(Error),
}

impl Postgres {
    pub(crate) fn connect(url: &str, access: Access) -> Result<Self> {
        let (link, state, clock) =
            (RefCell::new(None), RefCell::new(State::Idle), Cell::new((Time(0), Instant::now())));
        let db = Self { address: Address::parse(url)?, access, link, state, clock };
        db.run_reading_clock(CLOCK).map(|()| db)
    }

    /// Outside a transaction, a connection that the server has closed is made again.
    fn run<T>(&self, work: impl Fn(&mut Link, Duration) -> Result<T, Failure>) -> Result<T> {
        let (mut link, state) = (self.link.borrow_mut(), self.state.borrow().clone());
        let is_hurried = self.access == Access::Hurried;
        let patience = Duration::from_millis(if is_hurried { 700 } else { 120_000 });
        let mut attempt = || {
            let mut open = link.take().map_or_else(|| Link::open(&self.address, is_hurried), Ok)?;
            let result = work(&mut open, patience);
            *link = Some(open).filter(|_| !result.as_ref().is_err_and(Failure::is_lost));
            result
        };
        match state {
            State::Failed(error) => Err(error),
            State::InTransaction => attempt().map_err(|failure| {
                let error = failure.explain(&self.address);
                self.state.replace(State::Failed(error.clone()));
                error
            }),
            State::Idle => attempt()
                .or_else(|failure| if failure.was_closed() { attempt() } else { Err(failure) })
                .map_err(|failure| failure.explain(&self.address)),
        }
    }

    fn script(&self, sql: &str) -> Result<Vec<SimpleQueryMessage>> {
        self.run(|link, patience| link.script(sql, patience))
    }

    /// `sql` ends with [`CLOCK`].
    fn run_reading_clock(&self, sql: &str) -> Result<()> {
        let last_value = |message: &SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
            _ => None,
        };
        let now = self.script(sql)?.iter().rev().find_map(last_value);
        self.clock.set((Time(now.ok_or_else(|| Error::unexpected("the database has no clock"))?), Instant::now()));
        Ok(())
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
        self.run_reading_clock(&format!("BEGIN ISOLATION LEVEL {start}; {CLOCK}"))?;
        self.state.replace(State::InTransaction);
        Ok(())
    }

    fn end(&self, _: Mode, commit: bool) -> Result<()> {
        let ended = if commit { self.script("COMMIT").map(drop) } else { Ok(()) };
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
        let args = encode(args);
        Ok(self.run(|link, patience| link.execute(sql, &borrowed(&args), patience))? > 0)
    }

    fn query(&self, sql: &str, args: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let args = encode(args);
        let rows = self.run(|link, patience| link.query(sql, &borrowed(&args), patience))?;
        rows.iter().try_for_each(|row| visit(Row(Vec::from_iter((0..row.len()).map(|at| decode(row, at))).into_iter())))
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = '{name}'");
        Ok(self.script(&sql)?.iter().any(|message| matches!(message, SimpleQueryMessage::Row(_))))
    }

    /// A migration is one transaction, and backups are up to whoever runs the database.
    fn prepare_to_migrate(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn check_integrity(&self) -> Result<()> {
        let sql = "SELECT 1 WHERE current_setting('fsync') = 'off'";
        if self.script(sql)?.iter().any(|message| matches!(message, SimpleQueryMessage::Row(_))) {
            let message = format!("{} has fsync off, so a power cut can damage it", self.location());
            return Err(Error::new(Code::StoreFailed, message, "set fsync = on in postgresql.conf"));
        }
        Ok(())
    }

    fn scrub(&self) -> Result<Option<&'static str>> {
        let tables = "records, anchors, snippets, disputes, confirmations, conventions, cues, receipts, \
                      tasks, events, checks, checkpoints, sessions";
        self.script(&format!("VACUUM (FULL, ANALYZE, SKIP_LOCKED) {tables}"))?;
        Ok(Some("PostgreSQL's write-ahead log and backups, and other machines' indexes until they are next used"))
    }

    /// Read again as each transaction begins.
    fn now(&self) -> Time {
        let (then, at) = self.clock.get();
        Time(then.0 + at.elapsed().as_millis() as i64)
    }

    fn location(&self) -> String {
        self.address.to_string()
    }
}

type Argument = Box<dyn ToSql + Sync>;

fn encode(args: &[Value]) -> Vec<Argument> {
    let argument = |value: &Value| -> Argument {
        match value {
            Value::Null => Box::new(link::Null),
            Value::Int(n) => Box::new(*n),
            Value::Text(text) => Box::new(text.replace(ESCAPE, "\u{ffff}1").replace('\0', "\u{ffff}0")),
        }
    };
    args.iter().map(argument).collect()
}

fn borrowed(args: &[Argument]) -> Vec<&(dyn ToSql + Sync)> {
    args.iter().map(AsRef::as_ref).collect()
}

fn decode(row: &tokio_postgres::Row, at: usize) -> Value {
    let text = |text: String| match text.contains(ESCAPE) {
        true => Value::Text(text.replace("\u{ffff}0", "\0").replace("\u{ffff}1", "\u{ffff}")),
        false => Value::Text(text),
    };
    let value = match *row.columns()[at].type_() {
        Type::INT8 => row.try_get(at).map(Value::Int),
        Type::INT4 => row.try_get(at).map(|n: i32| Value::Int(n.into())),
        _ => row.try_get(at).map(text),
    };
    value.unwrap_or(Value::Null)
}
