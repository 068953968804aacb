//! The pass over one batch of NPCs, which any thread can run.
//!
//! A batch changes its own rows and nothing else. What it has for the rest of the world goes in its
//! [`Output`], and outputs are taken in in order.

use fearless_simd::{Level, dispatch};
use npcgrid_protocol::Vec2;

use super::cache::CacheBlock;
use super::contact::Stance;
use super::neighbours::NeighboursBlock;
use super::plan::{self, Commons};
use super::routing::Routing;
use super::sample::{self, Sample, Samples};
use super::store::{Agent, KinematicsBlock};
use super::{Scene, prefetch};
use crate::columns::{Columnar, LANES};
use crate::field::{AdviceBlock, FieldState};
use crate::order::Order;
use crate::slot::Slot;
use crate::wide::bits;
use crate::world::{KeyBlock, Npc};

/// NPCs are sampled and then planned so many blocks at a time, so that both find them in the cache.
const BLOCKS: usize = 64;
pub(super) const NPCS: usize = BLOCKS * LANES;

/// The rows of some NPCs in every table that steering has or changes.
pub(super) struct Rows<'a> {
    /// The index of the first among all NPCs.
    pub(super) first: usize,
    pub(super) keys: &'a [KeyBlock],
    pub(super) neighbours: &'a [NeighboursBlock],
    pub(super) advice: &'a mut [AdviceBlock],
    pub(super) kinematics: &'a mut [KinematicsBlock],
    pub(super) caches: &'a mut [CacheBlock],
    pub(super) npcs: &'a mut [Npc],
    pub(super) agents: &'a mut [Agent],
    pub(super) fields: &'a mut [FieldState],
}

/// What a batch has come to. NPCs are named by their index among all.
#[derive(Debug, Default)]
pub(super) struct Output {
    /// Of the cached NPCs whose velocity has changed.
    pub(super) velocities: Vec<(u32, Vec2)>,
    /// Of those that were planned.
    pub(super) orders: Vec<(u32, Order)>,
    pub(super) stances: Vec<(Slot, Stance)>,
    /// Those outside the radius of fresh advice.
    pub(super) strays: Vec<Slot>,
    /// Those that need the [`Commons`], and are yet to be planned.
    pub(super) postponed: Vec<(u32, Sample)>,
    pub(super) routing: Routing,
}

impl Rows<'_> {
    /// The batches, from the NPC at `first` on.
    pub(super) fn batches_from(
        &mut self,
        first: usize,
    ) -> impl ExactSizeIterator<Item = Rows<'_>> + Send {
        let block = first / LANES;
        let read = self.keys[block..].chunks(BLOCKS).zip(self.neighbours[block..].chunks(BLOCKS));
        let blocks = (self.advice[block..].chunks_mut(BLOCKS))
            .zip(self.kinematics[block..].chunks_mut(BLOCKS))
            .zip(self.caches[block..].chunks_mut(BLOCKS));
        let rows = (self.npcs[first..].chunks_mut(NPCS))
            .zip(self.agents[first..].chunks_mut(NPCS))
            .zip(self.fields[first..].chunks_mut(NPCS));
        read.zip(blocks).zip(rows).enumerate().map(move |(number, ((read, blocks), rows))| {
            let ((keys, neighbours), ((advice, kinematics), caches)) = (read, blocks);
            let (((npcs, agents), fields), first) = (rows, first + number * NPCS);
            Rows { first, keys, neighbours, advice, kinematics, caches, npcs, agents, fields }
        })
    }

    /// Steers one batch.
    pub(super) fn steer(&mut self, level: Level, scene: &Scene, out: &mut Output) {
        out.reserve(self.npcs.len());
        let (mut samples, mut awake, mut count) = ([Samples::default(); BLOCKS], [0; NPCS], 0);
        dispatch!(level, simd => {
            for (block, samples) in samples.iter_mut().enumerate().take(self.keys.len()) {
                prefetch::for_blocks_after(scene, self, block);
                *samples = sample::block(simd, scene, self, block);
                let lanes = (self.npcs.len() - block * LANES).min(LANES);
                for lane in bits(!samples.cached & u8::MAX >> (LANES - lanes)) {
                    awake[count] = (block * LANES + lane) as u16;
                    count += 1;
                }
            }
        });
        for (block, samples) in samples.iter().enumerate().take(self.keys.len()) {
            out.strays.extend(bits(samples.strays).map(|lane| self.keys[block].slot[lane]));
            out.velocities.extend(bits(samples.changed).map(|lane| {
                let index = self.first + block * LANES + lane;
                (index as u32, Vec2::get(&self.kinematics[block].velocity, lane))
            }));
        }
        let awake = &awake[..count];
        let sample = |row: usize| samples[row / LANES].of(row % LANES);
        awake.iter().take(prefetch::PLANS_AHEAD).for_each(|&row| {
            prefetch::for_plan(scene, self, row.into(), sample(row.into()).close);
        });
        for (at, row) in awake.iter().map(|&row| usize::from(row)).enumerate() {
            if let Some(&row) = awake.get(at + prefetch::PLANS_AHEAD) {
                prefetch::for_plan(scene, self, row.into(), sample(row.into()).close);
            }
            awake.get(at + 1).inspect(|&&row| prefetch::more_for_plan(scene, self, row.into()));
            if Commons::are_needed(scene, &self.npcs[row], &self.agents[row]) {
                out.postponed.push(((self.first + row) as u32, sample(row)));
            } else {
                self.plan(scene, (row, &sample(row)), None, out);
            }
        }
    }

    /// Takes the NPC in `row` through the stages.
    #[inline(never)]
    pub(super) fn plan(
        &mut self,
        scene: &Scene,
        (row, sample): (usize, &Sample),
        commons: Option<&mut Commons>,
        out: &mut Output,
    ) {
        let (order, stance) = plan::order(scene, self, (row, sample), (&mut out.routing, commons));
        let (index, slot) = (self.first + row, self.npcs[row].slot);
        out.orders.push((index as u32, order));
        if stance != scene.stances[slot] {
            out.stances.push((slot, stance));
        }
    }
}

impl Output {
    /// So that no later tick allocates for a batch of so many.
    fn reserve(&mut self, npcs: usize) {
        self.velocities.reserve(npcs);
        self.orders.reserve(npcs);
        self.stances.reserve(npcs);
        self.strays.reserve(npcs);
    }
}
