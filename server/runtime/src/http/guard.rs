//! Access control. A request needs a token, or if the port has none, must come from this machine.
//! A web page from another origin is always refused.

use std::net::{IpAddr, SocketAddr};

use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, HOST, ORIGIN, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
    X_FRAME_OPTIONS,
};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, Uri};
use axum::response::Response;

use super::{MonitorError, Refusal};

/// The tokens of one port. With none, any program on this machine may do anything.
#[derive(Clone, Default)]
#[expect(missing_debug_implementations, reason = "so that nothing can log one")]
pub struct Tokens {
    /// It opens every route.
    pub full: Option<String>,
    /// It opens the dashboard, the status and the metrics.
    pub read_only: Option<String>,
}

/// Refuses a token that could be guessed, or could not be sent in a header.
pub fn check_token(token: &str) -> Result<(), MonitorError> {
    let is_fit = (16..=512).contains(&token.len()) && token.bytes().all(|it| it.is_ascii_graphic());
    is_fit.then_some(()).ok_or(MonitorError::Token)
}

/// Decides on a request from its head alone.
#[derive(Debug)]
pub(super) struct Guard {
    /// Hashes are compared in constant time, and are all of one length.
    full: Option<blake3::Hash>,
    read_only: Option<blake3::Hash>,
}

/// On what grounds a request is admitted, from the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Permission {
    /// It asks for something that is the same on every server.
    Public,
    /// It has the read-only token, and asks for a route that changes nothing.
    ReadOnly,
    /// It may do anything.
    Full,
}

impl Guard {
    pub(super) fn new(address: SocketAddr, tokens: &Tokens) -> Result<Self, MonitorError> {
        let hash = |token: &String| check_token(token).map(|()| blake3::hash(token.as_bytes()));
        let guard = Self {
            full: tokens.full.as_ref().map(hash).transpose()?,
            read_only: tokens.read_only.as_ref().map(hash).transpose()?,
        };
        if guard.is_open() && !address.ip().to_canonical().is_loopback() {
            return Err(MonitorError::NoToken(address));
        }
        Ok(guard)
    }

    fn is_open(&self) -> bool {
        self.full.is_none() && self.read_only.is_none()
    }

    pub(super) fn admit(&self, request: &Parts) -> Result<Permission, Refusal> {
        let forbidden = |cause| Err(Refusal::new(StatusCode::FORBIDDEN, cause));
        if is_from_another_origin(request) {
            return forbidden("a web page from another origin may not use this server");
        }
        if self.is_open() {
            // A page can point its own name at 127.0.0.1, and is then of the same origin.
            return if request.headers.get_all(HOST).iter().all(names_loopback) {
                Ok(Permission::Full)
            } else {
                forbidden("with no token set, the Host must be localhost or a loopback address")
            };
        }
        let unauthorized = |cause| Err(Refusal::new(StatusCode::UNAUTHORIZED, cause));
        match bearer(request).map(|token| blake3::hash(token.as_bytes())) {
            Some(given) if Some(given) == self.full => Ok(Permission::Full),
            _ if is_public(request) => Ok(Permission::Public),
            Some(given) if Some(given) != self.read_only => unauthorized("the token is wrong"),
            Some(_) if is_read_only(request) => Ok(Permission::ReadOnly),
            Some(_) => {
                forbidden("the read-only token opens only the dashboard, /metrics and /v1/status")
            }
            None => unauthorized(
                "this route needs the header `Authorization: Bearer TOKEN`; \
                 a server that was given no token keeps its own in its state folder",
            ),
        }
    }
}

/// Tells browsers to keep a reply from other pages, and from their caches.
pub(super) fn add_security_headers(response: &mut Response) {
    let challenge =
        (response.status() == StatusCode::UNAUTHORIZED).then_some((WWW_AUTHENTICATE, "Bearer"));
    let always = [
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    for (name, value) in always.into_iter().chain(challenge) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
}

fn header<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn bearer(request: &Parts) -> Option<&str> {
    let (scheme, token) = header(request, AUTHORIZATION.as_str())?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim_start())
}

/// The health check, and the dashboard's files, which a browser fetches before it has the token.
fn is_public(request: &Parts) -> bool {
    let path = request.uri.path();
    let is_file = [".js", ".css", ".svg"].iter().any(|ending| path.ends_with(ending));
    matches!(request.method, Method::GET | Method::HEAD)
        && (matches!(path, "/" | "/healthz") || is_file && path.starts_with("/dashboard/"))
}

fn is_read_only(request: &Parts) -> bool {
    matches!(request.method, Method::GET | Method::HEAD)
        && matches!(request.uri.path(), "/dashboard/frame" | "/metrics" | "/v1/status")
}

/// Browsers send these headers, and let no page forge them. Other clients send neither.
fn is_from_another_origin(request: &Parts) -> bool {
    let follows_link_to_dashboard = request.method == Method::GET
        && request.uri.path() == "/"
        && header(request, "sec-fetch-dest") == Some("document");
    let is_other_site = header(request, "sec-fetch-site")
        .is_some_and(|site| !matches!(site, "same-origin" | "none") && !follows_link_to_dashboard);
    let is_other_origin = header(request, ORIGIN.as_str()).is_some_and(|origin| {
        let origin = origin.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
        let pair = origin.as_ref().and_then(Uri::authority).zip(header(request, HOST.as_str()));
        pair.is_none_or(|(origin, host)| origin != host)
    });
    is_other_site || is_other_origin
}

fn names_loopback(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}
