//! `/v1/invites`, `/v1/public-url`, and the routes under `/v1/tickets`. None waits for the game.

use std::num::NonZeroUsize;
use std::time::{Duration, UNIX_EPOCH};

use axum::extract::{Query, State};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use npcgrid::{Invite, TicketError, TicketHandle, TicketQuery, TicketStatus};
use npcgrid_runtime::http::{Refusal, json_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::Json;
use super::values::Id;
use super::{Api, blocking};

/// A method that changes the tickets that its argument names, and counts them.
type Action = fn(&TicketHandle, &str) -> Result<usize, TicketError>;

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::POST, "/v1/invites", invite)
        .named("invite", "Mint a ticket")
        .note("409 for a player who is banned, and in lockstep, which takes no workers.")
        .body::<InviteRequest>(
            json!({"name": "alice", "trusted": false, "expires_in": 86400, "player": 7}),
        )
        .reply::<Invitation>("The ticket is on disk.");
    api.route(Method::GET, "/v1/public-url", public_url)
        .named("public_url", "Give the URL with which anyone may join")
        .reply::<PublicUrl>("It holds no ticket, and is no secret.");
    api.route(Method::GET, "/v1/tickets", list)
        .named("tickets", "List the tickets")
        .query::<Filter>()
        .reply::<Page>("The valid tickets and all bans, oldest first.");
    let actions: [(_, Action, _); _] = [
        ("ban", TicketHandle::ban, "Ban tickets and their players, until the ban is lifted"),
        ("unban", TicketHandle::unban, "Lift a ban, the referee's too"),
        ("revoke", TicketHandle::revoke, "End tickets for good"),
    ];
    for (name, action, summary) in actions {
        let handler = move |State(tickets), body| change(tickets, body, action);
        api.route(Method::POST, &format!("/v1/tickets/{name}"), handler)
            .named(name, summary)
            .note("404 if no ticket is named.")
            .body::<Selection>(json!({"which": "alice"}))
            .reply::<Count>("It is in force, and on disk.");
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Invite")]
struct InviteRequest {
    /// No control characters. Several tickets may share a name.
    #[schemars(length(min = 1, max = 64), pattern(r"^[^\x00-\x1f\x7f-\x9f]*$"))]
    name: String,
    /// Whether its advice is used without a second opinion. False if left out.
    trusted: Option<bool>,
    /// Seconds. It never expires if left out.
    #[schemars(range(min = 0.001, max = 3_155_760_000_u64))]
    expires_in: Option<f64>,
    /// The player whose machine will run the worker.
    player: Option<Id>,
}

#[derive(Serialize, JsonSchema)]
struct Invitation {
    /// What a worker joins with. It is a secret, and cannot be had again.
    url: String,
    /// The ticket's id.
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct PublicUrl {
    /// Null unless the settings have `open_joining`.
    url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filter {
    /// Only this player's.
    player: Option<u64>,
    /// At most so many.
    limit: Option<NonZeroUsize>,
    /// The last page's `next`.
    after: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Page<'a> {
    tickets: Vec<Ticket<'a>>,
    /// If `limit` left some out, the `after` that gives them.
    next: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Ticket<'a> {
    #[serde(flatten)]
    stored: StoredTicket<'a>,
    /// How many are connected with it.
    workers: usize,
}

/// A ticket, as the state folder keeps it.
#[derive(Serialize, JsonSchema)]
pub struct StoredTicket<'a> {
    /// 16 hexadecimal digits. It is no secret.
    id: &'a str,
    name: &'a str,
    trusted: bool,
    player: Option<u64>,
    /// Seconds since 1970.
    expires: Option<f64>,
    /// It is banned, or another ticket of its player is.
    banned: bool,
    /// It was revoked or has expired, and is listed only for its ban.
    ended: bool,
}

impl<'a> From<&'a TicketStatus> for StoredTicket<'a> {
    fn from(ticket: &'a TicketStatus) -> Self {
        let TicketStatus { ref id, ref name, trusted, player, expires, banned, ended, .. } =
            *ticket;
        let expires = expires.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let expires = expires.map(|since| since.as_secs_f64());
        Self { id, name, trusted, player, expires, banned, ended }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Selection {
    /// One ticket's id or join URL, or else a name, for every ticket that has it.
    which: String,
}

#[derive(Serialize, JsonSchema)]
struct Count {
    /// How many tickets were named.
    count: usize,
}

async fn invite(State(tickets): State<TicketHandle>, body: Json) -> Result<Response, Refusal> {
    let InviteRequest { name, trusted, expires_in, player } = body.parse()?;
    let mut invite = Invite::new(name).trusted(trusted.unwrap_or_default());
    if let Some(seconds) = expires_in {
        let lifetime = Duration::try_from_secs_f64(seconds);
        invite = invite.expires_in(lifetime.map_err(|_| refusal(TicketError::Expiry))?);
    }
    if let Some(Id(player)) = player {
        invite = invite.player(player);
    }
    let url = blocking(move || tickets.invite(invite).map_err(refusal)).await?;
    Ok(json_of(&Invitation { url: url.to_string(), id: url.ticket_id() }))
}

async fn public_url(State(tickets): State<TicketHandle>) -> Response {
    json_of(&PublicUrl { url: tickets.public_url().map(|url| url.to_string()) })
}

async fn list(
    State(tickets): State<TicketHandle>,
    Query(Filter { player, after, limit }): Query<Filter>,
) -> Result<Response, Refusal> {
    blocking(move || {
        let page = tickets.find_tickets(&ticket_query(player, after, limit)).map_err(refusal)?;
        let tickets =
            page.tickets.iter().map(|it| Ticket { stored: it.into(), workers: it.workers });
        Ok(json_of(&Page { tickets: tickets.collect(), next: page.next.as_deref() }))
    })
    .await
}

async fn change(tickets: TicketHandle, body: Json, action: Action) -> Result<Response, Refusal> {
    let Selection { which } = body.parse()?;
    let count = blocking(move || action(&tickets, &which).map_err(refusal)).await?;
    Ok(json_of(&Count { count }))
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

fn refusal(error: TicketError) -> Refusal {
    match error {
        TicketError::Name => Refusal::bad(format!("name: {error}")),
        TicketError::Expiry => Refusal::bad(format!("expires_in: {error}")),
        TicketError::NotFound(_) => Refusal::new(StatusCode::NOT_FOUND, error),
        _ => Refusal::new(StatusCode::CONFLICT, error),
    }
}
