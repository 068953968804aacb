//! The ways of guessing a player's next move: the engine's, and the baselines that it must beat.

use anyhow::Result;
use npcgrid::{Changes, Move, Response, Server};

/// Two ticks to a move.
const TICK_SECONDS: f64 = 0.25;

/// The move that an NPC expects, and what it does about it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Guess {
    /// A place in the list of moves.
    pub style: u8,
    /// How likely it is held to be.
    pub chance: f64,
    /// What the NPC does.
    pub response: Response,
}

impl Guess {
    /// With the response of the paper's rule.
    pub fn new(style: u8, chance: f64) -> Self {
        let response = if chance >= 0.5 { Response::Counter } else { Response::Defend };
        Self { style, chance, response }
    }
}

/// Watches players, who are numbered from 0, and guesses what each does next.
pub trait Guesser {
    /// The guess for a player, if there is one.
    fn guess(&self, player: usize) -> Result<Option<Guess>>;

    /// Takes in each player's move, or with `None` the end of their bout. Half a second passes.
    fn watch(&mut self, moves: &[Option<u8>]) -> Result<()>;
}

/// Never guesses.
#[derive(Debug)]
pub struct NoGuess;

impl Guesser for NoGuess {
    fn guess(&self, _: usize) -> Result<Option<Guess>> {
        Ok(None)
    }

    fn watch(&mut self, _: &[Option<u8>]) -> Result<()> {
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

    fn watch(&mut self, moves: &[Option<u8>]) -> Result<()> {
        self.0.resize(moves.len(), Repeats::default());
        for (player, &made) in self.0.iter_mut().zip(moves) {
            player.repeats += u32::from(made.is_some() && made == player.last);
            player.moves += u32::from(made.is_some());
            player.last = made;
        }
        Ok(())
    }
}

/// A first-order Markov chain for each player, which counts every move the moment that it is made.
#[derive(Debug)]
pub struct Markov {
    styles: usize,
    /// How many more beats it learns from.
    beats_left: usize,
    /// Each player's last move, and how often each move has followed each, and then any.
    chains: Vec<(Option<u8>, Vec<u32>)>,
}

impl Markov {
    /// Over so many styles. After `beats` calls to `watch` it learns no more.
    pub fn new(styles: usize, beats: usize) -> Self {
        Self { styles, beats_left: beats, chains: Vec::new() }
    }
}

impl Guesser for Markov {
    /// After a move that has never been followed, it expects the commonest of all.
    fn guess(&self, player: usize) -> Result<Option<Guess>> {
        let Some((Some(last), counts)) = self.chains.get(player) else { return Ok(None) };
        let likeliest = |from: usize| {
            let row = &counts[from * self.styles..][..self.styles];
            let (style, &count) = (0..=u8::MAX).zip(row).max_by_key(|&(_, count)| count)?;
            let chance = f64::from(count) / f64::from(row.iter().sum::<u32>());
            (count > 0).then(|| Guess::new(style, chance))
        };
        Ok(likeliest(usize::from(*last)).or_else(|| likeliest(self.styles)))
    }

    fn watch(&mut self, moves: &[Option<u8>]) -> Result<()> {
        self.chains.resize_with(moves.len(), || (None, vec![0; (self.styles + 1) * self.styles]));
        for ((last, counts), &made) in self.chains.iter_mut().zip(moves) {
            if let Some((from, to)) = last.zip(made).filter(|_| self.beats_left > 0) {
                for row in [usize::from(from), self.styles] {
                    counts[row * self.styles + usize::from(to)] += 1;
                }
            }
            *last = made;
        }
        self.beats_left = self.beats_left.saturating_sub(1);
        Ok(())
    }
}

/// npcgrid, used as a game would use it.
#[derive(Debug)]
pub struct Engine {
    server: Server,
    changes: Changes,
}

impl Engine {
    /// Spawns so many players of the kind `fighter`.
    pub fn new(mut server: Server, players: usize) -> Result<Self> {
        let (kind, mut changes) = (server.kind("fighter")?, Changes::new());
        (0..players as u64).for_each(|id| changes.spawn(id, kind, [0.0, 0.0]));
        server.tick(0.0, &changes)?;
        Ok(Self { server, changes })
    }

    /// The server, to be looked at.
    pub fn server(&self) -> &Server {
        &self.server
    }
}

impl Guesser for Engine {
    fn guess(&self, player: usize) -> Result<Option<Guess>> {
        let npcgrid::Prediction { next, chance, response, .. } =
            self.server.predict(player as u64)?;
        Ok(next.map(|next| Guess { style: next.index(), chance, response }))
    }

    fn watch(&mut self, moves: &[Option<u8>]) -> Result<()> {
        self.changes.clear();
        for (id, made) in (0..).zip(moves) {
            match *made {
                Some(style) => self.changes.make_move(id, Move::from_index(style)),
                None => self.changes.end_bout(id),
            }
        }
        self.server.tick(TICK_SECONDS, &self.changes)?;
        self.server.tick(TICK_SECONDS, &Changes::new())?;
        Ok(())
    }
}
