//! The routes that drive a game, each with its part of the OpenAPI document.

mod geometry;
mod json;
mod layers;
mod level_file;
mod links;
mod openapi;
mod players;
mod queries;
mod terrain;
mod tick;
mod tickets;
mod values;

use std::fmt::Display;

use axum::extract::State;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use axum::{Extension, Router};
use npcgrid::{Inspection, Point, TerrainError};
use npcgrid_runtime::http::{self, Refusal, StatusReply};
use npcgrid_runtime::observe::Watch;

use self::openapi::Api;
pub use self::players::NamedPrediction;
pub use self::tick::order_json;
pub use self::tickets::{StoredTicket, ticket_query};
use self::values::Id;
use crate::game::Handle;

const DESCRIPTION: &str = "NPC AI for game servers. A refused request changes nothing. Later \
    versions may add fields to replies, and words to their lists of states, strategies and the \
    like. A token is needed unless the server runs with `--no-token`. The read-only token opens \
    only `/v1/status` and `/metrics`.";

/// Every route of the program. The examples, sent in this order to a new server that has
/// their kinds and grounds, all succeed.
pub fn routes(watch: Watch, game: Handle) -> Router {
    let mut api = Api::new();
    tick::add_routes(&mut api);
    api.route(Method::GET, "/v1/npcs/{id}", inspect)
        .named("inspect", "Why an NPC moved as it did")
        .note("404 if the id is not an NPC's.")
        .parameter::<Id>("id", 1)
        .reply::<Inspection>("As of the last tick.");
    players::add_routes(&mut api);
    terrain::add_routes(&mut api);
    geometry::add_routes(&mut api);
    links::add_routes(&mut api);
    queries::add_routes(&mut api);
    layers::add_routes(&mut api);
    tickets::add_routes(&mut api);
    api.route(Method::POST, "/v1/reload", reload)
        .named("reload", "Read the settings file again")
        .note("409 if it is faulty, or has a change that needs a restart. The old settings then stay.")
        .empty_reply();
    api.route(Method::POST, "/v1/recording/stop", stop_recording)
        .named("stop_recording", "End any recording, and wait until it is on disk")
        .note("409 if part of it could not be written.")
        .empty_reply();

    let monitoring = http::routes(watch).layer(Extension(game.metrics.clone()));
    api.describe(Method::GET, "/v1/status")
        .named("status", "The workers, the game and the totals")
        .reply::<StatusReply>("Totals count from the server's start.");
    api.describe(Method::GET, "/healthz")
        .named("health", "Whether the server is ready")
        .without_token()
        .text_reply("It is.");
    api.describe(Method::GET, "/metrics")
        .named("metrics", "Prometheus metrics")
        .text_reply("Prometheus text.");
    api.finish(DESCRIPTION).with_state(game).merge(monitoring)
}

async fn inspect(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    let unknown = move || Refusal::new(StatusCode::NOT_FOUND, format!("no NPC has the id {id}"));
    let inspection = game.call(move |game| game.server.inspect(id).ok_or_else(unknown)).await?;
    Ok(http::json_of(&inspection))
}

async fn reload(State(game): State<Handle>) -> Result<StatusCode, Refusal> {
    game.reload().await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn stop_recording(State(game): State<Handle>) -> Result<StatusCode, Refusal> {
    let failed = |error| Refusal::new(StatusCode::CONFLICT, error);
    game.call(move |game| game.server.stop_recording().map_err(failed)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A refusal that starts with the faulty field of the body.
fn bad_field(field: &str, cause: impl Display) -> Refusal {
    Refusal::bad(format!("{field}: {cause}"))
}

/// The same for the terrain's `error`, which may be about one of the body's `points`.
fn bad_terrain(error: TerrainError, points: &[(&str, Point)]) -> Refusal {
    let field = match &error {
        TerrainError::Coordinates(shown) | TerrainError::NoDoor(shown) => {
            points.iter().find(|(_, point)| format!("{point:?}") == *shown).map(|it| it.0)
        }
        TerrainError::UnknownGround(_) => Some("ground"),
        TerrainError::LinkCost(_) => Some("cost"),
        TerrainError::UnknownLink(_) => return Refusal::new(StatusCode::NOT_FOUND, error),
        _ => None,
    };
    field.map_or_else(|| Refusal::bad(&error), |field| bad_field(field, &error))
}

/// Runs `work` on neither the game's thread nor the one that the routes share.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|panic| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, panic))?
}
