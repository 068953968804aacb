//! What each player did, gathered in one pass over the logs.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use crate::game::point::Cell;
use crate::realm::agent::ItemKind;
use crate::realm::log::{Entry, Event};

/// An action claims so many of the steps before it, as the way there.
const APPROACH_STEPS: u32 = 5;
/// Ground is told apart in squares of this many cells a side.
const PATCH_CELLS: i32 = 16;
const PATCHES_REMEMBERED: usize = 24;
/// Blows further apart than this belong to different fights.
const FIGHT_SECONDS: u32 = 15;
const FOES_REMEMBERED: usize = 6;
/// More than any realm has, with its fists and claws.
const MAX_WEAPONS: usize = 64;

/// The health that changed hands while a player held one weapon.
#[derive(Debug, Clone, Copy, Default)]
pub struct Exchange {
    pub dealt: f64,
    pub taken: f64,
}

/// One player's doings.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    /// The seconds that went to each sort of action, with the way there.
    pub taking: u32,
    pub talking: u32,
    /// Fights that it began, with players and with monsters.
    pub attacking: u32,
    pub hunting: u32,
    /// Food and potions used.
    pub consumed: u32,
    /// Patches of ground that it came to afresh, and not on the way to an action.
    pub new_patches: u32,
    /// Seconds with an action.
    pub busy: u32,
    /// Seconds on the map with none, but for those spent recovering from a blow.
    pub idle: u32,
    pub steps: u32,
    /// Steps into something, or sharply back.
    pub stumbles: u32,
    pub deaths: u32,
    /// Poison, locked doors and queues.
    pub mishaps: u32,
    /// By weapon.
    pub exchanges: Vec<Exchange>,
    weapon: Option<usize>,
    /// The second of its last action or of its coming, while it is in play.
    active_at: Option<u32>,
    is_recovering: bool,
    last_step: Cell,
    /// Steps since its last action.
    approach: u32,
    /// Which of those led to a new patch, latest lowest.
    trail: u32,
    subworld: u32,
    /// Latest last.
    patches: Vec<(u32, Cell)>,
    fights: Vec<Fight>,
}

#[derive(Debug, Clone, Copy)]
struct Fight {
    other: u32,
    second: u32,
    /// Whether this player struck first.
    is_own: bool,
}

impl Profile {
    fn act(&mut self, second: u32, is_blow: bool) {
        let gap = self.active_at.replace(second).map_or(1, |last| second.saturating_sub(last));
        if gap > 0 {
            self.busy += 1;
            self.idle += if self.is_recovering { 0 } else { gap - 1 };
        }
        self.is_recovering = is_blow;
    }

    /// The seconds that an action accounts for.
    fn action(&mut self) -> u32 {
        self.new_patches -= (self.trail & ((1 << APPROACH_STEPS) - 1)).count_ones();
        self.trail = 0;
        1 + std::mem::take(&mut self.approach).min(APPROACH_STEPS)
    }

    fn walk(&mut self, from: Cell, to: Cell) {
        let step = [to[0] - from[0], to[1] - from[1]].map(i32::signum);
        let is_back = step[0] * self.last_step[0] + step[1] * self.last_step[1] < 0;
        (self.steps, self.stumbles) = (self.steps + 1, self.stumbles + u32::from(is_back));
        (self.last_step, self.approach) = (step, self.approach + 1);
        let is_new = u32::from(self.tread(to));
        (self.new_patches, self.trail) = (self.new_patches + is_new, self.trail << 1 | is_new);
    }

    /// Returns whether the player has not been round here lately.
    fn tread(&mut self, cell: Cell) -> bool {
        let patch = (self.subworld, cell.map(|index| index / PATCH_CELLS));
        let is_new = !self.patches.iter().rev().any(|&known| known == patch);
        if is_new {
            keep(&mut self.patches, patch, PATCHES_REMEMBERED);
        }
        is_new
    }

    /// Notes a blow between this player and `other`, and returns whether this one began the fight.
    fn clash(&mut self, other: u32, second: u32, is_own: bool) -> bool {
        self.fights.retain(|fight| second.saturating_sub(fight.second) <= FIGHT_SECONDS);
        let known = self.fights.iter().position(|fight| fight.other == other);
        let is_own = known.map_or(is_own, |at| self.fights.remove(at).is_own);
        keep(&mut self.fights, Fight { other, second, is_own }, FOES_REMEMBERED);
        is_own
    }

    fn exchange(&mut self) -> Option<&mut Exchange> {
        let weapon = self.weapon?;
        self.exchanges.resize(self.exchanges.len().max(weapon + 1), Exchange::default());
        self.exchanges.get_mut(weapon)
    }
}

fn keep<T>(latest: &mut Vec<T>, item: T, most: usize) {
    if latest.len() == most {
        latest.remove(0);
    }
    latest.push(item);
}

/// The profiles of all who have logged on. Monsters never do.
#[derive(Debug, Default)]
pub struct Profiles {
    pub players: FxHashMap<u32, Profile>,
    /// The items that were picked up or issued and are no key, food or potion.
    pub weapons: Vec<String>,
    /// How often the holder of one weapon has killed the holder of another.
    pub duels: BTreeMap<(usize, usize), u32>,
}

impl Profiles {
    pub fn read(&mut self, entry: &Entry) -> Result<()> {
        let &Entry { second, agent, event, from, to, other, amount, .. } = entry;
        if matches!(event, Event::Logon | Event::Issue) {
            self.players.entry(agent).or_default();
        }
        let weapon = matches!(event, Event::Issue | Event::Take).then(|| self.weapon(entry.name));
        let weapon = weapon.transpose()?.flatten();
        let victim =
            matches!(event, Event::Attack | Event::Kill).then(|| self.suffer(entry)).flatten();
        let Some(profile) = self.players.get_mut(&agent) else { return Ok(()) };
        profile.weapon = weapon.or(profile.weapon);
        use Event::*;
        match event {
            Logon | Spawn | EnterWorld => {
                (profile.subworld, profile.active_at) = (entry.subworld, Some(second));
                profile.tread(to);
            }
            Logoff | LeaveWorld => {
                if profile.active_at.is_some() {
                    profile.act(second, false);
                }
                profile.active_at = None;
            }
            Walk => profile.walk(from, to),
            Bump => (profile.steps, profile.stumbles) = (profile.steps + 1, profile.stumbles + 1),
            Chat => profile.talking += profile.action(),
            Take => profile.taking += profile.action(),
            Eat | Drink => {
                profile.consumed += 1;
                profile.mishaps += u32::from(amount < 0);
            }
            Rattle | Limbo => profile.mishaps += 1,
            Attack => {
                // Anyone may hit back. Only starting a fight tells of a player's taste.
                match (profile.clash(other, second, true), victim) {
                    (true, Some(_)) => profile.attacking += profile.action(),
                    (true, None) => profile.hunting += profile.action(),
                    (false, _) => {}
                }
                profile.exchange().into_iter().for_each(|it| it.dealt += f64::from(amount.max(0)));
            }
            Kill => {
                if let (Some(winner), Some(Some(loser))) = (profile.weapon, victim) {
                    *self.duels.entry((winner, loser)).or_default() += 1;
                }
            }
            _ => {}
        }
        if matches!(event, Walk | Bump | Chat | Take | Eat | Drink | Unlock | Rattle | Attack) {
            profile.act(second, event == Attack);
        }
        Ok(())
    }

    /// Notes a blow or a death in the victim's profile. If it is a player, returns what it held.
    fn suffer(&mut self, entry: &Entry) -> Option<Option<usize>> {
        let victim = self.players.get_mut(&entry.other)?;
        let weapon = victim.weapon;
        if entry.event == Event::Kill {
            (victim.deaths, victim.weapon, victim.active_at) = (victim.deaths + 1, None, None);
        } else {
            victim.clash(entry.agent, entry.second, false);
            victim.exchange().into_iter().for_each(|it| it.taken += f64::from(entry.amount.max(0)));
        }
        Some(weapon)
    }

    /// The number of the item so named, if it is a weapon.
    fn weapon(&mut self, name: &str) -> Result<Option<usize>> {
        if ItemKind::NAMES.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            return Ok(None);
        }
        let known = self.weapons.iter().position(|it| it.eq_ignore_ascii_case(name));
        if known.is_none() {
            ensure!(self.weapons.len() < MAX_WEAPONS, "the logs name over {MAX_WEAPONS} weapons");
            self.weapons.push(name.to_ascii_lowercase().replace(char::is_control, "?"));
        }
        Ok(known.or(Some(self.weapons.len() - 1)))
    }
}
