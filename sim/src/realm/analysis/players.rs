//! Which type each player is, and who seems bored or frustrated.

use super::diary::Diary;
use crate::realm::agent::PlayerType;
use crate::runner::quantile;

/// The moods, in the order of [`Verdict::signs`].
pub const MOODS: [&str; 2] = ["bored", "frustrated"];
/// How far above its peers a player has to be to seem bored, and to seem frustrated.
const THRESHOLDS: [f64; 2] = [1.0, 1.0];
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
    /// How strong the signs of each mood are, in spreads above the median of its type.
    pub signs: [f64; 2],
}

impl Verdict {
    fn new(player: u32, diary: &Diary) -> Self {
        let total: f64 = diary.pursuits.iter().sum();
        let pursuit = |it: &PlayerType| diary.pursuits[*it as usize];
        let foremost = PlayerType::ALL.into_iter().max_by(|a, b| pursuit(a).total_cmp(&pursuit(b)));
        let seconds = (f64::from(diary.busy) + f64::from(diary.idle)).max(1.0);
        let setbacks = f64::from(diary.deaths) + f64::from(diary.mishaps) / MISHAPS_PER_DEATH;
        Self {
            player,
            player_type: foremost.filter(|_| total > 0.0),
            pursuits: diary.pursuits.map(|seconds| seconds / total.max(1.0)),
            idle_share: f64::from(diary.idle) / seconds,
            stumble_share: f64::from(diary.stumbles) / f64::from(diary.steps.max(1)),
            setbacks_per_minute: 60.0 * setbacks / seconds,
            signs: [0.0; 2],
        }
    }

    fn symptoms(&self) -> [f64; 3] {
        [self.idle_share, self.stumble_share, self.setbacks_per_minute]
    }

    /// Whether it seems bored, and whether it seems frustrated.
    pub fn moods(&self) -> [bool; 2] {
        [0, 1].map(|mood| self.signs[mood] > THRESHOLDS[mood])
    }
}

/// A verdict for each diary. A player's type needs no other player; a mood is judged against peers.
pub fn verdicts(diaries: &[(u32, Diary)]) -> Vec<Verdict> {
    let mut verdicts = Vec::from_iter(diaries.iter().map(|(id, diary)| Verdict::new(*id, diary)));
    for player_type in PlayerType::ALL.map(Some).into_iter().chain([None]) {
        let mut peers =
            Vec::from_iter(verdicts.iter_mut().filter(|it| it.player_type == player_type));
        let norms = [0, 1, 2].map(|symptom| {
            let values = Vec::from_iter(peers.iter().map(|it| it.symptoms()[symptom]));
            let [low, median] = [0.16, 0.5].map(|share| quantile(&values, share));
            // From below the median, where those who stand out do not widen it.
            (median, (median - low).max(LEAST_SPREADS[symptom]))
        });
        for peer in &mut peers {
            let [idling, stumbling, setbacks] =
                [0, 1, 2].map(|it| (peer.symptoms()[it] - norms[it].0) / norms[it].1);
            peer.signs = [idling, (stumbling + setbacks) / 2.0];
        }
    }
    verdicts
}
