//! The habit system with the real advisor, and a grid that does what each test says.

mod bounds;
mod once;
mod paper;

use std::sync::Arc;
use std::time::Duration;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::mining::BREAK;
use npcgrid_protocol::{Job, Origin, Outcome};

use super::tree::Tree;
use super::{HabitSystem, Habits, Move, Prediction, PredictionRules};
use crate::changes::Changes;
use crate::jobs::Outbox;
use crate::route::tests::Dice;
use crate::slot::Slot;
use crate::world::Guesses;

const TICK: Duration = Duration::from_millis(250);
const DEADLINE: Duration = Duration::from_secs(1);
const PLAYER: u64 = 7;
const SLOTS: u64 = 128;

struct Rig {
    rules: PredictionRules,
    system: HabitSystem,
    guesses: Guesses,
    changes: Changes,
    outbox: Outbox,
    advisor: Advisor,
    now: Duration,
}

impl Rig {
    /// With the moves a to f, and mining.
    fn new(settings: &str) -> Self {
        let text = format!("moves = ['a', 'b', 'c', 'd', 'e', 'f']\n{settings}");
        let mut rules = PredictionRules::new(&toml::from_str(&text).unwrap()).unwrap();
        rules.is_mining = true;
        Self {
            rules,
            guesses: Guesses::default(),
            system: HabitSystem::default(),
            changes: Changes::new(),
            outbox: Outbox::new(DEADLINE),
            advisor: Advisor::new(),
            now: Duration::ZERO,
        }
    }

    /// Gives the jobs that the tick posts.
    fn tick(&mut self) -> Vec<Arc<Job>> {
        self.advance();
        std::iter::from_fn(|| self.outbox.poll()).collect()
    }

    fn advance(&mut self) {
        let Self { rules, system, guesses, changes, outbox, now, .. } = self;
        changes.despawns.iter().for_each(|&id| system.players.remove(slot(id)));
        let moves = changes.moves.iter();
        system
            .reported
            .extend(moves.map(|&(id, it)| (slot(id), id, it.map_or(BREAK, Move::index))));
        system.learn(rules, guesses);
        outbox.expire(*now, |end| system.mining.finish(rules, &mut system.players, end));
        system.mining.dispatch(rules, &mut system.players, *now, outbox.open_for(0, *now));
        system.publish(rules, guesses);
        changes.clear();
        *now += TICK;
    }

    fn advice(&mut self, job: &Job) -> Vec<u8> {
        let mut advice = Vec::new();
        self.advisor.advise(job.kind, &job.glimpse, &[], &mut advice).unwrap();
        advice
    }

    fn accept(&mut self, job: &Job, advice: Vec<u8>) {
        self.handle(&Outcome::Accepted { id: job.id, advice, origin: Origin::Worker });
    }

    fn handle(&mut self, outcome: &Outcome) {
        if let Some(end) = self.outbox.finish(outcome) {
            self.system.mining.finish(&self.rules, &mut self.system.players, end);
        }
    }

    /// Ticks, with honest workers, until no batch waits.
    fn settle(&mut self) {
        loop {
            for job in self.tick() {
                let advice = self.advice(&job);
                self.accept(&job, advice);
            }
            let learners = (0..SLOTS).filter_map(|id| self.system.players.get(slot(id)));
            let mut journals = learners.filter_map(|it| it.journal.as_ref());
            if journals.all(|it| it.uncounted(self.rules.recipe).0.len() < self.moves_per_batch()) {
                return self.system.publish(&self.rules, &mut self.guesses);
            }
        }
    }

    fn moves_per_batch(&self) -> usize {
        match self.rules.recipe.shape {
            npcgrid_protocol::mining::Shape::Contexts => self.rules.recipe.sequences.into(),
            _ => self.rules.recipe.batch_bytes(),
        }
    }

    /// Reports each letter as a move and each full stop as a break.
    fn report(&mut self, id: u64, moves: &str) {
        for letter in moves.bytes().filter(|&letter| letter != b' ') {
            match letter {
                b'.' => self.changes.end_bout(id),
                _ => self.changes.make_move(id, Move::from_index(letter - b'a')),
            }
        }
    }

    fn play(&mut self, moves: &str) {
        self.report(PLAYER, moves);
        self.settle();
    }

    fn tree(&self, id: u64) -> &Tree {
        &self.system.players.get(slot(id)).unwrap().journal.as_ref().unwrap().tree
    }

    fn habits(&self, id: u64) -> Habits {
        self.system.habits(&self.rules, slot(id))
    }

    fn predict(&self) -> Prediction {
        Prediction::new(&self.rules, PLAYER, self.guesses.of(slot(PLAYER)))
    }

    fn export(&self) -> Vec<u8> {
        self.system.export(&self.rules, slot(PLAYER), Default::default())
    }
}

fn slot(id: u64) -> Slot {
    Slot((id % SLOTS) as u32)
}

fn letters(moves: impl IntoIterator<Item = u8>) -> String {
    moves.into_iter().map(|index| char::from(b'a' + index)).collect()
}

impl Dice {
    /// Of the first so many letters, the earlier ones more often.
    fn moves(&mut self, count: u32, alphabet: u32) -> String {
        letters((0..count).map(|_| self.below(alphabet).min(self.below(alphabet)) as u8))
    }
}
