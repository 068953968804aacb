//! What the sandbox does to its process, and what it does when the process is short of memory.
//! These are properties of the whole process, so this is the only test in its program.
#![cfg(target_os = "linux")]

use std::fs;
use std::ops::ControlFlow;

use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Manifest, Trap};
use rlimit::Resource;

/// It grows by 200 MiB, and then traps if that failed or if it has a glimpse.
const MODULE: &str = r#"(module (memory (export "memory") 1)
    (func (export "reserve") (param i32) (result i32) (i32.const 0))
    (func (export "advise") (param i32 i32) (result i64)
        (if (i32.lt_s (memory.grow (i32.const 3200)) (i32.const 0)) (then unreachable))
        (if (local.get 1) (then (drop (i32.load (i32.const -1)))))
        (i64.const 0)))"#;

fn status(field: &str) -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().next().unwrap().to_owned()
}

/// Runs `body` with only so much more of `resource`, whose use is in `field`.
fn with_spare<T>(resource: Resource, field: &str, megabytes: u64, body: impl FnOnce() -> T) -> T {
    let (soft, hard) = resource.get().unwrap();
    let used = status(field).parse::<u64>().unwrap() << 10;
    resource.set(hard.min(used + (megabytes << 20)), hard).unwrap();
    let outcome = body();
    resource.set(soft, hard).unwrap();
    outcome
}

#[test]
fn it_keeps_off_signals_and_within_address_space_and_never_shows_a_module_the_hosts_failure() {
    let (code, data) = (Blob::new(&wat::parse_str(MODULE).unwrap()), Blob::new(&[]));
    let manifest = Manifest::new("greedy", &code, &data, Limits::default());
    let run = |glimpse: &[u8]| {
        let program = npcgrid_sandbox::compile(&manifest, &code, &data).unwrap();
        program.run(glimpse, Box::new(|| ControlFlow::Continue(()))).advice
    };
    let handlers = status("SigCgt:");
    assert_eq!(run(b"trap"), Err(Trap::Fault));
    assert_eq!(with_spare(Resource::AS, "VmSize:", 100, || run(b"")), Err(Trap::Stopped));
    assert_eq!(with_spare(Resource::DATA, "VmData:", 100, || run(b"")), Err(Trap::Stopped));
    with_spare(Resource::AS, "VmSize:", 400, || {
        npcgrid_sandbox::use_guard_pages();
        assert_eq!(run(b""), Ok(Vec::new()));
    });
    assert_eq!(status("SigCgt:"), handlers);

    if Resource::AS.get_soft().unwrap() == rlimit::INFINITY {
        npcgrid_sandbox::use_guard_pages();
        assert_eq!(run(b"trap"), Err(Trap::Fault));
        assert_ne!(status("SigCgt:"), handlers);
    }
}
