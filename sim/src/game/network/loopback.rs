//! Where the simulator's servers and dashboards listen.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

/// Any free port on loopback.
pub const LOOPBACK: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// Has `serve` listen at the `chosen` address. With none it tries `usual_port` on loopback, and
/// then any free one.
pub fn serve_at<T, E>(
    chosen: Option<SocketAddr>,
    usual_port: u16,
    mut serve: impl FnMut(SocketAddr) -> Result<T, E>,
) -> Result<T, E> {
    match chosen {
        Some(address) => serve(address),
        None => serve((LOOPBACK.ip(), usual_port).into()).or_else(|_| serve(LOOPBACK)),
    }
}
