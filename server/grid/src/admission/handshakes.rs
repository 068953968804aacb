//! Which connection attempts get a handshake. Each costs the server a key exchange and a
//! signature, before anyone knows whether the peer has a ticket.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use super::site::SiteCounts;
use super::{Limits, Site};

/// Addresses that may be forged get one part in so many of each limit.
const PARTS_PER_UNPROVEN: usize = 8;
/// What a site may still have in each window when the server is crowded. One worker needs three.
const MODEST_HANDSHAKES: usize = 4;

/// What to do with a connection attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Shake hands and wait for a hello, and then call [`HandshakeLimiter::handle_greeting_end`].
    Accept {
        /// The number of this greeting.
        greeting: u64,
        /// An older one that must end now, to make room.
        evicted: Option<u64>,
    },
    /// The peer must first show that it receives what is sent to its address.
    Retry,
    /// There is no room.
    Refuse,
}

/// Limits the rate of handshakes, and the connections that have yet to be let in or turned away.
#[derive(Debug)]
pub struct HandshakeLimiter {
    limits: Limits,
    /// The handshakes of the last window, oldest first.
    recent: VecDeque<(Duration, Option<Site>)>,
    proven: SiteCounts,
    /// The numbers of the greetings under way, which count upwards.
    greetings: BTreeSet<u64>,
    accepted: u64,
}

impl HandshakeLimiter {
    /// One that has seen no attempt.
    pub fn new(limits: Limits) -> Self {
        let (recent, proven, greetings) = Default::default();
        Self { limits, recent, proven, greetings, accepted: 0 }
    }

    /// A peer asked to connect, while so many `connections` are open or closing.
    ///
    /// `site` is where the attempt comes from, if that is proven. Otherwise a forger could use up
    /// the share of anyone that it liked.
    ///
    /// Half of each limit is kept for sites that ask for little, so that a flood from a few
    /// addresses keeps out nobody else.
    pub fn handle_attempt(
        &mut self,
        now: Duration,
        site: Option<Site>,
        connections: usize,
    ) -> Verdict {
        let Limits { handshakes, handshake_window, greetings, .. } = self.limits;
        while let Some(&(at, site)) = self.recent.front()
            && now >= at + handshake_window
        {
            self.recent.pop_front();
            site.into_iter().for_each(|site| self.proven.remove(site));
        }
        let has_used_one_part_in = |parts: usize| {
            parts * self.recent.len() >= handshakes
                || parts * connections >= self.limits.connections()
        };
        let is_greedy = |site| self.proven.at(site) >= MODEST_HANDSHAKES;
        match site {
            None if has_used_one_part_in(PARTS_PER_UNPROVEN) => return Verdict::Retry,
            None if PARTS_PER_UNPROVEN * self.greetings.len() >= greetings => {
                return Verdict::Retry;
            }
            None => {}
            Some(_) if has_used_one_part_in(1) => return Verdict::Refuse,
            Some(site) if has_used_one_part_in(2) && is_greedy(site) => return Verdict::Refuse,
            Some(site) => self.proven.add(site),
        }
        self.recent.push_back((now, site));
        // Were the newest to give way, slow peers could keep everyone out.
        let is_full = self.greetings.len() >= greetings;
        let evicted = if is_full { self.greetings.pop_first() } else { None };
        self.accepted += 1;
        self.greetings.insert(self.accepted);
        Verdict::Accept { greeting: self.accepted, evicted }
    }

    /// A greeting ended, however it did.
    pub fn handle_greeting_end(&mut self, greeting: u64) {
        self.greetings.remove(&greeting);
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn site(number: u32) -> Option<Site> {
        Some(Site::of(Ipv4Addr::from_bits(number).into()))
    }

    /// How many of a thousand attempts at once are accepted. Their greetings end at once.
    fn flood(
        limiter: &mut HandshakeLimiter,
        now: Duration,
        connections: usize,
        from: fn(u32) -> Option<Site>,
    ) -> usize {
        let accept = |number| match limiter.handle_attempt(now, from(number), connections) {
            Verdict::Accept { greeting, .. } => limiter.greetings.take(&greeting),
            _ => None,
        };
        (0..1000).filter_map(accept).count()
    }

    #[test]
    fn forgers_get_an_eighth_of_the_handshakes_one_site_a_half_and_everyone_no_more_than_all() {
        let limiter = &mut HandshakeLimiter::new(Limits::default());
        for now in [0, 1].map(Duration::from_secs) {
            assert_eq!(flood(limiter, now, 0, |_| None), 25);
            assert_eq!(flood(limiter, now, 0, |_| site(0)), 75);
            assert_eq!(flood(limiter, now, 0, site), 100);
            assert_eq!(flood(limiter, now + Duration::from_millis(999), 0, site), 0);
        }
        limiter.handle_attempt(Duration::from_secs(2), None, 0);
        assert_eq!((limiter.recent.len(), limiter.proven.total()), (1, 0));
    }

    #[test]
    fn connections_that_linger_count_as_a_flood_does() {
        let accepted = |greetings, connections, from| {
            let mut limiter = HandshakeLimiter::new(Limits::default());
            (limiter.greetings, limiter.accepted) = ((1..=greetings).collect(), greetings);
            flood(&mut limiter, Duration::ZERO, connections, from)
        };
        assert_eq!(accepted(128, 128, |_| None), 0);
        assert_eq!(accepted(0, 19_456, |_| site(0)), 4);
        assert_eq!(accepted(0, 38_911, site), 200);
        assert_eq!(accepted(0, 38_912, site), 0);
    }
}
