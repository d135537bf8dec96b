//! The OpenAPI document, made from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use scholion_engine::{Operation, OperationVisitor, each_operation};
use scholion_model::Error;
use serde_json::{Map, Value, json};

use crate::VERSION;
use crate::scope::Scope;

pub(crate) fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut paths = Paths { generator: settings.into_generator(), paths: Map::new() };
    each_operation(&mut paths);
    let text = |media: &str, description: &str| json!({ "description": description, "content": { media: { "schema": { "type": "string" } } } });
    let export = paths.post("export", "All that people wrote", json!({}), text("application/jsonl", "JSON Lines"));
    let refused = paths.refused();
    let Paths { mut generator, mut paths } = paths;
    paths.insert("/v1/export".to_owned(), export);
    paths["/v1/events"]["get"] = json!({
        "operationId": "follow_events",
        "summary": "Follow events as they happen",
        "parameters": [
            { "name": "repo", "in": "query", "schema": { "type": "string" } },
            { "name": "since", "in": "query", "schema": { "type": "integer", "format": "int64" } },
        ],
        "responses": { "200": text("text/event-stream", "Each event's data is an EventView"), "default": refused },
    });
    let health =
        json!({ "operationId": "health", "security": [], "responses": { "200": { "description": "It is up" } } });
    paths.insert("/healthz".to_owned(), json!({ "get": health }));
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Scholion", "version": VERSION },
        "paths": paths,
        "security": [{}, { "token": [] }],
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}

pub(crate) fn keys_of<T: JsonSchema>() -> Vec<String> {
    let schema = T::json_schema(&mut SchemaGenerator::default());
    schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned().collect()
}

struct Paths {
    generator: SchemaGenerator,
    paths: Map<String, Value>,
}

impl OperationVisitor for Paths {
    fn visit<O: Operation>(&mut self) {
        let warnings = json!({ "properties": { "warnings": { "type": "array", "items": { "type": "string" } } } });
        let reply = json!({ "allOf": [self.generator.subschema_for::<O::Reply>(), warnings] });
        let request = O::json_schema(&mut self.generator).to_value();
        let path = self.post(O::NAME, O::SUMMARY, request, json!({ "description": "Done", "content": as_json(reply) }));
        self.paths.insert(format!("/v1/{}", O::NAME), path);
    }
}

impl Paths {
    fn post(&mut self, name: &str, summary: &str, mut request: Value, done: Value) -> Value {
        let scope = Scope::json_schema(&mut self.generator).to_value();
        for (key, schema) in scope["properties"].as_object().into_iter().flatten() {
            request["properties"][key] = schema.clone();
        }
        (request["type"], request["additionalProperties"]) = (json!("object"), json!(false));
        json!({ "post": {
            "operationId": name.replace('/', "_"),
            "summary": summary,
            "requestBody": { "content": as_json(request) },
            "responses": { "200": done, "default": self.refused() },
        } })
    }

    fn refused(&mut self) -> Value {
        let schema = json!({ "type": "object", "properties": { "error": self.generator.subschema_for::<Error>() }, "required": ["error"] });
        json!({ "description": "Refused or failed", "content": as_json(schema) })
    }
}

fn as_json(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}
