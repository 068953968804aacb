//! The two functions that the engine calls, and the one that the game calls in place of the engine.
//!
//! The engine leaves a failed game by `longjmp`, through these frames, and may call back in before
//! it returns. So no lock is held and nothing awaits a destructor while the game runs, or while a
//! call of the game's is passed on.

use std::ffi::c_int;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use libloading::Library;

use crate::command::Command;
use crate::engine::{Engine, SystemCall, call};
use crate::host::{self, Host};
use crate::level::Tables;
use crate::{console, module_name};

/// What the engine asks of the game.
mod request {
    pub const INIT: i32 = 0;
    pub const SHUTDOWN: i32 = 1;
    pub const RUN_FRAME: i32 = 8;
    pub const CONSOLE_COMMAND: i32 = 9;
    pub const BOT_FRAME: i32 = 10;
}

#[rustfmt::skip]
type GameMain = unsafe extern "C" fn(
    c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int,
) -> isize;

/// The real game.
struct Game {
    main: GameMain,
    _library: Library,
}

static ENGINE: OnceLock<Engine> = OnceLock::new();
static GAME: Mutex<Option<Game>> = Mutex::new(None);

/// Called by the engine each time that it has loaded the module. The engine takes no calls yet.
///
/// # Safety
/// `system_call` must be the engine's.
#[unsafe(export_name = "dllEntry")]
unsafe extern "C" fn dll_entry(system_call: SystemCall) {
    // SAFETY: the caller vouches for the function, which is the same for the whole process.
    ENGINE.get_or_init(|| unsafe { Engine::new(system_call) });
}

/// Loads the game for a new map.
fn renew_game(engine: Engine) {
    let mut game = GAME.lock().unwrap_or_else(PoisonError::into_inner);
    // The game counts on fresh globals, so the last map's copy goes first, and its tables with it.
    host::with(engine, Host::leave_map);
    *game = None;
    let path = Path::new(&engine.variable(c"fs_basepath")).join("baseoa").join(module_name());
    match load(&path) {
        Ok(loaded) => *game = Some(loaded),
        Err(cause) => engine.say(format_args!("error: cannot load {}: {cause}", path.display())),
    }
}

fn load(path: &Path) -> Result<Game, Box<dyn std::error::Error>> {
    // SAFETY: this is the library that the engine would have loaded, and these are the signatures
    // with which it would have called it. `main` is kept no longer than the library.
    unsafe {
        let library = Library::new(path)?;
        let main = *library.get::<GameMain>(b"vmMain")?;
        if std::ptr::fn_addr_eq(main, vm_main as GameMain) {
            return Err("that is this module, which belongs under fs_homepath".into());
        }
        library.get::<unsafe extern "C" fn(*const ())>(b"dllEntry")?(intercept as *const ());
        Ok(Game { main, _library: library })
    }
}

/// Every request of the engine's.
///
/// # Safety
/// The arguments must be what the game expects for `request`.
#[unsafe(export_name = "vmMain")]
#[rustfmt::skip]
unsafe extern "C" fn vm_main(
    request: c_int, a: c_int, b: c_int, c: c_int, d: c_int, e: c_int, f: c_int,
    g: c_int, h: c_int, i: c_int, j: c_int, k: c_int, l: c_int,
) -> isize {
    let Some(&engine) = ENGINE.get() else { return -1 };
    if request == request::INIT {
        renew_game(engine);
    }
    let main = GAME.try_lock().ok().and_then(|game| Some(game.as_ref()?.main));
    let Some(main) = main else {
        if request == request::INIT {
            engine.abandon_map(c"npcgrid: there is no game to play");
        }
        return 0;
    };
    // SAFETY: the game gets the engine's own arguments. Only its seed may differ.
    serve(engine, request, [a, b], |b| unsafe { main(request, a, b, c, d, e, f, g, h, i, j, k, l) })
}

/// Does the module's part of a request. `play` passes it on to the game, with a second argument.
fn serve(
    engine: Engine,
    request: i32,
    [time, second]: [i32; 2],
    play: impl Fn(i32) -> isize,
) -> isize {
    match request {
        request::INIT => play(host::with(engine, Host::enter_map).flatten().unwrap_or(second)),
        request::SHUTDOWN => {
            host::with(engine, Host::leave_map);
            play(second)
        }
        request::CONSOLE_COMMAND if console::is_addressed(engine) => {
            host::with(engine, console::execute);
            1
        }
        // A server with `bot_enable 0` has no bot frames.
        request::RUN_FRAME => {
            host::with(engine, Host::poll_commands);
            play(second)
        }
        request::BOT_FRAME => {
            // The commands are held until all are in, so that one tick steers by this frame's.
            host::with(engine, Host::begin_frame);
            let result = play(second);
            host::with(engine, |host| host.steer(time));
            while let Some((client, command)) = host::with(engine, Host::release).flatten() {
                engine.submit(client, command);
            }
            result
        }
        _ => play(second),
    }
}

/// Every call of the game's to the engine.
///
/// The game calls it as a variadic function, which stable Rust cannot define. On x86-64 and AArch64
/// Linux, variadic words are passed as fixed ones are. Like the engine, this takes sixteen words
/// however many were given, and those beyond the call's own mean nothing.
#[rustfmt::skip]
unsafe extern "C" fn intercept(
    number: isize, a: isize, b: isize, c: isize, d: isize, e: isize, f: isize, g: isize,
    h: isize, i: isize, j: isize, k: isize, l: isize, m: isize, n: isize, o: isize,
) -> isize {
    let Some(&engine) = ENGINE.get() else { return -1 };
    // The upper half of a word that was passed as an `int` is undefined.
    match number as i32 {
        call::LOCATE_GAME_DATA => {
            // SAFETY: the game keeps its tables where it says until it is unloaded, and the host
            // forgets them before that.
            let tables = unsafe { Tables::new((a as _, b as i32, c as i32), (d as _, e as i32)) };
            host::with(engine, |host| host.locate(tables));
        }
        call::USER_COMMAND => {
            // SAFETY: the second argument of this call points to a command.
            let command = unsafe { (b as *const Command).read_unaligned() };
            if host::with(engine, |host| host.hold(a as i32, command)) == Some(true) {
                return 0;
            }
        }
        _ => {}
    }
    // SAFETY: the engine gets the game's own call.
    unsafe { engine.system_call()(number, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o) }
}
