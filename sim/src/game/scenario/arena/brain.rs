//! Whom a bot attacks and where it wants to go. Bots of both sides decide by this code alone.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::Random;
use crate::game::{Aim, Fighter, Id, Item};

/// What a bot has chosen seems this much better than it is, so that it does not dither.
const LOYALTY: f64 = 1.3;
/// A bot with no judgement misreads each enemy's distance by up to this factor.
const WORST_MISREADING: f64 = 3.0;

/// How well a bot fights. It has no bearing on how the bot moves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Skill {
    pub(super) aim: Aim,
    /// The time between its decisions, and from choosing a target to the first attack on it.
    reaction: Duration,
    /// From 0 to 1: how surely it picks out near and wounded enemies.
    judgement: f64,
}

impl Skill {
    const LEVELS: [Self; 5] = [
        Self::new(0.070, 0.120, 800, 0.0),
        Self::new(0.050, 0.090, 600, 0.25),
        Self::new(0.035, 0.060, 400, 0.5),
        Self::new(0.025, 0.045, 300, 0.75),
        Self::new(0.015, 0.030, 200, 1.0),
    ];

    const fn new(error_radians: f64, lag_seconds: f64, millis: u64, judgement: f64) -> Self {
        let aim = Aim { error_radians, lag_seconds };
        Self { aim, reaction: Duration::from_millis(millis), judgement }
    }

    /// One of the levels from 1 to 5.
    pub fn level(level: usize) -> Result<Self> {
        let skill = level.checked_sub(1).and_then(|index| Self::LEVELS.get(index));
        skill.copied().with_context(|| format!("the skill {level} is not from 1 to 5"))
    }
}

/// An enemy or an item that is in sight.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sighting<T> {
    pub id: Id,
    pub distance_metres: f64,
    pub what: T,
}

/// The decisions of one life.
#[derive(Debug, Clone, Default)]
pub(super) struct Brain {
    /// The enemy that it attacks, wherever it is going.
    pub target: Option<Id>,
    /// Its target or an item. With neither in sight it makes for the centre.
    pub goal: Option<Id>,
    decides_at: Duration,
    aimed_at: Duration,
}

impl Brain {
    /// Whether it is time to decide again, or what it chose is gone.
    pub fn is_due(&self, now: Duration, is_present: impl Fn(Id) -> bool) -> bool {
        now >= self.decides_at || ![self.target, self.goal].into_iter().flatten().all(is_present)
    }

    /// Its target, once it has had the time to take aim.
    pub fn aims_at(&self, now: Duration) -> Option<Id> {
        self.target.filter(|_| now >= self.aimed_at)
    }

    /// Picks a target, and then as its goal whatever is worth most for each metre of the way.
    pub fn decide<'a>(
        &mut self,
        (me, skill): (&Fighter, Skill),
        enemies: impl Iterator<Item = Sighting<&'a Fighter>>,
        items: impl Iterator<Item = Sighting<Item>>,
        now: Duration,
        random: &mut Random,
    ) {
        let misreading = 1.0 + (WORST_MISREADING - 1.0) * (1.0 - skill.judgement);
        let prey = enemies.map(|enemy| {
            let weakness = 1.0 + 2.0 * skill.judgement * (1.0 - enemy.what.health());
            enemy.worth(weakness / random.between(1.0..misreading))
        });
        let target = best(prey, self.target);

        let fight = target.map(|enemy| enemy.worth(if me.weapon().is_melee() { 0.5 } else { 1.0 }));
        let wanted_items = items.map(|item| item.worth(worth(item.what, me)));
        self.goal = best(wanted_items.chain(fight), self.goal).map(|goal| goal.id);

        let target = target.map(|enemy| enemy.id);
        self.decides_at = now + skill.reaction;
        if std::mem::replace(&mut self.target, target) != target {
            self.aimed_at = self.decides_at;
        }
    }
}

impl<T> Sighting<T> {
    fn worth(&self, worth: f64) -> Sighting<f64> {
        Sighting { id: self.id, distance_metres: self.distance_metres, what: worth }
    }
}

/// What an item is worth beside a fight with a loaded gun, which is worth 1.
/// A small lack is hardly worth a detour.
fn worth(item: Item, fighter: &Fighter) -> f64 {
    let most = match item {
        Item::Rifle => 1.5,
        Item::Ammo => 1.0,
        Item::HealthPack => 3.0,
    };
    let lack = item.lack(fighter);
    most * lack * lack
}

fn best(choices: impl Iterator<Item = Sighting<f64>>, last: Option<Id>) -> Option<Sighting<f64>> {
    let appeal = |choice: &Sighting<f64>| {
        let loyalty = if Some(choice.id) == last { LOYALTY } else { 1.0 };
        loyalty * choice.what / choice.distance_metres
    };
    let wanted = choices.filter(|choice| choice.what > 0.0).map(|choice| (appeal(&choice), choice));
    wanted.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, choice)| choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wounded(damage: u32) -> Fighter {
        let mut fighter = Fighter::new(10);
        fighter.wound(damage);
        fighter
    }

    /// A bot that sees a fit enemy (1), a dying one a little further (2) and a health pack (3).
    fn decided(me: &Fighter, level: usize, seed: u64) -> Brain {
        let (fit, dying, mut brain) = (wounded(0), wounded(90), Brain::default());
        let enemies = [(1, 6.0, &fit), (2, 9.0, &dying)]
            .map(|(id, distance_metres, what)| Sighting { id, distance_metres, what });
        let pack = Sighting { id: 3, distance_metres: 8.0, what: Item::HealthPack };
        let (me, random) = ((me, Skill::level(level).unwrap()), &mut Random::new(seed));
        brain.decide(me, enemies.into_iter(), [pack].into_iter(), Duration::ZERO, random);
        brain
    }

    #[test]
    fn a_better_bot_more_often_picks_the_dying_enemy() {
        let picks = [1, 2, 3, 5].map(|level| {
            (0..400).filter(|&seed| decided(&wounded(0), level, seed).target == Some(2)).count()
        });
        assert!(picks.is_sorted() && picks[0] < 150 && picks[3] == 400, "{picks:?}");
    }

    #[test]
    fn a_badly_hurt_bot_goes_for_health_and_keeps_its_target() {
        let choices = [10, 80].map(|damage| decided(&wounded(damage), 5, 1));
        assert_eq!(
            choices.map(|brain| (brain.target, brain.goal)),
            [2, 3].map(|g| (Some(2), Some(g)))
        );
    }

    #[test]
    fn a_bot_holds_its_fire_for_its_reaction_time() {
        let brain = decided(&wounded(0), 5, 1);
        assert_eq!([150, 200].map(|ms| brain.aims_at(Duration::from_millis(ms))), [None, Some(2)]);
    }

    #[test]
    fn there_are_five_levels() {
        assert!(Skill::level(0).is_err() && Skill::level(6).is_err());
    }
}
