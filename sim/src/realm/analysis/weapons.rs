//! Which weapon is out of balance.

use strum::Display;

use super::players::Verdict;
use super::profile::{Exchange, Profile, Profiles};
use crate::studies::runner::{Estimate, quantile};

/// A weapon is out of balance if all of its interval lies further than this factor from even.
pub const TOLERANCE: f64 = 1.15;
/// With fewer who have fought with it, no interval is to be trusted.
const MIN_HOLDERS: usize = 20;

/// What the logs say of a weapon's balance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Balance {
    Overpowered,
    Underpowered,
    /// Nothing shows that it is either.
    #[strum(to_string = "fair")]
    Fair,
    #[strum(to_string = "too few fights")]
    TooFewFights,
}

/// How the holders of one weapon have fared.
#[derive(Debug, Clone)]
pub struct Standing {
    pub name: String,
    /// Their damage dealt for damage taken, over that with the [`yardstick`].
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
pub fn standings(
    log: &Profiles,
    profiles: &[(u32, Profile)],
    verdicts: &[Verdict],
) -> Vec<Standing> {
    let group = |verdict: &Verdict| verdict.player_type.map_or(4, |it| it as usize);
    let players = || profiles.iter().map(|it| &it.1).zip(verdicts.iter().map(group));
    let mut usual = [Exchange::default(); 5];
    for (profile, group) in players() {
        usual[group].dealt += profile.exchanges.iter().map(|it| it.dealt).sum::<f64>();
        usual[group].taken += profile.exchanges.iter().map(|it| it.taken).sum::<f64>();
    }
    let rates = Vec::from_iter((0..log.weapons.len()).map(|weapon| {
        let held = players()
            .filter_map(|(profile, group)| Some((profile.exchanges.get(weapon)?, usual[group])));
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
            let (means, doubts): (Vec<_>, Vec<_>) =
                rivals.map(|(_, it)| (it.mean, it.margin.unwrap_or(0.0) / it.mean)).unzip();
            let yardstick = yardstick(rate.mean, means);
            // It is uncertain too: about as much as one rival, over the root of their number.
            let doubt = quantile(&doubts, 0.5) / (doubts.len() as f64).sqrt();
            let mean = rate.mean / yardstick;
            let edge = Estimate {
                mean,
                margin: rate.margin.map(|it| libm::hypot(it / yardstick, mean * doubt)),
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

/// The rate that a weapon's `own` is held against: the median of its rivals'.
///
/// Two middle rivals are not averaged, since one of them may be the outlier: all between them is
/// usual. Of a mere pair either could be at fault, so the weaker is taken as the standard.
fn yardstick(own: f64, mut rivals: Vec<f64>) -> f64 {
    rivals.sort_by(f64::total_cmp);
    match rivals[..] {
        [] => f64::NAN,
        [only] => own.min(only),
        _ => own.clamp(rivals[(rivals.len() - 1) / 2], rivals[rivals.len() / 2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_is_no_other_weapons_yardstick() {
        let cases: [(&[f64], &[f64]); 6] = [
            (&[2.0, 4.0], &[1.0, 2.0]),
            (&[2.0, 2.0, 6.0], &[1.0, 1.0, 3.0]),
            (&[1.0, 2.0, 2.0], &[0.5, 1.0, 1.0]),
            (&[1.0, 2.0, 4.0], &[0.5, 1.0, 2.0]),
            (&[2.0, 2.0, 2.0, 6.0], &[1.0, 1.0, 1.0, 3.0]),
            (&[2.0, 2.0, 2.0, 6.0, 8.0], &[1.0, 1.0, 1.0, 3.0, 4.0]),
        ];
        for (rates, expected) in cases {
            let edges = rates
                .iter()
                .enumerate()
                .map(|(at, &own)| own / yardstick(own, [&rates[..at], &rates[at + 1..]].concat()));
            assert_eq!(Vec::from_iter(edges), expected);
        }
    }
}
