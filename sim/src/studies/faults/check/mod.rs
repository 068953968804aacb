//! The checkers. Each holds one invariant against every event of a trace, given the history before
//! it, and none asks the production code anything.

mod bounds;
mod coverage;
mod history;
mod jobs;
mod npcs;

use std::fmt;

use anyhow::{Result, bail};
use strum::{Display, VariantArray};

use self::bounds::{Budgets, Egress};
pub use self::coverage::{Coverage, Path};
use self::history::History;
use super::{Event, Scenario, Trace};

/// What must hold in every run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[expect(missing_docs, reason = "each is described by its text")]
pub enum Invariant {
    #[strum(to_string = "every job ends once, by its deadline")]
    OneEnding,
    #[strum(to_string = "no job goes twice to a ticket, or to a banned or unexamined one")]
    Dispatch,
    #[strum(to_string = "no job goes to a player in or near it")]
    Privacy,
    #[strum(to_string = "a lone untrusted reply never decides")]
    Quorum,
    #[strum(to_string = "no honest worker is convicted")]
    Innocence,
    #[strum(to_string = "advice is the advisor's own, unless liars voted it in")]
    Truth,
    #[strum(to_string = "a ban, or the referee's answer, revokes bad advice")]
    Revocation,
    #[strum(to_string = "no advice outlives the record of its voters")]
    Lifetime,
    #[strum(to_string = "a lie that the server refutes is punished, even on a revoked ticket")]
    Conviction,
    #[strum(to_string = "NPCs use only advice that was accepted and is not revoked")]
    Disuse,
    #[strum(to_string = "older advice never replaces newer")]
    Freshness,
    #[strum(to_string = "the server's work keeps to its budgets")]
    Budgets,
    #[strum(to_string = "sending keeps to the egress cap")]
    Egress,
    #[strum(to_string = "queues keep to their bounds, and drain")]
    Queues,
    #[strum(to_string = "no order is non-finite or enters a wall")]
    Orders,
    #[strum(to_string = "advice resumes once the faults stop")]
    Recovery,
    #[strum(to_string = "equal seeds give equal runs")]
    Repetition,
    #[strum(to_string = "nothing panics, spins or addresses a worker that has gone")]
    Survival,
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
        write!(f, "\"{}\": {}", self.invariant, self.cause)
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
        for &invariant in Invariant::VARIANTS {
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
