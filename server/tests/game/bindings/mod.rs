//! Bindings, as a game sees them.

mod foes;
mod gear;
mod properties;
mod strategies;
mod teams;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use npcgrid::{Status, Strategy};
use npcgrid_advisor::Advisor;
use npcgrid_protocol::binding::{BindingAdvice, BindingGlimpse, Plan, Post};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Job, JobKind, Origin, Outcome, Rect};
use npcgrid_runtime::drivers::{Driver, compute, with_driver};
use npcgrid_runtime::observe::binding::Team;
use npcgrid_runtime::observe::view_of;

use crate::stage::{Point, Stage, settings};

/// Orcs and heroes are as strong as each other, with the usual gear.
const ORCS: &str = "
[kinds.orc]
bindings = true
";

fn rules(bindings: &str) -> String {
    format!("[bindings]\n{bindings}\n{ORCS}")
}

fn teams(stage: &Stage) -> Vec<Team> {
    let on_layer = |layer| view_of(&stage.server).bindings(layer, Rect::EVERYWHERE);
    let mut teams = Vec::from_iter((0..2).flat_map(on_layer));
    teams.sort_by_key(|team| team.id);
    teams.dedup();
    teams
}

/// So many of a kind, in rows of five that are two metres apart.
fn squad(stage: &mut Stage, kind: &str, count: u32, [x, y]: Point) -> Vec<u64> {
    let place = |number| [x + 2.0 * f64::from(number / 5), y + 2.0 * f64::from(number % 5)];
    (0..count).map(|number| stage.spawn(kind, place(number))).collect()
}

/// What becomes of a binding job, given its glimpse and the right advice: outcomes, each with its delay.
type Answer = dyn FnMut(&Job, Vec<u8>) -> Vec<(f64, Outcome)> + Send;

/// Workers whose binding advice is up to the test. All other advice is right and at once.
struct Oracle {
    answer: Box<Answer>,
    held: VecDeque<(Duration, Outcome)>,
}

impl std::fmt::Debug for Oracle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Oracle")
    }
}

impl Driver for Oracle {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        let right = compute(&mut Advisor::new(), &job).expect("the engine wrote it").advice;
        let outcomes = match job.kind {
            JobKind::BINDING => (self.answer)(&job, right),
            _ => vec![(0.0, accepted(&job, right))],
        };
        let due = |(delay, outcome)| (now + Duration::from_secs_f64(delay), outcome);
        self.held.extend(outcomes.into_iter().map(due));
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        let place = self.held.iter().position(|&(due, _)| due <= now)?;
        self.held.remove(place).map(|(_, outcome)| outcome)
    }

    fn status(&self) -> Status {
        Status::default()
    }
}

fn advised_by(
    rest: &str,
    answer: impl FnMut(&Job, Vec<u8>) -> Vec<(f64, Outcome)> + Send + 'static,
) -> Stage {
    let oracle = Oracle { answer: Box::new(answer), held: VecDeque::new() };
    Stage::over(with_driver(&settings(rest), Box::new(oracle)))
}

fn accepted(job: &Job, advice: Vec<u8>) -> Outcome {
    Outcome::Accepted { id: job.id, advice, origin: Origin::Worker }
}

fn advice(plans: &[Plan], posts: &[Post]) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::encode(&BindingAdvice { plans: Packed(plans), posts: Packed(posts) }, &mut bytes);
    bytes
}

/// Advice that puts everyone in one binding.
fn all_together(job: &Job, strategy: Strategy, plan: Plan) -> Vec<u8> {
    let npcs = BindingGlimpse::read(&job.glimpse).unwrap().npcs.len();
    advice(&[Plan { strategy: strategy as u8, ..plan }], &vec![Post { team: 0, target: 0 }; npcs])
}
