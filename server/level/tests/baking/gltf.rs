//! glTF files, as text and as binary.

use base64::prelude::{BASE64_STANDARD, Engine};
use npcgrid::{LevelError, LevelFile, LevelFormat};
use serde_json::{Value, json};

use crate::scene::Point;
use crate::{assert_says, refusal, settings};

/// A square metre's four corners with a spare number after each, and then six indices.
fn buffer() -> Vec<u8> {
    let corners: [f32; 16] = [0., 0., 0., 9., 0., 0., 1., 9., 1., 0., 0., 9., 1., 0., 1., 9.];
    let indices = [0, 1, 2, 1, 3, 2].into_iter().flat_map(u16::to_le_bytes);
    corners.into_iter().flat_map(f32::to_le_bytes).chain(indices).collect()
}

fn square() -> Value {
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(buffer()));
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 64, "byteStride": 16},
            {"buffer": 0, "byteOffset": 64, "byteLength": 12},
        ],
        "buffers": [{"byteLength": 76, "uri": uri}],
    })
}

/// The square with some keys set, each named by a JSON pointer.
fn with(edits: &[(&str, Value)]) -> Value {
    let mut document = square();
    for (path, value) in edits {
        let (parent, key) = path.rsplit_once('/').unwrap();
        document.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    document
}

fn read(bytes: impl AsRef<[u8]>) -> Result<LevelFile, LevelError> {
    LevelFile::parse(bytes.as_ref(), LevelFormat::Gltf, &settings(""))
}

fn triangles(file: Result<LevelFile, LevelError>) -> Vec<[Point; 3]> {
    let mesh = file.unwrap().mesh().unwrap().clone();
    let corner = |vertex: u32| mesh.vertices()[vertex as usize].map(|it| (it * 1e4).round() / 1e4);
    mesh.triangles().iter().map(|triangle| triangle.map(corner)).collect()
}

fn binary() -> Vec<u8> {
    let json = format!("{:<1000}", with(&[("/buffers/0/uri", Value::Null)]).to_string());
    let words = |words: [u32; 2]| words.map(u32::to_le_bytes).concat();
    let (header, json_header) = (words([2, 12 + 1008 + 84]), words([1000, 0x4e4f_534a]));
    [b"glTF".to_vec(), header, json_header, json.into(), words([76, 0x004e_4942]), buffer()]
        .concat()
}

#[test]
fn buffers_may_be_embedded_binary_or_beside_the_file_and_textures_may_be_missing() {
    let expected =
        [[[0., 0., 0.], [0., 0., 1.], [1., 0., 0.]], [[0., 0., 1.], [1., 0., 1.], [1., 0., 0.]]];
    assert_eq!(triangles(read(square().to_string())), expected);
    assert_eq!(triangles(read(binary())), expected);
    let strip = json!([{"attributes": {"POSITION": 0}, "mode": 5}, {"attributes": {"POSITION": 0}, "mode": 1}]);
    let bare = with(&[("/meshes/0/primitives", strip), ("/scenes", json!([]))]);
    assert_eq!(triangles(read(format!("\u{feff}{bare}"))), expected);

    let (folder, settings) = (tempfile::tempdir().unwrap(), settings(""));
    let document = with(&[
        ("/buffers/0/uri", json!("my%20data.bin")),
        ("/meshes/0/primitives/0/material", json!(0)),
        ("/materials", json!([{"name": "River", "normalTexture": {"index": 7}}])),
        ("/images", json!([{"uri": "missing.png"}])),
        ("/extensionsRequired", json!(["KHR_texture_basisu"])),
    ]);
    std::fs::write(folder.path().join("a.GLTF"), document.to_string()).unwrap();
    let load = || LevelFile::load(folder.path().join("a.GLTF"), &settings);
    assert_says(&refusal(load), "my data.bin");
    std::fs::write(folder.path().join("my data.bin"), buffer()).unwrap();
    assert_eq!(triangles(load()), expected);
    assert_eq!(Ok(load().unwrap().mesh().unwrap().ground(1)), settings.ground("river"));
    assert_says(&refusal(|| read(document.to_string())), "can name no other file");
}

#[test]
fn nodes_scale_turn_move_and_mirror_their_meshes_within_their_parents() {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let nodes = json!([
        {"children": [1, 2], "translation": [100, 5, 0], "rotation": [0, half, 0, half]},
        {"mesh": 0, "scale": [2, 1, 3], "translation": [10, 0, 0]},
        {"mesh": 0, "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1]},
        {"mesh": 0, "name": "in no scene"},
    ]);
    let found = triangles(read(with(&[("/nodes", nodes)]).to_string()));
    // A quarter turn about y takes z to x, and x to minus z.
    assert_eq!(found.len(), 4);
    assert_eq!(found[0], [[100., 5., -10.], [103., 5., -10.], [100., 5., -12.]]);
    assert_eq!(found[2], [[100., 7., 0.], [100., 7., 1.], [101., 7., 0.]]);
}

#[test]
fn a_sparse_accessor_replaces_some_corners() {
    let indices = json!({"bufferView": 1, "byteOffset": 2, "componentType": 5123});
    let sparse =
        json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 4}});
    assert_eq!(
        triangles(read(with(&[("/accessors/0/sparse", sparse)]).to_string()))[0][1],
        [0., 0., 9.]
    );
}

#[test]
fn faults_cycles_and_blow_ups_are_refused_with_their_cause() {
    let many = [
        ("/nodes", json!(vec![json!({"mesh": 0}); 3000])),
        ("/scenes", json!([])),
        ("/meshes/0/primitives", json!(vec![square()["meshes"][0]["primitives"][0].clone(); 1000])),
    ];
    assert_says(&refusal(|| read(with(&many).to_string())), "in one mesh");
    for (path, value, cause) in [
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/nodes/0/children", json!([9]), "no node 9"),
        ("/nodes/0/mesh", json!(4), "no mesh 4"),
        ("/scene", json!(2), "no scene 2"),
        ("/accessors/0/count", json!(u64::MAX), "vertices in one mesh"),
        ("/accessors/0/count", json!(8_000_000), "too short"),
        ("/accessors/0/count", json!(3), "names vertex 3"),
        ("/accessors/0/type", json!("VEC2"), "wrong type"),
        ("/accessors/1/byteOffset", json!(u64::MAX), "too short"),
        ("/bufferViews/0/byteLength", json!(u64::MAX), "too short"),
        ("/buffers/0/uri", json!("data:,!"), "not base64"),
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "draco"),
        ("/meshes/0/primitives", json!([]), "no triangles"),
    ] {
        assert_says(&refusal(|| read(with(&[(path, value)]).to_string())), cause);
    }
    let swarm = format!("{{\"nodes\": [{}{{}}]}}", "{},".repeat(2_000_000));
    assert_says(&refusal(|| read(&swarm)), "objects and arrays");
    assert_says(&refusal(|| read(&binary()[..500])), "cut short");
    assert_says(&refusal(|| read(b"glTF\x02\0\0\0\x03\0\0\0")), "cut short");
}

#[test]
fn empty_scenes_and_animations_of_anything_are_no_fault() {
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/materials/0/alphaCutoff"}});
    let channel = json!({"sampler": 0, "target": {"path": "pointer", "extensions": pointer}});
    let document = with(&[
        ("/scenes", json!([{"nodes": [0]}, {"name": "empty"}])),
        ("/animations", json!([{"channels": [channel], "samplers": [{"input": 0, "output": 0}]}])),
    ]);
    assert_eq!(triangles(read(document.to_string())), triangles(read(square().to_string())));
}

#[test]
fn the_primitives_of_a_node_share_their_vertices_and_a_long_name_is_read_once() {
    let primitive = json!({"attributes": {"POSITION": 0}, "indices": 1, "material": 0});
    let document = with(&[
        ("/meshes/0/primitives", json!(vec![primitive; 50])),
        ("/nodes", (0..1000).map(|x| json!({"mesh": 0, "translation": [x, 0, 0]})).collect()),
        ("/scenes", json!([])),
        ("/materials", json!([{"name": format!("river.{}", "0".repeat(1 << 22))}])),
    ]);
    let file = read(document.to_string()).unwrap();
    let mesh = file.mesh().unwrap();
    assert_eq!((mesh.vertices().len(), mesh.triangles().len()), (4000, 100_000));
    assert_eq!(Ok(mesh.ground(99_999)), settings("").ground("river"));
    assert_eq!(triangles(Ok(file))[99_999], [[999., 0., 1.], [1000., 0., 1.], [1000., 0., 0.]]);
}
