//! A boss that plans by tree search: an example of a kind's advisor.
//!
//! The party dodges whatever it has time to dodge, so the boss does its damage by combinations,
//! such as calling a meteor on empty ground and hooking two heroes under it as it lands. No
//! combination is written into the search. It finds them by playing the next seconds many times.
//!
//! | Module | Holds | Used by |
//! |---|---|---|
//! | [`rules`] | The abilities, and what they do to the heroes | The game and the advisor |
//! | [`priority`] | The cheap rule that picks a move when there is no advice | The same |
//! | `party` | The advisor's guess at how heroes move | The advisor |
//! | `search` | Monte Carlo tree search over the boss's moves | The advisor |
//!
//! The game attaches a [`BossNote`] to the boss and a [`HeroNote`] to each hero. It takes each
//! [`Action`](rules::Action) that appears in the boss's order, and performs it on the order's target
//! as soon as the boss is free.

mod notes;
mod party;
pub mod priority;
pub mod rules;
pub mod sample;
mod search;

use npcgrid_guest::{Glimpse, Plan, Step};

use self::notes::Scene;
pub use self::notes::{BossNote, HeroNote};
use self::rules::{ARMS_LENGTH, TICK_SECONDS, Ticks};
use self::search::{Search, TimedMove};

/// This crate as a module, from `worker/guest/examples/build boss`.
#[cfg(not(target_arch = "wasm32"))]
pub const MODULE: &[u8] = include_bytes!("../boss.wasm");

/// Each move is ordered this long before it is due. The game holds it until the boss is free, so
/// advice may come that much earlier or later than expected and still be on time.
const NOTICE: Ticks = 6;
/// Nothing useful can be foreseen beyond this.
const MAX_DELAY_SECONDS: f32 = 2.0;

npcgrid_guest::advisor!(advise);

/// Plans the boss's next few moves. With nothing attached, or nobody to fight, the plan is empty.
pub fn advise(glimpse: &Glimpse) -> Plan {
    let Some(Scene { fight, rollouts, entities }) = Scene::read(glimpse) else {
        return Plan::default();
    };
    // The fight goes on while this job is under way, and the boss follows its last plan meanwhile.
    let arrival = ticks(glimpse.delay.min(MAX_DELAY_SECONDS));
    let last_plan = recall(glimpse);
    let search = Search { fight, ground: &glimpse.ground, arrival, last_plan: &last_plan };
    let moves = search.run(rollouts, &mut glimpse.random());

    let orders_at = |timed: &TimedMove| timed.at.saturating_sub(NOTICE).max(arrival);
    let mut plan = Plan::default();
    let mut now = arrival;
    let mut step = Step::usual();
    for timed in &moves {
        let Some(hero) = entities[timed.what.target] else { break };
        if orders_at(timed) > now {
            plan = plan.then(step.lasting(f32::from(orders_at(timed) - now) * TICK_SECONDS));
        }
        now = orders_at(timed);
        step = Step::follow(hero, ARMS_LENGTH).target(hero).action(timed.what.action.number());
    }
    let memory = postcard::to_stdvec(&moves).unwrap_or_default();
    plan.then(step.lasting(TICK_SECONDS)).then(Step::usual()).remember(memory)
}

/// The moves of the last plan that are still to come, timed from this glimpse.
fn recall(glimpse: &Glimpse) -> Vec<TimedMove> {
    let boss = &glimpse.npcs[0];
    let moves: Vec<TimedMove> = postcard::from_bytes(boss.memory).unwrap_or_default();
    let from_now = |timed: TimedMove| {
        Some(TimedMove { at: timed.at.checked_sub(ticks(boss.memory_age))?, ..timed })
    };
    moves.into_iter().filter_map(from_now).collect()
}

fn ticks(seconds: f32) -> Ticks {
    (seconds / TICK_SECONDS).round() as Ticks
}

#[cfg(test)]
mod tests;
