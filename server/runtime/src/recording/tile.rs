//! One tile of a level as recordings store it: by what it means, and not as the engine packs it.

use std::error::Error;
use std::iter::repeat_n;
use std::sync::Arc;

use npcgrid_engine::ground::{ground_numbered, number_of};
use npcgrid_engine::position::Height;
use npcgrid_engine::rules::WorldRules;
use npcgrid_engine::terrain::{Heightfield, Span, Stack, cells_of, tiles_of};
use npcgrid_protocol::Cell;
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};
use serde::{Deserialize, Serialize};

use super::terrain::NamedCells;
use crate::{Ground, Level, Map};

const SIDE: u32 = TILE_SIDE as u32;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum StoredTile {
    Flat(NamedCells),
    Baked {
        /// Row by row: how many cells in a run are alike, and how many spans each of them has.
        runs: Vec<(u16, u8)>,
        /// Those of one cell of each run, from the lowest up.
        spans: Vec<StoredSpan>,
    },
}

/// Its heights are differences, which take few bytes.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredSpan {
    /// From the floor of the span that is stored before it.
    rise: i32,
    /// Up to its ceiling, or zero under the sky.
    room: u32,
    slack: u32,
    /// One more than the ground's number, or zero where no body can stand.
    ground: u8,
}

impl StoredTile {
    pub(crate) fn new(stack: &Stack) -> Self {
        if stack.first().relief().is_some() {
            return Self::baked(stack);
        }
        let ground = |x, y| stack.first().ground(Cell::new(x as i32, y as i32));
        let map = Map::from_fn(SIDE, SIDE, |x, y| ground(x, y).unwrap_or(Ground::Blocked));
        Self::Flat(NamedCells::new(&map.expect("a tile is no larger than a map may be")))
    }

    fn baked(stack: &Stack) -> Self {
        let (mut runs, mut spans) = (Vec::<(u16, u8)>::new(), Vec::new());
        let (mut column, mut previous, mut floor) = (Vec::new(), Vec::new(), Height(0));
        for cell in cells_of(TileAt::default()).cells() {
            column.clear();
            column.extend(stack.spans(cell));
            column.sort_unstable_by_key(|span| span.floor);
            match runs.last_mut() {
                Some((cells, _)) if column == previous => *cells += 1,
                _ => {
                    runs.push((1, column.len() as u8));
                    spans.extend(column.iter().map(|span| StoredSpan::new(span, &mut floor)));
                    std::mem::swap(&mut column, &mut previous);
                }
            }
        }
        Self::Baked { runs, spans }
    }

    /// Equal spans are cut into equal sheets, so this is the very tile that was stored.
    pub(crate) fn into_stack(self, world: &WorldRules) -> Result<Arc<Stack>, Box<dyn Error>> {
        let (runs, spans) = match self {
            Self::Baked { runs, spans } => (runs, spans),
            Self::Flat(cells) => {
                let map = cells.into_map()?;
                if [map.width(), map.height()] != [SIDE; 2] {
                    return Err("it has a tile of the wrong size".into());
                }
                return Ok(Arc::clone(tiles_of(&Level::from(&map)).stack(TileAt::default())));
            }
        };
        let mut floor = Height(0);
        let spans = Vec::from_iter(spans.iter().map(|span| span.span(&mut floor)));
        let (mut rest, mut columns) = (&spans[..], Vec::new());
        for (cells, count) in runs {
            let column = rest.split_off(..count.into()).ok_or("it has a tile that lacks spans")?;
            columns.extend(repeat_n(column, cells.into()));
            if columns.len() > (SIDE * SIDE) as usize {
                break;
            }
        }
        if columns.len() != (SIDE * SIDE) as usize || !rest.is_empty() {
            return Err("it has a tile of the wrong size".into());
        }
        let mut columns = columns.into_iter();
        let field = Heightfield::from_fn(|_, spans| spans.extend(columns.next().unwrap_or(&[])))?;
        Ok(Arc::new(field.into_stack(world)))
    }
}

impl StoredSpan {
    fn new(&Span { floor, ceiling, slack, ground }: &Span, last_floor: &mut Height) -> Self {
        Self {
            rise: floor.0 - std::mem::replace(last_floor, floor).0,
            room: if ceiling == Span::SKY { 0 } else { ceiling.0.abs_diff(floor.0) },
            slack: slack.0.unsigned_abs(),
            ground: ground.map_or(0, |ground| number_of(ground) + 1),
        }
    }

    /// Heights that no level has stay out of range, for the heightfield to refuse.
    fn span(&self, floor: &mut Height) -> Span {
        floor.0 = floor.0.saturating_add(self.rise);
        let ceiling = Height(floor.0.saturating_add_unsigned(self.room));
        Span {
            floor: *floor,
            ceiling: if self.room == 0 { Span::SKY } else { ceiling },
            slack: Height(0_i32.saturating_add_unsigned(self.slack)),
            ground: self.ground.checked_sub(1).map(ground_numbered),
        }
    }
}
