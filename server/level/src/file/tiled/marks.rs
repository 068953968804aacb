//! What layers, tiles and objects say about the cells that they lie on.

use npcgrid_engine::rules::GroundRules;
use rustc_hash::FxHashMap;
use tiled::{Properties, PropertyValue, TileId, Tileset};

use super::element::{COLLIDES, GROUND};
use crate::Ground;

const COLLISION_PREFIX: &str = "collision";
/// The most unknown grounds that are told of, and the most characters of each.
const MAX_UNKNOWN: [usize; 2] = [8, 40];

/// What one thing, or all that it lies within, says. The inner one's word counts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mark {
    /// It is on a collision layer, or has a collision shape, which no property undoes.
    is_wall: bool,
    collides: Option<bool>,
    ground: Option<Ground>,
}

impl Mark {
    pub fn within(self, outer: Self) -> Self {
        Self {
            is_wall: self.is_wall || outer.is_wall,
            collides: self.collides.or(outer.collides),
            ground: self.ground.or(outer.ground),
        }
    }

    /// What its cells become, if anything.
    pub fn ground(self) -> Option<Ground> {
        if self.is_wall || self.collides == Some(true) {
            Some(Ground::Blocked)
        } else {
            self.ground
        }
    }
}

pub(super) struct Marks<'a> {
    grounds: &'a GroundRules,
    /// By the address of the tileset.
    tiles: FxHashMap<(usize, TileId), Mark>,
    pub unknown_grounds: Vec<String>,
}

impl<'a> Marks<'a> {
    pub fn new(grounds: &'a GroundRules) -> Self {
        Self { grounds, tiles: FxHashMap::default(), unknown_grounds: Vec::new() }
    }

    pub fn of_layer(&mut self, name: &str, properties: &Properties) -> Mark {
        let start = name.get(..COLLISION_PREFIX.len());
        let is_wall = start.is_some_and(|start| start.eq_ignore_ascii_case(COLLISION_PREFIX));
        Mark { is_wall, ..self.of_properties(properties) }
    }

    pub fn of_tile(&mut self, tileset: &Tileset, id: TileId) -> Mark {
        // The tiles that the tileset does not list are all alike.
        let tile = tileset.get_tile(id);
        let key =
            (std::ptr::from_ref(tileset).addr(), if tile.is_some() { id } else { TileId::MAX });
        if let Some(&mark) = self.tiles.get(&key) {
            return mark;
        }
        let own = tile.map_or_else(Mark::default, |tile| {
            let is_wall = tile.collision.as_ref().is_some_and(|it| !it.object_data().is_empty());
            Mark { is_wall, ..self.of_properties(&tile.properties) }
        });
        let mark = own.within(self.of_properties(&tileset.properties));
        *self.tiles.entry(key).or_insert(mark)
    }

    /// Each value is text, since the screen leaves out the types.
    pub fn of_properties(&mut self, properties: &Properties) -> Mark {
        let value = |name: &str| {
            let named = properties.iter().filter(|(key, _)| key.eq_ignore_ascii_case(name));
            match named.max_by_key(|(key, _)| *key) {
                Some((_, PropertyValue::StringValue(value))) if !value.is_empty() => Some(value),
                _ => None,
            }
        };
        let is_true =
            |value: &String| ["true", "1", "yes"].iter().any(|it| value.eq_ignore_ascii_case(it));
        let ground = value(GROUND).map(|name| self.ground(name));
        Mark { is_wall: false, collides: value(COLLIDES).map(is_true), ground }
    }

    fn ground(&mut self, name: &str) -> Ground {
        self.grounds.named(name).unwrap_or_else(|| {
            let name = String::from_iter(name.chars().take(MAX_UNKNOWN[1]));
            if self.unknown_grounds.len() < MAX_UNKNOWN[0] && !self.unknown_grounds.contains(&name)
            {
                self.unknown_grounds.push(name);
            }
            Ground::Open
        })
    }
}
