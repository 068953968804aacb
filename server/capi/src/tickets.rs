//! Inviting workers, and turning them away.

use std::ffi::c_char;
use std::time::UNIX_EPOCH;

use npcgrid::TicketStatus;

use crate::error::{Code, Result, guard};
use crate::handle::{Server, lock, seconds};
use crate::memory::{Growing, Out, OutList, chars, growing, text};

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
        let (mut game, invite, url) =
            unsafe { (lock(server)?, terms(invite, size)?, room_for_url(url, capacity)?) };
        url.set(chars(&game.server.invite(invite)?.to_string()));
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
        let (game, url) = unsafe { (lock(server)?, room_for_url(url, capacity)?) };
        url.set(chars(&game.server.public_url().map(|url| url.to_string()).unwrap_or_default()));
        Ok(())
    })
}

pub(crate) unsafe fn terms(from: *const Invite, size: usize) -> Result<npcgrid::Invite> {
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
pub(crate) unsafe fn room_for_url(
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
    /// Whether the referee or the operator has banned it.
    pub banned: bool,
    /// Zero.
    pub reserved: u8,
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
            reserved: 0,
        }
    }
}

/// Lists the tickets, oldest first. `size` is that of one.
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
        let (game, out) = unsafe {
            (lock(server)?, OutList::new("tickets", tickets, capacity, count)?.growing(size)?)
        };
        out.fill(game.server.tickets().iter().map(Ticket::from))
    })
}

/// Ends tickets for good, and disconnects their workers.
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
    unsafe { sanction(which, count, |which| Ok(lock(server)?.server.revoke(which)?)) }
}

/// Bans tickets, as the referee does. The arguments are those of `npcgrid_revoke`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_ban(
    server: *mut Server,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { sanction(which, count, |which| Ok(lock(server)?.server.ban(which)?)) }
}

/// Lifts bans. The arguments are those of `npcgrid_revoke`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_unban(
    server: *mut Server,
    which: *const c_char,
    count: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps the contract.
    unsafe { sanction(which, count, |which| Ok(lock(server)?.server.unban(which)?)) }
}

pub(crate) unsafe fn sanction(
    which: *const c_char,
    count: *mut usize,
    impose: impl FnOnce(&str) -> Result<usize>,
) -> i32 {
    guard(|| {
        // SAFETY: the contract is the same.
        let (which, out) = unsafe { (text("which", which)?, Out::optional("count", count)?) };
        let count = impose(which)?;
        out.inspect(|out| out.set(count));
        Ok(())
    })
}
