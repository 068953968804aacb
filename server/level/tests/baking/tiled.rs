//! Maps from the Tiled editor.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::{GzEncoder, ZlibEncoder};
use npcgrid::{Ground, LevelError, LevelFile, LevelFormat, Server};

use crate::{assert_says, refusal, settings};

/// Tile 1 is plain, 2 collides, 3 has a collision shape, and 4 is a river.
const TILES: &str = r#"<image source="missing.png"/>
    <tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile>
    <tile id="2"><objectgroup><object x="4" y="4" width="8" height="8"/></objectgroup></tile>
    <tile id="3"><properties><property name="Ground" value="river"/><property name="tint" type="color" value=""/></properties></tile>"#;
const ORTHOGONAL: &str =
    r#"orientation="orthogonal" width="4" height="3" tilewidth="16" tileheight="16""#;
const ISOMETRIC: &str =
    r#"orientation="isometric" width="4" height="3" tilewidth="32" tileheight="16""#;
const ENCODINGS: [&str; 6] = ["xml", "csv", "", "zlib", "gzip", "zstd"];

fn map(attributes: &str, layers: &str) -> String {
    let tileset = format!(
        r#"<tileset firstgid="1" tilewidth="16" tileheight="16" tilecount="4000000000">{TILES}</tileset>"#
    );
    format!(
        "<?xml version=\"1.0\"?>\n<map version=\"1.10\" {attributes}>\n{tileset}\n{layers}\n</map>"
    )
}

/// The attributes of `<data>`, and what it holds.
fn encoded(tiles: &[u32], encoding: &str) -> (String, String) {
    let bytes = Vec::from_iter(tiles.iter().flat_map(|tile| tile.to_le_bytes()));
    let mut packed = Vec::new();
    let each = |write: fn(&u32) -> String| Vec::from_iter(tiles.iter().map(write));
    match encoding {
        "xml" => {
            return (
                String::new(),
                each(|it| format!("<tile gid=\"{it}\"/>")).concat().replace(" gid=\"0\"", ""),
            );
        }
        "csv" => return ("encoding=\"csv\"".into(), each(u32::to_string).join(",\r\n")),
        "zlib" => ZlibEncoder::new(&mut packed, Default::default()).write_all(&bytes).unwrap(),
        "gzip" => GzEncoder::new(&mut packed, Default::default()).write_all(&bytes).unwrap(),
        "zstd" => packed = zstd::encode_all(&bytes[..], 1).unwrap(),
        _ => packed = bytes,
    }
    let text = format!("\n  {}\n", BASE64_STANDARD.encode(packed));
    (format!(r#"encoding="base64" compression="{encoding}""#), text)
}

fn layer(attributes: &str, tiles: &[u32], encoding: &str) -> String {
    let (format, data) = encoded(tiles, encoding);
    format!(r#"<layer {attributes} width="4" height="3"><data {format}>{data}</data></layer>"#)
}

fn read(text: &str) -> Result<LevelFile, LevelError> {
    LevelFile::parse(text.as_bytes(), LevelFormat::Tiled, &settings(""))
}

/// The rows, with a space between them.
fn picture(file: Result<LevelFile, LevelError>) -> String {
    let file = file.unwrap();
    let (map, _) = file.map().unwrap();
    let symbol = |x, y| match map.ground(x, y) {
        Ground::Open => '.',
        Ground::Blocked => '#',
        _ => '~',
    };
    Vec::from_iter(
        (0..map.height()).map(|y| String::from_iter((0..map.width()).map(|x| symbol(x, y)))),
    )
    .join(" ")
}

#[test]
fn tiles_block_by_property_shape_and_layer_in_every_encoding() {
    for (encoding, attributes) in
        ENCODINGS.into_iter().flat_map(|it| [(it, ORTHOGONAL), (it, ISOMETRIC)])
    {
        let ground =
            layer("name=\"Ground\"", &[1, 2, 3, 4, 0, 1, 4, 0x8000_0002, 1, 1, 1, 1], encoding);
        let walls = layer(
            "name=\"COLLISIONS 2\" visible=\"0\"",
            &[0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0],
            encoding,
        );
        let text = map(attributes, &format!("<group name=\"a\">{walls}</group>{ground}"));
        assert_eq!(picture(read(&text)), ".##~ ..## #...", "{encoding}");
        assert!(read(&text).unwrap().warnings().is_empty());
    }
}

#[test]
fn a_collision_layer_needs_no_tileset() {
    let walls = layer("name=\"collision\"", &[7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1], "csv");
    assert_eq!(picture(read(&format!("<map {ORTHOGONAL}>{walls}</map>"))), "#... .... ...#");
}

#[test]
fn an_infinite_maps_tiles_keep_their_coordinates() {
    for encoding in ENCODINGS {
        let mut tiles = [1; 256];
        tiles[16 * 2 + 5] = 2;
        let (format, data) = encoded(&tiles, encoding);
        let chunks = [[-32, -16], [16, 0]].map(|[x, y]| {
            format!(r#"<chunk x="{x}" y="{y}" width="16" height="16">{data}</chunk>"#)
        });
        let layer = format!(
            r#"<layer width="4" height="3"><data {format}>{}</data></layer>"#,
            chunks.concat()
        );
        let file = read(&map(&format!("{ORTHOGONAL} infinite=\"1\""), &layer)).unwrap();
        let mut server = Server::lockstep(&settings(""), Default::default());
        server.set_level(0, &file.bake().unwrap()).unwrap();
        let is_open =
            |[x, y]: [f64; 2]| server.ground_at(0, [x + 0.5, y + 0.5]) == Ok(Ground::Open);
        assert!(
            [[-32., -16.], [-26., -14.], [0., 0.], [31., 15.]].map(is_open) == [true; 4],
            "{encoding}"
        );
        assert!(
            [[-27., -14.], [21., 2.], [-33., 0.], [32., 0.]].map(is_open) == [false; 4],
            "{encoding}"
        );
    }
}

#[test]
fn a_shape_blocks_each_cell_that_it_reaches_into() {
    for (attributes, object, expected) in [
        (ORTHOGONAL, r#"x="16" y="16" width="32" height="16">"#, ".... .##. ...."),
        (ORTHOGONAL, r#"x="15" y="20" width="2" height="2">"#, ".... ##.. ...."),
        (ORTHOGONAL, r#"x="32" y="0" width="48" height="16" rotation="90">"#, ".#.. .#.. .#.."),
        (ORTHOGONAL, r#"x="-900" y="32" width="1e9" height="1e9">"#, ".... .... ####"),
        (ORTHOGONAL, r#"x="14" y="14" width="20" height="20"><ellipse/>"#, ".#.. ###. .#.."),
        (ORTHOGONAL, r#"x="0" y="0"><polygon points="0,0 48,0 0,48"/>"#, "###. ##.. #..."),
        (ORTHOGONAL, r#"x="16" y="8"><polyline points="0,0 0,32 40,32"/>"#, ".#.. .#.. .###"),
        (ORTHOGONAL, r#"x="50" y="3"><point/>"#, "...# .... ...."),
        (ORTHOGONAL, r#"gid="1" x="16" y="32" width="32" height="16">"#, ".... .##. ...."),
        (ORTHOGONAL, r#"x="0" y="0" width="64" height="16"><text>note</text>"#, ".... .... ...."),
        (ISOMETRIC, r#"x="16" y="16" width="32" height="16">"#, ".... .##. ...."),
        (ISOMETRIC, r#"gid="1" x="48" y="32" width="32" height="64">"#, ".... ..#. ...."),
    ] {
        let layer =
            format!(r#"<objectgroup name="collision"><object {object}</object></objectgroup>"#);
        assert_eq!(picture(read(&map(attributes, &layer))), expected, "{object}");
    }
}

#[test]
fn layers_and_objects_take_properties_and_the_upper_ground_counts() {
    let property = |name, value| {
        format!(r#"<properties><property name="{name}" value="{value}"/></properties>"#)
    };
    let object = |x, properties| {
        format!(r#"<object x="{x}" y="0" width="16" height="32">{properties}</object>"#)
    };
    let objects = [
        object(0, property("collides", "true")),
        object(16, property("ground", "open")),
        object(32, property("collides", "false")),
    ];
    let water =
        layer("", &[1; 12], "csv").replace("<data", &(property("ground", "river") + "<data"));
    let text = map(
        ORTHOGONAL,
        &format!(r#"{water}<objectgroup offsety="16">{}</objectgroup>"#, objects.concat()),
    );
    assert_eq!(picture(read(&text)), "~~~~ #.~~ #.~~");
    assert_says(&refusal(|| read(&text.replace("\"open\"", "\"lava\""))), "no ground \"lava\"");
}

#[test]
fn a_map_in_which_nothing_blocks_says_how_to_make_walls() {
    let file = read(&map(ORTHOGONAL, &layer("name=\"Walls\"", &[1; 12], "csv"))).unwrap();
    for part in ["nothing in this map blocks", "\"collision\"", "`collides`", "collision shape"] {
        assert_says(&file.warnings()[0], part);
    }
    let gated = map(ORTHOGONAL, &layer("", &[4; 12], "csv")).replace("river", "gate");
    assert!(read(&gated).unwrap().warnings().is_empty());
}

#[test]
fn tilesets_and_templates_may_be_files_of_their_own_and_may_not_go_in_circles() {
    let (folder, settings) = (tempfile::tempdir().unwrap(), settings(""));
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let objects = r#"<objectgroup><object template="sets/rock.tx" x="48" y="48"/></objectgroup>"#;
    let tiles = layer("", &[1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0], "csv");
    let text = format!(
        r#"<map {ORTHOGONAL}><tileset firstgid="1" source="sets/a.tsx"></tileset>{tiles}{objects}</map>"#
    );
    write("a.TMX", &text);
    let load = || LevelFile::load(folder.path().join("a.TMX"), &settings);
    assert_says(&refusal(load), "a.tsx");
    std::fs::create_dir(folder.path().join("sets")).unwrap();
    write("sets/a.tsx", &format!(r#"<tileset tilewidth="16" tileheight="16">{TILES}</tileset>"#));
    let rock = r#"<object template="rock.tx" gid="2" width="16" height="16"/>"#;
    write(
        "sets/rock.tx",
        &format!(r#"<template><tileset firstgid="1" source="a.tsx"/>{rock}</template>"#),
    );
    assert_eq!(picture(load()), ".##~ .... ...#");
    assert_says(&refusal(|| read(&text)), "can name no other file");
}

#[test]
fn many_templates_may_name_one_tileset_which_must_be_xml() {
    let (folder, settings) = (tempfile::tempdir().unwrap(), settings(""));
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let load = |layers: &str| {
        write("a.tmx", &map(ORTHOGONAL, layers));
        LevelFile::load(folder.path().join("a.tmx"), &settings)
    };
    write("a.tsx", &format!(r#"<tileset tilewidth="16" tileheight="16">{TILES}</tileset>"#));
    let tileset = r#"<tileset firstgid="1" source="a.tsx"/>"#;
    let rock = format!(r#"<template>{tileset}<object gid="2" width="16" height="16"/></template>"#);
    let objects = String::from_iter((0..300).map(|index| {
        write(&format!("{index}.tx"), &rock);
        format!(r#"<object template="{index}.tx" x="48" y="48"/>"#)
    }));
    assert_eq!(picture(load(&format!("<objectgroup>{objects}</objectgroup>"))), ".... .... ...#");
    assert_says(&refusal(|| load(&tileset.repeat(300))), "256 tilesets");
    write("a.tsj", r#"{"type": "tileset"}"#);
    assert_says(&refusal(|| load(&tileset.replace("tsx", "tsj"))), "save a tileset as .tsx");
}

#[test]
fn faults_and_bombs_are_refused_with_their_cause() {
    let good = map(ORTHOGONAL, &layer("", &[1; 12], "csv"));
    let infinite = format!("{ORTHOGONAL} infinite=\"1\"");
    let chunks = |xs: &[i64]| {
        let chunk = |x| format!(r#"<chunk x="{x}" y="0" width="1" height="1">1</chunk>"#);
        let chunks = String::from_iter(xs.iter().map(chunk));
        map(
            &infinite,
            &format!(r#"<layer width="1" height="1"><data encoding="csv">{chunks}</data></layer>"#),
        )
    };
    let bombs = ["zlib", "gzip", "zstd"]
        .map(|it| (map(ORTHOGONAL, &layer("", &vec![0; 9 << 20], it)), "data for more"));
    for (text, cause) in bombs.into_iter().chain([
        (map(ORTHOGONAL, &layer("", &[1; 11], "csv")), "a layer of 12 tiles has data for 11"),
        (good.replace("height=\"3\"", "height=\"99999999\""), "tiles in all the layers"),
        (good.replacen("width=\"4\"", "width=\"4000000000\"", 1), "along one side"),
        (good.replace("orthogonal", "hexagonal"), "orthogonal or isometric"),
        (good.replacen("tilewidth=\"16\"", "tilewidth=\"0\"", 1), "one pixel"),
        (good.replace("</map>", ""), "cut short"),
        ("{\"type\": \"map\"}".into(), "not XML"),
        (map(ORTHOGONAL, &"<group>".repeat(100_000)), "nesting"),
        (chunks(&[0, 900_000_000]), "along one side"),
        (chunks(&[i32::MAX.into()]), "the x of a chunk"),
        (chunks(&Vec::from_iter((0..70_000).map(|x| 16 * x))), "tiles in all the layers"),
    ]) {
        assert_says(&refusal(|| read(&text)), cause);
    }
}
