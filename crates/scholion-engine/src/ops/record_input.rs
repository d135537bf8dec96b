//! Reading records as people and programs really write them.

use scholion_model::{Error, Result, Time, text};
use serde_json::Value;

use crate::ops::json_lines;
use crate::ops::record::RecordRequest;
use crate::records::draft::NewRecord;

impl RecordRequest {
    /// Reads the records of `record --input`.
    pub fn read(input: &[u8], warn: &mut dyn FnMut(String)) -> Result<Self> {
        let mut records = Vec::new();
        json_lines::read(input, |line, value| {
            records.push(NewRecord { line: Some(line), ..Self::read_record(value, warn)? });
            Ok(())
        })?;
        if records.is_empty() {
            return Err(Error::bad_input(
                "the input holds no record",
                r#"give lines like {"kind": "note", "summary": "…"}"#,
            ));
        }
        Ok(RecordRequest { records })
    }

    pub(crate) fn read_record(value: Value, warn: &mut dyn FnMut(String)) -> Result<NewRecord> {
        let mut record = NewRecord::default();
        let Value::Object(fields) = value else { return Ok(record) };
        for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            let string = |value: Value| match value {
                Value::String(text) => Ok(text),
                _ => Err(Error::bad_input(format!("`{key}` is not text"), "put its value in double quotes")),
            };
            let filled = |value| string(value).map(|text| Some(text).filter(|text| !text.trim().is_empty()));
            match (key.trim().to_lowercase().replace(['-', '_'], "").as_str(), value) {
                ("type", kind) if record.kind.is_empty() && kind != "record" => record.kind = string(kind)?,
                ("type", _) => {}
                ("kind", value) => record.kind = string(value)?,
                ("summary", value) => record.summary = string(value)?,
                ("body", value) => record.body = string(value)?,
                ("anchors" | "anchor", Value::Array(values)) => {
                    record.anchors.extend(values.into_iter().map(string).collect::<Result<Vec<_>>>()?);
                }
                ("anchors" | "anchor", value) => record.anchors.extend(filled(value)?),
                ("error", value) => record.error = filled(value)?,
                ("keepdiff", Value::Bool(keep)) => record.keep_diff = keep,
                ("supersedes", value) => record.supersedes = filled(value)?,
                ("observedat", value) => record.observed_at = filled(value)?.as_deref().map(Time::parse).transpose()?,
                _ => {
                    warn(format!("the key `{}` is not part of a record, and was ignored", text::cut_at_word(&key, 40)))
                }
            }
        }
        // Now, and not once millions more like it have been read.
        record.checked_kind().map(|_| record)
    }
}
