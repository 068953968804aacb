//! A player's own worker gets no job that shows them, or the ground near them.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use npcgrid::{Goal, Ground, Hindrance, Map, Move, Status};
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::{Action, Grid, Prices, WorkerId};
use npcgrid_protocol::{Job, JobKind, Origin, Outcome};
use npcgrid_runtime::drivers::{Driver, compute, with_driver};

use crate::stage::{HUNGER, Point, Stage, map, settings};

/// The first players to be spawned have these ids.
const PLAYERS: u64 = 70;

#[derive(Debug, Default)]
struct Log {
    jobs: Vec<Arc<Job>>,
    /// Each player whose worker has been sent a job, with its kind.
    sent: BTreeSet<(u64, JobKind)>,
}

/// The real grid, with a worker for each player. Every job is offered to them all, many times over,
/// and the game gets the right advice whatever comes of that.
#[derive(Debug)]
struct Volunteers {
    grid: Grid,
    workers: Vec<WorkerId>,
    advice: VecDeque<Outcome>,
    log: Arc<Mutex<Log>>,
}

impl Driver for Volunteers {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let mut log = self.log.lock().unwrap();
        let advice = compute(&mut Advisor::new(), &job).unwrap().advice;
        for _ in 0..100 {
            self.grid.handle_job(now, Arc::clone(&job));
            while let Some(Action::Send(dispatch)) = self.grid.poll_action() {
                let player = self.workers.iter().position(|&it| it == dispatch.worker).unwrap();
                log.sent.insert((player as u64 + 1, job.kind));
                self.grid.handle_reply(now, dispatch.worker, job.id, Some(Vec::new()));
            }
        }
        self.advice.push_back(Outcome::Accepted { id: job.id, advice, origin: Origin::Worker });
        log.jobs.push(job);
    }

    fn poll(&mut self, _: Duration) -> Option<Outcome> {
        self.advice.pop_front()
    }

    fn poll_players(&mut self) -> Option<Arc<[u64]>> {
        self.grid.poll_players()
    }

    fn status(&self) -> Status {
        self.grid.status()
    }
}

/// A stage with a player at each of `places`, whose tickets are trusted so that one is enough.
fn stage(rules: &str, distance: u32, places: &[Point]) -> (Stage, Arc<Mutex<Log>>) {
    let text = format!("placement = 'grid'\negress_cap = 1e11\nplayer_distance = {distance}");
    let mut grid = Grid::new(&toml::from_str(&text).unwrap(), Prices::default(), 1);
    let hire = |player| {
        let ticket = grid.add_ticket("player", true);
        grid.set_player(ticket, Some(player));
        grid.handle_join(ticket, &Registry::built_in().kinds(), Duration::ZERO).unwrap()
    };
    let workers = (1..=places.len() as u64).map(hire).collect();
    let log = Arc::<Mutex<Log>>::default();
    let driver = Volunteers { grid, workers, advice: VecDeque::new(), log: Arc::clone(&log) };
    let mut stage = Stage::over(with_driver(&settings(rules), Box::new(driver)));
    places.iter().for_each(|&place| _ = stage.spawn("hero", place));
    (stage, log)
}

fn recipients(log: &Mutex<Log>, kind: JobKind) -> Vec<u64> {
    let log = log.lock().unwrap();
    assert!(log.jobs.iter().any(|job| job.kind == kind), "there was no job of {kind}");
    log.sent.iter().filter(|it| it.1 == kind).map(|it| it.0).collect()
}

#[test]
fn no_number_of_players_gets_one_of_them_a_field_or_a_fight_that_shows_them() {
    for distance in [0, 256] {
        let crowd = (0..PLAYERS).map(|it| [(it % 10) as f64, (it / 10) as f64]);
        let places = Vec::from_iter(crowd.chain([[200.0, 0.0], [900.0, 0.0]]));
        let rules = format!("kinds.orc.bindings = true\n{HUNGER}");
        let (mut stage, log) = stage(&rules, distance, &places);
        stage.spawn("wolf", [20.0, 0.0]);
        for corner in [[-9.0, -9.0], [19.0, 19.0]] {
            stage.spawn("orc", corner);
        }
        stage.run(1.5);
        let others = &[PLAYERS + 1, PLAYERS + 2][usize::from(distance > 0)..];
        assert_eq!(recipients(&log, JobKind::FIELD), others);
        assert_eq!(recipients(&log, JobKind::BINDING), others);
    }
}

#[test]
fn the_distance_counts_from_the_far_edge_of_the_last_tile_and_follows_the_player() {
    // Sight takes the wolf's glimpse into the tile that ends at 128.
    let (mut stage, log) = stage(HUNGER, 256, &[[383.5, 30.0], [385.5, 30.0], [50.0, 30.0]]);
    stage.changes.layer(3, 1);
    stage.spawn("wolf", [50.0, 30.0]);
    stage.spawn("bone", [50.0, 40.0]);
    stage.run(1.0);
    assert_eq!(recipients(&log, JobKind::FIELD), [2, 3]);

    *log.lock().unwrap() = Log::default();
    stage.despawn(1);
    stage.positions.insert(2, [300.0, 30.0]);
    stage.changes.layer(3, 0);
    stage.run(1.0);
    assert_eq!(recipients(&log, JobKind::FIELD), [1]);
}

#[test]
fn a_polynomial_that_points_at_a_distant_goal_or_attacker_goes_to_neither() {
    let rules = "navigation.mode = 'taylor'\n[[influence]]\nwhen = 'attacker'\nweight = -9.0";
    let (mut stage, log) = stage(rules, 0, &[[900.0, 0.0], [0.0, 900.0], [900.0, 900.0]]);
    let wolf = stage.wolf([0.0, 0.0], Goal::Entity(1));
    stage.changes.attacked_by(wolf, 2);
    stage.run(1.0);
    assert_eq!(recipients(&log, JobKind::FIELD), [3]);
}

#[test]
fn a_journey_goes_neither_to_its_goal_nor_to_those_near_the_ground_that_it_shows() {
    let places = [[1990.5, 5.5], [1900.5, 590.5], [20.5, 200.5], [9000.0, 0.0]];
    for (distance, goal, itineraries, routes) in [
        (256, Goal::Entity(1), &[4][..], &[2, 4][..]),
        (0, Goal::Entity(1), &[2, 3, 4], &[2, 3, 4]),
        (0, Goal::Point(places[0]), &[2, 3, 4], &[1, 2, 3, 4]),
    ] {
        let (stage, log) = stage("", distance, &places);
        let mut stage = stage.with_map(map(2000, 600, |x, y| x == 1000 && y < 500));
        stage.wolf([5.5, 5.5], goal);
        stage.run(1.0);
        assert_eq!(recipients(&log, JobKind::ITINERARY), itineraries);
        assert_eq!(recipients(&log, JobKind::ROUTE), routes);
    }
}

#[test]
fn a_players_moves_are_mined_by_others_and_the_status_says_when_there_are_none() {
    for players in [1, 2] {
        let rules = format!("prediction = {{ moves = ['jab'], batch = 8 }}\n{HUNGER}");
        let (mut stage, log) = stage(&rules, 256, &[[0.0, 0.0], [3.0, 0.0]][..players]);
        stage.spawn("wolf", [20.0, 0.0]);
        (0..8).for_each(|_| stage.changes.make_move(1, Move::from_index(0)));
        stage.run(0.6);
        assert_eq!(recipients(&log, JobKind::MINING), [2][..players - 1]);
        assert_eq!(stage.server.status().hindrance, Some(Hindrance::NearPlayers));
    }
}

#[test]
fn what_a_worker_is_sent_is_the_same_wherever_the_job_and_the_players_are() {
    let [here, there] = [(0, 900.0), (6400, -7000.0)].map(|(left, player)| {
        let (mut stage, log) = stage(HUNGER, 256, &[[player, 0.0]]);
        let wall = Map::from_fn(1, 20, |_, _| Ground::Blocked).unwrap();
        stage.server.edit_terrain(0, [left + 25, 0], &wall).unwrap();
        stage.spawn("wolf", [f64::from(left) + 20.0, 5.0]);
        stage.spawn("bone", [f64::from(left) + 10.0, 5.0]);
        stage.tick();
        Arc::clone(&log.lock().unwrap().jobs[0])
    });
    assert!(here.views != there.views && !here.blobs.is_empty());
    assert_eq!((&here.glimpse, &here.blobs), (&there.glimpse, &there.blobs));
}
