//! The reply to a route or itinerary job.

use serde::{Deserialize, Serialize};
use zerocopy::little_endian::U16;

use super::{MAX_STARTS, Spot};
use crate::wire::{self, Packed, WireError, records, require};
use crate::{Cell, MAX_ADVICE_BYTES, Rect};

/// Room for the lengths and the enclosure.
const FRAME_BYTES: usize = 32;
/// The most waypoints in one reply.
pub const MAX_WAYPOINTS: usize =
    (MAX_ADVICE_BYTES - FRAME_BYTES - MAX_STARTS * size_of::<PackedVerdict>())
        / size_of::<Waypoint>();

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

records! {
    /// A corner of a route or a stop of an itinerary, shared by all the ways that go on alike from it.
    pub struct Waypoint {
        spot: Spot,
        next: U16,
    }
}

impl Waypoint {
    /// A waypoint, and the index of the next, which must be lower than its own.
    pub fn new(cell: Cell, next: Option<u16>) -> Self {
        Self { spot: Spot::new(cell), next: next.unwrap_or(NOWHERE).into() }
    }

    /// Where it is.
    pub fn cell(self) -> Cell {
        self.spot.cell()
    }

    /// The index of the next. A way ends at the goal, or sooner if the reply has no more room.
    pub fn next(self) -> Option<u16> {
        Some(self.next.get()).filter(|&next| next != NOWHERE)
    }
}

/// The advice of a route or itinerary job.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RouteAdvice<'a> {
    /// One for each start.
    #[serde(borrow)]
    pub verdicts: Packed<'a, PackedVerdict>,
    /// The ways, as a tree.
    #[serde(borrow)]
    pub waypoints: Packed<'a, Waypoint>,
    /// Holds a walled-in area for each `Unreachable`. An edit elsewhere leaves those verdicts true.
    pub enclosure: Option<Rect>,
}

impl<'a> RouteAdvice<'a> {
    /// Reads the advice for `start_count` starts, and checks that every way stays within the
    /// window's `cells` and comes to an end.
    pub fn decode(bytes: &'a [u8], start_count: usize, cells: Rect) -> Result<Self, WireError> {
        let advice: Self = wire::decode(bytes, MAX_ADVICE_BYTES)?;
        require(advice.verdicts.len() == start_count, "the verdicts do not match the starts")?;
        require(advice.waypoints.len() <= MAX_WAYPOINTS, "there are too many waypoints")?;
        for (index, waypoint) in advice.waypoints.iter().enumerate() {
            require(cells.contains(waypoint.cell()), "a waypoint is outside the window")?;
            let ends = waypoint.next().is_none_or(|next| usize::from(next) < index);
            require(ends, "a waypoint leads to a later one")?;
        }
        let is_inside = |area: Rect| cells.contains(area.min) && cells.contains(area.max);
        require(advice.enclosure.is_none_or(is_inside), "the enclosure is outside the window")?;
        let is_backed = |&verdict: &PackedVerdict| match verdict.into() {
            Verdict::Found(first) => usize::from(first) < advice.waypoints.len(),
            Verdict::Unreachable => advice.enclosure.is_some(),
            Verdict::Undecided => true,
        };
        require(advice.verdicts.iter().all(is_backed), "a verdict refers to nothing")?;
        Ok(advice)
    }
}
