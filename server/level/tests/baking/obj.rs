//! OBJ files, and what all formats share.

use npcgrid::{Ground, LevelError, LevelFile, LevelFormat};

use crate::scene::Baked;
use crate::{assert_says, refusal, settings};

const SQUARE: &str = "v 0 1 0\nv 0 1 4\nv 4 1 4\nv 4 1 0\nf 1 2 3 4\n";

fn read(text: impl AsRef<[u8]>) -> Result<LevelFile, LevelError> {
    LevelFile::parse(text.as_ref(), LevelFormat::Obj, &settings(""))
}

#[test]
fn a_mesh_reads_the_same_however_it_was_saved() {
    let expected = read(SQUARE).unwrap();
    assert_eq!(expected.mesh().unwrap().triangles(), [[0, 1, 2], [0, 2, 3]]);
    let utf16 = format!("\u{feff}{SQUARE}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let texts = [
        SQUARE.replace('\n', "\r\n"),
        SQUARE.replace('\n', "\r"),
        SQUARE.replace('\n', " # note\n\n").replace(' ', "\t "),
        SQUARE.replace("1 2 3 4", "-4 -3 \\\n -2 -1"),
        SQUARE.replace("1 2 3 4", "1/9/9 2//9 3/9 4/9/9\nl 1 2\nvt 0"),
        SQUARE.replace("v 0 1 0", "v 0 1e0 +0.0 0.5 0.5 0.5 1"),
        format!("\u{feff}mtllib missing.mtl\no C:\\\ng\nusemtl Unknown\n{}", SQUARE.trim()),
    ];
    let latin = [b"# caf\xe9\n", SQUARE.as_bytes()].concat();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin]) {
        assert_eq!(read(&bytes).unwrap().mesh(), expected.mesh(), "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_material_gives_the_ground_of_its_name() {
    let faces =
        ["RIVER", "stone", "river.002", "blocked"].map(|it| format!("usemtl {it}\nf 1 2 3\n"));
    let (file, river) =
        (read(SQUARE.to_owned() + &faces.concat()).unwrap(), settings("").ground("river").unwrap());
    let grounds = [1, 2, 3, 4, 5].map(|triangle| file.mesh().unwrap().ground(triangle));
    assert_eq!(grounds, [Ground::Open, river, Ground::Open, river, Ground::Blocked]);
}

#[test]
fn a_concave_face_keeps_its_notch_wherever_it_starts_and_whichever_way_it_runs() {
    let mut corners = [[0, 0], [9, 0], [9, 9], [6, 9], [6, 3], [3, 3], [3, 9], [0, 9]];
    for turn in 0..16 {
        if turn == 8 {
            corners.reverse();
        } else {
            corners.rotate_left(1);
        }
        let vertices = corners.map(|[x, z]| format!("v {x} 0 {z}\n")).concat();
        let level = read(vertices + "f 1 2 3 4 5 6 7 8").unwrap().bake().unwrap();
        assert_eq!(Baked::new(&level, &settings("")).spans().count(), 81 - 18, "{corners:?}");
    }
}

#[test]
fn each_fault_is_named() {
    for (from, to, cause) in [
        ("v 4 1 4", "v 4,5 1 4", "line 3: a vertex must be three numbers"),
        ("v 4 1 4", "v 4 1", "line 3: a vertex"),
        ("v 4 1 4", "v 4 nan 4", "not finite"),
        ("3 4\n", "3 x\n", "line 5: a face"),
        ("3 4\n", "3 5\n", "a vertex that the file lacks"),
        ("3 4\n", "3 -9223372036854775808\n", "a vertex that the file lacks"),
        ("f", "#", "no faces"),
    ] {
        assert_says(&refusal(|| read(SQUARE.replace(from, to))), cause);
    }
    let long = format!("{SQUARE}f{}", " 1".repeat(4_200_000));
    assert_says(&refusal(|| read(&long)), "4194304 triangles");
}

#[test]
fn a_files_format_is_told_by_its_extension_and_a_moving_ai_map_by_its_start_too() {
    let (folder, settings) = (tempfile::tempdir().unwrap(), settings(""));
    let load = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        LevelFile::load(folder.path().join(name), &settings)
    };
    assert!(load("yard.OBJ", SQUARE).unwrap().mesh().is_some());
    let file = load("yard.txt", "type octile\nheight 1\nwidth 3\nmap\n.~@").unwrap();
    let grounds = [0, 1, 2].map(|x| file.map().unwrap().0.ground(x, 0));
    assert_eq!(grounds, [Ground::Open, settings.ground("river").unwrap(), Ground::Blocked]);
    let message = refusal(|| load("yard.fbx", SQUARE));
    for part in ["yard.fbx: ", ".map", ".tmx", ".obj", ".gltf", ".glb"] {
        assert_says(&message, part);
    }
    let huge = folder.path().join("huge.obj");
    std::fs::File::create(&huge).unwrap().set_len(300_000_000).unwrap();
    assert_says(&refusal(|| LevelFile::load(&huge, &settings)), "270000000 bytes");
}
