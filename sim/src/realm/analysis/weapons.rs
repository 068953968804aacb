//! Which weapon is out of balance.

use super::diary::{Diaries, Diary, Exchange};
use super::players::Verdict;
use crate::runner::{Estimate, quantile};

/// A weapon is out of balance if all of its interval lies further than this factor from even.
pub const TOLERANCE: f64 = 1.15;
/// With fewer who have fought with it, no interval is to be trusted.
const MIN_HOLDERS: usize = 20;

/// What the logs say of a weapon's balance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Balance {
    Overpowered,
    Underpowered,
    /// Nothing shows that it is either.
    Fair,
    TooFewFights,
}

/// How the holders of one weapon have fared.
#[derive(Debug, Clone)]
pub struct Standing {
    pub name: String,
    /// Their damage dealt for damage taken, over that with the median of the other weapons.
    pub edge: Estimate,
    /// The players with another weapon whom they killed, and who killed them.
    pub duels: [u32; 2],
    pub balance: Balance,
}

/// The weapons, by name.
///
/// Killers deal more than they take with any weapon, so a player is held against what its type
/// would deal for the damage that it took. Intervals are over players, since one player's blows
/// are not independent.
pub fn standings(log: &Diaries, diaries: &[(u32, Diary)], verdicts: &[Verdict]) -> Vec<Standing> {
    let group = |verdict: &Verdict| verdict.player_type.map_or(4, |it| it as usize);
    let players = || diaries.iter().map(|it| &it.1).zip(verdicts.iter().map(group));
    let mut usual = [Exchange::default(); 5];
    for (diary, group) in players() {
        usual[group].dealt += diary.exchanges.iter().map(|it| it.dealt).sum::<f64>();
        usual[group].taken += diary.exchanges.iter().map(|it| it.taken).sum::<f64>();
    }
    let rates = Vec::from_iter((0..log.weapons.len()).map(|weapon| {
        let held = players()
            .filter_map(|(diary, group)| Some((diary.exchanges.get(weapon)?, usual[group])));
        let (dealt, expected): (Vec<_>, Vec<_>) = held
            .filter(|(own, _)| own.dealt + own.taken > 0.0)
            .map(|(own, usual)| (own.dealt, own.taken * usual.dealt / usual.taken.max(1.0)))
            .unzip();
        Estimate::ratio(&dealt, &expected)
    }));

    let is_known = |rate: &Estimate| rate.samples >= MIN_HOLDERS && rate.mean.is_finite();
    let mut standings =
        Vec::from_iter(log.weapons.iter().zip(&rates).enumerate().map(|(weapon, (name, rate))| {
            let rivals =
                rates.iter().enumerate().filter(|&(it, rate)| it != weapon && is_known(rate));
            let (means, margins): (Vec<_>, Vec<_>) =
                rivals.map(|(_, it)| (it.mean, it.margin.unwrap_or(0.0))).unzip();
            let median = quantile(&means, 0.5);
            // The rivals' median is uncertain too: about as much as one of them, over the root of their number.
            let doubt = quantile(&margins, 0.5) / (margins.len() as f64).sqrt() / median;
            let mean = rate.mean / median;
            let edge = Estimate {
                mean,
                margin: rate.margin.map(|it| libm::hypot(it / median, mean * doubt)),
                ..*rate
            };
            let balance = match edge.interval() {
                _ if !is_known(rate) || !mean.is_finite() => Balance::TooFewFights,
                [low, _] if low > TOLERANCE => Balance::Overpowered,
                [_, high] if high < 1.0 / TOLERANCE => Balance::Underpowered,
                _ => Balance::Fair,
            };
            let duels = log.duels.iter().filter(|((winner, loser), _)| winner != loser);
            let count = |side: fn(&(usize, usize)) -> usize| {
                duels.clone().filter(|it| side(it.0) == weapon).map(|it| it.1).sum()
            };
            Standing {
                name: name.clone(),
                edge,
                duels: [count(|it| it.0), count(|it| it.1)],
                balance,
            }
        }));
    standings.sort_by(|a, b| a.name.cmp(&b.name));
    standings
}
