//! Tuning by rollouts: the members and the strategy that give the NPCs the set chance of winning.
//!
//! One NPC more or less can swing a fight from lost to won, so no team has a chance of, say, 0.3.
//! Each fight's luck therefore picks one of two teams: the smallest that should win, or the largest
//! that should lose. The first is picked as often as the difficulty says. Either then does its best.

use npcgrid_protocol::binding::{STRATEGIES, Strategy, Team};

use super::Squad;
use super::fight::{Fight, Players, each, greatest};
use super::rollout::{Forecast, Rollouts, Trial};

/// Players this close to each other are one party, and will fight as one.
const PARTY_METRES: f32 = 50.0;
/// A team should win if it does so in this share of its rollouts, and lose if it loses as many.
const SURE: f32 = 0.9;
/// At full difficulty a victory is worth having if it costs less than one part in so many of the team.
const CAUTION: f32 = 4.0;
/// Another strategy must do this much better to replace the present one.
const STEADINESS: f32 = 0.05;

struct Selector<'a, 'b> {
    fight: &'a Fight<'a>,
    rollouts: &'b mut Rollouts<'a>,
    difficulty: f32,
    /// Whether each NPC is in a squad already.
    is_taken: Vec<bool>,
}

/// The NPCs that could face one party.
struct Candidates {
    foes: Players,
    /// The oldest binding that faces it, with the flags of them all.
    team: Team,
    /// In the order in which they are called, so that each sees a foe or is allied with an earlier.
    order: Vec<usize>,
    /// How many of the first must stay.
    bound: usize,
    /// How many of the first face it now.
    present: usize,
    /// The free NPCs that cannot be called from here.
    reserves: Vec<usize>,
}

pub(super) fn tune<'a>(
    fight: &'a Fight<'a>,
    difficulty: f32,
    rollouts: &mut Rollouts<'a>,
) -> Vec<Squad> {
    let mut parties = parties(fight);
    // Fights that have begun have first call, and then those that are easiest to win.
    let is_engaged = |foes| facing(fight, foes).any(|(_, team)| team.is(Team::ENGAGED));
    parties.sort_by_key(|&foes| (!is_engaged(foes), foes.count_ones()));
    let mut selector =
        Selector { fight, rollouts, difficulty, is_taken: vec![false; fight.npcs.len()] };
    let mut squads: Vec<_> = parties.into_iter().filter_map(|foes| selector.squad(foes)).collect();
    squads
        .sort_by_key(|squad| squad.members.iter().map(|&(npc, _)| fight.npcs[npc].post.team).min());
    squads
}

fn parties(fight: &Fight) -> Vec<Players> {
    let mut parties: Vec<Players> = Vec::new();
    for (number, player) in fight.players.iter().enumerate() {
        let is_close = |party: &mut Players| {
            each(*party).any(|it| fight.players[it].distance(player) <= PARTY_METRES)
        };
        let party = parties.extract_if(.., is_close).fold(1 << number, |all, party| all | party);
        parties.push(party);
    }
    parties
}

/// The members whose targets are among `foes`, with their bindings.
fn facing<'a>(fight: &'a Fight, foes: Players) -> impl Iterator<Item = (usize, Team)> + 'a {
    let faces = move |&npc: &usize| {
        foes.checked_shr(fight.npcs[npc].post.target.into()).is_some_and(|it| it & 1 == 1)
    };
    (0..fight.npcs.len()).filter(faces).filter_map(|npc| Some((npc, fight.team_of(npc)?)))
}

impl Selector<'_, '_> {
    /// A party that no binding here faces is someone else's affair, or nobody's yet.
    fn squad(&mut self, foes: Players) -> Option<Squad> {
        let (fight, candidates) = (self.fight, self.candidates(foes)?);
        let (size, trial) = if self.rollouts.is_spent() {
            (
                candidates.present,
                self.trial(
                    &candidates,
                    candidates.present,
                    STRATEGIES[usize::from(candidates.team.strategy)],
                ),
            )
        } else {
            let size = self.size(&candidates);
            (size, self.best_trial(&candidates, size))
        };
        let post = |&npc: &usize| {
            let npc_fighter = &fight.npcs[npc];
            (
                npc,
                fight.best(foes, |player| {
                    npc_fighter.choose(player).worth / player.health.max(f32::EPSILON)
                }),
            )
        };
        candidates.order[..size].iter().for_each(|&npc| self.is_taken[npc] = true);
        let members = candidates.order[..size].iter().map(post).collect();
        Some(Squad { members, strategy: trial.strategy, rally: trial.rally, foes })
    }

    fn candidates(&self, foes: Players) -> Option<Candidates> {
        let fight = self.fight;
        let present = Vec::from_iter(facing(fight, foes).filter(|&(npc, _)| !self.is_taken[npc]));
        let (_, mut team) = *present.iter().min_by_key(|&&(npc, _)| fight.npcs[npc].post.team)?;
        team.flags = present.iter().fold(0, |flags, (_, team)| flags | team.flags);
        let is_bound = |npc: usize| {
            fight.npcs[npc].is_pledged || fight.team_of(npc).is_some_and(|it| it.is(Team::ENGAGED))
        };
        let is_present = |npc: usize| present.iter().any(|&(member, _)| member == npc);
        let mut order =
            Vec::from_iter(present.iter().map(|&(npc, _)| npc).filter(|&npc| is_bound(npc)));
        let bound = order.len();

        // At full difficulty a fight that can be won draws on bindings that have not begun theirs.
        let is_callable =
            |npc: usize| is_present(npc) || self.difficulty >= 1.0 || fight.team_of(npc).is_none();
        let mut reserves = Vec::from_iter(
            (0..fight.npcs.len())
                .filter(|&npc| !self.is_taken[npc] && !is_bound(npc) && is_callable(npc)),
        );
        let centre = fight.centre_of_players(foes);
        let distance = |npc: usize| (fight.npcs[npc].place - centre).length_squared();
        reserves.sort_by_cached_key(|&npc| (!is_present(npc), distance(npc).to_bits()));
        let mut is_reached =
            Vec::from_iter((0..fight.npcs.len()).map(|npc| fight.couplings[npc] & foes != 0));
        let mut asked = 0;
        while order.len() < fight.max_members {
            for &member in &order[asked..] {
                reserves.iter().for_each(|&npc| {
                    is_reached[npc] = is_reached[npc] || fight.are_allied(member, npc);
                });
            }
            asked = order.len();
            let Some(place) = reserves.iter().position(|&npc| is_reached[npc]) else { break };
            order.push(reserves.remove(place));
        }
        let present = order.iter().take_while(|&&npc| is_present(npc)).count();
        (!order.is_empty()).then_some(Candidates { foes, team, order, bound, present, reserves })
    }

    fn aims_to_win(&self, candidates: &Candidates) -> bool {
        f32::from(candidates.team.luck.get()) < self.difficulty * 65_536.0
    }

    /// How many of the candidates go.
    fn size(&mut self, candidates: &Candidates) -> usize {
        let most = candidates.order.len();
        let least = candidates.bound.max(self.fight.min_members).clamp(1, most);
        if candidates.team.is(Team::SEALED) {
            return least;
        }
        if self.difficulty >= 1.0 {
            return most;
        }
        let aims_to_win = self.aims_to_win(candidates);
        let share = if aims_to_win { SURE } else { 1.0 - SURE };
        let strategy =
            Some(STRATEGIES[usize::from(candidates.team.strategy)]).filter(|it| it.fights());
        // The least size that wins that often, or one past the most.
        let (mut low, mut high) = (least, most + 1);
        while low < high {
            let size = low.midpoint(high);
            let trial = self.trial(candidates, size, strategy.unwrap_or(Strategy::Approach));
            if self.rollouts.wins(trial, share) { high = size } else { low = size + 1 }
        }
        (low - usize::from(!aims_to_win)).clamp(least, most)
    }

    fn trial<'l>(&self, candidates: &'l Candidates, size: usize, strategy: Strategy) -> Trial<'l> {
        let (members, foes) = (&candidates.order[..size], candidates.foes);
        Trial { members, foes, strategy, rally: self.fight.centre_of_npcs(members) }
    }

    /// The strategy that does best. A team that is free to, and cannot do well, puts the fight off.
    fn best_trial<'l>(&mut self, candidates: &'l Candidates, size: usize) -> Trial<'l> {
        let present = STRATEGIES[usize::from(candidates.team.strategy)];
        let (is_sporting, is_engaged) = (self.difficulty < 1.0, candidates.team.is(Team::ENGAGED));
        let caution = if is_sporting { 1.0 } else { CAUTION };
        let value = |strategy: Strategy, forecast: Forecast| {
            forecast.kills - caution * forecast.losses
                + if strategy == present { STEADINESS } else { 0.0 }
        };

        // One rollout of each finds the two that are worth more. To stand and wait is no way to
        // start a fight that the players are owed.
        let is_open =
            |it: &Strategy| it.fights() && (*it != Strategy::Defense || is_engaged || !is_sporting);
        let mut trials = Vec::from_iter(STRATEGIES.into_iter().filter(is_open).map(|strategy| {
            let trial = self.trial(candidates, size, strategy);
            (value(strategy, self.rollouts.forecast(trial, 1)), trial)
        }));
        trials.sort_by(|a, b| b.0.total_cmp(&a.0));
        let count = self.rollouts.count().div_ceil(4);
        let is_hopeless = !is_sporting && trials[0].0 < -0.5 * CAUTION;
        let finalists = trials.iter().take(if is_hopeless { 0 } else { 2 }).map(|&(_, trial)| {
            (value(trial.strategy, self.rollouts.forecast(trial, count)), trial)
        });
        let best = greatest(finalists).unwrap_or(trials[0]);

        let is_short = size == candidates.order.len() && self.aims_to_win(candidates);
        let would_wait = if is_sporting {
            is_short && !self.rollouts.wins(best.1, 0.5)
        } else {
            best.0 <= STEADINESS
        };
        if !would_wait || candidates.team.is(Team::BOUND_TO_FIGHT) {
            return best.1;
        }
        let escape = self.escape(candidates, size);
        let forecast = self.rollouts.forecast(escape, 1);
        if is_sporting || value(escape.strategy, forecast) >= best.0 - STEADINESS {
            escape
        } else {
            best.1
        }
    }

    /// Draws the players towards more NPCs if there are any, and otherwise keeps out of their way.
    fn escape<'l>(&self, candidates: &'l Candidates, size: usize) -> Trial<'l> {
        let trial = self.trial(candidates, size, Strategy::Follow);
        let foes = self.fight.centre_of_players(candidates.foes);
        match self.fight.reserves(&candidates.reserves, trial.rally, foes) {
            Some(rally) => Trial { strategy: Strategy::Allure, rally, ..trial },
            None if candidates.team.is(Team::ENGAGED) => {
                Trial { strategy: Strategy::Retreat, ..trial }
            }
            None => trial,
        }
    }
}
