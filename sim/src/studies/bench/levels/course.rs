//! A level with its trips: from files, or the generated keep.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use npcgrid::{Level, LevelFile, Mesh, Server};

use crate::game::Setup;
use crate::game::level::{
    Axes, Island, Limits, Place, Solids, Triangles, keep, level_setup, separation,
};
use crate::{Random, text};

pub(super) const CELL_METRES: f64 = 0.25;
/// The body that the trips' lengths are for, in the order in which Detour's program reads it.
pub(super) const BODY: [(&str, f64); 4] = [
    ("kinds.wolf.radius", 0.25),
    ("world.climb", 0.9),
    ("world.slope", 45.0),
    ("world.headroom", 2.0),
];

const MAX_FILE_BYTES: u64 = 16 << 20;
const GENERATED_TRIPS: usize = 100;
const LEAST_TRIP_METRES: f64 = 15.0;

/// The settings of NPCs that heed only their goals.
pub(super) fn setup(cell_metres: f64) -> Result<Setup> {
    let setup = level_setup(cell_metres)?.with("influence", toml::value::Array::new())?;
    BODY.into_iter().try_fold(setup, |setup, (key, value)| setup.with(key, value))
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Trip {
    pub start: Place,
    pub goal: Place,
    /// The length of Detour's path, seen from above.
    pub detour_metres: Option<f64>,
}

pub(super) struct Course {
    pub name: String,
    pub mesh: Mesh,
    pub level: Level,
    pub solids: Solids,
    pub trips: Vec<Trip>,
}

impl fmt::Debug for Course {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Course {
    /// Every `NAME.obj` in `folder`, with its `NAME.trips`.
    pub(super) fn load_all(folder: &Path, setup: &Setup) -> Result<Vec<Self>> {
        let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>();
        let mut paths: Vec<_> =
            list().with_context(|| format!("cannot list {}", folder.display()))?;
        paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("obj")));
        paths.sort();
        ensure!(!paths.is_empty(), "there is no .obj file in {}", folder.display());
        paths.iter().map(|path| Self::load(path, setup)).collect()
    }

    fn load(path: &Path, setup: &Setup) -> Result<Self> {
        let (file, listing) =
            (LevelFile::load(path, &setup.settings()?)?, path.with_extension("trips"));
        let trips = text::read(&listing, MAX_FILE_BYTES).and_then(|text| parse_trips(&text));
        let trips =
            trips.with_context(|| format!("cannot read trips from {}", listing.display()))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mesh = file.mesh().context("it is no mesh")?.clone();
        Ok(Self { trips, ..Self::new(&name.replace(char::is_control, "?"), mesh, setup)? })
    }

    /// The keep without its grounds, doors and ladders, which Detour's program would not know.
    pub(super) fn keep(setup: &Setup) -> Result<Self> {
        let course = Self::new("keep", keep::shapes().mesh(Axes::of(setup)?)?, setup)?;
        let mut server = Server::lockstep(&setup.settings()?, Default::default());
        server.set_level(0, &course.level)?;
        let (wolf, mut random) = (server.kind("wolf")?, Random::new(1));
        let room = |place: Place, metres| {
            server.nearest_place(0, place, wolf, metres).ok()??.coordinates().try_into().ok()
        };
        let island = Island::main(&course.solids.triangles, room, usize::MAX, &mut random);
        // Each trip ends above the ground floor, or hardly any would take a stair.
        let places = island.scatter(&mut random).into_iter().map(|node| island.place(node));
        let (upper, lower): (Vec<_>, Vec<_>) = places.partition(|place| place[1] > 1.0);
        let ends =
            lower.into_iter().zip(upper).filter(|&(a, b)| separation(a, b) >= LEAST_TRIP_METRES);
        let trips = ends.map(|(start, goal)| Trip { start, goal, detour_metres: None });
        let trips = Vec::from_iter(trips.take(GENERATED_TRIPS));
        ensure!(!trips.is_empty(), "no way leads up from the keep's ground floor");
        Ok(Self { trips, ..course })
    }

    fn new(name: &str, mesh: Mesh, setup: &Setup) -> Result<Self> {
        let (axes, level) = (Axes::of(setup)?, setup.settings()?.bake_mesh(&mesh)?);
        let triangles = Arc::new(Triangles::new(axes.triangles(&mesh), Limits::of(setup)));
        let solids = Solids::new(triangles, axes);
        Ok(Self { name: name.to_owned(), mesh, level, solids, trips: Vec::new() })
    }
}

/// Each line has a start, a goal and a length.
fn parse_trips(text: &str) -> Result<Vec<Trip>> {
    let trip = |(line, number): (&str, usize)| {
        let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
        match line.split_whitespace().map(finite).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[a, b, c, x, y, z, metres]) if metres > 0.0 => {
                Ok(Trip { start: [a, b, c], goal: [x, y, z], detour_metres: Some(metres) })
            }
            _ => bail!("line {number}: expected a start, a goal and a length, in seven numbers"),
        }
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let trips = lines.map(trip).collect::<Result<Vec<_>>>()?;
    ensure!(!trips.is_empty(), "it lists no trip");
    Ok(trips)
}
