//! A game's own advisors: uploads, queues, traps, budgets and trusted referees.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_grid::WorkerState::{Active, Banned};
use npcgrid_grid::{ADVICE_LIFETIME, AdvisorStatus, Hindrance, WorkerId};
use npcgrid_protocol::module::{Limits, Manifest, Module, Program, Run, Supervisor};
use npcgrid_protocol::{Blob, Failure, Job, JobId, JobKind, Origin, Outcome};
use proptest::prelude::*;

use crate::world::Conduct::{self, Declining, Honest, Lying, Silent, Trapping};
use crate::world::{ON_GRID, World, millis, truth};

const AUDITED: &str = "placement = 'grid'\naudit_rate = 0.02";

/// The world plays every run itself.
#[derive(Debug)]
struct NeverRun;

impl Program for NeverRun {
    fn run(&self, _: &[u8], _: Supervisor) -> Run {
        unreachable!("the grid runs nothing")
    }

    fn interrupt(&self) {}
}

fn module(name: &str, code: &[u8], data: &[u8]) -> Arc<Module> {
    let (code, data) = (Blob::new(code), Blob::new(data));
    let manifest = Manifest::new(name, &code, &data, Limits::default());
    let (id, deadline, program) = (manifest.id(), Duration::from_secs(3), Arc::new(NeverRun));
    Arc::new(Module { id, manifest, code, data, deadline, max_open_jobs: 100, program })
}

fn of(module: &Arc<Module>) -> impl Fn(&mut Job) + use<> {
    let module = Arc::clone(module);
    move |job| (job.kind, job.module) = (JobKind::MODULE, Some(Arc::clone(&module)))
}

/// A world whose workers have had time to install its one module.
fn with_workers(settings: &str, conducts: &[Conduct]) -> (World, Arc<Module>) {
    let (mut world, boss) = (World::new(settings), module("boss", b"code", b""));
    world.grid.set_modules(&[Arc::clone(&boss)]);
    conducts.iter().for_each(|&conduct| _ = world.hire("worker", conduct, 20));
    world.pass(millis(1000));
    (world, boss)
}

fn trusted(world: &mut World, conduct: Conduct) -> WorkerId {
    let ticket = world.grid.add_ticket("own", true);
    let worker = world.join(ticket, conduct, 20);
    world.pass(millis(1000));
    worker
}

fn advisor(world: &World) -> AdvisorStatus {
    world.grid.status().advisors.remove(0)
}

fn outcomes(world: &World) -> Vec<Outcome> {
    world.outcomes.iter().map(|(_, outcome)| outcome.clone()).collect()
}

fn accepted(id: JobId, origin: Origin) -> Outcome {
    Outcome::Accepted { id, advice: truth(id), origin }
}

#[test]
fn a_module_goes_to_each_worker_once_within_the_egress_cap_and_the_first_to_join_get_it_first() {
    let mut world = World::new("placement = 'grid'\negress_cap = 1e6");
    let bytes = Vec::from_iter((0..1_000_000_u32).map(|it| (it % 251) as u8));
    let boss = module("boss", &bytes[..300_001], &bytes[300_001..]);
    world.grid.set_modules(&[Arc::clone(&boss)]);
    let workers = [(); 6].map(|()| world.hire("worker", Honest, 20));
    world.pass(millis(3000));
    assert!(world.grid.status().bytes_sent < 3_200_000);
    assert_eq!(advisor(&world).workers, 2);
    world.stream(100, of(&boss));
    world.settle();
    assert!(workers.iter().all(|&worker| world.volunteer(worker).pieces == bytes));
    assert_eq!(advisor(&world).workers, 6);
}

#[test]
fn a_worker_cannot_have_a_module_sent_for_ever() {
    let (mut world, _) = with_workers(ON_GRID, &[Declining]);
    world.settle();
    assert_eq!(world.volunteers.values().next().unwrap().pieces, b"code".repeat(3));
}

#[test]
fn a_job_waits_for_its_version_and_never_goes_to_a_worker_with_another() {
    let (mut world, old) = with_workers(ON_GRID, &[Honest, Honest]);
    let new = module("boss", b"mended", b"");
    world.grid.set_modules(&[Arc::clone(&new)]);
    let ids = [world.submit(of(&new)), world.submit(of(&old))];
    assert!(world.volunteers.values().all(|it| it.held.keys().eq([&ids[1]])));
    world.settle();
    assert_eq!(outcomes(&world), [ids[1], ids[0]].map(|id| accepted(id, Origin::Worker)));
}

#[test]
fn a_trap_convicts_nobody_and_fails_a_job_only_with_a_quorum() {
    let (mut world, boss) = with_workers(AUDITED, &[Trapping, Honest, Honest]);
    for _ in 0..30 {
        world.submit(of(&boss));
        world.pass(millis(500));
    }
    assert_eq!((advisor(&world).jobs.worker, world.states()), (30, vec![Active; 3]));

    let (mut world, boss) = with_workers("", &[Trapping; 5]);
    let id = world.submit(of(&boss));
    world.settle();
    assert_eq!(outcomes(&world), [Outcome::Failed { id, failure: Failure::Trapped }]);
    let status = world.grid.status();
    assert_eq!((status.replicas_sent, status.local_work, world.states()), (2, 0, vec![Active; 5]));
}

#[test]
fn the_queue_is_bounded_and_what_it_takes_keeps_the_workers_busy_and_is_never_late() {
    let (mut world, boss) = with_workers(ON_GRID, &[Honest; 4]);
    world.stream(3000, of(&boss));
    world.settle();
    let AdvisorStatus { jobs, open_jobs, cpu_saved, .. } = advisor(&world);
    // Two pairs of workers, each with a job every 120 ms, for about 33 s.
    assert!((520..560).contains(&jobs.worker), "{jobs:?}");
    assert!(jobs.queue_full > 1000 && jobs.late == 0 && open_jobs == 0, "{jobs:?}");
    assert_eq!(jobs.worker + jobs.queue_full + jobs.shed, 3000);
    assert!((cpu_saved / (0.1 * jobs.worker as f64) - 1.0).abs() < 0.01, "{cpu_saved}");
}

#[test]
fn workers_that_are_merely_slow_are_not_replaced() {
    let (mut world, boss) = with_workers(ON_GRID, &[Honest; 8]);
    world.volunteers.values_mut().for_each(|volunteer| volunteer.slowness = 10);
    for _ in 0..100 {
        world.submit(of(&boss));
        world.pass(millis(1500));
    }
    let status = world.grid.status();
    assert!(status.jobs.worker == 100 && status.replicas_sent < 220, "{status:?}");
}

#[test]
fn advice_stands_when_late_workers_beat_the_servers_rescue_and_when_it_grows_old() {
    let (mut world, boss) = with_workers("", &[Honest; 2]);
    world.submit(of(&boss));
    world.settle();
    // They turn late after 520 ms and answer after 620, while the server needs 300 more.
    world.module_work = millis(300);
    world.volunteers.values_mut().for_each(|volunteer| volunteer.slowness = 2);
    let id = world.submit(of(&boss));
    world.pass(2 * ADVICE_LIFETIME);
    assert_eq!(world.grid.status().local_work, 300_000_000);
    assert_eq!(outcomes(&world)[1..], [accepted(id, Origin::Worker)]);
}

#[test]
fn one_advisors_flood_does_not_hold_up_another() {
    let (mut world, boss) = with_workers(ON_GRID, &[Honest; 2]);
    let scout = module("scout", b"scout", b"");
    world.grid.set_modules(&[Arc::clone(&boss), Arc::clone(&scout)]);
    world.stream(200, of(&boss));
    let id = world.submit(of(&scout));
    world.pass(millis(400));
    assert!(outcomes(&world).contains(&accepted(id, Origin::Worker)));
}

#[test]
fn a_newer_job_ends_the_older_wherever_that_is() {
    for conducts in [&[Honest; 2][..], &[]] {
        let (mut world, boss) = with_workers("", conducts);
        let (running, waiting) = (world.submit(of(&boss)), world.submit(of(&boss)));
        let newer = [waiting, running].map(|older| {
            world.submit(|job| {
                of(&boss)(job);
                job.replaces = Some(older);
            })
        });
        assert!(world.volunteers.values().all(|it| !it.held.contains_key(&running)));
        assert_eq!(world.stopped.contains(&running), conducts.is_empty());
        world.settle();
        let replaced =
            [waiting, running].map(|id| Outcome::Failed { id, failure: Failure::Replaced });
        assert_eq!(outcomes(&world)[..2], replaced);
        let jobs = advisor(&world).jobs;
        assert_eq!((jobs.worker + jobs.local, jobs.replaced), (newer.len() as u64, 2));
    }
}

#[test]
fn heavy_jobs_hold_up_no_light_one_and_the_two_keep_within_one_local_budget() {
    let latencies = |conducts: &[Conduct], is_loaded: bool| {
        let (mut world, boss) = with_workers("", conducts);
        world.module_work = millis(500);
        let mut light = Vec::new();
        for _ in 0..6000 {
            is_loaded.then(|| world.submit(of(&boss)));
            light.push((world.submit(|_| {}), world.now));
            world.pass(millis(10));
        }
        let local_share = world.grid.status().local_work as f64 / 60e9;
        world.settle();
        assert!(!is_loaded || (0.48..0.52).contains(&local_share), "{local_share}");
        let ends = world.outcomes.iter().filter_map(|(at, outcome)| match outcome {
            Outcome::Accepted { id, .. } => {
                Some(*at - light[light.binary_search_by_key(id, |it| it.0).ok()?].1)
            }
            _ => None,
        });
        Vec::from_iter(ends)
    };
    for conducts in [&[][..], &[Honest; 4]] {
        assert_eq!(latencies(conducts, true), latencies(conducts, false));
    }
}

#[test]
fn with_nowhere_to_run_a_job_fails_at_once() {
    let (mut world, boss) = with_workers("local_budget = 0", &[]);
    let id = world.submit(of(&boss));
    assert_eq!(outcomes(&world), [Outcome::Failed { id, failure: Failure::Unplaced }]);
}

#[test]
fn the_audit_rate_holds_past_the_referees_budget_since_fewer_jobs_are_taken() {
    for is_module in [true, false] {
        let (mut world, boss) = with_workers(AUDITED, &[Honest; 40]);
        world.stream(30_000, |job| match is_module {
            true => of(&boss)(job),
            false => job.work = 100_000_000,
        });
        let status = world.grid.status();
        assert_eq!(status.hindrance, Some(Hindrance::RefereeBudget));
        // Half of the default budget pays for an audit every two seconds.
        let audited = status.referee_work as f64 / 1e8;
        assert!((135.0..157.0).contains(&audited), "{audited}");
        let rate = audited / status.jobs.worker as f64;
        assert!((0.016..0.025).contains(&rate), "{rate}");
    }
}

#[test]
fn trusted_workers_audit_in_the_servers_place_so_that_every_job_is_taken() {
    let (mut world, boss) = with_workers(AUDITED, &[Honest; 40]);
    trusted(&mut world, Honest);
    world.stream(10_000, of(&boss));
    world.settle();
    let status = world.grid.status();
    assert!(status.audits > 150 && status.jobs.worker == 10_000, "{status:?}");
    assert_eq!(status.referee_work, 0);
}

#[test]
fn an_audit_that_a_trusted_worker_leaves_undone_falls_to_the_server() {
    let (mut world, boss) = with_workers("placement = 'grid'\naudit_rate = 1", &[Lying(0); 2]);
    world.submit(of(&boss));
    world.module_work = millis(10);
    let ticket = world.grid.add_ticket("own", true);
    let referee = world.join(ticket, Silent, 2);
    world.pass(millis(1000));
    assert_eq!((world.volunteer(referee).jobs_received, world.revoked().len()), (1, 0));
    world.settle();
    assert_eq!(world.states(), [Banned, Banned, Active]);
    assert_eq!(advisor(&world).jobs.revoked, 1);
}

#[test]
fn a_trusted_referee_convicts_more_colluders_than_the_server_could_afford_to() {
    let conducts = [[Lying(0); 20], [Honest; 20]].concat();
    let (mut world, boss) = with_workers(&format!("{AUDITED}\nreferee_budget = 0.001"), &conducts);
    trusted(&mut world, Honest);
    world.stream(6000, of(&boss));
    world.settle();
    assert_eq!(world.states(), [&[Banned; 20][..], &[Active; 21]].concat());
    assert!(world.grid.status().referee_work <= 200_000_000);
}

#[test]
fn while_the_server_has_budget_a_lying_trusted_worker_gets_only_itself_banned() {
    let (mut world, boss) = with_workers("placement = 'grid'\naudit_rate = 1", &[Honest; 10]);
    trusted(&mut world, Lying(0));
    for _ in 0..5 {
        world.submit(of(&boss));
        world.pass(millis(1000));
    }
    assert_eq!(world.states(), [&[Active; 10][..], &[Banned]].concat());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_happens_each_job_ends_once_in_time_and_no_honest_worker_is_banned(
        settings in prop::sample::select(&["", ON_GRID, "placement = 'local'", "audit_rate = 0.5",
            "referee_budget = 0", "audit_rate = 1\nreferee_budget = 0.001", "vote = 'first'",
            "replicas = 3\negress_cap = 5000"][..]),
        steps in prop::collection::vec((0..12, 0..400_u64), 1..120),
    ) {
        let (mut world, mut boss) = with_workers(settings, &[Honest; 2]);
        let mut submitted = Vec::new();
        for (step, amount) in steps {
            let conduct = [Honest, Honest, Lying(0), Silent, Trapping, Declining][amount as usize % 6];
            match step {
                0 => _ = world.hire("worker", conduct, amount),
                1 => _ = trusted(&mut world, [Honest, Silent, Trapping][amount as usize % 3]),
                2 => if let Some(&worker) = world.volunteers.keys().nth(amount as usize % 8) {
                    world.leave(worker);
                },
                3 => {
                    boss = module("boss", &amount.to_le_bytes(), b"");
                    world.grid.set_modules(&[Arc::clone(&boss)]);
                }
                4 => world.module_work = millis(amount * amount / 100),
                5 | 6 => world.pass(millis(amount)),
                _ => {
                    let older = submitted.last().map(|&(id, _)| id).filter(|_| step == 7);
                    let id = world.submit(|job| {
                        of(&boss)(job);
                        (job.replaces, job.droppable) = (older, step == 8);
                    });
                    submitted.push((id, world.now));
                }
            }
        }
        // The poorest referee needs this long to pay for the audits that it owes.
        (0..1000).for_each(|_| world.pass(Duration::from_secs(300)));
        let mut ended = BTreeSet::new();
        for (at, outcome) in &world.outcomes {
            if let Outcome::Accepted { id, .. } | Outcome::Failed { id, .. } = outcome {
                prop_assert!(ended.insert(*id));
                prop_assert!(*at <= submitted[id.0 as usize - 1].1 + boss.deadline);
            }
        }
        prop_assert_eq!((ended.len(), world.grid.open_jobs()), (submitted.len(), 0));
        prop_assert_eq!((advisor(&world).open_jobs, world.grid.poll_timeout()), (0, None));
        let mut banned = world.volunteers.values().filter(|volunteer| volunteer.is_dismissed);
        prop_assert!(banned.all(|volunteer| volunteer.conduct == Lying(0)));
    }
}
