//! The routes under `/v1/terrain`. Maps are read on a thread of their own, since a large one would
//! hold up either the game or the other routes.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use npcgrid::{Ground, Map};
use npcgrid_runtime::http::Refusal;
use serde::Deserialize;

use super::blocking;
use super::json::{Json, Pair, Text, Whole, has_type};
use super::path::Layer;
use crate::game::Handle;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Level<'a> {
    #[serde(borrow)]
    rows: Vec<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fill<'a> {
    #[serde(borrow)]
    ground: Text<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit<'a> {
    origin: Pair<Whole<i32>>,
    #[serde(borrow)]
    rows: Vec<Text<'a>>,
}

pub async fn set_map(
    State(game): State<Handle>,
    Layer(layer): Layer,
    headers: HeaderMap,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let map = if has_type(&headers, "application/json") {
        blocking(|| map_of(&Json(body).parse::<Level>()?.rows)).await?
    } else if has_type(&headers, "text/plain") {
        blocking(move || Map::parse(&body).map_err(Refusal::bad)).await?
    } else {
        let cause = "the Content-Type must be application/json, or text/plain for a Moving AI map";
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause));
    };
    game.call(move |game| game.server.set_map(layer, &map).map_err(Refusal::bad)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn fill(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let ground = match &*body.parse::<Fill>()?.ground.0 {
        "open" => Ground::Open,
        "blocked" => Ground::Blocked,
        "unknown" => Ground::Unknown,
        other => {
            return Err(Refusal::bad(format!("ground: {other:?} is not open, blocked or unknown")));
        }
    };
    game.call(move |game| {
        game.server.fill_terrain(layer, ground);
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

pub async fn edit(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let read = move || {
        let Edit { origin, rows } = body.parse()?;
        Ok((origin.0.map(|Whole(cell)| cell), map_of(&rows)?))
    };
    let (origin, patch) = blocking(read).await?;
    game.call(move |game| game.server.edit_terrain(layer, origin, &patch).map_err(Refusal::bad))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A map with a cell for each character.
fn map_of(rows: &[Text]) -> Result<Map, Refusal> {
    let width = rows.first().map_or(0, |row| row.0.len());
    for (y, Text(row)) in rows.iter().enumerate() {
        let fault = |cause| Err(Refusal::bad(format!("rows[{y}]: {cause}")));
        if let Some((x, symbol)) = row.char_indices().find(|&(_, it)| ground(it).is_none()) {
            return fault(format!("{symbol:?} in column {x} is not `.`, `@` or `?`"));
        }
        if row.len() != width {
            return fault(format!("it has {} cells, but the first row has {width}", row.len()));
        }
    }
    let cell = |x, y| ground(rows[y as usize].0.as_bytes()[x as usize].into());
    // A body is far shorter than 4 GiB.
    Map::from_fn(width as u32, rows.len() as u32, |x, y| cell(x, y).unwrap_or(Ground::Blocked))
        .map_err(|error| Refusal::bad(format!("rows: {error}")))
}

fn ground(symbol: char) -> Option<Ground> {
    match symbol {
        '.' => Some(Ground::Open),
        '@' => Some(Ground::Blocked),
        '?' => Some(Ground::Unknown),
        _ => None,
    }
}
