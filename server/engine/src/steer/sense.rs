//! The SIMD half of an NPC's tick: the pull of its advice, and which neighbours are close.
//!
//! It has no branch that depends on the NPC's luck, so the loads of several NPCs overlap.

use fearless_simd::Simd;
use npcgrid_protocol::{JobId, Vec2};

use super::crowd::notice_metres;
use super::{Neighbours, Scene};
use crate::field::{Advice, Observer};
use crate::order::Source;
use crate::rulebook::Mode;
use crate::world::Mind;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sensed {
    /// The field, without the goal and the attacker unless the advice included them.
    pub(crate) pull: Vec2,
    /// The job of the advice.
    pub(super) job: JobId,
    /// Where the advice came from, unless none is needed.
    pub(super) source: Option<Source>,
    /// The lanes of its neighbours that it should mind.
    pub(super) close: u8,
    /// Whether any one source pulls, though the sum may be nothing.
    pub(super) has_sources: bool,
    pub(super) includes_goal: bool,
    /// Whether it is outside its advice's radius.
    pub(super) strayed: bool,
}

#[inline(always)]
pub(super) fn sense<S: Simd>(
    simd: S,
    scene: &Scene,
    npc: usize,
    (mind, advice, neighbours): (&Mind, &mut Advice, &Neighbours),
    is_follower: bool,
) -> Sensed {
    let Scene { rulebook, bodies, clock, .. } = *scene;
    let (traits, spot) = (rulebook.traits(mind.kind), bodies.spots[mind.slot]);
    let close = neighbours.within(simd, &bodies.spots, spot, notice_metres(traits.speed, clock.dt));
    let unadvised = Sensed { close, ..Sensed::default() };
    if is_follower {
        return unadvised;
    }
    let Some(origin) = advice.origin else {
        return match rulebook.navigation.mode {
            // There is no sum yet between a reload into this mode and the next tick.
            Mode::Exact => {
                Sensed { pull: scene.exact.get(npc).copied().unwrap_or_default(), ..unadvised }
            }
            Mode::Classic => Sensed { source: Some(Source::Fallback), ..unadvised },
            _ => Sensed { source: mind.needs_advice.then_some(Source::Fallback), ..unadvised },
        };
    };

    let observer = Observer { spot, sight: traits.sight, special: mind.special(traits, bodies) };
    let near = advice.near_pull(simd, rulebook, &bodies.spots, observer);
    advice.unlink(near.gone);
    let (far, strayed) = advice.far_pull(spot);
    let is_fresh = clock.seconds_since(advice.taken) <= rulebook.navigation.max_age_seconds;
    Sensed {
        pull: near.pull + far,
        job: advice.job,
        source: Some(if is_fresh { origin.into() } else { Source::Fallback }),
        close,
        has_sources: near.is_felt,
        includes_goal: advice.includes_goal,
        strayed: strayed & is_fresh,
    }
}
