//! What guesses a player's next move, and how the engine does.

use anyhow::{Context, Result};
use npcgrid::{Changes, Goal, Move, Response, Server};

/// Two ticks to a move.
const TICK_SECONDS: f64 = 0.25;
/// The metres from one duel to the next.
const SPACING: f64 = 8.0;

/// What a player does in half a second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// A place in the list of moves.
    Move(u8),
    /// They will fight again.
    EndBout,
    /// A newcomer takes their place.
    Leave,
}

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

    /// Takes in each player's turn.
    fn watch(&mut self, turns: &[Turn]) -> Result<()>;
}

/// npcgrid, used as a game would use it. Each player faces an NPC, which does what its order says.
#[derive(Debug)]
pub struct Engine {
    server: Server,
    changes: Changes,
    /// The id of the player at each place. The NPC there has the number of the place.
    players: Vec<u64>,
    next_id: u64,
}

impl Engine {
    /// Spawns so many players of the kind `fighter`, and a `sparrer` for each.
    pub fn new(server: Server, players: usize) -> Result<Self> {
        let (changes, next_id) = (Changes::new(), players as u64);
        let mut engine = Self { server, changes, players: vec![0; players], next_id };
        for place in 0..players {
            let position = [SPACING * place as f64, 0.6];
            engine.changes.spawn(place as u64, engine.server.kind("sparrer")?, position);
            engine.admit(place)?;
        }
        engine.server.tick(0.0, &engine.changes)?;
        Ok(engine)
    }

    /// The server, to be looked at.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The ids of the players.
    pub fn players(&self) -> &[u64] {
        &self.players
    }

    /// Spawns a new player.
    fn admit(&mut self, place: usize) -> Result<()> {
        let id = self.next_id;
        self.changes.spawn(id, self.server.kind("fighter")?, [SPACING * place as f64, 0.0]);
        self.changes.goal(place as u64, Goal::Entity(id));
        (self.players[place], self.next_id) = (id, id + 1);
        Ok(())
    }
}

impl Guesser for Engine {
    fn guess(&self, player: usize) -> Result<Option<Guess>> {
        let order = self.server.order(player as u64).context("a sparrer has no order")?;
        // The NPC has no use for the chance, but it is scored.
        let chance = self.server.predict(self.players[player])?.chance;
        let expected = order.expects.zip(order.response);
        Ok(expected.map(|(next, response)| Guess { style: next.index(), chance, response }))
    }

    fn watch(&mut self, turns: &[Turn]) -> Result<()> {
        self.changes.clear();
        for (place, &turn) in turns.iter().enumerate() {
            let id = self.players[place];
            match turn {
                Turn::Move(style) => self.changes.make_move(id, Move::from_index(style)),
                Turn::EndBout => self.changes.end_bout(id),
                Turn::Leave => {
                    self.changes.despawn(id);
                    self.admit(place)?;
                }
            }
        }
        self.server.tick(TICK_SECONDS, &self.changes)?;
        self.server.tick(TICK_SECONDS, &Changes::new())?;
        Ok(())
    }
}
