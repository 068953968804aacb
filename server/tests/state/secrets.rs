//! No ticket is stored, and no ticket or key reaches a log, an error or `Debug`.

use std::fs::{self, File};

use npcgrid::{JoinUrl, StateDir};
use tracing::Level;

use crate::rig::{ending, folder, join, serve};

/// Whether `text` has any 8 bytes of `secret` in a row: as they are, in hexadecimal, or as a list.
fn reveals(text: &[u8], secret: &[u8]) -> bool {
    let words = String::from_utf8_lossy(text).to_lowercase();
    secret.windows(8).any(|part| {
        let lists = [format!("{part:?}"), format!("{part:x?}"), part.escape_ascii().to_string()];
        let mut forms = lists.iter().map(|list| list.trim_matches(['[', ']']).to_lowercase());
        text.windows(8).any(|it| it == part)
            || words.contains(&hex::encode(part))
            || forms.any(|form| words.contains(&form))
    })
}

fn ticket_of(url: &JoinUrl) -> Vec<u8> {
    hex::FromHex::from_hex(url.to_string().rsplit('/').next().unwrap()).unwrap()
}

#[test]
fn nothing_but_its_url_shows_a_ticket_and_nothing_but_its_file_shows_the_key() {
    let (logs, folder) = (folder(), folder());
    let log_path = logs.path().join("log");
    let log = File::create(&log_path).unwrap();
    tracing_subscriber::fmt().with_max_level(Level::TRACE).with_writer(log).init();

    let (mut server, state) = (serve(&folder), StateDir::open(&folder).unwrap());
    let urls = [server.invite("secretive").unwrap(), state.invite("furtive").unwrap()];
    let workers = urls.each_ref().map(|url| join(url).unwrap());
    let mut shown = format!("{server:?} {state:?} {urls:?} {workers:?} {:?}", server.tickets());
    server.ban(&urls[0].to_string()).unwrap();
    state.revoke(&urls[1].to_string()).unwrap();
    for (url, worker) in urls.iter().zip(&workers) {
        shown += &format!("{} {}", ending(worker), join(url).unwrap_err());
    }
    let spent = urls[1].to_string();
    for slip in [&spent, &spent[1..], &spent[spent.len() - 32..]] {
        let error = server.revoke(slip).unwrap_err();
        shown += &format!("{error} {error:?}");
    }
    drop((server, workers));

    let identity_path = folder.path().join("identity");
    let identity = fs::read_to_string(&identity_path).unwrap();
    fs::write(&identity_path, identity.replacen('\n', "", 1)).unwrap();
    shown += &format!("{0} {0:?}", StateDir::open(&folder).unwrap_err());
    fs::write(&identity_path, identity.replace('}', "")).unwrap();
    shown += &format!("{0} {0:?}", StateDir::open(&folder).unwrap_err());

    let log = fs::read_to_string(log_path).unwrap();
    assert!(log.contains("TRACE") && log.contains("secretive"));
    shown += &log;
    shown += &fs::read_to_string(folder.path().join("tickets")).unwrap();
    // An elliptic key's secret number follows its version, a tag and a length.
    let key: Vec<u8> = hex::decode(identity.split('"').nth(7).unwrap()).unwrap();
    let at = key.windows(4).position(|bytes| bytes == [2, 1, 1, 4]).unwrap() + 5;
    let key = &key[at..][..key[at - 1].into()];
    assert!(reveals(identity.as_bytes(), key) && !reveals(shown.as_bytes(), key));
    shown += &identity;
    for url in &urls {
        let ticket = ticket_of(url);
        assert!(reveals(url.to_string().as_bytes(), &ticket));
        assert!(reveals(format!("{ticket:?}").as_bytes(), &ticket));
        assert!(!reveals(shown.as_bytes(), &ticket));
    }
}
