//! What outlives a server: its key, its tickets and its bans. `docs/reference/file-formats.md` has the formats.

mod error;
mod folder;
mod identity;
mod invite;
mod journal;
mod lines;
mod listing;
mod record;
mod store;
mod table;
mod token;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use npcgrid_protocol::url::{JoinUrl, UrlParts};

pub use self::error::{StateError, TicketError};
pub(crate) use self::folder::Lock;
use self::folder::{Folder, IDENTITY, TICKETS};
pub(crate) use self::identity::Identity;
pub use self::invite::{Invite, check_terms};
use self::journal::Journal;
pub use self::listing::{TicketPage, TicketQuery, TicketStatus};
pub(crate) use self::record::{Id, Record};
pub(crate) use self::store::{Sanction, Store};
pub(crate) use self::table::Entry;
pub use self::token::Access;

/// The state folder of the `npcgrid-server` program, unless it is given another.
pub const DEFAULT_STATE_DIR: &str = "npcgrid-state";
/// Where `npcgrid-server` listens for workers, unless it is given another address.
pub const DEFAULT_LISTEN_ADDRESS: SocketAddr =
    SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 4433));

/// A folder that keeps a server's key, tickets and bans across restarts.
///
/// Any number of threads and processes may use one folder at once, beside the one server that runs
/// on it. A change is on disk when its call returns, and after an error nothing has changed.
///
/// ```
/// use npcgrid::{Invite, Server, Settings, StateDir};
/// # let folder = tempfile::tempdir()?;
///
/// let state = StateDir::open(&folder)?;
/// let server = Server::listen_with(&Settings::from_toml("")?, "127.0.0.1:0".parse()?, &state)?;
/// let url = state.invite(Invite::new("alice").player(7))?;
/// assert_eq!(server.tickets()[0].id, url.ticket_id());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct StateDir {
    folder: Folder,
    identity: Identity,
    store: Mutex<Store>,
}

impl StateDir {
    /// Opens the folder at `path`, or creates it with a new key and no tickets.
    ///
    /// A file that is missing, damaged or of a later format is refused and left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StateError> {
        let folder = Folder::create(path.as_ref())?;
        let identity = {
            let _lock = folder.lock()?;
            if folder.has(IDENTITY)? {
                Identity::load(&folder)?
            } else {
                // The key comes last, so that a folder that has one has had its tickets too.
                Journal::create(&folder)?;
                Identity::create(&folder)?
            }
        };
        let store = Mutex::new(Store::open(&folder, &identity)?);
        Ok(Self { folder, identity, store })
    }

    /// As [`open`](Self::open), but a folder that no server has used is an error, so that a
    /// misspelt path cannot pass for a server with no tickets.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self, StateError> {
        let path = path.as_ref();
        let has = |name| path.join(name).try_exists().map_err(StateError::file(path));
        if has(IDENTITY)? || has(TICKETS)? {
            Self::open(path)
        } else {
            Err(StateError::Missing(path.to_owned()))
        }
    }

    /// Mints a ticket, as [`Server::invite`](crate::Server::invite) does. A server that is running
    /// on the folder honours it at once.
    ///
    /// The URL has the address that the last server on the folder put in its own, or
    /// [`DEFAULT_LISTEN_ADDRESS`] if none has run.
    pub fn invite(&self, invite: impl Into<Invite>) -> Result<JoinUrl, TicketError> {
        let invite = invite.into();
        self.with_store(|store| {
            let ticket = store.invite(invite)?;
            let address = store.address().cloned().unwrap_or_else(|| DEFAULT_LISTEN_ADDRESS.into());
            Ok(JoinUrl::new(address, self.identity.certificate_hash(), ticket))
        })
    }

    /// The tickets, oldest first. Only a server can count their workers.
    pub fn tickets(&self) -> Result<Vec<TicketStatus>, StateError> {
        self.with_store(|store| store.catch_up().map(|()| store.tickets()))
    }

    /// One player's [`tickets`](Self::tickets), or a page of them.
    pub fn find_tickets(&self, query: &TicketQuery) -> Result<TicketPage, TicketError> {
        self.with_store(|store| {
            store.catch_up()?;
            store.find_tickets(query)
        })
    }

    /// As [`Server::revoke`](crate::Server::revoke). A running server follows within a second.
    pub fn revoke(&self, which: &str) -> Result<usize, TicketError> {
        self.with_store(|store| store.impose(Sanction::Revoke, which))
    }

    /// As [`Server::ban`](crate::Server::ban). A running server follows within a second.
    pub fn ban(&self, which: &str) -> Result<usize, TicketError> {
        self.with_store(|store| store.impose(Sanction::Ban, which))
    }

    /// As [`Server::unban`](crate::Server::unban). A running server honours it at once.
    pub fn unban(&self, which: &str) -> Result<usize, TicketError> {
        self.with_store(|store| store.impose(Sanction::Unban, which))
    }

    /// The folder's HTTP token for `access`, which is made when it is first asked for.
    ///
    /// They are the files `token` and `read-token`. Remove one to have a new one made.
    pub fn token(&self, access: Access) -> Result<String, StateError> {
        let _lock = self.folder.lock()?;
        token::load_or_create(&self.folder, access)
    }

    /// Takes the folder for a server, until the lock is dropped.
    pub(crate) fn occupy(&self) -> Result<(Lock, Identity, Store), StateError> {
        Ok((
            self.folder.occupy()?,
            self.identity.clone(),
            Store::open(&self.folder, &self.identity)?,
        ))
    }

    fn with_store<T>(&self, act: impl FnOnce(&mut Store) -> T) -> T {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let result = act(&mut store);
        // Only a server has anyone to tell of them.
        store.take_touched();
        result
    }
}

impl fmt::Debug for StateDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateDir").field("path", &self.folder.path()).finish_non_exhaustive()
    }
}
