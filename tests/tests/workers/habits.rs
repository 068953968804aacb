//! Habits that real workers mine, over QUIC.

use npcgrid::{Changes, Habits, Hindrance, Invite, Move, Server, Settings};
use npcgrid_worker::{Options, Worker};

use crate::rig::{LOOPBACK, until};

const PLAYERS: u64 = 50;
const SETTINGS: &str = "
grid.placement = 'grid'
kinds.hero.role = 'player'
prediction.moves = ['a', 'b', 'c', 'd', 'e']
prediction.pattern_length = 8
";

/// Has each player make 40 moves, in a round of their own.
fn play(server: &mut Server) {
    let mut changes = Changes::new();
    for id in 0..PLAYERS {
        (0..40).for_each(|at| changes.make_move(id, Move::from_index((at * id % 5) as u8)));
    }
    server.tick(0.05, &changes).unwrap();
}

fn populated(mut server: Server) -> Server {
    let mut changes = Changes::new();
    (0..PLAYERS).for_each(|id| changes.spawn(id, server.kind("hero").unwrap(), [0.0, 0.0]));
    server.tick(0.05, &changes).unwrap();
    server
}

fn habits(server: &Server) -> Vec<Habits> {
    (0..PLAYERS).map(|id| server.habits(id).unwrap()).collect()
}

/// Ticks about as fast as the clock, until every move is counted.
async fn catch_up(server: &mut Server) {
    until("every move to be counted", || {
        server.tick(0.01, &Changes::new()).unwrap();
        habits(server).iter().all(|it| it.waiting_moves == 0)
    })
    .await;
}

fn hire(server: &mut Server, name: &str) -> Worker {
    let url = server.invite(Invite::new(name)).unwrap();
    Worker::start(&url, &Options::default().threads(1).low_priority(false)).unwrap()
}

#[tokio::test]
async fn moves_wait_for_workers_and_are_counted_once_although_one_is_banned() {
    let settings = Settings::from_toml(SETTINGS).unwrap();
    let mut perfect = populated(Server::lockstep(&settings, Default::default()));
    let mut server = populated(Server::listen(&settings, LOOPBACK).unwrap());
    play(&mut perfect);
    catch_up(&mut perfect).await;
    play(&mut server);
    until("a job to find no worker", || server.status().jobs.unplaced > 0).await;
    assert_eq!(server.habits(1).unwrap().counted_moves, 0);
    let shared = server.export_shared_habits();

    let _first = ["alice", "bob"].map(|name| hire(&mut server, name));
    catch_up(&mut server).await;
    assert_eq!(habits(&server), habits(&perfect));
    assert_eq!(server.predict(1).unwrap().next, Some(Move::from_index(0)));

    server.ban("alice").unwrap();
    until("the ban to revoke her jobs", || server.status().jobs.revoked > 0).await;
    assert_eq!(server.export_shared_habits(), shared, "no worker has a hand in it");
    let _second = hire(&mut server, "carol");
    for server in [&mut server, &mut perfect] {
        play(server);
        catch_up(server).await;
    }
    assert_eq!(habits(&server), habits(&perfect));
    assert_eq!(server.status().jobs.local, 0);
}

#[tokio::test]
async fn a_players_worker_gets_no_field_near_them_and_does_once_they_are_far_away() {
    let rules = format!("{SETTINGS}kinds.wolf = {{}}\ninfluence = [{{ from = 'wolf' }}]");
    let mut server =
        populated(Server::listen(&Settings::from_toml(&rules).unwrap(), LOOPBACK).unwrap());
    let url = server.invite(Invite::new("alice").player(1).trusted(true)).unwrap();
    let _alice = Worker::start(&url, &Options::default().threads(1).low_priority(false)).unwrap();
    let mut changes = Changes::new();
    for id in [100, 101] {
        changes.spawn(id, server.kind("wolf").unwrap(), [100.0 + id as f64, 0.0]);
    }
    server.tick(0.05, &changes).unwrap();
    until("the status to name her nearness", || {
        server.tick(0.05, &Changes::new()).unwrap();
        let status = server.status();
        status.hindrance == Some(Hindrance::NearPlayers) && status.jobs.unplaced > 5
    })
    .await;
    assert_eq!(server.status().replicas_sent, 0);

    changes.clear();
    changes.update(1, [-300.0, 0.0]);
    until("her advice", || {
        server.tick(0.05, &changes).unwrap();
        server.status().jobs.worker > 0
    })
    .await;
}
