//! Bytes as hexadecimal text.

/// Two digits for each byte, in lower case.
pub fn encode(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Reads pairs of digits in either case, into a vector or an array of just that length.
pub fn decode<T: TryFrom<Vec<u8>>>(text: &str) -> Option<T> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| Some((16 * digit(pair[0])? + digit(*pair.get(1)?)?) as u8);
    text.as_bytes().chunks(2).map(byte).collect::<Option<Vec<u8>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_pairs_of_digits_are_read_and_only_as_many_as_are_wanted() {
        assert_eq!(encode(&[0x0a, 0xf0]), "0af0");
        assert_eq!(decode("0aF0"), Some([0x0a, 0xf0]));
        for text in ["", "0a", "0af", "0af000", "0afg", "+af0", "0a\u{e9}"] {
            assert_eq!(decode::<[u8; 2]>(text), None, "{text}");
        }
    }
}
