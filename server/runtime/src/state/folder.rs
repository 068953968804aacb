//! The folder itself: private files, atomic replacement, and locks between processes.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::StateError;
use crate::size_limit::WithinLimit;

pub(super) const IDENTITY: &str = "identity";
pub(super) const TICKETS: &str = "tickets";
pub(super) const TOKEN: &str = "token";
pub(super) const READ_TOKEN: &str = "read-token";
/// Held for each reading or change.
const CHANGE_LOCK: &str = "change.lock";
/// Held for as long as a server runs.
const SERVER_LOCK: &str = "server.lock";
/// A file's next contents, until they are whole.
const DRAFT: &str = "npcgrid.draft";

const CHANGE_PATIENCE: Duration = Duration::from_secs(10);
/// A change takes far less, unless its process has stalled.
const READ_PATIENCE: Duration = Duration::from_millis(250);
/// Long enough for a server that has just been killed to be gone.
const SERVER_PATIENCE: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Debug, Clone)]
pub(super) struct Folder(PathBuf);

/// Held until it is dropped, or its process ends in any way.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that the game has forked shares the descriptor.
        let _ = self.0.unlock();
    }
}

impl Folder {
    /// Makes the folder if there is none, and closes it to other users.
    pub fn create(path: &Path) -> Result<Self, StateError> {
        // A game may change its working directory.
        let folder = Self(path::absolute(path).map_err(StateError::file(path))?);
        if folder.0.is_file() {
            return Err(StateError::file(path)(io::ErrorKind::NotADirectory.into()));
        }
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        builder.mode(0o700);
        builder.recursive(true).create(&folder.0).map_err(StateError::file(path))?;
        #[cfg(unix)]
        if let Err(error) = folder.make_private() {
            tracing::warn!(?path, %error, "cannot close the state folder to other users");
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn has(&self, name: &str) -> Result<bool, StateError> {
        let path = self.file(name);
        path.try_exists().map_err(StateError::file(&path))
    }

    /// Waits for a turn at the files.
    pub fn lock(&self) -> Result<Lock, StateError> {
        let lock = self.try_lock(CHANGE_LOCK, CHANGE_PATIENCE)?;
        lock.ok_or_else(|| StateError::Busy(self.file(CHANGE_LOCK)))
    }

    /// Waits a moment for any change to end. `None` if it does not.
    pub fn lock_to_read(&self) -> Result<Option<Lock>, StateError> {
        self.try_lock(CHANGE_LOCK, READ_PATIENCE)
    }

    /// Keeps every other server out.
    pub fn occupy(&self) -> Result<Lock, StateError> {
        let lock = self.try_lock(SERVER_LOCK, SERVER_PATIENCE)?;
        lock.ok_or_else(|| StateError::InUse(self.0.clone()))
    }

    /// Gives a file new contents: all of them or none, whenever the process or the machine stops.
    /// The caller holds the [`lock`](Self::lock).
    pub fn replace(&self, name: &str, contents: &str) -> Result<(), StateError> {
        let (draft, path) = (self.file(DRAFT), self.file(name));
        let write = || {
            let file = self.create_file(&draft)?;
            WithinLimit(&file).write_all(contents.as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            #[cfg(unix)]
            File::open(&self.0)?.sync_all()?;
            Ok(())
        };
        // A process that was killed may have left one.
        let _ = fs::remove_file(&draft);
        write().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(StateError::file(&path))
    }

    /// The system's own wait has no limit, and a suspended command must not hang a game.
    fn try_lock(&self, name: &str, patience: Duration) -> Result<Option<Lock>, StateError> {
        let (path, start) = (self.file(name), Instant::now());
        let open = || OpenOptions::new().write(true).open(&path);
        let file = open().or_else(|_| match self.create_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => open(),
            created => created,
        });
        let file = file.map_err(StateError::file(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Lock(file))),
                Err(TryLockError::Error(cause)) => return Err(StateError::File { path, cause }),
                Err(TryLockError::WouldBlock) if start.elapsed() > patience => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::sleep(RETRY_INTERVAL),
            }
        }
    }

    fn create_file(&self, path: &Path) -> io::Result<File> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        options.mode(0o600);
        let file = options.write(true).create_new(true).open(path)?;
        // A command run under sudo must not lock the server's own user out. For anyone but root
        // this does nothing, or fails.
        #[cfg(unix)]
        let _ = fchown(&file, Some(fs::metadata(&self.0)?.uid()), None);
        Ok(file)
    }

    /// Undoes what `mkdir`, or a restore from a backup, has left open. A folder that holds other
    /// things too, such as a home folder, keeps its mode.
    #[cfg(unix)]
    fn make_private(&self) -> io::Result<()> {
        const FILES: [&str; 7] =
            [IDENTITY, TICKETS, TOKEN, READ_TOKEN, CHANGE_LOCK, SERVER_LOCK, DRAFT];
        let restrict = |path: &Path, mode: u32| match fs::metadata(path) {
            Ok(metadata) if metadata.mode() & 0o077 != 0 => {
                fs::set_permissions(path, fs::Permissions::from_mode(mode))
            }
            _ => Ok(()),
        };
        FILES.iter().try_for_each(|name| restrict(&self.file(name), 0o600))?;
        let is_ours = |entry: fs::DirEntry| FILES.iter().any(|name| entry.file_name() == *name);
        if fs::read_dir(&self.0)?.flatten().all(is_ours) {
            restrict(&self.0, 0o700)?;
        }
        Ok(())
    }
}
