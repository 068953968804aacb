//! The ways of all starts as one tree, and how it is cut down to fit a reply.

use npcgrid_protocol::route::{MAX_WAYPOINTS, PackedVerdict, RouteAdvice, Verdict, Waypoint};
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Cell, Rect};
use rustc_hash::FxHashMap;

const LINK_WORK: u32 = 25;

/// Names a link, and so the way that begins with it.
pub type LinkIndex = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Link {
    cell: Cell,
    /// Always an earlier link.
    next: Option<LinkIndex>,
}

/// What a search found for one start.
#[derive(Debug, Clone, Copy)]
pub enum Finding {
    Way(LinkIndex),
    /// One end lies in a pocket within these bounds, and the other does not.
    WalledIn(Rect),
    Undecided,
}

impl Finding {
    /// For ends that have no way between them within the window, given the pocket of each.
    pub fn of_no_way(pockets: [Option<Rect>; 2]) -> Self {
        let smallest = pockets.into_iter().flatten().min_by_key(|pocket| pocket.area());
        smallest.map_or(Self::Undecided, Self::WalledIn)
    }
}

#[derive(Debug, Default)]
pub struct Tree {
    links: Vec<Link>,
    link_indices: FxHashMap<Link, LinkIndex>,
    findings: Vec<Finding>,
    /// For each link that goes into the reply, its index there.
    places: Vec<Option<u16>>,
    /// The first link of each way that has no place yet.
    tips: Vec<LinkIndex>,
    waypoints: Vec<Waypoint>,
    verdicts: Vec<PackedVerdict>,
}

impl Tree {
    pub fn clear(&mut self) {
        self.links.clear();
        self.link_indices.clear();
        self.findings.clear();
    }

    /// The way that begins at `cell` and goes on by `next`.
    pub fn link(&mut self, cell: Cell, next: Option<LinkIndex>) -> LinkIndex {
        *self.link_indices.entry(Link { cell, next }).or_insert_with_key(|&link| {
            self.links.push(link);
            self.links.len() as LinkIndex - 1
        })
    }

    pub fn link_count(&self) -> usize {
        self.links.len()
    }

    pub fn cell(&self, link: LinkIndex) -> Cell {
        self.links[link as usize].cell
    }

    pub fn next(&self, link: LinkIndex) -> Option<LinkIndex> {
        self.links[link as usize].next
    }

    /// Notes what was found for the next start.
    pub fn record(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Appends the reply to `advice`, and returns the work that the tree took.
    pub fn write(&mut self, advice: &mut Vec<u8>) -> u32 {
        self.choose_links();
        self.waypoints.clear();
        for (index, link) in self.links.iter().enumerate() {
            if let Some(place) = &mut self.places[index] {
                *place = self.waypoints.len() as u16;
                let next = link.next.and_then(|next| self.places[next as usize]);
                self.waypoints.push(Waypoint::new(link.cell, next));
            }
        }
        let mut enclosure = None;
        self.verdicts.clear();
        for &finding in &self.findings {
            let verdict = match finding {
                Finding::Way(link) => {
                    self.places[link as usize].map_or(Verdict::Undecided, Verdict::Found)
                }
                Finding::WalledIn(pocket) => {
                    enclosure = Some(enclosure.unwrap_or(pocket).union(pocket));
                    Verdict::Unreachable
                }
                Finding::Undecided => Verdict::Undecided,
            };
            self.verdicts.push(verdict.into());
        }
        let (verdicts, waypoints) = (Packed(&self.verdicts), Packed(&self.waypoints));
        wire::encode(&RouteAdvice { verdicts, waypoints, enclosure }, advice);
        LINK_WORK * self.links.len() as u32
    }

    /// Takes a link from each way in turn, so that a full reply cuts all of them short alike.
    fn choose_links(&mut self) {
        self.places.clear();
        self.places.resize(self.links.len(), None);
        self.tips.extend(self.findings.iter().filter_map(|&finding| match finding {
            Finding::Way(link) => Some(link),
            _ => None,
        }));
        let mut room = MAX_WAYPOINTS;
        while !self.tips.is_empty() {
            self.tips.retain_mut(|tip| {
                if room == 0 || self.places[*tip as usize].replace(0).is_some() {
                    return false;
                }
                room -= 1;
                self.links[*tip as usize].next.map(|next| *tip = next).is_some()
            });
        }
    }
}
