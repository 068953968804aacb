//! `/v1/invites`, `/v1/public-url`, and the routes under `/v1/tickets`. None takes the game's turn.

use std::num::NonZeroUsize;
use std::time::{Duration, UNIX_EPOCH};

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use npcgrid::{Invite, TicketError, TicketHandle, TicketQuery, TicketStatus};
use npcgrid_runtime::http::{self, Refusal};
use serde::Deserialize;
use serde_json::{Value, json};

use super::blocking;
use super::json::{Json, Whole};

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    player: Option<u64>,
    after: Option<String>,
    limit: Option<NonZeroUsize>,
}

pub fn routes(tickets: TicketHandle) -> Router {
    let changing = |method| post(move |State(tickets), body| change(tickets, body, method));
    Router::new()
        .route("/v1/invites", post(invite))
        .route("/v1/public-url", get(public_url))
        .route("/v1/tickets", get(list))
        .route("/v1/tickets/revoke", changing(TicketHandle::revoke as Method))
        .route("/v1/tickets/ban", changing(TicketHandle::ban))
        .route("/v1/tickets/unban", changing(TicketHandle::unban))
        .with_state(tickets)
}

async fn invite(State(tickets): State<TicketHandle>, body: Json) -> Result<Response, Refusal> {
    let Terms { name, trusted, expires_in, player } = body.parse()?;
    let mut invite = Invite::new(name).trusted(trusted.unwrap_or_default());
    if let Some(seconds) = expires_in {
        let lifetime = Duration::try_from_secs_f64(seconds);
        invite = invite.expires_in(lifetime.map_err(|_| refusal(TicketError::Expiry))?);
    }
    if let Some(Whole(player)) = player {
        invite = invite.player(player);
    }
    let url = blocking(move || tickets.invite(invite).map_err(refusal)).await?;
    Ok(http::json(json!({"url": url.to_string(), "id": url.ticket_id()}).to_string()))
}

async fn public_url(State(tickets): State<TicketHandle>) -> Response {
    http::json(json!({"url": tickets.public_url().map(|url| url.to_string())}).to_string())
}

async fn list(
    State(tickets): State<TicketHandle>,
    Query(Filter { player, after, limit }): Query<Filter>,
) -> Result<Response, Refusal> {
    let reply = blocking(move || {
        let page = tickets.find_tickets(&ticket_query(player, after, limit)).map_err(refusal)?;
        let tickets = Value::from_iter(page.tickets.iter().map(describe));
        Ok(json!({"tickets": tickets, "next": page.next}).to_string())
    });
    reply.await.map(http::json)
}

type Method = fn(&TicketHandle, &str) -> Result<usize, TicketError>;

async fn change(tickets: TicketHandle, body: Json, method: Method) -> Result<Response, Refusal> {
    let Selection { which } = body.parse()?;
    let count = blocking(move || method(&tickets, &which).map_err(refusal)).await?;
    Ok(http::json(json!({ "count": count }).to_string()))
}

pub fn ticket_query(
    player: Option<u64>,
    after: Option<String>,
    limit: Option<NonZeroUsize>,
) -> TicketQuery {
    let query = player.into_iter().fold(TicketQuery::default(), TicketQuery::player);
    let query = after.into_iter().fold(query, TicketQuery::after);
    limit.into_iter().fold(query, TicketQuery::limit)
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
        "ended": ticket.ended,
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
