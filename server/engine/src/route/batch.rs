//! Requests that share a job, from the first that joins it to the last that is answered.

use std::sync::Arc;

use npcgrid_protocol::route::{MAX_STARTS, Place};
use npcgrid_protocol::{JobId, Origin, Priority, Rect};

use super::body::Anchor;
use super::budget::Budget;
use super::edits::{Edits, Stamp};
use super::link_table::LinkTable;
use super::question::{Member, Question};
use super::reply::Reply;
use super::window::Window;
use crate::position::Layer;
use crate::terrain::{Hop, Terrain};

const REPLY_WORK: u32 = 3000;
const ROW_WORK: u32 = 25;

#[derive(Debug, Default)]
pub struct Batch {
    pub question: Question,
    pub priority: Priority,
    pub members: Vec<Member>,
    /// It is framed when the batch comes to the head of its lane.
    pub window: Window,
    pub links: Option<Arc<LinkTable>>,
    pub job: JobId,
    pub reply: Reply,
    /// When its first member was placed on the terrain.
    pub asked: Stamp,
    /// Its routes are known to cross no wall built before this.
    checked: Stamp,
    was_swept: bool,
    /// How many of its members have been answered.
    pub answered: usize,
}

impl Batch {
    /// Makes it a new batch with no members, in the memory of the old one.
    pub fn reset(&mut self, question: Question, priority: Priority, now: Stamp) {
        let Self { mut members, mut window, mut reply, .. } = std::mem::take(self);
        members.clear();
        members.reserve(MAX_STARTS);
        window.panes.clear();
        window.panes.reserve(1);
        reply.clear();
        let (asked, checked) = (now, now);
        *self =
            Self { question, priority, members, window, reply, asked, checked, ..Self::default() };
    }

    pub fn read(&mut self, advice: &[u8], origin: Origin) {
        let cells = self.window.squares().in_cells(self.window.side);
        self.reply.read(advice, origin, self.members.len(), cells);
    }

    /// The hop that its job was told of from one anchor to another.
    pub fn hop(&self, ends: [Anchor; 2]) -> Option<Hop> {
        self.links.as_ref()?.hop(ends)
    }

    /// Sweeps its routes over the present terrain, wherever that has changed.
    pub fn recheck(&mut self, terrain: &Terrain, edits: &Edits, budget: &mut Budget) {
        // Only absurd advice needs more than this, and the rest of it then counts as cut.
        let (body, mut allowance) = (self.question.body, Budget::for_step());
        let has_changed = self.mark_cuts(edits, |layer, ends| {
            let [a, b] = ends.map(|end| end.cell);
            let work = ROW_WORK * (a.y.abs_diff(b.y) + u32::from(body.shape.size));
            allowance.spend(work);
            budget.spend(work);
            !allowance.is_spent() && terrain.layer(layer).is_none_or(|it| body.walks(it, ends))
        });
        budget.spend(if has_changed { REPLY_WORK } else { 0 });
        self.was_swept |= has_changed;
    }

    /// Whether it must wait for a sweep before its members are answered. It waits only once, or a
    /// game that edits without pause could hold it for ever: later edits cut all ways near them.
    pub fn must_wait(&mut self, edits: &Edits) -> bool {
        if !self.was_swept
            && changes(&self.question, &self.window, self.checked, edits).next().is_some()
        {
            return true;
        }
        self.mark_cuts(edits, |_, _| false);
        false
    }

    /// Cuts the ways that come near an unchecked edit and are not clear, and tells if there was one.
    fn mark_cuts(
        &mut self,
        edits: &Edits,
        mut is_clear: impl FnMut(Layer, [Place; 2]) -> bool,
    ) -> bool {
        let (checked, mut has_changed) =
            (std::mem::replace(&mut self.checked, edits.stamp()), false);
        for (layer, change) in changes(&self.question, &self.window, checked, edits) {
            let near = change.grown(i32::from(self.question.body.shape.size) / 2);
            self.reply.mark_cuts(&self.window, |ends| {
                let [a, b] = ends.map(|end| Rect::at(end.place.cell));
                ends[0].layer == layer
                    && a.union(b).meets(near)
                    && !is_clear(layer, ends.map(|it| it.place))
            });
            has_changed = true;
        }
        has_changed
    }

    /// Whether an edit or a link may have let out those whom the advice found walled in.
    pub fn may_have_opened(&self, edits: &Edits) -> bool {
        // An edit moves the anchor of a large body by up to its size, which then overhangs as much.
        let margin = 2 * i32::from(self.question.body.shape.size);
        let mut pockets =
            self.reply.enclosure.into_iter().flat_map(|it| self.window.areas_within(it));
        pockets.any(|(layer, pocket)| {
            edits.since(self.asked, layer, pocket.grown(margin)).is_some()
                || edits.has_relinked(self.asked, layer)
        })
    }
}

/// What has changed in each pane since `checked`. Itineraries need no check, since each of their
/// legs is planned afresh.
fn changes(
    question: &Question,
    window: &Window,
    checked: Stamp,
    edits: &Edits,
) -> impl Iterator<Item = (Layer, Rect)> {
    let areas =
        window.areas().filter(move |_| checked != edits.stamp() && !question.target.is_itinerary());
    areas.filter_map(move |(layer, cells)| {
        Some((layer, edits.since(checked, layer, cells.grown(question.body.shape.reach()))?))
    })
}
