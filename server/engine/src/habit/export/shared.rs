//! What all players do. Any change to [`StoredPopulation`] needs a new version of [`SHARED`].

use npcgrid_protocol::wire::{self, require};

use super::{ImportError, SHARED, check_names, renumbering};
use crate::habit::adaptive::{Population, StoredPopulation};
use crate::rules::{PredictionRules, Predictor};

pub(in crate::habit) fn export(rules: &PredictionRules, population: &Population) -> Vec<u8> {
    SHARED.seal(&(&rules.moves, population.store()))
}

pub(in crate::habit) fn import(
    rules: &PredictionRules,
    bytes: &[u8],
) -> Result<Population, ImportError> {
    let (_, body) = SHARED.open(bytes)?;
    let (names, stored): (Vec<&str>, StoredPopulation) = wire::decode(body, SHARED.max_bytes)?;
    check_names(&names)?;
    require(stored.is_possible(names.len()), "a pattern or a weight is impossible")?;
    if rules.predictor == Predictor::Paper && stored.has_patterns() {
        return Err(ImportError::OtherSettings { setting: "predictor = \"adaptive\"".to_owned() });
    }
    Ok(stored.restore(rules, renumbering(rules, &names)))
}
