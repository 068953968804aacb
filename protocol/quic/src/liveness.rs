//! How each side finds out that the other has gone.
//!
//! Every ping costs the server a wake-up, so QUIC's own keep-alive, which has one rate, is off. A
//! worker that gets jobs pings after a second of silence, and one that stands by does so seldom. The
//! server learns from the jobs that it sends.

use std::time::{Duration, Instant};

use npcgrid_protocol::link::{IDLE_TIMEOUT, STANDBY_TIMEOUT};
use quinn::Connection;
use tokio::time::sleep;

const BEAT: Duration = Duration::from_secs(1);
/// So many round trips of silence are no fault, on however slow a link.
const PATIENT_ROUND_TRIPS: u32 = 4;

/// For a worker: keeps `connection` open, and returns if a ping has no answer.
pub async fn keep_alive(connection: &Connection) {
    let (mut pings, mut before) = (Pings::default(), connection.stats());
    loop {
        sleep(BEAT).await;
        let now = connection.stats();
        let heard = Heard {
            anything: now.udp_rx.datagrams > before.udp_rx.datagrams,
            jobs: now.frame_rx.stream > before.frame_rx.stream,
        };
        before = now;
        match pings.after_beat(heard, now.path.rtt) {
            Step::Wait => {}
            // QUIC acknowledges it. If it cannot be sent, the silence goes on.
            Step::Ping => _ = connection.send_datagram(Default::default()),
            Step::GiveUp => return,
        }
    }
}

/// For a server: takes a worker's pings until its connection ends.
pub async fn take_pings(connection: &Connection) {
    while connection.read_datagram().await.is_ok() {}
}

/// For a server: whether a worker has let what it was sent go unacknowledged for too long.
#[derive(Debug, Default)]
pub struct Silence {
    /// When it was first sent something after so many of its datagrams had come.
    asked: Option<(Instant, u64)>,
}

impl Silence {
    /// Call it when something is sent that must be acknowledged.
    pub fn note_sent(&mut self, connection: &Connection) {
        let heard = connection.stats().udp_rx.datagrams;
        self.asked = self.asked.filter(|it| it.1 == heard).or(Some((Instant::now(), heard)));
    }

    /// Whether nothing at all has come for so long since then.
    pub fn is_too_long(&self, connection: &Connection) -> bool {
        self.asked.is_some_and(|(since, heard)| {
            since.elapsed() > IDLE_TIMEOUT
                && since.elapsed() > PATIENT_ROUND_TRIPS * connection.rtt()
                && connection.stats().udp_rx.datagrams == heard
        })
    }
}

#[derive(Debug, Clone, Copy)]
struct Heard {
    anything: bool,
    jobs: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Step {
    Wait,
    Ping,
    GiveUp,
}

#[derive(Debug, Default)]
struct Pings {
    silence: Duration,
    /// The silence after which it pings.
    interval: Duration,
}

impl Pings {
    fn after_beat(&mut self, heard: Heard, round_trip: Duration) -> Step {
        let ping_at = self.interval.max(BEAT);
        if heard.anything {
            let was_needless = self.silence >= ping_at;
            self.interval = if was_needless { STANDBY_TIMEOUT / 2 } else { self.interval };
            self.interval /= if heard.jobs { 2 } else { 1 };
            self.silence = Duration::ZERO;
            return Step::Wait;
        }
        self.silence += BEAT;
        let patience = (IDLE_TIMEOUT - BEAT).max(PATIENT_ROUND_TRIPS * round_trip);
        match self.silence.checked_sub(ping_at) {
            Some(waited) if waited >= patience => Step::GiveUp,
            Some(waited) if waited < BEAT => Step::Ping,
            _ => Step::Wait,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds in which a worker pings, and any in which it gives up.
    fn play(has_job: impl Fn(u32) -> bool, outage_from: u32) -> (Vec<u32>, Option<u32>) {
        let (mut state, mut pings) = (Pings::default(), Vec::new());
        for second in 0..100 {
            let (is_up, is_answer) = (second < outage_from, pings.last() == Some(&second));
            let jobs = is_up && has_job(second);
            let heard = Heard { anything: jobs || (is_up && is_answer), jobs };
            match state.after_beat(heard, Duration::from_millis(100)) {
                Step::Wait => {}
                Step::Ping => pings.push(second + 1),
                Step::GiveUp => return (pings, Some(second + 1)),
            }
        }
        (pings, None)
    }

    #[test]
    fn a_busy_worker_notices_an_outage_in_three_seconds() {
        assert_eq!(play(|second| second > 20, 50).1, Some(53));
    }

    #[test]
    fn one_that_stands_by_pings_seldom_and_within_the_timeout() {
        let (pings, gave_up) = play(|_| false, 60);
        assert_eq!((&pings[..], gave_up), (&[1, 12, 23, 34, 45, 56, 67][..], Some(69)));
    }

    #[test]
    fn one_with_a_job_now_and_then_pings_less_often_than_that() {
        for gap in 2..=6 {
            let (pings, gave_up) = play(|second| second % gap == 0, u32::MAX);
            assert!(gave_up.is_none() && pings.len() as u32 * gap <= 110, "{gap}: {pings:?}");
        }
    }
}
