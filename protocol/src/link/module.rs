//! The messages that bring a module to a worker, and run its jobs.
//!
//! Each has a stream of its own, as a built-in job does, and begins with [`JobKind::MODULE`]. The
//! server offers a module, sends whichever bytes the worker wants in pieces, and has it installed.

use serde::{Deserialize, Serialize};

use crate::JobKind;
use crate::module::{Limits, Manifest, ModuleId, Trap};
use crate::wire::{self, Packed, WireError, require};

/// The most bytes in one piece of a module.
pub const PIECE_BYTES: usize = 64 << 10;
/// The most pieces that a server has unanswered on one connection.
pub const MAX_OPEN_PIECES: usize = 4;
/// The most jobs of modules that a server gives a worker, beyond one for each of its threads.
pub const MAX_QUEUED_RUNS: usize = 64;
/// Room for all of a message but its glimpse or its advice.
const ENVELOPE_BYTES: usize = 64;

/// What a server asks of a worker that runs modules.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ModuleRequest<'a> {
    /// The server has this module. It takes the place of any that has not arrived whole.
    Offer(Manifest),
    /// Some of what the worker wants.
    Piece {
        /// The module on offer.
        module: ModuleId,
        /// Where the bytes begin, in the module's code followed by its data.
        offset: u32,
        /// At most [`PIECE_BYTES`].
        #[serde(borrow)]
        bytes: Packed<'a, u8>,
    },
    /// All the pieces have been stored, and the module can be compiled.
    Install(ModuleId),
    /// A job, which is answered with a [`RunReply`]. The others get an [`UploadReply`].
    Run {
        /// A module that the worker has installed.
        module: ModuleId,
        /// The glimpse.
        #[serde(borrow)]
        glimpse: Packed<'a, u8>,
    },
}

impl<'a> ModuleRequest<'a> {
    /// The first byte of each, and of no other request.
    pub const FIRST_BYTE: u8 = JobKind::MODULE.id as u8;
    /// The most bytes in one.
    pub const MAX_BYTES: usize = Limits::MAX.glimpse_bytes as usize + ENVELOPE_BYTES;

    /// The bytes that go on its stream.
    pub fn encoded(&self) -> Vec<u8> {
        super::encoded(&(JobKind::MODULE, self))
    }

    /// Reads a whole stream.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        let (kind, request): (JobKind, Self) = wire::decode(bytes, Self::MAX_BYTES)?;
        require(kind == JobKind::MODULE, "it is for another version of the sandbox")?;
        match &request {
            Self::Offer(manifest) => manifest.check()?,
            Self::Piece { bytes, .. } => wire::within(bytes, PIECE_BYTES)?,
            Self::Install(_) | Self::Run { .. } => {}
        }
        Ok(request)
    }
}

/// A worker's answer to an offer, a piece, or the word to install.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum UploadReply {
    /// It lacks these bytes of the module's code followed by its data. There may be none.
    Wants {
        /// The first.
        start: u32,
        /// The one after the last.
        end: u32,
    },
    /// It has the piece. A worker that is at one of its caps takes its time to say so.
    Stored,
    /// It can run the module's jobs.
    Ready {
        /// How many at once.
        threads: u16,
    },
    /// It will not or cannot run the module.
    Refused,
}

impl UploadReply {
    /// The most bytes in one.
    pub const MAX_BYTES: usize = ENVELOPE_BYTES;

    /// Reads a whole stream.
    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        wire::decode(bytes, Self::MAX_BYTES)
    }
}

/// A worker's answer to a module's job. Only advice is a vote.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RunReply<'a> {
    /// The module gave advice.
    Advice {
        /// The advice.
        #[serde(borrow)]
        advice: Packed<'a, u8>,
        /// The fuel that it took. Workers' figures are never compared.
        work: u64,
    },
    /// The module gave none.
    Trapped(Trap),
    /// The worker has no time for the job.
    Busy,
    /// It no longer holds the module.
    Miss,
}

impl<'a> RunReply<'a> {
    /// The most bytes in one, for a job whose advice may have `advice_limit`.
    pub fn max_bytes(advice_limit: usize) -> usize {
        advice_limit + ENVELOPE_BYTES
    }

    /// Reads a whole stream.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        wire::decode(bytes, Self::max_bytes(Limits::MAX.advice_bytes as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Blob;
    use crate::link::encoded;

    fn manifest() -> Manifest {
        Manifest::new("boss", &Blob::new(b"code"), &Blob::new(b""), Limits::MAX)
    }

    #[test]
    fn messages_have_the_documented_bytes() {
        let module = manifest().id();
        let run = ModuleRequest::Run { module, glimpse: Packed(b"hi") }.encoded();
        assert_eq!(
            run,
            [&[ModuleRequest::FIRST_BYTE, 1, 3], &*encoded(&module), b"\x02hi"].concat()
        );
        assert_eq!(run.len(), 3 + 32 + 3);
        assert_eq!(encoded(&RunReply::Advice { advice: Packed(b"go"), work: 7 }), b"\0\x02go\x07");
        assert_eq!(encoded(&RunReply::Trapped(Trap::OutOfFuel)), [1, 1]);
        assert_eq!(encoded(&UploadReply::Wants { start: 0, end: 300 }), [0, 0, 0xac, 2]);
    }

    #[test]
    fn the_largest_messages_fit_and_what_is_past_a_limit_is_refused() {
        let is_read = |request: ModuleRequest| ModuleRequest::decode(&request.encoded()).is_ok();
        let (module, bytes) = (manifest().id(), vec![1; Limits::MAX.glimpse_bytes as usize]);
        assert!(is_read(ModuleRequest::Run { module, glimpse: Packed(&bytes) }));
        let advice = RunReply::Advice { advice: Packed(&bytes), work: u64::MAX };
        assert_eq!(RunReply::decode(&encoded(&advice)), Ok(advice));
        let piece =
            |length| ModuleRequest::Piece { module, offset: 0, bytes: Packed(&bytes[..length]) };
        assert!(is_read(piece(PIECE_BYTES)) && !is_read(piece(PIECE_BYTES + 1)));

        assert!(is_read(ModuleRequest::Offer(manifest())));
        let excesses: [fn(&mut Manifest); 4] = [
            |it| it.name = "n".repeat(65),
            |it| it.data.bytes = u32::MAX,
            |it| it.limits.work += 1,
            |it| it.limits.memory_bytes += 1,
        ];
        for exceed in excesses {
            let mut manifest = manifest();
            exceed(&mut manifest);
            assert!(!is_read(ModuleRequest::Offer(manifest)));
        }
    }
}
