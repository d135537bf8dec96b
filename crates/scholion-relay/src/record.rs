//! One revision of one task's context, and the strict rules for what it may hold.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use scholion_model::named_enum;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Moment;

/// The most for an input, and for a stored file.
pub const RECORD_BYTES: usize = 65_536;
const NARRATIVE_BYTES: usize = 2048;
const BODY_BYTES: usize = 16_384;

named_enum! {
    pub enum Status {
        Active = "active",
        Stale = "stale",
        Done = "done",
    }
}

/// The fields are in the order of the stored file, which sorts its keys. A key whose value is null must be there too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    #[serde(deserialize_with = "objects")]
    pub acceptance_claims: Vec<Claim>,
    pub actor: String,
    pub body: String,
    #[serde(deserialize_with = "nullable")]
    pub context_as_of: Option<Moment>,
    /// The store adds it.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub created_at: Option<Moment>,
    #[serde(deserialize_with = "objects")]
    pub evidence: Vec<Evidence>,
    #[serde(deserialize_with = "nullable")]
    pub last_observed_outcome: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub predecessor: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub project_key: Option<String>,
    /// The store adds it.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub record_id: Option<String>,
    pub record_version: u8,
    #[serde(deserialize_with = "nullable")]
    pub recorded_next_step: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub remaining_authority: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub request_id: Option<String>,
    #[serde(deserialize_with = "word")]
    pub status: Status,
    pub task_key: String,
    pub title: String,
    #[serde(deserialize_with = "nullable")]
    pub unfinished_step: Option<String>,
}

/// A writer's word that some baseline was accepted. Nothing checks it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    #[serde(deserialize_with = "nullable")]
    pub accepted_at: Option<Moment>,
    #[serde(deserialize_with = "nullable")]
    pub baseline: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub reference: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    #[serde(deserialize_with = "nullable")]
    pub artifact: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub observed_at: Option<Moment>,
    pub reference: String,
    pub scope: String,
    pub source: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Label,
    Narrative,
    Body,
}

impl Record {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, String> {
        let mut record: Self = read_object(bytes)?;
        record.check().map(|()| record)
    }

    pub(crate) fn id(&self) -> &str {
        self.record_id.as_deref().unwrap_or("")
    }

    pub(crate) fn to_file(&self) -> Vec<u8> {
        // Plain data always serialises.
        let mut bytes = serde_json::to_vec_pretty(self).unwrap_or_default();
        bytes.push(b'\n');
        bytes
    }

    /// Makes text that was written under looser rules fit these. What is cut ends in an ellipsis.
    pub fn fitted(mut self) -> Self {
        self.acceptance_claims.truncate(8);
        self.evidence.truncate(16);
        for (_, text, most, form) in self.texts() {
            *text = text.chars().map(|c| if form.allows(c) { c } else { ' ' }).collect();
            if text.len() > most {
                *text = format!("{}…", &text[..text.floor_char_boundary(most - '…'.len_utf8())]);
            } else if form != Form::Body && text.trim().is_empty() {
                "-".clone_into(text);
            }
        }
        self
    }

    fn check(&mut self) -> Result<(), String> {
        let require = |holds: bool, fault: &str| if holds { Ok(()) } else { Err(fault.to_owned()) };
        require(self.record_version == 1, "`record_version` is not 1")?;
        require(
            self.predecessor.iter().chain(&self.record_id).all(|id| is_record_id(id)),
            "an id is not a whole lower-case UUID4",
        )?;
        require(self.acceptance_claims.len() <= 8, "there are over 8 `acceptance_claims`")?;
        require(self.evidence.len() <= 16, "`evidence` has over 16 entries")?;
        for (key, text, most, form) in self.texts() {
            let fault = match text {
                _ if text.len() > most => format!("is over {most} bytes"),
                _ if form != Form::Body && text.trim().is_empty() => "is blank".to_owned(),
                _ if has_controls(text) && !text.chars().all(|c| form.allows(c)) => {
                    "holds a control character".to_owned()
                }
                _ => continue,
            };
            return Err(format!("`{key}` {fault}"));
        }
        Ok(())
    }

    /// Returns each text that is there, with its key, its limit in bytes and its form.
    fn texts(&mut self) -> impl Iterator<Item = (&'static str, &mut String, usize, Form)> {
        let claims = self.acceptance_claims.iter_mut().flat_map(|claim| {
            [("baseline", claim.baseline.as_mut(), 1024), ("reference", claim.reference.as_mut(), 1024)]
        });
        let evidence = self.evidence.iter_mut().flat_map(|Evidence { artifact, reference, scope, source, .. }| {
            [
                ("source", Some(source), 256),
                ("artifact", artifact.as_mut(), 256),
                ("scope", Some(scope), 1024),
                ("reference", Some(reference), 1024),
            ]
        });
        let labels = [
            ("task_key", Some(&mut self.task_key), 128),
            ("project_key", self.project_key.as_mut(), 256),
            ("title", Some(&mut self.title), 256),
            ("actor", Some(&mut self.actor), 128),
            ("request_id", self.request_id.as_mut(), 128),
        ];
        let narratives = [
            ("last_observed_outcome", &mut self.last_observed_outcome),
            ("unfinished_step", &mut self.unfinished_step),
            ("recorded_next_step", &mut self.recorded_next_step),
            ("remaining_authority", &mut self.remaining_authority),
        ];
        let labels = labels
            .into_iter()
            .chain(claims)
            .chain(evidence)
            .filter_map(|(key, text, most)| Some((key, text?, most, Form::Label)));
        let narratives = narratives
            .into_iter()
            .filter_map(|(key, text)| Some((key, text.as_mut()?, NARRATIVE_BYTES, Form::Narrative)));
        labels.chain(narratives).chain([("body", &mut self.body, BODY_BYTES, Form::Body)])
    }
}

impl Form {
    fn allows(self, c: char) -> bool {
        !c.is_control() || (self != Self::Label && matches!(c, '\t' | '\n'))
    }
}

/// This is a quick first test on bytes. The C1 controls start with 0xC2.
fn has_controls(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte < 0x20) | (byte == 0x7f) | (byte == 0xc2))
}

pub(crate) fn is_record_id(text: &str) -> bool {
    uuid::Uuid::try_parse(text).is_ok_and(|id| {
        id.get_version_num() == 4 && id.get_variant() == uuid::Variant::RFC4122 && id.to_string() == text
    })
}

/// One JSON object and nothing else. The error does not quote the input.
pub(crate) fn read_object<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    serde_json::from_slice::<Object<T>>(bytes).map(|object| object.0).map_err(|error| {
        let said = error.to_string();
        let place = format!("at line {} column {}", error.line(), error.column());
        match said.split([':', '`']).next().map(str::trim) {
            Some("missing field" | "duplicate field") | None => said,
            Some(start) if start == said => said,
            Some(start) => format!("{start} {place}"),
        }
    })
}

/// Serde would also take an array of the fields' values for a struct.
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

fn objects<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Ok(Vec::<Object<T>>::deserialize(deserializer)?.into_iter().map(|object| object.0).collect())
}

fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Option::deserialize(deserializer)
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Serde would also take `{"active": null}`.
fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    Status::deserialize(String::deserialize(deserializer)?.into_deserializer())
}
