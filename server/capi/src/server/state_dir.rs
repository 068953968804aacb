//! A state folder without its server: for a login service, or a thread that may wait for the disk.

use std::ffi::c_char;
use std::ptr;

use super::tickets::{
    Invite, Ticket, TicketQuery, change_tickets, read_invite, read_query, url_buffer,
};
use crate::error::{Code, Result, guard};
use crate::memory::{Out, OutList, chars, check, free, text, write_text};

/// A folder that keeps a server's key, tokens, tickets and bans. Calls on it never hold up a tick.
#[derive(Debug)]
pub struct StateDir(npcgrid::StateDir);

unsafe fn folder<'a>(state: *const StateDir) -> Result<&'a npcgrid::StateDir> {
    check("state", state)?;
    // SAFETY: it is aligned and not null, so by the contract it is open for the length of the call.
    Ok(unsafe { &(*state).0 })
}

/// Opens or creates a state folder, on which a server may be running. On failure `*state` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_open(
    path: *const c_char,
    state: *mut *mut StateDir,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let state = unsafe { Out::new("state", state)? };
        state.set(ptr::null_mut());
        // SAFETY: as above.
        let folder = npcgrid::StateDir::open(unsafe { text("path", path)? })?;
        state.set(Box::into_raw(Box::new(StateDir(folder))));
        Ok(())
    })
}

/// Frees `state`. Null is allowed. No other call on it may be under way, or come later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_close(state: *mut StateDir) {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { free("state", state) });
}

/// What the holder of an HTTP token may do.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Access {
    /// Drive the game of an `npcgrid-server`, and mint and end its tickets.
    Full = 0,
    /// See the dashboard, the status and the metrics. This is the one for `npcgrid_monitor`.
    ReadOnly = 1,
}

/// Gives the folder's HTTP token for an `NpcgridAccess`, and makes it if there is none yet.
///
/// 513 bytes hold any token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_token(
    state: *mut StateDir,
    access: u32,
    token: *mut c_char,
    capacity: usize,
) -> i32 {
    const FULL: u32 = Access::Full as u32;
    const READ_ONLY: u32 = Access::ReadOnly as u32;
    guard(|| {
        let access = match access {
            FULL => npcgrid::Access::Full,
            READ_ONLY => npcgrid::Access::ReadOnly,
            _ => {
                let cause = format_args!("`access` is {access}, which is no NpcgridAccess");
                return Err(Code::Argument.because(cause));
            }
        };
        // SAFETY: the caller keeps the contract.
        unsafe { write_text("token", &folder(state)?.token(access)?, token, capacity) }
    })
}

/// As `npcgrid_invite`. The URL has the address of the last server that ran on the folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_invite(
    state: *mut StateDir,
    invite: *const Invite,
    size: usize,
    url: *mut c_char,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (state, invite, url) =
            unsafe { (folder(state)?, read_invite(invite, size)?, url_buffer(url, capacity)?) };
        url.set(chars(&state.invite(invite)?.to_string()));
        Ok(())
    })
}

/// As `npcgrid_tickets`, but it counts no workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_tickets(
    state: *mut StateDir,
    tickets: *mut Ticket,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (state, out) = unsafe {
            (folder(state)?, OutList::growing("tickets", tickets, size, capacity, count)?)
        };
        out.fill(state.tickets()?.iter().map(Ticket::from))
    })
}

/// As `npcgrid_find_tickets`, but it counts no workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_find_tickets(
    state: *mut StateDir,
    query: *const TicketQuery,
    query_size: usize,
    tickets: *mut Ticket,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (state, query, out) = unsafe {
            let out = OutList::growing("tickets", tickets, size, capacity, count)?;
            (folder(state)?, read_query(query, query_size, capacity)?, out)
        };
        out.fill(state.find_tickets(&query)?.tickets.iter().map(Ticket::from))
    })
}

/// As `npcgrid_revoke`. A running server follows within a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_revoke(
    state: *mut StateDir,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(folder(state)?.revoke(which)?)) }
}

/// As `npcgrid_ban`. A running server follows within a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_ban(
    state: *mut StateDir,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(folder(state)?.ban(which)?)) }
}

/// As `npcgrid_unban`. A running server honours it at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_state_dir_unban(
    state: *mut StateDir,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(folder(state)?.unban(which)?)) }
}
