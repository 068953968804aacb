//! The demo's dashboard, and the route behind its sliders.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use axum::body::Bytes;
use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use npcgrid::{Monitor, Server};
use npcgrid_runtime::http::{self, Refusal, Tokens};
use npcgrid_runtime::observe::watch;
use serde::Deserialize;
use serde_json::json;

use super::MAX_WORKERS;
use crate::game::network::{Conditions, MAX_DELAY, serve_at};

/// One above the server's, so that the two can run side by side.
const USUAL_PORT: u16 = 8081;

/// What the sliders set.
#[derive(Debug, Clone, Copy)]
pub(super) struct Controls {
    pub round_trip: Duration,
    pub loss: f64,
    pub workers: usize,
}

/// The sliders that have moved.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    latency: Option<f64>,
    loss: Option<f64>,
    workers: Option<usize>,
}

impl Controls {
    pub fn link(self) -> Conditions {
        Conditions { loss: self.loss, ..Conditions::with_round_trip(self.round_trip) }
    }

    fn after(self, change: &[u8]) -> Result<Self> {
        let Change { latency, loss, workers } = serde_json::from_slice(change)?;
        let (latency, most) =
            (latency.unwrap_or(self.round_trip.as_secs_f64()), MAX_DELAY.as_secs_f64());
        ensure!((0.0..=most).contains(&latency), "the latency is not from 0 to {most} seconds");
        let controls = Self {
            round_trip: Duration::from_secs_f64(latency.abs()),
            loss: loss.unwrap_or(self.loss),
            workers: workers.unwrap_or(self.workers),
        };
        ensure!(controls.workers <= MAX_WORKERS, "a demo has at most {MAX_WORKERS} workers");
        controls.link().check()?;
        Ok(controls)
    }
}

/// The state of the sliders, shared by the page and the game.
#[derive(Debug, Clone)]
pub(super) struct SharedControls(Arc<Mutex<ControlState>>);

#[derive(Debug)]
struct ControlState {
    controls: Controls,
    has_changed: bool,
    time_left: Duration,
    /// Whether the scripted outage is on.
    is_cut_off: bool,
}

impl SharedControls {
    pub fn new(controls: Controls, time_left: Duration) -> Self {
        let state = ControlState { controls, has_changed: false, time_left, is_cut_off: false };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Serves the dashboard of `server`, with sliders.
    pub fn serve(&self, server: &mut Server, address: Option<SocketAddr>) -> Result<Monitor> {
        let sliders = get(show).post(change).with_state(self.clone());
        let router = http::routes(watch(server)).route("/demo/controls", sliders);
        if let Some(address) = address {
            ensure!(address.ip().is_loopback(), "--http {address} is not a loopback address");
        }
        // It has no real players, and no route that drives a game or mints a ticket.
        let serve = |address| http::serve(router.clone(), address, Tokens::default());
        Ok(serve_at(address, USUAL_PORT, serve)?)
    }

    /// Tells the page how the demo stands.
    pub fn show(&self, time_left: Duration, is_cut_off: bool) {
        let mut state = self.state();
        (state.time_left, state.is_cut_off) = (time_left, is_cut_off && !state.has_changed);
    }

    /// The controls, if a slider has moved since the last call.
    pub fn take_change(&self) -> Option<Controls> {
        let mut state = self.state();
        std::mem::take(&mut state.has_changed).then_some(state.controls)
    }

    fn state(&self) -> MutexGuard<'_, ControlState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ControlState {
    fn report(&self) -> Response {
        let report = json!({
            "latency": self.controls.round_trip.as_secs_f64(),
            "loss": if self.is_cut_off { 1.0 } else { self.controls.loss },
            "workers": self.controls.workers,
            "outage": self.is_cut_off,
            "seconds_left": self.time_left.as_secs_f64(),
        });
        http::json(report.to_string())
    }
}

async fn show(State(shared): State<SharedControls>) -> Response {
    shared.state().report()
}

async fn change(State(shared): State<SharedControls>, body: Bytes) -> Result<Response, Refusal> {
    let mut state = shared.state();
    state.controls = state.controls.after(&body).map_err(Refusal::bad)?;
    (state.has_changed, state.is_cut_off) = (true, false);
    Ok(state.report())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_keeps_the_other_sliders_and_a_bad_one_names_its_cause() {
        let before = Controls { round_trip: Duration::from_secs(1), loss: 0.25, workers: 3 };
        let after = before.after(br#"{"workers": 0}"#).unwrap();
        assert_eq!((after.link(), after.workers), (before.link(), 0));
        for (change, cause) in [
            (r#"{"latency": -1}"#, "latency"),
            (r#"{"latency": 1e300}"#, "latency"),
            (r#"{"loss": 1.5}"#, "loss"),
            (r#"{"workers": 201}"#, "200 workers"),
            (r#"{"jitter": 1}"#, "jitter"),
        ] {
            let error = before.after(change.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
