//! The default predictor against exact counts, and against players whose true chances are known.

use std::collections::BTreeMap;

use npcgrid::{Changes, Move};
use npcgrid_guest::Random;

use super::{Dojo, HERO};

fn dojo_of(moves: usize, lines: &str) -> Dojo {
    let names = Vec::from_iter((0..moves).map(|it| it.to_string()));
    Dojo::new(&format!("prediction.moves = {names:?}\n{lines}"))
}

impl Dojo {
    fn make(&mut self, made: usize) {
        let mut changes = Changes::new();
        changes.make_move(HERO, Move::from_index(made as u8));
        self.0.tick(0.0, &changes).unwrap();
    }
}

#[test]
fn among_many_moves_the_counts_are_those_of_brute_force_before_and_after_an_export() {
    let lines = "prediction.long_half_life = inf\nprediction.support = 0.002\n\
                 prediction.pattern_length = 2\nprediction.short_half_life = 4";
    let (mut dojo, mut random) = (dojo_of(24, lines), Random::new(1));
    let moves = Vec::from_iter((0..900).map(|at| (random.below(12) + at / 70) % 24));
    moves.iter().for_each(|&made| dojo.make(made));
    let mut truth = BTreeMap::<Vec<usize>, f64>::new();
    for pattern in moves.windows(1).chain(moves.windows(2)) {
        *truth.entry(pattern.to_vec()).or_default() += 1.0;
    }
    let mut other = dojo_of(24, lines);
    other.0.import_habits(HERO, &dojo.0.export_habits(HERO).unwrap()).unwrap();
    for habits in [dojo, other].map(|it| it.0.habits(HERO).unwrap()) {
        let indices = |moves: &[Move]| moves.iter().map(|it| it.index().into()).collect();
        let found = habits.patterns.iter().map(|it| (indices(&it.moves), it.count));
        assert!(habits.is_complete && BTreeMap::from_iter(found) == truth);
    }
}

#[test]
fn in_a_game_of_any_size_the_stated_chance_is_true_and_the_guess_is_near_the_best() {
    for count in [2, 20, 255] {
        let (mut dojo, mut random) = (dojo_of(count, ""), Random::new(count as u64));
        let (mut last, mut fifths, mut best) = (0, [[0.0; 3]; 5], 0.0);
        for turn in 0..40_000 {
            // Each move has a favourite successor, which it keeps to with a chance of its own.
            let (favourite, percent) = ((7 * last + 1) % count, 10 + last * 37 % 85);
            last = if random.below(100) < percent { favourite } else { random.below(count) };
            let prediction = dojo.0.predict(HERO).unwrap();
            if turn >= 10_000 {
                let is_right = prediction.next == Some(Move::from_index(last as u8));
                let [guesses, right, stated] = &mut fifths[(4.999 * prediction.chance) as usize];
                (*guesses, *right) = (*guesses + 1.0, *right + f64::from(is_right));
                *stated += prediction.chance;
                best += f64::from(last == favourite);
            }
            dojo.make(last);
        }
        for [guesses, right, stated] in fifths.into_iter().filter(|it| it[0] > 1000.0) {
            assert!((right - stated).abs() < 0.03 * guesses, "{count}: {fifths:?}");
        }
        let right: f64 = fifths.iter().map(|it| it[1]).sum();
        assert!(right > 0.97 * best, "{count}: {right} of {best}");
        assert!(dojo.0.export_habits(HERO).unwrap().len() < 90_000);
    }
}
