//! Score-driven tuning: bindings grow, shrink and unite until their score is on target.

use npcgrid_protocol::binding::{Scores, Strategy, Team, score};

use super::Squad;
use super::fight::{Fight, Fighter, Players, each, greatest};

/// A binding whose centre is this far beyond its players' reach is still on its way.
const MARCH_METRES: f32 = 15.0;

struct Tuner<'a> {
    fight: &'a Fight<'a>,
    scores: Scores,
    /// For each NPC and each player, the strength of the first against the second, and back.
    strengths: Vec<Vec<[f32; 2]>>,
    /// The NPCs that are in no binding.
    free: Vec<usize>,
}

pub(super) fn tune(fight: &Fight, scores: Scores) -> Vec<Squad> {
    let row = |npc| {
        Vec::from_iter(
            fight
                .players
                .iter()
                .map(|player| [Fighter::strength(npc, player), player.strength(npc)]),
        )
    };
    let npcs = || 0..fight.npcs.len();
    let free = npcs().filter(|&npc| fight.team_of(npc).is_none()).collect();
    let mut tuner = Tuner { fight, scores, strengths: fight.npcs.iter().map(row).collect(), free };

    let members =
        |team| npcs().filter(|&npc| usize::from(fight.npcs[npc].post.team) == team).collect();
    let mut bindings = tuner.validate((0..fight.teams.len()).map(members).collect());
    bindings.iter_mut().for_each(|members| tuner.reduce(members));
    bindings = tuner.validate(bindings);
    bindings.iter_mut().for_each(|members| tuner.enlarge(members));
    tuner.unite(&mut bindings);
    bindings.iter().map(|members| tuner.squad(members)).collect()
}

impl Tuner<'_> {
    /// Splits bindings whose members are not all allied, and frees the parts that see nobody.
    fn validate(&mut self, bindings: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        let parts = bindings.into_iter().flat_map(|members| self.fight.split(members));
        let (valid, blind): (Vec<_>, Vec<_>) =
            parts.partition(|part| self.fight.seen_by(part) != 0);
        self.free
            .extend(blind.into_iter().flatten().filter(|&npc| !self.fight.npcs[npc].is_pledged));
        valid
    }

    /// The player that an NPC has the best coupling score against, with its strength against that one.
    fn target(&self, npc: usize, players: Players) -> (usize, f32) {
        let row = &self.strengths[npc];
        let scores = each(players).map(|player| (score(row[player][0], row[player][1]), player));
        greatest(scores).map_or((0, 0.0), |(_, player)| (player, row[player][0]))
    }

    /// The members against their targets, over the players against their nearest members.
    fn score(&self, members: &[usize]) -> f32 {
        let players = self.fight.seen_by(members);
        let ours = members.iter().map(|&npc| self.target(npc, players).1).sum();
        let threat = |player: usize| {
            let place = self.fight.players[player].place;
            let distances = members
                .iter()
                .map(|&npc| ((self.fight.npcs[npc].place - place).length_squared(), npc));
            let nearest = distances.reduce(|a, b| if b.0 < a.0 { b } else { a });
            nearest.map_or(0.0, |(_, npc)| self.strengths[npc][player][1])
        };
        score(ours, each(players).map(threat).sum())
    }

    /// Releases the weakest, down to the target score and never below it.
    fn reduce(&mut self, members: &mut Vec<usize>) {
        let Scores { target_score, dead_band, .. } = self.scores;
        if self.score(members) <= target_score + dead_band {
            return;
        }
        let players = self.fight.seen_by(members);
        let rank = |npc: usize| (!self.fight.npcs[npc].is_pledged, -self.target(npc, players).1);
        members.sort_by(|&a, &b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
        while let [rest @ .., weakest] = &members[..]
            && rest.len() >= self.fight.min_members
            && !self.fight.npcs[*weakest].is_pledged
            && self.fight.seen_by(rest) != 0
            && self.score(rest) >= target_score
        {
            self.free.extend(members.pop());
        }
    }

    /// Recruits allies, the most useful first, and then theirs, ring by ring.
    fn enlarge(&mut self, members: &mut Vec<usize>) {
        let (fight, mut applicants, mut asked) = (self.fight, Vec::new(), 0);
        while members.len() < fight.max_members && self.score(members) < self.scores.target_score {
            let is_allied =
                |npc: &mut usize| members[asked..].iter().any(|&it| fight.are_allied(it, *npc));
            applicants.extend(self.free.extract_if(.., is_allied));
            asked = members.len();
            let players = fight.seen_by(members);
            let benefits = applicants
                .iter()
                .enumerate()
                .map(|(place, &npc)| (self.benefit(npc, players), place));
            match greatest(benefits) {
                Some((benefit, place)) if benefit > 0.0 => members.push(applicants.remove(place)),
                _ => break,
            }
        }
        self.free.append(&mut applicants);
    }

    /// What a recruit would add, less the players that it would bring in.
    fn benefit(&self, npc: usize, players: Players) -> f32 {
        let (row, seen) = (&self.strengths[npc], self.fight.couplings[npc]);
        let most = each(players | seen)
            .map(|player| row[player][0])
            .fold(0.0, |a, b| if b > a { b } else { a });
        most - each(seen & !players).map(|player| row[player][1]).sum::<f32>()
    }

    /// Joins a binding that is still short to an allied one, if that raises its score.
    fn unite(&self, bindings: &mut Vec<Vec<usize>>) {
        let mut place = 0;
        while let Some(short) = bindings.get(place) {
            let own = self.score(short);
            let helps = |&other: &usize| {
                let helper = &bindings[other];
                other != place
                    && short.len() + helper.len() <= self.fight.max_members
                    && short.iter().any(|&a| helper.iter().any(|&b| self.fight.are_allied(a, b)))
                    && self.score(&[&short[..], helper].concat()) > own
            };
            match (0..bindings.len()).filter(|_| own < self.scores.target_score).find(helps) {
                Some(other) => {
                    let helpers = bindings.remove(other);
                    place -= usize::from(other < place);
                    bindings[place].extend(helpers);
                }
                None => place += 1,
            }
        }
    }

    fn squad(&self, members: &[usize]) -> Squad {
        let (fight, foes) = (self.fight, self.fight.seen_by(members));
        let (centre, foes_centre) = (fight.centre_of_npcs(members), fight.centre_of_players(foes));
        let has =
            |flag| members.iter().any(|&npc| fight.team_of(npc).is_some_and(|team| team.is(flag)));
        let reach = each(foes).map(|player| fight.players[player].reach_metres).sum::<f32>()
            / foes.count_ones() as f32;
        let is_far = (foes_centre - centre).length() > reach + MARCH_METRES && !has(Team::ENGAGED);
        let reserves = fight.reserves(&self.free, centre, foes_centre);

        let (score, margin) = (self.score(members), self.scores.weak_margin);
        let strategy = if score < -margin && !has(Team::BOUND_TO_FIGHT) {
            match reserves {
                Some(_) => Strategy::Allure,
                None if is_far => Strategy::Follow,
                None => Strategy::Retreat,
            }
        } else if score <= margin {
            if is_far && !has(Team::BOUND_TO_FIGHT) { Strategy::Defense } else { Strategy::Attack }
        } else if !is_far {
            Strategy::Attack
        } else if members.len() > 3 * foes.count_ones() as usize {
            Strategy::Besiege
        } else {
            Strategy::Approach
        };
        let members = members.iter().map(|&npc| (npc, self.target(npc, foes).0 as u8)).collect();
        let rally = reserves.filter(|_| strategy == Strategy::Allure).unwrap_or(centre);
        Squad { members, strategy, rally, foes }
    }
}
