//! Fits the [`Prices`] to what the server's threads really spend.

use std::time::Duration;

use crate::Prices;

/// How much of the evidence is kept at each reading: with one a second, about half a minute's.
const MEMORY: f64 = 0.97;
/// The weight of the usual prices, in readings. It settles what the readings cannot tell apart.
const PRIOR_WEIGHT: f64 = 0.01;
/// The same for the price of work, in units.
const PRIOR_WORK: f64 = 1e6;
/// No price is believed to be more than this many times off the usual one.
const MAX_FACTOR: f64 = 20.0;
/// What the network's thread usually spends, whether or not it ships: on each job that it is
/// given, on each connection in each second, and on each handshake with the exams that follow.
const JOB_NANOS: f64 = 10_000.0;
const CONNECTION_NANOS: f64 = 6000.0;
const HANDSHAKE_NANOS: f64 = 2_000_000.0;
const COSTS: usize = 5;

/// Totals since the server started.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reading {
    pub at: Duration,
    pub network_cpu: Duration,
    pub advisor_cpu: Duration,
    pub work: u64,
    pub jobs: u64,
    pub replicas: u64,
    pub bytes: u64,
    pub handshakes: u64,
}

/// Least squares with fading memory, for the factors by which the usual costs are off.
#[derive(Debug)]
pub(crate) struct Meter {
    usual: Prices,
    last: Option<Reading>,
    /// The normal equations.
    products: [[f64; COSTS]; COSTS],
    targets: [f64; COSTS],
    factors: [f64; COSTS],
    advisor_nanos: f64,
    work: f64,
}

impl Meter {
    pub fn new(usual: Prices) -> Self {
        let (products, targets, advisor_nanos, work) = Default::default();
        Self { usual, last: None, products, targets, factors: [1.0; COSTS], advisor_nanos, work }
    }

    /// The prices in the light of one more reading, taken with so many workers connected.
    pub fn read(&mut self, reading: Reading, connections: usize) -> Prices {
        if let Some(last) = self.last.replace(reading) {
            let nanos = |now: Duration, before| now.saturating_sub(before).as_nanos() as f64;
            self.advisor_nanos =
                MEMORY * self.advisor_nanos + nanos(reading.advisor_cpu, last.advisor_cpu);
            self.work = MEMORY * self.work + (reading.work - last.work) as f64;
            let expected = [
                self.usual.replica_nanos * (reading.replicas - last.replicas) as f64,
                self.usual.byte_nanos * (reading.bytes - last.bytes) as f64,
                JOB_NANOS * (reading.jobs - last.jobs) as f64,
                CONNECTION_NANOS * (connections + 1) as f64 * nanos(reading.at, last.at) / 1e9,
                HANDSHAKE_NANOS * (reading.handshakes - last.handshakes) as f64,
            ];
            self.fit(expected, nanos(reading.network_cpu, last.network_cpu));
        }
        let Prices { unit_nanos, replica_nanos, byte_nanos } = self.usual;
        let unit_factor = (self.advisor_nanos / unit_nanos + PRIOR_WORK) / (self.work + PRIOR_WORK);
        Prices {
            unit_nanos: unit_nanos * believable(unit_factor),
            replica_nanos: replica_nanos * self.factors[0],
            byte_nanos: byte_nanos * self.factors[1],
        }
    }

    /// Each reading counts by its relative error, so that one busy second does not outweigh the rest.
    fn fit(&mut self, expected: [f64; COSTS], spent: f64) {
        let scale = expected.iter().sum::<f64>().max(1.0).recip();
        let shares = expected.map(|cost| cost * scale);
        // A flood of stray packets says nothing about jobs.
        let spent = believable(spent * scale);
        for ((row, target), share) in self.products.iter_mut().zip(&mut self.targets).zip(shares) {
            *target = MEMORY * *target + share * spent;
            row.iter_mut()
                .zip(shares)
                .for_each(|(sum, other)| *sum = MEMORY * *sum + share * other);
        }
        // Coordinate descent from the last answer, which keeps each factor within its bounds.
        for cost in (0..COSTS).cycle().take(64 * COSTS) {
            let (row, factor) = (self.products[cost], self.factors[cost]);
            let explained: f64 = row.iter().zip(self.factors).map(|(sum, it)| sum * it).sum();
            let slope = self.targets[cost] - explained + PRIOR_WEIGHT * (1.0 - factor);
            self.factors[cost] = believable(factor + slope / (row[cost] + PRIOR_WEIGHT));
        }
    }
}

fn believable(factor: f64) -> f64 {
    factor.clamp(MAX_FACTOR.recip(), MAX_FACTOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The prices after `seconds` of a varying load, on a machine with these true prices and 10% noise.
    fn metered(meter: &mut Meter, truth: Prices, seconds: u64) -> Prices {
        let mut totals = meter.last.unwrap_or_default();
        let mut prices = meter.read(totals, 50);
        for second in 0..seconds {
            let (jobs, replicas) = (500 + second * 37 % 400, 200 + second * 271 % 1200);
            let (bytes, work) = (replicas * (500 + second * 1777 % 7000), 40_000_000);
            let noise = 0.9 + 0.02 * (second * 7 % 11) as f64;
            let shipping = truth.replica_nanos * replicas as f64 + truth.byte_nanos * bytes as f64;
            let network = shipping + 6_000.0 * jobs as f64 + 2e6;
            totals = Reading {
                at: totals.at + Duration::from_secs(1),
                network_cpu: totals.network_cpu + Duration::from_nanos((noise * network) as u64),
                advisor_cpu: totals.advisor_cpu
                    + Duration::from_nanos((noise * truth.unit_nanos * work as f64) as u64),
                work: totals.work + work,
                jobs: totals.jobs + jobs,
                replicas: totals.replicas + replicas,
                bytes: totals.bytes + bytes,
                handshakes: 0,
            };
            prices = meter.read(totals, 50);
        }
        prices
    }

    #[test]
    fn the_prices_follow_the_machine_as_it_changes() {
        let mut meter = Meter::new(Prices::default());
        let slow = Prices { unit_nanos: 3.0, replica_nanos: 200_000.0, byte_nanos: 12.0 };
        let quick = Prices { unit_nanos: 0.5, replica_nanos: 25_000.0, byte_nanos: 4.0 };
        for truth in [slow, quick] {
            let fitted = metered(&mut meter, truth, 240);
            let costs = |it: Prices| {
                let shipping = |bytes: f64| it.replica_nanos + it.byte_nanos * bytes;
                [it.unit_nanos, shipping(1000.0), shipping(8000.0)]
            };
            for (fitted, truth) in costs(fitted).into_iter().zip(costs(truth)) {
                assert!((fitted / truth - 1.0).abs() < 0.15, "{fitted} for {truth}");
            }
        }
    }

    #[test]
    fn a_crowd_that_joins_leaves_the_price_of_shipping_as_it_was() {
        let usual = Prices::default();
        let (mut meter, mut totals) = (Meter::new(usual), Reading::default());
        for second in 0..60 {
            let (handshakes, replicas) = (if (20..40).contains(&second) { 100 } else { 0 }, 400);
            let shipping = (usual.replica_nanos + 2000.0 * usual.byte_nanos) * replicas as f64;
            let network = shipping + CONNECTION_NANOS + 1.3 * HANDSHAKE_NANOS * handshakes as f64;
            totals.at += Duration::from_secs(1);
            totals.network_cpu += Duration::from_nanos(network as u64);
            totals.replicas += replicas;
            totals.bytes += 2000 * replicas;
            totals.handshakes += handshakes;
            let fitted = meter.read(totals, 0);
            assert!((fitted.replica_nanos / usual.replica_nanos - 1.0).abs() < 0.1, "{fitted:?}");
        }
    }

    #[test]
    fn an_idle_server_keeps_the_usual_prices() {
        let mut meter = Meter::new(Prices::default());
        for second in 0..100 {
            let (at, network_cpu) = (Duration::from_secs(second), Duration::from_millis(second));
            assert_eq!(
                meter.read(Reading { at, network_cpu, ..Reading::default() }, 3),
                meter.usual
            );
        }
    }
}
