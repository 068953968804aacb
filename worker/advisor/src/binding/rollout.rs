//! Plays a fight out, roughly and many times, to see how it tends to end.
//!
//! Members move by the engine's own rules. Players are taken to close in on whoever they can hurt
//! most, as a sensible party would. Nobody looks over all its foes: each step it compares its
//! target with a few drawn at random, which soon has a side finishing off the wounded together.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::{Situation, Step, Strategy};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::fight::{Fight, Fighter, Players, centre, each};

/// Rollouts take players to be from this much weaker than their gear says to this much stronger.
const DOUBT: f32 = 0.2;
/// An even duel lasts about this many steps.
const STEPS_PER_DUEL: f32 = 20.0;
/// No step carries the fastest fighter further.
const MAX_STRIDE_METRES: f32 = 6.0;
const MAX_STEPS: u32 = 160;
/// A rollout in which nobody has been hurt for so many steps ends as it stands.
const QUIET_STEPS: u32 = 32;
/// How many foes a fighter looks at in a step.
const GLANCES: usize = 3;
/// The work of one fighter's step.
const WORK_PER_STEP: u32 = 45;
/// Past this much work, each estimate rests on one rollout.
const BUDGET: u32 = 200_000_000;

/// The mean end of some rollouts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Forecast {
    /// The share in which all the players fell.
    pub(super) wins: f32,
    /// The share of the players that fell, with wounds as parts of one.
    pub(super) kills: f32,
    /// The share of the NPCs that fell.
    pub(super) losses: f32,
}

/// A team, and what it would do against whom.
#[derive(Debug, Clone, Copy)]
pub(super) struct Trial<'a> {
    pub(super) members: &'a [usize],
    pub(super) foes: Players,
    pub(super) strategy: Strategy,
    pub(super) rally: Vec2,
}

/// A fighter in a rollout.
#[derive(Debug, Clone, Copy)]
struct Piece<'a> {
    fighter: &'a Fighter,
    /// Its row among the pairs.
    number: usize,
    place: Vec2,
    health: f32,
    /// Places among the living on the other side, which may have gone to others since.
    target: usize,
    threat: usize,
    wing: f32,
}

pub(super) struct Rollouts<'a> {
    fight: &'a Fight<'a>,
    count: u8,
    seed: u64,
    work: u32,
    /// For each NPC and then each player, the damage a second of the first's best weapon against
    /// the second, and back.
    damages: Vec<[f32; 2]>,
    npcs: Vec<Piece<'a>>,
    players: Vec<Piece<'a>>,
}

impl<'a> Rollouts<'a> {
    pub(super) fn new(fight: &'a Fight<'a>, count: u8, seed: u64) -> Self {
        let damage = |from: &Fighter, to: &Fighter| from.arms.damage(&to.arms, 0.0);
        let row = |npc| {
            fight.players.iter().map(move |player| [damage(npc, player), damage(player, npc)])
        };
        let damages = fight.npcs.iter().flat_map(row).collect();
        Self { fight, count, seed, work: 0, damages, npcs: Vec::new(), players: Vec::new() }
    }

    /// How many rollouts make a full estimate.
    pub(super) fn count(&self) -> u8 {
        self.count
    }

    pub(super) fn work(&self) -> u32 {
        self.work
    }

    pub(super) fn is_spent(&self) -> bool {
        self.work > BUDGET
    }

    /// The mean of `count` rollouts. Every trial meets the same luck, so that they compare fairly.
    pub(super) fn forecast(&mut self, trial: Trial, count: u8) -> Forecast {
        let count = if self.is_spent() { 1 } else { count };
        let (mut sum, share) = (Forecast::default(), f32::from(count).recip());
        for number in 0..count {
            let Forecast { wins, kills, losses } = self.play(trial, number, count);
            sum = Forecast {
                wins: sum.wins + wins,
                kills: sum.kills + kills,
                losses: sum.losses + losses,
            };
        }
        Forecast { wins: sum.wins * share, kills: sum.kills * share, losses: sum.losses * share }
    }

    /// Whether the team wins at least `share` of a full estimate, which is seldom played to its end.
    pub(super) fn wins(&mut self, trial: Trial, share: f32) -> bool {
        let count = if self.is_spent() { 1 } else { self.count };
        let needed = (share * f32::from(count)).ceil() as u8;
        let (mut won, mut lost) = (0, 0);
        while won < needed && lost <= count - needed {
            // The rollouts that are likeliest to settle it come first.
            let number = if share > 0.5 { count - 1 - won - lost } else { won + lost };
            *(if self.play(trial, number, count).wins > 0.0 { &mut won } else { &mut lost }) += 1;
        }
        won >= needed
    }

    /// Rollout `number` of `count`, in which the players are the stronger the later it is.
    fn play(&mut self, trial: Trial, number: u8, count: u8) -> Forecast {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.wrapping_add(number.into()));
        let prowess = 1.0 + DOUBT * ((2.0 * f32::from(number) + 1.0) / f32::from(count) - 1.0);
        let seconds = self.set_up(trial);
        let (width, mut quiet) = (self.fight.players.len(), 0);
        let Self { npcs, players, damages, work, .. } = self;
        for _ in 0..MAX_STEPS {
            if npcs.is_empty() || players.is_empty() || quiet == QUIET_STEPS {
                break;
            }
            *work += WORK_PER_STEP * (npcs.len() + players.len()) as u32;
            let [friends, foes] =
                [&npcs, &players].map(|side| centre(side.iter().map(|it| it.place)));
            quiet += 1;
            for npc in npcs.iter_mut() {
                let (dice, row) = (random.next_u64(), npc.number * width);
                npc.look(players, dice, |foe| damages[row + foe.number][0]);
                quiet *= u32::from(!npc.strike(players, dice, seconds));
                let situation = Situation {
                    to_friends: friends - npc.place,
                    to_foes: foes - npc.place,
                    to_rally: trial.rally - npc.place,
                    ..npc.situation(players)
                };
                npc.walk(&situation, trial.strategy, seconds);
            }
            for player in players.iter_mut() {
                let (dice, column) = (random.next_u64(), player.number);
                player.look(npcs, dice, |foe| damages[foe.number * width + column][1]);
                quiet *= u32::from(!player.strike(npcs, dice, seconds * prowess));
                let situation = player.situation(npcs);
                // Players go for what they see, and the NPCs' sight is the best guess at theirs.
                if situation.to_threat.length() <= npcs[player.threat].fighter.sight_metres {
                    player.walk(&situation, Strategy::Attack, seconds);
                }
            }
            // Those who fell in this step had their turn in it, so neither side strikes first.
            npcs.retain(|npc| npc.health > 0.0);
            players.retain(|player| player.health > 0.0);
        }
        let left: f32 = players.iter().map(|it| it.health / it.fighter.health).sum();
        Forecast {
            wins: f32::from(players.is_empty() && !npcs.is_empty()),
            kills: 1.0 - left / trial.foes.count_ones() as f32,
            losses: 1.0 - npcs.len() as f32 / trial.members.len().max(1) as f32,
        }
    }

    /// Puts the pieces on the board, and returns the length of a step.
    fn set_up(&mut self, trial: Trial) -> f32 {
        let fight = self.fight;
        let piece = |fighter: &'a Fighter, number| {
            let (place, health) = (fighter.place, fighter.health);
            Piece { fighter, number, place, health, target: number, threat: number, wing: 0.0 }
        };
        self.npcs.clear();
        self.npcs.extend(trial.members.iter().map(|&npc| piece(&fight.npcs[npc], npc)));
        self.players.clear();
        self.players.extend(each(trial.foes).map(|player| piece(&fight.players[player], player)));
        self.npcs.retain(|npc| npc.health > 0.0);
        self.players.retain(|player| player.health > 0.0);
        if trial.strategy == Strategy::Besiege {
            let foes = fight.centre_of_players(trial.foes);
            let across = |piece: &Piece| (trial.rally - foes).cross(piece.place - foes);
            self.npcs.sort_by(|a, b| across(a).total_cmp(&across(b)));
            let width = self.npcs.len() as f32;
            (0u16..)
                .zip(&mut self.npcs)
                .for_each(|(place, npc)| npc.wing = f32::from(2 * place + 1) / width - 1.0);
        }

        let (mut health, mut damage, mut speed) = (0.0, 0.0, 1.0);
        let pairs = self.npcs.iter().zip(self.players.iter().cycle());
        for (npc, player) in pairs {
            let [ours, theirs] = self.damages[npc.number * fight.players.len() + player.number];
            (health, damage) = (health + npc.health + player.health, damage + ours + theirs);
            speed = [npc.fighter.speed, player.fighter.speed].into_iter().fold(speed, f32::max);
        }
        let longest = MAX_STRIDE_METRES / speed;
        if health < damage * STEPS_PER_DUEL * longest {
            // However deadly the weapons, the sides must have steps enough to meet.
            (health / (damage * STEPS_PER_DUEL)).max(0.5 * longest)
        } else {
            longest
        }
    }
}

impl Piece<'_> {
    /// Compares its target and its threat with a few foes that the low bytes of `dice` pick.
    #[inline]
    fn look(&mut self, foes: &[Piece], dice: u64, damage: impl Fn(&Piece) -> f32) {
        let (place, reach) = (self.place, self.fighter.reach_metres);
        let weigh = |foe: &Piece| {
            let squared = (foe.place - place).length_squared();
            let beyond = (squared - reach * reach).max(0.0);
            let appeal =
                if foe.health > 0.0 { damage(foe) / (foe.health * (100.0 + beyond)) } else { -1.0 };
            (appeal, squared)
        };
        let wrap = |place: usize| if place < foes.len() { place } else { place % foes.len() };
        (self.target, self.threat) = (wrap(self.target), wrap(self.threat));
        let (mut most, mut least) = (weigh(&foes[self.target]).0, weigh(&foes[self.threat]).1);
        for &byte in &dice.to_le_bytes()[..GLANCES] {
            let other = (usize::from(byte) * foes.len()) >> 8;
            let (appeal, squared) = weigh(&foes[other]);
            if appeal > most {
                (most, self.target) = (appeal, other);
            }
            if squared < least {
                (least, self.threat) = (squared, other);
            }
        }
    }

    /// Hurts its target, or else its threat, by from half to one and a half of the usual.
    #[inline]
    fn strike(&self, foes: &mut [Piece], dice: u64, seconds: f32) -> bool {
        let luck = 0.5 + f32::from((dice >> 48) as u16) / 65_536.0;
        [self.target, self.threat].into_iter().any(|foe| {
            let foe = &mut foes[foe];
            let damage =
                self.fighter.arms.damage(&foe.fighter.arms, (foe.place - self.place).length());
            let lands = damage > 0.0 && foe.health > 0.0;
            foe.health -= damage * seconds * luck;
            lands
        })
    }

    #[inline]
    fn situation(&self, foes: &[Piece]) -> Situation {
        let (target, threat) = (&foes[self.target], &foes[self.threat]);
        let to_target = target.place - self.place;
        Situation {
            to_target,
            range_metres: self
                .fighter
                .arms
                .choose(&target.fighter.arms, to_target.length())
                .range_metres,
            to_threat: threat.place - self.place,
            threat_metres: threat.fighter.reach_metres,
            sight_metres: self.fighter.sight_metres,
            wing: self.wing,
            ..Situation::default()
        }
    }

    #[inline]
    fn walk(&mut self, situation: &Situation, strategy: Strategy, seconds: f32) {
        let stride = self.fighter.speed * seconds;
        match situation.step(strategy) {
            Step::Strike | Step::Wait => {}
            Step::Move(way) => self.place += way * stride,
            Step::Close => {
                let gap = situation.to_target.length() - 0.8 * situation.range_metres;
                self.place += situation.to_target.at_most(stride.min(gap.max(0.0)));
            }
        }
    }
}
