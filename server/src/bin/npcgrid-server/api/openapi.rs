//! Builds the router and its OpenAPI document together, so that neither has a route that the other
//! lacks. The schemas are derived from the types that the routes read and write.

use axum::Router;
use axum::body::Bytes;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{get, on};
use npcgrid_runtime::http;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use super::level_file::FileType;
use crate::game::Handle;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

/// Why a request was not carried out.
#[derive(Serialize, JsonSchema)]
pub struct Refused<'a> {
    /// The cause, and where in the body it is.
    pub error: &'a str,
    /// Beside a tick's 400 or 409: the last one applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tick: Option<u64>,
    /// Beside a tick's 400 or 409: the present run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<&'a str>,
}

/// The routes so far, and their part of the document.
pub struct Api {
    router: Router<Handle>,
    paths: Value,
    schemas: Schemas,
}

/// An `Option` may be left out of a request, and is `null` in a reply, so the two are kept apart.
struct Schemas {
    requests: SchemaGenerator,
    replies: SchemaGenerator,
}

impl Api {
    pub fn new() -> Self {
        let mut settings = SchemaSettings::draft2020_12();
        settings.definitions_path = "/components/schemas".into();
        let requests = settings.clone().for_deserialize().into_generator();
        let replies = settings.for_serialize().into_generator();
        Self { router: Router::new(), paths: json!({}), schemas: Schemas { requests, replies } }
    }

    /// Serves a route, and starts to describe it.
    pub fn route<T: 'static>(
        &mut self,
        method: Method,
        path: &str,
        handler: impl Handler<T, Handle>,
    ) -> Operation<'_> {
        let filter = method.clone().try_into().expect("a standard method");
        self.router = std::mem::take(&mut self.router).route(path, on(filter, handler));
        self.describe(method, path)
    }

    /// Starts to describe a route that another router serves.
    pub fn describe(&mut self, method: Method, path: &str) -> Operation<'_> {
        let json = &mut self.paths[path][method.as_str().to_lowercase()];
        Operation { json, schemas: &mut self.schemas }
    }

    /// The routes, and their document at `/openapi.json`.
    pub fn finish(mut self, description: &str) -> Router<Handle> {
        self.describe(Method::GET, "/openapi.json")
            .named("openapi", "This description")
            .reply::<serde_json::Map<String, Value>>("OpenAPI 3.1.");
        let Schemas { mut requests, mut replies } = self.schemas;
        let refused = json!({JSON: {"schema": replies.subschema_for::<Refused>()}});
        let mut schemas = requests.take_definitions(true);
        schemas.extend(replies.take_definitions(true));
        let license = env!("CARGO_PKG_LICENSE");
        let document = json!({
            "openapi": "3.1.0",
            "info": {
                "title": "npcgrid",
                "version": "1",
                "description": description,
                "license": {"name": license, "identifier": license},
            },
            "servers": [{"url": "/"}],
            "security": [{"token": []}, {}],
            "paths": self.paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "responses": {"Refusal": {"description": "Nothing has changed.", "content": refused}},
                "schemas": schemas,
            },
        });
        let text = Bytes::from(format!("{document:#}"));
        self.router.route("/openapi.json", get(async move || http::json(text)))
    }
}

/// One method of one path in the document. Giving its reply completes it.
#[must_use]
pub struct Operation<'a> {
    json: &'a mut Value,
    schemas: &'a mut Schemas,
}

impl Operation<'_> {
    pub fn named(self, id: &str, summary: &str) -> Self {
        self.json["operationId"] = id.into();
        self.json["summary"] = summary.into();
        self
    }

    pub fn note(self, description: &str) -> Self {
        self.json["description"] = description.into();
        self
    }

    pub fn without_token(self) -> Self {
        self.json["security"] = json!([]);
        self
    }

    /// The next parameter in its path.
    pub fn parameter<T: JsonSchema>(self, name: &str, example: u64) -> Self {
        let schema = self.schemas.requests.subschema_for::<T>();
        let mut parameters = self.json["parameters"].as_array().cloned().unwrap_or_default();
        parameters.push(
            json!({"name": name, "in": "path", "required": true, "schema": schema, "example": example}),
        );
        self.json["parameters"] = parameters.into();
        self
    }

    /// A parameter in its query for each field of `T`.
    pub fn query<T: JsonSchema>(self) -> Self {
        let object = T::json_schema(&mut self.schemas.requests).to_value();
        let fields = object["properties"].as_object().into_iter().flatten();
        self.json["parameters"] = Value::from_iter(fields.map(|(name, schema)| {
            json!({"name": name, "in": "query", "description": schema["description"], "schema": schema})
        }));
        self
    }

    pub fn body<T: JsonSchema>(self, example: Value) -> Self {
        let schema = self.schemas.requests.subschema_for::<T>();
        self.takes(JSON, json!({"schema": schema, "example": example}))
    }

    /// A body that is a file of one of these types.
    pub fn file_bodies(self, types: &[FileType]) -> Self {
        types.iter().fold(self, |operation, FileType { media_type, description, example, .. }| {
            let mut content = json!({"schema": {"type": "string", "description": description}});
            if let Some(example) = example {
                content["example"] = json!(example);
            }
            operation.takes(media_type, content)
        })
    }

    pub fn reply<T: JsonSchema>(self, description: &str) {
        let content = json!({JSON: {"schema": self.schemas.replies.subschema_for::<T>()}});
        self.gives("200", json!({"description": description, "content": content}));
    }

    pub fn text_reply(self, description: &str) {
        let content = json!({TEXT: {"schema": {"type": "string"}}});
        self.gives("200", json!({"description": description, "content": content}));
    }

    pub fn empty_reply(self) {
        self.gives("204", json!({"description": "Done."}));
    }

    fn takes(self, media_type: &str, content: Value) -> Self {
        self.json["requestBody"]["required"] = true.into();
        self.json["requestBody"]["content"][media_type] = content;
        self
    }

    fn gives(self, status: &str, response: Value) {
        self.json["responses"] =
            json!({status: response, "4XX": {"$ref": "#/components/responses/Refusal"}});
    }
}
