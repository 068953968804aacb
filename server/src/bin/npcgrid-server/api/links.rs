//! The routes under `/v1/links`.

use axum::extract::State;
use axum::http::{Method, StatusCode};
use npcgrid::Point;
use npcgrid_runtime::http::Refusal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::json::{Json, List, Object};
use super::values::{Id, Location};
use super::{Api, bad_field, bad_terrain};
use crate::game::Handle;

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::PUT, "/v1/links/{id}", set_link)
        .named("set_link", "Add a link, or replace the one with this id")
        .note("An NPC at its start has the id in its order until it is reported at the other end.")
        .parameter::<Id>("id", 1)
        .body::<Link>(json!({
            "from": {"layer": 0, "pos": [36.5, 15.5]}, "to": {"layer": 1, "pos": [2.5, 2.5]},
            "two_way": true, "cost": 4, "kinds": ["wolf"], "on": true,
        }))
        .empty_reply();
    api.route(Method::PATCH, "/v1/links/{id}", switch_link)
        .named("switch_link", "Switch a link on or off")
        .note("404 if no link has the id.")
        .parameter::<Id>("id", 1)
        .body::<Switch>(json!({"on": false}))
        .empty_reply();
    api.route(Method::DELETE, "/v1/links/{id}", remove_link)
        .named("remove_link", "Remove a link")
        .note("404 if no link has the id.")
        .parameter::<Id>("id", 1)
        .empty_reply();
}

/// A way that the game performs, such as a ladder, a drop or a teleporter.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Link {
    from: Object<Location>,
    to: Object<Location>,
    /// Whether it also leads back. It does not if left out.
    two_way: Option<bool>,
    /// The length of a walk that is as dear. If left out it is the distance between the ends, or a
    /// metre between layers.
    #[schemars(range(min = 0))]
    cost: Option<f64>,
    /// The kinds that may use it. With none, all may.
    #[serde(default)]
    kinds: List<String>,
    /// Whether it can be used now. It can if left out.
    on: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Switch {
    on: bool,
}

async fn set_link(
    State(game): State<Handle>,
    Id(id): Id,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Link { from, to, two_way, cost, kinds: List(kinds), on } = body.parse()?;
    let [from, to] = [from, to].map(|Object(end)| <(u16, Point)>::from(end));
    let mut link = npcgrid::Link::new(from, to);
    (link.is_two_way, link.cost, link.is_on) = (two_way == Some(true), cost, on != Some(false));
    game.call(move |game| {
        for (index, name) in kinds.iter().enumerate() {
            let unknown = |error| bad_field(&format!("kinds[{index}]"), error);
            link.kinds.push(game.server.kind(name).map_err(unknown)?);
        }
        let refuse = |error| bad_terrain(error, &[("from.pos", from.1), ("to.pos", to.1)]);
        game.server.set_link(id, &link).map_err(refuse)
    })
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn switch_link(
    State(game): State<Handle>,
    Id(id): Id,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Switch { on } = body.parse()?;
    game.call(move |game| game.server.switch_link(id, on).map_err(|it| bad_terrain(it, &[])))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn remove_link(State(game): State<Handle>, Id(id): Id) -> Result<StatusCode, Refusal> {
    game.call(move |game| game.server.remove_link(id).map_err(|it| bad_terrain(it, &[]))).await?;
    Ok(StatusCode::NO_CONTENT)
}
