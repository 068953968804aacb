//! Levels with storeys: the judge of their steps, and the demo on them.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid::{Goal, Server};
use npcgrid_sim::Random;
use npcgrid_sim::game::level::{Axes, Fault, Limits, Shapes, Solids, Triangles, keep, level_setup};
use npcgrid_sim::game::scenario::{DemoScenario, LevelHunt};
use npcgrid_sim::game::{Game, TICK, Tally};

use crate::program::{assert_fails, folder, printed, sim};

#[test]
fn the_judge_passes_stairs_and_doorways_and_names_each_faulty_step() -> Result<()> {
    let mut shapes = keep::shapes();
    shapes.floor([[100.0, 0.0], [110.0, 10.0]], |[x, _]| 1.5 * (x - 100.0));
    let judge = Triangles::new(shapes.0, Limits::of(&keep::setup()?));
    for (what, from, to, verdict) in [
        ("a stair", [42.9, 0.5, 27.0], [43.1, 0.6, 27.0], Ok(0.75)),
        ("under a gate", [35.9, 0.0, 48.0], [36.1, 0.0, 48.0], Ok(0.0)),
        ("over that gate", [37.0, 4.0, 45.9], [37.0, 4.0, 46.1], Ok(4.0)),
        ("into the river", [13.9, 0.0, 9.0], [14.1, -0.2, 9.0], Ok(-0.5)),
        ("into a wall", [35.9, 0.0, 30.0], [36.1, 0.0, 30.0], Err(Fault::ThroughWall)),
        ("across a thin wall", [60.0, 4.0, 47.4], [60.0, 4.0, 48.1], Err(Fault::ThroughWall)),
        ("under that wall", [60.0, 0.0, 47.4], [60.0, 0.0, 48.1], Ok(0.0)),
        ("off a wall's top", [36.1, 4.0, 30.0], [35.9, 4.0, 30.0], Err(Fault::OffFloor)),
        ("down from it", [36.0, 4.0, 30.0], [35.8, 0.0, 30.0], Err(Fault::OffFloor)),
        ("into the air", [5.0, 0.0, 5.0], [5.2, 1.2, 5.0], Err(Fault::OffFloor)),
        ("off the edge", [0.1, 0.0, 5.0], [-0.1, 0.0, 5.0], Err(Fault::OffFloor)),
        ("up too steep a slope", [104.0, 6.0, 5.0], [104.2, 6.3, 5.0], Err(Fault::OffFloor)),
    ] {
        assert_eq!(judge.step(from, to).map(|place| place[1]), verdict, "{what}");
    }
    Ok(())
}

/// A wolf crosses a yard of which the server is given `baked`, while the judge knows `real`.
fn cross(baked: &Shapes, real: Shapes) -> Result<Tally> {
    let setup = level_setup(0.25)?;
    let (settings, axes) = (setup.settings()?, Axes::of(&setup)?);
    let solids = Solids::new(Arc::new(Triangles::new(real.0, Limits::of(&setup))), axes);
    let (server, level) =
        (Server::lockstep(&settings, Duration::ZERO), settings.bake_mesh(&baked.mesh(axes)?)?);
    let mut game = Game::on_level(server, &level, solids)?;
    let wolf = game.spawn_at(game.archetype(&setup, "wolf")?, [2.0, 0.0, 5.0]);
    game.goal(wolf, Goal::at([18.0, 0.0, 5.0]));
    (0..150).try_for_each(|_| game.step(TICK).map(drop))?;
    assert!(game.world().place_of(wolf)[0] > 17.0);
    Ok(game.world().tally())
}

#[test]
fn a_bake_that_has_lost_a_wall_or_filled_a_pit_is_found_out() -> Result<()> {
    let (mut bare, mut pitted) = (Shapes::default(), Shapes::default());
    bare.floor([[0.0, 0.0], [20.0, 10.0]], |_| 0.0);
    pitted.squares(([0.0; 2], 1.0), [20, 10], |x, z| (x != 10 || z < 3).then_some(0.0));
    let mut walled = bare.clone();
    walled.block([[10.0, 0.0, 3.0], [10.1, 3.0, 10.0]]);

    assert_eq!(cross(&walled, walled.clone())?.faulty_steps(), 0);
    assert_eq!(cross(&pitted, pitted.clone())?.faulty_steps(), 0);
    assert!(cross(&bare, walled)?.wall_violations > 0);
    assert!(cross(&bare, pitted)?.floor_violations > 0);
    Ok(())
}

#[test]
fn in_the_keep_wolves_catch_players_go_upstairs_and_take_no_faulty_step() -> Result<()> {
    let setup = keep::setup()?;
    let server = Server::lockstep(&setup.settings()?, Duration::from_millis(200));
    let mut hunt = LevelHunt::new(server, &setup, None, (Some(100), 0), Random::new(1))?;
    let (mut storeys, mut doors) = ([0; 3], [[false; 2]; 4]);
    for _ in 0..1200 {
        hunt.step()?;
        let world = hunt.game().world();
        world
            .bodies()
            .for_each(|(id, _)| storeys[(world.place_of(id)[1] / 4.0).round() as usize] += 1);
        for (seen, door) in doors.iter_mut().zip(&world.solids().unwrap().doors) {
            seen[usize::from(door.is_open)] = true;
        }
    }
    let tally = hunt.game().world().tally();
    assert_eq!((tally.wall_violations, tally.floor_violations, tally.non_finite_orders), (0, 0, 0));
    assert!(storeys[1] > 1000 && doors == [[true; 2]; 4], "{storeys:?} {doors:?}");
    assert!(hunt.scores().iter().all(|&(_, count)| count >= 5), "{:?}", hunt.scores());
    Ok(())
}

/// A floor of 20 x 20 m in centimetres, with Z up and a wall across half of it.
const OBJ: &str = "v 0 0 0\nv 2000 0 0\nv 2000 2000 0\nv 0 2000 0\nf 1 2 3 4\n\
    v 1000 0 0\nv 1000 1000 0\nv 1000 1000 300\nv 1000 0 300\nf 5 6 7 8\n";

fn tiled_map() -> String {
    let tiles = Vec::from_iter((0..144).map(|at| u8::from(at % 12 == 6 && at < 96).to_string()));
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="12" height="12" tilewidth="8" tileheight="8">
        <tileset firstgid="1" name="walls" tilewidth="8" tileheight="8" tilecount="1" columns="1"/>
        <layer id="1" name="Collision" width="12" height="12"><data encoding="csv">{}</data></layer></map>"#,
        tiles.join(",")
    )
}

#[test]
fn the_demo_plays_on_the_keep_a_mesh_in_other_units_and_a_tiled_map() -> Result<()> {
    let folder = folder("demo-levels");
    fs::write(folder.join("yard.OBJ"), OBJ)?;
    fs::write(folder.join("yard.tmx"), tiled_map())?;
    fs::write(folder.join("yard.toml"), "[world]\nunit = 100\nup = 'z'")?;
    for (flags, size) in [
        ("--scenario keep --npcs 30", "96 x 96 m"),
        ("--map yard.OBJ --config yard.toml", "20 x 20 m"),
        ("--map yard.tmx", "12 x 12 m"),
        ("--map yard.tmx --cell 2", "24 x 24 m"),
    ] {
        let text = printed(sim(&folder, &format!("demo {flags} --workers 0 --seconds 1 --json")));
        let summary: serde_json::Value = serde_json::from_str(text.lines().last().unwrap())?;
        assert!(text.contains(size) && summary["npcs"].as_u64() >= Some(10), "{text}");
        assert!(summary["wall_violations"] == 0 && summary["non_finite_orders"] == 0, "{text}");
    }
    for (flags, cause) in [
        ("--map yard.OBJ --config yard.toml --npcs 5000", "too few for 5000 NPCs"),
        ("--map yard.OBJ --config missing.toml", "missing.toml"),
        ("--map yard.tmx --cell 0", "cell"),
        ("--map yard.toml", "gltf"),
        ("--scenario roam --map yard.OBJ", "is a mesh"),
        ("--scenario keep --map yard.tmx", "takes no map"),
        ("--cell 1", "--cell"),
    ] {
        assert_fails(sim(&folder, &format!("demo {flags}")), cause);
    }
    Ok(())
}
