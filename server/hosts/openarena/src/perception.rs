//! The world as one bot has it, reported to npcgrid.
//!
//! Each bot has a layer to itself, which holds only what it could run straight to. That keeps a
//! flat field from pulling it at what lies behind a wall, on another floor or across lava.

use std::collections::BTreeMap;

use npcgrid::{Changes, Goal};

use crate::collision::CollisionModel;
use crate::command::Command;
use crate::geometry::{Point, flat, length, offset, raised};
use crate::kinds::{Category, KindTable, TagSet, classify};
use crate::level::{ENTITIES, Level, Player};
use crate::target::aimed_at;

/// The way to each source is traced once in so many frames.
const FRAMES_PER_TRACE: u64 = 8;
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
    pub collision: &'a S,
    pub kinds: &'a KindTable,
}

/// Something that may pull a bot.
struct Source {
    entity: u16,
    category: Category,
    tags: TagSet,
    /// Where the bot would stand to touch it.
    origin: Point,
}

/// What npcgrid has been told of a source.
#[derive(Debug)]
struct Reported {
    category: Category,
    tags: TagSet,
    frame: u64,
}

/// One life of one bot.
#[derive(Debug)]
pub struct Perception {
    /// The bot as it was on the last frame.
    bot: Player,
    tags: TagSet,
    sources: BTreeMap<u16, Reported>,
    /// Whom it fired at last, and how long ago.
    target: Option<(u8, f64)>,
    is_new: bool,
}

/// npcgrid's id for an entity on the layer of the bot `client`.
pub fn id(client: u8, entity: u16) -> u64 {
    u64::from(client) * ENTITIES as u64 + u64::from(entity)
}

impl Perception {
    pub fn open(bot: &Player, kinds: &KindTable, changes: &mut Changes) -> Self {
        let me = id(bot.client, bot.client.into());
        changes.spawn(me, kinds.bot, flat(bot.origin));
        changes.layer(me, bot.client.into());
        let (tags, sources, target) = Default::default();
        Self { bot: *bot, tags, sources, target, is_new: true }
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
        frame: &Frame<impl CollisionModel>,
        changes: &mut Changes,
    ) {
        let before = std::mem::replace(&mut self.bot, *bot);
        self.report_sources(frame, changes);
        self.is_new = false;

        let (me, facing) = (self.id(bot.client), command.facing(bot.yaw_offset));
        let target = self.follow_target(command.fires().then_some(facing), frame);
        let is_close = target.is_some_and(|it| length(offset(bot.origin, it.origin)) < CLOSE_RANGE);
        let tags = TagSet::of_player(bot).with(TagSet::FIGHTING, target.is_some());
        let tags = tags.with(TagSet::CLOSE, is_close);
        frame.kinds.retag(changes, me, std::mem::replace(&mut self.tags, tags), tags);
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
        let chase = target.and_then(|it| reported(it.client.into())).map(Goal::Entity);
        let own_way = command.heading(facing).map_or(Goal::None, Goal::Heading);
        changes.goal(me, chase.unwrap_or(own_way));
    }

    fn follow_target<'a>(
        &mut self,
        line_of_fire: Option<[f64; 2]>,
        frame: &Frame<'a, impl CollisionModel>,
    ) -> Option<&'a Player> {
        let shot_at =
            line_of_fire.and_then(|it| aimed_at(&self.bot, it, frame.level, frame.collision));
        let remembered = self.target.map(|(client, seconds)| (client, seconds + frame.seconds));
        self.target = (shot_at.map(|target| (target.client, 0.0)).or(remembered))
            .filter(|&(it, seconds)| seconds < FIGHT_SECONDS && frame.level.player(it).is_some());
        frame.level.player(self.target?.0)
    }

    fn report_sources(&mut self, frame: &Frame<impl CollisionModel>, changes: &mut Changes) {
        let bot = self.bot;
        for Source { entity, category, tags, origin } in sources(&bot, frame.level) {
            let Some(kind) = frame.kinds.kind(category) else { continue };
            let id = id(bot.client, entity);
            // The game gives the numbers of dropped items to others.
            let known = self.sources.get_mut(&entity).filter(|known| known.category == category);
            let is_due = (frame.number + u64::from(entity)).is_multiple_of(FRAMES_PER_TRACE);
            let is_in_reach = if self.is_new || is_due {
                length(offset(bot.origin, origin)) < RANGE
                    && frame.collision.has_clear_path(bot.origin, origin)
            } else {
                known.is_some()
            };
            match known {
                _ if !is_in_reach => {}
                Some(known) => {
                    changes.update(id, flat(origin));
                    frame.kinds.retag(changes, id, known.tags, tags);
                    (known.tags, known.frame) = (tags, frame.number);
                }
                None => {
                    let known = Reported { category, tags, frame: frame.number };
                    if self.sources.insert(entity, known).is_some() {
                        changes.despawn(id);
                    }
                    changes.spawn(id, kind, flat(origin));
                    changes.layer(id, bot.client.into());
                    frame.kinds.retag(changes, id, TagSet::default(), tags);
                }
            }
        }
        self.sources.retain(|&entity, known| {
            let is_gone = known.frame != frame.number;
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
        category: if other.is_enemy_of(bot) { Category::Enemy } else { Category::Ally },
        tags: TagSet::of_player(other),
        origin: other.origin,
    });
    others.chain(level.items.iter().map(|item| {
        let (category, tags) = classify(item.pickup, bot);
        Source {
            entity: item.entity,
            category,
            tags,
            origin: raised(item.origin, ITEM_TO_PLAYER_HEIGHT),
        }
    }))
}
