//! Replies in JSON, which every error is.

use axum::body::{Body, to_bytes};
use axum::http::header::{ALLOW, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

const JSON: HeaderValue = HeaderValue::from_static("application/json");
/// A message may quote a value, which may be as long as a body.
const MAX_MESSAGE_CHARS: usize = 600;

/// A reply of `text`, which is JSON.
pub fn json(text: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, JSON)], text.into()).into_response()
}

/// A reply of `value`, as JSON.
pub fn json_of(value: &impl Serialize) -> Response {
    json(serde_json::to_vec(value).expect("a reply has only strings for keys"))
}

/// Why a request was not carried out. It is sent as `{"error": "..."}`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The reply's status.
    pub status: StatusCode,
    /// The cause.
    pub message: String,
}

impl Refusal {
    /// A refusal whose message is `cause`, less its middle if it is very long.
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        let mut message = cause.to_string();
        let end_of_head = message.char_indices().nth(MAX_MESSAGE_CHARS / 2);
        let start_of_tail = message.char_indices().nth_back(MAX_MESSAGE_CHARS / 2);
        if let (Some((from, _)), Some((to, _))) = (end_of_head, start_of_tail)
            && from < to
        {
            message.replace_range(from..to, "...");
        }
        Self { status, message }
    }

    /// A refusal of faulty input, with the status 400.
    pub fn bad(cause: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, json_of(&json!({ "error": self.message }))).into_response()
    }
}

/// The layer that a path or a query names.
pub fn parse_layer(text: &str) -> Result<u16, Refusal> {
    text.parse().map_err(|_| {
        Refusal::bad(format!("a layer must be a whole number from 0 to 65535, not {text:?}"))
    })
}

/// Gives the errors that axum makes itself, which are plain text or empty, the form of the rest.
pub(super) async fn with_json_error(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error() || response.headers().get(CONTENT_TYPE) == Some(&JSON) {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let text = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let cause = match parts.headers.get(ALLOW).and_then(|allowed| allowed.to_str().ok()) {
        Some(allowed) => format!("this route's methods are {allowed}"),
        None if text.is_empty() && status == StatusCode::NOT_FOUND => {
            "there is no such route".to_owned()
        }
        None if text.is_empty() => status.to_string(),
        None => String::from_utf8_lossy(&text).into_owned(),
    };
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.insert(CONTENT_TYPE, JSON);
    Response::from_parts(parts, Refusal::new(status, cause).into_response().into_body())
}
