//! Mobs on a map with nobody else: on fixed patrols, roaming alone, or in packs.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::{Goal, Server};
use strum::{Display, VariantArray};

use crate::Random;
use crate::game::point::{Cell, Point, centre_of, distance};
use crate::game::{Game, Id, Setup, Terrain, TickCost};

/// The share of their top speed at which mobs roam or patrol.
const PACE: f64 = 0.6;
const RALLY_POINTS_PER_PATROL: usize = 3;
const RALLY_METRES: f64 = 1.0;
/// Each rally point is the one of so many draws that is furthest from those before it.
const RALLY_DRAWS: usize = 30;
const SQUARE_METRES_PER_HILL: usize = 400;
const HILL_RADIUS_METRES: std::ops::Range<f64> = 1.5..5.5;

/// How mobs get about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum RoamStyle {
    /// Each walks a fixed round of rally points, by goals from the game.
    Patrols,
    /// Each roams alone, on the same trees as a pack's members.
    Lone,
    /// Packs with the paper's chances, which a mob is as quick to leave as to join.
    Packs,
    /// Packs that a mob stays in for minutes.
    #[strum(to_string = "lasting packs")]
    LastingPacks,
}

impl RoamStyle {
    /// The settings that it is played with.
    pub fn setup(self) -> Result<Setup> {
        let setup = Setup::parse(include_str!("../../../../settings/roam.toml"))?;
        let roaming = || setup.clone().with("kinds.wolf.pack.pace", PACE);
        match self {
            Self::Patrols => {
                let speed = PACE * setup.number("kinds.wolf.speed")?;
                setup.with("kinds.wolf.speed", speed)?.with("influence.1.weight", 0.0)
            }
            Self::Lone => roaming()?.with("kinds.wolf.pack.max_size", 1),
            Self::Packs => roaming(),
            Self::LastingPacks => roaming()?
                .with("kinds.wolf.pack.join_chance", 0.5)?
                .with("kinds.wolf.pack.merge_chance", 0.5)?
                .with("kinds.wolf.pack.leave_chance", 0.005),
        }
    }
}

/// A square of open ground with round hills on it, as in the paper. They cover about a tenth.
pub fn hills(side: u16, random: &mut Random) -> Terrain {
    let width = usize::from(side);
    let mut open = vec![true; width * width];
    for _ in 0..width * width / SQUARE_METRES_PER_HILL {
        let centre = random.point(0.0..side.into());
        let radius = random.between(HILL_RADIUS_METRES);
        let span = |at: f64| (at - radius) as usize..((at + radius) as usize + 1).min(width);
        for (x, y) in span(centre[0]).flat_map(|x| span(centre[1]).map(move |y| (x, y))) {
            open[y * width + x] &= distance(centre, centre_of([x as i32, y as i32])) > radius;
        }
    }
    Terrain::from_fn([side; 2], |[x, y]| open[y as usize * width + x as usize])
}

/// Wolves, whose ids count from zero, scattered over the largest region of a terrain.
#[derive(Debug)]
pub struct RoamingMobs {
    /// The game being played.
    pub game: Game,
    /// The cells of that region.
    pub ground: Vec<Cell>,
    mobs: usize,
    /// For each patrol, its rally points with the next one first.
    rounds: Vec<Vec<Point>>,
}

impl RoamingMobs {
    /// Scatters `mobs`. The server and `setup` must be those of `style`.
    pub fn new(
        server: Server,
        setup: &Setup,
        style: RoamStyle,
        terrain: Terrain,
        mobs: usize,
        random: &mut Random,
    ) -> Result<Self> {
        let ground = terrain.main_region();
        ensure!(
            mobs <= ground.len(),
            "the map has {} connected open cells, too few for {mobs} NPCs",
            ground.len()
        );
        let mut game = Game::new(server, Some(terrain))?;
        let wolf = game.archetype(setup, "wolf")?;
        let rounds =
            if style == RoamStyle::Patrols { rounds(&ground, mobs, random) } else { vec![] };
        for mob in 0..mobs {
            let start = rounds.get(mob).map(|round| round[0]);
            game.spawn(wolf, start.unwrap_or_else(|| centre_of(*random.pick(&ground))));
        }
        Ok(Self { game, ground, mobs, rounds })
    }

    /// Plays one tick.
    pub fn step(&mut self, dt: Duration) -> Result<TickCost> {
        for (id, round) in (0..).zip(&mut self.rounds) {
            if distance(self.game.world().position(id), round[0]) < RALLY_METRES {
                round.rotate_left(1);
                self.game.goal(id, Goal::Point(round[0]));
            }
        }
        self.game.step(dt)
    }

    /// Where each mob is.
    pub fn positions(&self) -> &[Point] {
        &self.game.world().positions()[..self.mobs]
    }

    /// The members of each pack, as the last orders have them.
    pub fn packs(&self) -> BTreeMap<u32, Vec<Id>> {
        let mut packs = BTreeMap::<_, Vec<_>>::new();
        for order in self.game.server().orders() {
            if let Some(pack) = order.pack {
                packs.entry(pack.get()).or_default().push(order.id);
            }
        }
        packs
    }
}

/// Rally points spread evenly, as a level designer would. Each patrol takes in the nearest few.
fn rounds(ground: &[Cell], patrols: usize, random: &mut Random) -> Vec<Vec<Point>> {
    let mut points = Vec::<Point>::new();
    for _ in 0..patrols {
        let room = |at: &Point| points.iter().map(|&it| distance(*at, it)).fold(f64::MAX, f64::min);
        let draws = (0..RALLY_DRAWS).map(|_| centre_of(*random.pick(ground)));
        points.extend(draws.max_by(|a, b| room(a).total_cmp(&room(b))));
    }
    let round = |&start: &Point| {
        let mut nearest = points.clone();
        nearest.sort_by(|&a, &b| distance(start, a).total_cmp(&distance(start, b)));
        nearest.truncate(RALLY_POINTS_PER_PATROL);
        nearest
    };
    points.iter().map(round).collect()
}
