//! `/v1/tick` and `/v1/orders`.

mod example;
mod fill;
mod locate;
mod reply;
mod request;

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use npcgrid_runtime::http::{self, Refusal};

use self::locate::locate;
use self::reply::Orders;
pub use self::reply::order_json;
use self::request::Tick;
use super::Api;
use super::json::{Json, Whole};
use super::openapi::Refused;
use crate::game::{Game, Handle};

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::POST, "/v1/tick", tick)
        .named("tick", "Report what changed, and get an order for each NPC")
        .body::<Tick>(Tick::example())
        .reply::<Orders>(
            "One order for each NPC, unless the tick asked for `only_changed_orders`.",
        );
    api.route(Method::GET, "/v1/orders", last_orders)
        .named("orders", "The last tick's reply again")
        .note("Before the first tick it has `tick` 0 and no orders, and is how a game learns the `run`.")
        .reply::<Orders>("One order for each NPC, unless the tick asked for `only_changed_orders`.");
}

async fn tick(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    game.call(move |game| {
        Ok(run_tick(game, &body).map_or_else(|refusal| refuse(game, &refusal), http::json))
    })
    .await
}

async fn last_orders(State(game): State<Handle>) -> Result<Response, Refusal> {
    let reply = game.call(|game| {
        Ok(if game.reply.is_empty() { write_reply(game) } else { game.reply.clone() })
    });
    reply.await.map(http::json)
}

/// It runs on the game's thread, JSON and all, so that the other routes never wait for a large tick.
fn run_tick(game: &mut Game, body: &Json) -> Result<Bytes, Refusal> {
    let request: Tick = body.parse()?;
    if is_repeated(game, &request)? {
        return Ok(game.reply.clone());
    }
    request.fill(&mut game.changes, &game.server)?;
    game.server.tick(request.dt, &game.changes).map_err(|error| locate(&request, &error))?;
    Ok(write_reply(game))
}

/// Whether `request` repeats the last tick. Any other but the next is refused.
fn is_repeated(game: &Game, request: &Tick) -> Result<bool, Refusal> {
    let conflict = |cause| Err(Refusal::new(StatusCode::CONFLICT, cause));
    if let Some(run) = &request.run
        && *run != game.run
    {
        return conflict(format!(
            "run: this is run {:?}, not {run:?}: the server has restarted, so send the world again",
            game.run
        ));
    }
    let next = game.server.activity().ticks + 1;
    match request.tick.map_or(next, |Whole(number)| number) {
        number if number == next => Ok(false),
        number @ 1.. if number == next - 1 => Ok(true),
        number => conflict(format!("tick: the next tick is {next}, not {number}")),
    }
}

fn write_reply(game: &mut Game) -> Bytes {
    // Once the last reply has been sent, this takes back its memory.
    let mut reply = Vec::from(take(&mut game.reply));
    reply.clear();
    Orders::new(&game.server, &game.run).write(&mut reply);
    game.reply = reply.into();
    game.reply.clone()
}

/// A refusal that also tells the game the last tick and the present run.
fn refuse(game: &Game, Refusal { status, message }: &Refusal) -> Response {
    game.metrics.refused_ticks.fetch_add(1, Relaxed);
    tracing::debug!(cause = ?message, "refused a tick");
    let (tick, run) = (Some(game.server.activity().ticks), Some(&*game.run));
    (*status, http::json_of(&Refused { error: message, tick, run })).into_response()
}
