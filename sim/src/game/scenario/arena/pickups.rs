//! The arena's items: where they lie, who takes them, and when they come back.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;

use super::bot::Bot;
use super::within;
use crate::Random;
use crate::game::point::{Point, distance};
use crate::game::{Archetype, Game, Id, Item, Setup};

const STOCK: [(Item, usize); 3] = [(Item::Rifle, 2), (Item::Ammo, 4), (Item::HealthPack, 8)];
/// Items lie within this distance of the centre.
const STOCKED_METRES: f64 = 20.0;
const RESTOCK: Duration = Duration::from_secs(20);

/// A place where an item lies, and comes back some time after it is taken.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spot {
    pub id: Id,
    pub item: Item,
    pub position: Point,
    archetype: Archetype,
}

#[derive(Debug)]
pub(super) struct Pickups {
    /// The items in play, from west to east, so that a bot need try only those beside it.
    lying: Vec<Spot>,
    /// The others and when each is due, soonest first.
    taken: VecDeque<(Duration, Spot)>,
    widest_radius: f64,
}

impl Pickups {
    /// Scatters `scale` times the usual items over `scale` times the usual ground.
    pub fn new(game: &mut Game, setup: &Setup, scale: usize, random: &mut Random) -> Result<Self> {
        let mut lying = Vec::new();
        for (item, count) in STOCK {
            let archetype = game.archetype(setup, &item.to_string())?;
            lying.extend((0..count * scale).map(|_| {
                let position = within(STOCKED_METRES, scale, random);
                Spot { id: game.spawn(archetype, position), item, position, archetype }
            }));
        }
        lying.sort_by(|a, b| a.position[0].total_cmp(&b.position[0]));
        let widest_radius = lying.iter().map(|spot| spot.archetype.radius).fold(0.0, f64::max);
        Ok(Self { lying, taken: VecDeque::new(), widest_radius })
    }

    pub fn lying(&self) -> &[Spot] {
        &self.lying
    }

    pub fn replenish(&mut self, game: &mut Game) {
        while let Some(&(_, spot)) = self.taken.front().filter(|(due, _)| game.now() >= *due) {
            self.taken.pop_front();
            self.lying.insert(self.west_of(spot.position[0]), spot);
            game.respawn(spot.id, spot.archetype, spot.position);
        }
    }

    /// An item goes to the nearest of the bots that touch it and lack it.
    pub fn hand_out(&mut self, game: &mut Game, bots: &mut [Bot]) {
        let mut touches = Vec::new();
        for (index, bot) in bots.iter().enumerate().filter(|(_, bot)| bot.fighter.is_alive()) {
            let (at, reach) =
                (game.world().position(bot.id), bot.archetype.radius + self.widest_radius);
            let east = self.lying[self.west_of(at[0] - reach)..].iter();
            for spot in east.take_while(|spot| spot.position[0] <= at[0] + reach) {
                let gap =
                    distance(at, spot.position) - bot.archetype.radius - spot.archetype.radius;
                touches.extend((gap <= 0.0).then_some((gap, index, *spot)));
            }
        }
        touches.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, index, spot) in touches {
            let fighter = &mut bots[index].fighter;
            if game.world().is_present(spot.id) && spot.item.lack(fighter) > 0.0 {
                spot.item.give(fighter);
                game.despawn(spot.id);
                self.lying.retain(|other| other.id != spot.id);
                self.taken.push_back((game.now() + RESTOCK, spot));
            }
        }
    }

    /// How many items in play lie west of `x`.
    fn west_of(&self, x: f64) -> usize {
        self.lying.partition_point(|spot| spot.position[0] < x)
    }
}
