//! A realm's logs: one file for each subworld and format. `docs/reference/realm-logs.md` is the manual.

mod earlier;
mod event;
mod format;
mod header;
mod merge;
mod reading;
mod writing;

pub use self::earlier::set_aside;
pub use self::event::{Class, Entry, Event};
pub use self::format::{Format, MAX_SECONDS};
pub use self::header::Header;
pub use self::merge::merge;
pub use self::reading::{Extent, Logs};
pub use self::writing::{Folder, LogBuffer};
