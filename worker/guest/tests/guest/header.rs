//! The C header reads what Rust writes, and writes what Rust reads.
#![cfg(unix)]

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use npcgrid_guest::{Entity, Glimpse, Goal, Random, Vec2};

use crate::ground::{anywhere, rubble};
use crate::samples;

/// The numbers that `header.c` prints.
fn numbers(glimpse: &Glimpse) -> Vec<f32> {
    let bytes =
        |bytes: &[u8]| Vec::from_iter((0..8).map(|at| bytes.get(at).map_or(0.0, |&it| it.into())));
    let mut all =
        vec![(glimpse.random().next_u64() >> 48) as f32, glimpse.delay, glimpse.left_out as f32];
    for it in &glimpse.npcs {
        all.extend(match it.goal {
            Goal::Point(Vec2 { x, y }) => [1.0, -1.0, x, y],
            Goal::Entity(entity) => [2.0, entity as f32, 0.0, 0.0],
            Goal::Heading(Vec2 { x, y }) => [3.0, -1.0, x, y],
            _ => [0.0, -1.0, 0.0, 0.0],
        });
        let attacker = it.attacker.map_or(-1.0, |it| it as f32);
        all.extend([it.home.x, it.home.y, it.leash.unwrap_or(0.0), attacker]);
        all.extend([it.memory_age, it.memory_origin.x, it.memory_origin.y]);
        all.extend(bytes(it.memory));
    }
    for it in &glimpse.entities {
        all.extend([it.key as f32, (it.role as u8).into()]);
        all.extend([it.is_seen, it.is("wolf"), it.has_tag("burning"), false, false].map(f32::from));
        all.extend([it.position.x, it.position.y, it.velocity.x, it.velocity.y]);
        all.extend([it.radius, it.speed, it.sight, it.health, it.hit_points, it.height]);
        all.extend(bytes(it.attached));
        let expected =
            it.prediction.map(|it| [it.is("jab").into(), it.chance, (it.response as u8).into()]);
        all.extend(expected.unwrap_or([0.0; 3]));
        all.extend(it.weapons.iter().flat_map(|it| [it.damage_type as f32, it.damage, it.range]));
        all.extend(it.armours.iter().flat_map(|it| [it.damage_type as f32, it.absorbs]));
        let sees = |other: &Entity| glimpse.ground.line_of_sight(it.position, other.position);
        all.extend(glimpse.entities.iter().map(sees).map(f32::from));
    }
    let ground = &glimpse.ground;
    for y in -1..=ground.height() as i32 {
        let cell = |x| [ground.is_solid(x, y), ground.is_opaque(x, y)].map(f32::from);
        all.extend((-1..=ground.width() as i32).flat_map(cell));
    }
    all
}

#[test]
fn c_and_rust_agree_on_glimpses_and_advice() {
    let (folder, root) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let [program, input] = ["header", "glimpse"].map(|name| folder.path().join(name));
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-ffp-contract=off", "-o"]);
    cc.arg(&program).arg(root.join("tests/guest/header.c")).arg("-I").arg(root.join("include"));
    assert!(cc.status().unwrap().success());
    let read = |bytes: &[u8]| {
        fs::write(&input, bytes).unwrap();
        let output = Command::new(&program).stdin(File::open(&input).unwrap()).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };

    let (mut crowd, random) = (Glimpse::default(), &mut Random::new(3));
    crowd.ground = rubble(random, 30);
    crowd.entities.resize(60, Entity::item("coin"));
    crowd.entities.iter_mut().for_each(|entity| entity.position = anywhere(random));
    for glimpse in [samples::glimpse(), samples::storeys(), samples::duel(), crowd] {
        let bytes = glimpse.to_bytes();
        for text in [read(&bytes), read(&samples::grown(&bytes))] {
            let printed =
                Vec::from_iter(text.split_whitespace().map(|it| it.parse::<f32>().unwrap()));
            assert_eq!(printed, numbers(&glimpse));
        }
        for length in [0, 3, 10, 40, bytes.len() - 1] {
            assert_eq!(read(&bytes[..length]), "refused");
        }
    }
    let written = Command::new(&program).arg("advice").output().unwrap().stdout;
    assert_eq!(written, samples::advice().to_bytes());
}
