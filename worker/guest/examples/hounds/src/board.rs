//! The ground about the prey, as the squares of a board game.

use std::collections::VecDeque;

use npcgrid_guest::{Ground, Vec2};

/// From one square to the next. A narrower passage may be missed.
pub const STRIDE_METRES: f32 = 2.0;
const MAX_SQUARES: usize = 255;
const WAYS: [[f32; 2]; 4] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];

pub type Square = u8;

pub struct Board {
    places: Vec<Vec2>,
    /// Where a piece on each square may go. It may also stay.
    moves: Vec<Vec<Square>>,
    /// From each square to each.
    strides: Vec<Vec<u8>>,
}

impl Board {
    /// The squares that a body of `radius` reaches first from `middle`.
    pub fn around(ground: &Ground, middle: Vec2, radius: f32) -> Self {
        let mut places = vec![Vec2::new(middle.x.floor() + 0.5, middle.y.floor() + 0.5)];
        let mut moves = Vec::new();
        while let Some(&from) = places.get(moves.len()) {
            let around = WAYS.map(|way| from + Vec2::from(way) * STRIDE_METRES);
            let open = around.into_iter().filter(|&to| ground.is_clear(from, to, radius));
            let squares = open.chain([from]).filter_map(|to| {
                if !places.contains(&to) && places.len() < MAX_SQUARES {
                    places.push(to);
                }
                places.iter().position(|&place| place == to).map(|square| square as Square)
            });
            moves.push(squares.collect());
        }
        let strides = (0..places.len()).map(|from| strides_from(from, &moves)).collect();
        Self { places, moves, strides }
    }

    pub fn squares(&self) -> impl Iterator<Item = Square> {
        0..self.places.len() as Square
    }

    /// The nearest square in view of `place`, if one is near.
    pub fn square_at(&self, ground: &Ground, place: Vec2) -> Option<Square> {
        let gap = |&square: &Square| self.place(square).distance(place);
        let near = self.squares().filter(|square| gap(square) < 1.5 * STRIDE_METRES);
        let in_view = near.filter(|&square| ground.line_of_sight(place, self.place(square)));
        in_view.min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    pub fn place(&self, square: Square) -> Vec2 {
        self.places[usize::from(square)]
    }

    pub fn moves(&self, square: Square) -> &[Square] {
        &self.moves[usize::from(square)]
    }

    pub fn strides(&self, from: Square, to: Square) -> u8 {
        self.strides[usize::from(from)][usize::from(to)]
    }
}

fn strides_from(start: usize, moves: &[Vec<Square>]) -> Vec<u8> {
    let (mut strides, mut frontier) = (vec![u8::MAX; moves.len()], VecDeque::from([start]));
    strides[start] = 0;
    while let Some(from) = frontier.pop_front() {
        for to in moves[from].iter().map(|&to| usize::from(to)) {
            if strides[to] == u8::MAX {
                strides[to] = strides[from] + 1;
                frontier.push_back(to);
            }
        }
    }
    strides
}
