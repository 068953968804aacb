//! A subworld as an npcgrid server knows it, so that it can steer the monsters or show the map.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use npcgrid::{Gear, Server};

use crate::Random;
use crate::game::point::{Cell, cell_of, centre_of};
use crate::game::{Archetype, FULL_HEALTH, Game, Id, Setup, Terrain, Weapon};
use crate::realm::Config;
use crate::realm::agent::{Agent, Item, Presence};
use crate::realm::census::Steering;
use crate::realm::land::{Land, Layer};
use crate::studies::sweep::ServerConfig;

/// How many times a server that steers ticks in each of the realm's seconds.
const TICKS_PER_SECOND: u32 = 5;
/// The kinds in the settings, in the order of [`Role`].
const KINDS: [&str; 3] = ["player", "monster", "item"];
/// With nothing to pull them, the monsters are only shown.
const WATCHING: &str = "navigation.mode = 'classic'
    kinds.player = { role = 'player', speed = 1.5, radius = 0.4 }
    kinds.monster = { role = 'npc', speed = 1.5, radius = 0.4 }
    kinds.item = { role = 'item', speed = 0, radius = 0.2 }";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Player,
    Monster,
    Item,
}

/// What npcgrid has a monster do in this second.
#[derive(Debug, Clone, Copy)]
pub(super) struct Order {
    /// Where its body has come to.
    pub cell: Cell,
    /// The slot of the player that it goes for.
    pub target: Option<usize>,
}

#[derive(Debug)]
struct Body {
    id: Id,
    /// The last second in which it was on the map.
    seen_at: u32,
    /// The weapon and the strength that the server was last told of.
    arms: Option<(Weapon, u8)>,
}

/// A [`Game`] with a body for all that is on the map. The realm's cells are the truth: a body that
/// ends a second in another cell than its agent is put back.
#[derive(Debug)]
pub(super) struct Adapter {
    game: Game,
    archetypes: [Archetype; 3],
    /// The body of each agent and item, by its id.
    bodies: BTreeMap<(Role, u32), Body>,
    /// Bodies out of play, by role.
    spare: [Vec<Id>; 3],
    /// For each body, the slot of its agent.
    slots: Vec<Option<usize>>,
    /// By slot. None if the server only shows.
    orders: Option<Vec<Option<Order>>>,
    pub steering: Steering,
}

/// Fails unless the settings have the realm's three kinds.
pub fn dry_run(setup: &Setup) -> Result<()> {
    let server = Server::lockstep(&setup.settings()?, Duration::ZERO);
    Adapter::new(server, setup, Terrain::from_fn([1, 1], |_| true))?;
    let role =
        |kind| setup.get(&format!("kinds.{kind}.role")).and_then(|it| it.as_str()).unwrap_or("npc");
    for (kind, wanted) in KINDS.into_iter().zip(["player", "npc", "item"]) {
        ensure!(
            role(kind).eq_ignore_ascii_case(wanted),
            "the kind `{kind}` needs the role \"{wanted}\""
        );
    }
    Ok(())
}

impl Adapter {
    pub fn for_steering(land: &Land, server_config: &ServerConfig, random: Random) -> Result<Self> {
        let adapter =
            Self::new(server_config.server(random)?, &server_config.setup, land.without_doors())?;
        Ok(Self { orders: Some(Vec::new()), ..adapter })
    }

    pub fn for_watching(land: &Land) -> Result<Self> {
        let setup = Setup::parse(WATCHING)?;
        Self::new(
            Server::lockstep(&setup.settings()?, Duration::ZERO),
            &setup,
            land.terrain().clone(),
        )
    }

    fn new(server: Server, setup: &Setup, terrain: Terrain) -> Result<Self> {
        let game = Game::new(server, Some(terrain))?.ignoring_overlaps();
        let [player, monster, item] = KINDS.map(|kind| game.archetype(setup, kind));
        let (bodies, spare, slots, orders, steering) = Default::default();
        Ok(Self {
            game,
            archetypes: [player?, monster?, item?],
            bodies,
            spare,
            slots,
            orders,
            steering,
        })
    }

    fn steers(&self) -> bool {
        self.orders.is_some()
    }

    pub fn server(&mut self) -> &mut Server {
        self.game.server_mut()
    }

    /// The order for the monster in `slot`, if the server steers.
    pub fn order(&self, slot: usize) -> Option<Order> {
        self.orders.as_ref()?[slot]
    }

    /// Tells the server how the map stands, and lets a second go by.
    pub fn play(
        &mut self,
        agents: &[Agent],
        items: &Layer<Item>,
        config: &Config,
        second: u32,
    ) -> Result<()> {
        self.report(agents, items, config, second);
        let ticks = if self.steers() { TICKS_PER_SECOND } else { 1 };
        for _ in 0..ticks {
            self.game.step(Duration::from_secs(1) / ticks)?;
        }
        let Some(orders) = &mut self.orders else { return Ok(()) };
        orders.clear();
        orders.resize(agents.len(), None);
        for order in self.game.server().orders() {
            self.steering = self.steering.and(Steering::of(order));
            let slot_of = |id: Id| self.slots[id as usize];
            let target = order.target.and_then(slot_of).filter(|&slot| agents[slot].is_player());
            if let Some(slot) = slot_of(order.id) {
                orders[slot] =
                    Some(Order { cell: cell_of(self.game.world().position(order.id)), target });
            }
        }
        Ok(())
    }

    fn report(&mut self, agents: &[Agent], items: &Layer<Item>, config: &Config, second: u32) {
        self.slots.fill(None);
        let mut ids = vec![None; agents.len()];
        for (slot, agent) in agents.iter().enumerate().filter(|it| it.1.presence == Presence::Here)
        {
            let role = if agent.is_player() { Role::Player } else { Role::Monster };
            let body = self.show(role, agent.id, agent.cell, second);
            let (id, arms) = (body.id, Some((config.arm_of(agent).weapon, agent.strength)));
            if std::mem::replace(&mut body.arms, arms) != arms {
                self.game.gear(id, &gear(agent, config));
            }
            (self.slots[id as usize], ids[slot]) = (Some(slot), Some(id));
            self.game.health(id, agent.fighter.health());
        }
        for (cell, item) in items.iter() {
            self.show(Role::Item, item.id, cell, second);
        }
        for (agent, victim) in agents.iter().zip(&ids) {
            if let Some(last_attack) = agent.last_attack.filter(|it| it.second + 1 == second)
                && agents
                    .get(last_attack.slot as usize)
                    .is_some_and(|it| it.id == last_attack.attacker)
                && let (Some(victim), Some(attacker)) = (*victim, ids[last_attack.slot as usize])
            {
                self.game.attacked_by(victim, attacker);
            }
        }
        self.bodies.retain(|&(role, _), &mut Body { id, seen_at, .. }| {
            if seen_at < second {
                self.game.despawn(id);
                self.spare[role as usize].push(id);
            }
            seen_at == second
        });
    }

    /// Sees to it that an agent or an item has a body in `cell`.
    fn show(&mut self, role: Role, number: u32, cell: Cell, second: u32) -> &mut Body {
        let (archetype, centre) = (self.archetypes[role as usize], centre_of(cell));
        let body = self.bodies.entry((role, number)).or_insert_with(|| {
            let spare = self.spare[role as usize]
                .pop()
                .inspect(|&id| self.game.respawn(id, archetype, centre));
            Body {
                id: spare.unwrap_or_else(|| self.game.spawn(archetype, centre)),
                seen_at: second,
                arms: None,
            }
        });
        body.seen_at = second;
        if cell_of(self.game.world().position(body.id)) != cell {
            self.game.place(body.id, centre);
        }
        self.slots.resize(self.game.world().positions().len(), None);
        body
    }
}

/// What npcgrid judges an agent's strength in a fight by.
fn gear(agent: &Agent, config: &Config) -> Gear {
    let weapon = config.arm_of(agent).weapon;
    Gear::new(FULL_HEALTH.into()).weapon(
        0,
        agent.might(weapon) / weapon.period.as_secs_f64(),
        weapon.range_metres,
    )
}
