//! The state of one fight, and how time changes it.

use npcgrid_guest::{Ground, Vec2};
use serde::{Deserialize, Serialize};

use super::{Ability, Action, Effect, Move, TICK_SECONDS, Ticks, Zone, travel};

/// How many heroes a party has.
pub const PARTY_SIZE: usize = 5;
/// The cooldowns allow no more at once: two fires, a meteor, a frost and one other.
pub const MAX_ZONES: usize = 5;
/// In metres a second.
pub const BOSS_SPEED: f32 = 3.5;
/// How close the boss comes to a hero, or drags one, in metres.
pub const ARMS_LENGTH: f32 = 2.0;

const HERO_SPEED: f32 = 4.5;
const SLOWED_SPEED: f32 = 1.8;
const DASH_METRES: f32 = 4.0;
const DASH_COOLDOWN: Ticks = 200;
/// The boss's pause after each wind-up.
const RECOVERY: Ticks = 4;
const CHASE: Ticks = 8;
const WALL_DAMAGE: f32 = 15.0;
const POINTS_FOR_A_KILL: f32 = 50.0;

/// A boss against a party. It is small and has no heap, since a search copies it for each rollout.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Fight {
    /// The boss.
    pub boss: Boss,
    /// The party, by seat. An empty seat has no health.
    pub heroes: [Hero; PARTY_SIZE],
    /// What is marked on the ground.
    pub zones: [Option<Zone>; MAX_ZONES],
    /// The hit points that the boss has taken from heroes.
    pub damage: f32,
    /// How often it has felled one.
    pub kills: u32,
}

/// The state of the boss.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Boss {
    /// Where it stands.
    #[serde(skip)]
    pub position: Vec2,
    /// The time since the fight began, which wraps round.
    pub clock: Ticks,
    /// The seat of the hero that it walks after.
    pub target: usize,
    /// How long until it can walk.
    pub rooted: Ticks,
    /// How long until its next move.
    pub busy: Ticks,
    /// How long until it can use each ability.
    pub cooldowns: [Ticks; Ability::COUNT],
}

/// All that an onlooker could tell of a hero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Hero {
    /// Where it stands.
    #[serde(skip)]
    pub position: Vec2,
    /// The hit points that it has left.
    pub health: f32,
    /// Those that it began with.
    pub full_health: f32,
    /// How far its weapon reaches.
    pub reach: f32,
    /// How long until it can act.
    pub stunned: Ticks,
    /// How long until it has its speed back.
    pub slowed: Ticks,
    /// How long until it can dash.
    pub dash_cooldown: Ticks,
}

impl Hero {
    /// One that is unhurt.
    pub fn new(position: Vec2, health: f32, reach: f32) -> Self {
        Self { position, health, full_health: health, reach, ..Self::default() }
    }

    /// Whether it is in the fight.
    pub fn is_up(&self) -> bool {
        self.health > 0.0
    }

    /// Whether it is up, and not stunned.
    pub fn can_act(&self) -> bool {
        self.is_up() && self.stunned == 0
    }

    /// How far it can run in so long, once it can act.
    pub fn run(&self, ticks: Ticks) -> f32 {
        f32::from(ticks) * TICK_SECONDS * if self.slowed > 0 { SLOWED_SPEED } else { HERO_SPEED }
    }

    /// Whether it can dash.
    pub fn can_dash(&self) -> bool {
        self.can_act() && self.slowed == 0 && self.dash_cooldown == 0
    }

    /// The same hero after a dash along a unit vector.
    pub fn dashed(self, way: Vec2, ground: &Ground) -> Self {
        let position = travel(ground, self.position, self.position + way * DASH_METRES);
        Self { position, dash_cooldown: DASH_COOLDOWN, ..self }
    }

    /// The same hero after `zone` has landed on it.
    pub fn struck(mut self, zone: &Zone, ticks: Ticks, ground: &Ground) -> Self {
        let (stats, offset) = (zone.stats(), self.position - zone.origin);
        let away = offset.normalize_or_zero();
        let mut damage = stats.damage;
        match stats.effect {
            Effect::None => {}
            Effect::Rush => self.stunned = self.stunned.max(16),
            Effect::Pull(metres) => {
                let end = self.position - away * metres.min(offset.length() - ARMS_LENGTH);
                self.position = travel(ground, self.position, end);
                self.stunned = self.stunned.max(12);
            }
            Effect::Push(metres) => {
                let end = self.position + away * metres;
                self.position = travel(ground, self.position, end);
                let (stun, harm) = if self.position == end { (8, 0.0) } else { (28, WALL_DAMAGE) };
                self.stunned = self.stunned.max(stun);
                damage += harm;
            }
            Effect::Slow(length) => self.slowed = length,
            Effect::Burn(_) => damage *= f32::from(ticks) * TICK_SECONDS,
        }
        Self { health: (self.health - damage).max(0.0), ..self }
    }
}

impl Fight {
    /// One with a rested boss, and no heroes yet.
    pub fn new(boss: Vec2) -> Self {
        Self { boss: Boss { position: boss, ..Boss::default() }, ..Self::default() }
    }

    /// What the boss plays for: a point for each hit point, and 50 more for each hero felled.
    pub fn score(&self) -> f32 {
        self.damage + POINTS_FOR_A_KILL * self.kills as f32
    }

    /// The heroes that are up, with their seats.
    pub fn standing(&self) -> impl Iterator<Item = (usize, &Hero)> {
        self.heroes.iter().enumerate().filter(|(_, hero)| hero.is_up())
    }

    /// Every move that the boss could begin now.
    pub fn moves(&self, ground: &Ground) -> impl Iterator<Item = Move> {
        self.standing().flat_map(move |(target, _)| {
            let actions = self.actions_on(target, ground);
            actions.map(move |action| Move { action, target })
        })
    }

    /// Whether `wanted` is one of those.
    pub fn allows(&self, wanted: Move, ground: &Ground) -> bool {
        self.heroes.get(wanted.target).is_some_and(Hero::is_up)
            && self.actions_on(wanted.target, ground).any(|action| action == wanted.action)
    }

    fn actions_on(&self, target: usize, ground: &Ground) -> impl Iterator<Item = Action> {
        let (boss, place) = (&self.boss, self.heroes[target].position);
        let is_seen = ground.line_of_sight(boss.position, place);
        let distance = boss.position.distance(place);
        Action::ALL.into_iter().filter(move |action| match *action {
            Action::Chase => true,
            Action::Use(ability, _) => {
                is_seen
                    && boss.cooldowns[ability as usize] == 0
                    && distance <= ability.stats().range
            }
        })
    }

    /// Has the boss begin a move that the fight [allows](Self::allows).
    pub fn begin(&mut self, Move { action, target }: Move) {
        let boss = &mut self.boss;
        (boss.target, boss.busy) = (target, CHASE);
        let Action::Use(ability, aim) = action else { return };
        let stats = ability.stats();
        (boss.rooted, boss.busy) = (stats.wind_up, stats.wind_up + RECOVERY);
        boss.cooldowns[ability as usize] = stats.cooldown;
        if let Some(free) = self.zones.iter_mut().find(|zone| zone.is_none()) {
            *free = Some(Zone::aimed(ability, aim, boss.position, self.heroes[target].position));
        }
    }

    /// Lets time pass: timers run down, and zones land. Nobody walks.
    pub fn advance(&mut self, ticks: Ticks, ground: &Ground) {
        let Boss { clock, rooted, busy, cooldowns, .. } = &mut self.boss;
        *clock = clock.wrapping_add(ticks);
        let run_down = |timer: &mut Ticks| *timer = timer.saturating_sub(ticks);
        [rooted, busy].into_iter().chain(cooldowns).for_each(run_down);
        for Hero { stunned, slowed, dash_cooldown, .. } in &mut self.heroes {
            [stunned, slowed, dash_cooldown].into_iter().for_each(run_down);
        }
        for slot in 0..MAX_ZONES {
            let Some(zone) = &mut self.zones[slot] else { continue };
            zone.age = zone.age.saturating_add(ticks);
            let (zone, stats) = (*zone, zone.stats());
            if zone.age >= stats.fuse {
                self.land(&zone, ticks, ground);
                if !matches!(stats.effect, Effect::Burn(length) if zone.age < stats.fuse + length) {
                    self.zones[slot] = None;
                }
            }
        }
    }

    fn land(&mut self, zone: &Zone, ticks: Ticks, ground: &Ground) {
        for hero in self.heroes.iter_mut().filter(|hero| hero.is_up()) {
            if zone.covers(hero.position) && ground.line_of_sight(zone.origin, hero.position) {
                let struck = hero.struck(zone, ticks, ground);
                self.damage += hero.health - struck.health;
                self.kills += u32::from(!struck.is_up());
                *hero = struck;
            }
        }
        if zone.stats().effect == Effect::Rush {
            let end = zone.origin + zone.facing * (zone.length - ARMS_LENGTH).max(0.0);
            self.boss.position = travel(ground, self.boss.position, end);
        }
    }
}
