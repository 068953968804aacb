//! The files: their formats, their privacy, their growth, and what damage does.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, UNIX_EPOCH};

use npcgrid::{JoinUrl, Server, Settings, StateDir, StateError, TicketError};
use npcgrid_protocol::url::{Ticket, UrlParts};
use npcgrid_worker::WorkerError;
use tempfile::TempDir;

use crate::rig::{LOOPBACK, address_of, ending, find, folder, join, names, serve, start, stored};

/// A folder in format 1, with a key and tickets that were made for this test. Never change it.
const FORMAT_1: [(&str, &str); 2] = [
    ("identity", include_str!("format-1/identity")),
    ("tickets", include_str!("format-1/tickets")),
];
const FORMAT_1_URLS: &str = include_str!("format-1/urls.txt");

fn fixture(resave: impl Fn(&str) -> String) -> TempDir {
    let folder = folder();
    for (name, text) in FORMAT_1 {
        fs::write(folder.path().join(name), resave(text)).unwrap();
    }
    folder
}

/// Checks that the folder is refused for `contents`, and that they are left alone.
fn refusal(folder: &Path, name: &str, contents: &[u8]) -> StateError {
    let path = folder.join(name);
    fs::write(&path, contents).unwrap();
    let error = StateDir::open(folder).expect_err(&String::from_utf8_lossy(contents));
    assert!(error.to_string().starts_with(path.to_str().unwrap()), "{error}");
    assert_eq!(fs::read(&path).unwrap(), contents);
    error
}

#[test]
fn a_folder_in_format_1_opens_whole() {
    let folder = fixture(str::to_owned);
    let urls = Vec::from_iter(FORMAT_1_URLS.lines().map(|url| url.parse::<JoinUrl>().unwrap()));
    let [alice, zoe, banned, pardoned, revoked, expired] = &urls[..] else { panic!() };
    let tickets = stored(&folder);
    let terms = tickets.iter().map(|it| {
        let expires = it.expires.map(|time| time.duration_since(UNIX_EPOCH).unwrap().as_millis());
        (it.id.clone(), it.name.as_str(), it.trusted, it.player, expires, it.banned)
    });
    assert_eq!(
        Vec::from_iter(terms),
        [
            (alice.ticket_id(), "alice", true, None, None, false),
            (zoe.ticket_id(), "Zoë \"Z\"", false, Some(u64::MAX), Some(4_951_791_108_556), false),
            (banned.ticket_id(), "banned", false, None, None, true),
            (pardoned.ticket_id(), "pardoned", false, None, None, false),
        ]
    );
    let newer = StateDir::open(&folder).unwrap().invite("newer").unwrap();
    let migrated = fs::read_to_string(folder.path().join("tickets")).unwrap();
    assert!(migrated.starts_with("npcgrid tickets format 2\n"));
    assert_eq!(stored(&folder)[..4], tickets);
    assert_eq!(newer.address(), "play.example:7000");

    let mut server = serve(&folder);
    let address = address_of(&mut server);
    let verdict = |url: &JoinUrl| join(&url.via(address)).err();
    assert_eq!([alice, zoe, pardoned, &newer].map(verdict), [None, None, None, None]);
    assert_eq!(verdict(banned), Some(WorkerError::Banned));
    assert_eq!([revoked, expired].map(verdict), [const { Some(WorkerError::UnknownTicket) }; 2]);
}

#[test]
fn tickets_in_format_2_open_whole() {
    let folder = fixture(str::to_owned);
    fs::write(folder.path().join("tickets"), include_str!("format-2/tickets")).unwrap();
    let tickets = stored(&folder);
    assert_eq!(
        Vec::from_iter(tickets.iter().map(|it| (&*it.name, it.player, it.banned, it.ended))),
        [
            ("alice", None, false, false),
            ("Zoë \"Z\"", Some(u64::MAX), false, false),
            ("banned", None, true, true),
            ("cheater", Some(7), true, true),
            ("guest 192.0.2.7", None, true, false),
        ]
    );
}

#[test]
fn files_that_an_editor_has_saved_read_the_same_and_can_be_added_to() {
    let original = fixture(str::to_owned);
    let clean = stored(&original);
    let resavings: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', " \n\n"),
        |text| format!("{text}\n"),
        |text| text.trim_end().to_owned(),
    ];
    for resave in resavings {
        let folder = fixture(resave);
        StateDir::open(&folder).unwrap().invite("newer").unwrap();
        let tickets = stored(&folder);
        assert_eq!((&tickets[..4], names(&tickets[4..])), (&clean[..], vec!["newer"]));
    }
}

#[test]
fn any_changed_byte_cut_or_misplaced_line_is_refused_by_name_and_left_alone() {
    for (name, text) in FORMAT_1 {
        let (folder, text) = (fixture(str::to_owned), text.replace('\r', ""));
        let refuse = |contents: &[u8]| refusal(folder.path(), name, contents);
        for index in 0..text.len() - 1 {
            let mut bytes = text.clone().into_bytes();
            refuse(&bytes[..index]);
            bytes[index] ^= 1;
            refuse(&bytes);
        }
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        for index in 0..lines.len() {
            refuse([&lines[..index], &lines[index + 1..]].concat().concat().as_bytes());
            refuse([&lines[..=index], &lines[index..]].concat().concat().as_bytes());
        }
        refuse(format!("{text}stray words").as_bytes());
        refuse(&vec![b'x'; 9 << 20]);
    }
}

#[test]
fn a_later_format_and_a_missing_key_are_refused() {
    for (name, text) in FORMAT_1 {
        let later = text.replacen("format 1", "format 3", 1);
        let error = refusal(fixture(str::to_owned).path(), name, later.as_bytes());
        assert!(matches!(error, StateError::LaterFormat { format: 3, .. }), "{error}");
    }
    let folder = fixture(str::to_owned);
    let identity = folder.path().join("identity");
    fs::remove_file(&identity).unwrap();
    let error = StateDir::open(&folder).unwrap_err();
    assert!(matches!(error, StateError::Damaged { path, .. } if path == identity));
    assert!(!identity.exists());
}

#[test]
fn no_command_makes_good_a_lost_file_or_folder_with_one_that_has_no_bans() {
    let parent = folder();
    let (path, aside) = (parent.path().join("state"), parent.path().join("aside"));
    let mut server = serve(&path);
    server.invite("cheater").unwrap();
    server.ban("cheater").unwrap();

    fs::rename(path.join("tickets"), &aside).unwrap();
    assert!(StateDir::open(&path).unwrap_err().to_string().contains("tickets: No such file"));
    fs::rename(&aside, path.join("tickets")).unwrap();

    fs::rename(&path, &aside).unwrap();
    StateDir::open(&path).unwrap().invite("stranger").unwrap();
    assert!(server.invite("bob").unwrap_err().to_string().contains("it holds another key"));
    assert_eq!(names(&server.tickets()), ["cheater"]);
}

#[test]
fn a_change_that_was_interrupted_at_any_byte_never_happened() {
    let folder = folder();
    let (state, path) = (StateDir::open(&folder).unwrap(), folder.path().join("tickets"));
    state.invite("alice").unwrap();
    let before = fs::read(&path).unwrap();
    state.revoke("alice").unwrap();
    let line = fs::read(&path).unwrap().split_off(before.len());
    let after_power_cut = [&[0; 9], &line[9..]].concat();
    for tail in (0..line.len() - 1).map(|length| &line[..length]).chain([&after_power_cut[..]]) {
        fs::write(&path, [&before, tail].concat()).unwrap();
        StateDir::open(&folder).unwrap().invite("bob").unwrap();
        assert_eq!(names(&stored(&folder)), ["alice", "bob"]);
    }
}

#[test]
fn minting_only_appends_and_a_server_follows_when_the_file_is_written_afresh() {
    let folder = folder();
    let (server, state) = (serve(&folder), StateDir::open(&folder).unwrap());
    let lines = || fs::read_to_string(folder.path().join("tickets")).unwrap().lines().count();
    let [staying, leaving] = ["staying", "leaving"].map(|name| state.invite(name).unwrap());
    let workers = [&staying, &leaving].map(|url| join(url).unwrap());
    let before = lines();
    for _ in 0..600 {
        state.invite("session").unwrap();
    }
    assert_eq!(lines(), before + 600);
    for _ in 0..2 {
        state.ban("session").unwrap();
        state.unban("session").unwrap();
    }
    state.revoke("session").unwrap();
    state.revoke("leaving").unwrap();
    assert_eq!(lines(), before + 603, "the file is written afresh, without the bans' history");
    assert_eq!(ending(&workers[1]), WorkerError::Revoked);
    let tickets = server.tickets();
    assert_eq!((names(&tickets), tickets[0].workers), (vec!["staying"], 1));
}

#[test]
fn a_server_whose_file_is_damaged_under_it_serves_on_changes_nothing_and_recovers() {
    let folder = folder();
    let (mut server, path) = (serve(&folder), folder.path().join("tickets"));
    let alice = server.invite("alice").unwrap();
    let sound = fs::read_to_string(&path).unwrap();
    let damaged = sound.replace("alice", "mallory");
    fs::write(&path, &damaged).unwrap();

    assert!(matches!(server.invite("bob"), Err(TicketError::State(StateError::Damaged { .. }))));
    assert!(server.ban("alice").is_err());
    assert_eq!(names(&server.tickets()), ["alice"]);
    assert!(server.ticket_handle().find_tickets(&Default::default()).is_err());
    assert!(server.status().state_fault.unwrap().contains("tickets is damaged"));
    join(&alice).unwrap();
    // It may hold a good ticket that the server cannot read, so it must not be told to give up.
    let unknown = Ticket::new([0; 16]);
    let address: SocketAddr = alice.address().parse().unwrap();
    let stranger = start(&JoinUrl::new(address, alice.certificate(), unknown));
    find("a delay", || stranger.status().trouble.filter(|it| it.contains("cannot check")));
    assert_eq!(fs::read_to_string(&path).unwrap(), damaged);

    fs::write(&path, sound).unwrap();
    server.invite("bob").unwrap();
    assert_eq!(names(&stored(&folder)), ["alice", "bob"]);
    assert_eq!(ending(&stranger), WorkerError::UnknownTicket);
    find("the fault to clear", || server.status().state_fault.is_none().then_some(()));
}

#[test]
fn a_folder_that_can_be_read_but_not_written_is_a_fault_until_it_can_be() {
    let folder = fixture(str::to_owned);
    let settings = Settings::from_toml("grid.public_address = 'play.example:7000'").unwrap();
    let state = StateDir::open(&folder).unwrap();
    let mut server = Server::listen_with(&settings, LOOPBACK, &state).unwrap();
    // A file of format 1 is written afresh at its first change, by way of this name.
    let draft = folder.path().join("npcgrid.draft");
    fs::create_dir(&draft).unwrap();
    assert_eq!(server.status().state_fault, None);
    assert!(server.invite("bob").is_err());
    // Long enough for several readings, none of which may pass for a recovery.
    sleep(Duration::from_millis(600));
    assert!(server.status().state_fault.is_some());
    fs::remove_dir(&draft).unwrap();
    find("the fault to clear", || server.status().state_fault.is_none().then_some(()));
}

#[cfg(unix)]
#[test]
fn the_folder_and_its_files_are_private_even_after_a_careless_restore() {
    use std::os::unix::fs::PermissionsExt;

    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let open_up = |path: &Path| fs::set_permissions(path, PermissionsExt::from_mode(0o755));
    let parent = folder();
    let path = parent.path().join("new/state");
    let files = || fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path());
    for _ in 0..2 {
        serve(&path).invite("alice").unwrap();
        assert_eq!(mode(&path), 0o700);
        assert_eq!(Vec::from_iter(files().map(|file| mode(&file))), [0o600; 4]);
        files().chain([path.clone()]).try_for_each(|path| open_up(&path)).unwrap();
    }

    open_up(parent.path()).unwrap();
    StateDir::open(&parent).unwrap();
    assert_eq!(mode(parent.path()), 0o755, "a folder with other things in it was closed");
}
