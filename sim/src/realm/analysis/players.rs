//! A verdict on each player: its type, and whether it seems bored or frustrated.

use super::profile::Profile;
use super::types::{pursuits, types};
use crate::realm::agent::PlayerType;
use crate::studies::runner::quantile;

/// The moods, in the order of [`Verdict::signs`].
pub const MOODS: [&str; 2] = ["bored", "frustrated"];
/// How far above its peers a player has to be to seem bored, and to seem frustrated.
const THRESHOLDS: [f64; 2] = [1.5, 1.0];
/// The least spreads that are reckoned with, so that a trifle does not stand out among equals:
/// of the share of idle seconds, of the share of stumbles, and of setbacks a minute.
const LEAST_SPREADS: [f64; 3] = [0.05, 0.03, 0.2];
/// How many small mishaps are as bad as a death.
const MISHAPS_PER_DEATH: f64 = 3.0;

/// What the logs say of one player.
#[derive(Debug, Clone)]
pub struct Verdict {
    pub player: u32,
    /// None for a player who did nothing that tells.
    pub player_type: Option<PlayerType>,
    /// The shares of its telling seconds that went to what each type plays for.
    pub pursuits: [f64; 4],
    pub idle_share: f64,
    pub stumble_share: f64,
    pub setbacks_per_minute: f64,
    /// How strong the signs of each mood are, in spreads above the median of its peers.
    pub signs: [f64; 2],
}

impl Verdict {
    fn new(player: u32, profile: &Profile, player_type: Option<PlayerType>) -> Self {
        let pursuits = pursuits(profile);
        let total: f64 = pursuits.iter().sum();
        let seconds = (f64::from(profile.busy) + f64::from(profile.idle)).max(1.0);
        let setbacks = f64::from(profile.deaths) + f64::from(profile.mishaps) / MISHAPS_PER_DEATH;
        Self {
            player,
            player_type,
            pursuits: pursuits.map(|seconds| seconds / total.max(1.0)),
            idle_share: f64::from(profile.idle) / seconds,
            stumble_share: f64::from(profile.stumbles) / f64::from(profile.steps.max(1)),
            setbacks_per_minute: 60.0 * setbacks / seconds,
            signs: [0.0; 2],
        }
    }

    /// Whether it seems bored, and whether it seems frustrated.
    pub fn moods(&self) -> [bool; 2] {
        [0, 1].map(|mood| self.signs[mood] > THRESHOLDS[mood])
    }
}

/// What is usual among some players.
struct Norm {
    median: f64,
    spread: f64,
}

impl Norm {
    fn new(values: impl Iterator<Item = f64>, least_spread: f64) -> Self {
        let values = Vec::from_iter(values);
        let [low, median] = [0.16, 0.5].map(|share| quantile(&values, share));
        // From below the median, where those who stand out do not widen it.
        Self { median, spread: (median - low).max(least_spread) }
    }

    fn excess(&self, value: f64) -> f64 {
        (value - self.median) / self.spread
    }
}

/// A verdict for each profile. How a player idles and stumbles is held against its own type, since
/// the types move differently. Its setbacks are held against everyone's.
pub fn verdicts(profiles: &[(u32, Profile)]) -> Vec<Verdict> {
    let named = profiles.iter().zip(types(profiles));
    let mut verdicts =
        Vec::from_iter(named.map(|((id, profile), it)| Verdict::new(*id, profile, it)));
    let setbacks = Norm::new(verdicts.iter().map(|it| it.setbacks_per_minute), LEAST_SPREADS[2]);
    for player_type in PlayerType::ALL.map(Some).into_iter().chain([None]) {
        let peers = Vec::from_iter(verdicts.iter_mut().filter(|it| it.player_type == player_type));
        let idling = Norm::new(peers.iter().map(|it| it.idle_share), LEAST_SPREADS[0]);
        let stumbling = Norm::new(peers.iter().map(|it| it.stumble_share), LEAST_SPREADS[1]);
        for peer in peers {
            let upset =
                stumbling.excess(peer.stumble_share) + setbacks.excess(peer.setbacks_per_minute);
            peer.signs = [idling.excess(peer.idle_share), upset / 2.0];
        }
    }
    verdicts
}
