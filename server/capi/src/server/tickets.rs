//! Inviting workers, and turning them away. No call here holds up a tick on another thread.

use std::ffi::c_char;
use std::num::NonZeroUsize;
use std::time::UNIX_EPOCH;

use npcgrid::TicketStatus;

use super::handle::{Server, seconds, tickets_of};
use crate::error::{Code, Result, guard};
use crate::memory::{Growing, Out, OutList, chars, growing, optional_text, text, unused};

/// The room that a call needs for its text.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Capacity {
    /// The bytes of any join URL, with its zero.
    Url = 512,
}

const URL_BYTES: usize = Capacity::Url as usize;

/// The terms of a ticket. It can grow.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Invite {
    /// 1 to 64 characters. Several tickets may share one.
    pub name: *const c_char,
    /// Not zero if its workers' advice needs no second opinion.
    pub trusted: u32,
    /// Not zero if `player` is set.
    pub has_player: u32,
    /// The game's id for the player whose machine will run the worker.
    pub player: u64,
    /// The seconds until the ticket ends, or zero for never.
    pub expires_in: f64,
}

// SAFETY: it holds only numbers and a raw pointer.
unsafe impl Growing for Invite {}

/// Mints a ticket, and writes the URL with which a worker joins. The URL is a secret.
/// A player who is banned is refused.
///
/// `capacity` is the size of `url`, and must be at least `NPCGRID_CAPACITY_URL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_invite(
    server: *mut Server,
    invite: *const Invite,
    size: usize,
    url: *mut c_char,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (handle, invite, url) = unsafe {
            (tickets_of(server)?, read_invite(invite, size)?, url_buffer(url, capacity)?)
        };
        url.set(chars(&handle.invite(invite)?.to_string()));
        Ok(())
    })
}

/// Writes the URL with which anyone may join, which is empty unless the settings have
/// `open_joining`.
///
/// `capacity` is the size of `url`, and must be at least `NPCGRID_CAPACITY_URL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_public_url(
    server: *mut Server,
    url: *mut c_char,
    capacity: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (handle, url) = unsafe { (tickets_of(server)?, url_buffer(url, capacity)?) };
        url.set(chars(&handle.public_url().map(|url| url.to_string()).unwrap_or_default()));
        Ok(())
    })
}

pub(crate) unsafe fn read_invite(from: *const Invite, size: usize) -> Result<npcgrid::Invite> {
    // SAFETY: the contract is the same.
    let Invite { name, trusted, has_player, player, expires_in } =
        unsafe { growing("invite", from, size)? };
    // SAFETY: the contract covers the name too.
    let mut invite = npcgrid::Invite::new(unsafe { text("name", name)? }).trusted(trusted != 0);
    if has_player != 0 {
        invite = invite.player(player);
    }
    if expires_in != 0.0 {
        invite = invite.expires_in(seconds("expires_in", expires_in)?);
    }
    Ok(invite)
}

/// Checked before the ticket is minted, since its URL cannot be asked for again.
pub(crate) unsafe fn url_buffer(
    url: *mut c_char,
    capacity: usize,
) -> Result<Out<[c_char; URL_BYTES]>> {
    if capacity < URL_BYTES {
        let cause = format_args!("`url` has room for {capacity} bytes, and needs {URL_BYTES}");
        return Err(Code::Capacity.because(cause));
    }
    // SAFETY: by the contract it has `capacity` bytes, which is enough.
    unsafe { Out::new("url", url.cast()) }
}

/// One ticket, without its secret. It can grow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Ticket {
    /// 16 hexadecimal digits.
    pub id: [c_char; 24],
    /// The name that it was minted for.
    pub name: [c_char; 264],
    /// The game's id for its player, if `has_player`.
    pub player: u64,
    /// When it ends, in seconds since 1970, or -1 for never.
    pub expires: f64,
    /// How many workers are connected with it.
    pub workers: u32,
    /// Whether it names a player.
    pub has_player: bool,
    /// Whether its workers' advice needs no second opinion.
    pub trusted: bool,
    /// Whether the referee or the operator has banned it, or another ticket of its player.
    pub banned: bool,
    /// Whether it was revoked or has expired, and is listed only for its ban.
    pub ended: bool,
}

impl From<&TicketStatus> for Ticket {
    fn from(ticket: &TicketStatus) -> Self {
        Self {
            id: chars(&ticket.id),
            name: chars(&ticket.name),
            player: ticket.player.unwrap_or(0),
            expires: ticket.expires.map_or(-1.0, |time| {
                time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
            }),
            workers: ticket.workers as u32,
            has_player: ticket.player.is_some(),
            trusted: ticket.trusted,
            banned: ticket.banned,
            ended: ticket.ended,
        }
    }
}

/// Lists the valid tickets and all bans, oldest first. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_tickets(
    server: *mut Server,
    tickets: *mut Ticket,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (handle, out) = unsafe {
            (tickets_of(server)?, OutList::growing("tickets", tickets, size, capacity, count)?)
        };
        out.fill(handle.tickets().iter().map(Ticket::from))
    })
}

/// Which tickets to list. It can grow, and zero means all of them.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct TicketQuery {
    /// Null, or a ticket's id, for those that were minted after it.
    pub after: *const c_char,
    /// The game's id for a player, for their tickets alone.
    pub player: u64,
    /// Not zero if `player` is set.
    pub has_player: u32,
    /// Zero.
    pub reserved: u32,
}

// SAFETY: it holds only numbers and a raw pointer.
unsafe impl Growing for TicketQuery {}

/// Lists a page of at most `capacity` tickets, oldest first. `size` is that of one.
///
/// While a page is full, ask again with its last ticket's id in `after`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_find_tickets(
    server: *mut Server,
    query: *const TicketQuery,
    query_size: usize,
    tickets: *mut Ticket,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (handle, query, out) = unsafe {
            let out = OutList::growing("tickets", tickets, size, capacity, count)?;
            (tickets_of(server)?, read_query(query, query_size, capacity)?, out)
        };
        out.fill(handle.find_tickets(&query)?.tickets.iter().map(Ticket::from))
    })
}

pub(crate) unsafe fn read_query(
    from: *const TicketQuery,
    size: usize,
    capacity: usize,
) -> Result<npcgrid::TicketQuery> {
    // SAFETY: the contract is the same.
    let TicketQuery { after, player, has_player, reserved } =
        unsafe { growing("query", from, size)? };
    unused("query", reserved == 0)?;
    let limit = NonZeroUsize::new(capacity)
        .ok_or_else(|| Code::Capacity.because("`tickets` needs room for at least one"))?;
    let mut query = npcgrid::TicketQuery::default().limit(limit);
    if has_player != 0 {
        query = query.player(player);
    }
    // SAFETY: the contract covers the id too.
    if let Some(id) = unsafe { optional_text("after", after)? } {
        query = query.after(id);
    }
    Ok(query)
}

/// Ends tickets for good, and disconnects their workers. A ban on them stays.
///
/// `which` is one ticket's id or join URL, or else a name, for all of its tickets. It is a failure
/// if there is none. `count`, which may be null, is told how many there were.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_revoke(
    server: *mut Server,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(tickets_of(server)?.revoke(which)?)) }
}

/// Bans tickets and their players, as the referee does. The arguments are those of `npcgrid_revoke`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_ban(
    server: *mut Server,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(tickets_of(server)?.ban(which)?)) }
}

/// Lifts bans. The arguments are those of `npcgrid_revoke`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_unban(
    server: *mut Server,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { change_tickets(which, count, |which| Ok(tickets_of(server)?.unban(which)?)) }
}

pub(crate) unsafe fn change_tickets(
    which: *const c_char,
    count: *mut usize,
    change: impl FnOnce(&str) -> Result<usize>,
) -> i32 {
    guard(|| {
        // SAFETY: the contract is the same.
        let (which, out) = unsafe { (text("which", which)?, Out::optional("count", count)?) };
        let count = change(which)?;
        out.inspect(|out| out.set(count));
        Ok(())
    })
}
