//! Reads the numbers in a route's path.

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use npcgrid_runtime::http::{Refusal, parse_layer};

/// The entity that a path names.
pub struct Id(pub u64);

/// The layer that a path names.
pub struct Layer(pub u16);

impl<S: Sync + Send> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let text = parameter(request).await?;
        text.parse().map(Self).map_err(|_| {
            Refusal::bad(format!("an id must be a whole number from 0 to 2^64 - 1, not {text:?}"))
        })
    }
}

impl<S: Sync + Send> FromRequestParts<S> for Layer {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Refusal> {
        parse_layer(&parameter(request).await?).map(Self)
    }
}

async fn parameter(request: &mut Parts) -> Result<String, Refusal> {
    let parameter = Path::from_request_parts(request, &()).await;
    parameter.map(|Path(text)| text).map_err(|_| Refusal::bad("the path is not UTF-8"))
}
