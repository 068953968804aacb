//! The world as one bot has it, reported to npcgrid.
//!
//! Each bot has a layer to itself, which holds only what it could run straight to. That keeps a
//! flat field from pulling it at what lies behind a wall, on another floor or across lava.

use std::collections::BTreeMap;

use npcgrid::{Changes, Goal};

use crate::command::Command;
use crate::geometry::{Point, flat, length, offset, raised};
use crate::ground::Space;
use crate::level::{ENTITIES, Level, Player};
use crate::target::aimed_at;
use crate::vocabulary::{Marks, Sort, Vocabulary, appraise};

/// The way to each source is traced once in so many frames.
const FRAMES_PER_SURVEY: u64 = 8;
/// Nothing further off is traced or reported.
const RANGE: f64 = 2048.0;
/// From an item's origin up to that of a player who stands on it.
const ITEM_TO_PLAYER_HEIGHT: f64 = 9.0;
/// How long after its last shot a bot still counts as fighting.
const FIGHT_SECONDS: f64 = 1.2;
/// A target this near is at point-blank range, and within the blast of the bot's own rockets.
const CLOSE_RANGE: f64 = 110.0;

/// One frame of the game.
pub struct Frame<'a, S> {
    pub number: u64,
    pub seconds: f64,
    pub level: &'a Level,
    pub space: &'a S,
    pub vocabulary: &'a Vocabulary,
}

/// Something that may pull a bot.
struct Source {
    entity: u16,
    sort: Sort,
    marks: Marks,
    /// Where the bot would stand to touch it.
    origin: Point,
}

/// What npcgrid has been told of a source.
#[derive(Debug)]
struct Told {
    sort: Sort,
    marks: Marks,
    frame: u64,
}

/// One life of one bot.
#[derive(Debug)]
pub struct Outlook {
    /// The bot as it was on the last frame.
    bot: Player,
    marks: Marks,
    sources: BTreeMap<u16, Told>,
    /// Whom it fired at last, and how long ago.
    target: Option<(u8, f64)>,
    is_new: bool,
}

/// npcgrid's id for an entity on the layer of the bot `client`.
pub fn id(client: u8, entity: u16) -> u64 {
    u64::from(client) * ENTITIES as u64 + u64::from(entity)
}

impl Outlook {
    pub fn open(bot: &Player, vocabulary: &Vocabulary, changes: &mut Changes) -> Self {
        let me = id(bot.client, bot.client.into());
        changes.spawn(me, vocabulary.bot, flat(bot.origin));
        changes.layer(me, bot.client.into());
        let (marks, sources, target) = Default::default();
        Self { bot: *bot, marks, sources, target, is_new: true }
    }

    pub fn close(&self, changes: &mut Changes) {
        changes.despawn(self.id(self.bot.client));
        self.sources.keys().for_each(|&entity| changes.despawn(self.id(entity)));
    }

    pub fn is_of(&self, bot: &Player) -> bool {
        self.bot.life == bot.life
    }

    pub fn is_fighting(&self) -> bool {
        self.target.is_some()
    }

    fn id(&self, entity: impl Into<u16>) -> u64 {
        id(self.bot.client, entity.into())
    }

    /// Reports the bot, what it can reach, and the goal that its own `command` shows.
    pub fn report(
        &mut self,
        bot: &Player,
        command: &Command,
        frame: &Frame<impl Space>,
        changes: &mut Changes,
    ) {
        let before = std::mem::replace(&mut self.bot, *bot);
        self.report_sources(frame, changes);
        self.is_new = false;

        let (me, facing) = (self.id(bot.client), command.facing(bot.yaw_offset));
        let target = self.follow_target(command.fires().then_some(facing), frame);
        let is_close = target.is_some_and(|it| length(offset(bot.origin, it.origin)) < CLOSE_RANGE);
        let marks = Marks::of_player(bot).with(Marks::FIGHTING, target.is_some());
        let marks = marks.with(Marks::CLOSE, is_close);
        frame.vocabulary.retag(changes, me, std::mem::replace(&mut self.marks, marks), marks);
        changes.update(me, flat(bot.origin));
        changes.health(me, (f64::from(bot.health) / f64::from(bot.full_health)).min(1.0));

        let reported = |entity: i32| {
            let entity = u16::try_from(entity).ok()?;
            self.sources.contains_key(&entity).then(|| self.id(entity))
        };
        // Health above the full amount wears off a point at a time.
        if let Some(attacker) = reported(bot.attacker).filter(|_| before.health - bot.health > 1) {
            changes.attacked_by(me, attacker);
        }
        let quarry = target.and_then(|it| reported(it.client.into())).map(Goal::Entity);
        let own_way = command.heading(facing).map_or(Goal::None, Goal::Heading);
        changes.goal(me, quarry.unwrap_or(own_way));
    }

    fn follow_target<'a>(
        &mut self,
        line_of_fire: Option<[f64; 2]>,
        frame: &Frame<'a, impl Space>,
    ) -> Option<&'a Player> {
        let shot_at = line_of_fire.and_then(|it| aimed_at(&self.bot, it, frame.level, frame.space));
        let remembered = self.target.map(|(client, seconds)| (client, seconds + frame.seconds));
        self.target = (shot_at.map(|target| (target.client, 0.0)).or(remembered))
            .filter(|&(it, seconds)| seconds < FIGHT_SECONDS && frame.level.player(it).is_some());
        frame.level.player(self.target?.0)
    }

    fn report_sources(&mut self, frame: &Frame<impl Space>, changes: &mut Changes) {
        let bot = self.bot;
        for Source { entity, sort, marks, origin } in sources(&bot, frame.level) {
            let Some(kind) = frame.vocabulary.kind(sort) else { continue };
            let id = id(bot.client, entity);
            // The game gives the numbers of dropped items to others.
            let told = self.sources.get_mut(&entity).filter(|told| told.sort == sort);
            let is_due = (frame.number + u64::from(entity)).is_multiple_of(FRAMES_PER_SURVEY);
            let is_in_reach = if self.is_new || is_due {
                length(offset(bot.origin, origin)) < RANGE
                    && frame.space.has_way(bot.origin, origin)
            } else {
                told.is_some()
            };
            match told {
                _ if !is_in_reach => {}
                Some(told) => {
                    changes.update(id, flat(origin));
                    frame.vocabulary.retag(changes, id, told.marks, marks);
                    (told.marks, told.frame) = (marks, frame.number);
                }
                None => {
                    let told = Told { sort, marks, frame: frame.number };
                    if self.sources.insert(entity, told).is_some() {
                        changes.despawn(id);
                    }
                    changes.spawn(id, kind, flat(origin));
                    changes.layer(id, bot.client.into());
                    frame.vocabulary.retag(changes, id, Marks::default(), marks);
                }
            }
        }
        self.sources.retain(|&entity, told| {
            let is_gone = told.frame != frame.number;
            if is_gone {
                changes.despawn(id(bot.client, entity));
            }
            !is_gone
        });
    }
}

fn sources<'a>(bot: &'a Player, level: &'a Level) -> impl Iterator<Item = Source> + 'a {
    let others = level.players.iter().filter(|it| it.client != bot.client && !it.is_invisible);
    let others = others.map(|other| Source {
        entity: other.client.into(),
        sort: if other.is_enemy_of(bot) { Sort::Enemy } else { Sort::Ally },
        marks: Marks::of_player(other),
        origin: other.origin,
    });
    others.chain(level.items.iter().map(|item| {
        let (sort, marks) = appraise(item.pickup, bot);
        Source {
            entity: item.entity,
            sort,
            marks,
            origin: raised(item.origin, ITEM_TO_PLAYER_HEIGHT),
        }
    }))
}
