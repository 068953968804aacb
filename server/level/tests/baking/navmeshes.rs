//! Meshes that another tool has inset by an agent's radius.

use npcgrid_engine::terrain::SpanRef;
use npcgrid_protocol::Rect;

use crate::judge::Judge;
use crate::scene::{Baked, Scene};
use crate::settings;

/// Two rooms with a wall at x = 6 between them, and a doorway of this width if any, all inset.
fn rooms(inset: f64, doorway: Option<f64>) -> Scene {
    let rooms = [0.0, 6.1].map(|x| [x + inset, inset, x + 6.0 - inset, 8.0 - inset]);
    let door = doorway.map(|width| [6.0 - inset, 3.0 + inset, 6.1 + inset, 3.0 + width - inset]);
    rooms.into_iter().chain(door).fold(Scene::default(), |scene, area| scene.floor(area, 1.0))
}

/// How many cells wide the doorway is.
fn doorway_cells(baked: &Baked) -> usize {
    let column = baked.floor().world().cells_per_metre * 6.05;
    baked.spans().filter(|span| span.cell.x == column as i32).count()
}

#[test]
fn a_doorway_of_an_ordinary_navmesh_lets_a_body_through_with_no_setting() {
    let scene = rooms(0.4, Some(1.4));
    // The guard is 0.6 m wide.
    assert!(doorway_cells(&scene.bake(&settings("cell = 0.25"))) >= 3);
    assert!(doorway_cells(&scene.bake(&settings("cell = 0.25, inset = 0"))) < 3);
    assert!(rooms(0.2, Some(1.4)).bake(&settings("")).joins([2.0, 1.0, 2.0], [10.0, 1.0, 2.0]));
}

#[test]
fn inset_gives_the_rooms_their_size_back() {
    let baked = rooms(0.6, Some(1.25)).bake(&settings("cell = 0.25, inset = 0.6"));
    assert!(baked.joins([0.1, 1.0, 4.0], [11.9, 1.0, 7.0]));
    assert!(doorway_cells(&baked) >= 3);
    assert_eq!([baked.ground([-0.1, 1.0, 4.0]), baked.ground([3.0, 1.0, 8.1])], [None; 2]);
}

#[test]
fn growing_never_closes_the_gap_that_a_wall_left() {
    for world in
        ["cell = 0.25", "cell = 0.25, inset = 1", "inset = 0.5", "cell = 0.1, inset = 0.45"]
    {
        for inset in [0.05, 0.2, 0.4] {
            for degrees in [0.0, 20.0, 45.0] {
                let baked = rooms(inset, None).turned(degrees).bake(&settings(world));
                let (sin, cos) = libm::sincos(f64::to_radians(degrees));
                let has_floor = |x: f64, z: f64| {
                    baked.span([x * cos - z * sin, 1.0, x * sin + z * cos]).is_some()
                };
                assert!(has_floor(3.0, 4.0) && has_floor(9.0, 4.0));
                for z in (10..70).map(|tenths| f64::from(tenths) / 10.0) {
                    // A body is wider than the corner at which two cells touch.
                    let is_open = |x| has_floor(x, z - 0.05) && has_floor(x, z + 0.05);
                    let mut across = (500..700).map(|hundredths| f64::from(hundredths) / 100.0);
                    assert!(!across.all(is_open), "{world}, {inset}, {degrees}, {z}");
                }
            }
        }
    }
}

#[test]
fn with_no_setting_a_bodys_centre_stays_on_the_triangles() {
    for degrees in [0.0, 10.0, 30.0, 45.0] {
        let scene = rooms(0.7, Some(3.0)).turned(degrees);
        let (baked, judge) = (scene.bake(&settings("cell = 0.05")), Judge::new(&scene.triangles));
        let has_room = |span: &SpanRef<'_>| {
            let disc = Rect::at(Default::default()).grown(6).cells();
            let mut disc = disc
                .filter(|it| (it.x.abs() - 1).max(0).pow(2) + (it.y.abs() - 1).max(0).pow(2) < 30);
            disc.all(|it| baked.floor().spans(span.cell.shifted(it.x, it.y)).next().is_some())
        };
        assert!(baked.spans().filter(has_room).count() > 10_000);
        for span in baked.spans().filter(has_room) {
            let [x, z] = [span.cell.x, span.cell.y].map(|line| (f64::from(line) + 0.5) * 0.05);
            assert!(judge.floor([x, 1.0, z], 0.1).is_some(), "{degrees}: {x}, {z}");
        }
    }
}
