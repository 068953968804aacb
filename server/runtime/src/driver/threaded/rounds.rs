//! When the keeper reads the state folder. Anyone who reaches the port can ask it to.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use crate::StateError;
use crate::quic::Knock;
use crate::state::Site;

/// How often it looks for expired tickets and for other processes' changes.
const INTERVAL: Duration = Duration::from_millis(200);
/// Knocks that come faster than this share a reading.
const LEAST_INTERVAL: Duration = Duration::from_millis(20);
/// Replaces both while the folder cannot be read or written, since each try may read all of it.
const TROUBLED_INTERVAL: Duration = Duration::from_secs(1);

/// Calls `catch_up` at intervals and soon after each knock, with the guests that knocked.
pub(super) fn run(
    knocks: &Receiver<Knock>,
    is_stopping: &AtomicBool,
    mut catch_up: impl FnMut(&[Site]) -> Result<(), StateError>,
) {
    let (mut is_troubled, mut last) = (false, Instant::now());
    while !is_stopping.load(Ordering::Acquire) {
        let interval = if is_troubled { TROUBLED_INTERVAL } else { INTERVAL };
        let first = knocks.recv_timeout(interval.saturating_sub(last.elapsed()));
        if is_troubled && last.elapsed() < interval {
            continue;
        }
        thread::sleep(LEAST_INTERVAL.saturating_sub(last.elapsed()));
        let waiting: Vec<Knock> = first.into_iter().chain(knocks.try_iter()).collect();
        let guests: Vec<Site> = waiting.iter().filter_map(|knock| knock.guest).collect();
        (is_troubled, last) = (catch_up(&guests).is_err(), Instant::now());
        if !is_troubled {
            for done in waiting.into_iter().filter_map(|knock| knock.done) {
                // The worker may have given up.
                let _ = done.send(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::sync_channel;

    use tokio::sync::oneshot;

    use super::*;

    /// Knocks again as soon as it is answered. Gives the good answers, the readings and the seconds.
    fn pester(result: fn() -> Result<(), StateError>) -> (usize, f64, f64) {
        let ((door, knocks), is_stopping) = (sync_channel(1), &AtomicBool::new(false));
        let (start, mut readings) = (Instant::now(), 0.0);
        let good = thread::scope(|scope| {
            let peer = scope.spawn(|| {
                let knock = |_: &u32| {
                    let (done, answer) = oneshot::channel();
                    door.send(Knock { guest: None, done: Some(done) }).unwrap();
                    answer.blocking_recv().is_ok()
                };
                let good = (0..20).filter(knock).count();
                is_stopping.store(true, Ordering::Release);
                good
            });
            run(&knocks, is_stopping, |_| {
                readings += 1.0;
                result()
            });
            peer.join().unwrap()
        });
        (good, readings, start.elapsed().as_secs_f64())
    }

    #[test]
    fn knocks_cause_at_most_fifty_readings_a_second_and_one_while_they_fail() {
        let (good, readings, seconds) = pester(|| Ok(()));
        assert!(good == 20 && readings <= 50.0 * seconds, "{good}, {readings} in {seconds} s");
        let (good, readings, seconds) = pester(|| Err(StateError::Busy("tickets".into())));
        assert!(good == 0 && readings <= 1.0 + seconds, "{good}, {readings} in {seconds} s");
    }
}
