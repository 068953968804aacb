//! A guess at how heroes move: they keep their range, stay apart, and run out of zones.
//!
//! The game's heroes are cleverer, and real players would be different again. So the guess has
//! chance in it, and the search comes to prefer plans that work wherever exactly the heroes go.

use npcgrid_guest::{Ground, Random, Vec2};

use crate::rules::{Fight, Hero, Ticks, slide};

/// A hero with less than this share of its health is taken to back off, to so many metres.
const RETREAT: (f32, f32) = (0.35, 12.0);
/// Heroes keep about so many metres between them.
const SPACING: f32 = 4.0;
/// A hero runs from a zone until it is this far outside, and walks no nearer than the second.
const MARGINS: (f32, f32) = (0.45, 1.2);
/// The least and the most ticks that a hero takes to notice a zone.
const REACTION: (f32, f32) = (4.0, 9.0);
/// A hero spends its dash only on a zone that does this much damage.
const WORTH_A_DASH: f32 = 20.0;
/// How strongly chance bends a walk, and a dash.
const WHIM: (f32, f32) = (0.4, 0.8);

/// Moves each hero on by so many ticks.
pub fn walk(fight: &mut Fight, ticks: Ticks, ground: &Ground, random: &mut Random) {
    for seat in 0..fight.heroes.len() {
        if fight.heroes[seat].can_act() {
            fight.heroes[seat] = walked(fight.heroes[seat], fight, ticks, ground, random);
        }
    }
}

fn walked(hero: Hero, fight: &Fight, ticks: Ticks, ground: &Ground, random: &mut Random) -> Hero {
    let wish = wish(&hero, fight, random);
    let (mut way, mut escape, mut is_caught) = (wish, Vec2::ZERO, false);
    for zone in fight.zones.iter().flatten() {
        let (depth, out) = zone.depth(hero.position);
        if depth < -MARGINS.1 || f32::from(zone.age) < between(REACTION, random) {
            continue;
        }
        if depth < -MARGINS.0 {
            way -= out * way.dot(out).min(0.0);
        } else if ground.line_of_sight(zone.origin, hero.position) {
            let (damage, time_left) = (zone.stats().damage, zone.time_left());
            escape += out * ((damage + 3.0) / f32::from(time_left + 10));
            is_caught |= damage >= WORTH_A_DASH && depth > hero.run(time_left.max(6));
        }
    }
    if escape != Vec2::ZERO {
        way = (escape.normalize_or_zero() + wish * 0.2).normalize_or_zero();
    }
    if is_caught && hero.can_dash() {
        let swerve = way.perpendicular() * between((-WHIM.1, WHIM.1), random);
        return hero.dashed((way + wish * 0.25 + swerve).normalize_or_zero(), ground);
    }
    Hero { position: slide(ground, hero.position, way * hero.run(ticks)), ..hero }
}

/// Where a hero would go if nothing were marked on the ground, as a share of its speed.
fn wish(hero: &Hero, fight: &Fight, random: &mut Random) -> Vec2 {
    let is_hurt = hero.health < RETREAT.0 * hero.full_health;
    let range = if is_hurt { RETREAT.1 } else { 0.85 * hero.reach };
    let to_boss = fight.boss.position - hero.position;
    let mut wish =
        to_boss.normalize_or_zero() * (0.5 * (to_boss.length() - range)).clamp(-1.0, 1.0);
    for (_, other) in fight.standing() {
        let apart = hero.position - other.position;
        if apart.dot(apart) < SPACING * SPACING {
            wish += apart.normalize_or_zero() * 0.3;
        }
    }
    wish += Vec2::from([(); 2].map(|()| between((-WHIM.0, WHIM.0), random)));
    if wish.length() > 0.5 { wish.normalize_or_zero() } else { wish }
}

fn between((low, high): (f32, f32), random: &mut Random) -> f32 {
    low + (high - low) * random.unit()
}
