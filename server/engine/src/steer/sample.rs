//! The SIMD pass, for eight NPCs at a time: the pull of their advice, which neighbours are close,
//! and the velocity of each whose [cache](super::cache) holds.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};
use npcgrid_protocol::{Origin, Vec2};

use super::Scene;
use super::batch::Rows;
use super::cache::Manner;
use super::crowd::{self, Walkers};
use crate::columns::{Columnar, LANES, single};
use crate::field::{FieldState, Observers, Pulls};
use crate::order::Source;
use crate::rules::Mode;
use crate::wide::{Spots, Vectors, gather_floats, words};

/// What an NPC's field advice is worth now.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Basis(u8);

single!(Basis);

impl Basis {
    pub(super) const NONE: Self = Self(0);
    pub(super) const WORKER: Self = Self(1);
    pub(super) const LOCAL: Self = Self(2);
    pub(super) const STALE: Self = Self(3);

    #[inline]
    fn of(origin: Option<Origin>) -> Self {
        match origin {
            None => Self::NONE,
            Some(Origin::Worker) => Self::WORKER,
            Some(Origin::Local) => Self::LOCAL,
        }
    }
}

impl From<Basis> for u32 {
    #[inline]
    fn from(basis: Basis) -> Self {
        basis.0.into()
    }
}

/// What eight NPCs have sampled. A `u8` is a set of lanes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Samples {
    pull: [[f32; LANES]; 2],
    basis: [u32; LANES],
    close: [u32; LANES],
    has_sources: u8,
    /// Those outside the radius of fresh advice.
    pub(super) strays: u8,
    /// Those whose velocity is settled.
    pub(super) cached: u8,
    /// Those of them for which it is another than on the last tick.
    pub(super) changed: u8,
}

/// The same for one NPC.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sample {
    /// The field, without the goal and the attacker unless the advice included them.
    pub(super) pull: Vec2,
    pub(super) basis: Basis,
    /// The places in its list of the neighbours that it should mind.
    pub(super) close: u8,
    /// Whether any one source pulls, though the sum may be nothing.
    pub(super) has_sources: bool,
}

impl Samples {
    #[inline]
    pub(super) fn of(&self, lane: usize) -> Sample {
        Sample {
            pull: Vec2::get(&self.pull, lane),
            basis: Basis(self.basis[lane] as u8),
            close: self.close[lane] as u8,
            has_sources: self.has_sources >> lane & 1 != 0,
        }
    }
}

impl Sample {
    /// Where its field advice came from, unless it needs none.
    #[inline]
    pub(super) fn source(&self, mode: Mode, field: &FieldState) -> Option<Source> {
        match (self.basis, mode) {
            (Basis::WORKER, _) => Some(Source::Worker),
            (Basis::LOCAL, _) => Some(Source::Local),
            (Basis::STALE, _) | (_, Mode::Classic) => Some(Source::Fallback),
            (_, Mode::Exact) => None,
            _ => field.needs_advice.then_some(Source::Fallback),
        }
    }

    /// What its trust in advice fades towards.
    #[inline]
    pub(super) fn due_trust(&self, mode: Mode, field: &FieldState) -> f32 {
        f32::from(self.source(mode, field) != Some(Source::Fallback))
    }
}

/// Samples the NPCs of one block.
#[inline(always)]
pub(super) fn block<S: Simd>(simd: S, scene: &Scene, rows: &mut Rows, block: usize) -> Samples {
    let Scene { rulebook, bodies, clock, intents, .. } = *scene;
    let (keys, neighbours) = (&rows.keys[block], &rows.neighbours[block]);
    let (kinematics, advice) = (&mut rows.kinematics[block], &mut rows.advice[block]);
    let caches = &mut rows.caches[block];
    if let Some(changed) = intents.changed() {
        (0..LANES).for_each(|lane| caches.keep_if(lane, !changed.contains(keys.slot[lane])));
    }
    let spots = Spots::of(simd, &bodies.spots, &keys.slot);
    let [sight, speed] = gather_floats(
        simd,
        #[inline(always)]
        |lane| {
            let traits = rulebook.traits(keys.kind[lane]);
            [traits.sight, traits.speed]
        },
    );
    let origin = words(simd, &advice.origin.map(Basis::of));
    let is_advised = origin.simd_ne(u32::from(Basis::NONE));
    let age_millis = u32x8::splat(simd, clock.stamp.into()) - words(simd, &advice.taken);
    let most_millis = (rulebook.navigation.max_age_seconds * 1000.0).round() as u32;
    let is_stale = is_advised & age_millis.simd_gt(most_millis);
    let basis = is_stale.select(u32x8::splat(simd, Basis::STALE.into()), origin);

    let Pulls { pull, has_sources, has_strayed } = if is_advised.any_true() {
        let observers = Observers { spots, sight, kinds: &keys.kind, special: &kinematics.special };
        advice.pulls(simd, rulebook, &bodies.spots, &observers)
    } else {
        let none = mask32x8::splat(simd, false);
        Pulls {
            pull: exact_pulls(simd, scene, rows.first + block * LANES),
            has_sources: none,
            has_strayed: none,
        }
    };

    let last = Vectors::load(simd, kinematics.velocity);
    let (desired, range, holds) =
        caches.velocities(simd, scene, (spots, pull, basis), (sight, last));
    let close_bodies = neighbours.close_bodies(
        simd,
        &bodies.spots,
        (spots, speed * scene.statuses.haste(), desired),
        clock.dt,
    );
    let (mut velocity, mut cached) = (desired, holds & !close_bodies.is_in_the_way);
    caches.forget_bodies(simd, cached);
    let lanes = holds & !cached & words(simd, &caches.manner).simd_ne(Manner::Solitary as u32);
    if lanes.any_true() {
        let (slots, close) = (&keys.slot, close_bodies.close);
        let walkers = Walkers { lanes, slots, spots, neighbours, close, desired, range, last };
        let (avoiding, stands) = crowd::avoid(simd, scene, walkers, caches);
        (velocity, cached) = (avoiding.where_else(stands, desired), cached | stands);
    }
    let changed = cached & (velocity.x.simd_ne(last.x) | velocity.y.simd_ne(last.y));
    kinematics.velocity = velocity.where_else(cached, last).to_arrays();
    caches.spend(simd, cached, clock.dt);
    Samples {
        pull: pull.to_arrays(),
        basis: basis.to_array(),
        close: close_bodies.close.to_array(),
        has_sources: has_sources.to_bitmask() as u8,
        strays: (has_strayed & is_advised & !is_stale).to_bitmask() as u8,
        cached: cached.to_bitmask() as u8,
        changed: changed.to_bitmask() as u8,
    }
}

#[inline(always)]
fn exact_pulls<S: Simd>(simd: S, scene: &Scene, first: usize) -> Vectors<S> {
    if scene.rulebook.navigation.mode != Mode::Exact {
        return Vectors::zero(simd);
    }
    let mut pulls = Default::default();
    for (lane, pull) in scene.exact_pulls[first..].iter().take(LANES).enumerate() {
        pull.put(&mut pulls, lane);
    }
    Vectors::load(simd, pulls)
}
