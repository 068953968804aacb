//! The steered bots: one tick of npcgrid for each frame, from their own commands to steered ones.

use std::collections::BTreeMap;

use npcgrid::{Changes, InputError, Server};

use crate::command::Command;
use crate::geometry::direction;
use crate::ground::Space;
use crate::level::Level;
use crate::outlook::{self, Frame, Outlook};
use crate::vocabulary::Vocabulary;

#[derive(Debug)]
pub struct Squad {
    pub server: Server,
    vocabulary: Vocabulary,
    outlooks: BTreeMap<u8, Outlook>,
    changes: Changes,
    frames: u64,
}

impl Squad {
    pub fn new(server: Server) -> Result<Self, InputError> {
        let vocabulary = Vocabulary::of(&server)?;
        let (outlooks, changes, frames) = Default::default();
        Ok(Self { server, vocabulary, outlooks, changes, frames })
    }

    /// Forgets the level, with the next tick.
    pub fn disband(&mut self) {
        self.outlooks.values().for_each(|outlook| outlook.close(&mut self.changes));
        self.outlooks.clear();
    }

    /// Changes where the `commands` run, `seconds` after the last call.
    pub fn steer(
        &mut self,
        commands: &mut BTreeMap<u8, Command>,
        seconds: f64,
        level: &Level,
        space: &impl Space,
    ) -> Result<(), InputError> {
        // A server that has fallen behind may ask twice at one time, and the last orders then hold.
        if seconds > 0.0 {
            self.report(commands, seconds, level, space);
            self.server.tick(seconds, &self.changes)?;
            self.changes.clear();
        }
        for (&client, command) in commands {
            let (Some(bot), Some(outlook)) = (level.player(client), self.outlooks.get(&client))
            else {
                continue;
            };
            // Jumps, jump pads and swimming are part of the bot's own route.
            if !outlook.is_fighting() && (command.jumps() || !bot.is_on_ground) {
                continue;
            }
            let order = self.server.order(outlook::id(client, client.into()));
            let way = order.and_then(|order| direction(order.velocity));
            if let Some(way) = way.filter(|&way| space.has_room(bot.origin, way)) {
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
        space: &impl Space,
    ) {
        let Self { vocabulary, outlooks, changes, frames, .. } = self;
        *frames += 1;
        outlooks.retain(|&client, outlook| {
            let lives_on = level.player(client).is_some_and(|bot| outlook.is_of(bot));
            let stays = lives_on && commands.contains_key(&client);
            if !stays {
                outlook.close(changes);
            }
            stays
        });
        let frame = Frame { number: *frames, seconds, level, space, vocabulary };
        for (&client, command) in commands {
            let Some(bot) = level.player(client) else { continue };
            (outlooks.entry(client).or_insert_with(|| Outlook::open(bot, vocabulary, changes)))
                .report(bot, command, &frame, changes);
        }
    }
}
