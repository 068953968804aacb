//! Who is in which binding. Every change of membership goes through here.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use npcgrid_protocol::binding::Strategy;
use npcgrid_protocol::{JobId, Origin};

use crate::clock::Stamp;
use crate::position::Spot;
use crate::prefetch::{prefetch, prefetch_at};
use crate::slot::{BySlot, Slot};

/// A binding's place in the store, which it keeps for life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handle(pub(super) u32);

/// What a fight has come to. The parts of a split binding each carry it on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fight {
    pub(super) strategy: Strategy,
    /// Decides whether the NPCs aim to win.
    pub(super) luck: u16,
    pub(super) began: Stamp,
    /// Whether anyone has struck, or had its target in range.
    pub(super) is_engaged: bool,
    /// The job whose advice chose the members, if it did so against all who have struck since.
    pub(super) sized_by: Option<JobId>,
    pub(super) rally: Spot,
    /// The job that chose that place. A siege keeps it through later advice.
    pub(super) rallied_by: Option<JobId>,
    /// The newest advice applied: its job, who computed it, and when its glimpse was taken.
    pub(super) advice: Option<(JobId, Origin, Stamp)>,
    /// Whether its last job came to nothing.
    pub(super) has_failed: bool,
    /// When it last asked for advice.
    pub(super) asked: Option<Stamp>,
    /// The job that it is waiting for.
    pub(super) awaits: Option<JobId>,
}

#[derive(Debug)]
pub(super) struct Binding {
    /// None while its place is vacant.
    pub(super) id: Option<NonZeroU32>,
    pub(super) fight: Fight,
    pub(super) members: Vec<Slot>,
    /// Those that the members were coupled with at the last review, in order.
    pub(super) players: Vec<Slot>,
    /// Those that advice chose the members against.
    pub(super) sized_against: Vec<Slot>,
    pub(super) has_pledged: bool,
    /// Whether a chase had strung it out at its last review.
    pub(super) is_scattered: bool,
    /// The sums of the members' and of the players' strengths.
    pub(super) strengths: [f32; 2],
    pub(super) friends: Spot,
    pub(super) foes: Spot,
    pub(super) reviewed: Stamp,
    /// How long until its next review, counted from the last.
    pub(super) review_seconds: f32,
}

/// What bindings keep for each NPC and player.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Combatant {
    /// An NPC's binding. For a player, the last that counted it among its players.
    pub(super) handle: Option<Handle>,
    pub(super) target: Slot,
    /// The nearest player in sight, if any.
    pub(super) threat: Slot,
    /// Whether its couplings have been held to the storeys since they were last listed.
    pub(super) has_looked: bool,
    /// Since when a floor or a link has hidden its target.
    pub(super) unseen_since: Option<Stamp>,
    /// In an approach or a siege, whether it has no straight way to its target.
    pub(super) is_cut_off: bool,
    /// The range of its weapon against its target.
    pub(super) range_metres: f32,
    /// Its place in the line, from -1 to 1.
    pub(super) wing: f32,
    /// Whether its coupling with its threat is negative.
    pub(super) is_outmatched: bool,
    /// The store's generation when it last joined or left a binding.
    pub(super) generation: u64,
    /// When a player last saw a binding off.
    pub(super) prevailed: Option<Stamp>,
    /// The seconds in a row at which there was no way to its target.
    pub(super) unreachable_seconds: u8,
    /// The player that it gave up for that, and when.
    pub(super) abandoned: (Slot, Stamp),
    /// Has it counted once in a pass over many lists.
    pub(super) visit: u64,
}

#[derive(Debug, Default)]
pub(super) struct BindingStore {
    bindings: Vec<Binding>,
    vacant: Vec<Handle>,
    pub(super) combatants: BySlot<Combatant>,
    last_id: u32,
    /// Counts the changes of membership, so that advice can tell who has changed since its glimpse.
    pub(super) generation: u64,
    visits: u64,
}

impl Index<Handle> for BindingStore {
    type Output = Binding;
    #[inline]
    fn index(&self, handle: Handle) -> &Binding {
        &self.bindings[handle.0 as usize]
    }
}

impl IndexMut<Handle> for BindingStore {
    #[inline]
    fn index_mut(&mut self, handle: Handle) -> &mut Binding {
        &mut self.bindings[handle.0 as usize]
    }
}

impl BindingStore {
    /// Every handle there is now, vacant ones included.
    pub(super) fn handles(&self) -> impl ExactSizeIterator<Item = Handle> + use<> {
        (0..self.bindings.len() as u32).map(Handle)
    }

    /// Fetches what a pass over the bindings will read of those after `handle`.
    #[inline]
    pub(super) fn look_ahead(&self, handle: Handle, spots: &BySlot<Spot>) {
        if let Some(binding) = self.bindings.get(handle.0 as usize + 8) {
            prefetch_at(&binding.members, 0);
            prefetch_at(&binding.players, 0);
        }
        if let Some(binding) = self.bindings.get(handle.0 as usize + 4) {
            binding.members.iter().chain(&binding.players).for_each(|&slot| prefetch(&spots[slot]));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bindings.len() - self.vacant.len()
    }

    /// A binding with no members yet, due for its first review.
    pub(super) fn create(&mut self, fight: Fight) -> Handle {
        self.last_id = self.last_id.checked_add(1).unwrap_or(1);
        let mut binding = Binding {
            id: NonZeroU32::new(self.last_id),
            fight,
            members: Vec::new(),
            players: Vec::new(),
            sized_against: Vec::new(),
            has_pledged: false,
            is_scattered: false,
            strengths: [0.0; 2],
            friends: fight.rally,
            foes: fight.rally,
            reviewed: fight.began,
            review_seconds: 0.0,
        };
        let Some(handle) = self.vacant.pop() else {
            self.bindings.push(binding);
            return Handle(self.bindings.len() as u32 - 1);
        };
        let old = &mut self[handle];
        std::mem::swap(&mut binding.members, &mut old.members);
        std::mem::swap(&mut binding.players, &mut old.players);
        std::mem::swap(&mut binding.sized_against, &mut old.sized_against);
        *old = binding;
        handle
    }

    /// Vacates a place, and lets its members go.
    pub(super) fn release(&mut self, handle: Handle) {
        while let Some(&member) = self[handle].members.last() {
            self.leave(member);
        }
        let binding = &mut self[handle];
        binding.id = None;
        binding.players.clear();
        binding.sized_against.clear();
        self.vacant.push(handle);
    }

    /// Puts an NPC in a binding, and so out of any other. It has no target until one is given.
    pub(super) fn join(&mut self, npc: Slot, handle: Handle) {
        self.leave(npc);
        self.list(npc, handle);
    }

    /// Lists an NPC that its last binding no longer does. A split leaves its generation as it is.
    pub(super) fn list(&mut self, npc: Slot, handle: Handle) {
        self[handle].members.push(npc);
        self.combatants[npc].handle = Some(handle);
    }

    /// Takes an NPC out of any binding. One that is left empty is released at its next review.
    pub(super) fn leave(&mut self, npc: Slot) {
        self.generation += 1;
        let combatant = &mut self.combatants[npc];
        (combatant.target, combatant.generation) = (Slot::NOBODY, self.generation);
        combatant.unseen_since = None;
        if let Some(handle) = combatant.handle.take() {
            let binding = &mut self[handle];
            if let Some(place) = binding.members.iter().rposition(|&member| member == npc) {
                binding.members.swap_remove(place);
            }
            if binding.members.is_empty() {
                binding.review_seconds = 0.0;
            }
        }
    }

    /// A binding that has `player` among its players.
    pub(super) fn holder(&self, player: Slot) -> Option<Handle> {
        let holds = |&handle: &Handle| self[handle].players.binary_search(&player).is_ok();
        self.combatants[player].handle.filter(holds)
    }

    /// Begins a pass in which each character is to be counted once.
    pub(super) fn begin_visits(&mut self) {
        self.visits += 1;
    }

    /// Whether this is the first visit to `slot` in the present pass.
    #[inline]
    pub(super) fn visit(&mut self, slot: Slot) -> bool {
        std::mem::replace(&mut self.combatants[slot].visit, self.visits) != self.visits
    }
}
