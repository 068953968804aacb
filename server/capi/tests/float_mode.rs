//! Hosts that have changed the CPU's floating-point mode. It is here because that takes `unsafe`.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::arch::asm;
use std::ffi::CString;
use std::time::{Duration, Instant};
use std::{ptr, thread};

use npcgrid::{Changes, Gear, Goal, Ground, Map, Server, Settings, WorkerState};
use npcgrid_capi as c;
use npcgrid_worker::{Options, State, Worker};

/// The wolves' field is made of subnormal numbers.
const SETTINGS: &str = "
    grid = { placement = 'grid', audit_rate = 1 }
    kinds.wolf = { speed = 5.3 }
    kinds.orc = { speed = 4.1, bindings = true }
    kinds.deer = { pack = { join_chance = 0.9 } }
    kinds.hero.role = 'player'
    prediction.moves = ['jab', 'hook', 'kick']
    influence = [
        { on = 'wolf', from = 'hero', weight = 1e-20, decay = 6 },
        { on = 'deer', from = ['hero', 'deer'], weight = -20.3, decay = 1.7 },
    ]";
const TIMEOUT: Duration = Duration::from_secs(60);
const HERO: u64 = 0;

/// MXCSR, without its flags.
#[cfg(target_arch = "x86_64")]
mod cpu {
    use super::asm;

    pub const DEFAULT: u32 = 0x1f80;
    pub const MODES: [(&str, u32); 6] = [
        ("flush to zero", 0x9f80),
        ("denormals are zero", 0x1fc0),
        ("round down", 0x3f80),
        ("round up", 0x5f80),
        ("round towards zero", 0x7f80),
        ("trap every exception", 0),
    ];

    pub fn swap_mode(mode: u32) -> u32 {
        let mut earlier = 0_u32;
        // SAFETY: this is the host's misdeed. The tests do no arithmetic of their own under it.
        unsafe {
            asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut earlier, in(reg) &raw const mode);
        }
        earlier & !0x3f
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod cpu {
    use super::asm;

    pub const DEFAULT: u32 = 0;
    pub const MODES: [(&str, u32); 4] = [
        ("flush to zero", 1 << 24),
        ("round up", 1 << 22),
        ("round down", 2 << 22),
        ("round towards zero", 3 << 22),
    ];

    pub fn swap_mode(mode: u32) -> u32 {
        let earlier: u64;
        // SAFETY: this is the host's misdeed. The tests do no arithmetic of their own under it.
        unsafe { asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) earlier, in(reg) u64::from(mode)) };
        earlier as u32
    }
}

/// Makes a call as a host in `mode` would, and checks that the host still has that mode afterwards.
#[inline(never)]
fn host<T>(mode: u32, call: impl FnOnce() -> T) -> T {
    cpu::swap_mode(mode);
    let result = std::hint::black_box(call)();
    let result = std::hint::black_box(result);
    assert_eq!(cpu::swap_mode(cpu::DEFAULT), mode, "the host's mode has changed");
    result
}

fn place(id: u64) -> [f64; 2] {
    [3.1 + 9.7 * (id % 4) as f64, 2.3 + 6.1 * (id / 4) as f64]
}

/// A hero, and four NPCs of each kind.
fn spawns(server: &Server) -> Changes {
    let mut changes = Changes::new();
    for id in 0..=12 {
        let kind = if id == HERO { "hero" } else { ["wolf", "orc", "deer"][id as usize % 3] };
        changes.spawn(id, server.kind(kind).unwrap(), place(id));
        if matches!(kind, "hero" | "orc") {
            changes.gear(id, &Gear::new(90.7).weapon(0, 7.3, 2.1));
        }
    }
    changes.goal(3, Goal::Point([35.2, 2.9]));
    changes
}

/// All that a game can read in lockstep, on each tick.
fn play_in_lockstep(mode: u32) -> Vec<String> {
    let settings = host(mode, || Settings::from_toml(SETTINGS)).unwrap();
    let mut server = host(mode, || Server::lockstep(&settings, Duration::from_millis(100)));
    let folder = tempfile::tempdir().unwrap();
    host(mode, || server.record(folder.path().join("game.npcrec"))).unwrap();
    let wall = |x, y| if x == 17 && y < 20 { Ground::Blocked } else { Ground::Open };
    let map = Map::from_fn(40, 40, wall).unwrap();
    host(mode, || server.set_map(0, &map)).unwrap();
    let (mut changes, mut places) = (spawns(&server), Vec::from_iter((0..=12).map(place)));
    let mut seen = vec![format!("{settings:?}")];
    for tick in 0..120 {
        changes.make_move(HERO, server.move_named(["jab", "jab", "kick"][tick % 3]).unwrap());
        let orders = host(mode, || server.tick(0.05, &changes)).unwrap().to_vec();
        changes.clear();
        for order in &orders {
            let place = &mut places[order.id as usize];
            *place = [0, 1].map(|axis| place[axis] + 0.05 * order.velocity[axis]);
            changes.update(order.id, *place);
        }
        let read = host(mode, || {
            server.edit_terrain(0, [50, 0], &map).unwrap();
            server.reload(&settings).unwrap();
            let habits = server.export_habits(HERO).unwrap();
            if tick == 100 {
                server.import_habits(HERO, &habits).unwrap();
            }
            let inspections = [2, 3, 4, 6].map(|id| server.inspect(id));
            (inspections, server.predict(HERO), server.habits(HERO), habits, server.status())
        });
        seen.push(format!("{orders:?} {read:?}"));
    }
    assert!(server.status().jobs.local > 0);
    host(mode, || server.stop_recording()).unwrap();
    seen
}

#[test]
fn equal_input_gives_equal_output_in_lockstep() {
    let expected = play_in_lockstep(cpu::DEFAULT);
    for (name, mode) in cpu::MODES {
        for (seen, expected) in play_in_lockstep(mode).iter().zip(&expected) {
            assert_eq!(seen, expected, "{name}");
        }
    }
}

/// Plays until every worker has had advice audited, which none may have got wrong.
fn play_with_workers(server_mode: u32, worker_modes: &[u32]) {
    let address = "127.0.0.1:0".parse().unwrap();
    let start = || Server::listen(&Settings::from_toml(SETTINGS).unwrap(), address).unwrap();
    let mut server = host(server_mode, start);
    let options = Options::default().low_priority(false).max_cpu(0.9);
    let hire = |&mode| {
        let url = host(server_mode, || server.invite("alice")).unwrap();
        host(mode, || Worker::start(&url, &options)).unwrap()
    };
    let workers = Vec::from_iter(worker_modes.iter().map(hire));
    let (mut changes, started) = (spawns(&server), Instant::now());
    loop {
        host(server_mode, || server.tick(0.05, &changes)).unwrap();
        changes.clear();
        let status = host(server_mode, || server.status());
        let theirs = Vec::from_iter(workers.iter().map(Worker::status));
        let is_sound = status.convictions == 0
            && status.workers.iter().all(|worker| worker.state != WorkerState::Banned)
            && theirs.iter().all(|worker| !matches!(worker.state, State::Failed(_)));
        assert!(is_sound && started.elapsed() < TIMEOUT, "{status:?} {theirs:?}");
        if status.referee_work > 0 && theirs.iter().all(|worker| worker.jobs >= 5) {
            return host(server_mode, || {
                server.ban("alice").and(server.unban("alice")).unwrap();
                assert_eq!(server.tickets().len(), worker_modes.len());
                server.revoke("alice").unwrap();
                drop(server);
            });
        }
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_server_in_any_mode_bans_no_honest_worker_and_turns_none_away() {
    for (_, mode) in cpu::MODES {
        play_with_workers(mode, &[cpu::DEFAULT; 2]);
    }
}

#[test]
fn a_worker_in_any_mode_is_neither_banned_nor_turned_away() {
    for (_, mode) in cpu::MODES {
        play_with_workers(cpu::DEFAULT, &[mode, cpu::DEFAULT]);
    }
}

/// The C calls do arithmetic of their own, such as on `advice_delay`.
#[test]
fn a_c_host_gets_the_same_answers_and_keeps_its_mode() {
    let settings = CString::new(SETTINGS).unwrap();
    let play = |mode| {
        let mut options = std::mem::MaybeUninit::<c::Options>::uninit();
        let (mut server, size) = (ptr::null_mut(), size_of::<c::Options>());
        let mut activity = std::mem::MaybeUninit::<c::Activity>::uninit();
        // SAFETY: each pointer is to a local of the size that is given, or to the live server.
        let activity = host(mode, || unsafe {
            assert_eq!(c::npcgrid_default_options(options.as_mut_ptr(), size), 0);
            let options = c::Options {
                settings: settings.as_ptr(),
                driver: c::Driver::Lockstep as u32,
                advice_delay: 0.1,
                ..options.assume_init()
            };
            assert_eq!(c::npcgrid_create(&options, size, &mut server), 0);
            let (changes, size) = (c::Changes::default(), size_of::<c::Changes>());
            assert_eq!(c::npcgrid_tick(server, 0.07, &changes, size), 0);
            assert_eq!(c::npcgrid_tick(server, f64::NAN, &changes, size), c::Code::Input as i32);
            let size = size_of::<c::Activity>();
            assert_eq!(c::npcgrid_activity(server, activity.as_mut_ptr(), size), 0);
            c::npcgrid_destroy(server);
            activity.assume_init()
        });
        activity.game_time.to_bits()
    };
    for (name, mode) in cpu::MODES {
        assert_eq!(play(mode), play(cpu::DEFAULT), "{name}");
    }
}
