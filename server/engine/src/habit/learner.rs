//! All that is kept for one player, and which predictor reads it.

use npcgrid_protocol::mining::{BREAK, Shape};

use super::adaptive::{Population, Profile};
use super::journal::Journal;
use super::prediction::{Habits, Pattern};
use crate::rules::merge::{Bound, ONE};
use crate::rules::{Guess, Move, PredictionRules, Predictor};

/// What all learners share.
#[derive(Debug, Default)]
pub(super) struct Common {
    pub(super) population: Population,
    /// Stands for every player who is yet to move.
    newcomer: Profile,
    /// The moves of one player's longest mined patterns, with their counts.
    mined: Vec<(u8, f32)>,
}

impl Common {
    pub(super) fn guess_for_newcomer(&mut self, rules: &PredictionRules) -> Option<Guess> {
        let is_adaptive = rules.predictor == Predictor::Adaptive;
        is_adaptive.then(|| self.population.guess(rules, &mut self.newcomer, &[])).flatten()
    }
}

#[derive(Debug)]
pub(super) struct Learner {
    /// The game's.
    pub(super) id: u64,
    /// It stays empty under the paper's predictor.
    pub(super) profile: Profile,
    /// If the settings ask for mining.
    pub(super) journal: Option<Box<Journal>>,
    /// Whether it is listed among those whose prediction is new.
    pub(super) is_dirty: bool,
}

impl Learner {
    pub(super) fn blank(rules: &PredictionRules, id: u64) -> Self {
        let journal = rules.is_mining.then(Box::default);
        Self { id, profile: Profile::default(), journal, is_dirty: false }
    }

    /// For a player who is about to make their first move.
    pub(super) fn new(rules: &PredictionRules, common: &mut Common, id: u64) -> Self {
        let mut learner = Self::blank(rules, id);
        learner.guess(rules, common);
        learner
    }

    #[inline]
    pub(super) fn prefetch(&self, rules: &PredictionRules, common: &Common, made: u8) {
        common.population.prefetch(rules, &self.profile, made);
    }

    /// Takes in a move or a break, and guesses the next move.
    #[inline]
    pub(super) fn learn(
        &mut self,
        rules: &PredictionRules,
        common: &mut Common,
        made: u8,
    ) -> Option<Guess> {
        if rules.predictor == Predictor::Adaptive {
            self.find_long_patterns(rules, &mut common.mined);
            common.population.learn(rules, (self.id, &mut self.profile), &common.mined, made);
        }
        if let Some(journal) = &mut self.journal {
            journal.note(rules, made);
        }
        self.guess(rules, common)
    }

    #[inline]
    pub(super) fn guess(&mut self, rules: &PredictionRules, common: &mut Common) -> Option<Guess> {
        if rules.predictor == Predictor::Paper {
            let journal = self.journal.as_ref()?;
            return journal.tree.commonest_after(journal.context[0], &rules.merge);
        }
        self.find_long_patterns(rules, &mut common.mined);
        common.population.guess(rules, &mut self.profile, &common.mined)
    }

    #[inline]
    fn find_long_patterns(&self, rules: &PredictionRules, found: &mut Vec<(u8, f32)>) {
        found.clear();
        if let Some(journal) = &self.journal
            && usize::from(rules.recipe.pattern_length) > rules.orders
        {
            journal.tree.followers(&journal.context, rules.orders, &rules.merge, found);
        }
    }

    pub(super) fn habits(&self, rules: &PredictionRules) -> Habits {
        let mut habits =
            self.journal.as_ref().map_or_else(|| self.counted(rules), |it| mined(rules, it));
        habits.patterns.retain(|it| !it.moves.contains(&Move::from_index(BREAK)));
        habits.patterns.sort_by(|a, b| b.count.total_cmp(&a.count).then(a.moves.cmp(&b.moves)));
        habits
    }

    fn counted(&self, rules: &PredictionRules) -> Habits {
        let (counts, merge) = (&self.profile.counts, &rules.merge);
        let least = counts.total() * (merge.support - merge.error) as f32 / ONE as f32;
        let frequent = counts.patterns().into_iter().filter(|it| it.long > least);
        let patterns = frequent.map(|it| Pattern {
            moves: it.path.into_iter().rev().map(Move::from_index).collect(),
            count: it.long.into(),
            overestimate: 0.0,
        });
        Habits {
            patterns: patterns.collect(),
            is_complete: counts.floor() <= least,
            sequences: counts.total().into(),
            counted_moves: counts.moves(),
            waiting_moves: 0,
            dropped_moves: counts.dropped_moves(),
            skill: 1.0,
        }
    }
}

fn mined(rules: &PredictionRules, journal: &Journal) -> Habits {
    let (tree, merge) = (&journal.tree, &rules.merge);
    let whole = |count: u32| f64::from(count) / f64::from(ONE);
    let frequent = tree.paths().filter(|(_, node)| tree.is_frequent(node.count, merge));
    let patterns = frequent.map(|(mut path, node)| {
        let moves = &mut path[..node.length.into()];
        if rules.recipe.shape == Shape::Contexts {
            moves.reverse();
        }
        Pattern {
            moves: moves.iter().copied().map(Move::from_index).collect(),
            count: whole(node.count),
            overestimate: if merge.bound == Bound::Memory { whole(node.slack) } else { 0.0 },
        }
    });
    let (waiting, _) = journal.uncounted(rules.recipe);
    Habits {
        patterns: patterns.collect(),
        is_complete: tree.is_complete(merge),
        sequences: whole(tree.total),
        counted_moves: tree.moves,
        waiting_moves: waiting.iter().filter(|&&symbol| symbol != BREAK).count() as u64,
        dropped_moves: journal.dropped_moves,
        skill: 1.0,
    }
}
