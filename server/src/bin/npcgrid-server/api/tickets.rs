//! `/v1/invites`, `/v1/public-url`, and the routes under `/v1/tickets`.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use npcgrid::internal::http::{self, Refusal};
use npcgrid::{Invite, Server, StateDir, TicketError, TicketStatus};
use serde::Deserialize;
use serde_json::{Value, json};

use super::aside;
use super::json::{Json, Whole};
use crate::game::Handle;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    name: String,
    trusted: Option<bool>,
    expires_in: Option<f64>,
    player: Option<Whole<u64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Selection {
    which: String,
}

/// A game may mint a ticket at every login, so the wait for the disk is kept off its thread.
pub async fn invite(
    State(state): State<Option<Arc<StateDir>>>,
    body: Json,
) -> Result<Response, Refusal> {
    let Terms { name, trusted, expires_in, player } = body.parse()?;
    let mut invite = Invite::new(name).trusted(trusted.unwrap_or_default());
    if let Some(seconds) = expires_in {
        let lifetime = Duration::try_from_secs_f64(seconds);
        invite = invite.expires_in(lifetime.map_err(|_| refusal(TicketError::Expiry))?);
    }
    if let Some(Whole(player)) = player {
        invite = invite.player(player);
    }
    let state = state.ok_or_else(|| refusal(TicketError::NotListening))?;
    let url = aside(move || state.invite(invite).map_err(refusal)).await?;
    Ok(http::json(json!({"url": url.to_string(), "id": url.ticket_id()}).to_string()))
}

pub async fn public_url(State(game): State<Handle>) -> Result<Response, Refusal> {
    let url = game.call(|game| Ok(game.server.public_url())).await?;
    Ok(http::json(json!({"url": url.map(|url| url.to_string())}).to_string()))
}

pub async fn list(State(game): State<Handle>) -> Result<Response, Refusal> {
    let tickets = game.call(|game| Ok(game.server.tickets())).await?;
    let tickets: Value = tickets.iter().map(describe).collect();
    Ok(http::json(json!({ "tickets": tickets }).to_string()))
}

pub async fn revoke(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    change(&game, &body, Server::revoke).await
}

pub async fn ban(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    change(&game, &body, Server::ban).await
}

pub async fn unban(State(game): State<Handle>, body: Json) -> Result<Response, Refusal> {
    change(&game, &body, Server::unban).await
}

/// These go through the server, not its folder, so that they are in force when the reply is sent.
async fn change(
    game: &Handle,
    body: &Json,
    method: fn(&mut Server, &str) -> Result<usize, TicketError>,
) -> Result<Response, Refusal> {
    let Selection { which } = body.parse()?;
    let count = game.call(move |game| method(&mut game.server, &which).map_err(refusal)).await?;
    Ok(http::json(json!({ "count": count }).to_string()))
}

fn describe(ticket: &TicketStatus) -> Value {
    let mut described = stored_ticket(ticket);
    described["workers"] = ticket.workers.into();
    described
}

/// What the state folder knows of a ticket. Only a server can count its workers.
pub fn stored_ticket(ticket: &TicketStatus) -> Value {
    let expires = ticket.expires.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    json!({
        "id": ticket.id,
        "name": ticket.name,
        "trusted": ticket.trusted,
        "player": ticket.player,
        "expires": expires.map(|since| since.as_secs_f64()),
        "banned": ticket.banned,
    })
}

fn refusal(error: TicketError) -> Refusal {
    match error {
        TicketError::Name => Refusal::bad(format!("name: {error}")),
        TicketError::Expiry => Refusal::bad(format!("expires_in: {error}")),
        TicketError::NotFound(_) => Refusal::new(StatusCode::NOT_FOUND, error),
        _ => Refusal::new(StatusCode::CONFLICT, error),
    }
}
