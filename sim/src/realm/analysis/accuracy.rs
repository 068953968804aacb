//! How the verdicts compare with the truth that the logs hide.

use super::players::Verdict;
use crate::realm::truth::Truth;

/// How well all three questions about players were answered.
#[derive(Debug, Clone, Copy)]
pub struct Accuracy {
    /// The share of all players whose type was named rightly.
    pub types_named: f64,
    /// For each true type, how many were taken for each type.
    pub confusion: [[usize; 4]; 4],
    pub moods: [Detection; 2],
}

/// How well one mood was found.
#[derive(Debug, Clone, Copy)]
pub struct Detection {
    /// The share of players who truly had it, which is the precision of a guess.
    pub prevalence: f64,
    /// The share of those flagged who had it.
    pub precision: f64,
    /// The share of those who had it that were flagged.
    pub recall: f64,
    /// The chance that one who had it shows stronger signs than one who did not. A guess gets 0.5.
    pub area_under_curve: f64,
}

impl Accuracy {
    /// The verdicts are in the order of their players. A player with none counts as misjudged.
    pub fn new(verdicts: &[Verdict], truths: &[Truth]) -> Self {
        let pairs = Vec::from_iter(truths.iter().filter_map(|truth| {
            let at = verdicts.binary_search_by_key(&truth.player, |it| it.player).ok()?;
            Some((&verdicts[at], truth))
        }));
        let mut confusion = [[0; 4]; 4];
        for (verdict, truth) in &pairs {
            if let Some(named) = verdict.player_type {
                confusion[truth.player_type as usize][named as usize] += 1;
            }
        }
        let moods = [0, 1].map(|mood| {
            let cases = pairs.iter().map(|(verdict, truth)| {
                (verdict.signs[mood], verdict.moods()[mood], truth.moods()[mood])
            });
            Detection::new(cases.collect())
        });
        Self {
            types_named: share((0..4).map(|it| confusion[it][it]).sum(), truths.len()),
            confusion,
            moods,
        }
    }
}

impl Detection {
    /// Each case is the strength of the signs, whether it was flagged, and whether it was so.
    fn new(mut cases: Vec<(f64, bool, bool)>) -> Self {
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut ill, mut well, mut pairs_in_order) = (0, 0, 0.0);
        for equals in cases.chunk_by(|a, b| a.0 == b.0) {
            let these_ill = equals.iter().filter(|it| it.2).count();
            let these_well = equals.len() - these_ill;
            pairs_in_order += these_ill as f64 * (well as f64 + these_well as f64 / 2.0);
            (ill, well) = (ill + these_ill, well + these_well);
        }
        let found = cases.iter().filter(|it| it.1 && it.2).count();
        Self {
            prevalence: share(ill, cases.len()),
            precision: share(found, cases.iter().filter(|it| it.1).count()),
            recall: share(found, ill),
            area_under_curve: pairs_in_order / (ill as f64 * well as f64),
        }
    }
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worked_example_gets_its_accuracy() {
        // Of the six pairs of one who is ill and one who is well, four are in order and one is tied.
        let cases = vec![
            (3.0, true, true),
            (2.0, true, false),
            (1.0, false, true),
            (1.0, false, false),
            (0.0, false, false),
        ];
        let Detection { prevalence, precision, recall, area_under_curve } = Detection::new(cases);
        assert_eq!([prevalence, precision, recall, area_under_curve], [0.4, 0.5, 0.5, 0.75]);
    }
}
