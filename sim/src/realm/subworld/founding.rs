//! How a subworld begins.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;

use super::Subworld;
use super::stage::Stage;
use crate::Random;
use crate::game::dungeon_with_doorways;
use crate::realm::Charter;
use crate::realm::agent::{Agent, PlayerType, Sort, Thing};
use crate::realm::land::{Land, Layer, Side};
use crate::realm::log::{Entry, Event, Journal};
use crate::realm::reason::{Intent, Mind};

impl Subworld {
    /// The subworld with this number, and its share of the realm's agents and items.
    pub fn found(
        number: u32,
        charter: &Charter,
        mut random: Random,
        journal: &mut Journal,
    ) -> Result<Self> {
        let has_neighbour = Side::ALL.map(|side| charter.neighbour(number, side).is_some());
        let (land, locks) = match &charter.map {
            Some(map) => (Land::new(map, &[], has_neighbour), 0),
            None => {
                let (terrain, mut doorways) = dungeon_with_doorways(charter.rooms, &mut random);
                doorways.retain(|_| random.chance(charter.locked_share));
                (Land::new(&terrain, &doorways, has_neighbour), doorways.len())
            }
        };

        // Ids run through the whole realm, one sort after another.
        let part = |before: u32, count: u32| -> Range<u32> {
            let edge =
                |number: u32| u64::from(count) * u64::from(number) / u64::from(charter.subworlds());
            before + 1 + edge(number) as u32..before + 1 + edge(number + 1) as u32
        };
        let (players, monsters) =
            (part(0, charter.players), part(charter.players, charter.monsters));
        let mut agents = Vec::with_capacity(players.len() + monsters.len());
        agents.extend(players.map(|id| player(id, charter, &mut random, journal)));
        agents.extend(monsters.map(|id| Agent::new(id, None, Mind::Greedy, random.slim())));

        let (mut dormant, mut before) = (VecDeque::new(), charter.players);
        for (pocket, count) in charter.loose_things().into_iter().enumerate() {
            for id in part(before, count) {
                let is_poisonous = random.chance(charter.poisonous_share);
                let weapon = weapon(charter, &mut random);
                let sorts =
                    [Sort::Key, Sort::Food { is_poisonous }, Sort::Potion { is_poisonous }, weapon];
                dormant.push_back((0, Thing { id, sort: sorts[pocket] }));
            }
            before += count;
        }

        let stage = charter
            .hosting
            .as_ref()
            .map(|hosting| Stage::for_steering(&land, hosting, random.fork()));
        let size = land.terrain().size();
        Ok(Self {
            number,
            land,
            open_until: vec![0; locks],
            agents,
            players: Layer::new(size),
            monsters: Layer::new(size),
            things: Layer::new(size),
            dormant,
            limbo: Vec::new(),
            departures: Vec::new(),
            random,
            stage: stage.transpose()?.map(Box::new),
            second: 0,
            kills: 0,
            crossings: 0,
        })
    }
}

/// A player with a weapon, whose id is the player's own.
fn player(id: u32, charter: &Charter, random: &mut Random, journal: &mut Journal) -> Agent {
    let minds = [Mind::Greedy, Mind::Markov, Mind::Plan(Intent::default())];
    let mind = minds[random.weighted(&charter.reasoner_shares).unwrap_or_default()];
    let player_type = match mind {
        Mind::Greedy => PlayerType::Killer,
        _ => PlayerType::ALL[random.weighted(&charter.type_shares).unwrap_or_default()],
    };
    let mut agent = Agent::new(id, Some(player_type), mind, random.slim());
    let thing = Thing { id, sort: weapon(charter, random) };
    agent.bag.put(thing);
    journal.note(Entry { agent: id, ..charter.entry_for(Event::Issue, thing) }, agent.label());
    agent
}

fn weapon(charter: &Charter, random: &mut Random) -> Sort {
    Sort::Weapon(random.weighted(&charter.weapon_shares).unwrap_or_default() as u8)
}
