//! What a player has learnt.

use serde::{Deserialize, Serialize};

use crate::game::point::Cell;

const ROOMS_REMEMBERED: usize = 12;

/// A room, by its column and row in the whole realm.
pub type Room = [u16; 2];

/// A player's long-term memory. It outlasts death, and goes along to other subworlds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Memory {
    /// The rooms that it has been in or has given up on, latest first.
    rooms: [Option<Room>; ROOMS_REMEMBERED],
    /// Where it last died.
    pub grave: Option<Room>,
    /// The player who last killed it, until that is avenged.
    pub foe: Option<u32>,
    /// Whom it last talked to.
    pub friend: Option<u32>,
    /// Where in this subworld it last saw an item that it had no room for.
    pub cache: Option<Cell>,
}

impl Memory {
    /// Notes a visit, and returns whether the room seemed new.
    pub fn visit(&mut self, room: Room) -> bool {
        let age = self.age(room);
        self.rooms[..=age.min(ROOMS_REMEMBERED - 1)].rotate_right(1);
        self.rooms[0] = Some(room);
        age == ROOMS_REMEMBERED
    }

    /// How many other rooms it has visited since this one. All new rooms are equally old.
    pub fn age(&self, room: Room) -> usize {
        self.rooms.iter().position(|&known| known == Some(room)).unwrap_or(ROOMS_REMEMBERED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_longest_unvisited_is_forgotten_first() {
        let mut memory = Memory::default();
        assert!((0..ROOMS_REMEMBERED as u16).all(|column| memory.visit([column, 0])));
        assert!(!memory.visit([0, 0]));
        assert!(memory.visit([0, 1]));
        assert_eq!([0, 1, 2].map(|column| memory.age([column, 0])), [1, 12, 11]);
    }
}
