//! Mints tickets. The console is logged, and `rcon` is plain text, so a join URL goes to a file.

use std::error::Error;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use npcgrid::{Invite, TicketHandle};
use tempfile::NamedTempFile;

/// Returns the path of a new file in the `state` folder, which only the server's user can read.
pub fn mint(
    tickets: &TicketHandle,
    state: &Path,
    invite: Invite,
) -> Result<PathBuf, Box<dyn Error + Send + Sync>> {
    let folder = state.join("invitations");
    let fault = |cause| format!("cannot write a file in {}: {cause}", folder.display());
    let mut file =
        fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder)).map_err(fault)?;
    let url = tickets.invite(invite)?;
    let path = folder.join(format!("{}.url", url.ticket_id()));
    if let Err(cause) = writeln!(file, "{url}").and_then(|()| Ok(file.persist(&path)?)) {
        tickets.revoke(&url.ticket_id())?;
        return Err(fault(cause).into());
    }
    Ok(path)
}
