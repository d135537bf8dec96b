//! What a tool is, and one call of it: from arguments as a model wrote them to the text that it gets back.

use rmcp::model::ToolAnnotations;
use scholion_engine::{Caller, Operation};
use scholion_model::{Error, Result, limits, text};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Backend;
use crate::api::{parse, too_large};

/// Every tool takes these, though each lists only those it has use for.
const SCOPE: [(&str, Type); 4] =
    [("task", Type::Text), ("repo", Type::Text), ("no_task", Type::Flag), ("generation", Type::Number)];

/// The engine's hints name commands and flags.
const IN_TOOL_WORDS: &[(&str, &str)] = &[
    ("av task start", "start_task"),
    ("av next", "start_task"),
    ("av claim", "claim_task"),
    ("av context", "get_context"),
    ("av search", "search_history"),
    ("av bundle", "review_task"),
    ("av review", "post_review"),
    ("av task list --all", "status"),
    ("av task list", "status"),
    ("av questions", "status"),
    ("av submit", "submit"),
    ("av sync", "sync"),
    ("av merge", "merge"),
    ("av expand", "expand"),
    ("av abandon", "abandon"),
    ("--anchor", "`anchors`"),
    ("--no-task", "no_task=true"),
    ("--force", "force=true"),
    ("--repo", "`repo`"),
    ("--task", "`task`"),
];

pub(super) struct Call<'a> {
    backend: &'a Backend,
    pub(super) caller: Caller,
    /// These are the arguments without those that went into `caller`.
    pub(super) arguments: Value,
    warnings: Vec<String>,
}

/// Returns the text of the result, or of the refusal.
pub(super) fn run(
    tool: &Tool,
    backend: &Backend,
    caller: Caller,
    arguments: Map<String, Value>,
) -> Result<String, String> {
    let mut call = Call { backend, caller, arguments: json!({}), warnings: Vec::new() };
    let result = call.read_arguments(tool, arguments).and_then(|()| (tool.run)(&mut call));
    let warnings: String =
        call.warnings.iter().map(|warning| format!("warning: {}\n", in_tool_words(warning))).collect();
    result.map(|text| text::printable(&format!("{warnings}{text}"))).map_err(|error| {
        format!(
            "{warnings}error ({}): {}\nhint: {}\n",
            error.code,
            text::one_line(&error.message),
            in_tool_words(&error.hint)
        )
    })
}

fn in_tool_words(hint: &str) -> String {
    IN_TOOL_WORDS.iter().fold(text::one_line(hint), |hint, (command, tool)| hint.replace(command, tool))
}

impl Call<'_> {
    pub(super) fn send<O: Operation>(&mut self, request: &O) -> Result<O::Reply> {
        self.backend.call(&self.caller, request, &mut self.warnings)
    }

    /// Sends the request whose fields the arguments are.
    pub(super) fn forward<O: Operation>(&mut self) -> Result<O::Reply> {
        self.send(&self.parse::<O>()?)
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        parse(&self.arguments)
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.arguments[name].as_str().map(str::to_owned)
    }

    fn read_arguments(&mut self, tool: &Tool, arguments: Map<String, Value>) -> Result<()> {
        if serde_json::to_vec(&arguments).map_or(0, |bytes| bytes.len()) > limits::REQUEST_BYTES {
            return Err(too_large());
        }
        let known = || tool.parameters.iter().map(|parameter| (parameter.name, parameter.kind)).chain(SCOPE);
        for (key, value) in arguments.into_iter().filter(|(_, value)| !value.is_null() && value != "") {
            // Models slip between the singular and the plural, and rarely try again.
            let wanted = if key == "handle" { "task" } else { key.trim_end_matches('s') };
            match known().find(|(name, _)| name.trim_end_matches('s') == wanted) {
                Some((name, kind)) => self.arguments[name] = kind.coerce(value),
                None => self.warnings.push(format!(
                    "`{}` is not an argument of {}, and was ignored",
                    text::cut_at_word(&key, 40),
                    tool.name
                )),
            }
        }
        if let Some(missing) =
            tool.parameters.iter().find(|parameter| parameter.is_required && self.arguments[parameter.name].is_null())
        {
            return Err(Error::bad_input(
                format!("`{}` is missing", missing.name),
                format!("call {} again with it", tool.name),
            ));
        }
        let scope: crate::scope::Scope = self.parse()?;
        let handle = scope
            .task
            .as_deref()
            .and_then(|task| task.rsplit_once('@'))
            .and_then(|(task, generation)| Some((task, generation.parse().ok()?)));
        self.caller.writer.generation = handle.map(|(_, generation)| generation).or(scope.generation);
        self.caller.task = handle.map(|(task, _)| task.to_owned()).or(scope.task).or(self.caller.task.take());
        (self.caller.repo, self.caller.no_task) = (scope.repo.or(self.caller.repo.take()), scope.no_task);
        self.arguments
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| SCOPE.iter().all(|(name, _)| name != key)));
        Ok(())
    }
}

impl Type {
    fn coerce(self, value: Value) -> Value {
        match (self, value) {
            (Self::Number | Self::Flag, Value::String(typed)) => {
                serde_json::from_str(&typed).unwrap_or(Value::String(typed))
            }
            (Self::List, Value::String(typed)) => {
                serde_json::from_str(&typed).map_or_else(|_| json!([typed]), Value::Array)
            }
            (Self::Text, Value::Array(lines)) if lines.iter().all(Value::is_string) => {
                lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into()
            }
            (_, value) => value,
        }
    }
}

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) effect: Effect,
    pub(super) is_core: bool,
    pub(super) about: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) run: fn(&mut Call<'_>) -> Result<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    Adds,
    /// It moves the user's trunk or ends a task.
    Disrupts,
}

pub(super) struct Parameter {
    pub(super) name: &'static str,
    pub(super) kind: Type,
    pub(super) is_required: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    Number,
    Flag,
    List,
    OneOf(&'static [&'static str]),
}

impl Tool {
    pub(super) fn definition(&self) -> rmcp::model::Tool {
        let schema_of = |parameter: &Parameter| match parameter.kind {
            Type::Text => json!({ "type": "string" }),
            Type::Number => json!({ "type": "integer" }),
            Type::Flag => json!({ "type": "boolean" }),
            Type::List => json!({ "type": "array", "items": { "type": "string" } }),
            Type::OneOf(values) => json!({ "type": "string", "enum": values }),
        };
        let properties: Map<_, _> =
            self.parameters.iter().map(|parameter| (parameter.name.to_owned(), schema_of(parameter))).collect();
        let required: Vec<&str> =
            self.parameters.iter().filter(|parameter| parameter.is_required).map(|parameter| parameter.name).collect();
        let mut schema =
            Map::from_iter([("type".to_owned(), json!("object")), ("properties".to_owned(), properties.into())]);
        schema.extend((!required.is_empty()).then(|| ("required".to_owned(), json!(required))));
        let annotations = match self.effect {
            Effect::Reads => ToolAnnotations::new().read_only(true),
            effect => ToolAnnotations::new().destructive(effect == Effect::Disrupts),
        };
        rmcp::model::Tool::new(self.name, self.about, schema).with_annotations(annotations.open_world(false))
    }
}

scholion_model::named_enum! {
    #[derive(Default)]
    pub enum ToolSet {
        #[default]
        All = "all",
        /// What an agent that works alone needs.
        Core = "core",
    }
}
