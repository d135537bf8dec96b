//! Values and rows as the queries see them, whichever database is behind.

use scholion_model::{
    Anchor, Approval, Captured, Code, Conflicts, Error, EventKind, Exported, FailedPart, HandedOut, Handoff, Kind,
    Landing, Result, Role, TaskState, Time, Verdict,
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Null,
    Int(i64),
    Text(String),
}

pub(crate) trait ToValue {
    fn to_value(&self) -> Value;
}

pub(crate) trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

/// The arguments `?1`, `?2`, … of a query.
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::ToValue::to_value(&$value)),*] };
}
pub(crate) use args;

/// One result row, read from left to right.
pub(crate) struct Row(pub(crate) std::vec::IntoIter<Value>);

impl Row {
    pub(crate) fn take<T: FromValue>(&mut self) -> Result<T> {
        self.0.next().and_then(T::from_value).ok_or_else(|| {
            let message = format!("the store holds a value that is not a {}", std::any::type_name::<T>());
            Error::new(Code::StoreFailed, message, "it may be damaged; copy it somewhere safe before anything else")
        })
    }
}

/// Declares a struct's table once: its column list, how to read a row, and how to write one.
macro_rules! table {
    ($module:ident, $name:literal, $type:ident { $first:ident $(, $field:ident $(as $column:ident)?)* $(,)? } $(without $($unstored:ident),*)?) => {
        mod $module {
            use super::$type;
            use $crate::sql::{Row, ToValue, Value};

            const COLUMNS: &str = concat!(stringify!($first) $(, ", ", $crate::sql::column!($field $($column)?))*);

            pub(super) fn select(rest: &str) -> String {
                format!("SELECT {COLUMNS} FROM {} {rest}", $name)
            }

            pub(super) fn read(row: &mut Row) -> scholion_model::Result<$type> {
                Ok($type { $first: row.take()? $(, $field: row.take()?)* $($(, $unstored: Default::default())*)? })
            }

            /// Makes `insert` overwrite the row with the same first column.
            #[allow(dead_code)]
            pub(super) fn replace() -> String {
                let updates: Vec<String> = COLUMNS.split(", ").skip(1).map(|name| format!("{name} = excluded.{name}")).collect();
                format!("ON CONFLICT ({}) DO UPDATE SET {}", stringify!($first), updates.join(", "))
            }

            /// `on_conflict` is the SQL that follows the values.
            pub(super) fn insert(item: &$type, on_conflict: &str) -> (String, Vec<Value>) {
                let values = vec![item.$first.to_value() $(, item.$field.to_value())*];
                let places: Vec<String> = (1..=values.len()).map(|n| format!("?{n}")).collect();
                (format!("INSERT INTO {} ({COLUMNS}) VALUES ({}) {on_conflict}", $name, places.join(", ")), values)
            }
        }
    };
}
pub(crate) use table;

macro_rules! column_name {
    ($field:ident) => {
        stringify!($field)
    };
    ($field:ident $column:ident) => {
        stringify!($column)
    };
}
pub(crate) use column_name as column;

/// Makes an insert a no-op when the row is already there, so that importing twice adds nothing.
pub(crate) const KEEP_EXISTING: &str = "ON CONFLICT DO NOTHING";

/// Returns the end of the range of hex ids that start with `prefix`.
pub(crate) fn after_prefix(prefix: &str) -> String {
    format!("{prefix}g")
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        (**self).to_value()
    }
}

impl ToValue for str {
    fn to_value(&self) -> Value {
        Value::Text(self.to_owned())
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            other => T::from_value(other).map(Some),
        }
    }
}

macro_rules! stored_as {
    ($type:ty, $variant:ident, $to:expr, $from:expr) => {
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                let to: fn(&$type) -> _ = $to;
                Value::$variant(to(self))
            }
        }

        impl FromValue for $type {
            fn from_value(value: Value) -> Option<Self> {
                let Value::$variant(stored) = value else { return None };
                Some(stored).and_then($from)
            }
        }
    };
}

stored_as!(String, Text, String::clone, Some);
stored_as!(i64, Int, |n| *n, Some);
stored_as!(u32, Int, |n| i64::from(*n), |n| n.try_into().ok());
stored_as!(usize, Int, |n| i64::try_from(*n).unwrap_or(i64::MAX), |n| n.try_into().ok());
stored_as!(bool, Int, |flag| i64::from(*flag), |n| Some(n != 0));
stored_as!(Time, Int, |time| time.0, |n| Some(Time(n)));
stored_as!(Kind, Text, Kind::to_string, |text| Kind::from_name(&text));
stored_as!(TaskState, Text, TaskState::to_string, |text| TaskState::from_name(&text));
stored_as!(EventKind, Text, EventKind::to_string, |text| EventKind::from_name(&text));
stored_as!(Role, Text, Role::to_string, |text| Role::from_name(&text));
stored_as!(Verdict, Text, Verdict::to_string, |text| Verdict::from_name(&text));

macro_rules! stored_as_json {
    ($($type:ty),+) => {
        // These are plain data, which always serialises.
        $(stored_as!($type, Text, |value| serde_json::to_string(value).unwrap_or_default(), |text| serde_json::from_str(&text).ok());)+
    };
}

stored_as_json!(
    Vec<String>,
    Vec<Anchor>,
    Vec<FailedPart>,
    Approval,
    Captured,
    Conflicts,
    Exported,
    HandedOut,
    Handoff,
    Landing
);
