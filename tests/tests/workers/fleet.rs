//! A game whose worker processes come, are killed and come back, beside a liar.

use std::time::{Duration, Instant};

use npcgrid::WorkerState::{Active, Banned};
use npcgrid::{Changes, Invite, Order, Server, Settings, Source, WorkerState};

use crate::peers::join_and_lie;
use crate::process::WorkerProcess;
use crate::rig::{LOOPBACK, PATIENCE, until};

const SETTINGS: &str = "
    grid.placement = 'grid'
    navigation.max_age = 1
    kinds.wolf.role = 'npc'
    kinds.hero.role = 'player'
    influence = [{ on = 'wolf', from = 'hero' }]
";
const WOLVES: u64 = 20;
const DT: f64 = 0.05;

/// Wolves with no goal follow the field after a player, who runs east as fast as they do.
struct Chase {
    server: Server,
    changes: Changes,
    positions: Vec<[f64; 2]>,
}

impl Chase {
    fn new() -> Self {
        let server = Server::listen(&Settings::from_toml(SETTINGS).unwrap(), LOOPBACK).unwrap();
        let mut positions = Vec::from_iter((0..WOLVES).map(|id| [id as f64, 0.0]));
        positions.push([35.0, 0.0]);
        let mut changes = Changes::new();
        for (id, &position) in (0..).zip(&positions) {
            let kind = server.kind(if id < WOLVES { "wolf" } else { "hero" }).unwrap();
            changes.spawn(id, kind, position);
        }
        Self { server, changes, positions }
    }

    fn states(&self) -> Vec<WorkerState> {
        self.server.status().workers.iter().map(|worker| worker.state).collect()
    }

    async fn tick(&mut self) -> Vec<Order> {
        let orders = self.server.tick(DT, &self.changes).unwrap().to_vec();
        self.changes.clear();
        let moves = orders.iter().map(|order| (order.id, order.velocity));
        for (id, [x, y]) in moves.chain([(WOLVES, [5.0, 0.0])]) {
            let position = &mut self.positions[id as usize];
            *position = [position[0] + x * DT, position[1] + y * DT];
            self.changes.update(id, *position);
        }
        tokio::time::sleep(Duration::from_secs_f64(DT / 2.0)).await;
        orders
    }

    /// Plays until `is_done`. On every tick, every wolf must be running east.
    async fn run_east_until(&mut self, what: &str, is_done: impl Fn(&Self, &[Order]) -> bool) {
        let start = Instant::now();
        loop {
            let orders = self.tick().await;
            assert!(orders.iter().all(|order| order.velocity[0] > 1.0), "{what}: {orders:?}");
            if is_done(self, &orders) {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        }
    }
}

fn all_from(source: Source) -> impl Fn(&Chase, &[Order]) -> bool {
    move |_, orders| orders.iter().all(|order| order.source == source)
}

#[tokio::test]
async fn a_liar_is_convicted_and_npcs_run_on_while_workers_are_killed_and_return() {
    WorkerProcess::prepare();
    let mut chase = Chase::new();
    let [alice, bob, liar] =
        ["alice", "bob", "liar"].map(|name| chase.server.invite(name).unwrap());
    let start_workers = || [&alice, &bob].map(WorkerProcess::join);
    let workers = start_workers();
    let _liar = join_and_lie(&liar).await;
    until("the workers to join", || chase.states().len() == 3).await;

    chase.run_east_until("a conviction", |chase, _| chase.states().contains(&Banned)).await;
    chase.run_east_until("workers' advice", all_from(Source::Worker)).await;

    drop(workers);
    chase.run_east_until("the fallback", all_from(Source::Fallback)).await;
    chase.run_east_until("the loss to be noticed", |chase, _| chase.states() == [Banned]).await;

    let _workers = start_workers();
    chase.run_east_until("their return", |it, _| it.states() == [Active, Active, Banned]).await;
    chase.run_east_until("advice to resume", all_from(Source::Worker)).await;
}

#[tokio::test]
async fn the_same_lie_turns_npcs_round_when_nothing_checks_it() {
    let mut chase = Chase::new();
    let _liar =
        join_and_lie(&chase.server.invite(Invite::new("liar").trusted(true)).unwrap()).await;
    until("the liar to join", || chase.states() == [Active]).await;
    let start = Instant::now();
    while chase.tick().await.iter().all(|order| order.velocity[0] >= 0.0) {
        assert!(start.elapsed() < PATIENCE, "the lie had no effect");
    }
}
