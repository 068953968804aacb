//! `npcgrid-server check` on levels.

use std::process::Command;

/// Whether it passed, and all that it printed.
fn check(files: &[(&str, &str)], words: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_npcgrid-server"));
    let output = command.arg("check").args(words.split(' ')).current_dir(&folder).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn check_prints_a_levels_size_storeys_and_islands() {
    let storey =
        |y, side| format!("v 0 {y} 0\nv 0 {y} {side}\nv 8 {y} {side}\nv 8 {y} 0\nf -1 -2 -3 -4\n");
    let files = [("a.obj", &*(storey(0, 6) + &storey(3, 2))), ("game.toml", "world.cell = 0.5")];
    let expected = "a.obj: ok
  size: 16 x 12 cells of 0.5, from [0.0, 0.0, 0.0] to [8.0, 3.0, 6.0]
  triangles: 4
  storeys: 2
  islands: 2, of which the largest has 192 of the 256 cells of floor\n";
    assert_eq!(check(&files, "a.obj --config game.toml"), (true, expected.into()));
    let (is_ok, printed) = check(&[("b.txt", "height 1\nwidth 6\nmap\n.@..@.")], "b.txt");
    assert!(is_ok, "{printed}");
    for part in ["6 x 1 cells", "storeys: 1", "islands: 3"] {
        assert!(printed.contains(part), "{printed}");
    }
}

#[test]
fn check_warns_of_a_map_with_no_walls_and_needs_settings_only_to_know_its_grounds() {
    let map = r#"<map orientation="orthogonal" width="2" height="2" tilewidth="8" tileheight="8">
        <objectgroup><properties><property name="ground" value="mud"/></properties></objectgroup></map>"#;
    let files = [("a.tmx", map), ("game.toml", "")];
    let (is_ok, printed) = check(&files, "a.tmx");
    assert!(is_ok && printed.contains("nothing in this map blocks") && printed.contains("\"mud\""));
    let (is_ok, printed) = check(&files, "a.tmx --config game.toml");
    assert!(!is_ok && printed.contains("no ground \"mud\""), "{printed}");
}

#[test]
fn check_tells_a_file_of_an_unknown_format_the_known_ones() {
    let (is_ok, printed) = check(&[("a.fbx", "Kaydara FBX Binary")], "a.fbx");
    assert!(!is_ok);
    for part in [".map", ".tmx", ".obj", ".gltf", ".glb"] {
        assert!(printed.contains(part), "{printed}");
    }
}
