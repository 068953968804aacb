//! Keeps each job from the workers of the players whom it shows, or who are near what it shows.

use std::sync::Arc;

use npcgrid_protocol::{Cell, Job, Rect, View, Whereabouts};

#[derive(Debug)]
pub(crate) struct Privacy {
    distance_metres: f64,
    /// From the newest job that had any. A replica may be replaced long after its glimpse.
    latest: Option<Arc<Whereabouts>>,
}

impl Privacy {
    pub fn new(distance_metres: f64) -> Self {
        Self { distance_metres, latest: None }
    }

    pub fn note(&mut self, job: &Job) {
        if job.whereabouts.is_some() {
            self.latest.clone_from(&job.whereabouts);
        }
    }

    /// Whether `job` must not go to a worker whose ticket names `player`.
    pub fn bars(&self, job: &Job, player: Option<u64>) -> bool {
        let Some(player) = player else { return false };
        let may_be_near = |whereabouts: &Option<Arc<Whereabouts>>| {
            let Some(Whereabouts { players, places }) = whereabouts.as_deref() else { return true };
            let Ok(index) = players.binary_search(&player) else { return true };
            places[index].is_some_and(|place| job.views.iter().any(|it| self.is_near(it, place)))
        };
        job.players.contains(&player)
            || (!job.views.is_empty()
                && (may_be_near(&job.whereabouts) || may_be_near(&self.latest)))
    }

    fn is_near(&self, view: &View, (layer, cell): (u16, Cell)) -> bool {
        let most = self.distance_metres;
        view.layer == layer
            && (view.bodies.contains(cell)
                || (most > 0.0 && gap_squared(view.ground, cell) <= most * most))
    }
}

/// Between the nearest points of the two.
fn gap_squared(Rect { min, max }: Rect, cell: Cell) -> f64 {
    let gap = |min: i32, max: i32, at: i32| {
        let [min, max, at] = [min, max, at].map(f64::from);
        ((min - at).max(at - max) - 1.0).max(0.0)
    };
    let (x, y) = (gap(min.x, max.x, cell.x), gap(min.y, max.y, cell.y));
    x * x + y * y
}
