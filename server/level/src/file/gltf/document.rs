//! The parts of a glTF document that bear on a level.
//!
//! The `gltf` crate's own root would refuse a file for its animations or for an empty scene, since
//! it requires keys that the standard does not.

use gltf::json::buffer::View;
use gltf::json::{Accessor, Buffer, Index, Mesh, Node};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Root {
    /// It tells glTF from other JSON.
    #[serde(rename = "asset")]
    _asset: serde::de::IgnoredAny,
    pub scene: Option<Index<Scene>>,
    #[serde(default)]
    pub scenes: Vec<Scene>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub meshes: Vec<Mesh>,
    #[serde(default)]
    pub materials: Vec<Material>,
    #[serde(default)]
    pub accessors: Vec<Accessor>,
    #[serde(default)]
    pub buffer_views: Vec<View>,
    #[serde(default)]
    pub buffers: Vec<Buffer>,
    #[serde(default)]
    pub extensions_used: Vec<String>,
    #[serde(default)]
    pub extensions_required: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<Node>>,
}

#[derive(Deserialize)]
pub(super) struct Material {
    pub name: Option<String>,
}
