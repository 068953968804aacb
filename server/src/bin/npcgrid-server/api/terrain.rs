//! The routes under `/v1/terrain`. Maps are read on a thread of their own, since a large one would
//! hold up either the game or the other routes.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode};
use npcgrid::{Ground, Map, Settings};
use npcgrid_runtime::http::Refusal;
use npcgrid_runtime::tools::rulebook_of;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::json::{Json, Whole, pair};
use super::level_file::{self, FileType, GLB, GLTF, MOVING_AI, OBJ, TILED};
use super::values::{Layer, Point};
use super::{Api, bad_field, bad_terrain, blocking};
use crate::game::Handle;

const FILES: &[FileType] = &[OBJ, GLTF, GLB, TILED, MOVING_AI];

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::PUT, "/v1/terrain/{layer}", set_map)
        .named("set_map", "Replace a layer's terrain")
        .note(
            "Everything outside the level is blocked. The reply comes once a mesh has been baked. \
             Files are baked one at a time. What may be amiss with one is in the reply's header \
             `Npcgrid-Warning`.",
        )
        .parameter::<Layer>("layer", 1)
        .body::<Level>(json!({"rows": ["....", ".@@.", "...."]}))
        .file_bodies(FILES)
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/fill", fill)
        .named("fill_terrain", "Make a whole layer one kind of ground")
        .parameter::<Layer>("layer", 1)
        .body::<Fill>(json!({"ground": "unknown"}))
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/edit", edit)
        .named("edit_terrain", "Paste a patch into a layer's terrain")
        .parameter::<Layer>("layer", 1)
        .body::<Edit>(json!({"origin": [-16, 32], "rows": ["..@", "..?"]}))
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/paint", paint)
        .named("paint", "Give one ground to a box")
        .note("Among storeys it goes on the floors inside the box, or with two numbers on all of them.")
        .parameter::<Layer>("layer", 1)
        .body::<Paint>(json!({"from": [4, 2], "to": [5, 4], "ground": "gate"}))
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/door", set_door)
        .named("set_door", "Open or shut a door")
        .note("A door is the cells that touch each other and are of one ground with `door = true`.")
        .parameter::<Layer>("layer", 1)
        .body::<Door>(json!({"pos": [4.5, 2.5], "open": true}))
        .empty_reply();
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Level {
    rows: Rows,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fill {
    /// `open`, `blocked`, `unknown` or a ground from the settings.
    ground: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Paint {
    /// One corner.
    from: Point,
    /// The opposite one.
    to: Point,
    /// `open`, `blocked`, `unknown` or a ground from the settings.
    ground: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Door {
    /// Within a metre of the door.
    pos: Point,
    open: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    /// The column and row of its first cell.
    #[serde(deserialize_with = "pair")]
    #[schemars(inner(range(min = -1_000_000_000, max = 1_000_000_000)))]
    origin: [Whole<i32>; 2],
    rows: Rows,
}

/// Rows of equal length, with a character a cell: `.` is open, `@` blocked and `?` unknown. A
/// ground from the settings is written as its `symbol`.
#[derive(Deserialize, JsonSchema)]
struct Rows(
    #[schemars(length(min = 1, max = 16_384), inner(pattern("^[!-~]+$"), length(max = 16_384)))]
    Vec<String>,
);

async fn set_map(
    State(game): State<Handle>,
    Layer(layer): Layer,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(StatusCode, HeaderMap), Refusal> {
    let (format, settings) = (level_file::format_of(&headers, FILES)?, game.settings().await?);
    let (level, warnings) = match format {
        Some(format) => level_file::bake(body, format, settings).await?,
        None => {
            let map = blocking(move || {
                Ok((&map_of(&Json(body).parse::<Level>()?.rows, &settings)?).into())
            });
            (map.await?, HeaderMap::new())
        }
    };
    game.call(move |game| game.server.set_level(layer, &level).map_err(Refusal::bad)).await?;
    Ok((StatusCode::NO_CONTENT, warnings))
}

async fn fill(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Fill { ground } = body.parse()?;
    game.call(move |game| {
        let ground = game.server.ground(&ground).map_err(|error| bad_field("ground", error))?;
        game.server.fill_terrain(layer, ground);
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

async fn edit(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let settings = game.settings().await?;
    let read = move || {
        let Edit { origin, rows } = body.parse()?;
        Ok((origin.map(|Whole(cell)| cell), map_of(&rows, &settings)?))
    };
    let (origin, patch) = blocking(read).await?;
    game.call(move |game| game.server.edit_terrain(layer, origin, &patch).map_err(Refusal::bad))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn paint(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Paint { from: Point(from), to: Point(to), ground } = body.parse()?;
    let refuse = move |error| bad_terrain(error, &[("from", from), ("to", to)]);
    game.call(move |game| {
        let ground = game.server.ground(&ground).map_err(refuse)?;
        game.server.paint(layer, [from, to], ground).map_err(refuse)
    })
    .await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn set_door(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let Door { pos: Point(pos), open } = body.parse()?;
    let refuse = move |error| bad_terrain(error, &[("pos", pos)]);
    game.call(move |game| game.server.set_door(layer, pos, open).map_err(refuse)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// The ground that each character stands for.
pub(super) fn symbols_of(settings: &Settings) -> impl Fn(char) -> Option<Ground> + use<> {
    let grounds = rulebook_of(settings).grounds();
    let by_code: [_; 128] = std::array::from_fn(|code| grounds.with_symbol((code as u8).into()));
    move |symbol| *by_code.get(symbol as usize)?
}

/// A map with a cell for each character.
fn map_of(Rows(rows): &Rows, settings: &Settings) -> Result<Map, Refusal> {
    let ground = symbols_of(settings);
    let width = rows.first().map_or(0, String::len);
    for (y, row) in rows.iter().enumerate() {
        let fault = |cause| Err(Refusal::bad(format!("rows[{y}]: {cause}")));
        if let Some((x, symbol)) = row.char_indices().find(|&(_, it)| ground(it).is_none()) {
            return fault(format!(
                "{symbol:?} in column {x} is not `.`, `@`, `?` or the `symbol` of a ground"
            ));
        }
        if row.len() != width {
            return fault(format!("it has {} cells, but the first row has {width}", row.len()));
        }
    }
    let cell = |x, y| ground(rows[y as usize].as_bytes()[x as usize].into());
    // A body is far shorter than 4 GiB.
    Map::from_fn(width as u32, rows.len() as u32, |x, y| cell(x, y).unwrap_or(Ground::Blocked))
        .map_err(|error| bad_field("rows", error))
}
