//! Maps, as Moving AI text and as the words of a recording, into the engine's terrain.

use npcgrid_engine::terrain::{Ground, Map, Terrain, map_of_words, words_of};
use npcgrid_protocol::Cell;

use crate::maps::{Dice, area_of, maze, noise, rooms};

/// A map is refused in one printable line, or reads back as written and is laid cell for cell.
pub fn check(input: &[u8]) -> bool {
    let parsed = Map::parse(input);
    match &parsed {
        Ok(map) => {
            assert!((map.width() * map.height()) as usize <= input.len());
            assert_eq!(Map::parse(text_of(map).as_bytes()), parsed);
            check_laying(map, Cell::new(input.len() as i32 % 131 - 65, -3));
        }
        Err(error) => {
            let message = error.to_string();
            assert!(message.len() < 600 && !message.contains(char::is_control), "{message:?}");
        }
    }
    let recorded = from_recording(input);
    if let Some((map, origin)) = &recorded {
        check_laying(map, *origin);
    }
    parsed.is_ok() || recorded.is_some()
}

/// Generated maps, saved in each way that is allowed.
pub fn seeds() -> Vec<Vec<u8>> {
    let dice = &mut Dice::new(0);
    let mut seeds = Vec::new();
    for map in [noise(3, 400, dice), maze(9, 1, dice), rooms(66, 8, dice)] {
        let text = text_of(&map);
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n").to_uppercase());
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            seeds.push(marked.encode_utf16().flat_map(unit).collect());
        }
        let head = [map.width(), map.height(), 61, -70_i32 as u32].map(u32::to_le_bytes);
        let words = words_of(&map).as_flattened().iter().flat_map(|word| word.to_le_bytes());
        seeds.push(head.into_iter().flatten().chain(words).collect());
        seeds.extend([text, marked].map(String::into_bytes));
    }
    seeds
}

/// A width, a height and an origin, then the words.
fn from_recording(input: &[u8]) -> Option<(Map, Cell)> {
    let (head, words) = input.split_at_checked(16)?;
    let [width, height, x, y] = [0, 1, 2, 3].map(|i| u32::from_le_bytes(head.as_chunks().0[i]));
    let pairs = words.as_chunks().0.as_chunks().0.iter().map(|pair| pair.map(u64::from_le_bytes));
    Some((
        map_of_words([width, height], pairs.collect(), Vec::new()).ok()?,
        Cell::new(x as i32, y as i32),
    ))
}

/// Lays `map` as a whole layer and as a patch on an open one, and looks at and round each.
fn check_laying(map: &Map, origin: Cell) {
    let mut terrain = Terrain::default();
    terrain.set_level(0, &map.into()).expect("one map is within the limits");
    let patch = terrain.edit(1, origin, map).ok().map(|_| (1, origin, Ground::Open));
    let area = area_of(map, Cell::default());
    for (layer, origin, outside) in [(0, area.min, Ground::Blocked)].into_iter().chain(patch) {
        for cell @ Cell { x, y } in area.grown(2).cells() {
            let want = if area.contains(cell) { map.ground(x as u32, y as u32) } else { outside };
            let laid = terrain.layer(layer).map(|floor| {
                floor.ground_at(floor.position(origin.shifted(x, y), Default::default()))
            });
            assert_eq!(laid.unwrap_or(Ground::Open), want, "{cell:?} of layer {layer}");
        }
    }
}

fn text_of(map: &Map) -> String {
    let mut text = format!("type octile\nheight {}\nwidth {}\nmap\n", map.height(), map.width());
    for y in 0..map.height() {
        let symbol = |x| if map.ground(x, y) == Ground::Open { '.' } else { '@' };
        text.extend((0..map.width()).map(symbol).chain(['\n']));
    }
    text
}
