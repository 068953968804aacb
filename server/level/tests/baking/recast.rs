//! Our rasteriser beside rerecast's.

use std::collections::BTreeSet;

use rerecast::{Aabb3d, AreaType, Heightfield, HeightfieldBuilder};

use crate::dice::Dice;
use crate::judge::Judge;
use crate::scene::Scene;
use crate::settings;

const STEP: f32 = 1.0 / 64.0;

/// Of the first 64 x 64 m, in cells of a metre. Whatever is not upright is walkable.
fn rasterised(scene: &Scene) -> Heightfield {
    let aabb = Aabb3d { min: [0.0; 3].into(), max: [64.0; 3].into() };
    let mut field = HeightfieldBuilder { aabb, cell_size: 1.0, cell_height: STEP }.build().unwrap();
    for triangle @ [a, b, c] in &scene.triangles {
        let is_upright = (b[0] - a[0]) * (c[2] - a[2]) == (b[2] - a[2]) * (c[0] - a[0]);
        let area = if is_upright { AreaType::NOT_WALKABLE } else { AreaType::DEFAULT_WALKABLE };
        field
            .rasterize_triangle(triangle.map(|it| it.map(|it| it as f32).into()), area, 57)
            .unwrap();
    }
    field
}

/// The lowest and the highest point of each solid over a cell.
fn solids(field: &Heightfield, x: i32, z: i32) -> Vec<[f64; 2]> {
    let keys =
        std::iter::successors(field.span_key_at(x as u16, z as u16), |&it| field.span(it).next);
    keys.map(|key| {
        [field.span(key).min, field.span(key).max].map(|it| (f32::from(it) * STEP).into())
    })
    .collect()
}

#[test]
fn two_storeys_of_hills_have_the_floors_and_ceilings_that_rerecast_finds() {
    let (dice, mut scene) = (&mut Dice::new(3), Scene::default());
    for base in [1.0, 9.0] {
        let heights = Vec::from_iter((0..400).map(|_| base + f64::from(dice.below(150)) / 100.0));
        let corner = |x: usize, z: usize| [x as f64 * 3.7, heights[z * 20 + x], z as f64 * 3.7];
        for (x, z) in (0..19).flat_map(|x| (0..19).map(move |z| (x, z))) {
            scene = scene.quad([
                corner(x, z),
                corner(x, z + 1),
                corner(x + 1, z + 1),
                corner(x + 1, z),
            ]);
        }
    }
    let (baked, field) = (scene.bake(&settings("")), rasterised(&scene));
    for cell in npcgrid_engine::terrain::cells_of(Default::default()).cells() {
        let mut ours = Vec::from_iter(baked.floor().stack(Default::default()).spans(cell));
        ours.sort_by_key(|span| span.floor);
        let theirs = solids(&field, cell.x, cell.y);
        assert_eq!((ours.len(), theirs.len()), (2, 2), "{cell:?}");
        for (height, [low, high]) in
            [(ours[0].floor, theirs[0]), (ours[0].ceiling, theirs[1]), (ours[1].floor, theirs[1])]
        {
            assert!((low - 0.01..=high + 0.01).contains(&height.metres()), "{cell:?}");
        }
        assert!(ours.iter().all(|span| span.ground.is_some()), "{cell:?}");
    }
}

#[test]
fn rerecast_takes_a_corner_of_a_floor_for_a_whole_cell() {
    let bridge = Scene::default().floor([2.0, -1.5, 60.0, 1.5], 1.0).turned(40.0);
    let (field, judge) = (rasterised(&bridge), Judge::new(&bridge.triangles));
    let cells = (0..64).flat_map(|x| (0..64).map(move |z| (x, z)));
    let theirs = BTreeSet::from_iter(cells.filter(|&(x, z)| !solids(&field, x, z).is_empty()));
    let ours = bridge.bake(&settings("inset = 0")).places();
    let is_off = |(x, z): (i32, i32)| {
        judge.floor([f64::from(x) + 0.5, 1.0, f64::from(z) + 0.5], 0.1).is_none()
    };
    assert!(theirs.iter().filter(|&&cell| is_off(cell)).count() > theirs.len() / 4);
    assert!(
        ours.len() > 80
            && ours.iter().all(|&(x, z, _)| theirs.contains(&(x, z)) && !is_off((x, z)))
    );
}
