//! Times as records spell them: UTC, to the microsecond.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use scholion_model::Time;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
pub struct Moment(#[schemars(with = "String")] DateTime);

impl Moment {
    pub(crate) fn now() -> Self {
        Self(EPOCH.saturating_add(SignedDuration::from_micros(jiff::Timestamp::now().as_microsecond())))
    }

    /// `YYYY-MM-DDTHH:MM:SS`, up to six digits of a second, then `Z` or an offset; no other spelling.
    fn parse(text: &str) -> Option<Self> {
        let has_form = |text: &str, form: &str| {
            text.len() == form.len()
                && text
                    .bytes()
                    .zip(form.bytes())
                    .all(|(c, kind)| if kind == b'0' { c.is_ascii_digit() } else { c == kind })
        };
        let (local, zone) =
            text.split_at_checked(text.len().checked_sub(if text.ends_with('Z') { 1 } else { 6 })?)?;
        let minutes: i64 = match zone.split_at_checked(1)? {
            ("Z", "") => 0,
            (sign @ ("+" | "-"), offset) if has_form(offset, "00:00") && &offset[..2] < "24" && &offset[3..] < "60" => {
                (offset[..2].parse::<i64>().ok()? * 60 + offset[3..].parse::<i64>().ok()?)
                    * if sign == "-" { -1 } else { 1 }
            }
            _ => return None,
        };
        // The library would read a leap second as the one before it.
        let is_plain = local.len() != 20
            && has_form(local, "0000-00-00T00:00:00.000000".get(..local.len().max(19))?)
            && &local[17..19] < "60";
        let local = local.parse::<DateTime>().ok().filter(|local| is_plain && local.year() > 0)?;
        local.checked_sub(SignedDuration::from_mins(minutes)).ok().filter(|utc| utc.year() > 0).map(Self)
    }

    pub(crate) fn since(self, earlier: Self) -> SignedDuration {
        self.0.duration_since(earlier.0)
    }
}

impl From<Time> for Moment {
    fn from(time: Time) -> Self {
        Self(EPOCH.saturating_add(SignedDuration::from_millis(time.0)).max(civil::datetime(1, 1, 1, 0, 0, 0, 0)))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.subsec_nanosecond() == 0 { write!(f, "{}Z", self.0) } else { write!(f, "{:.6}Z", self.0) }
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("a time is not like 2026-03-01T14:30:00Z"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spelling_is_read_and_it_is_written_in_utc() {
        let read = |text: &str| Moment::parse(text).map(|moment| moment.to_string());
        assert_eq!(read("2026-01-01T01:00:00.12+01:30").as_deref(), Some("2025-12-31T23:30:00.120000Z"));
        assert_eq!(read("9999-12-31T23:59:59.000-00:00").as_deref(), Some("9999-12-31T23:59:59Z"));
        for end in [
            "",
            "00:00:00",
            "00:00Z",
            "23:59:60Z",
            "24:00:00Z",
            "00:00:00.Z",
            "00:00:00.1234567Z",
            "00:00:00z",
            "00:00:00+24:00",
            "00:00:00+0100",
            "00:00:0é+01:00",
        ] {
            assert_eq!(read(&format!("2026-01-01T{end}")), None, "{end}");
        }
        assert_eq!([read("2026-02-30T00:00:00Z"), read("0001-01-01T00:00:00+01:00")], [None, None]);
    }
}
