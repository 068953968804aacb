//! The baselines that the engine's guesses must beat.

use std::collections::HashMap;

use anyhow::Result;

use super::guesser::{Guess, Guesser, Turn};

/// Never guesses.
#[derive(Debug)]
pub struct NoGuess;

impl Guesser for NoGuess {
    fn guess(&self, _: usize) -> Result<Option<Guess>> {
        Ok(None)
    }

    fn watch(&mut self, _: &[Turn]) -> Result<()> {
        Ok(())
    }
}

/// Expects the last move again, as surely as that has so far proved right.
#[derive(Debug, Default)]
pub struct RepeatLast(Vec<Repeats>);

#[derive(Debug, Clone, Default)]
struct Repeats {
    last: Option<u8>,
    repeats: u32,
    moves: u32,
}

impl Guesser for RepeatLast {
    fn guess(&self, player: usize) -> Result<Option<Guess>> {
        let guess =
            |it: &Repeats| Some(Guess::new(it.last?, f64::from(it.repeats) / f64::from(it.moves)));
        Ok(self.0.get(player).and_then(guess))
    }

    fn watch(&mut self, turns: &[Turn]) -> Result<()> {
        self.0.resize(turns.len(), Repeats::default());
        for (player, &turn) in self.0.iter_mut().zip(turns) {
            match turn {
                Turn::Move(style) => {
                    player.repeats += u32::from(player.last.replace(style) == Some(style));
                    player.moves += 1;
                }
                Turn::EndBout => player.last = None,
                Turn::Leave => *player = Repeats::default(),
            }
        }
        Ok(())
    }
}

/// A Markov chain that counts every move the moment that it is made, with no limit on memory. It
/// backs off to the longest context that it has seen, and breaks ties for the latest move.
#[derive(Debug)]
pub struct Markov {
    order: usize,
    is_shared: bool,
    /// One for each player, or one for all.
    chains: Vec<HashMap<Context, Followers>>,
    /// Each player's latest moves in this bout.
    contexts: Vec<Context>,
}

/// Newest first. The start of a bout is 255, and what is past the order is `None`.
type Context = [Option<u8>; 4];
const OPENING: Context = [Some(u8::MAX); _];

/// Each move with its count, the likeliest first.
type Followers = Vec<(u8, u32)>;

impl Markov {
    /// Of an `order` up to 4, for each player or for all together.
    pub fn new(order: usize, is_shared: bool) -> Self {
        Self { order, is_shared, chains: vec![HashMap::new()], contexts: Vec::new() }
    }

    fn chain_of(&self, player: usize) -> usize {
        if self.is_shared { 0 } else { player }
    }

    /// The longest first.
    fn contexts_of(&self, player: usize) -> impl Iterator<Item = Context> + use<> {
        let whole = self.contexts.get(player).copied().unwrap_or(OPENING);
        let end = move |order| std::array::from_fn(|at| whole[at].filter(|_| at < order));
        (0..=self.order).rev().map(end)
    }
}

impl Guesser for Markov {
    fn guess(&self, player: usize) -> Result<Option<Guess>> {
        let chain = self.chains.get(self.chain_of(player));
        let followers = self.contexts_of(player).find_map(|context| chain?.get(&context));
        Ok(followers.map(|all| {
            let total: u32 = all.iter().map(|&(_, count)| count).sum();
            Guess::new(all[0].0, f64::from(all[0].1) / f64::from(total))
        }))
    }

    fn watch(&mut self, turns: &[Turn]) -> Result<()> {
        self.contexts.resize(turns.len(), OPENING);
        self.chains.resize_with(turns.len().max(1), HashMap::new);
        for (player, &turn) in turns.iter().enumerate() {
            let Turn::Move(style) = turn else {
                self.contexts[player] = OPENING;
                if turn == Turn::Leave && !self.is_shared {
                    self.chains[player].clear();
                }
                continue;
            };
            let chain = self.chain_of(player);
            for context in self.contexts_of(player) {
                count(self.chains[chain].entry(context).or_default(), style);
            }
            self.contexts[player].rotate_right(1);
            self.contexts[player][0] = Some(style);
        }
        Ok(())
    }
}

fn count(followers: &mut Followers, style: u8) {
    let at = followers.iter().position(|&(known, _)| known == style).unwrap_or_else(|| {
        followers.push((style, 0));
        followers.len() - 1
    });
    followers[at].1 += 1;
    if followers[at].1 >= followers[0].1 {
        followers.swap(0, at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_backs_off_and_a_shared_one_outlasts_its_players() {
        let after = |order, is_shared, turns: &str| {
            let mut chain = Markov::new(order, is_shared);
            for letter in turns.bytes() {
                chain
                    .watch(&[if letter == b'/' { Turn::Leave } else { Turn::Move(letter) }])
                    .unwrap();
            }
            chain.guess(0).unwrap().map(|guess| (char::from(guess.style), guess.chance))
        };
        assert_eq!(after(1, false, "abxcbycbyab"), Some(('y', 2.0 / 3.0)));
        assert_eq!(after(2, false, "abxcbycbyab"), Some(('x', 1.0)));
        assert_eq!(after(4, false, "aab"), Some(('a', 2.0 / 3.0)));
        assert_eq!([false, true].map(|it| after(1, it, "ab/")), [None, Some(('a', 1.0))]);
    }
}
