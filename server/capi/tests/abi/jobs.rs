//! A game's own advisors.

use std::ffi::CStr;
use std::{ptr, slice};

use npcgrid_capi::*;

use crate::rig::{Handle, assert_refused, list, options, string};

const SETTINGS: &CStr =
    c"kinds.wolf = {}\nadvisors.mirror = { module = 'mirror.wasm', fuel = 0.01 }";

/// A module whose advice is its glimpse backwards, and then `mark`.
fn mirror(mark: u8) -> Vec<u8> {
    let text = include_str!("../../../tests/game/advisors/mirror.wat");
    wat::parse_str(text.replace("0x21", &mark.to_string())).unwrap()
}

fn file(module: &[u8]) -> File {
    File { path: c"mirror.wasm".as_ptr(), bytes: module.as_ptr(), length: module.len() }
}

/// Its advice comes on the tick after the job.
fn server() -> Handle {
    let (module, settings) = (mirror(b'!'), SETTINGS.as_ptr());
    let (files, lockstep) = (&file(&module), options(Driver::Lockstep));
    Handle::create(&Options { settings, files, file_count: 1, advice_delay: 0.05, ..lockstep })
        .unwrap()
}

fn job(id: u64, glimpse: &'static str) -> Job {
    let (advisor, glimpse_length) = (c"Mirror".as_ptr(), glimpse.len());
    Job { id, advisor, glimpse: glimpse.as_ptr(), glimpse_length, ..Job::default() }
}

fn changes(jobs: &[Job]) -> Changes {
    Changes { jobs: jobs.as_ptr(), job_count: jobs.len(), ..Changes::default() }
}

/// The ends of `jobs`, by id.
fn ask(server: &Handle, jobs: &[Job]) -> Vec<(u64, Result<Vec<u8>, u8>)> {
    let mut ends = Vec::new();
    for jobs in [jobs, &[]] {
        server.tick(&changes(jobs)).unwrap();
        let size = size_of::<Advice>();
        for it in list(|to, room, count| call!(npcgrid_advice(server.0, to, size, room, count))) {
            assert_eq!(it.bytes.is_null(), it.has_failed);
            // SAFETY: the bytes are valid until the next tick.
            let bytes = || unsafe { slice::from_raw_parts(it.bytes, it.length) }.to_vec();
            ends.push((it.id, if it.has_failed { Err(it.failure) } else { Ok(bytes()) }));
        }
    }
    ends.sort();
    ends
}

#[test]
fn jobs_end_with_bytes_or_a_failure_and_the_status_counts_them() {
    let server = server();
    let newer =
        Job { replaces: 0, has_replaces: 1, keep_from: &7, keep_from_count: 1, ..job(2, "abc") };
    assert_eq!(
        ask(&server, &[job(0, "old"), job(1, "Trap"), newer]),
        [
            (0, Err(Failure::Replaced as u8)),
            (1, Err(Failure::Trapped as u8)),
            (2, Ok(b"cba!".into()))
        ]
    );
    assert_eq!(list(|to, room, count| call!(npcgrid_revoked(server.0, to, room, count))), [0; 0]);

    let (status, size) = (server.status(), size_of::<Advisor>());
    assert_eq!([status.advisor_count, status.jobs_trapped, status.jobs_replaced], [1; 3]);
    let advisor =
        list(|to, room, count| call!(npcgrid_advisors(server.0, to, size, room, count)))[0];
    assert_eq!((string(&advisor.name), string(&advisor.version).len()), ("mirror".into(), 12));
    assert_eq!([advisor.jobs_local, advisor.jobs_trapped, advisor.jobs_replaced], [1; 3]);
}

#[test]
fn a_reload_swaps_the_module_unless_it_is_missing_or_faulty() {
    let (server, module) = (server(), mirror(b'2'));
    let reload = |file: &File| call!(npcgrid_reload_with(server.0, SETTINGS.as_ptr(), file, 1));
    reload(&file(&module)).unwrap();
    assert_refused(reload(&file(b"text")), Code::Settings, "not a WebAssembly module");
    assert_refused(
        reload(&File { bytes: ptr::null(), ..file(&module) }),
        Code::Argument,
        "`bytes`",
    );
    let bare = call!(npcgrid_reload(server.0, SETTINGS.as_ptr()));
    assert_refused(bare, Code::Settings, "line 2: cannot read the module \"mirror.wasm\"");
    assert_eq!(ask(&server, &[job(1, "a")]), [(1, Ok(b"a2".into()))]);
}

#[test]
fn faulty_jobs_and_attachments_are_refused() {
    let server = server();
    for (faulty, code, cause) in [
        (Job { advisor: ptr::null(), ..job(2, "") }, Code::Argument, "`advisor` is null"),
        (Job { glimpse: ptr::null(), ..job(2, "a") }, Code::Argument, "`glimpse` is null"),
        (Job { glimpse_length: usize::MAX, ..job(2, "a") }, Code::Argument, "over the limit"),
        (Job { advisor: c"boss".as_ptr(), ..job(2, "") }, Code::Input, "no advisor \"boss\""),
        (job(1, ""), Code::Input, "under way already"),
    ] {
        assert_refused(server.tick(&changes(&[job(1, ""), faulty])), code, cause);
    }
    let attachments = &Attachment { id: 4, bytes: &1, length: 1 };
    let attach = Changes { attachments, attachment_count: 1, ..Changes::default() };
    assert_refused(server.tick(&attach), Code::Input, "no entity with id 4");
    let spawns = &Spawn { id: 4, kind: server.kind(c"wolf"), ..Spawn::default() };
    server.tick(&Changes { spawns, spawn_count: 1, ..attach }).unwrap();
    assert_eq!(server.activity().ticks, 1);
}

#[test]
#[cfg(unix)]
fn the_c_example_gets_advice_and_survives_a_trap() {
    let folder = tempfile::tempdir().unwrap();
    let suffix = std::env::consts::DLL_SUFFIX;
    let program = crate::programs::compile_c("examples/ask.c", suffix, folder.path());
    let settings = folder.path().join("npcgrid.toml");
    std::fs::write(&settings, SETTINGS.to_bytes()).unwrap();
    std::fs::write(folder.path().join("mirror.wasm"), mirror(b'!')).unwrap();
    for (glimpse, printed) in [("abc", "cba!"), ("Trap", "It failed with NpcgridFailure 7.\n")] {
        let mut ask = std::process::Command::new(&program);
        let output = ask.arg(&settings).args(["mirror", glimpse]).output().unwrap();
        assert!(output.status.success() && output.stdout == printed.as_bytes(), "{output:?}");
    }
}
