//! The encodings of a log. A run writes UTF-8, but PowerShell's `>` turns that into UTF-16.

/// Stands for half a surrogate pair. No UTF-8 text has this byte, so its line will be refused.
const DAMAGE: u8 = 0xff;

#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Encoding {
    #[default]
    Utf8,
    /// With its byte order.
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    /// The most bytes in a character.
    pub const MAX_CHAR_BYTES: usize = 4;

    /// That of a file which opens with these bytes.
    pub fn of(opening: &[u8]) -> Self {
        match opening {
            [0xff, 0xfe, ..] => Self::Utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] => Self::Utf16(u16::from_be_bytes),
            _ => Self::Utf8,
        }
    }

    /// The bytes that an ASCII character takes.
    pub fn unit_bytes(self) -> usize {
        if matches!(self, Self::Utf8) { 1 } else { 2 }
    }

    /// Turns `bytes[from..]` into UTF-8, and returns how many of them it used. A character of UTF-16
    /// that is cut short is left for the next time.
    pub fn decode(self, bytes: &mut Vec<u8>, from: usize) -> usize {
        let Self::Utf16(unit) = self else { return bytes.len() - from };
        let mut units = Vec::from_iter(bytes[from..].as_chunks().0.iter().copied().map(unit));
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        bytes.truncate(from);
        for letter in char::decode_utf16(units.iter().copied()) {
            match letter {
                Ok(letter) => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
                Err(_) => bytes.push(DAMAGE),
            }
        }
        2 * units.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf_16_reads_the_same_wherever_it_is_cut() {
        let text = "\u{feff}é🗡\n";
        let file = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let encoding = Encoding::of(&file);
        for cut in 0..file.len() {
            let mut bytes = file[..cut].to_vec();
            let used = encoding.decode(&mut bytes, 0);
            let from = bytes.len();
            bytes.extend(&file[used..]);
            encoding.decode(&mut bytes, from);
            assert_eq!(bytes, text.as_bytes(), "cut at {cut}");
        }
    }
}
