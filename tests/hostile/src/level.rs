//! Level files of each format, through their readers and the baker.

use std::sync::LazyLock;

use npcgrid_engine::rules::{Rulebook, Tables};
use npcgrid_engine::terrain::{Level, level_of};
use npcgrid_level::file::{Geometry, LevelFormat, parse};
use npcgrid_level::{LevelError, Recipe, bake_mesh, survey};

/// A level that is wider than this is read but not baked, which keeps each input quick.
const MAX_BAKED_METRES: f64 = 200.0;

const OBJ: &str =
    "v 0 0 0\nv 0 0 9\nv 5 0 9\nv 5 0 4\nv 9 1.5 4\nv 9 1.5 0\nv 3 0 0\nv 3 3 0\nv 3 3 9
f 1 2 3 4 5 6\nusemtl gate\nf 7/1/1 8//2 -1\nusemtl river\nf 1 2 7\n";
const TILESET: &str = r#"<tileset firstgid="1" tilewidth="16" tileheight="16" tilecount="4">
<tile id="1"><properties><property name="ground" value="river"/></properties></tile>
<tile id="2"><objectgroup><object width="8" height="8"/></objectgroup></tile></tileset>"#;
const OBJECTS: &str = r#"<group offsetx="3"><objectgroup name="collision">
<object x="3" y="4" width="20" height="9" rotation="30"><ellipse/></object>
<object gid="2" x="9" y="9"/><object><polygon points="0,0 9,30 25,2"/></object></objectgroup></group>"#;
/// Its buffer is the corners (0, 0, 0), (0, 0, 9) and (9, 0, 0), and then the bytes 0, 1 and 2.
const GLTF: &str = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],
"nodes":[{"children":[1],"translation":[3,1,2]},{"mesh":0,"scale":[2,1,-2],"rotation":[0,0.6,0,0.8]}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1,"mode":4}]}],
"accessors":[{"bufferView":0,"componentType":5121,"count":3,"type":"VEC3"},
{"bufferView":0,"byteOffset":9,"componentType":5121,"count":3,"type":"SCALAR"}],
"bufferViews":[{"buffer":0,"byteLength":12}],"buffers":[{"byteLength":12,"uri":"data:,AAAAAAAJCQAAAAEC"}]}"#;
const BUFFER: [u8; 12] = [0, 0, 0, 0, 0, 9, 9, 0, 0, 0, 1, 2];

static RULES: LazyLock<Rulebook> = LazyLock::new(|| {
    let grounds = toml::from_str("river = {}\ngate = { door = true }").expect("sound grounds");
    let kinds = toml::from_str("guard = {}").expect("a sound kind");
    Rulebook::new(&Tables { grounds, kinds, ..Tables::default() }).expect("sound rules")
});

/// As each format, a file is refused in one printable line or gives a level that the engine takes.
pub fn check(input: &[u8]) -> bool {
    let read = [LevelFormat::Tiled, LevelFormat::Obj, LevelFormat::Gltf].map(|format| {
        let contents = parse(input, format, RULES.grounds()).inspect_err(check_error).ok()?;
        if let Ok(Some(level)) = bake(&contents.geometry).inspect_err(check_error) {
            let survey = survey(&level, &RULES).expect("the engine takes what was baked");
            assert!(survey.islands <= survey.cells && survey.largest_island <= survey.cells);
        }
        Some(())
    });
    read.iter().any(Option::is_some)
}

/// A small file of each format, and Tiled's in several encodings.
pub fn seeds() -> Vec<Vec<u8>> {
    let layers = [
        (0, r#"<data encoding="csv">1,2,3,0</data>"#),
        (0, r#"<data><tile gid="2"/><tile/><tile gid="3"/><tile/></data>"#),
        (0, r#"<data encoding="base64" compression="zlib">eJxjZGBgYAJiZgYIAAAAUAAH</data>"#),
        (
            1,
            r#"<data encoding="csv"><chunk x="-2" y="14" width="2" height="2">1,2,3,0</chunk></data>"#,
        ),
    ];
    let maps = layers.into_iter().zip(["orthogonal", "isometric"].into_iter().cycle());
    let maps = maps.map(|((infinite, data), orientation)| {
        format!(
            r#"<map orientation="{orientation}" infinite="{infinite}" width="2" height="2"
            tilewidth="16" tileheight="16">{TILESET}<layer width="2" height="2">{data}</layer>{OBJECTS}</map>"#
        )
    });
    let json = GLTF.replace(r#","uri":"data:,AAAAAAAJCQAAAAEC""#, "");
    let words = |words: [usize; 2]| words.map(|word| (word as u32).to_le_bytes()).concat();
    let heads =
        [[2, json.len() + 40], [json.len(), 0x4e4f_534a], [BUFFER.len(), 0x004e_4942]].map(words);
    let glb = [b"glTF", &heads[0][..], &heads[1], json.as_bytes(), &heads[2], &BUFFER].concat();
    maps.chain([OBJ, GLTF].map(String::from)).map(String::into_bytes).chain([glb]).collect()
}

fn bake(geometry: &Geometry) -> Result<Option<Level>, LevelError> {
    match geometry {
        Geometry::Map(map, origin) => {
            let is_small = f64::from(map.width().max(map.height())) <= MAX_BAKED_METRES;
            Ok(is_small.then(|| level_of(map, *origin)))
        }
        Geometry::Mesh(mesh) => {
            let is_near = |vertex: &[f64; 3]| {
                [0, 2]
                    .iter()
                    .all(|&it| (vertex[it] - mesh.vertices()[0][it]).abs() <= MAX_BAKED_METRES)
            };
            let is_small = mesh.vertices().iter().all(is_near);
            is_small.then(|| bake_mesh(mesh, &Recipe::new(&RULES))).transpose()
        }
    }
}

fn check_error(error: &LevelError) {
    let message = error.to_string();
    assert!(message.len() < 2500 && !message.contains(char::is_control), "{message:?}");
}
