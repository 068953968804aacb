//! The worker of a game client, against a real server.

use std::ffi::{CStr, CString};
use std::time::{Duration, Instant};
use std::{ptr, thread};

use npcgrid::{Invite, Settings};
use npcgrid_capi::*;

use crate::rig::{Outcome, assert_refused, one, string};

const TIMEOUT: Duration = Duration::from_secs(60);

fn listen() -> (npcgrid::Server, String) {
    let settings = Settings::from_toml(
        "grid.placement = 'grid'
        kinds.wolf.role = 'npc'
        kinds.hero.role = 'player'
        influence = [{ on = 'wolf', from = 'hero' }]",
    );
    let address = "127.0.0.1:0".parse().unwrap();
    let mut server = npcgrid::Server::listen(&settings.unwrap(), address).unwrap();
    let url = server.invite(Invite::new("alice").trusted(true)).unwrap();
    (server, url.to_string())
}

fn create(url: &CStr, options: VolunteerOptions) -> Outcome<*mut Volunteer> {
    let (mut volunteer, size) = (ptr::dangling_mut(), size_of::<VolunteerOptions>());
    let outcome = call!(npcgrid_volunteer_create(url.as_ptr(), &options, size, &mut volunteer));
    assert_eq!(volunteer.is_null(), outcome.is_err());
    outcome.map(|()| volunteer)
}

#[test]
#[cfg(unix)]
fn the_c_client_works_pauses_resumes_and_stops() {
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    let suffix = std::env::consts::DLL_SUFFIX;
    let program = crate::programs::compile_c("examples/client.c", suffix, folder.path());
    let (mut server, url) = listen();
    let mut client = Command::new(program);
    let mut client = client.env("NPCGRID_URL", url).stdout(Stdio::piped()).spawn().unwrap();
    let mut changes = npcgrid::Changes::new();
    changes.spawn(1, server.kind("wolf").unwrap(), [0.0, 0.0]);
    changes.spawn(2, server.kind("hero").unwrap(), [20.0, 0.0]);
    let start = Instant::now();
    while client.try_wait().unwrap().is_none() && start.elapsed() < TIMEOUT {
        server.tick(0.05, &changes).unwrap();
        changes.clear();
        thread::sleep(Duration::from_millis(10));
    }
    client.kill().unwrap();
    let output = client.wait_with_output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}");
    let jobs = printed.strip_prefix("Helped in the lobby.\nPaused for the match.\nComputed ");
    let jobs: u64 = jobs.unwrap().strip_suffix(" jobs.\n").unwrap().parse().unwrap();
    assert!(jobs >= 20 && (1..=jobs).contains(&server.status().jobs.worker), "{printed}");
}

#[test]
fn a_failure_has_a_name_and_a_sentence() {
    let (_server, url) = listen();
    let unknown = CString::new(format!("{}{}", &url[..url.len() - 32], "0".repeat(32))).unwrap();
    let volunteer = create(&unknown, VolunteerOptions::default()).unwrap();
    let status = || one(|to, size| call!(npcgrid_volunteer_status(volunteer, to, size)));
    let start = Instant::now();
    while status().state != VolunteerState::Failed as u32 {
        assert!(start.elapsed() < TIMEOUT, "{:?}", status());
        thread::sleep(Duration::from_millis(5));
    }
    call!(npcgrid_volunteer_resume(volunteer)).unwrap();
    assert_eq!(string(&status().reason), "ticket");
    assert!(string(&status().message).ends_with("ask for a new URL"));
    // SAFETY: it came from `npcgrid_volunteer_create`, and is not used again.
    unsafe { npcgrid_volunteer_destroy(volunteer) };
}

#[test]
fn a_faulty_url_option_or_handle_is_refused() {
    let (_server, url) = listen();
    let (url, default) = (CString::new(url).unwrap(), VolunteerOptions::default());
    assert_refused(
        create(c"https://localhost", default),
        Code::Argument,
        "must start with npcgrid://",
    );
    for (options, cause) in [
        (VolunteerOptions { threads: 257, ..default }, "from 1 to 256"),
        (VolunteerOptions { max_cpu: f64::NAN, ..default }, "CPU cap"),
        (VolunteerOptions { max_download: 1, ..default }, "bandwidth cap"),
        (VolunteerOptions { max_upload: 19_999, ..default }, "bandwidth cap"),
    ] {
        assert_refused(create(&url, options), Code::Argument, cause);
    }
    assert_refused(call!(npcgrid_volunteer_pause(ptr::null_mut())), Code::Argument, "is null");
    // SAFETY: null is allowed.
    unsafe { npcgrid_volunteer_destroy(ptr::null_mut()) };
}
