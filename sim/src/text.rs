//! Text files, as people save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// Reads a file of at most `max_bytes`, in UTF-8 or in UTF-16 with a byte-order mark as Windows
/// writes it. The text has no mark, and its lines end in `\n`.
pub(crate) fn read(path: &Path, max_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= max_bytes, "it is over {max_bytes} bytes");
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "it is not {} text", encoding.name());
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_encodings_and_line_endings_make_no_difference() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let saved = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            read(file.path(), 9).unwrap_or_else(|error| error.to_string())
        };
        assert_eq!(saved(b"\xef\xbb\xbfa\r\nb"), "a\nb");
        assert_eq!(saved(b"\xff\xfea\0\r\0b\0"), "a\nb");
        assert_eq!(saved(b"\x80"), "it is not UTF-8 text");
    }
}
