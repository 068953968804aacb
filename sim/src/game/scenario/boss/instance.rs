//! One fight: what a game does, tick by tick, for a boss that has an advisor.

use npcgrid::{Goal, Order};
use npcgrid_boss::rules::{ARMS_LENGTH, Fight, Hero, PARTY_SIZE, Ticks};
use npcgrid_boss::{BossNote, HeroNote, Schedule, TimedMove, priority};

use super::FightStats;
use super::hall::Hall;
use super::party::{Player, ROLES};
use crate::Random;
use crate::game::{Archetype, Game, Id};

/// How long a felled hero is out.
const RESPAWN: Ticks = 100;

#[derive(Debug)]
pub(super) struct Instance {
    hall: Hall,
    seed: u64,
    boss: Id,
    /// By seat.
    heroes: [(Id, Archetype); PARTY_SIZE],
    /// The hero that the server was last told to have the boss walk after.
    goal: Option<Id>,
    round: Round,
}

/// All that begins afresh when the fight does.
#[derive(Debug)]
struct Round {
    fight: Fight,
    players: [Player; PARTY_SIZE],
    ticks_down: [Ticks; PARTY_SIZE],
    schedule: Schedule,
    stats: FightStats,
    random: Random,
}

impl Round {
    fn new(hall: &Hall, seed: u64) -> Self {
        let (mut fight, mut random) = (Fight::new(hall.lair()), Random::new(seed));
        fight.heroes = std::array::from_fn(|seat| newcomer(seat, hall, &fight, &mut random));
        let players = std::array::from_fn(|seat| Player::new(seat, random.fork()));
        let (ticks_down, schedule, stats) = Default::default();
        Self { fight, players, ticks_down, schedule, stats, random }
    }
}

fn newcomer(seat: usize, hall: &Hall, fight: &Fight, random: &mut Random) -> Hero {
    Hero::new(hall.entrance(fight.boss.position, random), ROLES[seat].health, ROLES[seat].reach)
}

impl Instance {
    /// Spawns a boss and a party in `hall`.
    pub fn new(
        game: &mut Game,
        hall: Hall,
        (boss, party): (Archetype, [Archetype; PARTY_SIZE]),
        seed: u64,
    ) -> Self {
        let round = Round::new(&hall, seed);
        let boss = game.spawn(boss, hall.on_map(round.fight.boss.position));
        let heroes = std::array::from_fn(|seat| {
            (game.spawn(party[seat], hall.on_map(round.fight.heroes[seat].position)), party[seat])
        });
        Self { hall, seed, boss, heroes, goal: None, round }
    }

    /// Has the fight begin again just as it did at first.
    pub fn restart(&mut self) {
        self.round = Round::new(&self.hall, self.seed);
    }

    pub fn stats(&self) -> FightStats {
        let Round { fight, stats, .. } = &self.round;
        FightStats { score: fight.score().into(), kills: fight.kills.into(), ..*stats }
    }

    /// Tells the server how the fight stands, before its tick.
    pub fn report(&mut self, game: &mut Game, rollouts: u32) {
        let fight = &self.round.fight;
        game.place(self.boss, self.hall.on_map(fight.boss.position));
        game.attach(self.boss, &BossNote::write(fight, rollouts));
        for (seat, (hero, &(id, archetype))) in fight.heroes.iter().zip(&self.heroes).enumerate() {
            let place = self.hall.on_map(hero.position);
            match (hero.is_up(), game.world().is_present(id)) {
                (true, true) => game.place(id, place),
                (true, false) => game.respawn(id, archetype, place),
                (false, true) => game.despawn(id),
                (false, false) => {}
            }
            if hero.is_up() {
                game.health(id, (hero.health / hero.full_health).into());
                game.attach(id, &HeroNote::write(fight, seat));
            }
        }
        // The engine finds the way to the boss's target, whoever chose that.
        let goal = Some(self.heroes[fight.boss.target].0).filter(|&id| game.world().is_present(id));
        if std::mem::replace(&mut self.goal, goal) != goal {
            game.goal(self.boss, goal.map_or(Goal::None, Goal::Entity));
        }
    }

    /// Plays one tick, after the server's.
    pub fn play(&mut self, game: &Game) {
        self.obey(game);
        let Round { fight, players, ticks_down, stats, random, .. } = &mut self.round;
        let distance = fight.boss.position.distance(fight.heroes[fight.boss.target].position);
        if fight.boss.rooted == 0 && distance > ARMS_LENGTH {
            fight.boss.position = self.hall.in_hall(game.world().position(self.boss));
        }
        for (seat, (player, ticks_down)) in players.iter_mut().zip(ticks_down).enumerate() {
            *ticks_down = if fight.heroes[seat].is_up() { 0 } else { *ticks_down + 1 };
            if *ticks_down > RESPAWN {
                fight.heroes[seat] = newcomer(seat, &self.hall, fight, random);
            }
            stats.damage_taken += f64::from(player.play(fight, &self.hall.ground));
        }
        fight.advance(1, &self.hall.ground);
    }

    /// Begins the boss's next move if it is free: the advised one if the rules still allow that, and
    /// else the cheap rule's.
    fn obey(&mut self, game: &Game) {
        let (Round { fight, schedule, stats, .. }, ground) = (&mut self.round, &self.hall.ground);
        if let Some(&Order { action: Some(action), target, .. }) = game.server().order(self.boss) {
            let seat = self.heroes.iter().position(|&(id, _)| Some(id) == target);
            schedule.add(TimedMove::from_action(action, seat), fight.boss.clock);
        }
        if fight.boss.busy > 0 {
            return;
        }
        let advised = schedule.due(fight.boss.clock).filter(|&wanted| fight.allows(wanted, ground));
        if let Some(chosen) = advised.or_else(|| priority::choose(fight, ground)) {
            fight.begin(chosen);
            stats.moves += 1.0;
            stats.advised_moves += f64::from(advised.is_some());
        }
    }
}
