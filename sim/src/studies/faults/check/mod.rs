//! The checkers. Each holds one invariant against every event of a trace, given the history before
//! it, and none asks the production code anything.

mod bounds;
mod coverage;
mod history;
mod jobs;
mod npcs;

use std::fmt;

use anyhow::{Result, bail};

use self::bounds::{Budgets, Egress};
pub use self::coverage::{Coverage, Path};
use self::history::History;
use super::{Event, Scenario, Trace};

words! {
    /// What must hold in every run.
    pub enum Invariant {
        OneEnding = "every job ends once, by its deadline",
        Dispatch = "no job goes twice to a ticket, or to a banned or unexamined one",
        Privacy = "no job goes to a player in or near it",
        Quorum = "a lone untrusted reply never decides",
        Innocence = "no honest worker is convicted",
        Truth = "advice is the advisor's own, unless liars voted it in",
        Revocation = "a ban, or the referee's answer, revokes bad advice",
        Lifetime = "no advice outlives the record of its voters",
        Conviction = "a lie that the server refutes is punished, even on a revoked ticket",
        Disuse = "NPCs use only advice that was accepted and is not revoked",
        Freshness = "older advice never replaces newer",
        Budgets = "the server's work keeps to its budgets",
        Egress = "sending keeps to the egress cap",
        Queues = "queues keep to their bounds, and drain",
        Orders = "no order is non-finite or enters a wall",
        Recovery = "advice resumes once the faults stop",
        Repetition = "equal seeds give equal runs",
        Survival = "nothing panics, spins or addresses a worker that has gone",
    }
}

/// The first event of a run that broke an invariant.
#[derive(Debug, Clone, PartialEq)]
pub struct Violation {
    /// Which one.
    pub invariant: Invariant,
    /// The event's index in the trace.
    pub step: usize,
    /// What was wrong.
    pub cause: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\": {}", self.invariant.name(), self.cause)
    }
}

/// What the checkers made of a run. `Display` gives the violations and the command that replays them.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    /// The run's seed.
    pub seed: u64,
    /// At most one for each invariant, earliest first.
    pub violations: Vec<Violation>,
    /// What the run exercised.
    pub coverage: Coverage,
}

impl Verdict {
    /// Whether the run broke `invariant`.
    pub fn breaks(&self, invariant: Invariant) -> bool {
        self.violations.iter().any(|violation| violation.invariant == invariant)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.violations.iter().try_for_each(|violation| writeln!(f, "broken: {violation}"))?;
        write!(f, "  replay with: npcgrid-sim faults --seed {}", self.seed)
    }
}

/// Checks the `trace` of a scenario, and that it is the same as any that playing it `again` gave.
pub fn check(scenario: &Scenario, trace: &Trace, again: Option<&Trace>) -> Verdict {
    let mut history = History::new(scenario);
    let (mut budgets, mut egress) = (Budgets::new(scenario), Egress::new(scenario));
    let (seed, violations, coverage) = (scenario.seed, Vec::new(), Coverage::default());
    let mut verdict = Verdict { seed, violations, coverage };
    for (step, (at, event)) in trace.iter().enumerate() {
        history.now = *at;
        for invariant in Invariant::ALL {
            let result = match invariant {
                Invariant::OneEnding => jobs::one_ending(&history, event),
                Invariant::Dispatch => jobs::dispatch(&history, event),
                Invariant::Privacy => jobs::privacy(&history, event),
                Invariant::Quorum => jobs::quorum(&history, event),
                Invariant::Innocence => jobs::innocence(&history, event),
                Invariant::Truth => jobs::truth(&history, event),
                Invariant::Revocation => jobs::revocation(&history, event),
                Invariant::Lifetime => jobs::lifetime(&history, event),
                Invariant::Conviction => jobs::conviction(&history, event),
                Invariant::Disuse => npcs::disuse(&history, event),
                Invariant::Freshness => npcs::freshness(&history, event),
                Invariant::Budgets => budgets.check(&history, event),
                Invariant::Egress => egress.check(&history, event),
                Invariant::Queues => bounds::queues(&history, event),
                Invariant::Orders => npcs::orders(&history, event),
                Invariant::Recovery => npcs::recovery(&history, event),
                Invariant::Repetition => repetition(trace, again.unwrap_or(trace), step),
                Invariant::Survival => survival(event),
            };
            if let Err(cause) = result
                && !verdict.breaks(invariant)
            {
                verdict.violations.push(Violation { invariant, step, cause: cause.to_string() });
            }
        }
        verdict.coverage.note(&history, event);
        history.note(event);
    }
    verdict
}

fn repetition(trace: &Trace, again: &Trace, step: usize) -> Result<()> {
    match again.get(step) {
        Some(same) if *same == trace[step] => Ok(()),
        Some((at, other)) => bail!("another run has, at {at:?}: {other}"),
        None => bail!("another run has ended by now"),
    }
}

fn survival(event: &Event) -> Result<()> {
    match event {
        Event::Crashed { cause } => bail!("{cause}"),
        _ => Ok(()),
    }
}
