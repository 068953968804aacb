//! The game's side of baking piece by piece: which layer has which geometry, and what is still due.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use npcgrid_engine::position::Layer;
use npcgrid_engine::terrain::{Level, Stack, Tiles, tiles_of};
use npcgrid_protocol::tile::TileAt;

use super::baker::{Command, Edit, Report, SceneId, Task};
use super::paint::with_paint;
use crate::bake::Recipe;
use crate::bake::mesh::Piece;
use crate::bake::voxels::Volume;
use crate::error::{LevelError, invalid};
use crate::limits::{self, Quota};

/// What any edit is taken to weigh while it waits, so that tiny ones have a bound too.
const EDIT_BYTES: usize = 1024;
/// The most errors that are kept until the game asks for them.
const MAX_ERRORS: usize = 64;

type Stacks = BTreeMap<TileAt, Arc<Stack>>;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Content {
    Meshes,
    /// Of this size.
    Voxels(f64),
}

#[derive(Debug)]
struct Scene {
    content: Content,
    layers: BTreeSet<Layer>,
    edits: u64,
    baked_edits: u64,
    /// The tiles that have been baked, but not yet handed to the layers.
    arrived: Stacks,
}

/// The layers that are given piece by piece.
#[derive(Debug)]
pub struct Layers {
    recipe: Recipe,
    /// Each one's scene, and its tiles as they were baked, before the game painted any.
    layers: BTreeMap<Layer, (SceneId, Arc<Stacks>)>,
    scenes: BTreeMap<SceneId, Scene>,
    next_scene: SceneId,
    with_arrivals: BTreeSet<SceneId>,
    commands: Vec<Command>,
    backlog: Quota,
    errors: Vec<(Layer, LevelError)>,
}

impl Layers {
    /// None yet.
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            layers: BTreeMap::new(),
            scenes: BTreeMap::new(),
            next_scene: 0,
            with_arrivals: BTreeSet::new(),
            commands: Vec::new(),
            backlog: Quota::new(limits::BACKLOG),
            errors: Vec::new(),
        }
    }

    /// Whether a layer is given piece by piece.
    pub fn has(&self, layer: Layer) -> bool {
        self.layers.contains_key(&layer)
    }

    /// Whether some of a layer's edits have not come back.
    pub fn is_baking(&self, layer: Layer) -> bool {
        self.scene_of(layer).is_some_and(|scene| scene.baked_edits < scene.edits)
    }

    /// The same for any layer.
    pub fn is_any_baking(&self) -> bool {
        self.scenes.values().any(|scene| scene.baked_edits < scene.edits)
    }

    /// Refuses what is wrong with an edit at a glance. Gives whether it starts its layer.
    pub fn check(&self, layer: Layer, edit: &Edit) -> Result<bool, LevelError> {
        match edit {
            Edit::SetMesh(_, mesh) => self.recipe.check_grounds(mesh.grounds())?,
            Edit::SetVoxels(voxels) => Volume::check(voxels, &self.recipe)?,
            Edit::RemoveMesh(_) | Edit::UnloadVoxels(..) => {}
        }
        self.backlog.claim(bytes_of(edit))?;
        let Some(scene) = self.scene_of(layer) else {
            // A first piece wipes the layer's terrain, so it cannot wait for the baker's verdict.
            if let Edit::SetMesh(_, mesh) = edit {
                Piece::check(mesh, &self.recipe)?;
            }
            return Ok(content_of(edit).is_some());
        };
        let fits = match edit {
            Edit::RemoveMesh(_) => scene.content == Content::Meshes,
            Edit::UnloadVoxels(..) => scene.content != Content::Meshes,
            _ => content_of(edit) == Some(scene.content),
        };
        match scene.content {
            _ if fits => Ok(false),
            Content::Meshes => Err(invalid(format!("layer {layer} is made of meshes"))),
            Content::Voxels(size) => {
                Err(invalid(format!("layer {layer} is made of voxels of size {size}")))
            }
        }
    }

    /// Takes an edit that has passed the [check](Self::check).
    pub fn edit(&mut self, layer: Layer, edit: Edit) -> Result<(), LevelError> {
        let claim = self.backlog.claim(bytes_of(&edit))?;
        let id = match (self.layers.get(&layer).cloned(), content_of(&edit)) {
            (None, None) => return Ok(()),
            (None, Some(content)) => self.start(layer, content, Arc::default()),
            (Some((id, _)), _) if self.scenes[&id].layers.len() == 1 => id,
            (Some((from, baked)), _) => {
                let stale = self.is_baking(layer).then(|| baked.keys().copied().collect());
                self.forget(layer);
                let id = self.start(layer, self.scenes[&from].content, baked);
                self.commands.push(Command(id, Task::Copy { from, stale }));
                id
            }
        };
        self.scenes.entry(id).and_modify(|scene| scene.edits += 1);
        self.commands.push(Command(id, Task::Edit(edit, claim)));
        Ok(())
    }

    /// Drops a layer's geometry, and whatever is being baked for it alone.
    pub fn forget(&mut self, layer: Layer) {
        let Some((id, _)) = self.layers.remove(&layer) else { return };
        self.scenes.entry(id).and_modify(|scene| _ = scene.layers.remove(&layer));
        if self.scenes[&id].layers.is_empty() {
            self.scenes.remove(&id);
            self.commands.push(Command(id, Task::Forget));
        }
    }

    /// Lets `to` share the geometry of `from`, and its bakes, until one of them is edited.
    pub fn copy(&mut self, from: Layer, to: Layer) {
        if from != to {
            self.forget(to);
            if let Some((id, baked)) = self.layers.get(&from).cloned() {
                self.scenes.entry(id).and_modify(|scene| _ = scene.layers.insert(to));
                self.layers.insert(to, (id, baked));
            }
        }
    }

    /// What the baker must be told, in order.
    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    /// Takes in what the baker has done.
    pub fn handle(&mut self, Report { scene: id, stacks, errors, edits }: Report) {
        let Some(scene) = self.scenes.get_mut(&id) else { return };
        scene.arrived.extend(stacks);
        scene.baked_edits = edits.unwrap_or(scene.baked_edits);
        self.with_arrivals.insert(id);
        for error in errors {
            self.errors.extend(scene.layers.iter().map(|&layer| (layer, error.clone())));
            self.errors.truncate(MAX_ERRORS);
        }
    }

    /// The tiles that have arrived, for each layer that is to have them.
    pub fn take_arrivals(&mut self) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        for id in std::mem::take(&mut self.with_arrivals) {
            let Some(scene) = self.scenes.get_mut(&id) else { continue };
            let stacks = Arc::new(std::mem::take(&mut scene.arrived));
            let arrival = |&layer| Arrival { layer, stacks: Arc::clone(&stacks) };
            arrivals.extend(scene.layers.iter().map(arrival));
        }
        arrivals
    }

    /// The patch that brings a layer up to date, given what it is `now`, unless it is so already.
    pub fn patch(&self, Arrival { layer, stacks }: &Arrival, now: &Level) -> Option<Level> {
        let ((_, baked), now) = (self.layers.get(layer)?, tiles_of(now));
        let mut patch = Tiles::baked(&self.recipe.world, false);
        patch.extend(stacks.iter().filter_map(|(&at, new)| {
            let (old, now) = (baked.get(&at).unwrap_or(now.stack(at)), now.stack(at));
            (old != new).then(|| (at, with_paint(new, [old, now], &self.recipe.world)))
        }));
        patch.extent().map(|_| patch.into())
    }

    /// Notes whether the layer took its [patch](Self::patch).
    pub fn settle(&mut self, Arrival { layer, stacks }: Arrival, outcome: Result<(), LevelError>) {
        let Some((_, baked)) = self.layers.get_mut(&layer) else { return };
        if let Err(error) = outcome {
            self.errors.push((layer, error));
            return self.errors.truncate(MAX_ERRORS);
        }
        let baked = Arc::make_mut(baked);
        for (at, stack) in stacks.iter() {
            if stack.first().relief().is_none() {
                baked.remove(at);
            } else if baked.get(at) != Some(stack) {
                baked.insert(*at, Arc::clone(stack));
            }
        }
    }

    /// The first failures since the last call.
    pub fn take_errors(&mut self) -> Vec<(Layer, LevelError)> {
        std::mem::take(&mut self.errors)
    }

    fn start(&mut self, layer: Layer, content: Content, baked: Arc<Stacks>) -> SceneId {
        self.next_scene += 1;
        let (layers, arrived) = (BTreeSet::from([layer]), Stacks::new());
        let scene = Scene { content, layers, edits: 0, baked_edits: 0, arrived };
        self.scenes.insert(self.next_scene, scene);
        self.layers.insert(layer, (self.next_scene, baked));
        self.next_scene
    }

    fn scene_of(&self, layer: Layer) -> Option<&Scene> {
        self.scenes.get(&self.layers.get(&layer)?.0)
    }
}

/// Tiles that have been baked for one layer.
#[derive(Debug)]
pub struct Arrival {
    /// The layer.
    pub layer: Layer,
    stacks: Arc<Stacks>,
}

/// What an edit adds to its layer.
fn content_of(edit: &Edit) -> Option<Content> {
    match edit {
        Edit::SetMesh(..) => Some(Content::Meshes),
        Edit::SetVoxels(voxels) => Some(Content::Voxels(voxels.size)),
        Edit::RemoveMesh(_) | Edit::UnloadVoxels(..) => None,
    }
}

fn bytes_of(edit: &Edit) -> usize {
    match edit {
        Edit::SetMesh(_, mesh) => EDIT_BYTES + mesh.bytes(),
        Edit::SetVoxels(voxels) => EDIT_BYTES + size_of_val(&*voxels.voxels),
        Edit::RemoveMesh(_) | Edit::UnloadVoxels(..) => EDIT_BYTES,
    }
}
