//! The steered bots: one tick of npcgrid for each frame, from their own commands to steered ones.

use std::collections::BTreeMap;

use npcgrid::{Changes, InputError, Server};

use crate::collision::CollisionModel;
use crate::command::Command;
use crate::geometry::direction;
use crate::kinds::KindTable;
use crate::level::Level;
use crate::perception::{self, Frame, Perception};

#[derive(Debug)]
pub struct Bots {
    pub server: Server,
    kinds: KindTable,
    perceptions: BTreeMap<u8, Perception>,
    changes: Changes,
    frames: u64,
}

impl Bots {
    pub fn new(server: Server) -> Result<Self, InputError> {
        let kinds = KindTable::of(&server)?;
        let (perceptions, changes, frames) = Default::default();
        Ok(Self { server, kinds, perceptions, changes, frames })
    }

    /// Forgets the level, with the next tick.
    pub fn clear(&mut self) {
        self.perceptions.values().for_each(|perception| perception.close(&mut self.changes));
        self.perceptions.clear();
    }

    /// Changes where the `commands` run, `seconds` after the last call.
    pub fn steer(
        &mut self,
        commands: &mut BTreeMap<u8, Command>,
        seconds: f64,
        level: &Level,
        collision: &impl CollisionModel,
    ) -> Result<(), InputError> {
        // A server that has fallen behind may ask twice at one time, and the last orders then hold.
        if seconds > 0.0 {
            self.report(commands, seconds, level, collision);
            self.server.tick(seconds, &self.changes)?;
            self.changes.clear();
        }
        for (&client, command) in commands {
            let (Some(bot), Some(perception)) =
                (level.player(client), self.perceptions.get(&client))
            else {
                continue;
            };
            // Jumps, jump pads and swimming are part of the bot's own route.
            if !perception.is_fighting() && (command.jumps() || !bot.is_on_ground) {
                continue;
            }
            let order = self.server.order(perception::id(client, client.into()));
            let way = order.and_then(|order| direction(order.velocity));
            if let Some(way) = way.filter(|&way| collision.has_room(bot.origin, way)) {
                *command = command.running(way, command.facing(bot.yaw_offset));
            }
        }
        Ok(())
    }

    fn report(
        &mut self,
        commands: &BTreeMap<u8, Command>,
        seconds: f64,
        level: &Level,
        collision: &impl CollisionModel,
    ) {
        let Self { kinds, perceptions, changes, frames, .. } = self;
        *frames += 1;
        perceptions.retain(|&client, perception| {
            let lives_on = level.player(client).is_some_and(|bot| perception.is_of(bot));
            let stays = lives_on && commands.contains_key(&client);
            if !stays {
                perception.close(changes);
            }
            stays
        });
        let frame = Frame { number: *frames, seconds, level, collision, kinds };
        for (&client, command) in commands {
            let Some(bot) = level.player(client) else { continue };
            (perceptions.entry(client).or_insert_with(|| Perception::open(bot, kinds, changes)))
                .report(bot, command, &frame, changes);
        }
    }
}
