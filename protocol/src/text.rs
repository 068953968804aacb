//! Text files, as people save them.

use std::borrow::Cow;

/// What a file says.
#[derive(Debug)]
pub struct Text<'a> {
    /// Without the byte-order mark, and with U+FFFD for whatever is malformed.
    pub letters: Cow<'a, str>,
    /// Whether no letter was malformed.
    pub is_sound: bool,
}

impl<'a> Text<'a> {
    /// Reads UTF-8, or UTF-16 with a byte-order mark as Windows PowerShell's `>` writes it.
    pub fn decode(bytes: &'a [u8]) -> Self {
        match bytes {
            [0xff, 0xfe, rest @ ..] => Self::from_utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => Self::from_utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
                Ok(letters) => Self { letters: letters.into(), is_sound: true },
                Err(_) => Self { letters: String::from_utf8_lossy(rest), is_sound: false },
            },
        }
    }

    fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Self {
        let read = || char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit));
        Self {
            letters: read().map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
            is_sound: read().all(|letter| letter.is_ok()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_letter_is_replaced_and_reported_in_each_encoding() {
        let saved: [&[u8]; 4] =
            [b"a\x80", b"\xef\xbb\xbfa\x80", b"\xff\xfea\0\0\xd8", b"\xfe\xff\0a\xd8\0"];
        for bytes in saved {
            let Text { letters, is_sound } = Text::decode(bytes);
            assert_eq!((&*letters, is_sound), ("a\u{fffd}", false));
        }
    }
}
