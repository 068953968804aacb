//! Text files, as people save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npcgrid_protocol::text::Text;

/// Reads a file of at most `max_bytes`, in UTF-8 or in UTF-16 with a byte-order mark as Windows
/// writes it. The text has no mark, and its lines end in `\n`.
pub(crate) fn read(path: &Path, max_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= max_bytes, "it is over {max_bytes} bytes");
    decode(&bytes).context("it is not UTF-8 text")
}

fn decode(bytes: &[u8]) -> Option<String> {
    let Text { letters, is_sound } = Text::decode(bytes);
    is_sound.then(|| letters.replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_encodings_and_line_endings_make_no_difference() {
        let saved: [&[u8]; 4] =
            [b"a\nb", b"\xef\xbb\xbfa\r\nb", b"\xff\xfea\0\r\0b\0", b"\xfe\xff\0a\0\n\0b"];
        for bytes in saved {
            assert_eq!(decode(bytes).as_deref(), Some("a\nb"));
        }
        assert_eq!(decode(b"\x80"), None);
    }
}
