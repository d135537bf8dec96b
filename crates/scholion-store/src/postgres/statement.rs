//! Statements and their values, as PostgreSQL takes and gives them.
//!
//! None is prepared under a name, since a pooler such as PgBouncer may send the next one to another server process.

use std::collections::BTreeSet;

use tokio_postgres::types::private::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::sql::Value;

/// PostgreSQL stores no NUL, so this noncharacter and a digit stand for one, or for itself.
const ESCAPE: char = '\u{ffff}';

pub(super) enum Statement {
    /// This is any number of statements with no arguments.
    Script(String),
    Query(String, Vec<(Box<dyn ToSql + Sync>, Type)>),
}

impl Statement {
    pub(super) fn new(sql: &str, args: &[Value]) -> Self {
        let argument = |value: &Value| -> (Box<dyn ToSql + Sync>, Type) {
            match value {
                Value::Null => (Box::new(Null), Type::UNKNOWN),
                Value::Int(n) => (Box::new(*n), Type::INT8),
                Value::Text(text) => (Box::new(escaped(text)), Type::TEXT),
            }
        };
        Self::Query(sql.replace('?', "$"), args.iter().map(argument).collect())
    }

    /// Returns one statement that runs a query for each list of arguments. Each row starts with its list's position,
    /// from 1.
    pub(super) fn for_each(sql: &str, lists: &BTreeSet<Vec<Value>>) -> Self {
        let (mut sql, mut columns, mut names) =
            (sql.to_owned(), Vec::<(Box<dyn ToSql + Sync>, Type)>::new(), String::new());
        for at in 0..lists.first().map_or(0, Vec::len) {
            let int = |list: &Vec<Value>| if let Value::Int(n) = list[at] { Some(n) } else { None };
            let text = |list: &Vec<Value>| if let Value::Text(text) = &list[at] { Some(escaped(text)) } else { None };
            columns.push(match lists.iter().any(|list| int(list).is_some()) {
                true => (Box::new(Vec::from_iter(lists.iter().map(int))), Type::INT8_ARRAY),
                false => (Box::new(Vec::from_iter(lists.iter().map(text))), Type::TEXT_ARRAY),
            });
            names += &format!("argument_{}, ", at + 1);
        }
        if columns.is_empty() {
            return Self::Query(format!("SELECT 1, found.* FROM ({sql}) AS found"), columns);
        }
        sql = sql.replace('?', "given.argument_");
        let arrays = Vec::from_iter((1..=columns.len()).map(|number| format!("${number}"))).join(", ");
        // `OFFSET 0` keeps the planner from joining the two, which would lose each query's own order.
        let given = format!("unnest({arrays}) WITH ORDINALITY AS given({names}list_number)");
        Self::Query(
            format!(
                "SELECT list_number, found.* FROM {given}, LATERAL (SELECT * FROM ({sql}) AS one OFFSET 0) AS found"
            ),
            columns,
        )
    }
}

pub(super) fn values_of(row: &tokio_postgres::Row) -> Vec<Value> {
    let text = |text: String| match text.contains(ESCAPE) {
        true => Value::Text(text.replace("\u{ffff}0", "\0").replace("\u{ffff}1", "\u{ffff}")),
        false => Value::Text(text),
    };
    let value = |at: usize| match *row.columns()[at].type_() {
        Type::INT8 => row.try_get(at).map(Value::Int),
        Type::INT4 => row.try_get(at).map(|n: i32| Value::Int(n.into())),
        _ => row.try_get(at).map(text),
    };
    (0..row.len()).map(|at| value(at).unwrap_or(Value::Null)).collect()
}

fn escaped(text: &str) -> String {
    text.replace(ESCAPE, "\u{ffff}1").replace('\0', "\u{ffff}0")
}

/// It fits an argument of any type.
#[derive(Debug)]
struct Null;

impl ToSql for Null {
    fn to_sql(&self, _: &Type, _: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        Ok(IsNull::Yes)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
