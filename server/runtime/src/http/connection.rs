//! One client, from its first byte to its last.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::response::{IntoResponse, Response};
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use super::body::BodyReader;
use super::guard::{self, Guard, Permission};
use super::limits::Limits;
use super::{Refusal, reply};

/// What all the connections to one port share.
#[derive(Debug)]
pub(super) struct Endpoint {
    router: TowerToHyperService<Router>,
    guard: Guard,
    bodies: BodyReader,
    pub(super) limits: Limits,
}

/// What one connection may do, and for how long.
#[derive(Debug)]
pub(super) struct Client {
    /// The best that any of its requests has had.
    permission: watch::Sender<Permission>,
    /// When it is closed, unless it earns more time. There is none while a route is at work.
    deadline: watch::Sender<Option<Instant>>,
}

impl Client {
    pub(super) fn new(first_request: Duration) -> Self {
        let deadline = watch::Sender::new(Some(Instant::now() + first_request));
        Self { permission: watch::Sender::new(Permission::Public), deadline }
    }

    pub(super) fn permission(&self) -> Permission {
        *self.permission.borrow()
    }

    async fn expiry(&self) {
        let mut deadline = self.deadline.subscribe();
        loop {
            let current = *deadline.borrow_and_update();
            match current {
                Some(at) if timeout_at(at, deadline.changed()).await.is_err() => return,
                Some(_) => {}
                None => _ = deadline.changed().await,
            }
        }
    }
}

impl Endpoint {
    pub(super) fn new(router: Router, guard: Guard, limits: Limits) -> Self {
        let router = TowerToHyperService::new(router.layer(DefaultBodyLimit::disable()));
        Self { router, guard, bodies: BodyReader::new(limits), limits }
    }

    /// Answers requests until the client leaves or is too slow, or `closing` changes.
    pub(super) async fn serve(
        self: Arc<Self>,
        mut stream: TcpStream,
        client: Arc<Client>,
        mut closing: watch::Receiver<()>,
    ) {
        // Without it, the end of a reply can wait 40 ms for an acknowledgement.
        _ = stream.set_nodelay(true);
        {
            let service = service_fn(|request| self.answer(request, &client));
            let connection = http1::Builder::new()
                .half_close(true)
                // `writev` to a client that has left raises SIGPIPE in the host, and `send` does not.
                .writev(false)
                .max_header_size(self.limits.head_bytes)
                .serve_connection(TokioIo::new(&mut stream), service);
            let mut connection = pin!(connection);
            tokio::select! {
                _ = connection.as_mut() => {}
                () = client.expiry() => return,
                _ = closing.changed() => {
                    connection.as_mut().graceful_shutdown();
                    _ = connection.await;
                    return;
                }
            }
        }
        _ = timeout(self.limits.first_request, discard_input(&stream)).await;
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        client: &Client,
    ) -> Result<Response, Infallible> {
        let has_body = !request.body().is_end_stream();
        let routed = self.route(request, client).await;
        let leaves_body_unread = has_body && routed.is_err();
        let mut response = reply::with_json_error(routed.into_response()).await;
        if leaves_body_unread {
            // hyper may close such a connection, and a client that was not told would use it again.
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        guard::add_security_headers(&mut response);
        if client.permission() > Permission::Public {
            client.deadline.send_replace(Some(Instant::now() + self.limits.idle));
        }
        Ok(response)
    }

    async fn route(
        &self,
        request: Request<Incoming>,
        client: &Client,
    ) -> Result<Response, Refusal> {
        let (head, body) = request.into_parts();
        let permission = self.guard.admit(&head)?;
        client.permission.send_modify(|best| *best = permission.max(*best));
        if permission > Permission::Public {
            client.deadline.send_replace(None);
        }
        let (body, _room) = match permission {
            Permission::Public | Permission::ReadOnly => Default::default(),
            Permission::Full => self.bodies.read(body).await?,
        };
        let Ok(response) = self.router.call(Request::from_parts(head, Body::from(body))).await;
        Ok(response)
    }
}

/// Closing a socket with unread input resets it, and a client that is still sending a refused body
/// would never see why it was refused.
async fn discard_input(stream: &TcpStream) {
    let mut bin = vec![0; 1 << 16];
    while stream.readable().await.is_ok() {
        match stream.try_read(&mut bin) {
            Ok(1..) => tokio::task::yield_now().await,
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => return,
        }
    }
}
