//! The routes under `/v1/layers`, which start and end instances.

use axum::extract::State;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use npcgrid_runtime::http::{self, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Api;
use super::json::Json;
use super::values::Layer;
use crate::game::Handle;

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::PUT, "/v1/layers/{layer}", copy_layer)
        .named("copy_layer", "Give a layer the terrain that another has now")
        .note("They share one copy of all that neither changes. Links and entities are not copied.")
        .parameter::<Layer>("layer", 2)
        .body::<Instance>(json!({"copy_of": 1}))
        .empty_reply();
    api.route(Method::DELETE, "/v1/layers/{layer}", remove_layer)
        .named("remove_layer", "Remove a layer with its entities, its terrain and its links")
        .parameter::<Layer>("layer", 2)
        .reply::<Removal>("The layer is open and empty again.");
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Instance {
    copy_of: Layer,
}

#[derive(Serialize, JsonSchema)]
struct Removal {
    /// The entities that were on it. Report no more on them.
    despawned: Vec<u64>,
}

async fn copy_layer(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Instance { copy_of: Layer(original) } = body.parse()?;
    game.call(move |game| game.server.copy_layer(original, layer).map_err(Refusal::bad)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn remove_layer(
    State(game): State<Handle>,
    Layer(layer): Layer,
) -> Result<Response, Refusal> {
    let despawned = game.call(move |game| Ok(game.server.remove_layer(layer))).await?;
    Ok(http::json_of(&Removal { despawned }))
}
