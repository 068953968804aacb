//! Reads bodies whole, within limits of size, memory and time.

use axum::body::Bytes;
use axum::http::StatusCode;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::Refusal;
use super::limits::Limits;

/// The reader of all the bodies that come to one port.
#[derive(Debug)]
pub(super) struct BodyReader {
    limits: Limits,
    /// A permit for each byte that may yet be held.
    room: Semaphore,
}

/// A body, and its share of the room.
type Held<'a> = (Bytes, Option<SemaphorePermit<'a>>);

impl BodyReader {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, room: Semaphore::new(limits.held_bytes) }
    }

    pub(super) async fn read(&self, body: Incoming) -> Result<Held<'_>, Refusal> {
        let time = self.limits.body_time;
        timeout(time, self.collect(body)).await.unwrap_or_else(|_| {
            let cause = format!("the body took over {time:?} to arrive");
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, cause))
        })
    }

    async fn collect(&self, mut body: Incoming) -> Result<Held<'_>, Refusal> {
        let stated = self.within_limit(body.size_hint().lower())?;
        let (mut bytes, mut held) = (Vec::with_capacity(stated), None::<SemaphorePermit>);
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| Refusal::bad(format!("the body is broken: {error}")));
            let Ok(data) = frame?.into_data() else { continue };
            self.within_limit((bytes.len() + data.len()) as u64)?;
            // Room is taken as bytes arrive, so that a client cannot take it by stating a length.
            let more = self.room.try_acquire_many(data.len() as u32).map_err(|_| {
                let cause = format!("bodies of {} bytes are in hand", self.limits.held_bytes);
                Refusal::new(StatusCode::TOO_MANY_REQUESTS, cause + " already; try again")
            })?;
            match &mut held {
                Some(held) => held.merge(more),
                None => held = Some(more),
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes.into(), held))
    }

    fn within_limit(&self, length: u64) -> Result<usize, Refusal> {
        let limit = self.limits.body_bytes;
        usize::try_from(length).ok().filter(|&length| length <= limit).ok_or_else(|| {
            let cause = format!("the body is too large: the limit is {limit} bytes");
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause)
        })
    }
}
