//! A window's links, found by either of their ends, and what they do to a search's estimates.

use npcgrid_protocol::route::{Endpoint, Link};
use npcgrid_protocol::{Cell, Rect};

use super::frontier::{Cost, MAX_COST};

const LINK_WORK: u32 = 120;

/// Which way a flood or a search follows links.
#[derive(Debug, Clone, Copy)]
pub enum Flow {
    /// As they are taken.
    FromStart,
    /// Against that.
    FromGoal,
}

/// A link, seen from one end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkEnd<K> {
    pub near: K,
    /// Its place in the job's list.
    pub index: u32,
    /// There is none if it is outside the window.
    pub far: Option<K>,
}

/// Links by where their ends are, which is a place or a room.
#[derive(Debug, Default)]
pub struct Links<K> {
    pub all: Vec<Link>,
    /// By flow, sorted.
    ends: [Vec<LinkEnd<K>>; 2],
}

impl<K: Copy + Ord> Links<K> {
    /// Indexes [`all`](Self::all), and returns the work that took.
    pub fn index(&mut self, locate: impl Fn(Endpoint) -> Option<K>) -> u32 {
        for (near, ends) in self.ends.iter_mut().enumerate() {
            ends.clear();
            ends.extend((0..).zip(&self.all).filter_map(|(index, link)| {
                let far = locate(link.ends[1 - near]);
                Some(LinkEnd { near: locate(link.ends[near])?, index, far })
            }));
            ends.sort_unstable();
        }
        LINK_WORK * self.all.len() as u32
    }

    /// Those that a flow can follow from anywhere.
    pub fn ends(&self, flow: Flow) -> &[LinkEnd<K>] {
        &self.ends[flow as usize]
    }

    /// Those that it can follow from `first` to `last`.
    #[inline]
    pub fn within(&self, flow: Flow, first: K, last: K) -> &[LinkEnd<K>] {
        let ends = self.ends(flow);
        let ends = &ends[ends.partition_point(|end| end.near < first)..];
        &ends[..ends.partition_point(|end| end.near <= last)]
    }

    /// What a link costs, given what a cell of open ground does.
    pub fn cost(&self, index: u32, cell_cost: Cost) -> Cost {
        ((f64::from(self.all[index as usize].cost.get()) * cell_cost as f64) as Cost).min(MAX_COST)
    }

    /// The guide for a search from the goal. `least` is the least that a walk can cost.
    pub fn guide(
        &self,
        starts: Rect,
        cell_cost: Cost,
        least: impl Fn(Cell, Rect) -> Cost,
    ) -> Guide {
        let usable = self.ends(Flow::FromGoal).iter().filter(|end| end.far.is_some());
        let shortcuts = usable.filter_map(|end| {
            let [from, to] = self.all[end.index as usize].ends.map(|end| end.place().cell);
            let cost = self.cost(end.index, cell_cost);
            (cost < least(from, Rect::at(to))).then(|| (Rect::at(to), cost + least(from, starts)))
        });
        Guide { starts, shortcuts: shortcuts.reduce(|a, b| (a.0.union(b.0), a.1.min(b.1))) }
    }
}

/// Estimates what is left of a way, and never too highly.
#[derive(Debug, Clone, Copy, Default)]
pub struct Guide {
    /// Holds every start.
    pub starts: Rect,
    /// Of the links that beat a straight walk: what holds their ends, and the least cost from there.
    shortcuts: Option<(Rect, Cost)>,
}

impl Guide {
    #[inline]
    pub fn least_remaining(&self, cell: Cell, least: impl Fn(Cell, Rect) -> Cost) -> Cost {
        let walk = least(cell, self.starts);
        self.shortcuts.map_or(walk, |(ends, rest)| walk.min(least(cell, ends) + rest))
    }
}
