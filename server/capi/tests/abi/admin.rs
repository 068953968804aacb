//! Real workers, the state folder and the monitor.

use std::ffi::{CString, c_char};
use std::net::TcpStream;
use std::ptr::{null, null_mut};
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use npcgrid_capi::*;

use crate::rig::{
    Handle, Outcome, SETTINGS, assert_refused, c_path, list, listening, named, one, string,
};

impl Handle {
    fn invite(&self, invite: Invite) -> Outcome<String> {
        let mut url: [c_char; _] = [1; Capacity::Url as usize];
        call!(npcgrid_invite(self.0, &invite, size_of::<Invite>(), url.as_mut_ptr(), url.len()))?;
        Ok(string(&url))
    }

    fn tickets(&self) -> Vec<Ticket> {
        list(|to, room, count| call!(npcgrid_tickets(self.0, to, size_of::<Ticket>(), room, count)))
    }

    fn workers(&self) -> Vec<Worker> {
        list(|to, room, count| call!(npcgrid_workers(self.0, to, size_of::<Worker>(), room, count)))
    }

    fn tick_until(&self, what: &str, holds: impl Fn(&[Order]) -> bool) {
        let started = Instant::now();
        while !holds(&self.tick(&Changes::default()).unwrap()) {
            assert!(started.elapsed().as_secs() < 120, "gave up waiting for {what}");
            sleep(Duration::from_millis(50));
        }
    }
}

#[test]
fn an_invited_worker_steers_npcs_until_it_is_banned() {
    let settings = format!("grid.placement = 'grid'{}", SETTINGS.to_str().unwrap());
    let settings = CString::new(settings).unwrap();
    let server = Handle::create(&Options { settings: settings.as_ptr(), ..listening() }).unwrap();
    let server = server.populated();
    assert_eq!(string(&server.status().hindrance), "no_workers");

    let longest = "\u{1f43a}".repeat(64);
    let name = CString::new(&*longest).unwrap();
    let url = server.invite(Invite { trusted: 1, ..named(&name) }).unwrap().parse().unwrap();
    let _worker = npcgrid_worker::Worker::start(&url, &Default::default()).unwrap();
    server.tick_until("advice", |orders| orders[0].source == Source::Worker as u8);
    let [worker] = server.workers()[..] else { panic!("there should be one worker") };
    assert_eq!((string(&worker.name), worker.trusted), (longest, true));
    assert!(worker.round_trip > 0.0);
    let status = server.status();
    assert!(status.jobs_worker > 0 && status.bytes_sent > 0 && status.bytes_received > 0);

    assert_eq!(one(|count, _| call!(npcgrid_ban(server.0, name.as_ptr(), count))), 1);
    let is_banned = |worker: &Worker| worker.state == WorkerState::Banned as u8;
    server.tick_until("the ban", |_| server.workers().iter().any(is_banned));
}

#[test]
fn tickets_and_bans_outlive_a_server_in_its_state_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let first = Handle::in_folder(&path).unwrap();
    assert_refused(Handle::in_folder(&path), Code::State, "another server is running");

    let now = || UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let before = now();
    let terms = Invite { has_player: 1, player: 0, expires_in: 3600.0, ..named(c"alice") };
    let url: npcgrid::JoinUrl = first.invite(terms).unwrap().parse().unwrap();
    for name in [c"bob", c"eve", c"eve"] {
        first.invite(named(name)).unwrap();
    }
    call!(npcgrid_ban(first.0, c"bob".as_ptr(), null_mut())).unwrap();
    assert_eq!(one(|count, _| call!(npcgrid_revoke(first.0, c"eve".as_ptr(), count))), 2);
    drop(first);

    let second = Handle::in_folder(&path).unwrap();
    let [alice, bob] = second.tickets()[..] else { panic!("there should be two tickets") };
    assert_eq!((string(&alice.id), string(&alice.name)), (url.ticket_id(), "alice".into()));
    assert!((before - 1.0..=now()).contains(&(alice.expires - 3600.0)));
    assert_eq!([alice.has_player, alice.trusted, alice.banned], [true, false, false]);
    assert_eq!((bob.has_player, bob.banned, bob.expires), (false, true, -1.0));
    call!(npcgrid_unban(second.0, bob.id.as_ptr(), null_mut())).unwrap();
    assert!(!second.tickets()[1].banned);
}

#[test]
fn a_state_folder_keeps_tickets_with_no_server() {
    let folder = tempfile::tempdir().unwrap();
    let path = c_path(&folder.path().join("state"));
    let state = one(|state, _| call!(npcgrid_state_dir_open(path.as_ptr(), state)));
    for name in [c"alice", c"bob", c"eve"] {
        let (invite, size) = (named(name), size_of::<Invite>());
        let url: [c_char; 512] = one(|url: *mut [_; 512], room| {
            call!(npcgrid_state_dir_invite(state, &invite, size, url.cast(), room))
        });
        string(&url).parse::<npcgrid::JoinUrl>().unwrap();
        call!(npcgrid_state_dir_ban(state, name.as_ptr(), null_mut())).unwrap();
    }
    call!(npcgrid_state_dir_unban(state, c"alice".as_ptr(), null_mut())).unwrap();
    call!(npcgrid_state_dir_revoke(state, c"eve".as_ptr(), null_mut())).unwrap();
    let size = size_of::<Ticket>();
    let tickets =
        list(|to, room, count| call!(npcgrid_state_dir_tickets(state, to, size, room, count)));
    // SAFETY: it came from `npcgrid_state_dir_open`, and is not used again.
    unsafe { npcgrid_state_dir_close(state) };

    let found: Vec<_> =
        tickets.iter().map(|ticket| (string(&ticket.name), ticket.banned)).collect();
    assert_eq!(found, [("alice".into(), false), ("bob".into(), true), ("eve".into(), true)]);
    assert!(tickets[2].ended);
    let server = Handle::create(&Options { state_dir: path.as_ptr(), ..listening() }).unwrap();
    assert_eq!(server.tickets(), tickets);

    let (file, mut state) = (tempfile::NamedTempFile::new().unwrap(), std::ptr::dangling_mut());
    let opened = call!(npcgrid_state_dir_open(c_path(file.path()).as_ptr(), &mut state));
    assert_refused(opened, Code::State, file.path().to_str().unwrap());
    assert!(state.is_null());
}

#[test]
fn a_players_tickets_are_listed_page_by_page() {
    let server = Handle::create(&listening()).unwrap();
    for (name, player) in [(c"a", 7), (c"b", 8), (c"c", 7), (c"d", 7)] {
        server.invite(Invite { has_player: 1, player, ..named(name) }).unwrap();
    }
    let (mut page, mut count) = (server.tickets(), 0);
    let mut read = |after: *const c_char| {
        let query = TicketQuery { after, player: 7, has_player: 1, reserved: 0 };
        let sizes = (size_of::<TicketQuery>(), size_of::<Ticket>());
        let to = page.as_mut_ptr();
        call!(npcgrid_find_tickets(server.0, &query, sizes.0, to, sizes.1, 2, &mut count)).unwrap();
        page[..count].to_vec()
    };
    let first = read(std::ptr::null());
    let pages = [read(first[1].id.as_ptr()), first];
    let names = pages.map(|page| String::from_iter(page.iter().map(|it| string(&it.name))));
    assert_eq!(names, ["d", "ac"]);
}

#[cfg(unix)]
#[test]
fn ticks_go_on_while_a_ban_waits_for_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let server = Handle::in_folder(folder.path()).unwrap();
    server.invite(named(c"alice")).unwrap();
    let lock = std::fs::File::open(folder.path().join("change.lock")).unwrap();
    lock.lock().unwrap();
    let shared = std::sync::atomic::AtomicPtr::new(server.0);
    let ban = std::thread::spawn(move || {
        call!(npcgrid_ban(shared.into_inner(), c"alice".as_ptr(), null_mut())).is_ok()
    });
    // A tick that waited for it would do so until it had failed, for want of the lock.
    for _ in 0..20 {
        server.tick(&Changes::default()).unwrap();
        sleep(Duration::from_millis(5));
    }
    lock.unlock().unwrap();
    assert!(ban.join().unwrap());
}

#[test]
fn a_server_has_a_public_url_only_with_open_joining() {
    let public_url = |options: &Options| {
        let server = Handle::create(options).unwrap();
        let mut url: [c_char; _] = [1; Capacity::Url as usize];
        call!(npcgrid_public_url(server.0, url.as_mut_ptr(), url.len())).unwrap();
        (server, string(&url))
    };
    assert_eq!(public_url(&listening()).1, "");
    let settings = c"grid.open_joining = true".as_ptr();
    let (server, url) = public_url(&Options { settings, ..listening() });
    let invited = server.invite(named(c"alice")).unwrap();
    assert_eq!(invited.rsplit_once('/').unwrap().0, url);
}

#[test]
fn a_refused_invitation_mints_no_ticket() {
    let (server, alice) = (Handle::create(&listening()).unwrap(), named(c"alice"));
    let into = |url, room| call!(npcgrid_invite(server.0, &alice, size_of::<Invite>(), url, room));
    assert_refused(into(&mut 0, 1), Code::Capacity, "needs 512");
    assert_refused(into(null_mut(), 512), Code::Argument, "`url` is null");
    assert_refused(server.invite(named(c"")), Code::Ticket, "1 to 64 characters");
    assert_refused(
        server.invite(Invite { expires_in: -1.0, ..alice }),
        Code::Argument,
        "expires_in",
    );
    assert_refused(call!(npcgrid_ban(server.0, alice.name, null_mut())), Code::Ticket, "alice");
    assert_eq!(server.tickets(), []);
    assert_refused(Handle::lockstep().invite(alice), Code::Ticket, "does not listen");
}

#[test]
fn the_monitor_serves_the_holder_of_its_token_until_it_is_stopped() {
    let server = Handle::lockstep().populated();
    let (address, token) = (c"127.0.0.1:0".as_ptr(), c"0123456789abcdef".as_ptr());
    let weak = call!(npcgrid_monitor(server.0, address, c"short".as_ptr(), null_mut()));
    assert_refused(weak, Code::Network, "16 to 512 characters");
    let port = one(|port, _| call!(npcgrid_monitor(server.0, address, token, port)));
    let again = call!(npcgrid_monitor(server.0, address, null(), null_mut()));
    assert_refused(again, Code::Network, "has a monitor already");

    let client = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let scrape = || client.get(format!("http://127.0.0.1:{port}/metrics"));
    assert!(matches!(scrape().call(), Err(ureq::Error::StatusCode(401))));
    let mut reply = scrape().header("Authorization", "Bearer 0123456789abcdef").call().unwrap();
    assert!(reply.body_mut().read_to_string().unwrap().contains("\nnpcgrid_npcs 2\n"));

    let connection = TcpStream::connect(("127.0.0.1", port)).unwrap();
    call!(npcgrid_stop_monitor(server.0)).unwrap();
    assert!(!matches!(connection.peek(&mut [0]), Ok(1)), "the connection should have ended");
    call!(npcgrid_monitor(server.0, address, null(), null_mut())).unwrap();
}

/// What a call writes into room for `capacity` bytes.
fn text(capacity: usize, get: impl FnOnce(*mut c_char, usize) -> Outcome) -> Outcome<String> {
    let mut room = vec![1; capacity];
    get(room.as_mut_ptr(), capacity).map(|()| string(&room))
}

#[test]
fn a_state_folder_gives_the_monitor_its_token_and_the_monitor_gives_a_link() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Handle::lockstep());
    let state = one(|to, _| call!(npcgrid_state_dir_open(c_path(folder.path()).as_ptr(), to)));
    let token = |access, capacity| {
        text(capacity, |to, room| call!(npcgrid_state_dir_token(state, access, to, room)))
    };
    let tokens = [Access::Full, Access::ReadOnly].map(|it| token(it as u32, 513).unwrap());
    let kept = ["token", "read-token"].map(|it| std::fs::read_to_string(folder.path().join(it)));
    assert_eq!(tokens, kept.map(|it| it.unwrap().trim().to_owned()));
    assert_refused(token(0, tokens[0].len()), Code::Capacity, "`token` has room for");
    assert_refused(token(2, 513), Code::Argument, "no NpcgridAccess");
    // SAFETY: it came from `npcgrid_state_dir_open`, and is not used again.
    unsafe { npcgrid_state_dir_close(state) };

    let link = || text(2048, |to, room| call!(npcgrid_monitor_link(server.0, to, room)));
    assert_refused(link(), Code::Network, "has no monitor");
    let (address, token) = (c"127.0.0.1:0".as_ptr(), CString::new(&*tokens[1]).unwrap());
    let port = one(|port, _| call!(npcgrid_monitor(server.0, address, token.as_ptr(), port)));
    assert_eq!(link().unwrap(), format!("http://127.0.0.1:{port}/#token={}", tokens[1]));
}

#[test]
fn a_second_recording_at_one_path_gets_a_number() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["night", "night.2"] {
        let server = Handle::lockstep();
        let path = || text(4096, |to, room| call!(npcgrid_recording_path(server.0, to, room)));
        assert_eq!(path().unwrap(), "");
        call!(npcgrid_record(server.0, c_path(&folder.path().join("night")).as_ptr())).unwrap();
        assert_eq!(path().unwrap(), folder.path().join(name).to_str().unwrap());
    }
}
