//! Lines of sight.

use npcgrid_protocol::tile::{TileAt, cells_along, line_of_sight};
use npcgrid_protocol::{Cell, Vec2};

use super::floor::Floor;
use super::relief::Span;
use crate::ground::Ground;
use crate::position::{Height, Position};

impl Floor {
    /// How far over the floor everyone's eyes are: three quarters of the headroom.
    #[inline]
    pub fn eye_level(&self) -> Height {
        Height(self.world.headroom.0 * 3 / 4)
    }

    /// Whether nothing hides one who stands at `to` from one who stands at `from`.
    ///
    /// The cells at the two ends hide nothing, so that a torch on a wall is seen. Their floors and
    /// ceilings do.
    #[inline]
    pub fn is_in_view(&self, from: Position, to: Position) -> bool {
        let (origin, start) = self.locate(from);
        let end = start + self.in_cells(from.to(to));
        if self.has_heights() {
            return self.is_in_view_among_storeys(origin, [start, end], [from, to]);
        }
        line_of_sight(start, end, |cell| self.is_solid(origin.shifted(cell.x, cell.y), self.opaque))
    }

    /// The eyes of one at `position`, which may be that of its feet or of its middle.
    pub fn eyes(&self, position: Position) -> Height {
        let span = self.span_at(self.cell_of(position), position.height);
        Height(span.map_or(position.height, |span| span.height()).0 + self.eye_level().0)
    }

    fn is_in_view_among_storeys(
        &self,
        origin: Cell,
        [start, end]: [Vec2; 2],
        ends: [Position; 2],
    ) -> bool {
        let [first, last] = ends.map(|end| self.eyes(end));
        let height = |share: f32| Height(first.0 + ((last.0 - first.0) as f32 * share) as i32);
        let mut cells = cells_along(start, end).peekable();
        let mut is_first = true;
        while let Some((cell, enter)) = cells.next() {
            let leave = cells.peek().map(|&(_, share)| share);
            let heights = [height(enter), leave.map_or(last, height)];
            let eyes = if is_first { Some(first) } else { leave.is_none().then_some(last) };
            if self.hides(origin.shifted(cell.x, cell.y), heights, eyes) {
                return false;
            }
            is_first = false;
        }
        true
    }

    /// Whether a cell stops a line that passes it between two heights. If the line ends there, `eyes`
    /// is where.
    fn hides(&self, cell: Cell, [a, b]: [Height; 2], eyes: Option<Height>) -> bool {
        let (stack, low, high) = (self.stack(TileAt::of(cell)), a.min(b), a.max(b));
        let holds = |span: &Span, height: Height| {
            (span.floor.0 - span.slack.0..=span.ceiling.0).contains(&height.0)
        };
        let mut spans = stack.spans(cell).peekable();
        if let Some(eyes) = eyes {
            let own = spans.find(|span| holds(span, eyes));
            return own.is_some_and(|span| !holds(&span, low) || !holds(&span, high));
        }
        if spans.peek().is_none() {
            return stack.first().ground(cell) == Some(Ground::Unknown);
        }
        !spans.any(|span| low >= self.lowest_view(&span) && high <= span.ceiling)
    }

    /// The lowest at which a line passes through a span. What stands on an opaque ground is as tall
    /// as the headroom.
    #[inline]
    pub(super) fn lowest_view(&self, span: &Span) -> Height {
        let is_opaque = |ground| {
            matches!(ground, Ground::Blocked | Ground::Unknown) || self.opaque.contains(ground)
        };
        match span.ground.is_some_and(is_opaque) {
            true => Height(span.floor.0 + self.world.headroom.0),
            false => Height(span.floor.0 - span.slack.0),
        }
    }

    /// Whether a cell hides what is behind it from eyes at `height`.
    pub(crate) fn is_opaque_at(&self, cell: Cell, height: Height) -> bool {
        self.hides(cell, [height; 2], None)
    }

    /// Whether two are well above and below each other, and either has a ceiling over its cell. Two
    /// on one hillside are on one storey.
    #[inline]
    pub(crate) fn are_storeys_apart(&self, one: Position, other: Position) -> bool {
        let is_indoors = |position: Position| {
            let cell = self.cell_of(position);
            self.stack(TileAt::of(cell)).spans(cell).any(|span| span.ceiling != Span::SKY)
        };
        (one.height.0 - other.height.0).abs() > self.world.headroom.0 / 2
            && (is_indoors(one) || is_indoors(other))
    }
}
