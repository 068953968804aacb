//! Other people's meshes, with trips that Detour has found a way for.

use std::path::Path;

use npcgrid::LevelFile;

use crate::judge::Judge;
use crate::scene::{Baked, place_of};
use crate::settings;

#[test]
#[ignore = "needs NPCGRID_DATA"]
fn every_trip_is_connected_and_every_step_is_on_the_triangles() {
    let folder = Path::new(&std::env::var_os("NPCGRID_DATA").unwrap()).join("meshes");
    for (name, cell) in [
        ("dungeon", 0.25),
        ("undulating", 0.25),
        ("dungeon", 0.5),
        ("dungeon", 1.0),
        ("undulating", 1.0),
    ] {
        let settings = settings(&format!("cell = {cell}, inset = 0"));
        let file = LevelFile::load(folder.join(name).with_extension("obj"), &settings).unwrap();
        let (baked, mesh) = (Baked::new(&file.bake().unwrap(), &settings), file.mesh().unwrap());
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| mesh.vertices()[vertex as usize]);
        let faults =
            Judge::new(&Vec::from_iter(mesh.triangles().iter().map(corners))).faults(&baked);
        let trips = std::fs::read_to_string(folder.join(name).with_extension("trips")).unwrap();
        let is_connected = |line: &&str| {
            let numbers = Vec::from_iter(line.split_whitespace().map(|it| it.parse().unwrap()));
            let ends =
                baked.span(numbers.as_chunks().0[0]).zip(baked.span(numbers.as_chunks().0[1]));
            ends.is_some_and(|(from, to)| baked.island(from).contains(&place_of(to)))
        };
        let connected = trips.lines().filter(is_connected).count();
        // Both have slits of a few centimetres, which the judge's rays fall through.
        assert!(faults.len() <= baked.spans().count() / 5000, "{name} at {cell}: {faults:?}");
        assert!(cell > 0.25 || connected == trips.lines().count(), "{name}: {connected} trips");
    }
}
