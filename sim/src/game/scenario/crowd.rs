//! Wolves get in each other's way on open ground, and the game judges who gets there.

use std::time::Duration;

use anyhow::Result;
use npcgrid::{Goal, Server, State};
use strum::{Display, VariantArray};

use crate::Random;
use crate::game::point::{Point, advanced, centre_of, distance};
use crate::game::{Game, Id, Roamer, Setup, TICK, Tally};

const SQUARE_METRES_PER_WOLF: f64 = 10.0;
/// How far a start or a goal strays from the middle of its square metre, so that no two line up.
const STRAY_METRES: f64 = 0.1;
/// The ground between two blocks at the start. Advice 2 s late is in use before they meet.
const HEAD_ON_GAP_METRES: f64 = 40.0;
/// How much wider than deep a block is: 40 wolves stand 8 abreast.
const BLOCK_ASPECT: f64 = 1.6;
/// A wolf this close to its point is there.
const THERE_METRES: f64 = 0.5;
/// How long the player walks before it stops for good.
const WALK: Duration = Duration::from_secs(45);
/// How long the crowd is watched after that, at least.
const SETTLING: Duration = Duration::from_secs(5);
/// How long the wolves have to get there, beyond twice the time that the longest way takes.
const PATIENCE: Duration = Duration::from_secs(20);

/// How a crowd starts, and where it wants to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Formation {
    /// Starts and goals are scattered over one square, at one wolf per 10 m².
    Crossing,
    /// All hunt one player, who walks through them as it likes and then stops.
    Mob,
    /// Two blocks, with a metre between neighbours, swap places.
    HeadOn,
}

impl Formation {
    /// How many wolves take part in `experiment crowds`.
    pub const fn usual_wolves(self) -> usize {
        match self {
            Self::Crossing => 1000,
            Self::Mob => 300,
            Self::HeadOn => 80,
        }
    }
}

/// A crowd on its way. The wolves' ids count up from zero.
#[derive(Debug)]
pub struct Crowd {
    /// The game being played.
    pub game: Game,
    wolves: usize,
    destination: Destination,
    /// The earliest and the latest time at which the scene ends.
    end: [Duration; 2],
    second_began: Tally,
    worst_second: f64,
}

/// A wolf that is not where it wants to be.
#[derive(Debug, Clone, Copy)]
pub struct Straggler {
    /// Which wolf.
    pub id: Id,
    /// How far it is from its goal.
    pub short_metres: f64,
    /// What its last order said that it was doing.
    pub state: Option<State>,
}

#[derive(Debug)]
enum Destination {
    /// One for each wolf.
    Points(Vec<Point>),
    Player {
        id: Id,
        roamer: Box<Roamer>,
        /// Two bodies whose centres are closer than this leave no room for a wolf between them.
        link_metres: f64,
    },
}

impl Crowd {
    /// The settings that crowds are played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../settings/crowd.toml"))
    }

    /// Sets out so many wolves, none touching another.
    pub fn new(
        server: Server,
        setup: &Setup,
        formation: Formation,
        wolves: usize,
        mut random: Random,
    ) -> Result<Self> {
        let mut game = Game::new(server, None)?;
        let (wolf, hero) = (game.archetype(setup, "wolf")?, game.archetype(setup, "hero")?);
        let (starts, goals) = match formation {
            Formation::Crossing => (scatter(wolves, &mut random), scatter(wolves, &mut random)),
            Formation::HeadOn => blocks(wolves, &mut random),
            Formation::Mob => {
                let mut places = scatter(wolves + 1, &mut random);
                let player = places.split_off(wolves);
                (places, player.repeat(wolves))
            }
        };
        let ways = starts.iter().zip(&goals).map(|(&start, &goal)| distance(start, goal));
        let longest = Duration::try_from_secs_f64(ways.fold(0.0, f64::max) / wolf.speed);
        let allowed = PATIENCE + longest.unwrap_or_default().saturating_mul(2).min(PATIENCE * 30);
        let ids: Vec<_> = starts.iter().map(|&start| game.spawn(wolf, start)).collect();

        let (destination, end) = if let (Formation::Mob, Some(&at)) = (formation, goals.first()) {
            let id = game.spawn(hero, at);
            ids.iter().for_each(|&wolf| game.goal(wolf, Goal::Entity(id)));
            let roamer = Box::new(Roamer::new(hero.speed, random));
            let link_metres = 4.0 * setup.number("kinds.wolf.radius")?;
            (Destination::Player { id, roamer, link_metres }, [WALK + SETTLING, WALK + allowed])
        } else {
            ids.iter().zip(&goals).for_each(|(&wolf, &goal)| game.goal(wolf, Goal::Point(goal)));
            (Destination::Points(goals), [TICK, allowed])
        };
        let (second_began, worst_second) = (Tally::default(), 0.0);
        Ok(Self { game, wolves, destination, end, second_began, worst_second })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<()> {
        if let Destination::Player { id, roamer, .. } = &mut self.destination
            && self.game.now() < WALK
        {
            self.game.roam(*id, roamer, TICK);
        }
        self.game.step(TICK)?;
        if self.game.now().subsec_nanos() == 0 {
            let tally = self.game.world().tally();
            self.worst_second = self.worst_second.max((tally - self.second_began).overlap_share());
            self.second_began = tally;
        }
        Ok(())
    }

    /// Whether all are there at once, or their time is up. Playing on would only thin out the
    /// share of overlaps with ticks in which nobody moves.
    pub fn is_over(&self) -> bool {
        let ([earliest, latest], now) = (self.end, self.game.now());
        now >= latest || (now >= earliest && self.stragglers().is_empty())
    }

    /// The wolves that are not there now, by their positions alone: neither within half a metre
    /// of their point, nor in the press round their player.
    pub fn stragglers(&self) -> Vec<Straggler> {
        let world = self.game.world();
        let (wolves, straggler) = (0..self.wolves as Id, |id, goal| Straggler {
            id,
            short_metres: distance(world.position(id), goal),
            state: world.state(id),
        });
        match &self.destination {
            Destination::Points(goals) => {
                let all = wolves.zip(goals).map(|(id, &goal)| straggler(id, goal));
                all.filter(|wolf| wolf.short_metres > THERE_METRES).collect()
            }
            Destination::Player { id, link_metres, .. } => {
                let apart = cut_off(world.positions(), *id, *link_metres).into_iter();
                apart.map(|wolf| straggler(wolf, world.position(*id))).collect()
            }
        }
    }

    /// The share of wolves that are there now.
    pub fn there_share(&self) -> f64 {
        1.0 - self.stragglers().len() as f64 / self.wolves as f64
    }

    /// The share of wolves whose last order said that they had arrived.
    pub fn claimed_share(&self) -> f64 {
        let arrived = |&id: &Id| self.game.world().state(id) == Some(State::Arrived);
        (0..self.wolves as Id).filter(arrived).count() as f64 / self.wolves as f64
    }

    /// The share of NPC-ticks that overlapped, in the second in which it was highest.
    pub fn worst_second_share(&self) -> f64 {
        self.worst_second
    }
}

fn strayed(place: Point, random: &mut Random) -> Point {
    place.map(|coordinate| coordinate + random.between(-STRAY_METRES..STRAY_METRES))
}

/// Places in a square that has 10 m² for each, at most one to a square metre.
fn scatter(count: usize, random: &mut Random) -> Vec<Point> {
    let side = (count as f64 * SQUARE_METRES_PER_WOLF).sqrt().round() as i32;
    let mut cells: Vec<_> = (0..side * side).map(|index| [index % side, index / side]).collect();
    let draw = |_| strayed(centre_of(cells.swap_remove(random.below(cells.len()))), random);
    (0..count).map(draw).collect()
}

/// The starts and the goals of two blocks that face each other along x.
fn blocks(wolves: usize, random: &mut Random) -> (Vec<Point>, Vec<Point>) {
    let each = wolves.div_ceil(2);
    let abreast = (each as f64 * BLOCK_ASPECT).sqrt().round() as usize;
    let march = HEAD_ON_GAP_METRES + (each.div_ceil(abreast) - 1) as f64;
    let journey = |wolf: usize| {
        let (block, rank) = (wolf / each, wolf % each);
        let west = [(rank / abreast) as f64, (rank % abreast) as f64];
        let ends = [west, advanced(west, [1.0, 0.0], march)];
        (strayed(ends[block], random), strayed(ends[1 - block], random))
    };
    (0..wolves).map(journey).unzip()
}

/// The bodies that no chain of links, each of at most `link_metres`, joins to `centre`.
fn cut_off(positions: &[Point], centre: Id, link_metres: f64) -> Vec<Id> {
    let (mut apart, mut frontier) = (Vec::from_iter(0..positions.len() as Id), vec![centre]);
    while let Some(joined) = frontier.pop() {
        let gap = |body: Id| distance(positions[joined as usize], positions[body as usize]);
        frontier.extend(apart.extract_if(.., |body| gap(*body) <= link_metres));
    }
    apart
}

#[cfg(test)]
mod tests {
    use super::*;

    fn played(setup: &Setup, formation: Formation) -> Result<Crowd> {
        let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
        let mut crowd = Crowd::new(server, setup, formation, 12, Random::new(1))?;
        while !crowd.is_over() {
            crowd.step()?;
        }
        Ok(crowd)
    }

    #[test]
    fn wolves_that_walk_get_there_and_wolves_that_cannot_do_not() -> Result<()> {
        let lame = Crowd::setup()?.with("kinds.wolf.speed", 0.0)?;
        for &formation in Formation::VARIANTS {
            assert_eq!(played(&Crowd::setup()?, formation)?.there_share(), 1.0, "{formation:?}");
            assert!(played(&lame, formation)?.there_share() < 0.2, "{formation:?}");
        }
        Ok(())
    }

    #[test]
    fn a_knot_that_does_not_reach_the_player_is_not_there() {
        let bodies = [[2.0, 0.0], [5.0, 0.0], [1.0, 0.0], [5.5, 0.0], [2.0, 1.0], [0.0; 2]];
        assert_eq!(cut_off(&bodies, 5, 1.2), [1, 3]);
    }

    #[test]
    fn forty_face_forty_across_the_gap_and_each_takes_an_opponents_place() {
        let (starts, goals) = blocks(80, &mut Random::new(1));
        let (west, east) = starts.split_at(40);
        let gaps = west.iter().flat_map(|&a| east.iter().map(move |&b| distance(a, b)));
        assert!((gaps.fold(f64::MAX, f64::min) - HEAD_ON_GAP_METRES).abs() < 0.25);
        assert!((0..80).all(|wolf| distance(goals[wolf], starts[(wolf + 40) % 80]) < 0.3));
    }
}
