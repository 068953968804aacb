//! Starts and goals whose shortest way is known: from a Moving AI `.scen` file, or by search.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use pathfinding::directed::dijkstra::dijkstra_reach;

use crate::game::point::{Cell, centre_of, distance};
use crate::game::{Terrain, steps_from};
use crate::{Random, text};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// The costs of a straight and a diagonal step, which are 1 : √2 to seven digits.
const STEP_COSTS: [u32; 2] = [2378, 3363];
/// Files round their lengths to two places or more.
const ROUNDING_METRES: f64 = 0.01;

/// A start, a goal, and the way between them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trip {
    /// Where it starts.
    pub start: Cell,
    /// Where it ends.
    pub goal: Cell,
    /// The shortest way by steps in eight directions that cut no corner. A body that moves freely
    /// may beat it.
    pub optimum_metres: f64,
}

impl Trip {
    /// Reads a `.scen` file for `terrain`, as [`parse_all`](Self::parse_all) does.
    pub fn load_all(path: &Path, terrain: &Terrain) -> Result<Vec<Self>> {
        let read = text::read(path, MAX_FILE_BYTES).and_then(|it| Self::parse_all(&it, terrain));
        read.with_context(|| format!("cannot read trips from {}", path.display()))
    }

    /// Reads `version 1` or `version 1.0`, and then a row for each trip, parted by tabs or spaces.
    /// Blank lines are skipped, and so are trips that end where they start.
    pub fn parse_all(text: &str, terrain: &Terrain) -> Result<Vec<Self>> {
        let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace())).zip(1..);
        let mut lines = lines.filter(|(words, _)| !words.is_empty());
        let (header, number) = lines.next().context("it is empty")?;
        ensure!(
            matches!(header[..], [word, "1" | "1.0"] if word.eq_ignore_ascii_case("version")),
            "line {number}: expected `version 1`"
        );
        let row = |(words, number): (Vec<_>, usize)| {
            Self::of_row(&words, terrain).with_context(|| format!("line {number}"))
        };
        let mut trips = lines.map(row).collect::<Result<Vec<_>>>()?;
        trips.retain(|trip| trip.start != trip.goal);
        ensure!(!trips.is_empty(), "it lists no trip");
        Ok(trips)
    }

    /// The map's name may hold spaces, so the columns count from the end.
    fn of_row(words: &[&str], terrain: &Terrain) -> Result<Self> {
        let [_bucket, _map, .., width, height, start_x, start_y, goal_x, goal_y, length] = *words
        else {
            bail!(
                "expected 9 columns (bucket, map, width, height, start x and y, goal x and y, \
                 length), not {}",
                words.len()
            );
        };
        let pair = |name: &str, x: &str, y: &str| {
            let pair = x.parse().ok().zip(y.parse().ok()).map(Cell::from);
            pair.with_context(|| format!("the {name} is not two whole numbers"))
        };
        let (size, actual) = (pair("map's size", width, height)?, terrain.size());
        ensure!(size == actual, "the map's size is {actual:?}, not {size:?}");
        let (start, goal) = (pair("start", start_x, start_y)?, pair("goal", goal_x, goal_y)?);
        for (name, cell) in [("start", start), ("goal", goal)] {
            ensure!(terrain.is_open(cell), "the {name} {cell:?} is not an open cell");
        }
        let least = distance(centre_of(start), centre_of(goal));
        let most = 2.0 * f64::from(size[0]) * f64::from(size[1]);
        let optimum_metres = (length.parse().ok())
            .filter(|metres| (least - ROUNDING_METRES..=most).contains(metres))
            .with_context(|| format!("the length is not a number from {least:.2} to {most}"))?;
        Ok(Self { start, goal, optimum_metres })
    }

    /// The trip from `start` to every other cell that can be reached from it, shortest first.
    pub fn all_from(terrain: &Terrain, start: Cell) -> impl Iterator<Item = Self> {
        let reached = dijkstra_reach(&start, |&cell| steps_from(Some(terrain), cell, STEP_COSTS));
        reached.skip(1).map(move |cell| {
            let optimum_metres = f64::from(cell.total_cost) / f64::from(STEP_COSTS[0]);
            Self { start, goal: cell.node, optimum_metres }
        })
    }

    /// Sorts `trips` by length into `count` equal groups and draws one from each, or gives all of
    /// them if there are no more than that.
    pub fn spread(mut trips: Vec<Self>, count: usize, random: &mut Random) -> Vec<Self> {
        trips.sort_by(|a, b| a.optimum_metres.total_cmp(&b.optimum_metres));
        let count = count.min(trips.len());
        let bound = |group| group * trips.len() / count;
        (0..count).map(|group| *random.pick(&trips[bound(group)..bound(group + 1)])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four columns and three rows, with a wall that hangs from the top of the third column.
    fn terrain() -> Terrain {
        Terrain::from_fn([4, 3], |[x, y]| x != 2 || y == 2)
    }

    #[test]
    fn both_forms_of_the_file_read_alike() {
        for text in [
            "version 1\n0\tmaps/a.map\t4\t3\t0\t0\t3\t0\t6.41\n\n\n",
            "\nVersion 1.0\r\n\r\n1 my maps/a.map 4 3 0 0 3 0 6.410\r\n0 a.map 4 3 1 1 1 1 0",
        ] {
            let expected = Trip { start: [0, 0], goal: [3, 0], optimum_metres: 6.41 };
            assert_eq!(Trip::parse_all(text, &terrain()).unwrap(), [expected]);
        }
    }

    #[test]
    fn a_faulty_row_is_named_with_its_line() {
        let error = |text: &str| format!("{:#}", Trip::parse_all(text, &terrain()).unwrap_err());
        for (row, cause) in [
            ("4 3 0 0 3 0", "expected 9 columns"),
            ("3 4 0 0 3 0 6.41", "the map's size is [4, 3], not [3, 4]"),
            ("4 3 0 0.5 3 0 6.41", "the start is not two whole numbers"),
            ("4 3 0 0 2 0 6.41", "the goal [2, 0] is not an open cell"),
            ("4 3 -1 0 3 0 6.41", "the start [-1, 0] is not an open cell"),
            ("4 3 0 0 3 0 6,41", "the length is not a number"),
            ("4 3 0 0 3 0 0", "the length is not a number from 3.00 to 24"),
            ("4 3 0 0 3 0 NaN", "the length is not a number"),
        ] {
            let error = error(&format!("version 1\n\n0 a.map {row}\n"));
            assert!(error.starts_with(&format!("line 3: {cause}")), "{error}");
        }
        assert_eq!(error("version 2\n"), "line 1: expected `version 1`");
        assert_eq!(error("version 1\n"), "it lists no trip");
    }

    #[test]
    fn the_search_cuts_no_corner() {
        let longest = Trip::all_from(&terrain(), [0, 0]).last().unwrap();
        assert_eq!(longest.goal, [3, 0]);
        assert!((longest.optimum_metres - 5.0 - 2.0_f64.sqrt()).abs() < 1e-6);
    }

    #[test]
    fn a_spread_takes_one_trip_from_each_band_of_lengths() {
        let trip = |metres| Trip { start: [0, 0], goal: [1, 0], optimum_metres: f64::from(metres) };
        let trips = Vec::from_iter((0..50).rev().map(trip));
        let spread = |count| Trip::spread(trips.clone(), count, &mut Random::new(1));
        assert!(spread(5).iter().map(|trip| trip.optimum_metres as u32 / 10).eq(0..5));
        assert!(spread(200).into_iter().eq((0..50).map(trip)));
    }

    #[test]
    #[ignore = "needs NPCGRID_DATA"]
    fn the_search_finds_the_lengths_that_moving_ai_lists() -> Result<()> {
        let data = std::env::var_os(crate::studies::runner::DATA_VARIABLE).unwrap();
        let terrain = Terrain::load(&Path::new(&data).join("maps/den312d.map"))?;
        for listed in Trip::load_all(&Path::new(&data).join("maps/den312d.map.scen"), &terrain)? {
            let found = Trip::all_from(&terrain, listed.start).find(|it| it.goal == listed.goal);
            assert!((found.unwrap().optimum_metres - listed.optimum_metres).abs() < 1e-3);
        }
        Ok(())
    }
}
