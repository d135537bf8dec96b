//! One connection. It is driven from the calling thread, so that every wait has a limit.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use scholion_model::{Code, Error, text};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use super::address::Address;
use super::statement::{Statement, values_of};
use crate::answers::Rows;
use crate::sql::Value;

pub(super) const CONNECT_PATIENCE: Duration = Duration::from_secs(4);
const HURRIED_CONNECT_PATIENCE: Duration = Duration::from_millis(700);

pub(crate) struct Link {
    client: Client,
    /// Last, so that it is dropped after the client.
    carrier: Carrier,
}

/// Moves the connection's bytes while someone waits for them.
struct Carrier {
    runtime: Option<Runtime>,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
}

pub(super) enum Failure {
    Local(Error),
    Silent,
    Connecting(tokio_postgres::Error),
    Working(tokio_postgres::Error),
}

#[derive(Default)]
pub(super) struct Reply {
    /// A script's values are all text.
    pub(super) rows: Rows,
    pub(super) has_changed_rows: bool,
}

impl Link {
    pub(super) fn open(address: &Address, is_hurried: bool) -> Result<Self, Failure> {
        let first = Self::open_with(address, &address.config, is_hurried);
        match (&first, address.second_mode) {
            (Err(Failure::Connecting(error)), Some(mode))
                if is_tls(error) || error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) =>
            {
                Self::open_with(address, address.config.clone().ssl_mode(mode), is_hurried).or(first)
            }
            _ => first,
        }
    }

    fn open_with(address: &Address, config: &Config, is_hurried: bool) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Failure::Local(Error::unexpected(error)))?;
        let spawner = runtime.handle().clone();
        let mut carrier = Carrier { runtime: Some(runtime), connection: None };
        let tls = address.tls.connector().map_err(Failure::Local)?;
        let patience = match address.config.get_connect_timeout() {
            _ if is_hurried => HURRIED_CONNECT_PATIENCE,
            given => given.copied().unwrap_or(CONNECT_PATIENCE),
        };
        let started = Instant::now();
        let (client, connection) = loop {
            match carrier.wait(config.connect(tls.clone()), patience) {
                // A place comes free as soon as any command ends.
                Err(Failure::Working(error))
                    if error.code() == Some(&SqlState::TOO_MANY_CONNECTIONS)
                        && started.elapsed() < 4 * patience
                        && !is_hurried =>
                {
                    std::thread::sleep(Duration::from_millis(50))
                }
                Err(Failure::Working(error)) => return Err(Failure::Connecting(error)),
                connected => break connected?,
            }
        };
        carrier.connection = Some(spawner.spawn(connection));
        Ok(Self { client, carrier })
    }

    /// Sends all the statements before it waits for any, so that they take one trip.
    pub(super) fn send(&self, statements: &[Statement], patience: Duration) -> Result<Vec<Reply>, Failure> {
        let _span = tracing::debug_span!("trip", statements = statements.len()).entered();
        self.carrier.wait(try_join_all(statements.iter().map(|statement| self.reply_to(statement))), patience)
    }

    async fn reply_to(&self, statement: &Statement) -> Result<Reply, tokio_postgres::Error> {
        let mut reply = Reply::default();
        match statement {
            Statement::Script(sql) => {
                for message in self.client.simple_query(sql).await? {
                    if let SimpleQueryMessage::Row(row) = message {
                        reply
                            .rows
                            .push((0..row.len()).map(|at| Value::Text(row.get(at).unwrap_or("").to_owned())).collect());
                    }
                }
            }
            Statement::Query(sql, args) => {
                let args = args.iter().map(|(value, kind)| (&**value, kind.clone()));
                let mut rows = std::pin::pin!(self.client.query_typed_raw(sql, args).await?);
                while let Some(row) = rows.try_next().await? {
                    reply.rows.push(values_of(&row));
                }
                reply.has_changed_rows = rows.rows_affected().is_some_and(|count| count > 0);
            }
        }
        Ok(reply)
    }
}

impl Carrier {
    fn wait<T>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
        patience: Duration,
    ) -> Result<T, Failure> {
        let done =
            self.runtime.as_ref().and_then(|runtime| runtime.block_on(async { timeout(patience, work).await.ok() }));
        done.ok_or(Failure::Silent)?.map_err(Failure::Working)
    }
}

impl Drop for Carrier {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(connection) = self.connection.take() {
            // Says goodbye, or the server would log a lost client for every command.
            let _ = runtime.block_on(async { timeout(Duration::from_millis(50), connection).await });
        }
        // Looking a host name up cannot be cancelled.
        runtime.shutdown_background();
    }
}

impl Failure {
    /// The connection is of no more use.
    pub(super) fn is_lost(&self) -> bool {
        !matches!(self, Self::Working(_)) || self.was_closed()
    }

    pub(super) fn was_closed(&self) -> bool {
        let Self::Working(error) = self else { return false };
        error.is_closed()
            || io_cause(error).is_some()
            || error.as_db_error().is_some_and(|db| db.parsed_severity() != Some(Severity::Error))
    }

    pub(super) fn explain(self, address: &Address) -> Error {
        let down = |reason: &str| {
            let hint = "check that PostgreSQL is running and can be reached, then try again";
            Error::new(Code::StoreUnreachable, format!("cannot reach the database at {address}: {reason}"), hint)
        };
        let (is_lost, is_connecting) = (self.is_lost(), matches!(self, Self::Connecting(_)));
        let error = match self {
            Self::Local(error) => return error,
            Self::Silent => return down("it does not answer"),
            Self::Connecting(error) | Self::Working(error) => error,
        };
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        let reason = text::one_line(error.as_db_error().map_or(&cause, |db| db.message()));
        let hint = match error.code() {
            _ if is_tls(&error) => {
                "check sslmode and sslrootcert, in AV_DATABASE_URL, the PG* variables and ~/.postgresql"
            }
            Some(code) if is_lost && is_down(code) => return down(&reason),
            None if error.is_closed() || io_cause(&error).is_some() => return down(&reason),
            Some(&SqlState::INVALID_CATALOG_NAME) => "create it first, with `createdb`",
            Some(&SqlState::LOCK_NOT_AVAILABLE) => "another process is holding it; try again",
            _ if is_connecting => {
                "check the user and the password, in AV_DATABASE_URL or ~/.pgpass (which must have mode 600)"
            }
            _ => "it needs a UTF-8 database of its own, in which its user may create tables; see the server's log",
        };
        Error::new(Code::StoreFailed, format!("cannot use the database at {address}: {reason}"), hint)
    }
}

fn is_tls(error: &tokio_postgres::Error) -> bool {
    error.to_string().contains("TLS") && io_cause(error).is_none_or(|io| io.kind() == std::io::ErrorKind::InvalidData)
}

/// It is starting, stopping or overloaded, or has ended the session.
fn is_down(code: &SqlState) -> bool {
    ["08", "53", "57", "25P03"].iter().any(|class| code.code().starts_with(class))
}

fn io_cause(error: &tokio_postgres::Error) -> Option<&std::io::Error> {
    std::error::Error::source(error)?.downcast_ref()
}
