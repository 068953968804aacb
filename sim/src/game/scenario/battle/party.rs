//! Simulated players, who march together and stop to fight together.

use std::time::Duration;

use super::field::Field;
use crate::Random;
use crate::game::point::{Point, advanced, direction, distance};
use crate::game::{Game, Id};

/// A party stops when it sees so many NPCs, or when a blow is struck.
const ENOUGH_NPCS: usize = 3;
/// A player chases no further from where its party stopped.
const TETHER_METRES: f64 = 60.0;
/// A party moves on after this long with no blow, and does not stop again for as long.
const PATIENCE: Duration = Duration::from_secs(6);
/// How often a player thinks again about its target.
const THOUGHT: Duration = Duration::from_secs(1);
/// A marching party's heading wanders by about this much in a second.
const WANDER_RADIANS: f64 = 0.3;
/// A party marches at this share of its players' speed, so that stragglers catch up.
const MARCH_SHARE: f64 = 0.9;

#[derive(Debug)]
pub(super) struct Player {
    pub(super) id: Id,
    /// Its place in the march, from the party's middle.
    pub(super) offset: Point,
    pub(super) target: Option<Id>,
    thinks_at: Duration,
}

#[derive(Debug)]
pub(super) struct Party {
    pub(super) players: Vec<Player>,
    pub(super) middle: Point,
    heading: Point,
    is_halted: bool,
    /// When it halted or moved on, or when the last blow fell since it halted.
    since: Option<Duration>,
    pub(super) is_struck: bool,
    /// The NPCs that any of its players may see.
    pub(super) nearby: Vec<Id>,
}

impl Party {
    pub(super) fn new(
        players: impl Iterator<Item = (Id, Point)>,
        middle: Point,
        heading: Point,
    ) -> Self {
        let player = |(id, at): (Id, Point)| Player {
            id,
            offset: advanced(at, middle, -1.0),
            target: None,
            thinks_at: Duration::ZERO,
        };
        let players = players.map(player).collect();
        Self {
            players,
            middle,
            heading,
            is_halted: false,
            since: None,
            is_struck: false,
            nearby: Vec::new(),
        }
    }

    /// Chooses targets and moves its players, for one tick.
    pub(super) fn act(&mut self, game: &mut Game, field: &Field, random: &mut Random) {
        let (now, seconds) = (game.now(), field.tick.as_secs_f64());
        let living =
            || self.players.iter().map(|it| it.id).filter(|&id| field.soldier(id).is_alive());
        let Some(spread) =
            living().map(|id| distance(self.middle, game.world().position(id))).reduce(f64::max)
        else {
            return self.nearby.clear();
        };
        field.npcs_within(game, self.middle, spread + field.sight_metres, &mut self.nearby);
        let sees =
            |&&npc: &&Id| living().any(|id| field.apart(game, id, npc) <= field.sight_metres);
        let enough = if field.is_skirmish { 1 } else { ENOUGH_NPCS };
        let sees_enough = self.nearby.iter().filter(sees).nth(enough - 1).is_some();
        let has_waited = self.since.is_none_or(|since| now >= since + PATIENCE);
        if std::mem::take(&mut self.is_struck) || (!self.is_halted && has_waited && sees_enough) {
            (self.is_halted, self.since) = (true, Some(now));
        } else if self.is_halted && (!sees_enough || !field.is_skirmish) && has_waited {
            (self.is_halted, self.since) = (false, Some(now));
        }
        if !self.is_halted {
            self.march(field, seconds, random);
        }

        for player in self.players.iter_mut().filter(|it| field.soldier(it.id).is_alive()) {
            if now >= player.thinks_at
                || player.target.is_some_and(|npc| !field.soldier(npc).is_alive())
            {
                player.target = choose(game, field, player.id, &self.nearby);
                player.thinks_at = now + THOUGHT;
            }
            let at = game.world().position(player.id);
            let (goal, short) = match player.target.filter(|_| self.is_halted) {
                Some(npc) => {
                    let best = field.soldier(player.id).best(field.soldier(npc), 0.0);
                    (game.world().position(npc), best.map_or(0.0, |(_, range)| 0.9 * range))
                }
                None => (advanced(self.middle, player.offset, 1.0), 0.0),
            };
            let stride = (distance(at, goal) - short).clamp(0.0, field.player_speed * seconds);
            let to = advanced(at, direction(at, goal), stride);
            if field.is_skirmish
                || distance(to, self.middle) <= TETHER_METRES.max(distance(at, self.middle))
            {
                game.place(player.id, to);
            }
        }
    }

    fn march(&mut self, field: &Field, seconds: f64, random: &mut Random) {
        if !field.is_skirmish {
            let turn = WANDER_RADIANS * seconds.sqrt() * random.between(-1.7..1.7);
            self.heading = direction(
                [0.0; 2],
                advanced(self.heading, [-self.heading[1], self.heading[0]], turn),
            );
        }
        self.middle =
            advanced(self.middle, self.heading, MARCH_SHARE * field.player_speed * seconds);
        for (at, heading) in self.middle.iter().zip(&mut self.heading) {
            if !(0.0..field.side_metres).contains(at) {
                *heading = heading.abs() * (0.5 * field.side_metres - at).signum();
            }
        }
    }
}

/// The NPC in sight that a player has the best coupling score against, less for one that it would
/// have to walk to.
fn choose(game: &Game, field: &Field, player: Id, nearby: &[Id]) -> Option<Id> {
    let scores = nearby.iter().filter_map(|&npc| {
        let apart = field.apart(game, player, npc);
        let (ours, theirs) = (field.soldier(player), field.soldier(npc));
        if apart > field.sight_metres || !theirs.is_alive() {
            return None;
        }
        let ((dealt, range), (taken, _)) = (ours.best(theirs, 0.0)?, theirs.best(ours, 0.0)?);
        let walk = 1.0 + (apart - range).max(0.0) / field.player_speed;
        Some((dealt * ours.health() / (taken * theirs.health() * walk), npc))
    });
    scores.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, npc)| npc)
}
