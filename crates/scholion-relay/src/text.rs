//! An outcome as text: what is uncertain first, and then what was recorded.

use std::fmt;

use scholion_model::text::one_line;
use serde_json::Value;

use crate::{NOTICE, Outcome};

const MOST_BYTES: usize = 32_768;
const VERDICTS: &[&str] =
    &["disposition", "match", "integrity", "recency", "acceptance", "current", "age_seconds", "reasons"];
const RECORDED: &[&str] = &[
    "record_id",
    "task_key",
    "project_key",
    "title",
    "status",
    "actor",
    "context_as_of",
    "last_observed_outcome",
    "unfinished_step",
    "recorded_next_step",
    "remaining_authority",
];
const ROW: &[&str] = &["record_id", "created_at", "status", "task_key", "title"];

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (data, record) = (&self.envelope.data, &self.envelope.data["record"]);
        let mut lines = vec![format!("{} (authority: none)", self.envelope.code), NOTICE.to_owned()];
        lines.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        let pairs = |of: &Value, keys: &[&str], indent: &str| -> Vec<String> {
            keys.iter().filter_map(|key| Some(format!("{indent}{key}: {}", shown(&of[key])?))).collect()
        };
        if let Some(rows) = data["records"].as_array() {
            let row = |row: &Value| {
                ROW.iter().filter_map(|key| shown(&row[key])).collect::<Vec<_>>().join("  ")
                    + if row["current"] == true { "" } else { " (superseded)" }
            };
            lines.extend(rows.iter().map(row));
            lines.push(format!(
                "{} of {}{}",
                rows.len(),
                data["matching_total"],
                if data["truncated"] == true { ", truncated" } else { "" }
            ));
        } else if data.get("reasons").is_some() {
            lines.extend(pairs(data, VERDICTS, ""));
        } else {
            lines.extend(pairs(
                data,
                &data.as_object().into_iter().flat_map(|fields| fields.keys()).map(String::as_str).collect::<Vec<_>>(),
                "",
            ));
        }
        if !record.is_null() {
            lines.push(
                if data["continuation"].is_null() {
                    "Recorded and unverified, for inspection only:"
                } else {
                    "Recorded and unverified:"
                }
                .to_owned(),
            );
            lines.extend(pairs(&data["continuation"], &["recorded_baseline"], "  "));
            lines.extend(pairs(record, RECORDED, "  "));
            lines.push(
                "The body, claims and evidence are omitted: --json has them. No reference was checked".to_owned(),
            );
        }
        let text = lines.join("\n");
        if text.len() < MOST_BYTES {
            writeln!(f, "{text}")
        } else {
            writeln!(f, "{}\nThe rest is omitted: --json has it", &text[..text.floor_char_boundary(MOST_BYTES - 50)])
        }
    }
}

/// It is shown on one line, so that no text can pose as a verdict.
fn shown(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(one_line(text)),
        Value::Array(values) => {
            Some(values.iter().filter_map(shown).collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
        }
        other => Some(other.to_string()),
    }
}
