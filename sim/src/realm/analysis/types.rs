//! Which type each player is. A rule names it, and then the players correct each other.

use super::profile::Profile;
use crate::realm::agent::PlayerType;

/// What each type plays for, in the order of the types.
pub const PURSUITS: [&str; 4] = ["gains", "talk", "attacks", "new ground"];
/// How many seconds of exploring a new patch of ground stands for.
const PATCH_SECONDS: f64 = 6.0;
/// What a second of each pursuit counts for in the rule. Gains are over soonest, and leave least trace.
const WEIGHTS: [f64; 4] = [1.5, 1.0, 1.0, 4.0 / 3.0];
/// New patches in each spare second. Explorers keep this up however crowded the realm is.
const EXPLORERS_PACE: f64 = 0.045;
/// How many spare seconds an idle one counts as: who stands about is not out for new ground.
const IDLE_WEIGHT: f64 = 2.0;
/// A type that the rule finds in a smaller share of players may be nothing but its mistakes.
const MIN_GROUP_SHARE: f64 = 0.08;
const MIN_GROUP_PLAYERS: usize = 10;
const ROUNDS: usize = 8;
/// Keeps a habit that nobody has from dividing by zero.
const LEAST_VARIANCE: f64 = 1e-4;

const HABITS: usize = 7;
type Habits = [f64; HABITS];

/// The seconds that went to each of the [`PURSUITS`].
pub fn pursuits(profile: &Profile) -> [f64; 4] {
    let gains = f64::from(profile.taking) + f64::from(profile.hunting);
    let roaming = PATCH_SECONDS * f64::from(profile.new_patches);
    [gains, profile.talking.into(), profile.attacking.into(), roaming]
}

/// The rule: the type whose pursuit weighs most.
///
/// Where there is little to find, everyone covers new ground in search of it. So that counts in full
/// only at an explorer's pace, and falls off steeply below it.
fn foremost(profile: &Profile) -> Option<PlayerType> {
    let [gains, talk, attacks, roaming] = pursuits(profile);
    let spare =
        f64::from(profile.busy) + IDLE_WEIGHT * f64::from(profile.idle) - gains - talk - attacks;
    let pace = f64::from(profile.new_patches) / spare.max(1.0);
    let zeal = libm::pow((pace / EXPLORERS_PACE).min(1.0), 4.0);
    let seconds = [gains, talk, attacks, zeal * roaming];
    let weight = |it: PlayerType| WEIGHTS[it as usize] * seconds[it as usize];
    let pursued = PlayerType::ALL.into_iter().filter(|&it| weight(it) > 0.0);
    pursued.max_by(|&a, &b| weight(a).total_cmp(&weight(b)))
}

/// Roots of rates, since those scatter about as much whatever the rate.
fn habits(profile: &Profile) -> Habits {
    let [_, talk, attacks, roaming] = pursuits(profile);
    let [taking, hunting, consumed, idle] =
        [profile.taking, profile.hunting, profile.consumed, profile.idle].map(f64::from);
    [taking, hunting, consumed, idle, talk, attacks, roaming]
        .map(|count| (count / f64::from(profile.busy.max(1))).sqrt())
}

/// The type of each player, unless it did nothing that tells.
///
/// The rule takes the foremost pursuit. Each player then moves to the group whose habits make its
/// own likeliest, under a mixture of Gaussians, which fits the naming to the realm at hand.
pub fn types(profiles: &[(u32, Profile)]) -> Vec<Option<PlayerType>> {
    let mut types = Vec::from_iter(profiles.iter().map(|(_, profile)| foremost(profile)));
    let least = MIN_GROUP_PLAYERS.max((MIN_GROUP_SHARE * types.len() as f64) as usize);
    let is_common =
        PlayerType::ALL.map(|it| types.iter().filter(|&&named| named == Some(it)).count() >= least);
    let named = types
        .iter_mut()
        .zip(profiles)
        .filter_map(|(it, (_, profile))| Some((it.as_mut()?, habits(profile))));
    let mut members = Vec::from_iter(named.filter(|(it, _)| is_common[**it as usize]));
    for _ in 0..ROUNDS {
        let mixture = Mixture::fit(&members);
        members.iter_mut().for_each(|(it, habits)| **it = mixture.likeliest(habits));
    }
    types
}

/// A Gaussian for each type. They share their variances, and none is favoured for its size, which
/// would let a large group swallow a small one that it overlaps.
struct Mixture {
    sizes: [f64; 4],
    means: [Habits; 4],
    variances: Habits,
}

impl Mixture {
    fn fit(members: &[(&mut PlayerType, Habits)]) -> Self {
        let group = |index: usize| members.iter().filter(move |it| *it.0 as usize == index);
        let sizes = std::array::from_fn(|index| group(index).count() as f64);
        let means: [Habits; 4] = std::array::from_fn(|index| {
            std::array::from_fn(|habit| {
                group(index).map(|it| it.1[habit]).sum::<f64>() / f64::max(sizes[index], 1.0)
            })
        });
        let variances = std::array::from_fn(|habit| {
            let gaps =
                members.iter().map(|(it, habits)| habits[habit] - means[**it as usize][habit]);
            gaps.map(|gap| gap * gap).sum::<f64>() / members.len() as f64 + LEAST_VARIANCE
        });
        Self { sizes, means, variances }
    }

    fn likeliest(&self, habits: &Habits) -> PlayerType {
        let distance = |it: PlayerType| -> f64 {
            let gaps = habits.iter().zip(self.means[it as usize]).map(|(own, mean)| own - mean);
            gaps.zip(self.variances).map(|(gap, variance)| gap * gap / variance).sum()
        };
        let present = PlayerType::ALL.into_iter().filter(|&it| self.sizes[it as usize] > 0.0);
        present
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .expect("it was fitted to someone")
    }
}
