//! The boss without advice: it weighs each move that it could begin, and looks no further.
//!
//! This is how such a boss is usually written. It knows who cannot run out of a zone in time, and it
//! has the two obvious combinations. Its weights were tuned against the simulator's party. The search
//! finishes each rollout with it, and tries it first.

use npcgrid_guest::Ground;

use crate::rules::{Ability, Action, Aim, Effect, Fight, Hero, Move, Ticks, Zone};

/// In hit points, unless they say otherwise.
struct Weights {
    /// What it costs to put each ability on cooldown.
    costs: [f32; Ability::COUNT],
    /// The worth of a fire and of a meteor at the boss's feet, if the hook will be ready.
    short: [f32; 2],
    /// The same behind a hero, if the gust will be ready.
    long: [f32; 2],
    /// The chance of hitting a hero who has time to get out.
    blunder: f32,
    /// The worth of each tick of a stun.
    stun: f32,
    /// The worth of slowing a hero.
    slow: f32,
    /// That of holding a hero where the slam, which is ready, will reach.
    slam: f32,
    /// That of holding one in another zone, as a share of that zone's damage.
    trap: f32,
    /// The most ticks that the other zone may then take to land.
    trap_ticks: f32,
    /// The ticks that a hero takes to react.
    reaction: f32,
}

const WEIGHTS: Weights = Weights {
    costs: [-5.5, 2.5, 6.5, 36.0, 14.0, -4.5, 11.0, -6.0],
    short: [8.0, 20.5],
    long: [20.5, 8.5],
    blunder: 0.06,
    stun: 0.4,
    slow: 2.5,
    slam: 15.0,
    trap: 1.2,
    trap_ticks: 50.0,
    reaction: 4.0,
};

/// The move that looks best, or else a chase of the nearest hero. None if no hero is up.
pub fn choose(fight: &Fight, ground: &Ground) -> Option<Move> {
    let mut best = (0.0, None);
    for candidate in fight.moves(ground) {
        let worth = worth(fight, candidate, ground);
        if worth > best.0 {
            best = (worth, Some(candidate));
        }
    }
    best.1.or_else(|| {
        let distance = |hero: &Hero| hero.position.distance(fight.boss.position);
        let (target, _) =
            fight.standing().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
        Some(Move { action: Action::Chase, target })
    })
}

fn worth(fight: &Fight, Move { action, target }: Move, ground: &Ground) -> f32 {
    let Action::Use(ability, aim) = action else { return 0.0 };
    let (boss, place) = (&fight.boss, fight.heroes[target].position);
    let zone = Zone::aimed(ability, aim, boss.position, place);
    let can_follow_with = |next: Ability| {
        boss.cooldowns[next as usize] + next.stats().fuse < zone.stats().fuse
            && boss.position.distance(place) < next.stats().range
    };
    let which = usize::from(ability == Ability::Meteor);
    let set_up = match aim {
        Aim::Short if can_follow_with(Ability::Hook) => WEIGHTS.short[which],
        Aim::Long if can_follow_with(Ability::Gust) => WEIGHTS.long[which],
        _ => 0.0,
    };
    let hits = fight.standing().map(|(_, hero)| match zone.depth(hero.position).0 {
        ..0.0 => 0.0,
        depth => {
            let frozen = hero.stunned.max(WEIGHTS.reaction as Ticks);
            let gets_out = hero.run(zone.time_left().saturating_sub(frozen)) > depth;
            worth_of_hit(fight, &zone, hero, ground) * if gets_out { WEIGHTS.blunder } else { 1.0 }
        }
    });
    set_up + hits.sum::<f32>() - WEIGHTS.costs[ability as usize]
}

fn worth_of_hit(fight: &Fight, zone: &Zone, hero: &Hero, ground: &Ground) -> f32 {
    const SECOND: Ticks = 20;
    let after = hero.struck(zone, SECOND, ground);
    let mut worth = hero.health - after.health;
    if matches!(zone.stats().effect, Effect::None | Effect::Burn(_)) {
        return worth;
    }
    worth += WEIGHTS.stun * f32::from(after.stunned - hero.stunned);
    worth += WEIGHTS.slow * f32::from(after.slowed > hero.slowed);
    let is_slam_ready = fight.boss.cooldowns[Ability::Slam as usize] <= zone.stats().wind_up;
    if is_slam_ready && after.position.distance(fight.boss.position) < Ability::Swipe.stats().range
    {
        worth += WEIGHTS.slam;
    }
    for other in fight.zones.iter().flatten().filter(|other| other.covers(after.position)) {
        let wait = f32::from(other.time_left()) - f32::from(zone.time_left());
        if other.ability == Ability::Fire || (0.0..WEIGHTS.trap_ticks).contains(&wait) {
            worth += WEIGHTS.trap * other.stats().damage;
        }
    }
    worth
}
