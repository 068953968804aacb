//! NPCs cross the simulator's keep on the advice of worker processes. Its triangles judge them.

use std::sync::Arc;
use std::time::Instant;

use npcgrid::{Goal, Invite, Server, WorkerState};
use npcgrid_sim::game::level::{Axes, Limits, Place, Solids, Triangles, keep, separation};
use npcgrid_sim::game::{Game, TICK};

use crate::process::WorkerProcess;
use crate::rig::{LOOPBACK, PATIENCE, until};

/// With every door shut, the only way from the far bank to the top floor is up a ladder, along the
/// wall, over the gangway and up the stairs. Wading would be shorter than the bridge, but dearer.
#[tokio::test]
async fn npcs_take_the_bridge_a_ladder_and_the_stairs_on_workers_routes() {
    WorkerProcess::prepare();
    let (setup, shapes) = (keep::setup().unwrap(), keep::shapes());
    let (settings, axes) = (setup.settings().unwrap(), Axes::of(&setup).unwrap());
    let level = settings.bake_mesh(&shapes.mesh(axes).unwrap()).unwrap();
    let mut server = Server::listen(&settings, LOOPBACK).unwrap();
    let _workers =
        ["alice", "bob"].map(|it| WorkerProcess::join(&server.invite(Invite::new(it)).unwrap()));
    let states = || Vec::from_iter(server.status().workers.iter().map(|worker| worker.state));
    until("two active workers", || states() == [WorkerState::Active; 2]).await;

    let solids = Solids::new(Arc::new(Triangles::new(shapes.0, Limits::of(&setup))), axes);
    let mut game = Game::on_level(server, &level, solids).unwrap();
    keep::furnish(&mut game).unwrap();
    let wolf = game.archetype(&setup, "wolf").unwrap();
    let goals = [58.0, 60.0, 62.0, 64.0].map(|x| [x, 8.0, 54.0]);
    for (goal, z) in goals.into_iter().zip([24.0, 30.0, 36.0, 42.0]) {
        let id = game.spawn_at(wolf, [8.0, 0.0, z]);
        game.goal(id, Goal::at(goal));
    }

    let (started, mut has_climbed) = (Instant::now(), [false; 4]);
    let places = |game: &Game| [0, 1, 2, 3].map(|id| game.world().place_of(id));
    while places(&game).into_iter().zip(goals).any(|(at, goal)| separation(at, goal) > 1.0) {
        assert!(started.elapsed() < 2 * PATIENCE, "they are still at {:?}", places(&game));
        let before = game.world().tally();
        game.step(TICK).unwrap();
        for order in game.server().orders() {
            has_climbed[order.id as usize] |= order.link == Some(0);
        }
        let is_wading = |&[x, y, _]: &Place| (14.5..21.5).contains(&x) && y < 0.0;
        assert!(!places(&game).iter().any(is_wading), "one is wading: {:?}", places(&game));
        // The game runs fast while it has advice, and waits for the workers while it has none.
        let is_waiting = (game.world().tally() - before).by_fallback > 0;
        tokio::time::sleep(if is_waiting { 4 * TICK } else { TICK / 10 }).await;
    }
    let (tally, jobs) = (game.world().tally(), game.server().status().jobs);
    assert_eq!((has_climbed, tally.faulty_steps()), ([true; 4], 0));
    assert!(jobs.worker > 0 && jobs.local == 0 && tally.by_worker > 0, "{jobs:?} {tally:?}");
}
