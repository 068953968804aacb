//! glTF 2.0, as text or binary. Only the scene's meshes and the names of their materials count.
//!
//! It reads meshes and nodes as the `gltf` crate parses it. That crate's validation would refuse a file
//! for a missing texture, and its readers take a validated file for granted.

mod accessors;
mod document;
mod scene;

use encoding_rs::UTF_8;
use gltf::Glb;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::{Invalid, Valid};
use gltf::json::{Accessor, Index, deserialize};
use npcgrid_engine::rules::GroundRules;
use rustc_hash::FxHashMap;

use self::accessors::Buffers;
use self::document::{Material, Root};
use self::scene::{Transform, get, instances};
use super::folder::Folder;
use super::materials::ground_of;
use super::{Contents, Geometry};
use crate::error::{LevelError, invalid};
use crate::limits::{self, Limit};
use crate::{Ground, Mesh};

/// Three bytes of JSON can stand for some hundreds of memory.
const OBJECTS: Limit = Limit::new(1 << 20, "objects and arrays in the JSON of a glTF file");
const VALUES: Limit = Limit::new(1 << 22, "values in the JSON of a glTF file");
const PRIMITIVES: Limit = Limit::new(1 << 22, "primitives in a scene");
const GLB_HEADER_BYTES: u32 = 12;
/// Extensions that a file may require, and that put its triangles out of reach.
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// One primitive of one node.
struct Part<'a> {
    mode: Mode,
    positions: &'a Accessor,
    positions_index: Index<Accessor>,
    indices: Option<&'a Accessor>,
    ground: Ground,
}

/// Is given a part, the index of its first vertex in the whole mesh, and where its node puts it.
type Visit<'a> = dyn FnMut(Part<'_>, u32, &Transform) -> Result<(), LevelError> + 'a;

pub(super) fn read(
    bytes: &[u8],
    folder: &mut Folder<'_>,
    grounds: &GroundRules,
) -> Result<Contents, LevelError> {
    let glb = bytes.starts_with(b"glTF").then(|| split(bytes)).transpose()?;
    let root = document(glb.as_ref().map_or(bytes, |glb| &glb.json))?;
    let instances = instances(&root)?;
    let ground = |it: &Material| it.name.as_ref().map_or(Ground::Open, |it| ground_of(it, grounds));
    let materials = Vec::from_iter(root.materials.iter().map(ground));
    let for_each_part = |visit: &mut Visit<'_>| -> Result<(), LevelError> {
        let mut vertex_count = 0;
        for (mesh, transform) in &instances {
            // The primitives of a mesh often share their vertices.
            let mut firsts = FxHashMap::default();
            for primitive in &mesh.primitives {
                let Some(part) = Part::new(primitive, &root, &materials)? else { continue };
                let first = *firsts.entry(part.positions_index.value()).or_insert(vertex_count);
                vertex_count = part.vertex_count().saturating_add(first).max(vertex_count);
                limits::VERTICES.check(vertex_count)?;
                visit(part, first as u32, transform)?;
            }
        }
        Ok(())
    };
    // One mesh may stand in many nodes, so all is counted before anything is read.
    PRIMITIVES
        .check(instances.iter().map(|(mesh, _)| mesh.primitives.len() as u64).sum::<u64>())?;
    let mut triangle_count = 0;
    for_each_part(&mut |part, _, _| {
        triangle_count = part.triangle_count().saturating_add(triangle_count);
        limits::TRIANGLES.check(triangle_count)
    })?;

    let mut buffers = Buffers::new(&root, glb.as_ref().and_then(|glb| glb.bin.as_deref()), folder);
    let (mut vertices, mut triangles, mut grounds) = (Vec::new(), Vec::new(), Vec::new());
    for_each_part(&mut |part, first, transform| {
        if first as usize == vertices.len() {
            vertices
                .extend(buffers.read(part.positions)?.into_iter().map(|it| transform.apply(it)));
        }
        part.read_triangles(first, transform, &mut buffers, &mut triangles)?;
        grounds.resize(triangles.len(), part.ground);
        Ok(())
    })?;
    if triangles.is_empty() {
        return Err(invalid("the scene has no triangles"));
    }
    Ok(Contents::new(Geometry::Mesh(Mesh::new(vertices, triangles)?.with_grounds(grounds)?)))
}

fn split(bytes: &[u8]) -> Result<Glb<'_>, LevelError> {
    let length = bytes.as_chunks().0.get(2).map(|&length| u32::from_le_bytes(length));
    if length.is_none_or(|length| length < GLB_HEADER_BYTES || length as usize > bytes.len()) {
        return Err(invalid("the binary glTF file is cut short"));
    }
    Glb::from_slice(bytes)
        .map_err(|error| invalid(format!("the binary glTF file is faulty: {error}")))
}

fn document(json: &[u8]) -> Result<Root, LevelError> {
    let json = UTF_8.decode(json).0;
    OBJECTS.check(json.bytes().filter(|byte| matches!(byte, b'{' | b'[')).count())?;
    VALUES.check(json.bytes().filter(|&byte| byte == b',').count())?;
    // Some exporters pad with zeros.
    let root = deserialize::from_str::<Root>(json.trim_end_matches('\0'));
    let root = root.map_err(|error| invalid(format!("the file is not glTF 2.0: {error}")))?;
    let compression =
        root.extensions_required.iter().find(|it| COMPRESSIONS.contains(&it.as_str()));
    match compression.or(root.extensions_used.iter().find(|it| *it == INSTANCING)) {
        Some(name) => Err(invalid(format!("{name} is not supported: export the scene without it"))),
        None => Ok(root),
    }
}

impl<'a> Part<'a> {
    /// `None` if it has no triangles. `materials` has the ground of each.
    fn new(
        primitive: &Primitive,
        root: &'a Root,
        materials: &[Ground],
    ) -> Result<Option<Self>, LevelError> {
        let mode = match primitive.mode {
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) => mode,
            Valid(_) => return Ok(None),
            Invalid => return Err(invalid("a primitive has an unknown mode")),
        };
        let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
            return Ok(None);
        };
        let material = primitive.material.and_then(|index| materials.get(index.value()));
        Ok(Some(Self {
            mode,
            positions: get(&root.accessors, positions, "accessor")?,
            positions_index: positions,
            indices: primitive
                .indices
                .map(|it| get(&root.accessors, it, "accessor"))
                .transpose()?,
            ground: material.copied().unwrap_or(Ground::Open),
        }))
    }

    fn vertex_count(&self) -> u64 {
        self.positions.count.0
    }

    fn triangle_count(&self) -> u64 {
        let corners = self.indices.unwrap_or(self.positions).count.0;
        if self.mode == Mode::Triangles { corners / 3 } else { corners.saturating_sub(2) }
    }

    fn read_triangles(
        &self,
        first: u32,
        transform: &Transform,
        buffers: &mut Buffers<'_, '_>,
        triangles: &mut Vec<[u32; 3]>,
    ) -> Result<(), LevelError> {
        let count = self.vertex_count() as u32;
        let corners: Vec<u32> = match self.indices {
            Some(indices) => buffers.read(indices)?.into_iter().map(|[it]| it as u32).collect(),
            None => (0..count).collect(),
        };
        if let Some(corner) = corners.iter().find(|&&corner| corner >= count) {
            return Err(invalid(format!("a primitive of {count} vertices names vertex {corner}")));
        }
        triangles.extend((0..self.triangle_count() as usize).map(|index| {
            let [a, b, c] = match self.mode {
                Mode::TriangleStrip => [index, index + 1 + index % 2, index + 2 - index % 2],
                Mode::TriangleFan => [0, index + 1, index + 2],
                _ => [3 * index, 3 * index + 1, 3 * index + 2],
            };
            (if transform.mirrors() { [a, c, b] } else { [a, b, c] }).map(|it| first + corners[it])
        }));
        Ok(())
    }
}
