//! Two floors for the cost of a tick: loops that move its bytes and compute next to nothing.

use std::hint::black_box;

use cpu_time::ThreadTime;
use npcgrid::Order;

use crate::game::point::Point;

const ROUNDS: u32 = 10;

/// The nanoseconds for one NPC to list its position, read that back, and write its order.
pub(super) fn exchange_nanos(positions: &[Point], orders: &[Order]) -> f64 {
    let (mut updates, mut orders) = (Vec::new(), orders.to_vec());
    nanos_each(orders.len(), || {
        updates.clear();
        updates.extend((0..).zip(positions.iter().copied()));
        for (order, &(id, position)) in orders.iter_mut().zip(black_box(&updates)) {
            (order.id, order.velocity) = (id, position);
        }
        black_box(&mut orders);
    })
}

/// The nanoseconds for one NPC to read and write once, in order, as many bytes as the server holds.
pub(super) fn sweep_nanos(npcs: usize, bytes: usize) -> f64 {
    let mut words = vec![1u64; bytes / size_of::<u64>()];
    nanos_each(npcs, || black_box(&mut words).iter_mut().for_each(|word| *word += 1))
}

fn nanos_each(npcs: usize, mut round: impl FnMut()) -> f64 {
    round();
    let started = ThreadTime::now();
    (0..ROUNDS).for_each(|_| round());
    (started.elapsed() / ROUNDS).as_nanos() as f64 / npcs as f64
}
