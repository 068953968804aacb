//! What searches need to know of a sheet, worked out when one first enters it.

use npcgrid_protocol::route::Sheet;
use npcgrid_protocol::tile::TILE_SIDE;

pub const SIDE: usize = TILE_SIDE as usize;

type Lines = [u64; SIDE];
/// The rows of a tile, between the nearest rows of its two neighbours.
type Tall = [u64; SIDE + 2];
/// The sheets of one index in three columns of three tiles.
type Round<'a> = [[&'a Sheet; 3]; 3];

#[derive(Debug, Clone)]
pub struct Marks {
    /// For each [`heading`], the cells of each line at which a straight run must stop: walls, starts,
    /// special cells, and cells beside which a wall has just ended.
    pub stops: [Lines; 4],
    /// The cells of each row at which a taut route can bend.
    pub corners: Lines,
    /// The cells that have a seam or another weight among the nine round them.
    pub special: Lines,
    /// Those that have neither, and no wall.
    pub roomy: Lines,
}

impl Marks {
    pub const SOLID: Self = Self {
        stops: [[u64::MAX; SIDE]; 4],
        corners: [0; SIDE],
        special: [0; SIDE],
        roomy: [0; SIDE],
    };

    /// Those of the middle sheet.
    pub fn of(round: &Round) -> Self {
        let [west, here, east] = shifted(round, |sheet, y| sheet.solid.rows[y]);
        let mut marks = Self { special: special(round), ..Self::SOLID };
        let Self { stops: [eastward, westward, southward, northward], corners, special, roomy } =
            &mut marks;
        for row in 0..SIDE {
            let (north, y, south) = (row, row + 1, row + 2);
            let past_west_wall = west[north] & !here[north] | west[south] & !here[south];
            let past_east_wall = east[north] & !here[north] | east[south] & !here[south];
            let always = here[y] | special[row];
            eastward[row] = always | past_west_wall;
            westward[row] = always | past_east_wall;
            southward[row] = always | west[north] & !west[y] | east[north] & !east[y];
            northward[row] = always | west[south] & !west[y] | east[south] & !east[y];
            corners[row] = !here[y] & (past_west_wall & !west[y] | past_east_wall & !east[y]);
            let walls = here[north] | here[south] | west[y] | east[y];
            roomy[row] = !(always | walls | past_west_wall | past_east_wall);
        }
        transpose(southward);
        transpose(northward);
        marks
    }
}

fn special(round: &Round) -> Lines {
    if round.as_flattened().iter().all(|sheet| sheet.is_plain()) {
        return [0; SIDE];
    }
    let (middle, mut special) = (round[1][1], grown(round, Sheet::seam_row));
    let has_weights = round.as_flattened().iter().any(|sheet| !sheet.grounds.is_empty());
    for weight in middle.weights().filter(|_| has_weights) {
        let others = grown(round, |sheet, y| !(sheet.solid.rows[y] | sheet.row_of(weight, y)));
        (0..SIDE).for_each(|y| special[y] |= others[y] & middle.row_of(weight, y));
    }
    special
}

/// The cells that are set in a plane, or beside one that is.
fn grown(round: &Round, row: impl Fn(&Sheet, usize) -> u64) -> Lines {
    let [west, here, east] = shifted(round, row);
    std::array::from_fn(|y| (y..y + 3).fold(0, |all, y| all | west[y] | here[y] | east[y]))
}

/// For each cell, the bit of a plane in the cell to the west, in itself, and in that to the east.
#[inline]
fn shifted(round: &Round, row: impl Fn(&Sheet, usize) -> u64) -> [Tall; 3] {
    let [west, here, east] = round.map(|[north, middle, south]| {
        let mut rows: Tall = [0; SIDE + 2];
        (0..SIDE).for_each(|y| rows[y + 1] = row(middle, y));
        (rows[0], rows[SIDE + 1]) = (row(north, SIDE - 1), row(south, 0));
        rows
    });
    let from_west = std::array::from_fn(|y| here[y] << 1 | west[y] >> 63);
    [from_west, here, std::array::from_fn(|y| here[y] >> 1 | east[y] << 63)]
}

/// East, west, south and north are 0 to 3.
#[inline(always)]
pub fn heading(dx: i32, dy: i32) -> usize {
    2 * usize::from(dy != 0) + usize::from(dx + dy < 0)
}

/// Turns rows into columns, by swapping ever smaller blocks across the diagonal.
fn transpose(lines: &mut Lines) {
    #[inline(always)]
    fn swap_blocks<const WIDTH: usize>(lines: &mut Lines) {
        let low_blocks = u64::MAX / ((1 << WIDTH) + 1);
        for band in lines.chunks_exact_mut(2 * WIDTH) {
            let (upper, lower) = band.split_at_mut(WIDTH);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> WIDTH ^ *lower) & low_blocks;
                *upper ^= difference << WIDTH;
                *lower ^= difference;
            }
        }
    }
    swap_blocks::<32>(lines);
    swap_blocks::<16>(lines);
    swap_blocks::<8>(lines);
    swap_blocks::<4>(lines);
    swap_blocks::<2>(lines);
    swap_blocks::<1>(lines);
}
