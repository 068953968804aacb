//! `/v1/status`.

use axum::extract::State;
use axum::response::Response;
use npcgrid_grid::Status;
use schemars::JsonSchema;
use serde::Serialize;

use super::reply::json_of;
use crate::activity::Activity;
use crate::watch::Watch;

/// The workers, the game and the totals.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Status")]
pub struct StatusReply {
    #[serde(flatten)]
    status: Status,
    activity: Activity,
}

pub(super) async fn report(State(watch): State<Watch>) -> Response {
    json_of(&StatusReply { status: watch.status(), activity: watch.activity() })
}
