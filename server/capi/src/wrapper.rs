//! Calls the exported functions as a C game does, for the simulator's `bench api`, which may not use
//! `unsafe`. Only the `wrapper` feature builds it.

use std::ffi::{CStr, CString};
use std::hint::black_box;
use std::io::{Error, Result};

use crate::{
    Changes, Goal, Order, Place, Server, Spawn, npcgrid_destroy, npcgrid_kind, npcgrid_last_error,
    npcgrid_orders, npcgrid_tick,
};

/// Owns a server's handle.
#[derive(Debug)]
pub struct SafeServer(*mut Server);

impl SafeServer {
    /// A handle on a server over any driver.
    pub fn new(server: npcgrid::Server) -> Self {
        Self(Server::wrap(server))
    }

    /// `npcgrid_kind`.
    pub fn kind(&self, name: &str) -> Result<u32> {
        let (name, mut kind) = (CString::new(name)?, 0);
        // SAFETY: the server lives as long as `self`, and the rest are locals.
        checked(unsafe { npcgrid_kind(self.0, name.as_ptr(), &mut kind) })?;
        Ok(kind)
    }

    /// `npcgrid_tick`, then `npcgrid_orders` into `room`.
    pub fn tick<'a>(
        &self,
        dt: f64,
        (spawns, updates, goals): (&[Spawn], &[Place], &[Goal]),
        room: &'a mut [Order],
    ) -> Result<&'a [Order]> {
        let changes = Changes {
            spawns: spawns.as_ptr(),
            spawn_count: spawns.len(),
            updates: updates.as_ptr(),
            update_count: updates.len(),
            goals: goals.as_ptr(),
            goal_count: goals.len(),
            ..Changes::default()
        };
        // Through pointers, so that nothing is inlined that a C compiler could not inline.
        let tick = black_box(npcgrid_tick as unsafe extern "C" fn(_, _, _, _) -> _);
        let orders = black_box(npcgrid_orders as unsafe extern "C" fn(_, _, _, _, _) -> _);
        let mut count = 0;
        // SAFETY: the server lives as long as `self`, and each list is a slice with its length.
        unsafe {
            checked(tick(self.0, dt, &raw const changes, size_of::<Changes>()))?;
            checked(orders(
                self.0,
                room.as_mut_ptr(),
                size_of::<Order>(),
                room.len(),
                &raw mut count,
            ))?;
        }
        Ok(&room[..count])
    }
}

impl Drop for SafeServer {
    fn drop(&mut self) {
        // SAFETY: `self` owns the server, and is not used again.
        unsafe { npcgrid_destroy(self.0) };
    }
}

fn checked(code: i32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    // SAFETY: the text is valid until this thread's next failure, and is copied before that.
    Err(Error::other(unsafe { CStr::from_ptr(npcgrid_last_error()) }.to_string_lossy()))
}
