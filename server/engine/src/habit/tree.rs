//! The lexicographic tree of one player's patterns, and the two ways of merging a batch into it.
//!
//! The nodes are one array in lexicographic order, as a batch's counts are, so a merge is one pass.
//! Counts are in thousandths, so that thresholds are exact and counts can fade.

use std::cmp::Ordering;

use npcgrid_protocol::mining::{Count, MAX_PATTERN_LENGTH};

use crate::rules::merge::{Bound, Fade, Merge, ONE};
use crate::rules::{Guess, Move};

/// One occurrence, in [`Node::recent`].
pub(super) const RECENT_ONE: u16 = 64;
/// At this total every count is halved, which leaves their proportions as they are.
pub(super) const MAX_TOTAL: u32 = 4_000_000 * ONE;

/// One pattern. All but its last move are the latest shorter node.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) count: u32,
    /// Under MSS-MB, how much of the count was assumed. Under MSS-BE, the count up to which it is
    /// pruned: the paper's `εBL - B'(⌈αL⌉ - 1)`, added up batch by batch.
    pub(super) slack: u32,
    /// The count again, but fading fast.
    pub(super) recent: u16,
    pub(super) length: u8,
    pub(super) last: u8,
}

impl Node {
    /// In sequences, without what was only assumed.
    pub(super) fn certain_count(&self, merge: &Merge) -> f32 {
        let assumed = if merge.bound == Bound::Memory { self.slack } else { 0 };
        self.count.saturating_sub(assumed) as f32 / ONE as f32
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// The root's count: the paper's N.
    pub(super) total: u32,
    /// The greatest count that has been evicted: the paper's `min`.
    pub(super) floor: u32,
    /// The batches since the last pruning, and the slack of a pattern that was in none of them.
    pub(super) period_batches: u32,
    pub(super) period_slack: u32,
    /// The moves behind the counts. It does not fade.
    pub(super) moves: u64,
}

/// Memory that all trees share.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    nodes: Vec<Node>,
    ranks: Vec<u64>,
}

impl Tree {
    /// Adds the checked `counts` of a batch of so many sequences.
    pub(super) fn add(
        &mut self,
        counts: &[Count],
        sequences: u32,
        merge: &Merge,
        to: &mut Scratch,
    ) {
        self.fade(merge.long_fade, merge.short_fade);
        if self.total > MAX_TOTAL - sequences * ONE {
            self.fade(Fade::after(1.0), Fade::after(0.0));
        }
        self.total += sequences * ONE;
        let (newcomer, slack_if_seen, slack_if_missed) = match merge.bound {
            Bound::Memory => {
                (Node { count: self.floor, slack: self.floor, ..Node::default() }, 0, 0)
            }
            Bound::Error { .. } => {
                let allowed = merge.error * sequences;
                let unreported = (merge.least_count - 1) * ONE;
                let newcomer = Node { slack: self.period_slack, ..Node::default() };
                (newcomer, allowed, allowed.saturating_sub(unreported))
            }
        };
        to.nodes.clear();
        unite(&self.nodes, counts, |known, counted| {
            let mut node = known.unwrap_or(newcomer);
            if let Some(Count { length, last, count }) = counted {
                (node.length, node.last) = (length, last);
                node.count = node.count.saturating_add(u32::from(count) * ONE);
                node.recent = node.recent.saturating_add(u16::from(count) * RECENT_ONE);
            }
            let slack = if counted.is_some() { slack_if_seen } else { slack_if_missed };
            to.nodes.push(Node { slack: node.slack.saturating_add(slack), ..node });
        });
        if let Bound::Error { prune_every } = merge.bound {
            self.period_batches = self.period_batches.saturating_add(1);
            self.period_slack = self.period_slack.saturating_add(slack_if_missed);
            if self.period_batches >= prune_every {
                (self.period_batches, self.period_slack) = (0, 0);
                prune(&mut to.nodes, |_, node| node.count <= node.slack);
            }
        }
        self.adopt(merge, to);
    }

    /// Replaces the nodes with as many of these as it may have.
    pub(super) fn set_nodes(&mut self, nodes: Vec<Node>, merge: &Merge) {
        self.adopt(merge, &mut Scratch { nodes, ranks: Vec::new() });
    }

    /// Evicts the least counts first, of those the longest, and of those the last in order. No
    /// pattern outnumbers its beginning, so each is a leaf when its turn comes.
    fn adopt(&mut self, merge: &Merge, Scratch { nodes, ranks }: &mut Scratch) {
        if let Some(last_to_go) = nodes.len().checked_sub(merge.max_nodes + 1) {
            let rank = |index: usize, node: &Node| {
                u64::from(node.count) << 32
                    | u64::from(!(u32::from(node.length) << 24 | index as u32))
            };
            ranks.clear();
            ranks.extend(nodes.iter().enumerate().map(|(index, node)| rank(index, node)));
            let highest = *ranks.select_nth_unstable(last_to_go).1;
            prune(nodes, |index, node| rank(index, node) <= highest);
            self.floor = self.floor.max((highest >> 32) as u32);
        }
        self.nodes.clear();
        self.nodes.reserve_exact(merge.max_nodes);
        self.nodes.extend_from_slice(nodes);
    }

    fn fade(&mut self, long: Fade, short: Fade) {
        for node in &mut self.nodes {
            (node.count, node.slack) = (long.of(node.count), long.of(node.slack));
            node.recent = short.of(node.recent.into()) as u16;
        }
        for count in [&mut self.total, &mut self.floor, &mut self.period_slack] {
            *count = long.of(*count);
        }
    }

    /// Whether a pattern with this count is one of the results.
    pub(super) fn is_frequent(&self, count: u32, merge: &Merge) -> bool {
        let threshold = u64::from(merge.support - merge.error) * u64::from(self.total);
        match (u64::from(count) * u64::from(ONE)).cmp(&threshold) {
            Ordering::Equal => merge.bound != Bound::Memory,
            order => order.is_gt(),
        }
    }

    /// Whether no eviction can have kept a pattern with the set support out of the results.
    pub(super) fn is_complete(&self, merge: &Merge) -> bool {
        match merge.bound {
            Bound::Memory => !self.is_frequent(self.floor, merge),
            Bound::Error { .. } => self.floor == 0,
        }
    }

    /// The paper's prediction: the commonest frequent pair that begins with the `latest` move, and
    /// its share of all sequences.
    pub(super) fn commonest_after(&self, latest: u8, merge: &Merge) -> Option<Guess> {
        let first = self.nodes.iter().position(|node| (node.length, node.last) == (1, latest))?;
        let below = self.nodes[first + 1..].iter().take_while(|node| node.length > 1);
        let pairs = below.filter(|node| node.length == 2);
        let best =
            pairs.reduce(|best, other| if other.count > best.count { other } else { best })?;
        let chance = f64::from(best.count) / f64::from(self.total);
        (best.count > 0 && self.is_frequent(best.count, merge))
            .then_some(Guess { next: Move::from_index(best.last), chance })
    }

    /// Of a tree of contexts: adds to `found` each move that has followed the longest known end of
    /// `context`, with its count, if that end has at least `least` moves.
    pub(super) fn followers(
        &self,
        context: &[u8],
        mut least: usize,
        merge: &Merge,
        found: &mut Vec<(u8, f32)>,
    ) {
        for (path, node) in self.paths() {
            let order = usize::from(node.length) - 1;
            if order >= least && path[1..=order] == context[..order] {
                if order > std::mem::replace(&mut least, order) {
                    found.clear();
                }
                found.push((path[0], node.certain_count(merge)));
            }
        }
    }

    /// Each node, with its moves at the start of an array.
    pub(super) fn paths(&self) -> impl Iterator<Item = ([u8; MAX_PATTERN_LENGTH], &Node)> {
        self.nodes.iter().scan([0; MAX_PATTERN_LENGTH], |path, node| {
            path[usize::from(node.length) - 1] = node.last;
            Some((*path, node))
        })
    }
}

/// Visits each pattern that is in either list, in order.
///
/// The next of each list hangs from the path to the last one visited, so the longer comes first.
#[inline]
fn unite(nodes: &[Node], counts: &[Count], mut visit: impl FnMut(Option<Node>, Option<Count>)) {
    let mut nodes = nodes.iter().copied().peekable();
    for &count in counts {
        let is_before = |node: &Node| (count.length, node.last) < (node.length, count.last);
        while let Some(node) = nodes.next_if(is_before) {
            visit(Some(node), None);
        }
        let is_same = |node: &Node| (node.length, node.last) == (count.length, count.last);
        visit(nodes.next_if(is_same), Some(count));
    }
    nodes.for_each(|node| visit(Some(node), None));
}

/// Removes each node that `is_doomed`, given with its index, and all that hang from it.
fn prune(nodes: &mut Vec<Node>, is_doomed: impl Fn(usize, &Node) -> bool) {
    let (mut indices, mut cut_length) = (0.., u8::MAX);
    nodes.retain(|node| {
        let index = indices.next().unwrap_or_default();
        if node.length <= cut_length {
            cut_length = if is_doomed(index, node) { node.length } else { u8::MAX };
        }
        cut_length == u8::MAX
    });
}
