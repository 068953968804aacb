//! Which type each player is. A rule names it, and then the players correct each other.

use super::diary::Diary;
use crate::realm::agent::PlayerType;

/// What each type plays for, in the order of the types.
pub const PURSUITS: [&str; 4] = ["gains", "talk", "attacks", "new ground"];
/// How many seconds of exploring a new patch of ground stands for.
const PATCH_SECONDS: f64 = 6.0;
/// A type that the rule finds in a smaller share of players may be nothing but its mistakes.
const MIN_GROUP_SHARE: f64 = 0.08;
const MIN_GROUP_PLAYERS: usize = 10;
const ROUNDS: usize = 8;
/// Keeps a habit that nobody has from dividing by zero.
const LEAST_VARIANCE: f64 = 1e-4;

const HABITS: usize = 6;
type Habits = [f64; HABITS];

/// The seconds that went to each of the [`PURSUITS`].
pub fn pursuits(diary: &Diary) -> [f64; 4] {
    let gains = f64::from(diary.taking) + f64::from(diary.hunting) + f64::from(diary.fending);
    let roaming = PATCH_SECONDS * f64::from(diary.new_patches);
    [gains, diary.talking.into(), diary.attacking.into(), roaming]
}

/// Roots of rates, since those scatter about as much whatever the rate.
fn habits(diary: &Diary) -> Habits {
    let [_, talk, attacks, roaming] = pursuits(diary);
    [diary.taking.into(), diary.hunting.into(), diary.consumed.into(), talk, attacks, roaming]
        .map(|count: f64| (count / f64::from(diary.busy.max(1))).sqrt())
}

/// The type of each player, unless it did nothing that tells.
///
/// The rule takes the foremost pursuit. Each player then moves to the group whose habits make its
/// own likeliest, under a mixture of Gaussians, which fits the naming to the realm at hand.
pub fn types(diaries: &[(u32, Diary)]) -> Vec<Option<PlayerType>> {
    let mut types = Vec::from_iter(diaries.iter().map(|(_, diary)| {
        let seconds = pursuits(diary);
        let pursued = PlayerType::ALL.into_iter().filter(|&it| seconds[it as usize] > 0.0);
        pursued.max_by(|&a, &b| seconds[a as usize].total_cmp(&seconds[b as usize]))
    }));
    let least = MIN_GROUP_PLAYERS.max((MIN_GROUP_SHARE * types.len() as f64) as usize);
    let is_common =
        PlayerType::ALL.map(|it| types.iter().filter(|&&named| named == Some(it)).count() >= least);
    let named = types
        .iter_mut()
        .zip(diaries)
        .filter_map(|(it, (_, diary))| Some((it.as_mut()?, habits(diary))));
    let mut members = Vec::from_iter(named.filter(|(it, _)| is_common[**it as usize]));
    for _ in 0..ROUNDS {
        let mixture = Mixture::fit(&members);
        members.iter_mut().for_each(|(it, habits)| **it = mixture.likeliest(habits));
    }
    types
}

/// A Gaussian for each type. They share their variances.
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
        let odds = PlayerType::ALL.map(|it| {
            let gaps = habits.iter().zip(self.means[it as usize]).map(|(own, mean)| own - mean);
            let distance: f64 =
                gaps.zip(self.variances).map(|(gap, variance)| gap * gap / variance).sum();
            (libm::log(self.sizes[it as usize]) - distance / 2.0, it)
        });
        odds.into_iter().fold(odds[0], |best, it| if it.0 > best.0 { it } else { best }).1
    }
}
