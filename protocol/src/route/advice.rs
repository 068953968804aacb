//! The reply to a route or itinerary job.

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::U16;

use super::MAX_STARTS;
use super::place::Place;
use crate::wire::{self, Packed, WireError, records, require};
use crate::{Cell, MAX_ADVICE_BYTES, Rect};

/// Room for the lengths and the enclosure.
const FRAME_BYTES: usize = 32;

const NOWHERE: u16 = u16::MAX;
const UNDECIDED: u16 = u16::MAX - 1;

/// What the search found for one start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The way begins at the waypoint of this index. A route's is the start itself.
    Found(u16),
    /// The start or the goal is walled in, apart from the other.
    Unreachable,
    /// No way was found within the window and the budget, but there may be one.
    Undecided,
}

records! {
    /// A [`Verdict`] as it travels.
    pub struct PackedVerdict(U16);
}

impl From<Verdict> for PackedVerdict {
    fn from(verdict: Verdict) -> Self {
        Self(U16::new(match verdict {
            Verdict::Found(first) => first,
            Verdict::Unreachable => NOWHERE,
            Verdict::Undecided => UNDECIDED,
        }))
    }
}

impl From<PackedVerdict> for Verdict {
    fn from(packed: PackedVerdict) -> Self {
        match packed.0.get() {
            NOWHERE => Self::Unreachable,
            UNDECIDED => Self::Undecided,
            first => Self::Found(first),
        }
    }
}

/// A corner of a route or a stop of an itinerary, shared by all the ways that go on alike from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Waypoint {
    /// Where it is.
    pub place: Place,
    /// The index of the next, which is lower than its own. A way ends at the goal, or sooner if the
    /// reply has no more room.
    pub next: Option<u16>,
    /// Whether a link leads to the next.
    pub takes_link: bool,
}

impl Waypoint {
    /// Appends it to the bytes of some [`Waypoints`].
    pub fn write(self, is_flat: bool, bytes: &mut Vec<u8>) {
        let Place { cell, sheet } = self.place;
        let last = u16::from_le_bytes([sheet, self.takes_link.into()]);
        let words = [cell.x as u16, cell.y as u16, self.next.unwrap_or(NOWHERE), last];
        bytes.extend_from_slice(&words.map(u16::to_le_bytes).as_flattened()[..size(is_flat)]);
    }
}

/// Waypoints as they travel.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Waypoints<'a> {
    /// Whether all are on the first sheet and take no link, which leaves room for more of them.
    pub is_flat: bool,
    /// One after another.
    #[serde(borrow)]
    pub bytes: Packed<'a, u8>,
}

impl Waypoints<'_> {
    /// The most in one reply.
    pub const fn most(is_flat: bool) -> usize {
        (MAX_ADVICE_BYTES - FRAME_BYTES - MAX_STARTS * size_of::<PackedVerdict>()) / size(is_flat)
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.bytes.len() / size(self.is_flat)
    }

    /// One of them.
    pub fn at(self, index: usize) -> Waypoint {
        let (size, mut bytes) = (size(self.is_flat), [0; size(false)]);
        bytes[..size].copy_from_slice(&self.bytes[index * size..][..size]);
        let [x, y, next] = [0, 2, 4].map(|at| u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        Waypoint {
            place: Place { cell: Cell::new(x.into(), y.into()), sheet: bytes[6] },
            next: (next != NOWHERE).then_some(next),
            takes_link: bytes[7] != 0,
        }
    }
}

const fn size(is_flat: bool) -> usize {
    if is_flat { 6 } else { 8 }
}

/// The advice of a route or itinerary job.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RouteAdvice<'a> {
    /// One for each start.
    #[serde(borrow)]
    pub verdicts: Packed<'a, PackedVerdict>,
    /// The ways, as a tree.
    #[serde(borrow)]
    pub waypoints: Waypoints<'a>,
    /// Holds a walled-in area for each `Unreachable`. An edit elsewhere leaves those verdicts true.
    pub enclosure: Option<Rect>,
}

impl<'a> RouteAdvice<'a> {
    /// Reads the advice for `start_count` starts, and checks that every way stays within the
    /// window's `cells` and comes to an end.
    pub fn decode(bytes: &'a [u8], start_count: usize, cells: Rect) -> Result<Self, WireError> {
        let advice: Self = wire::decode(bytes, MAX_ADVICE_BYTES)?;
        require(advice.verdicts.len() == start_count, "the verdicts do not match the starts")?;
        let (waypoints, count) = (advice.waypoints, advice.waypoints.count());
        require(count <= Waypoints::most(waypoints.is_flat), "there are too many waypoints")?;
        for index in 0..count {
            let Waypoint { place, next, takes_link } = waypoints.at(index);
            require(cells.contains(place.cell), "a waypoint is outside the window")?;
            let ends = next.map_or(!takes_link, |next| usize::from(next) < index);
            require(ends, "a waypoint leads to no earlier one")?;
        }
        let is_inside = |area: Rect| cells.contains(area.min) && cells.contains(area.max);
        require(advice.enclosure.is_none_or(is_inside), "the enclosure is outside the window")?;
        let is_backed = |&verdict: &PackedVerdict| match verdict.into() {
            Verdict::Found(first) => usize::from(first) < count,
            Verdict::Unreachable => advice.enclosure.is_some(),
            Verdict::Undecided => true,
        };
        require(advice.verdicts.iter().all(is_backed), "a verdict refers to nothing")?;
        Ok(advice)
    }
}
