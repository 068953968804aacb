//! Real people's sequences, as one player's bouts and as one newcomer after another.

use anyhow::{Result, ensure};

use super::{Contest, Predictor, WARM_UP_MOVES};
use crate::Random;
use crate::game::scenario::duel::{Duel, Score, Turn};
use crate::studies::mine::SequenceFile;
use crate::studies::runner::Run;

/// The adaptive predictor was tuned with the second in view, and not with the first.
const FILES: [(&str, &str); 2] =
    [("Canadarm", "sequences/Canadarm1_actions.txt"), ("FIFA", "sequences/FIFA_top200.txt")];
/// What comes after each sequence.
const READINGS: [(&str, Turn); 2] = [("one player", Turn::EndBout), ("newcomers", Turn::Leave)];

/// For those of the files that are at hand.
pub(super) fn contests(run: &Run) -> Result<Vec<Contest>> {
    let mut contests = Vec::new();
    for (name, file) in FILES {
        let Some(path) = run.data(file) else { continue };
        let file = SequenceFile::load(&path, None)?;
        ensure!(file.names.len() <= u8::MAX.into(), "{} has over 255 actions", path.display());
        for (reading, ending) in READINGS {
            let predictors = Predictor::learners().collect();
            let sweep = run.sweep(predictors, 1, |&predictor, _| play(&file, ending, predictor))?;
            let whole = |parts: &[Score; 2]| parts[0] + parts[1];
            let scores = sweep.iter().map(|(it, trials)| (*it, trials.iter().map(whole).collect()));
            let warm = sweep.at(Predictor::Adaptive).iter().map(|[_, warm]| *warm).sum();
            let players = format!("{name}, {reading}");
            contests.push(Contest { players, scores: scores.collect(), warm });
        }
    }
    Ok(contests)
}

/// Every move is guessed before it is seen. Gives the score of the warm-up, and that of the rest.
fn play(file: &SequenceFile, ending: Turn, predictor: Predictor) -> Result<[Score; 2]> {
    let names = Vec::from_iter((0..file.names.len()).map(|number| number.to_string()));
    let (setup, mut score) =
        (Duel::setup()?.with("prediction.moves", names)?, [Score::default(); 2]);
    let Some(mut guesser) = predictor.guesser(setup, 1, Random::new(0))? else { return Ok(score) };
    for sequence in file.sequences.iter() {
        for style in sequence.iter().map(|&item| item as u8) {
            let part = &mut score[usize::from(score[0].moves >= WARM_UP_MOVES as f64)];
            *part = *part + Score::of(guesser.guess(0)?, style, true);
            guesser.watch(&[Turn::Move(style)])?;
        }
        guesser.watch(&[ending])?;
    }
    Ok(score)
}
