//! Checks a whole batch of changes before any of it is applied.

use rustc_hash::FxHashMap;

use super::bodies::{Bodies, Life};
use crate::changes::{Changes, Detail, Goal};
use crate::error::{InputError, MAX_ATTACHMENT_BYTES, MAX_ENTITIES};
use crate::gear::Kit;
use crate::point::Point;
use crate::rules::{Kind, Role, Rulebook};
use crate::slot::Slot;

/// Room for more spawns than this in one batch is not kept.
const USUAL_SPAWNS: usize = 4096;

/// Remembers between ticks what makes checking cheap.
#[derive(Debug, Default)]
pub(super) struct Admission {
    /// The slot of each row of the last updates, or nobody's for an entity that comes or goes with
    /// them. Games report in a steady order, so an id is seldom hashed.
    pub(super) rows: Vec<Slot>,
    /// The entities that the batch spawns.
    arriving: FxHashMap<u64, Kind>,
}

impl Admission {
    /// Passes `changes`, with those it despawns marked as doomed, or leaves `bodies` as they were.
    pub(super) fn check(
        &mut self,
        rulebook: &Rulebook,
        bodies: &mut Bodies,
        changes: &Changes,
    ) -> Result<(), InputError> {
        let verdict = doom(bodies, &changes.despawns).and_then(|()| {
            let mut batch = Batch { rulebook, bodies, arriving: &mut self.arriving };
            batch.spawns(changes)?;
            batch.updates(&changes.updates, &mut self.rows)?;
            batch.the_rest(changes)
        });
        self.arriving.clear();
        self.arriving.shrink_to(USUAL_SPAWNS);
        if verdict.is_err() {
            for &id in &changes.despawns {
                if let Some(slot) = bodies.slot_of(id) {
                    bodies.all[slot].life = Life::Alive;
                }
            }
        }
        verdict
    }
}

fn doom(bodies: &mut Bodies, despawns: &[u64]) -> Result<(), InputError> {
    for &id in despawns {
        let slot = bodies.slot_of(id).ok_or(InputError::UnknownId(id))?;
        if !bodies.all[slot].is_alive() {
            return Err(InputError::DoubleDespawn(id));
        }
        bodies.all[slot].life = Life::Doomed;
    }
    Ok(())
}

fn living(bodies: &Bodies, id: u64) -> Option<Slot> {
    bodies.slot_of(id).filter(|&slot| bodies.all[slot].is_alive())
}

/// The entities that a batch may report on: those that stay, arrive or leave.
struct Batch<'a> {
    rulebook: &'a Rulebook,
    bodies: &'a Bodies,
    arriving: &'a mut FxHashMap<u64, Kind>,
}

impl Batch<'_> {
    fn spawns(&mut self, changes: &Changes) -> Result<(), InputError> {
        if self.bodies.len() - changes.despawns.len() + changes.spawns.len() > MAX_ENTITIES {
            return Err(InputError::TooManyEntities);
        }
        for &(id, kind, position) in &changes.spawns {
            if kind.index() >= self.rulebook.kinds.len() {
                return Err(InputError::OtherSettings(id));
            }
            self.coordinates(id, position)?;
            if living(self.bodies, id).is_some() || self.arriving.insert(id, kind).is_some() {
                return Err(InputError::DuplicateId(id));
            }
        }
        Ok(())
    }

    fn updates(&self, updates: &[(u64, Point)], rows: &mut Vec<Slot>) -> Result<(), InputError> {
        let holds = |slot: Slot, id: u64| {
            self.bodies.all.0.get(slot.0 as usize).is_some_and(|b| b.id == id && b.is_alive())
        };
        rows.resize(updates.len(), Slot::NOBODY);
        let mut previous = Slot::NOBODY;
        for (&(id, position), row) in updates.iter().zip(rows) {
            self.coordinates(id, position)?;
            if !holds(*row, id) {
                // When rows shift, most entities still follow the one that spawned before them.
                let next = Slot(previous.0 + 1);
                *row = if holds(next, id) { next } else { self.find(id)?.0 };
            }
            previous = *row;
        }
        Ok(())
    }

    fn the_rest(&self, changes: &Changes) -> Result<(), InputError> {
        for &(id, detail) in &changes.details {
            self.find(id)?;
            match detail {
                Detail::Health(health) if !(0.0..=1.0).contains(&health) => {
                    return Err(InputError::Health(id, health));
                }
                Detail::Tag(tag, _) if !self.rulebook.has_tag(tag) => {
                    return Err(InputError::OtherSettings(id));
                }
                Detail::Attacker(attacker) => _ = self.find(attacker)?,
                _ => {}
            }
        }
        let mut kit = Kit::default();
        for &(id, piece) in &changes.gear {
            self.find(id)?;
            kit.add(piece, self.rulebook.world.unit)
                .map_err(|fault| InputError::Gear(id, fault))?;
        }
        for &(id, home) in &changes.homes {
            self.npc(id)?;
            self.coordinates(id, home)?;
        }
        for &(id, goal) in &changes.goals {
            self.npc(id)?;
            match goal {
                Goal::None => {}
                Goal::Point(point) | Goal::Heading(point) => self.coordinates(id, point.into())?,
                Goal::At { point, .. } => self.coordinates(id, point)?,
                Goal::Entity(other) if other == id => return Err(InputError::OwnGoal(id)),
                Goal::Entity(other) => _ = self.find(other)?,
            }
        }
        for &(id, made) in &changes.moves {
            if self.rulebook.traits(self.find(id)?.1).role != Role::Player {
                return Err(InputError::NotAPlayer(id));
            }
            let known = self.rulebook.prediction.move_names().len();
            if made.is_some_and(|made| usize::from(made.index()) >= known) {
                return Err(InputError::OtherSettings(id));
            }
        }
        for (id, part) in &changes.attachments {
            self.find(*id)?;
            if part.len() > MAX_ATTACHMENT_BYTES {
                return Err(InputError::AttachmentTooLong(*id, part.len()));
            }
        }
        Ok(())
    }

    fn find(&self, id: u64) -> Result<(Slot, Kind), InputError> {
        let known = self.bodies.slot_of(id).map(|slot| (slot, &self.bodies.all[slot]));
        if let Some((slot, body)) = known.filter(|(_, body)| body.is_alive()) {
            return Ok((slot, body.kind));
        }
        let kind = self.arriving.get(&id).copied().or(known.map(|(_, leaving)| leaving.kind));
        Ok((Slot::NOBODY, kind.ok_or(InputError::UnknownId(id))?))
    }

    fn npc(&self, id: u64) -> Result<(), InputError> {
        let role = self.rulebook.traits(self.find(id)?.1).role;
        if role == Role::Npc { Ok(()) } else { Err(InputError::NotAnNpc(id)) }
    }

    #[inline]
    fn coordinates(&self, id: u64, point: Point) -> Result<(), InputError> {
        match *point.coordinates() {
            _ if self.rulebook.world.holds(point) => Ok(()),
            [x, y, z] => Err(InputError::Coordinates3d(id, [x, y, z])),
            ref plan => Err(InputError::Coordinates(id, [plan[0], plan[1]])),
        }
    }
}
