//! The battlefield: who is on it, and whom each can find and hit.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::game::loadout::Soldier;
use crate::game::point::{Cell, Point, advanced, distance};
use crate::game::{Game, Id};

/// The side of the squares by which NPCs are looked up.
const SQUARE_METRES: f64 = 100.0;

/// What both sides go by. NPCs have the ids before the players'.
#[derive(Debug)]
pub(super) struct Field {
    pub soldiers: Vec<Soldier>,
    /// Each NPC's target in its last order.
    pub targets: Vec<Option<Id>>,
    /// The NPCs that players would fight.
    pub squares: FxHashMap<Cell, Vec<Id>>,
    pub tick: Duration,
    pub side_metres: f64,
    pub sight_metres: f64,
    pub player_speed: f64,
    pub is_skirmish: bool,
}

impl Field {
    pub fn soldier(&self, id: Id) -> &Soldier {
        &self.soldiers[id as usize]
    }

    pub fn apart(&self, game: &Game, one: Id, other: Id) -> f64 {
        distance(game.world().position(one), game.world().position(other))
    }

    pub fn sort(&mut self, game: &Game) {
        self.squares.values_mut().for_each(Vec::clear);
        for (npc, target) in (0..).zip(&self.targets) {
            if self.soldiers[npc as usize].is_alive() && (target.is_some() || !self.is_skirmish) {
                self.squares.entry(square_of(game.world().position(npc))).or_default().push(npc);
            }
        }
    }

    pub fn npcs_within(&self, game: &Game, middle: Point, metres: f64, found: &mut Vec<Id>) {
        let [least, most] = [-metres, metres].map(|by| square_of(advanced(middle, [1.0; 2], by)));
        let squares = (least[1]..=most[1]).flat_map(|y| (least[0]..=most[0]).map(move |x| [x, y]));
        let npcs = squares.filter_map(|square| self.squares.get(&square)).flatten();
        found.clear();
        found.extend(npcs.filter(|&&npc| distance(middle, game.world().position(npc)) <= metres));
    }

    /// Whom `id` attacks: its target if that is in range, and else the foe that it would soonest fell.
    pub fn victim(
        &self,
        game: &Game,
        id: Id,
        target: Option<Id>,
        foes: impl Iterator<Item = Id>,
    ) -> Option<Id> {
        let soldier = self.soldier(id);
        let appeal = |foe: Id| {
            let (apart, other) = (self.apart(game, id, foe), self.soldier(foe));
            let is_victim = apart <= soldier.reach_metres() && other.is_alive();
            Some((is_victim.then(|| soldier.best(other, apart))??.0 / other.health(), foe))
        };
        let best = || foes.filter_map(appeal).max_by(|a, b| a.0.total_cmp(&b.0));
        target.and_then(appeal).or_else(best).map(|(_, foe)| foe)
    }
}

fn square_of(point: Point) -> Cell {
    point.map(|metres| (metres / SQUARE_METRES).floor() as i32)
}
