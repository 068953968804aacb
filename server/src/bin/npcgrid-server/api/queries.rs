//! The routes under `/v1/queries`. They change nothing, and are posted since their points are JSON.

use axum::extract::State;
use axum::http::Method;
use axum::response::Response;
use npcgrid::{Kind, Server, TerrainError};
use npcgrid_runtime::http::{self, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::{Json, Whole};
use super::values::{Layer, Location, Point};
use super::{Api, bad_field, bad_terrain};
use crate::game::Handle;

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::POST, "/v1/queries/ground", ground_at)
        .named("ground_at", "The ground under a point")
        .body::<Location>(json!({"layer": 1, "pos": [4.5, 2.5]}))
        .reply::<GroundFound>("Where there is no floor, it is blocked.");
    api.route(Method::POST, "/v1/queries/sight", line_of_sight)
        .named("line_of_sight", "Whether one place is in view of another")
        .body::<Line>(json!({"layer": 0, "from": [2, 2], "to": [30, 9]}))
        .reply::<Sight>("As NPCs see it.");
    api.route(Method::POST, "/v1/queries/nearest", nearest_place)
        .named("nearest_place", "The nearest place at which a body has room")
        .body::<Nearest>(json!({"layer": 0, "pos": [2, 2], "kind": "wolf", "range": 5}))
        .reply::<PlaceFound>("It is within the range, and within 256 cells.");
    api.route(Method::POST, "/v1/queries/random", random_place)
        .named("random_place", "A random place that a body can walk to")
        .body::<Random>(json!({"layer": 0, "pos": [2, 2], "kind": "wolf", "range": 20, "seed": 7}))
        .reply::<PlaceFound>("The way there stays within the range, and takes no link.");
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Line {
    /// 0 if left out.
    #[serde(default)]
    layer: Layer,
    from: Point,
    /// At most 10 km from there.
    to: Point,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nearest {
    /// 0 if left out.
    #[serde(default)]
    layer: Layer,
    pos: Point,
    /// A kind from the settings.
    kind: String,
    #[schemars(range(min = 0))]
    range: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Random {
    /// 0 if left out.
    #[serde(default)]
    layer: Layer,
    pos: Point,
    /// A kind from the settings.
    kind: String,
    #[schemars(range(min = 0))]
    range: f64,
    /// Equal seeds give equal places.
    seed: Whole<u64>,
}

#[derive(Serialize, JsonSchema)]
struct GroundFound {
    /// `open`, `blocked`, `unknown` or a ground from the settings.
    ground: String,
    /// Whether it is open, if it is a door.
    #[serde(skip_serializing_if = "Option::is_none")]
    open: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Sight {
    visible: bool,
}

#[derive(Serialize, JsonSchema)]
struct PlaceFound {
    /// With as many numbers as the point that was given, or `null` if there is no place.
    #[schemars(with = "Option<Vec<f64>>", length(min = 2, max = 3))]
    pos: Option<npcgrid::Point>,
}

async fn ground_at(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    let Location { layer: Layer(layer), pos: Point(pos) } = body.parse()?;
    answer(game, move |server| {
        let ground = server.ground_at(layer, pos).map_err(|it| bad_terrain(it, &[("pos", pos)]))?;
        let name = server.settings().ground_name(ground).unwrap_or("unknown");
        Ok(GroundFound { ground: name.to_owned(), open: server.settings().is_door_open(ground) })
    })
    .await
}

async fn line_of_sight(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    let Line { layer: Layer(layer), from: Point(from), to: Point(to) } = body.parse()?;
    let refuse = move |error| bad_terrain(error, &[("from", from), ("to", to)]);
    answer(game, move |server| {
        Ok(Sight { visible: server.line_of_sight(layer, from, to).map_err(refuse)? })
    })
    .await
}

async fn nearest_place(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    let Nearest { layer: Layer(layer), pos: Point(pos), kind, range } = body.parse()?;
    answer(game, move |server| {
        found(pos, server.nearest_place(layer, pos, kind_named(server, &kind)?, range))
    })
    .await
}

async fn random_place(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    let Random { layer: Layer(layer), pos: Point(pos), kind, range, seed } = body.parse()?;
    answer(game, move |server| {
        found(pos, server.random_place(layer, pos, kind_named(server, &kind)?, range, seed.0))
    })
    .await
}

async fn answer<T: Serialize + Send + 'static>(
    game: Handle,
    ask: impl FnOnce(&Server) -> Result<T, Refusal> + Send + 'static,
) -> Result<Response, Refusal> {
    Ok(http::json_of(&game.call(|game| ask(&game.server)).await?))
}

fn kind_named(server: &Server, name: &str) -> Result<Kind, Refusal> {
    server.kind(name).map_err(|error| bad_field("kind", error))
}

/// The reply to a search for a place near `pos`.
fn found(
    pos: npcgrid::Point,
    place: Result<Option<npcgrid::Point>, TerrainError>,
) -> Result<PlaceFound, Refusal> {
    match place {
        Ok(pos) => Ok(PlaceFound { pos }),
        Err(error @ TerrainError::QueryTooLong) => Err(bad_field("range", error)),
        Err(error) => Err(bad_terrain(error, &[("pos", pos)])),
    }
}
