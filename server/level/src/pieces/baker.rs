//! Keeps the pieces of each layer, and bakes the tiles that their changes bear on.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use npcgrid_engine::terrain::{Stack, Tiles};
use npcgrid_protocol::tile::TileAt;
use rustc_hash::FxHashSet;

use crate::bake::Recipe;
use crate::bake::mesh::{Piece, Rasteriser};
use crate::bake::voxels::Volume;
use crate::limits::{self, Claim, Quota};
use crate::{Ground, LevelError, Mesh, Voxels};

/// A long bake stops after so many tiles, to let a small one or a cancellation through.
const BATCH_TILES: usize = 8;

/// A change to the geometry of a layer.
#[derive(Debug, Clone)]
pub enum Edit {
    /// Adds the mesh with this id, or replaces it.
    SetMesh(u64, Mesh),
    /// Removes the mesh with this id.
    RemoveMesh(u64),
    /// Replaces a box of voxels.
    SetVoxels(Voxels),
    /// Makes unknown the box that starts at a voxel, and has so many along each axis.
    UnloadVoxels([i32; 3], [u32; 3]),
}

/// Names the geometry of one layer, or of several that are still alike. No id is used twice.
pub(super) type SceneId = u64;

/// What [`Layers`](super::Layers) asks of a [`Baker`].
#[derive(Debug)]
pub struct Command(pub(super) SceneId, pub(super) Task);

#[derive(Debug)]
pub(super) enum Task {
    Edit(Edit, Claim),
    /// Starts as a copy of another scene. If some of that one's tiles were still to come, it bakes
    /// its own again, and the `stale` ones that its layer has so far.
    Copy {
        from: SceneId,
        stale: Option<BTreeSet<TileAt>>,
    },
    Forget,
}

/// What a [`Baker`] has done.
#[derive(Debug)]
pub struct Report {
    pub(super) scene: SceneId,
    pub(super) stacks: Vec<(TileAt, Arc<Stack>)>,
    pub(super) errors: Vec<LevelError>,
    /// How many edits the scene has had, if all of them are now baked.
    pub(super) edits: Option<u64>,
}

#[derive(Debug, Clone, Default)]
struct Geometry {
    pieces: BTreeMap<u64, Arc<Piece>>,
    pieces_by_tile: BTreeSet<(TileAt, u64)>,
    volume: Option<Volume>,
}

#[derive(Debug, Default)]
struct Scene {
    geometry: Geometry,
    /// The tiles to bake, each once however often it was changed.
    due: VecDeque<TileAt>,
    is_due: FxHashSet<TileAt>,
    errors: Vec<LevelError>,
    edits: u64,
    is_waiting: bool,
}

/// It has no thread of its own: its owner gives it commands, and polls it for as long as it reports.
#[derive(Debug)]
pub struct Baker {
    recipe: Recipe,
    scenes: BTreeMap<SceneId, Scene>,
    /// The scenes that have something to report, in turn.
    waiting: VecDeque<SceneId>,
    rasteriser: Rasteriser,
    triangles: Quota,
    runs: Quota,
    unknown: Arc<Stack>,
}

impl Baker {
    /// One with no geometry.
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            scenes: BTreeMap::new(),
            waiting: VecDeque::new(),
            rasteriser: Rasteriser::default(),
            triangles: Quota::new(limits::KEPT_TRIANGLES),
            runs: Quota::new(limits::KEPT_RUNS),
            unknown: Arc::clone(Tiles::flat(Ground::Unknown).stack(TileAt { x: 0, y: 0 })),
        }
    }

    /// Changes the geometry, and bakes nothing yet.
    pub fn handle(&mut self, Command(id, task): Command) {
        let mut scene = self.scenes.remove(&id).unwrap_or_default();
        let tiles = match task {
            Task::Forget => return,
            Task::Edit(edit, _backlog) => {
                scene.edits += 1;
                self.edit(&mut scene.geometry, edit)
            }
            Task::Copy { from, stale } => {
                scene.geometry =
                    self.scenes.get(&from).map(|it| it.geometry.clone()).unwrap_or_default();
                Ok(stale.map(|stale| &stale | &self.tiles_of(&scene.geometry)).unwrap_or_default())
            }
        };
        match tiles {
            Ok(tiles) => scene.due.extend(tiles.into_iter().filter(|&at| scene.is_due.insert(at))),
            Err(error) => scene.errors.push(error),
        }
        if !std::mem::replace(&mut scene.is_waiting, true) {
            self.waiting.push_back(id);
        }
        self.scenes.insert(id, scene);
    }

    /// Bakes a few tiles. `None` if there is nothing to do.
    pub fn poll(&mut self) -> Option<Report> {
        let mut waiting = std::iter::from_fn(|| self.waiting.pop_front());
        let id = waiting.find(|id| self.scenes.contains_key(id))?;
        let scene = self.scenes.get_mut(&id)?;
        let Geometry { pieces, pieces_by_tile, volume } = &scene.geometry;
        let (mut stacks, mut errors) = (Vec::new(), std::mem::take(&mut scene.errors));
        for at in scene.due.drain(..BATCH_TILES.min(scene.due.len())) {
            scene.is_due.remove(&at);
            let pieces = pieces_by_tile.range((at, 0)..=(at, u64::MAX)).map(|(_, id)| &*pieces[id]);
            let baked = match volume {
                Some(volume) => volume.bake(at, &self.recipe),
                None => self.rasteriser.bake(at, pieces, &self.recipe),
            };
            // The old floors of a tile that fails may be gone, so NPCs must keep off it.
            let stack = baked.map_err(|error| errors.push(error)).ok().flatten();
            stacks.push((at, stack.map_or_else(|| Arc::clone(&self.unknown), Arc::new)));
        }
        scene.is_waiting = !scene.due.is_empty();
        self.waiting.extend(scene.is_waiting.then_some(id));
        Some(Report {
            scene: id,
            stacks,
            errors,
            edits: (!scene.is_waiting).then_some(scene.edits),
        })
    }

    /// Gives the tiles on which the edit bears. After an error nothing has changed.
    fn edit(&self, geometry: &mut Geometry, edit: Edit) -> Result<BTreeSet<TileAt>, LevelError> {
        let Self { recipe, runs, .. } = self;
        let (id, new) = match edit {
            Edit::SetVoxels(voxels) => {
                return geometry.volume.get_or_insert_default().set(&voxels, recipe, runs);
            }
            Edit::UnloadVoxels(first, counts) => {
                return geometry.volume.get_or_insert_default().unload(
                    (first, counts),
                    recipe,
                    runs,
                );
            }
            Edit::SetMesh(id, mesh)
                if geometry.pieces.get(&id).is_some_and(|it| *it.mesh() == mesh) =>
            {
                return Ok(BTreeSet::new());
            }
            Edit::SetMesh(id, mesh) => {
                (id, Some(Piece::new(&mesh, false, recipe, &self.triangles)?))
            }
            Edit::RemoveMesh(id) => (id, None),
        };
        let mut tiles = BTreeSet::new();
        tiles.extend(geometry.pieces.remove(&id).iter().flat_map(|old| old.tiles()));
        tiles.iter().for_each(|&at| _ = geometry.pieces_by_tile.remove(&(at, id)));
        if let Some(new) = new {
            tiles.extend(new.tiles());
            geometry.pieces_by_tile.extend(new.tiles().map(|at| (at, id)));
            geometry.pieces.insert(id, Arc::new(new));
        }
        Ok(tiles)
    }

    fn tiles_of(&self, geometry: &Geometry) -> BTreeSet<TileAt> {
        let of_meshes = || geometry.pieces_by_tile.iter().map(|&(at, _)| at).collect();
        geometry.volume.as_ref().map_or_else(of_meshes, |volume| volume.tiles(&self.recipe))
    }
}
