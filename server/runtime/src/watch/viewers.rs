//! Those who wait for a frame. They take turns, so that the tick pays the same for any number.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use npcgrid_engine::view::{Frame, Request};
use tokio::sync::oneshot;

/// The mean time between frames is at least this.
const PERIOD: Duration = Duration::from_millis(100);
const MAX_WAITING: usize = 32;

/// A frame to come. Dropping it withdraws the request.
pub type Awaited = oneshot::Receiver<Arc<Frame>>;

#[derive(Debug)]
pub(super) struct Viewers(Mutex<Queue>);

#[derive(Debug)]
struct Queue {
    waiting: Vec<(Request, oneshot::Sender<Arc<Frame>>)>,
    due: Instant,
}

impl Viewers {
    pub fn new() -> Self {
        Self(Mutex::new(Queue { waiting: Vec::new(), due: Instant::now() }))
    }

    pub fn join(&self, request: Request) -> Option<Awaited> {
        let waiting = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).waiting;
        waiting.retain(|(_, viewer)| !viewer.is_closed());
        let (viewer, awaited) = oneshot::channel();
        (waiting.len() < MAX_WAITING).then(|| waiting.push((request, viewer))).and(Some(awaited))
    }

    /// If a frame is due, makes the one that has been awaited longest, for all who await it.
    pub fn serve(&self, now: Instant, copy: impl FnOnce(&Request) -> Frame) {
        // A viewer that is joining just now can wait for the next tick, and the tick cannot.
        let Ok(mut queue) = self.0.try_lock() else { return };
        queue.waiting.retain(|(_, viewer)| !viewer.is_closed());
        let Some(&(request, _)) = queue.waiting.first().filter(|_| now >= queue.due) else {
            return;
        };
        // Counting from when it was due keeps a 20 Hz game at every second tick despite jitter.
        queue.due = (queue.due + PERIOD).max(now + PERIOD / 2);
        let served = Vec::from_iter(queue.waiting.extract_if(.., |(its, _)| *its == request));
        drop(queue);

        let frame = Arc::new(copy(&request));
        for (_, viewer) in served {
            viewer.send(Arc::clone(&frame)).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layer(layer: u16) -> Request {
        Request { layer, ..Request::default() }
    }

    /// Ticks once a millisecond for ten seconds, and counts the frames of each of `count` viewers.
    fn frames_of(count: u16, request: impl Fn(u16) -> Request) -> (usize, Vec<usize>) {
        let (viewers, start) = (Viewers::new(), Instant::now());
        let join = |viewer| viewers.join(request(viewer)).unwrap();
        let mut all = Vec::from_iter((0..count).map(|viewer| (viewer, join(viewer), 0)));
        let mut copies = 0;
        for millis in 0..10_000 {
            viewers.serve(start + Duration::from_millis(millis), |_| {
                copies += 1;
                Frame::default()
            });
            for (viewer, awaited, frames) in &mut all {
                if awaited.try_recv().is_ok() {
                    (*awaited, *frames) = (join(*viewer), *frames + 1);
                }
            }
        }
        (copies, all.into_iter().map(|(.., frames)| frames).collect())
    }

    #[test]
    fn any_number_of_viewers_share_ten_frames_a_second() {
        for count in [1, 4, 20] {
            let (copies, frames) = frames_of(count, layer);
            assert!((100..=101).contains(&copies), "{copies}");
            assert!(frames.iter().all(|&its| its >= 100 / usize::from(count)), "{frames:?}");
        }
        let (copies, frames) = frames_of(20, |_| layer(0));
        assert!(copies <= 101 && frames == [copies; 20], "{copies} {frames:?}");
    }

    #[test]
    fn nothing_is_copied_unless_someone_still_waits() {
        let viewers = Viewers::new();
        drop(viewers.join(layer(0)));
        viewers.serve(Instant::now(), |_| panic!("copied for nobody"));
    }

    #[test]
    fn the_tick_passes_by_a_viewer_that_holds_the_queue() {
        let viewers = Viewers::new();
        let _awaited = viewers.join(layer(0));
        let _held = viewers.0.lock();
        viewers.serve(Instant::now(), |_| panic!("the queue was held"));
    }

    #[test]
    fn a_full_queue_refuses_until_someone_leaves() {
        let viewers = Viewers::new();
        let mut waiting = Vec::from_iter((0..MAX_WAITING).map(|_| viewers.join(layer(0)).unwrap()));
        assert!(viewers.join(layer(0)).is_none());
        waiting.pop();
        assert!(viewers.join(layer(0)).is_some());
    }
}
