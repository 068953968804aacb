//! The per-tick step: from each NPC's advice and surroundings to its order.
//!
//! Every NPC is [sensed](sense) with SIMD. That settles the velocity of those that [`cruise`], and
//! each of the rest has its [`pilot`] decide.

mod closest;
mod contact;
mod course;
mod crowd;
mod cruise;
mod detour;
mod errand;
mod fetch;
mod headway;
mod leash;
mod neighbours;
mod orders;
mod path;
mod pilot;
mod purpose;
mod resolve;
mod roam;
mod sense;
mod tactics;
mod walls;

use fearless_simd::{Level, dispatch};
use npcgrid_protocol::Vec2;

pub(crate) use self::contact::Stance;
pub(crate) use self::course::Course;
pub(crate) use self::crowd::Jostle;
pub(crate) use self::cruise::Cruise;
pub(crate) use self::leash::Leash;
pub(crate) use self::neighbours::{Lookout, Neighbours};
pub(crate) use self::resolve::Resolve;
pub(crate) use self::sense::Helm;
use self::sense::{Senses, sense};
pub(crate) use self::walls::Walls;
use crate::binding::{Arena, Bindings};
use crate::clock::Clock;
use crate::columns::{Columnar, LANES};
use crate::rules::Rulebook;
use crate::terrain::Terrain;
use crate::wide::bits;
use crate::world::{Armoury, Bodies, Slot, World};

/// NPCs are sensed and then piloted so many blocks at a time, so that both find them in the cache.
const BATCH_BLOCKS: usize = 64;

/// What steering reads and no NPC changes.
#[derive(Clone, Copy)]
struct Scene<'a> {
    rulebook: &'a Rulebook,
    clock: &'a Clock,
    terrain: &'a Terrain,
    bodies: &'a Bodies,
    armoury: &'a Armoury,
    bindings: &'a Bindings,
    /// Each NPC's pull, in `exact` mode.
    exact: &'a [Vec2],
}

impl<'a> Scene<'a> {
    #[inline]
    fn arena(&self) -> Arena<'a> {
        let Self { rulebook, clock, bodies, armoury, .. } = *self;
        Arena { rulebook, clock, bodies, armoury }
    }
}

/// Brings every NPC's order up to date.
pub(crate) fn steer(level: Level, world: &mut World, exact: &[Vec2]) {
    let World { rulebook, clock, terrain, bodies, armoury, bindings, npcs, .. } = world;
    let scene = Scene { rulebook, clock, terrain, bodies, armoury, bindings, exact };
    let (mut senses, mut awake) = ([Senses::default(); BATCH_BLOCKS], [0; BATCH_BLOCKS * LANES]);
    for first in (0..npcs.helms.blocks.len()).step_by(BATCH_BLOCKS) {
        let blocks = first..(first + BATCH_BLOCKS).min(npcs.helms.blocks.len());
        let mut count = 0;
        dispatch!(level, simd => {
            for (block, senses) in blocks.clone().zip(&mut senses) {
                fetch::for_blocks_after(&scene, npcs, block);
                *senses = sense(simd, &scene, npcs, block);
                let lanes = (npcs.len() - block * LANES).min(LANES);
                for lane in bits(!senses.cruising & u8::MAX >> (LANES - lanes)) {
                    awake[count] = block * LANES + lane;
                    fetch::for_pilot(&scene, &world.packs.roster, npcs, awake[count], senses.of(lane).close);
                    count += 1;
                }
            }
        });
        for (block, senses) in blocks.zip(&senses) {
            let helms = &npcs.helms.blocks[block];
            for lane in bits(senses.strays) {
                world.regions.note_stray(bodies.marks[helms.slot[lane]].region);
            }
            for lane in 0..LANES.min(npcs.minds.len() - block * LANES) {
                let Helm { row, velocity: Vec2 { x, y }, .. } = Helm::get(helms, lane);
                npcs.orders[row as usize].velocity = [x, y].map(|it| f64::from(it) * rulebook.unit);
            }
        }
        let sensed = |npc: usize| senses[npc / LANES - first].of(npc % LANES);
        for &npc in &awake[..count] {
            fetch::more_for_pilot(&scene, npcs, npc, sensed(npc).close);
        }
        for &npc in &awake[..count] {
            orders::renew(
                &scene,
                (&mut world.router, &mut world.packs.roster),
                npcs,
                npc,
                &sensed(npc),
            );
        }
    }
}

/// A direction from one body to another on the very same point, opposite to the one back.
fn scatter(from: Slot, to: Slot) -> Vec2 {
    let pair = u64::from(from.min(to).0) << 32 | u64::from(from.max(to).0);
    let hash = (pair ^ pair >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let [x, y] = [hash >> 48, hash >> 32].map(|bits| f32::from(bits as i16) + 0.5);
    let direction = Vec2::new(x, y) * Vec2::new(x, y).length().recip();
    if from < to { direction } else { -direction }
}
