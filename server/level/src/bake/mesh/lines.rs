//! Walls that lie just on a line of the grid. Each takes one of the two cells beside it.

use super::fragment::{Fragment, Kind};
use super::triangle::{Incline, Triangle};
use crate::bake::columns::SIDE;
use crate::bake::recipe::Recipe;

/// How near to the top of a wall a face must be to be its lid.
const LID_METRES: f64 = 0.02;

/// Gives each wall on a line to the cell that can best spare itself. `fragments` are sorted by cell
/// and then by height, and this leaves them unsorted if it returns true.
pub(super) fn settle(fragments: &mut [Fragment], triangles: &[Triangle], recipe: &Recipe) -> bool {
    let mut on_lines = Vec::from_iter(
        (0..fragments.len()).filter(|&index| matches!(fragments[index].kind, Kind::OnLine(_))),
    );
    on_lines.sort_by_key(|&index| (fragments[index].cell, fragments[index].kind));
    let mut moves = Vec::new();
    let line_of = |&index: &usize| (fragments[index].cell, fragments[index].kind);
    for line in on_lines.chunk_by(|a, b| line_of(a) == line_of(b)) {
        let (after, axis) =
            (line_of(&line[0]).0, usize::from(line_of(&line[0]).1 != Kind::OnLine(0)));
        // The first cells of the margin have none before them, and nothing depends on them.
        let Some(before) = after.checked_sub([1, SIDE as u16][axis]) else { continue };
        let columns = [before, after].map(|cell| {
            let start = fragments.partition_point(|it| it.cell < cell);
            Faces::new(
                &fragments[start..fragments.partition_point(|it| it.cell <= cell)],
                triangles,
            )
        });
        let mut rest = line;
        while let Some(&first) = rest.first() {
            let (low, mut high, mut facing, mut count) = (fragments[first].low, f64::MIN, 0.0, 0);
            while let Some(next) = rest.get(count).map(|&index| &fragments[index])
                && (count == 0 || next.low <= high)
            {
                high = high.max(next.high);
                facing += triangles[next.triangle as usize].normal[axis].signum();
                count += 1;
            }
            // A cell with no floor at the wall's foot loses nothing, and one under its lid is the
            // inside of a box or of a stair. Failing both, the wall has its back to the cell.
            let [ours, theirs] = columns.each_ref().map(|faces| {
                let has_floor = faces.meet(low - recipe.climb, high - LID_METRES);
                (!has_floor, faces.meet(high - LID_METRES, high + LID_METRES))
            });
            if ours > theirs || (ours == theirs && facing > 0.0) {
                moves.extend(rest[..count].iter().map(|&index| (index, before, axis)));
            }
            rest = &rest[count..];
        }
    }
    on_lines.iter().for_each(|&index| fragments[index].kind = Kind::Part);
    for &(index, cell, axis) in &moves {
        fragments[index].cell = cell;
        fragments[index].peak[axis] = 1.0;
    }
    !moves.is_empty()
}

/// The fragments of a cell that are not upright, from the lowest up: where each starts, and how high
/// it or any before it reaches.
struct Faces(Vec<[f64; 2]>);

impl Faces {
    fn new(column: &[Fragment], triangles: &[Triangle]) -> Self {
        let is_face = |it: &&Fragment| {
            it.is_solid() && triangles[it.triangle as usize].incline != Incline::Upright
        };
        let reaches = column.iter().filter(is_face).scan(f64::MIN, |high, face| {
            *high = face.high.max(*high);
            Some([face.low, *high])
        });
        Self(reaches.collect())
    }

    /// Whether any of them has a point between two heights.
    fn meet(&self, least: f64, most: f64) -> bool {
        let under = &self.0[..self.0.partition_point(|&[low, _]| low <= most)];
        under.last().is_some_and(|&[_, high]| high >= least)
    }
}
