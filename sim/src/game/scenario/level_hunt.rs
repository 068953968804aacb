//! The hunt on any level: wolves chase players who walk up and down its storeys.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use npcgrid::{Goal, Ground, LevelFile, Server};

use super::DemoScenario;
use crate::Random;
use crate::game::level::{
    Axes, Island, Limits, Shapes, Solids, Triangles, keep, separation, towards,
};
use crate::game::{Game, Id, Setup, TICK, TickCost};

const WOLVES_PER_PLAYER: usize = 25;
/// The demo asks for no more wolves than leave each this much floor.
const SQUARE_METRES_PER_WOLF: usize = 10;
/// A larger island is used only in part, unless the wolves need more.
const ISLAND_PLACES: usize = 60_000;
const BITE_METRES: f64 = 1.5;
/// How long a caught player stands, while the pack closes in, before it respawns elsewhere.
const LAST_STAND_SECONDS: Range<f64> = 1.0..5.0;
/// Half of the doors are open for this long, and then the other half.
const DOOR_SECONDS: u64 = 8;

/// Each wolf hunts the player that was nearest at the start, wherever that player respawns.
#[derive(Debug)]
pub struct LevelHunt {
    game: Game,
    island: Island,
    /// The nodes at which bodies start.
    starts: Vec<u32>,
    players: Vec<Player>,
    player_speed: f64,
    wolves: Vec<Wolf>,
    catches: usize,
    random: Random,
}

#[derive(Debug)]
struct Player {
    id: Id,
    /// The last node that it has passed, and those ahead of it, the last first.
    node: u32,
    ahead: Vec<u32>,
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

impl LevelHunt {
    /// Scatters wolves and players over the main island of a level, or else of the keep. With no
    /// number of `wolves`, there are as many as have room, up to `usual`.
    pub fn new(
        server: Server,
        setup: &Setup,
        file: Option<&LevelFile>,
        (wolves, usual): (Option<usize>, usize),
        mut random: Random,
    ) -> Result<Self> {
        let (mut game, axes) = (Self::game_on(server, setup, file)?, Axes::of(setup)?);
        let (hero, wolf) = (game.archetype(setup, "hero")?, game.archetype(setup, "wolf")?);
        let room = |place, metres| {
            let found =
                game.server().nearest_place(0, axes.point(place), wolf.kind, metres * axes.unit);
            Some(axes.place(found.ok()??.coordinates().try_into().ok()?))
        };
        let triangles = &game.world().solids().context("the game has no level")?.triangles;
        let most = ISLAND_PLACES.max(4 * SQUARE_METRES_PER_WOLF * wolves.unwrap_or(0));
        let island = Island::main(triangles, room, most, &mut random);
        if file.is_none() {
            keep::furnish(&mut game)?;
        }

        let mut starts = island.scatter(&mut random);
        let doors = game.world().solids().map_or(&[][..], |solids| &solids.doors);
        starts.retain(|&node| !doors.iter().any(|door| door.holds(island.place(node), 0.5)));
        let wolves = wolves.unwrap_or((starts.len() / SQUARE_METRES_PER_WOLF).min(usual).max(1));
        let players = wolves.div_ceil(WOLVES_PER_PLAYER);
        ensure!(
            wolves + players <= starts.len(),
            "the level has {} square metres of connected floor, too few for {wolves} NPCs and their \
             players. If that is wrong, check `up`, `unit` and `cell` in the `[world]` of --config",
            starts.len()
        );
        let (first, dens) = starts[..players + wolves].split_at(players);
        let players = Vec::from_iter(first.iter().map(|&node| {
            let id = game.spawn_at(hero, island.place(node));
            Player { id, node, ahead: Vec::new(), respawn_at: None }
        }));
        let wolves = Vec::from_iter(dens.iter().map(|&den| {
            let gap = |&player: &usize| separation(island.place(first[player]), island.place(den));
            let target = (0..first.len()).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
            let id = game.spawn_at(wolf, island.place(den));
            game.goal(id, Goal::Entity(players[target].id));
            Wolf { id, target, has_reached: false }
        }));
        let player_speed = hero.speed;
        Ok(Self { game, island, starts, players, player_speed, wolves, catches: 0, random })
    }

    fn game_on(server: Server, setup: &Setup, file: Option<&LevelFile>) -> Result<Game> {
        let (axes, settings) = (Axes::of(setup)?, setup.settings()?);
        let (level, triangles) =
            if let Some((file, (map, first))) = file.and_then(|it| Some((it, it.map()?))) {
                // To the game's physics, a wall of a flat map is a hole in its floor.
                let side = setup.number("world.cell").map_or(1.0, |units| units / axes.unit);
                let (mut floor, origin) = (Shapes::default(), first.map(|at| f64::from(at) * side));
                floor.squares((origin, side), [map.width(), map.height()], |x, z| {
                    (!matches!(map.ground(x, z), Ground::Blocked | Ground::Unknown)).then_some(0.0)
                });
                (file.bake()?, floor.0)
            } else {
                let mesh = file.and_then(LevelFile::mesh).cloned();
                let mesh = mesh.map_or_else(|| keep::shapes().mesh(axes), Ok)?;
                (settings.bake_mesh(&mesh)?, axes.triangles(&mesh))
            };
        let triangles = Arc::new(Triangles::new(triangles, Limits::of(setup)));
        Game::on_level(server, &level, Solids::new(triangles, axes))
    }

    /// How many wolves there are.
    pub fn wolves(&self) -> usize {
        self.wolves.len()
    }

    fn move_players(&mut self) {
        for Player { id, node, ahead, respawn_at } in &mut self.players {
            if respawn_at.take_if(|at| self.game.now() >= *at).is_some() {
                (*node, *ahead) = (*self.random.pick(&self.starts), Vec::new());
                self.game.place_at(*id, self.island.place(*node));
            } else if respawn_at.is_some() {
                continue;
            }
            if ahead.is_empty() {
                *ahead = self.island.walk(*node, &mut self.random);
            }
            let world = self.game.world();
            let is_open = |place| !world.solids().is_some_and(|solids| solids.is_shut(place));
            let (mut here, mut stride) =
                (world.place_of(*id), self.player_speed * TICK.as_secs_f64());
            // A player waits at a door that is shut.
            while let Some(&next) = ahead.last().filter(|&&it| is_open(self.island.place(it))) {
                let (from, to) = (here, self.island.place(next));
                here = towards(from, to, stride);
                if here != to {
                    break;
                }
                (*node, stride) = (next, (stride - separation(from, to)).max(0.0));
                ahead.pop();
            }
            self.game.place_at(*id, here);
        }
    }

    /// A door that is due to shut waits until nobody stands in it.
    fn swing_doors(&mut self) -> Result<()> {
        let (world, turn) = (self.game.world(), self.game.now().as_secs() / DOOR_SECONDS);
        let doors = world.solids().map_or(&[][..], |solids| &solids.doors);
        let due = Vec::from_iter(doors.iter().enumerate().filter_map(|(index, door)| {
            let is_open = (index / 2 + turn as usize).is_multiple_of(2);
            let is_clear = || world.bodies().all(|(id, _)| !door.holds(world.place_of(id), 0.4));
            (door.is_open != is_open && (is_open || is_clear())).then_some((index, is_open))
        }));
        due.into_iter().try_for_each(|(door, is_open)| self.game.set_door(door, is_open))
    }

    fn bite(&mut self) {
        let world = self.game.world();
        for wolf in &mut self.wolves {
            let player = &mut self.players[wolf.target];
            let (from, to) = (world.place_of(wolf.id), world.place_of(player.id));
            if separation(from, to) <= BITE_METRES
                && world.solids().is_none_or(|solids| !solids.triangles.is_blocked(from, to))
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
}

impl DemoScenario for LevelHunt {
    const DESCRIPTION: &str = "NPCs hunt moving players";

    fn game(&mut self) -> &mut Game {
        &mut self.game
    }

    fn step(&mut self) -> Result<TickCost> {
        self.swing_doors()?;
        self.move_players();
        let cost = self.game.step(TICK)?;
        self.bite();
        Ok(cost)
    }

    fn players(&self) -> usize {
        self.players.len()
    }

    fn scores(&self) -> Vec<(&'static str, usize)> {
        let reached = self.wolves.iter().filter(|wolf| wolf.has_reached).count();
        vec![("npcs_reached_players", reached), ("catches", self.catches)]
    }
}
