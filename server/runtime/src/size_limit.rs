//! Writing under a limit on the size of files, such as `ulimit -f` sets.
//!
//! The system answers a write past the limit with SIGXFSZ, which ends the process. A library may
//! not change how its host takes signals, so it must not make that write.

use std::fs::File;
use std::io::{self, Write};

/// A file in which a write that would pass the limit fails instead.
#[derive(Debug)]
pub(crate) struct WithinLimit<'a>(pub(crate) &'a File);

impl Write for WithinLimit<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        {
            let limit = rlimit::Resource::FSIZE.get_soft()?;
            if io::Seek::stream_position(&mut self.0)? + bytes.len() as u64 > limit {
                let cause = format!("the process may write no file of over {limit} bytes");
                return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
            }
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
