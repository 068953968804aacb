//! Players' moves, their habits, and what they are likely to do next.

use std::ffi::c_char;

use super::handle::{Server, lock};
use crate::error::{guard, guard_lookup};
use crate::memory::{Out, OutList, list, text};

/// How an NPC meets the move that it expects. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Response {
    /// It expects nothing, and takes what comes.
    TakeHit = 0,
    /// It defends against the move.
    Defend = 1,
    /// It defends, and then strikes back.
    Counter = 2,
}

same_numbers!(Response: TakeHit, Defend, Counter);

/// What a player is likely to do next, and what an NPC should do about it. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Prediction {
    /// The game's id for the player.
    pub id: u64,
    /// The chance of `next`, from 0 to 1.
    pub chance: f64,
    /// The likeliest move, as `npcgrid_move` numbers it, or 0 if nothing is known.
    pub next: u32,
    /// An `NpcgridResponse`.
    pub response: u32,
}

impl From<&npcgrid::Prediction> for Prediction {
    fn from(&npcgrid::Prediction { id, next, chance, response, .. }: &npcgrid::Prediction) -> Self {
        Self { id, chance, next: next.map_or(0, number_of), response: response as u32 }
    }
}

/// What has been learned of a player. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Habits {
    /// How many sequences the counts of the patterns are out of.
    pub sequences: f64,
    /// The moves behind the counts.
    pub counted_moves: u64,
    /// The moves that are yet to be mined.
    pub waiting_moves: u64,
    /// The moves that never will be.
    pub dropped_moves: u64,
    /// The length of the list of `npcgrid_patterns`.
    pub pattern_count: usize,
    /// Whether every pattern with the set support is in that list.
    pub is_complete: bool,
    /// Zero.
    pub reserved: [u8; 7],
    /// How many times as strong they have proved in fights as their gear says.
    pub skill: f64,
}

/// Moves that a player often makes in this order. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Pattern {
    /// How many sequences hold them. It has a fraction once it has faded.
    pub count: f64,
    /// How much of the count MSS-MB assumed.
    pub overestimate: f64,
    /// The earliest first, and then zeros.
    pub moves: [u32; 8],
}

pub(super) fn number_of(made: npcgrid::Move) -> u32 {
    u32::from(made.index()) + 1
}

/// Gives the number of the move called `name`: its place in `prediction.moves`, counted from 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_move(
    server: *mut Server,
    name: *const c_char,
    number: *mut u32,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, name, out) =
            unsafe { (lock(server)?, text("name", name)?, Out::new("number", number)?) };
        out.set(number_of(game.server.move_named(name)?));
        Ok(())
    })
}

/// Tells what the player `id` is likely to do next, in constant time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_predict(
    server: *mut Server,
    id: u64,
    prediction: *mut Prediction,
    size: usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::growing("prediction", prediction, size)?) };
        out.set(Prediction::from(&game.server.predict(id)?));
        Ok(())
    })
}

/// Lists the predictions that the last tick made anew: one for each player who moved, or whose
/// counts changed. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_predictions(
    server: *mut Server,
    predictions: *mut Prediction,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe {
            (lock(server)?, OutList::growing("predictions", predictions, size, capacity, count)?)
        };
        out.fill(game.server.predictions().iter().map(Prediction::from))
    })
}

/// Tells how much has been learned of the player `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_habits(
    server: *mut Server,
    id: u64,
    habits: *mut Habits,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::growing("habits", habits, size)?) };
        let habits = game.server.habits(id)?;
        out.set(Habits {
            sequences: habits.sequences,
            counted_moves: habits.counted_moves,
            waiting_moves: habits.waiting_moves,
            dropped_moves: habits.dropped_moves,
            pattern_count: habits.patterns.len(),
            is_complete: habits.is_complete,
            reserved: [0; 7],
            skill: habits.skill,
        });
        Ok(())
    })
}

/// Lists the frequent patterns of the player `id`, the commonest first. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_patterns(
    server: *mut Server,
    id: u64,
    patterns: *mut Pattern,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe {
            (lock(server)?, OutList::growing("patterns", patterns, size, capacity, count)?)
        };
        out.fill(game.server.habits(id)?.patterns.iter().map(|pattern| Pattern {
            count: pattern.count,
            overestimate: pattern.overestimate,
            moves: std::array::from_fn(|at| pattern.moves.get(at).copied().map_or(0, number_of)),
        }))
    })
}

/// Lists, as at most 262,144 bytes, all that has been learned of the player `id`. A despawn
/// forgets it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_export_habits(
    server: *mut Server,
    id: u64,
    bytes: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::new("bytes", bytes, capacity, count)?) };
        out.fill(game.server.export_habits(id)?.into_iter())
    })
}

/// Replaces what has been learned of the player `id` with what any server exported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_import_habits(
    server: *mut Server,
    id: u64,
    bytes: *const u8,
    count: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, bytes) = unsafe { (lock(server)?, list("bytes", bytes, count)?) };
        Ok(game.server.import_habits(id, bytes)?)
    })
}

/// Lists, as at most 8,388,608 bytes, what all players do. It has no ids, and only the patterns that
/// at least five players have made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_export_shared_habits(
    server: *mut Server,
    bytes: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::new("bytes", bytes, capacity, count)?) };
        out.fill(game.server.export_shared_habits().into_iter())
    })
}

/// Replaces what all players do with what any server exported.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_import_shared_habits(
    server: *mut Server,
    bytes: *const u8,
    count: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, bytes) = unsafe { (lock(server)?, list("bytes", bytes, count)?) };
        Ok(game.server.import_shared_habits(bytes)?)
    })
}
