//! Monte Carlo tree search over the boss's moves.
//!
//! The search is open-loop: a node stands for a sequence of moves, and holds no state. Each rollout
//! plays the fight afresh from the glimpse, with the heroes doing something a little different, so
//! a node's mean is how well its sequence does without a second look. That suits advice, which is
//! carried out in just that way.
//!
//! It counts rollouts and never time, so that every worker comes to the same plan.

use npcgrid_guest::{Ground, Random};

use crate::rules::{ARMS_LENGTH, Action, BOSS_SPEED, Fight, Move, TICK_SECONDS, Ticks, slide};
use crate::{Schedule, TimedMove, party, priority};

/// The length of a rollout's steps. Every wind-up and fuse is a multiple of it.
const STEP: Ticks = 4;
/// How far a rollout goes past the advice's arrival.
const HORIZON: Ticks = 72;
/// What points are worth after each step, since later ones are less certain.
const DISCOUNT: f32 = 0.98;
/// The points that a tick of cooldown is thought to lose beyond the horizon.
const COOLDOWN_COST: f32 = 0.1;
/// The points by which a move that has been tried little may be better than it looks.
const EXPLORATION: f32 = 25.0;
/// A node with `n` visits has up to this many times `√n` children, so a small search goes deep too.
const WIDENING: f32 = 1.2;
/// The points by which a move that was tried once is marked down when the plan is picked.
const CAUTION: f32 = 30.0;
/// Enough to last until the next advice.
const PLAN_MOVES: usize = 4;

/// What a search starts from.
pub struct Search<'a> {
    pub fight: Fight,
    pub ground: &'a Ground,
    /// When the advice is expected. No move before then is the search's to choose.
    pub arrival: Ticks,
    /// What the boss does until then.
    pub schedule: &'a Schedule,
}

#[derive(Default)]
struct Node {
    visits: f32,
    points: f32,
    /// Each with its index in the tree.
    children: Vec<(TimedMove, usize)>,
}

impl Node {
    /// Its mean, and `margin` more for as long as it has had few visits.
    fn bound(&self, margin: f32) -> f32 {
        self.points / self.visits + margin / self.visits.sqrt()
    }
}

/// The nodes, of which the first is the root, and the way that this rollout has taken through them.
struct Tree {
    nodes: Vec<Node>,
    path: Vec<usize>,
}

impl Search<'_> {
    /// The best sequence of moves that so many rollouts find.
    pub fn run(&self, rollouts: u32, random: &mut Random) -> Vec<TimedMove> {
        let mut tree = Tree { nodes: vec![Node::default()], path: Vec::new() };
        for _ in 0..rollouts {
            tree.path.push(0);
            let points = self.roll_out(&mut tree, random);
            for index in tree.path.drain(..) {
                tree.nodes[index].visits += 1.0;
                tree.nodes[index].points += points;
            }
        }
        let best_after = |index: usize| tree.best_child(index, -CAUTION, |_| true);
        let line = std::iter::successors(best_after(0), |&(_, index)| best_after(index));
        line.take(PLAN_MOVES).map(|(timed, _)| timed).collect()
    }

    /// Plays the fight once: by the last plan, then by the tree, and then by the cheap rule.
    fn roll_out(&self, tree: &mut Tree, random: &mut Random) -> f32 {
        let (mut fight, ground) = (self.fight, self.ground);
        let (mut now, mut points, mut weight, mut is_in_tree) = (0, 0.0, 1.0, true);
        while now < self.arrival + HORIZON {
            if fight.boss.busy == 0 {
                let mut chosen = None;
                if now < self.arrival {
                    chosen =
                        self.schedule.due(fight.boss.clock).filter(|&it| fight.allows(it, ground));
                } else if is_in_tree {
                    chosen = tree.descend(&fight, ground, random);
                    is_in_tree = tree.leaf().visits > 0.0;
                }
                let Some(chosen) = chosen.or_else(|| priority::choose(&fight, ground)) else {
                    break;
                };
                if let Action::Use(ability, _) = chosen.action {
                    points -= weight * COOLDOWN_COST * f32::from(ability.stats().cooldown);
                }
                fight.begin(chosen);
            }
            // A short first step brings the rest into time with the boss's moves.
            let (ticks, before) = ((fight.boss.busy - 1) % STEP + 1, fight.score());
            party::walk(&mut fight, ticks, ground, random);
            chase(&mut fight, ticks, ground);
            fight.advance(ticks, ground);
            points += weight * (fight.score() - before);
            weight *= DISCOUNT;
            now += ticks;
        }
        points
    }
}

impl Tree {
    /// The last node of the path.
    fn leaf(&self) -> &Node {
        &self.nodes[self.path[self.path.len() - 1]]
    }

    /// Takes the path one move further, to a new node if there is room for one. A node's first
    /// child leaves the move to the cheap rule, so that any other has to prove itself against that.
    fn descend(&mut self, fight: &Fight, ground: &Ground, random: &mut Random) -> Option<Move> {
        let (parent, node) = (self.path[self.path.len() - 1], self.leaf());
        let allowed = Vec::from_iter(fight.moves(ground));
        let is_new = |what: &Move| node.children.iter().all(|(tried, _)| tried.what != Some(*what));
        let new = if node.children.is_empty() {
            Some(None)
        } else if node.children.len() as f32 <= WIDENING * node.visits.sqrt() {
            random.pick(&allowed).copied().filter(is_new).map(Some)
        } else {
            None
        };
        let (timed, child) = if let Some(what) = new {
            let child = (TimedMove { due: fight.boss.clock, what }, self.nodes.len());
            self.nodes[parent].children.push(child);
            self.nodes.push(Node::default());
            child
        } else {
            // A fourth root, where UCT has the root of a logarithm: it is the same on any platform.
            let margin = EXPLORATION * node.visits.sqrt().sqrt();
            self.best_child(parent, margin, |what| allowed.contains(what))?
        };
        self.path.push(child);
        timed.what
    }

    fn best_child(
        &self,
        parent: usize,
        margin: f32,
        is_allowed: impl Fn(&Move) -> bool,
    ) -> Option<(TimedMove, usize)> {
        let mut best = (f32::NEG_INFINITY, None);
        for &(timed, child) in &self.nodes[parent].children {
            let bound = self.nodes[child].bound(margin);
            if bound > best.0 && timed.what.as_ref().is_none_or(&is_allowed) {
                best = (bound, Some((timed, child)));
            }
        }
        best.1
    }
}

/// Walks the boss after its target, roughly as the engine's steering will.
fn chase(fight: &mut Fight, ticks: Ticks, ground: &Ground) {
    let Fight { boss, heroes, .. } = fight;
    let Some(target) = heroes.get(boss.target).filter(|_| boss.rooted == 0) else { return };
    let way = target.position - boss.position;
    let metres =
        (way.length() - ARMS_LENGTH).clamp(0.0, BOSS_SPEED * TICK_SECONDS * f32::from(ticks));
    boss.position = slide(ground, boss.position, way.normalize_or_zero() * metres);
}
