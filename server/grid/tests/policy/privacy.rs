//! A player's own worker gets no job that shows them, or the ground near them.

use std::sync::Arc;

use npcgrid_grid::{Hindrance, WorkerId};
use npcgrid_protocol::{Cell, Job, Rect, View, Whereabouts};

use crate::world::Conduct::{Honest, Silent};
use crate::world::{ON_GRID, World, millis};

const ALICE: u64 = 7;
const FAR: Option<(u16, Cell)> = Some((0, Cell::new(5000, 0)));
const WITHIN: Option<(u16, Cell)> = Some((0, Cell::new(20, 20)));

fn hire_alice(world: &mut World) -> WorkerId {
    let ticket = world.grid.add_ticket("alice", false);
    world.grid.set_player(ticket, Some(ALICE));
    world.join(ticket, Honest, 20)
}

/// Has a job show one tile and the bodies in its middle, while Alice is at `place`.
fn show(job: &mut Job, place: Option<(u16, Cell)>) {
    let ground = Rect { min: Cell::new(0, 0), max: Cell::new(63, 63) };
    job.views = vec![View { layer: 0, ground, bodies: ground.grown(-16) }];
    let (players, places) = ([3, ALICE].into(), vec![WITHIN, place]);
    job.whereabouts = Some(Arc::new(Whereabouts { players, places }));
}

/// Whether she gets a job that only she and one stranger could do.
fn is_sent(settings: &str, adjust: impl FnOnce(&mut Job)) -> bool {
    let mut world = World::new(settings);
    world.hire("stranger", Honest, 20);
    let alice = hire_alice(&mut world);
    world.submit(adjust);
    world.settle();
    let (is_sent, status) = (world.volunteer(alice).jobs_received > 0, world.grid.status());
    assert_eq!(status.hindrance, (!is_sent).then_some(Hindrance::NearPlayers));
    assert_eq!(status.jobs.local, u64::from(!is_sent && !settings.contains(ON_GRID)));
    is_sent
}

#[test]
fn a_job_that_names_a_player_fails_or_stays_rather_than_go_to_them() {
    for settings in [ON_GRID, "", "player_distance = 0"] {
        assert!(!is_sent(settings, |job| job.players = (0..100).rev().collect()));
        assert!(is_sent(settings, |job| job.players = vec![3]));
    }
}

#[test]
fn the_distance_counts_from_the_nearest_ground_on_the_players_own_layer() {
    for (setting, (layer, x, y), expected) in [
        ("", (0, 20, 20), false),
        ("", (1, 20, 20), true),
        ("", (0, 320, 5), false),
        ("", (0, 321, 5), true),
        ("", (0, 5, -257), false),
        ("", (0, 5, -258), true),
        ("", (0, 245, 245), false),
        ("", (0, 246, 246), true),
        ("player_distance = 1000", (0, 1064, 5), false),
        ("player_distance = inf", (0, -1_000_000_000, 5), false),
        ("player_distance = 0", (0, 5, 5), true),
        ("player_distance = 0", (0, 20, 20), false),
    ] {
        let place = Some((layer, Cell::new(x, y)));
        let settings = format!("{ON_GRID}\n{setting}");
        assert_eq!(is_sent(&settings, |job| show(job, place)), expected, "{setting} {place:?}");
    }
}

#[test]
fn a_player_who_is_not_in_the_world_is_near_nothing_and_one_not_yet_located_is_near_everything() {
    assert!(is_sent(ON_GRID, |job| show(job, None)));
    for whereabouts in [None, Some(Arc::default())] {
        assert!(!is_sent(ON_GRID, |job| {
            show(job, FAR);
            job.whereabouts = whereabouts;
        }));
    }
}

#[test]
fn a_replica_is_not_replaced_by_a_player_who_was_near_or_has_come_near() {
    for (then, now, expected) in [(FAR, FAR, true), (WITHIN, FAR, false), (FAR, WITHIN, false)] {
        let mut world = World::new(ON_GRID);
        world.hire("honest", Honest, 20);
        world.hire("absent", Silent, 20);
        let id = world.submit(|job| show(job, then));
        world.submit(|job| show(job, now));
        let alice = hire_alice(&mut world);
        world.volunteer(alice).conduct = Silent;
        world.pass(millis(1000));
        assert_eq!(world.volunteer(alice).held.contains_key(&id), expected);
    }
}

#[test]
fn the_driver_hears_which_players_have_workers_whenever_that_changes() {
    let mut world = World::new(ON_GRID);
    world.hire("stranger", Honest, 20);
    assert_eq!(world.grid.poll_players(), None);
    let [first, second] = [(); 2].map(|()| hire_alice(&mut world));
    assert_eq!(world.grid.poll_players(), Some([ALICE].into()));
    world.leave(first);
    assert_eq!(world.grid.poll_players(), None);
    world.leave(second);
    assert_eq!(world.grid.poll_players(), Some([].into()));
}
