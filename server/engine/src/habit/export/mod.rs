//! Habits as bytes for the game to keep: a [`player`]'s, or those that are [`shared`] by all.
//! `docs/reference/file-formats.md` has the formats.

pub(super) mod player;
pub(super) mod shared;

use npcgrid_protocol::mining::BREAK;
use npcgrid_protocol::wire::{self, WireError, require};
use npcgrid_protocol::{Blob, BlobHash};
use serde::Serialize;

use crate::error::InputError;
use crate::rules::{Move, PredictionRules};

/// Why habits could not be imported. What had been learned stays.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// The id is not a player's.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The bytes are something else.
    #[error("these are not habits that npcgrid exported")]
    Foreign,
    /// They are one player's where those of all players are wanted, or the reverse.
    #[error("one player's habits and shared habits cannot be imported in each other's place")]
    OtherSort,
    /// A later build exported them.
    #[error("the habits are in format {format}, and this build reads formats up to {latest}")]
    #[non_exhaustive]
    LaterFormat {
        /// The number in their header.
        format: u64,
        /// The last that this build knows.
        latest: u32,
    },
    /// They have been changed since they were exported.
    #[error("the habits are damaged: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// What is wrong with them.
        cause: String,
    },
    /// Their counts would mean something else under these settings.
    #[error("the habits were learned with `{setting}`, which the settings do not have")]
    #[non_exhaustive]
    OtherSettings {
        /// The key that differs, with the value that they were learned with.
        setting: String,
    },
}

impl From<WireError> for ImportError {
    fn from(error: WireError) -> Self {
        let cause =
            if let WireError::Invalid(fault) = error { fault } else { "a field cannot be read" };
        Self::Damaged { cause: cause.to_owned() }
    }
}

/// What stands round an export: a line that says what it is, its version, and at the end a checksum.
struct Envelope {
    magic: &'static [u8],
    version: u32,
    max_bytes: usize,
}

const PLAYER: Envelope = Envelope { magic: b"npcgrid habits\n", version: 3, max_bytes: 1 << 18 };
const SHARED: Envelope =
    Envelope { magic: b"npcgrid shared habits\n", version: 1, max_bytes: 1 << 23 };

impl Envelope {
    fn seal(&self, body: &impl Serialize) -> Vec<u8> {
        let mut bytes = [self.magic, &self.version.to_le_bytes()].concat();
        wire::encode(body, &mut bytes);
        wire::encode(&Blob::new(&bytes).hash(), &mut bytes);
        bytes
    }

    /// The version and the body.
    fn open<'a>(&self, bytes: &'a [u8]) -> Result<(u32, &'a [u8]), ImportError> {
        let Some(rest) = bytes.strip_prefix(self.magic) else {
            let is_ours = [PLAYER, SHARED].iter().any(|it| bytes.starts_with(it.magic));
            return Err(if is_ours { ImportError::OtherSort } else { ImportError::Foreign });
        };
        let cut_short = || WireError::Invalid("they are cut short");
        let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let version = u32::from_le_bytes(*version);
        if !(1..=self.version).contains(&version) {
            return Err(ImportError::LaterFormat { format: version.into(), latest: self.version });
        }
        require(bytes.len() <= self.max_bytes, "they are too long")?;
        let (body, sum) =
            rest.split_last_chunk::<{ size_of::<BlobHash>() }>().ok_or_else(cut_short)?;
        let due = Blob::new(&bytes[..bytes.len() - sum.len()]).hash();
        require(wire::decode(sum, sum.len()) == Ok(due), "their checksum is wrong")?;
        Ok((version, body))
    }
}

fn check_names(names: &[&str]) -> Result<(), WireError> {
    require(names.len() <= BREAK.into(), "there are too many moves")?;
    let is_new = |at: usize| !names[..at].iter().any(|it| it.eq_ignore_ascii_case(names[at]));
    require((0..names.len()).all(is_new), "a move is listed twice")
}

/// From a place among checked `names` to that of the same move in the settings, if they have it.
fn renumbering(rules: &PredictionRules, names: &[&str]) -> impl Fn(u8) -> Option<u8> + use<> {
    let moves = Vec::from_iter(names.iter().map(|name| rules.move_named(name).map(Move::index)));
    move |symbol| if symbol == BREAK { Some(BREAK) } else { moves[usize::from(symbol)] }
}
