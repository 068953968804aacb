//! Triangles, as a game hands them over.

use std::fmt;
use std::sync::Arc;

use npcgrid_engine::ground::{Ground, GroundSet};

use crate::error::{LevelError, invalid};
use crate::limits;

/// Triangles in the game's own axes and units: a level's collision geometry, or a navmesh.
///
/// They may face either way. A mesh is cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Mesh {
    vertices: Arc<[[f64; 3]]>,
    triangles: Arc<[[u32; 3]]>,
    /// By triangle. It is empty if all are open ground.
    grounds: Arc<[Ground]>,
    ground_set: GroundSet,
}

impl Mesh {
    /// Each triangle is three indices into `vertices`. There may be 4,194,304 triangles, and twice as
    /// many vertices.
    pub fn new(vertices: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Result<Self, LevelError> {
        limits::VERTICES.check(vertices.len())?;
        limits::TRIANGLES.check(triangles.len())?;
        let count = vertices.len();
        if let Some(index) = vertices.iter().position(|it| !it.iter().all(|it| it.is_finite())) {
            return Err(invalid(format!("the vertex {:?} is not finite", vertices[index])));
        }
        if let Some(at) = triangles.as_flattened().iter().position(|&it| it as usize >= count) {
            let (triangle, vertex) = (at / 3, triangles[at / 3][at % 3]);
            return Err(invalid(format!(
                "triangle {triangle} names vertex {vertex}, but there are {count} vertices"
            )));
        }
        let (vertices, triangles) = (vertices.into(), triangles.into());
        Ok(Self { vertices, triangles, grounds: Arc::default(), ground_set: GroundSet::NONE })
    }

    /// Gives each triangle a ground, which its floor then has.
    ///
    /// Upright triangles of a door's ground are no wall: they make a door of the floor under them.
    pub fn with_grounds(self, grounds: Vec<Ground>) -> Result<Self, LevelError> {
        if grounds.len() != self.triangles.len() {
            let (grounds, triangles) = (grounds.len(), self.triangles.len());
            return Err(invalid(format!("there are {grounds} grounds for {triangles} triangles")));
        }
        Ok(Self { ground_set: grounds.iter().copied().collect(), grounds: grounds.into(), ..self })
    }

    /// The corners.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.vertices
    }

    /// Each triangle's three indices into the vertices.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The ground of the triangle with this index.
    pub fn ground(&self, triangle: usize) -> Ground {
        self.grounds.get(triangle).copied().unwrap_or(Ground::Open)
    }

    pub(crate) fn grounds(&self) -> GroundSet {
        self.ground_set
    }

    pub(crate) fn corners(&self, triangle: usize) -> [[f64; 3]; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize])
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.vertices) + size_of_val(&*self.triangles)
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({} triangles)", self.triangles.len())
    }
}
