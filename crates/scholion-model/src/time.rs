//! Instants, to the millisecond and always shown in UTC.

use std::fmt;

use jiff::{Timestamp, civil, tz::TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Result};

/// Milliseconds since the Unix epoch. JSON holds it as RFC 3339 text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
#[schemars(extend("format" = "date-time"))]
pub struct Time(#[schemars(with = "String")] pub i64);

impl Time {
    /// Reads RFC 3339. A date, or a time with no offset, is taken as UTC.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        text.parse::<Timestamp>()
            .or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>()?))
            .map(|stamp| Self(stamp.as_millisecond()))
            .map_err(|_| Error::bad_input(format!("`{text}` is not a time"), "write it as 2026-03-01T14:30:00Z"))
    }

    pub fn plus_secs(self, secs: i64) -> Self {
        Self(self.0.saturating_add(secs.saturating_mul(1000)))
    }

    pub fn date(self) -> String {
        self.stamp().strftime("%Y-%m-%d").to_string()
    }

    pub fn minute(self) -> String {
        self.stamp().strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    fn stamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.stamp())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_dates_and_bare_times_are_read_as_utc() {
        let shown = |text| Time::parse(text).unwrap().to_string();
        assert_eq!(shown("2026-03-01T14:30:00+02:00"), "2026-03-01T12:30:00.000Z");
        assert_eq!(shown("2026-03-01 14:30"), "2026-03-01T14:30:00.000Z");
        assert_eq!(shown(" 2026-03-01 "), "2026-03-01T00:00:00.000Z");
        assert!(Time::parse("01/02/2026").is_err());
    }
}
