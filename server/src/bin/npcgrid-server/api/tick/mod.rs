//! `/v1/tick` and `/v1/orders`.

mod blame;
mod orders;
mod report;

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::Response;
use npcgrid::internal::http::{self, Refusal};

use self::report::Report;
use super::json::Json;
use crate::game::{Game, Handle};

pub async fn tick(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    let reply = game.call(move |game| {
        play(game, &body).inspect_err(|refusal| {
            game.tally.refused_ticks.fetch_add(1, Relaxed);
            tracing::debug!(cause = ?refusal.message, "refused a tick");
        })
    });
    reply.await.map(http::json)
}

pub async fn last_orders(State(game): State<Handle>) -> Result<Response, Refusal> {
    let reply = game.call(|game| {
        let mut reply = Vec::new();
        orders::write(&game.server, &mut reply);
        Ok(reply)
    });
    reply.await.map(http::json)
}

/// It runs on the game's thread, JSON and all, so that the other routes never wait for a large tick.
fn play(game: &mut Game, body: &Json) -> Result<Bytes, Refusal> {
    let report: Report = body.parse()?;
    report.fill(&mut game.changes, &game.server)?;
    game.server.tick(report.dt, &game.changes).map_err(|error| blame::locate(&report, &error))?;
    // Once the last reply has been sent, this takes back its memory.
    let mut reply = Vec::from(take(&mut game.reply));
    reply.clear();
    orders::write(&game.server, &mut reply);
    game.reply = reply.into();
    Ok(game.reply.clone())
}
