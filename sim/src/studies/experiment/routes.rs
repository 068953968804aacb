//! Whether NPCs find their way through real maps, and how short that way is.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};

use super::{server_behind, state_name};
use crate::Random;
use crate::game::scenario::{Journey, Trip};
use crate::game::{Terrain, dungeon};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, Sweep};

pub(super) const STUDY: Study = Study {
    name: "routes",
    title: "Lone NPCs' paths against the shortest ones, at a 0.5 s round trip",
    measure,
};

const ROUND_TRIP_SECONDS: f64 = 0.5;
/// A generated dungeon has trips from this many cells to all others.
const GENERATED_STARTS: usize = 10;
const WORST_LISTED: usize = 12;

/// A map with its trips.
struct MapTrips {
    name: String,
    terrain: Terrain,
    trips: Vec<Trip>,
}

impl fmt::Debug for MapTrips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl MapTrips {
    /// Every `NAME.map` in `folder`, with its `NAME.map.scen`.
    fn load_all(folder: &Path) -> Result<Vec<Self>> {
        let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>();
        let mut maps: Vec<_> =
            list().with_context(|| format!("cannot list {}", folder.display()))?;
        maps.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("map")));
        maps.sort();
        ensure!(!maps.is_empty(), "there is no .map file in {}", folder.display());
        maps.iter().map(|path| Self::load(path)).collect()
    }

    fn load(path: &Path) -> Result<Self> {
        let (terrain, mut scen) = (Terrain::load(path)?, path.as_os_str().to_owned());
        scen.push(".scen");
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let trips = Trip::load_all(scen.as_ref(), &terrain)?;
        Ok(Self { name: name.replace(char::is_control, "?"), terrain, trips })
    }

    /// The same dungeon in every run, as a map from a file would be.
    fn generate(rooms_across: u8) -> Self {
        let mut random = Random::new(rooms_across.into());
        let terrain = dungeon(rooms_across, &mut random);
        let ground = terrain.main_region();
        let starts = (0..GENERATED_STARTS).map(|_| *random.pick(&ground));
        let trips = starts.flat_map(|start| Trip::all_from(&terrain, start)).collect();
        Self { name: format!("{rooms_across}x{rooms_across} rooms"), terrain, trips }
    }
}

/// One number from a set of journeys.
type Measure = fn(&[Journey]) -> f64;

/// Each with its heading in the table, and its key among the figures.
const MEASURES: [(&str, &str, Measure); 5] = [
    ("arrived (share)", "arrived_share", |all| arrived(all).count() as f64 / all.len() as f64),
    ("path (mean of ratios)", "mean_path_ratio", |all| {
        sum(all, Journey::stretch) / sum(all, |_| 1.0)
    }),
    ("path (ratio of sums)", "summed_path_ratio", |all| {
        sum(all, |it| it.metres) / sum(all, |it| it.trip.optimum_metres)
    }),
    ("pace (m/s)", "metres_per_second", |all| sum(all, |it| it.metres) / sum(all, |it| it.seconds)),
    ("wall violations", "wall_violations", |all| {
        all.iter().map(|it| it.wall_violations as f64).sum()
    }),
];

fn arrived(journeys: &[Journey]) -> impl Iterator<Item = &Journey> {
    journeys.iter().filter(|journey| journey.has_arrived)
}

/// Over the journeys that arrived, since the others have no whole path.
fn sum(journeys: &[Journey], measure: impl Fn(&Journey) -> f64) -> f64 {
    arrived(journeys).map(measure).sum()
}

fn measure(run: &Run) -> Result<Report> {
    let maps = match run.data("maps") {
        Some(folder) => MapTrips::load_all(&folder)?,
        None => [2, 4, 8].map(MapTrips::generate).into(),
    };
    let (trips, seeds) = run.pick((200, 10), (40, 2));
    let sweep = run.sweep(maps, seeds, |map, seed| trial(map, trips, seed))?;

    let rows = sweep.iter().map(|(map, trials)| {
        let row = Row::of("map", map.name.as_str()).and("trips", trips.min(map.trips.len()));
        MEASURES
            .iter()
            .fold(row, |row, (heading, _, of)| row.and(heading, trials.mean(|it| of(it))))
    });
    let panels = [("Path over the optimum", MEASURES[1].0), ("NPCs that arrived", MEASURES[0].0)];
    let panels = panels.map(|(title, y)| Panel::by_category(title, "map", y));
    let report = Report::default().table("Routes", rows, panels);
    let report = report.table("The worst trips, failures first", worst(&sweep), []);

    let mut by_seed = vec![Vec::new(); seeds];
    for (_, trials) in sweep.iter() {
        by_seed.iter_mut().zip(trials.iter()).for_each(|(all, some)| all.extend(some));
    }
    Ok(MEASURES.iter().fold(report, |report, (_, key, of)| {
        report.figure(key, Estimate::of(&Vec::from_iter(by_seed.iter().map(|all| of(all)))))
    }))
}

fn trial(map: &MapTrips, trips: usize, seed: u64) -> Result<Vec<Journey>> {
    let (setup, mut random) = (Journey::setup()?, Random::new(seed));
    let trips = Trip::spread(map.trips.clone(), trips, &mut random);
    let journey = |trip| {
        let server = server_behind(&setup, Some(ROUND_TRIP_SECONDS), random.fork())?;
        Journey::make(server, &setup, map.terrain.clone(), trip)
    };
    trips.into_iter().map(journey).collect()
}

/// Each with what a row of a `.scen` file needs to replay it.
fn worst(sweep: &Sweep<MapTrips, Vec<Journey>>) -> Vec<Row> {
    let mut all = Vec::from_iter(sweep.iter().flat_map(|(map, trials)| {
        trials.iter().flatten().map(|journey| (map.name.as_str(), journey))
    }));
    let is_sound = |journey: &Journey| journey.has_arrived && journey.wall_violations == 0;
    all.sort_by(|(_, a), (_, b)| {
        is_sound(a).cmp(&is_sound(b)).then(b.stretch().total_cmp(&a.stretch()))
    });
    let mut listed = BTreeSet::new();
    all.retain(|(map, journey)| listed.insert((*map, journey.trip.start, journey.trip.goal)));

    let cell = |[x, y]: [i32; 2]| format!("{x} {y}");
    let row = |&(map, journey): &(&str, &Journey)| {
        let ([x, y], state) = (journey.end, state_name(journey.state));
        let end =
            if journey.has_arrived { "goal".into() } else { format!("{state} at {x:.2} {y:.2}") };
        Row::of("map", map)
            .and("start", cell(journey.trip.start).as_str())
            .and("goal", cell(journey.trip.goal).as_str())
            .and("optimum (m)", (journey.trip.optimum_metres * 100.0).round() / 100.0)
            .and("path (ratio)", (journey.stretch() * 1000.0).round() / 1000.0)
            .and("wall violations", journey.wall_violations as usize)
            .and("ended", end.as_str())
    };
    all.iter().take(WORST_LISTED).map(row).collect()
}
