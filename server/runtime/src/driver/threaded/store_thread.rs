//! When the store thread reads the state folder. Anyone who reaches the port can ask it to.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use npcgrid_grid::Site;

use crate::StateError;
use crate::quic::Refresh;

/// How often it looks for expired tickets and for other processes' changes.
const INTERVAL: Duration = Duration::from_millis(200);
/// Requests that come faster than this share a reading.
const LEAST_INTERVAL: Duration = Duration::from_millis(20);
/// Replaces both while the folder cannot be read or written, since each try may read all of it.
const FAULT_INTERVAL: Duration = Duration::from_secs(1);

/// Calls `catch_up` at intervals and soon after each request, with the guests that asked.
pub(super) fn run(
    requests: &Receiver<Refresh>,
    is_stopping: &AtomicBool,
    mut catch_up: impl FnMut(&[Site]) -> Result<(), StateError>,
) {
    let (mut has_fault, mut last) = (false, Instant::now());
    while !is_stopping.load(Ordering::Acquire) {
        let interval = if has_fault { FAULT_INTERVAL } else { INTERVAL };
        let first = requests.recv_timeout(interval.saturating_sub(last.elapsed()));
        if has_fault && last.elapsed() < interval {
            continue;
        }
        thread::sleep(LEAST_INTERVAL.saturating_sub(last.elapsed()));
        let waiting: Vec<Refresh> = first.into_iter().chain(requests.try_iter()).collect();
        let guests: Vec<Site> = waiting.iter().filter_map(|request| request.guest).collect();
        (has_fault, last) = (catch_up(&guests).is_err(), Instant::now());
        if !has_fault {
            for done in waiting.into_iter().filter_map(|request| request.done) {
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

    /// Asks again as soon as it is answered. Gives the good answers, the readings and the seconds.
    fn flood(result: fn() -> Result<(), StateError>) -> (usize, f64, f64) {
        let ((sender, requests), is_stopping) = (sync_channel(1), &AtomicBool::new(false));
        let (start, mut readings) = (Instant::now(), 0.0);
        let good = thread::scope(|scope| {
            let peer = scope.spawn(|| {
                let request = |_: &u32| {
                    let (done, answer) = oneshot::channel();
                    sender.send(Refresh { guest: None, done: Some(done) }).unwrap();
                    answer.blocking_recv().is_ok()
                };
                let good = (0..20).filter(request).count();
                is_stopping.store(true, Ordering::Release);
                good
            });
            run(&requests, is_stopping, |_| {
                readings += 1.0;
                result()
            });
            peer.join().unwrap()
        });
        (good, readings, start.elapsed().as_secs_f64())
    }

    #[test]
    fn requests_cause_at_most_fifty_readings_a_second_and_one_while_they_fail() {
        let (good, readings, seconds) = flood(|| Ok(()));
        assert!(good == 20 && readings <= 50.0 * seconds, "{good}, {readings} in {seconds} s");
        let (good, readings, seconds) = flood(|| Err(StateError::Busy("tickets".into())));
        assert!(good == 0 && readings <= 1.0 + seconds, "{good}, {readings} in {seconds} s");
    }
}
