//! What holds whatever the settings are, and whoever comes and goes.

use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid_grid::WorkerState;
use npcgrid_protocol::{JobId, Outcome, Priority};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::world::{Conduct, World, millis, truth};

#[derive(Debug, Clone)]
enum Step {
    Submit {
        work: u32,
        is_watched: bool,
        droppable: bool,
    },
    Pass {
        time_millis: u64,
    },
    Hire {
        conduct: Conduct,
        round_trip_millis: u64,
    },
    Leave(Index),
    /// A worker's link changes, and the grid is not told.
    Lag(Index, u64),
}

fn step() -> impl Strategy<Value = Step> {
    use Conduct::*;
    let conduct = select(&[Honest, Honest, Honest, Lying(0), Declining, Silent][..]);
    prop_oneof![
        8 => (0..30_000_000_u32, any::<bool>(), any::<bool>())
            .prop_map(|(work, is_watched, droppable)| Step::Submit { work, is_watched, droppable }),
        4 => (0..400_u64).prop_map(|time_millis| Step::Pass { time_millis }),
        2 => (conduct, 0..1500_u64)
            .prop_map(|(conduct, round_trip_millis)| Step::Hire { conduct, round_trip_millis }),
        1 => any::<Index>().prop_map(Step::Leave),
        1 => (any::<Index>(), 0..4000_u64).prop_map(|(index, lag)| Step::Lag(index, lag)),
    ]
}

fn settings() -> impl Strategy<Value = String> {
    let (placement, budget) =
        (select(&["auto", "grid", "local"][..]), select(&[0.0, 0.01, 0.5][..]));
    (placement, 1..6, budget).prop_map(|(placement, replicas, budget)| {
        format!("placement = '{placement}'\nreplicas = {replicas}\nlocal_budget = {budget}")
    })
}

/// Returns the world when all is quiet, and when each job was submitted. No two liars collude.
fn play(settings: &str, seed: u64, steps: &[Step]) -> (World, BTreeMap<JobId, Duration>) {
    let (mut world, mut submitted) = (World::seeded(settings, seed), BTreeMap::new());
    for (number, step) in steps.iter().enumerate() {
        let workers: Vec<_> = world.volunteers.keys().copied().collect();
        match *step {
            Step::Submit { work, is_watched, droppable } => {
                let priority = if is_watched { Priority::Watched } else { Priority::Background };
                let id = world.submit(|job| {
                    (job.work, job.priority, job.droppable) = (work, priority, droppable);
                });
                submitted.insert(id, world.now);
            }
            Step::Pass { time_millis } => world.pass(millis(time_millis)),
            Step::Hire { conduct: Conduct::Lying(_), round_trip_millis } => {
                world.hire("liar", Conduct::Lying(number as u8), round_trip_millis);
            }
            Step::Hire { conduct, round_trip_millis } => {
                world.hire("innocent", conduct, round_trip_millis);
            }
            Step::Leave(_) | Step::Lag(..) if workers.is_empty() => {}
            Step::Leave(index) => world.leave(*index.get(&workers)),
            Step::Lag(index, lag) => world.volunteer(*index.get(&workers)).round_trip = millis(lag),
        }
    }
    world.settle();
    (world, submitted)
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_job_ends_once_and_in_time_with_no_lie_accepted_and_no_innocent_banned(
        settings in settings(), seed: u64, steps in vec(step(), 0..200),
    ) {
        let (world, mut submitted) = play(&settings, seed, &steps);
        let has_liar = steps.iter().any(|it| matches!(it, Step::Hire { conduct: Conduct::Lying(_), .. }));
        let mut standing = Vec::new();
        for (at, outcome) in &world.outcomes {
            let (Outcome::Accepted { id, .. } | Outcome::Failed { id, .. } | Outcome::Revoked { id }) =
                outcome;
            if let Outcome::Revoked { .. } = outcome {
                prop_assert!(has_liar && standing.extract_if(.., |it| it == id).count() == 1);
                continue;
            }
            let submitted_at = submitted.remove(id).expect("a job ended twice");
            prop_assert!(*at <= submitted_at + millis(3000));
            if let Outcome::Accepted { advice, .. } = outcome {
                prop_assert_eq!(advice, &truth(*id));
                standing.push(*id);
            }
        }
        prop_assert!(submitted.is_empty(), "a job never ended");
        for worker in world.grid.status().workers {
            prop_assert!(worker.state != WorkerState::Banned || worker.name == "liar");
            prop_assert_eq!(worker.outstanding_jobs, 0);
        }
        prop_assert_eq!(play(&settings, seed, &steps).0.outcomes, world.outcomes, "it did not repeat");
    }
}
