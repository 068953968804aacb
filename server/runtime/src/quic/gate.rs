//! Which connection attempts get a handshake. Each costs the grid's thread a key exchange and a
//! signature, before anyone knows whether the peer has a ticket.

use std::collections::VecDeque;
use std::time::Instant;

use super::Limits;
use super::headcount::Headcount;
use crate::state::Site;

/// Addresses that may be forged get one part in so many of each limit.
const PARTS_PER_UNPROVEN: usize = 8;
/// What a site may still have in each window when the server is crowded. One worker needs three.
const MODEST_HANDSHAKES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Accept,
    /// The peer must first show that it receives what is sent to its address.
    Retry,
    Refuse,
}

/// What the endpoint holds at present.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Load {
    pub greetings: usize,
    pub connections: usize,
}

#[derive(Debug)]
pub(super) struct Gate {
    limits: Limits,
    /// The handshakes of the last window, oldest first.
    recent: VecDeque<(Instant, Option<Site>)>,
    proven: Headcount,
}

impl Gate {
    pub fn new(limits: Limits) -> Self {
        Self { limits, recent: VecDeque::new(), proven: Headcount::default() }
    }

    /// `site` is where the attempt comes from, if that is proven. Otherwise a forger could use up
    /// the share of anyone that it liked.
    ///
    /// Half of each limit is kept for sites that ask for little, so that a flood from a few
    /// addresses keeps out nobody else.
    pub fn judge(&mut self, now: Instant, site: Option<Site>, load: Load) -> Verdict {
        let Limits { handshakes, handshake_window, greetings, .. } = self.limits;
        while let Some(&(at, site)) = self.recent.front()
            && now >= at + handshake_window
        {
            self.recent.pop_front();
            site.into_iter().for_each(|site| self.proven.remove(site));
        }
        let has_used_one_part_in = |parts: usize| {
            parts * self.recent.len() >= handshakes
                || parts * load.connections >= self.limits.connections()
        };
        let is_greedy = |site| self.proven.at(site) >= MODEST_HANDSHAKES;
        match site {
            None if has_used_one_part_in(PARTS_PER_UNPROVEN) => return Verdict::Retry,
            None if PARTS_PER_UNPROVEN * load.greetings >= greetings => return Verdict::Retry,
            None => {}
            Some(_) if has_used_one_part_in(1) => return Verdict::Refuse,
            Some(site) if has_used_one_part_in(2) && is_greedy(site) => return Verdict::Refuse,
            Some(site) => self.proven.add(site),
        }
        self.recent.push_back((now, site));
        Verdict::Accept
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::time::Duration;

    use super::*;

    fn site(number: u32) -> Option<Site> {
        Some(Site::of(Ipv4Addr::from_bits(number).into()))
    }

    /// How many of a thousand attempts at once are accepted.
    fn flood(gate: &mut Gate, now: Instant, load: Load, from: fn(u32) -> Option<Site>) -> usize {
        (0..1000).filter(|&number| gate.judge(now, from(number), load) == Verdict::Accept).count()
    }

    #[test]
    fn forgers_get_an_eighth_of_the_handshakes_one_site_a_half_and_everyone_no_more_than_all() {
        let (mut gate, start, idle) =
            (Gate::new(Limits::default()), Instant::now(), Load::default());
        for now in [start, start + Duration::from_secs(1)] {
            assert_eq!(flood(&mut gate, now, idle, |_| None), 25);
            assert_eq!(flood(&mut gate, now, idle, |_| site(0)), 75);
            assert_eq!(flood(&mut gate, now, idle, site), 100);
            assert_eq!(flood(&mut gate, now + Duration::from_millis(999), idle, site), 0);
        }
        gate.judge(start + Duration::from_secs(2), None, idle);
        assert_eq!((gate.recent.len(), gate.proven.total()), (1, 0));
    }

    #[test]
    fn connections_that_linger_count_as_a_flood_does() {
        let accepted = |greetings, connections, from| {
            let load = Load { greetings, connections };
            flood(&mut Gate::new(Limits::default()), Instant::now(), load, from)
        };
        assert_eq!(accepted(128, 128, |_| None), 0);
        assert_eq!(accepted(0, 7168, |_| site(0)), 4);
        assert_eq!(accepted(0, 14_335, site), 200);
        assert_eq!(accepted(0, 14_336, site), 0);
    }
}
