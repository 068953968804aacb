//! Packs of wolves chase roaming players through a map.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::{Goal, Server};

use super::{DemoScenario, FlatScenario};
use crate::Random;
use crate::game::point::{Cell, centre_of, distance};
use crate::game::{Game, Id, Roamer, Setup, TICK, Terrain, TickCost, dungeon};

const WOLVES_PER_PLAYER: usize = 25;
const WOLVES_PER_ROOM: f64 = 25.0;
/// A wolf this close to its player, with no wall between, has reached it.
const BITE_METRES: f64 = 1.5;
/// How long a caught player stands, while the pack closes in, before it respawns elsewhere.
const LAST_STAND_SECONDS: Range<f64> = 1.0..5.0;
/// No wolf starts closer to a player, unless so many draws find no such cell.
const HEAD_START_METRES: f64 = 8.0;
const MAX_DRAWS: usize = 20;

/// Each wolf hunts the player that was nearest at the start, wherever that player respawns.
#[derive(Debug)]
pub struct Hunt {
    /// The game being played.
    pub game: Game,
    players: Vec<Player>,
    wolves: Vec<Wolf>,
    ground: Vec<Cell>,
    catches: usize,
    random: Random,
}

#[derive(Debug)]
struct Player {
    id: Id,
    roamer: Roamer,
    /// Set while it is caught.
    respawn_at: Option<Duration>,
}

#[derive(Debug)]
struct Wolf {
    id: Id,
    /// An index into the players.
    target: usize,
    has_reached: bool,
}

impl Hunt {
    /// The settings that the hunt is played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../settings/hunt.toml"))
    }

    /// A dungeon with room for so many wolves.
    pub fn dungeon_for(wolves: usize, random: &mut Random) -> Terrain {
        dungeon((wolves as f64 / WOLVES_PER_ROOM).sqrt().round().max(2.0) as u8, random)
    }

    /// Scatters wolves and players over the largest region of `terrain`, one to a cell.
    pub fn new(
        server: Server,
        setup: &Setup,
        terrain: Terrain,
        wolves: usize,
        mut random: Random,
    ) -> Result<Self> {
        let mut ground = terrain.main_region();
        let players = wolves.div_ceil(WOLVES_PER_PLAYER);
        ensure!(
            wolves + players <= ground.len(),
            "the map has {} connected open cells, too few for {wolves} NPCs and their players",
            ground.len()
        );
        // A partial shuffle: the players' cells come first, and then the wolves'.
        for taken in 0..players + wolves {
            for _ in 0..MAX_DRAWS {
                let free = taken + random.below(ground.len() - taken);
                ground.swap(taken, free);
                if taken < players
                    || nearest(&ground[..players], ground[taken]).1 >= HEAD_START_METRES
                {
                    break;
                }
            }
        }
        let (starts, dens) = ground[..players + wolves].split_at(players);

        let mut game = Game::new(server, Some(terrain))?;
        let (hero, wolf) = (game.archetype(setup, "hero")?, game.archetype(setup, "wolf")?);
        let players = Vec::from_iter(starts.iter().map(|&start| Player {
            id: game.spawn(hero, centre_of(start)),
            roamer: Roamer::new(hero.speed, random.fork()),
            respawn_at: None,
        }));
        let wolves = Vec::from_iter(dens.iter().map(|&den| {
            let (id, target) = (game.spawn(wolf, centre_of(den)), nearest(starts, den).0);
            game.goal(id, Goal::Entity(players[target].id));
            Wolf { id, target, has_reached: false }
        }));
        Ok(Self { game, players, wolves, ground, catches: 0, random })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<TickCost> {
        for player in &mut self.players {
            match player.respawn_at {
                None => self.game.roam(player.id, &mut player.roamer, TICK),
                Some(respawn_at) if self.game.now() < respawn_at => {}
                Some(_) => {
                    self.game.place(player.id, centre_of(*self.random.pick(&self.ground)));
                    player.roamer.forget();
                    player.respawn_at = None;
                }
            }
        }
        let cost = self.game.step(TICK)?;
        self.bite();
        Ok(cost)
    }

    fn bite(&mut self) {
        let world = self.game.world();
        for wolf in &mut self.wolves {
            let player = &mut self.players[wolf.target];
            let (from, to) = (world.position(wolf.id), world.position(player.id));
            if distance(from, to) <= BITE_METRES
                && world.terrain().is_none_or(|terrain| terrain.is_clear(from, to))
            {
                wolf.has_reached = true;
                player.respawn_at.get_or_insert_with(|| {
                    self.catches += 1;
                    self.game.now()
                        + Duration::from_secs_f64(self.random.between(LAST_STAND_SECONDS))
                });
            }
        }
    }

    /// The wolves' ids.
    pub fn wolves(&self) -> impl Iterator<Item = Id> {
        self.wolves.iter().map(|wolf| wolf.id)
    }

    /// How many times a player has been caught.
    pub fn catches(&self) -> usize {
        self.catches
    }

    /// How many wolves have reached their player at least once.
    pub fn reached(&self) -> usize {
        self.wolves.iter().filter(|wolf| wolf.has_reached).count()
    }
}

impl FlatScenario for Hunt {
    fn setup() -> Result<Setup> {
        Self::setup()
    }

    fn start(
        server: Server,
        setup: &Setup,
        map: Option<Terrain>,
        npcs: usize,
        mut random: Random,
    ) -> Result<Self> {
        let terrain = map.unwrap_or_else(|| Self::dungeon_for(npcs, &mut random));
        Self::new(server, setup, terrain, npcs, random)
    }
}

impl DemoScenario for Hunt {
    const DESCRIPTION: &str = "NPCs hunt moving players";

    fn game(&mut self) -> &mut Game {
        &mut self.game
    }

    fn step(&mut self) -> Result<TickCost> {
        self.step()
    }

    fn players(&self) -> usize {
        self.players.len()
    }

    fn scores(&self) -> Vec<(&'static str, usize)> {
        vec![("npcs_reached_players", self.reached()), ("catches", self.catches)]
    }
}

/// The index of the nearest of `cells`, and its distance.
fn nearest(cells: &[Cell], to: Cell) -> (usize, f64) {
    let distances = cells.iter().map(|&cell| distance(centre_of(cell), centre_of(to))).enumerate();
    distances.min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or((0, f64::INFINITY))
}
