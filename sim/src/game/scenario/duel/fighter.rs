//! The players of a duel, and the best guess that anyone could make at their next move.

use strum::Display;

use crate::Random;

/// The paper's styles: attacks at three heights, and then defences at the same.
pub const STYLES: u8 = 6;
/// A changeable player takes up new combos after this many moves.
pub const CHANGE_AFTER: usize = 500;

/// A newcomer makes this many moves.
const STAY: usize = 40;

const COMBOS: usize = 3;
/// Those that newcomers choose among.
const SCHOOL_COMBOS: usize = 8;
const SHORTEST_COMBO: usize = 3;
const LONGEST_COMBO: usize = 5;
/// How often any style at all is made in place of the one that was meant.
const SLIP_CHANCE: f64 = 0.05;

/// How a player chooses their moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Behaviour {
    /// One of three combos of their own after another, drawn at random, with a slip now and then.
    Combos,
    /// The same, but they drop all three for new ones every [`CHANGE_AFTER`] moves.
    #[strum(to_string = "changing")]
    Changeable,
    /// Any style, whatever came before.
    Random,
    /// Three of the eight combos that all know, for 40 moves. Then another takes their place.
    Newcomers,
}

/// One move of a combo.
#[derive(Debug, Clone, Copy)]
struct Step {
    style: u8,
    is_first: bool,
    /// The chance that it is meant next, to one who knows the combos and has seen only the moves.
    belief: f64,
}

/// A simulated player.
#[derive(Debug, Clone)]
pub struct Fighter {
    behaviour: Behaviour,
    /// The combos, end to end.
    steps: Vec<Step>,
    next: usize,
    moves_made: usize,
    random: Random,
    /// Draws the combos that all know.
    school: Random,
}

impl Fighter {
    /// A player with combos of their own, if they have any.
    pub fn new(behaviour: Behaviour, random: Random) -> Self {
        let (steps, school) = (Vec::new(), random.clone());
        let mut fighter = Self { behaviour, steps, next: 0, moves_made: 0, random, school };
        fighter.take_up_combos();
        fighter
    }

    /// Newcomers of one school choose among the same combos.
    pub fn of_school(mut self, school: Random) -> Self {
        self.school = school;
        self.take_up_combos();
        self
    }

    /// Whether they have just taken another's place.
    pub fn is_new(&self) -> bool {
        self.behaviour == Behaviour::Newcomers && self.moves_made.is_multiple_of(STAY)
    }

    /// The likeliest next style, and its chance. No predictor can be right more often.
    pub fn best_guess(&self) -> (u8, f64) {
        let chance = |style| self.steps.iter().map(|it| it.belief * self.chance(it, style)).sum();
        let guesses = (0..STYLES).map(|style| (style, chance(style)));
        guesses.fold((0, 0.0), |best, other| if other.1 > best.1 { other } else { best })
    }

    /// Makes a move.
    pub fn strike(&mut self) -> u8 {
        let style = match self.random.chance(self.slip_chance()) {
            true => self.random.below(STYLES.into()) as u8,
            false => self.steps[self.next].style,
        };
        self.observe(style);
        self.moves_made += 1;
        self.next += 1;
        let is_time = self.moves_made.is_multiple_of(CHANGE_AFTER);
        if self.is_new() || self.behaviour == Behaviour::Changeable && is_time {
            self.take_up_combos();
        } else if self.steps.get(self.next).is_none_or(|step| step.is_first) {
            self.choose_combo();
        }
        style
    }

    fn take_up_combos(&mut self) {
        self.steps.clear();
        for _ in 0..COMBOS {
            let mut random = self.random.fork();
            if self.behaviour == Behaviour::Newcomers {
                let mut school = self.school.clone();
                (0..=self.random.below(SCHOOL_COMBOS)).for_each(|_| random = school.fork());
            }
            for at in 0..SHORTEST_COMBO + random.below(LONGEST_COMBO - SHORTEST_COMBO + 1) {
                let (style, is_first) = (random.below(STYLES.into()) as u8, at == 0);
                self.steps.push(Step {
                    style,
                    is_first,
                    belief: f64::from(is_first) / COMBOS as f64,
                });
            }
        }
        self.choose_combo();
    }

    fn choose_combo(&mut self) {
        let mut firsts = (0..self.steps.len()).filter(|&at| self.steps[at].is_first);
        self.next = firsts.nth(self.random.below(COMBOS)).unwrap_or(0);
    }

    fn slip_chance(&self) -> f64 {
        if self.behaviour == Behaviour::Random { 1.0 } else { SLIP_CHANCE }
    }

    /// The chance of `style` when `step` is meant.
    fn chance(&self, step: &Step, style: u8) -> f64 {
        let slip = self.slip_chance();
        slip / f64::from(STYLES) + if step.style == style { 1.0 - slip } else { 0.0 }
    }

    /// Bayes' rule, and then one step on.
    fn observe(&mut self, style: u8) {
        let whole: f64 = self.steps.iter().map(|it| it.belief * self.chance(it, style)).sum();
        let (mut carried, mut ended) = (0.0, 0.0);
        for at in 0..self.steps.len() {
            let step = self.steps[at];
            ended += if step.is_first { carried } else { 0.0 };
            self.steps[at].belief = carried;
            carried = step.belief * self.chance(&step, style) / whole;
        }
        for step in self.steps.iter_mut().filter(|step| step.is_first) {
            step.belief = (ended + carried) / COMBOS as f64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_guess_is_right_as_often_as_it_says() {
        for behaviour in
            [Behaviour::Combos, Behaviour::Changeable, Behaviour::Random, Behaviour::Newcomers]
        {
            let (mut hits, mut expected) = (0.0, 0.0);
            for seed in 0..40 {
                let mut fighter = Fighter::new(behaviour, Random::new(seed));
                for _ in 0..1000 {
                    let (style, chance) = fighter.best_guess();
                    (hits, expected) =
                        (hits + f64::from(fighter.strike() == style), expected + chance);
                }
            }
            assert!((hits - expected).abs() < 250.0, "{behaviour:?}: {hits} for {expected}");
        }
    }
}
