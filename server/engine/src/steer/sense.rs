//! The SIMD half of a tick, for eight NPCs at a time: the pull of their advice, which neighbours
//! are close, and the velocity of each that can [cruise](super::cruise) on.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};
use npcgrid_protocol::{Origin, Vec2};

use super::Scene;
use crate::columns::{Columnar, LANES, columnar, single};
use crate::field::{Observers, Pulls};
use crate::rules::{Kind, Mode};
use crate::wide::{Spots, Vectors, gather_floats, words};
use crate::world::{Npcs, Slot};

columnar! {
    /// What every tick needs to know of an NPC, kept apart from its mind.
    pub(crate) struct Helm in HelmBlock {
        pub(crate) slot: Slot,
        pub(crate) kind: Kind,
        /// Its order's place among the orders.
        pub(crate) row: u32,
        /// [Its goal and its attacker](crate::world::Mind::special).
        pub(crate) special: [Slot; 2],
        /// The velocity that it was last ordered.
        pub(crate) velocity: Vec2,
    }
}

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

/// What eight NPCs have sensed. A `u8` is a set of lanes.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Senses {
    pull: [[f32; LANES]; 2],
    basis: [u32; LANES],
    close: [u32; LANES],
    has_sources: u8,
    /// Those outside the radius of fresh advice.
    pub(super) strays: u8,
    /// Those whose velocity is settled.
    pub(super) cruising: u8,
}

/// The same for one NPC.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sensed {
    /// The field, without the goal and the attacker unless the advice included them.
    pub(super) pull: Vec2,
    pub(super) basis: Basis,
    /// The places in its list of the neighbours that it should mind.
    pub(super) close: u8,
    /// Whether any one source pulls, though the sum may be nothing.
    pub(super) has_sources: bool,
}

impl Senses {
    #[inline]
    pub(super) fn of(&self, lane: usize) -> Sensed {
        Sensed {
            pull: Vec2::get(&self.pull, lane),
            basis: Basis(self.basis[lane] as u8),
            close: self.close[lane] as u8,
            has_sources: self.has_sources >> lane & 1 != 0,
        }
    }
}

#[inline(always)]
pub(super) fn sense<S: Simd>(simd: S, scene: &Scene, npcs: &mut Npcs, block: usize) -> Senses {
    let Scene { rulebook, bodies, clock, .. } = *scene;
    let (helms, advice) = (&mut npcs.helms.blocks[block], &mut npcs.advice.blocks[block]);
    let (cruises, neighbours) = (&mut npcs.cruises.blocks[block], &npcs.neighbours.blocks[block]);
    let spots = Spots::of(simd, &bodies.spots, &helms.slot);
    let [sight, speed] = gather_floats(
        simd,
        #[inline(always)]
        |lane| {
            let traits = rulebook.traits(helms.kind[lane]);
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
        let observers = Observers { spots, sight, kinds: &helms.kind, special: &helms.special };
        advice.pulls(simd, rulebook, &bodies.spots, &observers)
    } else {
        let none = mask32x8::splat(simd, false);
        Pulls {
            pull: exact_pulls(simd, scene, block * LANES),
            has_sources: none,
            has_strayed: none,
        }
    };

    let last = Vectors::load(simd, helms.velocity);
    let (wish, holds) = cruises.wishes(simd, scene, (spots, pull, basis), (sight, last));
    let company = neighbours.company(simd, &bodies.spots, (spots, speed, wish), clock.dt);
    let cruising = holds & !company.is_in_the_way;
    helms.velocity = wish.where_else(cruising, last).to_arrays();
    cruises.spend(simd, cruising, clock.dt);
    Senses {
        pull: pull.to_arrays(),
        basis: basis.to_array(),
        close: company.close.to_array(),
        has_sources: has_sources.to_bitmask() as u8,
        strays: (has_strayed & is_advised & !is_stale).to_bitmask() as u8,
        cruising: cruising.to_bitmask() as u8,
    }
}

#[inline(always)]
fn exact_pulls<S: Simd>(simd: S, scene: &Scene, first: usize) -> Vectors<S> {
    if scene.rulebook.navigation.mode != Mode::Exact {
        return Vectors::zero(simd);
    }
    let mut pulls = Default::default();
    for (lane, pull) in scene.exact[first..].iter().take(LANES).enumerate() {
        pull.put(&mut pulls, lane);
    }
    Vectors::load(simd, pulls)
}
