//! Seeded maps of the kinds that are hard in different ways.

#[path = "dice.rs"]
mod dice;

pub use self::dice::Dice;
use super::{Cell, Ground, Map, Rect};

impl Dice {
    /// A cell of `area` that is wanted.
    pub fn cell(&mut self, area: Rect, is_wanted: impl Fn(Cell) -> bool) -> Cell {
        let mut along = |length: u64| self.below(length as u32) as i32;
        let cell = || area.min.shifted(along(area.width()), along(area.height()));
        std::iter::repeat_with(cell).take(100_000).find(|&cell| is_wanted(cell)).unwrap()
    }
}

pub fn area_of(map: &Map, origin: Cell) -> Rect {
    Rect { min: origin, max: origin.shifted(map.width() as i32 - 1, map.height() as i32 - 1) }
}

fn square(side: u32, mut is_wall: impl FnMut(u32, u32) -> bool) -> Map {
    Map::from_fn(side, side, |x, y| if is_wall(x, y) { Ground::Blocked } else { Ground::Open })
        .unwrap()
}

pub fn noise(side: u32, walls_per_thousand: u32, dice: &mut Dice) -> Map {
    square(side, |_, _| dice.below(1000) < walls_per_thousand)
}

/// Square rooms. Four walls in five have a door, three cells wide.
pub fn rooms(side: u32, room: u32, dice: &mut Dice) -> Map {
    let count = side.div_ceil(room);
    let mut door = |_| (dice.below(5) > 0).then(|| 1 + dice.below(room - 3));
    let doors: Vec<[Option<u32>; 2]> = (0..count * count).map(|_| [0, 1].map(&mut door)).collect();
    square(side, |x, y| {
        let [north, west] = doors[(y / room * count + x / room) as usize];
        let is_shut =
            |door: Option<u32>, at| door.is_none_or(|door| !(door..door + 3).contains(&at));
        (y % room == 0 && is_shut(north, x % room)) || (x % room == 0 && is_shut(west, y % room))
    })
}

/// A maze with one way between any two places, whose walls and corridors are `width` cells wide.
pub fn maze(side: u32, width: u32, dice: &mut Dice) -> Map {
    let count = (side / width) as i32;
    let inside = Rect { min: Cell::new(0, 0), max: Cell::new(count - 1, count - 1) };
    let index = |at: Cell| (at.y * count + at.x) as usize;
    let mut is_dug = vec![false; (count * count) as usize];
    let mut faces = vec![(inside.min, inside.min)];
    while !faces.is_empty() {
        // Mostly the newest face, for long corridors, and now and then any, for branches.
        let choice = if dice.below(50) == 0 { faces.len() } else { faces.len().min(3) };
        let (wall, at) = faces.swap_remove(faces.len() - 1 - dice.below(choice as u32) as usize);
        if !std::mem::replace(&mut is_dug[index(at)], true) {
            is_dug[index(wall)] = true;
            let steps = [(1, 0), (0, 1), (-1, 0), (0, -1)];
            let beyond = steps.map(|(x, y)| (at.shifted(x, y), at.shifted(2 * x, 2 * y)));
            faces.extend(
                beyond.iter().filter(|&&(_, to)| inside.contains(to) && !is_dug[index(to)]),
            );
        }
    }
    square(count as u32 * width, |x, y| !is_dug[(y / width * count as u32 + x / width) as usize])
}
