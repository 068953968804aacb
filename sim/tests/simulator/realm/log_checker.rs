//! A referee that replays a merged log, and knows nothing else of the realm.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::rig::{CROWDED, Rig};

type Cell = [i32; 2];

#[derive(Debug, Deserialize)]
struct Line<'a> {
    second: u32,
    subworld: u32,
    class: &'a str,
    agent: u32,
    event: &'a str,
    from: Cell,
    to: Cell,
    #[serde(default)]
    other: u32,
    #[serde(default)]
    item: u32,
    #[serde(default)]
    name: &'a str,
    #[serde(default)]
    amount: i32,
    r#type: &'a str,
}

/// Where an agent or an item is.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Place {
    Map(u32, Cell),
    /// Dead, logged off or used up, in this subworld.
    Away(u32),
    /// On the way to this subworld, since this second.
    Gate(u32, u32),
    Bag(u32),
}

#[derive(Debug, Default)]
pub struct LogChecker {
    across: u32,
    agents: BTreeMap<u32, Place>,
    items: BTreeMap<u32, Place>,
    health: BTreeMap<u32, i32>,
    occupied: BTreeSet<(u32, Cell)>,
    /// By event, by class, and by `type event`.
    pub counts: BTreeMap<String, usize>,
}

impl LogChecker {
    /// Fails at the first line that has someone or something where it cannot be.
    pub fn replay(log: &str, across: u32) -> Result<Self> {
        let mut checker = Self { across, ..Self::default() };
        for text in log.lines().skip(1) {
            let line: Line = serde_json::from_str(text)?;
            checker
                .follow_agent(&line)
                .and_then(|()| checker.follow_item(&line))
                .context(text.to_owned())?;
            for key in [line.event, line.class, &format!("{} {}", line.r#type, line.event)] {
                *checker.counts.entry(key.to_owned()).or_default() += 1;
            }
        }
        Ok(checker)
    }

    fn put(&mut self, agent: u32, place: Place) -> Result<()> {
        if let Some(Place::Map(subworld, cell)) = self.agents.insert(agent, place) {
            self.occupied.remove(&(subworld, cell));
        }
        if let Place::Map(subworld, cell) = place {
            ensure!(self.occupied.insert((subworld, cell)), "the cell is taken");
        }
        Ok(())
    }

    fn follow_agent(&mut self, line: &Line) -> Result<()> {
        let &Line { second, subworld, agent, other, from, to, .. } = line;
        let (place, there) = (self.agents.get(&agent).copied(), Place::Map(subworld, to));
        let is_waiting =
            matches!(place, Some(Place::Gate(goal, since)) if goal == subworld && since < second);
        match line.event {
            "stop" | "abort" | "appear" | "issue" | "drop" | "vanish" => return Ok(()),
            "logon" | "spawn" => {
                ensure!(place.is_none_or(|it| it == Place::Away(subworld)), "it was {place:?}");
                let health = self.health.entry(agent).or_default();
                *health = if *health > 0 { *health } else { 100 };
                return self.put(agent, there);
            }
            "limbo" | "enterworld" if !is_waiting => bail!("it was {place:?}"),
            "limbo" => return Ok(()),
            "enterworld" => return self.put(agent, there),
            // What the reasoner chose is logged after it is done, and a quit may follow a death.
            "decide" | "logoff" if !matches!(place, Some(Place::Map(..))) => return Ok(()),
            _ => ensure!(place == Some(Place::Map(subworld, from)), "it was {place:?}"),
        }
        let steps = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        match line.event {
            "walk" | "leaveworld" if steps != 1 => bail!("that is no step"),
            "walk" => self.put(agent, there),
            "leaveworld" => self.put(agent, Place::Gate(self.beyond(subworld, line.name), second)),
            "logoff" => self.put(agent, Place::Away(subworld)),
            "attack" | "kill" | "chat" if self.agents[&other] != there => bail!("nobody is there"),
            "attack" => self.heal(other, -line.amount),
            "eat" => self.heal(agent, line.amount),
            "kill" if self.health[&other] != 0 => bail!("the victim has health left"),
            "kill" => self.put(other, Place::Away(subworld)),
            _ => Ok(()),
        }
    }

    fn heal(&mut self, agent: u32, points: i32) -> Result<()> {
        let health = self.health.entry(agent).or_default();
        *health += points;
        ensure!((0..=100).contains(health), "the health is {health}");
        Ok(())
    }

    fn beyond(&self, subworld: u32, side: &str) -> u32 {
        let (across, back) = (self.across, self.across - 1);
        let [dx, dy] = match side {
            "NORTH" => [0, back],
            "EAST" => [1, 0],
            "SOUTH" => [0, 1],
            _ => [back, 0],
        };
        (subworld / across + dy) % across * across + (subworld + dx) % across
    }

    fn follow_item(&mut self, line: &Line) -> Result<()> {
        let [ground, bag, away] = [
            Place::Map(line.subworld, line.to),
            Place::Bag(line.agent),
            Place::Away(line.subworld),
        ];
        let (before, after) = match line.event {
            "issue" => (None, bag),
            "appear" => (self.items.contains_key(&line.item).then_some(away), ground),
            "take" => (Some(ground), bag),
            "drop" => (Some(bag), ground),
            "eat" | "drink" | "unlock" | "vanish" => (Some(bag), away),
            _ => return Ok(()),
        };
        let place = self.items.insert(line.item, after);
        ensure!(place == before, "the item was {place:?}");
        Ok(())
    }

    pub fn count(&self, key: &str) -> usize {
        self.counts.get(key).copied().unwrap_or(0)
    }
}

#[test]
fn no_agent_or_item_is_ever_lost_or_doubled() {
    let rig = Rig::new("checker", CROWDED);
    let summary = rig.run("realm realm.toml --out logs");
    assert!(summary.contains("All 1,000 agents and 2,250 items are there"), "{summary}");
    let log = rig.run("merge logs");
    let checker = LogChecker::replay(&log, 2).unwrap();
    assert!(
        checker.agents.keys().copied().eq(1..=1000) && checker.items.keys().copied().eq(1..=2250)
    );
    let is_long_gone = |place: &&Place| matches!(place, Place::Gate(_, since) if *since < 50);
    assert_eq!(checker.agents.values().find(is_long_gone), None);

    let events = "limbo enterworld unlock rattle take drop eat drink kill chat logoff DEBUG GAME EVENT WARNING";
    for event in events.split(' ') {
        assert!(checker.count(event) > 0, "no {event} was tried");
    }
    assert!(checker.count("Monster attack") > 0 && checker.count("Monster leaveworld") == 0);

    // The referee itself: it notices each of these lines missing, and each of them twice.
    for event in ["leaveworld", "enterworld", "take"] {
        let line =
            log.lines().find(|line| line.contains(&format!(r#""event":"{event}""#))).unwrap();
        assert!(LogChecker::replay(&log.replacen(line, &format!("{line}\n{line}"), 1), 2).is_err());
        if event != "take" {
            assert!(LogChecker::replay(&log.replacen(&format!("{line}\n"), "", 1), 2).is_err());
        }
    }
}
