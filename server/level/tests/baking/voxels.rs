//! Floors from voxels.

use std::collections::BTreeSet;

use npcgrid::{Ground, Server, Voxel, Voxels};
use npcgrid_engine::position::Height;

use crate::dice::Dice;
use crate::scene::Baked;
use crate::{assert_says, refusal, settings};

/// Columns along x, of metre voxels from the bottom up.
fn strip(columns: &[&[Voxel]]) -> Voxels {
    let voxel =
        |[x, y, _]: [u32; 3]| columns[x as usize].get(y as usize).copied().unwrap_or(Voxel::Air);
    Voxels::from_fn([0; 3], [columns.len() as u32, 8, 1], 1.0, voxel).unwrap()
}

#[test]
fn random_caves_have_the_floors_and_steps_of_a_voxel_games_rules() {
    const SIDE: i32 = 20;
    let (dice, first) = (&mut Dice::new(5), [-9, -4, 55]);
    let solids = Vec::from_iter((0..SIDE.pow(3)).map(|_| dice.below(10) < 3));
    let is_solid = |at: [i32; 3]| {
        let [x, y, z] = [0, 1, 2].map(|axis| at[axis] - first[axis]);
        [x, y, z].iter().all(|it| (0..SIDE).contains(it))
            && solids[((z * SIDE + y) * SIDE + x) as usize]
    };
    let is_air =
        |x, heights: std::ops::Range<i32>, z| heights.into_iter().all(|y| !is_solid([x, y, z]));
    let stands = |[x, y, z]: [i32; 3]| is_solid([x, y - 1, z]) && is_air(x, y..y + 2, z);
    for (up, order) in [("y", [0, 1, 2]), ("z", [0, 2, 1])] {
        let voxels =
            Voxels::from_fn(order.map(|axis| first[axis]), [SIDE as u32; 3], 1.0, |offset| {
                let at = [0, 1, 2].map(|axis| first[axis] + offset[order[axis]] as i32);
                if is_solid(at) { Voxel::Solid } else { Voxel::Air }
            });
        let settings = settings(&format!("climb = 1, up = '{up}'"));
        let baked = Baked::new(&settings.bake_voxels(&voxels.unwrap()).unwrap(), &settings);
        let all =
            (-10..12).flat_map(|x| (-5..18).flat_map(move |y| (54..76).map(move |z| [x, y, z])));
        let expected = all.filter(|&at| stands(at)).map(|[x, y, z]| (x, z, Height(256 * y)));
        assert_eq!(baked.places(), BTreeSet::from_iter(expected));
        for (span, (dx, dz)) in baked.spans().flat_map(|it| [(it, (1, 0)), (it, (0, -1))]) {
            let [x, y, z] = [span.cell.x, span.height().0 / 256, span.cell.y];
            let is_next = |&to: &i32| {
                let body = y.max(to)..y.max(to) + 2;
                stands([x + dx, to, z + dz])
                    && is_air(x, body.clone(), z)
                    && is_air(x + dx, body, z + dz)
            };
            let next = baked.floor().step(span, dx, dz).map(|it| it.height().0 / 256);
            assert_eq!(next, (y - 1..=y + 1).find(is_next), "from {x}, {y}, {z}");
        }
    }
}

#[test]
fn voxels_may_be_smaller_or_larger_than_cells() {
    for (cell, size) in [(1.0, 0.25), (1.0, 0.5), (0.25, 0.5), (0.3, 0.5), (0.5, 0.4)] {
        let settings = settings(&format!("cell = {cell}, climb = 0.5"));
        let stairs = |wall: u32| {
            let top = move |x: u32| x.clamp(16, 32) - 15 + if x == 40 { wall } else { 0 };
            let voxel = |[x, y, _]: [u32; 3]| if y < top(x) { Voxel::Solid } else { Voxel::Air };
            let level =
                settings.bake_voxels(&Voxels::from_fn([0; 3], [56, 24, 16], size, voxel).unwrap());
            Baked::new(&level.unwrap(), &settings)
        };
        let [foot, top] =
            [[6.0, 1.0, 8.0], [50.0, 17.0, 8.0]].map(|point| point.map(|it| it * size));
        assert!(stairs(0).joins(foot, top) && !stairs(3).joins(foot, top), "{cell}, {size}");
    }
}

#[test]
fn each_kind_of_voxel_gives_its_ground() {
    use Voxel::{Air, Barrier, Filled, Floor, Solid, Unknown, Water};
    let settings = settings("");
    let [river, gate] = ["river", "gate"].map(|name| settings.ground(name).unwrap());
    let cases = [
        (&[Solid][..], Ground::Open),
        (&[Floor(river)], river),
        (&[Solid, Filled(gate), Filled(gate), Solid], gate),
        (&[Solid, Air, Air, Filled(river)], Ground::Open),
        (&[Solid, Water], Ground::Open),
        (&[Solid, Water, Water], Ground::Blocked),
        (&[Barrier], Ground::Blocked),
        (&[Solid, Air, Barrier], Ground::Blocked),
        (&[Solid, Air, Unknown], Ground::Unknown),
        (&[Air], Ground::Unknown),
        (&[Unknown; 8], Ground::Unknown),
        (&[Solid; 8], Ground::Blocked),
    ];
    let (columns, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let mut server = Server::lockstep(&settings, Default::default());
    server.set_voxels(0, &strip(&columns)).unwrap();
    let ground = |x| server.ground_at(0, [x as f64 + 0.5, 1.0, 0.5]).unwrap();
    assert_eq!(Vec::from_iter((0..columns.len()).map(ground)), expected);
}

#[test]
fn rock_hides_what_is_behind_it_and_a_pit_does_not() {
    for (middle, is_seen) in
        [(&[Voxel::Solid; 8][..], false), (&[Voxel::Unknown; 8], false), (&[], true)]
    {
        let mut server = Server::lockstep(&settings(""), Default::default());
        server.set_voxels(0, &strip(&[&[Voxel::Solid; 3], middle, &[Voxel::Solid; 3]])).unwrap();
        assert_eq!(
            server.line_of_sight(0, [0.5, 3.0, 0.5], [2.5, 3.0, 0.5]),
            Ok(is_seen),
            "{middle:?}"
        );
    }
}

#[test]
fn faulty_and_huge_boxes_are_refused_with_their_cause() {
    let settings = settings("");
    for (first, counts, size, cause) in [
        ([0; 3], [4, 0, 4], 1.0, "is empty"),
        ([0; 3], [4; 3], f64::NAN, "more than zero"),
        ([0; 3], [4; 3], 0.01, "from 0.125 to 64 metres"),
        ([0; 3], [u32::MAX; 3], 1.0, "along one side"),
        ([0; 3], [4096; 3], 1.0, "voxels in one box"),
        ([0; 3], [1024, 1, 1024], 64.0, "tiles of 64 x 64"),
        ([i32::MAX; 3], [4; 3], 1.0, "indices"),
        ([0, 2_000_000, 0], [4; 3], 1.0, "from height zero"),
    ] {
        let bake =
            || settings.bake_voxels(&Voxels::from_fn(first, counts, size, |_| Voxel::Solid)?);
        assert_says(&refusal(bake), cause);
    }
}

#[test]
fn the_runs_over_the_cells_of_a_box_and_of_a_tile_are_limited() {
    for (up, order) in [("y", [0, 1, 2]), ("z", [0, 2, 1])] {
        let settings = settings(&format!("up = '{up}'"));
        let bake = |side: u32, thickness: u32| {
            let voxel = |at: [u32; 3]| {
                [Voxel::Barrier, Voxel::Air][(at[order[1]] / thickness % 2) as usize]
            };
            let (first, counts) =
                (order.map(|it| [0, -8192, 0][it]), order.map(|it| [side, 16_384, side][it]));
            let voxels = Voxels::from_fn(first, counts, 64.0, voxel).unwrap();
            refusal(|| settings.bake_voxels(&voxels))
        };
        assert_says(&bake(16, 1), "over the cells of one box");
        assert_says(&bake(1, 1), "over the cells of one tile");
        // Many voxels in few runs are baked.
        assert_says(&bake(5, 8192), "no floor");
    }
}
