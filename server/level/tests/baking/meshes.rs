//! Floors, walls, stairs and ramps from triangles.

use npcgrid::{Ground, Mesh, Server};

use crate::dice::Dice;
use crate::judge::{Judge, judged};
use crate::scene::{Place, Scene};
use crate::{assert_says, refusal, settings};

const CELLS: [&str; 3] = ["cell = 0.25", "cell = 0.5", "cell = 1"];

fn yard() -> Scene {
    Scene::default().floor([0.0, 0.0, 12.0, 8.0], 0.0)
}

/// A yard, and a stair from it to a gallery over its far end.
fn hall([run, rise]: [f64; 2]) -> Scene {
    let steps = (4.0 / rise).round();
    let (top, stair) = (3.1 + steps * run, [3.1, 1.2, 4.9]);
    let scene = Scene::default().floor([0.0, 0.0, 24.0, 8.0], 0.0);
    scene.stair(stair, [run, rise], steps as u32).floor([top, 0.0, 24.0, 8.0], 4.0)
}

#[test]
fn a_thin_wall_parts_a_room_and_takes_one_row_of_cells() {
    for (cell, side) in CELLS.into_iter().zip([0.25, 0.5, 1.0]) {
        for x in [6.0, 6.0005, 5.999, 6.003, 6.1, 6.5] {
            let line = [x, 0.0, x, 8.0];
            let one_sided = yard().wall(line, [0.0, 3.0]);
            for scene in [one_sided.clone(), one_sided.wall([x, 8.0, x, 0.0], [0.0, 3.0])] {
                let baked = judged(&scene, cell);
                assert!(!baked.joins([1.0, 0.0, 4.0], [11.0, 0.0, 4.0]), "{cell}, {x}");
                assert_eq!(
                    baked.spans().count() as f64,
                    (12.0 / side - 1.0) * 8.0 / side,
                    "{cell}, {x}"
                );
            }
        }
    }
}

#[test]
fn a_wall_that_drifts_across_a_line_of_the_grid_has_no_gap() {
    for drift in [0.001, 0.004, 0.02, 0.3, 4.0] {
        let scene = yard().wall([6.0 - drift, 0.0, 6.0 + drift, 8.0], [0.0, 3.0]);
        for cell in CELLS {
            assert!(!judged(&scene, cell).joins([0.5, 0.0, 4.0], [11.5, 0.0, 4.0]), "{drift}");
        }
    }
}

#[test]
fn boxes_and_outer_walls_on_the_grid_cost_a_corridor_nothing() {
    let rim = [
        [0.0, 0.0, 12.0, 0.0],
        [0.0, 8.0, 12.0, 8.0],
        [0.0, 0.0, 0.0, 8.0],
        [12.0, 0.0, 12.0, 8.0],
    ];
    let room = rim.into_iter().fold(yard(), |scene, side| scene.wall(side, [0.0, 3.0]));
    let scene =
        room.block([4.0, 0.0, 8.0, 3.0], [0.0, 3.0]).block([4.0, 4.0, 8.0, 8.0], [0.0, 3.0]);
    let baked = judged(&scene, "");
    assert_eq!(baked.island(baked.span([0.5, 0.0, 0.5]).unwrap()).len(), 12 * 8 - 4 * 7);
}

#[test]
fn there_is_no_floor_inside_a_closed_box_but_there_is_on_it_and_in_a_closed_room() {
    for cell in CELLS {
        for bottom in [-3.0, 0.0] {
            let baked = judged(&yard().block([3.2, 1.2, 8.7, 6.7], [bottom, 5.0]), cell);
            assert_eq!(baked.ground([6.0, 0.0, 4.0]), None, "{cell}");
            assert_eq!(baked.ground([6.0, 5.0, 4.0]), Some(Ground::Open), "{cell}");
        }
        let room = Scene::default().block([0.0, 0.0, 12.0, 8.0], [0.0, 4.0]);
        let furnished = judged(&room.block([5.0, 3.0, 7.0, 5.0], [0.0, 1.5]), cell);
        assert!(furnished.joins([2.0, 0.0, 2.0], [10.0, 0.0, 6.0]), "{cell}");
    }
}

#[test]
fn a_shell_that_spans_its_level_is_a_room_and_keeps_its_top() {
    let shell = |height| Scene::default().block([0.0, 0.0, 12.0, 8.0], [0.0, height]);
    let pillared = shell(4.0).block([5.0, 3.0, 7.0, 5.0], [-0.01, 3.0]);
    for cell in CELLS {
        assert_eq!(judged(&pillared, cell).ground([6.0, 0.0, 4.0]), None, "{cell}");
        for room in [&shell(4.0), &pillared] {
            assert!(judged(room, cell).joins([2.0, 0.0, 2.0], [10.0, 0.0, 6.0]), "{cell}");
        }
        for height in [0.1, 1.5, 4.0] {
            let baked = judged(&shell(height), cell);
            assert!(baked.joins([2.0, height, 2.0], [10.0, height, 6.0]), "{cell}, {height}");
            let has_inside = baked.spans().any(|it| it.height().metres() < 0.05);
            assert_eq!(has_inside, height > 2.0, "{cell}, {height}");
        }
    }
}

/// It would take many minutes if each storey were compared with all the others.
#[test]
fn a_tower_of_countless_storeys_is_refused() {
    let tower = (0..100_000).map(|it| 3.0 * f64::from(it)).fold(Scene::default(), |scene, y| {
        scene.floor([9.0, 9.0, 11.0, 10.0], y).wall([9.0, 9.0, 9.0, 10.0], [y, y + 0.5])
    });
    let error = settings("inset = 0.1").bake_mesh(&tower.mesh()).map(drop).unwrap_err();
    assert_says(&error.to_string(), "64 floors");
}

#[test]
fn stairs_lead_upstairs_at_every_cell_size_and_angle() {
    for cell in CELLS {
        for (step, climb) in
            [([0.3, 0.2], 0.9), ([0.25, 0.25], 0.3), ([0.3, 0.5], 0.9), ([1.0, 0.8], 0.9)]
        {
            for degrees in [0.0, 270.0, 17.0, 135.0] {
                let baked =
                    judged(&hall(step).turned(degrees), &format!("{cell}, climb = {climb}"));
                let ends = Scene::default().quad([
                    [1.5, 0.0, 6.0],
                    [22.0, 4.0, 4.0],
                    [22.0, 0.0, 4.0],
                    [0.0; 3],
                ]);
                let [foot, gallery, under] = ends.turned(degrees).triangles[0];
                assert!(baked.joins(foot, gallery), "{cell}, {step:?}, {degrees}");
                assert!(baked.joins(foot, under), "{cell}, {step:?}, {degrees}");
            }
        }
    }
}

#[test]
fn a_step_is_climbed_up_to_climb_and_a_ramp_up_to_slope() {
    for cell in CELLS {
        for x in [6.0, 6.6] {
            for (height, is_low) in [(0.5, true), (0.9, true), (0.95, false), (1.6, false)] {
                let scene = yard().block([x, 0.0, 12.0, 8.0], [0.0, height]);
                let is_joined = judged(&scene, cell).joins([1.0, 0.0, 4.0], [10.0, height, 4.0]);
                assert_eq!(is_joined, is_low, "{cell}, {x}, {height}");
            }
            for (degrees, is_gentle) in [(20.0, true), (45.0, true), (50.0, false), (70.0, false)] {
                let top = x + 5.0 / libm::tan(f64::to_radians(degrees));
                let scene =
                    yard().ramp([x, 0.0, top, 8.0], [0.0, 5.0]).floor([top, 0.0, 25.0, 8.0], 5.0);
                for climb in [0.0, 0.9] {
                    let baked = judged(&scene, &format!("{cell}, climb = {climb}"));
                    let is_joined = baked.joins([1.0, 0.0, 4.0], [23.0, 5.0, 4.0]);
                    assert_eq!(is_joined, is_gentle, "{cell}, {x}, {degrees}, {climb}");
                }
            }
        }
    }
}

#[test]
fn a_crack_is_walked_over_and_a_slit_is_not() {
    for cell in CELLS {
        for (gap, is_crack) in [(0.008, true), (0.03, false), (0.1, false)] {
            for x in [6.0, 6.03, 6.55] {
                let west = Scene::default().floor([0.0, 0.0, x, 8.0], 0.0);
                let baked = judged(&west.floor([x + gap, 0.0, 12.0, 8.0], 0.0), cell);
                let is_joined = baked.joins([1.0, 0.0, 4.0], [11.0, 0.0, 4.0]);
                assert_eq!(is_joined, is_crack, "{cell}, {gap}, {x}");
            }
        }
    }
}

#[test]
fn a_ceiling_must_leave_headroom_over_a_ramp_too() {
    for cell in CELLS {
        for (room, fits) in [(2.0, true), (2.3, true), (1.8, false)] {
            let roofed = yard().floor([5.0, 0.0, 7.0, 8.0], room);
            assert_eq!(
                judged(&roofed, cell).joins([1.0, 0.0, 4.0], [11.0, 0.0, 4.0]),
                fits,
                "{cell}"
            );
            let slope = Scene::default().ramp([0.0, 0.0, 12.0, 8.0], [0.0, 9.0]);
            let tunnel = slope.ramp([4.0, 0.0, 8.0, 8.0], [3.0 + room, 6.0 + room]);
            let is_joined = judged(&tunnel, cell).joins([1.0, 0.75, 4.0], [11.0, 8.25, 4.0]);
            assert_eq!(is_joined, fits, "{cell}, {room}");
        }
    }
}

#[test]
fn a_floors_height_is_that_at_the_middle_of_its_cell() {
    let scene = Scene::default().ramp([0.0, 0.0, 80.0, 9.0], [-7.0, 33.0]).turned(30.0);
    let (baked, judge) = (judged(&scene, ""), Judge::new(&scene.triangles));
    assert!(baked.spans().count() > 600);
    for span in baked.spans() {
        let middle =
            [f64::from(span.cell.x) + 0.5, span.height().metres(), f64::from(span.cell.y) + 0.5];
        assert!(judge.floor(middle, 0.003).is_some(), "{middle:?}");
    }
}

#[test]
fn random_clutter_never_gives_a_step_that_the_triangles_forbid() {
    for seed in 0..24 {
        let dice = &mut Dice::new(seed);
        // It lies across the corner of four tiles.
        let mut scene = Scene::default().floor([-12.0, -12.0, 12.0, 12.0], 0.0);
        for _ in 0..12 {
            let mut metres = |most: u32| f64::from(dice.below(4 * most) + 1) / 4.0;
            let [x, z, low] = [metres(16) - 10.0, metres(16) - 10.0, (metres(6) - 3.0).max(0.0)];
            let (area, heights) = ([x, z, x + metres(6), z + metres(6)], [low, low + metres(4)]);
            let thing = match dice.below(4) {
                0 => Scene::default().block(area, heights),
                1 => Scene::default().wall(area, heights),
                2 => Scene::default().ramp(area, heights),
                _ => Scene::default().stair([x, z, area[3]], [0.3, 0.25], 9),
            };
            scene
                .triangles
                .extend(thing.turned(f64::from(dice.below(2) * dice.below(90))).triangles);
        }
        judged(&scene, CELLS[seed as usize % 3]);
    }
}

#[test]
fn winding_axes_units_and_distance_from_the_origin_make_no_difference() {
    let scene = hall([0.3, 0.2]).wall([0.3, 5.1, 12.0, 7.9], [0.0, 2.5]);
    let expected = judged(&scene, "cell = 0.25").places();
    let (mut flipped, dice) = (scene.clone(), &mut Dice::new(1));
    flipped.triangles.iter_mut().for_each(|triangle| triangle.swap(0, dice.below(2) as usize));
    flipped
        .triangles
        .extend([[[1.0, 1.0, 1.0]; 3], [[0.0, 1.0, 0.0], [4.0, 1.0, 4.0], [8.0, 1.0, 8.0]]]);
    assert_eq!(flipped.bake(&settings("cell = 0.25")).places(), expected);
    let z_up = scene.clone().moved(|[x, y, z]| [32.0 * x, 32.0 * z, 32.0 * y]);
    assert_eq!(z_up.bake(&settings("cell = 8, unit = 32, up = 'z'")).places(), expected);
    let far = scene
        .moved(|[x, y, z]| [x - 1e8 - 3.0, y + 9e5, z + 2e8 + 5.0])
        .bake(&settings("cell = 0.25"));
    let back = |(x, y, mut height): Place| {
        height.0 -= 900_000 * 256;
        (x + 400_000_012, y - 800_000_020, height)
    };
    assert!(far.places().into_iter().map(back).eq(expected));
}

#[test]
fn triangles_give_their_grounds_and_a_standing_door_opens() {
    for cell in CELLS {
        let settings = settings(cell);
        let [river, gate] = ["river", "gate"].map(|name| settings.ground(name).unwrap());
        let wet = yard().of(river, |it| it.floor([1.0, 0.0, 3.0, 8.0], 0.0));
        let leaf = wet.clone().of(gate, |it| it.wall([6.0, 0.0, 6.0, 8.0], [0.0, 2.0]));
        for scene in [leaf, wet.of(gate, |it| it.block([6.05, 0.0, 6.9, 8.0], [0.0, 1.8]))] {
            let mut server = Server::lockstep(&settings, Default::default());
            server.set_level(0, &settings.bake_mesh(&scene.mesh()).unwrap()).unwrap();
            let grounds = [0.5, 2.0, 6.1, 8.0].map(|x| server.ground_at(0, [x, 0.0, 4.0]).unwrap());
            assert_eq!(grounds, [Ground::Open, river, gate, Ground::Open], "{cell}");
            for is_open in [false, true] {
                server.set_door(0, [6.1, 0.0, 4.0], is_open).unwrap();
                assert_eq!(server.line_of_sight(0, [4.0, 0.0, 4.0], [9.0, 0.0, 4.0]), Ok(is_open));
            }
        }
    }
}

#[test]
fn faulty_and_huge_meshes_are_refused_with_their_cause() {
    assert_says(&refusal(|| Mesh::new(vec![[0.0; 3]; 2], vec![[0, 1, 2]])), "names vertex 2");
    assert_says(&refusal(|| Mesh::new(vec![[f64::NAN; 3]], Vec::new())), "not finite");
    assert_says(&refusal(|| yard().mesh().with_grounds(Vec::new())), "0 grounds for 2");
    let settings = settings("");
    let stray = |point| yard().quad([[0.0; 3], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0], point]);
    for (scene, cause) in [
        (Scene::default().floor([0.0, 0.0, 1e6, 1e6], 0.0), "cells under the triangles"),
        (stray([9e6, 0.0, 0.5]), "stray vertex"),
        (stray([1e300, 0.0, 0.0]), "from the origin"),
        (stray([0.0, 2e6, 0.0]), "from height zero"),
        (Scene::default().wall([0.0, 0.0, 9.0, 0.0], [0.0, 3.0]), "no floor"),
        (
            (0..70).fold(yard(), |it, y| it.floor([0.0, 0.0, 2.0, 2.0], 3.0 * f64::from(y))),
            "64 floors",
        ),
    ] {
        assert_says(&refusal(|| settings.bake_mesh(&scene.mesh())), cause);
    }
}
