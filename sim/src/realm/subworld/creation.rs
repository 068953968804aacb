//! How a subworld begins.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;

use super::Subworld;
use super::adapter::Adapter;
use crate::Random;
use crate::game::dungeon_with_doorways;
use crate::realm::Config;
use crate::realm::agent::{Agent, Item, ItemKind, PlayerType};
use crate::realm::land::{Land, Layer, Side};
use crate::realm::log::{Entry, Event, LogBuffer};
use crate::realm::reason::{PlanState, Reasoner};

impl Subworld {
    /// The subworld with this number, and its share of the realm's agents and items.
    pub fn new(
        number: u32,
        config: &Config,
        mut random: Random,
        log: &mut LogBuffer,
    ) -> Result<Self> {
        let has_neighbour = Side::ALL.map(|side| config.neighbour(number, side).is_some());
        let (land, locks) = match &config.map {
            Some(map) => (Land::new(map, &[], has_neighbour), 0),
            None => {
                let (terrain, mut doorways) = dungeon_with_doorways(config.rooms, &mut random);
                doorways.retain(|_| random.chance(config.locked_share));
                (Land::new(&terrain, &doorways, has_neighbour), doorways.len())
            }
        };

        // Ids run through the whole realm, one sort after another.
        let part = |before: u32, count: u32| -> Range<u32> {
            let edge =
                |number: u32| u64::from(count) * u64::from(number) / u64::from(config.subworlds());
            before + 1 + edge(number) as u32..before + 1 + edge(number + 1) as u32
        };
        let (players, monsters) = (part(0, config.players), part(config.players, config.monsters));
        let mut agents = Vec::with_capacity(players.len() + monsters.len());
        agents.extend(players.map(|id| player(id, config, &mut random, log)));
        agents.extend(monsters.map(|id| Agent::new(id, None, Reasoner::Greedy, random.slim())));

        let (mut dormant, mut before) = (VecDeque::new(), config.players);
        for (pocket, count) in config.loose_items().into_iter().enumerate() {
            for id in part(before, count) {
                let is_poisonous = random.chance(config.poisonous_share);
                let weapon = weapon(config, &mut random);
                let kinds = [
                    ItemKind::Key,
                    ItemKind::Food { is_poisonous },
                    ItemKind::Potion { is_poisonous },
                    weapon,
                ];
                dormant.push_back((0, Item { id, kind: kinds[pocket] }));
            }
            before += count;
        }

        let adapter = config
            .server_config
            .as_ref()
            .map(|server_config| Adapter::for_steering(&land, server_config, random.fork()));
        let size = land.terrain().size();
        Ok(Self {
            number,
            land,
            open_until: vec![0; locks],
            agents,
            players: Layer::new(size),
            monsters: Layer::new(size),
            items: Layer::new(size),
            dormant,
            limbo: Vec::new(),
            departures: Vec::new(),
            random,
            adapter: adapter.transpose()?.map(Box::new),
            second: 0,
            kills: 0,
            crossings: 0,
        })
    }
}

/// A player with a weapon, whose id is the player's own.
fn player(id: u32, config: &Config, random: &mut Random, log: &mut LogBuffer) -> Agent {
    let reasoners = [Reasoner::Greedy, Reasoner::Markov, Reasoner::Plan(PlanState::default())];
    let reasoner = reasoners[random.weighted(&config.reasoner_shares).unwrap_or_default()];
    let player_type = match reasoner {
        Reasoner::Greedy => PlayerType::Killer,
        _ => PlayerType::ALL[random.weighted(&config.type_shares).unwrap_or_default()],
    };
    let mut agent = Agent::new(id, Some(player_type), reasoner, random.slim());
    let item = Item { id, kind: weapon(config, random) };
    agent.bag.put(item);
    log.note(Entry { agent: id, ..config.entry_for(Event::Issue, item) }, agent.label());
    agent
}

fn weapon(config: &Config, random: &mut Random) -> ItemKind {
    ItemKind::Weapon(random.weighted(&config.weapon_shares).unwrap_or_default() as u8)
}
