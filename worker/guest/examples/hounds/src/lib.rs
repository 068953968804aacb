//! Hounds that corner a player who is too fast to run down.
//!
//! The hunt is played ahead as a board game by the alpha-beta search of the `rubot` crate. The fewer
//! squares the player can reach before a hound does, the better, so the hounds split up and close
//! the ways out.

mod board;

use npcgrid_guest::{Advice, Entity, Glimpse, Plan, Step, Vec2};
use rubot::{Bot, Game, Steps};

use crate::board::{Board, STRIDE_METRES, Square};

/// The search is too wide for more. Any others just give chase.
const MAX_HOUNDS: usize = 3;
/// A module has no clock, so the search is bounded by its steps.
const SEARCH_STEPS: u32 = 3000;
/// A hound this near goes straight for the player.
const POUNCE_METRES: f32 = 3.0;

npcgrid_guest::advisor!(advise);

/// Plans the hunt for the nearest player.
pub fn advise(glimpse: &Glimpse) -> Advice {
    let Some((prey, player)) = glimpse.players().next() else { return Advice::default() };
    let hounds = &glimpse.entities[..glimpse.npcs.len()];
    let board = Board::around(&glimpse.ground, player.position, hounds[0].radius);
    // The plans begin when the advice arrives, and everyone will have moved on by then.
    let square = |entity: &Entity| {
        let ahead = entity.position + entity.velocity * glimpse.delay;
        let is_open = glimpse.ground.is_clear(entity.position, ahead, 0.0);
        board.square_at(&glimpse.ground, if is_open { ahead } else { entity.position })
    };
    let on_board = hounds.iter().enumerate().filter_map(|(npc, it)| Some((npc, square(it)?)));
    let (hunters, squares): (Vec<_>, Vec<_>) = on_board.take(MAX_HOUNDS).unzip();
    let line = square(player).map_or(Vec::new(), |prey| best_line(&board, &squares, prey));

    let chase = Step::follow(prey, 0.0).target(prey);
    let plan = |(npc, hound): (usize, &Entity)| match hunters.iter().position(|&it| it == npc) {
        Some(turn) if !line.is_empty() && !can_pounce(glimpse, hound, player.position) => {
            let way = line.iter().skip(turn).step_by(hunters.len() + 1).take(8);
            let steps = way.map(|&square| Step::go_to(board.place(square), 0.0).target(prey));
            steps.map(|step| step.lasting(0.5 * STRIDE_METRES / hound.speed)).collect()
        }
        _ => Plan::from(chase),
    };
    hounds.iter().enumerate().map(plan).collect()
}

fn can_pounce(glimpse: &Glimpse, hound: &Entity, prey: Vec2) -> bool {
    hound.position.distance(prey) < POUNCE_METRES
        && glimpse.ground.line_of_sight(hound.position, prey)
}

/// The squares that the hounds and then the prey move to, turn by turn, if all play their best.
fn best_line(board: &Board, hounds: &[Square], prey: Square) -> Vec<Square> {
    let mut hunt = Hunt { board, pieces: [prey; MAX_HOUNDS + 1], hounds: hounds.len(), turn: 0 };
    hunt.pieces[..hounds.len()].copy_from_slice(hounds);
    Bot::new(()).detailed_select(&hunt, Steps(SEARCH_STEPS)).map_or(Vec::new(), |best| best.path)
}

#[derive(Clone)]
struct Hunt<'a> {
    board: &'a Board,
    /// The hounds, and then the prey.
    pieces: [Square; MAX_HOUNDS + 1],
    hounds: usize,
    /// How many moves have been made.
    turn: usize,
}

impl Hunt<'_> {
    fn mover(&self) -> usize {
        self.turn % (self.hounds + 1)
    }

    fn is_over(&self) -> bool {
        self.hounds == 0 || self.pieces[..self.hounds].contains(&self.pieces[self.hounds])
    }
}

impl Game for Hunt<'_> {
    type Player = ();
    type Action = Square;
    type Fitness = i32;
    type Actions = Vec<Square>;

    fn actions(&self, (): ()) -> (bool, Vec<Square>) {
        let moves = if self.is_over() { &[] } else { self.board.moves(self.pieces[self.mover()]) };
        (self.mover() < self.hounds, moves.to_vec())
    }

    fn execute(&mut self, &square: &Square, (): ()) -> i32 {
        self.pieces[self.mover()] = square;
        self.turn += 1;
        if self.is_over() {
            return i32::MAX - self.turn as i32;
        }
        let (board, hounds, prey) =
            (self.board, &self.pieces[..self.hounds], self.pieces[self.hounds]);
        let is_safe =
            |&to: &Square| hounds.iter().all(|&it| board.strides(prey, to) < board.strides(it, to));
        let room = board.squares().filter(is_safe).count() as i32;
        let distance: i32 = hounds.iter().map(|&hound| i32::from(board.strides(hound, prey))).sum();
        -(8 * room + distance)
    }
}

#[cfg(test)]
mod tests {
    use npcgrid_guest::Movement;

    use super::*;

    #[test]
    fn one_hound_gives_chase_while_the_other_goes_round_the_block() {
        let rows = [
            "....H..H.......p..",
            "..................",
            "..##############..",
            "..##############..",
            "..................",
            "..................",
        ];
        let legend = [('H', Entity::npc("hound")), ('p', Entity::player("thief"))];
        let glimpse = Glimpse::from_rows(&rows, &legend);
        let advice = advise(&glimpse);
        assert_eq!(advice.check(&glimpse), Ok(()));
        let goes_east = |npc: usize| match advice.plans[npc].steps[0].movement {
            Movement::GoTo { place, .. } => place.x > glimpse.entities[npc].position.x,
            other => panic!("{other:?}"),
        };
        assert_eq!([goes_east(0), goes_east(1)], [false, true]);
    }
}
