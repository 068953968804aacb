//! What a server logs about its peers.

use std::io::{self, Write};
use std::sync::Mutex;

use npcgrid_grid::Limits;

use crate::peers::join;
use crate::rig::{Rig, find};

/// The log of every test that runs beside this one, too.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

async fn line_with(words: &str) -> String {
    let log = || String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
    find(words, || log().lines().find(|line| line.contains(words)).map(str::to_owned)).await
}

#[tokio::test]
async fn the_log_has_the_public_url_and_keeps_a_peers_last_words_as_one_short_line_of_text() {
    tracing_subscriber::fmt().with_writer(|| Log).init();
    let (_rig, url) = Rig::open(Limits::default());
    assert!(line_with(&url.to_string()).await.contains("anyone may join"));

    let words = [b"farewell\"\nERROR forged \x1b[2J\xe2\x80\xae\xff", &[b'x'; 900][..]].concat();
    join(&url).await.close(0_u32.into(), &words);
    let line = line_with("farewell").await;
    assert!(line.contains(r#"farewell\"\nERROR forged \u{1b}[2J\u{202e}�xxx"#), "{line}");
    assert!(line.len() < 400, "{line}");
}
