//! The dashboard's routes. `tests/browser/` has the page itself.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;

use npcgrid::Changes;

use crate::views::pack;

fn send(address: SocketAddr, path: &str, headers: &str, times: usize) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n");
    stream.write_all(request.repeat(times).as_bytes()).unwrap();
    stream
}

fn get(address: SocketAddr, path: &str) -> String {
    let mut reply = Vec::new();
    send(address, path, "Connection: close\r\n", 1).read_to_end(&mut reply).unwrap();
    String::from_utf8_lossy(&reply).into_owned()
}

#[test]
fn a_viewer_that_never_reads_holds_up_neither_the_tick_nor_other_viewers() {
    let mut server = pack(140, 4.0);
    let monitor = server.monitor("127.0.0.1:0".parse().unwrap(), None).unwrap();
    let address = monitor.address();
    // The two ask for the same, so each frame read is one more for the deaf one's buffers: 8 MB in
    // all, which is more than a socket holds.
    let deaf = send(address, "/dashboard/frame", "", 100);
    let reader = thread::spawn(move || {
        let replies = std::iter::repeat_with(|| get(address, "/dashboard/frame"));
        replies.filter(|reply| reply.len() > 140 * 140 * 10).take(40).count()
    });
    while !reader.is_finished() {
        server.tick(0.05, &Changes::new()).unwrap();
    }
    assert_eq!(reader.join().unwrap(), 40);
    let mut status = [0; 12];
    deaf.peek(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
}

#[test]
fn the_page_needs_no_token_and_its_feed_does() {
    let token = Some("sixteen-or-more-letters");
    let monitor = pack(1, 1.0).monitor("127.0.0.1:0".parse().unwrap(), token).unwrap();
    let page = get(monitor.address(), "/");
    assert!(page.contains("content-security-policy: default-src 'none'"), "{page}");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/src/http/dashboard/page");
    for file in std::fs::read_dir(folder).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let reply = get(monitor.address(), &format!("/dashboard/{name}"));
        assert!(name == "index.html" || reply.starts_with("HTTP/1.1 200"), "{name} is not served");
    }
    assert!(get(monitor.address(), "/dashboard/frame").starts_with("HTTP/1.1 401"));
}

#[test]
fn a_bad_query_is_refused_by_name_and_a_game_that_stands_gives_no_frame() {
    let monitor = pack(1, 1.0).monitor("127.0.0.1:0".parse().unwrap(), None).unwrap();
    for query in
        ["window=1,2,3", "window=5,0,4,0", "layer=65536", "npc=-1", "spacing=NaN", "zoom=1"]
    {
        let reply = get(monitor.address(), &format!("/dashboard/frame?{query}"));
        let name = query.split('=').next().unwrap();
        assert!(reply.starts_with("HTTP/1.1 400") && reply.contains(name), "{reply}");
    }
    assert!(get(monitor.address(), "/dashboard/frame").starts_with("HTTP/1.1 204"));
}
