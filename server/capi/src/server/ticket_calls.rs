//! Calls about tickets for a game with one thread: it starts them, and polls for their results.

use std::ffi::c_char;

use npcgrid::{TicketError, TicketHandle};

use super::handle::{Server, queue_of, tickets_of};
use super::ticket_queue::Reply;
use super::tickets::{Invite, Ticket, TicketQuery, read_invite, read_query};
use crate::error::{Result, guard};
use crate::memory::{Out, OutList, chars, text};

unsafe fn start(
    server: *const Server,
    call: *mut u64,
    work: impl FnOnce(&TicketHandle) -> Result<Reply> + Send + 'static,
) -> Result {
    // SAFETY: the contract is the same.
    let (queue, tickets, call) =
        unsafe { (queue_of(server)?, tickets_of(server)?.clone(), Out::optional("call", call)?) };
    let number = queue.start(move || work(&tickets))?;
    call.inspect(|call| call.set(number));
    Ok(())
}

/// Starts an `npcgrid_invite` and returns at once. `npcgrid_poll_ticket_call` gives its result.
///
/// Started calls run in order, on a thread of the server's. `call`, which may be null, is told the
/// call's number, which counts from 1. While 1,024 results are yet to be polled, a start fails with
/// `NPCGRID_CODE_CAPACITY`. A start that fails has no result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_start_invite(
    server: *mut Server,
    invite: *const Invite,
    size: usize,
    call: *mut u64,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe {
        let invite = read_invite(invite, size)?;
        start(server, call, |tickets| {
            Ok(Reply { url: tickets.invite(invite)?.to_string(), count: 1, page: Vec::new() })
        })
    })
}

/// Starts an `npcgrid_find_tickets` for at most `capacity` tickets. See `npcgrid_start_invite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_start_find_tickets(
    server: *mut Server,
    query: *const TicketQuery,
    size: usize,
    capacity: usize,
    call: *mut u64,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe {
        let query = read_query(query, size, capacity)?;
        start(server, call, move |tickets| {
            let page = tickets.find_tickets(&query)?.tickets;
            Ok(Reply { url: String::new(), count: page.len(), page })
        })
    })
}

/// Starts an `npcgrid_revoke`. See `npcgrid_start_invite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_start_revoke(
    server: *mut Server,
    which: *const c_char,
    call: *mut u64,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { start_change(server, which, call, TicketHandle::revoke) }
}

/// Starts an `npcgrid_ban`. See `npcgrid_start_invite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_start_ban(
    server: *mut Server,
    which: *const c_char,
    call: *mut u64,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { start_change(server, which, call, TicketHandle::ban) }
}

/// Starts an `npcgrid_unban`. See `npcgrid_start_invite`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_start_unban(
    server: *mut Server,
    which: *const c_char,
    call: *mut u64,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { start_change(server, which, call, TicketHandle::unban) }
}

unsafe fn start_change(
    server: *const Server,
    which: *const c_char,
    call: *mut u64,
    change: fn(&TicketHandle, &str) -> std::result::Result<usize, TicketError>,
) -> i32 {
    // SAFETY: the contract is the same.
    guard(|| unsafe {
        let which = text("which", which)?.to_owned();
        start(server, call, move |tickets| {
            Ok(Reply { count: change(tickets, &which)?, ..Reply::default() })
        })
    })
}

/// What came of a started call. It can grow.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct TicketResult {
    /// The call's number, or zero if no result was taken.
    pub call: u64,
    /// How many tickets it minted, found, revoked, banned or unbanned.
    pub count: usize,
    /// The secret join URL of an invitation. Otherwise it is empty.
    pub url: [c_char; 512],
}

/// Takes the result of the oldest started call, if that has finished. It never waits.
///
/// If `result->call` is not zero, the code and `npcgrid_last_error` are that call's own. A page goes
/// to `tickets`, and `ticket_size` is that of one. If it does not fit, it is kept for the next poll,
/// the code is `NPCGRID_CODE_CAPACITY`, and `result->count` is the room that it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_poll_ticket_call(
    server: *mut Server,
    result: *mut TicketResult,
    size: usize,
    tickets: *mut Ticket,
    ticket_size: usize,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let out = unsafe { Out::growing("result", result, size)? };
        let set = |call, count, url: &str| out.set(TicketResult { call, count, url: chars(url) });
        set(0, 0, "");
        let mut length = 0;
        // SAFETY: as above, and `length` outlives the list.
        let (queue, list) = unsafe {
            let list =
                OutList::growing("tickets", tickets, ticket_size, capacity, &raw mut length)?;
            (queue_of(server)?, list)
        };
        let copy_page = |Reply { page, .. }: &Reply| {
            list.fill(page.iter().map(Ticket::from)).inspect_err(|_| set(0, page.len(), ""))
        };
        if let Some((call, reply)) = queue.poll(copy_page)? {
            let Reply { url, count, .. } = reply.inspect_err(|_| set(call, 0, ""))?;
            set(call, count, &url);
        }
        Ok(())
    })
}

/// Waits until every call that was started before it has finished, and so can be polled.
///
/// `npcgrid_destroy` lets them finish too, but their results are then lost, join URLs included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_wait_for_ticket_calls(server: *mut Server) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { queue_of(server)? }.wait())
}
