//! The routes that give a layer its meshes or voxels piece by piece, to be baked off the tick.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::Response;
use npcgrid::{Ground, Settings, Voxel};
use npcgrid_runtime::http::{self, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::json::{Json, List, Whole};
use super::level_file::{self, FileType, GLB, GLTF, OBJ, bad_level};
use super::terrain::symbols_of;
use super::values::{Id, Layer};
use super::{Api, bad_field, blocking};
use crate::game::Handle;

const FILES: &[FileType] = &[OBJ, GLTF, GLB];
const LATER: &str = "It is baked off the tick, and takes effect on a later one.";

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::PUT, "/v1/terrain/{layer}/meshes/{id}", set_mesh)
        .named("set_mesh", "Add a mesh to a layer, or replace the one with this id")
        .note(LATER)
        .parameter::<Layer>("layer", 3)
        .parameter::<Id>("id", 1)
        .body::<Mesh>(json!({
            "vertices": [[0, 0, 0], [0, 0, 9], [9, 0, 9], [9, 0, 0]],
            "triangles": [[0, 1, 2], [0, 2, 3]], "grounds": ["open", "river"],
        }))
        .file_bodies(FILES)
        .empty_reply();
    api.route(Method::DELETE, "/v1/terrain/{layer}/meshes/{id}", remove_mesh)
        .named("remove_mesh", "Take a mesh out of a layer")
        .note(LATER)
        .parameter::<Layer>("layer", 3)
        .parameter::<Id>("id", 1)
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/voxels", set_voxels)
        .named("set_voxels", "Replace a box of a layer's voxels")
        .note(LATER)
        .parameter::<Layer>("layer", 4)
        .body::<Voxels>(json!({
            "first": [0, -1, 0], "counts": [2, 3, 1], "size": 1, "cells": "@@~...", "filled": ["river"],
        }))
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/unload", unload_voxels)
        .named("unload_voxels", "Make a box of a layer's voxels unknown, and free its memory")
        .note(LATER)
        .parameter::<Layer>("layer", 4)
        .body::<VoxelBox>(json!({"first": [0, -1, 0], "counts": [2, 3, 1]}))
        .empty_reply();
    api.route(Method::POST, "/v1/terrain/{layer}/baking", baking)
        .named("baking", "Whether a layer is still being baked, and what has failed")
        .parameter::<Layer>("layer", 4)
        .body::<Patience>(json!({"wait": true}))
        .reply::<Baking>("Each failure is in one reply only.");
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mesh {
    /// In the game's own axes and units.
    vertices: Vec<[f64; 3]>,
    /// Each is three places in `vertices`, from 0.
    triangles: Vec<[Whole<u32>; 3]>,
    /// The name of each triangle's ground. With none, all are open.
    #[serde(default)]
    grounds: List<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VoxelBox {
    /// The least voxel, counted in voxels from the origin along the game's own axes.
    first: [Whole<i32>; 3],
    /// How many voxels there are along each axis.
    counts: [Whole<u32>; 3],
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Voxels {
    /// The least voxel, counted in voxels from the origin along the game's own axes.
    first: [Whole<i32>; 3],
    /// How many voxels there are along each axis.
    counts: [Whole<u32>; 3],
    /// A voxel's width, in world units.
    size: f64,
    /// A character a voxel, in which x runs fastest, then y, then z. `.` is air, `@` solid, `?`
    /// unknown, `!` a solid on which no one stands, and `%` water that is waded if it is shallow.
    /// The `symbol` of a ground is a solid whose top is of that ground.
    cells: String,
    /// The grounds whose voxels are not solid, such as a door. The floor under one gets
    /// that ground.
    #[serde(default)]
    filled: List<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Patience {
    /// Whether to wait until all that has been given to any layer is in force. Ticks wait too.
    wait: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Baking {
    /// Whether some of what this layer was given is not yet in force.
    baking: bool,
    /// What could not be baked, on any layer.
    failures: Vec<BakeFailure>,
}

#[derive(Serialize, JsonSchema)]
struct BakeFailure {
    layer: u16,
    error: String,
}

async fn set_mesh(
    State(game): State<Handle>,
    Layer(layer): Layer,
    Id(id): Id,
    headers: HeaderMap,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let (format, settings) = (level_file::format_of(&headers, FILES)?, game.settings().await?);
    let mesh = blocking(move || match format {
        Some(format) => (level_file::read(&body, format, &settings)?.mesh().cloned())
            .ok_or_else(|| Refusal::bad("the file has no mesh")),
        None => Json(body).parse::<Mesh>()?.read(&settings),
    })
    .await?;
    game.call(move |game| game.server.set_mesh(layer, id, &mesh).map_err(bad_level)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn remove_mesh(
    State(game): State<Handle>,
    Layer(layer): Layer,
    Id(id): Id,
) -> Result<StatusCode, Refusal> {
    game.call(move |game| game.server.remove_mesh(layer, id).map_err(bad_level)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn set_voxels(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let settings = game.settings().await?;
    let voxels = blocking(move || body.parse::<Voxels>()?.read(&settings)).await?;
    game.call(move |game| game.server.set_voxels(layer, &voxels).map_err(bad_level)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn unload_voxels(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let VoxelBox { first, counts } = body.parse()?;
    let (first, counts) = (first.map(|it| it.0), counts.map(|it| it.0));
    game.call(move |game| game.server.unload_voxels(layer, first, counts).map_err(bad_level))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn baking(
    State(game): State<Handle>,
    Layer(layer): Layer,
    body: Json,
) -> Result<Response, Refusal> {
    let Patience { wait } = body.parse()?;
    let reply = game.call(move |game| {
        if wait == Some(true) {
            game.server.finish_baking();
        }
        let errors = game.server.take_bake_errors().into_iter();
        let failures = errors.map(|(layer, error)| BakeFailure { layer, error: error.to_string() });
        Ok(Baking { baking: game.server.is_baking(layer), failures: failures.collect() })
    });
    Ok(http::json_of(&reply.await?))
}

impl Mesh {
    fn read(self, settings: &Settings) -> Result<npcgrid::Mesh, Refusal> {
        let grounds = grounds_named("grounds", &self.grounds, settings)?;
        let triangles = self.triangles.iter().map(|corners| corners.map(|it| it.0)).collect();
        let mesh = npcgrid::Mesh::new(self.vertices, triangles).map_err(bad_level)?;
        if grounds.is_empty() {
            return Ok(mesh);
        }
        mesh.with_grounds(grounds).map_err(|error| bad_field("grounds", error))
    }
}

impl Voxels {
    fn read(&self, settings: &Settings) -> Result<npcgrid::Voxels, Refusal> {
        let filled = grounds_named("filled", &self.filled, settings)?;
        let ground_of = symbols_of(settings);
        let by_code: [_; 128] = std::array::from_fn(|code| {
            let symbol = char::from(code as u8);
            Some(match ground_of(symbol) {
                Some(Ground::Open) => Voxel::Air,
                Some(Ground::Blocked) => Voxel::Solid,
                Some(Ground::Unknown) => Voxel::Unknown,
                Some(ground) if filled.contains(&ground) => Voxel::Filled(ground),
                Some(ground) => Voxel::Floor(ground),
                None if symbol == '!' => Voxel::Barrier,
                None if symbol == '%' => Voxel::Water,
                None => return None,
            })
        });
        let voxel = |symbol: char| *by_code.get(symbol as usize)?;
        if let Some((place, symbol)) = self.cells.char_indices().find(|it| voxel(it.1).is_none()) {
            let rule = "is not `.`, `@`, `?`, `!`, `%` or the `symbol` of a ground";
            return Err(bad_field("cells", format_args!("{symbol:?} at {place} {rule}")));
        }
        let (first, counts) = (self.first.map(|it| it.0), self.counts.map(|it| it.0));
        let (given, needed) = (self.cells.len(), counts.map(u128::from).iter().product::<u128>());
        if given as u128 != needed {
            let cause = format_args!("there are {given}, and the counts make {needed}");
            return Err(bad_field("cells", cause));
        }
        let mut voxels = self.cells.chars().filter_map(voxel);
        npcgrid::Voxels::from_fn(first, counts, self.size, |_| {
            voxels.next().unwrap_or(Voxel::Unknown)
        })
        .map_err(bad_level)
    }
}

fn grounds_named(
    field: &str,
    List(names): &List<String>,
    settings: &Settings,
) -> Result<Vec<Ground>, Refusal> {
    let ground = |(index, name): (usize, &String)| {
        settings.ground(name).map_err(|error| bad_field(&format!("{field}[{index}]"), error))
    };
    names.iter().enumerate().map(ground).collect()
}
