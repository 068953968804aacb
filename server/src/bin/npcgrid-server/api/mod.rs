//! The routes that drive a game. `openapi.json` describes them, and a test holds it to that.

mod json;
mod path;
mod players;
mod terrain;
mod tick;
mod tickets;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post, put};
use axum::{Extension, Router};
use npcgrid::{Inspection, TicketHandle};
use npcgrid_runtime::http::{self, Refusal};
use npcgrid_runtime::observe::Watch;
use serde_json::{Value, json};

use self::path::Id;
pub use self::players::Foretold;
pub use self::tickets::{stored_ticket, ticket_query};
use crate::game::{Game, Handle};

/// Every route of the program.
pub fn routes(watch: Watch, game: Handle, tickets: TicketHandle) -> Router {
    let metrics = game.metrics();
    Router::new()
        .route("/v1/tick", post(tick::tick))
        .route("/v1/orders", get(tick::last_orders))
        .route("/v1/npcs/{id}", get(inspect))
        .route("/v1/players/{id}/prediction", get(players::predict))
        .route("/v1/players/{id}/habits", get(players::habits))
        .route("/v1/players/{id}/habits/export", get(players::export))
        .route("/v1/players/{id}/habits/import", post(players::import))
        .route("/v1/terrain/{layer}", put(terrain::set_map))
        .route("/v1/terrain/{layer}/fill", post(terrain::fill))
        .route("/v1/terrain/{layer}/edit", post(terrain::edit))
        .route("/v1/reload", post(reload))
        .route("/v1/recording/stop", post(stop_recording))
        .route("/openapi.json", get(async || http::json(include_str!("openapi.json"))))
        .with_state(game)
        .merge(tickets::routes(tickets))
        .merge(http::routes(watch).layer(Extension(metrics)))
}

async fn inspect(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    let unknown = move || Refusal::new(StatusCode::NOT_FOUND, format!("no NPC has the id {id}"));
    let inspection = game.call(move |game| game.server.inspect(id).ok_or_else(unknown)).await?;
    Ok(http::json(reasons(inspection).to_string()))
}

/// Why an NPC moves as it does, as the route and `replay --npc` both give it.
pub fn reasons(inspection: Inspection) -> Value {
    let Inspection { field, near, route, advice_age, formation_slot, .. } = inspection;
    json!({
        "field": field, "near": near, "route": route,
        "advice_age": advice_age, "formation_slot": formation_slot,
    })
}

async fn reload(State(game): State<Handle>) -> Result<StatusCode, Refusal> {
    game.call(Game::reload).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn stop_recording(State(game): State<Handle>) -> Result<StatusCode, Refusal> {
    let failed = |error| Refusal::new(StatusCode::CONFLICT, error);
    game.call(move |game| game.server.stop_recording().map_err(failed)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Runs `work` on neither the game's thread nor the one that the routes share.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|panic| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, panic))?
}
