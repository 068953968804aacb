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
//! The game attaches a [`BossNote`] to the boss and a [`HeroNote`] to each hero. It puts each action
//! that appears in the boss's order into a [`Schedule`], and performs it when it is due.

mod notes;
mod party;
pub mod priority;
pub mod rules;
pub mod sample;
mod schedule;
mod search;

use npcgrid_guest::{Glimpse, Plan, Step};

use self::notes::Scene;
pub use self::notes::{BossNote, HeroNote};
use self::rules::{TICK_SECONDS, Ticks};
pub use self::schedule::{Schedule, TimedMove};
use self::search::Search;

/// This crate as a module, from `worker/guest/examples/build boss`.
#[cfg(not(target_arch = "wasm32"))]
pub const MODULE: &[u8] = include_bytes!("../boss.wasm");

/// Nothing useful can be foreseen beyond this.
const MAX_DELAY_SECONDS: f32 = 2.0;

npcgrid_guest::advisor!(advise);

/// Plans the boss's next few moves. With nothing attached, or nobody to fight, the plan is empty.
pub fn advise(glimpse: &Glimpse) -> Plan {
    let Some(Scene { fight, rollouts, entities }) = Scene::read(glimpse) else {
        return Plan::default();
    };
    // The fight goes on while this job is under way, and the boss follows its last plan meanwhile.
    let arrival = (glimpse.delay.min(MAX_DELAY_SECONDS) / TICK_SECONDS).round() as Ticks;
    let mut schedule: Schedule = postcard::from_bytes(glimpse.npcs[0].memory).unwrap_or_default();
    let search = Search { fight, ground: &glimpse.ground, arrival, schedule: &schedule };
    let moves = search.run(rollouts, &mut glimpse.random());

    // Each step lasts one tick. The walking is left to the game's goal, which is the boss's target.
    let mut plan = Plan::default();
    for timed in moves {
        let step = Step::usual().action(timed.to_action());
        let hero = timed.what.and_then(|what| entities[what.target]);
        plan = plan.then(hero.map_or(step, |hero| step.target(hero)));
        schedule.add(timed, fight.boss.clock);
    }
    plan.remember(postcard::to_stdvec(&schedule).unwrap_or_default())
}

#[cfg(test)]
mod tests;
