//! The engine's services that the module itself uses.

use std::ffi::{CStr, CString};
use std::fmt::Display;

use crate::collision::{CollisionModel, Hit};
use crate::command::Command;
use crate::geometry::Point;

pub type SystemCall = unsafe extern "C" fn(isize, ...) -> isize;

/// The numbers of the engine's calls.
pub mod call {
    pub const PRINT: i32 = 0;
    pub const ERROR: i32 = 1;
    pub const READ_VARIABLE: i32 = 7;
    pub const READ_ARGUMENT: i32 = 9;
    pub const LOCATE_GAME_DATA: i32 = 15;
    pub const READ_USER_INFO: i32 = 20;
    pub const TRACE: i32 = 24;
    pub const USER_COMMAND: i32 = 211;
}

/// The longest string that the engine hands over.
const TEXT_BYTES: usize = 1024;
/// The number that stands for no entity.
pub const NO_ENTITY: i32 = 1023;

/// What a trace found, as the engine lays it out.
#[derive(Default)]
#[repr(C)]
struct Trace {
    is_all_solid: i32,
    starts_solid: i32,
    fraction: f32,
    end: [f32; 3],
    normal: [f32; 3],
    plane_and_surface: [i32; 3],
    contents: u32,
    entity: i32,
}

/// The engine. It may be called on the server's main thread alone.
#[derive(Debug, Clone, Copy)]
pub struct Engine(SystemCall);

impl Engine {
    /// # Safety
    /// `system_call` must be the engine's.
    pub unsafe fn new(system_call: SystemCall) -> Self {
        Self(system_call)
    }

    pub fn system_call(self) -> SystemCall {
        self.0
    }

    /// Prints one line on the console.
    pub fn say(self, line: impl Display) {
        let line =
            CString::new(format!("npcgrid: {line}\n").replace('\0', " ")).unwrap_or_default();
        // SAFETY: the call takes one C string.
        unsafe { self.0(call::PRINT as isize, line.as_ptr()) };
    }

    /// Ends the map with an error. The engine leaves by `longjmp`.
    pub fn abandon_map(self, cause: &'static CStr) {
        // SAFETY: the call takes one C string.
        unsafe { self.0(call::ERROR as isize, cause.as_ptr()) };
    }

    /// A console variable, which is empty if it is not set.
    pub fn variable(self, name: &CStr) -> String {
        // SAFETY: the call takes a C string first.
        unsafe { self.read(call::READ_VARIABLE, name.as_ptr() as isize) }
    }

    /// A word of the console command that is being run, which is empty past the last.
    pub fn argument(self, index: u8) -> String {
        // SAFETY: the call takes any number first.
        unsafe { self.read(call::READ_ARGUMENT, index.into()) }
    }

    /// A client's `\key\value` pairs, which are empty unless it is connected.
    pub fn user_info(self, client: u8) -> String {
        // SAFETY: the call takes a client's number first, and checks it.
        unsafe { self.read(call::READ_USER_INFO, client.into()) }
    }

    /// # Safety
    /// The call must take `subject`, a buffer and its length.
    unsafe fn read(self, number: i32, subject: isize) -> String {
        let mut buffer = [0_u8; TEXT_BYTES];
        // SAFETY: the caller vouches for the call, and the buffer is as long as it is said to be.
        unsafe { self.0(number as isize, subject, buffer.as_mut_ptr(), TEXT_BYTES) };
        CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Gives a bot's command to the engine, which calls back into the game with it.
    pub fn submit(self, client: u8, mut command: Command) {
        // SAFETY: the call takes a client's number and a command, which it copies.
        unsafe { self.0(call::USER_COMMAND as isize, isize::from(client), &raw mut command) };
    }
}

impl CollisionModel for Engine {
    fn sweep(&self, from: Point, to: Point, [low, high]: [Point; 2], stops: u32) -> Option<Hit> {
        let [from, low, high, to] = [from, low, high, to].map(|point| point.map(|it| it as f32));
        let mut trace = Trace::default();
        // SAFETY: the call takes a result to fill, four vectors, an entity to ignore and a mask.
        unsafe {
            self.0(
                call::TRACE as isize,
                &raw mut trace,
                from.as_ptr(),
                low.as_ptr(),
                high.as_ptr(),
                to.as_ptr(),
                NO_ENTITY as isize,
                stops as isize,
            );
        }
        (trace.fraction < 1.0 || trace.starts_solid != 0)
            .then_some(Hit { normal_z: trace.normal[2].into(), contents: trace.contents })
    }
}
