//! Camps of NPCs against marching parties of players, all with gear of their own.

mod deployment;
mod field;
mod party;
mod skirmish;

use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::Server;
use rustc_hash::FxHashMap;

pub use self::deployment::{Deployment, USUAL_DENSITY};
use self::field::Field;
use self::party::Party;
pub use self::skirmish::Skirmish;
use super::{DemoScenario, FlatScenario};
use crate::Random;
use crate::game::loadout::Catalogue;
use crate::game::point::{Point, advanced, direction, distance};
use crate::game::{Archetype, Game, Id, Setup, TICK, Terrain, TickCost};

/// The length of a tick in the battle's experiments.
pub const BATTLE_TICK: Duration = Duration::from_millis(200);
/// In a show, the fallen come back after this long.
const RESPAWN: Duration = Duration::from_secs(20);

/// Who has fallen so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fallen {
    /// How many NPCs.
    pub npcs: usize,
    /// How many players.
    pub players: usize,
}

/// The server moves the NPCs and names their targets. All fighting is the game's own.
#[derive(Debug)]
pub struct Battle {
    /// The game being played.
    pub game: Game,
    field: Field,
    parties: Vec<Party>,
    /// For each player in turn, its party.
    memberships: Vec<usize>,
    archetypes: [Archetype; 2],
    /// Where everyone began, and stood before the last tick.
    starts: Vec<Point>,
    before: Vec<Point>,
    /// The fallen with the time of their return, if they do return.
    returning: Option<Vec<(Duration, Id)>>,
    fallen: Fallen,
    blows: u64,
    random: Random,
}

impl Battle {
    /// The settings that the battle is played with.
    pub fn setup() -> Result<Setup> {
        Setup::parse(include_str!("../../../../settings/battle.toml"))
    }

    /// Draws everyone's gear, and puts them where `deployment` says.
    pub fn new(
        server: Server,
        setup: &Setup,
        deployment: Deployment,
        mut random: Random,
    ) -> Result<Self> {
        let mut game = Game::new(server, None)?.ignoring_overlaps();
        let archetypes = [game.archetype(setup, "orc")?, game.archetype(setup, "hero")?];
        let (catalogue, mut soldiers) = (Catalogue::new(&mut random), Vec::new());
        let mut enlist = |side: usize, at: Point| {
            let (id, soldier) = (
                game.spawn(archetypes[side], at),
                catalogue.equip(deployment.hit_points[side], &mut random),
            );
            game.gear(id, &soldier.gear());
            soldiers.push(soldier);
            (id, at)
        };
        deployment.npcs.iter().for_each(|&at| _ = enlist(0, at));
        let parties = Vec::from_iter(deployment.parties.iter().map(|(places, heading)| {
            Party::new(places.iter().map(|&at| enlist(1, at)), places[0], *heading)
        }));
        let memberships =
            parties.iter().enumerate().flat_map(|(number, it)| vec![number; it.players.len()]);
        let field = Field {
            soldiers,
            targets: vec![None; deployment.npcs.len()],
            squares: FxHashMap::default(),
            tick: BATTLE_TICK,
            side_metres: deployment.side_metres,
            sight_metres: setup.number("kinds.orc.sight")?,
            player_speed: archetypes[1].speed,
            is_skirmish: deployment.is_skirmish,
        };
        let (starts, memberships) = (game.world().positions().to_vec(), memberships.collect());
        let (before, returning, fallen, blows) = Default::default();
        Ok(Self {
            game,
            field,
            parties,
            memberships,
            archetypes,
            starts,
            before,
            returning,
            fallen,
            blows,
            random,
        })
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<TickCost> {
        self.bring_back();
        self.before.clear();
        self.before.extend(self.game.world().positions());
        let cost = self.game.step(self.field.tick)?;
        for order in self.game.server().orders() {
            self.field.targets[order.id as usize] = order.target;
        }
        self.field.sort(&self.game);
        for party in &mut self.parties {
            party.act(&mut self.game, &self.field, &mut self.random);
        }
        self.fight();
        Ok(cost)
    }

    /// Who has fallen so far.
    pub fn fallen(&self) -> Fallen {
        self.fallen
    }

    /// How many attacks there have been.
    pub fn blows(&self) -> u64 {
        self.blows
    }

    /// The living NPCs that have a target.
    pub fn combatants(&self) -> impl Iterator<Item = Id> {
        (0..)
            .zip(&self.field.targets)
            .filter(|&(npc, target)| target.is_some() && self.field.soldier(npc).is_alive())
            .map(|(npc, _)| npc)
    }

    /// Each player's id.
    pub fn player_ids(&self) -> impl Iterator<Item = Id> {
        self.field.targets.len() as Id..self.field.soldiers.len() as Id
    }

    /// Someone's health, from 0 to 1.
    pub fn health(&self, id: Id) -> f64 {
        self.field.soldier(id).health_share()
    }

    /// Everyone who is ready attacks, in an order drawn afresh. The fallen had their turn, so
    /// neither side strikes first.
    fn fight(&mut self) {
        let Self { game, field, parties, memberships, before, random, .. } = self;
        let (now, npcs) = (game.now(), field.targets.len());
        let party_of = |player: Id| memberships[player as usize - npcs];
        let players = parties
            .iter()
            .filter(|party| !party.nearby.is_empty())
            .flat_map(|party| &party.players);
        let armed = (0..).zip(field.targets.iter().copied()).filter(|(_, target)| target.is_some());
        let is_ready =
            |&(id, _): &(Id, _)| field.soldier(id).is_alive() && field.soldier(id).is_ready(now);
        let mut turns =
            Vec::from_iter(armed.chain(players.map(|it| (it.id, it.target))).filter(is_ready));
        (1..turns.len()).for_each(|place| turns.swap(place, random.below(place + 1)));

        let mut struck = Vec::new();
        for (id, target) in turns {
            let party = party_of(target.filter(|_| (id as usize) < npcs).unwrap_or(id));
            let victim = match (id as usize) < npcs {
                true => {
                    field.victim(game, id, target, parties[party].players.iter().map(|it| it.id))
                }
                false => field.victim(game, id, target, parties[party].nearby.iter().copied()),
            };
            let Some(foe) = victim else { continue };
            let (from, to) = (game.world().position(id), game.world().position(foe));
            let (line, moved) = (direction(from, to), advanced(to, before[foe as usize], -1.0));
            let crossing =
                (line[0] * moved[1] - line[1] * moved[0]).abs() / field.tick.as_secs_f64();
            if let Some(blow) =
                field.soldier(id).attack(field.soldier(foe), distance(from, to), crossing, random)
            {
                field.soldiers[id as usize].deal(blow, now);
                field.soldiers[foe as usize].take(blow);
                parties[party].is_struck = true;
                struck.push((foe, id));
            }
        }
        self.report(struck);
    }

    fn report(&mut self, struck: Vec<(Id, Id)>) {
        self.blows += struck.len() as u64;
        for (victim, attacker) in struck {
            if self.field.soldier(victim).is_alive() {
                self.game.health(victim, self.health(victim));
                if self.field.soldier(attacker).is_alive() {
                    self.game.attacked_by(victim, attacker);
                }
            } else if self.game.world().is_present(victim) {
                self.game.despawn(victim);
                match self.field.targets.get_mut(victim as usize) {
                    Some(target) => (*target, self.fallen.npcs) = (None, self.fallen.npcs + 1),
                    None => self.fallen.players += 1,
                }
                if let Some(returning) = &mut self.returning {
                    returning.push((self.game.now() + RESPAWN, victim));
                }
            }
        }
    }

    /// An NPC comes back in its camp, and a player in its party once that is out of the fight.
    fn bring_back(&mut self) {
        let Self { game, field, parties, memberships, archetypes, starts, .. } = self;
        let Some(returning) = &mut self.returning else { return };
        returning.retain(|&(time, id)| {
            let party = (id as usize)
                .checked_sub(field.targets.len())
                .map(|player| &parties[memberships[player]]);
            let is_due = game.now() >= time && party.is_none_or(|party| party.nearby.is_empty());
            if is_due {
                let player = party
                    .and_then(|party| Some((party, party.players.iter().find(|it| it.id == id)?)));
                let at = player.map_or(starts[id as usize], |(party, it)| {
                    advanced(party.middle, it.offset, 1.0)
                });
                field.soldiers[id as usize].heal();
                game.respawn(id, archetypes[usize::from(party.is_some())], at);
                game.gear(id, &field.soldier(id).gear());
            }
            !is_due
        });
    }
}

impl FlatScenario for Battle {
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
        ensure!(map.is_none(), "the battle is fought in the open, so it takes no map");
        let mut battle =
            Self::new(server, setup, Deployment::battle(npcs, USUAL_DENSITY, &mut random), random)?;
        (battle.field.tick, battle.returning) = (TICK, Some(Vec::new()));
        Ok(battle)
    }
}

impl DemoScenario for Battle {
    const DESCRIPTION: &str = "NPCs team up against parties of players";

    fn game(&mut self) -> &mut Game {
        &mut self.game
    }

    fn step(&mut self) -> Result<TickCost> {
        self.step()
    }

    fn players(&self) -> usize {
        self.memberships.len()
    }

    fn scores(&self) -> Vec<(&'static str, usize)> {
        vec![("npcs_killed", self.fallen.npcs), ("players_killed", self.fallen.players)]
    }
}
