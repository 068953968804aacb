//! What the tests share.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr;

use npcgrid_capi::*;

pub const SETTINGS: &CStr = c"
tags = ['lit', 'wet']
kinds.wolf = { role = 'npc', leash = 30 }
kinds.orc.bindings = true
kinds.deer.pack = { join_chance = 1, leave_chance = 0 }
kinds.hero.role = 'player'
prediction.moves = ['jab', 'hook', 'kick']
influence = [{ on = 'wolf', from = 'hero', weight = 20 }]
";

pub type Outcome<T = ()> = Result<T, (i32, String)>;

#[derive(Debug)]
pub struct Handle(pub *mut Server);

impl Handle {
    pub fn create(options: &Options) -> Outcome<Self> {
        let mut server = ptr::dangling_mut();
        let outcome = call!(npcgrid_create(options, size_of::<Options>(), &mut server));
        assert_eq!(server.is_null(), outcome.is_err());
        outcome.map(|()| Self(server))
    }

    /// A server that listens, with its state in `folder`.
    pub fn in_folder(folder: &Path) -> Outcome<Self> {
        Self::create(&Options { state_dir: c_path(folder).as_ptr(), ..listening() })
    }

    pub fn lockstep() -> Self {
        Self::create(&options(Driver::Lockstep)).unwrap()
    }

    /// Adds wolves 1 and 2, and the hero 3 that draws them.
    pub fn populated(self) -> Self {
        let spawns = [(1, c"wolf"), (2, c"wolf"), (3, c"hero")].map(|(id, name)| Spawn {
            id,
            position: [4.0 * id as f64, 0.5],
            kind: self.kind(name),
            layer: 0,
        });
        let changes = Changes { spawns: spawns.as_ptr(), spawn_count: 3, ..Changes::default() };
        self.tick(&changes).unwrap();
        self
    }

    pub fn kind(&self, name: &CStr) -> u32 {
        one(|kind, _| call!(npcgrid_kind(self.0, name.as_ptr(), kind)))
    }

    pub fn tick(&self, changes: &Changes) -> Outcome<Vec<Order>> {
        call!(npcgrid_tick(self.0, 0.05, changes, size_of::<Changes>()))?;
        Ok(self.orders())
    }

    pub fn orders(&self) -> Vec<Order> {
        list(|to, room, count| call!(npcgrid_orders(self.0, to, size_of::<Order>(), room, count)))
    }

    pub fn activity(&self) -> Activity {
        one(|to, size| call!(npcgrid_activity(self.0, to, size)))
    }

    pub fn status(&self) -> Status {
        one(|to, size| call!(npcgrid_status(self.0, to, size)))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: it came from `npcgrid_create`, and is not used again.
        unsafe { npcgrid_destroy(self.0) };
    }
}

/// [`SETTINGS`], for the same game in Rust.
pub fn settings() -> npcgrid::Settings {
    npcgrid::Settings::from_toml(SETTINGS.to_str().unwrap()).unwrap()
}

pub fn options(driver: Driver) -> Options {
    let defaults = one(|to, size| call!(npcgrid_default_options(to, size)));
    Options { settings: SETTINGS.as_ptr(), driver: driver as u32, ..defaults }
}

pub fn listening() -> Options {
    Options { listen: c"127.0.0.1:0".as_ptr(), ..options(Driver::Listen) }
}

pub fn named(name: &CStr) -> Invite {
    Invite { name: name.as_ptr(), ..Invite::default() }
}

pub fn one<T>(get: impl FnOnce(*mut T, usize) -> Outcome) -> T {
    let mut value = std::mem::MaybeUninit::uninit();
    get(value.as_mut_ptr(), size_of::<T>()).unwrap();
    // SAFETY: the call succeeded, so it wrote the whole struct.
    unsafe { value.assume_init() }
}

/// Starts with no room at all, and makes as much as it is told to.
pub fn list<T>(get: impl Fn(*mut T, usize, *mut usize) -> Outcome) -> Vec<T> {
    let (mut items, mut count) = (Vec::new(), 0);
    while let Err(failure) = get(items.as_mut_ptr(), items.capacity(), &mut count) {
        assert_eq!(failure.0, Code::Capacity as i32, "{}", failure.1);
        items.reserve_exact(count);
    }
    // SAFETY: the call succeeded, so it wrote this many.
    unsafe { items.set_len(count) };
    items
}

pub fn string(chars: &[c_char]) -> String {
    let bytes: Vec<u8> = chars.iter().map(|char| char.to_ne_bytes()[0]).collect();
    CStr::from_bytes_until_nul(&bytes).unwrap().to_str().unwrap().to_owned()
}

pub fn c_path(path: &Path) -> CString {
    CString::new(path.to_str().unwrap()).unwrap()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Outcome<T>, code: Code, cause: &str) {
    let (found, message) = outcome.unwrap_err();
    assert!(found == code as i32 && message.contains(cause), "{found}: {message}");
}

/// `npcgrid_last_error`.
pub fn last_error() -> String {
    // SAFETY: the text is valid until this thread's next failure, and is copied before that.
    let text = unsafe { std::ffi::CStr::from_ptr(npcgrid_capi::npcgrid_last_error()) };
    text.to_string_lossy().into_owned()
}
